// The traversal: goes through the queries a block at a time. It knows nothing of what takes the
// rows. Its candidates come from columns of cells, or if the forage has a question, from a tree.
#ifndef NCELL_SEARCH_WALK_H
#define NCELL_SEARCH_WALK_H

#include "search/columns/twins.h"
#include "search/shifts.h"
#include "search/tree/forage.h"

// One thread's state. Starts zeroed, and keeps its memory from walk to walk.
typedef struct ncell_walk {
    const ncell_index *index;
    const ncell_rule *rule;
    const ncell_kernels *kernels;
    const ncell_shifter *shifter; // by slot, for columns in a box
    const bool *rowless;          // by point, or NULL. Columns have this in their index
    bool by_slot; // rows are written as slots, from which they can be measured, and not as ids

    ncell_forage forage;
    ncell_strip strip;
    ncell_block block;
    int64_t next, end; // the slots that are left
    ncell_candidates candidates;
    ncell_twins twins;

    ncell_buffer candidate_memory;
} ncell_walk;

// Prepares to walk slots `begin` up to `end`. The index, rule and kernels must be set.
void ncell_walk_start(ncell_walk *walk, int64_t begin, int64_t end);

static inline bool ncell_walk_done(const ncell_walk *walk) {
    return walk->forage.question ? ncell_forage_done(&walk->forage) : walk->next >= walk->end;
}

// Moves to the next block, which may be empty. Fails for lack of memory, or with NEARCELL_BAD_DATA
// if a radius spans too many images of a box.
nearcell_status ncell_walk_next(ncell_walk *walk);

// The caller's numbers for the block's points.
static inline const int32_t *ncell_walk_points(const ncell_walk *walk) {
    return walk->forage.question ? walk->forage.points : walk->index->ids + walk->block.first;
}

// The length of each of the block's rows. Of the nearest, the block's own lengths count more.
static inline const int32_t *ncell_walk_lengths(const ncell_walk *walk) {
    return walk->forage.question ? walk->forage.lengths : walk->block.lengths;
}

// Writes the rows of the block's points from `first` up to `end`, one after another, as they are
// marked. `rows` has room for NCELL_OVERRUN entries more.
void ncell_walk_rows(const ncell_walk *walk, int first, int end, int32_t *rows);

static inline bool ncell_walk_is_on_twins(const ncell_walk *walk) {
    return walk->block.first < walk->twins.end;
}

nearcell_status ncell_reserve_candidates(ncell_walk *walk, int64_t count);
void ncell_walk_release(ncell_walk *walk);

#endif
