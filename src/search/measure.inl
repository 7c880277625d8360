// The distances and vectors of a row, in one precision.

static inline VECTOR TYPED(vector_to)(const VECTOR *positions, VECTOR from, int32_t slot) {
    return TYPED(ncell_between)(from, positions[slot]);
}

static inline void TYPED(measure_distances)(const ncell_rule *rule, const VECTOR *positions,
                                            VECTOR from, const int32_t *slots, int count,
                                            REAL *restrict distances) {
    constexpr int STEP = NCELL_MEASURE_STEP;
    REAL x[BATCH + STEP];
    REAL y[BATCH + STEP];
    REAL z[BATCH + STEP];
    const int whole = (count + STEP - 1) & -STEP;
#pragma GCC unroll 4
    for (int k = 0; k < whole; k++) {
        const VECTOR v = TYPED(vector_to)(positions, from, slots[k]);
        x[k] = v.x;
        y[k] = v.y;
        z[k] = v.z;
        __asm__("" ::: "memory"); // left scalar: the vectoriser's gathers are slower
    }
    const REAL up[2] = {(REAL)rule->scale[0], (REAL)rule->scale[1]};
    const REAL down[2] = {(REAL)rule->unscale[0], (REAL)rule->unscale[1]};
    // A shorter distance may have lost bits to underflow, in its square or in itself.
    const REAL least_square = LIMIT(MIN) / (LIMIT(EPSILON) * LIMIT(EPSILON) * LIMIT(EPSILON));
    const REAL least = MATH(sqrt)(least_square) * down[0] * down[1] + 2 * LIMIT(MIN);
    INTEGER out_of_range = 0;
    for (int k = 0; k < whole; k++) {
        const VECTOR scaled = TYPED(ncell_times)((VECTOR){x[k], y[k], z[k]}, up[0], up[1]);
        distances[k] = MATH(sqrt)(TYPED(ncell_square)(scaled)) * down[0] * down[1];
        out_of_range |= -(INTEGER)((distances[k] < least) | (distances[k] > LIMIT(MAX)));
    }
    for (int k = 0; out_of_range && k < whole; k++) {
        if ((distances[k] < least || distances[k] > LIMIT(MAX)) &&
            (x[k] != 0 || y[k] != 0 || z[k] != 0)) {
            distances[k] = TYPED(ncell_length)((VECTOR){x[k], y[k], z[k]});
        }
    }
}

// Distances come first, because they overrun into the vectors.
static inline void TYPED(measure)(const ncell_rule *rule, const VECTOR *positions, int64_t slot,
                                  const int32_t *slots, int64_t count, REAL *distances,
                                  REAL *vectors) {
    const VECTOR from = positions[slot];
    for (int64_t first = 0; distances && first < count; first += BATCH) {
        TYPED(measure_distances)
        (rule, positions, from, slots + first, (int)ncell_min(BATCH, count - first),
         distances + first);
    }
    // In fewer than three dimensions, each vector overwrites the spare zeros of the last.
    for (int64_t k = 0, dim = rule->points.dim; vectors && k < count; k++, vectors += dim) {
        const VECTOR v = TYPED(vector_to)(positions, from, slots[k]);
        vectors[0] = v.x;
        vectors[1] = v.y;
        vectors[2] = v.z;
    }
}
