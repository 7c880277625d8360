// Distances and vectors for rows that were found earlier.
#include "base/parallel.h"
#include "base/status.h"
#include "search/row.h"

#include <stdlib.h>

static const int64_t AHEAD = 4; // rows
enum { FRACTION_BITS = 12 };    // finer than the margin of ncell_lone_image_reach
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
    ncell_triple *fractions; // of each point, in fixed point; or NULL
    ncell_gauge gauge;
} measuring;

// Where a batch is worked on, since the kernel overruns.
typedef struct bench {
    int32_t others[ROOM];
    int32_t shifts[3 * ROOM];
    double displacements[3 * (ROOM + 1)];
    double distances[ROOM], vectors[3 * ROOM];
} bench;

static const ncell_box *box_of(const measuring *job, int64_t point) {
    return &job->systems.items[ncell_system_of(&job->rows, point)].box;
}

// ncell_nearest_shift, from the table. It overruns by up to four entries.
NCELL_SPECIALISE void look_up_shifts(const measuring *job, int64_t point, const int32_t *others,
                                     int32_t count, bool reduced, int32_t *shifts) {
    typedef int32_t signed_triple __attribute__((vector_size(16)));
    const int64_t dim = job->rows.points.dim;
    const ncell_triple *fractions = job->fractions;
    const ncell_triple own = fractions[point] + (1U << (FRACTION_BITS - 1));
    ncell_triple recipe[3];
    for (int a = 0; reduced && a < 3; a++) {
        const int32_t *row = box_of(job, point)->recipe[a];
        recipe[a] = (ncell_triple)(signed_triple){row[0], row[1], row[2], 0};
    }
    for (int64_t k = 0; k < count; k += 4) {
        ncell_triple steps[4];
#pragma GCC unroll 4
        for (int v = 0; v < 4; v++) {
            steps[v] =
                (ncell_triple)((signed_triple)(own - fractions[others[k + v]]) >> FRACTION_BITS);
        }
#pragma GCC unroll 4
        for (int v = 0; v < 4; v++) {
            if (reduced) {
                steps[v] =
                    steps[v][0] * recipe[0] + steps[v][1] * recipe[1] + steps[v][2] * recipe[2];
            }
            *(ncell_triple *)(shifts + (k + v) * dim) = steps[v];
        }
    }
}

static void find_shifts(const measuring *job, int64_t point, int32_t count, bench *b,
                        int32_t *shifts) {
    const ncell_box *box = box_of(job, point);
    const size_t dim = (size_t)job->rows.points.dim;
    if (job->fractions) {
        memset(b->others + count, 0, 3 * sizeof *b->others);
        box->reduced ? look_up_shifts(job, point, b->others, count, true, shifts)
                     : look_up_shifts(job, point, b->others, count, false, shifts);
        return;
    }
    double ends[2][3];
    ncell_position_of(&job->rows.points, point, ends[0]);
    for (int32_t k = 0; k < count; k++) {
        ncell_position_of(&job->targets, b->others[k], ends[1]);
        ncell_nearest_shift(box, ends[0], ends[1], shifts + (size_t)k * dim);
    }
}

NCELL_SPECIALISE void displace(const measuring *job, int64_t point, const int32_t *shifts,
                               int32_t count, bench *b, nearcell_precision precision) {
    const ncell_box box = *box_of(job, point);
    const int64_t dim = job->rows.points.dim;
    nearcell_points targets = job->targets;
    targets.precision = precision;
    double ends[2][3];
    ncell_position_of(&job->rows.points, point, ends[0]);
    for (int32_t k = 0; k < count; k++, shifts += dim) {
        const int32_t shift[3] = {shifts[0], dim > 1 ? shifts[1] : 0, dim > 2 ? shifts[2] : 0};
        ncell_position_of(&targets, b->others[k], ends[1]);
        ncell_displace(precision, ends[0], ends[1], shift, box.given,
                       (char *)b->displacements + (size_t)k * 3 * ncell_real_size(precision));
    }
}

static void copy_out(void *array, int64_t first, int32_t count, size_t size, const void *values) {
    if (array) {
        memcpy((char *)array + (size_t)first * size, values, (size_t)count * size);
    }
}

