// Copies fields out of a solver.
#include "heat/solver.h"

typedef struct outflow {
    const nearcell_heat *heat;
    int32_t slot;
    ncell_vector moment; // watts times the spacings that they travel
} outflow;

// Half of each link lies in each of its particles.
static void add_link(void *context, int32_t other, double weight) {
    outflow *o = context;
    const nearcell_heat *heat = o->heat;
    const double watts =
        weight * heat->link_unit * (heat->temperature[o->slot] - heat->temperature[other]);
    o->moment = ncell_along(
        o->moment, watts / 2,
        ncell_minus(heat->particles.position[other], heat->particles.position[o->slot]));
}

static ncell_vector flux_at(const nearcell_heat *heat, int32_t slot) {
    const ncell_particles *p = &heat->particles;
    outflow o = {heat, slot, {{0}}};
    ncell_visit_links(&heat->matrix, slot, add_link, &o);
    for (const ncell_exchange *e = heat->exchanges; e < heat->exchanges + heat->boundary_count;
         e++) {
        for (int32_t k = ncell_first_contact(e, slot); k < e->count && e->slot[k] == slot; k++) {
            const double watts = -e->measure[k] * ncell_intake(e, k, heat->temperature[slot]);
            o.moment = ncell_along(o.moment, watts, ncell_minus(e->foot[k], p->position[slot]));
        }
    }
    return ncell_times(1 / (p->volume[slot] * ncell_unit(&heat->lattice, -1)), o.moment);
}

nearcell_status nearcell_heat_read(const nearcell_heat *heat, nearcell_heat_field field,
                                   int64_t first, int64_t count, void *values,
                                   nearcell_error *error) {
    if (!heat || !values || field < NEARCELL_POSITION || field > NEARCELL_MATERIAL) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "heat or values is NULL, or there is no such field");
    }
    const ncell_particles *p = &heat->particles;
    if (first < 0 || count < 0 || count > p->count - first) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "cannot read %lld particles from number %lld; there are %d",
                          (long long)count, (long long)first, p->count);
    }
    const double unit = ncell_unit(&heat->lattice, 0);
    for (int64_t k = 0; k < count; k++) {
        const int32_t slot = p->slot[first + k];
        switch (field) {
        case NEARCELL_POSITION:
            ((ncell_vector *)values)[k] = ncell_to_world(&heat->lattice, p->position[slot]);
            break;
        case NEARCELL_TEMPERATURE:
            ((double *)values)[k] = heat->temperature[slot];
            break;
        case NEARCELL_VOLUME:
            ((double *)values)[k] = p->volume[slot] * unit;
            break;
        case NEARCELL_HEAT_FLUX:
            ((ncell_vector *)values)[k] = flux_at(heat, slot);
            break;
        default:
            ((int32_t *)values)[k] = p->material[slot];
        }
    }
    return NEARCELL_OK;
}
