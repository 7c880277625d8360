// The laws of boundaries and sources.
#include "heat/exchange.h"
#include "base/memory.h"
#include "base/util.h"

#include <stdlib.h>

#define STEFAN_BOLTZMANN 5.670374419e-8

ncell_exchange ncell_boundary_exchange(const nearcell_heat_model *model, int boundary) {
    const nearcell_boundary *b = &model->boundaries[boundary];
    const ncell_quantity temperature = ncell_temperature_kind(model);
    return (ncell_exchange){
        .title = ncell_title_of(b->label, "boundary", boundary),
        .fixed = b->fixed,
        .radiates = b->emissivity.function || b->emissivity.constant != 0,
        .to_kelvin = model->kelvin ? 0 : NCELL_ZERO_CELSIUS,
        .fields = {ncell_field_of(b->flux, "the flux", NCELL_FINITE),
                   b->fixed ? ncell_field_of(b->temperature, "the temperature", temperature)
                            : ncell_field_of(b->ambient, "the ambient temperature", temperature),
                   ncell_field_of(b->coefficient, "the coefficient", NCELL_NOT_NEGATIVE),
                   ncell_field_of(b->emissivity, "the emissivity", NCELL_FRACTION),
                   ncell_field_of(b->surroundings, "the ambient temperature", temperature)}};
}

ncell_exchange ncell_source_exchange(const nearcell_heat_model *model, int source) {
    ncell_exchange exchange = {.title =
                                   ncell_title_of(model->sources[source].label, "source", source)};
    for (int k = 0; k < NCELL_FIELDS; k++) {
        const nearcell_value value =
            k == NCELL_FLUX ? model->sources[source].power : (nearcell_value){0};
        exchange.fields[k] = ncell_field_of(value, "the power", NCELL_FINITE);
    }
    return exchange;
}

nearcell_status ncell_reserve_contacts(ncell_exchange *exchange, bool on_surface) {
    const int32_t count = exchange->count;
    exchange->slot = ncell_allocate(count, sizeof *exchange->slot);
    exchange->measure = ncell_allocate(count, sizeof *exchange->measure);
    bool whole = exchange->slot && exchange->measure;
    if (on_surface) {
        exchange->resistance = ncell_allocate(count, sizeof *exchange->resistance);
        exchange->foot = ncell_allocate(count, sizeof *exchange->foot);
        whole = whole && exchange->resistance && exchange->foot;
    }
    for (ncell_field *field = exchange->fields; field < exchange->fields + NCELL_FIELDS; field++) {
        if (!field->value.ignores_position) {
            field->each = ncell_allocate(count, sizeof *field->each);
            whole = whole && field->each;
        }
    }
    return whole ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

nearcell_status ncell_index_contacts(ncell_exchange *exchange, int32_t particle_count) {
    const int32_t chunks = ncell_chunks(particle_count);
    exchange->chunk_start = calloc((size_t)chunks + 1, sizeof *exchange->chunk_start);
    exchange->chunk_watts = calloc((size_t)chunks, sizeof *exchange->chunk_watts);
    if (!exchange->chunk_start || !exchange->chunk_watts) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int32_t contact = 0; contact < exchange->count; contact++) {
        exchange->chunk_start[exchange->slot[contact] / NCELL_CHUNK + 1]++;
    }
    for (int32_t chunk = 0; chunk < chunks; chunk++) {
        exchange->chunk_start[chunk + 1] += exchange->chunk_start[chunk];
    }
    return NEARCELL_OK;
}

void ncell_free_exchange(ncell_exchange *exchange) {
    for (int k = 0; k < NCELL_FIELDS; k++) {
        free(exchange->fields[k].each);
    }
    free(exchange->slot);
    free(exchange->measure);
    free(exchange->resistance);
    free(exchange->foot);
    free(exchange->chunk_start);
    free(exchange->chunk_watts);
}

