// Checks labels, and fits each system's cell to its points.
#include "search/set.h"
#include "base/parallel.h"
#include "base/status.h"

#include <stdlib.h>

static nearcell_status check_range(const int32_t *labels, int64_t count, int32_t limit,
                                   const char *what, const char *name, nearcell_error *error) {
    for (int64_t point = 0; labels && point < count; point++) {
        if (labels[point] < 0 || labels[point] >= limit) {
            return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                              "the %s of %s %lld is %d; it must be from 0 to %d", what, name,
                              (long long)point, labels[point], limit - 1);
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_check_set(const ncell_set *set, const nearcell_options *options,
                                int32_t systems, const char *name, ncell_bounds *bounds,
                                nearcell_error *error) {
    const int64_t count = set->points.count;
    nearcell_error cause;
    const nearcell_status status =
        ncell_find_bounds(&set->points, options->threads, bounds, &cause);
    if (status != NEARCELL_OK) {
        const bool renamed = !strncmp(cause.message, "point", strlen("point"));
        return NCELL_FAIL(error, status, "%s%.900s", renamed ? name : "",
                          cause.message + (renamed ? strlen("point") : 0));
    }
    for (int64_t point = 0; set->labels.radii && point < count; point++) {
        const double radius = ncell_radius_of(set, point);
        if (!(radius >= 0 && radius < INFINITY)) {
            return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                              "the radius of %s %lld is %g; it must be finite, and 0 or more", name,
                              (long long)point, radius);
        }
    }
    NCELL_TRY(check_range(set->labels.batch, count, systems, "system", name, error));
    return check_range(set->labels.types, count, options->type_count, "type", name, error);
}

nearcell_status ncell_make_systems(ncell_systems *systems, const nearcell_options *options,
                                   const nearcell_points *points, nearcell_error *error) {
    const int32_t count = options->systems ? options->systems : 1;
    if (count < 0) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "options.systems is %d", count);
    }
    systems->count = count;
    systems->periodic = false;
    systems->items = ncell_reserve(&systems->memory, count, sizeof *systems->items);
    if (!systems->items) {
        return ncell_explain(NEARCELL_OUT_OF_MEMORY, points->count, error);
    }
    for (int32_t k = 0; k < count; k++) {
        ncell_system *system = &systems->items[k];
        system->cell = (ncell_cell){};
        NCELL_TRY(ncell_make_box(options->boxes ? &options->boxes[k] : nullptr, points,
                                 count > 1 ? k : -1, &system->box, error));
        systems->periodic |= system->box.periods > 0;
    }
    return NEARCELL_OK;
}

typedef struct bounding {
    const ncell_systems *systems;
    const ncell_set *set;
    ncell_measure measure;
    ncell_bounds *bounds; // for each system, or if there is just one, for each task
} bounding;

static nearcell_status bound_task(void *context, ncell_task task) {
    const bounding job = *(const bounding *)context;
    const ncell_set set = *job.set;
    for (int64_t point = task.begin; point < task.end;) {
        const int32_t number = ncell_system_of(&set, point);
        const ncell_system system = job.systems->items[number];
        ncell_bounds bounds = job.bounds[number + task.number];
        for (; point < task.end && ncell_system_of(&set, point) == number; point++) {
            double position[3];
            double values[3];
            ncell_position_of(&set.points, point, position);
            if (job.measure == NCELL_COMPONENTS) {
#pragma GCC unroll 3
                for (int a = 0; a < 3; a++) {
                    values[a] = ncell_component(&system.box, a, position);
                }
                ncell_enclose(&bounds, values, values);
            } else {
                if (system.box.periods) {
                    ncell_wrap(&system.box, &system.cell, position, values);
                }
                ncell_enclose(&bounds, position, position);
            }
        }
        job.bounds[number + task.number] = bounds;
    }
    return NEARCELL_OK;
}

nearcell_status ncell_bound_systems(const ncell_systems *systems, const ncell_set *set,
                                    ncell_measure measure, int threads, ncell_bounds *bounds) {
    const int tasks =
        systems->count > 1 ? 1 : ncell_threads_for(threads, set->points.count, NCELL_LIGHT_GRAIN);
    bounding job = {systems, set, measure,
                    tasks > 1 ? ncell_allocate(tasks, sizeof *bounds) : bounds};
    if (!job.bounds) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int32_t k = 0; k < systems->count + tasks - 1; k++) {
        job.bounds[k] = NCELL_NO_BOUNDS;
    }
    ncell_parallel_for(tasks, set->points.count, tasks, bound_task, &job);
    if (tasks > 1) {
        *bounds = NCELL_NO_BOUNDS;
        for (int k = 0; k < tasks; k++) {
            ncell_enclose(bounds, job.bounds[k].low, job.bounds[k].high);
        }
        free(job.bounds);
    }
    return NEARCELL_OK;
}

// With no `cells`, the systems' own are anchored.
static nearcell_status fit_cells(const ncell_systems *systems, const ncell_set *set, int threads,
                                 ncell_cell *cells, nearcell_error *error) {
    ncell_bounds *fractions = ncell_allocate(systems->count, sizeof *fractions);
    nearcell_status status = ncell_explain(
        fractions ? ncell_bound_systems(systems, set, NCELL_COMPONENTS, threads, fractions)
                  : NEARCELL_OUT_OF_MEMORY,
        set->points.count, error);
    for (int32_t k = 0; k < systems->count && status == NEARCELL_OK; k++) {
        ncell_system *system = &systems->items[k];
        for (int a = 0;
             !cells && a < system->box.periods && fractions[k].low[a] <= fractions[k].high[a];
             a++) {
            system->cell.start[a] = fractions[k].low[a];
            system->cell.filled[a] = fmin(fractions[k].high[a] - fractions[k].low[a], 1);
        }
        for (int a = system->box.periods; !cells && a < 3; a++) {
            system->cell.across[0][a] = fractions[k].low[a];
            system->cell.across[1][a] = fractions[k].high[a];
        }
        status = ncell_refuse_box(
            ncell_take_in(&system->box, &fractions[k], cells ? &cells[k] : &system->cell), k,
            error);
    }
    free(fractions);
    return status;
}

nearcell_status ncell_anchor_cells(ncell_systems *systems, const ncell_set *set, int threads,
                                   nearcell_error *error) {
    return systems->periodic ? fit_cells(systems, set, threads, nullptr, error) : NEARCELL_OK;
}

nearcell_status ncell_cells_for(const ncell_systems *systems, const ncell_set *queries, int threads,
                                ncell_cell *cells, nearcell_error *error) {
    for (int32_t k = 0; k < systems->count; k++) {
        cells[k] = systems->items[k].cell;
    }
    return systems->periodic && queries ? fit_cells(systems, queries, threads, cells, error)
                                        : NEARCELL_OK;
}
