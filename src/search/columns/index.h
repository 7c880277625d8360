// The index: points sorted by cell, as integer coordinates in separate arrays.
//
// A key is (z cell, y cell, x slice), so each column of cells is one run of slots, ordered along
// x. Only points are stored: there is no table of cells to grow with the volume.
//
// A second set has a further bit in its keys, so its slots follow those of the queries.
#ifndef NCELL_SEARCH_COLUMNS_INDEX_H
#define NCELL_SEARCH_COLUMNS_INDEX_H

#include "grid/sort.h"
#include "search/columns/frame.h"

enum {
    NCELL_PADDING = 32, // slots past the last that may be read; their keys are UINT64_MAX
    NCELL_CROWD = 256,  // in a slice with more points, those at one position are adjacent
};

// Starts zeroed. Each build reuses the memory of the last.
typedef struct ncell_index {
    int64_t count;
    uint64_t target_bit; // in the keys of a second set, or 0 if there is none
    uint64_t *keys;      // by slot, ascending
    int32_t *quanta[3];  // by slot, modulo 2^32: the difference between nearby points is exact
    int32_t *ids; // by slot, the caller's number for the point; evenly spaced after the quanta
    // By slot, the caller's coordinates as x, y, z, so that measuring stays in the cache whatever
    // the caller's order. NULL unless asked for.
    void *positions;
    bool *ghosts;        // by slot, whether it has no row; NULL if there are none
    int32_t *order;      // the ids of the slots that have rows, once they have been listed
    int32_t *priorities; // by slot, or NULL
    ncell_frame frame;

    ncell_sorter sorter;
    ncell_buffer key_memory, quanta_memory, offset_memory, position_memory, ghost_memory;
    ncell_buffer priority_memory;
} ncell_index;

// Room for `count` 32-bit values. It is an odd number of cache lines, so that arrays laid side by
// side do not compete for the same cache sets.
static inline int64_t ncell_array_stride(int64_t count) { return ((count + 15) >> 4 | 1) << 4; }

typedef struct ncell_index_request {
    const struct ncell_kernels *kernels;
    const nearcell_points *points;
    const nearcell_points *sites;   // the points, or else their wrapped positions and then ghosts
    const int32_t *owners;          // of the ghosts
    const nearcell_points *targets; // a second set, or NULL. It needs a roomy frame, and no ghosts
    const bool *rowless;            // by point, or NULL
    const int32_t *priorities;      // likewise
    ncell_bounds bounds;            // of the sites and targets
    double radius, blur;
    bool with_positions;
    int threads;
} ncell_index_request;

// Fails only for lack of memory.
nearcell_status ncell_index_build(ncell_index *index, const ncell_index_request *request);
void ncell_index_list_order(const ncell_index *index);
void ncell_index_release(ncell_index *index);

#endif
