// Finds each cut by bisecting the codes, with only sums going between the ranks.
//
// A code has 63 bits, so far outliers can leave a whole cloud in one cell. When a cut falls among
// points of one code, the curve is drawn again in their own bounds; at one position, they go in
// order of rank and index. Weights are whole numbers, so that no sum depends on its order.
#include "mpi/curve.h"
#include "base/util.h"
#include "nearcell/grid.h"

#include <math.h>
#include <stdlib.h>

constexpr int CODE_BITS = 63;

typedef struct cut {
    int64_t target;     // the weight before it
    int64_t begin, end; // this rank's part of the run of points in which it lies
    uint64_t code;
    bool placed; // at `begin`
} cut;

typedef struct cutting {
    const ncell_group *group;
    const ncell_load *load;
    ncell_pairs sorted;
    uint64_t *first_codes;
    int64_t *before; // this rank's weight before each place
    int count;       // of cuts
    cut *cuts;
    int64_t *sums;  // three a cut
    double *bounds; // six a cut: the lows, and the highs negated
    ncell_buffer scratch;
} cutting;

// At least 1, which spreads points that weigh nothing. All of them sum to under 2^62.
static int64_t weight_of(const ncell_load *load, int32_t point) {
    const double weight = load->weights ? load->weights[point] : 1;
    return 1 + (weight > 0 ? (int64_t)(weight / load->heaviest * 0x1p61 / (double)load->total_count)
                           : 0);
}

static uint64_t code_of(const nearcell_points *points, int32_t point, const double low[3],
                        double side, double shrink) {
    uint32_t cells[3] = {};
    double share = 0;
    for (int axis = 0; axis < points->dim; axis++) {
        share = (ncell_coordinate(points, axis, point) * shrink - low[axis] * shrink) / side;
        cells[axis] = (uint32_t)ncell_min((int64_t)(share * 0x1p21), (1 << 21) - 1);
    }
    return points->dim == 1 ? (uint64_t)(share * 0x1p62)
                            : nearcell_morton_encode(cells[0], cells[1], cells[2]);
}

// Puts a run in order along a curve through the cube that starts at its bounds.
static bool draw(cutting *c, int64_t begin, int64_t end, const double bounds[6]) {
    double side = 0;
    double half_side = 0;
    for (int axis = 0; axis < 3; axis++) {
        side = fmax(side, -bounds[3 + axis] - bounds[axis]);
        half_side = fmax(half_side, -bounds[3 + axis] / 2 - bounds[axis] / 2);
    }
    const double shrink = isinf(side) ? 0.5 : 1;
    const ncell_pairs run = {c->sorted.keys + begin, c->sorted.ids + begin, end - begin};
    for (int64_t k = 0; k < run.count; k++) {
        run.keys[k] = side > 0 ? code_of(c->load->points, run.ids[k], bounds,
                                         isinf(side) ? half_side : side, shrink)
                               : (uint64_t)c->group->rank << 31 | (uint64_t)run.ids[k];
    }
    if (ncell_radix_sort(run, &c->scratch) != NEARCELL_OK) {
        return false;
    }
    for (int64_t k = begin; k < end; k++) {
        c->before[k + 1] = c->before[k] + weight_of(c->load, c->sorted.ids[k]);
    }
    return true;
}

// Cuts that lie in one run are side by side.
static bool shares_run(const cutting *c, int k) {
    return k > 0 && !c->cuts[k - 1].placed && c->cuts[k - 1].begin == c->cuts[k].begin &&
           c->cuts[k - 1].end == c->cuts[k].end;
}

static bool redraw(cutting *c) {
    for (int k = 0; k < c->count; k++) {
        double *bounds = c->bounds + 6 * (ptrdiff_t)k;
        const bool shared = shares_run(c, k);
        for (int side = 0; side < 6; side++) {
            bounds[side] = shared ? bounds[side - 6] : INFINITY;
        }
        for (int64_t place = c->cuts[k].begin; !shared && place < c->cuts[k].end; place++) {
            for (int axis = 0; axis < 3; axis++) {
                const double x = ncell_coordinate(c->load->points, axis, c->sorted.ids[place]);
                bounds[axis] = fmin(bounds[axis], x);
                bounds[3 + axis] = fmin(bounds[3 + axis], -x);
            }
        }
    }
    ncell_reduce(c->group, c->bounds, 6 * c->count, MPI_DOUBLE, MPI_MIN);
    bool got = true;
    for (int k = 0; got && k < c->count; k++) {
        got = shares_run(c, k) ||
              draw(c, c->cuts[k].begin, c->cuts[k].end, c->bounds + 6 * (ptrdiff_t)k);
    }
    return got;
}

