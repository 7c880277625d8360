// Maps coordinates of any precision, unit and offset onto one integer grid.
//
// A quantum is 2^-20 of a cell, and a cell is a hair wider than the radius. A point's quanta name
// its cell, and give its distance to nearby points to within a known error.
#ifndef NCELL_SEARCH_COLUMNS_FRAME_H
#define NCELL_SEARCH_COLUMNS_FRAME_H

#include "base/memory.h"
#include "base/points.h"

constexpr int NCELL_CELL_BITS = 20;
// Along the first axis, on which a column runs, cells are cut finer to trim its ranges.
constexpr int NCELL_SLICE_BITS = 18;
constexpr int NCELL_SLICES = 1 << (NCELL_CELL_BITS - NCELL_SLICE_BITS);
constexpr int NCELL_RADIUS_QUANTA =
    (1 << NCELL_CELL_BITS) - 8; // the rest of a cell is slack for rounding

// The quanta in a length. Two factors are powers of two that keep the rest in range.
typedef struct ncell_unit {
    double shrink, grow, scale;
} ncell_unit;

NCELL_SHARED ncell_unit ncell_unit_for(double radius) {
    ncell_unit unit = {radius > 0x1p500 ? 0x1p-600 : 1, radius < 0x1p-500 ? 0x1p600 : 1, 0};
    unit.scale = (double)NCELL_RADIUS_QUANTA / (radius * unit.shrink * unit.grow);
    return unit;
}

NCELL_SHARED double ncell_quanta_between(ncell_unit unit, double from, double to) {
    return (to * unit.shrink - from * unit.shrink) * unit.grow * unit.scale;
}

// When an axis spans too many cells to number, its empty stretches are cut out. What remains are
// islands, each with its own origin. No pair of neighbours lies on two of them.
typedef struct ncell_islands {
    int64_t count; // 0 if the axis is whole
    double *origin;
    int64_t *first_quantum;
} ncell_islands;

typedef struct ncell_frame_axis {
    int source; // the caller's axis
    double origin;
    ncell_islands islands;
    int64_t margin; // empty quanta at each end, so that a stencil never leaves the grid
    int key_bits;   // 0 on an axis with one cell
} ncell_frame_axis;

typedef struct ncell_frame {
    ncell_frame_axis axes[3];
    ncell_unit unit;
    int coarsening; // cells and quanta are 2^this times wider, for few points or for keys to fit
    // In quanta: points within `inner` are neighbours, and points beyond `outer` are not.
    float inner, outer;
    float blur; // how far the points may be from where the definition has them, in pairs
} ncell_frame;

nearcell_status ncell_frame_fit(ncell_frame *frame, const nearcell_points *points,
                                const ncell_bounds *bounds, double radius, double blur);

// Whether a frame would have no islands, and keys with a bit to spare.
bool ncell_frame_is_roomy(const ncell_bounds *bounds, double radius);

// Frees the islands, which only hashing needs.
void ncell_frame_release(ncell_frame *frame);

// Returns the axis's extent in quanta through `extent`.
nearcell_status ncell_find_islands(ncell_islands *islands, const nearcell_points *points, int axis,
                                   ncell_unit unit, int64_t *extent);
void ncell_island_quanta(const ncell_islands *islands, ncell_unit unit, const double *x, int count,
                         uint64_t *quanta);

NCELL_SHARED int ncell_cell_bits(int axis) { return axis ? NCELL_CELL_BITS : NCELL_SLICE_BITS; }

#endif
