// Cutting the index into strips, and finding the slots that each one can reach.
#ifndef NCELL_SEARCH_COLUMNS_STRIP_H
#define NCELL_SEARCH_COLUMNS_STRIP_H

#include "nearcell/grid.h"
#include "search/columns/index.h"

enum {
    NCELL_STENCIL = 9, // the columns that a strip can reach
    // In slices, with the reach at both ends. The filter's error grows with its square.
    NCELL_LONGEST_STRIP = 64 * NCELL_SLICES,
};

// Consecutive slots of one column, and the slots that they may reach.
typedef struct ncell_strip {
    int64_t first, end;
    int slices;         // that the ranges span
    int segment_slices; // that the merge takes at a time
    int64_t candidates; // the points in the ranges
    int range_count;
    nearcell_range ranges[NCELL_STENCIL]; // of one set, the first holds the strip itself
    int64_t key_offsets[NCELL_STENCIL];   // from the strip's keys to those of each range
} ncell_strip;

// An empty strip that ends at `slot`.
ncell_strip ncell_strip_before(const ncell_index *index, int64_t slot);

// Moves forward to the strip that starts at `first` and ends by `end`.
void ncell_strip_advance(ncell_strip *strip, const ncell_index *index, int64_t first, int64_t end);

// Fetches into the cache what the next strip will read in place of `count` slots from `first`.
void ncell_strip_prefetch(const ncell_strip *strip, const ncell_index *index, int64_t first,
                          int64_t count);

#endif
