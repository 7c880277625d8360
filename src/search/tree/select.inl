// The few nearest of each query, in order, by insertion. Here a lane is a query, so nothing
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

// Of the candidates whose places are in the ranks.
NCELL_SPECIALISE void select_keys(const ncell_candidates *c, int32_t count, int32_t place_mask,
                                  int64_t first, int levels, int32_t *keys) {
    const float *const axes[3] = {c->x, c->y, c->z};
    const wide_float own[3] = {float_load(c->x + first), float_load(c->y + first),
                               float_load(c->z + first)};
    wide_int least[NCELL_SELECT_LEVELS];
#pragma GCC unroll 18
    for (int level = 0; level < levels; level++) {
        least[level] = float_bits(float_splat(NCELL_SIFT_FAR));
    }
    const wide_int mask = int_splat(place_mask);
    for (const int32_t *place = c->ranks, *end = place + count; place < end; place++) {
        const wide_int bits = float_bits(square_between(own, axes, *place, float_splat(0)));
        const wide_int key = int_sub(int_or(bits, mask), int_splat(*place));
#pragma GCC unroll 18
        for (int level = levels - 1; level > 0; level--) {
            least[level] = int_min(least[level], int_max(least[level - 1], key));
        }
        least[0] = int_min(least[0], key);
    }
#pragma GCC unroll 18
    for (ptrdiff_t level = 0; level < levels; level++) {
        int_store(keys + level * NCELL_BLOCK, least[level]);
    }
}

static void select_nearest(const ncell_candidates *c, const ncell_block *block, int32_t count,
                           int levels, ncell_selection *selection) {
    const int32_t mask = selection->place_mask = (1 << ncell_bit_width((uint64_t)count)) - 1;
    selection->tied = 0;
    for (int row = 0; row < block->count; row += LANES) {
        const int64_t first = block->windows[0].self + row;
        const int32_t reached =
            list_reached(c, count, first, first + ncell_min(LANES, block->count - row), c->ranks);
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
