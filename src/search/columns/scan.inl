// The scan: one point against its window of candidates, with no branch on any of them.
//
// It is a filter in float, whatever the input. The few pairs that it cannot call are settled by the
// definition in distance.h, so the result does not depend on how the filter rounds.
//
// One pass marks a block's neighbours, and another copies them out. Fused, each store's
// address would wait for a distance, and many CPUs hold back later loads until it is known.

// What the scan reads of the candidates, as a local that stores to the marks cannot alias.
typedef struct view {
    const float *x, *y, *z;
    float *norm;
    const int32_t *ids, *ranks;
    uint32_t *marks, *close;
    float threshold, band, zero_band;
} view;

typedef struct scan_mode {
    bool half, exclude_coincident;
} scan_mode;

// The excess, (|c - q|^2 - radius^2) / 2, is norm(c) + (norm(q) - threshold) - q.c: one add and
// three multiply-adds.
typedef struct query {
    wide_float x, y, z, constant;
    wide_int rank;
} query;

static inline query query_at(const view *c, int64_t place) {
    return (query){float_splat(c->x[place]), float_splat(c->y[place]), float_splat(c->z[place]),
                   float_sub(float_splat(c->norm[place]), float_splat(c->threshold)),
                   int_splat(c->ranks[place])};
}

static inline wide_float excess_at(const view *c, const query *q, int64_t k) {
    wide_float excess = float_add(float_load(c->norm + k), q->constant);
    excess = float_mul_sub(float_load(c->x + k), q->x, excess);
    excess = float_mul_sub(float_load(c->y + k), q->y, excess);
    return float_mul_sub(float_load(c->z + k), q->z, excess);
}

// Negative for a candidate that the filter accepts.
NCELL_SPECIALISE wide_int verdict_at(const view *c, const query *q, int64_t k, wide_float excess,
                                     scan_mode mode) {
    return mode.half ? int_keep_greater(float_bits(excess), int_load(c->ranks + k), q->rank)
                     : float_bits(excess);
}

// As integers, the negative floats nearest to zero are the lowest of all.
NCELL_SPECIALISE wide_mask too_close(const view *c, wide_int verdict, wide_float excess,
                                     scan_mode mode) {
    const wide_mask on_edge = int_greater(float_bits(float_splat(-c->band)), verdict);
    return mode.exclude_coincident
               ? on_edge | float_negative(float_add(excess, float_splat(c->zero_band)))
               : on_edge;
}

// Marks the candidates that the filter accepts, and says whether any call was close. If
// `carefully`, marks the close calls too.
NCELL_SPECIALISE bool filter(const view *c, ncell_block *block, int row, const query *q,
                             scan_mode mode, bool carefully) {
    const ncell_window window = block->windows[row];
    uint32_t *marks = c->marks + window.first_word;
    wide_int lowest_verdict = int_splat(0);
    wide_float lowest_excess = float_splat(0);
    int32_t accepted = 0;
    for (int64_t group = 0; group < window.groups; group++) {
        wide_int verdicts[GROUP_VECTORS];
        uint32_t close = 0;
        UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++) {
            const int64_t k = window.start + group * GROUP + (int64_t)v * LANES;
            const wide_float excess = excess_at(c, q, k);
            verdicts[v] = verdict_at(c, q, k, excess, mode);
            lowest_verdict = int_min(lowest_verdict, verdicts[v]);
            lowest_excess = float_min(lowest_excess, excess);
            close |= too_close(c, verdicts[v], excess, mode) << v * LANES;
        }
        marks[group] = group_negative(verdicts);
        accepted += __builtin_popcount(marks[group]);
        if (carefully) {
            c->close[group] = close;
        }
    }
    block->lengths[row] = accepted;
    return carefully || too_close(c, lowest_verdict, lowest_excess, mode);
}

// Filters a row again, and unmarks the close calls that the definition rejects. Returns whether
// there were any.
NCELL_SPECIALISE bool settle(const view *c, ncell_block *block, int row, const ncell_rule *rule,
                             scan_mode mode) {
    const ncell_window window = block->windows[row];
    const query q = query_at(c, window.self);
    filter(c, block, row, &q, mode, true);
    const int32_t point = c->ids[window.self];
    uint32_t *marks = c->marks + window.first_word;
    bool any = false;
    for (int64_t group = 0; group < window.groups; group++) {
        uint32_t rejected = 0;
        for (uint32_t close = c->close[group]; close; close &= close - 1) {
            const int bit = __builtin_ctz(close);
            const int32_t other = c->ids[window.start + group * GROUP + bit];
            rejected |= (uint32_t)!ncell_are_neighbors(rule, point, other) << bit;
            any |= other != point;
        }
        block->lengths[row] -= __builtin_popcount(marks[group] & rejected);
        marks[group] &= ~rejected;
    }
    return any;
}

