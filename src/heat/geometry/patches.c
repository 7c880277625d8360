// Cuts the exposed surface of a solid into patches. A shape's patches add up to its exact area.
#include "heat/geometry/patches.h"
#include "base/status.h"

// Patches to a spacing, on curved shapes.
static constexpr double FINENESS = 4.0;

// Where faces coincide, the one of the latest piece counts.
static bool is_hidden(const ncell_tour *t, ncell_vector inside, ncell_vector outside) {
    const ptrdiff_t own = t->piece - t->solid->pieces;
    for (ncell_nearby near = ncell_pieces_near(t->solid, inside);
         near.begin != near.end && own < *near.begin; near.begin++) {
        const ncell_shape *later = &t->solid->pieces[*near.begin].shape;
        if (ncell_shape_holds(later, inside) || ncell_shape_holds(later, outside)) {
            return true;
        }
    }
    return false;
}

nearcell_status ncell_offer_patch(const ncell_tour *t, ncell_vector position, ncell_vector normal,
                                  double area) {
    if (!ncell_borders(t->solid->territory, position, t->solid->margin)) {
        return NEARCELL_OK;
    }
    const ncell_vector inside = ncell_along(position, -t->solid->hair, normal);
    const ncell_vector outside = ncell_along(position, t->solid->hair, normal);
    const ncell_piece *within = ncell_piece_at(t->solid, inside);
    const ncell_piece *beyond = ncell_piece_at(t->solid, outside);
    // A wall on the seam belongs to the end of the range that has its solid.
    if (!within == !beyond || !ncell_is_in_range(t->solid->period, within ? inside : outside) ||
        is_hidden(t, inside, outside)) {
        return NEARCELL_OK;
    }
    const ncell_patch patch = {position, within ? normal : ncell_times(-1, normal), area,
                               (within ? within : beyond)->body, t->piece->body};
    return ncell_across_sliver(t->solid, position, patch.normal) ? NEARCELL_OK
                                                                 : t->visitor(t->context, &patch);
}

// Of a box on one axis, within the periodic range.
static ncell_interval extent_of(const ncell_tour *t, int axis) {
    const ncell_shape *box = &t->piece->shape;
    const double period = t->solid->period.at[axis];
    return period > 0 ? (ncell_interval){ncell_most(box->start.at[axis], 0),
                                         ncell_least(box->end.at[axis], period)}
                      : (ncell_interval){box->start.at[axis], box->end.at[axis]};
}

// The part of a box's face that lies in one cell.
static nearcell_status visit_cell(const ncell_tour *t, ncell_vector centre, int axis, double sign) {
    const ncell_shape *box = &t->piece->shape;
    const int sides[2] = {(axis + 1) % 3, (axis + 2) % 3};
    if (!ncell_borders(t->solid->territory, centre, t->solid->margin + 1)) {
        return NEARCELL_OK;
    }
    ncell_cuts cuts;
    ncell_cut_cell(t->solid, centre, t->parts, &cuts);
    for (int brick = 0; brick < cuts.bricks[sides[0]] * cuts.bricks[sides[1]]; brick++) {
        const int index[2] = {brick % cuts.bricks[sides[0]], brick / cuts.bricks[sides[0]]};
        ncell_vector position = centre;
        double area = 1;
        for (int k = 0; k < 2; k++) {
            const int side = sides[k];
            if (side < box->dim) {
                const ncell_interval extent = extent_of(t, side);
                const double low = ncell_most(cuts.at[side][index[k]], extent.low);
                const double high = ncell_least(cuts.at[side][index[k] + 1], extent.high);
                position.at[side] = (low + high) / 2;
                area *= ncell_most(high - low, 0);
            }
        }
        if (area > 0) {
            NCELL_TRY(ncell_offer_patch(t, position, ncell_axis_vector(axis, sign), area));
        }
    }
    return NEARCELL_OK;
}

static nearcell_status visit_box_face(const ncell_tour *t, int axis, double sign) {
    const ncell_shape *box = &t->piece->shape;
    ncell_vector first = {};
    int64_t cells[3] = {1, 1, 1};
    for (int side = 0; side < box->dim; side++) {
        const ncell_interval extent = extent_of(t, side);
        first.at[side] = floor(extent.low) + 0.5;
        cells[side] = (int64_t)(ceil(extent.high) - floor(extent.low));
    }
    first.at[axis] = sign < 0 ? box->start.at[axis] : box->end.at[axis];
    cells[axis] = 1;
    for (int64_t z = 0; z < cells[2]; z++) {
        for (int64_t y = 0; y < cells[1]; y++) {
            for (int64_t x = 0; x < cells[0]; x++) {
                const ncell_vector steps = {{(double)x, (double)y, (double)z}};
                NCELL_TRY(visit_cell(t, ncell_along(first, 1, steps), axis, sign));
            }
        }
    }
    return NEARCELL_OK;
}

