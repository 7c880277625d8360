// Cuts columns into blocks, and finds the ranges of slots that each block can reach.
#include "search/walk.h"
#include "base/status.h"
#include "base/util.h"

enum {
    // The filter's error grows with the square of a block's length.
    LONGEST_BLOCK = 32 * NCELL_SLICES,
    FEWEST_TWINS = 32,
};

void ncell_walk_start(ncell_walk *walk, int64_t begin, int64_t end) {
    const ncell_frame_axis *axes = walk->index->frame.axes;
    const int64_t y_step = INT64_C(1) << axes[0].key_bits;
    const int y_reach = axes[1].key_bits > 0;
    const int z_reach = axes[2].key_bits > 0;
    const int64_t z_step = z_reach ? y_step << axes[1].key_bits : 0;
    walk->block = (ncell_block){.first = begin};
    for (int z = -z_reach; z <= z_reach; z++) {
        for (int y = -y_reach; y <= y_reach; y++) {
            walk->key_offsets[walk->block.range_count++] = z * z_step + y * y_step;
        }
    }
    walk->end = end;
    walk->twins.end = 0;
    walk->candidates.exclude_coincident = walk->rule->exclude_coincident;
}

// The first slot, from `slot` on, whose key is at least `key`. It is usually just ahead.
static inline int32_t seek(const ncell_index *index, int64_t slot, uint64_t key) {
    const uint64_t *keys = index->keys;
    if (__builtin_expect(keys[slot + NCELL_PADDING - 1] < key, 0)) {
        int64_t step = NCELL_PADDING;
        for (; slot + 2 * step < index->count && keys[slot + 2 * step] < key; step *= 2) {
        }
        slot += step;
        return (int32_t)(slot +
                         ncell_lower_bound(keys + slot, ncell_min(step, index->count - slot), key));
    }
    for (int64_t step = NCELL_PADDING / 2; step > 0; step /= 2) {
        slot += step & -(int64_t)(keys[slot + step - 1] < key);
    }
    return (int32_t)slot;
}

// Keys only grow along the walk, so each range moves forward from where it last was.
static int64_t find_ranges(ncell_walk *walk) {
    ncell_block *block = &walk->block;
    const uint64_t low = walk->index->keys[block->first] - NCELL_SLICES;
    const uint64_t high = walk->index->keys[block->first + block->count - 1] + NCELL_SLICES + 1;
    int64_t total = 0;
    for (int r = 0; r < block->range_count; r++) {
        nearcell_range *range = &block->ranges[r];
        range->begin = seek(walk->index, range->begin, low + (uint64_t)walk->key_offsets[r]);
        range->end = seek(walk->index, range->end, high + (uint64_t)walk->key_offsets[r]);
        total += range->end - range->begin;
    }
    return total;
}

static nearcell_status stage(ncell_walk *walk) {
    // An odd number of cache lines, so that the arrays do not compete for the same cache sets.
    const int64_t line = NCELL_CACHE_LINE / sizeof(float);
    const int64_t room = (ncell_round_up(find_ranges(walk) + NCELL_OVERRUN, line) / line | 1) * line;
    ncell_candidates *c = &walk->candidates;
    c->x = ncell_reserve(&walk->candidate_memory, 7 * room, sizeof(float));
    if (!c->x) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    c->y = c->x + room;
    c->z = c->y + room;
    c->norm = c->z + room;
    c->ids = (int32_t *)(c->norm + room);
    c->close = c->ids + room;
    c->saved = (float *)(c->close + room);
    walk->kernels->stage(walk->index, &walk->block, c);
    return NEARCELL_OK;
}

static int block_length(const ncell_walk *walk) {
    const uint64_t *keys = walk->index->keys + walk->block.first;
    const uint64_t column_end = keys[0] | ((UINT64_C(1) << walk->index->frame.axes[0].key_bits) - 1);
    const uint64_t last = column_end - keys[0] < LONGEST_BLOCK ? column_end : keys[0] + LONGEST_BLOCK;
    const int64_t most = ncell_min(NCELL_BLOCK, walk->end - walk->block.first);
    return (int)(keys[most - 1] <= last ? most : ncell_lower_bound(keys, most, last + 1));
}

static bool coincide(const ncell_walk *walk, int64_t a, int64_t b) {
    const ncell_index *index = walk->index;
    bool same = index->keys[a] == index->keys[b];
    for (int axis = 0; same && axis < 3; axis++) {
        same = ncell_coordinate(&walk->rule->points, axis, index->ids[a]) ==
               ncell_coordinate(&walk->rule->points, axis, index->ids[b]);
    }
    return same;
}

