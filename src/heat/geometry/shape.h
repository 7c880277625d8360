// Boxes, spheres, cylinders and meshes, measured in spacings. All but meshes are convex.
#ifndef NCELL_HEAT_GEOMETRY_SHAPE_H
#define NCELL_HEAT_GEOMETRY_SHAPE_H

#include "heat/geometry/vector.h"
#include "nearcell/heat.h"

// Surfaces closer than this touch.
#define NCELL_HAIR 0x1p-12

// Rounds away the noise of a change of unit. Equal geometry then gives equal bits, in any unit and
// anywhere on the lattice, which lets rows of links be shared.
static inline double ncell_snap(double length) { return rint(length * 0x1p30) * 0x1p-30; }

typedef struct ncell_region {
    ncell_vector low, high;
} ncell_region;

static inline ncell_region ncell_no_region() {
    return (ncell_region){{{INFINITY, INFINITY, INFINITY}}, {{-INFINITY, -INFINITY, -INFINITY}}};
}

static inline void ncell_enclose(ncell_region *region, ncell_vector point) {
    for (int axis = 0; axis < 3; axis++) {
        region->low.at[axis] = ncell_least(region->low.at[axis], point.at[axis]);
        region->high.at[axis] = ncell_most(region->high.at[axis], point.at[axis]);
    }
}

static inline void ncell_enclose_region(ncell_region *region, ncell_region other) {
    ncell_enclose(region, other.low);
    ncell_enclose(region, other.high);
}

static inline ncell_region ncell_region_about(ncell_vector centre, double radius) {
    const ncell_vector corner = {{radius, radius, radius}};
    return (ncell_region){ncell_minus(centre, corner), ncell_plus(centre, corner)};
}

static inline double ncell_distance_to(ncell_region region, ncell_vector point) {
    for (int axis = 0; axis < 3; axis++) {
        const double at = point.at[axis];
        point.at[axis] =
            ncell_most(ncell_most(region.low.at[axis] - at, at - region.high.at[axis]), 0);
    }
    return ncell_length(point);
}

typedef struct ncell_shape {
    nearcell_shape_kind kind;
    int dim;
    ncell_vector start, end;
    double radius;
    ncell_vector axis; // a cylinder's, of unit length
    double length;
    ncell_region bounds;
    const struct ncell_mesh *mesh; // moved by `start`
} ncell_shape;

ncell_shape ncell_make_shape(nearcell_shape_kind kind, int dim, ncell_vector start,
                             ncell_vector end, double radius);

ncell_shape ncell_shape_of_mesh(const struct ncell_mesh *mesh);
ncell_shape ncell_move_shape(ncell_shape shape, ncell_vector shift);

double ncell_shape_volume(const ncell_shape *shape);
bool ncell_shape_holds(const ncell_shape *shape, ncell_vector position);

// The tangent plane of one face, at the point of it that is nearest to some position.
typedef struct ncell_face {
    ncell_vector normal; // outward
    double depth;        // of the position; negative if it is outside
    int bends;           // in how many directions the face is curved
} ncell_face;

constexpr int NCELL_MOST_FACES = 6;

// Of a convex shape.
int ncell_shape_faces(const ncell_shape *shape, ncell_vector position,
                      ncell_face faces[NCELL_MOST_FACES]);

// The least depth below any face. A mesh's is rough, as ncell_mesh_depth says.
double ncell_shape_depth(const ncell_shape *shape, ncell_vector position);

typedef struct ncell_interval {
    double low, high; // empty unless low < high
} ncell_interval;

// The values of t for which from + t * step is in a convex shape, after it has grown by `margin`.
ncell_interval ncell_shape_clip(const ncell_shape *shape, ncell_vector from, ncell_vector step,
                                double margin);

typedef struct ncell_stretch {
    bool inside;
    double end; // may be past 1
} ncell_stretch;

// Whether a segment is in the shape just after `t`, and for how long at least that holds.
ncell_stretch ncell_shape_stretch(const ncell_shape *shape, ncell_segment segment, double t);

// Of the surface that a segment crosses at about `t`.
ncell_vector ncell_shape_normal(const ncell_shape *shape, ncell_segment segment, double t);

#endif
