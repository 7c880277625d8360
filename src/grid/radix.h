// A stable sort of ids by 64-bit keys, on one thread.
#ifndef NCELL_GRID_RADIX_H
#define NCELL_GRID_RADIX_H

#include "base/memory.h"

#include <string.h>

typedef struct ncell_pairs {
    uint64_t *keys;
    int32_t *ids;
    int64_t count;
} ncell_pairs;

// Sorts in place. Fails only for lack of memory.
nearcell_status ncell_radix_sort(ncell_pairs pairs, ncell_buffer *scratch);

// A key that orders as the number does, and is the same for both zeros.
static inline uint64_t ncell_key_of_real(double value) {
    value += 0.0;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

// The first place in sorted `keys` whose key is at least `key`.
static inline int64_t ncell_lower_bound(const uint64_t *keys, int64_t count, uint64_t key) {
    int64_t first = 0;
    for (; count > 1; count -= count / 2) {
        first += keys[first + count / 2 - 1] < key ? count / 2 : 0;
    }
    return first + (count == 1 && keys[first] < key);
}

#endif
