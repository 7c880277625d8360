// Grows the table, and widens sets of cells an axis at a time.
#include "mpi/atlas.h"

constexpr int FIRST_BITS = 8;
constexpr int MOST_BITS = 32;
constexpr int SLOTS_PER_PAGE = 4;

static int64_t room_of(int slot_bits) { return (INT64_C(1) << slot_bits) / SLOTS_PER_PAGE; }

static bool resize(ncell_atlas *atlas, int slot_bits) {
    if ((size_t)room_of(slot_bits) * sizeof(ncell_page) > atlas->page_memory.capacity) {
        ncell_buffer larger = {};
        if (!ncell_reserve(&larger, room_of(slot_bits), sizeof(ncell_page))) {
            return false;
        }
        if (atlas->count) {
            memcpy(larger.data, atlas->pages, (size_t)atlas->count * sizeof(ncell_page));
        }
        ncell_release(&atlas->page_memory);
        atlas->page_memory = larger;
        atlas->pages = larger.data;
    }
    atlas->slot_bits = slot_bits;
    atlas->slots = ncell_reserve(&atlas->slot_memory, INT64_C(1) << slot_bits, sizeof(int32_t));
    if (!atlas->slots) {
        return false;
    }
    memset(atlas->slots, -1, sizeof(int32_t) << slot_bits);
    for (int32_t page = 0; page < atlas->count; page++) {
        atlas->slots[ncell_atlas_slot(atlas, atlas->pages[page].key)] = page;
    }
    return true;
}

bool ncell_atlas_clear(ncell_atlas *atlas) {
    atlas->count = 0;
    return resize(atlas, FIRST_BITS);
}

int32_t ncell_atlas_add(ncell_atlas *atlas, uint64_t key) {
    if (atlas->count == room_of(atlas->slot_bits) &&
        (atlas->slot_bits == MOST_BITS || !resize(atlas, atlas->slot_bits + 1))) {
        return -1;
    }
    atlas->pages[atlas->count] = (ncell_page){.key = key};
    atlas->slots[ncell_atlas_slot(atlas, key)] = atlas->count;
    return atlas->count++;
}

static bool spill(ncell_atlas *atlas, uint64_t key, uint64_t cells) {
    const int32_t page = cells ? ncell_atlas_find(atlas, key) : 0;
    if (page >= 0) {
        atlas->pages[page].reached |= cells;
    }
    return page >= 0;
}

static bool widen(ncell_atlas *atlas, const ncell_tiling *tiling, int axis) {
    static const uint64_t first_layer[3] = {0x1111111111111111, 0x000F000F000F000F, 0xFFFF};
    const int step = 1 << 2 * axis;
    const int32_t count = atlas->count;
    for (int32_t page = 0; page < count; page++) {
        atlas->pages[page].note = atlas->pages[page].reached;
    }
    for (int32_t page = 0; page < count; page++) {
        const ncell_page from = atlas->pages[page];
        uint64_t layers[4];
        for (int k = 0; k < 4; k++) {
            layers[k] = from.note >> k * step & first_layer[axis];
        }
        const uint64_t low = layers[0] | layers[1];
        const uint64_t high = layers[2] | layers[3];
        atlas->pages[page].reached |= (low | layers[2]) | (low | high) << step |
                                      (low | high) << 2 * step | (layers[1] | high) << 3 * step;
        if (!spill(atlas, ncell_tile_beside(tiling, from.key, axis, false),
                   layers[0] << 2 * step | low << 3 * step) ||
            !spill(atlas, ncell_tile_beside(tiling, from.key, axis, true),
                   high | layers[3] << step)) {
            return false;
        }
    }
    return true;
}

bool ncell_atlas_reach(ncell_atlas *atlas, const ncell_tiling *tiling) {
    for (int32_t page = 0; page < atlas->count; page++) {
        atlas->pages[page].reached = atlas->pages[page].held;
    }
    bool done = true;
    for (int axis = 0; done && axis < tiling->dim && axis < 3; axis++) {
        done = widen(atlas, tiling, axis);
    }
    return done;
}

void ncell_atlas_release(ncell_atlas *atlas) {
    ncell_release(&atlas->page_memory);
    ncell_release(&atlas->slot_memory);
}
