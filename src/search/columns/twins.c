// Finds runs of twins, and derives each one's row from the row that they share.
#include "search/columns/twins.h"
#include "base/util.h"

constexpr int FEWEST_TWINS = 32;

static bool coincide(const ncell_index *index, const ncell_rule *rule, int64_t a, int64_t b) {
    bool same = index->keys[a] == index->keys[b];
    for (int axis = 0; same && axis < 3; axis++) {
        same = ncell_coordinate(&rule->points, axis, index->ids[a]) ==
               ncell_coordinate(&rule->points, axis, index->ids[b]);
    }
    return same;
}

int64_t ncell_end_of_twins(const ncell_index *index, const ncell_rule *rule, int64_t first,
                           int64_t end) {
    if (first + FEWEST_TWINS > end || !coincide(index, rule, first, first + FEWEST_TWINS - 1)) {
        return 0;
    }
    int64_t slot = first + 1;
    while (slot < end && coincide(index, rule, first, slot)) {
        slot++;
    }
    return slot - first >= FEWEST_TWINS ? slot : 0;
}

int64_t ncell_skip_twins(const ncell_index *index, const ncell_rule *rule, int64_t slot) {
    if (slot < NCELL_CROWD || index->keys[slot - NCELL_CROWD] != index->keys[slot]) {
        return slot;
    }
    // A crowd is sorted by position, so the end of the run can be found by bisection.
    int64_t last = slot - 1;
    for (int64_t step = INT64_C(1) << ncell_bit_width((uint64_t)index->count); step; step /= 2) {
        last +=
            last + step < index->count && coincide(index, rule, slot - 1, last + step) ? step : 0;
    }
    return last + 1;
}

static int32_t id_of(const ncell_index *index, int32_t entry) {
    return index->positions ? index->ids[entry] : entry;
}

nearcell_status ncell_twins_prepare(ncell_twins *twins, const ncell_index *index,
                                    const ncell_rule *rule) {
    if (!rule->half) {
        return NEARCELL_OK;
    }
    const int32_t length = twins->length;
    twins->ascending =
        ncell_reserve(&twins->ascending_memory, length, sizeof(uint64_t) + sizeof(int32_t));
    if (!twins->ascending) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    const ncell_pairs pairs = {twins->ascending, (int32_t *)(twins->ascending + length), length};
    for (int32_t k = 0; k < length; k++) {
        pairs.ids[k] = id_of(index, twins->row[k]);
        pairs.keys[k] = (uint64_t)ncell_priority(rule, pairs.ids[k]);
    }
    return ncell_radix_sort(pairs, &twins->sort_memory);
}

int32_t ncell_twin_length(const ncell_twins *twins, const ncell_rule *rule, int32_t point) {
    const int64_t left_out = rule->half
                                 ? ncell_lower_bound(twins->ascending, twins->length,
                                                     (uint64_t)ncell_priority(rule, point) + 1)
                                 : point >= 0 && !rule->exclude_coincident;
    return twins->length - (int32_t)left_out;
}

int32_t *ncell_twin_row(const ncell_twins *twins, const ncell_index *index, const ncell_rule *rule,
                        int32_t point, int32_t *row) {
    const int32_t above = rule->half ? ncell_priority(rule, point) : -1;
    for (const int32_t *entry = twins->row, *end = entry + twins->length; entry < end; entry++) {
        const int32_t id = id_of(index, *entry);
        *row = *entry;
        row += (id != point) & (ncell_priority(rule, id) > above);
    }
    return row;
}

void ncell_twins_release(ncell_twins *twins) {
    ncell_release(&twins->row_memory);
    ncell_release(&twins->ascending_memory);
    ncell_release(&twins->sort_memory);
}
