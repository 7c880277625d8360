// Reading and checking the caller's points.
#ifndef NCELL_BASE_POINTS_H
#define NCELL_BASE_POINTS_H

#include "base/util.h"
#include "nearcell/core.h"

#include <string.h>

static inline size_t ncell_real_size(nearcell_precision precision) {
    return precision == NEARCELL_FLOAT ? sizeof(float) : sizeof(double);
}

NCELL_SHARED const void *ncell_address(const nearcell_points *points, int axis, int64_t point) {
    return (const char *)points->axis[axis] + point * points->stride;
}

// Through memcpy, because packed records leave their numbers unaligned.
static inline double ncell_load_real(const void *address, nearcell_precision precision) {
    if (precision == NEARCELL_FLOAT) {
        float value;
        memcpy(&value, address, sizeof value);
        return value;
    }
    double value;
    memcpy(&value, address, sizeof value);
    return value;
}

// A sum, product or quotient of floats that is taken in double and then rounded is the float one.
static inline double ncell_rounded(double value, nearcell_precision precision) {
    return precision == NEARCELL_FLOAT ? (float)value : value;
}

// An axis that the points lack reads as 0.
static inline double ncell_coordinate(const nearcell_points *points, int axis, int64_t point) {
    return axis < points->dim
               ? ncell_load_real(ncell_address(points, axis, point), points->precision)
               : 0;
}

// The same for consecutive points.
static inline void ncell_load_axis(const nearcell_points *points, int axis, int64_t first,
                                   int count, double *x) {
    const ptrdiff_t stride = points->stride;
    if (axis >= points->dim) {
        memset(x, 0, (size_t)count * sizeof *x);
        return;
    }
    const char *address = (const char *)ncell_address(points, axis, first);
    if (points->precision == NEARCELL_FLOAT) {
        NCELL_UNROLLED
        for (int k = 0; k < count; k++) {
            x[k] = ncell_load_real(address + k * stride, NEARCELL_FLOAT);
        }
    } else {
        NCELL_UNROLLED
        for (int k = 0; k < count; k++) {
            x[k] = ncell_load_real(address + k * stride, NEARCELL_DOUBLE);
        }
    }
}

// Whether the numbers lie one after another, as x, y, z, x, y, z.
static inline bool ncell_is_packed(const nearcell_points *points) {
    const ptrdiff_t size = (ptrdiff_t)ncell_real_size(points->precision);
    bool packed = points->count > 0 && points->stride == points->dim * size;
    for (int axis = 1; packed && axis < points->dim; axis++) {
        packed = points->axis[axis] == (const char *)points->axis[axis - 1] + size;
    }
    return packed;
}

typedef struct ncell_bounds {
    double low[3], high[3];
} ncell_bounds;

// Checks the view, and not the coordinates.
nearcell_status ncell_check_points(const nearcell_points *points, nearcell_error *error);

// Rounds a radius to `precision`, where it must be positive and finite.
nearcell_status ncell_round_radius(double *radius, nearcell_precision precision,
                                   nearcell_error *error);

// `name` is such as "point".
nearcell_status ncell_refuse_coordinate(const char *name, int64_t point, int axis, double value,
                                        nearcell_error *error);

// Refuses queries that are unlike the points that they search.
nearcell_status ncell_check_alike(const nearcell_points *queries, int dim,
                                  nearcell_precision precision, nearcell_error *error);

// Finds the bounding box, or names the first point that is not finite.
nearcell_status ncell_find_bounds(const nearcell_points *points, int threads, ncell_bounds *bounds,
                                  nearcell_error *error);

#endif
