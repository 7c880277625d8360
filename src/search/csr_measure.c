// Distances and vectors for rows that were found earlier.
#include "base/parallel.h"
#include "base/status.h"
#include "search/row.h"

#include <stdlib.h>

static const int64_t AHEAD = 4; // rows
enum { BATCH = 256, ROOM = BATCH + NCELL_MEASURE_STEP };

typedef struct measuring {
    const nearcell_csr *csr;
    const int32_t *order;
    const nearcell_progress *progress;
    ncell_gauge gauge;
} measuring;

// Through arrays on the stack, since the kernel overruns. False if an index is not a point.
static bool measure_batch(const measuring *job, int64_t point, int64_t first, int32_t count) {
    const nearcell_points *points = &job->gauge.rule->points;
    const nearcell_csr *csr = job->csr;
    int32_t others[ROOM];
    bool valid = true;
    for (int32_t k = 0; k < count; k++) {
        others[k] = csr->indices[first + k];
        valid &= (uint32_t)others[k] < (uint64_t)points->count;
    }
    for (int32_t k = 0; k < NCELL_MEASURE_STEP; k++) {
        others[count + k] = csr->indices[first];
    }
    double distances[ROOM];
    double vectors[3 * ROOM];
    const size_t size = ncell_real_size(points->precision);
    if (valid) {
        job->gauge.kernels->measure(job->gauge.rule, job->gauge.positions, point, others, count,
                                    csr->distances ? distances : NULL,
                                    csr->vectors ? vectors : NULL);
    }
    if (valid && csr->distances) {
        memcpy((char *)csr->distances + (size_t)first * size, distances, (size_t)count * size);
    }
    if (valid && csr->vectors) {
        memcpy((char *)csr->vectors + (size_t)(first * points->dim) * size, vectors,
               (size_t)(count * points->dim) * size);
    }
    return valid;
}

static void fetch_row(const measuring *job, int64_t point) {
    const nearcell_csr *csr = job->csr;
    const int64_t size = (int64_t)ncell_real_size(job->gauge.rule->points.precision);
    const int64_t end = ncell_min(csr->offsets[point + 1], csr->offsets[point] + BATCH);
    for (int64_t entry = csr->offsets[point]; entry < end; entry += NCELL_CACHE_LINE / size) {
        __builtin_prefetch(csr->indices + entry);
        if (csr->distances) {
            __builtin_prefetch((char *)csr->distances + entry * size, 1);
        }
    }
}

static nearcell_status measure_rows(void *context, ncell_task task) {
    const measuring *job = context;
    const int64_t *offsets = job->csr->offsets;
    for (int64_t k = task.begin; k < task.end; k++) {
        const int64_t point = job->order ? job->order[k] : k;
        if (job->order && k + 2 * AHEAD < task.end) {
            __builtin_prefetch(&offsets[job->order[k + 2 * AHEAD]]);
            fetch_row(job, job->order[k + AHEAD]);
        }
        for (int64_t first = offsets[point]; first < offsets[point + 1]; first += BATCH) {
            if (!measure_batch(job, point, first,
                               (int32_t)ncell_min(offsets[point + 1] - first, BATCH))) {
                return NEARCELL_BAD_DATA;
            }
        }
    }
    return task.thread ? NEARCELL_OK
                       : ncell_report(job->progress,
                                      (double)task.end /
                                          (double)ncell_max(job->gauge.rule->points.count, 1));
}

nearcell_status nearcell_csr_measure(const nearcell_points *points, const nearcell_options *options,
                                     const nearcell_csr *csr, const int32_t *order,
                                     nearcell_error *error) {
    NCELL_TRY(ncell_check_points(points, error));
    if (!options || !csr || !csr->offsets || (csr->offsets[points->count] && !csr->indices)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "options, csr or one of its arrays is NULL");
    }
    for (int64_t point = 0; point <= points->count; point++) {
        if (csr->offsets[point] < (point ? csr->offsets[point - 1] : 0)) {
            return NCELL_FAIL(error, NEARCELL_BAD_DATA, "offset %lld goes backwards",
                              (long long)point);
        }
    }
    for (int64_t k = 0; order && k < points->count; k++) {
        if (order[k] < 0 || order[k] >= points->count) {
            return NCELL_FAIL(error, NEARCELL_BAD_DATA, "order[%lld] is not a point", (long long)k);
        }
    }
    double radius = options->radius;
    ncell_isa isa;
    NCELL_TRY(ncell_check_threads(options->threads, error));
    NCELL_TRY(ncell_round_radius(&radius, points->precision, error));
    NCELL_TRY(ncell_choose_isa(&isa, error));
    const ncell_rule rule = ncell_make_rule(points, radius, options);
    void *positions = ncell_allocate(points->count, 3 * ncell_real_size(points->precision));
    nearcell_status status = NEARCELL_OUT_OF_MEMORY;
    if (positions) {
        ncell_copy_positions(points, NULL, 0, points->count, positions);
        measuring job = {
            csr, order, &options->progress, {ncell_kernels_for(isa), &rule, positions, NULL}};
        const int tasks = (int)ncell_min(csr->offsets[points->count] / (1 << 17) + 1, 1 << 16);
        status = ncell_parallel_for(ncell_threads_for(options->threads, tasks, 1), points->count,
                                    tasks, measure_rows, &job);
    }
    free(positions);
    return status == NEARCELL_BAD_DATA
               ? NCELL_FAIL(error, status, "an index in the rows is not one of the points")
               : ncell_explain(status, points->count, error);
}
