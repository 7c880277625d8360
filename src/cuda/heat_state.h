// What a heat solver keeps on a GPU.
#ifndef NCELL_CUDA_HEAT_STATE_H
#define NCELL_CUDA_HEAT_STATE_H

#include "cuda/device.h"
#include "cuda/heat_plan.h"
#include "heat/solver/engine.h"

namespace ncell {

// A sum over many items goes in at most this many parts, which hang on their number alone.
constexpr int MOST_PARTS = 4096;

struct heat_totals {
    ncell_extremes extremes;
    ncell_verdict verdict;
    double watts[NCELL_TICKETS];
};

struct heat_array {
    void *memory;
    heat_array *next;
};

struct heat_state {
    // These are in the host's memory.
    ncell_heat_view host;
    ncell_exchange *twins; // of the exchanges, with the device's arrays
    ncell_spot *listed_spots;
    heat_array *arrays;     // all that is to be released
    nearcell_status status; // of the passes so far
    nearcell_error error;

    // These arrays are on the device.
    ncell_heat_plan plan;
    ncell_values now, stages[2];
    double *response, *supply;
    int16_t *material;
    ncell_law *laws;
    ncell_bridge *bridges;
    ncell_exchange *exchanges;
    double *light; // of each port that is lit
    int64_t lit_count;
    ncell_spot *spots;

    ncell_extremes *extreme_parts;
    ncell_verdict *verdict_parts;
    double *watt_parts; // for each ticket
    heat_totals *totals;
};

inline heat_state &state_of(const ncell_engine *engine) { return *(heat_state *)engine->own; }

// heat_pass.cu
void pass_on_gpu(ncell_engine *engine, const ncell_pass *pass);
nearcell_status collect_gpu(ncell_engine *engine, int tickets, ncell_extremes *extremes,
                            ncell_verdict *verdict, nearcell_error *error);

} // namespace ncell

#endif
