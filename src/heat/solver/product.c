// The hot loop of a heat step. This file is compiled once for each instruction set.
#include "base/util.h"
#include "heat/solver/matrix.h"
#include "simd/simd.h"

#define UNROLL _Pragma("GCC unroll 16")

enum {
    VECTORS = NCELL_BLOCK_ROWS / DOUBLE_LANES, // to a block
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
        double_store(flow + (ptrdiff_t)v * DOUBLE_LANES, double_add(sums[0][v], sums[1][v]));
    }
}

enum {
    SUMS = NCELL_COMB_REACH + 1,
    TILE = 3, // vectors, whose sums fill the registers
    MARGIN = (int)DOUBLE_LANES > NCELL_COMB_REACH ? DOUBLE_LANES : NCELL_COMB_REACH,
    LINE = NCELL_CHUNK + 2 * MARGIN + TILE * DOUBLE_LANES
};

// across[d][x] is what the teeth, with their weights for distance d, conduct straight across to x.
static inline void sum_across(const ncell_comb *comb, const double *values,
                              double across[SUMS][LINE], ptrdiff_t x) {
    wide_double own[TILE];
    wide_double sums[SUMS][TILE];
    UNROLL
    for (ptrdiff_t v = 0; v < TILE; v++) {
        own[v] = double_load(values + v * DOUBLE_LANES);
        sums[0][v] = sums[1][v] = sums[2][v] = double_splat(0);
    }
    const ncell_tooth *tooth = comb->teeth;
    UNROLL
    for (int reach = 0; reach < SUMS; reach++) {
        for (const ncell_tooth *end = comb->teeth + comb->end[reach]; tooth < end; tooth++) {
            UNROLL
            for (ptrdiff_t v = 0; v < TILE; v++) {
                const wide_double rise =
                    double_sub(double_load(values + tooth->offset + v * DOUBLE_LANES), own[v]);
                UNROLL
                for (int d = 0; d <= reach; d++) {
                    sums[d][v] = double_mul_add(double_splat(tooth->weight[d]), rise, sums[d][v]);
                }
            }
        }
    }
    UNROLL
    for (ptrdiff_t k = 0; k < (ptrdiff_t)SUMS * TILE; k++) {
        double_store(&across[k / TILE][x + k % TILE * DOUBLE_LANES], sums[k / TILE][k % TILE]);
    }
}

static inline void fetch_tile(const double *values) {
    UNROLL
    for (int k = 0; k < TILE * DOUBLE_LANES; k += NCELL_CACHE_LINE / 8) {
        __builtin_prefetch(values + k);
    }
}

// A link's difference is split in two: across to the row's own line, and then along that.
static void comb_through(const ncell_comb *comb, ptrdiff_t rows, const double *values, double *flow,
                         const double *const soon[2]) {
    alignas(NCELL_CACHE_LINE) double across[SUMS][LINE];
    for (ptrdiff_t x = 0; x - (ptrdiff_t)2 * MARGIN < rows; x += (ptrdiff_t)TILE * DOUBLE_LANES) {
        for (int k = 0; k < comb->front_count; k++) {
            fetch_tile(values + x + comb->fronts[k] + READ_AHEAD / 16);
        }
        fetch_tile(soon[0] + x);
        fetch_tile(soon[1] + x);
        sum_across(comb, values + x - MARGIN, across, x);
    }
    const wide_double totals[SUMS] = {double_splat(0), double_splat(comb->total[1]),
                                      double_splat(comb->total[2])};
    for (ptrdiff_t x = 0; x < rows; x += DOUBLE_LANES) {
        const wide_double own = double_load(values + x);
        wide_double sum = double_load(&across[0][MARGIN + x]);
        UNROLL
        for (ptrdiff_t d = 1; d < SUMS; d++) {
            const wide_double along = double_add(double_sub(double_load(values + x - d), own),
                                                 double_sub(double_load(values + x + d), own));
            const wide_double sides = double_add(double_load(&across[d][MARGIN + x - d]),
                                                 double_load(&across[d][MARGIN + x + d]));
            sum = double_add(sum, double_mul_add(totals[d], along, sides));
        }
        double_store(flow + x, sum);
    }
}

void ISA_SYMBOL(ncell_product)(ncell_chunk chunk, const double *values, double *flow,
                               const double *const soon[2]) {
    for (const ncell_run *run = chunk.runs; run < chunk.runs + chunk.run_count; run++) {
        ptrdiff_t row = (ptrdiff_t)run->first_block * NCELL_BLOCK_ROWS;
        if (run->comb && run->blocks > TEAM) {
            comb_through(run->comb, (ptrdiff_t)run->blocks * NCELL_BLOCK_ROWS, values + row,
                         flow + row, (const double *[]){soon[0] + row, soon[1] + row});
            continue;
        }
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
            row += (ptrdiff_t)blocks * NCELL_BLOCK_ROWS;
        }
    }
}
