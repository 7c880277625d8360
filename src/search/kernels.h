// The hot loops, as a table of functions for each instruction set, and the data they work on.
#ifndef NCELL_SEARCH_KERNELS_H
#define NCELL_SEARCH_KERNELS_H

#include "base/cpu.h"
#include "nearcell/grid.h"
#include "search/distance.h"
#include "search/index.h"

enum {
    NCELL_BLOCK = 16,    // the most points that share one set of candidates
    NCELL_STENCIL = 9,   // the columns that a block can reach
    NCELL_OVERRUN = 32,  // elements that a kernel may touch past the end of an array
    NCELL_SHORT_ROW = 256, // the most keys that `rank` takes
};

// Consecutive slots of one column, and the slots that they may reach.
typedef struct ncell_block {
    int64_t first;
    int count;
    int range_count; // the middle range holds the block itself
    nearcell_range ranges[NCELL_STENCIL];
} ncell_block;

// The points near a block, in slot order, in quanta from the block's centre. Each array has room
// for the block's ranges plus NCELL_OVERRUN.
typedef struct ncell_candidates {
    float *x, *y, *z;
    float *norm; // x^2 + y^2 + z^2
    int32_t *ids;
    int32_t *close; // scratch
    float *saved;   // scratch
    int64_t count;
    int64_t self; // the place of the block's first point; the others follow it

    // The filter computes d^2 - threshold. From 0 up, a pair is out. Between -band and 0, it is too
    // close to call. Below -zero_band, the two points may coincide.
    float threshold, band, zero_band;

    bool half, exclude_coincident;
    bool keep_self;
    int doubt; // how often recent rows had a close call
} ncell_candidates;

typedef struct ncell_kernels {
    // Fills `candidates`, whose arrays and flags are set already.
    void (*stage)(const ncell_index *index, const ncell_block *block, ncell_candidates *candidates);

    // Finds the rows of the block's points from `first` up to `end`, and sets lengths[first] and
    // on. Unless `rows` is NULL, writes them there, one after another. Returns their total length.
    int64_t (*scan)(ncell_candidates *candidates, const ncell_rule *rule, int first, int end,
                    int32_t *rows, int32_t *lengths);

    // Sets ranks[k] to the number of keys below keys[k].
    void (*rank)(const int32_t *keys, int count, int32_t *ranks);

    // Writes the distances and the vectors, where not NULL, from a point to its neighbours.
    void (*measure)(const ncell_rule *rule, int32_t point, const int32_t *ids, int32_t count,
                    void *distances, void *vectors);
} ncell_kernels;

extern const ncell_kernels ncell_kernels_portable, ncell_kernels_neon, ncell_kernels_avx2,
    ncell_kernels_avx512;

#endif
