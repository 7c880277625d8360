// Sorting points by cell, on several threads.
#ifndef NCELL_GRID_SORT_H
#define NCELL_GRID_SORT_H

#include "grid/radix.h"

// Memory that one sort leaves for the next. Starts zeroed.
typedef struct ncell_sorter {
    ncell_buffer tables, bucket_of;
    ncell_buffer *scratch; // one a thread
    int threads;
} ncell_sorter;

// Runs on each sorted part while that is still in the cache. Equal keys share a part.
typedef nearcell_status ncell_part_function(void *context, int64_t begin, int64_t end,
                                            ncell_buffer *scratch);

typedef struct ncell_sort_job {
    const uint64_t *keys;        // one a point; no longer read once `finish` runs
    ncell_pairs sorted;          // receives the keys in order, and their points; ties by point
    ncell_part_function *finish; // may be NULL
    void *context;
} ncell_sort_job;

// Fails only for lack of memory, or as `finish` does.
nearcell_status ncell_sort(ncell_sorter *sorter, const ncell_sort_job *job, int threads);
void ncell_sorter_release(ncell_sorter *sorter);

#endif
