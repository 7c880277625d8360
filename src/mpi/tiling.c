// Fits the cells to the radius, the box and the rounding, and finds the cells of points.
#include "mpi/tiling.h"

#include <float.h>

// Along an open axis, cells stop here. A cell's number is then off by under 2^-8, which SLACK
// allows for, with the rounding of the distance itself.
#define FARTHEST_CELL 0x1p44
#define SLACK (1 + 0x1p-7)
#define ROUNDER 0x1.8p52

// The most that a position within `extent` of the origin can have along an axis.
static double span_along(const double axis[3], const double extent[3]) {
    return fabs(axis[0]) * extent[0] + fabs(axis[1]) * extent[1] + fabs(axis[2]) * extent[2];
}

// The most that two neighbours can truly be apart. Sets the steps that a shift can take.
static double reach_in(const ncell_space *space, const double extent[3], double steps[3]) {
    const ncell_box *box = &space->box;
    for (int a = 0; a < box->periods; a++) {
        steps[a] = 2 * span_along(box->dual[a], extent) + space->radius * box->thinness[a] + 2;
    }
    const double blur = ncell_blur(box, &(ncell_cell){0}, steps, space->precision);
    return fmax(space->radius + 2 * blur, 0x1p-1000) * SLACK;
}

// The cells in a unit of a periodic axis, given the least width of a tile.
static double fit_period(ncell_tiling *tiling, int a, double width) {
    const int64_t numbers = (int64_t)tiling->tiles[a];
    const int64_t fit = (int64_t)fmax(1, 1 / width);
    const int64_t tiles = fit > numbers ? fit / numbers * numbers : fit;
    tiling->tiles[a] = (uint64_t)ncell_min(tiles, numbers);
    tiling->period[a] = 4 * tiles;
    tiling->farthest[a] = 0x1p50;
    return (double)tiling->period[a];
}

ncell_tiling ncell_tiling_of(const ncell_space *space, int level) {
    static const double square[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const ncell_box *box = &space->box;
    ncell_tiling tiling = {.dim = space->dim, .key_bits = space->dim == 1 ? 48 : 63 / space->dim};
    double extent[3];
    for (int axis = 0; axis < 3; axis++) {
        const double low = space->bounds.low[axis];
        const double high = space->bounds.high[axis];
        tiling.origin[axis] = fmin(fmax(0, low), high);
        extent[axis] = fmax(high - tiling.origin[axis], tiling.origin[axis] - low);
    }
    double steps[3] = {0};
    const double reach = ldexp(reach_in(space, extent, steps), 2 * level);
    for (int a = 0; a < space->dim; a++) {
        const double *axis = a < box->periods ? box->dual[a] : square[a];
        if (box->periods && a >= box->periods) {
            // In two dimensions, one of the normals points out of the plane.
            axis = box->normal[space->dim == 2 && box->normal[1][2] != 0 ? 2 : a];
        }
        const bool oblique = (axis[0] != 0) + (axis[1] != 0) + (axis[2] != 0) > 1;
        const double rounding = oblique ? 16 * DBL_EPSILON * span_along(axis, extent) : 0;
        tiling.tiles[a] = UINT64_C(1) << tiling.key_bits;
        tiling.farthest[a] = FARTHEST_CELL;
        const double scale =
            a < box->periods
                ? fit_period(&tiling, a, 2 * reach * box->thinness[a] + 0x1p-42 * steps[a])
                : 2 / (reach + rounding);
        for (int k = 0; k < 3; k++) {
            tiling.axes[a][k] = axis[k] * scale;
        }
    }
    return tiling;
}

static inline uint64_t cell_along(const ncell_tiling *tiling, int a, double along) {
    along = along < tiling->farthest[a] ? along : tiling->farthest[a];
    along = along > -tiling->farthest[a] ? along : -tiling->farthest[a];
    // The sum's low bits are the nearest whole number.
    const double sums[2] = {along + ROUNDER, ROUNDER};
    int64_t bits[2];
    memcpy(bits, sums, sizeof bits);
    int64_t cell = bits[0] - bits[1];
    const int64_t period = tiling->period[a];
    cell += cell < 0 ? period : 0;
    if (period && (uint64_t)cell >= (uint64_t)period) {
        cell %= period;
        cell += cell < 0 ? period : 0;
    }
    return (uint64_t)cell;
}

NCELL_SPECIALISE void locate(ncell_tiling tiling, nearcell_points points,
                             nearcell_precision precision, const int32_t *chosen, int64_t first,
                             int count, uint64_t *restrict keys, uint8_t *restrict cells) {
    points.precision = precision;
    const uint64_t numbers = (UINT64_C(1) << tiling.key_bits) - 1;
    for (int k = 0; k < count; k++) {
        const int64_t point = chosen ? chosen[first + k] : first + k;
        double x[3];
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            x[axis] = ncell_coordinate(&points, axis, point) - tiling.origin[axis];
        }
        uint64_t key = 0;
        uint64_t within = 0;
#pragma GCC unroll 3
        for (int a = 0; a < tiling.dim; a++) {
            const double *axis = tiling.axes[a];
            const uint64_t cell =
                cell_along(&tiling, a, x[0] * axis[0] + x[1] * axis[1] + x[2] * axis[2]);
            key |= (cell >> 2 & numbers) << a * tiling.key_bits;
            within |= (cell & 3) << 2 * a;
        }
        keys[k] = key;
        cells[k] = (uint8_t)within;
    }
}

void ncell_tiling_locate(const ncell_tiling *tiling, const nearcell_points *points,
                         const int32_t *chosen, int64_t first, int count, uint64_t *keys,
                         uint8_t *cells) {
    if (points->precision == NEARCELL_FLOAT) {
        locate(*tiling, *points, NEARCELL_FLOAT, chosen, first, count, keys, cells);
    } else {
        locate(*tiling, *points, NEARCELL_DOUBLE, chosen, first, count, keys, cells);
    }
}
