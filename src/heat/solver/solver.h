// What a solver keeps once its scene is gone.
#ifndef NCELL_HEAT_SOLVER_SOLVER_H
#define NCELL_HEAT_SOLVER_SOLVER_H

#include "base/util.h"
#include "heat/links/probe.h"
#include "heat/ranks/totals.h"
#include "heat/solver/beam.h"
#include "heat/solver/bridges.h"
#include "heat/solver/engine.h"

// Of one chunk of particles.
typedef struct ncell_tally {
    ncell_extremes extremes;
    ncell_verdict verdict;
    double stored, warmth, capacity, molten;
    double lowest, highest;
} ncell_tally;

struct nearcell_heat {
    nearcell_heat_state state;
    nearcell_heat_clock clock;
    const nearcell_team *team; // NULL for one rank
    ncell_fringe fringe;
    ncell_lattice lattice;
    ncell_particles particles;
    ncell_matrix matrix;
    ncell_kernel kernel;
    double smoothing; // of particles that have none of their own
    double link_unit;
    double absolute_zero;
    int threads;
    ncell_title *body_titles, step_title;

    ncell_law *laws; // of each material
    int law_count;
    bool varies;         // some material is not constant
    bool conducts_alike; // no conductivity changes
    bool has_contacts;
    ncell_bridges bridges;

    nearcell_method method;
    double given_step, tolerance; // may be 0
    double usual_tolerance;       // of a step
    ncell_grain grain;            // of the march in hand
    double stable_step;           // with the properties that the materials start with
    double lone_step;             // short enough for particles that have no links

    ncell_values now, stages[2];
    ncell_extremes extremes; // of `now`
    double *response;        // link_unit over each particle's first heat capacity
    ncell_engine engine;
    double watts_now; // go with the engine's rates, if `has_rates`
    bool has_rates;
    ncell_tally *tallies;

    ncell_exchange *exchanges; // the boundaries, and then the sources
    int boundary_count, exchange_count;
    ncell_beams beams;
    bool watched; // some forcing varies in both space and time
    ncell_probe *probes;
    int probe_count;

    // The state's arrays.
    int64_t *body_particles;
    double *body_volume, *boundary_area, *source_volume, *watts, *readings;
};

// The model as the scene needs it: prepare.c

// Its materials are constant, and with beams its boundaries cover the whole surface.
typedef struct ncell_prepared {
    nearcell_heat_model model;
    nearcell_material *materials;
    nearcell_boundary *boundaries; // NULL if they are the caller's
} ncell_prepared;

// Checks the model, and sets the solver's laws. The arrays must be freed even if this fails.
nearcell_status ncell_prepare_model(const nearcell_heat_model *model, nearcell_heat *heat,
                                    ncell_prepared *prepared, nearcell_error *error);

// What every method is made of: flow.c

static inline void ncell_sweep(const nearcell_heat *heat, ncell_chunk_function *function,
                               void *context) {
    ncell_for_chunks(heat->threads, heat->particles.count, function, context);
}

// What flows read of the ghosts.
static inline ncell_cargo ncell_cargo_of(const nearcell_heat *heat, const ncell_values *values) {
    return (ncell_cargo){
        {values->as[NCELL_POTENTIAL], heat->varies ? values->as[NCELL_DEGREES] : nullptr},
        sizeof(double)};
}

// A sweep that finds the flows at `values`, whose ghosts it brings up to date.
static inline void ncell_sweep_flows(const nearcell_heat *heat, const ncell_values *values,
                                     ncell_chunk_function *function, void *context) {
    ncell_for_linked_chunks(heat->threads, heat->particles.count, heat->matrix.order, &heat->fringe,
                            ncell_cargo_of(heat, values), function, context);
}

static inline void ncell_refresh_values(const nearcell_heat *heat, const ncell_values *values) {
    ncell_begin_refresh(&heat->fringe, ncell_cargo_of(heat, values));
    ncell_end_refresh(&heat->fringe, ncell_cargo_of(heat, values));
}

// Ends a public call, with the same status on all ranks.
static inline nearcell_status ncell_conclude(const nearcell_team *team, nearcell_status status,
                                             nearcell_error *error) {
    return ncell_agree_at(team, NCELL_IN_SOLVER, status, error);
}

