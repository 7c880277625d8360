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
    const nearcell_options *options;
    ncell_set rows;
    // A view of the gauge's positions, which have a second set's after them; or if there are none,
    // the caller's.
    nearcell_points targets;
    ncell_systems systems;
    bool cramped; // an image may be near, by that test, as well as the point
    ncell_gauge gauge;
} measuring;

// Where a batch is worked on, since the kernel overruns.
typedef struct bench {
    int32_t others[ROOM];
    int32_t shifts[3 * ROOM];
    double displacements[3 * (ROOM + 1)];
    double distances[ROOM], vectors[3 * ROOM];
} bench;

// A pair that is near as it stands needs no shift, and most are.
NCELL_SPECIALISE void displace_in(const measuring *job, int64_t point, int64_t first, int32_t count,
                                  bench *b, nearcell_precision precision, bool measured) {
    const ncell_box *box = &job->systems.items[ncell_system_of(&job->rows, point)].box;
    const int64_t dim = job->rows.points.dim;
    const int32_t *given =
        job->options->shifts == NEARCELL_SHIFTS_YES ? job->csr->shifts + first * dim : NULL;
    const double near = job->gauge.rule->radius * 1.001;
    nearcell_points targets = job->targets;
    targets.precision = precision;
    double from[3];
    ncell_position_of(&job->rows.points, point, from);
    memset(b->shifts, 0, (size_t)(count * dim) * sizeof *b->shifts);
    for (int32_t k = 0; k < count; k++) {
        double to[3];
        int32_t shift[3] = {0};
        ncell_position_of(&targets, b->others[k], to);
        if (given) {
            memcpy(shift, given + k * dim, (size_t)dim * sizeof *shift);
        } else if ((fabs(to[0] - from[0]) > near) | (fabs(to[1] - from[1]) > near) |
                   (fabs(to[2] - from[2]) > near) | job->cramped) {
            ncell_nearest_shift(box, from, to, shift);
            memcpy(b->shifts + k * dim, shift, (size_t)dim * sizeof *shift);
        }
        if (measured) {
            ncell_displace(precision, from, to, shift, box->given,
                           (char *)b->displacements + (size_t)k * 3 * ncell_real_size(precision));
        }
    }
}

static void displace(const measuring *job, int64_t point, int64_t first, int32_t count, bench *b) {
    const bool narrow = job->rows.points.precision == NEARCELL_FLOAT;
    if (job->csr->distances || job->csr->vectors) {
        narrow ? displace_in(job, point, first, count, b, NEARCELL_FLOAT, true)
               : displace_in(job, point, first, count, b, NEARCELL_DOUBLE, true);
    } else {
        narrow ? displace_in(job, point, first, count, b, NEARCELL_FLOAT, false)
               : displace_in(job, point, first, count, b, NEARCELL_DOUBLE, false);
    }
}

static void copy_out(void *array, int64_t first, int32_t count, size_t size, const void *values) {
    if (array) {
        memcpy((char *)array + (size_t)first * size, values, (size_t)count * size);
    }
}

// False if an index is not a point.
static bool measure_batch(const measuring *job, int64_t point, int64_t first, int32_t count) {
    const nearcell_csr *csr = job->csr;
    const size_t size = ncell_real_size(job->rows.points.precision);
    const size_t dim = (size_t)job->rows.points.dim;
    bench b;
    uint32_t highest = 0;
    for (int32_t k = 0; k < count; k++) {
        b.others[k] = csr->indices[first + k];
        highest = (uint32_t)b.others[k] > highest ? (uint32_t)b.others[k] : highest;
    }
    if (highest >= job->targets.count) {
        return false;
    }
    ncell_gauge gauge = job->gauge;
    int64_t slot = point + (job->options->targets ? job->targets.count : 0);
    if (job->systems.periodic || csr->shifts || !gauge.positions) {
        displace(job, point, first, count, &b);
        copy_out(job->options->shifts == NEARCELL_SHIFTS_YES ? NULL : csr->shifts, first, count,
                 dim * sizeof(int32_t), b.shifts);
        // The vectors are then measured from the origin that follows them.
        memset((char *)b.displacements + (size_t)count * 3 * size, 0, 3 * size);
        for (int32_t k = 0; k < count; k++) {
            b.others[k] = k;
        }
        gauge.positions = b.displacements;
        slot = count;
    }
    if (csr->distances || csr->vectors) {
        ncell_measure_slots(&gauge, slot, b.others, count, csr->distances ? b.distances : NULL,
                            csr->vectors ? b.vectors : NULL);
    }
    copy_out(csr->distances, first, count, size, b.distances);
    copy_out(csr->vectors, first, count, dim * size, b.vectors);
    return true;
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
                       : ncell_report(&job->options->progress,
                                      (double)task.end /
                                          (double)ncell_max(job->gauge.rule->points.count, 1));
}

