// The inside of an MPI handle, and the steps of its search.
#ifndef NCELL_MPI_HANDLE_H
#define NCELL_MPI_HANDLE_H

#include "mpi/halo.h"

struct nearcell_mpi_plan {
    ncell_route route;
    int64_t owned;
    bool ready;      // the last search succeeded
    bool refreshing; // between a begin and its end
};

typedef struct ncell_migration {
    ncell_route route;
    bool ready;
    ncell_buffer departures; // the route's indices
    ncell_buffer arrivals;   // where each of the new points is among those received
} ncell_migration;

struct nearcell_mpi {
    ncell_group group;
    ncell_group node; // the ranks that share this one's memory
    nearcell_team team;
    MPI_Request *requests; // the team's: room for two for each rank
    int request_count;
    nearcell_search *search;
    size_t list_bytes; // of the last list, which the next one reuses
    ncell_halo halo;
    nearcell_mpi_plan plan;
    ncell_migration migration;
    ncell_buffer positions, ids, flags, counts;
    // For rows in the order of the ids
    ncell_buffer priorities, keys, by_id, scratch, sorted_positions, spans, order;
};

// Once the groups are set: team.c
nearcell_team ncell_make_team(nearcell_mpi *mpi);

// Collective. Checks that the points are finite and of one kind, and finds the bounds of all.
// `status` is that of the caller's own checks. Messages name a point by its id, if there are any.
nearcell_status ncell_survey_points(const ncell_group *group, nearcell_status status,
                                    const nearcell_points *points, const int64_t *ids, int threads,
                                    ncell_bounds *bounds, nearcell_error *error);

// Collective. Fails unless all ranks have the same box.
nearcell_status ncell_agree_on_box(const ncell_group *group, const ncell_box *box,
                                   nearcell_error *error);

// Collective. Checks all the arguments of a search: question.c
nearcell_status ncell_pose(nearcell_mpi *mpi, const nearcell_points *points, const int64_t *ids,
                           const nearcell_options *options, const nearcell_mpi_list *list,
                           ncell_space *space, nearcell_error *error);

// Collective. Sets the rows of a list that has its ghosts: rows.c
nearcell_status ncell_find_own_rows(nearcell_mpi *mpi, const nearcell_options *options,
                                    nearcell_mpi_list *list, nearcell_error *error);

// A view of `count` positions that lie one after another.
static inline nearcell_points ncell_packed_points(const nearcell_points *like, const void *xyz,
                                                  int64_t count) {
    return like->precision == NEARCELL_FLOAT ? nearcell_points_float(xyz, count, like->dim)
                                             : nearcell_points_double(xyz, count, like->dim);
}

#endif
