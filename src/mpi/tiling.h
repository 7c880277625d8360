// One grid for all ranks, on which neighbours are at most two cells apart along each axis.
//
// A tile is 4 x 4 x 4 cells, so a set of its cells is one word. The numbers of the tiles go round
// on every axis: with the box if it is periodic, and otherwise when their bits run out. Far tiles
// that share a number only cause ghosts that are not needed.
#ifndef NCELL_MPI_TILING_H
#define NCELL_MPI_TILING_H

#include "base/points.h"
#include "search/box.h"

// What is the same on every rank.
typedef struct ncell_space {
    int dim;
    nearcell_precision precision;
    double radius;
    ncell_box box;
    ncell_bounds bounds; // of all the points
} ncell_space;

typedef struct ncell_tiling {
    int dim, key_bits; // of each axis
    double origin[3];
    double axes[3][3]; // a cell's number along one is the dot product with it
    double period[3];  // in cells; 0 on an open axis
    uint64_t tiles[3]; // before their numbers go round
} ncell_tiling;

// Each level has cells four times as wide as the one below.
ncell_tiling ncell_tiling_of(const ncell_space *space, int level);

constexpr int NCELL_LOT = 256;

// Up to NCELL_LOT points from `first` on, or those that `chosen` lists there.
typedef struct ncell_lot {
    const int32_t *chosen; // may be NULL
    int64_t first;
    int count;
} ncell_lot;

// Sets each point's key, which is the numbers of its tile's first cell, and its cell in that tile.
void ncell_tiling_locate(const ncell_tiling *tiling, const nearcell_points *points, ncell_lot lot,
                         uint64_t *restrict keys, uint8_t *restrict cells);

// The tile one step along an axis, forward or back.
static inline uint64_t ncell_tile_beside(const ncell_tiling *tiling, uint64_t key, int axis,
                                         bool forward) {
    const int shift = axis * tiling->key_bits + 2;
    const uint64_t last = tiling->tiles[axis] - 1;
    const uint64_t from = key >> shift & ((UINT64_C(1) << (tiling->key_bits - 2)) - 1);
    const uint64_t to = forward ? (from == last ? 0 : from + 1) : (from == 0 ? last : from - 1);
    return key ^ (from ^ to) << shift;
}

#endif
