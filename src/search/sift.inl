// Staging and scanning for the tree. Radii and distances there may be of any size, so this filter
// takes differences, whose errors are relative. Its marks are those of scan.inl.

static inline wide_mask first_lanes(int64_t count) {
    return count >= LANES ? (1U << LANES) - 1 : (1U << count) - 1;
}

// What decides a pair, with room for the filter's error.
NCELL_SPECIALISE wide_float pair_radius(ncell_reach reach, wide_float own, wide_float theirs) {
    return reach == NCELL_OWN_REACH   ? own
           : reach == NCELL_SUM_REACH ? float_add(own, theirs)
                                      : float_max(own, theirs);
}

static inline wide_float outer_square(wide_float radius, float blur) {
    const wide_float outer =
        float_mul_add(radius, float_splat(1 + NCELL_SIFT_ERROR), float_splat(blur));
    return float_mul(outer, outer);
}

static inline wide_float inner_square(wide_float radius, float blur) {
    const wide_float inner =
        float_max(float_mul_add(radius, float_splat(1 - NCELL_SIFT_ERROR), float_splat(-blur)),
                  float_splat(0));
    return float_mul(inner, inner);
}

static inline wide_float candidate_radii(const ncell_tree *tree, const ncell_lens *lens,
                                         int64_t slot) {
    if (!lens->cutoffs) {
        return float_from_doubles(tree->radii + slot, 0, lens->scale);
    }
    double cutoffs[LANES];
    for (int k = 0; k < LANES; k++) {
        cutoffs[k] = lens->cutoffs[tree->types[slot + k]];
    }
    return float_from_doubles(cutoffs, 0, lens->scale);
}

NCELL_SPECIALISE int64_t stage_visits(const ncell_tree *tree, const ncell_lens *lens,
                                      ncell_reach reach, const ncell_visit *visits,
                                      int64_t visit_count, const ncell_candidates *to) {
    const ncell_candidates c = *to;
    float *const axes[3] = {c.x, c.y, c.z};
    const double *const at[3] = {tree->at[0], tree->at[1], tree->at[2]};
    const ncell_lens l = *lens;
    int64_t count = 0;
    for (const ncell_visit *visit = visits; visit < visits + visit_count; visit++) {
        const ncell_visit v = *visit;
        const ncell_image image = l.images[v.image];
        for (int64_t slot = v.first, end = slot + v.count; slot < end; slot += LANES) {
            wide_float position[3];
            wide_float square = float_splat(0);
            UNROLL
            for (int axis = 0; axis < 3; axis++) {
                position[axis] = float_from_doubles(at[axis] + slot, image.centre[axis], l.scale);
                const wide_float gap = float_sub(
                    position[axis], float_max(float_min(position[axis], float_splat(l.half[axis])),
                                              float_splat(-l.half[axis])));
                square = float_mul_add(gap, gap, square);
            }
            const wide_float radii =
                reach == NCELL_OWN_REACH ? float_splat(0) : candidate_radii(tree, &l, slot);
            const wide_float limit =
                outer_square(pair_radius(reach, float_splat(l.radius), radii), 2 * l.blur);
            const wide_mask near =
                float_negative(float_sub(square, limit)) & first_lanes(end - slot);
            const wide_int ids = int_compress(int_load(tree->ids + slot), near);
            UNROLL
            for (int axis = 0; axis < 3; axis++) {
                int_store((int32_t *)axes[axis] + count,
                          int_compress(float_bits(position[axis]), near));
            }
            if (reach != NCELL_OWN_REACH) {
                int_store((int32_t *)c.norm + count, int_compress(float_bits(radii), near));
            }
            int_store(c.ids + count, ids);
            int_store(c.tree_slots + count,
                      int_compress(int_sub(int_splat((int32_t)slot), int_load(countdown)), near));
            int_store(c.images + count, int_splat(v.image));
            if (l.half_list) {
                int_store(c.ranks + count, int_sub(ids, int_splat(-image.forward)));
            }
            count += mask_count(near);
        }
    }
    for (int64_t k = count; k < count + GROUP; k += LANES) {
        float_store(c.x + k, float_splat(NCELL_SIFT_FAR));
        float_store(c.y + k, float_splat(0));
        float_store(c.z + k, float_splat(0));
        float_store(c.norm + k, float_splat(0));
        int_store(c.ranks + k, int_splat(0));
    }
    return count;
}

