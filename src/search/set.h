// A set of points with its labels, and the systems that a batch cuts it into.
#ifndef NCELL_SEARCH_SET_H
#define NCELL_SEARCH_SET_H

#include "base/memory.h"
#include "base/points.h"
#include "search/box.h"

typedef struct ncell_set {
    nearcell_points points;
    nearcell_labels labels;
} ncell_set;

static inline int32_t ncell_system_of(const ncell_set *set, int64_t point) {
    return set->labels.batch ? set->labels.batch[point] : 0;
}

static inline double ncell_radius_of(const ncell_set *set, int64_t point) {
    const nearcell_precision precision = set->points.precision;
    return ncell_load_real(
        (const char *)set->labels.radii + (size_t)point * ncell_real_size(precision), precision);
}

static inline void ncell_position_of(const nearcell_points *points, int64_t point,
                                     double position[3]) {
    NCELL_EACH_AXIS
    for (int axis = 0; axis < 3; axis++) {
        position[axis] = ncell_coordinate(points, axis, point);
    }
}

#define NCELL_NO_BOUNDS                                                                            \
    ((ncell_bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

static inline void ncell_enclose(ncell_bounds *bounds, const double low[3], const double high[3]) {
    NCELL_EACH_AXIS
    for (int axis = 0; axis < 3; axis++) {
        bounds->low[axis] = low[axis] < bounds->low[axis] ? low[axis] : bounds->low[axis];
        bounds->high[axis] = high[axis] > bounds->high[axis] ? high[axis] : bounds->high[axis];
    }
}

typedef struct ncell_system {
    ncell_box box;
    ncell_cell cell;
} ncell_system;

// Starts zeroed. Each build reuses the memory of the last.
typedef struct ncell_systems {
    int32_t count;
    ncell_system *items;
    bool periodic; // any of them
    ncell_buffer memory;
} ncell_systems;

// Checks each option on its own.
nearcell_status ncell_check_options(const nearcell_options *options, nearcell_error *error);

// What is wrong with a combination of options, or NULL.
const char *ncell_conflict_in(const nearcell_options *o);

// Checks the view, the coordinates and the labels. `name` is such as "point".
nearcell_status ncell_check_set(const ncell_set *set, const nearcell_options *options,
                                int32_t systems, const char *name, ncell_bounds *bounds,
                                nearcell_error *error);

// Makes the options' boxes. Their cells are not set.
nearcell_status ncell_make_systems(ncell_systems *systems, const nearcell_options *options,
                                   const nearcell_points *points, nearcell_error *error);

// Anchors each cell at the set's points.
nearcell_status ncell_anchor_cells(ncell_systems *systems, const ncell_set *set, int threads,
                                   nearcell_error *error);

// Sets `cells` to the systems' own, with their wraps widened to take in some queries.
nearcell_status ncell_cells_for(const ncell_systems *systems, const ncell_set *queries, int threads,
                                ncell_cell *cells, nearcell_error *error);

typedef enum ncell_measure { NCELL_COMPONENTS, NCELL_WRAPPED_POSITIONS } ncell_measure;

// For each system, the bounds of its points' components or wrapped positions. Fails only for lack
// of memory.
nearcell_status ncell_bound_systems(const ncell_systems *systems, const ncell_set *set,
                                    ncell_measure measure, int threads, ncell_bounds *bounds);

#endif
