// The ranks that work together, and how they agree that a step has failed.
//
// A collective function returns the same status and message on every rank, so NCELL_TRY on it
// leaves no rank behind. Whatever can fail on one rank alone goes through ncell_agree first.
#ifndef NCELL_MPI_GROUP_H
#define NCELL_MPI_GROUP_H

#include "base/status.h"
#include "nearcell/mpi.h"

typedef struct ncell_group {
    MPI_Comm comm;
    int rank, size;
} ncell_group;

// Duplicates the communicator. It fails only on one that cannot carry the news, so not as a
// collective. Free `comm` with MPI_Comm_free.
nearcell_status ncell_group_join(ncell_group *group, MPI_Comm communicator, nearcell_error *error);

// What ncell_agree does, and it also fails unless all ranks have one `value`, which `name` names.
nearcell_status ncell_vote(const ncell_group *group, nearcell_status status, int64_t value,
                           const char *name, nearcell_error *error);

// Inline, so that static analysis sees that a rank's own failure is never lost.
static inline nearcell_status ncell_agree_on(const ncell_group *group, nearcell_status status,
                                             int64_t value, const char *name,
                                             nearcell_error *error) {
    const nearcell_status agreed = ncell_vote(group, status, value, name, error);
    return agreed != NEARCELL_OK ? agreed : status;
}

// Collective. Gives all ranks the status of the lowest one that failed, and its message after
// "rank N: ". `error` is not NULL.
static inline nearcell_status ncell_agree(const ncell_group *group, nearcell_status status,
                                          nearcell_error *error) {
    return ncell_agree_on(group, status, 0, "", error);
}

// Collective. Fails unless every rank got the memory that it asked for.
static inline nearcell_status ncell_agree_on_memory(const ncell_group *group, bool got,
                                                    nearcell_error *error) {
    return ncell_agree(
        group, got ? NEARCELL_OK : NCELL_FAIL(error, NEARCELL_OUT_OF_MEMORY, "out of memory"),
        error);
}

// Collective. Replaces each of `count` values by its reduction over the ranks.
static inline void ncell_reduce(const ncell_group *group, void *values, int count,
                                MPI_Datatype type, MPI_Op operation) {
    MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, group->comm);
}

#endif
