// Three-vectors. Axes that a model lacks hold 0.
#ifndef NCELL_HEAT_GEOMETRY_VECTOR_H
#define NCELL_HEAT_GEOMETRY_VECTOR_H

#include "base/util.h"

#include <math.h>

typedef struct ncell_vector {
    double at[3];
} ncell_vector;

// The points from + t * step, for t from 0 to 1.
typedef struct ncell_segment {
    ncell_vector from, step;
} ncell_segment;

// a + scale * b
static inline ncell_vector ncell_along(ncell_vector a, double scale, ncell_vector b) {
    return (ncell_vector){
        {a.at[0] + scale * b.at[0], a.at[1] + scale * b.at[1], a.at[2] + scale * b.at[2]}};
}

static inline ncell_vector ncell_plus(ncell_vector a, ncell_vector b) {
    return (ncell_vector){{a.at[0] + b.at[0], a.at[1] + b.at[1], a.at[2] + b.at[2]}};
}

static inline ncell_vector ncell_minus(ncell_vector a, ncell_vector b) {
    return (ncell_vector){{a.at[0] - b.at[0], a.at[1] - b.at[1], a.at[2] - b.at[2]}};
}

static inline ncell_vector ncell_times(double scale, ncell_vector a) {
    return (ncell_vector){{scale * a.at[0], scale * a.at[1], scale * a.at[2]}};
}

static inline double ncell_dot(ncell_vector a, ncell_vector b) {
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static inline ncell_vector ncell_cross(ncell_vector a, ncell_vector b) {
    return (ncell_vector){{a.at[1] * b.at[2] - a.at[2] * b.at[1],
                           a.at[2] * b.at[0] - a.at[0] * b.at[2],
                           a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static inline double ncell_length(ncell_vector a) { return sqrt(ncell_dot(a, a)); }

static inline ncell_vector ncell_axis_vector(int axis, double length) {
    ncell_vector result = {};
    result.at[axis] = length;
    return result;
}

// The axis that a vector is most nearly along.
static inline int ncell_main_axis(ncell_vector a) {
    const int axis = fabs(a.at[1]) > fabs(a.at[0]);
    return fabs(a.at[2]) > fabs(a.at[axis]) ? 2 : axis;
}

// Unlike fmin and fmax, these compile to one instruction.
NCELL_SHARED double ncell_least(double a, double b) { return a < b ? a : b; }
NCELL_SHARED double ncell_most(double a, double b) { return a > b ? a : b; }

static inline double ncell_cube(double side, int dim) {
    return side * (dim > 1 ? side : 1) * (dim > 2 ? side : 1);
}

// The side of a cube of this volume.
static inline double ncell_side(double volume, int dim) {
    return dim == 3 ? cbrt(volume) : dim == 2 ? sqrt(volume) : volume;
}

#endif
