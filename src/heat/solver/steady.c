// The steady state. Each round finds the true flows, and corrects the temperatures by a linear
// network that stands for them.
//
// It corrects the potentials, so within a material this is Newton's method even where conductivity
// changes. The derivative of a bridge is not symmetric, unless the conduction on each side is the
// same all along the interface. So each material's unknowns are scaled by its mean there, and
// Anderson's mixing of the last few rounds makes up for the rest.
#include "base/memory.h"
#include "heat/solver/mixer.h"
#include "heat/solver/multigrid.h"
#include "heat/solver/solver.h"

#include <stdlib.h>
#include <string.h>

static constexpr double DEFAULT_TOLERANCE = 1e-9;

// The network is only near the truth, so it is solved only to this share of its answer.
static constexpr double NONLINEAR_SHARE = 1e-3;

constexpr int MOST_ROUNDS = 400;
constexpr int MOST_ITERATIONS = 1000;

typedef struct material_scale {
    double logs, weight;        // sums over its bridges
    double conduction, grouped; // their mean; and that when the rows were last grouped
} material_scale;

typedef struct settling {
    nearcell_heat *heat;
    const nearcell_progress *progress;
    nearcell_error *error;
    ncell_values *values;
    bool radiates;
    double ceiling; // on the temperatures after this round
    ncell_level level;
    // Only with bridges.
    double *scale, *extra;
    material_scale *materials;
    ncell_mixer mixer;
    double first_error, goal, fraction;
    int64_t sweeps;
} settling;

static void flow_chunk(void *context, ncell_rows rows) {
    const settling *s = context;
    double *r = s->level.r + rows.first;
    alignas(NCELL_CACHE_LINE) double flow[NCELL_CHUNK];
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
            anchor[e->slot[k]] += ncell_port_slope(e, k, temperature[e->slot[k]]) / heat->link_unit;
        }
    }
    for (int32_t slot = rows.first; s->scale && slot < rows.first + rows.count; slot++) {
        const double conduction = s->materials[heat->particles.material[slot]].conduction;
        anchor[slot] *= conduction;
        s->scale[slot] = sqrt(conduction);
    }
}

static double conduction_at(const settling *s, int32_t slot) {
    const double temperature = s->values->as[NCELL_DEGREES][slot];
    return ncell_mean_conduction(&s->heat->laws[s->heat->particles.material[slot]], temperature,
                                 temperature, &(int){});
}

// Returns whether they have changed much. The coarser networks only precondition, so they need to
// be no more than roughly right.
static bool scale_materials(settling *s) {
    const nearcell_heat *heat = s->heat;
    const int16_t *material = heat->particles.material;
    const ncell_bridge *bridges = heat->bridges.all;
    ncell_refresh_values(heat, s->values);
    for (int64_t k = 0; k < heat->bridges.count; k++) {
        material_scale *m = &s->materials[material[bridges[k].slot]];
        m->logs += bridges[k].weight * log(conduction_at(s, bridges[k].slot));
        m->weight += bridges[k].weight;
    }
    bool changed = false;
    for (material_scale *m = s->materials; m < s->materials + heat->law_count; m++) {
        double sums[2] = {m->logs, m->weight};
        ncell_sum_over(heat->team, sums, 2);
        *m = (material_scale){0, 0, sums[1] > 0 ? exp(sums[0] / sums[1]) : 1, m->grouped};
        changed |= fabs(m->conduction - m->grouped) > 0.4 * m->conduction;
    }
    for (int k = 0; changed && k < heat->law_count; k++) {
        s->materials[k].grouped = s->materials[k].conduction;
    }
    ncell_bridge_reader reader = {heat->laws, material, s->values->as[NCELL_DEGREES], {0}};
    for (int64_t k = 0; k < heat->bridges.count; k++) {
        const ncell_bridge *b = &bridges[k];
        const double scaled = sqrt(s->materials[material[b->slot]].conduction *
                                   s->materials[material[b->other]].conduction);
        const double own = sqrt(conduction_at(s, b->slot) * conduction_at(s, b->other));
        s->extra[k] = b->weight * scaled * (ncell_bridge_conduction(&reader, b) / own - 1);
    }
    return changed;
}

