// Joining a communicator, and sharing a failure.
#include "mpi/group.h"

nearcell_status ncell_group_join(ncell_group *group, MPI_Comm communicator, nearcell_error *error) {
    int started = 0;
    int finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (!started || finished) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "MPI is not running; call MPI_Init first");
    }
    int between_groups = 0;
    if (communicator == MPI_COMM_NULL || MPI_Comm_test_inter(communicator, &between_groups) ||
        between_groups || MPI_Comm_dup(communicator, &group->comm)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "the communicator is null, joins two groups or cannot be duplicated");
    }
    // After a lost message the ranks could agree on nothing, not even on having failed.
    MPI_Comm_set_errhandler(group->comm, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(group->comm, &group->rank);
    MPI_Comm_size(group->comm, &group->size);
    return NEARCELL_OK;
}

static nearcell_status spread_failure(const ncell_group *group, int culprit, nearcell_status status,
                                      nearcell_error *error) {
    struct {
        nearcell_status status;
        nearcell_error error;
    } news = {status};
    if (group->rank == culprit) {
        ncell_describe(&news.error, "rank %d: %.1000s", culprit, error->message);
    }
    MPI_Bcast(&news, sizeof news, MPI_BYTE, culprit, group->comm);
    *error = news.error;
    return news.status;
}

nearcell_status ncell_vote(const ncell_group *group, nearcell_status status, int64_t value,
                           const char *name, nearcell_error *error) {
    int64_t least[3] = {status == NEARCELL_OK ? group->size : group->rank, value, ~value};
    ncell_reduce(group, least, 3, MPI_INT64_T, MPI_MIN);
    if (least[0] == group->size && least[1] != ~least[2]) {
        int64_t first = value;
        MPI_Bcast(&first, 1, MPI_INT64_T, 0, group->comm);
        status = NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "%s is %lld, but %lld on rank 0", name,
                            (long long)value, (long long)first);
        least[0] = value == first ? group->size : group->rank;
        ncell_reduce(group, least, 1, MPI_INT64_T, MPI_MIN);
    }
    return least[0] == group->size ? NEARCELL_OK
                                   : spread_failure(group, (int)least[0], status, error);
}
