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

NCELL_SHARED VECTOR TYPED(ncell_between)(VECTOR from, VECTOR to) {
    return (VECTOR){to.x - from.x, to.y - from.y, to.z - from.z};
}

NCELL_SHARED VECTOR TYPED(ncell_times)(VECTOR v, REAL first, REAL second) {
    return (VECTOR){v.x * first * second, v.y * first * second, v.z * first * second};
}

// Each operation is rounded: the build sets -ffp-contract=off.
NCELL_SHARED REAL TYPED(ncell_square)(VECTOR v) { return (v.x * v.x + v.y * v.y) + v.z * v.z; }

// The largest square whose rounded root is within the radius, so that a test needs no root.
NCELL_SHARED REAL TYPED(ncell_limit)(REAL radius, bool strict) {
    const REAL longest = strict ? MATH(nextafter)(radius, (REAL)0) : radius;
    REAL square = longest * longest * (1 + 4 * LIMIT(EPSILON));
    while (MATH(sqrt)(square) > longest) {
        square = MATH(nextafter)(square, (REAL)0);
    }
    return square;
}

// shift @ box, for a box whose vectors are `cell`.
NCELL_SHARED VECTOR TYPED(ncell_shift_vector)(const int32_t shift[3], const VECTOR cell[3]) {
    const REAL s[3] = {(REAL)shift[0], (REAL)shift[1], (REAL)shift[2]};
    return (VECTOR){(s[0] * cell[0].x + s[1] * cell[1].x) + s[2] * cell[2].x,
                    (s[0] * cell[0].y + s[1] * cell[1].y) + s[2] * cell[2].y,
                    (s[0] * cell[0].z + s[1] * cell[1].z) + s[2] * cell[2].z};
}

NCELL_SHARED VECTOR TYPED(ncell_to_image)(VECTOR from, VECTOR to, VECTOR offset) {
    const VECTOR v = TYPED(ncell_between)(from, to);
    return (VECTOR){v.x + offset.x, v.y + offset.y, v.z + offset.z};
}

NCELL_SHARED VECTOR TYPED(ncell_narrow)(const double v[3]) {
    return (VECTOR){(REAL)v[0], (REAL)v[1], (REAL)v[2]};
}

// From one position to an image of another, in a box whose vectors have this precision.
static inline VECTOR TYPED(ncell_displace)(const double from[3], const double to[3],
                                           const int32_t shift[3], const double box[3][3]) {
    const VECTOR cell[3] = {TYPED(ncell_narrow)(box[0]), TYPED(ncell_narrow)(box[1]),
                            TYPED(ncell_narrow)(box[2])};
    return TYPED(ncell_to_image)(TYPED(ncell_narrow)(from), TYPED(ncell_narrow)(to),
                                 TYPED(ncell_shift_vector)(shift, cell));
}

NCELL_SHARED bool TYPED(ncell_is_zero)(VECTOR v) { return v.x == 0 && v.y == 0 && v.z == 0; }

// With a rule's scales and limit.
NCELL_SHARED bool TYPED(ncell_passes)(VECTOR v, REAL first, REAL second, REAL limit) {
    return TYPED(ncell_square)(TYPED(ncell_times)(v, first, second)) <= limit;
}

static inline bool TYPED(ncell_are_neighbors)(const ncell_rule *rule, int32_t i, int32_t j) {
    const VECTOR from = TYPED(ncell_position)(&rule->points, i);
    const VECTOR to = TYPED(ncell_position)(&rule->targets, j);
    VECTOR v = TYPED(ncell_between)(from, to);
    if (rule->box) {
        const double ends[2][3] = {{from.x, from.y, from.z}, {to.x, to.y, to.z}};
        int32_t shift[3];
        ncell_nearest_shift(rule->box, ends[0], ends[1], shift);
        v = TYPED(ncell_displace)(ends[0], ends[1], shift, rule->box->given);
    }
    return !(rule->exclude_coincident && TYPED(ncell_is_zero)(v)) &&
           TYPED(ncell_passes)(v, (REAL)rule->scale[0], (REAL)rule->scale[1], (REAL)rule->limit);
}

// The length of any vector, as if the exponent had no bounds. A result too small to be held
// exactly is rounded up, so that as a radius it finds its pair again.
NCELL_SHARED REAL TYPED(ncell_length)(VECTOR v) {
    int exponent = 0;
    MATH(frexp)(MATH(fmax)(MATH(fabs)(v.x), MATH(fmax)(MATH(fabs)(v.y), MATH(fabs)(v.z))),
                &exponent);
    const VECTOR scaled = {MATH(ldexp)(v.x, -exponent), MATH(ldexp)(v.y, -exponent),
                           MATH(ldexp)(v.z, -exponent)};
    const REAL root = MATH(sqrt)(TYPED(ncell_square)(scaled));
    const REAL length = MATH(ldexp)(root, exponent);
    return MATH(ldexp)(length, -exponent) < root ? MATH(nextafter)(length, (REAL)1) : length;
}

// The same, and quicker where the square is in range.
NCELL_SHARED REAL TYPED(ncell_distance)(VECTOR v) {
    const REAL square = TYPED(ncell_square)(v);
    const bool in_range =
        square > LIMIT(MIN) / (LIMIT(EPSILON) * LIMIT(EPSILON) * LIMIT(EPSILON)) &&
        square <= LIMIT(MAX);
    return __builtin_expect(in_range, 1) ? MATH(sqrt)(square) : TYPED(ncell_length)(v);
}

// The same test as ncell_are_neighbors, for a radius that only this pair has.
NCELL_SHARED bool TYPED(ncell_is_within)(VECTOR v, double radius, bool strict,
                                         bool exclude_coincident) {
    // A subnormal length is rounded up, perhaps onto the radius, which a strict test would notice.
    if (radius < LIMIT(MIN)) {
        v = TYPED(ncell_times)(v, 1 / LIMIT(EPSILON), 1);
        radius /= LIMIT(EPSILON);
    }
    const REAL distance = TYPED(ncell_distance)(v);
    return (strict ? distance < radius : distance <= radius) &&
           !(exclude_coincident && distance == 0);
}
