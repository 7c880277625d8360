// A solver's links and ports, laid out for a GPU. The plan is made on the host, and copied over.
//
// A row in the bulk of a lattice belongs to a *tile*, which needs no links: five weights serve all
// its rows. The rest are *loose*, and read their block's terms (matrix.h) in *packs* of four.
#ifndef NCELL_CUDA_HEAT_PLAN_H
#define NCELL_CUDA_HEAT_PLAN_H

#include "heat/solver/bridges.h"
#include "heat/solver/exchange.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    NCELL_HALO = 2,            // sites around a tile, which are read and not written
    NCELL_FARTHEST_SQUARE = 5, // of a link in a tile, in spacings
    NCELL_TILE_LANES = 32,     // along x, with the halo
    NCELL_LANE_LINES = 4,      // along y, for each thread
    NCELL_TILE_LINES = 1 * NCELL_LANE_LINES,
    NCELL_TILE_PLANES = 36
};

typedef struct ncell_stencil {
    double weight[NCELL_FARTHEST_SQUARE + 1]; // by the square of a link's length
    double response;
} ncell_stencil;

typedef struct __attribute__((aligned(16))) ncell_tile {
    ncell_stencil stencil;
    int32_t planes; // that have rows
    int32_t is_fed; // some of its rows are
    // The slot under each line's first lane. A line that is missing has any other.
    int32_t lines[NCELL_TILE_PLANES + 2 * NCELL_HALO][NCELL_TILE_LINES + 2 * NCELL_HALO];
    uint32_t rows[NCELL_TILE_PLANES][NCELL_TILE_LINES]; // a bit for each lane that has one
} ncell_tile;

constexpr int NCELL_PACK = 4;

// Link k of a row goes to the slot that is offsets[k] + indices[k] after its block's first. Level
// terms have no indices, and the row's place in the block stands for them.
typedef struct __attribute__((aligned(16))) ncell_pack_weights {
    float at[NCELL_PACK];
} ncell_pack_weights;

// 16 bits each, from the lowest. An array would be taken apart on loading, which waits for the
// load.
typedef uint64_t ncell_pack_indices;

typedef struct __attribute__((aligned(16))) ncell_pack_offsets {
    int32_t at[NCELL_PACK];
} ncell_pack_offsets;

typedef struct __attribute__((aligned(8))) ncell_pack_range {
    uint32_t first, count;
} ncell_pack_range;

static inline int32_t ncell_block_count(int32_t rows) { return (rows - 1) / NCELL_BLOCK_ROWS + 1; }

typedef struct ncell_loose_rows {
    int32_t count;
    int32_t *slots;           // NULL if every row is loose
    ncell_pack_range *blocks; // of all the rows
    int64_t pack_count;
    int64_t ragged_count;        // those packs come first
    ncell_pack_offsets *offsets; // for each pack
    ncell_pack_weights *weights; // for each row of each pack
    ncell_pack_indices *indices; // the same, of ragged packs
} ncell_loose_rows;

// A port of an exchange or, if that is -1, a bridge.
typedef uint64_t ncell_feed;

NCELL_SHARED ncell_feed ncell_feed_of(int exchange, int64_t item) {
    return (uint64_t)item << 16 | (uint64_t)(exchange + 1);
}
NCELL_SHARED int ncell_feed_exchange(ncell_feed feed) { return (int)(feed & 0xFFFF) - 1; }
NCELL_SHARED int64_t ncell_feed_item(ncell_feed feed) { return (int64_t)(feed >> 16); }

// The rows that get heat in other ways than by the matrix.
typedef struct ncell_fed_rows {
    int32_t count;
    int32_t *slots;
    int64_t *starts; // in `feeds`, and then their number
    ncell_feed *feeds;
} ncell_fed_rows;

// A beam's flux on a port, which is numbered through all the exchanges.
typedef struct ncell_spot {
    int64_t port;
    double flux;
} ncell_spot;

// What the solver has already, and goes on owning.
typedef struct ncell_heat_view {
    int32_t count;
    bool varies, by_rkl2;
    double link_unit;
    const double *response;
    const int16_t *material;
    const ncell_law *laws;
    const ncell_exchange *exchanges;
    int law_count, exchange_count;
    ncell_bridges bridges;
} ncell_heat_view;

typedef struct ncell_heat_plan {
    ncell_tile *tiles;
    int64_t tile_count;
    bool feeds_tiles;
    ncell_loose_rows loose;
    ncell_fed_rows fed;
} ncell_heat_plan;

ncell_heat_view ncell_view_heat(const nearcell_heat *heat);

// The plan must be freed even if this fails.
nearcell_status ncell_plan_heat(const nearcell_heat *heat, ncell_heat_plan *plan);
void ncell_free_heat_plan(ncell_heat_plan *plan);

// What is known of each row.
constexpr int NCELL_FED = 1;
constexpr int NCELL_TILED = 2;

// Sets the plan's tiles, and marks their rows.
nearcell_status ncell_lay_tiles(const nearcell_heat *heat, uint8_t *marks, ncell_heat_plan *plan);

// Lists where beams shine at present, and returns the count. There must be room for every port
// that is lit.
int64_t ncell_list_spots(const nearcell_heat *heat, ncell_spot *spots);

#ifdef __cplusplus
}
#endif
#endif
