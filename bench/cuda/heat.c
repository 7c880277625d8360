// Heat steps on a GPU and on the CPU, beside the bandwidth of a copy. It looks into the solver, to
// count its links and to time every device and method on one set-up.
// Usage: nearcell_bench_cuda_heat [SUBJECT [SIDE]], to time one subject, by its number.
#include "bench.h"
#include "cuda/mirror.h"
#include "heat/solver/solver.h"
#include "random.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef TESTS_ON_GPU
#include <cuda_runtime_api.h>
#endif

constexpr int RUNS = 5;
constexpr int STAGES = 20;

typedef struct subject {
    const char *name;
    double jitter; // in spacings
    bool cooled;
} subject;

static const subject subjects[] = {{"Lattice"},
                                   {"Lattice, every face cooled", .cooled = true},
                                   {"Jittered by 0.25", .jitter = 0.25}};

// Bytes read and written in a second.
static double measure_bandwidth() {
    double seconds[RUNS] = {};
    const size_t bytes = (size_t)1 << 30;
    const int copies = 20;
#ifdef TESTS_ON_GPU
    void *from = device_array(bytes);
    void *to = device_array(bytes);
    for (int run = -1; run < RUNS; run++) {
        const double start = seconds_now();
        for (int k = 0; k < copies; k++) {
            require(!cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, nullptr),
                    "no copy");
        }
        require(!cudaDeviceSynchronize(), "no copy");
        seconds[run < 0 ? 0 : run] = seconds_now() - start;
    }
    release_mirrors();
#else
    require(false, "this was built without CUDA");
#endif
    return 2.0 * copies * (double)bytes / median_of(seconds, RUNS);
}

static double ripple(void *, const double position[3], double) {
    return 250 + 200 * sin(0.05 * position[0] + 0.03 * position[1] + 0.02 * position[2]);
}

static nearcell_heat *create(const subject *s, int side) {
    const int64_t count = s->jitter > 0 ? (int64_t)side * side * side : 0;
    double *xyz = allocate(sizeof(double[3]) * (size_t)(count + 1));
    rng random = {1};
    for (int64_t k = 0; k < count; k++) {
        for (int64_t axis = 0, rest = k; axis < 3; axis++, rest /= side) {
            xyz[3 * k + axis] =
                (double)(rest % side) + 0.5 + s->jitter * (2 * rng_unit(&random) - 1);
        }
    }
    const nearcell_cloud points = {nearcell_points_double(xyz, count, 3)};
    const nearcell_body body = {.shape = {NEARCELL_BOX, {0}, {side, side, side}},
                                .cloud = count ? &points : nullptr,
                                .temperature.function = ripple};
    const nearcell_heat_model model = {
        .dim = 3,
        .spacing = 1,
        .materials =
            &(nearcell_material){.density = 2830, .specific_heat = 850, .conductivity = 157},
        .material_count = 1,
        .bodies = &body,
        .body_count = 1,
        .boundaries = &(nearcell_boundary){.coefficient = {25}, .ambient = {20}},
        .boundary_count = s->cooled};
    nearcell_heat *heat = nullptr;
    nearcell_error error;
    require(!nearcell_heat_create(&model, &heat, &error), error.message);
    free(xyz);
    return heat;
}

static void count_link(void *count, int32_t, double) { ++*(int64_t *)count; }

// Beside the levels. A lattice needs no links, and a cloud a float and a 16-bit index for each. A
// port needs a slot, an area and a resistance. Heat capacities are all alike, and do not count.
static double other_bytes(const subject *s, const nearcell_heat *heat) {
    const int every = 101;
    int64_t links = 0;
    for (int32_t slot = 0; s->jitter > 0 && slot < heat->particles.count; slot += every) {
        ncell_visit_links(&heat->matrix, slot, count_link, &links);
    }
    return (6.0 * every * (double)links + (s->cooled ? 20.0 * heat->exchanges[0].count : 0)) /
           heat->particles.count;
}

