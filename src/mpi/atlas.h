// A hash table of tiles, each with the cells that a rank holds and those that it can reach.
#ifndef NCELL_MPI_ATLAS_H
#define NCELL_MPI_ATLAS_H

#include "base/memory.h"
#include "mpi/tiling.h"

typedef struct ncell_page {
    uint64_t key;
    uint64_t held, reached; // a bit for each cell
    uint64_t note;          // for whoever is at work on the atlas
} ncell_page;

// Starts zeroed, and keeps its memory when it is cleared.
typedef struct ncell_atlas {
    ncell_page *pages; // in the order in which they were added
    int32_t count;
    int32_t *slots; // page numbers, or -1
    int slot_bits;
    ncell_buffer page_memory, slot_memory;
} ncell_atlas;

// These fail only for lack of memory.
bool ncell_atlas_clear(ncell_atlas *atlas);
// Sets the cells that are within two of a held one, and adds the pages that they are on.
bool ncell_atlas_reach(ncell_atlas *atlas, const ncell_tiling *tiling);

int32_t ncell_atlas_add(ncell_atlas *atlas, uint64_t key);

static inline uint64_t ncell_atlas_slot(const ncell_atlas *atlas, uint64_t key) {
    uint64_t slot = key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - atlas->slot_bits);
    while (atlas->slots[slot] >= 0 && atlas->pages[atlas->slots[slot]].key != key) {
        slot = (slot + 1) & ((UINT64_C(1) << atlas->slot_bits) - 1);
    }
    return slot;
}

// The number of a tile's page, which is added blank if it is new. -1 for lack of memory.
static inline int32_t ncell_atlas_find(ncell_atlas *atlas, uint64_t key) {
    const int32_t page = atlas->slots[ncell_atlas_slot(atlas, key)];
    return page >= 0 ? page : ncell_atlas_add(atlas, key);
}

void ncell_atlas_release(ncell_atlas *atlas);

#endif
