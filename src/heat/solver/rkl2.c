// Second-order Runge-Kutta-Legendre steps (Meyer, Balsara and Aslam, 2014): s sweeps are stable for
// (s^2 + s - 2) / 4 Euler steps.
#include "heat/solver/solver.h"

// Rounding grows with the square of the stages.
constexpr int MOST_STAGES = 1000;

// A forcing that varies in both space and time is looked at in every stable step, which cannot be
// cancelled. This many stages keep that short.
constexpr int MOST_WATCHED_STAGES = 100;

static double weight_of(int j) { return j < 2 ? 1.0 / 3 : (j * j + j - 2.0) / (2.0 * j * (j + 1)); }

static double reach_of(int stages) { return (stages * stages + stages - 2) / 4.0; }

// For a step of 1.
static ncell_stage stage_of(int j, int stages) {
    if (j == 1) {
        return (ncell_stage){.first = weight_of(1) / reach_of(stages)};
    }
    const double last = (2.0 * j - 1) / j * weight_of(j) / weight_of(j - 1);
    const double rate = last / reach_of(stages);
    return (ncell_stage){last, (1.0 - j) / j * weight_of(j) / weight_of(j - 2), rate,
                         (weight_of(j - 1) - 1) * rate};
}

// One number that goes through the stages, less its start, and over the step.
typedef struct scalar {
    double last, before;
} scalar;

static scalar next_of(scalar y, ncell_stage s, double rate, double first) {
    return (scalar){s.last * y.last + s.before * y.before + s.rate * rate + s.first * first,
                    y.last};
}

// A step's error goes as the third derivative. RKC finds that from the rates at both ends, which
// magnifies the finest ripples by the square of the stages. But each stage is itself a solution of
// second order, so with enough of them a divided difference of four finds it, and magnifies
// nothing.
constexpr int LEAST_COMPARED = 6;

typedef struct scheme {
    double hump;       // what it makes of the integral of c (1 - c), over the share c of the step
    int compared[3];   // the stages, if there are enough;
    double weights[3]; // with these, their changes add up to the error
} scheme;

static scheme scheme_of(int stages) {
    scheme s = {.compared = {stages * 4 / 7, stages * 5 / 6, stages}};
    scalar powers[3] = {}; // the terms of first to third order, for y' = y
    scalar hump = {};
    double times[3] = {};
    double cubes[3] = {};
    for (int j = 1; j <= stages; j++) {
        const ncell_stage at = stage_of(j, stages);
        hump = next_of(hump, at, powers[0].last * (1 - powers[0].last), 0);
        for (int k = 2; k >= 0; k--) {
            powers[k] = next_of(powers[k], at, k ? powers[k - 1].last : 1, !k);
        }
        for (int k = 0; k < 3; k++) {
            times[k] = j == s.compared[k] ? powers[0].last : times[k];
            cubes[k] = j == s.compared[k] ? powers[2].last : cubes[k];
        }
    }
    s.hump = hump.last;
    double found = 0;
    for (int k = 0; k < 3 && stages >= LEAST_COMPARED; k++) {
        s.weights[k] =
            1 / (times[k] * (times[k] - times[(k + 1) % 3]) * (times[k] - times[(k + 2) % 3]));
        found += s.weights[k] * cubes[k];
    }
    for (int k = 0; k < 3 && stages >= LEAST_COMPARED; k++) {
        s.weights[k] *= (1.0 / 6 - cubes[2]) / found;
    }
    return s;
}

typedef struct attempt {
    ncell_pass pass;
    int stages;
    // What came of it.
    ncell_values *end;
    double joules, watts, error, lowest, highest;
    ncell_extremes extremes;
} attempt;

