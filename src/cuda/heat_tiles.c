// Finds the tiles of a lattice. Positions only suggest them: a row joins a tile if the links that
// the tile would give it are exactly those that it has in the matrix.
#include "base/memory.h"
#include "base/parallel.h"
#include "cuda/heat_plan.h"
#include "heat/solver/solver.h"

#include <stdlib.h>

constexpr int WIDTH = NCELL_TILE_LANES - 2 * NCELL_HALO;
constexpr int MOST_LINKS = 56;

// A tile with fewer rows to a plane would be slower than they are when loose.
constexpr int LEAST_ROWS = WIDTH * NCELL_TILE_LINES / 12;

typedef struct site {
    int32_t at[3];
} site;

// Slots that lie on consecutive sites along x.
typedef struct stretch {
    site start;
    int32_t slot, count;
} stretch;

typedef struct tiling {
    const nearcell_heat *heat;
    uint8_t *marks;
    stretch *stretches; // in the order of slots, and so of sites
    int64_t stretch_count;
    site *corners; // of the tiles' halos
    ncell_heat_plan *plan;
} tiling;

static int by_site(const void *a, const void *b) {
    for (int axis = 2; axis >= 0; axis--) {
        const int32_t first = ((const site *)a)->at[axis];
        const int32_t second = ((const site *)b)->at[axis];
        if (first != second) {
            return first < second ? -1 : 1;
        }
    }
    return 0;
}

static bool find_site(ncell_vector position, site *found) {
    for (int axis = 0; axis < 3; axis++) {
        const double cell = floor(position.at[axis]);
        if (fabs(position.at[axis] - cell - 0.5) > 1e-6 || fabs(cell) > INT32_MAX / 4.0) {
            return false;
        }
        found->at[axis] = (int32_t)cell;
    }
    return true;
}

// Counts them, and keeps them if there is room.
static int64_t find_stretches(const ncell_particles *particles, stretch *all) {
    int64_t count = 0;
    stretch last = {};
    for (int32_t slot = 0; slot < particles->count; slot++) {
        site here;
        if (find_site(particles->position[slot], &here)) {
            site next = last.start;
            next.at[0] += last.count;
            if (count == 0 || slot != last.slot + last.count || by_site(&here, &next)) {
                last = (stretch){here, slot, 0};
                count++;
            }
            last.count++;
            if (all) {
                all[count - 1] = last;
            }
        }
    }
    return count;
}

// Counts the tiles that each stretch may have rows in, and lists them if there is room.
static int64_t find_corners(const tiling *t, site low, site *all) {
    static const int32_t sizes[3] = {WIDTH, NCELL_TILE_LINES, NCELL_TILE_PLANES};
    int64_t count = 0;
    for (const stretch *s = t->stretches; s < t->stretches + t->stretch_count; s++) {
        site corner = s->start;
        for (int axis = 0; axis < 3; axis++) {
            corner.at[axis] -= axis ? NCELL_HALO : 0;
            corner.at[axis] -= (corner.at[axis] - low.at[axis]) % sizes[axis];
        }
        const int32_t end = s->start.at[0] + s->count - 2 * NCELL_HALO;
        const bool inner = s->start.at[1] >= low.at[1] + NCELL_HALO &&
                           s->start.at[2] >= low.at[2] + NCELL_HALO && s->count > 2 * NCELL_HALO;
        for (; inner && corner.at[0] < end; corner.at[0] += WIDTH, count++) {
            if (all) {
                all[count] = corner;
            }
        }
    }
    return count;
}

