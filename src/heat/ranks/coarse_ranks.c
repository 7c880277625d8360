// The coarser network of a level whose rows are spread over ranks.
#include "base/memory.h"
#include "base/pile.h"
#include "heat/solver/multigrid.h"

// So few rows cost less to solve on every rank than their messages would.
constexpr int WHOLE = 4096;

// Links between ranks never go away, so coarsening stalls in the end.
static constexpr double STALLED = 0.7;

static int by_name(const void *first, const void *second) {
    const ncell_ghost *a = first;
    const ncell_ghost *b = second;
    return a->owner != b->owner ? a->owner - b->owner : (a->key > b->key) - (a->key < b->key);
}

// The ghosts' groups, as their owners number them, become the ghosts of the coarser network.
static nearcell_status name_ghosts(ncell_level *level, ncell_pile *ghosts, int32_t *count) {
    const ncell_fringe *fringe = level->network.fringe;
    for (const ncell_parcel *p = fringe->parcels; p < fringe->parcels + fringe->parcel_count; p++) {
        for (int32_t k = p->first; p->incoming && k < p->first + p->count; k++) {
            NCELL_PUSH(ghosts, ncell_ghost,
                       {level->group[fringe->indices[k]], p->rank, fringe->indices[k]});
        }
    }
    ncell_ghost *all = ghosts->items;
    if (all) {
        qsort(all, (size_t)ghosts->count, sizeof *all, by_name);
    }
    for (int32_t k = 0; all && k < ghosts->count; k++) {
        const ncell_ghost ghost = all[k];
        if (!*count || by_name(&ghost, &all[*count - 1])) {
            all[*count] = ghost;
            all[*count].index = ncell_first_ghost(level->groups) + *count;
            ++*count;
        }
        level->group[ghost.index] = all[*count - 1].index;
    }
    return NEARCELL_OK;
}

static nearcell_status spread(ncell_level *level, ncell_network *coarse, nearcell_error *error) {
    ncell_refresh(level->network.fringe, level->group, sizeof *level->group);
    ncell_pile ghosts = {};
    int32_t count = 0;
    nearcell_status status = name_ghosts(level, &ghosts, &count);
    if (status == NEARCELL_OK) {
        status = ncell_open_fringe(&level->coarser->own_fringe, ncell_team_of(&level->network),
                                   ghosts.items, count, sizeof(double), nullptr, nullptr, error);
    }
    free(ghosts.items);
    coarse->fringe = &level->coarser->own_fringe;
    coarse->held = ncell_first_ghost(level->groups) + count;
    return status;
}

nearcell_status ncell_share_groups(ncell_level *level, const double sizes[2], ncell_network *coarse,
                                   int32_t *rows, nearcell_error *error) {
    if (sizes[1] > WHOLE && sizes[1] < STALLED * sizes[0]) {
        return spread(level, coarse, error);
    }
    NCELL_TRY(sizes[1] < INT32_MAX ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    ncell_gathered counts;
    const nearcell_status status = ncell_gather_all(ncell_team_of(&level->network), &level->groups,
                                                    1, sizeof level->groups, &counts, error);
    for (int64_t rank = 0; status == NEARCELL_OK && rank < counts.first; rank++) {
        level->first_group += ((const int32_t *)counts.items)[rank];
    }
    free(counts.items);
    NCELL_TRY(status);
    for (int32_t row = 0; row < level->count; row++) {
        level->group[row] += level->first_group;
    }
    ncell_refresh(level->network.fringe, level->group, sizeof *level->group);
    coarse->held = *rows = (int32_t)sizes[1];
    return NEARCELL_OK;
}

// A row is its count and its links, which are all words of four bytes.
static size_t words_of(const ncell_links *row) { return 1 + 2 * (size_t)row->count; }

nearcell_status ncell_pack_whole(const ncell_level *level, const ncell_links *const *own,
                                 int32_t rows, nearcell_error *error) {
    size_t count = 0;
    for (int32_t group = 0; group < level->groups; group++) {
        count += words_of(own[group]);
    }
    int32_t *words = ncell_allocate((int64_t)count, sizeof *words);
    const ncell_links **all = (const ncell_links **)ncell_allocate(rows, sizeof(void *));
    for (size_t group = 0, at = 0; words && at < count; at += words_of(own[group++])) {
        memcpy(words + at, own[group], words_of(own[group]) * sizeof *words);
    }
    ncell_gathered gathered = {};
    nearcell_status status = words && all
                                 ? ncell_gather_all(ncell_team_of(&level->network), words,
                                                    (int64_t)count, sizeof *words, &gathered, error)
                                 : NEARCELL_OUT_OF_MEMORY;
    if (status == NEARCELL_OK) {
        const int32_t *next = gathered.items;
        for (int32_t row = 0; row < rows; next += words_of(all[row++])) {
            all[row] = (const ncell_links *)next;
        }
        status = ncell_pack_matrix(all, rows, level->threads, &level->coarser->own_matrix, error);
    }
    free(words);
    free((void *)all);
    free(gathered.items);
    return status;
}
