// Exact neighbour search over the ranks of an MPI program, and load balance. See docs/mpi.md.
//
// Every call is collective: all ranks make it, in the same order. If it fails on one rank, all get
// that rank's status and message, and the handle stays usable. A NULL handle or plan is the one
// mistake that a rank cannot share.
#ifndef NEARCELL_MPI_H
#define NEARCELL_MPI_H

#include "nearcell/search.h"
#include "nearcell/team.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

// Holds a duplicate of a communicator, and the memory of a search for the next one to reuse. Only
// the calling thread uses MPI. Destroy it before MPI_Finalize.
typedef struct nearcell_mpi nearcell_mpi;

NEARCELL_API nearcell_status nearcell_mpi_create(MPI_Comm communicator, nearcell_mpi **mpi,
                                                 nearcell_error *error);
NEARCELL_API void nearcell_mpi_destroy(nearcell_mpi *mpi);

// For nearcell_heat_model.team. It lasts as long as the handle. This call is not collective.
NEARCELL_API const nearcell_team *nearcell_mpi_team(const nearcell_mpi *mpi);

// Which of a rank's points are ghosts elsewhere, and where its own ghosts come from.
typedef struct nearcell_mpi_plan nearcell_mpi_plan;

// A rank's own points keep their numbers, and its ghosts follow them. A ghost is another rank's
// point, once, at its original position. The handle owns all of this until its next search.
typedef struct nearcell_mpi_list {
    nearcell_list rows; // one for each of the rank's own points
    int64_t ghost_count;
    nearcell_points points; // its own, and then the ghosts
    const int64_t *ids;     // [points.count]
    nearcell_mpi_plan *plan;
} nearcell_mpi_list;

// Finds the neighbours, on any rank, of this rank's points. `ids` has a distinct number for each
// point, which takes the place of the index in `half` and `sort`.
//
// All ranks give the same dim, precision, radius, box and flags, even those with no points.
// `threads`, `memory_limit` and `progress` are each rank's own. The nearest, labels and second sets
// are refused. On failure the list is empty.
NEARCELL_API nearcell_status nearcell_mpi_search(nearcell_mpi *mpi, const nearcell_points *points,
                                                 const int64_t *ids,
                                                 const nearcell_options *options,
                                                 nearcell_mpi_list *list, nearcell_error *error);

// Copies the owners' elements to their ghosts. `array` has an element for each of list.points.
NEARCELL_API nearcell_status nearcell_mpi_refresh(nearcell_mpi_plan *plan, void *array,
                                                  size_t element_size, nearcell_error *error);

// The same in two steps. Between them, the rank's own elements may be read and written, and those
// of the ghosts may not. A plan has one refresh under way at a time.
NEARCELL_API nearcell_status nearcell_mpi_refresh_begin(nearcell_mpi_plan *plan, void *array,
                                                        size_t element_size, nearcell_error *error);
NEARCELL_API void nearcell_mpi_refresh_end(nearcell_mpi_plan *plan);

// Adds the ghosts' elements to their owners', in order of rank. An element is `width` numbers of
// `type`: MPI_FLOAT, MPI_DOUBLE, MPI_INT32_T or MPI_INT64_T. The ghosts' are left as they were.
NEARCELL_API nearcell_status nearcell_mpi_sum(nearcell_mpi_plan *plan, void *array, int width,
                                              MPI_Datatype type, nearcell_error *error);

// Cuts the Morton curve through all the points into a stretch of equal weight for each rank, and
// gives the number of points in this rank's. `weights` are finite and 0 or more, or NULL for 1
// each. With a `box`, a point counts as its image in there. Nothing moves until
// nearcell_mpi_migrate.
NEARCELL_API nearcell_status nearcell_mpi_balance(nearcell_mpi *mpi, const nearcell_points *points,
                                                  const double *weights, const nearcell_box *box,
                                                  int64_t *count, nearcell_error *error);

// Moves one array as the last balance decided. `source` has an element for each point that the
// rank gave, and `destination` room for the count that it got. The two may be the same array.
NEARCELL_API nearcell_status nearcell_mpi_migrate(nearcell_mpi *mpi, const void *source,
                                                  void *destination, size_t element_size,
                                                  nearcell_error *error);

#ifdef __cplusplus
}
#endif
#endif
