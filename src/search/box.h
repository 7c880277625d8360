// Periodic boxes, in a basis of short vectors, so that a skewed box costs no more than a square
// one.
#ifndef NCELL_SEARCH_BOX_H
#define NCELL_SEARCH_BOX_H

#include "base/points.h"
#include "base/util.h"
#include "nearcell/search.h"

#include <float.h>
#include <math.h>

#define NCELL_LARGEST_SHIFT 0x1p29

// Three numbers and a spare, which the compiler works on at once. It may lie at any address.
typedef uint32_t ncell_triple __attribute__((vector_size(16), aligned(4), may_alias));

// All zeros is an open box.
typedef struct ncell_box {
    int periods;             // the periodic axes
    double given[3][3];      // the caller's vectors in the points' precision; 0 for an open axis
    double basis[3][3];      // `periods` short vectors that span the same lattice
    int32_t recipe[3][3];    // basis[a] is the sum over b of recipe[a][b] * given[b]
    bool reduced;            // the basis is not just the first of the given vectors
    double dual[3][3];       // a position is dot(position, dual[a]) steps along basis[a]
    double normal[3][3];     // from `periods` on: unit vectors across the lattice and each other
    double thinness[3];      // the length of dual[a]: one over the distance between two faces
    double recipe_length[3]; // of the given vectors in basis[a], end to end
} ncell_box;

typedef enum ncell_box_fault {
    NCELL_BOX_SOUND,
    NCELL_BOX_NOT_FINITE,
    NCELL_BOX_SINGULAR,
    NCELL_BOX_TOO_FAR,  // the points are, from each other or from the origin
    NCELL_BOX_TOO_SMALL // for the radius
} ncell_box_fault;

// `number` names the box in messages, unless it is negative.
nearcell_status ncell_refuse_box(ncell_box_fault fault, int64_t number, nearcell_error *error);
nearcell_status ncell_make_box(const nearcell_box *given, const nearcell_points *points,
                               int64_t number, ncell_box *box, nearcell_error *error);

NCELL_SHARED double ncell_rounding(nearcell_precision precision) {
    return precision == NEARCELL_FLOAT ? FLT_EPSILON / 2 : DBL_EPSILON / 2;
}

NCELL_SHARED double ncell_fraction(const ncell_box *box, int a, const double position[3]) {
    return position[0] * box->dual[a][0] + position[1] * box->dual[a][1] +
           position[2] * box->dual[a][2];
}

// Its fraction along a vector of the basis, or its length along a normal.
NCELL_SHARED double ncell_component(const ncell_box *box, int a, const double position[3]) {
    const double *axis = a < box->periods ? box->dual[a] : box->normal[a];
    return position[0] * axis[0] + position[1] * axis[1] + position[2] * axis[2];
}

// Moves a position by whole steps along the basis.
NCELL_SHARED void ncell_step_along(const ncell_box *box, const double steps[3],
                                   double position[3]) {
    NCELL_EACH_AXIS
    for (int axis = 0; axis < 3; axis++) {
        position[axis] += steps[0] * box->basis[0][axis] + steps[1] * box->basis[1][axis] +
                          steps[2] * box->basis[2][axis];
    }
}

// The same steps, along the caller's vectors.
NCELL_SHARED void ncell_shift_of(const ncell_box *box, const double steps[3], int32_t shift[3]) {
    NCELL_EACH_AXIS
    for (int b = 0; b < 3; b++) {
        shift[b] = (int32_t)(steps[0] * box->recipe[0][b] + steps[1] * box->recipe[1][b] +
                             steps[2] * box->recipe[2][b]);
    }
}

// For magnitudes below 2^51. Without SSE4, rint and floor are calls.
NCELL_SHARED double ncell_nearest_whole(double value) { return (value + 0x1.8p52) - 0x1.8p52; }

NCELL_SHARED double ncell_whole_below(double value) {
    const int64_t cut = (int64_t)value;
    return (double)(cut - (value < (double)cut));
}

