// Recursive bisection. All the parts of one generation are cut at once, from histograms.
#include "heat/ranks/territory.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

constexpr int BINS = 1024;
constexpr int ENDS = 6;

// A cut across x breaks up the runs that make a lattice quick, so x must be this much longer.
static constexpr double RELUCTANCE = 4.5;

typedef struct ranks {
    int first, end;
} ranks;

static int middle_of(ranks r) { return ncell_middle_rank(r.first, r.end); }

static ranks descend(const ncell_frontier *cuts, ranks r, ncell_vector position, int generations) {
    for (; generations > 0 && r.end - r.first > 1; generations--) {
        const int middle = middle_of(r);
        const bool before = position.at[cuts[middle].axis] < cuts[middle].at;
        r = before ? (ranks){r.first, middle} : (ranks){middle, r.end};
    }
    return r;
}

int ncell_owner_at(const ncell_territory *territory, ncell_vector position) {
    return descend(territory->cuts, (ranks){0, ncell_ranks(territory->team)}, position, INT32_MAX)
        .first;
}

// The parts of a generation are numbered by their paths, one bit a cut.
typedef struct division {
    ncell_territory *territory;
    const ncell_cell_index *cells;
    int32_t count;
    int32_t *paths;  // of each cell
    double *ends;    // of each part: on each axis, the highest cell and the negated lowest
    double *tallies; // BINS for each part
    int generation;
} division;

static ranks ranks_of(const division *d, int part) {
    ranks r = {0, d->territory->team->size};
    for (int bit = d->generation - 1; bit >= 0; bit--) {
        r = part >> bit & 1 ? (ranks){middle_of(r), r.end} : (ranks){r.first, middle_of(r)};
    }
    return r;
}

typedef struct ruler {
    int axis;
    double low, step;
} ruler;

static ruler ruler_of(const double ends[ENDS]) {
    ruler best = {0, 0, 1};
    double longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double extent = ends[axis] + ends[3 + axis];
        const double length = axis ? extent : extent / RELUCTANCE;
        if (length >= longest && length > 0) {
            longest = length;
            best = (ruler){axis, -ends[3 + axis], ceil((extent + 1) / BINS)};
        }
    }
    return best;
}

static void measure_parts(const division *d, int parts) {
    for (int k = 0; k < parts * ENDS; k++) {
        d->ends[k] = -INFINITY;
    }
    for (int32_t k = 0; k < d->count; k++) {
        double *ends = d->ends + (ptrdiff_t)d->paths[k] * ENDS;
        for (int axis = 0; axis < 3; axis++) {
            ends[axis] = ncell_most(ends[axis], d->cells[k].at[axis]);
            ends[3 + axis] = ncell_most(ends[3 + axis], -d->cells[k].at[axis]);
        }
    }
    ncell_most_over(d->territory->team, d->ends, parts * ENDS);
}

// The edge of a bin that comes nearest to leaving a share of the tally before it.
static int edge_for(const double tally[BINS], double share) {
    double wanted = 0;
    for (int bin = 0; bin < BINS; bin++) {
        wanted += share * tally[bin];
    }
    int edge = 0;
    for (; edge < BINS && wanted > tally[edge] / 2; edge++) {
        wanted -= tally[edge];
    }
    return edge;
}

static void cut_generation(const division *d, ruler *rulers) {
    const int parts = 1 << d->generation;
    measure_parts(d, parts);
    for (ptrdiff_t part = 0; part < parts; part++) {
        rulers[part] = ruler_of(d->ends + part * ENDS);
    }
    memset(d->tallies, 0, (size_t)parts * BINS * sizeof *d->tallies);
    for (int32_t k = 0; k < d->count; k++) {
        const ruler r = rulers[d->paths[k]];
        const int64_t bin = (int64_t)((d->cells[k].at[r.axis] - r.low) / r.step);
        d->tallies[(ptrdiff_t)d->paths[k] * BINS + ncell_clamp(bin, 0, BINS - 1)]++;
    }
    ncell_sum_over(d->territory->team, d->tallies, parts * BINS);
    for (int part = 0; part < parts; part++) {
        const ranks r = ranks_of(d, part);
        ruler *own = &rulers[part];
        if (r.end - r.first > 1) {
            const double share = (double)(middle_of(r) - r.first) / (r.end - r.first);
            own->low += own->step * edge_for(d->tallies + (ptrdiff_t)part * BINS, share);
            d->territory->cuts[middle_of(r)] = (ncell_frontier){own->axis, own->low};
        } else {
            own->low = -INFINITY;
        }
    }
    for (int32_t k = 0; k < d->count; k++) {
        const ruler r = rulers[d->paths[k]];
        d->paths[k] = 2 * d->paths[k] + (d->cells[k].at[r.axis] >= r.low);
    }
}

static void find_own_box(ncell_territory *t) {
    t->own = ncell_all_space();
    for (ranks r = {0, t->team->size}; r.end - r.first > 1;) {
        const int middle = middle_of(r);
        const bool before = t->team->rank < middle;
        ncell_region other = t->own;
        ncell_split_box(t->cuts[middle], before ? &t->own : &other, before ? &other : &t->own);
        r = before ? (ranks){r.first, middle} : (ranks){middle, r.end};
    }
}

nearcell_status ncell_divide(ncell_territory *territory, const ncell_cell_index *cells,
                             int32_t count, nearcell_error *error) {
    const int size = territory->team->size;
    territory->cuts = calloc((size_t)size, sizeof *territory->cuts);
    division d = {territory,
                  cells,
                  count,
                  calloc((size_t)count + 1, sizeof *d.paths),
                  ncell_allocate((int64_t)size * ENDS, sizeof *d.ends),
                  ncell_allocate((int64_t)size * BINS, sizeof *d.tallies)};
    ruler *rulers = ncell_allocate(size, sizeof *rulers);
    const nearcell_status status = territory->cuts && d.paths && d.ends && d.tallies && rulers
                                       ? ncell_meet(territory->team, error)
                                       : NEARCELL_OUT_OF_MEMORY;
    for (; status == NEARCELL_OK && 1 << d.generation < size; d.generation++) {
        cut_generation(&d, rulers);
    }
    if (status == NEARCELL_OK) {
        find_own_box(territory);
    }
    free(d.paths);
    free(d.ends);
    free(d.tallies);
    free(rulers);
    return status;
}
