// The geometry of single shapes.
#include "heat/geometry/shape.h"
#include "heat/geometry/mesh.h"

ncell_shape ncell_make_shape(nearcell_shape_kind kind, int dim, ncell_vector start,
                             ncell_vector end, double radius) {
    ncell_shape shape = {.kind = kind, .dim = dim, .start = start, .end = end, .radius = radius};
    if (kind == NEARCELL_SPHERE) {
        shape.end = start;
    } else if (kind == NEARCELL_CYLINDER) {
        shape.length = ncell_length(ncell_minus(end, start));
        for (int axis = 0; axis < 3 && shape.length > 0; axis++) {
            shape.axis.at[axis] = (end.at[axis] - start.at[axis]) / shape.length;
        }
    }
    for (int axis = 0; axis < dim; axis++) {
        const double cosine = shape.axis.at[axis];
        const double girth =
            kind == NEARCELL_BOX ? 0 : radius * sqrt(ncell_most(1 - cosine * cosine, 0));
        shape.bounds.low.at[axis] = ncell_least(start.at[axis], shape.end.at[axis]) - girth;
        shape.bounds.high.at[axis] = ncell_most(start.at[axis], shape.end.at[axis]) + girth;
    }
    return kind == NEARCELL_SPHERE && dim == 1
               ? ncell_make_shape(NEARCELL_BOX, dim, shape.bounds.low, shape.bounds.high, 0)
               : shape;
}

ncell_shape ncell_shape_of_mesh(const ncell_mesh *mesh) {
    return (ncell_shape){.kind = NEARCELL_MESH, .dim = 3, .bounds = mesh->bounds, .mesh = mesh};
}

ncell_shape ncell_move_shape(ncell_shape shape, ncell_vector shift) {
    shape.start = ncell_plus(shape.start, shift);
    shape.end = ncell_plus(shape.end, shift);
    shape.bounds =
        (ncell_region){ncell_plus(shape.bounds.low, shift), ncell_plus(shape.bounds.high, shift)};
    return shape.mesh
               ? shape
               : ncell_make_shape(shape.kind, shape.dim, shape.start, shape.end, shape.radius);
}

double ncell_shape_volume(const ncell_shape *shape) {
    if (shape->mesh) {
        return shape->mesh->volume;
    }
    if (shape->kind == NEARCELL_BOX) {
        double volume = 1;
        for (int axis = 0; axis < shape->dim; axis++) {
            volume *= shape->end.at[axis] - shape->start.at[axis];
        }
        return volume;
    }
    const double disc = M_PI * shape->radius * shape->radius;
    return shape->kind == NEARCELL_CYLINDER ? disc * shape->length
           : shape->dim == 2                ? disc
                                            : disc * shape->radius * 4 / 3;
}

// Without its part along a cylinder's axis. A sphere's axis is 0.
static ncell_vector across(const ncell_shape *shape, ncell_vector vector) {
    return ncell_along(vector, -ncell_dot(vector, shape->axis), shape->axis);
}

int ncell_shape_faces(const ncell_shape *shape, ncell_vector position,
                      ncell_face faces[NCELL_MOST_FACES]) {
    const ncell_vector offset = ncell_minus(position, shape->start);
    int count = 0;
    if (shape->kind == NEARCELL_BOX) {
        for (int axis = 0; axis < shape->dim; axis++) {
            faces[count++] = (ncell_face){ncell_axis_vector(axis, -1), offset.at[axis], 0};
            faces[count++] = (ncell_face){ncell_axis_vector(axis, 1),
                                          shape->end.at[axis] - position.at[axis], 0};
        }
        return count;
    }
    const ncell_vector outward = across(shape, offset);
    const double distance = ncell_length(outward);
    faces[count++] =
        (ncell_face){ncell_times(distance > 0 ? 1 / distance : 0, outward),
                     shape->radius - distance, shape->kind == NEARCELL_SPHERE ? shape->dim - 1 : 1};
    if (shape->kind == NEARCELL_CYLINDER) {
        const double height = ncell_dot(offset, shape->axis);
        faces[count++] = (ncell_face){ncell_times(-1, shape->axis), height, 0};
        faces[count++] = (ncell_face){shape->axis, shape->length - height, 0};
    }
    return count;
}

