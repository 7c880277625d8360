// Exact rows of a fixed width.
#include "base/parallel.h"
#include "base/status.h"
#include "grid/cells.h"
#include "search/handle.h"

#include <stdatomic.h>

typedef struct padding {
    const nearcell_span *spans;
    const nearcell_padded *rows;
    ncell_row_layout layout;
    int32_t sentinel;
    atomic_llong longest;
} padding;

// Copies some bytes, and fills the rest of the row with copies of a number.
static void pad_with(char *row, int64_t size, const void *bytes, int64_t used, const void *filler,
                     int64_t filler_size) {
    if (used) {
        memcpy(row, bytes, (size_t)used);
    }
    for (int64_t at = used; at < size; at += 4) {
        memcpy(row + at, (const char *)filler + (at & (filler_size - 1)), 4);
    }
}

static void pad_extras(const padding *job, int64_t point, nearcell_row row) {
    const nearcell_padded *rows = job->rows;
    const int64_t real = job->layout.distance_size;
    const int64_t shift = job->layout.shift_size;
    if (real) {
        pad_with((char *)rows->distances + point * rows->width * real, rows->width * real,
                 row.distances, row.count * real,
                 real == sizeof(float) ? (const void *)&(float){INFINITY} : &(double){INFINITY},
                 real);
    }
    if (shift) {
        pad_with((char *)rows->shifts + point * rows->width * shift, rows->width * shift,
                 row.shifts, row.count * shift, &(int32_t){}, 4);
    }
}

// In a pass of its own: written from the traversal, each row would stall it with a miss in the TLB.
static nearcell_status pad_rows(void *context, ncell_task task) {
    padding *job = context;
    const nearcell_padded rows = *job->rows;
    int64_t longest = 0;
    for (int64_t point = task.begin; point < task.end; point++) {
        ncell_fetch_row_ahead(job->spans, point, task.end);
        const nearcell_span span = job->spans[point];
        const int64_t kept = ncell_min(span.count, rows.width);
        if (kept) {
            memcpy(rows.ids + point * rows.width, span.indices,
                   (size_t)kept * sizeof *span.indices);
        }
        ncell_pad_row(&rows, point, kept, job->sentinel);
        pad_extras(job, point,
                   ncell_row_at(job->layout, (nearcell_span){span.indices, (int32_t)kept}));
        longest = ncell_max(longest, span.count);
    }
    for (long long seen = job->longest;
         longest > seen && !atomic_compare_exchange_weak(&job->longest, &seen, longest);) {
    }
    return NEARCELL_OK;
}

nearcell_status nearcell_search_padded(nearcell_search *search, const nearcell_points *points,
                                       const nearcell_options *options, const nearcell_padded *rows,
                                       int64_t *longest, nearcell_error *error) {
    if (!options || !rows || !longest) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "options, rows or longest is NULL");
    }
    nearcell_options sorted = *options;
    sorted.sort = options->sort || rows->unsorted ? options->sort : NEARCELL_SORT_DISTANCE;
    sorted.distances = rows->distances;
    sorted.vectors = false;
    sorted.shifts = rows->shifts ? NEARCELL_SHIFTS_YES : NEARCELL_SHIFTS_NO;
    NCELL_TRY(ncell_prepare(search, points, &sorted, false, error));
    NCELL_TRY(ncell_check_padded(rows, points->count, false, "rows", error));
    int64_t entries = 0;
    const nearcell_status status = ncell_store_rows(search, SIZE_MAX, rows->width, &entries);
    padding job = {search->spans.data, rows, search->workers[0].finisher.layout,
                   (int32_t)search->target_count, 0};
    if (status == NEARCELL_OK) {
        ncell_parallel_for(search->threads, rows->rows, search->threads, pad_rows, &job);
    }
    ncell_pool_trim(&search->pool);
    *longest = job.longest;
    return ncell_explain_walk(search, status, error);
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
                                 query->cell_capacity ? &needs->cell_capacity : nullptr, error));
    needs->overflow = needs->width > rows->width || needs->cell_capacity > query->cell_capacity;
    return NEARCELL_OK;
}
