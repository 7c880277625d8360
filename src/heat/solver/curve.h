// A property of a material as a table against temperature, however it was given.
#ifndef NCELL_HEAT_SOLVER_CURVE_H
#define NCELL_HEAT_SOLVER_CURVE_H

#include "heat/scene/check.h"

typedef struct ncell_knot {
    double temperature, value;
} ncell_knot;

// Straight between knots, and level beyond the ends.
typedef struct ncell_curve {
    ncell_knot *knots;
    int count, capacity;
    double low, high; // the temperatures between which it holds
} ncell_curve;

typedef struct ncell_curve_source {
    const nearcell_curve *given;
    double constant; // if that is empty
    const char *name;
    double start; // a temperature at which it must hold
    double absolute_zero;
} ncell_curve_source;

static inline bool ncell_has_curve(const nearcell_curve *curve) {
    return curve->count || curve->function;
}

// The knots must be freed even if this fails.
nearcell_status ncell_make_curve(ncell_curve_source source, ncell_curve *curve,
                                 const ncell_title *owner, nearcell_error *error);

// Just above a temperature, as there may be a jump at it. `slope` may be NULL.
double ncell_curve_at(const ncell_curve *curve, double temperature, double *slope);

#endif