static nearcell_status check_rows(const nearcell_csr *csr, const int32_t *order, int64_t count,
                                  nearcell_error *error) {
    NCELL_TRY(
        ncell_check_offsets(csr ? csr->offsets : NULL, count, csr ? csr->indices : NULL, error));
    for (int64_t k = 0; order && k < count; k++) {
        if (order[k] < 0 || order[k] >= count) {
            return NCELL_FAIL(error, NEARCELL_BAD_DATA, "the order is wrong at %lld", (long long)k);
        }
    }
    return NEARCELL_OK;
}

static void lay_out(measuring *job, char *positions) {
    const nearcell_points *points = &job->rows.points;
    const size_t size = ncell_real_size(points->precision);
    const int64_t count = job->targets.count;
    ncell_copy_positions(&job->targets, NULL, 0, count, positions);
    if (job->options->targets) {
        ncell_copy_positions(points, NULL, 0, points->count, positions + (size_t)count * 3 * size);
    }
    job->gauge.positions = positions;
    job->targets = (nearcell_points){{positions, positions + size, positions + 2 * size},
                                     (ptrdiff_t)(3 * size),
                                     count,
                                     3,
                                     points->precision};
}

static nearcell_status measure_all(measuring *job, const nearcell_points *targets, void *positions,
                                   nearcell_error *error) {
    const nearcell_points *points = &job->rows.points;
    ncell_bounds bounds;
    NCELL_TRY(ncell_make_systems(&job->systems, job->options, points, error));
    NCELL_TRY(
        ncell_check_set(&job->rows, job->options, job->systems.count, "point", &bounds, error));
    for (int32_t k = 0; k < job->systems.count; k++) {
        job->cramped |=
            1.4 * job->gauge.rule->radius > ncell_lone_image_reach(&job->systems.items[k].box);
    }
    job->targets = *targets;
    if (positions) {
        lay_out(job, positions);
    }
    const int tasks = (int)ncell_min(job->csr->offsets[points->count] / (1 << 15) + 1, 1 << 8);
    const nearcell_status status =
        ncell_parallel_for(ncell_threads_for(job->options->threads, tasks, 1), points->count, tasks,
                           measure_rows, job);
    return status == NEARCELL_BAD_DATA
               ? NCELL_FAIL(error, status, "an index in the rows is not one of the points")
               : ncell_explain(status, points->count, error);
}

nearcell_status nearcell_csr_measure(const nearcell_points *points, const nearcell_options *options,
                                     const nearcell_csr *csr, const int32_t *order,
                                     nearcell_error *error) {
    NCELL_TRY(ncell_check_points(points, error));
    NCELL_TRY(check_rows(csr, order, points->count, error));
    const nearcell_points *second = options ? options->targets : NULL;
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
    measuring job = {csr,
                     order,
                     options,
                     {*points, {.batch = options->labels.batch}},
                     .gauge = {ncell_kernels_for(isa), &rule}};
    // A few queries must not pay for a copy of all the points.
    const bool few = second && csr->offsets[points->count] < second->count;
    void *positions = few ? NULL
                          : ncell_allocate(points->count + (second ? second->count : 0),
                                           3 * ncell_real_size(points->precision));
    const nearcell_status status =
        positions || few ? measure_all(&job, second ? second : &job.rows.points, positions, error)
                         : ncell_explain(NEARCELL_OUT_OF_MEMORY, points->count, error);
    ncell_release(&job.systems.memory);
    free(positions);
    return status;
}
