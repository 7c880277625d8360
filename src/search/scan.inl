// The scan: one point against its block's candidates, with no branch on any of them.
//
// It is a filter in float, whatever the input. The few pairs that it cannot call are settled by the
// definition in distance.h, so the result does not depend on how the filter rounds.

typedef struct scan_mode {
    bool store, half, exclude_coincident;
} scan_mode;

// |c - q|^2 - threshold = |c|^2 - 2 q.c + (|q|^2 - threshold): one add and three multiply-adds.
typedef struct query {
    wide_float x, y, z, constant;
    wide_int id;
} query;

static inline query query_at(const ncell_candidates *c, int64_t place) {
    const wide_float minus_two = float_splat(-2);
    return (query){float_mul(float_splat(c->x[place]), minus_two),
                   float_mul(float_splat(c->y[place]), minus_two),
                   float_mul(float_splat(c->z[place]), minus_two),
                   float_splat(c->norm[place] - c->threshold), int_splat(c->ids[place])};
}

static inline wide_float excess_at(const ncell_candidates *c, const query *q, int64_t k) {
    wide_float excess = float_add(float_load(c->norm + k), q->constant);
    excess = float_mul_add(float_load(c->x + k), q->x, excess);
    excess = float_mul_add(float_load(c->y + k), q->y, excess);
    return float_mul_add(float_load(c->z + k), q->z, excess);
}

NCELL_SPECIALISE wide_int verdict_at(const ncell_candidates *c, const query *q, int64_t k,
                                     wide_float excess, scan_mode mode) {
    return mode.half ? int_keep_greater(float_bits(excess), int_load(c->ids + k), q->id)
                     : float_bits(excess);
}

// As integers, the negative floats nearest to zero are the lowest of all.
NCELL_SPECIALISE wide_mask too_close(const ncell_candidates *c, wide_int verdict, wide_float excess,
                                     scan_mode mode) {
    const wide_mask on_edge = int_greater(float_bits(float_splat(-c->band)), verdict);
    return mode.exclude_coincident
               ? on_edge | float_negative(float_add(excess, float_splat(c->zero_band)))
               : on_edge;
}

// Returns the length of the row that the filter accepts, and says whether any call was close.
NCELL_SPECIALISE int64_t filter(const ncell_candidates *c, const query *q, int32_t *row,
                                bool *doubtful, scan_mode mode) {
    wide_int lowest_verdict = int_splat(0);
    wide_float lowest_excess = float_splat(0);
    int64_t length = 0;
    for (int64_t first = 0; first < c->count; first += STEP) {
        for (int64_t k = first; k < first + STEP; k += LANES) {
            const wide_float excess = excess_at(c, q, k);
            const wide_int verdict = verdict_at(c, q, k, excess, mode);
            const wide_mask accepted = int_negative(verdict);
            if (mode.store) {
                int_compress(row + length, int_load(c->ids + k), accepted);
            }
            length += mask_count(accepted);
            lowest_verdict = int_min(lowest_verdict, verdict);
            if (mode.exclude_coincident) {
                lowest_excess = float_min(lowest_excess, excess);
            }
        }
    }
    *doubtful = too_close(c, lowest_verdict, lowest_excess, mode) != 0;
    return length;
}

// Settles each close call, and forces the filter to agree by changing that candidate's norm.
// Returns how many there were.
NCELL_SPECIALISE int64_t settle(const ncell_candidates *c, const query *q, const ncell_rule *rule,
                                int32_t point, scan_mode mode) {
    int64_t count = 0;
    wide_int places = int_lane_numbers();
    for (int64_t k = 0; k < c->count; k += LANES) {
        const wide_float excess = excess_at(c, q, k);
        const wide_mask close = too_close(c, verdict_at(c, q, k, excess, mode), excess, mode);
        int_compress(c->close + count, places, close);
        count += mask_count(close);
        places = int_add(places, int_splat(LANES));
    }
    for (int64_t k = 0; k < count; k++) {
        static const float forced[2] = {FAR, -FAR};
        const int32_t place = c->close[k];
        c->saved[k] = c->norm[place];
        c->norm[place] = forced[ncell_are_neighbors(rule, point, c->ids[place])];
    }
    return count;
}

NCELL_SPECIALISE int64_t scan_row(ncell_candidates *c, const ncell_rule *rule, int64_t place,
                                  int32_t *row, scan_mode mode) {
    const query q = query_at(c, place);
    const float own_norm = c->norm[place];
    if (!c->keep_self) {
        c->norm[place] = FAR;
    }
    // On a lattice with pairs exactly at the radius, every row is doubtful: skip the first try.
    bool doubtful = c->doubt > 1;
    int64_t length = doubtful ? 0 : filter(c, &q, row, &doubtful, mode);
    if (__builtin_expect(doubtful, 0)) {
        const int64_t settled = settle(c, &q, rule, c->ids[place], mode);
        length = filter(c, &q, row, &doubtful, mode);
        for (int64_t k = 0; k < settled; k++) {
            c->norm[c->close[k]] = c->saved[k];
        }
        c->doubt = settled ? 1 + (c->doubt > 0) : 0;
    } else {
        c->doubt = 0;
    }
    c->norm[place] = own_norm;
    return length;
}

NCELL_SPECIALISE int64_t scan_rows(ncell_candidates *candidates, const ncell_rule *rule, int first,
                                   int end, int32_t *rows, int32_t *lengths, scan_mode mode) {
    ncell_candidates c = *candidates; // a copy that stores to `rows` cannot alias
    int64_t total = 0;
    for (int k = first; k < end; k++) {
        const int64_t length =
            scan_row(&c, rule, c.self + k, mode.store ? rows + total : NULL, mode);
        lengths[k] = (int32_t)length;
        total += length;
    }
    candidates->doubt = c.doubt;
    return total;
}

NCELL_SPECIALISE int64_t scan_by_rule(ncell_candidates *c, const ncell_rule *rule, int first,
                                      int end, int32_t *rows, int32_t *lengths, bool store) {
    if (c->exclude_coincident) {
        return c->half ? scan_rows(c, rule, first, end, rows, lengths, (scan_mode){store, 1, 1})
                       : scan_rows(c, rule, first, end, rows, lengths, (scan_mode){store, 0, 1});
    }
    return c->half ? scan_rows(c, rule, first, end, rows, lengths, (scan_mode){store, 1, 0})
                   : scan_rows(c, rule, first, end, rows, lengths, (scan_mode){store, 0, 0});
}

static int64_t scan(ncell_candidates *c, const ncell_rule *rule, int first, int end, int32_t *rows,
                    int32_t *lengths) {
    return rows ? scan_by_rule(c, rule, first, end, rows, lengths, true)
                : scan_by_rule(c, rule, first, end, rows, lengths, false);
}
