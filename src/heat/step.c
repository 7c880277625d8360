// Time stepping, and the state that is reported after it.
#include "base/parallel.h"
#include "base/util.h"
#include "heat/solver.h"

#include <string.h>

// More steps than this in one call would not end in a user's lifetime.
#define MOST_STEPS 1e14

typedef struct sweep {
    nearcell_heat *heat;
    double step;
} sweep;

static void for_chunks(nearcell_heat *heat, ncell_task_function *function, double step) {
    const int32_t chunks = ncell_chunks(heat->particles.count);
    // In a small model each thread keeps the same chunks, and so their data in its cache.
    const int tasks = heat->threads * (chunks > 256 * heat->threads ? 8 : 1);
    ncell_parallel_for(heat->threads, chunks, tasks, function, &(sweep){heat, step});
}

static int rows_in(const nearcell_heat *heat, int64_t chunk) {
    return (int)ncell_min(heat->particles.count - chunk * NCELL_CHUNK, NCELL_CHUNK);
}

static void add_exchanges(const nearcell_heat *heat, int32_t chunk, double *flow) {
    for (int k = 0; k < heat->exchange_count; k++) {
        ncell_exchange_chunk(&heat->exchanges[k], chunk, heat->temperature, 1 / heat->link_unit,
                             flow);
    }
}

static nearcell_status step_chunks(void *context, ncell_task task) {
    const nearcell_heat *heat = ((const sweep *)context)->heat;
    const double step = ((const sweep *)context)->step;
    _Alignas(NCELL_CACHE_LINE) double flow[NCELL_CHUNK];
    for (int64_t chunk = task.begin; chunk < task.end; chunk++) {
        const double *restrict now = heat->temperature + chunk * NCELL_CHUNK;
        const double *restrict response = heat->response + chunk * NCELL_CHUNK;
        double *restrict next = heat->spare + chunk * NCELL_CHUNK;
        heat->matrix.product(heat->matrix.chunks[chunk], now, flow,
                             (const double *[]){response, next});
        add_exchanges(heat, (int32_t)chunk, flow);
        for (int k = 0, rows = rows_in(heat, chunk); k < rows; k++) {
            next[k] = now[k] + step * response[k] * flow[k];
        }
    }
    return NEARCELL_OK;
}

static nearcell_status tally_chunks(void *context, ncell_task task) {
    const nearcell_heat *heat = ((const sweep *)context)->heat;
    double unused[NCELL_CHUNK] = {0};
    for (int64_t chunk = task.begin; chunk < task.end; chunk++) {
        ncell_tally tally = {0, 0, INFINITY, -INFINITY};
        const int64_t first = chunk * NCELL_CHUNK;
        for (int64_t slot = first; slot < first + rows_in(heat, chunk); slot++) {
            const double capacity = heat->link_unit / heat->response[slot];
            tally.stored += capacity * heat->temperature[slot];
            tally.capacity += capacity;
            tally.coldest = ncell_least(tally.coldest, heat->temperature[slot]);
            tally.hottest = ncell_most(tally.hottest, heat->temperature[slot]);
        }
        heat->tallies[chunk] = tally;
        add_exchanges(heat, (int32_t)chunk, unused);
    }
    return NEARCELL_OK;
}

static double sum_watts(nearcell_heat *heat) {
    const int32_t chunks = ncell_chunks(heat->particles.count);
    double total = 0;
    for (int k = 0; k < heat->exchange_count; k++) {
        double watts = 0;
        for (int32_t chunk = 0; chunk < chunks; chunk++) {
            watts += heat->exchanges[k].chunk_watts[chunk];
        }
        heat->watts[k] = watts;
        total += watts;
    }
    return total;
}

static nearcell_status sample_exchanges(nearcell_heat *heat, ncell_period period,
                                        nearcell_error *error) {
    for (int k = 0; k < heat->exchange_count; k++) {
        NCELL_TRY(ncell_sample_exchange(&heat->exchanges[k], &heat->lattice,
                                        heat->particles.position, period, false, error));
    }
    return NEARCELL_OK;
}

