// A model's value, sampled at the points where the solver needs it.
#ifndef NCELL_HEAT_SOLVER_FIELD_H
#define NCELL_HEAT_SOLVER_FIELD_H

#include "heat/scene/check.h"
#include "heat/scene/particles.h"

// A value over a period. Over an instant, only the end is set.
enum { NCELL_START, NCELL_END, NCELL_MEAN };
typedef struct ncell_course {
    double at[3];
} ncell_course;

// Weights for a course. The start has what these leave of 1.
typedef struct ncell_blend {
    double end, mean;
} ncell_blend;

static inline double ncell_blended(const ncell_course *course, ncell_blend blend) {
    return (1 - blend.end - blend.mean) * course->at[NCELL_START] +
           blend.end * course->at[NCELL_END] + blend.mean * course->at[NCELL_MEAN];
}

typedef struct ncell_field {
    nearcell_value value;
    const char *name;
    ncell_quantity kind;
    double *each;          // for each point; NULL if all are alike
    double uniform;        // in its place
    double peak;           // the largest magnitude in the period in hand
    ncell_course *courses; // of each, or of the uniform value; NULL if it ignores time
} ncell_field;

static inline ncell_field ncell_field_of(nearcell_value value, const char *name,
                                         ncell_quantity kind) {
    value.ignores_position |= !value.function;
    value.ignores_time |= !value.function;
    return (ncell_field){value, name, kind, nullptr, 0, 0, nullptr};
}

NCELL_SHARED double ncell_field_at(const ncell_field *field, int32_t point) {
    return field->each ? field->each[point] : field->uniform;
}

// Where functions are called. It is rounded to a decimal far finer than the spacing, so that a face
// at 0.1 passes the test x >= 0.1.
ncell_vector ncell_formula_position(const ncell_lattice *lattice, ncell_vector position);

static inline double ncell_evaluate(const nearcell_value *value, ncell_vector world, double time) {
    return value->function ? value->function(value->context, world.at, time) : value->constant;
}

// With no function, it holds everywhere.
static inline bool ncell_holds_at(const nearcell_value *where, const ncell_lattice *lattice,
                                  ncell_vector position) {
    return !where->function ||
           fabs(ncell_evaluate(where, ncell_formula_position(lattice, position), 0)) > 0;
}

// A flux or power that varies in space alone is sampled just once, and so can be sampled finely.
static inline bool ncell_is_a_pattern(const nearcell_value *value) {
    return value->function && value->ignores_time && !value->ignores_position;
}

// From `start` to `end`. The two are equal for an instant.
typedef struct ncell_period {
    double start, end;
} ncell_period;

// The value at one point and time. One that the field may not have is refused.
nearcell_status ncell_sample(ncell_field *field, ncell_vector world, double time, double *value,
                             const ncell_title *owner, nearcell_error *error);

// The longest time between two looks at a value that has no resolution.
typedef struct ncell_grain {
    double varied, uniform; // in space; the second are far cheaper
} ncell_grain;

// Completes a course whose start is set.
nearcell_status ncell_follow(ncell_field *field, ncell_vector world, ncell_period period,
                             ncell_grain grain, ncell_course *course, const ncell_title *owner,
                             nearcell_error *error);

#endif
