// Exact rows of a fixed width.
#include "base/status.h"
#include "grid/cells.h"
#include "search/handle.h"

#include <stdatomic.h>

typedef struct padding {
    const nearcell_padded *rows;
    atomic_llong longest;
} padding;

static void fetch_row(const nearcell_padded *rows, int64_t row) {
    const int64_t most = ncell_min(rows->width, 256);
    for (int64_t k = 0; k < most; k += NCELL_CACHE_LINE / (int64_t)sizeof(int32_t)) {
        __builtin_prefetch(rows->ids + row * rows->width + k, 1);
    }
    for (int64_t k = 0; k < most; k += NCELL_CACHE_LINE) {
        __builtin_prefetch(rows->mask + row * rows->width + k, 1);
    }
}

static bool pad(void *context, int32_t point, const nearcell_row *row, int thread) {
    (void)thread;
    padding *job = context;
    const nearcell_padded *rows = job->rows;
    const int64_t kept = ncell_min(row->count, rows->width);
    if (kept) {
        memcpy(rows->ids + point * rows->width, row->indices, (size_t)kept * sizeof(int32_t));
    }
    ncell_pad_row(rows, point, kept, (int32_t)rows->rows);
    for (long long seen = job->longest;
         row->count > seen && !atomic_compare_exchange_weak(&job->longest, &seen, row->count);) {
    }
    return true;
}

static nearcell_status pad_block(void *context, ncell_worker *worker) {
    const padding *job = context;
    for (int k = 0; k < worker->walk.block.count; k++) {
        fetch_row(job->rows, ncell_walk_points(&worker->walk)[k]);
        NCELL_TRY(ncell_visit_row(worker, k, pad, context));
    }
    return NEARCELL_OK;
}

nearcell_status nearcell_search_padded(nearcell_search *search, const nearcell_points *points,
                                       const nearcell_options *options, const nearcell_padded *rows,
                                       int64_t *longest, nearcell_error *error) {
    if (!options || !longest) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "options or longest is NULL");
    }
    nearcell_options sorted = *options;
    sorted.sort = NEARCELL_SORT_DISTANCE;
    sorted.distances = sorted.vectors = false;
    NCELL_TRY(ncell_prepare(search, points, &sorted, false, error));
    NCELL_TRY(ncell_check_padded(rows, points->count, "rows", error));
    padding job = {rows, 0};
    int64_t entries = 0;
    const nearcell_status status = ncell_traverse(search, pad_block, &job, true, &entries);
    *longest = job.longest;
    return ncell_explain(status, points->count, error);
}

nearcell_status ncell_start_query(const nearcell_points *points, const nearcell_pair_query *query,
                                  nearcell_options *options, nearcell_error *error) {
    if (!query || query->cell_capacity < 0) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "query is NULL, or its cell capacity is negative");
    }
    if (query->grid.cell_size < query->cutoff) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "cell_size is %.9g; it must be at least the cutoff, %.9g",
                          query->grid.cell_size, query->cutoff);
    }
    *options = (nearcell_options)NEARCELL_OPTIONS(query->cutoff);
    options->threads = query->threads;
    options->progress = query->progress;
    return ncell_check_points(points, error);
}

// The rows do not depend on the caller's grid, which only sets what a cell must hold.
nearcell_status nearcell_gather_pairs_within_radius(nearcell_search *search,
                                                    const nearcell_points *points,
                                                    const nearcell_pair_query *query,
                                                    const nearcell_padded *rows,
                                                    nearcell_needs *needs, nearcell_error *error) {
    if (!needs) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "needs is NULL");
    }
    *needs = (nearcell_needs){.overflow = true};
    nearcell_options options;
    NCELL_TRY(ncell_start_query(points, query, &options, error));
    options.exclude_coincident = true;
    NCELL_TRY(nearcell_search_padded(search, points, &options, rows, &needs->width, error));
    NCELL_TRY(ncell_fullest_cell(points, query->grid, query->threads,
                                 query->cell_capacity ? &needs->cell_capacity : NULL, error));
    needs->overflow = needs->width > rows->width || needs->cell_capacity > query->cell_capacity;
    return NEARCELL_OK;
}
