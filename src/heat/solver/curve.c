// Checks tables, and makes them from functions.
#include "heat/solver/curve.h"
#include "heat/geometry/vector.h"

#include <stdlib.h>

constexpr int MOST_KNOTS = 1 << 17;

// A function is followed to this relative error, between these multiples of its first value.
static constexpr double FIDELITY = 1e-5;
static constexpr double LEAST = 1e-12;
static constexpr double MOST = 1e15;
static constexpr double HOTTEST = 1e9;

static nearcell_status add_knot(ncell_curve *curve, ncell_knot knot) {
    if (curve->count == curve->capacity) {
        curve->capacity = 2 * curve->capacity + 8;
        ncell_knot *grown = realloc(curve->knots, (size_t)curve->capacity * sizeof *grown);
        if (!grown) {
            return NEARCELL_OUT_OF_MEMORY;
        }
        curve->knots = grown;
    }
    curve->knots[curve->count++] = knot;
    return NEARCELL_OK;
}

static nearcell_status copy_table(ncell_curve_source source, ncell_curve *curve,
                                  const ncell_title *owner, nearcell_error *error) {
    const nearcell_curve *table = source.given;
    if (table->count < 0 || table->count > MOST_KNOTS || !table->temperatures || !table->values) {
        return NCELL_REFUSE(error, *owner, ": the table of %s needs both columns, and 1 to %d rows",
                            source.name, MOST_KNOTS);
    }
    for (int k = 0; k < table->count; k++) {
        const ncell_knot knot = {table->temperatures[k], table->values[k]};
        const char *fault =
            !isfinite(knot.temperature)                   ? "the temperature must be finite"
            : knot.temperature < source.absolute_zero     ? "that is below absolute zero"
            : ncell_objection(NCELL_POSITIVE, knot.value) ? "the value must be positive"
            : k > 0 && knot.temperature < table->temperatures[k - 1] ? "temperatures must rise"
                                                                     : nullptr;
        if (fault) {
            return NCELL_REFUSE(error, *owner, ": row %d of the table of %s has %g at T = %g; %s",
                                k + 1, source.name, knot.value, knot.temperature, fault);
        }
        NCELL_TRY(add_knot(curve, knot));
    }
    return NEARCELL_OK;
}

typedef struct tracing {
    ncell_curve_source source;
    ncell_curve *curve;
    double first; // the value at the start
    bool ended;   // the function has stopped holding
} tracing;

// NaN where the function does not hold.
static ncell_knot knot_at(const tracing *t, double temperature) {
    const double value = t->source.given->function(t->source.given->context, temperature);
    // A power of the absolute temperature may fade to 0.
    const bool holds = (value > 0 || (value == 0 && temperature == t->source.absolute_zero)) &&
                       value < MOST * t->first;
    return (ncell_knot){temperature, holds ? ncell_most(value, LEAST * t->first) : NAN};
}

// Looks closely enough to find a peak a tenth of a degree wide, as for an apparent specific heat.
static bool is_straight(const tracing *t, ncell_knot a, ncell_knot b) {
    const double kelvin = ncell_least(a.temperature, b.temperature) - t->source.absolute_zero;
    const double look = ncell_most(kelvin * (kelvin < 1e4 ? 1e-4 : 1e-2), 1e-3);
    const double span = b.temperature - a.temperature;
    const int parts = (int)ncell_most(ceil(fabs(span) / look), 3);
    for (int k = 0; k + 1 < parts; k++) {
        // From the middle, where a bend shows soonest.
        const double share = (double)((k + parts / 2 - 1) % (parts - 1) + 1) / parts;
        const double value = knot_at(t, a.temperature + share * span).value;
        if (!(fabs(a.value + share * (b.value - a.value) - value) <= FIDELITY * value)) {
            return false;
        }
    }
    return true;
}

// Adds knots from the last one to `end`.
static nearcell_status follow(tracing *t, ncell_knot end) {
    const ncell_knot last = t->curve->knots[t->curve->count - 1];
    const double finest = 1e-10 * (fabs(end.temperature) + 1);
    if (fabs(end.temperature - last.temperature) < finest || is_straight(t, last, end)) {
        t->ended = isnan(end.value) || t->curve->count >= MOST_KNOTS;
        return t->ended ? NEARCELL_OK : add_knot(t->curve, end);
    }
    NCELL_TRY(follow(t, knot_at(t, (last.temperature + end.temperature) / 2)));
    return t->ended ? NEARCELL_OK : follow(t, end);
}

static nearcell_status follow_outward(tracing *t, bool upward) {
    const double zero = t->source.absolute_zero;
    double kelvin = t->source.start - zero;
    for (t->ended = false; !t->ended && (upward ? kelvin < HOTTEST : kelvin > 0);) {
        kelvin = upward ? 2 * kelvin + 1 : kelvin > 1 ? kelvin / 2 : 0;
        NCELL_TRY(follow(t, knot_at(t, kelvin + zero)));
    }
    const double last = t->curve->knots[t->curve->count - 1].temperature;
    *(upward ? &t->curve->high : &t->curve->low) = upward || t->ended ? last : -INFINITY;
    return NEARCELL_OK;
}

static nearcell_status tabulate(ncell_curve_source source, ncell_curve *curve,
                                const ncell_title *owner, nearcell_error *error) {
    tracing t = {source, curve, source.given->function(source.given->context, source.start), false};
    if (ncell_objection(NCELL_POSITIVE, t.first)) {
        return NCELL_REFUSE(error, *owner,
                            ": %s is %g at T = %g, where its body starts; it must be positive. For "
                            "a steady state, give the body a `temperature` at which it is",
                            source.name, isnan(t.first) ? NAN : t.first, source.start);
    }
    NCELL_TRY(add_knot(curve, (ncell_knot){source.start, t.first}));
    NCELL_TRY(follow_outward(&t, false));
    for (ncell_knot *a = curve->knots, *b = a + curve->count - 1; a < b; a++, b--) {
        const ncell_knot knot = *a;
        *a = *b;
        *b = knot;
    }
    return follow_outward(&t, true);
}

nearcell_status ncell_make_curve(ncell_curve_source source, ncell_curve *curve,
                                 const ncell_title *owner, nearcell_error *error) {
    *curve = (ncell_curve){.low = -INFINITY, .high = INFINITY};
    return source.given->count      ? copy_table(source, curve, owner, error)
           : source.given->function ? tabulate(source, curve, owner, error)
                                    : add_knot(curve, (ncell_knot){source.start, source.constant});
}

double ncell_curve_at(const ncell_curve *curve, double temperature, double *slope) {
    int above = 0; // the first knot past the temperature
    for (int end = curve->count; above < end;) {
        const int middle = (above + end) / 2;
        if (curve->knots[middle].temperature <= temperature) {
            above = middle + 1;
        } else {
            end = middle;
        }
    }
    const ncell_knot a = curve->knots[above - (above > 0)];
    const ncell_knot b = curve->knots[above - (above == curve->count)];
    const double rise =
        a.value == b.value ? 0 : (b.value - a.value) / (b.temperature - a.temperature);
    if (slope) {
        *slope = rise;
    }
    return a.value + rise * (temperature - a.temperature);
}
