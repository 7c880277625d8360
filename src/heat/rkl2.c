// Second-order Runge-Kutta-Legendre steps (Meyer, Balsara and Aslam, 2014): s sweeps are stable for
// (s^2 + s - 2) / 4 Euler steps.
#include "heat/solver.h"

// Rounding grows with the square of the stages.
enum { MOST_STAGES = 1000 };

// A forcing that varies in both space and time is looked at in every stable step, which cannot be
// cancelled. This many stages keep that short.
enum { MOST_WATCHED_STAGES = 100 };

// Y_j - Y_0 = last (Y_j-1 - Y_0) + before (Y_j-2 - Y_0) + step (rate F_j-1 + first F_0)
typedef struct stage {
    double last, before, rate, first;
} stage;

static double weight_of(int j) { return j < 2 ? 1.0 / 3 : (j * j + j - 2.0) / (2.0 * j * (j + 1)); }

static double reach_of(int stages) { return (stages * stages + stages - 2) / 4.0; }

static stage stage_of(int j, int stages) {
    if (j == 1) {
        return (stage){.first = weight_of(1) / reach_of(stages)};
    }
    const double last = (2.0 * j - 1) / j * weight_of(j) / weight_of(j - 1);
    const double rate = last / reach_of(stages);
    return (stage){last, (1.0 - j) / j * weight_of(j) / weight_of(j - 2), rate,
                   (weight_of(j - 1) - 1) * rate};
}

// One number that goes through the stages, less its start, and over the step.
typedef struct scalar {
    double last, before;
} scalar;

static scalar next_of(scalar y, stage s, double rate, double first) {
    return (scalar){s.last * y.last + s.before * y.before + s.rate * rate + s.first * first,
                    y.last};
}

// A step's error goes as the third derivative. RKC finds that from the rates at both ends, which
// magnifies the finest ripples by the square of the stages. But each stage is itself a solution of
// second order, so with enough of them a divided difference of four finds it, and magnifies
// nothing.
enum { LEAST_COMPARED = 6 };

typedef struct scheme {
    double hump;       // what it makes of the integral of c (1 - c), over the share c of the step
    int compared[3];   // the stages, if there are enough;
    double weights[3]; // with these, their changes add up to the error
} scheme;

