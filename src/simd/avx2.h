// The vocabulary of simd.h in AVX2 with FMA.
#ifndef NCELL_SIMD_AVX2_H
#define NCELL_SIMD_AVX2_H

#include <immintrin.h>

#define ISA_SYMBOL(name) name##_avx2
constexpr int LANES = 8;
typedef __m256 wide_float;
typedef __m256i wide_int;

extern __attribute__((visibility("hidden"))) const int32_t ncell_compress_table[256][8];

static inline wide_float float_load(const float *from) { return _mm256_loadu_ps(from); }
static inline void float_store(float *to, wide_float a) { _mm256_storeu_ps(to, a); }
static inline wide_float float_splat(float a) { return _mm256_set1_ps(a); }
static inline wide_float float_add(wide_float a, wide_float b) { return _mm256_add_ps(a, b); }
static inline wide_float float_sub(wide_float a, wide_float b) { return _mm256_sub_ps(a, b); }
static inline wide_float float_mul(wide_float a, wide_float b) { return _mm256_mul_ps(a, b); }
static inline wide_float float_mul_add(wide_float a, wide_float b, wide_float c) {
    return _mm256_fmadd_ps(a, b, c);
}
static inline wide_float float_mul_sub(wide_float a, wide_float b, wide_float c) {
    return _mm256_fnmadd_ps(a, b, c);
}
static inline wide_float float_min(wide_float a, wide_float b) { return _mm256_min_ps(a, b); }
static inline wide_float float_max(wide_float a, wide_float b) { return _mm256_max_ps(a, b); }
static inline wide_float float_sqrt(wide_float a) { return _mm256_sqrt_ps(a); }
static inline wide_float float_from_doubles(const double *from, double origin, double scale) {
    const __m256d o = _mm256_set1_pd(origin);
    const __m256d s = _mm256_set1_pd(scale);
    return _mm256_setr_m128(_mm256_cvtpd_ps((_mm256_loadu_pd(from) - o) * s),
                            _mm256_cvtpd_ps((_mm256_loadu_pd(from + 4) - o) * s));
}
static inline wide_float float_from_int(wide_int a) { return _mm256_cvtepi32_ps(a); }
static inline wide_float bits_float(wide_int a) { return _mm256_castsi256_ps(a); }
static inline wide_int float_bits(wide_float a) { return _mm256_castps_si256(a); }

static inline wide_int int_load(const int32_t *from) {
    return _mm256_loadu_si256((const void *)from);
}
static inline void int_store(int32_t *to, wide_int a) { _mm256_storeu_si256((void *)to, a); }
static inline wide_int int_splat(int32_t a) { return _mm256_set1_epi32(a); }
static inline wide_int int_sub(wide_int a, wide_int b) { return _mm256_sub_epi32(a, b); }
static inline wide_int int_min(wide_int a, wide_int b) { return _mm256_min_epi32(a, b); }
static inline wide_int int_max(wide_int a, wide_int b) { return _mm256_max_epi32(a, b); }
static inline wide_int int_or(wide_int a, wide_int b) { return _mm256_or_si256(a, b); }
static inline wide_mask int_negative(wide_int a) {
    return (wide_mask)_mm256_movemask_ps(_mm256_castsi256_ps(a));
}
static inline wide_mask int_greater(wide_int a, wide_int b) {
    return int_negative(_mm256_cmpgt_epi32(a, b));
}
static inline wide_int int_keep_greater(wide_int v, wide_int a, wide_int b) {
    return _mm256_and_si256(v, _mm256_cmpgt_epi32(a, b));
}
static inline wide_int int_count_greater(wide_int n, wide_int a, wide_int b) {
    return int_sub(n, _mm256_cmpgt_epi32(a, b));
}
static inline wide_int int_compress(wide_int v, wide_mask mask) {
    const wide_int order = int_load(ncell_compress_table[mask]);
    __asm__("" : "+x"(v)); // on Zen 3, a permute from memory has half the throughput
    return _mm256_permutevar8x32_epi32(v, order);
}
static inline uint32_t group_negative(const wide_int v[GROUP / LANES]) {
    return int_negative(v[0]) | int_negative(v[1]) << LANES | int_negative(v[2]) << 2 * LANES |
           int_negative(v[3]) << 3 * LANES;
}

constexpr int DOUBLE_LANES = 4;
typedef __m256d wide_double;

static inline wide_double double_load(const double *from) { return _mm256_loadu_pd(from); }
static inline void double_store(double *to, wide_double a) { _mm256_storeu_pd(to, a); }
static inline wide_double double_splat(double a) { return _mm256_set1_pd(a); }
static inline wide_double double_add(wide_double a, wide_double b) { return _mm256_add_pd(a, b); }
static inline wide_double double_sub(wide_double a, wide_double b) { return _mm256_sub_pd(a, b); }
static inline wide_double double_mul_add(wide_double a, wide_double b, wide_double c) {
    return _mm256_fmadd_pd(a, b, c);
}
static inline wide_double double_from_floats(const float *from) {
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
}
static inline wide_double double_gather(const double *from, const uint16_t *index) {
    // The gather instruction is microcoded on Zen 3, and slower than plain loads.
    return _mm256_setr_pd(from[index[0]], from[index[1]], from[index[2]], from[index[3]]);
}

#endif
