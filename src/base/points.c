// Views of the caller's points, their checks and their bounding box.
#include "base/points.h"
#include "base/parallel.h"
#include "base/status.h"
#include "base/util.h"

#include <math.h>

static nearcell_points interleaved(const void *xyz, int64_t count, int dim,
                                   nearcell_precision precision) {
    const ptrdiff_t size = (ptrdiff_t)ncell_real_size(precision);
    nearcell_points points = {{nullptr}, dim * size, count, dim, precision};
    for (int axis = 0; xyz && axis < dim && axis < 3; axis++) {
        points.axis[axis] = (const char *)xyz + axis * size;
    }
    return points;
}

nearcell_points nearcell_points_float(const float *xyz, int64_t count, int dim) {
    return interleaved(xyz, count, dim, NEARCELL_FLOAT);
}

nearcell_points nearcell_points_double(const double *xyz, int64_t count, int dim) {
    return interleaved(xyz, count, dim, NEARCELL_DOUBLE);
}

nearcell_status ncell_check_points(const nearcell_points *points, nearcell_error *error) {
    const nearcell_status bad = NEARCELL_BAD_ARGUMENT;
    if (!points) {
        return NCELL_FAIL(error, bad, "points is NULL");
    }
    if (points->dim < 1 || points->dim > 3) {
        return NCELL_FAIL(error, bad, "points.dim is %d; it must be 1, 2 or 3", points->dim);
    }
    if (points->precision != NEARCELL_FLOAT && points->precision != NEARCELL_DOUBLE) {
        return NCELL_FAIL(error, bad, "points.precision must be NEARCELL_FLOAT or NEARCELL_DOUBLE");
    }
    if (points->count < 0 || points->count > NEARCELL_MAX_POINTS) {
        return NCELL_FAIL(error, bad, "points.count is %lld; it must be from 0 to %d",
                          (long long)points->count, NEARCELL_MAX_POINTS);
    }
    for (int axis = 0; axis < points->dim; axis++) {
        if (points->count > 0 && !points->axis[axis]) {
            return NCELL_FAIL(error, bad, "points.axis[%d] is NULL", axis);
        }
    }
    // Catches a stride that was left unset, or counted in numbers.
    const ptrdiff_t size = (ptrdiff_t)ncell_real_size(points->precision);
    if (points->count > 1 && points->stride < size && points->stride > -size) {
        return NCELL_FAIL(error, bad,
                          "points.stride is %td, less than one number; give it in bytes",
                          points->stride);
    }
    return NEARCELL_OK;
}

nearcell_status ncell_round_radius(double *radius, nearcell_precision precision,
                                   nearcell_error *error) {
    if (!(*radius > 0 && isfinite(*radius))) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "the radius is %g; it must be positive and finite", *radius);
    }
    const double rounded = precision == NEARCELL_FLOAT ? (float)*radius : *radius;
    if (rounded == 0 || isinf(rounded)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "the radius %g is outside the range of float, the points' precision",
                          *radius);
    }
    *radius = rounded;
    return NEARCELL_OK;
}

nearcell_status ncell_refuse_coordinate(const char *name, int64_t point, int axis, double value,
                                        nearcell_error *error) {
    return NCELL_FAIL(error, NEARCELL_BAD_DATA, "%s %lld has %c = %g; coordinates must be finite",
                      name, (long long)point, "xyz"[axis], isnan(value) ? NAN : value);
}

nearcell_status ncell_check_alike(const nearcell_points *queries, int dim,
                                  nearcell_precision precision, nearcell_error *error) {
    return queries->dim == dim && queries->precision == precision
               ? NEARCELL_OK
               : NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                            "the queries must have the dimensions and the precision of the points");
}

constexpr int MOST_PARTS = 64;

typedef struct bounds_job {
    const nearcell_points *points;
    ncell_bounds parts[MOST_PARTS];
} bounds_job;

static void include(ncell_bounds *bounds, int axis, double low, double high) {
    bounds->low[axis] = low < bounds->low[axis] ? low : bounds->low[axis];
    bounds->high[axis] = high > bounds->high[axis] ? high : bounds->high[axis];
}

#define NCELL_TEMPLATE "base/bounds.inl"
#include "base/both_precisions.inl"

NCELL_SPECIALISE nearcell_status bound_part(bounds_job *job, ncell_task task,
                                            nearcell_precision precision) {
    nearcell_points points = *job->points;
    points.precision = precision;
    ncell_bounds bounds = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    double poison[3] = {}; // x * 0 is NaN unless x is finite
    if (ncell_is_packed(&points)) {
        task.begin = (precision == NEARCELL_FLOAT ? bound_packed_float : bound_packed_double)(
            &points, task, &bounds, poison);
    }
    for (int64_t point = task.begin; point < task.end; point++) {
        for (int axis = 0; axis < 3; axis++) {
            const double x = ncell_coordinate(&points, axis, point);
            include(&bounds, axis, x, x);
            poison[axis] += x * 0;
        }
    }
    job->parts[task.number] = bounds;
    return poison[0] + poison[1] + poison[2] == 0 ? NEARCELL_OK : NEARCELL_BAD_DATA;
}

static nearcell_status bound_task(void *context, ncell_task task) {
    bounds_job *job = context;
    return job->points->precision == NEARCELL_FLOAT ? bound_part(job, task, NEARCELL_FLOAT)
                                                    : bound_part(job, task, NEARCELL_DOUBLE);
}

static nearcell_status name_bad_point(const nearcell_points *points, nearcell_error *error) {
    for (int64_t point = 0; point < points->count; point++) {
        for (int axis = 0; axis < points->dim; axis++) {
            const double x = ncell_coordinate(points, axis, point);
            if (!isfinite(x)) {
                return ncell_refuse_coordinate("point", point, axis, x, error);
            }
        }
    }
    return NCELL_FAIL(error, NEARCELL_BAD_DATA, "the points changed during the call");
}

nearcell_status ncell_find_bounds(const nearcell_points *points, int threads, ncell_bounds *bounds,
                                  nearcell_error *error) {
    *bounds = (ncell_bounds){};
    if (points->count == 0) {
        return NEARCELL_OK;
    }
    bounds_job job;
    job.points = points;
    const int parts =
        (int)ncell_min(ncell_threads_for(threads, points->count, NCELL_LIGHT_GRAIN), MOST_PARTS);
    if (ncell_parallel_for(parts, points->count, parts, bound_task, &job) != NEARCELL_OK) {
        return name_bad_point(points, error);
    }
    *bounds = job.parts[0];
    for (int part = 1; part < parts; part++) {
        for (int axis = 0; axis < 3; axis++) {
            include(bounds, axis, job.parts[part].low[axis], job.parts[part].high[axis]);
        }
    }
    return NEARCELL_OK;
}
