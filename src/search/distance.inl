// The distance rule in one precision.

typedef struct TYPED(ncell_vector) {
    REAL x, y, z;
} TYPED(ncell_vector);

static inline VECTOR TYPED(ncell_position)(const nearcell_points *points, int32_t point) {
    VECTOR position = {0, 0, 0};
    memcpy(&position.x, ncell_address(points, 0, point), sizeof(REAL));
    if (points->dim > 1) {
        memcpy(&position.y, ncell_address(points, 1, point), sizeof(REAL));
    }
    if (points->dim > 2) {
        memcpy(&position.z, ncell_address(points, 2, point), sizeof(REAL));
    }
    return position;
}

static inline VECTOR TYPED(ncell_between)(VECTOR from, VECTOR to) {
    return (VECTOR){to.x - from.x, to.y - from.y, to.z - from.z};
}

static inline VECTOR TYPED(ncell_times)(VECTOR v, REAL first, REAL second) {
    return (VECTOR){v.x * first * second, v.y * first * second, v.z * first * second};
}

// Each operation is rounded: the build sets -ffp-contract=off.
static inline REAL TYPED(ncell_square)(VECTOR v) { return (v.x * v.x + v.y * v.y) + v.z * v.z; }

// The largest square whose rounded root is within the radius, so that a test needs no root.
static inline REAL TYPED(ncell_limit)(REAL radius, bool strict) {
    const REAL longest = strict ? MATH(nextafter)(radius, 0) : radius;
    REAL square = longest * longest * (1 + 4 * LIMIT(EPSILON));
    while (MATH(sqrt)(square) > longest) {
        square = MATH(nextafter)(square, 0);
    }
    return square;
}

static inline bool TYPED(ncell_are_neighbors)(const ncell_rule *rule, int32_t i, int32_t j) {
    const VECTOR v = TYPED(ncell_between)(TYPED(ncell_position)(&rule->points, i),
                                          TYPED(ncell_position)(&rule->points, j));
    if (rule->exclude_coincident && v.x == 0 && v.y == 0 && v.z == 0) {
        return false;
    }
    const VECTOR scaled = TYPED(ncell_times)(v, (REAL)rule->scale[0], (REAL)rule->scale[1]);
    return TYPED(ncell_square)(scaled) <= (REAL)rule->limit;
}

// The length of any vector, as if the exponent had no bounds. A result too small to be held
// exactly is rounded up, so that as a radius it finds its pair again.
static inline REAL TYPED(ncell_length)(VECTOR v) {
    int exponent = 0;
    MATH(frexp)
    (MATH(fmax)(MATH(fabs)(v.x), MATH(fmax)(MATH(fabs)(v.y), MATH(fabs)(v.z))), &exponent);
    const VECTOR scaled = {MATH(ldexp)(v.x, -exponent), MATH(ldexp)(v.y, -exponent),
                           MATH(ldexp)(v.z, -exponent)};
    const REAL root = MATH(sqrt)(TYPED(ncell_square)(scaled));
    const REAL length = MATH(ldexp)(root, exponent);
    return MATH(ldexp)(length, -exponent) < root ? MATH(nextafter)(length, 1) : length;
}
