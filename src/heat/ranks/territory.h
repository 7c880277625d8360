// Which rank owns which cells of the lattice. Space is cut in two, and each part again, so that
// every rank gets a box with its share of the particles.
#ifndef NCELL_HEAT_RANKS_TERRITORY_H
#define NCELL_HEAT_RANKS_TERRITORY_H

#include "base/fringe.h"
#include "heat/geometry/periodic.h"
#include "heat/geometry/shape.h"

// Between the ranks before some rank and those from it on.
typedef struct ncell_frontier {
    int axis;
    double at; // a whole number
} ncell_frontier;

static inline int ncell_middle_rank(int first, int end) { return first + (end - first) / 2; }

static inline ncell_region ncell_all_space() {
    return (ncell_region){{{-INFINITY, -INFINITY, -INFINITY}}, {{INFINITY, INFINITY, INFINITY}}};
}

// Two copies of a box become its parts.
static inline void ncell_split_box(ncell_frontier cut, ncell_region *before, ncell_region *after) {
    before->high.at[cut.axis] = ncell_least(before->high.at[cut.axis], cut.at);
    after->low.at[cut.axis] = ncell_most(after->low.at[cut.axis], cut.at);
}

// All zeros is one rank's, which owns everything.
typedef struct ncell_territory {
    const nearcell_team *team;
    ncell_frontier *cuts; // by that rank
    ncell_region own;     // infinite where nothing lies beyond
    ncell_vector period;
} ncell_territory;

typedef struct ncell_cell_index {
    int32_t at[3];
} ncell_cell_index;

// Meets. The ranks' cells, taken together, have each particle's once. Release `cuts` with free(),
// even if this fails.
nearcell_status ncell_divide(ncell_territory *territory, const ncell_cell_index *cells,
                             int32_t count, nearcell_error *error);

// Meets. Each item begins with its position, and goes to every rank whose box is within `margin`:
// scatter.c
nearcell_status ncell_scatter(const ncell_territory *territory, const void *items, int32_t count,
                              size_t size, double margin, ncell_gathered *arrived,
                              nearcell_error *error);

int ncell_owner_at(const ncell_territory *territory, ncell_vector position);

static inline bool ncell_owns(const ncell_territory *territory, ncell_vector position) {
    return !territory->team || ncell_owner_at(territory, position) == territory->team->rank;
}

// Whether a coordinate, or a periodic image of it, comes within `margin` of this rank's box.
static inline bool ncell_borders_on(const ncell_territory *territory, int axis, double at,
                                    double margin) {
    const double period = territory->period.at[axis];
    const double low = territory->own.low.at[axis];
    const double high = territory->own.high.at[axis];
    return !territory->team || (at >= low - margin && at <= high + margin) ||
           (period > 0 && (at - period >= ncell_most(low, 0) - margin ||
                           at + period <= ncell_least(high, period) + margin));
}

// The same on every axis. `territory` may be NULL.
static inline bool ncell_borders(const ncell_territory *territory, ncell_vector position,
                                 double margin) {
    return !territory || (ncell_borders_on(territory, 2, position.at[2], margin) &&
                          ncell_borders_on(territory, 1, position.at[1], margin) &&
                          ncell_borders_on(territory, 0, position.at[0], margin));
}

#endif
