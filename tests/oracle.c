// The contract, computed the slow and obvious way.
#include "oracle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double number_at(const void *base, ptrdiff_t offset, nearcell_precision precision) {
    float narrow = 0;
    double wide = 0;
    if (precision == NEARCELL_FLOAT) {
        memcpy(&narrow, (const char *)base + offset, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, (const char *)base + offset, sizeof wide);
    return wide;
}

// Rounds to the 24 bits of a float, keeping double's range. Double holds more than twice those
// bits, so rounding its result again is the same as rounding once.
static double round_24(double x) {
    int exponent = 0;
    const double fraction = frexp(x, &exponent);
    return ldexp((float)fraction, exponent);
}

// The distance is the result times 2^*exponent.
static double distance_of(const double v[3], nearcell_precision precision, int *exponent) {
    *exponent = 0;
    if (precision == NEARCELL_FLOAT) {
        const double xy = round_24(round_24(v[0] * v[0]) + round_24(v[1] * v[1]));
        return round_24(sqrt(round_24(xy + round_24(v[2] * v[2]))));
    }
    const double largest = fmax(fabs(v[0]), fmax(fabs(v[1]), fabs(v[2])));
    *exponent = largest > 0 ? ilogb(largest) : 0;
    const double x = scalbn(v[0], -*exponent);
    const double y = scalbn(v[1], -*exponent);
    const double z = scalbn(v[2], -*exponent);
    return sqrt((x * x + y * y) + z * z);
}

// The least number of the precision that is not below the distance.
static double reported(double distance, int exponent, nearcell_precision precision) {
    if (precision == NEARCELL_FLOAT) {
        const float held = (float)distance;
        return held < distance ? nextafterf(held, INFINITY) : held;
    }
    const double held = scalbn(distance, exponent);
    return scalbn(held, -exponent) < distance ? nextafter(held, INFINITY) : held;
}

static int by_distance(const void *a, const void *b) {
    const oracle_entry *p = a;
    const oracle_entry *q = b;
    return p->distance != q->distance ? (p->distance < q->distance ? -1 : 1) : p->index - q->index;
}

static int by_index(const void *a, const void *b) {
    return ((const oracle_entry *)a)->index - ((const oracle_entry *)b)->index;
}

static double rounded(double x, nearcell_precision precision) {
    return precision == NEARCELL_FLOAT ? (float)x : x;
}

typedef struct asking {
    const nearcell_points *points, *targets;
    const nearcell_options *options;
    const nearcell_labels *labels; // of the targets
    int32_t point, system;
    double box[3][3];   // rounded; 0 on an open axis
    double duals[3][3]; // likewise
    bool periodic;
    oracle_row *row;
} asking;

// By Gram and Schmidt: a vector's dual is its part at right angles to the others, over its square.
static void find_dual(asking *a, int axis, int exponent) {
    double v[3][3];
    double square[3] = {};
    for (int k = 0; k < 3; k++) {
        for (int c = 0; c < 3; c++) {
            v[k][c] = ldexp(a->box[(axis + 1 + k) % 3][c], -exponent);
        }
        for (int before = 0; before < k; before++) {
            const double along =
                v[k][0] * v[before][0] + v[k][1] * v[before][1] + v[k][2] * v[before][2];
            for (int c = 0; c < 3 && square[before] > 0; c++) {
                v[k][c] -= along / square[before] * v[before][c];
            }
        }
        square[k] = v[k][0] * v[k][0] + v[k][1] * v[k][1] + v[k][2] * v[k][2];
    }
    for (int c = 0; c < 3 && square[2] > 0; c++) {
        a->duals[axis][c] = ldexp(v[2][c] / square[2], -exponent);
    }
}

static double read_box(asking *a) {
    const nearcell_box *box = a->options->boxes ? &a->options->boxes[a->system] : nullptr;
    double largest = 0;
    for (int k = 0; box && k < a->points->dim; k++) {
        for (int c = 0; box->periodic[k] && c < a->points->dim; c++) {
            a->box[k][c] = rounded(box->vectors[k][c], a->points->precision);
            largest = fmax(largest, fabs(a->box[k][c]));
        }
    }
    a->periodic = largest > 0;
    for (int k = 0; a->periodic && k < 3; k++) {
        find_dual(a, k, ilogb(largest));
    }
    return largest;
}

