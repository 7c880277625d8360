// The vocabulary of simd.h in plain C, one lane wide.
#ifndef NCELL_SIMD_PORTABLE_H
#define NCELL_SIMD_PORTABLE_H

#include <string.h>

#define ISA_SYMBOL(name) name##_portable
constexpr int LANES = 1;
typedef float wide_float;
typedef int32_t wide_int;

static inline wide_float float_load(const float *from) { return *from; }
static inline void float_store(float *to, wide_float a) { *to = a; }
static inline wide_float float_splat(float a) { return a; }
static inline wide_float float_add(wide_float a, wide_float b) { return a + b; }
static inline wide_float float_sub(wide_float a, wide_float b) { return a - b; }
static inline wide_float float_mul(wide_float a, wide_float b) { return a * b; }
static inline wide_float float_mul_add(wide_float a, wide_float b, wide_float c) {
    return a * b + c;
}
static inline wide_float float_mul_sub(wide_float a, wide_float b, wide_float c) {
    return c - a * b;
}
static inline wide_float float_min(wide_float a, wide_float b) { return a < b ? a : b; }
static inline wide_float float_max(wide_float a, wide_float b) { return a > b ? a : b; }
static inline wide_float float_sqrt(wide_float a) { return __builtin_sqrtf(a); }
static inline wide_float float_from_doubles(const double *from, double origin, double scale) {
    return (float)((*from - origin) * scale);
}
static inline wide_float float_from_int(wide_int a) { return (float)a; }
static inline wide_float bits_float(wide_int a) {
    wide_float value;
    memcpy(&value, &a, sizeof value);
    return value;
}
static inline wide_int float_bits(wide_float a) {
    wide_int bits;
    memcpy(&bits, &a, sizeof bits);
    return bits;
}

static inline wide_int int_load(const int32_t *from) {
    wide_int a;
    memcpy(&a, from, sizeof a);
    return a;
}
static inline void int_store(int32_t *to, wide_int a) { memcpy(to, &a, sizeof a); }
static inline wide_int int_splat(int32_t a) { return a; }
static inline wide_int int_sub(wide_int a, wide_int b) {
    return (wide_int)((uint32_t)a - (uint32_t)b);
}
static inline wide_int int_min(wide_int a, wide_int b) { return a < b ? a : b; }
static inline wide_int int_max(wide_int a, wide_int b) { return a > b ? a : b; }
static inline wide_int int_or(wide_int a, wide_int b) { return a | b; }
static inline wide_mask int_negative(wide_int a) { return a < 0; }
static inline wide_mask int_greater(wide_int a, wide_int b) { return a > b; }
static inline wide_int int_keep_greater(wide_int v, wide_int a, wide_int b) {
    return a > b ? v : 0;
}
static inline wide_int int_count_greater(wide_int n, wide_int a, wide_int b) { return n + (a > b); }
static inline wide_int int_compress(wide_int v, wide_mask mask) {
    (void)mask;
    return v;
}
static inline uint32_t group_negative(const wide_int v[GROUP / LANES]) {
    uint32_t marks = 0;
    for (int lane = 0; lane < GROUP; lane++) {
        marks |= (uint32_t)(v[lane] < 0) << lane;
    }
    return marks;
}

constexpr int DOUBLE_LANES = 1;
typedef double wide_double;

static inline wide_double double_load(const double *from) { return *from; }
static inline void double_store(double *to, wide_double a) { *to = a; }
static inline wide_double double_splat(double a) { return a; }
static inline wide_double double_add(wide_double a, wide_double b) { return a + b; }
static inline wide_double double_sub(wide_double a, wide_double b) { return a - b; }
static inline wide_double double_mul_add(wide_double a, wide_double b, wide_double c) {
    return a * b + c;
}
static inline wide_double double_from_floats(const float *from) { return *from; }
static inline wide_double double_gather(const double *from, const uint16_t *index) {
    return from[*index];
}

#endif
