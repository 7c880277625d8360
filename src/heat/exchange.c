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
        const nearcell_value value = k == NCELL_FLUX && !model->sources[source].beam
                                         ? model->sources[source].power
                                         : (nearcell_value){0};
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
    if (exchange->lit) {
        exchange->normal = ncell_allocate(count, sizeof *exchange->normal);
        exchange->light = calloc((size_t)count + 1, sizeof *exchange->light);
        whole = whole && exchange->normal && exchange->light;
    }
    for (ncell_field *field = exchange->fields; field < exchange->fields + NCELL_FIELDS; field++) {
        if (!field->value.ignores_time) {
            field->courses = calloc(field->value.ignores_position ? 1 : (size_t)count + 1,
                                    sizeof *field->courses);
            whole = whole && field->courses;
        }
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
        free(exchange->fields[k].courses);
    }
    free(exchange->slot);
    free(exchange->measure);
    free(exchange->resistance);
    free(exchange->foot);
    free(exchange->normal);
    free(exchange->light);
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

static int32_t points_of(const ncell_exchange *exchange, const ncell_field *field) {
    return field->each ? exchange->count : exchange->count > 0;
}

static double *value_at(ncell_field *field, int32_t point) {
    return field->each ? &field->each[point] : &field->uniform;
}

static ncell_vector place_of(const ncell_exchange *exchange, const ncell_lattice *lattice,
                             const ncell_vector *positions, int32_t k) {
    return ncell_formula_position(lattice, exchange->foot ? exchange->foot[k]
                                                          : positions[exchange->slot[k]]);
}

