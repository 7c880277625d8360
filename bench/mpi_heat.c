// Heat on the ranks of an MPI job, for mpi.py. Usage: nearcell_bench_mpi_heat SIDE KIND
//
// A cube of SIDE^3 particles. KIND is euler, rkl2, steady, cloud (Euler's steps on jittered points)
// or periodic (Euler's steps, where every face of a rank's part has ghosts). It prints JSON.
#include "bench.h"
#include "nearcell/heat.h"
#include "nearcell/mpi.h"
#include "random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int TURNS = 7;
constexpr int STEPS = 100;

// The team, with its traffic counted.
static nearcell_team real, counted;
static double sent, messages, reductions;

static void count_reduction(void *context, double *values, int count, bool maximum) {
    reductions++;
    real.reduce(context, values, count, maximum);
}

static void count_messages(void *context, const nearcell_message *all, int count) {
    for (int k = 0; k < count; k++) {
        sent += all[k].incoming ? 0 : all[k].bytes;
        messages += !all[k].incoming;
    }
    real.begin(context, all, count);
}

static double ripple(void *, const double position[3], double) {
    return 50 + 50 * sin(0.2 * position[0] + 0.1 * position[1] - 0.15 * position[2]);
}

// This rank's stretch of it.
static nearcell_cloud jittered(int64_t side) {
    const int64_t total = side * side * side;
    const int64_t first = total * real.rank / real.size;
    const int64_t count = total * (real.rank + 1) / real.size - first;
    double *xyz = allocate((size_t)count * 3 * sizeof *xyz);
    for (int64_t k = 0; k < count; k++) {
        rng random = {rng_bits(&(rng){(uint64_t)(first + k)})};
        for (int64_t axis = 0, rest = first + k; axis < 3; axis++, rest /= side) {
            xyz[3 * k + axis] = (double)(rest % side) + 0.25 + 0.5 * rng_unit(&random);
        }
    }
    return (nearcell_cloud){nearcell_points_double(xyz, count, 3), .first = first, .total = total};
}

// Returns the seconds of a sweep, or of the whole steady state.
static double run(nearcell_heat *heat, bool steady) {
    const nearcell_heat_state *state = nearcell_heat_now(heat);
    nearcell_error error;
    double seconds[TURNS];
    const int turns = steady ? 1 : TURNS;
    sent = messages = reductions = 0;
    for (int turn = 0; turn < turns; turn++) {
        const double sweeps = (double)state->sweeps;
        const double start = seconds_now();
        require(!(steady ? nearcell_heat_steady(heat, nullptr, &error)
                         : nearcell_heat_advance(heat, state->time + STEPS * state->stable_step / 2,
                                                 nullptr, &error)),
                error.message);
        seconds[turn] = (seconds_now() - start) / (steady ? 1 : (double)state->sweeps - sweeps);
    }
    return median_of(seconds, (size_t)turns);
}

static void measure(int64_t side, const char *kind, double idle_bytes) {
    const bool periodic = !strcmp(kind, "periodic");
    const double length = (double)side;
    const nearcell_cloud points = strcmp(kind, "cloud") ? (nearcell_cloud){} : jittered(side);
    const nearcell_heat_model model = {
        3,
        1,
        .method = strcmp(kind, "rkl2") ? NEARCELL_EULER : NEARCELL_RKL2,
        .step = strcmp(kind, "rkl2") ? 0 : 5,
        .materials = &(nearcell_material){.density = 1, .specific_heat = 1, .conductivity = 1},
        .bodies = &(nearcell_body){.shape = {NEARCELL_BOX, {0}, {length, length, length}},
                                   .cloud = points.points.count ? &points : nullptr,
                                   .temperature = {.function = ripple}},
        .boundaries =
            (nearcell_boundary[]){{.faces = NEARCELL_XMIN, .fixed = true, .temperature = {100}},
                                  {.coefficient = {0.05}, .ambient = {20}}},
        .material_count = 1,
        .body_count = 1,
        .boundary_count = periodic ? 0 : 2,
        .periodic.axes = {periodic, periodic, periodic},
        .team = &counted};
    nearcell_heat *heat = nullptr;
    nearcell_error error;
    const double start = seconds_now();
    require(!nearcell_heat_create(&model, &heat, &error), error.message);
    const double setup = seconds_now() - start;
    const double seconds = run(heat, !strcmp(kind, "steady"));
    const double sweeps = (double)nearcell_heat_now(heat)->sweeps;
    double most[] = {setup, seconds, resident_peak() - idle_bytes, sent / sweeps,
                     messages / sweeps};
    real.reduce(real.context, most, sizeof most / sizeof *most, true);
    if (real.rank == 0) {
        printf("{\"setup\": %g, \"seconds\": %g, \"peak\": %g, \"sent\": %g, \"messages\": %g, "
               "\"reductions\": %g, \"sweeps\": %g, \"mean\": %.17g}\n",
               most[0], most[1], most[2], most[3], most[4], reductions / sweeps, sweeps,
               nearcell_heat_now(heat)->mean);
    }
    nearcell_heat_destroy(heat);
    free((void *)points.points.axis[0]);
}

int main(int argc, char **argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    require(argc == 3, "give the side and the kind");
    const double idle_bytes = resident_peak();
    nearcell_mpi *mpi = nullptr;
    nearcell_error error;
    require(!nearcell_mpi_create(MPI_COMM_WORLD, &mpi, &error), error.message);
    counted = real = *nearcell_mpi_team(mpi);
    counted.reduce = count_reduction;
    counted.begin = count_messages;
    measure(strtoll(argv[1], nullptr, 10), argv[2], idle_bytes);
    nearcell_mpi_destroy(mpi);
    MPI_Finalize();
    return 0;
}
