// Gives each source its particles, and the share of each that it heats.
#include "base/memory.h"
#include "heat/scene/surface.h"

#include <stdlib.h>

typedef struct heating {
    const ncell_scene *scene;
    const nearcell_source *source;
    ncell_exchange *exchange;
} heating;

// Over a particle's cube.
typedef struct sampling {
    double share;
    double power; // the mean where it is heated, if the power is a pattern
    double bend;  // how far that is from the power at its centre; infinite across an edge
} sampling;

static nearcell_status sample(const heating *h, int32_t slot, int parts, sampling *result) {
    const ncell_lattice *lattice = &h->scene->lattice;
    const double width = ncell_side(h->scene->particles.volume[slot], lattice->dim);
    const int count = (int)ncell_cube(parts, lattice->dim);
    *result = (sampling){};
    for (int k = 0; k < count; k++) {
        ncell_vector position = h->scene->particles.position[slot];
        for (int axis = 0, rest = k; axis < lattice->dim; axis++, rest /= parts) {
            position.at[axis] += width * ((rest % parts + 0.5) / parts - 0.5);
        }
        double power = 0;
        const bool heated = ncell_holds_at(&h->source->where, lattice, position);
        if (heated && ncell_is_a_pattern(&h->source->power)) {
            // A cube may stick out of a curved body, where a formula need not hold.
            power = ncell_evaluate(&h->source->power, ncell_formula_position(lattice, position), 0);
            NCELL_TRY(isfinite(power)
                          ? NEARCELL_OK
                          : ncell_sample(
                                &h->exchange->fields[NCELL_FLUX],
                                ncell_formula_position(lattice, h->scene->particles.position[slot]),
                                0, &power, &h->exchange->title, h->scene->error));
        }
        result->share += heated;
        result->power += power;
    }
    *result = (sampling){result->share / count, result->power / ncell_most(result->share, 1), 0};
    return NEARCELL_OK;
}

static nearcell_status sample_coarsely(const heating *h, int32_t slot, sampling *result) {
    static const int parts[] = {0, 16, 4, 2};
    const ncell_scene *scene = h->scene;
    const nearcell_source *source = h->source;
    const bool heated =
        ncell_is_own(scene, slot) &&
        (!source->body || source->body == &scene->model->bodies[scene->particles.body[slot]]);
    *result = (sampling){heated, 0, 0};
    if (heated && (source->where.function || ncell_is_a_pattern(&source->power))) {
        sampling centre;
        NCELL_TRY(sample(h, slot, 1, &centre));
        NCELL_TRY(sample(h, slot, parts[scene->lattice.dim], result));
        result->bend =
            result->share == centre.share ? fabs(result->power - centre.power) : INFINITY;
    }
    return NEARCELL_OK;
}

// Finely, where a coarse look shows an edge or a bend.
static nearcell_status sample_all(const heating *h, sampling *samples) {
    static const int parts[] = {0, 256, 32, 8};
    const ncell_scene *scene = h->scene;
    double peak = 0;
    for (int32_t slot = 0; slot < scene->particles.count; slot++) {
        NCELL_TRY(sample_coarsely(h, slot, &samples[slot]));
        peak = ncell_most(peak, fabs(samples[slot].power));
    }
    NCELL_TRY(ncell_meet_and_most(scene->model->team, &peak, 1, scene->error));
    for (int32_t slot = 0; slot < scene->particles.count; slot++) {
        NCELL_TRY(samples[slot].bend <= 0.01 * peak
                      ? NEARCELL_OK
                      : sample(h, slot, parts[scene->lattice.dim], &samples[slot]));
    }
    return NEARCELL_OK;
}

static nearcell_status connect(const heating *h, sampling *samples, double *volume) {
    const ncell_particles *p = &h->scene->particles;
    const double unit = ncell_spacing_power(&h->scene->lattice, 0);
    ncell_exchange *exchange = h->exchange;
    NCELL_TRY(sample_all(h, samples));
    double total = 0;
    for (int32_t slot = 0; slot < p->count; slot++) {
        exchange->count += samples[slot].share > 0;
        total += samples[slot].share * p->volume[slot];
    }
    NCELL_TRY(ncell_meet_and_sum(h->scene->model->team, &total, 1, h->scene->error));
    if (total == 0) {
        return NCELL_REFUSE(h->scene->error, exchange->title,
                            " selects nothing, or too little for the spacing");
    }
    NCELL_TRY(ncell_reserve_ports(exchange, false));
    double *powers = exchange->fields[NCELL_FLUX].each;
    for (int32_t slot = 0, k = 0; slot < p->count; slot++) {
        if (samples[slot].share > 0) {
            if (powers) {
                powers[k] = samples[slot].power;
            }
            exchange->slot[k] = ncell_seat_of(h->scene, slot);
            exchange->measure[k++] =
                samples[slot].share * p->volume[slot] * (h->source->total ? 1 / total : unit);
        }
    }
    *volume = total * unit;
    return NEARCELL_OK;
}

nearcell_status ncell_connect_source(const ncell_scene *scene, int source, ncell_exchange *exchange,
                                     double *volume) {
    sampling *samples = ncell_allocate(scene->particles.count, sizeof *samples);
    const nearcell_status status =
        samples
            ? connect(&(heating){scene, &scene->model->sources[source], exchange}, samples, volume)
            : NEARCELL_OUT_OF_MEMORY;
    free(samples);
    return status;
}
