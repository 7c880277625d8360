// Staging: merges the ranges around a strip into one array, in rough order of x, so that each
// point's candidates are one contiguous window of it.
//
// The merge cuts x into segments, and appends each range's part of a segment in turn.

// Values that the merge moves at a time. Its segments are sized so that most parts fit one move.
constexpr int MOVE = LANES > 8 ? LANES : 8;

// What is left of a range, in the index's array of x.
typedef struct source {
    const int32_t *x;
    int64_t left;
} source;

// Appends the points of a range that lie below `bound`, and returns where they end. Both sides are
// four arrays, of x, y, z and ids, a stride apart.
static inline int32_t *append_part(source *range, int64_t from_stride, int32_t *to,
                                   int64_t to_stride, int32_t bound) {
    const int32_t *from = range->x;
    for (int64_t left = range->left;; left -= MOVE, from += MOVE, to += MOVE) {
        const int32_t beyond = (int32_t)((uint32_t)from[MOVE] - (uint32_t)bound);
        uint32_t below = 0;
        UNROLL
        for (int k = 0; k < MOVE; k += LANES) {
            wide_int values[4];
            UNROLL
            for (int array = 0; array < 4; array++) {
                values[array] = int_load(from + array * from_stride + k);
            }
            below |= int_negative(int_sub(values[0], int_splat(bound))) << k;
            UNROLL
            for (int array = 0; array < 4; array++) {
                int_store(to + array * to_stride + k, values[array]);
            }
        }
        // One branch for both tests: the part goes on only if both numbers are negative.
        if (__builtin_expect((beyond & (MOVE - left)) >= 0, 1)) {
            const int64_t taken = ncell_min((uint32_t)__builtin_ctz(~below), left);
            *range = (source){from + taken, left - taken};
            return to + taken;
        }
    }
}

static inline void count_up(int32_t *to, int32_t first, int64_t count) {
    int64_t k = 0;
    do {
        int_store(to + k, int_sub(int_splat((int32_t)(first + k)), int_load(countdown)));
        k += LANES;
    } while (k < count);
}

static inline void copy_over(int32_t *to, const int32_t *from, int64_t count) {
    int64_t k = 0;
    do {
        int_store(to + k, int_load(from + k));
        k += LANES;
    } while (k < count);
}

// Copies the points, still as integers, and returns how many. A slice's window runs from the
// segment a cell before it to the segment a cell after it, widened to whole aligned vectors.
NCELL_SPECIALISE int64_t merge(const ncell_index *index, const ncell_strip *strip,
                               ncell_candidates *c, bool with_slots, bool with_ranks) {
    const int64_t from_stride = index->quanta[1] - index->quanta[0];
    const int64_t to_stride = c->y - c->x;
    const uint32_t segment_quanta = (uint32_t)strip->segment_slices << NCELL_SLICE_BITS;
    uint32_t bound = c->low_x;
    source ranges[NCELL_STENCIL];
    source *ranges_end = ranges;
    for (int r = 0; r < strip->range_count; r++) {
        const nearcell_range range = strip->ranges[r];
        *ranges_end = (source){index->quanta[0] + range.begin, range.end - range.begin};
        ranges_end += range.begin < range.end;
    }
    int32_t *const first = (int32_t *)c->x;
    int32_t *to = first;
    const int slices = strip->slices;
    const int segment_slices = strip->segment_slices;
    for (int slice = 0; slice < slices;) {
        const int32_t begin = (int32_t)(to - first);
        const int32_t own_shift = begin - (int32_t)(ranges[0].x - index->quanta[0]);
        bound += segment_quanta;
        for (source *range = ranges; range < ranges_end; range++) {
            const int32_t slot = (int32_t)(range->x - index->quanta[0]);
            const int64_t place = to - first;
            to = append_part(range, from_stride, to, to_stride, (int32_t)bound);
            if (with_slots) {
                count_up(c->slots + place, slot, to - first - place);
            }
            if (with_ranks) {
                copy_over(c->ranks + place, index->priorities + slot, to - first - place);
            }
        }
        const int end = slice + segment_slices;
        do {
            int_store(c->slices.starts + slice + 2 * (ptrdiff_t)NCELL_SLICES,
                      int_splat(begin & -LANES));
            int_store(c->slices.own_shifts + slice + NCELL_SLICES, int_splat(own_shift));
            int_store(c->slices.ends + slice, int_splat((int32_t)(to - first)));
            slice += LANES;
        } while (slice < end && slice < slices);
        slice = end;
    }
    return to - first;
}

