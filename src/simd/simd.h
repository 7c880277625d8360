// The SIMD vocabulary of the instruction set that this file is being compiled for.
//
// Each header defines the same words over LANES 32-bit lanes:
//
//   wide_float, wide_int     LANES values. Loads and stores need no alignment.
//   wide_mask                an unsigned integer with one bit a lane, lane 0 lowest
//   float_*, int_*           load, store, splat and arithmetic. int_sub wraps.
//   float_mul_add(a, b, c)   a * b + c, fused or not: only for filters that allow for either
//   float_mul_sub(a, b, c)   c - a * b, likewise
//   float_from_doubles(p, origin, scale)   (p - origin) * scale, in double, and then narrowed
//   float_bits(a), bits_float(a)   the same bits as integers, and as floats
//   int_negative(a)          the lanes whose top bit is set
//   int_greater(a, b)        the lanes where a > b
//   int_keep_greater(v, a, b)   v where a > b, and 0 elsewhere
//   int_count_greater(n, a, b)  n + 1 where a > b, and n elsewhere
//   int_compress(v, mask)    the lanes in the mask first, in order, and then anything
//   group_negative(v)        int_negative of a group of vectors, as one word
//
// and over DOUBLE_LANES doubles:
//
//   double_*                 load, store, splat, add and sub; mul_add, fused or not
//   double_from_floats(p)    loads floats, and widens them
//   double_gather(p, index)  p[index[0]], p[index[1]] and so on
#ifndef NCELL_SIMD_SIMD_H
#define NCELL_SIMD_SIMD_H

#include <stdint.h>

typedef unsigned wide_mask;

// Loops take this many values at a time, and keep their masks in one word.
constexpr int GROUP = 32;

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

constexpr int GROUP_VECTORS = GROUP / LANES;

static inline wide_mask mask_in_group(uint32_t marks, int vector) {
    return marks >> vector * LANES & ((1U << LANES) - 1);
}

static inline wide_mask float_negative(wide_float a) { return int_negative(float_bits(a)); }

#endif
