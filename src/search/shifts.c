// Finds shifts by rounding differences of fractions.
#include "search/shifts.h"
#include "base/parallel.h"
#include "search/distance.h"

constexpr int FRACTION_BITS = 12; // finer than the margin of ncell_lone_image_reach

typedef int32_t signed_triple __attribute__((vector_size(16)));

typedef struct tabulating {
    const ncell_shifter *shifter;
    ncell_shores shores;
} tabulating;

static nearcell_status tabulate(void *context, ncell_task task) {
    const tabulating job = *(const tabulating *)context;
    const ncell_shifter shifter = *job.shifter;
    const ncell_system system = *shifter.systems;
    for (int64_t point = task.begin; point < task.end; point++) {
        double position[3];
        signed_triple fixed = {0, 0, 0, !ncell_any_wraps(&system.cell)};
        ncell_position_of(&shifter.rows.points, point, position);
#pragma GCC unroll 3
        for (int a = 0; a < 3; a++) {
            const double fraction = ncell_fraction(&system.box, a, position) - system.cell.start[a];
            fixed[a] = (int32_t)(fraction * (1 << FRACTION_BITS));
            fixed[3] &= (fraction >= job.shores.below[a]) & (fraction <= job.shores.above[a]);
        }
        shifter.fractions[point] = (ncell_triple)fixed;
    }
    return NEARCELL_OK;
}

void ncell_tabulate_fractions(ncell_shifter *shifter, double radius, int threads,
                              ncell_buffer *memory) {
    const ncell_system *system = shifter->systems;
    const nearcell_points *points = &shifter->rows.points;
    const double *wraps = system->cell.wraps;
    shifter->fractions = wraps[0] + wraps[1] + wraps[2] < 1 << (30 - FRACTION_BITS)
                             ? ncell_reserve(memory, points->count, sizeof *shifter->fractions)
                             : nullptr;
    if (shifter->fractions) {
        const double blur =
            ncell_blur(&system->box, &system->cell, (const double[]){1, 1, 1}, points->precision);
        tabulating job = {shifter, ncell_shores_of(&system->box, &system->cell, radius + blur)};
        threads = ncell_threads_for(threads, points->count, NCELL_LIGHT_GRAIN);
        ncell_parallel_for(threads, points->count, threads, tabulate, &job);
    }
}

NCELL_SPECIALISE ncell_triple shift_between(ncell_triple own, ncell_triple other,
                                            const ncell_triple *recipe) {
    const ncell_triple steps = (ncell_triple)((signed_triple)(own - other) >> FRACTION_BITS);
    if (!recipe) {
        return steps;
    }
    return steps[0] * recipe[0] + steps[1] * recipe[1] + steps[2] * recipe[2];
}

// ncell_nearest_shift, from the table.
NCELL_SPECIALISE void look_up(const ncell_shifter *shifter, int64_t row, const int32_t *others,
                              int64_t count, const ncell_triple *recipe, int32_t *shifts) {
    const int64_t dim = shifter->rows.points.dim;
    const ncell_triple *fractions = shifter->fractions;
    const ncell_triple own = fractions[row] + (1U << (FRACTION_BITS - 1));
    int64_t k = 0;
    // Each store runs over into the entries after it.
    for (; k + 4 + (4 - dim) <= count; k += 4) {
        ncell_triple found[4];
#pragma GCC unroll 4
        for (int v = 0; v < 4; v++) {
            found[v] = shift_between(own, fractions[others[k + v]], recipe);
        }
#pragma GCC unroll 4
        for (int v = 0; v < 4; v++) {
            *(ncell_triple *)(shifts + (k + v) * dim) = found[v];
        }
    }
    for (; k < count; k++) {
        const ncell_triple found = shift_between(own, fractions[others[k]], recipe);
#pragma GCC unroll 3
        for (int a = 0; a < 3; a++) {
            if (a < dim) {
                shifts[k * dim + a] = (int32_t)found[a];
            }
        }
    }
}

static const ncell_box *box_of(const ncell_shifter *shifter, int64_t row) {
    return &shifter->systems[ncell_system_of(&shifter->rows, row)].box;
}

void ncell_find_shifts(const ncell_shifter *shifter, int64_t row, const int32_t *others,
                       int64_t count, int32_t *shifts) {
    const ncell_box *box = box_of(shifter, row);
    const size_t size = (size_t)shifter->rows.points.dim * sizeof *shifts;
    if (!box->periods || ncell_is_inland(shifter, row)) {
        memset(shifts, 0, (size_t)count * size);
    } else if (shifter->fractions && !box->reduced) {
        look_up(shifter, row, others, count, nullptr, shifts);
    } else if (shifter->fractions) {
        ncell_triple recipe[3];
        for (int a = 0; a < 3; a++) {
            const int32_t *steps = box->recipe[a];
            recipe[a] = (ncell_triple)(signed_triple){steps[0], steps[1], steps[2], 0};
        }
        look_up(shifter, row, others, count, recipe, shifts);
    } else {
        double ends[2][3];
        ncell_position_of(&shifter->rows.points, row, ends[0]);
        for (int64_t k = 0; k < count; k++) {
            int32_t shift[3];
            ncell_position_of(&shifter->targets, others[k], ends[1]);
            ncell_nearest_shift(box, ends[0], ends[1], shift);
            memcpy((char *)shifts + (size_t)k * size, shift, size);
        }
    }
}

NCELL_SPECIALISE void displace(const ncell_shifter *shifter, int64_t row, const int32_t *others,
                               int64_t count, const int32_t *shifts, char *vectors,
                               nearcell_precision precision) {
    const ncell_box box = *box_of(shifter, row);
    const int64_t dim = shifter->rows.points.dim;
    nearcell_points targets = shifter->targets;
    targets.precision = precision;
    double ends[2][3];
    ncell_position_of(&shifter->rows.points, row, ends[0]);
    for (int64_t k = 0; k < count; k++, shifts += dim) {
        const int32_t shift[3] = {shifts[0], dim > 1 ? shifts[1] : 0, dim > 2 ? shifts[2] : 0};
        ncell_position_of(&targets, others[k], ends[1]);
        ncell_displace(precision, ends[0], ends[1], shift, box.given,
                       vectors + (size_t)k * 3 * ncell_real_size(precision));
    }
}

void ncell_displace_row(const ncell_shifter *shifter, int64_t row, const int32_t *others,
                        int64_t count, const int32_t *shifts, void *vectors) {
    if (shifter->targets.precision == NEARCELL_FLOAT) {
        displace(shifter, row, others, count, shifts, vectors, NEARCELL_FLOAT);
    } else {
        displace(shifter, row, others, count, shifts, vectors, NEARCELL_DOUBLE);
    }
}
