// The traversal: goes through the index a block at a time. It knows nothing of what takes the rows.
#ifndef NCELL_SEARCH_WALK_H
#define NCELL_SEARCH_WALK_H

#include "search/kernels.h"
#include "search/twins.h"

// One thread's state. Starts zeroed, and keeps its memory from walk to walk.
typedef struct ncell_walk {
    const ncell_index *index;
    const ncell_rule *rule;
    const ncell_kernels *kernels;

    ncell_strip strip;
    ncell_block block;
    int64_t end;
    ncell_candidates candidates;
    ncell_twins twins;

    ncell_buffer candidate_memory;
} ncell_walk;

// Prepares to walk slots `begin` up to `end`. The index, rule and kernels must be set.
void ncell_walk_start(ncell_walk *walk, int64_t begin, int64_t end);

static inline bool ncell_walk_done(const ncell_walk *walk) {
    return walk->block.first + walk->block.count == walk->end;
}

// Moves to the next block. Fails only for lack of memory.
nearcell_status ncell_walk_next(ncell_walk *walk);

// The caller's numbers for the block's points.
static inline const int32_t *ncell_walk_points(const ncell_walk *walk) {
    return walk->index->ids + walk->block.first;
}

// The length of each of the block's rows.
static inline const int32_t *ncell_walk_lengths(const ncell_walk *walk) {
    return walk->block.lengths;
}

// Writes the rows of the block's points from `first` up to `end`, one after another: as slots
// if the index has positions, and otherwise as ids. `rows` has room for NCELL_OVERRUN entries more.
void ncell_walk_rows(const ncell_walk *walk, int first, int end, int32_t *rows);

void ncell_walk_release(ncell_walk *walk);

#endif