// Finds the rates at the end, and the error over the tolerance. It takes the last ticket.
static nearcell_status judge(ncell_march *march, attempt *a) {
    nearcell_heat *heat = march->heat;
    ncell_engine *engine = &heat->engine;
    ncell_force_at_end(heat);
    a->pass.kind = NCELL_JUDGEMENT;
    a->pass.ticket = a->stages - 1;
    a->pass.last = a->end;
    a->pass.next = &engine->stages[(a->stages + 1) % 2];
    engine->backend->pass(engine, &a->pass);
    ncell_verdict verdict;
    NCELL_TRY(engine->backend->collect(engine, a->stages, &a->extremes, &verdict, march->error));
    a->watts = engine->watts[a->pass.ticket];
    a->lowest = ncell_least(heat->clock.lowest, verdict.lowest);
    a->highest = ncell_most(heat->clock.highest, verdict.highest);
    // In a body that is all but uniform, rounding must not pass for error.
    const double scale = ncell_most(a->highest - a->lowest, 1e-6 * fabs(a->highest));
    const double tolerance = heat->tolerance > 0 ? heat->tolerance : heat->usual_tolerance;
    a->error = isinf(verdict.error) || verdict.error == 0 ? verdict.error
                                                          : verdict.error / (tolerance * scale);
    return NEARCELL_OK;
}

// The watts that came in go through the stages as the levels did.
static double joules_of(const nearcell_heat *heat, const attempt *a) {
    scalar joules = {};
    for (int j = 1; j <= a->stages; j++) {
        joules = next_of(joules, stage_of(j, a->stages), j == 1 ? 0 : heat->engine.watts[j - 2],
                         heat->watts_now);
    }
    return a->pass.step * joules.last;
}

// The parabola through both ends of a course whose integral is the mean, if that of c (1 - c) is
// taken to be `hump`.
static ncell_blend parabola(double c, double hump) {
    const double bulge = c * (1 - c) / hump;
    return (ncell_blend){c - bulge / 2, bulge};
}

// With the scheme's own hump, the stages take in exactly the mean, so a pulse delivers its energy
// however short it is. But a wall's temperature is followed closely, and in long steps needs the
// true parabola.
static nearcell_status try_step(ncell_march *march, ncell_period period, attempt *a) {
    nearcell_heat *heat = march->heat;
    NCELL_TRY(ncell_sample_forcing(heat, period, march->error));
    const scheme plan = scheme_of(a->stages);
    const bool checked = a->stages >= LEAST_COMPARED && heat->given_step == 0;
    ncell_engine *engine = &heat->engine;
    ncell_pass *pass = &a->pass;
    scalar c = {};
    for (int j = 1; j <= a->stages; j++) {
        ncell_blend_forcing(heat, parabola(c.last, plan.hump),
                            parabola(c.last, checked ? 1.0 / 6 : plan.hump));
        const ncell_stage s = stage_of(j, a->stages);
        pass->kind = j == 1 ? NCELL_FIRST_STAGE : NCELL_LATER_STAGE;
        pass->ticket = j - 2;
        pass->stage = (ncell_stage){s.last, s.before, pass->step * s.rate, pass->step * s.first};
        pass->before = j == 2 ? engine->now : &engine->stages[j % 2];
        pass->last = j == 1 ? engine->now : pass->next;
        pass->next = &engine->stages[j % 2];
        pass->weight = 0;
        for (int k = 0; k < 3; k++) {
            pass->weight = j == plan.compared[k] ? plan.weights[k] : pass->weight;
        }
        engine->backend->pass(engine, pass);
        pass->kept |= pass->weight != 0;
        c = next_of(c, s, 1, 1);
        NCELL_TRY(ncell_pace(march));
    }
    a->end = pass->next;
    NCELL_TRY(judge(march, a));
    a->joules = joules_of(heat, a);
    return NEARCELL_OK;
}

// Takes the rates that the judgement found.
static void adopt_rates(nearcell_heat *heat, const attempt *a) {
    ncell_values *holder = a->pass.next;
    double *rates = holder->as[NCELL_LEVEL];
    for (int k = 0; k < NCELL_MEASURES; k++) {
        holder->as[k] = holder->as[k] == rates ? heat->engine.rates : holder->as[k];
    }
    heat->engine.rates = rates;
    heat->watts_now = a->watts;
    heat->has_rates = true;
}

