// Distances and vectors for rows that were found earlier.
#include "base/parallel.h"
#include "base/status.h"
#include "search/row.h"

#include <stdlib.h>

static const int64_t AHEAD = 4; // rows
constexpr int BATCH = 256;
constexpr int ROOM = BATCH + NCELL_MEASURE_STEP;

typedef struct measuring {
    const nearcell_csr *csr;
    const int32_t *order;
    const nearcell_options *options;
    // Its targets are a view of the gauge's positions, which have a second set's after them; or if
    // there are none, the caller's.
    ncell_shifter shifter;
    ncell_systems systems;
    ncell_buffer fractions;
    ncell_gauge gauge;
} measuring;

// Where a batch is worked on, since the kernel overruns.
typedef struct bench {
    int32_t others[ROOM];
    int32_t shifts[3 * ROOM];
    double displacements[3 * (ROOM + 1)];
    double distances[ROOM], vectors[3 * ROOM];
} bench;

static void copy_out(void *array, int64_t first, int32_t count, size_t size, const void *values) {
    if (array) {
        memcpy((char *)array + (size_t)first * size, values, (size_t)count * size);
    }
}

static void measure_batch(const measuring *job, int64_t point, int64_t first, int32_t count,
                          const int32_t *shifts, bench *b) {
    const nearcell_csr *csr = job->csr;
    const size_t size = ncell_real_size(job->shifter.rows.points.precision);
    const size_t dim = (size_t)job->shifter.rows.points.dim;
    int32_t shifted = 0;
    for (size_t k = 0; shifts && k < (size_t)count * dim; k++) {
        shifted |= shifts[k];
    }
    ncell_gauge gauge = job->gauge;
    int64_t slot = point + (job->options->targets ? job->shifter.targets.count : 0);
    if (shifts && (shifted || !gauge.positions)) {
        ncell_displace_row(&job->shifter, point, b->others, count, shifts, b->displacements);
        // The vectors are then measured from the origin that follows them.
        memset((char *)b->displacements + (size_t)count * 3 * size, 0, 3 * size);
        for (int32_t k = 0; k < count; k++) {
            b->others[k] = k;
        }
        gauge.positions = b->displacements;
        slot = count;
    }
    ncell_measure_slots(&gauge, slot, b->others, count, csr->distances ? b->distances : nullptr,
                        csr->vectors ? b->vectors : nullptr);
    copy_out(csr->distances, first, count, size, b->distances);
    copy_out(csr->vectors, first, count, dim * size, b->vectors);
}

static bool are_points(const int32_t *indices, int64_t count, int64_t point_count) {
    uint32_t wrong = 0;
    for (int64_t k = 0; k < count; k++) {
        wrong |= (uint32_t)indices[k] | ((uint32_t)point_count - 1 - (uint32_t)indices[k]);
    }
    return !(wrong >> 31);
}

static void do_batch(const measuring *job, int64_t point, int64_t first, int32_t count) {
    const nearcell_csr *csr = job->csr;
    const int32_t *indices = csr->indices + first;
    bench b;
    int32_t *shifts = csr->shifts ? csr->shifts + first * job->shifter.rows.points.dim : nullptr;
    const bool unshifted = !job->systems.periodic || ncell_is_inland(&job->shifter, point);
    if (job->options->shifts != NEARCELL_SHIFTS_YES &&
        (shifts || !unshifted || !job->gauge.positions)) {
        shifts = shifts ? shifts : b.shifts;
        ncell_find_shifts(&job->shifter, point, indices, count, shifts);
    }
    if (csr->distances || csr->vectors) {
        for (int32_t k = 0; k < count; k++) {
            b.others[k] = indices[k] & INT32_MAX; // a plain copy would become a slow `rep movs`
        }
        measure_batch(job, point, first, count, shifts, &b);
    }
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
            const int32_t count = (int32_t)ncell_min(offsets[point + 1] - first, BATCH);
            if (!are_points(job->csr->indices + first, count, job->shifter.targets.count)) {
                return NEARCELL_BAD_DATA;
            }
            do_batch(job, point, first, count);
        }
    }
    return task.thread ? NEARCELL_OK
                       : ncell_report(&job->options->progress,
                                      (double)task.end /
                                          (double)ncell_max(job->gauge.rule->points.count, 1));
}

