// Advancing in time, and Euler's steps.
#include "heat/solver/solver.h"

// More sweeps than this in one call would not end in a user's lifetime.
static constexpr double MOST_SWEEPS = 1e14;

// Of the stable step. At that limit the finest ripple would never die down.
static constexpr double EULER_SHARE = 0.5;

// Of the time that a call advances to.
static constexpr double FINEST_PULSE = 1e-5;

nearcell_status ncell_pace(ncell_march *march) {
    const nearcell_heat *heat = march->heat;
    // Ranks must meet to learn if one has cancelled, so they report less often.
    march->unreported += 1 + heat->state.particle_count / ncell_ranks(heat->team);
    if (march->unreported < (heat->team ? 1 << 22 : 1 << 16)) {
        return NEARCELL_OK;
    }
    march->unreported = 0;
    NCELL_TRY(ncell_report(march->progress,
                           (heat->clock.time - march->start) / (march->end - march->start)));
    return ncell_meet(heat->team, march->error);
}

// This hangs on the present time alone, so a march that is taken up again takes the same steps.
ncell_period ncell_next_period(const ncell_march *march, double longest) {
    const double time = march->heat->clock.time;
    const double steps = ceil((march->end - time) / longest - 1e-6);
    const double end = steps > 1 ? time + (march->end - time) / steps : march->end;
    return (ncell_period){time, ncell_most(end, nextafter(time, INFINITY))};
}

void ncell_finish_step(nearcell_heat *heat, ncell_values *values, ncell_extremes extremes,
                       double time, int64_t sweeps) {
    ncell_swap_values(heat->engine.now, values);
    heat->extremes = extremes;
    heat->clock.time = time;
    heat->clock.steps++;
    heat->clock.sweeps += sweeps;
}

double ncell_longest_step(const nearcell_heat *heat) {
    return heat->given_step > 0 ? heat->given_step
           : heat->method == NEARCELL_EULER
               ? ncell_least(EULER_SHARE * ncell_stable_step(heat, heat->extremes), heat->lone_step)
               : ncell_most(heat->clock.next_step, ncell_least_rkl2_step(heat, heat->extremes));
}

// With three digits, and no larger, so that it can be pasted into a case.
static double round_down(double step) {
    const double unit = pow(10, floor(log10(step)) - 2);
    return floor(step / unit) * unit;
}

nearcell_status ncell_check_euler_step(const nearcell_heat *heat, nearcell_error *error) {
    const double stable = ncell_stable_step(heat, heat->extremes);
    if (heat->method != NEARCELL_EULER || heat->given_step <= stable * (1 + 1e-6)) {
        return NEARCELL_OK;
    }
    char when[60] = "";
    if (heat->clock.time > 0) {
        snprintf(when, sizeof when, " at the temperatures of t = %g", heat->clock.time);
    }
    return NCELL_REFUSE(error, heat->step_title,
                        " %g is unstable%s; the largest stable step is %.3g. Leave it out to have "
                        "one chosen",
                        heat->given_step, when, round_down(stable));
}

// Counts the energy of the steps that are owed, once the engine has collected their watts.
static void count_energy(ncell_march *march) {
    for (int k = 0; k < march->owed; k++) {
        ncell_add(march->heat->clock.supplied, march->steps[k] * march->heat->engine.watts[k]);
    }
    march->owed = 0;
}

// With constant materials no step hangs on the last one's result, so a GPU is seldom waited for.
static nearcell_status step_euler(ncell_march *march) {
    constexpr int MOST_OWED = 128;
    nearcell_heat *heat = march->heat;
    ncell_engine *engine = &heat->engine;
    const ncell_period period = ncell_next_period(march, ncell_longest_step(heat));
    const ncell_pass pass = {NCELL_EULER_STEP, march->owed, period.end - period.start,
                             .last = engine->now, .next = &engine->stages[0]};
    NCELL_TRY(ncell_check_euler_step(heat, march->error));
    NCELL_TRY(ncell_sample_forcing(heat, period, march->error));
    ncell_blend_forcing(heat, (ncell_blend){.mean = 1}, (ncell_blend){.mean = 1});
    engine->backend->pass(engine, &pass);
    ncell_extremes extremes = ncell_no_extremes();
    const bool collects = heat->varies || march->owed == MOST_OWED;
    if (collects) {
        NCELL_TRY(
            engine->backend->collect(engine, march->owed + 1, &extremes, nullptr, march->error));
        NCELL_TRY(ncell_check_extremes(heat, extremes, march->error));
    }
    march->steps[march->owed++] = pass.step;
    ncell_finish_step(heat, pass.next, extremes, period.end, 1);
    if (collects) {
        count_energy(march);
    }
    return NEARCELL_OK;
}

