// The ports of boundaries and sources, and the values that they are given.
#include "heat/solver/exchange.h"
#include "base/memory.h"
#include "base/team.h"

#include <stdlib.h>

static double field_now(const ncell_exchange *exchange, int field, const double position[3],
                        double time) {
    return ncell_evaluate(&exchange->fields[field].value,
                          (ncell_vector){{position[0], position[1], position[2]}}, time);
}

static double gain_of(void *exchange, const double position[3], double time) {
    return field_now(exchange, NCELL_COEFFICIENT, position, time) *
           field_now(exchange, NCELL_AMBIENT, position, time);
}

static double glow_of(void *exchange, const double position[3], double time) {
    const double kelvin = field_now(exchange, NCELL_SURROUNDINGS, position, time) +
                          ((const ncell_exchange *)exchange)->to_kelvin;
    return field_now(exchange, NCELL_EMISSIVITY, position, time) * ncell_fourth_power(kelvin);
}

static nearcell_value product_of(nearcell_value a, nearcell_value b, nearcell_value product) {
    product.ignores_position = a.ignores_position && b.ignores_position;
    product.resolution = product.ignores_position ? ncell_most(a.resolution, b.resolution) : 0;
    return product;
}

void ncell_set_boundary(const nearcell_heat_model *model, int boundary, ncell_exchange *exchange) {
    const nearcell_boundary *b = &model->boundaries[boundary];
    const ncell_quantity temperature = ncell_temperature_kind(model);
    *exchange = (ncell_exchange){
        .title = ncell_title_of(b->label, "boundary", boundary),
        .team = model->team,
        .fixed = b->fixed,
        .radiates = b->emissivity.function || b->emissivity.constant != 0,
        .to_kelvin = model->kelvin ? 0 : NCELL_ZERO_CELSIUS,
        .fields = {ncell_field_of(b->flux, "the flux", NCELL_FINITE),
                   b->fixed ? ncell_field_of(b->temperature, "the temperature", temperature)
                            : ncell_field_of(b->ambient, "the ambient temperature", temperature),
                   ncell_field_of(b->coefficient, "the coefficient", NCELL_NOT_NEGATIVE),
                   ncell_field_of(b->emissivity, "the emissivity", NCELL_FRACTION),
                   ncell_field_of(b->surroundings, "the ambient temperature", temperature)}};
    ncell_field *fields = exchange->fields;
    nearcell_value gain = {};
    nearcell_value glow = {};
    if (!fields[NCELL_COEFFICIENT].value.ignores_time &&
        !fields[NCELL_AMBIENT].value.ignores_time) {
        gain = product_of(fields[NCELL_COEFFICIENT].value, fields[NCELL_AMBIENT].value,
                          (nearcell_value){.function = gain_of, .context = exchange});
    }
    if (!fields[NCELL_SURROUNDINGS].value.ignores_time) {
        glow = product_of(fields[NCELL_EMISSIVITY].value, fields[NCELL_SURROUNDINGS].value,
                          (nearcell_value){.function = glow_of, .context = exchange});
    }
    fields[NCELL_GAIN] = ncell_field_of(gain, "the convection", NCELL_FINITE);
    fields[NCELL_GLOW] = ncell_field_of(glow, "the radiation", NCELL_NOT_NEGATIVE);
}

ncell_exchange ncell_source_exchange(const nearcell_heat_model *model, int source) {
    ncell_exchange exchange = {.title =
                                   ncell_title_of(model->sources[source].label, "source", source),
                               .team = model->team};
    for (int k = 0; k < NCELL_FIELDS; k++) {
        const nearcell_value value = k == NCELL_FLUX && !model->sources[source].beam
                                         ? model->sources[source].power
                                         : (nearcell_value){};
        exchange.fields[k] = ncell_field_of(value, "the power", NCELL_FINITE);
    }
    return exchange;
}

nearcell_status ncell_reserve_ports(ncell_exchange *exchange, bool on_surface) {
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

nearcell_status ncell_index_ports(ncell_exchange *exchange, int32_t particle_count) {
    const int32_t chunks = ncell_chunks(particle_count);
    exchange->chunk_start = calloc((size_t)chunks + 1, sizeof *exchange->chunk_start);
    exchange->chunk_watts = calloc((size_t)chunks + 1, sizeof *exchange->chunk_watts);
    if (!exchange->chunk_start || !exchange->chunk_watts) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int32_t port = 0; port < exchange->count; port++) {
        exchange->chunk_start[exchange->slot[port] / NCELL_CHUNK + 1]++;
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

int32_t ncell_first_port(const ncell_exchange *exchange, int32_t slot) {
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
    return field->each ? exchange->count : 1;
}

static double *value_at(ncell_field *field, int32_t point) {
    return field->each ? &field->each[point] : &field->uniform;
}

// A rank with no ports still follows a uniform value, and so finds any fault in it too.
static ncell_vector place_of(const ncell_exchange *exchange, const ncell_lattice *lattice,
                             const ncell_vector *positions, int32_t k) {
    if (!exchange->count) {
        return lattice->origin;
    }
    return ncell_formula_position(lattice, exchange->foot ? exchange->foot[k]
                                                          : positions[exchange->slot[k]]);
}

nearcell_status ncell_fix_exchange(ncell_exchange *exchange, const ncell_lattice *lattice,
                                   const ncell_vector *positions, nearcell_error *error) {
    for (ncell_field *field = exchange->fields; field < exchange->fields + NCELL_FIELDS; field++) {
        const bool pattern = field == &exchange->fields[NCELL_FLUX] && field->each;
        for (int32_t k = 0; !field->courses && !pattern && k < points_of(exchange, field); k++) {
            NCELL_TRY(ncell_sample(field, place_of(exchange, lattice, positions, k), 0,
                                   value_at(field, k), &exchange->title, error));
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_sample_exchange(ncell_exchange *exchange, const ncell_lattice *lattice,
                                      const ncell_vector *positions, ncell_period period,
                                      ncell_grain grain, nearcell_error *error) {
    for (ncell_field *field = exchange->fields; field < exchange->fields + NCELL_FIELDS; field++) {
        const int32_t count = field->courses ? points_of(exchange, field) : 0;
        // The starts come first, as their peak sets how closely the rest is looked at.
        field->peak = 0;
        for (int32_t k = 0; k < count; k++) {
            double start = 0;
            NCELL_TRY(ncell_sample(field, place_of(exchange, lattice, positions, k), period.start,
                                   &start, &exchange->title, error));
            field->courses[k] = (ncell_course){{start, start, start}};
        }
        if (field->courses && field->each) {
            NCELL_TRY(ncell_meet_and_most(exchange->team, &field->peak, 1, error));
        }
        const double peak = field->peak;
        for (int32_t k = 0; period.end > period.start && k < count; k++) {
            field->peak = peak; // so that the order of the points plays no part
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
