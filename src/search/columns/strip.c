// Cuts columns into strips, and finds their ranges by searching the sorted keys.
#include "search/columns/strip.h"
#include "base/util.h"

enum {
    STRIP_POINTS = 128, // more would restage less at the ends, but overflow the cache
    IDS_A_LINE = NCELL_CACHE_LINE / sizeof(int32_t),
};

// The points that a range should have in a segment. Fewer make tighter windows and a slower merge.
static const float part_size = 4.5F;

ncell_strip ncell_strip_before(const ncell_index *index, int64_t slot) {
    static const int steps[3] = {0, -1, 1};
    const ncell_frame_axis *axes = index->frame.axes;
    const int64_t y_step = INT64_C(1) << axes[0].key_bits;
    const int64_t z_step = axes[2].key_bits ? y_step << axes[1].key_bits : 0;
    ncell_strip strip = {.first = slot, .end = slot};
    for (int z = 0; z < (axes[2].key_bits ? 3 : 1); z++) {
        for (int y = 0; y < (axes[1].key_bits ? 3 : 1); y++) {
            strip.key_offsets[strip.range_count++] =
                (int64_t)index->target_bit + steps[z] * z_step + steps[y] * y_step;
        }
    }
    return strip;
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
static int64_t find_ranges(ncell_strip *strip, const ncell_index *index, int64_t expected) {
    const uint64_t *keys = index->keys;
    const int64_t count = index->count;
    const uint64_t low = keys[strip->first] - NCELL_SLICES;
    const uint64_t high = keys[strip->end - 1] + NCELL_SLICES + 1;
    const int range_count = strip->range_count;
    strip->slices = (int)(high - low);
    for (int64_t step = INT64_C(1) << ncell_bit_width((uint64_t)(expected * 3 / 4)); step > 0;
         step /= 2) {
        for (int r = 0; r < range_count; r++) {
            nearcell_range *range = &strip->ranges[r];
            const uint64_t offset = (uint64_t)strip->key_offsets[r];
            range->begin = advance(keys, count, range->begin, step, low + offset);
            range->end = advance(keys, count, range->end, step, high + offset);
        }
    }
    int64_t total = 0;
    for (int r = 0; r < range_count; r++) {
        nearcell_range *range = &strip->ranges[r];
        const uint64_t offset = (uint64_t)strip->key_offsets[r];
        if (keys[range->begin] < low + offset) {
            range->begin = gallop(index, range->begin, low + offset);
        }
        if (keys[range->end] < high + offset) {
            range->end = gallop(index, range->end, high + offset);
        }
        total += range->end - range->begin;
    }
    return total;
}

// A strip runs long where that finishes its column, so that it leaves no stub.
static int64_t end_of_strip(const ncell_index *index, int64_t first, int64_t end) {
    const uint64_t key = index->keys[first];
    const uint64_t column_end = key | ((UINT64_C(1) << index->frame.axes[0].key_bits) - 1);
    const uint64_t longest = NCELL_LONGEST_STRIP - 2 * NCELL_SLICES - 1;
    const uint64_t last = column_end - key < longest ? column_end : key + longest;
    const int64_t most = ncell_min(3 * STRIP_POINTS / 2, end - first);
    if (index->keys[first + most - 1] > last) {
        return gallop(index, first, last + 1);
    }
    return first + (first + most == end ? most : STRIP_POINTS);
}

void ncell_strip_advance(ncell_strip *strip, const ncell_index *index, int64_t first, int64_t end) {
    const int64_t last_length = strip->end - strip->first;
    strip->first = first;
    strip->end = end_of_strip(index, first, end);
    strip->candidates = find_ranges(strip, index, ncell_max(last_length, strip->end - first));
    const float slices_a_part = part_size * (float)(strip->slices * strip->range_count) /
                                (float)ncell_max(strip->candidates, 1);
    strip->segment_slices = (int)ncell_clamp((int64_t)(slices_a_part + 0.5F), 1, strip->slices);
}

// The next strip reads on from the ends of this one's ranges. In each layer, only the column
// furthest in y is new to the cache.
void ncell_strip_prefetch(const ncell_strip *strip, const ncell_index *index, int64_t first,
                          int64_t count) {
    for (int r = strip->range_count - 1; r >= 0; r -= 3) {
        const int64_t begin = strip->ranges[r].end + first - strip->first;
        const int64_t end = ncell_min(begin + count, index->count);
        for (int64_t slot = begin; slot < end; slot += IDS_A_LINE) {
            __builtin_prefetch(index->keys + slot, 0, 2);
            __builtin_prefetch(index->keys + slot + IDS_A_LINE / 2, 0, 2);
            __builtin_prefetch(index->ids + slot, 0, 2);
            for (int axis = 0; axis < 3; axis++) {
                __builtin_prefetch(index->quanta[axis] + slot, 0, 2);
            }
        }
    }
}
