// Seeded random numbers (SplitMix64), the same on every machine.
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdint.h>

typedef struct rng {
    uint64_t state;
} rng;

static inline uint64_t rng_bits(rng *r) {
    uint64_t z = r->state += UINT64_C(0x9E3779B97F4A7C15);
    z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
    return z ^ z >> 31;
}

// In (0, 1).
static inline double rng_unit(rng *r) { return ((double)(rng_bits(r) >> 12) + 0.5) * 0x1p-52; }

static inline int rng_below(rng *r, int64_t bound) { return (int)(rng_bits(r) % (uint64_t)bound); }

#endif