static void move_to(nearcell_heat *heat, const char *device) {
    nearcell_error error;
    heat->engine.backend->close(&heat->engine);
    heat->engine = (ncell_engine){.is_stale = true};
    heat->has_rates = false;
    heat->method = NEARCELL_RKL2; // whose arrays serve Euler too
    require(!ncell_choose_engine(heat, device, &error) &&
                !heat->engine.backend->open(&heat->engine, &error),
            error.message);
}

static double time_steps(nearcell_heat *heat, int steps, int sweeps) {
    nearcell_error error;
    const nearcell_heat_clock before = heat->clock;
    const double start = seconds_now();
    require(!nearcell_heat_advance(heat, before.time + steps * heat->given_step, nullptr, &error),
            error.message);
    const double seconds = seconds_now() - start;
    require(heat->clock.sweeps - before.sweeps == (int64_t)steps * sweeps,
            "the sweeps are not those planned");
    return seconds;
}

typedef struct timing {
    double sweep, output; // seconds
} timing;

// A call ends with an output, so one with a single step is taken from one with many.
static timing time_sweeps(nearcell_heat *heat, nearcell_method method, int about) {
    const int sweeps = method == NEARCELL_EULER ? 1 : STAGES;
    const int steps = (about + sweeps - 1) / sweeps;
    heat->method = method;
    heat->given_step = heat->stable_step * (sweeps == 1 ? 0.5 : STAGES * STAGES / 4.0);
    heat->has_rates = false;
    time_steps(heat, 1, sweeps);
    double few[RUNS];
    double many[RUNS];
    for (int run = 0; run < RUNS; run++) {
        few[run] = time_steps(heat, 1, sweeps);
        many[run] = time_steps(heat, 1 + steps, sweeps);
    }
    const double step = (median_of(many, RUNS) - median_of(few, RUNS)) / steps;
    return (timing){step / sweeps, median_of(few, RUNS) - step};
}

static void print_rows(const subject *s, int side, double bandwidth) {
    // Euler reads a level and writes one. A stage also reads the one before, the first, and its
    // rate.
    static const double level_bytes[] = {16, 40};
    static const char *const names[] = {"Euler step", "RKL2 stage"};
    nearcell_heat *heat = create(s, side);
    const int methods = s->jitter > 0 ? 1 : 2;
    timing cpu[2];
    for (int k = 0; k < methods; k++) {
        cpu[k] = time_sweeps(heat, k ? NEARCELL_RKL2 : NEARCELL_EULER, s->jitter > 0 ? 5 : 20);
    }
    move_to(heat, "cuda");
    for (int k = 0; k < methods; k++) {
        const timing gpu =
            time_sweeps(heat, k ? NEARCELL_RKL2 : NEARCELL_EULER, s->jitter > 0 ? 100 : 1000);
        const double bytes = level_bytes[k] + other_bytes(s, heat);
        printf("| %s | %s | %.3f | %.1f | %.0f%% | %.1f | %.0fx | %.0f |\n", s->name, names[k],
               1e3 * gpu.sweep, bytes, 100 * bytes * heat->particles.count / gpu.sweep / bandwidth,
               1e3 * cpu[k].sweep, cpu[k].sweep / gpu.sweep, 1e3 * gpu.output);
        fflush(stdout);
    }
    nearcell_heat_destroy(heat);
}

int main(int argc, char **argv) {
    const int side = argc > 2 ? (int)strtol(argv[2], nullptr, 10) : 216;
    require(side > 0 && side <= 1000, "SIDE is out of range");
    const double bandwidth = measure_bandwidth();
    printf("Heat, %d particles. A copy moves %.0f GB/s.\n\n", side * side * side, bandwidth / 1e9);
    puts("| Particles | Sweep | GPU, ms | Bytes a particle | Of the bandwidth | CPU, ms | Ratio | "
         "An output, ms |\n|---|---|--:|--:|--:|--:|--:|--:|");
    for (long k = 0; k < (long)(sizeof subjects / sizeof *subjects); k++) {
        if (argc < 2 || k == strtol(argv[1], nullptr, 10)) {
            print_rows(&subjects[k], side, bandwidth);
        }
    }
    return 0;
}
