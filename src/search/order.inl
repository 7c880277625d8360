// Ordering a row by distance, from the staged floats, where those leave no doubt.

// Quadratic, but with no branch to mispredict it beats a comparison sort on rows of usual length.
static inline void count_below(const int32_t *keys, const int32_t *bounds, int count,
                               int32_t *ranks) {
    constexpr int VECTORS = 3;
    for (int first = 0; first < count; first += VECTORS * LANES) {
        wide_int bound[VECTORS];
        wide_int below[VECTORS];
        UNROLL
        for (ptrdiff_t v = 0; v < VECTORS; v++) {
            bound[v] = int_load(bounds + first + v * LANES);
            below[v] = int_splat(0);
        }
#pragma GCC unroll 2
        for (int k = 0; k < count; k++) {
            UNROLL
            for (int v = 0; v < VECTORS; v++) {
                below[v] = int_count_greater(below[v], bound[v], int_splat(keys[k]));
            }
        }
        UNROLL
        for (ptrdiff_t v = 0; v < VECTORS; v++) {
            int_store(ranks + first + v * LANES, below[v]);
        }
    }
}

static void rank(const int32_t *keys, int count, int32_t *ranks) {
    count_below(keys, keys, count, ranks);
}

// Copies the marked candidates' values, and the bits of their squared distances.
static inline void copy_with_squares(const ncell_candidates *c, const int32_t *values,
                                     ncell_window window, int32_t *kept, int32_t *squares) {
    const float *const axes[3] = {c->x + window.start, c->y + window.start, c->z + window.start};
    const wide_float own[3] = {float_splat(c->x[window.self]), float_splat(c->y[window.self]),
                               float_splat(c->z[window.self])};
    const uint32_t *marks = c->marks + window.first_word;
    values += window.start;
    ptrdiff_t count = 0;
    for (ptrdiff_t group = 0; group < window.groups; group++) {
        const uint32_t word = marks[group];
        wide_int found[2][GROUP_VECTORS];
        UNROLL
        for (ptrdiff_t v = 0; v < GROUP_VECTORS; v++) {
            const ptrdiff_t k = group * GROUP + v * LANES;
            wide_float square = float_splat(0);
            UNROLL
            for (int axis = 0; axis < 3; axis++) {
                const wide_float step = float_sub(own[axis], float_load(axes[axis] + k));
                square = float_mul_add(step, step, square);
            }
            found[0][v] = int_compress(int_load(values + k), mask_in_group(word, (int)v));
            found[1][v] = int_compress(float_bits(square), mask_in_group(word, (int)v));
        }
        UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++) {
            int_store(kept + count, found[0][v]);
            int_store(squares + count, found[1][v]);
            count += mask_count(mask_in_group(word, v));
        }
    }
}

// Each entry counts those that are surely nearer. Only if every pair is sure do the counts add up.
static bool order_row(const ncell_candidates *c, const int32_t *values, const ncell_block *block,
                      int row, int32_t *sorted) {
    constexpr int ROOM = NCELL_SHORT_ROW + NCELL_OVERRUN;
    constexpr int STEP = 8;
    const float doubt = c->doubt;
    const int count = block->lengths[row];
    alignas(NCELL_CACHE_LINE) int32_t kept[ROOM];
    alignas(NCELL_CACHE_LINE) int32_t squares[ROOM];
    alignas(NCELL_CACHE_LINE) int32_t ranks[ROOM];
    copy_with_squares(c, values, block->windows[row], kept, squares);
    UNROLL
    for (int k = 0; k < 3 * LANES; k += LANES) {
        int_store(squares + count + k, int_splat(0)); // so that the spare ranks are 0
    }
    int k = 0;
    for (; k < count; k += 3 * LANES) {
        UNROLL
        for (int v = 0; v < 3 * LANES; v += LANES) {
            int_store(ranks + k + v, float_bits(float_sub(float_load((float *)squares + k + v),
                                                          float_splat(doubt))));
        }
    }
    count_below(squares, ranks, count, ranks);
    int32_t total = 0;
    for (int j = 0; j < k; j++) {
        total += ranks[j];
    }
    if (2 * total != count * (count - 1)) {
        return false;
    }
    // Loads go ahead of stores, a few at a time.
    for (k = 0; k + STEP <= count; k += STEP) {
        int32_t places[STEP];
        UNROLL
        for (int j = 0; j < STEP; j++) {
            places[j] = ranks[k + j];
        }
        UNROLL
        for (int j = 0; j < STEP; j++) {
            sorted[places[j]] = kept[k + j];
        }
    }
    for (; k < count; k++) {
        sorted[ranks[k]] = kept[k];
    }
    return true;
}
