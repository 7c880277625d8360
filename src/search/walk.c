// Cuts columns into blocks, and finds the ranges of slots that each block can reach.
#include "search/walk.h"
#include "base/status.h"
#include "base/util.h"

enum {
    STRIP_POINTS = 128, // more would restage less at the ends, but overflow the cache
    FEWEST_TWINS = 32,
    IDS_A_LINE = NCELL_CACHE_LINE / sizeof(int32_t),
};

// The points that a range should have in a segment. Fewer make tighter windows and a slower merge.
static const float part_size = 4.5F;

void ncell_walk_start(ncell_walk *walk, int64_t begin, int64_t end) {
    static const int steps[3] = {0, -1, 1};
    const ncell_frame_axis *axes = walk->index->frame.axes;
    const int64_t y_step = INT64_C(1) << axes[0].key_bits;
    const int64_t z_step = axes[2].key_bits ? y_step << axes[1].key_bits : 0;
    walk->strip = (ncell_strip){.first = begin, .end = begin};
    for (int z = 0; z < (axes[2].key_bits ? 3 : 1); z++) {
        for (int y = 0; y < (axes[1].key_bits ? 3 : 1); y++) {
            walk->key_offsets[walk->strip.range_count++] = steps[z] * z_step + steps[y] * y_step;
        }
    }
    walk->block.first = begin;
    walk->block.count = 0;
    walk->end = end;
    walk->twins.end = 0;
}

// The first slot, from `slot` on, whose key is at least `key`.
static int32_t gallop(const ncell_index *index, int64_t slot, uint64_t key) {
    int64_t step = 8;
    for (; slot + step < index->count && index->keys[slot + step] < key; step *= 2) {
        slot += step;
    }
    step = ncell_min(step, index->count - slot);
    return (int32_t)(slot + ncell_lower_bound(index->keys + slot, step, key));
}

// Moves a cursor `step` forward if all the keys that it passes are below `key`.
static inline int32_t advance(const uint64_t *keys, int64_t count, int32_t slot, int64_t step,
                              uint64_t key) {
    const int64_t probe = ncell_min(slot + step - 1, count);
    return slot + (int32_t)(step & -(int64_t)(keys[probe] < key));
}

// Keys only grow along the walk, so each range moves forward, by about `expected` slots. The binary
// searches take their steps in turn, so that their loads overlap. Returns the points in the ranges.
static int64_t find_ranges(ncell_walk *walk, int64_t expected) {
    ncell_strip *strip = &walk->strip;
    const uint64_t *keys = walk->index->keys;
    const int64_t count = walk->index->count;
    const uint64_t low = keys[strip->first] - NCELL_SLICES;
    const uint64_t high = keys[strip->end - 1] + NCELL_SLICES + 1;
    const int range_count = strip->range_count;
    strip->slices = (int)(high - low);
    for (int64_t step = INT64_C(1) << ncell_bit_width((uint64_t)(expected * 3 / 4)); step > 0;
         step /= 2) {
        for (int r = 0; r < range_count; r++) {
            nearcell_range *range = &strip->ranges[r];
            const uint64_t offset = (uint64_t)walk->key_offsets[r];
            range->begin = advance(keys, count, range->begin, step, low + offset);
            range->end = advance(keys, count, range->end, step, high + offset);
        }
    }
    int64_t total = 0;
    for (int r = 0; r < range_count; r++) {
        nearcell_range *range = &strip->ranges[r];
        const uint64_t offset = (uint64_t)walk->key_offsets[r];
        if (keys[range->begin] < low + offset) {
            range->begin = gallop(walk->index, range->begin, low + offset);
        }
        if (keys[range->end] < high + offset) {
            range->end = gallop(walk->index, range->end, high + offset);
        }
        total += range->end - range->begin;
    }
    return total;
}

