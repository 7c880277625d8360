// Anderson's acceleration of an iteration that adds a change to some values.
#ifndef NCELL_HEAT_SOLVER_MIXER_H
#define NCELL_HEAT_SOLVER_MIXER_H

#include "base/team.h"

constexpr int NCELL_MIXED = 8; // the rounds that are remembered

typedef struct ncell_mixer {
    const nearcell_team *team;
    int32_t count;
    int rounds;
    double *results[NCELL_MIXED], *changes[NCELL_MIXED]; // as a ring
} ncell_mixer;

// It must be freed even if this fails.
nearcell_status ncell_open_mixer(ncell_mixer *mixer, const nearcell_team *team, int32_t count);
void ncell_free_mixer(ncell_mixer *mixer);

// Replaces a round's change by one that leads to the blend of the last results whose changes
// cancel best.
void ncell_mix(ncell_mixer *mixer, const double *values, double *change);

#endif