// A band of a surface of revolution.
typedef struct ring {
    double height, radius; // from the shape's start
    double axial, radial;  // the normal
    double area;
} ring;

static int64_t parts_of(double length) { return (int64_t)ceil(length * FINENESS); }

static nearcell_status visit_ring(const ncell_tour *t, ring r) {
    const ncell_shape *shape = &t->piece->shape;
    const ncell_vector axis =
        shape->kind == NEARCELL_CYLINDER ? shape->axis : ncell_axis_vector(2, 1);
    const ncell_vector other = ncell_axis_vector(fabs(axis.at[0]) < 0.7 ? 0 : 1, 1);
    ncell_vector u = ncell_along(other, -ncell_dot(other, axis), axis);
    u = ncell_times(1 / ncell_length(u), u);
    const ncell_vector v = ncell_cross(axis, u);
    const ncell_vector centre = ncell_along(shape->start, r.height, axis);
    for (int k = 0; k < 3; k++) { // a hole may reach far past the solid
        const double girth = r.radius * sqrt(ncell_most(1 - axis.at[k] * axis.at[k], 0)) + 1;
        if (centre.at[k] + girth < t->solid->bounds.low.at[k] ||
            centre.at[k] - girth > t->solid->bounds.high.at[k]) {
            return NEARCELL_OK;
        }
    }
    // A multiple of 8 keeps the lattice's symmetries.
    const int64_t sectors = 8 * parts_of(M_PI * r.radius / 4);
    for (int64_t sector = 0; sector < sectors; sector++) {
        const double angle = 2 * M_PI * ((double)sector + 0.5) / (double)sectors;
        const ncell_vector outward = ncell_along(ncell_times(cos(angle), u), sin(angle), v);
        NCELL_TRY(ncell_offer_patch(t, ncell_along(centre, r.radius, outward),
                                    ncell_along(ncell_times(r.axial, axis), r.radial, outward),
                                    r.area / (double)sectors));
    }
    return NEARCELL_OK;
}

static nearcell_status visit_sphere(const ncell_tour *t) {
    const double radius = t->piece->shape.radius;
    if (t->solid->dim == 2) {
        return visit_ring(t, (ring){0, radius, 0, 1, 2 * M_PI * radius});
    }
    const int64_t bands = 2 * parts_of(M_PI * radius / 2);
    const double width = M_PI / (double)bands;
    for (int64_t band = 0; band < bands; band++) {
        const double angle = ((double)band + 0.5) * width;
        const double area = 4 * M_PI * radius * radius * sin(angle) * sin(width / 2);
        NCELL_TRY(visit_ring(
            t, (ring){radius * cos(angle), radius * sin(angle), cos(angle), sin(angle), area}));
    }
    return NEARCELL_OK;
}

static nearcell_status visit_cylinder(const ncell_tour *t) {
    const ncell_shape *shape = &t->piece->shape;
    const int64_t bands = parts_of(shape->length);
    const double height = shape->length / (double)bands;
    for (int64_t band = 0; band < bands; band++) {
        NCELL_TRY(visit_ring(t, (ring){((double)band + 0.5) * height, shape->radius, 0, 1,
                                       2 * M_PI * shape->radius * height}));
    }
    const int64_t rings = parts_of(shape->radius);
    const double width = shape->radius / (double)rings;
    for (int64_t k = 0; k < rings; k++) {
        const double radius = ((double)k + 0.5) * width;
        NCELL_TRY(visit_ring(t, (ring){0, radius, -1, 0, 2 * M_PI * radius * width}));
        NCELL_TRY(visit_ring(t, (ring){shape->length, radius, 1, 0, 2 * M_PI * radius * width}));
    }
    return NEARCELL_OK;
}

nearcell_status ncell_visit_patches(const ncell_solid *solid, int parts,
                                    ncell_patch_visitor *visitor, void *context) {
    for (int piece = 0; piece < solid->count; piece++) {
        const ncell_tour t = {solid, &solid->pieces[piece], parts, visitor, context};
        const nearcell_shape_kind kind = t.piece->shape.kind;
        if (kind != NEARCELL_BOX) {
            NCELL_TRY(kind == NEARCELL_MESH     ? ncell_visit_tiles(&t)
                      : kind == NEARCELL_SPHERE ? visit_sphere(&t)
                                                : visit_cylinder(&t));
        }
        for (int face = 0; kind == NEARCELL_BOX && face < 2 * solid->dim; face++) {
            NCELL_TRY(visit_box_face(&t, face / 2, face % 2 ? 1 : -1));
        }
    }
    return NEARCELL_OK;
}