static void measure_batch(const measuring *job, int64_t point, int64_t first, int32_t count,
                          const int32_t *shifts, bench *b) {
    const nearcell_csr *csr = job->csr;
    const size_t size = ncell_real_size(job->rows.points.precision);
    const size_t dim = (size_t)job->rows.points.dim;
    int32_t shifted = 0;
    for (size_t k = 0; shifts && k < (size_t)count * dim; k++) {
        shifted |= shifts[k];
    }
    ncell_gauge gauge = job->gauge;
    int64_t slot = point + (job->options->targets ? job->targets.count : 0);
    if (shifts && (shifted || !gauge.positions)) {
        size == sizeof(float) ? displace(job, point, shifts, count, b, NEARCELL_FLOAT)
                              : displace(job, point, shifts, count, b, NEARCELL_DOUBLE);
        // The vectors are then measured from the origin that follows them.
        memset((char *)b->displacements + (size_t)count * 3 * size, 0, 3 * size);
        for (int32_t k = 0; k < count; k++) {
            b->others[k] = k;
        }
        gauge.positions = b->displacements;
        slot = count;
    }
    ncell_measure_slots(&gauge, slot, b->others, count, csr->distances ? b->distances : NULL,
                        csr->vectors ? b->vectors : NULL);
    copy_out(csr->distances, first, count, size, b->distances);
    copy_out(csr->vectors, first, count, dim * size, b->vectors);
}

// False if an index is not a point.
static bool do_batch(const measuring *job, int64_t point, int64_t first, int32_t count) {
    const nearcell_csr *csr = job->csr;
    const int64_t dim = job->rows.points.dim;
    bench b;
    uint32_t wrong = 0;
    const uint32_t last = (uint32_t)job->targets.count - 1;
    const int32_t *indices = csr->indices + first;
    for (int32_t k = 0; k < count; k++) {
        wrong |= (uint32_t)indices[k] | (last - (uint32_t)indices[k]);
        b.others[k] = indices[k] & INT32_MAX; // a plain copy would become a slow `rep movs`
    }
    if (wrong >> 31) {
        return false;
    }
    const int32_t *shifts = NULL;
    if (job->options->shifts == NEARCELL_SHIFTS_YES) {
        shifts = csr->shifts + first * dim;
    } else if (job->systems.periodic || csr->shifts || !job->gauge.positions) {
        find_shifts(job, point, count, &b, b.shifts);
        copy_out(csr->shifts, first, count, (size_t)dim * sizeof *shifts, b.shifts);
        shifts = b.shifts;
    }
    if (csr->distances || csr->vectors) {
        measure_batch(job, point, first, count, shifts, &b);
    }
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
            if (!do_batch(job, point, first,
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

// Fails if a difference of fractions might not fit.
static nearcell_status tabulate(void *context, ncell_task task) {
    const measuring job = *(const measuring *)context;
    bool fits = true;
    for (int64_t point = task.begin; point < task.end; point++) {
        double position[3];
        int32_t fixed[3];
        ncell_position_of(&job.rows.points, point, position);
        for (int a = 0; a < 3; a++) {
            const double fraction =
                ncell_fraction(box_of(&job, point), a, position) * (1 << FRACTION_BITS);
            fits &= fabs(fraction) < 0x1p29;
            fixed[a] = fits ? (int32_t)fraction : 0;
        }
        job.fractions[point] =
            (ncell_triple){(uint32_t)fixed[0], (uint32_t)fixed[1], (uint32_t)fixed[2], 0};
    }
    return fits ? NEARCELL_OK : NEARCELL_BAD_DATA;
}

// The table only saves time, so it is done without if it cannot be had.
static void try_tabulating(measuring *job) {
    const int64_t count = job->rows.points.count;
    const int threads = ncell_threads_for(job->options->threads, count, NCELL_LIGHT_GRAIN);
    job->fractions = ncell_allocate(count, sizeof *job->fractions);
    if (job->fractions && ncell_parallel_for(threads, count, threads, tabulate, job)) {
        free(job->fractions);
        job->fractions = NULL;
    }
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
    if (job->systems.periodic && job->options->shifts != NEARCELL_SHIFTS_YES &&
        !job->options->targets) {
        try_tabulating(job);
    }
    job->targets = *targets;
    if (positions) {
        lay_out(job, positions);
    }
    const int tasks = (int)ncell_min(job->csr->offsets[points->count] / (1 << 14) + 1, 1 << 8);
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
    // Shifts need no copy of the points, and a few queries must not pay for one.
    const bool in_place = (second && csr->offsets[points->count] < second->count) ||
                          !(csr->distances || csr->vectors);
    void *positions = in_place ? NULL
                               : ncell_allocate(points->count + (second ? second->count : 0),
                                                3 * ncell_real_size(points->precision));
    const nearcell_status status =
        positions || in_place
            ? measure_all(&job, second ? second : &job.rows.points, positions, error)
            : ncell_explain(NEARCELL_OUT_OF_MEMORY, points->count, error);
    ncell_release(&job.systems.memory);
    free(positions);
    free(job.fractions);
    return status;
}
