// Small heat models that between them have every feature of the solver.
#ifndef TESTS_HEAT_MODELS_H
#define TESTS_HEAT_MODELS_H

#include "nearcell/heat.h"

typedef struct trial {
    const char *name;
    nearcell_heat_model model; // its temperatures start between 0 and 100
    double least_tiled;        // the share of its particles that must be in tiles
    bool has_bridges;
} trial;

enum {
    BLOCK,
    LAYERS,
    MELTING,
    BALL,
    STRIPES,
    PERIODIC,
    SHORT_LINKS,
    LONG_LINKS,
    CLOUD,
    SHEET,
    ROD,
    TRIALS
};

trial trial_of(int number);

#endif