// Turns the copied integers into floats about `centre`, and pads them with points that no scan
// accepts.
static inline void convert(const ncell_candidates *c, int64_t first, int64_t count,
                           const int32_t centre[3]) {
    float *const arrays[3] = {c->x + first, c->y + first, c->z + first};
    float *const norms = c->norm + first;
#pragma GCC unroll 2
    for (int64_t k = 0; k < count; k += LANES) {
        wide_float norm = float_splat(0);
        UNROLL
        for (int axis = 2; axis >= 0; axis--) { // x is the large term, so it is rounded only once
            const wide_float x = float_from_int(
                int_sub(int_load((int32_t *)arrays[axis] + k), int_splat(centre[axis])));
            float_store(arrays[axis] + k, x);
            norm = float_mul_add(x, x, norm);
        }
        float_store(norms + k, float_mul(norm, float_splat(0.5F)));
    }
    for (int k = 0; k < GROUP; k += LANES) {
        for (int axis = 0; axis < 3; axis++) {
            float_store(arrays[axis] + count + k, float_splat(0));
        }
        float_store(norms + count + k, float_splat(FAR));
        int_store(c->ids + first + count + k, int_splat(0));
    }
}

// The queries of a second set are not among its candidates, so they go after those, from `place`.
static void stage_strip(const ncell_index *index, const ncell_strip *strip, ncell_candidates *c,
                        int64_t place, const int32_t centre[3]) {
    const int64_t count = strip->end - strip->first;
    for (int array = 0; array < 4; array++) {
        copy_over((int32_t *)c->x + array * (c->y - c->x) + place,
                  index->quanta[0] + array * (index->quanta[1] - index->quanta[0]) + strip->first,
                  count);
    }
    convert(c, place, count, centre);
    for (int slice = 0; slice < strip->slices; slice += LANES) {
        int_store(c->slices.own_shifts + NCELL_SLICES + slice,
                  int_splat((int32_t)(place - strip->first)));
    }
}

static inline void set_thresholds(ncell_candidates *c, const ncell_frame *frame, float reach_x) {
    // A bound on the filter's error for a pair near the radius, in units of 2^-24. The terms in x
    // take at most ten roundings of reach_x^2, and cancel in the first multiply-add. Those in y and
    // z, which lie within 1.5 cells of the centre, and x's conversion to float make up the rest.
    const float cell = 1 << NCELL_CELL_BITS;
    const float error = 0x1p-24F * (11 * reach_x * reach_x + 100 * cell * cell);
    c->threshold = (frame->outer * frame->outer + error) / 2;
    c->band = c->threshold - (frame->inner * frame->inner - error) / 2;
    c->zero_band = c->threshold - error - frame->blur * (frame->blur + 6);
    // A staged distance is within 5 quanta and the blur of the defined one, and under a cell.
    c->doubt = 2 * (5 + frame->blur) * 2 * cell;
}

static void stage(const ncell_index *index, const ncell_strip *strip, ncell_candidates *c) {
    const uint32_t slice = 1U << NCELL_SLICE_BITS;
    const uint32_t cell = 1U << NCELL_CELL_BITS;
    const uint32_t half_length = (uint32_t)strip->slices * slice / 2;
    c->low_x = ((uint32_t)index->quanta[0][strip->first] & -slice) - cell;
    const bool slots = index->positions != nullptr;
    const int64_t count = index->priorities ? merge(index, strip, c, slots, true)
                          : slots           ? merge(index, strip, c, true, false)
                                            : merge(index, strip, c, false, false);
    if (index->priorities) {
        memset(c->ranks + count, 0, GROUP * sizeof *c->ranks);
    }

    const int32_t centre[3] = {
        (int32_t)(c->low_x + half_length),
        (int32_t)(((uint32_t)index->quanta[1][strip->first] & -cell) + cell / 2),
        (int32_t)(((uint32_t)index->quanta[2][strip->first] & -cell) + cell / 2)};
    convert(c, 0, count, centre);
    if (index->target_bit) {
        stage_strip(index, strip, c, count + GROUP, centre);
    }
    set_thresholds(c, &index->frame, (float)half_length);
}
