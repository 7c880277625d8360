// Cuts the exposed surface of a solid into patches. A shape's patches add up to its exact area.
#include "base/status.h"
#include "heat/mesh.h"
#include "heat/solid.h"

#include <string.h>

// Patches to a spacing, on curved shapes.
#define FINENESS 4.0

typedef struct tour {
    const ncell_solid *solid;
    const ncell_piece *piece;
    int parts;
    ncell_patch_visitor *visitor;
    void *context;
} tour;

// Where faces coincide, the one of the latest piece counts.
static bool is_hidden(const tour *t, ncell_vector inside, ncell_vector outside) {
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

// Passes on a patch of the shape if it has void on just one side.
static nearcell_status offer(const tour *t, ncell_vector position, ncell_vector normal,
                             double area) {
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
    return t->visitor(t->context, &patch);
}

// Of a box on one axis, within the periodic range.
static ncell_interval extent_of(const tour *t, int axis) {
    const ncell_shape *box = &t->piece->shape;
    const double period = t->solid->period.at[axis];
    return period > 0 ? (ncell_interval){ncell_most(box->start.at[axis], 0),
                                         ncell_least(box->end.at[axis], period)}
                      : (ncell_interval){box->start.at[axis], box->end.at[axis]};
}

// The part of a box's face that lies in one cell.
static nearcell_status visit_cell(const tour *t, ncell_vector centre, int axis, double sign) {
    const ncell_shape *box = &t->piece->shape;
    const int sides[2] = {(axis + 1) % 3, (axis + 2) % 3};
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
            NCELL_TRY(offer(t, position, ncell_axis_vector(axis, sign), area));
        }
    }
    return NEARCELL_OK;
}

static nearcell_status visit_box_face(const tour *t, int axis, double sign) {
    const ncell_shape *box = &t->piece->shape;
    ncell_vector first = {{0}};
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

static nearcell_status visit_ring(const tour *t, ring r) {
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
        NCELL_TRY(offer(t, ncell_along(centre, r.radius, outward),
                        ncell_along(ncell_times(r.axial, axis), r.radial, outward),
                        r.area / (double)sectors));
    }
    return NEARCELL_OK;
}

