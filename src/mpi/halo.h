// Finds which of a rank's points other ranks may need as ghosts, whatever the distribution.
#ifndef NCELL_MPI_HALO_H
#define NCELL_MPI_HALO_H

#include "mpi/directory.h"

// Starts zeroed. Each search reuses the memory of the last.
typedef struct ncell_halo {
    ncell_atlas atlas;
    ncell_directory directory;
    ncell_buffer chosen, page_of, cell_of, counts;
    ncell_buffer indices; // of the route
} ncell_halo;

// Collective. Plans to send each rank the points that are within two cells of one of its own.
nearcell_status ncell_halo_find(ncell_halo *halo, const ncell_group *group,
                                const ncell_space *space, const nearcell_points *points,
                                ncell_route *route, nearcell_error *error);

void ncell_halo_release(ncell_halo *halo);

#endif
