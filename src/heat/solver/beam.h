// Beams. They add their flux to the ports of the boundaries, so that a surface's temperature,
// and with it what the surface loses, takes the beam into account.
#ifndef NCELL_HEAT_SOLVER_BEAM_H
#define NCELL_HEAT_SOLVER_BEAM_H

#include "heat/solver/targets.h"

typedef struct ncell_beam {
    nearcell_waypoint *path;
    int waypoint_count;
    ncell_field center[3], power;
    bool spills;
    double sigma; // in spacings, and widened by the size of a port
    ncell_targets targets;
    ncell_exchange *source;
    ncell_course watts; // that land
} ncell_beam;

// A port that some beam reaches in the period in hand.
typedef struct ncell_glow {
    int32_t boundary, port;
    ncell_course flux;
} ncell_glow;

typedef struct ncell_beams {
    ncell_beam *all;
    int count;
    ncell_lattice lattice;
    ncell_exchange *boundaries;
    ncell_glow *glows;
    int64_t glow_count;
    int64_t *first_port; // of each boundary, among all
    int64_t *glow_of;    // for each of those, or -1
} ncell_beams;

nearcell_status ncell_check_beam(const nearcell_heat_model *model, int source,
                                 nearcell_error *error);

// `exchanges` has the boundaries, with their ports, and then the sources. The beams must be
// freed even if this fails.
nearcell_status ncell_aim_beams(const ncell_scene *scene, ncell_exchange *exchanges,
                                ncell_beams *beams);
void ncell_free_beams(ncell_beams *beams);

// As for exchanges.
nearcell_status ncell_sample_beams(ncell_beams *beams, ncell_period period, ncell_grain grain,
                                   nearcell_error *error);
void ncell_blend_beams(const ncell_beams *beams, ncell_blend blend);

#endif