static nearcell_status visit_sphere(const tour *t) {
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

static nearcell_status visit_cylinder(const tour *t) {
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

// The parts of a facet's triangles in one column of bricks.
typedef struct tile {
    double area;
    ncell_vector moment, normal; // sums, weighted by area; the first is about the cell's centre
    ncell_scrap largest;
} tile;

// How many of a mesh's shells have their outsides at a point.
static int sheets_at(const tour *t, ncell_vector position, ncell_vector normal) {
    const ncell_mesh *mesh = t->piece->shape.mesh;
    const int within = ncell_winding_at(mesh, ncell_along(position, -t->solid->hair, normal));
    const int beyond = ncell_winding_at(mesh, ncell_along(position, t->solid->hair, normal));
    return within && beyond ? 0 : abs(within - beyond);
}

static nearcell_status offer_tile(const tour *t, ncell_vector centre, const ncell_facet *facet,
                                  const tile *part) {
    const double length = ncell_length(part->normal);
    const ncell_vector normal =
        facet->upright || length == 0 ? facet->normal : ncell_times(1 / length, part->normal);
    ncell_vector position = ncell_along(centre, 1 / part->area, part->moment);
    for (int axis = 0; axis < 3; axis++) {
        position.at[axis] = ncell_snap(position.at[axis]);
    }
    int sheets = sheets_at(t, position, normal);
    if (!sheets) { // the centroid of a bent tile is off the surface
        position = part->largest.centroid;
        sheets = sheets_at(t, position, normal);
    }
    return sheets
               ? offer(t, ncell_plus(position, t->piece->shape.start), normal, part->area / sheets)
               : NEARCELL_OK;
}

// A cell's cuts, where the mesh has its own coordinates.
typedef struct tiling {
    ncell_vector centre;
    ncell_cuts cuts;
    int sides[2]; // the axes along the facet in hand
    tile *tiles;
} tiling;

static void add_to_tile(tile *part, ncell_vector centre, const ncell_polygon *polygon,
                        ncell_vector normal) {
    const ncell_scrap scrap = ncell_measure(polygon, normal);
    part->area += scrap.area;
    part->moment = ncell_along(part->moment, scrap.area, ncell_minus(scrap.centroid, centre));
    part->normal = ncell_along(part->normal, scrap.area, normal);
    part->largest = scrap.area > part->largest.area ? scrap : part->largest;
}

// Cuts a polygon along the sides from `level` on. `index` numbers its tile so far.
static void lay_tiles(const tiling *g, const ncell_polygon *polygon, ncell_vector normal, int level,
                      int index) {
    if (level == 2) {
        add_to_tile(&g->tiles[index], g->centre, polygon, normal);
        return;
    }
    const int side = g->sides[level];
    const double *at = g->cuts.at[side];
    const ncell_interval extent = ncell_polygon_extent(polygon, side);
    for (int k = 0; k < g->cuts.bricks[side] && at[k] <= extent.high; k++) {
        if (extent.low < at[k + 1]) {
            const bool whole = at[k] <= extent.low && extent.high < at[k + 1];
            ncell_polygon part;
            if (!whole) {
                ncell_slice(polygon, side, at[k], at[k + 1], &part);
            }
            lay_tiles(g, whole ? polygon : &part, normal, level + 1,
                      index * g->cuts.bricks[side] + k);
        }
    }
}

static nearcell_status visit_facet(const tour *t, const ncell_layer *layer,
                                   const ncell_facet *facet, tiling *g) {
    const ncell_mesh *mesh = t->piece->shape.mesh;
    const int axis = ncell_main_axis(facet->normal);
    g->sides[0] = (axis + 1) % 3;
    g->sides[1] = (axis + 2) % 3;
    const int count = g->cuts.bricks[g->sides[0]] * g->cuts.bricks[g->sides[1]];
    memset(g->tiles, 0, (size_t)count * sizeof *g->tiles);
    for (int32_t k = facet->first; k < facet->first + facet->count; k++) {
        const int32_t triangle = ((const ncell_member *)layer->members.items)[k].triangle;
        ncell_polygon whole;
        ncell_polygon part;
        ncell_outline_of(mesh, triangle, &whole);
        ncell_slice(&whole, axis, g->centre.at[axis] - 0.5, g->centre.at[axis] + 0.5, &part);
        lay_tiles(g, &part, mesh->normals[triangle], 0, 0);
    }
    for (const tile *part = g->tiles; part < g->tiles + count; part++) {
        NCELL_TRY(part->area > 0 ? offer_tile(t, g->centre, facet, part) : NEARCELL_OK);
    }
    return NEARCELL_OK;
}

// Holes and images may reach far past the cells that do.
static bool matters(const ncell_solid *solid, ncell_vector centre) {
    ncell_region region = solid->bounds;
    for (int axis = 0; axis < 3; axis++) {
        if (solid->period.at[axis] > 0) {
            region.low.at[axis] = 0;
            region.high.at[axis] = solid->period.at[axis];
        }
    }
    return ncell_distance_to(region, centre) < 1;
}

static nearcell_status visit_layer(const tour *t, int32_t z, tile *tiles) {
    const ncell_shape *shape = &t->piece->shape;
    const ncell_layer *layer = &shape->mesh->layers[z];
    for (int32_t s = 0; s < layer->sites.count; s++) {
        const ncell_cut_site *site = (const ncell_cut_site *)layer->sites.items + s;
        const ncell_facet *facets = (const ncell_facet *)layer->facets.items + site->first;
        tiling g = {{{site->x + 0.5, site->y + 0.5, shape->mesh->first_layer + z + 0.5}},
                    .tiles = tiles};
        const ncell_vector centre = ncell_plus(g.centre, shape->start);
        if (!matters(t->solid, centre)) {
            continue;
        }
        ncell_cut_cell(t->solid, centre, t->parts, &g.cuts);
        for (int axis = 0; axis < 3; axis++) {
            for (int k = 0; k <= g.cuts.bricks[axis]; k++) {
                g.cuts.at[axis][k] -= shape->start.at[axis];
            }
        }
        for (const ncell_facet *facet = facets; facet < facets + site->count; facet++) {
            NCELL_TRY(facet->area > 0 ? visit_facet(t, layer, facet, &g) : NEARCELL_OK);
        }
    }
    return NEARCELL_OK;
}

static nearcell_status visit_mesh(const tour *t) {
    tile *tiles = ncell_allocate((int64_t)NCELL_MOST_CUTS * NCELL_MOST_CUTS, sizeof *tiles);
    nearcell_status status = tiles ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
    for (int32_t z = 0; z < t->piece->shape.mesh->layer_count && status == NEARCELL_OK; z++) {
        status = visit_layer(t, z, tiles);
    }
    free(tiles);
    return status;
}

nearcell_status ncell_visit_patches(const ncell_solid *solid, int parts,
                                    ncell_patch_visitor *visitor, void *context) {
    for (int piece = 0; piece < solid->count; piece++) {
        const tour t = {solid, &solid->pieces[piece], parts, visitor, context};
        const nearcell_shape_kind kind = t.piece->shape.kind;
        if (kind != NEARCELL_BOX) {
            NCELL_TRY(kind == NEARCELL_MESH     ? visit_mesh(&t)
                      : kind == NEARCELL_SPHERE ? visit_sphere(&t)
                                                : visit_cylinder(&t));
        }
        for (int face = 0; kind == NEARCELL_BOX && face < 2 * solid->dim; face++) {
            NCELL_TRY(visit_box_face(&t, face / 2, face % 2 ? 1 : -1));
        }
    }
    return NEARCELL_OK;
}
