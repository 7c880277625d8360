// From coordinates to keys and offsets, and from those to the index's quanta. These are plain loops
// over small batches, for the compiler to vectorise.

static inline void quantise_axis(const ncell_frame *frame, const nearcell_points *points, int axis,
                                 int64_t first, int count, uint64_t *restrict quanta) {
    const ncell_frame_axis a = frame->axes[axis];
    const ncell_unit unit = frame->unit;
    double x[BATCH];
    ncell_load_axis(points, a.source, first, count, x);
    if (a.islands.count) {
        ncell_island_quanta(&a.islands, unit, x, count, quanta);
        return;
    }
    for (int k = 0; k < count; k++) {
        // Adding 2^52 leaves the nearest integer in the low bits, and vectorises where a cast does
        // not.
        const double shifted = ncell_quanta_between(unit, a.origin, x[k]) + 0x1p52;
        memcpy(&quanta[k], &shifted, sizeof shifted);
        quanta[k] &= (UINT64_C(1) << 52) - 1;
    }
}

static void hash(const ncell_frame *frame, const nearcell_points *points, int64_t begin,
                 int64_t end, uint64_t *restrict keys, uint64_t *restrict offsets) {
    const ncell_frame f = *frame;
    for (int64_t first = begin; first < end; first += BATCH) {
        const int count = (int)ncell_min(BATCH, end - first);
        uint64_t quanta[3][BATCH];
        for (int axis = 0; axis < 3; axis++) {
            quantise_axis(frame, points, axis, first, count, quanta[axis]);
        }
        for (int k = 0; k < count; k++) {
            uint64_t key = 0;
            uint64_t offset = 0;
            UNROLL
            for (int axis = 2; axis >= 0; axis--) {
                const uint64_t quantum =
                    (quanta[axis][k] >> f.coarsening) + (uint64_t)f.axes[axis].margin;
                const int bits = ncell_cell_bits(axis);
                key = key << f.axes[axis].key_bits | quantum >> bits;
                offset = offset << NCELL_CELL_BITS | (quantum & ((1U << bits) - 1));
            }
            keys[first + k] = key;
            offsets[first + k] = offset;
        }
    }
}

static void place(const ncell_index *index, const uint64_t *offsets, int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += BATCH) {
        const int count = (int)ncell_min(BATCH, end - first);
        const uint64_t *restrict keys = index->keys + first;
        // For shuffled points each load misses the cache, so this loop does nothing else.
        uint64_t gathered[BATCH];
#pragma GCC unroll 4
        for (int k = 0; k < count; k++) {
            gathered[k] = offsets[index->ids[first + k]];
        }
        int key_shift = 0;
        UNROLL
        for (int axis = 0; axis < 3; axis++) {
            const int bits = index->frame.axes[axis].key_bits;
            int32_t *restrict quanta = index->quanta[axis] + first;
            for (int k = 0; k < count; k++) {
                const uint64_t cell = keys[k] >> key_shift & ((UINT64_C(1) << bits) - 1);
                const uint64_t within =
                    gathered[k] >> axis * NCELL_CELL_BITS & ((1U << NCELL_CELL_BITS) - 1);
                quanta[k] = (int32_t)(uint32_t)(cell << ncell_cell_bits(axis) | within);
            }
            key_shift += bits;
        }
    }
}