static int64_t place_of(const cutting *c, const cut *at, uint64_t code) {
    return at->begin + ncell_lower_bound(c->sorted.keys + at->begin, at->end - at->begin, code);
}

// Gives each cut the highest code that has no more than its target before it.
static void bisect(cutting *c) {
    for (int bit = CODE_BITS - 1; bit >= 0; bit--) {
        for (int k = 0; k < c->count; k++) {
            c->cuts[k].code = bit == CODE_BITS - 1 ? 0 : c->cuts[k].code;
            c->sums[k] = c->before[place_of(c, &c->cuts[k], c->cuts[k].code | UINT64_C(1) << bit)];
        }
        ncell_reduce(c->group, c->sums, c->count, MPI_INT64_T, MPI_SUM);
        for (int k = 0; k < c->count; k++) {
            c->cuts[k].code |= (uint64_t)(c->sums[k] <= c->cuts[k].target) << bit;
        }
    }
}

// Narrows each run to its cut's code. A run of one point goes to the side that has most of its
// weight. Returns whether all the cuts are placed.
static bool close_in(cutting *c) {
    int64_t (*sums)[3] = (int64_t (*)[3])c->sums;
    for (int k = 0; k < c->count; k++) {
        cut *at = &c->cuts[k];
        const int64_t end = place_of(c, at, at->code + 1);
        at->begin = place_of(c, at, at->code);
        at->end = end;
        sums[k][0] = at->end - at->begin;
        sums[k][1] = c->before[at->begin];
        sums[k][2] = c->before[at->end];
    }
    ncell_reduce(c->group, sums, 3 * c->count, MPI_INT64_T, MPI_SUM);
    bool done = true;
    for (int k = 0; k < c->count; k++) {
        cut *at = &c->cuts[k];
        at->placed = sums[k][0] <= 1;
        if (at->placed) {
            const bool after = at->target - sums[k][1] > sums[k][2] - at->target;
            at->begin = at->end = after ? at->end : at->begin;
        }
        done = done && at->placed;
    }
    return done;
}

static nearcell_status place_cuts(cutting *c, nearcell_error *error) {
    const int64_t count = c->sorted.count;
    const double *low = c->load->bounds.low;
    const double *high = c->load->bounds.high;
    for (int32_t point = 0; point < count; point++) {
        c->sorted.ids[point] = point;
    }
    c->before[0] = 0;
    const double bounds[6] = {low[0], low[1], low[2], -high[0], -high[1], -high[2]};
    NCELL_TRY(ncell_agree_on_memory(c->group, draw(c, 0, count, bounds), error));
    memcpy(c->first_codes, c->sorted.keys, (size_t)count * sizeof *c->first_codes);

    int64_t total = c->before[count];
    ncell_reduce(c->group, &total, 1, MPI_INT64_T, MPI_SUM);
    const int64_t ranks = c->group->size;
    for (int k = 0; k < c->count; k++) {
        c->cuts[k] = (cut){total / ranks * (k + 1) + total % ranks * (k + 1) / ranks, 0, count};
    }
    for (bisect(c); !close_in(c); bisect(c)) {
        NCELL_TRY(ncell_agree_on_memory(c->group, redraw(c), error));
    }
    memcpy(c->sorted.keys, c->first_codes, (size_t)count * sizeof *c->first_codes);
    return NEARCELL_OK;
}

nearcell_status ncell_cut_curve(const ncell_group *group, const ncell_load *load,
                                ncell_pairs sorted, int64_t *counts, nearcell_error *error) {
    cutting c = {group,
                 load,
                 sorted,
                 ncell_allocate(sorted.count, sizeof *c.first_codes),
                 ncell_allocate(sorted.count + 1, sizeof *c.before),
                 group->size - 1,
                 ncell_allocate(group->size, sizeof *c.cuts),
                 ncell_allocate(group->size, 3 * sizeof *c.sums),
                 ncell_allocate(group->size, 6 * sizeof *c.bounds)};
    nearcell_status status = ncell_agree_on_memory(
        group, c.first_codes && c.before && c.cuts && c.sums && c.bounds, error);
    status = status ? status : place_cuts(&c, error);
    for (int rank = 0; status == NEARCELL_OK && rank < group->size; rank++) {
        counts[rank] = (rank < c.count ? c.cuts[rank].begin : sorted.count) -
                       (rank ? c.cuts[rank - 1].begin : 0);
    }
    free(c.first_codes);
    free(c.before);
    free(c.cuts);
    free(c.sums);
    free(c.bounds);
    ncell_release(&c.scratch);
    return status;
}
