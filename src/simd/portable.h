// The vocabulary of simd.h in plain C, one lane wide.
#ifndef NCELL_SIMD_PORTABLE_H
#define NCELL_SIMD_PORTABLE_H

#include <math.h>
#include <string.h>

#define ISA_SYMBOL(name) name##_portable
enum { LANES = 1 };
typedef float wide_float;
typedef int32_t wide_int;

static inline wide_float float_load(const float *from) { return *from; }
static inline void float_store(float *to, wide_float a) { *to = a; }
static inline wide_float float_splat(float a) { return a; }
static inline wide_float float_add(wide_float a, wide_float b) { return a + b; }
static inline wide_float float_sub(wide_float a, wide_float b) { return a - b; }
static inline wide_float float_mul(wide_float a, wide_float b) { return a * b; }
static inline wide_float float_mul_add(wide_float a, wide_float b, wide_float c) { return a * b + c; }
static inline wide_float float_min(wide_float a, wide_float b) { return a < b ? a : b; }
static inline wide_float float_abs(wide_float a) { return fabsf(a); }
static inline wide_float float_from_int(wide_int a) { return (float)a; }
static inline wide_int float_bits(wide_float a) { wide_int bits; memcpy(&bits, &a, sizeof bits); return bits; }

static inline wide_int int_load(const int32_t *from) { return *from; }
static inline void int_store(int32_t *to, wide_int a) { *to = a; }
static inline wide_int int_splat(int32_t a) { return a; }
static inline wide_int int_add(wide_int a, wide_int b) { return (wide_int)((uint32_t)a + (uint32_t)b); }
static inline wide_int int_sub(wide_int a, wide_int b) { return (wide_int)((uint32_t)a - (uint32_t)b); }
static inline wide_int int_min(wide_int a, wide_int b) { return a < b ? a : b; }
static inline wide_int int_max(wide_int a, wide_int b) { return a > b ? a : b; }
static inline int32_t int_lowest(wide_int a) { return a; }
static inline int32_t int_highest(wide_int a) { return a; }
static inline wide_mask int_negative(wide_int a) { return a < 0; }
static inline wide_mask int_greater(wide_int a, wide_int b) { return a > b; }
static inline wide_int int_keep_greater(wide_int v, wide_int a, wide_int b) { return a > b ? v : 0; }
static inline wide_int int_count_greater(wide_int n, wide_int a, wide_int b) { return n + (a > b); }
static inline void int_compress(void *to, wide_int v, wide_mask mask) { (void)mask; memcpy(to, &v, sizeof v); }

#endif