static nearcell_status find_first_rates(ncell_march *march) {
    nearcell_heat *heat = march->heat;
    ncell_engine *engine = &heat->engine;
    const double time = heat->clock.time;
    NCELL_TRY(engine->rates ? NEARCELL_OK : engine->backend->extend(engine, march->error));
    NCELL_TRY(ncell_meet(heat->team, march->error));
    NCELL_TRY(ncell_sample_forcing(heat, (ncell_period){time, time}, march->error));
    attempt a = {.stages = 1, .end = engine->now};
    NCELL_TRY(judge(march, &a));
    adopt_rates(heat, &a);
    return NEARCELL_OK;
}

// The properties may change within a step.
static double stable_step_of(const nearcell_heat *heat, ncell_extremes extremes) {
    return ncell_stable_step(heat, extremes) * (heat->varies ? 0.9 : 0.98);
}

// No tolerance can be met on a front or a spot that moves from particle to particle, so steps are
// not cut below this. At that length two stages cannot overshoot, and damp the finest ripple best.
double ncell_least_rkl2_step(const nearcell_heat *heat, ncell_extremes extremes) {
    static const double shares[] = {0, 0.55, 0.75, 0.9};
    const double share = heat->varies || heat->watched ? shares[heat->lattice.dim] : 0.1;
    const double care = heat->tolerance > 0 ? heat->tolerance / heat->usual_tolerance : 1;
    return ncell_least(share * stable_step_of(heat, extremes), 10 * heat->lone_step) *
           sqrt(ncell_least(care, 1));
}

// Nothing of the solver changes until a step is accepted, so one that is cancelled can be redone.
nearcell_status ncell_step_rkl2(ncell_march *march) {
    nearcell_heat *heat = march->heat;
    NCELL_TRY(heat->has_rates ? NEARCELL_OK : find_first_rates(march));
    ncell_extremes assumed = heat->extremes;
    double longest = ncell_longest_step(heat);
    for (int64_t sweeps = 0;;) {
        const double stable = stable_step_of(heat, assumed);
        const double least = ncell_least_rkl2_step(heat, assumed);
        longest = ncell_least(longest,
                              stable * reach_of(heat->watched ? MOST_WATCHED_STAGES : MOST_STAGES));
        const ncell_period period = ncell_next_period(march, longest);
        const double step = period.end - period.start;
        const double stages = ncell_most(ceil((sqrt(9 + 16 * step / stable) - 1) / 2 - 1e-4), 2);
        if (stages > NCELL_TICKETS) { // the step was rounded up to what the clock can show
            return NCELL_FAIL(march->error, NEARCELL_BAD_DATA,
                              "t = %g is too late for the clock to count steps of %.3g s",
                              period.start, longest);
        }
        attempt a = {.pass.step = step, .stages = (int)stages};
        NCELL_TRY(try_step(march, period, &a));
        sweeps += a.stages;

        const bool given = heat->given_step > 0;
        const double fitting = step * ncell_most(0.85 / cbrt(a.error), 0.1);
        if (!given && a.error > 1 && ncell_least(longest, step) > least) {
            longest = ncell_most(fitting, least);
        } else if (step > 1.01 * ncell_stable_step(heat, a.extremes) * reach_of(a.stages) &&
                   a.extremes.ease * a.extremes.conduction > assumed.ease * assumed.conduction) {
            assumed = a.extremes;
        } else if (isinf(a.error)) {
            return ncell_refuse_overflow(period.end, march->error);
        } else {
            NCELL_TRY(ncell_check_extremes(heat, a.extremes, march->error));
            adopt_rates(heat, &a);
            ncell_finish_step(heat, a.end, a.extremes, period.end, sweeps);
            ncell_add(heat->clock.supplied, a.joules);
            heat->clock.next_step = ncell_least(fitting, ncell_most(longest, 3 * step));
            heat->clock.lowest = a.lowest;
            heat->clock.highest = a.highest;
            return NEARCELL_OK;
        }
    }
}