static nearcell_status check_rows(const nearcell_csr *csr, const int32_t *order, int64_t count,
                                  nearcell_error *error) {
    NCELL_TRY(ncell_check_offsets(csr ? csr->offsets : nullptr, count, csr ? csr->indices : nullptr,
                                  error));
    for (int64_t k = 0; order && k < count; k++) {
        if (order[k] < 0 || order[k] >= count) {
            return NCELL_FAIL(error, NEARCELL_BAD_DATA, "the order is wrong at %lld", (long long)k);
        }
    }
    return NEARCELL_OK;
}

static void lay_out(measuring *job, char *positions) {
    const nearcell_points *points = &job->shifter.rows.points;
    const size_t size = ncell_real_size(points->precision);
    const int64_t count = job->shifter.targets.count;
    ncell_copy_positions(&job->shifter.targets, nullptr, 0, count, positions);
    if (job->options->targets) {
        ncell_copy_positions(points, nullptr, 0, points->count,
                             positions + (size_t)count * 3 * size);
    }
    job->gauge.positions = positions;
    job->shifter.targets = ncell_view_positions(points, positions, count);
}

static nearcell_status measure_all(measuring *job, const nearcell_points *targets, void *positions,
                                   nearcell_error *error) {
    const nearcell_points *points = &job->shifter.rows.points;
    ncell_bounds bounds;
    NCELL_TRY(ncell_make_systems(&job->systems, job->options, points, error));
    NCELL_TRY(ncell_check_set(&job->shifter.rows, job->options, job->systems.count, "point",
                              &bounds, error));
    job->shifter.systems = job->systems.items;
    if (job->systems.periodic && job->systems.count == 1 &&
        job->options->shifts != NEARCELL_SHIFTS_YES && !job->options->targets) {
        NCELL_TRY(
            ncell_anchor_cells(&job->systems, &job->shifter.rows, job->options->threads, error));
        ncell_tabulate_fractions(&job->shifter, job->gauge.rule->radius, job->options->threads,
                                 &job->fractions);
    }
    job->shifter.targets = *targets;
    if (positions) {
        lay_out(job, positions);
    }
    // Threads that meet in a fresh huge page both clear it, so tasks are few.
    const int threads = nearcell_threads(job->options->threads);
    const int tasks = (int)ncell_min(job->csr->offsets[points->count] / (1 << 14) + 1,
                                     job->order ? 1 << 8 : 4 * threads);
    const nearcell_status status = ncell_parallel_for(ncell_threads_for(threads, tasks, 1),
                                                      points->count, tasks, measure_rows, job);
    return status == NEARCELL_BAD_DATA
               ? NCELL_FAIL(error, status, "an index in the rows is not one of the points")
               : ncell_explain(status, points->count, error);
}

nearcell_status nearcell_csr_measure(const nearcell_points *points, const nearcell_options *options,
                                     const nearcell_csr *csr, const int32_t *order,
                                     nearcell_error *error) {
    NCELL_TRY(ncell_check_points(points, error));
    NCELL_TRY(check_rows(csr, order, points->count, error));
    const nearcell_points *second = options ? options->targets : nullptr;
    NCELL_TRY(second ? ncell_check_points(second, error) : NEARCELL_OK);
    if (!options || options->index ||
        (options->shifts == NEARCELL_SHIFTS_YES && !csr->shifts && csr->offsets[points->count]) ||
        (second && (second->dim != points->dim || second->precision != points->precision))) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "options must be given, with the shifts that they promise, and with "
                          "targets like the points in place of an index");
    }
    double radius = options->radius;
    ncell_isa isa;
    NCELL_TRY(ncell_check_threads(options->threads, error));
    NCELL_TRY(ncell_round_radius(&radius, points->precision, error));
    NCELL_TRY(ncell_choose_isa(&isa, error));
    const ncell_rule rule = ncell_make_rule(points, radius, options);
    const bool measured = csr->distances || csr->vectors;
    // Shifts alone read little and write much, so they go in the order of their memory.
    measuring job = {csr,
                     measured ? order : nullptr,
                     options,
                     {{*points, {.batch = options->labels.batch}}},
                     .gauge = {ncell_kernels_for(isa), &rule}};
    // Shifts need no copy of the points, and a few queries must not pay for one.
    const bool in_place = (second && csr->offsets[points->count] < second->count) || !measured;
    void *positions = in_place ? nullptr
                               : ncell_allocate(points->count + (second ? second->count : 0),
                                                3 * ncell_real_size(points->precision));
    const nearcell_status status =
        positions || in_place
            ? measure_all(&job, second ? second : &job.shifter.rows.points, positions, error)
            : ncell_explain(NEARCELL_OUT_OF_MEMORY, points->count, error);
    ncell_release(&job.systems.memory);
    free(positions);
    ncell_release(&job.fractions);
    return status;
}
