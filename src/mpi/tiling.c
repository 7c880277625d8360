// Fits the cells to the radius, the box and the rounding, and finds the cells of points.
#include "mpi/tiling.h"

#include <float.h>

// Along an open axis, cells stop here. A cell's number is then off by under 2^-8, which SLACK
// allows for, with the rounding of the distance itself.
static constexpr double FARTHEST_CELL = 0x1p44;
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
    const double blur = ncell_blur(box, &(ncell_cell){}, steps, space->precision);
    return fmax(space->radius + 2 * blur, 0x1p-1000) * SLACK;
}

// The cells in a unit of a periodic axis, given the least width of a tile.
static double fit_period(ncell_tiling *tiling, int a, double width) {
    const int64_t numbers = (int64_t)tiling->tiles[a];
    const int64_t fit = (int64_t)fmax(1, 1 / width);
    const int64_t tiles = fit > numbers ? fit / numbers * numbers : fit;
    tiling->tiles[a] = (uint64_t)ncell_min(tiles, numbers);
    tiling->period[a] = 4 * (double)tiles;
    return tiling->period[a];
}

ncell_tiling ncell_tiling_of(const ncell_space *space, int level) {
    static const double square[3][3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const ncell_box *box = &space->box;
    ncell_tiling tiling = {.dim = space->dim, .key_bits = space->dim == 3 ? 21 : 31};
    double extent[3];
    for (int axis = 0; axis < 3; axis++) {
        const double low = space->bounds.low[axis];
        const double high = space->bounds.high[axis];
        tiling.origin[axis] = fmin(fmax(0, low), high);
        extent[axis] = fmax(high - tiling.origin[axis], tiling.origin[axis] - low);
    }
    double steps[3] = {};
    const double reach = ldexp(reach_in(space, extent, steps), 2 * level);
    for (int a = 0; a < space->dim; a++) {
        const double *axis = a < box->periods ? box->dual[a] : square[a];
        if (box->periods && a >= box->periods) {
            // In two dimensions, one of the normals points out of the plane.
            axis = box->normal[space->dim == 2 && box->normal[1][2] != 0 ? 2 : a];
        }
        const bool oblique = (axis[0] != 0) + (axis[1] != 0) + (axis[2] != 0) > 1;
        const double rounding = oblique ? 16 * DBL_EPSILON * span_along(axis, extent) : 0;
        tiling.tiles[a] = UINT64_C(1) << (tiling.key_bits - 2);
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

// The loops below are short and have no branch, so that the compiler does several points at once.
NCELL_SPECIALISE void add_terms(const nearcell_points *points, nearcell_precision precision,
                                int axis, double origin, double factor, ncell_lot lot,
                                double *restrict along) {
    const char *first = points->axis[axis];
    const ptrdiff_t stride = points->stride;
    for (int k = 0; !lot.chosen && k < lot.count; k++) {
        along[k] +=
            (ncell_load_real(first + (lot.first + k) * stride, precision) - origin) * factor;
    }
    for (int k = 0; lot.chosen && k < lot.count; k++) {
        const char *address = first + lot.chosen[lot.first + k] * stride;
        along[k] += (ncell_load_real(address, precision) - origin) * factor;
    }
}

static void add_cells(const ncell_tiling *tiling, int a, int count, double *restrict along,
                      uint64_t *restrict keys) {
    const double period = tiling->period[a];
    const double inverse = period > 0 ? 1 / period : 0;
    for (int k = 0; period > 0 && k < count; k++) {
        along[k] -= period * ncell_nearest_whole((along[k] + 0.5) * inverse - 0.5);
    }
    const double low = period > 0 ? 0 : -FARTHEST_CELL;
    const double high = period > 0 ? period - 1 : FARTHEST_CELL;
    const uint64_t mask = (UINT64_C(1) << tiling->key_bits) - 1;
    const int shift = a * tiling->key_bits;
    for (int k = 0; k < count; k++) {
        double cell = along[k] < high ? along[k] : high;
        cell = (cell > low ? cell : low) + ROUNDER; // its low bits are the nearest whole number
        uint64_t bits;
        memcpy(&bits, &cell, sizeof bits);
        keys[k] |= (bits & mask) << shift;
    }
}

void ncell_tiling_locate(const ncell_tiling *tiling, const nearcell_points *points, ncell_lot lot,
                         uint64_t *restrict keys, uint8_t *restrict cells) {
    memset(keys, 0, (size_t)lot.count * sizeof *keys);
    for (int a = 0; a < tiling->dim; a++) {
        double along[NCELL_LOT] = {};
        for (int axis = 0; axis < tiling->dim; axis++) {
            const double factor = tiling->axes[a][axis];
            if (factor != 0 && points->precision == NEARCELL_FLOAT) {
                add_terms(points, NEARCELL_FLOAT, axis, tiling->origin[axis], factor, lot, along);
            } else if (factor != 0) {
                add_terms(points, NEARCELL_DOUBLE, axis, tiling->origin[axis], factor, lot, along);
            }
        }
        add_cells(tiling, a, lot.count, along, keys);
    }
    const int bits = tiling->key_bits;
    const uint64_t within = 3 | UINT64_C(3) << bits | UINT64_C(3) << 2 * bits;
    for (int k = 0; k < lot.count; k++) {
        const uint64_t cell = keys[k] & within;
        cells[k] = (uint8_t)(cell | cell >> (bits - 2) | cell >> (2 * bits - 4));
        keys[k] ^= cell;
    }
}
