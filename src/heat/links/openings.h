// The share of the exposed surface that each particle has, whether or not it is insulated.
#ifndef NCELL_HEAT_LINKS_OPENINGS_H
#define NCELL_HEAT_LINKS_OPENINGS_H

#include <stddef.h>
#include <stdint.h>

// A vector and then a scalar. For a surface, the sums of area * normal and of area * depth.
typedef struct ncell_moments {
    double at[4];
} ncell_moments;

typedef struct ncell_openings {
    int32_t *number; // of each slot's item, or -1
    ncell_moments *items;
    int32_t count, capacity;
} ncell_openings;

// NULL for a particle that has no share.
static inline const ncell_moments *ncell_opening_of(const ncell_openings *openings, int32_t slot) {
    return openings->number[slot] < 0 ? nullptr : &openings->items[openings->number[slot]];
}

#endif
