// What lies at a point of a solid, along a segment, and within a cell.
#include "heat/geometry/solid.h"
#include "base/util.h"
#include "heat/geometry/mesh.h"

#include <stdlib.h>
#include <string.h>

// A circle's steps do not average out as a sphere's do, but cost less to refine.
constexpr int CURVED_PARTS = 4;
constexpr int CIRCLE_PARTS = 16;

static int bin_on_axis(const ncell_solid *solid, int axis, double position) {
    const double bin = (position - solid->origin.at[axis]) * solid->bins_per_length.at[axis];
    return (int)ncell_least(ncell_most(bin, 0), solid->bins[axis] - 1);
}

// Counts the piece in its bins or, once there are members, lists it there.
static void enter(ncell_solid *solid, int piece, double margin) {
    const ncell_region bounds = solid->pieces[piece].shape.bounds;
    int low[3];
    int high[3];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = bin_on_axis(solid, axis, bounds.low.at[axis] - margin);
        high[axis] = bin_on_axis(solid, axis, bounds.high.at[axis] + margin);
    }
    for (int z = low[2]; z <= high[2]; z++) {
        for (int y = low[1]; y <= high[1]; y++) {
            for (int x = low[0]; x <= high[0]; x++) {
                int32_t *start = &solid->bin_start[x + solid->bins[0] * (y + solid->bins[1] * z)];
                if (solid->members) {
                    solid->members[--*start] = (int16_t)piece;
                } else {
                    ++*start;
                }
            }
        }
    }
}

nearcell_status ncell_index_solid(ncell_solid *solid, double reach) {
    solid->convex = solid->count == 1 && !solid->pieces->shape.mesh;
    solid->hair = NCELL_HAIR;
    solid->bounds = ncell_no_region();
    for (int piece = 0; piece < solid->count; piece++) {
        const ncell_mesh *mesh = solid->pieces[piece].shape.mesh;
        solid->hair = mesh ? ncell_most(solid->hair, ncell_mesh_hair(mesh)) : solid->hair;
        if (solid->pieces[piece].conductivity > 0) {
            ncell_enclose_region(&solid->bounds, solid->pieces[piece].shape.bounds);
        }
    }
    solid->sliver = ncell_widest_sliver(solid);
    const ncell_region bounds = solid->bounds;
    const double most_bins = ncell_least(solid->count, ncell_side(1 << 15, solid->dim));
    int total = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double extent = ncell_most(bounds.high.at[axis] - bounds.low.at[axis], 1);
        solid->origin.at[axis] = isfinite(bounds.low.at[axis]) ? bounds.low.at[axis] : 0;
        solid->bins[axis] = (int)ncell_most(ncell_least(extent / reach, most_bins), 1);
        solid->bins_per_length.at[axis] = solid->bins[axis] / extent;
        total *= solid->bins[axis];
    }
    solid->bin_start = calloc((size_t)total + 1, sizeof *solid->bin_start);
    if (!solid->bin_start) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int piece = 0; piece < solid->count; piece++) {
        enter(solid, piece, reach + 1);
    }
    for (int bin = 1; bin <= total; bin++) {
        solid->bin_start[bin] += solid->bin_start[bin - 1];
    }
    solid->members = calloc((size_t)solid->bin_start[total] + 1, sizeof *solid->members);
    for (int piece = 0; solid->members && piece < solid->count; piece++) {
        enter(solid, piece, reach + 1);
    }
    return solid->members ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

void ncell_free_solid(ncell_solid *solid) {
    free(solid->pieces);
    free(solid->bin_start);
    free(solid->members);
    free(solid->joints.items);
    *solid = (ncell_solid){};
}

ncell_nearby ncell_pieces_near(const ncell_solid *solid, ncell_vector position) {
    int bin = 0;
    for (int axis = 2; axis >= 0; axis--) {
        bin = bin * solid->bins[axis] + bin_on_axis(solid, axis, position.at[axis]);
    }
    return (ncell_nearby){solid->members + solid->bin_start[bin],
                          solid->members + solid->bin_start[bin + 1]};
}

const ncell_piece *ncell_piece_at(const ncell_solid *solid, ncell_vector position) {
    for (ncell_nearby near = ncell_pieces_near(solid, position); near.begin < near.end;) {
        const ncell_piece *piece = &solid->pieces[*near.begin++];
        if (ncell_shape_holds(&piece->shape, position)) {
            return piece->conductivity > 0 ? piece : nullptr;
        }
    }
    return nullptr;
}

