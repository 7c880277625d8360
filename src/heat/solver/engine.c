// The choice of a back end, and the one for the CPU.
#include "heat/solver/solver.h"

#include <stdlib.h>
#include <string.h>

typedef struct job {
    const nearcell_heat *heat;
    const ncell_pass *pass;
} job;

static void step_chunk(void *context, ncell_rows rows) {
    const nearcell_heat *heat = ((const job *)context)->heat;
    const ncell_pass p = *((const job *)context)->pass;
    const double *restrict now = p.last->as[NCELL_LEVEL] + rows.first;
    const double *restrict response = heat->response + rows.first;
    double *next = p.next->as[NCELL_LEVEL] + rows.first;
    alignas(NCELL_CACHE_LINE) double flow[NCELL_CHUNK];
    ncell_flow(heat, p.last, rows, flow, (const double *[]){response, next});
    for (int k = 0; k < rows.count; k++) {
        next[k] = ncell_euler_level(p.step, now[k], response[k], flow[k]);
    }
    ncell_complete(heat, p.next, NCELL_LEVEL, rows);
}

static void stage_chunk(void *context, ncell_rows rows) {
    const nearcell_heat *heat = ((const job *)context)->heat;
    const ncell_pass p = *((const job *)context)->pass;
    const double *start = heat->now.as[NCELL_LEVEL] + rows.first;
    const double *rates = heat->engine.rates + rows.first;
    double *next = p.next->as[NCELL_LEVEL] + rows.first;
    if (p.kind == NCELL_LATER_STAGE) {
        const double *response = heat->response + rows.first;
        const double *last = p.last->as[NCELL_LEVEL] + rows.first;
        const double *before = p.before->as[NCELL_LEVEL] + rows.first;
        alignas(NCELL_CACHE_LINE) double flow[NCELL_CHUNK];
        ncell_flow(heat, p.last, rows, flow, (const double *[]){response, next});
        for (int k = 0; k < rows.count; k++) {
            flow[k] = ncell_later_level(p.stage, start[k], rates[k], last[k], before[k],
                                        response[k], flow[k]);
        }
        for (int k = 0; k < rows.count; k++) {
            next[k] = flow[k];
        }
    } else {
        for (int k = 0; k < rows.count; k++) {
            next[k] = ncell_first_level(p.stage, start[k], rates[k]);
        }
    }
    double *errors = heat->engine.errors + rows.first;
    for (int k = 0; p.weight != 0 && k < rows.count; k++) {
        errors[k] = ncell_stage_error(&p, &errors[k], start[k], next[k]);
    }
    ncell_complete(heat, p.next, NCELL_LEVEL, rows);
}

static void judge_chunk(void *context, ncell_rows rows) {
    const nearcell_heat *heat = ((const job *)context)->heat;
    const ncell_pass p = *((const job *)context)->pass;
    const double *start = heat->now.as[NCELL_LEVEL] + rows.first;
    const double *first = heat->engine.rates + rows.first;
    const double *response = heat->response + rows.first;
    const double *end = p.last->as[NCELL_LEVEL] + rows.first;
    double *rates = p.next->as[NCELL_LEVEL] + rows.first;
    alignas(NCELL_CACHE_LINE) double flow[NCELL_CHUNK];
    ncell_flow(heat, p.last, rows, flow, (const double *[]){response, rates});
    for (int k = 0; k < rows.count; k++) {
        rates[k] = response[k] * flow[k];
    }
    for (int k = 0; !p.kept && k < rows.count; k++) {
        flow[k] = ncell_defect(p.step, start[k], end[k], first[k] + rates[k]);
    }
    const double *errors = p.kept ? heat->engine.errors + rows.first : flow;
    ncell_verdict verdict = ncell_no_verdict();
    for (int k = 0; k < rows.count; k++) {
        verdict = ncell_join_verdicts(verdict, ncell_verdict_of(errors[k], end[k]));
    }
    heat->tallies[rows.chunk].verdict = verdict;
}

static nearcell_status open_cpu(ncell_engine *engine, nearcell_error *) {
    engine->now = &engine->heat->now;
    engine->stages = engine->heat->stages;
    return NEARCELL_OK;
}

static void close_cpu(ncell_engine *engine) {
    ncell_free_values(&engine->heat->stages[1]);
    ncell_delete_values(engine->rates);
    ncell_delete_values(engine->errors);
}

static nearcell_status extend_cpu(ncell_engine *engine, nearcell_error *) {
    const nearcell_heat *heat = engine->heat;
    NCELL_TRY(engine->stages[1].as[0] ? NEARCELL_OK
                                      : ncell_allocate_values(heat, &engine->stages[1]));
    engine->errors = engine->errors ? engine->errors : ncell_new_values(heat->particles.count);
    engine->rates = engine->errors ? ncell_new_values(heat->particles.held) : nullptr;
    return engine->rates ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

static void pass_on_cpu(ncell_engine *engine, const ncell_pass *pass) {
    job j = {engine->heat, pass};
    if (pass->kind == NCELL_FIRST_STAGE) {
        ncell_sweep(engine->heat, stage_chunk, &j);
        return;
    }
    ncell_sweep_flows(engine->heat, pass->last,
                      pass->kind == NCELL_EULER_STEP  ? step_chunk
                      : pass->kind == NCELL_JUDGEMENT ? judge_chunk
                                                      : stage_chunk,
                      &j);
    engine->own_watts[pass->ticket] = ncell_sum_watts(engine->heat);
}

static nearcell_status collect_cpu(ncell_engine *engine, int tickets, ncell_extremes *extremes,
                                   ncell_verdict *verdict, nearcell_error *) {
    const nearcell_heat *heat = engine->heat;
    memcpy(engine->watts, engine->own_watts, (size_t)tickets * sizeof *engine->watts);
    ncell_sum_over(heat->team, engine->watts, tickets);
    if (extremes) {
        *extremes = ncell_find_extremes(heat);
    }
    if (verdict) {
        *verdict = ncell_no_verdict();
        for (int32_t chunk = 0; chunk < ncell_chunks(heat->particles.count); chunk++) {
            *verdict = ncell_join_verdicts(*verdict, heat->tallies[chunk].verdict);
        }
        double most[3] = {verdict->error, -verdict->lowest, verdict->highest};
        ncell_most_over(heat->team, most, 3);
        *verdict = (ncell_verdict){most[0], -most[1], most[2]};
    }
    return NEARCELL_OK;
}

nearcell_status ncell_choose_engine(nearcell_heat *heat, const char *device,
                                    nearcell_error *error) {
    static const ncell_backend cpu = {open_cpu, close_cpu, extend_cpu, pass_on_cpu, collect_cpu};
    ncell_engine *engine = &heat->engine;
    engine->heat = heat;
    if (!device || !strcmp(device, "cpu")) {
        engine->backend = &cpu;
        return NEARCELL_OK;
    }
    const char *number = !strcmp(device, "cuda")        ? "0"
                         : !strncmp(device, "cuda:", 5) ? device + 5
                                                        : "";
    const size_t digits = strspn(number, "0123456789");
    if (digits == 0 || digits > 9 || number[digits]) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "the device is '%.40s'; it must be cpu, cuda, or cuda:N for GPU number N",
                          device);
    }
    if (heat->team) {
        return NCELL_FAIL(
            error, NEARCELL_BAD_ARGUMENT,
            "a GPU cannot share a model with other ranks; use one rank, or the device cpu");
    }
    engine->device = (int)strtol(number, nullptr, 10);
    return ncell_choose_gpu(engine, error);
}
