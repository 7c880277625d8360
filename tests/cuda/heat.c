// The heat solver on a GPU, against the CPU's and against a closed form.
// Usage: cuda_heat [STEPS], where each comparison lasts that many stable steps.
#include "../heat_models.h"
#include "cuda/heat_plan.h"
#include "heat/solver/solver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *current = "";
static nearcell_error error;

static void require(bool ok, const char *what) {
    if (!ok) {
        fprintf(stderr, "%s: %s (%s)\n", current, what, error.message);
        exit(1);
    }
}

static nearcell_heat *create(nearcell_heat_model model, const char *device) {
    nearcell_heat *heat = nullptr;
    model.device = device;
    require(!nearcell_heat_create(&model, &heat, &error), "create");
    return heat;
}

static void advance(nearcell_heat *heat, double time) {
    require(!nearcell_heat_advance(heat, time, nullptr, &error), "advance");
}

static double *read_all(const nearcell_heat *heat, nearcell_heat_field field) {
    const int64_t count = nearcell_heat_now(heat)->particle_count;
    double *values = malloc((size_t)count * sizeof(double[3]));
    require(values && !nearcell_heat_read(heat, field, 0, count, values, &error), "read");
    return values;
}

// The largest, or NaN.
static double difference(const nearcell_heat *a, const nearcell_heat *b,
                         nearcell_heat_field field) {
    double *first = read_all(a, field);
    double *second = read_all(b, field);
    double most = 0;
    for (int64_t k = 0; k < nearcell_heat_now(a)->particle_count && !isnan(most); k++) {
        most = ncell_most(most, fabs(first[k] - second[k]));
    }
    free(first);
    free(second);
    return most;
}

static bool are_identical(const nearcell_heat *a, const nearcell_heat *b) {
    const nearcell_heat_state *first = nearcell_heat_now(a);
    const nearcell_heat_state *second = nearcell_heat_now(b);
    return difference(a, b, NEARCELL_ENTHALPY) == 0 && first->time == second->time &&
           first->steps == second->steps && first->supplied == second->supplied;
}

// Or else both kernels would not be under test.
static void check_layout(const trial *t, const nearcell_heat *heat) {
    ncell_heat_plan plan;
    require(!ncell_plan_heat(heat, &plan), "plan");
    const int32_t count = heat->particles.count;
    require(plan.loose.count > 0 && count - plan.loose.count >= t->least_tiled * count,
            "too few rows are in tiles");
    require(!t->model.bodies->cloud ||
                (plan.loose.ragged_count > 0 && plan.loose.ragged_count < plan.loose.pack_count),
            "a cloud lacks one kind of pack");
    require(t->has_bridges == (heat->bridges.count > 0), "bridges");
    ncell_free_heat_plan(&plan);
}

// Returns the largest difference in temperature, over the range.
static double compare(const nearcell_heat_model *model, double end, double tolerance) {
    nearcell_heat *cpu = create(*model, "cpu");
    nearcell_heat *gpu = create(*model, "cuda");
    const nearcell_heat_state *expected = nearcell_heat_now(cpu);
    const nearcell_heat_state *found = nearcell_heat_now(gpu);
    const double stored = found->stored;
    double most = 0;
    for (int half = 1; half <= 2; half++) {
        advance(cpu, end * half / 2);
        advance(gpu, end * half / 2);
        const double range = expected->hottest - expected->coldest;
        most = ncell_most(most, difference(cpu, gpu, NEARCELL_TEMPERATURE) / range);
        require(most <= tolerance && difference(cpu, gpu, NEARCELL_ENTHALPY) <= tolerance * range,
                "a particle differs from the CPU's");
        require(found->steps == expected->steps && found->sweeps == expected->sweeps,
                "the steps differ from the CPU's");
        require(fabs(found->supplied - expected->supplied) <= tolerance * stored,
                "the energy supplied differs from the CPU's");
        require(fabs(found->stored - stored - found->supplied) <= 1e-13 * stored,
                "energy is not conserved");
        require(!model->probe_count ||
                    fabs(found->probes[0] - expected->probes[0]) <= tolerance * range,
                "a probe differs from the CPU's");
    }
    nearcell_heat_destroy(cpu);
    nearcell_heat_destroy(gpu);
    return most;
}

