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

int32_t oracle_row(const nearcell_points *points, const nearcell_options *options, int32_t point,
                   oracle_entry *row) {
    const nearcell_precision precision = points->precision;
    const double radius = precision == NEARCELL_FLOAT ? (float)options->radius : options->radius;
    int32_t count = 0;
    for (int32_t other = options->half ? point : 0; other < points->count; other++) {
        oracle_entry entry = {.index = other};
        bool possible = other != point;
        for (int axis = 0; possible && axis < points->dim; axis++) {
            const double to = number_at(points->axis[axis], other * points->stride, precision);
            const double from = number_at(points->axis[axis], point * points->stride, precision);
            entry.vector[axis] = precision == NEARCELL_FLOAT ? (float)to - (float)from : to - from;
            possible = fabs(entry.vector[axis]) / 2 <= radius;
        }
        if (!possible) {
            continue;
        }
        int exponent = 0;
        const double distance = distance_of(entry.vector, precision, &exponent);
        const double limit = scalbn(radius, -exponent);
        if ((options->strict ? distance < limit : distance <= limit) &&
            (distance > 0 || !options->exclude_coincident)) {
            entry.distance = reported(distance, exponent, precision);
            row[count++] = entry;
        }
    }
    if (options->sort == NEARCELL_SORT_DISTANCE) {
        qsort(row, (size_t)count, sizeof *row, by_distance);
    }
    return count;
}

static int by_index(const void *index, const void *entry) {
    return *(const int32_t *)index - ((const oracle_entry *)entry)->index;
}

static const char *compare_entry(const nearcell_points *points, const oracle_entry *entry,
                                 nearcell_row row, ptrdiff_t k) {
    const nearcell_precision precision = points->precision;
    const ptrdiff_t size = precision == NEARCELL_FLOAT ? sizeof(float) : sizeof(double);
    if (!entry || entry->index != row.indices[k]) {
        return "a wrong or misplaced index";
    }
    if (row.distances && number_at(row.distances, k * size, precision) != entry->distance) {
        return "a wrong distance";
    }
    for (int axis = 0; row.vectors && axis < points->dim; axis++) {
        if (number_at(row.vectors, (k * points->dim + axis) * size, precision) !=
            entry->vector[axis]) {
            return "a wrong vector";
        }
    }
    return NULL;
}

const char *oracle_compare(const nearcell_points *points, const nearcell_options *options,
                           const oracle_entry *expected, int32_t count, nearcell_row row) {
    if (row.count != count) {
        return "a wrong count";
    }
    if ((row.distances != NULL) != options->distances ||
        (row.vectors != NULL) != options->vectors) {
        return "distances or vectors that do not match the options";
    }
    bool *seen = calloc((size_t)count + 1, sizeof *seen);
    const char *fault = seen ? NULL : "no memory for the test";
    for (int32_t k = 0; !fault && k < count; k++) {
        const oracle_entry *entry =
            options->sort != NEARCELL_SORT_NONE
                ? &expected[k]
                : bsearch(&row.indices[k], expected, (size_t)count, sizeof *expected, by_index);
        fault = compare_entry(points, entry, row, k);
        if (!fault) {
            fault = seen[entry - expected] ? "a duplicate" : NULL;
            seen[entry - expected] = true;
        }
    }
    free(seen);
    return fault;
}
