// Means over time. Taking a value at the start of each step would miss a short pulse of heat, or
// stretch it to the whole step.
#include "heat/solver/field.h"

// A value that is the same everywhere is cheap, and gets a closer look.
constexpr int UNIFORM_PANELS = 16;
constexpr int DEEPEST = 30;
constexpr int MOST_CALLS = 4096;

ncell_vector ncell_formula_position(const ncell_lattice *lattice, ncell_vector position) {
    ncell_vector world = ncell_to_world(lattice, ncell_wrap(lattice->period, position));
    for (int axis = 0; axis < lattice->dim; axis++) {
        world.at[axis] = rint(world.at[axis] * lattice->decimals) / lattice->decimals + 0.0;
    }
    return world;
}

typedef struct integral {
    ncell_field *field;
    ncell_vector world;
    int calls;
    const char *objection; // to the first value that was wrong
    double wrong_value, wrong_time;
} integral;

static double call(integral *job, double time) {
    ncell_field *field = job->field;
    const double value = ncell_evaluate(&field->value, job->world, time);
    job->calls++;
    if (!job->objection) {
        job->objection = ncell_objection(field->kind, value);
        job->wrong_value = value;
        job->wrong_time = time;
    }
    field->peak = ncell_most(fabs(value), field->peak);
    return value;
}

// Simpson's rule, on halves wherever the value is not nearly straight.
static double mean_over(integral *job, ncell_period period, double first, double last, int depth) {
    const double straight = 1e-3;
    const double time = (period.start + period.end) / 2;
    const double middle = call(job, time);
    const double bend = first + last - 2 * middle;
    if (fabs(bend) <= straight * job->field->peak || job->objection || depth == DEEPEST ||
        job->calls > MOST_CALLS) {
        return middle + bend / 6;
    }
    const double before =
        mean_over(job, (ncell_period){period.start, time}, first, middle, depth + 1);
    return (before + mean_over(job, (ncell_period){time, period.end}, middle, last, depth + 1)) / 2;
}

static nearcell_status judge(const integral *job, const ncell_title *owner, nearcell_error *error) {
    const ncell_field *field = job->field;
    const ncell_vector world = job->world;
    if (!job->objection) {
        return NEARCELL_OK;
    }
    char where[100] = "";
    char when[40] = "";
    if (!field->value.ignores_position) {
        snprintf(where, sizeof where, " at (%g, %g, %g)", world.at[0], world.at[1], world.at[2]);
    }
    if (!field->value.ignores_time) {
        snprintf(when, sizeof when, " when t = %g", job->wrong_time);
    }
    return NCELL_REFUSE(error, *owner, ": %s is %g%s%s; it must be %s", field->name,
                        isnan(job->wrong_value) ? NAN : job->wrong_value, where, when,
                        job->objection);
}

nearcell_status ncell_follow(ncell_field *field, ncell_vector world, ncell_period period,
                             ncell_grain grain, ncell_course *course, const ncell_title *owner,
                             nearcell_error *error) {
    integral job = {.field = field, .world = world};
    const double span = period.end - period.start;
    const double usual = field->value.ignores_position ? grain.uniform : grain.varied;
    const double wanted =
        span / (2 * (field->value.resolution > 0 ? field->value.resolution : usual));
    const int panels = (int)ncell_least(
        ceil(ncell_most(wanted, field->value.ignores_position ? UNIFORM_PANELS : 1)), 1e9);
    const double width = span / panels;
    double first = course->at[NCELL_START];
    double sum = 0;
    for (int k = 1; k <= panels; k++) {
        const double end = period.end - (panels - k) * width;
        const double last = call(&job, end);
        job.calls = 0;
        sum += mean_over(&job, (ncell_period){ncell_most(end - width, period.start), end}, first,
                         last, 0);
        first = last;
    }
    course->at[NCELL_END] = first;
    course->at[NCELL_MEAN] = sum / panels;
    return judge(&job, owner, error);
}

nearcell_status ncell_sample(ncell_field *field, ncell_vector world, double time, double *value,
                             const ncell_title *owner, nearcell_error *error) {
    integral job = {.field = field, .world = world};
    *value = call(&job, time);
    return judge(&job, owner, error);
}
