// For heat.py: prints the time to set a case up, and then, for each line of input, that of a step.
#include "bench.h"
#include "nearcell/io.h"

#include <stdio.h>

int main(int argc, char **argv) {
    enum { STEPS = 10 };
    nearcell_case heat_case;
    nearcell_heat *heat = NULL;
    nearcell_error error = {"usage: nearcell_bench_heat CASE"};
    require(argc == 2 && !nearcell_case_read(argv[1], &heat_case, &error), error.message);
    double start = seconds_now();
    require(!nearcell_heat_create(&heat_case.model, &heat, &error), error.message);
    const nearcell_heat_state *state = nearcell_heat_now(heat);
    printf("%.9f\n", seconds_now() - start);
    for (char line[8]; !fflush(stdout) && fgets(line, sizeof line, stdin);) {
        const int64_t before = state->steps;
        start = seconds_now();
        require(!nearcell_heat_advance(heat, state->time + STEPS * state->step, NULL, &error),
                error.message);
        printf("%.9f\n", (seconds_now() - start) / (double)(state->steps - before));
    }
    nearcell_heat_destroy(heat);
    nearcell_case_free(&heat_case);
    return 0;
}
