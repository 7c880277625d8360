// The spatial hash: cell ids, points sorted by cell, and arrays reordered to match. Then the
// fixed-capacity layer, for programs whose arrays have static shapes.
#ifndef NEARCELL_GRID_H
#define NEARCELL_GRID_H

#include "nearcell/search.h"

#ifdef __cplusplus
extern "C" {
#endif

// Cubic cells, numbered ix + dims[0] * (iy + dims[1] * iz). Nothing is stored for an empty cell.
typedef struct nearcell_grid {
    double origin[3]; // the low corner of cell 0
    double cell_size;
    int64_t dims[3]; // cells on each axis, 1 on an unused one; their product is below 2^63
} nearcell_grid;

// Makes a grid over the points in which neighbours at `radius` lie in the same or adjacent cells.
// Its cells are a hair wider than `radius`, which rounding requires.
NEARCELL_API nearcell_status nearcell_grid_cover(const nearcell_points *points, double radius,
                                                 nearcell_grid *grid, nearcell_error *error);

// The cell of a position: floor((position - origin) / cell_size) on each axis, in double. A
// position outside the grid gets the nearest cell.
NEARCELL_API uint64_t nearcell_grid_cell_id(const nearcell_grid *grid, const double position[3]);

// The inverse: (ix, iy, iz) of a cell id.
NEARCELL_API void nearcell_grid_cell_coordinates(const nearcell_grid *grid, uint64_t id,
                                                 int64_t coordinates[3]);

// Writes each point's cell id to the caller's `ids`.
NEARCELL_API nearcell_status nearcell_grid_hash(const nearcell_grid *grid,
                                                const nearcell_points *points, int threads,
                                                uint64_t *ids, nearcell_error *error);

// Points sorted by cell. Occupied cell c holds order[cell_start[c]] up to, and not including,
// order[cell_start[c + 1]]. Release the arrays with nearcell_cells_free.
typedef struct nearcell_cells {
    int64_t point_count;
    int64_t cell_count;  // the occupied ones
    int32_t *order;      // [point_count] by cell id, then by index
    uint64_t *cell_id;   // [cell_count] ascending
    int32_t *cell_start; // [cell_count + 1]
} nearcell_cells;

NEARCELL_API nearcell_status nearcell_grid_sort(const nearcell_grid *grid,
                                                const nearcell_points *points, int threads,
                                                nearcell_cells *cells, nearcell_error *error);
NEARCELL_API void nearcell_cells_free(nearcell_cells *cells);

typedef struct nearcell_range {
    int32_t begin, end; // half-open
} nearcell_range;

// The part of `order` that lies in a cell. It is empty if the cell is.
NEARCELL_API nearcell_range nearcell_cells_find(const nearcell_cells *cells, uint64_t id);

// Sets destination[k] = source[order[k]] for `count` elements of `element_size` bytes. The two
// may be the same array.
NEARCELL_API nearcell_status nearcell_reorder(const int32_t *order, int64_t count,
                                              size_t element_size, const void *source,
                                              void *destination, nearcell_error *error);

// ---- Fixed capacities ----
//
// docs/fixed-capacity.md gives the contracts. The caller owns every array. Cells are found in the
// points' precision, and a point outside the grid is in the nearest cell.

// x takes bits 0, 3, 6 and so on, then y, then z. Each has up to 21 bits; higher ones are ignored.
NEARCELL_API uint64_t nearcell_morton_encode(uint32_t x, uint32_t y, uint32_t z);
NEARCELL_API void nearcell_morton_decode(uint64_t code, uint32_t xyz[3]);

// A cube cut into bins, which are numbered by their Morton codes.
typedef struct nearcell_cube {
    double center[3];
    double side;
    int32_t bins_per_dim; // a power of two from 1 to 1024
} nearcell_cube;

NEARCELL_API nearcell_status nearcell_assign_particles_to_bins(const nearcell_points *points,
                                                               const nearcell_cube *cube,
                                                               int32_t *bin_of,
                                                               nearcell_error *error);

// The grid must have fewer than 2^31 cells.
NEARCELL_API nearcell_status nearcell_assign_to_cells_linear(const nearcell_points *points,
                                                             const nearcell_grid *grid,
                                                             int32_t *cell_of,
                                                             nearcell_error *error);

// Fills a row of `bins` for each bin, in ascending order of id. An overfull bin keeps members
// chosen by a hash of id and bin. `*fullest`, if not NULL, is the width that would hold every bin.
NEARCELL_API nearcell_status nearcell_fill_bins(const int32_t *ids, const int32_t *bin_of,
                                                int64_t count, int32_t sentinel,
                                                const nearcell_padded *bins, int64_t *fullest,
                                                nearcell_error *error);

// Keeps the `per_bin` nearest of each bin in a stencil, and then the `most` nearest of those.
typedef struct nearcell_stencil {
    int32_t width; // in bins; odd
    int64_t per_bin, most;
} nearcell_stencil;

typedef struct nearcell_gather {
    const nearcell_padded *bins; // [bins_per_dim^3] rows of point numbers
    const int32_t *bin_of;       // for each point
    int32_t bins_per_dim;
    nearcell_stencil stencil;
    int64_t enough; // a point that gets fewer candidates uses `wider` instead
    nearcell_stencil wider;
    int threads;
    nearcell_progress progress;
} nearcell_gather;

// Fills a row for each point, nearest first. Candidates may be far away, and may miss neighbours.
NEARCELL_API nearcell_status nearcell_gather_candidates(const nearcell_points *points,
                                                        const nearcell_gather *gather,
                                                        const nearcell_padded *candidates,
                                                        nearcell_error *error);

typedef struct nearcell_pair_query {
    double cutoff;
    nearcell_grid grid;    // cell_size >= cutoff. If dims are all 0, it reaches to the last point
    int64_t cell_capacity; // 0 for no limit
    int threads;
    nearcell_progress progress;
} nearcell_pair_query;

// The smallest capacities that would do.
typedef struct nearcell_needs {
    int64_t width;
    int64_t cell_capacity; // found only if the query has one
    bool overflow;         // one of them is over what was given
} nearcell_needs;

// Fills row i with exactly {j : 0 < distance <= cutoff}, unless `needs->overflow` is set.
NEARCELL_API nearcell_status nearcell_gather_pairs_within_radius(
    nearcell_search *search, const nearcell_points *points, const nearcell_pair_query *query,
    const nearcell_padded *rows, nearcell_needs *needs, nearcell_error *error);

// An entry is one j in one row, and a pair is two points.
typedef struct nearcell_audit_report {
    int64_t entries;          // of the exact answer
    int64_t missing;          // of those
    double recall;            // the share that is not missing
    int64_t false_positives;  // distinct entries that are not neighbours, or not points
    int64_t duplicates;       // entries that repeat an earlier one of their row
    int64_t asymmetric_pairs; // listed from one end only
    int64_t pairs_on_cutoff;  // exactly that far apart
    int64_t coincident_pairs; // at one position; these count as neighbours only if included
    int64_t overfull_rows;
    nearcell_needs needs; // with the cell capacity, even if the query has none
} nearcell_audit_report;

// Holds padded rows, ours or any others, against the exact answer.
NEARCELL_API nearcell_status nearcell_audit(nearcell_search *search, const nearcell_points *points,
                                            const nearcell_pair_query *query,
                                            bool include_coincident, const nearcell_padded *rows,
                                            nearcell_audit_report *report, nearcell_error *error);

#ifdef __cplusplus
}
#endif
#endif