static double radius_between(const asking *a, int32_t other) {
    const nearcell_options *o = a->options;
    const nearcell_precision precision = a->points->precision;
    const ptrdiff_t size = precision == NEARCELL_FLOAT ? sizeof(float) : sizeof(double);
    if (o->cutoffs) {
        return rounded(
            o->cutoffs[o->labels.types[a->point] * o->type_count + a->labels->types[other]],
            precision);
    }
    if (!o->labels.radii) {
        return rounded(o->radius, precision);
    }
    const double own = number_at(o->labels.radii, a->point * size, precision);
    if (o->rule == NEARCELL_RULE_QUERY) {
        return own;
    }
    const double theirs = number_at(a->labels->radii, other * size, precision);
    return o->rule == NEARCELL_RULE_MAX ? fmax(own, theirs) : rounded(own + theirs, precision);
}

static void try_image(const asking *a, oracle_entry entry, double radius) {
    const nearcell_options *o = a->options;
    const nearcell_precision p = a->points->precision;
    const int32_t *s = entry.shift;
    const int32_t leading = s[0] ? s[0] : s[1] ? s[1] : s[2];
    if (!o->targets && entry.index == a->point && (o->half ? leading <= 0 : leading == 0)) {
        return;
    }
    for (int c = 0; c < 3; c++) {
        const double two =
            rounded(rounded(s[0] * a->box[0][c], p) + rounded(s[1] * a->box[1][c], p), p);
        entry.vector[c] =
            rounded(entry.vector[c] + rounded(two + rounded(s[2] * a->box[2][c], p), p), p);
        if (fabs(entry.vector[c]) / 2 > radius) {
            return;
        }
    }
    int exponent = 0;
    const double distance = distance_of(entry.vector, p, &exponent);
    const double limit = scalbn(radius, -exponent);
    entry.distance = reported(distance, exponent, p);
    if ((o->strict ? distance < limit : distance <= limit) &&
        (distance > 0 || !o->exclude_coincident)) {
        oracle_row *row = a->row;
        if (row->found == row->capacity) {
            row->capacity = 2 * row->capacity + 64;
            oracle_entry *grown = realloc(row->entries, (size_t)row->capacity * sizeof entry);
            if (!grown) {
                abort();
            }
            row->entries = grown;
        }
        row->entries[row->found++] = entry;
    }
}

static void try_images(const asking *a, int32_t other, double radius) {
    const nearcell_precision p = a->points->precision;
    oracle_entry entry = {.index = other};
    for (int c = 0; c < a->points->dim; c++) {
        entry.vector[c] =
            rounded(number_at(a->targets->axis[c], other * a->targets->stride, p) -
                        number_at(a->points->axis[c], a->point * a->points->stride, p),
                    p);
    }
    int32_t low[3] = {};
    int32_t high[3] = {};
    for (int k = 0; a->periodic && k < 3; k++) {
        const double *dual = a->duals[k];
        const double middle =
            -(dual[0] * entry.vector[0] + dual[1] * entry.vector[1] + dual[2] * entry.vector[2]);
        const double thinness = hypot(hypot(dual[0], dual[1]), dual[2]);
        const double spread = thinness > 0 ? radius * thinness + 0.3 : 0;
        low[k] = (int32_t)ceil(middle - spread);
        high[k] = (int32_t)floor(middle + spread);
    }
    for (entry.shift[0] = low[0]; entry.shift[0] <= high[0]; entry.shift[0]++) {
        for (entry.shift[1] = low[1]; entry.shift[1] <= high[1]; entry.shift[1]++) {
            for (entry.shift[2] = low[2]; entry.shift[2] <= high[2]; entry.shift[2]++) {
                try_image(a, entry, radius);
            }
        }
    }
}

