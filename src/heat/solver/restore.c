// Gives a solver a state from outside.
#include "heat/solver/solver.h"

typedef struct completion {
    const nearcell_heat *heat;
    int measure;
} completion;

static void complete_chunk(void *context, ncell_rows rows) {
    const completion *c = context;
    ncell_complete(c->heat, &c->heat->stages[0], c->measure, rows);
}

nearcell_status ncell_take_up(nearcell_heat *heat, int measure, nearcell_heat_clock clock,
                              nearcell_error *error) {
    // The levels come last, as they are all that a checkpoint has.
    const bool restored = measure == NCELL_LEVEL;
    ncell_sweep(heat, complete_chunk, &(completion){heat, measure});
    ncell_sweep(heat, complete_chunk, &(completion){heat, NCELL_LEVEL});
    const ncell_extremes extremes = ncell_find_extremes(heat);
    NCELL_TRY(ncell_check_extremes(heat, extremes, error));
    for (int32_t slot = 0; !restored && slot < heat->particles.count; slot++) {
        clock.lowest = ncell_least(clock.lowest, heat->stages[0].as[NCELL_LEVEL][slot]);
        clock.highest = ncell_most(clock.highest, heat->stages[0].as[NCELL_LEVEL][slot]);
    }
    ncell_range_over(heat->team, &clock.lowest, &clock.highest);
    const nearcell_heat_clock old_clock = heat->clock;
    const ncell_extremes old_extremes = heat->extremes;
    ncell_swap_in(heat, &heat->stages[0], extremes);
    heat->clock = clock;
    heat->has_rates = false;
    heat->engine.is_stale = true;
    const nearcell_status status = ncell_observe(heat, error);
    if (status != NEARCELL_OK) {
        ncell_swap_in(heat, &heat->stages[0], old_extremes);
        heat->clock = old_clock;
        ncell_observe(heat, nullptr);
    }
    return status;
}

nearcell_heat_clock nearcell_heat_clock_of(const nearcell_heat *heat) {
    return heat ? heat->clock : (nearcell_heat_clock){};
}

static nearcell_status restore(nearcell_heat *heat, const nearcell_heat_clock *clock,
                               const double *enthalpy, nearcell_error *error) {
    if (!heat || !clock || !enthalpy) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "heat, clock or enthalpy is NULL");
    }
    if (!(clock->time >= 0 && clock->steps >= 0 && clock->sweeps >= 0 && clock->next_step >= 0 &&
          clock->steps < INT64_MAX / 2 && clock->sweeps < INT64_MAX / 2 &&
          isfinite(clock->time + clock->next_step + clock->supplied[0] + clock->supplied[1] +
                   clock->lowest + clock->highest))) {
        return NCELL_FAIL(error, NEARCELL_BAD_DATA, "the clock is not one that a solver gave");
    }
    for (int32_t k = 0; k < heat->particles.count; k++) {
        if (!isfinite(enthalpy[k])) {
            return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                              "the enthalpy of particle %lld is %g; it must be finite",
                              (long long)ncell_number_of(&heat->particles, k), enthalpy[k]);
        }
        heat->stages[0].as[NCELL_LEVEL][heat->particles.slot[k]] = enthalpy[k];
    }
    NCELL_TRY(ncell_meet(heat->team, error));
    return ncell_take_up(heat, NCELL_LEVEL, *clock, error);
}

nearcell_status nearcell_heat_restore(nearcell_heat *heat, const nearcell_heat_clock *clock,
                                      const double *enthalpy, nearcell_error *error) {
    return ncell_conclude(heat ? heat->team : nullptr, restore(heat, clock, enthalpy, error),
                          error);
}
