// The vocabulary of simd.h in AVX-512 F and DQ.
#ifndef NCELL_SIMD_AVX512_H
#define NCELL_SIMD_AVX512_H

#ifdef NCELL_EMULATE_AVX512 // for the tests, on a CPU without it
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#else
#include <immintrin.h>
#endif

#define ISA_SYMBOL(name) name##_avx512
constexpr int LANES = 16;
typedef __m512 wide_float;
typedef __m512i wide_int;

// SIMDe 0.7 lacks the intrinsic that converts to float, so that word uses the compiler's builtin.
typedef int32_t lanes_of_int __attribute__((vector_size(64)));

static inline wide_float float_load(const float *from) { return _mm512_loadu_ps(from); }
static inline void float_store(float *to, wide_float a) { _mm512_storeu_ps(to, a); }
static inline wide_float float_splat(float a) { return _mm512_set1_ps(a); }
static inline wide_float float_add(wide_float a, wide_float b) { return _mm512_add_ps(a, b); }
static inline wide_float float_sub(wide_float a, wide_float b) { return _mm512_sub_ps(a, b); }
static inline wide_float float_mul(wide_float a, wide_float b) { return _mm512_mul_ps(a, b); }
static inline wide_float float_mul_add(wide_float a, wide_float b, wide_float c) {
    return _mm512_fmadd_ps(a, b, c);
}
static inline wide_float float_mul_sub(wide_float a, wide_float b, wide_float c) {
    return _mm512_fnmadd_ps(a, b, c);
}
static inline wide_float float_min(wide_float a, wide_float b) { return _mm512_min_ps(a, b); }
static inline wide_float float_max(wide_float a, wide_float b) { return _mm512_max_ps(a, b); }
static inline wide_float float_sqrt(wide_float a) { return _mm512_sqrt_ps(a); }
static inline wide_float float_from_doubles(const double *from, double origin, double scale) {
    typedef double lanes_of_double __attribute__((vector_size(128), aligned(8)));
    return __builtin_convertvector((*(const lanes_of_double *)from - origin) * scale, wide_float);
}
static inline wide_float float_from_int(wide_int a) {
    return __builtin_convertvector((lanes_of_int)a, wide_float);
}
static inline wide_float bits_float(wide_int a) { return _mm512_castsi512_ps(a); }
static inline wide_int float_bits(wide_float a) { return _mm512_castps_si512(a); }

static inline wide_int int_load(const int32_t *from) { return _mm512_loadu_si512(from); }
static inline void int_store(int32_t *to, wide_int a) { _mm512_storeu_si512(to, a); }
static inline wide_int int_splat(int32_t a) { return _mm512_set1_epi32(a); }
static inline wide_int int_sub(wide_int a, wide_int b) { return _mm512_sub_epi32(a, b); }
static inline wide_int int_min(wide_int a, wide_int b) { return _mm512_min_epi32(a, b); }
static inline wide_int int_max(wide_int a, wide_int b) { return _mm512_max_epi32(a, b); }
static inline wide_int int_or(wide_int a, wide_int b) { return _mm512_or_si512(a, b); }
static inline wide_mask int_negative(wide_int a) { return _mm512_movepi32_mask(a); }
static inline wide_mask int_greater(wide_int a, wide_int b) {
    return _mm512_cmpgt_epi32_mask(a, b);
}
static inline wide_int int_keep_greater(wide_int v, wide_int a, wide_int b) {
    return _mm512_maskz_mov_epi32((uint16_t)int_greater(a, b), v);
}
static inline wide_int int_count_greater(wide_int n, wide_int a, wide_int b) {
    return _mm512_mask_add_epi32(n, (uint16_t)int_greater(a, b), n, int_splat(1));
}
static inline wide_int int_compress(wide_int v, wide_mask mask) {
    return _mm512_maskz_compress_epi32((uint16_t)mask, v);
}
static inline uint32_t group_negative(const wide_int v[GROUP / LANES]) {
    return int_negative(v[0]) | int_negative(v[1]) << LANES;
}

constexpr int DOUBLE_LANES = 8;
typedef __m512d wide_double;

static inline wide_double double_load(const double *from) { return _mm512_loadu_pd(from); }
static inline void double_store(double *to, wide_double a) { _mm512_storeu_pd(to, a); }
static inline wide_double double_splat(double a) { return _mm512_set1_pd(a); }
static inline wide_double double_add(wide_double a, wide_double b) { return _mm512_add_pd(a, b); }
static inline wide_double double_sub(wide_double a, wide_double b) { return _mm512_sub_pd(a, b); }
static inline wide_double double_mul_add(wide_double a, wide_double b, wide_double c) {
    return _mm512_fmadd_pd(a, b, c);
}
static inline wide_double double_from_floats(const float *from) {
    return __builtin_convertvector(_mm256_loadu_ps(from), wide_double);
}
static inline wide_double double_gather(const double *from, const uint16_t *index) {
    return _mm512_set_pd(from[index[7]], from[index[6]], from[index[5]], from[index[4]],
                         from[index[3]], from[index[2]], from[index[1]], from[index[0]]);
}

#endif
