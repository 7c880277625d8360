// The SIMD vocabulary of the instruction set that this file is being compiled for.
//
// Each header defines the same words over LANES 32-bit lanes:
//
//   wide_float, wide_int     LANES values. Loads and stores need no alignment.
//   wide_mask                an unsigned integer with one bit a lane, lane 0 lowest
//   float_*, int_*           load, store, splat and arithmetic. int_add and int_sub wrap.
//   float_mul_add(a, b, c)   a * b + c, fused or not: only for filters that allow for either
//   float_bits(a)            the same bits as integers
//   int_lowest, int_highest  the least and the greatest lane
//   int_negative(a)          the lanes whose top bit is set
//   int_greater(a, b)        the lanes where a > b
//   int_keep_greater(v, a, b)   v where a > b, and 0 elsewhere
//   int_count_greater(n, a, b)  n + 1 where a > b, and n elsewhere
//   int_compress(to, v, m)   stores the lanes of v that are in m, in order. May write all LANES.
#ifndef NCELL_SIMD_SIMD_H
#define NCELL_SIMD_SIMD_H

#include <stdint.h>

typedef unsigned wide_mask;

#if defined(NCELL_FOR_AVX512)
#include "simd/avx512.h"
#elif defined(NCELL_FOR_AVX2)
#include "simd/avx2.h"
#elif defined(NCELL_FOR_NEON)
#include "simd/neon.h"
#else
#include "simd/portable.h"
#endif

static inline int mask_count(wide_mask mask) {
    return LANES == 1 ? (int)mask : __builtin_popcount(mask);
}

// The first `count` lanes, or all if there are fewer.
static inline wide_mask mask_first(int64_t count) {
    return (1U << (count < LANES ? count : LANES)) - 1;
}

static inline wide_mask float_negative(wide_float a) { return int_negative(float_bits(a)); }

// 0, 1, 2 and so on.
static inline wide_int int_lane_numbers(void) {
    static const int32_t numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return int_load(numbers);
}

#endif
