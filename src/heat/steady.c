// The steady state. Each round finds the true flows, and corrects the temperatures by a linear
// network that stands for them.
//
// Without bridges, the network is the exact derivative in the potentials, so this is Newton's
// method even where conductivity changes. With them, it has the present conductivities, corrects
// the temperatures, and is relaxed by Aitken's rule.
#include "base/memory.h"
#include "heat/multigrid.h"
#include "heat/solver.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_TOLERANCE 1e-9

// The network is only near the truth, so it is solved only to this share of its answer.
#define NONLINEAR_SHARE 1e-3

enum { MOST_ROUNDS = 200, MOST_ITERATIONS = 1000 };

typedef struct settling {
    nearcell_heat *heat;
    const nearcell_progress *progress;
    nearcell_error *error;
    ncell_values *values;
    int measure; // that is corrected
    bool radiates;
    ncell_level level;
    double *scale, *grouped_scale, *extra, *last_change; // only with bridges
    double relaxation;
    double first_error, goal, fraction;
    int64_t sweeps;
} settling;

static void flow_chunk(void *context, ncell_rows rows) {
    const settling *s = context;
    double *r = s->level.r + rows.first;
    _Alignas(NCELL_CACHE_LINE) double flow[NCELL_CHUNK];
    ncell_flow(s->heat, s->values, rows, flow, (const double *[]){r, r});
    memcpy(r, flow, (size_t)rows.count * sizeof *r);
}

static void linearise_chunk(void *context, ncell_rows rows) {
    const settling *s = context;
    const nearcell_heat *heat = s->heat;
    const double *temperature = s->values->as[NCELL_DEGREES];
    double *anchor = s->level.network.anchor;
    memset(anchor + rows.first, 0, (size_t)rows.count * sizeof *anchor);
    for (const ncell_exchange *e = heat->exchanges; e < heat->exchanges + heat->boundary_count;
         e++) {
        for (int32_t k = e->chunk_start[rows.chunk]; k < e->chunk_start[rows.chunk + 1]; k++) {
            anchor[e->slot[k]] +=
                ncell_contact_slope(e, k, temperature[e->slot[k]]) / heat->link_unit;
        }
    }
    int hint = 0;
    for (int32_t slot = rows.first; s->scale && slot < rows.first + rows.count; slot++) {
        const double conduction =
            ncell_mean_conduction(&heat->laws[heat->particles.material[slot]], temperature[slot],
                                  temperature[slot], &hint);
        anchor[slot] *= conduction;
        s->scale[slot] = sqrt(conduction);
    }
}

static nearcell_status linearise(settling *s, bool first) {
    const nearcell_heat *heat = s->heat;
    ncell_sweep(heat, linearise_chunk, s);
    ncell_bridge_reader reader = {
        heat->laws, heat->particles.material, s->values->as[NCELL_DEGREES], {0}};
    for (int64_t k = 0; k < heat->bridges.count; k++) {
        const ncell_bridge *bridge = &heat->bridges.all[k];
        s->extra[k] = bridge->weight * (ncell_bridge_conduction(&reader, bridge) -
                                        s->scale[bridge->slot] * s->scale[bridge->other]);
    }
    // The coarser networks only precondition, so they need to be no more than roughly right.
    bool regroup = first;
    for (int32_t slot = 0; s->scale && !regroup && slot < heat->particles.count; slot++) {
        regroup = fabs(s->scale[slot] - s->grouped_scale[slot]) > 0.25 * s->scale[slot];
    }
    if (regroup && s->scale) {
        memcpy(s->grouped_scale, s->scale, (size_t)heat->particles.count * sizeof *s->scale);
    }
    NCELL_TRY(ncell_refresh_levels(&s->level, regroup, s->error));
    const int32_t slot = ncell_find_floating(&s->level);
    if (slot < 0) {
        return NEARCELL_OK;
    }
    const ncell_vector at = ncell_formula_position(&heat->lattice, heat->particles.position[slot]);
    return NCELL_REFUSE(s->error, heat->body_titles[heat->particles.body[slot]],
                        " has no steady state: nothing fixes the temperature of the solid at "
                        "(%g, %g, %g). Give it, or a body that it touches, a boundary with a "
                        "temperature, convection or radiation",
                        at.at[0], at.at[1], at.at[2]);
}

static nearcell_status watch(void *context, double error) {
    settling *s = context;
    s->first_error = ncell_most(s->first_error, error);
    const double gone = log(s->first_error / error) / log(s->first_error / s->goal);
    s->fraction = gone > s->fraction ? ncell_least(gone, 1) : s->fraction;
    return ncell_report(s->progress, s->fraction);
}

static void relax(settling *s, bool first) {
    const double *change = s->level.x;
    double along = 0;
    double square = 0;
    for (int32_t slot = 0; slot < s->level.count; slot++) {
        const double difference = change[slot] - s->last_change[slot];
        along += s->last_change[slot] * difference;
        square += difference * difference;
        s->last_change[slot] = change[slot];
    }
    const double aitken = first || !(along < 0) ? 1 : -s->relaxation * along / square;
    s->relaxation = ncell_least(ncell_most(aitken, 0.02), 1.5);
}

typedef struct correction {
    const settling *settling;
    double share;
} correction;

