// The one definition of distance, and of which points are neighbours (docs/contract.md).
#ifndef NCELL_SEARCH_DISTANCE_H
#define NCELL_SEARCH_DISTANCE_H

#include "base/points.h"
#include "nearcell/search.h"

#include <float.h>
#include <math.h>

typedef struct ncell_rule {
    nearcell_points points;
    double radius; // rounded to the points' precision
    // Powers of two whose product brings the radius near 1, where squares stay in range. There are
    // two because that product may itself be out of range.
    double scale[2], unscale[2];
    double limit; // the largest scaled square that passes
    bool half, exclude_coincident;
} ncell_rule;

#define NCELL_TEMPLATE "search/distance.inl"
#include "search/both_precisions.inl"

static inline ncell_rule ncell_make_rule(const nearcell_points *points, double radius,
                                         const nearcell_options *options) {
    int exponent = 0;
    const double scaled = frexp(radius, &exponent);
    const double scale[2] = {ldexp(1, -exponent / 2), ldexp(1, exponent / 2 - exponent)};
    return (ncell_rule){
        .points = *points,
        .radius = radius,
        .scale = {scale[0], scale[1]},
        .unscale = {1 / scale[0], 1 / scale[1]},
        .limit = points->precision == NEARCELL_FLOAT
                     ? ncell_limit_float((float)scaled, options->strict)
                     : ncell_limit_double(scaled, options->strict),
        .half = options->half,
        .exclude_coincident = options->exclude_coincident,
    };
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

// For distinct points i and j.
static inline bool ncell_are_neighbors(const ncell_rule *rule, int32_t i, int32_t j) {
    return rule->points.precision == NEARCELL_FLOAT ? ncell_are_neighbors_float(rule, i, j)
                                                    : ncell_are_neighbors_double(rule, i, j);
}

#endif
