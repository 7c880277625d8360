// The public spatial hash: row-major cell ids, and the ranges of points sorted by them.
#include "nearcell/grid.h"
#include "base/parallel.h"
#include "base/points.h"
#include "base/status.h"
#include "base/util.h"
#include "grid/cells.h"
#include "grid/sort.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

// Where `x` lies on an axis, in cells.
static double cells_from_origin(const nearcell_grid *grid, int axis, double x) {
    const double offset = x - grid->origin[axis];
    return isinf(offset) ? (x / 2 - grid->origin[axis] / 2) / grid->cell_size * 2
                         : offset / grid->cell_size;
}

static bool ids_fit(const nearcell_grid *grid) {
    int64_t cells = 0;
    return !__builtin_mul_overflow(grid->dims[0], grid->dims[1], &cells) &&
           !__builtin_mul_overflow(cells, grid->dims[2], &cells);
}

nearcell_status nearcell_grid_cover(const nearcell_points *points, double radius,
                                    nearcell_grid *grid, nearcell_error *error) {
    if (!grid) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "grid is NULL");
    }
    ncell_bounds bounds;
    NCELL_TRY(ncell_check_points(points, error));
    NCELL_TRY(ncell_round_radius(&radius, points->precision, error));
    NCELL_TRY(ncell_find_bounds(points, 1, &bounds, error));

    nearcell_grid cover = {{bounds.low[0], bounds.low[1], bounds.low[2]}, radius, {1, 1, 1}};
    double span[3];
    for (int axis = 0; axis < 3; axis++) {
        span[axis] = cells_from_origin(&cover, axis, bounds.high[axis]);
    }
    // The first term allows for the rounding of a distance, the second for that of a cell.
    const double margin = 0x1p-21 + 0x1p-50 * fmax(span[0], fmax(span[1], span[2]));
    cover.cell_size = fmin(nextafter(radius * (1 + margin), INFINITY), DBL_MAX);
    const bool resolved = margin <= 0x1p-10 + 0x1p-21;
    for (int axis = 0; resolved && axis < 3; axis++) {
        cover.dims[axis] = (int64_t)cells_from_origin(&cover, axis, bounds.high[axis]) + 1;
    }
    if (!resolved || !ids_fit(&cover)) {
        return NCELL_FAIL(
            error, NEARCELL_BAD_ARGUMENT,
            "the points span %.3g by %.3g by %.3g cells of size %g; the limits are 2^40 on an axis "
            "and 2^63 in all, so use larger cells, or set a smaller grid by hand",
            span[0] + 1, span[1] + 1, span[2] + 1, radius);
    }
    *grid = cover;
    return NEARCELL_OK;
}

uint64_t nearcell_grid_cell_id(const nearcell_grid *grid, const double position[3]) {
    uint64_t id = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t last = grid->dims[axis] - 1;
        const double cells = cells_from_origin(grid, axis, position[axis]);
        const int64_t cell = cells >= (double)last ? last : cells > 0 ? (int64_t)cells : 0;
        id = id * (uint64_t)grid->dims[axis] + (uint64_t)cell;
    }
    return id;
}

void nearcell_grid_cell_coordinates(const nearcell_grid *grid, uint64_t id,
                                    int64_t coordinates[3]) {
    for (int axis = 0; axis < 3; axis++) {
        coordinates[axis] = (int64_t)(id % (uint64_t)grid->dims[axis]);
        id /= (uint64_t)grid->dims[axis];
    }
}

nearcell_status ncell_check_grid(const nearcell_grid *grid, nearcell_error *error) {
    const nearcell_status bad = NEARCELL_BAD_ARGUMENT;
    if (!grid) {
        return NCELL_FAIL(error, bad, "grid is NULL");
    }
    if (!(grid->cell_size > 0 && grid->cell_size <= DBL_MAX)) {
        return NCELL_FAIL(error, bad, "grid.cell_size is %g; it must be positive and finite",
                          grid->cell_size);
    }
    for (int axis = 0; axis < 3; axis++) {
        if (!isfinite(grid->origin[axis])) {
            return NCELL_FAIL(error, bad, "grid.origin[%d] is not finite", axis);
        }
        if (grid->dims[axis] < 1) {
            return NCELL_FAIL(error, bad, "grid.dims[%d] is %lld; it must be at least 1", axis,
                              (long long)grid->dims[axis]);
        }
    }
    return ids_fit(grid) ? NEARCELL_OK
                         : NCELL_FAIL(error, bad, "the product of grid.dims must be below 2^63");
}