static void correct_chunk(void *context, ncell_rows rows) {
    const settling *s = ((const correction *)context)->settling;
    const double share = ((const correction *)context)->share;
    double *values = s->values->as[s->measure];
    for (int32_t slot = rows.first; slot < rows.first + rows.count; slot++) {
        values[slot] += share * s->level.x[slot];
    }
    ncell_complete(s->heat, s->values, s->measure, rows);
}

static ncell_interval range_of(const double *values, int32_t count) {
    ncell_interval range = {INFINITY, -INFINITY};
    for (int32_t slot = 0; slot < count; slot++) {
        range = (ncell_interval){ncell_least(range.low, values[slot]),
                                 ncell_most(range.high, values[slot])};
    }
    return range;
}

// From a cold start, the tangent to the fourth power would overshoot by orders of magnitude.
static double share_to_take(const settling *s, double kelvin) {
    const double rise = s->radiates ? range_of(s->level.x, s->level.count).high : 0;
    return rise * s->relaxation > 2 * kelvin ? 2 * kelvin / rise : s->relaxation;
}

static nearcell_status iterate(settling *s) {
    nearcell_heat *heat = s->heat;
    const double tolerance = heat->tolerance > 0 ? heat->tolerance : DEFAULT_TOLERANCE;
    const bool linear = !s->radiates && heat->conducts_alike;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const ncell_interval range = range_of(s->values->as[s->measure], s->level.count);
        const double kelvin = ncell_most(fabs(range.high - heat->absolute_zero), 1);
        NCELL_TRY(isfinite(range.high - range.low)
                      ? NEARCELL_OK
                      : ncell_refuse_overflow(heat->clock.time, s->error));
        NCELL_TRY(round == 0 || !linear ? linearise(s, round == 0) : NEARCELL_OK);
        ncell_sweep(heat, flow_chunk, s);
        // Rounding sets a limit, where the temperatures are all but equal.
        s->goal = ncell_most(tolerance * (range.high - range.low), 1e-13 * kelvin);
        const ncell_goal goal = {s->goal, linear ? tolerance / 2 : NONLINEAR_SHARE, watch, s};
        int iterations = 0;
        NCELL_TRY(ncell_solve_network(&s->level, &goal, MOST_ITERATIONS, &iterations));
        s->sweeps += iterations + 1;
        if (iterations == 0) {
            return NEARCELL_OK;
        }
        if (s->scale) {
            relax(s, round == 0);
        }
        ncell_sweep(heat, correct_chunk, &(correction){s, share_to_take(s, kelvin)});
    }
    NCELL_TRY(ncell_check_extremes(heat, s->values, ncell_find_extremes(heat), s->error));
    return NCELL_FAIL(
        s->error, NEARCELL_BAD_DATA,
        "no steady state was found in %d rounds; there may be none, as when more heat "
        "is taken out than can come in. A run in time will show",
        MOST_ROUNDS);
}

static nearcell_status settle(settling *s) {
    nearcell_heat *heat = s->heat;
    const int32_t count = heat->particles.count;
    if (heat->bridges.count) {
        s->measure = NCELL_DEGREES;
        s->scale = ncell_new_values(count);
        s->grouped_scale = ncell_new_values(count);
        s->last_change = ncell_new_values(count);
        s->extra = ncell_allocate(heat->bridges.count, sizeof *s->extra);
        NCELL_TRY(s->scale && s->grouped_scale && s->last_change && s->extra
                      ? NEARCELL_OK
                      : NEARCELL_OUT_OF_MEMORY);
    }
    NCELL_TRY(ncell_open_level(
        &s->level, (ncell_network){&heat->matrix, NULL, s->scale, &heat->bridges, s->extra},
        heat->threads));
    for (int k = 0; k < NCELL_MEASURES; k++) {
        memcpy(s->values->as[k], heat->now.as[k], (size_t)count * sizeof(double));
    }
    for (int k = 0; k < heat->boundary_count; k++) {
        s->radiates |= heat->exchanges[k].radiates;
    }
    NCELL_TRY(ncell_observe(heat, s->error)); // which sets the forcing
    NCELL_TRY(iterate(s));

    const double zero = heat->absolute_zero;
    const ncell_interval range = range_of(s->values->as[NCELL_DEGREES], count);
    if (range.low < zero - 1e-6 * ncell_most(range.high - zero, 1)) {
        return NCELL_FAIL(s->error, NEARCELL_BAD_DATA,
                          "there is no steady state above absolute zero; more heat is taken out "
                          "than can come in");
    }
    const double stored = heat->state.stored;
    nearcell_heat_clock clock = heat->clock;
    clock.sweeps += s->sweeps;
    NCELL_TRY(ncell_take_up(heat, NCELL_DEGREES, clock, s->error));
    ncell_add(heat->clock.supplied, heat->state.stored - stored);
    heat->state.supplied = heat->clock.supplied[0] + heat->clock.supplied[1];
    return NEARCELL_OK;
}

nearcell_status nearcell_heat_steady(nearcell_heat *heat, const nearcell_progress *progress,
                                     nearcell_error *error) {
    if (!heat) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "heat is NULL");
    }
    settling s = {heat, progress, error, &heat->stages[0], NCELL_POTENTIAL, .relaxation = 1};
    const nearcell_status status = settle(&s);
    ncell_free_level(&s.level);
    ncell_delete_values(s.scale);
    ncell_delete_values(s.grouped_scale);
    ncell_delete_values(s.last_change);
    free(s.extra);
    return ncell_explain(status, heat->particles.count, error);
}
