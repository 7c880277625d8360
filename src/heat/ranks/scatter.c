// Sends items to every rank whose box they lie near.
#include "base/fringe.h"
#include "base/memory.h"
#include "heat/ranks/territory.h"

#include <stdlib.h>
#include <string.h>

typedef struct scattering {
    const ncell_territory *territory;
    const char *items;
    int32_t count;
    size_t size;
    double margin;
    // For each rank: those that go to it, and then those that come from it.
    int32_t *counts;
    char **places; // where its next item goes, once there is room
    nearcell_message *messages;
    char *outgoing;
} scattering;

static void deal(const scattering *s, const char *item, int first, int end, ncell_territory part) {
    ncell_vector position;
    memcpy(&position, item, sizeof position);
    if (!ncell_borders(&part, position, s->margin)) {
        return;
    }
    if (end - first > 1) {
        const int middle = ncell_middle_rank(first, end);
        ncell_territory after = part;
        ncell_split_box(part.cuts[middle], &part.own, &after.own);
        deal(s, item, first, middle, part);
        deal(s, item, middle, end, after);
    } else if (s->outgoing) {
        memcpy(s->places[first], item, s->size);
        s->places[first] += s->size;
    } else {
        s->counts[first]++;
    }
}

static void deal_all(const scattering *s) {
    ncell_territory all = *s->territory;
    all.own = ncell_all_space();
    for (size_t k = 0; k < (size_t)s->count; k++) {
        deal(s, s->items + k * s->size, 0, all.team->size, all);
    }
}

static nearcell_status scatter(scattering *s, ncell_gathered *arrived, nearcell_error *error) {
    const nearcell_team *team = s->territory->team;
    int32_t *coming = s->counts + team->size;
    deal_all(s);
    NCELL_TRY(ncell_meet(team, error));
    ncell_swap_counts(team, s->counts, coming, s->messages);
    int64_t going = 0;
    for (int rank = 0; rank < team->size; rank++) {
        going += s->counts[rank];
        arrived->count += coming[rank];
        NCELL_TRY(ncell_max(s->counts[rank], coming[rank]) * (int64_t)s->size <= INT32_MAX
                      ? NEARCELL_OK
                      : NEARCELL_OUT_OF_MEMORY);
    }
    s->outgoing = ncell_allocate(going, s->size);
    arrived->items = ncell_allocate(arrived->count, s->size);
    NCELL_TRY(s->outgoing && arrived->items ? ncell_meet(team, error) : NEARCELL_OUT_OF_MEMORY);
    char *out = s->outgoing;
    char *in = arrived->items;
    int messages = 0;
    for (int rank = 0; rank < team->size; rank++) {
        const int bytes[2] = {s->counts[rank] * (int)s->size, coming[rank] * (int)s->size};
        s->places[rank] = rank == team->rank ? in : out;
        for (int incoming = 0; incoming < 2 && rank != team->rank; incoming++) {
            s->messages[messages] =
                (nearcell_message){rank, incoming, incoming ? in : out, bytes[incoming]};
            messages += bytes[incoming] > 0;
        }
        out += bytes[0];
        in += bytes[1];
    }
    deal_all(s);
    ncell_deliver(team, s->messages, messages);
    return NEARCELL_OK;
}

nearcell_status ncell_scatter(const ncell_territory *territory, const void *items, int32_t count,
                              size_t size, double margin, ncell_gathered *arrived,
                              nearcell_error *error) {
    const int ranks = territory->team->size;
    scattering s = {territory,
                    items,
                    count,
                    size,
                    margin,
                    calloc(2 * (size_t)ranks, sizeof *s.counts),
                    ncell_allocate(ranks, sizeof *s.places),
                    ncell_allocate(2 * (int64_t)ranks, sizeof *s.messages)};
    *arrived = (ncell_gathered){};
    const nearcell_status status =
        s.counts && s.places && s.messages ? scatter(&s, arrived, error) : NEARCELL_OUT_OF_MEMORY;
    free(s.counts);
    free(s.places);
    free(s.messages);
    free(s.outgoing);
    return status;
}
