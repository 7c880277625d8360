// Finishing a row: its order, distances and vectors, and where they lie in memory.
#ifndef NCELL_SEARCH_ROW_H
#define NCELL_SEARCH_ROW_H

#include "base/util.h"
#include "search/walk.h"

// A stored row is its indices, then its distances, its vectors and its shifts.
typedef struct ncell_row_layout {
    int64_t alignment;                              // of the row, and of its distances
    int64_t distance_size, vector_size, shift_size; // bytes an entry; 0 if absent
} ncell_row_layout;

static inline ncell_row_layout ncell_layout(nearcell_precision precision, int dim, bool distances,
                                            bool vectors, bool shifts) {
    const int64_t real = (int64_t)ncell_real_size(precision);
    return (ncell_row_layout){distances || vectors ? real : (int64_t)sizeof(int32_t),
                              distances ? real : 0, vectors ? dim * real : 0,
                              shifts ? dim * (int64_t)sizeof(int32_t) : 0};
}

static inline int64_t ncell_index_bytes(ncell_row_layout layout, int64_t count) {
    return (count * (int64_t)sizeof(int32_t) + layout.alignment - 1) & -layout.alignment;
}

static inline int64_t ncell_row_bytes(ncell_row_layout layout, int64_t count) {
    return ncell_index_bytes(layout, count) + count * (layout.distance_size + layout.vector_size) +
           ((count * layout.shift_size + layout.alignment - 1) & -layout.alignment);
}

static inline nearcell_row ncell_row_at(ncell_row_layout layout, nearcell_span span) {
    const char *distances = (const char *)span.indices + ncell_index_bytes(layout, span.count);
    const char *vectors = distances + span.count * layout.distance_size;
    const void *shifts = vectors + span.count * layout.vector_size;
    return (nearcell_row){span.count, span.indices, layout.distance_size ? distances : nullptr,
                          layout.vector_size ? vectors : nullptr,
                          layout.shift_size ? shifts : nullptr};
}

// Rows lie in cell order, so for shuffled points each one is a cache miss. This fetches one that a
// loop over the points will soon come to.
static inline void ncell_fetch_row_ahead(const nearcell_span *rows, int64_t point, int64_t end) {
    const int64_t rows_ahead = 8;
    const nearcell_span ahead = rows[ncell_min(point + rows_ahead, end - 1)];
    const int64_t line = NCELL_CACHE_LINE / sizeof(int32_t);
    for (int64_t k = 0; k <= 3 * line; k += line) {
        __builtin_prefetch(ahead.indices + ncell_min(k, ahead.count));
    }
}

// One thread's memory for finishing rows. Starts zeroed.
typedef struct ncell_finisher {
    ncell_row_layout layout;
    nearcell_sort sort;
    int ties; // how many rows in a row have had to be sorted exactly
    ncell_buffer raw, spare, keys, scratch, pairs;
} ncell_finisher;

constexpr int NCELL_ROW_SLACK = NCELL_OVERRUN * sizeof(int32_t);

// Writes the first `kept` entries of row `k` of the walk's block to `to`, which has room for
// ncell_row_bytes plus NCELL_ROW_SLACK. Fails only
// for lack of memory.
nearcell_status ncell_finish_row(ncell_finisher *finisher, const ncell_walk *walk, int k,
                                 int32_t kept, int32_t *to);

// What measuring and sorting need of an index. No distance may exceed the rule's radius.
typedef struct ncell_gauge {
    const ncell_kernels *kernels;
    const ncell_rule *rule;
    const void *positions;
    const int32_t *ids;
    bool repeats; // an id may come more than once, as its images do
} ncell_gauge;

// Puts slots in the finisher's order, as seen from one: sort_row.c. Both arrays have NCELL_OVERRUN
// to spare. With no positions, the slots are ids.
nearcell_status ncell_sort_slots(ncell_finisher *finisher, const ncell_gauge *gauge, int64_t slot,
                                 int32_t *slots, int32_t count, int32_t *sorted);

// Sets the distances and vectors, where not NULL. Each array has NCELL_MEASURE_STEP to spare.
void ncell_measure_slots(const ncell_gauge *gauge, int64_t slot, int32_t *slots, int32_t count,
                         void *distances, void *vectors);

// That a caller's rows can be read: csr.c
nearcell_status ncell_check_offsets(const int64_t *offsets, int64_t count, const void *entries,
                                    nearcell_error *error);

void ncell_finisher_release(ncell_finisher *finisher);

#endif
