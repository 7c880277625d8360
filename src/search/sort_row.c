// Sorts a row exactly.
#include "base/status.h"
#include "search/row.h"

// A row on its way. Its entries are slots if the index has positions, and otherwise ids.
typedef struct draft {
    const ncell_gauge *gauge;
    int64_t slot; // of the row's own point
    int32_t count;
    int32_t *entries;
} draft;

// Measuring works in whole steps. Repeating an entry fills the last without raising a false alarm.
static void measure(draft row, void *distances, void *vectors) {
    const int32_t filler = row.count ? row.entries[0] : 0;
    for (int k = 0; k < NCELL_MEASURE_STEP; k++) {
        row.entries[row.count + (int64_t)k] = filler;
    }
    row.gauge->kernels->measure(row.gauge->rule, row.gauge->positions, row.slot, row.entries,
                                row.count, distances, vectors);
}

static void look_up_ids(draft row, int32_t *restrict ids) {
    const int32_t *by_slot = row.gauge->ids;
#pragma GCC unroll 4
    for (int32_t k = 0; k < row.count; k++) {
        ids[k] = by_slot[row.entries[k]];
    }
}

// The bits of a distance order as it does.
static uint64_t distance_bits(const void *distances, int32_t k, nearcell_precision precision) {
    uint32_t narrow = 0;
    uint64_t wide = 0;
    if (precision == NEARCELL_FLOAT) {
        memcpy(&narrow, (const float *)distances + k, sizeof narrow);
    } else {
        memcpy(&wide, (const double *)distances + k, sizeof wide);
    }
    return wide | narrow;
}

static nearcell_status sort_long_row(ncell_finisher *finisher, draft row, const int32_t *ids,
                                     int32_t *sorted) {
    uint64_t *keys =
        ncell_reserve(&finisher->keys, 2 * (int64_t)row.count + NCELL_OVERRUN, sizeof *keys);
    if (!keys) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int32_t k = 0; k < row.count; k++) {
        keys[k] = (uint64_t)ids[k];
        sorted[k] = row.entries[k];
    }
    const ncell_pairs pairs = {keys, sorted, row.count};
    NCELL_TRY(ncell_radix_sort(pairs, &finisher->scratch));
    if (finisher->sort == NEARCELL_SORT_INDEX) {
        return NEARCELL_OK;
    }
    row.entries = sorted;
    measure(row, keys + row.count, nullptr);
    for (int32_t k = 0; k < row.count; k++) {
        keys[k] = distance_bits(keys + row.count, k, row.gauge->rule->points.precision);
    }
    return ncell_radix_sort(pairs, &finisher->scratch); // stable, so ties stay by index
}

static void sort_short_row_by_index(draft row, const int32_t *ids, int32_t *sorted) {
    int32_t ranks[NCELL_SHORT_ROW + NCELL_OVERRUN];
    row.gauge->kernels->rank(ids, row.count, ranks);
#pragma GCC unroll 4
    for (int32_t k = 0; k < row.count; k++) {
        sorted[ranks[k]] = row.entries[k];
    }
}

// Ranks by a coarse distance that is made unique by the entry's place, then mends near ties.
NCELL_SPECIALISE void sort_short_row_by_distance(draft row, int32_t *sorted,
                                                 nearcell_precision precision) {
    constexpr int ROOM = NCELL_SHORT_ROW + NCELL_OVERRUN;
    const ncell_rule *rule = row.gauge->rule;
    union {
        float narrow[ROOM];
        double wide[ROOM];
    } distances;
    measure(row, &distances, nullptr);

    int32_t keys[ROOM];
    int32_t ranks[ROOM];
    for (int32_t k = 0; k < row.count; k++) {
        const double distance =
            precision == NEARCELL_FLOAT ? distances.narrow[k] : distances.wide[k];
        const double below_one = distance * rule->scale[0] * rule->scale[1];
        keys[k] = (int32_t)(below_one * 0x1p21) * NCELL_SHORT_ROW + k;
    }
    memset(keys + row.count, 0, NCELL_OVERRUN * sizeof *keys);
    row.gauge->kernels->rank(keys, row.count, ranks);

    uint64_t bits[NCELL_SHORT_ROW];
    for (int32_t k = 0; k < row.count; k++) {
        bits[ranks[k]] = distance_bits(&distances, k, precision);
        sorted[ranks[k]] = row.entries[k];
    }
    const int32_t *ids = row.gauge->ids;
    for (int32_t next = 1; next < row.count; next++) {
        if (bits[next - 1] < bits[next]) {
            continue;
        }
        const uint64_t own = bits[next];
        const int32_t slot = sorted[next];
        int32_t place = next;
        for (; place > 0 && bits[place - 1] >= own &&
               (bits[place - 1] > own || ids[sorted[place - 1]] > ids[slot]);
             place--) {
            bits[place] = bits[place - 1];
            sorted[place] = sorted[place - 1];
        }
        bits[place] = own;
        sorted[place] = slot;
    }
}

// `spare` has room for the row.
static nearcell_status sort_row(ncell_finisher *finisher, draft row, int32_t *spare,
                                int32_t *sorted) {
    if (row.count <= NCELL_SHORT_ROW && finisher->sort == NEARCELL_SORT_DISTANCE) {
        if (row.gauge->rule->points.precision == NEARCELL_FLOAT) {
            sort_short_row_by_distance(row, sorted, NEARCELL_FLOAT);
        } else {
            sort_short_row_by_distance(row, sorted, NEARCELL_DOUBLE);
        }
        return NEARCELL_OK;
    }
    const int32_t *ids = row.entries;
    if (row.gauge->positions) {
        look_up_ids(row, spare);
        ids = spare;
    }
    if (row.count > NCELL_SHORT_ROW || row.gauge->repeats) {
        return sort_long_row(finisher, row, ids, sorted);
    }
    sort_short_row_by_index(row, ids, sorted);
    return NEARCELL_OK;
}

nearcell_status ncell_sort_slots(ncell_finisher *finisher, const ncell_gauge *gauge, int64_t slot,
                                 int32_t *slots, int32_t count, int32_t *sorted) {
    int32_t *spare = ncell_reserve(&finisher->spare, (int64_t)count + NCELL_OVERRUN, sizeof *spare);
    return spare ? sort_row(finisher, (draft){gauge, slot, count, slots}, spare, sorted)
                 : NEARCELL_OUT_OF_MEMORY;
}

void ncell_measure_slots(const ncell_gauge *gauge, int64_t slot, int32_t *slots, int32_t count,
                         void *distances, void *vectors) {
    measure((draft){gauge, slot, count, slots}, distances, vectors);
}
