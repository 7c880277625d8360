// Sorts a row, and adds its distances and vectors.
#include "search/row.h"
#include "base/status.h"

static nearcell_status sort_long_row(ncell_finisher *finisher, const ncell_walk *walk,
                                     int32_t point, nearcell_span row, int32_t *to) {
    uint64_t *keys = ncell_reserve(&finisher->keys, 2 * (int64_t)row.count, sizeof *keys);
    if (!keys) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int32_t k = 0; k < row.count; k++) {
        to[k] = row.indices[k];
        keys[k] = (uint64_t)to[k];
    }
    const ncell_pairs pairs = {keys, to, row.count};
    NCELL_TRY(ncell_radix_sort(pairs, &finisher->scratch));
    if (finisher->sort == NEARCELL_SORT_INDEX) {
        return NEARCELL_OK;
    }
    // The bits of a distance order as it does, and the sort is stable.
    if (walk->rule->points.precision == NEARCELL_DOUBLE) {
        walk->kernels->measure(walk->rule, point, to, row.count, keys + row.count, NULL);
        memcpy(keys, keys + row.count, (size_t)row.count * sizeof *keys);
    } else {
        float *distances = (float *)(keys + row.count);
        walk->kernels->measure(walk->rule, point, to, row.count, distances, NULL);
        for (int32_t k = 0; k < row.count; k++) {
            uint32_t bits;
            memcpy(&bits, &distances[k], sizeof bits);
            keys[k] = bits;
        }
    }
    return ncell_radix_sort(pairs, &finisher->scratch);
}

static void sort_short_row_by_index(const ncell_walk *walk, nearcell_span row, int32_t *to) {
    int32_t ranks[NCELL_SHORT_ROW + NCELL_OVERRUN];
    walk->kernels->rank(row.indices, row.count, ranks);
    for (int32_t k = 0; k < row.count; k++) {
        to[ranks[k]] = row.indices[k];
    }
}

// Ranks by a coarse distance that is made unique by the entry's place, then mends near ties.
static void sort_short_row_by_distance(const ncell_walk *walk, int32_t point, nearcell_span row,
                                       int32_t *to) {
    const ncell_rule *rule = walk->rule;
    union {
        float narrow[NCELL_SHORT_ROW];
        double wide[NCELL_SHORT_ROW];
    } measured;
    walk->kernels->measure(rule, point, row.indices, row.count, &measured, NULL);

    double distances[NCELL_SHORT_ROW];
    int32_t keys[NCELL_SHORT_ROW + NCELL_OVERRUN];
    int32_t ranks[NCELL_SHORT_ROW + NCELL_OVERRUN];
    for (int32_t k = 0; k < row.count; k++) {
        distances[k] =
            rule->points.precision == NEARCELL_FLOAT ? measured.narrow[k] : measured.wide[k];
        const double below_one = distances[k] * rule->scale[0] * rule->scale[1];
        keys[k] = (int32_t)(below_one * 0x1p22) * NCELL_SHORT_ROW + k;
    }
    memset(keys + row.count, 0, NCELL_OVERRUN * sizeof *keys);
    walk->kernels->rank(keys, row.count, ranks);

    double sorted[NCELL_SHORT_ROW];
    for (int32_t k = 0; k < row.count; k++) {
        sorted[ranks[k]] = distances[k];
        to[ranks[k]] = row.indices[k];
    }
    for (int32_t next = 1; next < row.count; next++) {
        const double distance = sorted[next];
        const int32_t id = to[next];
        int32_t place = next;
        for (; place > 0 && sorted[place - 1] >= distance &&
               (sorted[place - 1] > distance || to[place - 1] > id);
             place--) {
            sorted[place] = sorted[place - 1];
            to[place] = to[place - 1];
        }
        sorted[place] = distance;
        to[place] = id;
    }
}

nearcell_status ncell_finish_row(ncell_finisher *finisher, const ncell_walk *walk, int32_t point,
                                 nearcell_span row, int32_t *to) {
    if (finisher->sort == NEARCELL_SORT_NONE) {
        memcpy(to, row.indices, (size_t)row.count * sizeof *to);
    } else if (row.count > NCELL_SHORT_ROW) {
        NCELL_TRY(sort_long_row(finisher, walk, point, row, to));
    } else if (finisher->sort == NEARCELL_SORT_INDEX) {
        sort_short_row_by_index(walk, row, to);
    } else {
        sort_short_row_by_distance(walk, point, row, to);
    }
    const nearcell_row stored = ncell_row_at(finisher->layout, (nearcell_span){to, row.count});
    if (stored.distances || stored.vectors) {
        walk->kernels->measure(walk->rule, point, to, row.count, (void *)stored.distances,
                               (void *)stored.vectors);
    }
    return NEARCELL_OK;
}

void ncell_finisher_release(ncell_finisher *finisher) {
    ncell_release(&finisher->keys);
    ncell_release(&finisher->scratch);
}