// The slot after the run of points at the position of the block's first, or 0 if they are few.
static int64_t end_of_twins(const ncell_walk *walk) {
    const int64_t first = walk->block.first;
    if (first + FEWEST_TWINS > walk->end || !coincide(walk, first, first + FEWEST_TWINS - 1)) {
        return 0;
    }
    int64_t end = first + 1;
    while (end < walk->end && coincide(walk, first, end)) {
        end++;
    }
    return end - first >= FEWEST_TWINS ? end : 0;
}

static nearcell_status scan_for_twins(ncell_walk *walk) {
    walk->block.count = 1;
    walk->candidates.half = false;
    walk->candidates.keep_self = true;
    NCELL_TRY(stage(walk));
    ncell_twins *twins = &walk->twins;
    twins->sorted = false;
    twins->row =
        ncell_reserve(&walk->twin_memory, walk->candidates.count + NCELL_OVERRUN, sizeof(int32_t));
    if (!twins->row) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    walk->kernels->scan(&walk->candidates, walk->rule, 0, 1, twins->row, &twins->length);
    return NEARCELL_OK;
}

nearcell_status ncell_walk_next(ncell_walk *walk) {
    ncell_block *block = &walk->block;
    block->first += block->count;
    if (block->first >= walk->twins.end) {
        walk->twins.end = end_of_twins(walk);
        if (!walk->twins.end) {
            block->count = block_length(walk);
            walk->candidates.half = walk->rule->half;
            walk->candidates.keep_self = false;
            return stage(walk);
        }
        NCELL_TRY(scan_for_twins(walk));
    }
    block->count = (int)ncell_min(NCELL_BLOCK, walk->twins.end - block->first);
    return NEARCELL_OK;
}

int64_t ncell_walk_rows(ncell_walk *walk, int first, int end, int32_t *rows, int32_t *lengths) {
    if (walk->block.first >= walk->twins.end) {
        return walk->kernels->scan(&walk->candidates, walk->rule, first, end, rows, lengths);
    }
    const ncell_twins twins = walk->twins;
    int64_t total = 0;
    for (int k = first; k < end; k++) {
        const int32_t point = ncell_walk_points(walk)[k];
        const int32_t floor = walk->rule->half ? point : -1;
        const int64_t start = total;
        for (int32_t entry = 0; entry < twins.length; entry++) {
            rows[total] = twins.row[entry];
            total += (twins.row[entry] != point) & (twins.row[entry] > floor);
        }
        lengths[k] = (int32_t)(total - start);
    }
    return total;
}

// A twin's half row is the part of the shared row above it, which a binary search can count.
static nearcell_status count_half_twins(ncell_walk *walk, int32_t *lengths) {
    ncell_twins *twins = &walk->twins;
    // The candidates are done with, and have room for a key each.
    uint64_t *keys = walk->candidate_memory.data;
    if (!twins->sorted) {
        for (int32_t entry = 0; entry < twins->length; entry++) {
            keys[entry] = (uint64_t)twins->row[entry];
        }
        NCELL_TRY(
            ncell_radix_sort((ncell_pairs){keys, twins->row, twins->length}, &walk->sort_memory));
        twins->sorted = true;
    }
    for (int k = 0; k < walk->block.count; k++) {
        const uint64_t above = (uint64_t)ncell_walk_points(walk)[k] + 1;
        lengths[k] = twins->length - (int32_t)ncell_lower_bound(keys, twins->length, above);
    }
    return NEARCELL_OK;
}

nearcell_status ncell_walk_counts(ncell_walk *walk, int32_t *lengths) {
    if (walk->block.first >= walk->twins.end) {
        walk->kernels->scan(&walk->candidates, walk->rule, 0, walk->block.count, NULL, lengths);
    } else if (walk->rule->half) {
        return count_half_twins(walk, lengths);
    } else {
        for (int k = 0; k < walk->block.count; k++) {
            lengths[k] = walk->twins.length - !walk->rule->exclude_coincident;
        }
    }
    return NEARCELL_OK;
}

void ncell_walk_release(ncell_walk *walk) {
    ncell_release(&walk->candidate_memory);
    ncell_release(&walk->twin_memory);
    ncell_release(&walk->sort_memory);
}