static nearcell_status linearise(settling *s, bool first) {
    const nearcell_heat *heat = s->heat;
    const bool regroup = (s->scale && scale_materials(s)) || first;
    ncell_sweep(heat, linearise_chunk, s);
    if (s->scale) {
        ncell_refresh(&heat->fringe, s->scale, sizeof *s->scale);
    }
    NCELL_TRY(ncell_refresh_levels(&s->level, regroup, s->error));
    const int32_t slot = ncell_find_floating(&s->level);
    if (slot < 0) {
        return ncell_meet(heat->team, s->error);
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
    if (!isfinite(error)) {
        return ncell_refuse_overflow(s->heat->clock.time, s->error);
    }
    s->first_error = ncell_most(s->first_error, error);
    const double gone = log(s->first_error / error) / log(s->first_error / s->goal);
    s->fraction = gone > s->fraction ? ncell_least(gone, 1) : s->fraction;
    NCELL_TRY(ncell_report(s->progress, s->fraction));
    return ncell_meet(s->heat->team, s->error);
}

// A tangent may overshoot by orders of magnitude: to the fourth power from a cold start, or across
// a bridge. Nor can the iteration come back from where a formula has ended.
static double restrain(const settling *s, int32_t slot, double target, int *hint) {
    const ncell_law *law = &s->heat->laws[s->heat->particles.material[slot]];
    const double now = s->values->as[NCELL_DEGREES][slot];
    const double highest = ncell_least(s->ceiling, (now + law->high) / 2);
    const double lowest = (now + ncell_most(law->low, s->heat->absolute_zero)) / 2;
    return ncell_least(
        ncell_most(target, ncell_warmth_of(law, NCELL_DEGREES, lowest, hint).as[NCELL_POTENTIAL]),
        ncell_warmth_of(law, NCELL_DEGREES, highest, hint).as[NCELL_POTENTIAL]);
}

static void correct_chunk(void *context, ncell_rows rows) {
    const settling *s = context;
    double *values = s->values->as[NCELL_POTENTIAL];
    int hint = 0;
    for (int32_t slot = rows.first; slot < rows.first + rows.count; slot++) {
        const double target = values[slot] + s->level.x[slot];
        values[slot] = s->radiates || s->scale ? restrain(s, slot, target, &hint) : target;
    }
    ncell_complete(s->heat, s->values, NCELL_POTENTIAL, rows);
}

static ncell_interval range_of(const settling *s, int measure) {
    const double *values = s->values->as[measure];
    ncell_interval range = {INFINITY, -INFINITY};
    for (int32_t slot = 0; slot < s->level.count; slot++) {
        range = (ncell_interval){ncell_least(range.low, values[slot]),
                                 ncell_most(range.high, values[slot])};
    }
    ncell_range_over(s->heat->team, &range.low, &range.high);
    return range;
}

// Rounds that are still far apart say little about each other. If they go on so, they are cycling.
static void mix(settling *s, double range, int round) {
    const double damping = round < MOST_ROUNDS / 8 ? 1 : round < MOST_ROUNDS / 2 ? 0.5 : 0.1;
    double largest = 0;
    for (int32_t slot = 0; slot < s->level.count; slot++) {
        s->level.x[slot] *= damping * s->scale[slot] * s->scale[slot];
        largest = ncell_most(largest, fabs(s->level.x[slot]));
    }
    ncell_most_over(s->heat->team, &largest, 1);
    s->mixer.rounds = largest > 0.1 * damping * range ? 0 : s->mixer.rounds;
    ncell_mix(&s->mixer, s->values->as[NCELL_POTENTIAL], s->level.x);
}

// The rounds creep up to where a formula ends, if the answer lies beyond.
static nearcell_status refuse_pinned(const settling *s) {
    for (int32_t slot = 0; slot < s->level.count; slot++) {
        const ncell_law *law = &s->heat->laws[s->heat->particles.material[slot]];
        const double temperature = s->values->as[NCELL_DEGREES][slot];
        const double slack = 1e-4 * (fabs(temperature) + 1);
        if (temperature > law->high - slack || temperature < law->low + slack) {
            return ncell_refuse_stray(
                s->heat, slot, temperature + (temperature > law->high - slack ? slack : -slack),
                s->error);
        }
    }
    return ncell_meet(s->heat->team, s->error);
}

static nearcell_status iterate(settling *s) {
    nearcell_heat *heat = s->heat;
    const double tolerance = heat->tolerance > 0 ? heat->tolerance : DEFAULT_TOLERANCE;
    const bool linear = !s->radiates && heat->conducts_alike;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const ncell_interval range = range_of(s, NCELL_POTENTIAL);
        const ncell_interval degrees = range_of(s, NCELL_DEGREES);
        const double kelvin = ncell_most(degrees.high - heat->absolute_zero, 1);
        s->ceiling = heat->absolute_zero + 3 * kelvin;
        NCELL_TRY(round == 0 || !linear ? linearise(s, round == 0) : NEARCELL_OK);
        ncell_sweep_flows(heat, s->values, flow_chunk, s);
        // Rounding sets a limit, where the temperatures are all but equal.
        s->goal =
            ncell_most(tolerance * ncell_least(range.high - range.low, degrees.high - degrees.low),
                       1e-13 * (kelvin + fabs(range.high)));
        const ncell_goal goal = {s->goal, linear ? tolerance / 2 : NONLINEAR_SHARE, watch, s};
        int iterations = 0;
        NCELL_TRY(ncell_solve_network(&s->level, &goal, MOST_ITERATIONS, &iterations));
        s->sweeps += iterations + 1;
        if (iterations == 0) {
            return NEARCELL_OK;
        }
        if (s->scale) {
            mix(s, range.high - range.low, round);
        }
        ncell_sweep(heat, correct_chunk, s);
        NCELL_TRY((round + 1) % (MOST_ROUNDS / 8) ? NEARCELL_OK : refuse_pinned(s));
    }
    return NCELL_FAIL(
        s->error, NEARCELL_BAD_DATA,
        "no steady state was found in %d rounds. Either there is none, as when more heat is taken "
        "out than can come in, or the conductivities change too steeply; a run in time will show",
        MOST_ROUNDS);
}

