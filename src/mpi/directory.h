// Where ranks learn who can reach their cells. A hash gives each tile a rank as its keeper, which
// gets every rank's page for it. No rank needs to know where the others' points are.
#ifndef NCELL_MPI_DIRECTORY_H
#define NCELL_MPI_DIRECTORY_H

#include "mpi/atlas.h"
#include "mpi/route.h"

// The cells of one of our pages that another rank can reach.
typedef struct ncell_claim {
    uint64_t cells;
    int32_t page, rank;
} ncell_claim;

// Starts zeroed.
typedef struct ncell_directory {
    ncell_route pages_route, claims_route;
    ncell_atlas kept;
    ncell_buffer counts, order, pages, links, shared, issued, claims;
} ncell_directory;

// Collective. Sets the note of each page to those of its held cells that another rank can reach.
nearcell_status ncell_directory_consult(ncell_directory *directory, const ncell_group *group,
                                        ncell_atlas *atlas, nearcell_error *error);

// Collective. Says which ranks those are, for the last consultation. The claims on one page are
// side by side.
nearcell_status ncell_directory_claims(ncell_directory *directory, const ncell_claim **claims,
                                       int64_t *count, nearcell_error *error);

void ncell_directory_release(ncell_directory *directory);

#endif
