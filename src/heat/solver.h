// What a solver keeps once its scene is gone.
#ifndef NCELL_HEAT_SOLVER_H
#define NCELL_HEAT_SOLVER_H

#include "heat/probe.h"

// A sum that carries its own rounding error.
typedef struct ncell_sum {
    double value, error;
} ncell_sum;

static inline void ncell_add(ncell_sum *sum, double term) {
    const double total = sum->value + term;
    const double taken = total - sum->value;
    sum->error += (sum->value - (total - taken)) + (term - taken);
    sum->value = total;
}

static inline double ncell_total(ncell_sum sum) { return sum.value + sum.error; }

// Of one chunk of particles.
typedef struct ncell_tally {
    double stored, capacity, coldest, hottest;
} ncell_tally;

struct nearcell_heat {
    nearcell_heat_state state;
    ncell_lattice lattice;
    ncell_particles particles;
    ncell_matrix matrix;
    ncell_kernel kernel;
    double smoothing; // of particles that have none of their own
    double link_unit;
    double *conductivity; // of each material
    double absolute_zero;
    int threads;

    double *temperature, *spare; // padded for the product
    double *response;            // link_unit over each particle's heat capacity
    ncell_tally *tallies;
    ncell_sum supplied;

    ncell_exchange *exchanges; // the boundaries, and then the sources
    int boundary_count, exchange_count;
    ncell_probe *probes;
    int probe_count;

    // The state's arrays.
    int64_t *body_particles;
    double *body_volume, *boundary_area, *source_volume, *watts, *readings;
};

// Brings the state up to date.
nearcell_status ncell_observe(nearcell_heat *heat, nearcell_error *error);

#endif