// Rounding shifts the length of a controlled step, and so that gets more room.
static void check_trial(trial t, int steps) {
    current = t.name;
    nearcell_heat *heat = create(t.model, "cpu");
    check_layout(&t, heat);
    const double end = steps * nearcell_heat_now(heat)->stable_step;
    nearcell_heat_destroy(heat);
    t.model.method = NEARCELL_EULER;
    const double euler = compare(&t.model, end, 1e-13);
    t.model.method = NEARCELL_RKL2;
    t.model.tolerance = 1e-3;
    const double controlled = compare(&t.model, end, 1e-10);
    t.model.step = end / 2;
    const double fixed = compare(&t.model, end, 1e-13);
    printf("%-22s Euler %.1e, RKL2 %.1e, controlled RKL2 %.1e\n", t.name, euler, fixed, controlled);
}

static const double sides[3] = {32, 16, 12};

static double mode(void *context, const double position[3], double time) {
    double value = *(const double *)context;
    for (int axis = 0; axis < 3; axis++) {
        const double wave = M_PI / sides[axis];
        value *= cos(wave * position[axis]) * exp(-5.0 / 6 * wave * wave * time);
    }
    return 20.1 + value;
}

// An insulated box's slowest mode decays, and with no amplitude nothing moves at all.
static void check_closed_form(nearcell_method method, double amplitude, double end) {
    current = "a cosine";
    const nearcell_body body = {.shape = {NEARCELL_BOX, {0}, {sides[0], sides[1], sides[2]}},
                                .temperature = {.function = mode, .context = &amplitude}};
    const nearcell_heat_model model = {
        .dim = 3,
        .spacing = 1,
        .method = method,
        .step = method == NEARCELL_EULER ? 0.05 : 0,
        .tolerance = 1e-3,
        .materials = &(nearcell_material){.density = 2, .specific_heat = 3, .conductivity = 5},
        .material_count = 1,
        .bodies = &body,
        .body_count = 1};
    nearcell_heat *heat = create(model, "cuda:0");
    advance(heat, end);
    double *positions = read_all(heat, NEARCELL_POSITION);
    double *temperatures = read_all(heat, NEARCELL_TEMPERATURE);
    for (int64_t k = 0; k < nearcell_heat_now(heat)->particle_count; k++) {
        require(fabs(temperatures[k] - mode(&amplitude, positions + 3 * k, end)) <=
                    0.01 * amplitude,
                "a temperature differs from the closed form");
    }
    free(positions);
    free(temperatures);
    nearcell_heat_destroy(heat);
}

// Long runs of Euler's steps count their energy in batches, and long RKL2 steps find their error
// from their stages.
static void check_long_runs(int steps) {
    nearcell_heat_model model = trial_of(SHEET).model;
    current = "a long run";
    model.method = NEARCELL_EULER;
    compare(&model, 10.0 * steps, 1e-13);
    model.method = NEARCELL_RKL2;
    model.tolerance = 0.02;
    model.boundary_count = model.source_count = 0;
    compare(&model, 10.0 * steps, 1e-10);
}

static bool stop_soon(void *calls, double) { return --*(int *)calls > 0; }

// Whatever stops a run, it goes on to the same bytes.
static void check_interruptions(trial t, nearcell_method method) {
    current = t.name;
    t.model.method = method;
    nearcell_heat *whole = create(t.model, "cuda");
    nearcell_heat *broken = create(t.model, "cuda");
    nearcell_heat *resumed = create(t.model, "cuda");
    const double end = 5 * nearcell_heat_now(whole)->stable_step;
    advance(whole, end);
    const nearcell_progress progress = {stop_soon, &(int){1}};
    require(nearcell_heat_advance(broken, end, &progress, &error) == NEARCELL_CANCELLED &&
                nearcell_heat_now(broken)->time < end,
            "cancel");
    error.message[0] = 0;
    const nearcell_heat_clock clock = nearcell_heat_clock_of(broken);
    double *enthalpy = read_all(broken, NEARCELL_ENTHALPY);
    advance(resumed, end / 4); // so that the device holds something else
    require(!nearcell_heat_restore(resumed, &clock, enthalpy, &error), "restore");
    advance(broken, end);
    advance(resumed, end);
    require(are_identical(whole, broken), "a run that was cancelled ends otherwise");
    require(are_identical(whole, resumed), "a run that was restored ends otherwise");
    free(enthalpy);
    nearcell_heat_destroy(whole);
    nearcell_heat_destroy(broken);
    nearcell_heat_destroy(resumed);
}

