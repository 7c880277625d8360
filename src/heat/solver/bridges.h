// Links that leave a material whose conductivity changes. No one potential serves both their ends,
// so each gets a correction to what the matrix gives it.
#ifndef NCELL_HEAT_SOLVER_BRIDGES_H
#define NCELL_HEAT_SOLVER_BRIDGES_H

#include "heat/solver/law.h"
#include "heat/solver/matrix.h"

struct ncell_scene;

typedef struct ncell_bridge {
    int32_t slot, other;
    float weight;    // in the matrix
    float shares[2]; // of its first resistance, in the material of each end; the rest is fixed
} ncell_bridge;

typedef struct ncell_bridges {
    ncell_bridge *all; // by slot; each link is here from both its ends
    int64_t count;
    int64_t *chunk_start; // NULL if there are none
} ncell_bridges;

nearcell_status ncell_find_bridges(const struct ncell_scene *scene, const ncell_matrix *matrix,
                                   const ncell_law *laws, ncell_bridges *bridges);
void ncell_free_bridges(ncell_bridges *bridges);

// The first bridge of this slot or a later one.
int64_t ncell_first_bridge(const ncell_bridges *bridges, int32_t slot);

// NULL if the link is no bridge.
const ncell_bridge *ncell_find_bridge(const ncell_bridges *bridges, int32_t slot, int32_t other);

typedef struct ncell_bridge_reader {
    const ncell_law *laws;
    const int16_t *material;
    const double *temperature;
    int hints[2];
} ncell_bridge_reader;

// The mean conduction on the part of the link that is in the material of one end.
NCELL_SHARED double ncell_end_conduction(ncell_bridge_reader *reader, const ncell_bridge *bridge,
                                         int end) {
    const int32_t own = end ? bridge->other : bridge->slot;
    const double here = reader->temperature[own];
    const double there = reader->temperature[end ? bridge->slot : bridge->other];
    return ncell_mean_conduction(&reader->laws[reader->material[own]], here,
                                 here + bridge->shares[end] * (there - here), &reader->hints[end]);
}

// The link's conductance now, over its first. Both ends get the same bits.
NCELL_SHARED double ncell_bridge_conduction(ncell_bridge_reader *reader,
                                            const ncell_bridge *bridge) {
    const double shares[2] = {bridge->shares[0], bridge->shares[1]};
    return 1 / ((shares[0] / ncell_end_conduction(reader, bridge, 0) +
                 shares[1] / ncell_end_conduction(reader, bridge, 1)) +
                ncell_most(1 - (shares[0] + shares[1]), 0));
}

// What must be added to the flow into its slot.
NCELL_SHARED double ncell_bridge_correction(ncell_bridge_reader *reader, const ncell_bridge *bridge,
                                            const double *potential) {
    const double rise = reader->temperature[bridge->other] - reader->temperature[bridge->slot];
    return bridge->weight * (ncell_bridge_conduction(reader, bridge) * rise -
                             (potential[bridge->other] - potential[bridge->slot]));
}

#endif
