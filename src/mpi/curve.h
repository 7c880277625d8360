// Cuts the Morton curve through all ranks' points into stretches of equal weight.
#ifndef NCELL_MPI_CURVE_H
#define NCELL_MPI_CURVE_H

#include "base/points.h"
#include "grid/radix.h"
#include "mpi/group.h"

typedef struct ncell_load {
    const nearcell_points *points;
    const double *weights; // or NULL
    double heaviest;       // of all the ranks' points
    int64_t total_count;
    ncell_bounds bounds;
} ncell_load;

// Collective. Sets `sorted` to this rank's points along the curve, with their codes, and `counts`
// to how many of them in turn go to each rank.
nearcell_status ncell_cut_curve(const ncell_group *group, const ncell_load *load,
                                ncell_pairs sorted, int64_t *counts, nearcell_error *error);

#endif