// If this fails, they are all NULL.
nearcell_status ncell_allocate_values(const nearcell_heat *heat, ncell_values *values);
void ncell_free_values(ncell_values *values);

static inline void ncell_swap_values(ncell_values *a, ncell_values *b) {
    const ncell_values former = *a;
    *a = *b;
    *b = former;
}

// Makes `values` the present ones, and leaves the former there.
static inline void ncell_swap_in(nearcell_heat *heat, ncell_values *values,
                                 ncell_extremes extremes) {
    ncell_swap_values(&heat->now, values);
    heat->extremes = extremes;
}

// Works out the other measures from one, and notes the chunk's extremes.
void ncell_complete(const nearcell_heat *heat, const ncell_values *values, int measure,
                    ncell_rows rows);
// Over all ranks, but for the stray, which is this one's.
ncell_extremes ncell_find_extremes(const nearcell_heat *heat);

// These refuse temperatures at which a formula does not hold.
nearcell_status ncell_refuse_stray(const nearcell_heat *heat, int32_t slot, double temperature,
                                   nearcell_error *error);
// If materials vary, it meets afterwards, so all ranks stop at the same step.
nearcell_status ncell_check_extremes(const nearcell_heat *heat, ncell_extremes extremes,
                                     nearcell_error *error);

static inline double ncell_stable_step(const nearcell_heat *heat, ncell_extremes extremes) {
    return heat->stable_step / (extremes.ease * extremes.conduction);
}

// Sets `flow` to the watts into each of a chunk's particles, over link_unit. `soon` is as for the
// product.
void ncell_flow(const nearcell_heat *heat, const ncell_values *values, ncell_rows rows,
                double *flow, const double *const soon[2]);

// After a sweep of flows: sets the state's watts to this rank's part, and returns their sum.
double ncell_sum_watts(nearcell_heat *heat);

// Looks at the boundaries and sources over a period, and then takes them at some blend of that.
nearcell_status ncell_sample_forcing(nearcell_heat *heat, ncell_period period,
                                     nearcell_error *error);
void ncell_blend_forcing(nearcell_heat *heat, ncell_blend powers, ncell_blend others);

static inline void ncell_force_at_end(nearcell_heat *heat) {
    ncell_blend_forcing(heat, (ncell_blend){.end = 1}, (ncell_blend){.end = 1});
}

// Time steps: engine.c, step.c and rkl2.c

// `device` is the model's.
nearcell_status ncell_choose_engine(nearcell_heat *heat, const char *device, nearcell_error *error);

// A call that advances, and how far it has come.
typedef struct ncell_march {
    nearcell_heat *heat;
    double start, end;
    const nearcell_progress *progress;
    int64_t unreported; // particles swept since the last report
    nearcell_error *error;
    int owed;                    // Euler steps whose energy is still to be counted,
    double steps[NCELL_TICKETS]; // and their lengths
} ncell_march;

// Counts a sweep, and now and then reports progress.
nearcell_status ncell_pace(ncell_march *march);

// The next of the equal steps, as few as will do, that reach the end.
ncell_period ncell_next_period(const ncell_march *march, double longest);

// `values` are the engine's.
void ncell_finish_step(nearcell_heat *heat, ncell_values *values, ncell_extremes extremes,
                       double time, int64_t sweeps);

double ncell_longest_step(const nearcell_heat *heat);
double ncell_least_rkl2_step(const nearcell_heat *heat, ncell_extremes extremes);
nearcell_status ncell_step_rkl2(ncell_march *march);
nearcell_status ncell_check_euler_step(const nearcell_heat *heat, nearcell_error *error);

// The state: observe.c and read_probes.c

nearcell_status ncell_observe(nearcell_heat *heat, nearcell_error *error);

nearcell_status ncell_refuse_overflow(double time, nearcell_error *error);

// Goes on from one measure of stages[0]. If that is refused, the solver stays as it was.
nearcell_status ncell_take_up(nearcell_heat *heat, int measure, nearcell_heat_clock clock,
                              nearcell_error *error);

// The forcing must be that of the present time.
double ncell_probe_reading(const nearcell_heat *heat, const ncell_probe *probe);

#endif