int32_t ncell_first_contact(const ncell_exchange *exchange, int32_t slot) {
    int32_t low = exchange->chunk_start[slot / NCELL_CHUNK];
    for (int32_t high = exchange->chunk_start[slot / NCELL_CHUNK + 1]; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        if (exchange->slot[middle] < slot) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

nearcell_status ncell_sample_exchange(ncell_exchange *exchange, const ncell_lattice *lattice,
                                      const ncell_vector *positions, ncell_period period, bool all,
                                      nearcell_error *error) {
    for (ncell_field *field = exchange->fields; field < exchange->fields + NCELL_FIELDS; field++) {
        const int32_t count =
            field->value.ignores_time &&
                    (!all || (field == &exchange->fields[NCELL_FLUX] && field->each))
                ? 0
            : field->each ? exchange->count
                          : 1;
        for (int32_t k = 0; k < count; k++) {
            const ncell_vector position =
                exchange->foot ? exchange->foot[k] : positions[exchange->slot[k]];
            NCELL_TRY(ncell_sample(field, ncell_formula_position(lattice, position), period,
                                   field->each ? &field->each[k] : &field->uniform,
                                   &exchange->title, error));
        }
    }
    return NEARCELL_OK;
}

static double fourth_power(double x) { return x * x * (x * x); }

// Newton's method on the surface's rise over the particle. The law is convex, so it converges.
static double radiating_intake(const ncell_exchange *exchange, int32_t contact, double temperature,
                               double supply, double coefficient) {
    const ncell_field *fields = exchange->fields;
    const double resistance = exchange->resistance[contact];
    const double strength = STEFAN_BOLTZMANN * ncell_field_at(&fields[NCELL_EMISSIVITY], contact);
    const double received =
        fourth_power(ncell_field_at(&fields[NCELL_SURROUNDINGS], contact) + exchange->to_kelvin);
    double intake = 0;
    for (int turn = 0; turn < 200; turn++) {
        const double rise = intake * resistance;
        const double surface = ncell_most(temperature + exchange->to_kelvin + rise, 0);
        const double law =
            supply - coefficient * rise + strength * (received - fourth_power(surface));
        const double change =
            (law - intake) /
            (1 + resistance * (coefficient + 4 * strength * surface * surface * surface));
        intake += change;
        if (!(fabs(change) * resistance > 1e-8 * surface)) { // the next would be below rounding
            break;
        }
    }
    return intake;
}

// The surface's temperature is eliminated: its law is in series with the solid beneath it.
static inline double intake_of(const ncell_exchange *exchange, int32_t contact,
                               double temperature) {
    const ncell_field *fields = exchange->fields;
    const double flux = ncell_field_at(&fields[NCELL_FLUX], contact);
    if (!exchange->resistance) {
        return flux;
    }
    const double drop = ncell_field_at(&fields[NCELL_AMBIENT], contact) - temperature;
    if (exchange->fixed) {
        return drop / exchange->resistance[contact];
    }
    const double coefficient = ncell_field_at(&fields[NCELL_COEFFICIENT], contact);
    const double supply = flux + coefficient * drop;
    return exchange->radiates
               ? radiating_intake(exchange, contact, temperature, supply, coefficient)
               : supply / (1 + coefficient * exchange->resistance[contact]);
}

double ncell_intake(const ncell_exchange *exchange, int32_t contact, double temperature) {
    return intake_of(exchange, contact, temperature);
}

double ncell_surface_temperature(const ncell_exchange *exchange, int32_t contact,
                                 double temperature) {
    return temperature + intake_of(exchange, contact, temperature) * exchange->resistance[contact];
}

void ncell_exchange_chunk(const ncell_exchange *exchange, int32_t chunk, const double *temperatures,
                          double scale, double *flow) {
    enum { BATCH = 256 };
    const int32_t end = exchange->chunk_start[chunk + 1];
    double sum = 0;
    for (int32_t first = exchange->chunk_start[chunk], count = 0; first < end; first += count) {
        double watts[BATCH];
        count = (int32_t)ncell_min(end - first, BATCH);
        for (int32_t k = 0; k < count; k++) {
            watts[k] = exchange->measure[first + k] *
                       intake_of(exchange, first + k, temperatures[exchange->slot[first + k]]);
            sum += watts[k];
        }
        for (int32_t k = 0; k < count; k++) {
            flow[exchange->slot[first + k] % NCELL_CHUNK] += watts[k] * scale;
        }
    }
    if (exchange->chunk_start[chunk] < end) {
        exchange->chunk_watts[chunk] = sum;
    }
}

void ncell_add_conductances(const ncell_exchange *exchange, double scale, double *totals) {
    const ncell_field *coefficient = &exchange->fields[NCELL_COEFFICIENT];
    // However strong a surface's law grows, the solid beneath it limits the contact.
    const bool bounded = !exchange->fixed && !exchange->radiates && coefficient->value.ignores_time;
    for (int32_t k = 0; exchange->resistance && k < exchange->count; k++) {
        const double film = bounded ? 1 / ncell_field_at(coefficient, k) : 0;
        totals[exchange->slot[k]] +=
            scale * exchange->measure[k] / (film + exchange->resistance[k]);
    }
}
