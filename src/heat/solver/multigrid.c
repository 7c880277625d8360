// Flexible conjugate gradients (Notay, 2000), as the preconditioner is itself an iteration.
#include "heat/solver/multigrid.h"
#include "base/util.h"

#include <string.h>

// A coarse level is solved well enough once an iteration gains this share of the energy so far.
static constexpr double GAIN = 0.1;

typedef struct pass {
    ncell_level *level;
    double factor;
} pass;

// Adds up the chunks of the last pass.
static ncell_dots add_up(const ncell_level *level, int sums, int maxima) {
    ncell_dots all = {{0}, 0};
    for (const ncell_dots *d = level->dots; d < level->dots + ncell_chunks(level->count); d++) {
        all = (ncell_dots){{all.sums[0] + d->sums[0], all.sums[1] + d->sums[1]},
                           ncell_most(all.most, d->most)};
    }
    ncell_sum_over(ncell_team_of(&level->network), all.sums, sums);
    ncell_most_over(ncell_team_of(&level->network), &all.most, maxima);
    return all;
}

static void run(ncell_level *level, ncell_chunk_function *function, double factor) {
    ncell_for_chunks(level->threads, level->count, function, &(pass){level, factor});
}

// In lanes, which the compiler may vectorise without reordering a sum. Rows past the end hold 0.
constexpr int LANES = 8;

static double dot(const double *a, const double *b, int count) {
    double lanes[LANES] = {};
    for (int k = 0; k < count; k += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
            lanes[lane] += a[k + lane] * b[k + lane];
        }
    }
    return ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) +
           ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]));
}

static double largest(const double *a, int count) {
    double lanes[LANES] = {};
    for (int k = 0; k < count; k += LANES) {
        for (int lane = 0; lane < LANES; lane++) {
            lanes[lane] = ncell_most(lanes[lane], fabs(a[k + lane]));
        }
    }
    double most = 0;
    for (int lane = 0; lane < LANES; lane++) {
        most = ncell_most(most, lanes[lane]);
    }
    return most;
}

static void multiply(void *context, ncell_rows rows) {
    const ncell_level *l = ((const pass *)context)->level;
    const ncell_network *n = &l->network;
    const double *restrict p = l->p + rows.first;
    const double *r = l->r + rows.first;
    double *restrict q = l->q + rows.first;
    alignas(NCELL_CACHE_LINE) double flow[NCELL_CHUNK];
    n->matrix->product(n->matrix->chunks[rows.chunk], (n->scale ? l->scaled : l->p) + rows.first,
                       flow, (const double *[]){r, l->q + rows.first});
    const double *own = (n->scale ? l->own : n->anchor) + rows.first;
    for (int k = 0; n->scale && k < rows.count; k++) {
        flow[k] *= n->scale[rows.first + k];
    }
    if (n->scale && n->bridges->count) {
        const int64_t *start = &n->bridges->chunk_start[rows.chunk];
        for (int64_t k = start[0]; k < start[1]; k++) {
            const ncell_bridge *bridge = &n->bridges->all[k];
            flow[bridge->slot - rows.first] +=
                n->extra[k] * (l->p[bridge->other] - l->p[bridge->slot]);
        }
    }
    for (int k = 0; k < rows.count; k++) {
        q[k] = own[k] * p[k] - flow[k];
    }
    l->dots[rows.chunk] = (ncell_dots){{dot(p, q, rows.count), dot(p, r, rows.count)}, 0};
}

static void descend(void *context, ncell_rows rows) {
    const ncell_level *l = ((const pass *)context)->level;
    const double length = ((const pass *)context)->factor;
    double *restrict x = l->x + rows.first;
    double *restrict r = l->r + rows.first;
    for (int k = 0; k < rows.count; k++) {
        x[k] += length * l->p[rows.first + k];
        r[k] -= length * l->q[rows.first + k];
    }
    l->dots[rows.chunk].most = largest(x, rows.count);
}

static void gather(void *context, ncell_rows rows) {
    const ncell_level *l = context;
    for (int32_t row = rows.first; row < rows.first + rows.count; row++) {
        double sum = 0;
        for (int32_t k = l->first_member[row]; k < l->first_member[row + 1]; k++) {
            sum += l->r[l->members[k]];
        }
        l->coarser->r[l->first_group + row] = sum;
    }
}

static void precondition(void *context, ncell_rows rows) {
    const ncell_level *l = ((const pass *)context)->level;
    const double *r = l->r + rows.first;
    double *restrict z = l->z + rows.first;
    for (int k = 0; k < rows.count; k++) {
        z[k] = l->inverse[rows.first + k] * r[k];
    }
    for (int k = 0; l->coarser && k < rows.count; k++) {
        z[k] += l->coarser->x[l->group[rows.first + k]];
    }
    l->dots[rows.chunk] =
        (ncell_dots){{dot(z, l->q + rows.first, rows.count)}, largest(z, rows.count)};
}

static void turn(void *context, ncell_rows rows) {
    const ncell_level *l = ((const pass *)context)->level;
    const double keep = ((const pass *)context)->factor;
    double *restrict p = l->p + rows.first;
    for (int k = 0; k < rows.count; k++) {
        p[k] = l->z[rows.first + k] + (keep != 0 ? keep * p[k] : 0);
    }
    for (int k = 0; l->network.scale && k < rows.count; k++) {
        l->scaled[rows.first + k] = l->network.scale[rows.first + k] * p[k];
    }
}

nearcell_status ncell_solve_network(ncell_level *level, const ncell_goal *goal, int most,
                                    int *iterations) {
    memset(level->x, 0, (size_t)level->count * sizeof *level->x);
    double curvature = 0;
    double size = 0;
    double gained = 0;
    for (*iterations = 0; *iterations < most; ++*iterations) {
        ncell_level *coarser = level->coarser;
        if (coarser) {
            ncell_clear_for_sums(level, coarser->r);
            ncell_for_chunks(coarser->threads, level->groups, gather, level);
            ncell_complete_sums(level, coarser->r);
            ncell_solve_network(coarser, nullptr, level->visits, &(int){});
        }
        run(level, precondition, 0);
        const ncell_dots ahead = add_up(level, 1, 1);
        if (goal && goal->watch) {
            NCELL_TRY(goal->watch(goal->context, isfinite(ahead.sums[0]) ? ahead.most : NAN));
        }
        if (ahead.most <= (goal ? ncell_most(goal->error, goal->share * size) : 0)) {
            break;
        }
        run(level, turn, *iterations ? -ahead.sums[0] / curvature : 0);
        const ncell_network *n = &level->network;
        ncell_for_linked_chunks(level->threads, level->count, n->matrix->order, n->fringe,
                                (ncell_cargo){{level->p, level->scaled}, sizeof(double)}, multiply,
                                &(pass){level, 0});
        const ncell_dots along = add_up(level, 2, 0);
        curvature = along.sums[0];
        if (!(curvature > 0)) {
            ++*iterations;
            break; // only rounding is left
        }
        run(level, descend, along.sums[1] / curvature);
        size = add_up(level, 0, goal != nullptr).most;
        const double gain = along.sums[1] * along.sums[1] / curvature;
        gained += gain;
        if (!goal && (!coarser || gain < GAIN * gained)) {
            break;
        }
    }
    return NEARCELL_OK;
}