nearcell_status ncell_observe(nearcell_heat *heat, nearcell_error *error) {
    nearcell_heat_state *state = &heat->state;
    NCELL_TRY(sample_exchanges(heat, (ncell_period){state->time, state->time}, error));
    for_chunks(heat, tally_chunks, 0);
    sum_watts(heat);
    ncell_sum stored = {0};
    double capacity = 0;
    state->coldest = INFINITY;
    state->hottest = -INFINITY;
    for (int32_t chunk = 0; chunk < ncell_chunks(heat->particles.count); chunk++) {
        ncell_add(&stored, heat->tallies[chunk].stored);
        capacity += heat->tallies[chunk].capacity;
        state->coldest = ncell_least(state->coldest, heat->tallies[chunk].coldest);
        state->hottest = ncell_most(state->hottest, heat->tallies[chunk].hottest);
    }
    state->stored = ncell_total(stored);
    state->mean = state->stored / capacity;
    state->supplied = ncell_total(heat->supplied);
    for (int k = 0; k < heat->probe_count; k++) {
        heat->readings[k] =
            ncell_probe_reading(&heat->probes[k], heat->exchanges, heat->temperature, state->time);
    }
    if (state->coldest < heat->absolute_zero - 1e-9 * fabs(state->hottest)) {
        return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                          "the temperature is below absolute zero by t = %g; more heat is taken "
                          "out than there is",
                          state->time);
    }
    return isfinite(state->stored)
               ? NEARCELL_OK
               : NCELL_FAIL(error, NEARCELL_BAD_DATA,
                            "the temperatures have left the range of doubles by t = %g",
                            state->time);
}

static nearcell_status take_step(nearcell_heat *heat, double end, double step,
                                 nearcell_error *error) {
    NCELL_TRY(sample_exchanges(heat, (ncell_period){heat->state.time, end}, error));
    for_chunks(heat, step_chunks, step);
    ncell_add(&heat->supplied, step * sum_watts(heat));
    double *before = heat->temperature;
    heat->temperature = heat->spare;
    heat->spare = before;
    heat->state.time = end;
    heat->state.steps++;
    return NEARCELL_OK;
}

// Equal steps, as few as will do.
static nearcell_status march(nearcell_heat *heat, double time, const nearcell_progress *progress,
                             nearcell_error *error) {
    const double span = time - heat->state.time;
    const double steps = ncell_most(ceil(span / heat->state.step * (1 - 1e-9)), span > 0);
    if (steps > MOST_STEPS) {
        return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                          "reaching t = %g would take %.3g steps of %.3g s", time, steps,
                          heat->state.step);
    }
    const int64_t report_every = 1 + (1 << 16) / heat->particles.count;
    for (int64_t left = (int64_t)steps - 1; left >= 0; left--) {
        NCELL_TRY(take_step(heat, time - (double)left * (span / steps), span / steps, error));
        if (left % report_every == 0) {
            NCELL_TRY(ncell_explain(ncell_report(progress, 1 - (double)left / steps), 0, error));
        }
    }
    return NEARCELL_OK;
}

nearcell_status nearcell_heat_advance(nearcell_heat *heat, double time,
                                      const nearcell_progress *progress, nearcell_error *error) {
    if (!heat || !(time >= heat->state.time && isfinite(time))) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "%s",
                          heat ? "the time must be finite, and not before the solver's own"
                               : "heat is NULL");
    }
    const nearcell_status status = march(heat, time, progress, error);
    const nearcell_status observed = ncell_observe(heat, status == NEARCELL_OK ? error : NULL);
    return status == NEARCELL_OK ? observed : status;
}

const nearcell_heat_state *nearcell_heat_now(const nearcell_heat *heat) {
    return heat ? &heat->state : NULL;
}
