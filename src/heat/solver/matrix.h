// The links between particles, packed for the product that each step takes.
//
// Rows go in *blocks* of eight. A block's links are a list of *terms*, each with a weight for all
// eight rows; a row that has no such link has weight 0. Where the rows link at the same offsets, as
// on a lattice, a term has one offset. Elsewhere it has an index for each row. Blocks with equal
// terms share them, and neighbouring ones make a *run*, so a lattice stores almost nothing.
#ifndef NCELL_HEAT_SOLVER_MATRIX_H
#define NCELL_HEAT_SOLVER_MATRIX_H

#include "base/arena.h"
#include "base/cpu.h"
#include "heat/solver/chunks.h"

constexpr int NCELL_BLOCK_ROWS = 8;

typedef struct ncell_link {
    int32_t offset; // to the other particle's slot
    float weight;
} ncell_link;

typedef struct ncell_links {
    int32_t count;
    ncell_link items[]; // by offset
} ncell_links;

// Row k of the block links to slot first + offset + k, where `first` is the block's first row.
typedef struct ncell_level_term {
    float weight[NCELL_BLOCK_ROWS];
    int32_t offset;
} ncell_level_term;

// Row k links to slot first + offset + index[k].
typedef struct ncell_ragged_term {
    ncell_level_term level;
    uint16_t index[NCELL_BLOCK_ROWS];
} ncell_ragged_term;

// A long run on a lattice is also kept as a *comb*. Each *tooth* is a line of neighbours along x,
// with the same weight d places to either side of its middle. One load of a line then serves all
// its terms.
constexpr int NCELL_COMB_REACH = 2;
constexpr int NCELL_MOST_TEETH = 25;

typedef struct ncell_tooth {
    double weight[NCELL_COMB_REACH + 1];
    ptrdiff_t offset; // of its middle
} ncell_tooth;

typedef struct ncell_comb {
    double total[NCELL_COMB_REACH + 1]; // over the teeth, and the row's own line
    int end[NCELL_COMB_REACH + 1];      // of the teeth that reach this far
    ncell_tooth teeth[NCELL_MOST_TEETH];
    int front_count;
    int32_t fronts[NCELL_MOST_TEETH]; // the offsets that meet memory first, as the rows advance
} ncell_comb;

typedef struct ncell_run {
    const void *terms;
    const ncell_comb *comb; // may be NULL
    int32_t term_count;
    uint8_t first_block, blocks; // within the chunk
    bool ragged;
} ncell_run;

static inline size_t ncell_term_size(bool ragged) {
    return ragged ? sizeof(ncell_ragged_term) : sizeof(ncell_level_term);
}

static inline const ncell_level_term *ncell_term_at(const ncell_run *run, int32_t k) {
    return (const ncell_level_term *)((const char *)run->terms +
                                      (size_t)k * ncell_term_size(run->ragged));
}

static inline int ncell_term_index(const ncell_run *run, const ncell_level_term *term, int lane) {
    return run->ragged ? ((const ncell_ragged_term *)term)->index[lane] : lane;
}

bool ncell_find_comb(const ncell_run *run, ncell_comb *comb);

typedef struct ncell_chunk {
    const ncell_run *runs;
    int run_count;
} ncell_chunk;

// Sets flow[k] to the sum of weight * (values[other] - values[k]) for a chunk's rows, in whole
// blocks. `values` starts at its first row.
// `soon` has two arrays like `values` that the caller will go through next, to be fetched
// meanwhile.
typedef void ncell_product(ncell_chunk chunk, const double *values, double *flow,
                           const double *const soon[2]);
ncell_product ncell_product_portable, ncell_product_neon, ncell_product_avx2, ncell_product_avx512;

typedef struct ncell_matrix {
    int32_t rows;
    ncell_chunk *chunks;
    ncell_product *product;
    ncell_chunk_order order; // only if its rows are one rank's
    ncell_arena *arenas;     // one a thread
    int arena_count;
} ncell_matrix;

nearcell_status ncell_pack_matrix(const ncell_links *const *rows, int32_t count, int threads,
                                  ncell_matrix *matrix, nearcell_error *error);
// For a matrix whose links may lead past its rows, to ghosts.
nearcell_status ncell_order_chunks(ncell_matrix *matrix);
void ncell_free_matrix(ncell_matrix *matrix);

// Sets each row's sum of weights. There must be room for whole blocks.
void ncell_sum_rows(const ncell_matrix *matrix, double *sums);

const ncell_run *ncell_run_of(const ncell_matrix *matrix, int32_t row);

typedef void ncell_link_visitor(void *context, int32_t other, double weight);
void ncell_visit_links(const ncell_matrix *matrix, int32_t row, ncell_link_visitor *visitor,
                       void *context);

#endif
