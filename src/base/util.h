// Small integer helpers and compiler hints.
#ifndef NCELL_BASE_UTIL_H
#define NCELL_BASE_UTIL_H

#include <stdint.h>

// For a function whose constant arguments select a specialised loop.
#define NCELL_SPECIALISE static inline __attribute__((always_inline))

enum { NCELL_CACHE_LINE = 64 };

static inline int64_t ncell_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t ncell_max(int64_t a, int64_t b) { return a > b ? a : b; }

static inline int64_t ncell_clamp(int64_t value, int64_t low, int64_t high) {
    return ncell_min(ncell_max(value, low), high);
}

static inline int64_t ncell_round_up(int64_t value, int64_t step) {
    return (value + step - 1) / step * step;
}

static inline int ncell_bit_width(uint64_t value) {
    return value ? 64 - __builtin_clzll(value) : 0;
}

#endif
