// Counting sorts, lowest digit first, over only the range that the keys span.
#include "grid/radix.h"
#include "base/util.h"

enum {
    FEW = 24, // up to here, insertion beats clearing a histogram
    STEP = 4,
    WIDEST_DIGIT = 13, // a wider histogram falls out of the first-level cache
};

static void insertion_sort(ncell_pairs pairs) {
    for (int64_t next = 1; next < pairs.count; next++) {
        const uint64_t key = pairs.keys[next];
        const int32_t id = pairs.ids[next];
        int64_t place = next;
        for (; place > 0 && pairs.keys[place - 1] > key; place--) {
            pairs.keys[place] = pairs.keys[place - 1];
            pairs.ids[place] = pairs.ids[place - 1];
        }
        pairs.keys[place] = key;
        pairs.ids[place] = id;
    }
}

typedef struct digit {
    uint64_t lowest_key;
    int shift, width;
} digit;

static uint64_t digit_of(digit d, uint64_t key) {
    return (key - d.lowest_key) >> d.shift & ((UINT64_C(1) << d.width) - 1);
}

// Each step loads several keys before it stores anything: many CPUs hold a load back until the
// addresses of all earlier stores are known.
NCELL_SPECIALISE void tally(const uint64_t *keys, int count, digit d, uint32_t *start) {
    uint64_t digits[STEP];
    for (int k = 0; k < count; k++) {
        digits[k] = digit_of(d, keys[k]);
    }
    for (int k = 0; k < count; k++) {
        start[digits[k]]++;
    }
}

NCELL_SPECIALISE void scatter(const uint64_t *keys, const int32_t *ids, int count, ncell_pairs to,
                              digit d, uint32_t *start) {
    uint64_t places[STEP];
    uint64_t step_keys[STEP];
    int32_t step_ids[STEP];
    for (int k = 0; k < count; k++) {
        step_keys[k] = keys[k];
        step_ids[k] = ids[k];
        places[k] = digit_of(d, keys[k]);
    }
    for (int k = 0; k < count; k++) {
        places[k] = start[places[k]]++;
    }
    for (int k = 0; k < count; k++) {
        to.keys[places[k]] = step_keys[k];
        to.ids[places[k]] = step_ids[k];
    }
}

static void counting_sort(ncell_pairs from, ncell_pairs to, digit d, uint32_t *start) {
    const int rest = (int)(from.count % STEP);
    const int64_t whole = from.count - rest;
    memset(start, 0, sizeof *start << d.width);
    for (int64_t k = 0; k < whole; k += STEP) {
        tally(from.keys + k, STEP, d, start);
    }
    tally(from.keys + whole, rest, d, start);
    uint32_t sum = 0;
    const int values = 1 << d.width;
#pragma GCC unroll 4
    for (int value = 0; value < values; value++) {
        const uint32_t count = start[value];
        start[value] = sum;
        sum += count;
    }
    for (int64_t k = 0; k < whole; k += STEP) {
        scatter(from.keys + k, from.ids + k, STEP, to, d, start);
    }
    scatter(from.keys + whole, from.ids + whole, rest, to, d, start);
}

static bool is_sorted(ncell_pairs pairs) {
    for (int64_t k = 1; k < pairs.count; k++) {
        if (pairs.keys[k - 1] > pairs.keys[k]) {
            return false;
        }
    }
    return true;
}

nearcell_status ncell_radix_sort(ncell_pairs pairs, ncell_buffer *scratch) {
    if (pairs.count <= FEW) {
        insertion_sort(pairs);
        return NEARCELL_OK;
    }
    if (is_sorted(pairs)) {
        return NEARCELL_OK;
    }
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (int64_t k = 0; k < pairs.count; k++) {
        low = pairs.keys[k] < low ? pairs.keys[k] : low;
        high = pairs.keys[k] > high ? pairs.keys[k] : high;
    }
    const int bits = ncell_bit_width(high - low);
    const int widest = (int)ncell_min(ncell_bit_width((uint64_t)pairs.count) + 1, WIDEST_DIGIT);
    const int passes = (bits + widest - 1) / widest;
    const int width = (bits + passes - 1) / passes;

    // A key, an id and a count are two, one and one 32-bit words.
    uint64_t *spare = ncell_reserve(scratch, 3 * pairs.count + (1 << width), sizeof(int32_t));
    if (!spare) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    ncell_pairs from = pairs;
    ncell_pairs to = {spare, (int32_t *)(spare + pairs.count), pairs.count};
    uint32_t *histogram = (uint32_t *)(to.ids + pairs.count);
    for (int shift = 0; shift < bits; shift += width) {
        counting_sort(from, to, (digit){low, shift, width}, histogram);
        const ncell_pairs sorted = to;
        to = from;
        from = sorted;
    }
    if (from.keys != pairs.keys) {
        memcpy(pairs.keys, from.keys, (size_t)pairs.count * sizeof *pairs.keys);
        memcpy(pairs.ids, from.ids, (size_t)pairs.count * sizeof *pairs.ids);
    }
    return NEARCELL_OK;
}
