// The one definition of distance, and of which points are neighbours (docs/contract.md).
#ifndef NCELL_SEARCH_DISTANCE_H
#define NCELL_SEARCH_DISTANCE_H

#include "base/points.h"
#include "search/box.h"

#include <float.h>
#include <math.h>

typedef struct ncell_rule {
    nearcell_points points;  // that have the rows
    nearcell_points targets; // that are in them: the same, or a second set
    double radius;           // rounded to the points' precision
    // Powers of two whose product brings the radius near 1, where squares stay in range. There are
    // two because that product may itself be out of range.
    double scale[2], unscale[2];
    double limit; // the largest scaled square that passes
    bool half, exclude_coincident;
    const int32_t *priorities; // by point, or NULL
    const ncell_box *box; // for columns in a periodic box, where only the nearest image is in reach
} ncell_rule;

// A half list has each pair in the row of the lower of these.
static inline int32_t ncell_priority(const ncell_rule *rule, int32_t point) {
    return rule->priorities ? rule->priorities[point] : point;
}

#define NCELL_TEMPLATE "search/distance.inl"
#include "base/both_precisions.inl"

// Of any precision: it is stored as three numbers of the points' own.
NCELL_SPECIALISE void ncell_displace(nearcell_precision precision, const double from[3],
                                     const double to[3], const int32_t shift[3],
                                     const double box[3][3], void *vector) {
    if (precision == NEARCELL_FLOAT) {
        *(ncell_vector_float *)vector = ncell_displace_float(from, to, shift, box);
    } else {
        *(ncell_vector_double *)vector = ncell_displace_double(from, to, shift, box);
    }
}

// With no shift. A difference of floats that is taken in double and then rounded is the float one.
NCELL_SPECIALISE void ncell_subtract(nearcell_precision precision, const double from[3],
                                     const double to[3], void *vector) {
    const double v[3] = {to[0] - from[0], to[1] - from[1], to[2] - from[2]};
    if (precision == NEARCELL_FLOAT) {
        *(ncell_vector_float *)vector = ncell_narrow_float(v);
    } else {
        *(ncell_vector_double *)vector = ncell_narrow_double(v);
    }
}

static inline bool ncell_is_within(nearcell_precision precision, const void *vector, double radius,
                                   bool strict, bool exclude_coincident) {
    return precision == NEARCELL_FLOAT
               ? ncell_is_within_float(*(const ncell_vector_float *)vector, radius, strict,
                                       exclude_coincident)
               : ncell_is_within_double(*(const ncell_vector_double *)vector, radius, strict,
                                        exclude_coincident);
}

// Sets the radius and the scales, and returns the radius as scaled.
NCELL_SHARED double ncell_scale_rule(ncell_rule *rule, double radius) {
    int exponent = 0;
    const double scaled = frexp(radius, &exponent);
    rule->radius = radius;
    for (int k = 0; k < 2; k++) {
        rule->scale[k] = ldexp(1.0, k ? exponent / 2 - exponent : -exponent / 2);
        rule->unscale[k] = 1 / rule->scale[k];
    }
    return scaled;
}

NCELL_SHARED void ncell_set_radius(ncell_rule *rule, double radius, nearcell_precision precision,
                                   bool strict) {
    const double scaled = ncell_scale_rule(rule, radius);
    rule->limit = precision == NEARCELL_FLOAT ? ncell_limit_float((float)scaled, strict)
                                              : ncell_limit_double(scaled, strict);
}

static inline ncell_rule ncell_make_rule(const nearcell_points *points, double radius,
                                         const nearcell_options *options) {
    ncell_rule rule = {.points = *points,
                       .targets = options->targets ? *options->targets : *points,
                       .half = options->half,
                       .exclude_coincident = options->exclude_coincident};
    ncell_set_radius(&rule, radius, points->precision, options->strict);
    return rule;
}

// Sets the slots from `first` on to the positions of some points, as three numbers each. With no
// `ids`, slot k gets point k.
static inline void ncell_copy_positions(const nearcell_points *points, const int32_t *ids,
                                        int64_t first, int64_t count, void *positions) {
    for (int64_t k = first; k < first + count; k++) {
        const int32_t point = ids ? ids[k] : (int32_t)k;
        if (points->precision == NEARCELL_FLOAT) {
            ((ncell_vector_float *)positions)[k] = ncell_position_float(points, point);
        } else {
            ((ncell_vector_double *)positions)[k] = ncell_position_double(points, point);
        }
    }
}

// A view of such positions.
static inline nearcell_points ncell_view_positions(const nearcell_points *like,
                                                   const void *positions, int64_t count) {
    const size_t size = ncell_real_size(like->precision);
    const char *x = (const char *)positions;
    return (nearcell_points){
        {x, x + size, x + 2 * size}, (ptrdiff_t)(3 * size), count, like->dim, like->precision};
}

// For point i and target j, which are distinct.
static inline bool ncell_are_neighbors(const ncell_rule *rule, int32_t i, int32_t j) {
    return rule->points.precision == NEARCELL_FLOAT ? ncell_are_neighbors_float(rule, i, j)
                                                    : ncell_are_neighbors_double(rule, i, j);
}

#endif
