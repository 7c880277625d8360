// Staging and scanning for the tree. Radii and distances there may be of any size, so this filter
// takes differences, whose errors are relative. Its marks are those of scan.inl.

// Minus the square of a pair's outer radius, from the limits of its two points.
NCELL_SPECIALISE wide_float pair_limit(ncell_reach reach, wide_float own, wide_float theirs) {
    const wide_float sum = float_add(own, theirs);
    return reach == NCELL_OWN_REACH   ? own
           : reach == NCELL_SUM_REACH ? float_mul_sub(sum, sum, float_splat(0))
                                      : float_min(own, theirs);
}

static inline wide_float candidate_limits(const ncell_lens *lens, const double *radii) {
    const wide_float outer =
        float_mul_add(float_from_doubles(radii, 0, lens->scale), float_splat(1 + NCELL_SIFT_ERROR),
                      float_splat(lens->blur));
    return lens->reach == NCELL_SUM_REACH ? outer : float_mul_sub(outer, outer, float_splat(0));
}

static inline void pad_candidates(const ncell_candidates *c, int64_t count) {
    for (int64_t k = count; k < count + GROUP; k += LANES) {
        float_store(c->x + k, float_splat(NCELL_SIFT_FAR));
        float_store(c->y + k, float_splat(0));
        float_store(c->z + k, float_splat(0));
        float_store(c->norm + k, float_splat(0));
        int_store(c->ranks + k, int_splat(0));
    }
}

static void stage_leaves(const ncell_tree *tree, const ncell_lens *lens, const ncell_visit *visits,
                         int64_t visit_count, const ncell_candidates *to) {
    float *const axes[3] = {to->x, to->y, to->z};
    float *const limits = to->norm;
    int32_t *const ids = to->ids;
    int32_t *const places = to->slots;
    int32_t *const slots = to->tree_slots;
    int32_t *const images = to->images;
    const ncell_tree t = *tree;
    const ncell_lens l = *lens;
    int64_t count = 0;
    for (const ncell_visit *visit = visits; visit < visits + visit_count; count += visit++->count) {
        const ncell_visit v = *visit;
        const ncell_image image = l.images[v.image];
        for (int64_t slot = v.first, k = count; k < count + v.count; slot += LANES, k += LANES) {
            UNROLL
            for (int axis = 0; axis < 3; axis++) {
                float_store(axes[axis] + k,
                            float_from_doubles(t.at[axis] + slot, image.centre[axis], l.scale));
            }
            if (l.reach != NCELL_OWN_REACH && t.radii) {
                float_store(limits + k, candidate_limits(&l, t.radii + slot));
            }
            int_store(ids + k, int_load(t.ids + slot));
            int_store(places + k, count_from(k));
            int_store(slots + k, count_from(slot));
            int_store(images + k, int_splat(v.image));
            if (l.half_list) {
                int_store(to->ranks + k,
                          int_sub(int_load(t.ids + slot), int_splat(-image.forward)));
            }
        }
    }
    pad_candidates(to, count);
}

static void limit_by_type(const ncell_tree *tree, const ncell_lens *lens, const ncell_candidates *c,
                          int64_t count) {
    const ncell_lens l = *lens;
    const int32_t *const types = tree->types;
    const int32_t *const slots = c->tree_slots;
    const int32_t *const places = c->slots;
    float *const limits = c->norm;
    for (int64_t k = 0; k < count; k += LANES) {
        double cutoffs[LANES];
        UNROLL
        for (int lane = 0; lane < LANES; lane++) {
            cutoffs[lane] = l.cutoffs[types[slots[places[ncell_min(k + lane, count - 1)]]]];
        }
        float_store(limits + k, candidate_limits(&l, cutoffs));
    }
    pad_candidates(c, count);
}

static int list_near(const ncell_tree *tree, int32_t first, int count, const double centre[3],
                     double scale, float bound, int32_t *squares, int32_t *slots) {
    const double from[3] = {centre[0], centre[1], centre[2]};
    wide_int found[NCELL_LEAF / LANES];
    UNROLL
    for (ptrdiff_t v = 0; v < NCELL_LEAF / LANES; v++) {
        wide_float square = float_splat(0);
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            const wide_float step =
                float_from_doubles(tree->at[axis] + first + v * LANES, from[axis], scale);
            square = float_mul_add(step, step, square);
        }
        found[v] = float_bits(square);
    }
    int listed = 0;
    UNROLL
    for (int v = 0; v < NCELL_LEAF / LANES; v++) {
        const wide_mask near = ~int_greater(found[v], float_bits(float_splat(bound))) &
                               int_greater(int_splat(count), count_from((int64_t)v * LANES));
        int_store(squares + listed, int_compress(found[v], near));
        int_store(slots + listed, int_compress(count_from(first + (int64_t)v * LANES), near));
        listed += mask_count(near);
    }
    return listed;
}

