// Solves a network of conductances by conjugate gradients, preconditioned by aggregation.
//
// Particles are grouped along their strong links, the groups make a smaller network of the same
// kind, and so on until no links are left. A level's preconditioner adds its diagonal to a few
// iterations on the next, so an iteration costs little more than one product.
#ifndef NCELL_HEAT_MULTIGRID_H
#define NCELL_HEAT_MULTIGRID_H

#include "heat/bridges.h"

// Row i of its product with x is anchor_i x_i + the sum of w_ij (x_i - x_j).
typedef struct ncell_network {
    const ncell_matrix *matrix;
    double *anchor;
    const double *scale;          // NULL, or w_ij is the matrix's weight times scale_i scale_j,
    const ncell_bridges *bridges; // and then each bridge
    const double *extra;          // adds this to it
} ncell_network;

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
    double *total;           // of each row's links
    double *inverse;         // of the diagonal
    double *own;             // with a scale: what multiplies x_i once the product is taken

    // The solution and the residual, the preconditioned residual, the direction and its product.
    double *x, *r, *z, *p, *q;
    double *scaled; // p times the scale
    ncell_dots *dots;

    struct ncell_level *coarser; // NULL on the last, which has no links
    int32_t *group;              // of each row: its row there
    int32_t *members, *first_member;
    int visits; // the most iterations there, for one here
} ncell_level;

// Building: coarsen.c

// A level must start as zeros, and be freed even if this fails.
nearcell_status ncell_open_level(ncell_level *level, ncell_network network, int threads);
void ncell_free_level(ncell_level *level);

// Brings the diagonals up to date with the network. The coarser networks are made anew if
// `regroup`, and otherwise only take the new anchors.
nearcell_status ncell_refresh_levels(ncell_level *level, bool regroup, nearcell_error *error);

// A row whose connected part has no anchor, or -1.
int32_t ncell_find_floating(const ncell_level *level);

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
