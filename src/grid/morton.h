// Interleaving the bits of three numbers.
#ifndef NCELL_GRID_MORTON_H
#define NCELL_GRID_MORTON_H

#include <stdint.h>

// Each number of this many bits, with those three apart.
constexpr int NCELL_SPREAD_BITS = 11;
extern __attribute__((visibility("hidden")))
const uint32_t ncell_spread_bits[1 << NCELL_SPREAD_BITS];

static inline uint64_t ncell_interleave_short(uint32_t x, uint32_t y, uint32_t z) {
    const uint32_t *spread = ncell_spread_bits;
    return spread[x] + 2 * (uint64_t)spread[y] + 4 * (uint64_t)spread[z];
}

// The code of three numbers of up to `bits` bits, which is at most 21.
static inline uint64_t ncell_interleave(const uint32_t xyz[3], int bits) {
    constexpr int LOW = NCELL_SPREAD_BITS;
    constexpr uint32_t MASK = (1U << LOW) - 1;
    return bits <= LOW
               ? ncell_interleave_short(xyz[0], xyz[1], xyz[2])
               : ncell_interleave_short(xyz[0] & MASK, xyz[1] & MASK, xyz[2] & MASK) |
                     ncell_interleave_short(xyz[0] >> LOW, xyz[1] >> LOW, xyz[2] >> LOW) << 3 * LOW;
}

#endif
