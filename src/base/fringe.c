// Copying between the ranks of a team.
#include "base/fringe.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

nearcell_status nearcell_team_agree(const nearcell_team *team, nearcell_status status,
                                    nearcell_error *error) {
    return ncell_agree_at(team, NCELL_IN_PROGRAM, status, error);
}

void ncell_swap_counts(const nearcell_team *team, int32_t *told, int32_t *heard,
                       nearcell_message *room) {
    int count = 0;
    for (int rank = 0; rank < team->size; rank++) {
        heard[rank] = told[rank];
        if (rank != team->rank) {
            room[count++] = (nearcell_message){rank, false, &told[rank], sizeof *told};
            room[count++] = (nearcell_message){rank, true, &heard[rank], sizeof *heard};
        }
    }
    ncell_deliver(team, room, count);
}

// Each rank first gets two parcels: parcels[rank] from it, and parcels[size + rank] for it.
static nearcell_status count_parcels(ncell_fringe *fringe, const ncell_ghost *ghosts, int32_t count,
                                     nearcell_error *error) {
    const nearcell_team *team = fringe->team;
    fringe->parcels = ncell_allocate(2 * (int64_t)team->size, sizeof *fringe->parcels);
    fringe->messages = ncell_allocate(2 * (int64_t)team->size, sizeof *fringe->messages);
    int32_t *counts = calloc(2 * (size_t)team->size, sizeof *counts);
    const nearcell_status status = fringe->parcels && fringe->messages && counts
                                       ? ncell_meet(team, error)
                                       : NEARCELL_OUT_OF_MEMORY;
    if (status == NEARCELL_OK) {
        for (int32_t k = 0; k < count; k++) {
            counts[ghosts[k].owner]++;
        }
        ncell_swap_counts(team, counts, counts + team->size, fringe->messages);
        for (int k = 0; k < 2 * team->size; k++) {
            fringe->parcels[k] = (ncell_parcel){k % team->size, k < team->size, .count = counts[k]};
        }
    }
    free(counts);
    return status;
}

// Points the messages at their parcels' parts of the buffer.
static void address(const ncell_fringe *fringe, size_t bytes, bool backward) {
    for (int k = 0; k < fringe->parcel_count; k++) {
        const ncell_parcel *p = &fringe->parcels[k];
        fringe->messages[k] =
            (nearcell_message){p->rank, p->incoming != backward,
                               fringe->buffer + (size_t)p->first * bytes, p->count * (int)bytes};
    }
}

nearcell_status ncell_open_fringe(ncell_fringe *fringe, const nearcell_team *team,
                                  const ncell_ghost *ghosts, int32_t count, size_t bytes,
                                  ncell_finder *find, const void *context, nearcell_error *error) {
    *fringe = (ncell_fringe){team};
    NCELL_TRY(count_parcels(fringe, ghosts, count, error));
    bytes = bytes > sizeof(int64_t) ? bytes : sizeof(int64_t);
    int64_t total = 0;
    for (int k = 0; k < 2 * team->size; k++) {
        total += fringe->parcels[k].count;
    }
    fringe->indices = ncell_allocate(total, sizeof *fringe->indices);
    fringe->buffer = total * (int64_t)bytes <= INT32_MAX ? ncell_allocate(total, bytes) : nullptr;
    NCELL_TRY(fringe->indices && fringe->buffer ? ncell_meet(team, error) : NEARCELL_OUT_OF_MEMORY);

    int64_t *keys = (void *)fringe->buffer;
    int32_t next = 0;
    for (ncell_parcel *p = fringe->parcels; p < fringe->parcels + 2 * (ptrdiff_t)team->size; p++) {
        p->first = next;
        next += p->count;
        p->count = p->incoming ? 0 : p->count;
    }
    for (const ncell_ghost *ghost = ghosts; ghost < ghosts + count; ghost++) {
        ncell_parcel *p = &fringe->parcels[ghost->owner];
        keys[p->first + p->count] = ghost->key;
        fringe->indices[p->first + p->count++] = ghost->index;
    }
    for (int k = 0; k < 2 * team->size; k++) {
        fringe->parcels[fringe->parcel_count] = fringe->parcels[k];
        fringe->parcel_count += fringe->parcels[k].count > 0;
    }
    address(fringe, sizeof *keys, true);
    ncell_deliver(team, fringe->messages, fringe->parcel_count);
    for (int64_t k = count; k < total; k++) {
        fringe->indices[k] = find ? find(context, keys[k]) : (int32_t)keys[k];
    }
    return NEARCELL_OK;
}

