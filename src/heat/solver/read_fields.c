// Copies fields out of a solver.
#include "heat/solver/solver.h"

// A link through an interface has a path that is no longer known. It gets this weight, and so
// counts only in a layer that is one particle thick.
static constexpr double FAINT = 1e-4;

// The flux at a particle is fitted, by least squares, to the watts in its links and ports. A
// uniform flux q would send area * (q . direction) through each.
typedef struct flux_fit {
    const nearcell_heat *heat;
    int32_t slot;
    ncell_vector normal[3], moment; // the normal equations
} flux_fit;

static void add_path(flux_fit *fit, ncell_vector path, double area_per_length, double watts) {
    for (int axis = 0; axis < 3; axis++) {
        fit->normal[axis] = ncell_along(fit->normal[axis], area_per_length * path.at[axis], path);
    }
    fit->moment = ncell_along(fit->moment, watts, path);
}

static double smoothing_of(const nearcell_heat *heat, int32_t slot) {
    return heat->particles.smoothing ? heat->particles.smoothing[slot] : heat->smoothing;
}

// A periodic link stands for all the images in reach, and the kernel shares it out among them.
// With no area, the kernel gives that too.
static void add_images(flux_fit *fit, int32_t other, ncell_vector path, double area_per_length,
                       double watts) {
    const nearcell_heat *heat = fit->heat;
    const double h[2] = {smoothing_of(heat, fit->slot), smoothing_of(heat, other)};
    const ncell_width a = ncell_width_of(heat->kernel, h[0], 1);
    const ncell_width b = ncell_width_of(heat->kernel, h[1], 1);
    const ncell_vector room = ncell_times(2 * ncell_most(h[0], h[1]), (ncell_vector){{1, 1, 1}});
    const ncell_shifts shifts = ncell_shifts_between(
        heat->lattice.period, ncell_times(-1, ncell_plus(room, path)), ncell_minus(room, path));
    double total = 0;
    for (int k = 0; k < shifts.count; k++) {
        const ncell_vector image = ncell_plus(path, ncell_shift_at(&shifts, k));
        total += ncell_pair_slope(heat->kernel, a, b, ncell_length(image));
    }
    if (area_per_length == 0) {
        const double *volume = heat->particles.volume;
        area_per_length = FAINT * ncell_conductance(1, volume[fit->slot], volume[other], total) *
                          ncell_spacing_power(&heat->lattice, -1);
    }
    for (int k = 0; total > 0 && k < shifts.count; k++) {
        const ncell_vector image = ncell_plus(path, ncell_shift_at(&shifts, k));
        const double share = ncell_pair_slope(heat->kernel, a, b, ncell_length(image)) / total;
        add_path(fit, image, share * area_per_length, share * watts);
    }
}

static void add_between(flux_fit *fit, int32_t other, double area_per_length, double watts) {
    const ncell_particles *p = &fit->heat->particles;
    const ncell_vector path = ncell_minus(p->position[other], p->position[fit->slot]);
    if (area_per_length == 0 || ncell_repeats(fit->heat->lattice.period)) {
        add_images(fit, other, path, area_per_length, watts);
    } else {
        add_path(fit, path, area_per_length, watts);
    }
}

static void add_link(void *context, int32_t other, double weight) {
    flux_fit *fit = context;
    const nearcell_heat *heat = fit->heat;
    const ncell_particles *p = &heat->particles;
    const double *potential = heat->now.as[NCELL_POTENTIAL];
    const double conductance = weight * heat->link_unit;
    const double watts = conductance * (potential[fit->slot] - potential[other]);
    const int16_t material = p->material[fit->slot];
    if (p->material[other] == material &&
        (!heat->has_contacts || p->body[other] == p->body[fit->slot])) {
        add_between(fit, other,
                    conductance / heat->laws[material].conductivity * heat->lattice.spacing, watts);
        return;
    }
    const ncell_bridge *bridge = ncell_find_bridge(&heat->bridges, fit->slot, other);
    ncell_bridge_reader reader = {heat->laws, p->material, heat->now.as[NCELL_DEGREES], {0}};
    const double correction = bridge ? ncell_bridge_correction(&reader, bridge, potential) : 0;
    add_between(fit, other, 0, FAINT * (watts - heat->link_unit * correction));
}

