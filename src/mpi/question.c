// Checks that every rank asks the same question, of points that can be searched.
#include "base/parallel.h"
#include "mpi/handle.h"

static nearcell_status check_finite(const nearcell_points *points, const int64_t *ids,
                                    nearcell_error *error) {
    for (int64_t point = 0; ids && point < points->count; point++) {
        for (int axis = 0; axis < points->dim; axis++) {
            const double x = ncell_coordinate(points, axis, point);
            if (!isfinite(x)) {
                return NCELL_FAIL(
                    error, NEARCELL_BAD_DATA,
                    "point %lld, with id %lld, has %c = %g; coordinates must be finite",
                    (long long)point, (long long)ids[point], "xyz"[axis], isnan(x) ? NAN : x);
            }
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_survey_points(const ncell_group *group, nearcell_status status,
                                    const nearcell_points *points, const int64_t *ids, int threads,
                                    ncell_bounds *bounds, nearcell_error *error) {
    NCELL_TRY(ncell_agree_on(group, status, status ? 0 : points->dim, "points.dim", error));
    status = ncell_find_bounds(points, threads, bounds, error);
    if (status != NEARCELL_OK) {
        check_finite(points, ids, error);
    }
    NCELL_TRY(ncell_agree_on(group, status, points->precision, "points.precision", error));
    double least[6];
    for (int axis = 0; axis < 3; axis++) {
        least[axis] = points->count ? bounds->low[axis] : INFINITY;
        least[3 + axis] = points->count ? -bounds->high[axis] : INFINITY;
    }
    ncell_reduce(group, least, 6, MPI_DOUBLE, MPI_MIN);
    for (int axis = 0; axis < 3 && least[0] < INFINITY; axis++) {
        bounds->low[axis] = least[axis];
        bounds->high[axis] = -least[3 + axis];
    }
    return NEARCELL_OK;
}

// The first option that a search over ranks lacks, or NULL.
static const char *unsupported_in(const nearcell_options *o) {
    return o->nearest                                       ? "the nearest"
           : o->labels.batch || (unsigned)o->systems > 1    ? "batches"
           : o->labels.radii || o->rule                     ? "a radius for each point"
           : o->labels.types || o->cutoffs || o->type_count ? "types"
           : o->targets || o->index                         ? "a second set"
                                                            : nullptr;
}

static nearcell_status check_alone(const nearcell_points *points, const int64_t *ids,
                                   const nearcell_options *options, const nearcell_mpi_list *list,
                                   ncell_space *space, nearcell_error *error) {
    NCELL_TRY(ncell_check_points(points, error));
    if (!options || !list || (points->count && !ids)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "ids, options or list is NULL");
    }
    if (unsupported_in(options)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "a search over MPI does not support %s",
                          unsupported_in(options));
    }
    NCELL_TRY(ncell_check_threads(options->threads, error));
    *space = (ncell_space){points->dim, points->precision, options->radius};
    NCELL_TRY(ncell_round_radius(&space->radius, points->precision, error));
    return ncell_make_box(options->boxes, points, -1, &space->box, error);
}

typedef struct setting {
    char name[48];
    double value;
} setting;

constexpr int MOST_SETTINGS = 9;

static nearcell_status agree_on_settings(const ncell_group *group,
                                         const setting settings[MOST_SETTINGS],
                                         nearcell_error *error) {
    double first[MOST_SETTINGS];
    for (int k = 0; k < MOST_SETTINGS; k++) {
        first[k] = settings[k].value;
    }
    MPI_Bcast(first, MOST_SETTINGS, MPI_DOUBLE, 0, group->comm);
    nearcell_status status = NEARCELL_OK;
    for (int k = 0; k < MOST_SETTINGS && status == NEARCELL_OK; k++) {
        if (settings[k].value != first[k]) {
            status = NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "%.47s is %.17g, but %.17g on rank 0",
                                settings[k].name, settings[k].value, first[k]);
        }
    }
    return ncell_agree(group, status, error);
}

// The vector of an open axis is 0 here, and that of a periodic one never is.
nearcell_status ncell_agree_on_box(const ncell_group *group, const ncell_box *box,
                                   nearcell_error *error) {
    setting settings[MOST_SETTINGS];
    for (int k = 0; k < MOST_SETTINGS; k++) {
        settings[k].value = box->given[k / 3][k % 3];
        snprintf(settings[k].name, sizeof settings[k].name, "the box's periodic vectors[%d][%d]",
                 k / 3, k % 3);
    }
    return agree_on_settings(group, settings, error);
}

nearcell_status ncell_pose(nearcell_mpi *mpi, const nearcell_points *points, const int64_t *ids,
                           const nearcell_options *options, const nearcell_mpi_list *list,
                           ncell_space *space, nearcell_error *error) {
    const nearcell_status status = check_alone(points, ids, options, list, space, error);
    NCELL_TRY(ncell_survey_points(&mpi->group, status, points, ids, status ? 0 : options->threads,
                                  &space->bounds, error));
    NCELL_TRY(status);
    const setting settings[MOST_SETTINGS] = {
        {"the radius", space->radius},
        {"options.half", options->half},
        {"options.strict", options->strict},
        {"options.exclude_coincident", options->exclude_coincident},
        {"options.distances", options->distances},
        {"options.vectors", options->vectors},
        {"options.shifts", options->shifts},
        {"options.sort", options->sort}};
    NCELL_TRY(agree_on_settings(&mpi->group, settings, error));
    return ncell_agree_on_box(&mpi->group, &space->box, error);
}
