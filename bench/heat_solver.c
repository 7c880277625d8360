// For heat.py. It sets a case up, and then obeys lines of input, answering each with the seconds
// that it took and the sweeps:
//
//   step          ten steps
//   solve         from the start to the steady state, or to the end by way of every row's time
//   write FILE    the temperatures, in the order of the matrix
//   system FILE   the steady problem, for other solvers; this looks into the solver
#include "bench.h"
#include "heat/solver/solver.h"
#include "nearcell/io.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct entry {
    int32_t row, column;
    double value;
} entry;

typedef struct row_writer {
    FILE *file;
    entry diagonal;
} row_writer;

static void write_link(void *context, int32_t other, double weight) {
    row_writer *w = context;
    fwrite(&(entry){w->diagonal.row, other, -weight}, sizeof(entry), 1, w->file);
    w->diagonal.value += weight;
}

// Entries of the matrix, and of the right side as column -1. The boundaries must be linear.
static void write_system(const nearcell_heat *heat, FILE *file) {
    for (int32_t row = 0; row < heat->particles.count; row++) {
        row_writer w = {file, {row, row, 0}};
        ncell_visit_links(&heat->matrix, row, write_link, &w);
        fwrite(&w.diagonal, sizeof(entry), 1, file);
    }
    for (const ncell_exchange *e = heat->exchanges; e < heat->exchanges + heat->exchange_count;
         e++) {
        for (int32_t k = 0; k < e->count; k++) {
            const double slope = e->resistance ? ncell_port_slope(e, k, 0) : 0;
            const entry entries[] = {
                {e->slot[k], e->slot[k], slope / heat->link_unit},
                {e->slot[k], -1, e->measure[k] * ncell_intake(e, k, 0) / heat->link_unit}};
            fwrite(entries, sizeof entries, 1, file);
        }
    }
}

static void write_file(const nearcell_heat *heat, const char *line) {
    FILE *file = fopen(strchr(line, ' ') + 1, "wb");
    require(file, "cannot write");
    if (line[0] == 's') {
        write_system(heat, file);
    } else {
        fwrite(heat->now.as[NCELL_DEGREES], sizeof(double), (size_t)heat->particles.count, file);
    }
    require(!fclose(file), "cannot write");
}

static void solve(const nearcell_case *c, nearcell_heat *heat) {
    nearcell_error error;
    require(!c->steady || !nearcell_heat_steady(heat, nullptr, &error), error.message);
    for (int row = 1; !c->steady && nearcell_heat_now(heat)->time < c->end; row++) {
        const double time = row * c->row_every > c->end * (1 - 1e-9) ? c->end : row * c->row_every;
        require(!nearcell_heat_advance(heat, time, nullptr, &error), error.message);
    }
}

int main(int argc, char **argv) {
    nearcell_case heat_case;
    nearcell_heat *heat = nullptr;
    nearcell_error error = {"usage: nearcell_bench_heat CASE"};
    require(argc == 2 && !nearcell_case_read(argv[1], &heat_case, &error), error.message);
    double start = seconds_now();
    require(!nearcell_heat_create(&heat_case.model, &heat, &error), error.message);
    const nearcell_heat_state *state = nearcell_heat_now(heat);
    printf("%.9f %lld\n", seconds_now() - start, (long long)state->particle_count);
    const nearcell_heat_clock clock = nearcell_heat_clock_of(heat);
    double *first = malloc((size_t)state->particle_count * sizeof *first);
    require(first && !nearcell_heat_read(heat, NEARCELL_ENTHALPY, 0, state->particle_count, first,
                                         nullptr),
            "out of memory");
    for (char line[4096]; !fflush(stdout) && fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = 0;
        const bool whole = !strcmp(line, "solve");
        require(!whole || !nearcell_heat_restore(heat, &clock, first, &error), error.message);
        const int64_t before = state->sweeps;
        start = seconds_now();
        if (whole) {
            solve(&heat_case, heat);
        } else if (strchr(line, ' ')) {
            write_file(heat, line);
        } else {
            require(!nearcell_heat_advance(heat, state->time + 10 * state->step, nullptr, &error),
                    error.message);
        }
        printf("%.9f %lld\n", seconds_now() - start, (long long)(state->sweeps - before));
    }
    free(first);
    nearcell_heat_destroy(heat);
    nearcell_case_free(&heat_case);
    return 0;
}
