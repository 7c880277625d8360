// Solves a network of conductances by conjugate gradients, preconditioned by aggregation.
//
// Particles are grouped along their strong links, the groups make a smaller network of the same
// kind, and so on until no links are left. A level's preconditioner adds its diagonal to a few
// iterations on the next, so an iteration costs little more than one product.
//
// In a team, no group spans two ranks. The first level that is small is copied whole to each rank,
// which goes on from there alone.
#ifndef NCELL_HEAT_SOLVER_MULTIGRID_H
#define NCELL_HEAT_SOLVER_MULTIGRID_H

#include "heat/solver/bridges.h"

#include <string.h>

// Row i of its product with x is anchor_i x_i + the sum of w_ij (x_i - x_j).
typedef struct ncell_network {
    const ncell_matrix *matrix;
    const ncell_fringe *fringe; // NULL unless its rows are one rank's
    int32_t held;               // the rows, and any ghosts
    double *anchor;
    const double *scale;          // NULL, or w_ij is the matrix's weight times scale_i scale_j,
    const ncell_bridges *bridges; // and then each bridge
    const double *extra;          // adds this to it
} ncell_network;

static inline const nearcell_team *ncell_team_of(const ncell_network *network) {
    return network->fringe ? network->fringe->team : nullptr;
}

void ncell_visit_network(const ncell_network *network, int32_t row, ncell_link_visitor *visitor,
                         void *context);

// Sums over one chunk.
typedef struct ncell_dots {
    double sums[2], most;
} ncell_dots;

typedef struct ncell_level {
    ncell_network network;
    int32_t count;
    int threads;
    ncell_matrix own_matrix; // on all but the finest
    ncell_fringe own_fringe;
    double *total;   // of each row's links
    double *inverse; // of the diagonal
    double *own;     // with a scale: what multiplies x_i once the product is taken

    // The solution and the residual, the preconditioned residual, the direction and its product.
    double *x, *r, *z, *p, *q;
    double *scaled; // p times the scale
    ncell_dots *dots;

    struct ncell_level *coarser;     // NULL on the last, which has no links
    int32_t *group;                  // of each row: its row there
    int32_t *members, *first_member; // of this rank's groups,
    int32_t first_group, groups;     // which are these rows there
    int visits;                      // the most iterations there, for one here
} ncell_level;

// Around setting this rank's groups in an array of the coarser level, in case that is whole.
static inline void ncell_clear_for_sums(const ncell_level *level, double *array) {
    if (level->network.fringe && !level->coarser->network.fringe) {
        memset(array, 0, (size_t)level->coarser->count * sizeof *array);
    }
}

static inline void ncell_complete_sums(const ncell_level *level, double *array) {
    if (!level->coarser->network.fringe) {
        ncell_sum_over(ncell_team_of(&level->network), array, level->coarser->count);
    }
}

// Building: coarsen.c

// A level must start as zeros, and be freed even if this fails.
nearcell_status ncell_open_level(ncell_level *level, ncell_network network, int threads);
void ncell_free_level(ncell_level *level);

// Brings the diagonals up to date with the network. The coarser networks are made anew if
// `regroup`, and otherwise only take the new anchors.
nearcell_status ncell_refresh_levels(ncell_level *level, bool regroup, nearcell_error *error);

// A row whose connected part has no anchor, or -1. Of a team, some rank finds one.
int32_t ncell_find_floating(const ncell_level *level);

// Ranks: coarse_ranks.c. These meet.

// Numbers the groups for the coarser network, and gives the ghosts theirs. Sets its rows and
// ghosts. `sizes` are the rows and the groups of all ranks.
nearcell_status ncell_share_groups(ncell_level *level, const double sizes[2], ncell_network *coarse,
                                   int32_t *rows, nearcell_error *error);

// Packs the rows of all ranks' groups into the coarser level's matrix.
nearcell_status ncell_pack_whole(const ncell_level *level, const ncell_links *const *own,
                                 int32_t rows, nearcell_error *error);

// Solving: multigrid.c

typedef struct ncell_goal {
    // It stops when the estimated error is nowhere above `error`, or `share` of the largest x.
    double error, share;
    nearcell_status (*watch)(void *context, double error); // before each iteration; may be NULL
    void *context;
} ncell_goal;

// Takes the right side in r, and leaves the solution in x.
nearcell_status ncell_solve_network(ncell_level *level, const ncell_goal *goal, int most,
                                    int *iterations);

#endif
