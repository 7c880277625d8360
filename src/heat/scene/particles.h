// The solver's particles, and the lattice that measures them.
#ifndef NCELL_HEAT_SCENE_PARTICLES_H
#define NCELL_HEAT_SCENE_PARTICLES_H

#include "heat/geometry/periodic.h"
#include "nearcell/heat.h"

// Inside the solver, lengths are in spacings, so that no tolerance depends on the unit.
typedef struct ncell_lattice {
    int dim;
    ncell_vector origin; // a corner of a cell
    double spacing;
    double decimals; // a power of ten, near 1e8 over the spacing
    ncell_vector period;
} ncell_lattice;

static inline ncell_vector ncell_to_world(const ncell_lattice *lattice, ncell_vector position) {
    return ncell_along(lattice->origin, lattice->spacing, position);
}

static inline ncell_vector ncell_to_lattice(const ncell_lattice *lattice, const double world[3]) {
    ncell_vector position = {};
    for (int axis = 0; axis < 3 && axis < lattice->dim; axis++) {
        position.at[axis] = (world[axis] - lattice->origin.at[axis]) / lattice->spacing;
    }
    return position;
}

// The centre of the cell that holds a position.
static inline ncell_vector ncell_site(int dim, ncell_vector position) {
    for (int axis = 0; axis < dim; axis++) {
        position.at[axis] = floor(position.at[axis]) + 0.5;
    }
    return position;
}

// The spacing to the power dim + `extra`: 0 gives a volume, and -1 an area.
static inline double ncell_spacing_power(const ncell_lattice *lattice, int extra) {
    return pow(lattice->spacing, lattice->dim + extra);
}

// Once sorted, particles run along x, then y, then z. A particle's place there is its *slot*.
// In a team's solver they are the rank's own, and ghosts of those that they link to come after.
typedef struct ncell_particles {
    int32_t count;
    int32_t held; // the length of the arrays by slot, with any ghosts
    ncell_vector *position;
    double *volume;
    double *smoothing; // h; NULL if all have the model's
    int16_t *body, *material;
    int32_t *slot;   // of each particle, in the order that users see
    int64_t *number; // of each, in that order, among those of all ranks; NULL with no team
} ncell_particles;

static inline int64_t ncell_number_of(const ncell_particles *particles, int32_t particle) {
    return particles->number ? particles->number[particle] : particle;
}

static inline ncell_vector ncell_position_of(const ncell_particles *particles, ncell_image image) {
    return ncell_plus(particles->position[image.slot], image.shift);
}

static inline nearcell_points ncell_view(const ncell_vector *positions, int64_t count, int dim) {
    nearcell_points points = nearcell_points_double(positions->at, count, 3);
    points.dim = dim;
    return points;
}

#endif
