// Plans where each point is to go, and moves the caller's arrays there.
#include "mpi/curve.h"
#include "mpi/handle.h"

#include <stdlib.h>

static nearcell_status check_load(ncell_load *load, const int64_t *count, nearcell_error *error) {
    NCELL_TRY(ncell_check_points(load->points, error));
    if (!count) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "count is NULL");
    }
    load->total_count = load->points->count;
    load->heaviest = !load->weights && load->total_count;
    for (int64_t point = 0; load->weights && point < load->total_count; point++) {
        const double weight = load->weights[point];
        if (!(weight >= 0 && weight < INFINITY)) {
            return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                              "the weight of point %lld is %g; it must be finite, and 0 or more",
                              (long long)point, weight);
        }
        load->heaviest = weight > load->heaviest ? weight : load->heaviest;
    }
    return NEARCELL_OK;
}

// Each rank's points arrive in order. Their codes say how to merge them.
static nearcell_status order_arrivals(nearcell_mpi *mpi, const uint64_t *codes,
                                      nearcell_error *error) {
    ncell_route *route = &mpi->migration.route;
    const int64_t count = route->received;
    NCELL_TRY(ncell_agree(&mpi->group,
                          count <= NEARCELL_MAX_POINTS
                              ? NEARCELL_OK
                              : NCELL_FAIL(error, NEARCELL_BAD_DATA,
                                           "its share is %lld points, and a rank can number %d",
                                           (long long)count, NEARCELL_MAX_POINTS),
                          error));
    const ncell_pairs arrivals = {ncell_allocate(count, sizeof *codes),
                                  ncell_reserve(&mpi->migration.arrivals, count, sizeof(int32_t)),
                                  count};
    const bool room = arrivals.keys && arrivals.ids && ncell_route_reserve(route, sizeof *codes);
    nearcell_status status = ncell_agree_on_memory(&mpi->group, room, error);
    if (room && status == NEARCELL_OK) {
        ncell_route_run(route, codes, arrivals.keys, sizeof *codes);
        for (int32_t k = 0; k < count; k++) {
            arrivals.ids[k] = k;
        }
        ncell_buffer scratch = {};
        status = ncell_agree_on_memory(&mpi->group, !ncell_radix_sort(arrivals, &scratch), error);
        ncell_release(&scratch);
    }
    free(arrivals.keys);
    ncell_release(&route->packed);
    return status;
}

static nearcell_status plan_migration(nearcell_mpi *mpi, const ncell_load *load,
                                      nearcell_error *error) {
    const ncell_group *group = &mpi->group;
    ncell_migration *migration = &mpi->migration;
    const int64_t count = load->points->count;
    const ncell_pairs sorted = {ncell_allocate(count, sizeof(uint64_t)),
                                ncell_reserve(&migration->departures, count, sizeof(int32_t)),
                                count};
    int64_t *counts = ncell_allocate(group->size, sizeof *counts);
    nearcell_status status =
        ncell_agree_on_memory(group, sorted.keys && sorted.ids && counts, error);
    status = status ? status : ncell_cut_curve(group, load, sorted, counts, error);
    status = status ? status
                    : ncell_route_plan(&migration->route, group, counts, nullptr, nullptr, error);
    status = status ? status : order_arrivals(mpi, sorted.keys, error);
    // The codes were in order already, and the caller's arrays will not be.
    migration->route.indices = sorted.ids;
    free(sorted.keys);
    free(counts);
    return status;
}

// Points that have drifted boxes apart may still be neighbours, and belong on one rank.
static nearcell_status plan_in_box(nearcell_mpi *mpi, ncell_load load, const ncell_box *box,
                                   nearcell_error *error) {
    const nearcell_points *points = load.points;
    double (*xyz)[3] = ncell_allocate(points->count, sizeof *xyz);
    nearcell_status status = ncell_agree_on_memory(&mpi->group, xyz != nullptr, error);
    for (int64_t point = 0; status == NEARCELL_OK && point < points->count; point++) {
        double steps[3];
        for (int axis = 0; axis < 3; axis++) {
            xyz[point][axis] = ncell_coordinate(points, axis, point);
        }
        for (int a = 0; a < 3; a++) {
            // Further out, no search could follow.
            const double fraction = ncell_fraction(box, a, xyz[point]);
            steps[a] = fabs(fraction) < 0x1p45 ? -ncell_whole_below(fraction) : 0;
        }
        ncell_step_along(box, steps, xyz[point]);
    }
    nearcell_points wrapped = nearcell_points_double((const double *)xyz, points->count, 3);
    wrapped.dim = points->dim;
    load.points = &wrapped;
    status = status ? status
                    : ncell_survey_points(&mpi->group, status, &wrapped, nullptr, 1, &load.bounds,
                                          error);
    status = status ? status : plan_migration(mpi, &load, error);
    free(xyz);
    return status;
}

nearcell_status nearcell_mpi_balance(nearcell_mpi *mpi, const nearcell_points *points,
                                     const double *weights, const nearcell_box *box, int64_t *count,
                                     nearcell_error *error) {
    nearcell_error unread;
    error = error ? error : &unread;
    if (!mpi) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "mpi is NULL");
    }
    mpi->migration.ready = false;
    ncell_load load = {points, weights};
    ncell_box cell;
    nearcell_status status = check_load(&load, count, error);
    status = status ? status : ncell_make_box(box, points, -1, &cell, error);
    NCELL_TRY(ncell_survey_points(&mpi->group, status, points, nullptr, 1, &load.bounds, error));
    NCELL_TRY(status);
    NCELL_TRY(ncell_agree_on_box(&mpi->group, &cell, error));
    ncell_reduce(&mpi->group, &load.total_count, 1, MPI_INT64_T, MPI_SUM);
    ncell_reduce(&mpi->group, &load.heaviest, 1, MPI_DOUBLE, MPI_MAX);
    NCELL_TRY(cell.periods ? plan_in_box(mpi, load, &cell, error)
                           : plan_migration(mpi, &load, error));
    mpi->migration.ready = true;
    *count = mpi->migration.route.received;
    return NEARCELL_OK;
}

static nearcell_status check_arrays(const ncell_migration *migration, const void *source,
                                    const void *destination, size_t size, nearcell_error *error) {
    if (!migration->ready) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "there is nothing to migrate until nearcell_mpi_balance has succeeded");
    }
    if (!size || (!source && migration->route.sent) ||
        (!destination && migration->route.received)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "the source or the destination is NULL, or their elements empty");
    }
    return NEARCELL_OK;
}

nearcell_status nearcell_mpi_migrate(nearcell_mpi *mpi, const void *source, void *destination,
                                     size_t element_size, nearcell_error *error) {
    nearcell_error unread;
    error = error ? error : &unread;
    if (!mpi) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "mpi is NULL");
    }
    ncell_route *route = &mpi->migration.route;
    NCELL_TRY(ncell_agree_on(
        &mpi->group, check_arrays(&mpi->migration, source, destination, element_size, error),
        (int64_t)element_size, "element_size", error));
    void *arrived = ncell_allocate(route->received, element_size);
    const nearcell_status status = ncell_agree_on_memory(
        &mpi->group, arrived && ncell_route_reserve(route, element_size), error);
    if (status == NEARCELL_OK) {
        ncell_route_run(route, source, arrived, element_size);
    }
    // These are as large as the caller's arrays, and seldom needed.
    ncell_release(&route->packed);
    if (status == NEARCELL_OK) {
        ncell_pick(mpi->migration.arrivals.data, route->received, element_size, arrived,
                   destination);
    }
    free(arrived);
    return status;
}
