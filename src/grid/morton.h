// Spreading a number's bits three apart, and gathering them again.
#ifndef NCELL_GRID_MORTON_H
#define NCELL_GRID_MORTON_H

#include <stdint.h>

// Where the bits lie after each halving of the groups.
static const uint64_t ncell_bit_masks[] = {0x1FFFFF,           0x1F00000000FFFF,
                                           0x1F0000FF0000FF,   0x100F00F00F00F00F,
                                           0x10C30C30C30C30C3, 0x1249249249249249};
enum { NCELL_HALVINGS = 5 };

static inline uint64_t ncell_spread_bits(uint64_t bits) {
    bits &= ncell_bit_masks[0];
    for (int k = 1; k <= NCELL_HALVINGS; k++) {
        bits = (bits | bits << (64 >> k)) & ncell_bit_masks[k];
    }
    return bits;
}

static inline uint32_t ncell_gather_bits(uint64_t bits) {
    bits &= ncell_bit_masks[NCELL_HALVINGS];
    for (int k = NCELL_HALVINGS; k >= 1; k--) {
        bits = (bits | bits >> (64 >> k)) & ncell_bit_masks[k - 1];
    }
    return (uint32_t)bits;
}

#endif
