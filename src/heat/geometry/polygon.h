// The parts into which upright planes cut a triangle.
#ifndef NCELL_HEAT_GEOMETRY_POLYGON_H
#define NCELL_HEAT_GEOMETRY_POLYGON_H

#include "heat/geometry/shape.h"

// A triangle in a box has at most 9; rounding may add more.
constexpr int NCELL_MOST_CORNERS = 12;

typedef struct ncell_polygon {
    int count;
    ncell_vector corners[NCELL_MOST_CORNERS];
} ncell_polygon;

static inline ncell_interval ncell_polygon_extent(const ncell_polygon *polygon, int axis) {
    ncell_interval extent = {INFINITY, -INFINITY};
    for (int k = 0; k < polygon->count; k++) {
        extent.low = ncell_least(extent.low, polygon->corners[k].at[axis]);
        extent.high = ncell_most(extent.high, polygon->corners[k].at[axis]);
    }
    return extent;
}

static inline void ncell_add_corner(ncell_polygon *polygon, ncell_vector corner) {
    if (polygon->count < NCELL_MOST_CORNERS) {
        polygon->corners[polygon->count++] = corner;
    }
}

// The part from `low` up to but not including `high`, on an axis.
static inline void ncell_slice(const ncell_polygon *whole, int axis, double low, double high,
                               ncell_polygon *part) {
    bool below = false;
    part->count = 0;
    for (int k = 0, before = whole->count - 1; k < whole->count; before = k++) {
        const ncell_vector a = whole->corners[before];
        const ncell_vector b = whole->corners[k];
        const double from = a.at[axis];
        const double to = b.at[axis];
        const double planes[2] = {from < to ? low : high, from < to ? high : low};
        for (int side = 0; side < 2; side++) {
            if ((from - planes[side]) * (to - planes[side]) < 0) {
                ncell_vector cut =
                    ncell_along(a, (planes[side] - from) / (to - from), ncell_minus(b, a));
                cut.at[axis] = planes[side];
                ncell_add_corner(part, cut);
            }
        }
        if (to >= low && to <= high) {
            ncell_add_corner(part, b);
        }
        below = below || to < high;
    }
    part->count = below ? part->count : 0;
}

typedef struct ncell_scrap {
    double area;
    ncell_vector centroid;
} ncell_scrap;

// `normal` is that of the polygon's plane, either way.
static inline ncell_scrap ncell_measure(const ncell_polygon *polygon, ncell_vector normal) {
    double area = 0;
    ncell_vector moment = {};
    for (int k = 2; k < polygon->count; k++) {
        const ncell_vector u = ncell_minus(polygon->corners[k - 1], polygon->corners[0]);
        const ncell_vector v = ncell_minus(polygon->corners[k], polygon->corners[0]);
        const double part = fabs(ncell_dot(ncell_cross(u, v), normal)) / 2;
        area += part;
        moment = ncell_along(moment, part, ncell_plus(u, v));
    }
    return area > 0 ? (ncell_scrap){area, ncell_along(polygon->corners[0], 1 / (3 * area), moment)}
                    : (ncell_scrap){};
}

#endif
