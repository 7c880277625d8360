// The lifetime of an MPI handle.
#include "mpi/handle.h"

#include <stdlib.h>

nearcell_status nearcell_mpi_create(MPI_Comm communicator, nearcell_mpi **mpi,
                                    nearcell_error *error) {
    nearcell_error unread;
    error = error ? error : &unread;
    if (mpi) {
        *mpi = nullptr;
    }
    ncell_group group;
    NCELL_TRY(ncell_group_join(&group, communicator, error));
    nearcell_mpi *made = ncell_allocate(1, sizeof *made);
    MPI_Request *requests = ncell_allocate(2 * (int64_t)group.size, sizeof(MPI_Request));
    nearcell_search *search = nullptr;
    nearcell_status status = !mpi ? NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "mpi is NULL")
                             : !made || !requests
                                 ? NCELL_FAIL(error, NEARCELL_OUT_OF_MEMORY, "out of memory")
                                 : nearcell_search_create(&search, error);
    status = ncell_agree(&group, status, error);
    if (status != NEARCELL_OK) {
        nearcell_search_destroy(search);
        free(made);
        free((void *)requests);
        MPI_Comm_free(&group.comm);
        return status;
    }
    *made = (nearcell_mpi){.group = group, .requests = requests, .search = search};
    MPI_Comm_split_type(group.comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made->node.comm);
    MPI_Comm_rank(made->node.comm, &made->node.rank);
    MPI_Comm_size(made->node.comm, &made->node.size);
    made->team = ncell_make_team(made);
    *mpi = made;
    return NEARCELL_OK;
}

void nearcell_mpi_destroy(nearcell_mpi *mpi) {
    if (!mpi) {
        return;
    }
    ncell_route_release(&mpi->plan.route);
    ncell_route_release(&mpi->migration.route);
    ncell_halo_release(&mpi->halo);
    ncell_buffer *const buffers[] = {&mpi->migration.departures,
                                     &mpi->migration.arrivals,
                                     &mpi->positions,
                                     &mpi->ids,
                                     &mpi->flags,
                                     &mpi->counts,
                                     &mpi->priorities,
                                     &mpi->keys,
                                     &mpi->by_id,
                                     &mpi->scratch,
                                     &mpi->sorted_positions,
                                     &mpi->spans,
                                     &mpi->order,
                                     nullptr};
    for (ncell_buffer *const *buffer = buffers; *buffer; buffer++) {
        ncell_release(*buffer);
    }
    free((void *)mpi->requests);
    nearcell_search_destroy(mpi->search);
    // A destructor may well run after MPI_Finalize, which has freed them.
    int finished = 0;
    MPI_Finalized(&finished);
    if (!finished) {
        MPI_Comm_free(&mpi->node.comm);
        MPI_Comm_free(&mpi->group.comm);
    }
    free(mpi);
}
