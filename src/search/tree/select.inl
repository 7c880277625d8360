// The few nearest of each query, in order, by sorting networks. Here a lane is a query, so nothing
// branches and no row is copied or sorted afterwards.
//
// A key is a squared distance, with the candidate's place for its lowest bits.

// Plus `square`.
static inline wide_float square_between(const wide_float a[3], const float *const axes[3],
                                        int64_t place, wide_float square) {
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const wide_float step = float_sub(a[axis], float_splat(axes[axis][place]));
        square = float_mul_add(step, step, square);
    }
    return square;
}

// Lists the places of the candidates that are within the limit of any of some queries.
static inline int32_t list_reached(const ncell_candidates *c, int32_t count, int64_t first,
                                   int64_t end, int32_t *places) {
    const float *const axes[3] = {c->x, c->y, c->z};
    int32_t *next = places;
    for (int32_t place = 0; place < count; place += 2 * LANES) {
        wide_float at[2][3];
        wide_float least[2] = {float_splat(FAR), float_splat(FAR)};
        UNROLL
        for (int k = 0; k < 6; k++) {
            at[k / 3][k % 3] = float_load(axes[k % 3] + place + (ptrdiff_t)k / 3 * LANES);
        }
#pragma GCC unroll 2
        for (int64_t row = first; row < end; row++) {
            const wide_float limit = float_splat(c->norm[row]);
            least[0] = float_min(least[0], square_between(at[0], axes, row, limit));
            least[1] = float_min(least[1], square_between(at[1], axes, row, limit));
        }
        UNROLL
        for (int v = 0; v < 2; v++) {
            const wide_mask near = float_negative(least[v]);
            int_store(next, int_compress(count_from(place + v * LANES), near));
            next += mask_count(near);
        }
    }
    return (int32_t)(next - places);
}

#define UNROLL_ALL _Pragma("GCC unroll 32")

constexpr int HAND = 8; // keys that are sorted at a time

static inline void put_in_order(wide_int *low, wide_int *high) {
    const wide_int least = int_min(*low, *high);
    *high = int_max(*low, *high);
    *low = least;
}

// Batcher's odd-even merge sort.
NCELL_SPECIALISE void sort_hand(wide_int keys[HAND]) {
    static const int pairs[19][2] = {{0, 1}, {2, 3}, {0, 2}, {1, 3}, {1, 2}, {4, 5}, {6, 7},
                                     {4, 6}, {5, 7}, {5, 6}, {0, 4}, {2, 6}, {2, 4}, {1, 5},
                                     {3, 7}, {3, 5}, {1, 2}, {3, 4}, {5, 6}};
    UNROLL_ALL
    for (int k = 0; k < 19; k++) {
        put_in_order(&keys[pairs[k][0]], &keys[pairs[k][1]]);
    }
}

// Keeps the least of two sorted sets. Against the hand in reverse they rise and then fall, which a
// bitonic merge sorts. Its places before the first would hold the lowest of all, and are left out.
NCELL_SPECIALISE void merge_hand(wide_int *least, int levels, const wide_int hand[HAND]) {
    UNROLL
    for (int k = 0; k < HAND; k++) {
        if (k < levels) {
            least[levels - 1 - k] = int_min(least[levels - 1 - k], hand[k]);
        }
    }
    UNROLL
    for (int bit = 4; bit >= 0; bit--) {
        UNROLL_ALL
        for (int k = 0; k < levels; k++) {
            if (!((32 - levels + k) >> bit & 1)) {
                put_in_order(&least[k], &least[k + (1 << bit)]);
            }
        }
    }
}

// Of the candidates whose places are in the ranks, which are padded to a whole hand.
NCELL_SPECIALISE void select_keys(const ncell_candidates *c, int32_t count, int32_t place_mask,
                                  int64_t first, int levels, int32_t *keys) {
    const float *const axes[3] = {c->x, c->y, c->z};
    const wide_float own[3] = {float_load(c->x + first), float_load(c->y + first),
                               float_load(c->z + first)};
    wide_int least[NCELL_SELECT_LEVELS];
    UNROLL_ALL
    for (int level = 0; level < levels; level++) {
        least[level] = float_bits(float_splat(NCELL_SIFT_FAR));
    }
    const wide_int mask = int_splat(place_mask);
    for (const int32_t *places = c->ranks, *end = places + count; places < end; places += HAND) {
        wide_int hand[HAND];
        UNROLL
        for (int k = 0; k < HAND; k++) {
            const wide_int bits = float_bits(square_between(own, axes, places[k], float_splat(0)));
            hand[k] = int_sub(int_or(bits, mask), int_splat(places[k]));
        }
        sort_hand(hand);
        merge_hand(least, levels, hand);
    }
    UNROLL_ALL
    for (ptrdiff_t level = 0; level < levels; level++) {
        int_store(keys + level * NCELL_BLOCK, least[level]);
    }
}

static void select_nearest(const ncell_candidates *c, const ncell_block *block, int32_t count,
                           bool all, int levels, ncell_selection *selection) {
    const int32_t mask = selection->place_mask = (1 << ncell_bit_width((uint64_t)count)) - 1;
    selection->tied = 0;
    if (all) {
        count_up(c->ranks, 0, count);
    }
    for (int row = 0; row < block->count; row += LANES) {
        const int64_t first = block->windows[0].self + row;
        const int32_t reached =
            all ? count
                : list_reached(c, count, first, first + ncell_min(LANES, block->count - row),
                               c->ranks);
        for (int k = 0; k < HAND; k += LANES) {
            int_store(c->ranks + reached + k, int_splat(count)); // a place that is far away
        }
        int32_t *keys = selection->keys[0] + row;
        if (levels <= 3) {
            select_keys(c, reached, mask, first, 3, keys);
        } else if (levels <= 6) {
            select_keys(c, reached, mask, first, 6, keys);
        } else if (levels <= 10) {
            select_keys(c, reached, mask, first, 10, keys);
        } else if (levels <= 14) {
            select_keys(c, reached, mask, first, 14, keys);
        } else {
            select_keys(c, reached, mask, first, NCELL_SELECT_LEVELS, keys);
        }
        // Each square is below its key with the mask set, by less than a step of the mask.
        wide_mask tied = 0;
        for (int level = 1; level < levels; level++) {
            const wide_int before =
                int_or(int_load(selection->keys[level - 1] + row), int_splat(mask));
            const wide_int after = int_or(int_load(selection->keys[level] + row), int_splat(mask));
            tied |= ~int_greater(int_sub(after, int_splat(mask)),
                                 float_bits(float_add(bits_float(before), float_splat(c->doubt))));
        }
        selection->tied |= (tied & ((1U << LANES) - 1)) << row;
    }
}