NCELL_SPECIALISE void mark_rows(const view *c, ncell_block *block, const ncell_rule *rule,
                                scan_mode mode) {
    const int count = block->count;
    // On a lattice with pairs exactly at the radius, every row is doubtful: skip the first try.
    const int tries = block->on_lattice ? 0 : count;
    uint32_t doubtful = block->on_lattice ? (uint32_t)((UINT64_C(1) << count) - 1) : 0;
    for (int row = 0; row < tries; row++) {
        // A point coincides with itself, which must not cast doubt on every row.
        float *own = &c->norm[block->windows[row].self];
        const float own_norm = *own;
        const query q = query_at(c, block->windows[row].self);
        if (mode.exclude_coincident) {
            *own = FAR;
        }
        doubtful |= (uint32_t)filter(c, block, row, &q, mode, false) << row;
        if (mode.exclude_coincident) {
            *own = own_norm;
        }
    }
    int settled = 0;
    for (; doubtful; doubtful &= doubtful - 1) {
        settled += settle(c, block, __builtin_ctz(doubtful), rule, mode);
    }
    block->on_lattice = 2 * settled > count;
}

static inline void find_windows(const ncell_index *index, const ncell_candidates *c,
                                ncell_block *block) {
    const int32_t *x = index->quanta[0] + block->first;
    const int32_t first = (int32_t)block->first;
    const uint32_t low_x = c->low_x - (1U << NCELL_CELL_BITS);
    int32_t words = 0;
    for (int row = 0, count = block->count; row < count; row++) {
        const uint32_t slice = ((uint32_t)x[row] - low_x) >> NCELL_SLICE_BITS;
        const int32_t start = c->slices.starts[slice];
        const int32_t groups =
            (int32_t)(((uint32_t)(c->slices.ends[slice] - start) + GROUP - 1) / GROUP);
        block->windows[row] =
            (ncell_window){start, groups, first + row + c->slices.own_shifts[slice], words};
        words += groups;
    }
    block->words = words;
}

static inline void unmark_selves(const ncell_candidates *c, ncell_block *block) {
    for (int row = 0; row < block->count; row++) {
        const ncell_window window = block->windows[row];
        const uint32_t place = (uint32_t)(window.self - window.start);
        uint32_t *own = &c->marks[(uint32_t)window.first_word + place / GROUP];
        block->lengths[row] -= (int32_t)(*own >> place % GROUP & 1);
        *own &= ~(1U << place % GROUP);
    }
}

static void mark(const ncell_index *index, const ncell_candidates *c, ncell_block *block,
                 const ncell_rule *rule) {
    find_windows(index, c, block);
    const view v = {c->x,     c->y,        c->z,
                    c->norm,  c->ids,      index->priorities ? c->ranks : c->ids,
                    c->marks, c->close,    c->threshold,
                    c->band,  c->zero_band};
    const bool half = rule->half && !block->for_twins;
    if (rule->exclude_coincident && half) {
        mark_rows(&v, block, rule, (scan_mode){true, true});
    } else if (rule->exclude_coincident) {
        mark_rows(&v, block, rule, (scan_mode){false, true});
    } else if (half) {
        mark_rows(&v, block, rule, (scan_mode){true, false});
    } else {
        mark_rows(&v, block, rule, (scan_mode){false, false});
        if (!block->for_twins && !index->target_bit) {
            unmark_selves(c, block);
        }
    }
}

constexpr int PATCHY_WORDS = 2048;

static inline int32_t *copy_marked(const int32_t *from, uint32_t marks, int32_t *to) {
    wide_int kept[GROUP_VECTORS];
    UNROLL
    for (ptrdiff_t v = 0; v < GROUP_VECTORS; v++) {
        kept[v] = int_compress(int_load(from + v * LANES), mask_in_group(marks, (int)v));
    }
    UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++) {
        int_store(to, kept[v]);
        to += mask_count(mask_in_group(marks, v));
    }
    return to;
}

// For short windows from place 0. The words that have marks are listed first, so that one loop
// serves all the rows.
static void copy_patchy_rows(const uint32_t *marks, int32_t groups, int count,
                             const int32_t *values, int32_t *rows) {
    int32_t words[PATCHY_WORDS + LANES];
    int32_t places[PATCHY_WORDS + LANES];
    int64_t listed = 0;
    for (int row = 0; row < count; row++, marks += groups) {
        for (int32_t group = 0; group < groups; group += LANES) {
            const wide_int some = int_load((const int32_t *)marks + group);
            const wide_int numbers = count_from(group);
            const wide_mask used = (int_negative(some) | int_greater(some, int_splat(0))) &
                                   int_greater(int_splat(groups), numbers);
            const wide_int kept[2] = {int_compress(some, used), int_compress(numbers, used)};
            int_store(words + listed, kept[0]);
            int_store(places + listed, kept[1]);
            listed += mask_count(used);
        }
    }
    for (int64_t k = 0; k < listed; k++) {
        rows = copy_marked(values + (ptrdiff_t)places[k] * GROUP, (uint32_t)words[k], rows);
    }
}

static void copy_rows(const ncell_candidates *c, const int32_t *values, const ncell_block *block,
                      int first, int end, int32_t *rows) {
    const uint32_t *next_marks = c->marks + block->windows[first].first_word;
    if (block->patchy && block->windows[first].groups <= PATCHY_WORDS / NCELL_BLOCK) {
        copy_patchy_rows(next_marks, block->windows[first].groups, end - first, values, rows);
        return;
    }
    for (int row = first; row < end; row++) {
        const int32_t *from = values + block->windows[row].start;
        for (int32_t groups = block->windows[row].groups; groups > 0; groups--, from += GROUP) {
            rows = copy_marked(from, *next_marks++, rows);
        }
    }
}
