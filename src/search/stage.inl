// Staging: copies the points within reach of a block into arrays that stay in the L1 cache.

typedef struct box {
    int32_t centre[3]; // in quanta, modulo 2^32
    float half[3];
    int32_t lowest_id;
} box;

static inline box bound_block(const ncell_index *index, const ncell_block *block) {
    const wide_int count = int_splat(block->count);
    box b;
    for (int axis = 0; axis < 4; axis++) {
        const int32_t *values = (axis < 3 ? index->quanta[axis] : index->ids) + block->first;
        wide_int low = int_splat(0);
        wide_int high = low;
        for (int k = 0; k < NCELL_BLOCK; k += LANES) {
            const wide_int offset =
                int_keep_greater(int_sub(int_load(values + k), int_splat(values[0])), count,
                                 int_add(int_lane_numbers(), int_splat(k)));
            low = int_min(low, offset);
            high = int_max(high, offset);
        }
        const int32_t lowest = int_lowest(low);
        if (axis < 3) {
            const int32_t half = (int_highest(high) - lowest + 1) / 2;
            b.centre[axis] = (int32_t)((uint32_t)values[0] + (uint32_t)(lowest + half));
            b.half[axis] = (float)half;
        } else {
            b.lowest_id = values[0] + lowest;
        }
    }
    return b;
}

static inline void set_thresholds(ncell_candidates *c, const ncell_frame *frame, const box *b) {
    // No term of the filter exceeds span^2, and its roundings add up to under 13 * 2^-24 of that.
    const float corner =
        sqrtf(b->half[0] * b->half[0] + b->half[1] * b->half[1] + b->half[2] * b->half[2]);
    const float span = 2 * corner + frame->outer;
    const float error = 0x1p-20F * span * span;
    c->threshold = frame->outer * frame->outer + error;
    c->band = c->threshold - frame->inner * frame->inner + error;
    c->zero_band = c->threshold - 2 * error;
}

// Keeps the points of the ranges that lie within reach of the box, and returns how many.
NCELL_SPECIALISE int64_t gather(const ncell_index *index, const ncell_block *block, const box *b,
                                ncell_candidates *c, bool half) {
    const int32_t *const from[4] = {index->quanta[0], index->quanta[1], index->quanta[2],
                                    index->ids};
    float *const to[3] = {c->x, c->y, c->z};
    int32_t *const ids = c->ids;
    const wide_int centre[3] = {int_splat(b->centre[0]), int_splat(b->centre[1]),
                                int_splat(b->centre[2])};
    const wide_float extent[3] = {float_splat(b->half[0]), float_splat(b->half[1]),
                                  float_splat(b->half[2])};
    const wide_int below_ids = int_splat(b->lowest_id - 1);
    const wide_float threshold = float_splat(-c->threshold);
    int64_t count = 0;
    for (int r = 0; r < block->range_count; r++) {
        if (r == block->range_count / 2) {
            c->self = count;
        }
        const int64_t end = block->ranges[r].end;
        for (int64_t slot = block->ranges[r].begin; slot < end; slot += LANES) {
            wide_float position[3];
            wide_float excess = threshold;
            for (int axis = 0; axis < 3; axis++) {
                position[axis] = float_from_int(int_sub(int_load(from[axis] + slot), centre[axis]));
                const wide_float gap =
                    float_min(float_sub(extent[axis], float_abs(position[axis])), float_splat(0));
                excess = float_mul_add(gap, gap, excess);
            }
            const wide_int id = int_load(from[3] + slot);
            const wide_int verdict =
                half ? int_keep_greater(float_bits(excess), id, below_ids) : float_bits(excess);
            const wide_mask keep = int_negative(verdict) & mask_first(end - slot);
            for (int axis = 0; axis < 3; axis++) {
                int_compress(to[axis] + count, float_bits(position[axis]), keep);
            }
            int_compress(ids + count, id, keep);
            count += mask_count(keep);
        }
    }
    return count;
}

static void stage(const ncell_index *index, const ncell_block *block, ncell_candidates *c) {
    const box b = bound_block(index, block);
    set_thresholds(c, &index->frame, &b);
    const int64_t count =
        c->half ? gather(index, block, &b, c, true) : gather(index, block, &b, c, false);
    c->count = count;

    const ncell_candidates to = *c;
    for (int64_t k = count; k < count + STEP; k += LANES) {
        float_store(to.x + k, float_splat(0));
        float_store(to.y + k, float_splat(0));
        float_store(to.z + k, float_splat(0));
        int_store(to.ids + k, int_splat(0));
    }
    for (int64_t k = 0; k < count; k += LANES) {
        const wide_float x = float_load(to.x + k);
        const wide_float y = float_load(to.y + k);
        const wide_float z = float_load(to.z + k);
        float_store(to.norm + k, float_mul_add(x, x, float_mul_add(y, y, float_mul(z, z))));
    }
    for (int64_t k = count; k < count + STEP; k += LANES) {
        float_store(to.norm + k, float_splat(FAR));
    }
    while (to.ids[c->self] != index->ids[block->first]) {
        c->self++;
    }
}