constexpr int SPAN = 64; // vectors that are narrowed at a time

// Sets the masks of some vectors, and returns a bit for each that is not empty.
NCELL_SPECIALISE uint64_t mask_near(const float *x, int64_t stride, int64_t vectors,
                                    const ncell_patch *patch, ncell_reach reach,
                                    uint16_t masks[SPAN]) {
    const ncell_patch p = *patch;
    uint64_t any = 0;
    for (int64_t v = vectors - 1; v >= 0; v--) {
        const float *at = x + v * LANES;
        wide_float excess =
            pair_limit(reach, float_splat(p.limit), float_load(at + NCELL_NORM_ARRAY * stride));
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            const wide_float position = float_load(at + axis * stride);
            const wide_float gap =
                float_sub(position, float_max(float_min(position, float_splat(p.high[axis])),
                                              float_splat(p.low[axis])));
            excess = float_mul_add(gap, gap, excess);
        }
        const wide_mask near = float_negative(excess);
        masks[v] = (uint16_t)near;
        any = 2 * any + (near != 0);
    }
    return any;
}

static bool touches(const ncell_balls *balls, const ncell_bounds *bounds, const double centre[3],
                    double scale) {
    ncell_patch patch = {};
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
        patch.low[axis] = (float)((bounds->low[axis] - centre[axis]) * scale);
        patch.high[axis] = (float)((bounds->high[axis] - centre[axis]) * scale);
    }
    uint16_t masks[SPAN];
    return mask_near((const float *)balls->arrays, NCELL_BLOCK, (balls->count + LANES - 1) / LANES,
                     &patch, NCELL_LARGER_REACH, masks);
}

// In two passes, for the reason that scan.inl gives.
NCELL_SPECIALISE int64_t narrow_with(const ncell_candidates *from, int64_t count,
                                     const ncell_patch *patch, ncell_reach reach, bool ranked,
                                     const ncell_candidates *to) {
    const float *const origin = from->x;
    int32_t *const target = (int32_t *)to->x;
    const int64_t stride = from->y - from->x;
    int64_t kept = 0;
    for (int64_t first = 0; first < count; first += (int64_t)SPAN * LANES) {
        uint16_t masks[SPAN];
        const int64_t vectors = ncell_min(SPAN, (count - first + LANES - 1) / LANES);
        for (uint64_t any = mask_near(origin + first, stride, vectors, patch, reach, masks); any;
             any &= any - 1) {
            const int64_t v = __builtin_ctzll(any);
            const wide_mask near = masks[v];
            const int32_t *at = (const int32_t *)origin + first + v * LANES;
            wide_int values[NCELL_NARROWED_ARRAYS];
            UNROLL
            for (int k = 0; k < NCELL_NARROWED_ARRAYS - !ranked; k++) {
                values[k] = int_compress(int_load(at + k * stride), near);
            }
            UNROLL
            for (int k = 0; k < NCELL_NARROWED_ARRAYS - !ranked; k++) {
                if (k != NCELL_NORM_ARRAY || reach != NCELL_OWN_REACH) {
                    int_store(target + k * stride + kept, values[k]);
                }
            }
            kept += mask_count(near);
        }
    }
    pad_candidates(to, kept);
    return kept;
}

static int64_t narrow(const ncell_candidates *from, int64_t count, const ncell_lens *lens,
                      const ncell_patch *patch, const ncell_candidates *to) {
    return lens->half_list ? narrow_with(from, count, patch, lens->reach, true, to)
           : lens->reach == NCELL_OWN_REACH
               ? narrow_with(from, count, patch, NCELL_OWN_REACH, false, to)
           : lens->reach == NCELL_SUM_REACH
               ? narrow_with(from, count, patch, NCELL_SUM_REACH, false, to)
               : narrow_with(from, count, patch, NCELL_LARGER_REACH, false, to);
}

// Below this square, the filter is sure of a pair.
static inline wide_float inner_square(wide_float limit, float blur) {
    const wide_float outer = float_sqrt(float_sub(float_splat(0), limit));
    const wide_float inner = float_max(
        float_mul_add(outer, float_splat(1 - 2 * NCELL_SIFT_ERROR), float_splat(-3 * blur)),
        float_splat(0));
    return float_mul(inner, inner);
}

