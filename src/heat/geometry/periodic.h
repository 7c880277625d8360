// Periodic axes. On the lattice each runs from 0 to its period, which is 0 on an open axis.
// Particles lie in that range, and what is beyond it is an image of what is within.
#ifndef NCELL_HEAT_GEOMETRY_PERIODIC_H
#define NCELL_HEAT_GEOMETRY_PERIODIC_H

#include "heat/geometry/vector.h"
#include "nearcell/search.h"

// A particle, moved by whole periods.
typedef struct ncell_image {
    int32_t slot;
    ncell_vector shift;
} ncell_image;

static inline bool ncell_repeats(ncell_vector period) { return ncell_dot(period, period) > 0; }

static inline bool ncell_is_in_range(ncell_vector period, ncell_vector position) {
    bool inside = true;
    for (int axis = 0; axis < 3; axis++) {
        const double at = position.at[axis];
        inside = inside && (period.at[axis] == 0 || (at >= 0 && at < period.at[axis]));
    }
    return inside;
}

// A position on either end of the range stays there.
static inline ncell_vector ncell_wrap(ncell_vector period, ncell_vector position) {
    for (int axis = 0; axis < 3; axis++) {
        const double length = period.at[axis];
        if (length > 0 && (position.at[axis] < 0 || position.at[axis] > length)) {
            const double rest = fmod(position.at[axis], length);
            position.at[axis] = rest < 0 ? rest + length : rest;
        }
    }
    return position;
}

// A block of shifts by whole periods. The counts are doubles, as bad input may make them huge.
typedef struct ncell_shifts {
    ncell_vector period, first, counts;
    double count;
} ncell_shifts;

// Those from `low` to `high` on each periodic axis.
static inline ncell_shifts ncell_shifts_between(ncell_vector period, ncell_vector low,
                                                ncell_vector high) {
    ncell_shifts shifts = {period, {{0}}, {{1, 1, 1}}, 1};
    for (int axis = 0; axis < 3; axis++) {
        if (period.at[axis] > 0) {
            shifts.first.at[axis] = ceil(low.at[axis] / period.at[axis]);
            shifts.counts.at[axis] =
                floor(high.at[axis] / period.at[axis]) - shifts.first.at[axis] + 1;
            shifts.count *= shifts.counts.at[axis];
        }
    }
    return shifts;
}

static inline ncell_vector ncell_shift_at(const ncell_shifts *shifts, int index) {
    ncell_vector shift;
    for (int axis = 0; axis < 3; axis++) {
        const int count = (int)shifts->counts.at[axis];
        shift.at[axis] = (shifts->first.at[axis] + index % count) * shifts->period.at[axis];
        index /= count;
    }
    return shift;
}

// Makes a search give the images in a box, which may be NULL.
static inline void ncell_search_images(nearcell_options *options, const nearcell_box *box) {
    if (box && (box->periodic[0] || box->periodic[1] || box->periodic[2])) {
        options->boxes = box;
        options->shifts = NEARCELL_SHIFTS_YES;
    }
}

// Entry k of a row from such a search.
static inline ncell_image ncell_entry_of(const nearcell_row *row, int64_t k,
                                         const nearcell_box *box, int dim) {
    ncell_image image = {row->indices[k], {{0}}};
    for (int a = 0; row->shifts && a < dim; a++) {
        for (int b = 0; box->periodic[a] && b < dim; b++) {
            image.shift.at[b] += row->shifts[k * dim + a] * box->vectors[a][b];
        }
    }
    return image;
}

// The shift is added last, so that the two ends of a link get opposite offsets to the last bit.
static inline ncell_vector ncell_offset(ncell_vector from, ncell_vector to, ncell_vector shift) {
    return ncell_plus(ncell_minus(to, from), shift);
}

#endif
