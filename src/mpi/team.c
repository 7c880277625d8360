// The heat solver's hooks, over MPI.
#include "mpi/handle.h"

// Apart from those of a search's refresh, which may be under way.
constexpr int TAG = 77;

static void reduce(void *context, double *values, int count, bool maximum) {
    ncell_reduce(&((const nearcell_mpi *)context)->group, values, count, MPI_DOUBLE,
                 maximum ? MPI_MAX : MPI_SUM);
}

static void begin(void *context, const nearcell_message *messages, int count) {
    nearcell_mpi *mpi = context;
    mpi->request_count = count;
    for (int k = 0; k < count; k++) {
        const nearcell_message *m = &messages[k];
        if (m->incoming) {
            MPI_Irecv(m->data, m->bytes, MPI_BYTE, m->rank, TAG, mpi->group.comm,
                      &mpi->requests[k]);
        } else {
            MPI_Isend(m->data, m->bytes, MPI_BYTE, m->rank, TAG, mpi->group.comm,
                      &mpi->requests[k]);
        }
    }
}

static void end(void *context) {
    const nearcell_mpi *mpi = context;
    MPI_Waitall(mpi->request_count, mpi->requests, MPI_STATUSES_IGNORE);
}

nearcell_team ncell_make_team(nearcell_mpi *mpi) {
    return (nearcell_team){
        mpi->group.rank, mpi->group.size, mpi->node.size, mpi, reduce, begin, end};
}

const nearcell_team *nearcell_mpi_team(const nearcell_mpi *mpi) {
    return mpi ? &mpi->team : nullptr;
}
