// The spatial hash: cell ids, points sorted by cell, and arrays reordered to match.
#ifndef NEARCELL_GRID_H
#define NEARCELL_GRID_H

#include "nearcell/core.h"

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

#ifdef __cplusplus
}
#endif
#endif
