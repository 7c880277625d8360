// The shifts of pairs in a box so wide that only the nearest image is in reach, and their vectors.
#ifndef NCELL_SEARCH_SHIFTS_H
#define NCELL_SEARCH_SHIFTS_H

#include "search/set.h"

typedef struct ncell_shifter {
    ncell_set rows;
    nearcell_points targets;
    const ncell_system *systems;
    // Of each point, in fixed point; the spare says that it has no shifted neighbour. May be NULL.
    ncell_triple *fractions;
} ncell_shifter;

// For one set in one anchored cell. The table only saves time, so it may be done without.
void ncell_tabulate_fractions(ncell_shifter *shifter, double radius, int threads,
                              ncell_buffer *memory);

static inline bool ncell_is_inland(const ncell_shifter *shifter, int64_t row) {
    return shifter->fractions && shifter->fractions[row][3];
}

// Writes `dim` numbers for each entry.
void ncell_find_shifts(const ncell_shifter *shifter, int64_t row, const int32_t *others,
                       int64_t count, int32_t *shifts);

// Writes three numbers for each entry, in the points' precision.
void ncell_displace_row(const ncell_shifter *shifter, int64_t row, const int32_t *others,
                        int64_t count, const int32_t *shifts, void *vectors);

#endif