static nearcell_status choose_corners(tiling *t) {
    site low = {{INT32_MAX, INT32_MAX, INT32_MAX}};
    for (const stretch *s = t->stretches; s < t->stretches + t->stretch_count; s++) {
        for (int axis = 0; axis < 3; axis++) {
            low.at[axis] = (int32_t)ncell_min(low.at[axis], s->start.at[axis]);
        }
    }
    const int64_t count = find_corners(t, low, nullptr);
    t->corners = ncell_allocate(count, sizeof *t->corners);
    NCELL_TRY(t->corners ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    find_corners(t, low, t->corners);
    qsort(t->corners, (size_t)count, sizeof *t->corners, by_site);
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !by_site(&t->corners[first], &t->corners[end])) {
            end++;
        }
        if ((end - first) * WIDTH >= LEAST_ROWS) {
            t->corners[t->plan->tile_count++] = t->corners[first];
        }
    }
    return NEARCELL_OK;
}

// Of the stretches under the lanes from a site, takes the one with the most. Returns those lanes.
static uint32_t find_line(const tiling *t, site start, int32_t *slot) {
    int64_t low = 0;
    for (int64_t high = t->stretch_count; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        site end = t->stretches[middle].start;
        end.at[0] += t->stretches[middle].count;
        const bool passed = by_site(&end, &start) <= 0;
        low = passed ? middle + 1 : low;
        high = passed ? high : middle;
    }
    site end = start;
    end.at[0] += NCELL_TILE_LANES;
    uint32_t lanes = 0;
    int64_t most = 0;
    *slot = 0;
    for (const stretch *s = t->stretches + low;
         s < t->stretches + t->stretch_count && by_site(&s->start, &end) < 0; s++) {
        const int32_t lead = s->start.at[0] - start.at[0];
        const int64_t first = ncell_max(lead, 0);
        const int64_t count = ncell_min(lead + s->count, NCELL_TILE_LANES) - first;
        if (count > most) {
            most = count;
            lanes = (uint32_t)(((UINT64_C(1) << count) - 1) << first);
            *slot = s->slot - lead;
        }
    }
    return lanes;
}

typedef struct row {
    int count;
    int32_t others[MOST_LINKS];
    double weights[MOST_LINKS];
} row;

static void note_link(void *context, int32_t other, double weight) {
    row *r = context;
    if (r->count < MOST_LINKS) {
        r->others[r->count] = other;
        r->weights[r->count] = weight;
    }
    r->count++;
}

// Whether the row's links go to the sites about a place in the tile, with weights that hang on the
// distance alone. Sets those weights.
static bool is_regular(const row *r, const ncell_tile *tile, site place,
                       double weight[NCELL_FARTHEST_SQUARE + 1]) {
    unsigned known = 0;
    int next = 0;
    for (int z = -NCELL_HALO; z <= NCELL_HALO; z++) {
        for (int y = -NCELL_HALO; y <= NCELL_HALO; y++) {
            const int32_t middle = tile->lines[place.at[2] + z][place.at[1] + y] + place.at[0];
            for (int x = -NCELL_HALO; x <= NCELL_HALO; x++) {
                const int square = x * x + y * y + z * z;
                if (square == 0 || square > NCELL_FARTHEST_SQUARE) {
                    continue;
                }
                const bool linked = next < r->count && r->others[next] == middle + x;
                const double own = linked ? r->weights[next++] : 0;
                if (known >> square & 1 && own != weight[square]) {
                    return false;
                }
                weight[square] = own;
                known |= 1U << square;
            }
        }
    }
    return next == r->count;
}

// The first row that is regular sets the tile's weights, and the others must have the same.
static bool admit(const nearcell_heat *heat, ncell_tile *tile, site place) {
    const int32_t slot = tile->lines[place.at[2]][place.at[1]] + place.at[0];
    row r;
    r.count = 0;
    ncell_visit_links(&heat->matrix, slot, note_link, &r);
    double weight[NCELL_FARTHEST_SQUARE + 1] = {};
    bool alike = r.count <= MOST_LINKS && is_regular(&r, tile, place, weight);
    if (alike && !tile->planes) {
        memcpy(tile->stencil.weight, weight, sizeof weight);
        tile->stencil.response = heat->response[slot];
    }
    for (int square = 1; square <= NCELL_FARTHEST_SQUARE; square++) {
        alike &= weight[square] == tile->stencil.weight[square];
    }
    return alike && heat->response[slot] == tile->stencil.response;
}