static scheme scheme_of(int stages) {
    scheme s = {.compared = {stages * 4 / 7, stages * 5 / 6, stages}};
    scalar powers[3] = {0}; // the terms of first to third order, for y' = y
    scalar hump = {0};
    double times[3] = {0};
    double cubes[3] = {0};
    for (int j = 1; j <= stages; j++) {
        const stage at = stage_of(j, stages);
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
    nearcell_heat *heat;
    double step;
    int stages;
    stage stage;
    double weight;                     // of this stage's change in the errors
    bool kept;                         // an earlier stage has added to them
    const ncell_values *last, *before; // `last` is NULL in the first stage
    ncell_values *next;                // may be `before`
    double *rates;                     // gets those of `last`, when that is the result
    // What came of it.
    double joules, watts, error, lowest, highest;
    ncell_extremes extremes;
} attempt;

static void stage_chunk(void *context, ncell_rows rows) {
    const attempt *a = context;
    const nearcell_heat *heat = a->heat;
    const stage s = {a->stage.last, a->stage.before, a->step * a->stage.rate,
                     a->step * a->stage.first};
    const double *start = heat->now.as[NCELL_LEVEL] + rows.first;
    const double *rates = heat->rates + rows.first;
    double *next = a->next->as[NCELL_LEVEL] + rows.first;
    if (a->last) {
        const double *response = heat->response + rows.first;
        const double *last = a->last->as[NCELL_LEVEL] + rows.first;
        const double *before = a->before->as[NCELL_LEVEL] + rows.first;
        _Alignas(NCELL_CACHE_LINE) double flow[NCELL_CHUNK];
        ncell_flow(heat, a->last, rows, flow, (const double *[]){response, next});
        for (int k = 0; k < rows.count; k++) {
            flow[k] =
                start[k] + (s.last * (last[k] - start[k]) + s.before * (before[k] - start[k]) +
                            s.rate * response[k] * flow[k] + s.first * rates[k]);
        }
        for (int k = 0; k < rows.count; k++) {
            next[k] = flow[k];
        }
    } else {
        for (int k = 0; k < rows.count; k++) {
            next[k] = start[k] + s.first * rates[k];
        }
    }
    double *errors = heat->errors + rows.first;
    for (int k = 0; a->weight != 0 && k < rows.count; k++) {
        errors[k] = (a->kept ? errors[k] : 0) + a->weight * (next[k] - start[k]);
    }
    ncell_complete(heat, a->next, NCELL_LEVEL, rows);
}

static void judge_chunk(void *context, ncell_rows rows) {
    const attempt *a = context;
    const nearcell_heat *heat = a->heat;
    const double *start = heat->now.as[NCELL_LEVEL] + rows.first;
    const double *first = heat->rates + rows.first;
    const double *response = heat->response + rows.first;
    const double *end = a->last->as[NCELL_LEVEL] + rows.first;
    double *rates = a->rates + rows.first;
    _Alignas(NCELL_CACHE_LINE) double flow[NCELL_CHUNK];
    ncell_flow(heat, a->last, rows, flow, (const double *[]){response, rates});
    for (int k = 0; k < rows.count; k++) {
        rates[k] = response[k] * flow[k];
    }
    for (int k = 0; !a->kept && k < rows.count; k++) {
        // For short steps the trapezium rule's defect is about 1.5 times the error.
        flow[k] = (start[k] - end[k] + a->step / 2 * (first[k] + rates[k])) / 1.5;
    }
    const double *errors = a->kept ? heat->errors + rows.first : flow;
    double error = 0;
    double lowest = INFINITY;
    double highest = -INFINITY;
    bool finite = true;
    for (int k = 0; k < rows.count; k++) {
        const double defect = fabs(errors[k]);
        finite &= defect < INFINITY;
        error = ncell_most(error, defect);
        lowest = ncell_least(lowest, end[k]);
        highest = ncell_most(highest, end[k]);
    }
    ncell_tally *tally = &heat->tallies[rows.chunk];
    tally->error = finite ? error : INFINITY;
    tally->lowest = lowest;
    tally->highest = highest;
}

// Finds the rates of `last`, and the error over the tolerance.
static void judge(attempt *a) {
    nearcell_heat *heat = a->heat;
    ncell_force_at_end(heat);
    ncell_sweep(heat, judge_chunk, a);
    a->watts = ncell_sum_watts(heat);
    a->error = 0;
    a->lowest = heat->clock.lowest;
    a->highest = heat->clock.highest;
    for (int32_t chunk = 0; chunk < ncell_chunks(heat->particles.count); chunk++) {
        a->error = ncell_most(a->error, heat->tallies[chunk].error);
        a->lowest = ncell_least(a->lowest, heat->tallies[chunk].lowest);
        a->highest = ncell_most(a->highest, heat->tallies[chunk].highest);
    }
    // In a body that is all but uniform, rounding must not pass for error.
    const double scale = ncell_most(a->highest - a->lowest, 1e-6 * fabs(a->highest));
    const double tolerance = heat->tolerance > 0 ? heat->tolerance : heat->usual_tolerance;
    a->error = isinf(a->error) || a->error == 0 ? a->error : a->error / (tolerance * scale);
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
    scalar c = {0};
    scalar joules = {0};
    for (int j = 1; j <= a->stages; j++) {
        ncell_blend_forcing(heat, parabola(c.last, plan.hump),
                            parabola(c.last, checked ? 1.0 / 6 : plan.hump));
        a->stage = stage_of(j, a->stages);
        a->before = j == 2 ? &heat->now : &heat->stages[j % 2];
        a->last = j == 1 ? NULL : a->next;
        a->next = &heat->stages[j % 2];
        a->weight = 0;
        for (int k = 0; k < 3; k++) {
            a->weight = j == plan.compared[k] ? plan.weights[k] : a->weight;
        }
        ncell_sweep(heat, stage_chunk, a);
        a->kept |= a->weight != 0;
        joules = next_of(joules, a->stage, j == 1 ? 0 : ncell_sum_watts(heat), heat->watts_now);
        c = next_of(c, a->stage, 1, 1);
        NCELL_TRY(ncell_pace(march));
    }
    a->joules = a->step * joules.last;
    a->extremes = ncell_find_extremes(heat);
    a->last = a->next;
    a->rates = heat->stages[(a->stages + 1) % 2].as[NCELL_LEVEL];
    judge(a);
    return NEARCELL_OK;
}

static void adopt_rates(nearcell_heat *heat, ncell_values *holder, double watts) {
    double *rates = holder->as[NCELL_LEVEL];
    for (int k = 0; k < NCELL_MEASURES; k++) {
        holder->as[k] = holder->as[k] == rates ? heat->rates : holder->as[k];
    }
    heat->rates = rates;
    heat->watts_now = watts;
    heat->has_rates = true;
}

static nearcell_status find_first_rates(ncell_march *march) {
    nearcell_heat *heat = march->heat;
    const double time = heat->clock.time;
    if (!heat->rates) {
        NCELL_TRY(heat->stages[1].as[0] ? NEARCELL_OK
                                        : ncell_allocate_values(heat, &heat->stages[1]));
        heat->errors = heat->errors ? heat->errors : ncell_new_values(heat->particles.count);
        heat->rates = heat->errors ? ncell_new_values(heat->particles.count) : NULL;
        NCELL_TRY(heat->rates ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    }
    NCELL_TRY(ncell_sample_forcing(heat, (ncell_period){time, time}, march->error));
    attempt a = {heat, .last = &heat->now, .rates = heat->stages[0].as[NCELL_LEVEL]};
    judge(&a);
    adopt_rates(heat, &heat->stages[0], a.watts);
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
        attempt a = {heat, .step = period.end - period.start};
        a.stages = (int)ncell_most(ceil((sqrt(9 + 16 * a.step / stable) - 1) / 2 - 1e-4), 2);
        NCELL_TRY(try_step(march, period, &a));
        sweeps += a.stages;

        const bool given = heat->given_step > 0;
        const double fitting = a.step * ncell_most(0.85 / cbrt(a.error), 0.1);
        if (!given && a.error > 1 && ncell_least(longest, a.step) > least) {
            longest = ncell_most(fitting, least);
        } else if (a.step > 1.01 * ncell_stable_step(heat, a.extremes) * reach_of(a.stages) &&
                   a.extremes.ease * a.extremes.conduction > assumed.ease * assumed.conduction) {
            assumed = a.extremes;
        } else if (isinf(a.error)) {
            return ncell_refuse_overflow(period.end, march->error);
        } else {
            NCELL_TRY(ncell_check_extremes(heat, a.next, a.extremes, march->error));
            adopt_rates(heat, &heat->stages[(a.stages + 1) % 2], a.watts);
            ncell_finish_step(heat, a.next, a.extremes, period.end, a.joules, sweeps);
            heat->clock.next_step = ncell_least(fitting, ncell_most(longest, 3 * a.step));
            heat->clock.lowest = a.lowest;
            heat->clock.highest = a.highest;
            return NEARCELL_OK;
        }
    }
}
