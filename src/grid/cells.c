// Points to bins and cells, with the arithmetic that an array program would do.
#include "grid/cells.h"
#include "base/parallel.h"
#include "base/points.h"
#include "base/status.h"
#include "base/util.h"
#include "grid/sort.h"

#include <math.h>
#include <stdlib.h>

static nearcell_status round_grid(nearcell_grid *grid, nearcell_precision precision,
                                  nearcell_error *error) {
    for (int axis = 0; axis < 3; axis++) {
        grid->origin[axis] = ncell_rounded(grid->origin[axis], precision);
    }
    grid->cell_size = ncell_rounded(grid->cell_size, precision);
    return ncell_check_grid(grid, error);
}

static double cells_to(const nearcell_grid *grid, int axis, double x,
                       nearcell_precision precision) {
    return ncell_rounded(ncell_rounded(x - grid->origin[axis], precision) / grid->cell_size,
                         precision);
}

static int64_t cell_on_axis(const nearcell_grid *grid, const nearcell_points *points, int axis,
                            int64_t point) {
    const double cells =
        axis < points->dim
            ? cells_to(grid, axis, ncell_coordinate(points, axis, point), points->precision)
            : 0;
    const int64_t last = grid->dims[axis] - 1;
    return cells >= (double)last ? last : cells > 0 ? (int64_t)cells : 0;
}

static int64_t linear_cell(const nearcell_grid *grid, const nearcell_points *points,
                           int64_t point) {
    return cell_on_axis(grid, points, 0, point) +
           grid->dims[0] * (cell_on_axis(grid, points, 1, point) +
                            grid->dims[1] * cell_on_axis(grid, points, 2, point));
}

static nearcell_status check_input(const nearcell_points *points, const void *cells,
                                   const int32_t *result, nearcell_error *error) {
    ncell_bounds bounds;
    NCELL_TRY(ncell_check_points(points, error));
    if (!cells || (!result && points->count > 0)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "the cells or the result is NULL");
    }
    return ncell_find_bounds(points, 0, &bounds, error);
}

nearcell_status ncell_check_bins_per_dim(int32_t bins, nearcell_error *error) {
    return bins >= 1 && bins <= 1024 && !(bins & (bins - 1))
               ? NEARCELL_OK
               : NCELL_FAIL(
                     error, NEARCELL_BAD_ARGUMENT,
                     "there are %d bins on an axis; that must be a power of two from 1 to 1024",
                     bins);
}

nearcell_status nearcell_assign_particles_to_bins(const nearcell_points *points,
                                                  const nearcell_cube *cube, int32_t *bin_of,
                                                  nearcell_error *error) {
    NCELL_TRY(check_input(points, cube, bin_of, error));
    NCELL_TRY(ncell_check_bins_per_dim(cube->bins_per_dim, error));
    const double side = ncell_rounded(cube->side, points->precision);
    if (!(side > 0 && isfinite(side) &&
          isfinite(cube->center[0] + cube->center[1] + cube->center[2]))) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "the box's side is %g; it must be positive, and it and the centre finite",
                          cube->side);
    }
    nearcell_grid grid = {.cell_size = side / cube->bins_per_dim};
    for (int axis = 0; axis < 3; axis++) {
        grid.origin[axis] = ncell_rounded(cube->center[axis], points->precision) - side / 2;
        grid.dims[axis] = cube->bins_per_dim;
    }
    NCELL_TRY(round_grid(&grid, points->precision, error));
    for (int64_t point = 0; point < points->count; point++) {
        bin_of[point] =
            (int32_t)nearcell_morton_encode((uint32_t)cell_on_axis(&grid, points, 0, point),
                                            (uint32_t)cell_on_axis(&grid, points, 1, point),
                                            (uint32_t)cell_on_axis(&grid, points, 2, point));
    }
    return NEARCELL_OK;
}