bool ncell_shape_holds(const ncell_shape *shape, ncell_vector position) {
    return shape->mesh ? ncell_winding_at(shape->mesh, ncell_minus(position, shape->start)) != 0
                       : ncell_shape_depth(shape, position) >= 0;
}

double ncell_shape_depth(const ncell_shape *shape, ncell_vector position) {
    if (shape->mesh) {
        return ncell_mesh_depth(shape->mesh, ncell_minus(position, shape->start));
    }
    ncell_face faces[NCELL_MOST_FACES];
    double depth = INFINITY;
    for (int k = ncell_shape_faces(shape, position, faces) - 1; k >= 0; k--) {
        depth = ncell_least(depth, faces[k].depth);
    }
    return depth;
}

static const ncell_interval nowhere = {INFINITY, -INFINITY};

static ncell_interval narrow(ncell_interval interval, double a, double b) {
    return (ncell_interval){ncell_most(interval.low, ncell_least(a, b)),
                            ncell_least(interval.high, ncell_most(a, b))};
}

// Keeps the t for which from + t * step is between low and high.
static ncell_interval clip_slab(ncell_interval interval, double from, double step, double low,
                                double high) {
    if (step == 0) {
        return from >= low && from <= high ? interval : nowhere;
    }
    return narrow(interval, (low - from) / step, (high - from) / step);
}

ncell_interval ncell_shape_clip(const ncell_shape *shape, ncell_vector from, ncell_vector step,
                                double margin) {
    ncell_interval interval = {-INFINITY, INFINITY};
    if (shape->kind == NEARCELL_BOX) {
        for (int axis = 0; axis < shape->dim; axis++) {
            interval = clip_slab(interval, from.at[axis], step.at[axis],
                                 shape->start.at[axis] - margin, shape->end.at[axis] + margin);
        }
        return interval;
    }
    const ncell_vector offset = ncell_minus(from, shape->start);
    if (shape->kind == NEARCELL_CYLINDER) {
        interval = clip_slab(interval, ncell_dot(offset, shape->axis), ncell_dot(step, shape->axis),
                             -margin, shape->length + margin);
    }
    // By way of the nearest approach, which does not cancel as the quadratic formula would.
    const ncell_vector start = across(shape, offset);
    const ncell_vector drift = across(shape, step);
    const double speed = ncell_dot(drift, drift);
    const double middle = speed > 0 ? -ncell_dot(start, drift) / speed : 0;
    const ncell_vector nearest = ncell_along(start, middle, drift);
    const double radius = shape->radius + margin;
    const double room = radius * radius - ncell_dot(nearest, nearest);
    if (room <= 0 || speed == 0) {
        return room <= 0 ? nowhere : interval;
    }
    return narrow(interval, middle - sqrt(room / speed), middle + sqrt(room / speed));
}

ncell_stretch ncell_shape_stretch(const ncell_shape *shape, ncell_segment segment, double t) {
    if (shape->mesh) {
        segment.from = ncell_minus(segment.from, shape->start);
        return ncell_mesh_stretch(shape->mesh, segment, t);
    }
    const ncell_interval inside = ncell_shape_clip(shape, segment.from, segment.step, 0);
    if (inside.low <= t && t < inside.high) {
        return (ncell_stretch){true, inside.high};
    }
    return (ncell_stretch){false, t < inside.low && inside.low < inside.high ? inside.low : 1};
}

ncell_vector ncell_shape_normal(const ncell_shape *shape, ncell_segment segment, double t) {
    if (shape->mesh) {
        segment.from = ncell_minus(segment.from, shape->start);
        return ncell_mesh_hit(shape->mesh, segment, t).normal;
    }
    ncell_face faces[NCELL_MOST_FACES];
    const int count = ncell_shape_faces(shape, ncell_along(segment.from, t, segment.step), faces);
    ncell_vector normal = {};
    double nearest = INFINITY; // along the segment, which rules out the faces that it runs beside
    for (int k = 0; k < count; k++) {
        const double way =
            (fabs(faces[k].depth) + 0x1p-30) / fabs(ncell_dot(faces[k].normal, segment.step));
        normal = way < nearest ? faces[k].normal : normal;
        nearest = ncell_least(way, nearest);
    }
    return normal;
}
