// What time steps are made of: passes over all the particles, which a back end carries out on the
// CPU or on a GPU. The steps themselves are chosen above this, in step.c and rkl2.c.
#ifndef NCELL_HEAT_SOLVER_ENGINE_H
#define NCELL_HEAT_SOLVER_ENGINE_H

#include "heat/solver/law.h"

#ifdef __cplusplus
extern "C" {
#endif

// How hot all the particles are, in each measure of law.h. The arrays are padded for the product.
// If every material is constant, they are one array.
typedef struct ncell_values {
    double *as[NCELL_MEASURES];
} ncell_values;

// Of some particles' materials, at their temperatures.
typedef struct ncell_extremes {
    double ease, conduction; // the most, and at least 1
    int32_t stray;           // a slot whose formulas do not hold there, or -1
    double stray_temperature;
} ncell_extremes;

NCELL_SHARED ncell_extremes ncell_no_extremes() {
    const ncell_extremes none = {1, 1, -1, 0};
    return none;
}

NCELL_SHARED ncell_extremes ncell_join_extremes(ncell_extremes a, ncell_extremes b) {
    ncell_extremes both = a.stray > b.stray ? a : b;
    both.ease = ncell_most(a.ease, b.ease);
    both.conduction = ncell_most(a.conduction, b.conduction);
    return both;
}

// Takes in one particle, whose temperature lies in `band`.
NCELL_SHARED void ncell_note_extremes(ncell_extremes *extremes, const ncell_law *law,
                                      const ncell_band *band, int32_t slot, double temperature) {
    extremes->ease = ncell_most(extremes->ease, band->most_ease);
    extremes->conduction = ncell_most(extremes->conduction, band->most_conduction);
    if (band->beyond && ncell_is_astray(law, temperature)) {
        extremes->stray = slot;
        extremes->stray_temperature = temperature;
    }
}

// Of some particles' levels at the end of an RKL2 step.
typedef struct ncell_verdict {
    double error; // the largest, or infinity
    double lowest, highest;
} ncell_verdict;

NCELL_SHARED ncell_verdict ncell_no_verdict() {
    const ncell_verdict none = {0, HUGE_VAL, -HUGE_VAL};
    return none;
}

NCELL_SHARED ncell_verdict ncell_verdict_of(double error, double level) {
    const ncell_verdict own = {ncell_least(fabs(error), INFINITY), level, level};
    return own;
}

NCELL_SHARED ncell_verdict ncell_join_verdicts(ncell_verdict a, ncell_verdict b) {
    const ncell_verdict both = {ncell_most(a.error, b.error), ncell_least(a.lowest, b.lowest),
                                ncell_most(a.highest, b.highest)};
    return both;
}

// Y_j - Y_0 = last (Y_j-1 - Y_0) + before (Y_j-2 - Y_0) + rate F_j-1 + first F_0
typedef struct ncell_stage {
    double last, before, rate, first;
} ncell_stage;

typedef enum ncell_pass_kind {
    NCELL_EULER_STEP,  // from `last`, which is `now`
    NCELL_FIRST_STAGE, // from `now` and its rates; the only kind that finds no flows
    NCELL_LATER_STAGE, // from those, `last` and `before`
    NCELL_JUDGEMENT    // of `last` as a step's end; `next` gets its rates, in place of levels
} ncell_pass_kind;

// All its arrays are the engine's.
typedef struct ncell_pass {
    ncell_pass_kind kind;
    int ticket; // the place of its watts
    double step;
    ncell_stage stage;
    double weight; // of this stage's change in the errors
    bool kept;     // an earlier stage has added to them
    const ncell_values *last, *before;
    ncell_values *next; // may be `before`
} ncell_pass;

// The arithmetic of each kind, for one particle.

NCELL_SHARED double ncell_euler_level(double step, double start, double response, double flow) {
    return start + step * response * flow;
}

NCELL_SHARED double ncell_first_level(ncell_stage s, double start, double rate) {
    return start + s.first * rate;
}

NCELL_SHARED double ncell_later_level(ncell_stage s, double start, double rate, double last,
                                      double before, double response, double flow) {
    return start + (s.last * (last - start) + s.before * (before - start) +
                    s.rate * response * flow + s.first * rate);
}

// `error` is read only if it was kept.
NCELL_SHARED double ncell_stage_error(const ncell_pass *pass, const double *error, double start,
                                      double level) {
    return (pass->kept ? *error : 0) + pass->weight * (level - start);
}

// For short steps the trapezium rule's defect is about 1.5 times the error.
NCELL_SHARED double ncell_defect(double step, double start, double end, double rates) {
    return (start - end + step / 2 * rates) / 1.5;
}

constexpr int NCELL_TICKETS = 1024;

typedef struct ncell_backend ncell_backend;

typedef struct ncell_engine {
    const ncell_backend *backend;
    nearcell_heat *heat;
    int device;
    void *own; // the back end's

    // The arrays are in the back end's memory. On the CPU, the values are the solver's own.
    ncell_values *now, *stages;
    double *rates;  // of the levels `now`
    double *errors; // of the step in hand
    bool is_stale;  // the solver has other values than `now`

    double watts[NCELL_TICKETS];     // that came in, by the flows of each pass
    double own_watts[NCELL_TICKETS]; // this rank's part, until the CPU collects them
} ncell_engine;

// A back end may run behind its caller, so a failure in a pass shows when it is collected.
struct ncell_backend {
    // Once the solver is whole. Sets `now` and the first of the two stages.
    nearcell_status (*open)(ncell_engine *engine, nearcell_error *error);
    void (*close)(ncell_engine *engine); // even if it failed to open
    // Adds what RKL2 needs: the second stage, the rates and the errors. NULL if open() does.
    nearcell_status (*extend)(ncell_engine *engine, nearcell_error *error);

    // With the forcing as it is blended at the time of the call.
    void (*pass)(ncell_engine *engine, const ncell_pass *pass);
    // Sets the watts of so many tickets, the extremes of the latest levels, and the verdict of the
    // latest judgement. Those two may be NULL.
    nearcell_status (*collect)(ncell_engine *engine, int tickets, ncell_extremes *extremes,
                               ncell_verdict *verdict, nearcell_error *error);

    // From the host's memory to `now`, and back. NULL on the CPU.
    nearcell_status (*send)(ncell_engine *engine, const ncell_values *from, nearcell_error *error);
    nearcell_status (*fetch)(ncell_engine *engine, const ncell_values *to, nearcell_error *error);
};

// Sets the back end for the GPU that the engine names, if that can be used.
nearcell_status ncell_choose_gpu(ncell_engine *engine, nearcell_error *error);

#ifdef __cplusplus
}
#endif
#endif
