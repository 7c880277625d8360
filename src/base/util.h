// Small integer helpers and compiler hints.
#ifndef NCELL_BASE_UTIL_H
#define NCELL_BASE_UTIL_H

#include <stdint.h>

// For a function whose constant arguments select a specialised loop.
#define NCELL_SPECIALISE static inline __attribute__((always_inline))

// For a function that the GPU runs too, and for loops that nvcc unrolls unasked.
#ifdef __CUDACC__
#define NCELL_BOTH __host__ __device__
#define NCELL_EACH_AXIS
#define NCELL_UNROLLED
#else
#define NCELL_BOTH
#define NCELL_EACH_AXIS _Pragma("GCC unroll 3")
#define NCELL_UNROLLED _Pragma("GCC unroll 4")
#endif
#define NCELL_SHARED static inline NCELL_BOTH

constexpr int NCELL_CACHE_LINE = 64;

NCELL_SHARED int64_t ncell_min(int64_t a, int64_t b) { return a < b ? a : b; }
NCELL_SHARED int64_t ncell_max(int64_t a, int64_t b) { return a > b ? a : b; }

NCELL_SHARED int64_t ncell_clamp(int64_t value, int64_t low, int64_t high) {
    return ncell_min(ncell_max(value, low), high);
}

NCELL_SHARED int64_t ncell_round_up(int64_t value, int64_t step) {
    return (value + step - 1) / step * step;
}

static inline int ncell_bit_width(uint64_t value) {
    return value ? 64 - __builtin_clzll(value) : 0;
}

// Its high bits depend on all of those given. Checkpoints store sums of it, so it cannot change.
static inline uint64_t ncell_scramble(uint64_t bits) {
    bits *= UINT64_C(0x9E3779B97F4A7C15);
    return (bits ^ bits >> 32) * UINT64_C(0x9E3779B97F4A7C15);
}

#endif