static nearcell_status fail_to_fetch(ncell_engine *, const ncell_values *to,
                                     nearcell_error *cause) {
    to->as[NCELL_LEVEL][0] = NAN;
    return NCELL_FAIL(cause, NEARCELL_DEVICE_ERROR, "gone");
}

static void check_device_failure() {
    current = "a device that fails";
    const nearcell_heat_model model = trial_of(ROD).model;
    nearcell_heat *sound = create(model, "cuda");
    nearcell_heat *failing = create(model, "cuda");
    advance(sound, 0.2);
    advance(failing, 0.2);
    const ncell_backend *backend = failing->engine.backend;
    ncell_backend mock = *backend;
    mock.fetch = fail_to_fetch;
    failing->engine.backend = &mock;
    require(nearcell_heat_advance(failing, 0.4, nullptr, &error) == NEARCELL_DEVICE_ERROR &&
                !strcmp(error.message, "gone"),
            "it is not reported");
    require(are_identical(sound, failing), "the solver is not as it was");
    failing->engine.backend = backend;
    advance(sound, 0.4);
    advance(failing, 0.4);
    require(are_identical(sound, failing), "the solver cannot go on");
    nearcell_heat_destroy(sound);
    nearcell_heat_destroy(failing);
}

static double fading(void *, double temperature) { return 3 - temperature / 50; }

static void check_refusals() {
    current = "refusals";
    nearcell_heat_model model = trial_of(ROD).model;
    nearcell_heat *heat = create(model, "cuda");
    require(nearcell_heat_steady(heat, nullptr, &error) == NEARCELL_BAD_ARGUMENT &&
                strstr(error.message, "on a GPU"),
            "the steady state");
    nearcell_heat_destroy(heat);
    const char *const names[] = {"",        "gpu",   "cuda:",          "cuda:-1",
                                 "cuda:0x", "cuda0", "cuda:4294967296"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        model.device = names[k];
        require(nearcell_heat_create(&model, &heat, &error) == NEARCELL_BAD_ARGUMENT && !heat &&
                    strstr(error.message, "cuda:N"),
                "a name that is no device's");
    }
    model.device = "cuda:999";
    require(nearcell_heat_create(&model, &heat, &error) == NEARCELL_DEVICE_ERROR && !heat,
            "a GPU that is not there");

    // A material that is heated past where its formula holds.
    const nearcell_body body = {.shape = {NEARCELL_BOX, {0}, {300}}, .temperature = {100}};
    model = (nearcell_heat_model){.dim = 1,
                                  .spacing = 1,
                                  .method = NEARCELL_EULER,
                                  .materials =
                                      &(nearcell_material){.density = 1,
                                                           .specific_heat = 1,
                                                           .conductivity_curve.function = fading},
                                  .material_count = 1,
                                  .bodies = &body,
                                  .body_count = 1,
                                  .sources = &(nearcell_source){.power = {90}},
                                  .source_count = 1};
    nearcell_heat *cpu = create(model, "cpu");
    heat = create(model, "cuda");
    nearcell_error expected;
    require(nearcell_heat_advance(cpu, 9, nullptr, &expected) == NEARCELL_BAD_DATA &&
                nearcell_heat_advance(heat, 9, nullptr, &error) == NEARCELL_BAD_DATA &&
                strstr(error.message, "goes above") && !strcmp(error.message, expected.message),
            "a temperature beyond a formula");
    require(nearcell_heat_now(heat)->steps > 0 && are_identical(cpu, heat),
            "the last good step is lost");
    nearcell_heat_destroy(cpu);
    nearcell_heat_destroy(heat);
}

int main(int argc, char **argv) {
    const int steps = argc > 1 ? (int)strtol(argv[1], nullptr, 10) : 20;
    require(steps > 0, "usage: cuda_heat [STEPS]");
    for (int k = 0; k < TRIALS; k++) {
        check_trial(trial_of(k), steps);
    }
    for (nearcell_method method = NEARCELL_EULER; method <= NEARCELL_RKL2; method++) {
        check_closed_form(method, 50, 0.5 * steps);
        check_closed_form(method, 0, 0.1 * steps);
        check_interruptions(trial_of(method == NEARCELL_EULER ? BLOCK : MELTING), method);
    }
    check_long_runs(steps);
    check_device_failure();
    check_refusals();
    printf("all heat checks passed\n");
    return 0;
}