// A strip takes an even share of what is left of its column, so that the last is not a stub.
static int64_t end_of_strip(const ncell_walk *walk, int64_t first) {
    const ncell_index *index = walk->index;
    const uint64_t key = index->keys[first];
    const uint64_t column_end = key | ((UINT64_C(1) << index->frame.axes[0].key_bits) - 1);
    const uint64_t longest = NCELL_LONGEST_STRIP - 2 * NCELL_SLICES - 1;
    const uint64_t last = column_end - key < longest ? column_end : key + longest;
    const int64_t most = ncell_min(3 * STRIP_POINTS / 2, walk->end - first);
    if (index->keys[first + most - 1] > last) {
        return gallop(index, first, last + 1);
    }
    return first + (first + most == walk->end ? most : STRIP_POINTS);
}

static nearcell_status reserve_candidates(ncell_walk *walk, int64_t count) {
    const int64_t room = ncell_array_stride(count + NCELL_OVERRUN);
    const int64_t words = room / 32 + 1;
    ncell_candidates *c = &walk->candidates;
    c->x =
        ncell_reserve(&walk->candidate_memory, 6 * room + (NCELL_BLOCK + 1) * words, sizeof(float));
    if (!c->x) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    c->y = c->x + room;
    c->z = c->y + room;
    c->ids = (int32_t *)(c->z + room);
    c->norm = (float *)(c->ids + room);
    c->slots = (int32_t *)(c->norm + room);
    c->close = (uint32_t *)(c->slots + room);
    c->marks = c->close + words;
    return NEARCELL_OK;
}

static nearcell_status next_strip(ncell_walk *walk) {
    ncell_strip *strip = &walk->strip;
    const int64_t end = end_of_strip(walk, walk->block.first);
    const int64_t expected = ncell_max(strip->end - strip->first, end - walk->block.first);
    strip->first = walk->block.first;
    strip->end = end;
    const int64_t total = find_ranges(walk, expected);
    const float slices_a_part =
        part_size * (float)(strip->slices * strip->range_count) / (float)total;
    strip->segment_slices = (int)ncell_clamp((int64_t)(slices_a_part + 0.5F), 1, strip->slices);
    NCELL_TRY(reserve_candidates(walk, total));
    walk->kernels->stage(walk->index, strip, &walk->candidates);
    return NEARCELL_OK;
}

// The next strip reads on from the ends of this one's ranges. In each layer, the column furthest
// in y is not in the cache yet: fetch a block's worth of it while this block is scanned.
NCELL_SPECIALISE void prefetch_next_strip(const ncell_walk *walk) {
    const ncell_index *index = walk->index;
    const int64_t done = walk->block.first - walk->strip.first;
    for (int r = walk->strip.range_count - 1; r >= 0; r -= 3) {
        const int64_t first = walk->strip.ranges[r].end + done;
        const int64_t end = ncell_min(first + NCELL_BLOCK, index->count);
        for (int64_t slot = first; slot < end; slot += IDS_A_LINE) {
            __builtin_prefetch(index->keys + slot, 0, 2);
            __builtin_prefetch(index->keys + slot + IDS_A_LINE / 2, 0, 2);
            __builtin_prefetch(index->ids + slot, 0, 2);
            for (int axis = 0; axis < 3; axis++) {
                __builtin_prefetch(index->quanta[axis] + slot, 0, 2);
            }
        }
    }
}

static void mark(ncell_walk *walk, int count, bool for_twins) {
    prefetch_next_strip(walk);
    walk->block.count = count;
    walk->block.for_twins = for_twins;
    walk->kernels->mark(walk->index, &walk->candidates, &walk->block, walk->rule);
}

static void copy_rows(const ncell_walk *walk, int first, int end, int32_t *rows) {
    const ncell_candidates *c = &walk->candidates;
    walk->kernels->copy_rows(c, walk->index->positions ? c->slots : c->ids, &walk->block, first,
                             end, rows);
}

