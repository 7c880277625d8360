// The ranks that share one heat model, and the few ways in which they talk. nearcell_mpi_team makes
// a team from a communicator; another runtime can fill these in itself. See docs/mpi-heat.md.
#ifndef NEARCELL_TEAM_H
#define NEARCELL_TEAM_H

#include "nearcell/core.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nearcell_message {
    int rank; // the other one
    bool incoming;
    void *data;
    int bytes;
} nearcell_message;

// Only the thread that calls nearcell calls these, and they cannot fail.
typedef struct nearcell_team {
    int rank, size;
    int machine_size; // the ranks that share this one's memory, itself included
    void *context;
    // Replaces each value by its sum over the ranks, or by its maximum. All get the same bits.
    void (*reduce)(void *context, double *values, int count, bool maximum);
    // Starts messages, at most one each way with each other rank, and waits for them.
    void (*begin)(void *context, const nearcell_message *messages, int count);
    void (*end)(void *context);
} nearcell_team;

// Gives all ranks the status and message of the lowest one that failed. A rank that has failed by
// itself calls this in place of its next calls, which then fail on the others; they call it too.
// `team` may be NULL.
NEARCELL_API nearcell_status nearcell_team_agree(const nearcell_team *team, nearcell_status status,
                                                 nearcell_error *error);

#ifdef __cplusplus
}
#endif
#endif
