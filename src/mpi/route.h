// An exchange of elements between ranks, planned once and then run for any array.
#ifndef NCELL_MPI_ROUTE_H
#define NCELL_MPI_ROUTE_H

#include "base/memory.h"
#include "mpi/group.h"

// Starts zeroed. Each plan reuses the memory of the last.
typedef struct ncell_route {
    ncell_group group;
    int64_t *send_counts, *receive_counts; // by rank
    int64_t sent, received;                // their sums
    const int32_t *indices;                // [sent]
    int under_way;                         // requests
    ncell_buffer counts, packed, requests;
} ncell_route;

// Collective. `indices` lists the elements for rank 0, then those for rank 1, and so on; it is not
// copied. NULL means that the source is in that order already. With no `receive_counts`, the ranks
// tell each other.
nearcell_status ncell_route_plan(ncell_route *route, const ncell_group *group,
                                 const int64_t *send_counts, const int32_t *indices,
                                 const int64_t *receive_counts, nearcell_error *error);

// Makes room for elements of up to `size` bytes, or returns false: the caller then agrees on that.
// Afterwards the calls below cannot fail, and involve only the ranks that exchange something.
bool ncell_route_reserve(ncell_route *route, size_t size);

// Starts to fill `destination` with the `received` elements, in order of their ranks. With indices,
// the source is free again at once. Exchanges may overlap, if all ranks begin them in one order.
void ncell_route_begin(ncell_route *route, const void *source, void *destination, size_t size);
void ncell_route_end(ncell_route *route);

static inline void ncell_route_run(ncell_route *route, const void *source, void *destination,
                                   size_t size) {
    ncell_route_begin(route, source, destination, size);
    ncell_route_end(route);
}

// The other way: sends a reply for each element that was received, and returns one for each of the
// indices. They last until the exchange is next used.
const void *ncell_route_reply(ncell_route *route, const void *replies, size_t size);

// Drops the elements that their receivers do not want. `indices` are the plan's own.
void ncell_route_thin(ncell_route *route, const bool *wanted, int32_t *indices);

void ncell_route_release(ncell_route *route);

// Sets where each rank's part of the indices starts.
static inline void ncell_find_starts(const int64_t *counts, int ranks, int64_t *starts) {
    for (int rank = 0; rank < ranks; rank++) {
        starts[rank] = rank ? starts[rank - 1] + counts[rank - 1] : 0;
    }
}

// Sets destination[k] = source[indices[k]].
void ncell_pick(const int32_t *indices, int64_t count, size_t size, const void *source,
                void *destination);

#endif
