// dT/dt for the caller's own particles, with no links kept.
#include "base/memory.h"
#include "base/parallel.h"
#include "base/points.h"
#include "base/util.h"
#include "heat/geometry/periodic.h"
#include "heat/links/batch.h"
#include "heat/scene/check.h"

#include <stdlib.h>

enum { MASS, DENSITY, SPECIFIC_HEAT, CONDUCTIVITY, SMOOTHING_LENGTH, TEMPERATURE, PROPERTIES };

// All that a pair needs of a particle, in one cache line.
typedef struct record {
    alignas(NCELL_CACHE_LINE) ncell_end end;
    double temperature;
} record;

// Of a fixed share of the particles, so that sums do not depend on the threads.
constexpr int SHARES = 64;
typedef struct summary {
    double widest, smoothing;
    int64_t bad_point;
    int bad_property;
} summary;

typedef struct job {
    const nearcell_points *points;
    nearcell_property properties[PROPERTIES];
    ncell_kernel kernel;
    record *records;
    double *rates;
    summary summaries[SHARES];
    double kappa;
    ncell_conductor *conduct;
    const nearcell_box *box;
} job;

static double property_at(const job *j, int property, int64_t point) {
    const nearcell_property *p = &j->properties[property];
    return p->first
               ? ncell_load_real((const char *)p->first + point * p->stride, j->points->precision)
               : p->constant;
}

static ncell_quantity kind_of(int property) {
    return property == TEMPERATURE ? NCELL_FINITE : NCELL_POSITIVE;
}

static nearcell_status copy_particles(void *context, ncell_task task) {
    job *j = context;
    const int dim = j->kernel.dim;
    summary s = {0, 0, -1, 0};
    for (int64_t point = task.begin; point < task.end && s.bad_point < 0; point++) {
        double values[PROPERTIES];
        for (int k = PROPERTIES - 1; k >= 0; k--) {
            values[k] = property_at(j, k, point);
            if (!(values[k] > 0 && values[k] < INFINITY) &&
                ncell_objection(kind_of(k), values[k])) {
                s = (summary){0, 0, point, k};
            }
        }
        const double h = values[SMOOTHING_LENGTH];
        const ncell_vector position = {{ncell_coordinate(j->points, 0, point),
                                        ncell_coordinate(j->points, 1, point),
                                        ncell_coordinate(j->points, 2, point)}};
        const ncell_end end = {position, ncell_width_of(j->kernel, h, 1),
                               values[MASS] / values[DENSITY], values[CONDUCTIVITY]};
        j->records[point] = (record){end, values[TEMPERATURE]};
        s.widest = ncell_most(s.widest, h);
        s.smoothing += ncell_cube(h, dim) / end.volume;
    }
    j->summaries[task.number] = s;
    return NEARCELL_OK;
}

static bool visit_row(void *context, int32_t point, const nearcell_row *row, int) {
    const job *j = context;
    const record own = j->records[point];
    double watts = 0;
    for (int64_t first = 0; first < row->count; first += NCELL_BATCH) {
        const int count = (int)ncell_min(row->count - first, NCELL_BATCH);
        ncell_batch batch;
        double rise[NCELL_BATCH];
        for (int k = 0; k < count; k++) {
            const record *other = &j->records[row->indices[first + k]];
            ncell_vector offset = ncell_minus(other->end.position, own.end.position);
            if (row->shifts) {
                offset =
                    ncell_plus(offset, ncell_entry_of(row, first + k, j->box, j->kernel.dim).shift);
            }
            ncell_set_end(&batch, k, offset, &other->end);
            rise[k] = other->temperature - own.temperature;
        }
        j->conduct(j->kernel, &own.end, &batch, count);
        for (int k = 0; k < count; k++) {
            watts += batch.conductance[k] * rise[k];
        }
    }
    j->rates[point] =
        watts / (j->kappa * property_at(j, MASS, point) * property_at(j, SPECIFIC_HEAT, point));
    return true;
}

static nearcell_status find_rates(job *j, nearcell_search *search,
                                  const nearcell_heat_options *options, nearcell_error *error) {
    static const char *const names[PROPERTIES] = {
        "mass", "density", "specific_heat", "conductivity", "smoothing_length", "temperature"};
    const int64_t count = j->points->count;
    NCELL_TRY(ncell_choose_conductor(&j->conduct, error));
    const int shares = (int)ncell_clamp(count / NCELL_LIGHT_GRAIN, 1, SHARES);
    ncell_parallel_for(ncell_threads_for(options->threads, shares, 1), count, shares,
                       copy_particles, j);
    double widest = 0;
    double smoothing = 0;
    for (const summary *s = j->summaries; s < j->summaries + shares; s++) {
        if (s->bad_point >= 0) {
            const double value = property_at(j, s->bad_property, s->bad_point);
            return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                              "the %s of particle %lld is %g; it must be %s",
                              names[s->bad_property], (long long)s->bad_point, value,
                              ncell_objection(kind_of(s->bad_property), value));
        }
        widest = ncell_most(widest, s->widest);
        smoothing += s->smoothing / (double)count;
    }
    smoothing = ncell_side(smoothing, j->kernel.dim);
    if (!options->uncorrected && !(smoothing >= NCELL_LEAST_SMOOTHING)) {
        return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                          "smoothing_length is %.3g times the width that mass and density give a "
                          "particle, and must be at least %g times that",
                          smoothing, NCELL_LEAST_SMOOTHING);
    }
    j->kappa = options->uncorrected ? 1 : ncell_kappa(j->kernel, smoothing);
    nearcell_options reach = NEARCELL_OPTIONS(2 * widest);
    reach.threads = options->threads;
    reach.progress = options->progress;
    ncell_search_images(&reach, j->box);
    return nearcell_search_visit(search, j->points, &reach, visit_row, j, error);
}

nearcell_status nearcell_heat_rates(nearcell_search *search, const nearcell_particles *particles,
                                    const nearcell_heat_options *options, double *rates,
                                    nearcell_error *error) {
    static const nearcell_heat_options defaults = {};
    options = options ? options : &defaults;
    if (!particles || (!rates && particles->points.count > 0)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "particles or rates is NULL");
    }
    NCELL_TRY(ncell_check_points(&particles->points, error));
    NCELL_TRY(ncell_check_heat_options(options, error));
    const nearcell_particles *p = particles;
    if (p->points.count == 0) {
        return NEARCELL_OK;
    }
    job j = {&p->points,
             {p->mass, p->density, p->specific_heat, p->conductivity, p->smoothing_length,
              p->temperature},
             {options->kernel, p->points.dim},
             .records = ncell_allocate(p->points.count, sizeof *j.records),
             .rates = rates,
             .box = p->box};
    const nearcell_status status =
        j.records ? find_rates(&j, search, options, error)
                  : ncell_explain(NEARCELL_OUT_OF_MEMORY, p->points.count, error);
    free(j.records);
    return status;
}