// Marks what is within the outer radius, and says whether any call may be close. If `carefully`,
// marks the close calls too. Unless `plain`, the query has been moved out of the candidates.
NCELL_SPECIALISE bool sift_row(const ncell_candidates *c, const ncell_lens *lens, ncell_reach reach,
                               bool plain, bool carefully, ncell_block *block, int row) {
    const ncell_window window = block->windows[row];
    const float *const axes[3] = {c->x, c->y, c->z};
    const float *const limits = c->norm;
    const int32_t *const ranks = c->ranks;
    uint32_t *const marks = c->marks + window.first_word;
    const wide_float own[3] = {float_splat(c->x[window.self]), float_splat(c->y[window.self]),
                               float_splat(c->z[window.self])};
    const wide_float own_limit = float_splat(limits[window.self]);
    const wide_int point = int_splat(ranks[window.self]);
    const bool half = !plain && lens->half_list;
    const wide_float coincident =
        float_splat(!plain && lens->exclude_coincident ? lens->blur * lens->blur : 0);
    wide_int lowest_verdict = int_splat(0);
    wide_float lowest_square = float_splat(1);
    int32_t accepted = 0;
    for (int64_t group = 0; group < window.groups; group++) {
        wide_int verdicts[GROUP_VECTORS];
        uint32_t sure = 0;
        UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++) {
            const int64_t k = group * GROUP + (int64_t)v * LANES;
            const wide_float limit = pair_limit(reach, own_limit, float_load(limits + k));
            wide_float square = plain ? limit : float_splat(0);
            UNROLL
            for (int axis = 0; axis < 3; axis++) {
                const wide_float step = float_sub(own[axis], float_load(axes[axis] + k));
                square = float_mul_add(step, step, square);
            }
            const wide_int excess = float_bits(plain ? square : float_add(square, limit));
            verdicts[v] = half ? int_keep_greater(excess, int_load(ranks + k), point) : excess;
            lowest_verdict = int_min(lowest_verdict, verdicts[v]);
            lowest_square = plain ? lowest_square : float_min(lowest_square, square);
            if (carefully) {
                sure |= (float_negative(float_sub(square, inner_square(limit, lens->blur))) &
                         ~float_negative(float_sub(square, coincident)))
                        << v * LANES;
            }
        }
        const uint32_t word = marks[group] = group_negative(verdicts);
        accepted += __builtin_popcount(word);
        if (carefully) {
            c->close[group] = word & ~sure;
        }
    }
    const uint32_t self = (uint32_t)c->slots[window.self];
    if (plain && self / GROUP < (uint32_t)window.groups) {
        accepted -= (int32_t)(marks[self / GROUP] >> self % GROUP & 1);
        marks[self / GROUP] &= ~(1U << self % GROUP);
    }
    block->lengths[row] = accepted;
    // As integers, the negative floats nearest to zero are the lowest of all.
    return int_greater(float_bits(float_splat(-c->band)), lowest_verdict) |
           float_negative(float_sub(lowest_square, coincident));
}

NCELL_SPECIALISE uint32_t sift_rows(const ncell_candidates *c, const ncell_lens *lens,
                                    ncell_reach reach, bool plain, bool carefully,
                                    ncell_block *block, int first, int end) {
    uint32_t doubtful = 0;
    for (int row = first; row < end; row++) {
        float *own = &c->x[c->slots[block->windows[row].self]];
        const float own_x = *own;
        if (!plain) {
            *own = NCELL_SIFT_FAR;
        }
        doubtful |= (uint32_t)sift_row(c, lens, reach, plain, carefully, block, row) << row;
        if (!plain) {
            *own = own_x;
        }
    }
    return doubtful;
}

static uint32_t sift(const ncell_candidates *c, const ncell_lens *lens, ncell_block *block) {
    const int count = block->count;
    return lens->half_list || lens->exclude_coincident
               ? sift_rows(c, lens, lens->reach, false, false, block, 0, count)
           : lens->reach == NCELL_OWN_REACH
               ? sift_rows(c, lens, NCELL_OWN_REACH, true, false, block, 0, count)
           : lens->reach == NCELL_SUM_REACH
               ? sift_rows(c, lens, NCELL_SUM_REACH, true, false, block, 0, count)
               : sift_rows(c, lens, NCELL_LARGER_REACH, true, false, block, 0, count);
}

static void sift_carefully(const ncell_candidates *c, const ncell_lens *lens, ncell_block *block,
                           int row) {
    sift_rows(c, lens, lens->reach, false, true, block, row, row + 1);
}