static void add_cut(ncell_cuts *cuts, int axis, double position) {
    double *at = cuts->at[axis];
    const int count = cuts->bricks[axis] + 1;
    int place = 0;
    while (place < count && at[place] < position) {
        place++;
    }
    if (place > 0 && place < count && count < NCELL_MOST_CUTS && at[place] != position) {
        memmove(at + place + 1, at + place, (size_t)(count - place) * sizeof *at);
        at[place] = position;
        cuts->bricks[axis]++;
    }
}

// For a shape whose surface may pass through the cell.
static void cut_by(const ncell_shape *shape, ncell_cuts *cuts, int parts[3]) {
    bool circle = shape->dim == 2;
    for (int axis = 0; axis < shape->dim; axis++) {
        circle = circle || fabs(shape->axis.at[axis]) == 1;
    }
    for (int axis = 0; axis < shape->dim; axis++) {
        // An upright cylinder's ends are like a box's faces.
        if (shape->kind == NEARCELL_BOX || fabs(shape->axis.at[axis]) == 1) {
            add_cut(cuts, axis, shape->start.at[axis]);
            add_cut(cuts, axis, shape->end.at[axis]);
        } else {
            parts[axis] = (int)ncell_max(parts[axis], circle ? CIRCLE_PARTS : CURVED_PARTS);
        }
    }
}

typedef struct cutter {
    const ncell_shape *shape;
    ncell_cuts *cuts;
    bool met;
    double largest; // area of a slanted facet
} cutter;

static void cut_by_facet(void *context, const ncell_facet *facet) {
    const double sliver = 0x1p-14;
    cutter *c = context;
    const int axis = ncell_main_axis(facet->normal);
    c->met = true;
    if (facet->upright) {
        const double plane = (facet->bounds.low.at[axis] + facet->bounds.high.at[axis]) / 2;
        add_cut(c->cuts, axis, plane + c->shape->start.at[axis]);
    } else if (facet->area > ncell_most(c->largest, sliver)) {
        c->largest = facet->area;
        c->cuts->across = axis;
    }
}

// Returns whether the mesh fills the cell.
static bool cut_by_mesh(const ncell_shape *shape, ncell_vector centre, int fineness,
                        ncell_cuts *cuts, int parts[3]) {
    cutter c = {shape, cuts};
    const ncell_region cell =
        ncell_region_about(ncell_minus(centre, shape->start), 0.5 - NCELL_QUANTUM);
    ncell_visit_facets(shape->mesh, cell, cut_by_facet, &c);
    for (int axis = 0; c.largest > 0 && axis < 3; axis++) {
        parts[axis] = (int)ncell_max(parts[axis], fineness);
    }
    return !c.met && ncell_shape_holds(shape, centre);
}

bool ncell_cut_cell(const ncell_solid *solid, ncell_vector centre, int parts, ncell_cuts *cuts) {
    int even[3] = {parts, parts, parts};
    for (int axis = 0; axis < 3; axis++) {
        cuts->bricks[axis] = 1;
        cuts->at[axis][0] = centre.at[axis] - 0.5;
        cuts->at[axis][1] = centre.at[axis] + 0.5;
    }
    cuts->across = -1;
    const double half_diagonal = 0.87;
    for (ncell_nearby near = ncell_pieces_near(solid, centre); near.begin < near.end;) {
        const ncell_shape *shape = &solid->pieces[*near.begin++].shape;
        const double depth = shape->mesh ? -INFINITY : ncell_shape_depth(shape, centre);
        if (shape->mesh ? cut_by_mesh(shape, centre, parts ? CURVED_PARTS : 2, cuts, even)
                        : depth >= half_diagonal) {
            break; // it hides all that came before
        }
        if (depth > -half_diagonal) {
            cut_by(shape, cuts, even);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        for (int part = 1; axis < solid->dim && part < even[axis]; part++) {
            add_cut(cuts, axis, cuts->at[axis][0] + (double)part / even[axis]);
        }
    }
    return cuts->bricks[0] * cuts->bricks[1] * cuts->bricks[2] > 1;
}
