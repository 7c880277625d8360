// The traversal: goes through the index a block at a time. It knows nothing of what takes the rows.
#ifndef NCELL_SEARCH_WALK_H
#define NCELL_SEARCH_WALK_H

#include "search/kernels.h"

// Many points at one position share one scan. Each of their rows is this one, less some points.
typedef struct ncell_twins {
    int64_t end; // the slot after the last of them
    int32_t *row;
    int32_t length;
    bool sorted;
} ncell_twins;

// One thread's state. Starts zeroed, and keeps its memory from walk to walk.
typedef struct ncell_walk {
    const ncell_index *index;
    const ncell_rule *rule;
    const ncell_kernels *kernels;

    ncell_block block;
    int64_t end;
    int64_t key_offsets[NCELL_STENCIL]; // from a column's keys to those of each in its stencil
    ncell_candidates candidates;
    ncell_twins twins;

    ncell_buffer candidate_memory, twin_memory, sort_memory;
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

// The room, in entries, that ncell_walk_rows needs for each row of this block.
static inline int64_t ncell_walk_row_room(const ncell_walk *walk) {
    const bool twins = walk->block.first < walk->twins.end;
    return (twins ? walk->twins.length : walk->candidates.count) + NCELL_OVERRUN;
}

// Writes the rows of the block's points from `first` up to `end`, one after another, and sets
// lengths[first] and on. Returns their total length.
int64_t ncell_walk_rows(ncell_walk *walk, int first, int end, int32_t *rows, int32_t *lengths);

// Sets the length of each of the block's rows. Fails only for lack of memory.
nearcell_status ncell_walk_counts(ncell_walk *walk, int32_t *lengths);

void ncell_walk_release(ncell_walk *walk);

#endif
