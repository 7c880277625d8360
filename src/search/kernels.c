// The table of hot loops. This file is compiled once for each instruction set.
#include "search/kernels.h"
#include "base/util.h"
#include "simd/simd.h"

// A norm that puts a candidate beyond any radius.
#define FAR 0x1p100F

#define UNROLL _Pragma("GCC unroll 8")

// Taken from a splat, these count up from it.
static const int32_t countdown[16] = {0,  -1, -2,  -3,  -4,  -5,  -6,  -7,
                                      -8, -9, -10, -11, -12, -13, -14, -15};

static inline wide_int count_from(int64_t first) {
    return int_sub(int_splat((int32_t)first), int_load(countdown));
}

// Items that a plain loop takes at a time, through arrays on the stack.
constexpr int BATCH = 128;

#include "search/columns/hash.inl"
#include "search/columns/scan.inl"
#include "search/columns/stage.inl"
#include "search/order.inl"
#include "search/tree/select.inl"
#include "search/tree/sift.inl"

#define NCELL_TEMPLATE "search/measure.inl"
#include "base/both_precisions.inl"

static void measure(const ncell_rule *rule, const void *positions, int64_t slot,
                    const int32_t *others, int32_t count, void *distances, void *vectors) {
    if (rule->points.precision == NEARCELL_FLOAT) {
        measure_float(rule, positions, slot, others, count, distances, vectors);
    } else {
        measure_double(rule, positions, slot, others, count, distances, vectors);
    }
}

const ncell_kernels ISA_SYMBOL(ncell_kernels) = {
    .hash = hash,
    .place = place,
    .stage = stage,
    .mark = mark,
    .copy_rows = copy_rows,
    .order_row = order_row,
    .stage_leaves = stage_leaves,
    .narrow = narrow,
    .limit_by_type = limit_by_type,
    .touches = touches,
    .sift = sift,
    .sift_carefully = sift_carefully,
    .select_nearest = select_nearest,
    .most_selected = LANES < 8 ? 2 * LANES : NCELL_MOST_SELECTED,
    .list_near = list_near,
    .rank = rank,
    .measure = measure,
};