static nearcell_status march_on(ncell_march *march) {
    const nearcell_heat *heat = march->heat;
    const bool by_euler = heat->method == NEARCELL_EULER;
    const double step = by_euler || heat->given_step > 0 ? ncell_longest_step(heat) : INFINITY;
    const double span = march->end - march->start;
    if (ncell_most(span / step, span / heat->stable_step / 250) > MOST_SWEEPS) {
        const double shorter = isinf(step) ? heat->stable_step : step;
        return NCELL_FAIL(march->error, NEARCELL_BAD_DATA,
                          "reaching t = %g would take %.3g steps of %.3g s", march->end,
                          span / shorter, shorter);
    }
    while (heat->clock.time < march->end) {
        NCELL_TRY(by_euler ? step_euler(march) : ncell_step_rkl2(march));
        march->unreported = heat->clock.time < march->end ? march->unreported : INT32_MAX;
        NCELL_TRY(ncell_pace(march));
    }
    return NEARCELL_OK;
}

// Brings the solver up to the engine's last whole step.
static nearcell_status catch_up(ncell_march *march) {
    nearcell_heat *heat = march->heat;
    ncell_engine *engine = &heat->engine;
    NCELL_TRY(engine->backend->collect(engine, march->owed, nullptr, nullptr, march->error));
    count_energy(march);
    if (engine->backend->fetch) {
        NCELL_TRY(engine->backend->fetch(engine, &heat->stages[0], march->error));
        ncell_swap_values(&heat->now, &heat->stages[0]);
    }
    return NEARCELL_OK;
}

// If a device fails, the solver stays as it was before the march.
static nearcell_status drive(ncell_march *march) {
    nearcell_heat *heat = march->heat;
    ncell_engine *engine = &heat->engine;
    if (engine->backend->send && engine->is_stale) {
        NCELL_TRY(engine->backend->send(engine, &heat->now, march->error));
    }
    const nearcell_heat_clock clock = heat->clock;
    const ncell_extremes extremes = heat->extremes;
    const nearcell_status marched = ncell_conclude(
        heat->team, ncell_explain(march_on(march), heat->state.particle_count, march->error),
        march->error);
    const nearcell_status caught = catch_up(march);
    engine->is_stale = caught != NEARCELL_OK;
    if (engine->is_stale) {
        heat->clock = clock;
        heat->extremes = extremes;
        heat->has_rates = false;
        return caught;
    }
    return marched;
}

static nearcell_status check_time(const nearcell_heat *heat, double time, nearcell_error *error) {
    if (!(time >= heat->clock.time && isfinite(time))) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "the time must be finite, and not before the solver's own");
    }
    double range[2] = {time, -time};
    NCELL_TRY(ncell_meet_and_most(heat->team, range, 2, error));
    return range[0] == -range[1] ? NEARCELL_OK
                                 : NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                                              "the ranks advance to different times, from %g to %g",
                                              -range[1], range[0]);
}

nearcell_status nearcell_heat_advance(nearcell_heat *heat, double time,
                                      const nearcell_progress *progress, nearcell_error *error) {
    if (!heat) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "heat is NULL");
    }
    NCELL_TRY(ncell_conclude(heat->team, check_time(heat, time, error), error));
    heat->grain = (ncell_grain){heat->stable_step / 2,
                                ncell_least(heat->stable_step / 2, FINEST_PULSE * time)};
    ncell_march march = {heat, heat->clock.time, time, progress, 0, error};
    const nearcell_status status = drive(&march);
    const nearcell_status observed = ncell_observe(heat, status == NEARCELL_OK ? error : nullptr);
    return status == NEARCELL_OK ? observed : status;
}
