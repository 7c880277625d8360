// Random inputs for the property tests: a cloud, its layout in memory, and options.
#ifndef TESTS_SCENES_H
#define TESTS_SCENES_H

#include "nearcell/search.h"

typedef struct scene {
    const char *shape;
    nearcell_points points;
    nearcell_options options;
    bool crowded; // so many points are in one place that the pairs grow as their square
    void *memory;
    struct features *features; // or NULL
} scene;

// Consecutive seeds go through every shape in every dimension and precision.
// A `tame` scene stays far enough from the ends of the precision's range to be put in a box.
scene make_scene(uint64_t seed, int32_t most_points, bool tame);

// With some of: boxes, a batch, a second set, radii, types, the nearest. See features.c.
scene make_featured_scene(uint64_t seed, int32_t most_points);
void free_scene(scene *s);

#endif
