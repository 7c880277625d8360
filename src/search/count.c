// Counting neighbours without storing them.
#include "base/status.h"
#include "search/handle.h"

#include <stdatomic.h>

static nearcell_status count_block(void *context, ncell_worker *worker) {
    int32_t *counts = context;
    const int32_t *points = ncell_walk_points(&worker->walk);
    for (int k = 0; counts && k < worker->walk.block.count; k++) {
        counts[points[k]] = ncell_walk_lengths(&worker->walk)[k];
    }
    return NEARCELL_OK;
}

nearcell_status nearcell_search_count(nearcell_search *search, const nearcell_points *points,
                                      const nearcell_options *options, int32_t *counts,
                                      int64_t *total, nearcell_error *error) {
    NCELL_TRY(ncell_prepare(search, points, options, true, error));
    int64_t entries = 0;
    const nearcell_status status = ncell_traverse(search, count_block, counts, false, &entries);
    if (total && status == NEARCELL_OK) {
        *total = entries;
    }
    return ncell_explain_walk(search, status, error);
}

enum {
    SAMPLES = 128,
    QUICK_COUNT = 1 << 30, // entries that take well under a second to count
    TALLY_EVERY = 1 << 20,
};

typedef struct capped_count {
    int64_t cap;
    atomic_llong tallied;
} capped_count;

static nearcell_status count_block_to_cap(void *context, ncell_worker *worker) {
    capped_count *job = context;
    if (worker->entries < TALLY_EVERY) {
        return NEARCELL_OK;
    }
    job->tallied += worker->entries;
    worker->entries = 0;
    return job->tallied > job->cap ? NEARCELL_OUT_OF_MEMORY : NEARCELL_OK;
}

static nearcell_status estimate_entries(nearcell_search *search, int64_t *entries) {
    ncell_worker *worker = &search->workers[0];
    int64_t sum = 0;
    for (int64_t sample = 0; sample < SAMPLES; sample++) {
        const int64_t slot = search->slots * (2 * sample + 1) / 2 / SAMPLES;
        ncell_walk_start(&worker->walk, slot, slot + 1);
        while (!ncell_walk_done(&worker->walk)) {
            NCELL_TRY(ncell_walk_next(&worker->walk));
            sum += worker->walk.block.count ? ncell_walk_lengths(&worker->walk)[0] : 0;
        }
    }
    *entries = sum / SAMPLES * search->slots;
    return NEARCELL_OK;
}

nearcell_status ncell_count_entries(nearcell_search *search, int64_t enough, int64_t *entries,
                                    bool *exact) {
    capped_count job = {ncell_max(enough, QUICK_COUNT), 0};
    const nearcell_status status = ncell_traverse(search, count_block_to_cap, &job, false, entries);
    *entries += job.tallied;
    *exact = status == NEARCELL_OK;
    if (status != NEARCELL_OUT_OF_MEMORY || job.tallied <= job.cap) {
        return status;
    }
    // A radius in the wrong unit can ask for 10^12 entries, which would take minutes to count.
    int64_t estimate = 0;
    NCELL_TRY(estimate_entries(search, &estimate));
    *entries = ncell_max(*entries, estimate);
    return NEARCELL_OK;
}
