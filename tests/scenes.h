// Random inputs for the property tests: a cloud, its layout in memory, and options.
#ifndef TESTS_SCENES_H
#define TESTS_SCENES_H

#include "nearcell/search.h"

typedef struct scene {
    const char *shape;
    nearcell_points points;
    nearcell_options options;
    void *memory; // release with free()
} scene;

// Consecutive seeds go through every shape in every dimension and precision.
scene make_scene(uint64_t seed, int32_t most_points);

#endif
