// Copying between the ranks of a team: a fringe of ghosts, and lists that all ranks need whole.
#ifndef NCELL_BASE_FRINGE_H
#define NCELL_BASE_FRINGE_H

#include "base/team.h"

// These two do not meet.
static inline void ncell_deliver(const nearcell_team *team, const nearcell_message *messages,
                                 int count) {
    team->begin(team->context, messages, count);
    team->end(team->context);
}

// Tells each rank its element of `told`, and gets its own. `room` is for two messages a rank.
void ncell_swap_counts(const nearcell_team *team, int32_t *told, int32_t *heard,
                       nearcell_message *room);

// A copy of an element that another rank owns.
typedef struct ncell_ghost {
    int64_t key; // by which its owner knows it
    int32_t owner;
    int32_t index; // in this rank's arrays
} ncell_ghost;

// What goes to, or comes from, one rank.
typedef struct ncell_parcel {
    int rank;
    bool incoming;
    int32_t first, count; // of the fringe's indices
} ncell_parcel;

// All zeros is a fringe with no ghosts.
typedef struct ncell_fringe {
    const nearcell_team *team;
    int parcel_count;
    ncell_parcel *parcels;
    nearcell_message *messages;
    int32_t *indices;
    char *buffer;
} ncell_fringe;

// The index of the owner's element.
typedef int32_t ncell_finder(const void *context, int64_t key);

// Meets. A refresh may carry up to `bytes` for each ghost. With no finder, the keys are indices.
// The fringe must be freed even if this fails.
nearcell_status ncell_open_fringe(ncell_fringe *fringe, const nearcell_team *team,
                                  const ncell_ghost *ghosts, int32_t count, size_t bytes,
                                  ncell_finder *find, const void *context, nearcell_error *error);
void ncell_free_fringe(ncell_fringe *fringe);

typedef struct ncell_cargo {
    void *arrays[2]; // the second may be NULL
    size_t size;     // of an element
} ncell_cargo;

// These do not meet. Between them, the ghosts' elements must be left alone.
void ncell_begin_refresh(const ncell_fringe *fringe, ncell_cargo cargo);
void ncell_end_refresh(const ncell_fringe *fringe, ncell_cargo cargo);

static inline void ncell_refresh(const ncell_fringe *fringe, void *array, size_t size) {
    ncell_begin_refresh(fringe, (ncell_cargo){{array}, size});
    ncell_end_refresh(fringe, (ncell_cargo){{array}, size});
}

typedef struct ncell_gathered {
    void *items; // release with free(), even after a failure
    int64_t count;
    int64_t first; // of this rank's
} ncell_gathered;

// Meets. Gives every rank the items of all, in the order of the ranks.
nearcell_status ncell_gather_all(const nearcell_team *team, const void *items, int64_t count,
                                 size_t size, ncell_gathered *gathered, nearcell_error *error);

#endif
