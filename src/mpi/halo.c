// Narrows a rank's points to those near another's, from coarse cells to fine, and addresses them.
//
// If two points are neighbours, each is within reach of the other at every level. So a point that
// no other rank reaches can be forgotten, and most clouds need only the finest level. The others
// are for sparse ones, which would otherwise take several pages for each point.
#include "mpi/halo.h"

constexpr int POINTS_PER_PAGE = 16;
constexpr int FREE_PAGES = 64;
constexpr int COARSEST = 16;

// The points that are still in question.
typedef struct border {
    const nearcell_points *points;
    const int32_t *chosen; // NULL for all
    int64_t count;
    int32_t *page_of;
    uint8_t *cell_of;
} border;

// Marks the cells that the points are in. It gives up once the atlas has over `most` pages.
static bool chart(ncell_atlas *atlas, const ncell_tiling *tiling, border b, int64_t most) {
    if (!ncell_atlas_clear(atlas)) {
        return false;
    }
    for (int64_t first = 0; first < b.count && atlas->count <= most; first += NCELL_LOT) {
        const int count = (int)ncell_min(NCELL_LOT, b.count - first);
        uint64_t keys[NCELL_LOT];
        ncell_tiling_locate(tiling, b.points, (ncell_lot){b.chosen, first, count}, keys,
                            b.cell_of + first);
        for (int k = 0; k < count; k++) {
            b.page_of[first + k] = ncell_atlas_find(atlas, keys[k]);
            if (b.page_of[first + k] < 0) {
                return false;
            }
        }
        ncell_page *pages = atlas->pages;
        for (int64_t k = first; k < first + count; k++) {
            pages[b.page_of[k]].held |= UINT64_C(1) << b.cell_of[k];
        }
    }
    return true;
}

// Charts the finest level that takes few pages, and returns it. -1 for lack of memory.
static int chart_first(ncell_atlas *atlas, const ncell_space *space, border b) {
    for (int level = 0;; level++) {
        const int64_t most = level < COARSEST ? b.count / POINTS_PER_PAGE + FREE_PAGES : INT64_MAX;
        const ncell_tiling tiling = ncell_tiling_of(space, level);
        if (!chart(atlas, &tiling, b, most)) {
            return -1;
        }
        if (atlas->count <= most) {
            return level;
        }
    }
}

static void narrow(border *b, const ncell_page *pages, int32_t *chosen) {
    const border all = *b;
    int64_t kept = 0;
    for (int64_t k = 0; k < all.count; k++) {
        if (pages[all.page_of[k]].note >> all.cell_of[k] & 1) {
            chosen[kept] = all.chosen ? all.chosen[k] : (int32_t)k;
            all.page_of[kept] = all.page_of[k];
            all.cell_of[kept++] = all.cell_of[k];
        }
    }
    b->chosen = chosen;
    b->count = kept;
}

static nearcell_status find_border(ncell_halo *halo, const ncell_group *group,
                                   const ncell_space *space, border *b, nearcell_error *error) {
    const int charted = chart_first(&halo->atlas, space, *b);
    int first = charted < 0 ? 0 : charted;
    ncell_reduce(group, &first, 1, MPI_INT, MPI_MAX);
    for (int level = first; level >= 0; level--) {
        const ncell_tiling tiling = ncell_tiling_of(space, level);
        const bool got = charted >= 0 && (charted == first && level == first
                                              ? true
                                              : chart(&halo->atlas, &tiling, *b, INT64_MAX));
        NCELL_TRY(
            ncell_agree_on_memory(group, got && ncell_atlas_reach(&halo->atlas, &tiling), error));
        NCELL_TRY(ncell_directory_consult(&halo->directory, group, &halo->atlas, error));
        narrow(b, halo->atlas.pages, halo->chosen.data);
    }
    return NEARCELL_OK;
}

// Advances a rank's place for each point that it claims, and writes the point there if `indices`.
// A page's note is its first claim.
static void honour(const ncell_page *pages, border b, const ncell_claim *claims,
                   int64_t claim_count, int64_t *places, int32_t *indices) {
    for (int64_t k = 0; k < b.count; k++) {
        const ncell_claim *claim = claims + pages[b.page_of[k]].note;
        for (; claim < claims + claim_count && claim->page == b.page_of[k]; claim++) {
            const bool claimed = claim->cells >> b.cell_of[k] & 1;
            if (claimed && indices) {
                indices[places[claim->rank]] = b.chosen[k];
            }
            places[claim->rank] += claimed;
        }
    }
}

nearcell_status ncell_halo_find(ncell_halo *halo, const ncell_group *group,
                                const ncell_space *space, const nearcell_points *points,
                                ncell_route *route, nearcell_error *error) {
    border b = {points, nullptr, group->size > 1 ? points->count : 0};
    b.page_of = ncell_reserve(&halo->page_of, b.count, sizeof *b.page_of);
    b.cell_of = ncell_reserve(&halo->cell_of, b.count, sizeof *b.cell_of);
    int64_t *counts = ncell_reserve(&halo->counts, 2 * (int64_t)group->size, sizeof *counts);
    const bool got = ncell_reserve(&halo->chosen, b.count, sizeof(int32_t)) != nullptr;
    NCELL_TRY(ncell_agree_on_memory(group, got && b.page_of && b.cell_of && counts, error));
    NCELL_TRY(find_border(halo, group, space, &b, error));

    const ncell_claim *claims = nullptr;
    int64_t claim_count = 0;
    NCELL_TRY(ncell_directory_claims(&halo->directory, &claims, &claim_count, error));
    for (int64_t k = claim_count - 1; k >= 0; k--) {
        halo->atlas.pages[claims[k].page].note = (uint64_t)k;
    }
    memset(counts, 0, (size_t)group->size * sizeof *counts);
    honour(halo->atlas.pages, b, claims, claim_count, counts, nullptr);
    int64_t *places = counts + group->size;
    ncell_find_starts(counts, group->size, places);
    int32_t *indices = ncell_reserve(
        &halo->indices, places[group->size - 1] + counts[group->size - 1], sizeof *indices);
    NCELL_TRY(ncell_agree_on_memory(group, indices != nullptr, error));
    honour(halo->atlas.pages, b, claims, claim_count, places, indices);
    return ncell_route_plan(route, group, counts, indices, nullptr, error);
}

void ncell_halo_release(ncell_halo *halo) {
    ncell_atlas_release(&halo->atlas);
    ncell_directory_release(&halo->directory);
    ncell_release(&halo->chosen);
    ncell_release(&halo->page_of);
    ncell_release(&halo->cell_of);
    ncell_release(&halo->counts);
    ncell_release(&halo->indices);
}