// Returns the number of its rows.
static int fill_tile(const tiling *t, site corner, ncell_tile *tile) {
    uint32_t lanes[NCELL_TILE_PLANES + 2 * NCELL_HALO][NCELL_TILE_LINES + 2 * NCELL_HALO];
    for (int z = 0; z < NCELL_TILE_PLANES + 2 * NCELL_HALO; z++) {
        for (int y = 0; y < NCELL_TILE_LINES + 2 * NCELL_HALO; y++) {
            const site start = {{corner.at[0], corner.at[1] + y, corner.at[2] + z}};
            lanes[z][y] = find_line(t, start, &tile->lines[z][y]);
        }
    }
    int count = 0;
    for (int z = NCELL_HALO; z < NCELL_HALO + NCELL_TILE_PLANES; z++) {
        for (int y = NCELL_HALO; y < NCELL_HALO + NCELL_TILE_LINES; y++) {
            for (int x = NCELL_HALO; x < NCELL_HALO + WIDTH; x++) {
                if (lanes[z][y] >> x & 1 && admit(t->heat, tile, (site){{x, y, z}})) {
                    tile->rows[z - NCELL_HALO][y - NCELL_HALO] |= 1U << x;
                    tile->planes = z - NCELL_HALO + 1;
                    count++;
                }
            }
        }
    }
    return count;
}

static void mark_rows(ncell_tile *tile, uint8_t *marks) {
    for (int z = 0; z < tile->planes; z++) {
        for (int y = 0; y < NCELL_TILE_LINES; y++) {
            for (uint32_t rows = tile->rows[z][y]; rows; rows &= rows - 1) {
                uint8_t *mark =
                    &marks[tile->lines[z + NCELL_HALO][y + NCELL_HALO] + __builtin_ctz(rows)];
                tile->is_fed |= *mark & NCELL_FED;
                *mark |= NCELL_TILED;
            }
        }
    }
}

static nearcell_status fill_tiles(void *context, ncell_task task) {
    const tiling *t = context;
    for (int64_t k = task.begin; k < task.end; k++) {
        ncell_tile *tile = memset(&t->plan->tiles[k], 0, sizeof *tile);
        const int rows = fill_tile(t, t->corners[k], tile);
        tile->planes = rows < LEAST_ROWS * tile->planes ? 0 : tile->planes;
        mark_rows(tile, t->marks);
    }
    return NEARCELL_OK;
}

static nearcell_status lay(tiling *t) {
    const ncell_particles *particles = &t->heat->particles;
    ncell_heat_plan *plan = t->plan;
    t->stretches = ncell_allocate(find_stretches(particles, nullptr), sizeof *t->stretches);
    NCELL_TRY(t->stretches ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    t->stretch_count = find_stretches(particles, t->stretches);
    NCELL_TRY(choose_corners(t));
    const int64_t count = plan->tile_count;
    plan->tiles = ncell_allocate(count, sizeof *plan->tiles);
    NCELL_TRY(plan->tiles ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    ncell_parallel_for(t->heat->threads, count, 8 * t->heat->threads, fill_tiles, t);
    plan->tile_count = 0;
    for (int64_t k = 0; k < count; k++) {
        if (plan->tiles[k].planes) {
            plan->feeds_tiles |= plan->tiles[k].is_fed;
            plan->tiles[plan->tile_count++] = plan->tiles[k];
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_lay_tiles(const nearcell_heat *heat, uint8_t *marks, ncell_heat_plan *plan) {
    tiling t = {heat, marks, .plan = plan};
    const nearcell_status status = heat->lattice.dim == 3 ? lay(&t) : NEARCELL_OK;
    free(t.stretches);
    free(t.corners);
    return status;
}
