// Candidates from a stencil of the caller's bins. They are measured and sorted as rows are.
#include "base/parallel.h"
#include "base/status.h"
#include "grid/cells.h"
#include "search/row.h"

#include <stdlib.h>

// The bins' members take the first slots, bin by bin, and the points themselves the rest.
typedef struct gathering {
    const nearcell_gather *gather;
    const nearcell_padded *candidates;
    int64_t count, members;
    int32_t *bin_start; // [bins + 1]
    int32_t *ids;
    void *positions;
    ncell_rule rule;
    ncell_gauge gauge;
    int tasks;
} gathering;

typedef struct pool {
    ncell_finisher finisher;
    ncell_buffer memory;
    int32_t *slots, *sorted;
    int32_t count;
} pool;

// The bins of a stencil that lie in the cube, each once.
typedef struct block_of_bins {
    uint32_t low[3], high[3];
} block_of_bins;

static block_of_bins stencil_about(const gathering *g, int32_t bin, int32_t width) {
    uint32_t centre[3];
    nearcell_morton_decode((uint64_t)bin, centre);
    block_of_bins block;
    for (int axis = 0; axis < 3; axis++) {
        block.low[axis] = (uint32_t)ncell_max((int64_t)centre[axis] - width / 2, 0);
        block.high[axis] =
            (uint32_t)ncell_min((int64_t)centre[axis] + width / 2, g->gather->bins_per_dim - 1);
    }
    return block;
}

static nearcell_status add_bin(const gathering *g, int64_t point, uint64_t bin, int64_t per_bin,
                               pool *p) {
    int32_t *slots = p->slots + p->count;
    int32_t count = 0;
    for (int32_t slot = g->bin_start[bin]; slot < g->bin_start[bin + 1]; slot++) {
        if (g->ids[slot] != point) {
            slots[count++] = slot;
        }
    }
    if (count > per_bin) {
        NCELL_TRY(
            ncell_sort_slots(&p->finisher, &g->gauge, g->members + point, slots, count, p->sorted));
        count = (int32_t)per_bin;
        memcpy(slots, p->sorted, (size_t)count * sizeof *slots);
    }
    p->count += count;
    return NEARCELL_OK;
}

static nearcell_status collect(const gathering *g, int64_t point, const nearcell_stencil *stencil,
                               pool *p) {
    const block_of_bins block = stencil_about(g, g->gather->bin_of[point], stencil->width);
    int64_t room = g->gather->bins->width;
    for (int axis = 0; axis < 3; axis++) {
        room *= block.high[axis] - block.low[axis] + 1;
    }
    room = ncell_min(room, g->members) + NCELL_OVERRUN;
    p->slots = ncell_reserve(&p->memory, 2 * room, sizeof *p->slots);
    if (!p->slots) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    p->sorted = p->slots + room;
    p->count = 0;
    for (uint32_t z = block.low[2]; z <= block.high[2]; z++) {
        for (uint32_t y = block.low[1]; y <= block.high[1]; y++) {
            for (uint32_t x = block.low[0]; x <= block.high[0]; x++) {
                NCELL_TRY(add_bin(g, point, nearcell_morton_encode(x, y, z), stencil->per_bin, p));
            }
        }
    }
    return NEARCELL_OK;
}

static nearcell_status fill_row(const gathering *g, int64_t point, pool *p) {
    const nearcell_stencil *stencil = &g->gather->stencil;
    NCELL_TRY(collect(g, point, stencil, p));
    if (ncell_min(p->count, stencil->most) < g->gather->enough) {
        stencil = &g->gather->wider;
        NCELL_TRY(collect(g, point, stencil, p));
    }
    NCELL_TRY(ncell_sort_slots(&p->finisher, &g->gauge, g->members + point, p->slots, p->count,
                               p->sorted));
    const int64_t kept = ncell_min(p->count, stencil->most);
    for (int64_t k = 0; k < kept; k++) {
        g->candidates->ids[point * g->candidates->width + k] = g->ids[p->sorted[k]];
    }
    ncell_pad_row(g->candidates, point, kept, (int32_t)g->count);
    return NEARCELL_OK;
}

static nearcell_status fill_rows(void *context, ncell_task task) {
    const gathering *g = context;
    pool p = {.finisher.sort = NEARCELL_SORT_DISTANCE};
    nearcell_status status =
        task.thread ? NEARCELL_OK
                    : ncell_report(&g->gather->progress, (double)task.number / g->tasks);
    for (int64_t point = task.begin; point < task.end && status == NEARCELL_OK; point++) {
        status = fill_row(g, point, &p);
    }
    ncell_finisher_release(&p.finisher);
    ncell_release(&p.memory);
    return status;
}

static nearcell_status check_stencil(const nearcell_stencil *stencil,
                                     const nearcell_padded *candidates, nearcell_error *error) {
    return stencil->width > 0 && stencil->width % 2 && stencil->per_bin >= 0 &&
                   stencil->most >= 0 && stencil->most <= candidates->width
               ? NEARCELL_OK
               : NCELL_FAIL(
                     error, NEARCELL_BAD_ARGUMENT,
                     "a stencil must have an odd width, and counts from 0 to the rows' width");
}

