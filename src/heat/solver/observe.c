// The state that a solver reports.
#include "heat/solver/solver.h"

// A surface may be far hotter or colder than the particle beneath it.
static void check_surfaces(const nearcell_heat *heat, int32_t chunk, ncell_tally *tally) {
    for (const ncell_exchange *e = heat->exchanges; e < heat->exchanges + heat->boundary_count;
         e++) {
        for (int32_t k = e->chunk_start[chunk]; k < e->chunk_start[chunk + 1]; k++) {
            const ncell_law *law = &heat->laws[heat->particles.material[e->slot[k]]];
            if (law->conducts_alike || isinf(law->high)) {
                continue;
            }
            const double surface =
                ncell_surface_temperature(e, k, heat->now.as[NCELL_DEGREES][e->slot[k]]);
            if (ncell_is_astray(law, surface)) {
                tally->extremes.stray = e->slot[k];
                tally->extremes.stray_temperature = surface;
            }
        }
    }
}

static void tally_chunk(void *context, ncell_rows rows) {
    const nearcell_heat *heat = context;
    const double *level = heat->now.as[NCELL_LEVEL];
    const double *temperature = heat->now.as[NCELL_DEGREES];
    ncell_tally tally = {.extremes.stray = -1, .lowest = INFINITY, .highest = -INFINITY};
    for (int32_t slot = rows.first; slot < rows.first + rows.count; slot++) {
        const double capacity = heat->link_unit / heat->response[slot];
        tally.stored += capacity * level[slot];
        tally.warmth += capacity * temperature[slot];
        tally.capacity += capacity;
        tally.lowest = ncell_least(tally.lowest, temperature[slot]);
        tally.highest = ncell_most(tally.highest, temperature[slot]);
    }
    for (int32_t slot = rows.first; heat->varies && slot < rows.first + rows.count; slot++) {
        tally.molten += heat->particles.volume[slot] *
                        ncell_liquid_fraction(&heat->laws[heat->particles.material[slot]],
                                              level[slot], temperature[slot]);
    }
    if (!heat->conducts_alike) {
        check_surfaces(heat, rows.chunk, &tally);
    }
    heat->tallies[rows.chunk] = tally;
    double unused[NCELL_CHUNK] = {};
    for (int k = 0; k < heat->exchange_count; k++) {
        ncell_exchange_chunk(&heat->exchanges[k], rows.chunk, temperature, 0, unused);
    }
}

nearcell_status ncell_refuse_overflow(double time, nearcell_error *error) {
    return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                      "the temperatures have left the range of doubles by t = %g", time);
}

static nearcell_status observe(nearcell_heat *heat, nearcell_error *error) {
    nearcell_heat_state *state = &heat->state;
    state->time = heat->clock.time;
    state->steps = heat->clock.steps;
    state->sweeps = heat->clock.sweeps;
    state->supplied = heat->clock.supplied[0] + heat->clock.supplied[1];
    state->step = ncell_longest_step(heat);
    state->stable_step = ncell_stable_step(heat, heat->extremes);
    NCELL_TRY(ncell_sample_forcing(heat, (ncell_period){state->time, state->time}, error));
    ncell_force_at_end(heat);
    ncell_sweep(heat, tally_chunk, heat);
    ncell_sum_watts(heat);
    ncell_sum_over(heat->team, heat->watts, heat->exchange_count);
    ncell_refresh_values(heat, &heat->now);

    double stored[2] = {};
    double warmth[2] = {};
    double capacity = 0;
    double molten = 0;
    ncell_extremes surfaces = ncell_no_extremes();
    state->coldest = INFINITY;
    state->hottest = -INFINITY;
    for (const ncell_tally *tally = heat->tallies;
         tally < heat->tallies + ncell_chunks(heat->particles.count); tally++) {
        ncell_add(stored, tally->stored);
        ncell_add(warmth, tally->warmth);
        surfaces = ncell_join_extremes(surfaces, tally->extremes);
        capacity += tally->capacity;
        molten += tally->molten;
        state->coldest = ncell_least(state->coldest, tally->lowest);
        state->hottest = ncell_most(state->hottest, tally->highest);
    }
    double sums[4] = {stored[0] + stored[1], warmth[0] + warmth[1], capacity, molten};
    ncell_sum_over(heat->team, sums, 4);
    ncell_range_over(heat->team, &state->coldest, &state->hottest);
    state->stored = sums[0];
    state->mean = sums[1] / sums[2];
    state->molten = sums[3] * ncell_spacing_power(&heat->lattice, 0);
    for (int k = 0; k < heat->probe_count; k++) {
        heat->readings[k] = ncell_probe_reading(heat, &heat->probes[k]);
    }
    NCELL_TRY(ncell_check_extremes(heat, surfaces, error));
    // A controlled step may undershoot by about its tolerance.
    const double slack = heat->method == NEARCELL_EULER ? 1e-9 : 1e-4;
    if (state->coldest < heat->absolute_zero - slack * (state->hottest - heat->absolute_zero)) {
        return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                          "the temperature is below absolute zero by t = %g; more heat is taken "
                          "out than there is",
                          state->time);
    }
    return isfinite(state->stored) ? NEARCELL_OK : ncell_refuse_overflow(state->time, error);
}

nearcell_status ncell_observe(nearcell_heat *heat, nearcell_error *error) {
    return ncell_conclude(heat->team, observe(heat, error), error);
}

const nearcell_heat_state *nearcell_heat_now(const nearcell_heat *heat) {
    return heat ? &heat->state : nullptr;
}