void ncell_free_fringe(ncell_fringe *fringe) {
    free(fringe->parcels);
    free(fringe->messages);
    free(fringe->indices);
    free(fringe->buffer);
    *fringe = (ncell_fringe){};
}

NCELL_SPECIALISE void move(const ncell_parcel *p, const int32_t *indices, char *packed, char *array,
                           size_t size) {
    for (size_t k = 0; p->incoming && k < (size_t)p->count; k++) {
        memcpy(array + (size_t)indices[p->first + (int32_t)k] * size, packed + k * size, size);
    }
    for (size_t k = 0; !p->incoming && k < (size_t)p->count; k++) {
        memcpy(packed + k * size, array + (size_t)indices[p->first + (int32_t)k] * size, size);
    }
}

static void move_parcels(const ncell_fringe *fringe, ncell_cargo cargo, bool incoming) {
    for (int k = 0; k < fringe->parcel_count; k++) {
        const ncell_parcel *p = &fringe->parcels[k];
        for (size_t a = 0; p->incoming == incoming && a < 2 && cargo.arrays[a]; a++) {
            char *packed = (char *)fringe->messages[k].data + a * (size_t)p->count * cargo.size;
            cargo.size == sizeof(double)
                ? move(p, fringe->indices, packed, cargo.arrays[a], sizeof(double))
                : move(p, fringe->indices, packed, cargo.arrays[a], cargo.size);
        }
    }
}

void ncell_begin_refresh(const ncell_fringe *fringe, ncell_cargo cargo) {
    if (fringe->parcel_count) {
        address(fringe, cargo.size * (cargo.arrays[1] ? 2 : 1), false);
        move_parcels(fringe, cargo, false);
        fringe->team->begin(fringe->team->context, fringe->messages, fringe->parcel_count);
    }
}

void ncell_end_refresh(const ncell_fringe *fringe, ncell_cargo cargo) {
    if (fringe->parcel_count) {
        fringe->team->end(fringe->team->context);
        move_parcels(fringe, cargo, true);
    }
}

static nearcell_status gather(const nearcell_team *team, const void *items, double *counts,
                              size_t size, nearcell_message *messages, ncell_gathered *gathered,
                              nearcell_error *error) {
    NCELL_TRY(ncell_meet_and_sum(team, counts, ncell_ranks(team), error));
    for (int rank = 0; rank < ncell_ranks(team); rank++) {
        gathered->first = rank == ncell_rank(team) ? gathered->count : gathered->first;
        gathered->count += (int64_t)counts[rank];
        NCELL_TRY(!team || counts[rank] * (double)size <= INT32_MAX ? NEARCELL_OK
                                                                    : NEARCELL_OUT_OF_MEMORY);
    }
    gathered->items = ncell_allocate(gathered->count, size);
    NCELL_TRY(gathered->items ? ncell_meet(team, error) : NEARCELL_OUT_OF_MEMORY);
    const size_t own_bytes = (size_t)counts[ncell_rank(team)] * size;
    char *own = (char *)gathered->items + (size_t)gathered->first * size;
    if (own_bytes) {
        memcpy(own, items, own_bytes);
    }
    int count = 0;
    char *next = gathered->items;
    for (int rank = 0; team && rank < team->size; rank++) {
        const int bytes = (int)(counts[rank] * (double)size);
        if (rank != team->rank && bytes) {
            messages[count++] = (nearcell_message){rank, true, next, bytes};
        }
        if (rank != team->rank && own_bytes) {
            messages[count++] = (nearcell_message){rank, false, own, (int)own_bytes};
        }
        next += bytes;
    }
    if (count) {
        ncell_deliver(team, messages, count);
    }
    return NEARCELL_OK;
}

nearcell_status ncell_gather_all(const nearcell_team *team, const void *items, int64_t count,
                                 size_t size, ncell_gathered *gathered, nearcell_error *error) {
    *gathered = (ncell_gathered){};
    double *counts = calloc((size_t)ncell_ranks(team), sizeof *counts);
    nearcell_message *messages = ncell_allocate(2 * (int64_t)ncell_ranks(team), sizeof *messages);
    nearcell_status status = NEARCELL_OUT_OF_MEMORY;
    if (counts && messages) {
        counts[ncell_rank(team)] = (double)count;
        status = gather(team, items, counts, size, messages, gathered, error);
    }
    free(counts);
    free(messages);
    return status;
}