static int64_t stage_leaves(const ncell_tree *tree, const ncell_lens *lens,
                            const ncell_visit *visits, int64_t visit_count,
                            const ncell_candidates *c) {
    return lens->reach == NCELL_OWN_REACH
               ? stage_visits(tree, lens, NCELL_OWN_REACH, visits, visit_count, c)
           : lens->reach == NCELL_SUM_REACH
               ? stage_visits(tree, lens, NCELL_SUM_REACH, visits, visit_count, c)
               : stage_visits(tree, lens, NCELL_LARGER_REACH, visits, visit_count, c);
}

// Returns the number accepted, or -1 if any call was close and `carefully` is not set.
NCELL_SPECIALISE int32_t sift_with(const ncell_candidates *c, const ncell_lens *lens,
                                   ncell_reach reach, bool plain, bool carefully,
                                   ncell_window window, int32_t point) {
    const float *const axes[3] = {c->x, c->y, c->z};
    const float *const radii = c->norm;
    const int32_t *const ranks = c->ranks;
    uint32_t *const marks = c->marks + window.first_word;
    const wide_float own[3] = {float_splat(c->x[window.self]), float_splat(c->y[window.self]),
                               float_splat(c->z[window.self])};
    const wide_float radius = float_splat(radii[window.self]);
    const float blur = lens->blur;
    const bool half = !plain && lens->half_list;
    const wide_float coincident = float_splat(!plain && lens->exclude_coincident ? blur * blur : 0);
    wide_int any_close = int_splat(0);
    int32_t accepted = 0;
    for (int64_t group = 0; group < window.groups; group++) {
        wide_int verdicts[GROUP_VECTORS];
        wide_int close[GROUP_VECTORS];
        UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++) {
            const int64_t k = group * GROUP + (int64_t)v * LANES;
            wide_float square = float_splat(0);
            UNROLL
            for (int axis = 0; axis < 3; axis++) {
                const wide_float step = float_sub(own[axis], float_load(axes[axis] + k));
                square = axis ? float_mul_add(step, step, square) : float_mul(step, step);
            }
            const wide_float limit = pair_radius(reach, radius, float_load(radii + k));
            const wide_float excess = float_sub(square, outer_square(limit, blur));
            // Negative between the inner and the outer radius.
            close[v] = float_bits(float_mul(excess, float_sub(square, inner_square(limit, blur))));
            close[v] =
                plain ? close[v] : int_min(close[v], float_bits(float_sub(square, coincident)));
            verdicts[v] =
                half ? int_keep_greater(float_bits(excess), int_load(ranks + k), int_splat(point))
                     : float_bits(excess);
            any_close = int_min(any_close, close[v]);
        }
        marks[group] = group_negative(verdicts);
        accepted += __builtin_popcount(marks[group]);
        if (carefully) {
            c->close[group] = group_negative(close) & marks[group];
        }
    }
    return carefully || !int_negative(any_close) ? accepted : -1;
}

static int32_t sift(const ncell_candidates *c, const ncell_lens *lens, bool carefully,
                    ncell_window window, int32_t point) {
    if (carefully) {
        return sift_with(c, lens, lens->reach, false, true, window, point);
    }
    if (lens->half_list || lens->exclude_coincident) {
        return sift_with(c, lens, lens->reach, false, false, window, point);
    }
    return lens->reach == NCELL_OWN_REACH
               ? sift_with(c, lens, NCELL_OWN_REACH, true, false, window, point)
           : lens->reach == NCELL_SUM_REACH
               ? sift_with(c, lens, NCELL_SUM_REACH, true, false, window, point)
               : sift_with(c, lens, NCELL_LARGER_REACH, true, false, window, point);
}