static int32_t twin_id(const ncell_walk *walk, int32_t entry) {
    const int32_t value = walk->twins.row[entry];
    return walk->index->positions ? walk->index->ids[value] : value;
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

int64_t ncell_walk_boundary(const ncell_walk *walk, int64_t slot) {
    const ncell_index *index = walk->index;
    if (slot < NCELL_CROWD || index->keys[slot - NCELL_CROWD] != index->keys[slot]) {
        return slot;
    }
    // A crowd is sorted by position, so the end of the run can be found by bisection.
    int64_t last = slot - 1;
    for (int64_t step = INT64_C(1) << ncell_bit_width((uint64_t)index->count); step; step /= 2) {
        last += last + step < index->count && coincide(walk, slot - 1, last + step) ? step : 0;
    }
    return last + 1;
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
    mark(walk, 1, true);
    ncell_twins *twins = &walk->twins;
    twins->length = walk->block.lengths[0];
    twins->row =
        ncell_reserve(&walk->twin_memory, (int64_t)twins->length + NCELL_OVERRUN, sizeof(int32_t));
    if (!twins->row) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    copy_rows(walk, 0, 1, twins->row);
    if (!walk->rule->half) {
        return NEARCELL_OK;
    }
    twins->ascending =
        ncell_reserve(&walk->ascending_memory, twins->length, sizeof(uint64_t) + sizeof(int32_t));
    if (!twins->ascending) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    const ncell_pairs pairs = {twins->ascending, (int32_t *)(twins->ascending + twins->length),
                               twins->length};
    for (int32_t entry = 0; entry < twins->length; entry++) {
        pairs.keys[entry] = (uint64_t)twin_id(walk, entry);
    }
    return ncell_radix_sort(pairs, &walk->sort_memory);
}

static int32_t twin_row_length(const ncell_walk *walk, int32_t point) {
    const ncell_twins *twins = &walk->twins;
    const int64_t left_out =
        walk->rule->half ? ncell_lower_bound(twins->ascending, twins->length, (uint64_t)point + 1)
                         : !walk->rule->exclude_coincident;
    return twins->length - (int32_t)left_out;
}

nearcell_status ncell_walk_next(ncell_walk *walk) {
    ncell_block *block = &walk->block;
    block->first += block->count;
    if (block->first >= walk->twins.end) {
        if (block->first >= walk->strip.end) {
            NCELL_TRY(next_strip(walk));
        }
        walk->twins.end = end_of_twins(walk);
        if (!walk->twins.end) {
            mark(walk, (int)ncell_min(NCELL_BLOCK, walk->strip.end - block->first), false);
            return NEARCELL_OK;
        }
        NCELL_TRY(scan_for_twins(walk));
    }
    block->count = (int)ncell_min(NCELL_BLOCK, walk->twins.end - block->first);
    for (int k = 0; k < block->count; k++) {
        walk->block.lengths[k] = twin_row_length(walk, ncell_walk_points(walk)[k]);
    }
    return NEARCELL_OK;
}

void ncell_walk_rows(const ncell_walk *walk, int first, int end, int32_t *rows) {
    if (walk->block.first >= walk->twins.end) {
        copy_rows(walk, first, end, rows);
        return;
    }
    const ncell_twins twins = walk->twins;
    for (int k = first; k < end; k++) {
        const int32_t point = ncell_walk_points(walk)[k];
        const int32_t floor = walk->rule->half ? point : -1;
        for (int32_t entry = 0; entry < twins.length; entry++) {
            *rows = twins.row[entry];
            const int32_t id = twin_id(walk, entry);
            rows += (id != point) & (id > floor);
        }
    }
}

void ncell_walk_release(ncell_walk *walk) {
    ncell_release(&walk->candidate_memory);
    ncell_release(&walk->twin_memory);
    ncell_release(&walk->ascending_memory);
    ncell_release(&walk->sort_memory);
}