nearcell_status nearcell_assign_to_cells_linear(const nearcell_points *points,
                                                const nearcell_grid *grid, int32_t *cell_of,
                                                nearcell_error *error) {
    NCELL_TRY(check_input(points, grid, cell_of, error));
    nearcell_grid cells = *grid;
    NCELL_TRY(round_grid(&cells, points->precision, error));
    const int64_t count = cells.dims[0] * cells.dims[1] * cells.dims[2];
    if (count > INT32_MAX) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "dims make %lld cells; 32-bit ids allow %d",
                          (long long)count, INT32_MAX);
    }
    for (int64_t point = 0; point < points->count; point++) {
        cell_of[point] = (int32_t)linear_cell(&cells, points, point);
    }
    return NEARCELL_OK;
}

static nearcell_status reach_to_points(nearcell_grid *grid, const nearcell_points *points,
                                       int threads, nearcell_error *error) {
    ncell_bounds bounds;
    NCELL_TRY(ncell_find_bounds(points, threads, &bounds, error));
    double total = 1;
    for (int axis = 0; axis < points->dim; axis++) {
        const double cells =
            floor(fmax(cells_to(grid, axis, bounds.high[axis], points->precision), 0)) + 1;
        total *= cells;
        grid->dims[axis] = (int64_t)fmin(cells, 0x1p62);
    }
    return total <= 0x1p62 ? NEARCELL_OK
                           : NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                                        "a grid over the points would have %.3g cells, and the "
                                        "limit is 2^62; give dims",
                                        total);
}

typedef struct hashing {
    const nearcell_grid *grid;
    const nearcell_points *points;
    uint64_t *keys;
} hashing;

static nearcell_status hash_task(void *context, ncell_task task) {
    const hashing *job = context;
    const nearcell_grid grid = *job->grid;
    const nearcell_points points = *job->points;
    for (int64_t point = task.begin; point < task.end; point++) {
        job->keys[point] = (uint64_t)linear_cell(&grid, &points, point);
    }
    return NEARCELL_OK;
}

// There are no more cells than points.
static int64_t fullest_by_counting(const uint64_t *keys, int64_t count, int32_t *counts) {
    memset(counts, 0, (size_t)count * sizeof *counts);
    int64_t most = 0;
    for (int64_t k = 0; k < count; k++) {
        most = ncell_max(most, ++counts[keys[k]]);
    }
    return most;
}

static nearcell_status fullest_by_sorting(const ncell_sort_job *job, int threads,
                                          int64_t *fullest) {
    ncell_sorter sorter = {};
    const nearcell_status status = ncell_sort(&sorter, job, threads);
    ncell_sorter_release(&sorter);
    *fullest = 0;
    for (int64_t k = 0; status == NEARCELL_OK && k < job->sorted.count; k++) {
        *fullest += job->sorted.keys[k] == job->sorted.keys[k - *fullest];
    }
    return status;
}

nearcell_status ncell_fullest_cell(const nearcell_points *points, nearcell_grid grid, int threads,
                                   int64_t *fullest, nearcell_error *error) {
    const bool open = !grid.dims[0] && !grid.dims[1] && !grid.dims[2];
    for (int axis = 0; open && axis < 3; axis++) {
        grid.dims[axis] = 1;
    }
    NCELL_TRY(round_grid(&grid, points->precision, error));
    if (!fullest) {
        return NEARCELL_OK;
    }
    NCELL_TRY(open ? reach_to_points(&grid, points, threads, error) : NEARCELL_OK);
    const int64_t count = points->count;
    uint64_t *keys = ncell_allocate(count, 2 * sizeof *keys + sizeof(int32_t));
    if (!keys) {
        return ncell_explain(NEARCELL_OUT_OF_MEMORY, count, error);
    }
    const int hashers = ncell_threads_for(threads, count, NCELL_LIGHT_GRAIN);
    ncell_parallel_for(hashers, count, hashers, hash_task, &(hashing){&grid, points, keys});
    const ncell_sort_job job = {
        keys, {keys + count, (int32_t *)(keys + 2 * count), count}, nullptr, nullptr};
    nearcell_status status = NEARCELL_OK;
    if (grid.dims[0] * grid.dims[1] * grid.dims[2] <= count) {
        *fullest = fullest_by_counting(keys, count, job.sorted.ids);
    } else {
        status = fullest_by_sorting(&job, threads, fullest);
    }
    free(keys);
    return ncell_explain(status, count, error);
}
