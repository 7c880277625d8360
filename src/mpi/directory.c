// Sends pages to their keepers, which lay them over one another and reply.
#include "mpi/directory.h"

// Chains the pages that a keeper has for one tile.
typedef struct chain_link {
    int32_t tile, next; // -1 at the end
    int32_t rank;
} chain_link;

// Unlike the atlas's hash, or a keeper's tiles would crowd into a few of its slots.
static int keeper_of(uint64_t key, int ranks) {
    key = (key ^ key >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    key = (key ^ key >> 27) * UINT64_C(0x94D049BB133111EB);
    return (int)((key >> 32) * (uint64_t)ranks >> 32);
}

static nearcell_status address_pages(ncell_directory *d, const ncell_group *group,
                                     ncell_atlas *atlas, nearcell_error *error) {
    int64_t *counts = ncell_reserve(&d->counts, 2 * (int64_t)group->size, sizeof *counts);
    int32_t *order = ncell_reserve(&d->order, atlas->count, sizeof *order);
    NCELL_TRY(ncell_agree_on_memory(group, counts && order, error));
    memset(counts, 0, (size_t)group->size * sizeof *counts);
    for (int32_t page = 0; page < atlas->count; page++) {
        counts[keeper_of(atlas->pages[page].key, group->size)]++;
    }
    int64_t *next = counts + group->size;
    ncell_find_starts(counts, group->size, next);
    for (int32_t page = 0; page < atlas->count; page++) {
        order[next[keeper_of(atlas->pages[page].key, group->size)]++] = page;
        atlas->pages[page].note = (uint64_t)page;
    }
    return ncell_route_plan(&d->pages_route, group, counts, order, nullptr, error);
}

// In the keeper's atlas, `held` is what one rank or more reach, `reached` is what two or more do,
// and the note is one more than the head of the chain.
static bool overlay(ncell_directory *d) {
    const ncell_route *route = &d->pages_route;
    const ncell_page *pages = d->pages.data;
    chain_link *links = d->links.data;
    for (int32_t rank = 0, k = 0; rank < route->group.size; rank++) {
        for (const int64_t end = k + route->receive_counts[rank]; k < end; k++) {
            const int32_t number = ncell_atlas_find(&d->kept, pages[k].key);
            if (number < 0) {
                return false;
            }
            ncell_page *tile = &d->kept.pages[number];
            tile->reached |= tile->held & pages[k].reached;
            tile->held |= pages[k].reached;
            links[k] = (chain_link){number, (int32_t)tile->note - 1, rank};
            tile->note = (uint64_t)k + 1;
        }
    }
    // A rank reaches all that it holds, so it takes two for a cell to be shared.
    uint64_t *shared = d->shared.data;
    for (int64_t k = 0; k < route->received; k++) {
        shared[k] = pages[k].held & d->kept.pages[links[k].tile].reached;
    }
    return true;
}

nearcell_status ncell_directory_consult(ncell_directory *directory, const ncell_group *group,
                                        ncell_atlas *atlas, nearcell_error *error) {
    NCELL_TRY(address_pages(directory, group, atlas, error));
    ncell_route *route = &directory->pages_route;
    const bool got = route->received <= INT32_MAX &&
                     ncell_route_reserve(route, sizeof(ncell_page)) &&
                     ncell_reserve(&directory->pages, route->received, sizeof(ncell_page)) &&
                     ncell_reserve(&directory->links, route->received, sizeof(chain_link)) &&
                     ncell_reserve(&directory->shared, route->received, sizeof(uint64_t)) &&
                     ncell_atlas_clear(&directory->kept);
    NCELL_TRY(ncell_agree_on_memory(group, got, error));
    ncell_route_run(route, atlas->pages, directory->pages.data, sizeof(ncell_page));
    NCELL_TRY(ncell_agree_on_memory(group, overlay(directory), error));
    const uint64_t *shared = ncell_route_reply(route, directory->shared.data, sizeof *shared);
    for (int64_t k = 0; k < route->sent; k++) {
        atlas->pages[route->indices[k]].note = shared[k];
    }
    return NEARCELL_OK;
}

// Counts the claims on each rank, and writes them if there is a place for them.
static void issue_claims(const ncell_directory *d, int64_t *counts, ncell_claim *claims) {
    const ncell_page *pages = d->pages.data;
    const chain_link *links = d->links.data;
    const uint64_t *shared = d->shared.data;
    memset(counts, 0, (size_t)d->pages_route.group.size * sizeof *counts);
    for (int64_t k = 0; k < d->pages_route.received; k++) {
        int32_t other = shared[k] ? (int32_t)d->kept.pages[links[k].tile].note - 1 : -1;
        for (; other >= 0; other = links[other].next) {
            const uint64_t cells = other == k ? 0 : shared[k] & pages[other].reached;
            counts[links[k].rank] += cells != 0;
            if (cells && claims) {
                *claims++ = (ncell_claim){cells, (int32_t)pages[k].note, links[other].rank};
            }
        }
    }
}

nearcell_status ncell_directory_claims(ncell_directory *directory, const ncell_claim **claims,
                                       int64_t *count, nearcell_error *error) {
    const ncell_group *group = &directory->pages_route.group;
    ncell_route *route = &directory->claims_route;
    issue_claims(directory, directory->counts.data, nullptr);
    NCELL_TRY(ncell_route_plan(route, group, directory->counts.data, nullptr, nullptr, error));
    const bool got = ncell_route_reserve(route, sizeof **claims) &&
                     ncell_reserve(&directory->issued, route->sent, sizeof **claims) &&
                     ncell_reserve(&directory->claims, route->received, sizeof **claims);
    NCELL_TRY(ncell_agree_on_memory(group, got, error));
    issue_claims(directory, directory->counts.data, directory->issued.data);
    ncell_route_run(route, directory->issued.data, directory->claims.data, sizeof **claims);
    *claims = directory->claims.data;
    *count = route->received;
    return NEARCELL_OK;
}

void ncell_directory_release(ncell_directory *directory) {
    ncell_route_release(&directory->pages_route);
    ncell_route_release(&directory->claims_route);
    ncell_atlas_release(&directory->kept);
    ncell_release(&directory->counts);
    ncell_release(&directory->order);
    ncell_release(&directory->pages);
    ncell_release(&directory->links);
    ncell_release(&directory->shared);
    ncell_release(&directory->issued);
    ncell_release(&directory->claims);
}