// Returns the number of points in the system.
static int32_t try_points(const asking *a, double reach) {
    int32_t members = 0;
    a->row->found = 0;
    for (int32_t other = a->options->half ? a->point : 0; other < a->targets->count; other++) {
        if (!a->labels->batch || a->labels->batch[other] == a->system) {
            try_images(a, other, fmin(radius_between(a, other), reach));
            members++;
        }
    }
    return members;
}

void oracle_find(const nearcell_points *points, const nearcell_options *o, int32_t point,
                 oracle_row *row) {
    asking a = {points,    o->targets ? o->targets : points,
                o,         o->targets ? &o->target_labels : &o->labels,
                point,     o->labels.batch ? o->labels.batch[point] : 0,
                .row = row};
    const double side = read_box(&a);
    // The nearest images are looked for ever further out.
    double reach = o->nearest && a.periodic ? side / 64 : INFINITY;
    while (try_points(&a, reach) && row->found < o->nearest && reach < 2 * o->radius) {
        reach *= 1.5;
    }
    row->count = o->nearest && row->found > o->nearest ? o->nearest : row->found;
    if (row->found && (o->sort == NEARCELL_SORT_DISTANCE || o->nearest)) {
        qsort(row->entries, (size_t)row->found, sizeof *row->entries, by_distance);
    }
}

static bool matches(const nearcell_points *points, const oracle_entry *entry, nearcell_row row,
                    ptrdiff_t k) {
    const nearcell_precision precision = points->precision;
    const ptrdiff_t size = precision == NEARCELL_FLOAT ? sizeof(float) : sizeof(double);
    bool same = !row.distances || number_at(row.distances, k * size, precision) == entry->distance;
    for (int axis = 0; axis < points->dim; axis++) {
        const ptrdiff_t at = k * points->dim + axis;
        same =
            same && (!row.shifts || row.shifts[at] == entry->shift[axis]) &&
            (!row.vectors || number_at(row.vectors, at * size, precision) == entry->vector[axis]);
    }
    return same;
}

// Each entry must use up one of the oracle's. Images of one point that tie may come in any order.
static const char *match_entries(const nearcell_points *points, oracle_row *expected,
                                 nearcell_row row, const double *distances) {
    oracle_entry *end = expected->entries + expected->found;
    qsort(expected->entries, (size_t)expected->found, sizeof *end, by_index);
    for (int32_t k = 0; k < row.count; k++) {
        oracle_entry *entry = bsearch(&(oracle_entry){.index = row.indices[k]}, expected->entries,
                                      (size_t)expected->found, sizeof *end, by_index);
        while (entry && entry > expected->entries && entry[-1].index == entry->index) {
            entry--;
        }
        while (entry && (entry->distance < 0 || !matches(points, entry, row, k) ||
                         (distances && entry->distance != distances[k]))) {
            entry = entry + 1 < end && entry[1].index == entry->index ? entry + 1 : nullptr;
        }
        if (!entry) {
            return "a duplicate, or a wrong index, distance, vector or shift";
        }
        entry->distance = -1;
    }
    return nullptr;
}

const char *oracle_compare(const nearcell_points *points, const nearcell_options *options,
                           oracle_row *expected, nearcell_row row) {
    if (row.count != expected->count) {
        return "a wrong count";
    }
    if ((row.distances != nullptr) != options->distances ||
        (row.vectors != nullptr) != options->vectors ||
        (options->shifts != NEARCELL_SHIFTS_IF_NEEDED &&
         (row.shifts != nullptr) != (options->shifts == NEARCELL_SHIFTS_YES))) {
        return "distances, vectors or shifts that do not match the options";
    }
    const bool nearest_first = options->sort == NEARCELL_SORT_DISTANCE || options->nearest;
    double *distances = calloc((size_t)row.count + 1, sizeof *distances);
    const char *fault = distances ? nullptr : "no memory for the test";
    for (int32_t k = 0; !fault && (options->sort || nearest_first) && k < row.count; k++) {
        fault = row.indices[k] == expected->entries[k].index ? nullptr : "a misplaced index";
        distances[k] = expected->entries[k].distance;
    }
    if (!fault && row.count) {
        fault = match_entries(points, expected, row, nearest_first ? distances : nullptr);
    }
    free(distances);
    return fault;
}
