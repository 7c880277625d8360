// The vocabulary of simd.h in AVX2 with FMA.
#ifndef NCELL_SIMD_AVX2_H
#define NCELL_SIMD_AVX2_H

#include <immintrin.h>

#define ISA_SYMBOL(name) name##_avx2
enum { LANES = 8 };
typedef __m256 wide_float;
typedef __m256i wide_int;

extern __attribute__((visibility("hidden"))) const int32_t ncell_compress_table[256][8];

static inline wide_float float_load(const float *from) { return _mm256_loadu_ps(from); }
static inline void float_store(float *to, wide_float a) { _mm256_storeu_ps(to, a); }
static inline wide_float float_splat(float a) { return _mm256_set1_ps(a); }
static inline wide_float float_add(wide_float a, wide_float b) { return _mm256_add_ps(a, b); }
static inline wide_float float_sub(wide_float a, wide_float b) { return _mm256_sub_ps(a, b); }
static inline wide_float float_mul(wide_float a, wide_float b) { return _mm256_mul_ps(a, b); }
static inline wide_float float_mul_add(wide_float a, wide_float b, wide_float c) { return _mm256_fmadd_ps(a, b, c); }
static inline wide_float float_min(wide_float a, wide_float b) { return _mm256_min_ps(a, b); }
static inline wide_float float_abs(wide_float a) { return _mm256_andnot_ps(_mm256_set1_ps(-0.0F), a); }
static inline wide_float float_from_int(wide_int a) { return _mm256_cvtepi32_ps(a); }
static inline wide_int float_bits(wide_float a) { return _mm256_castps_si256(a); }

static inline wide_int int_load(const int32_t *from) { return _mm256_loadu_si256((const void *)from); }
static inline void int_store(int32_t *to, wide_int a) { _mm256_storeu_si256((void *)to, a); }
static inline wide_int int_splat(int32_t a) { return _mm256_set1_epi32(a); }
static inline wide_int int_add(wide_int a, wide_int b) { return _mm256_add_epi32(a, b); }
static inline wide_int int_sub(wide_int a, wide_int b) { return _mm256_sub_epi32(a, b); }
static inline wide_int int_min(wide_int a, wide_int b) { return _mm256_min_epi32(a, b); }
static inline wide_int int_max(wide_int a, wide_int b) { return _mm256_max_epi32(a, b); }
static inline int32_t int_lowest(wide_int a) { __m128i half = _mm_min_epi32(_mm256_castsi256_si128(a), _mm256_extracti128_si256(a, 1)); half = _mm_min_epi32(half, _mm_shuffle_epi32(half, 0x4E)); return _mm_cvtsi128_si32(_mm_min_epi32(half, _mm_shuffle_epi32(half, 0xB1))); }
static inline int32_t int_highest(wide_int a) { __m128i half = _mm_max_epi32(_mm256_castsi256_si128(a), _mm256_extracti128_si256(a, 1)); half = _mm_max_epi32(half, _mm_shuffle_epi32(half, 0x4E)); return _mm_cvtsi128_si32(_mm_max_epi32(half, _mm_shuffle_epi32(half, 0xB1))); }
static inline wide_mask int_negative(wide_int a) { return (wide_mask)_mm256_movemask_ps(_mm256_castsi256_ps(a)); }
static inline wide_mask int_greater(wide_int a, wide_int b) { return int_negative(_mm256_cmpgt_epi32(a, b)); }
static inline wide_int int_keep_greater(wide_int v, wide_int a, wide_int b) { return _mm256_and_si256(v, _mm256_cmpgt_epi32(a, b)); }
static inline wide_int int_count_greater(wide_int n, wide_int a, wide_int b) { return int_sub(n, _mm256_cmpgt_epi32(a, b)); }
static inline void int_compress(void *to, wide_int v, wide_mask mask) { int_store(to, _mm256_permutevar8x32_epi32(v, int_load(ncell_compress_table[mask]))); }

#endif
