// The hot loop of a heat step. This file is compiled once for each instruction set.
#include "base/util.h"
#include "heat/matrix.h"
#include "simd/simd.h"

#define UNROLL _Pragma("GCC unroll 16")

enum {
    VECTORS = NCELL_BLOCK / DOUBLE_LANES, // to a block
    // The blocks of a run that go together, so that each load of weights serves them all. Their
    // values and sums must fit the registers.
    TEAM = VECTORS <= 2   ? 3
           : VECTORS <= 4 ? 2
                          : 1,
    READ_AHEAD = 2048 // bytes of terms
};

// Differences keep a uniform temperature exactly uniform, and cost nothing beside the loads.
NCELL_SPECIALISE void add_term(const void *term, bool ragged, int blocks, const double *values,
                               const wide_double *own, wide_double *sum) {
    const ncell_level_term *level = term;
    const double *others = values + level->offset;
    UNROLL
    for (int v = 0; v < blocks * VECTORS; v++) {
        const int lane = v % VECTORS * DOUBLE_LANES;
        const wide_double other =
            ragged ? double_gather(others, ((const ncell_ragged_term *)term)->index + lane)
                   : double_load(others + (ptrdiff_t)v * DOUBLE_LANES);
        sum[v] = double_mul_add(double_from_floats(level->weight + lane), double_sub(other, own[v]),
                                sum[v]);
    }
}

NCELL_SPECIALISE void multiply(const ncell_run *run, bool ragged, int blocks, const double *values,
                               double *flow) {
    wide_double own[TEAM * VECTORS];
    wide_double sums[2][TEAM * VECTORS];
    UNROLL
    for (int v = 0; v < blocks * VECTORS; v++) {
        own[v] = double_load(values + (ptrdiff_t)v * DOUBLE_LANES);
        sums[0][v] = sums[1][v] = double_splat(0);
    }
    const ptrdiff_t size = ragged ? sizeof(ncell_ragged_term) : sizeof(ncell_level_term);
    const char *term = run->terms;
    const char *end = term + size * run->term_count;
    // A lone block would wait on its own additions, so it keeps two sums.
    for (; blocks == 1 && end - term >= 2 * size; term += 2 * size) {
        __builtin_prefetch(term + READ_AHEAD);
        if (ragged) {
            __builtin_prefetch(term + READ_AHEAD + size);
        }
        add_term(term, ragged, 1, values, own, sums[0]);
        add_term(term + size, ragged, 1, values, own, sums[1]);
    }
    for (; term < end; term += size) {
        add_term(term, ragged, blocks, values, own, sums[0]);
    }
    UNROLL
    for (int v = 0; v < blocks * VECTORS; v++) {
        double_store(flow + (ptrdiff_t)v * DOUBLE_LANES,
                     double_mul_add(sums[1][v], double_splat(1), sums[0][v]));
    }
}

void ISA_SYMBOL(ncell_product)(ncell_chunk chunk, const double *values, double *flow) {
    for (const ncell_run *run = chunk.runs; run < chunk.runs + chunk.run_count; run++) {
        ptrdiff_t row = (ptrdiff_t)run->first_block * NCELL_BLOCK;
        for (int left = run->blocks, blocks = 0; left > 0; left -= blocks) {
            blocks = run->ragged                    ? 1
                     : left == TEAM + 1 && TEAM > 2 ? 2
                                                    : (int)ncell_min(left, TEAM);
            if (run->ragged) {
                multiply(run, true, 1, values + row, flow + row);
            } else if (blocks == 1) {
                multiply(run, false, 1, values + row, flow + row);
            } else if (blocks == TEAM) {
                multiply(run, false, TEAM, values + row, flow + row);
            } else {
                multiply(run, false, TEAM > 2 ? 2 : 1, values + row, flow + row);
            }
            row += (ptrdiff_t)blocks * NCELL_BLOCK;
        }
    }
}
