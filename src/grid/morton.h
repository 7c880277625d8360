// Interleaving the bits of three numbers.
#ifndef NCELL_GRID_MORTON_H
#define NCELL_GRID_MORTON_H

#include <stdint.h>

// Each byte, with its bits three apart.
extern __attribute__((visibility("hidden"))) const uint32_t ncell_spread_bytes[256];

// The code of three numbers of up to `bits` bits, which is at most 21.
static inline uint64_t ncell_interleave(const uint32_t xyz[3], int bits) {
    const uint32_t *spread = ncell_spread_bytes;
    uint64_t code = 0;
#pragma GCC unroll 3
    for (int low = 0; low < 24; low += 8) {
        if (low < bits) {
            code |= (uint64_t)(spread[xyz[0] >> low & 255] + 2 * spread[xyz[1] >> low & 255] +
                               4 * spread[xyz[2] >> low & 255])
                    << 3 * low;
        }
    }
    return code;
}

#endif