// The shift that brings `to` nearest to `from`, if that is within ncell_lone_image_reach.
NCELL_SHARED void ncell_nearest_shift(const ncell_box *box, const double from[3],
                                      const double to[3], int32_t shift[3]) {
    const double back[3] = {from[0] - to[0], from[1] - to[1], from[2] - to[2]};
    double steps[3];
    NCELL_EACH_AXIS
    for (int a = 0; a < 3; a++) {
        steps[a] = ncell_nearest_whole(ncell_fraction(box, a, back));
    }
    ncell_shift_of(box, steps, shift);
}

// Within this distance, a point has at most one image of any other, and none of itself.
NCELL_SHARED double ncell_lone_image_reach(const ncell_box *box) {
    return 0.499 / fmax(box->thinness[0], fmax(box->thinness[1], box->thinness[2]));
}

// The cell into which a set of points is wrapped. It starts at their lowest fractions, so points
// that fit in one cell anywhere stay as they are.
typedef struct ncell_cell {
    double start[3];     // fractions
    double filled[3];    // the share of the cell that the points span
    double wraps[3];     // the most steps between any two points' cells, queries included
    double across[2][3]; // the least and the most of the points along each normal
    double farthest;     // the largest coordinate
} ncell_cell;

NCELL_SHARED bool ncell_any_wraps(const ncell_cell *cell) {
    return cell->wraps[0] + cell->wraps[1] + cell->wraps[2] > 0;
}

NCELL_SHARED void ncell_wrap(const ncell_box *box, const ncell_cell *cell, double position[3],
                             double steps[3]) {
    NCELL_EACH_AXIS
    for (int a = 0; a < 3; a++) {
        steps[a] = -ncell_whole_below(ncell_fraction(box, a, position) - cell->start[a]);
    }
    ncell_step_along(box, steps, position);
}

// Only a point with a fraction beyond these, from the cell's start, reaches across a face.
typedef struct ncell_shores {
    double below[3], above[3];
} ncell_shores;

ncell_shores ncell_shores_of(const ncell_box *box, const ncell_cell *cell, double reach);

// How far a defined distance may be from that between wrapped positions, for images up to
// `images` steps away. Unshifted pairs have no such error.
NCELL_SHARED double ncell_blur(const ncell_box *box, const ncell_cell *cell, const double images[3],
                               nearcell_precision precision) {
    double path = 0;
    for (int a = 0; a < 3 && a < box->periods; a++) {
        path += (cell->wraps[a] + images[a]) * box->recipe_length[a];
    }
    // The definition rounds five times at the size of the path, and wrapping a few times in double.
    return path > 0
               ? 5 * ncell_rounding(precision) * path + 8 * DBL_EPSILON * (cell->farthest + path)
               : 0;
}

// Widens a cell's wraps to take in these fractions, unless their shifts would not fit.
NCELL_SHARED ncell_box_fault ncell_take_in(const ncell_box *box, const ncell_bounds *fractions,
                                           ncell_cell *cell) {
    double farthest = 0;
    for (int a = 0; a < box->periods && fractions->low[a] <= fractions->high[a]; a++) {
        const double most = fmax(floor(fractions->high[a] - cell->start[a]), cell->wraps[a]);
        cell->wraps[a] = most - fmin(floor(fractions->low[a] - cell->start[a]), 0.0);
        farthest += fmax(fabs(fractions->low[a]), fabs(fractions->high[a])) *
                    hypot(hypot(box->basis[a][0], box->basis[a][1]), box->basis[a][2]);
    }
    cell->farthest = fmax(cell->farthest, farthest);
    for (int b = 0; b < 3; b++) {
        double shift = 0;
        for (int a = 0; a < box->periods; a++) {
            shift += cell->wraps[a] * fabs((double)box->recipe[a][b]);
        }
        if (!(shift <= NCELL_LARGEST_SHIFT && cell->farthest * box->thinness[b] < 0x1p45)) {
            return NCELL_BOX_TOO_FAR;
        }
    }
    return NCELL_BOX_SOUND;
}

#endif
