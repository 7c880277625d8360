// The vocabulary of simd.h in AArch64 NEON.
#ifndef NCELL_SIMD_NEON_H
#define NCELL_SIMD_NEON_H

#include <arm_neon.h>

#define ISA_SYMBOL(name) name##_neon
constexpr int LANES = 4;
typedef float32x4_t wide_float;
typedef int32x4_t wide_int;

extern __attribute__((visibility("hidden"))) const uint32_t ncell_compress_table[16][4];

static inline wide_mask mask_of(uint32x4_t lanes) {
    const uint32x4_t bits = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(lanes, bits));
}

static inline wide_float float_load(const float *from) { return vld1q_f32(from); }
static inline void float_store(float *to, wide_float a) { vst1q_f32(to, a); }
static inline wide_float float_splat(float a) { return vdupq_n_f32(a); }
static inline wide_float float_add(wide_float a, wide_float b) { return vaddq_f32(a, b); }
static inline wide_float float_sub(wide_float a, wide_float b) { return vsubq_f32(a, b); }
static inline wide_float float_mul(wide_float a, wide_float b) { return vmulq_f32(a, b); }
static inline wide_float float_mul_add(wide_float a, wide_float b, wide_float c) {
    return vfmaq_f32(c, a, b);
}
static inline wide_float float_mul_sub(wide_float a, wide_float b, wide_float c) {
    return vfmsq_f32(c, a, b);
}
static inline wide_float float_min(wide_float a, wide_float b) { return vminq_f32(a, b); }
static inline wide_float float_max(wide_float a, wide_float b) { return vmaxq_f32(a, b); }
static inline wide_float float_sqrt(wide_float a) { return vsqrtq_f32(a); }
static inline wide_float float_from_doubles(const double *from, double origin, double scale) {
    return vcombine_f32(vcvt_f32_f64((vld1q_f64(from) - origin) * scale),
                        vcvt_f32_f64((vld1q_f64(from + 2) - origin) * scale));
}
static inline wide_float float_from_int(wide_int a) { return vcvtq_f32_s32(a); }
static inline wide_float bits_float(wide_int a) { return vreinterpretq_f32_s32(a); }
static inline wide_int float_bits(wide_float a) { return vreinterpretq_s32_f32(a); }

static inline wide_int int_load(const int32_t *from) { return vld1q_s32(from); }
static inline void int_store(int32_t *to, wide_int a) { vst1q_s32(to, a); }
static inline wide_int int_splat(int32_t a) { return vdupq_n_s32(a); }
static inline wide_int int_sub(wide_int a, wide_int b) {
    return vreinterpretq_s32_u32(vsubq_u32(vreinterpretq_u32_s32(a), vreinterpretq_u32_s32(b)));
}
static inline wide_int int_min(wide_int a, wide_int b) { return vminq_s32(a, b); }
static inline wide_int int_max(wide_int a, wide_int b) { return vmaxq_s32(a, b); }
static inline wide_int int_or(wide_int a, wide_int b) { return vorrq_s32(a, b); }
static inline wide_mask int_negative(wide_int a) { return mask_of(vcltzq_s32(a)); }
static inline wide_mask int_greater(wide_int a, wide_int b) { return mask_of(vcgtq_s32(a, b)); }
static inline wide_int int_keep_greater(wide_int v, wide_int a, wide_int b) {
    return vandq_s32(v, vreinterpretq_s32_u32(vcgtq_s32(a, b)));
}
static inline wide_int int_count_greater(wide_int n, wide_int a, wide_int b) {
    return vsubq_s32(n, vreinterpretq_s32_u32(vcgtq_s32(a, b)));
}
static inline wide_int int_compress(wide_int v, wide_mask mask) {
    const uint8x16_t order = vreinterpretq_u8_u32(vld1q_u32(ncell_compress_table[mask]));
    return vreinterpretq_s32_u8(vqtbl1q_u8(vreinterpretq_u8_s32(v), order));
}

// One byte for each of 16 lanes: its place among eight as a bit, if it is negative.
static inline uint8x16_t negative_bytes(const wide_int v[4]) {
    const int16x8_t low = vuzp2q_s16(vreinterpretq_s16_s32(v[0]), vreinterpretq_s16_s32(v[1]));
    const int16x8_t high = vuzp2q_s16(vreinterpretq_s16_s32(v[2]), vreinterpretq_s16_s32(v[3]));
    const int8x16_t tops = vuzp2q_s8(vreinterpretq_s8_s16(low), vreinterpretq_s8_s16(high));
    return vandq_u8(vcltzq_s8(tops), vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201)));
}
static inline uint32_t group_negative(const wide_int v[GROUP / LANES]) {
    uint8x16_t sums = vpaddq_u8(negative_bytes(v), negative_bytes(v + 4));
    sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u32(vreinterpretq_u32_u8(vpaddq_u8(sums, sums)), 0);
}

constexpr int DOUBLE_LANES = 2;
typedef float64x2_t wide_double;

static inline wide_double double_load(const double *from) { return vld1q_f64(from); }
static inline void double_store(double *to, wide_double a) { vst1q_f64(to, a); }
static inline wide_double double_splat(double a) { return vdupq_n_f64(a); }
static inline wide_double double_add(wide_double a, wide_double b) { return vaddq_f64(a, b); }
static inline wide_double double_sub(wide_double a, wide_double b) { return vsubq_f64(a, b); }
static inline wide_double double_mul_add(wide_double a, wide_double b, wide_double c) {
    return vfmaq_f64(c, a, b);
}
static inline wide_double double_from_floats(const float *from) {
    return vcvt_f64_f32(vld1_f32(from));
}
static inline wide_double double_gather(const double *from, const uint16_t *index) {
    return (wide_double){from[index[0]], from[index[1]]};
}

#endif