static nearcell_status check_bins(gathering *g, nearcell_error *error) {
    const nearcell_gather *gather = g->gather;
    const nearcell_padded *bins = gather->bins;
    NCELL_TRY(ncell_check_bins_per_dim(gather->bins_per_dim, error));
    const int64_t side = gather->bins_per_dim;
    NCELL_TRY(ncell_check_padded(bins, side * side * side, true, "bins", error));
    for (int64_t point = 0; point < g->count; point++) {
        if (gather->bin_of[point] < 0 || gather->bin_of[point] >= bins->rows) {
            return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                              "bin_of[%lld] is %d, and there are %lld bins", (long long)point,
                              gather->bin_of[point], (long long)bins->rows);
        }
    }
    for (int64_t k = 0; k < bins->rows * bins->width; k++) {
        if (bins->mask[k] && (bins->ids[k] < 0 || bins->ids[k] >= g->count)) {
            return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                              "bin %lld holds id %d, and there are %lld points",
                              (long long)(k / bins->width), bins->ids[k], (long long)g->count);
        }
        g->members += bins->mask[k];
    }
    return g->members <= INT32_MAX
               ? NEARCELL_OK
               : NCELL_FAIL(error, NEARCELL_BAD_DATA, "the bins hold more than 2^31 ids");
}

// The rule's radius is one that no distance exceeds.
static nearcell_status choose_gauge(gathering *g, const nearcell_points *points,
                                    nearcell_error *error) {
    ncell_bounds bounds;
    ncell_isa isa;
    NCELL_TRY(ncell_find_bounds(points, g->gather->threads, &bounds, error));
    NCELL_TRY(ncell_choose_isa(&isa, error));
    double span = 0;
    for (int axis = 0; axis < points->dim; axis++) {
        span = fmax(span, bounds.high[axis] - bounds.low[axis]);
    }
    span = span > 0 ? 2 * span : 1;
    if (ncell_round_radius(&span, points->precision, nullptr)) {
        return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                          "the points are too far apart for their precision to hold the distances");
    }
    g->rule = ncell_make_rule(points, span, &(nearcell_options){});
    g->gauge = (ncell_gauge){ncell_kernels_for(isa), &g->rule, nullptr, nullptr, false};
    return NEARCELL_OK;
}

static nearcell_status run(gathering *g, const nearcell_points *points) {
    const nearcell_padded *bins = g->gather->bins;
    int32_t slot = 0;
    for (int64_t bin = 0; bin < bins->rows; bin++) {
        g->bin_start[bin] = slot;
        for (int64_t k = bin * bins->width; k < (bin + 1) * bins->width; k++) {
            if (bins->mask[k]) {
                g->ids[slot++] = bins->ids[k];
            }
        }
    }
    g->bin_start[bins->rows] = slot;
    ncell_copy_positions(points, g->ids, 0, g->members, g->positions);
    ncell_copy_positions(points, nullptr, 0, g->count,
                         (char *)g->positions +
                             (size_t)g->members * 3 * ncell_real_size(points->precision));
    g->gauge.positions = g->positions;
    g->gauge.ids = g->ids;
    g->tasks = (int)(g->count / 256 + 1);
    return ncell_parallel_for(ncell_threads_for(g->gather->threads, g->tasks, 1), g->count,
                              g->tasks, fill_rows, g);
}

nearcell_status nearcell_gather_candidates(const nearcell_points *points,
                                           const nearcell_gather *gather,
                                           const nearcell_padded *candidates,
                                           nearcell_error *error) {
    NCELL_TRY(ncell_check_points(points, error));
    if (!gather || (points->count && !gather->bin_of)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "gather or its bin_of is NULL");
    }
    gathering g = {gather, candidates, .count = points->count};
    NCELL_TRY(ncell_check_threads(gather->threads, error));
    NCELL_TRY(ncell_check_padded(candidates, points->count, true, "rows of candidates", error));
    NCELL_TRY(check_stencil(&gather->stencil, candidates, error));
    NCELL_TRY(gather->enough > 0 ? check_stencil(&gather->wider, candidates, error) : NEARCELL_OK);
    NCELL_TRY(check_bins(&g, error));
    NCELL_TRY(choose_gauge(&g, points, error));
    g.bin_start = ncell_allocate(gather->bins->rows + 1, sizeof *g.bin_start);
    g.ids = ncell_allocate(g.members, sizeof *g.ids);
    g.positions = ncell_allocate(g.members + g.count, 3 * ncell_real_size(points->precision));
    const nearcell_status status =
        g.bin_start && g.ids && g.positions ? run(&g, points) : NEARCELL_OUT_OF_MEMORY;
    free(g.bin_start);
    free(g.ids);
    free(g.positions);
    return ncell_explain(status, points->count, error);
}