static nearcell_status settle(settling *s) {
    nearcell_heat *heat = s->heat;
    const int32_t count = heat->particles.count;
    double bridges = (double)heat->bridges.count;
    NCELL_TRY(ncell_meet_and_most(heat->team, &bridges, 1, s->error));
    if (bridges > 0) {
        s->scale = ncell_new_values(heat->particles.held);
        s->materials = calloc((size_t)heat->law_count, sizeof *s->materials);
        NCELL_TRY(ncell_open_mixer(&s->mixer, heat->team, count));
        s->extra = ncell_allocate(heat->bridges.count, sizeof *s->extra);
        NCELL_TRY(s->scale && s->materials && s->extra ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    }
    NCELL_TRY(ncell_open_level(&s->level,
                               (ncell_network){&heat->matrix, heat->team ? &heat->fringe : nullptr,
                                               heat->particles.held, nullptr, s->scale,
                                               &heat->bridges, s->extra},
                               heat->threads));
    for (int k = 0; k < NCELL_MEASURES; k++) {
        memcpy(s->values->as[k], heat->now.as[k], (size_t)count * sizeof(double));
    }
    for (int k = 0; k < heat->boundary_count; k++) {
        s->radiates |= heat->exchanges[k].radiates;
    }
    NCELL_TRY(ncell_meet(heat->team, s->error));
    NCELL_TRY(
        ncell_sample_forcing(heat, (ncell_period){heat->clock.time, heat->clock.time}, s->error));
    ncell_force_at_end(heat);
    NCELL_TRY(iterate(s));

    const double zero = heat->absolute_zero;
    const ncell_interval range = range_of(s, NCELL_DEGREES);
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
    if (heat->engine.backend->send) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "the steady state cannot be found on a GPU; use the device cpu");
    }
    settling s = {heat, progress, error, &heat->stages[0], .sweeps = 0};
    const nearcell_status status = settle(&s);
    ncell_free_level(&s.level);
    ncell_delete_values(s.scale);
    free(s.materials);
    ncell_free_mixer(&s.mixer);
    free(s.extra);
    return ncell_conclude(heat->team, ncell_explain(status, heat->state.particle_count, error),
                          error);
}
