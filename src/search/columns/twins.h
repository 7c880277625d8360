// Twins: many points at one position. They share one scan, which keeps their cost linear.
#ifndef NCELL_SEARCH_COLUMNS_TWINS_H
#define NCELL_SEARCH_COLUMNS_TWINS_H

#include "search/columns/index.h"
#include "search/distance.h"

// Starts zeroed. Each twin's row is the shared row, less some points.
typedef struct ncell_twins {
    int64_t end;  // the slot after the last of them
    int32_t *row; // of slots if the index has positions, and otherwise of ids
    int32_t length;
    uint64_t *ascending; // for half lists: the row's priorities, sorted
    ncell_buffer row_memory, ascending_memory, sort_memory;
} ncell_twins;

// The slot, at most `end`, after the twins that start at `first`; or 0 if they are too few.
int64_t ncell_end_of_twins(const ncell_index *index, const ncell_rule *rule, int64_t first,
                           int64_t end);

// Moves a boundary between tasks past a long run of twins, so that only one task scans for it.
int64_t ncell_skip_twins(const ncell_index *index, const ncell_rule *rule, int64_t slot);

// Call once the shared row is written. Fails only for lack of memory.
nearcell_status ncell_twins_prepare(ncell_twins *twins, const ncell_index *index,
                                    const ncell_rule *rule);

int32_t ncell_twin_length(const ncell_twins *twins, const ncell_rule *rule, int32_t point);

// Writes a twin's row, and may write one entry more. Returns where the row ends.
int32_t *ncell_twin_row(const ncell_twins *twins, const ncell_index *index, const ncell_rule *rule,
                        int32_t point, int32_t *row);

void ncell_twins_release(ncell_twins *twins);

#endif