nearcell_status ncell_fix_exchange(ncell_exchange *exchange, const ncell_lattice *lattice,
                                   const ncell_vector *positions, nearcell_error *error) {
    for (ncell_field *field = exchange->fields; field < exchange->fields + NCELL_FIELDS; field++) {
        const bool pattern = field == &exchange->fields[NCELL_FLUX] && field->each;
        for (int32_t k = 0; !field->courses && !pattern && k < points_of(exchange, field); k++) {
            NCELL_TRY(ncell_sample(field, place_of(exchange, lattice, positions, k),
                                   (ncell_period){0, 0}, value_at(field, k), &exchange->title,
                                   error));
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_sample_exchange(ncell_exchange *exchange, const ncell_lattice *lattice,
                                      const ncell_vector *positions, ncell_period period,
                                      double grain, nearcell_error *error) {
    for (ncell_field *field = exchange->fields; field < exchange->fields + NCELL_FIELDS; field++) {
        const int32_t count = field->courses ? points_of(exchange, field) : 0;
        // The starts come first, as their peak sets how closely the rest is looked at.
        field->peak = 0;
        for (int32_t k = 0; k < count; k++) {
            double start = 0;
            NCELL_TRY(ncell_sample(field, place_of(exchange, lattice, positions, k),
                                   (ncell_period){period.start, period.start}, &start,
                                   &exchange->title, error));
            field->courses[k] = (ncell_course){{start, start, start}};
        }
        for (int32_t k = 0; period.end > period.start && k < count; k++) {
            NCELL_TRY(ncell_follow(field, place_of(exchange, lattice, positions, k), period, grain,
                                   &field->courses[k], &exchange->title, error));
        }
    }
    return NEARCELL_OK;
}

void ncell_blend_exchange(ncell_exchange *exchange, ncell_blend powers, ncell_blend others) {
    for (ncell_field *field = exchange->fields; field < exchange->fields + NCELL_FIELDS; field++) {
        const ncell_blend blend = field == &exchange->fields[NCELL_FLUX] ? powers : others;
        // A blend may overshoot, and a negative coefficient would be unstable.
        const bool signless = field->kind == NCELL_NOT_NEGATIVE || field->kind == NCELL_FRACTION;
        for (int32_t k = 0; field->courses && k < points_of(exchange, field); k++) {
            *value_at(field, k) =
                ncell_most(signless ? 0 : -INFINITY, ncell_blended(&field->courses[k], blend));
        }
    }
}

static double fourth_power(double x) { return x * x * (x * x); }

// Newton's method on the surface's rise over the particle. The law is convex, so it converges.
static double radiating_intake(const ncell_exchange *exchange, int32_t contact, double temperature,
                               double resistance, double supply, double coefficient, int turns) {
    const ncell_field *fields = exchange->fields;
    const double strength = STEFAN_BOLTZMANN * ncell_field_at(&fields[NCELL_EMISSIVITY], contact);
    const double received =
        fourth_power(ncell_field_at(&fields[NCELL_SURROUNDINGS], contact) + exchange->to_kelvin);
    double intake = 0;
    for (int turn = 0; turn < turns; turn++) {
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
static inline double intake_through(const ncell_exchange *exchange, int32_t contact,
                                    double temperature, double resistance, bool rough) {
    const ncell_field *fields = exchange->fields;
    const double drop = ncell_field_at(&fields[NCELL_AMBIENT], contact) - temperature;
    if (exchange->fixed) {
        return drop / resistance;
    }
    const double coefficient = ncell_field_at(&fields[NCELL_COEFFICIENT], contact);
    const double supply = ncell_field_at(&fields[NCELL_FLUX], contact) + coefficient * drop +
                          (exchange->light ? exchange->light[contact] : 0);
    return exchange->radiates ? radiating_intake(exchange, contact, temperature, resistance, supply,
                                                 coefficient, rough ? 1 : 200)
                              : supply / (1 + coefficient * resistance);
}

static const ncell_law *law_of(const ncell_exchange *exchange, int32_t contact) {
    return &exchange->laws[exchange->material[exchange->slot[contact]]];
}

// With the mean conductivity between the particle and the surface, as the first resistance would
// place that.
static double resistance_of(const ncell_exchange *exchange, int32_t contact, double temperature,
                            int *hint) {
    const double first = exchange->resistance[contact];
    const ncell_law *law = law_of(exchange, contact);
    double resistance = first;
    for (int turn = 0; turn < (exchange->fixed ? 1 : 2) && !law->conducts_alike; turn++) {
        const double surface =
            temperature +
            resistance * intake_through(exchange, contact, temperature, resistance, true);
        resistance = first / ncell_mean_conduction(law, temperature, surface, hint);
    }
    return resistance;
}

static inline double intake_of(const ncell_exchange *exchange, int32_t contact, double temperature,
                               int *hint) {
    if (!exchange->resistance) {
        return ncell_field_at(&exchange->fields[NCELL_FLUX], contact);
    }
    return intake_through(exchange, contact, temperature,
                          exchange->laws ? resistance_of(exchange, contact, temperature, hint)
                                         : exchange->resistance[contact],
                          false);
}

double ncell_intake(const ncell_exchange *exchange, int32_t contact, double temperature) {
    return intake_of(exchange, contact, temperature, &(int){0});
}

double ncell_surface_temperature(const ncell_exchange *exchange, int32_t contact,
                                 double temperature) {
    const double rise =
        ncell_intake(exchange, contact, temperature) * exchange->resistance[contact];
    if (!exchange->laws) {
        return temperature + rise;
    }
    const ncell_law *law = law_of(exchange, contact);
    int hint = 0;
    const double potential =
        ncell_warmth_of(law, NCELL_DEGREES, temperature, &hint).as[NCELL_POTENTIAL];
    return ncell_warmth_of(law, NCELL_POTENTIAL, potential + rise, &hint).as[NCELL_DEGREES];
}

double ncell_contact_slope(const ncell_exchange *exchange, int32_t contact, double temperature) {
    const ncell_field *fields = exchange->fields;
    const double surface = ncell_surface_temperature(exchange, contact, temperature);
    // At absolute zero, radiation would seem to hold nothing.
    const double kelvin = ncell_most(surface + exchange->to_kelvin, 1e-2);
    const double film = exchange->fixed
                            ? INFINITY
                            : ncell_field_at(&fields[NCELL_COEFFICIENT], contact) +
                                  4 * STEFAN_BOLTZMANN *
                                      ncell_field_at(&fields[NCELL_EMISSIVITY], contact) * kelvin *
                                      kelvin * kelvin;
    const double conduction = exchange->laws ? ncell_mean_conduction(law_of(exchange, contact),
                                                                     surface, surface, &(int){0})
                                             : 1;
    return exchange->measure[contact] / (exchange->resistance[contact] + conduction / film);
}

// With no law of its own, a surface passes on just the light, and most of it has none.
static void light_chunk(const ncell_exchange *exchange, int32_t chunk, double scale, double *flow) {
    for (int32_t k = exchange->chunk_start[chunk]; k < exchange->chunk_start[chunk + 1]; k++) {
        if (exchange->light[k] != 0) {
            flow[exchange->slot[k] % NCELL_CHUNK] +=
                exchange->measure[k] * exchange->light[k] * scale;
        }
    }
}

void ncell_exchange_chunk(const ncell_exchange *exchange, int32_t chunk, const double *temperatures,
                          double scale, double *flow) {
    enum { BATCH = 256 };
    if (exchange->implicit) {
        light_chunk(exchange, chunk, scale, flow);
        return;
    }
    const int32_t end = exchange->chunk_start[chunk + 1];
    double sum = 0;
    int hint = 0;
    for (int32_t first = exchange->chunk_start[chunk], count = 0; first < end; first += count) {
        double watts[BATCH];
        count = (int32_t)ncell_min(end - first, BATCH);
        for (int32_t k = 0; k < count; k++) {
            watts[k] =
                exchange->measure[first + k] *
                intake_of(exchange, first + k, temperatures[exchange->slot[first + k]], &hint);
            sum += watts[k];
        }
        for (int32_t k = first; exchange->light && k < first + count; k++) {
            sum -= exchange->measure[k] * exchange->light[k];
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