// By Cramer's rule. Along a direction in which the particle has no links, the flux is 0.
static ncell_vector solve(flux_fit *fit) {
    ncell_vector *rows = fit->normal;
    const double trace = rows[0].at[0] + rows[1].at[1] + rows[2].at[2];
    if (trace == 0) {
        return (ncell_vector){};
    }
    for (int axis = 0; axis < 3; axis++) {
        rows[axis] = ncell_along(ncell_axis_vector(axis, 1e-9), 1 / trace, rows[axis]);
    }
    ncell_vector flux;
    for (int axis = 0; axis < 3; axis++) {
        const ncell_vector cofactors = ncell_cross(rows[(axis + 1) % 3], rows[(axis + 2) % 3]);
        flux.at[axis] =
            ncell_dot(cofactors, fit->moment) / (ncell_dot(cofactors, rows[axis]) * trace);
    }
    return flux;
}

static ncell_vector flux_at(const nearcell_heat *heat, int32_t slot) {
    flux_fit fit = {.heat = heat, .slot = slot};
    ncell_visit_links(&heat->matrix, slot, add_link, &fit);
    for (const ncell_exchange *e = heat->exchanges; e < heat->exchanges + heat->boundary_count;
         e++) {
        for (int32_t k = ncell_first_port(e, slot); k < e->count && e->slot[k] == slot; k++) {
            const ncell_vector path = ncell_minus(e->foot[k], heat->particles.position[slot]);
            add_path(&fit, path, e->measure[k] / ncell_most(ncell_length(path), NCELL_HAIR),
                     -e->measure[k] * ncell_intake(e, k, heat->now.as[NCELL_DEGREES][slot]));
        }
    }
    return solve(&fit);
}

nearcell_status nearcell_heat_read(const nearcell_heat *heat, nearcell_heat_field field,
                                   int64_t first, int64_t count, void *values,
                                   nearcell_error *error) {
    if (!heat || !values || field < NEARCELL_POSITION || field > NEARCELL_NUMBER) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "heat or values is NULL, or there is no such field");
    }
    const ncell_particles *p = &heat->particles;
    if (first < 0 || count < 0 || count > p->count - first) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "cannot read %lld particles from number %lld; there are %d",
                          (long long)count, (long long)first, p->count);
    }
    const double unit = ncell_spacing_power(&heat->lattice, 0);
    for (int64_t k = 0; k < count; k++) {
        const int32_t slot = p->slot[first + k];
        switch (field) {
        case NEARCELL_POSITION:
            ((ncell_vector *)values)[k] = ncell_to_world(&heat->lattice, p->position[slot]);
            break;
        case NEARCELL_TEMPERATURE:
            ((double *)values)[k] = heat->now.as[NCELL_DEGREES][slot];
            break;
        case NEARCELL_VOLUME:
            ((double *)values)[k] = p->volume[slot] * unit;
            break;
        case NEARCELL_HEAT_FLUX:
            ((ncell_vector *)values)[k] = flux_at(heat, slot);
            break;
        case NEARCELL_LIQUID_FRACTION:
            ((double *)values)[k] = ncell_liquid_fraction(&heat->laws[p->material[slot]],
                                                          heat->now.as[NCELL_LEVEL][slot],
                                                          heat->now.as[NCELL_DEGREES][slot]);
            break;
        case NEARCELL_ENTHALPY:
            ((double *)values)[k] = heat->now.as[NCELL_LEVEL][slot];
            break;
        case NEARCELL_NUMBER:
            ((int64_t *)values)[k] = ncell_number_of(p, (int32_t)(first + k));
            break;
        default:
            ((int32_t *)values)[k] = p->material[slot];
        }
    }
    return NEARCELL_OK;
}
