// What the parts of the fixed-capacity layer share.
#ifndef NCELL_GRID_CELLS_H
#define NCELL_GRID_CELLS_H

#include "nearcell/grid.h"

#include <string.h>

nearcell_status ncell_check_grid(const nearcell_grid *grid, nearcell_error *error);
nearcell_status ncell_check_bins_per_dim(int32_t bins_per_dim, nearcell_error *error);

// Refuses arrays that are missing, or that have other than `rows` rows.
nearcell_status ncell_check_padded(const nearcell_padded *padded, int64_t rows, bool needs_mask,
                                   const char *name, nearcell_error *error);

// Completes a row whose first `count` ids are set.
static inline void ncell_pad_row(const nearcell_padded *padded, int64_t row, int64_t count,
                                 int32_t sentinel) {
    const int64_t width = padded->width;
    if (width > 0) {
        int32_t *ids = padded->ids + row * width;
        for (int64_t k = count; k < width; k++) {
            ids[k] = sentinel;
        }
    }
    if (width > 0 && padded->mask != nullptr) {
        memset(padded->mask + row * width, true, (size_t)count);
        memset(padded->mask + row * width + count, false, (size_t)(width - count));
    }
}

// Checks the grid and, unless `fullest` is NULL, finds the most points in any cell. If the dims are
// all 0, the grid reaches to the last point.
nearcell_status ncell_fullest_cell(const nearcell_points *points, nearcell_grid grid, int threads,
                                   int64_t *fullest, nearcell_error *error);

#endif