typedef struct hashing {
    const nearcell_grid *grid;
    const nearcell_points *points;
    uint64_t *ids;
} hashing;

static nearcell_status hash_task(void *context, ncell_task task) {
    const hashing *job = context;
    for (int64_t point = task.begin; point < task.end; point++) {
        double position[3];
        for (int axis = 0; axis < 3; axis++) {
            position[axis] = ncell_coordinate(job->points, axis, point);
        }
        job->ids[point] = nearcell_grid_cell_id(job->grid, position);
    }
    return NEARCELL_OK;
}

static nearcell_status check_input(const nearcell_grid *grid, const nearcell_points *points,
                                   int threads, nearcell_error *error) {
    ncell_bounds bounds;
    NCELL_TRY(ncell_check_grid(grid, error));
    NCELL_TRY(ncell_check_points(points, error));
    NCELL_TRY(ncell_check_threads(threads, error));
    return ncell_find_bounds(points, threads, &bounds, error);
}

static void hash_points(hashing job, int threads) {
    threads = ncell_threads_for(threads, job.points->count, NCELL_LIGHT_GRAIN);
    ncell_parallel_for(threads, job.points->count, threads, hash_task, &job);
}

nearcell_status nearcell_grid_hash(const nearcell_grid *grid, const nearcell_points *points,
                                   int threads, uint64_t *ids, nearcell_error *error) {
    NCELL_TRY(check_input(grid, points, threads, error));
    if (!ids && points->count > 0) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "ids is NULL");
    }
    hash_points((hashing){grid, points, ids}, threads);
    return NEARCELL_OK;
}

static nearcell_status find_ranges(const uint64_t *sorted_ids, nearcell_cells *cells) {
    for (int64_t k = 0; k < cells->point_count; k++) {
        cells->cell_count += k == 0 || sorted_ids[k] != sorted_ids[k - 1];
    }
    cells->cell_id = ncell_allocate(cells->cell_count, sizeof *cells->cell_id);
    cells->cell_start = ncell_allocate(cells->cell_count + 1, sizeof *cells->cell_start);
    if (!cells->cell_id || !cells->cell_start) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    // Backwards, so that the last write to a cell is its first point.
    int64_t cell = cells->cell_count - 1;
    for (int64_t k = cells->point_count - 1; k >= 0; k--) {
        cells->cell_id[cell] = sorted_ids[k];
        cells->cell_start[cell] = (int32_t)k;
        cell -= k > 0 && sorted_ids[k] != sorted_ids[k - 1];
    }
    cells->cell_start[cells->cell_count] = (int32_t)cells->point_count;
    return NEARCELL_OK;
}

nearcell_status nearcell_grid_sort(const nearcell_grid *grid, const nearcell_points *points,
                                   int threads, nearcell_cells *cells, nearcell_error *error) {
    if (!cells) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "cells is NULL");
    }
    *cells = (nearcell_cells){};
    NCELL_TRY(check_input(grid, points, threads, error));

    const int64_t count = points->count;
    ncell_sorter sorter = {};
    uint64_t *ids = ncell_allocate(2 * count, sizeof *ids);
    cells->point_count = count;
    cells->order = ncell_allocate(count, sizeof *cells->order);
    nearcell_status status = NEARCELL_OUT_OF_MEMORY;
    if (ids && cells->order) {
        hash_points((hashing){grid, points, ids}, threads);
        const ncell_sort_job job = {ids, {ids + count, cells->order, count}, nullptr, nullptr};
        status = ncell_sort(&sorter, &job, threads);
    }
    if (status == NEARCELL_OK) {
        status = find_ranges(ids + count, cells);
    }
    if (status != NEARCELL_OK) {
        nearcell_cells_free(cells);
    }
    ncell_sorter_release(&sorter);
    free(ids);
    return ncell_explain(status, count, error);
}

void nearcell_cells_free(nearcell_cells *cells) {
    if (cells) {
        free(cells->order);
        free(cells->cell_id);
        free(cells->cell_start);
        *cells = (nearcell_cells){};
    }
}

nearcell_range nearcell_cells_find(const nearcell_cells *cells, uint64_t id) {
    const int64_t cell = ncell_lower_bound(cells->cell_id, cells->cell_count, id);
    if (cell == cells->cell_count || cells->cell_id[cell] != id) {
        return (nearcell_range){0, 0};
    }
    return (nearcell_range){cells->cell_start[cell], cells->cell_start[cell + 1]};
}
