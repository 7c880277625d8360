// Packs elements, and sends them in pieces that MPI can count.
#include "mpi/route.h"
#include "base/util.h"

#include <limits.h>
#include <string.h>

constexpr int PIECE_BYTES = 1 << 30;
constexpr int TAG = 0;

NCELL_SPECIALISE void pick(const int32_t *indices, int64_t count, size_t size, const char *source,
                           char *destination) {
    for (int64_t k = 0; k < count; k++) {
        memcpy(destination + (size_t)k * size, source + (size_t)indices[k] * size, size);
    }
}

void ncell_pick(const int32_t *indices, int64_t count, size_t size, const void *source,
                void *destination) {
    if (size == 4) {
        pick(indices, count, 4, source, destination);
    } else if (size == 8) {
        pick(indices, count, 8, source, destination);
    } else if (size == 12) {
        pick(indices, count, 12, source, destination);
    } else if (size == 24) {
        pick(indices, count, 24, source, destination);
    } else {
        pick(indices, count, size, source, destination);
    }
}

static void add_up(ncell_route *route) {
    route->sent = route->received = 0;
    for (int rank = 0; rank < route->group.size; rank++) {
        route->sent += route->send_counts[rank];
        route->received += route->receive_counts[rank];
    }
}

nearcell_status ncell_route_plan(ncell_route *route, const ncell_group *group,
                                 const int64_t *send_counts, const int32_t *indices,
                                 const int64_t *receive_counts, nearcell_error *error) {
    const size_t bytes = (size_t)group->size * sizeof(int64_t);
    int64_t *counts = ncell_reserve(&route->counts, 2, bytes);
    NCELL_TRY(ncell_agree_on_memory(group, counts != nullptr, error));
    route->group = *group;
    route->indices = indices;
    route->send_counts = memcpy(counts, send_counts, bytes);
    route->receive_counts = counts + group->size;
    if (receive_counts) {
        memcpy(route->receive_counts, receive_counts, bytes);
    } else {
        MPI_Alltoall(counts, 1, MPI_INT64_T, route->receive_counts, 1, MPI_INT64_T, group->comm);
    }
    add_up(route);
    return NEARCELL_OK;
}

bool ncell_route_reserve(ncell_route *route, size_t size) {
    const double pieces = (double)(route->sent + route->received) * (double)size / PIECE_BYTES +
                          2.0 * route->group.size + 1;
    return pieces < INT_MAX &&
           ncell_reserve(&route->requests, (int64_t)pieces, sizeof(MPI_Request)) &&
           ncell_reserve(&route->packed, route->sent, size);
}

typedef enum direction { RECEIVE, SEND } direction;

// The buffer is written only when receiving.
static void post(ncell_route *route, direction way, const int64_t *counts, size_t size,
                 char *buffer) {
    MPI_Request *requests = route->requests.data;
    int64_t offset = 0;
    for (int rank = 0; rank < route->group.size; rank++) {
        for (const int64_t end = offset + counts[rank] * (int64_t)size; offset < end;) {
            const int bytes = (int)ncell_min(end - offset, PIECE_BYTES);
            MPI_Request *request = &requests[route->under_way++];
            if (way == RECEIVE) {
                MPI_Irecv(buffer + offset, bytes, MPI_BYTE, rank, TAG, route->group.comm, request);
            } else {
                MPI_Isend(buffer + offset, bytes, MPI_BYTE, rank, TAG, route->group.comm, request);
            }
            offset += bytes;
        }
    }
}

void ncell_route_begin(ncell_route *route, const void *source, void *destination, size_t size) {
    if (route->indices) {
        ncell_pick(route->indices, route->sent, size, source, route->packed.data);
        source = route->packed.data;
    }
    post(route, RECEIVE, route->receive_counts, size, destination);
    post(route, SEND, route->send_counts, size, (char *)source);
}

void ncell_route_end(ncell_route *route) {
    if (route->under_way) {
        MPI_Waitall(route->under_way, route->requests.data, MPI_STATUSES_IGNORE);
        route->under_way = 0;
    }
}

const void *ncell_route_reply(ncell_route *route, const void *replies, size_t size) {
    post(route, RECEIVE, route->send_counts, size, route->packed.data);
    post(route, SEND, route->receive_counts, size, (char *)replies);
    ncell_route_end(route);
    return route->packed.data;
}

static void count_kept(int64_t *counts, int ranks, const bool *kept) {
    for (int rank = 0; rank < ranks; rank++) {
        for (int64_t left = counts[rank]; left > 0; left--) {
            counts[rank] -= !*kept++;
        }
    }
}

void ncell_route_thin(ncell_route *route, const bool *wanted, int32_t *indices) {
    const bool *kept = ncell_route_reply(route, wanted, sizeof *wanted);
    for (int64_t k = 0, next = 0; k < route->sent; k++) {
        indices[next] = indices[k];
        next += kept[k];
    }
    count_kept(route->send_counts, route->group.size, kept);
    count_kept(route->receive_counts, route->group.size, wanted);
    add_up(route);
}

void ncell_route_release(ncell_route *route) {
    ncell_route_end(route);
    ncell_release(&route->counts);
    ncell_release(&route->packed);
    ncell_release(&route->requests);
}
