// Cuts a mesh's triangles into patches. They add up to its exact area.
#include "base/parallel.h"
#include "base/util.h"
#include "heat/geometry/mesh.h"
#include "heat/geometry/patches.h"

#include <string.h>

// The parts of a facet's triangles in one column of bricks.
typedef struct tile {
    double area;
    ncell_vector moment, normal; // sums, weighted by area; the first is about the cell's centre
    ncell_scrap largest;
} tile;

// How many of a mesh's shells have their outsides at a point.
static int sheets_at(const ncell_tour *t, ncell_vector position, ncell_vector normal) {
    const ncell_mesh *mesh = t->piece->shape.mesh;
    const int within = ncell_winding_at(mesh, ncell_along(position, -t->solid->hair, normal));
    const int beyond = ncell_winding_at(mesh, ncell_along(position, t->solid->hair, normal));
    return within && beyond ? 0 : abs(within - beyond);
}

static nearcell_status offer_tile(const ncell_tour *t, ncell_vector centre,
                                  const ncell_facet *facet, const tile *part) {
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
    return sheets ? ncell_offer_patch(t, ncell_plus(position, t->piece->shape.start), normal,
                                      part->area / sheets)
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

// Tiles the part of a polygon that is in the cell.
static void lay_polygon(const tiling *g, const ncell_polygon *polygon, ncell_vector normal) {
    const int axis = 3 - g->sides[0] - g->sides[1];
    ncell_polygon part;
    ncell_slice(polygon, axis, g->centre.at[axis] - 0.5, g->centre.at[axis] + 0.5, &part);
    lay_tiles(g, &part, normal, 0, 0);
}

// A facet that is alone in its cell spans it. So its plane can be tiled in place of its triangles,
// which may be hundreds of slivers; the tiles then share its true area, and move onto its true
// surface. Returns false, with no tile laid, if the plane misses the cell.
static bool lay_plane(const ncell_mesh *mesh, const ncell_facet *facet, const tiling *g,
                      int count) {
    const int axis = 3 - g->sides[0] - g->sides[1];
    ncell_polygon plane = {4};
    for (int k = 0; k < 4; k++) {
        ncell_vector corner = g->centre;
        corner.at[g->sides[0]] += k == 1 || k == 2 ? 0.5 : -0.5;
        corner.at[g->sides[1]] += k >= 2 ? 0.5 : -0.5;
        corner.at[axis] +=
            ncell_dot(ncell_minus(facet->centroid, corner), facet->normal) / facet->normal.at[axis];
        plane.corners[k] = corner;
    }
    lay_polygon(g, &plane, facet->normal);
    double area = 0;
    for (int k = 0; k < count; k++) {
        area += g->tiles[k].area;
    }
    for (tile *part = g->tiles; part < g->tiles + count; part++) {
        if (part->area > 0) {
            const ncell_segment probe = {ncell_along(part->largest.centroid, -0.25, facet->normal),
                                         ncell_times(0.5, facet->normal)};
            const ncell_hit hit = ncell_mesh_hit(mesh, probe, 0.5);
            const ncell_vector spot = ncell_along(probe.from, hit.t <= 1 ? hit.t : 0.5, probe.step);
            const double share = part->area * facet->area / area;
            *part = (tile){
                share, ncell_times(share, ncell_minus(spot, g->centre)), hit.normal, {share, spot}};
        }
    }
    return area > 0;
}

static nearcell_status visit_facet(const ncell_tour *t, const ncell_layer *layer,
                                   const ncell_facet *facet, bool alone, tiling *g) {
    const int crowd = 24;
    const ncell_mesh *mesh = t->piece->shape.mesh;
    const int axis = ncell_main_axis(facet->normal);
    g->sides[0] = (axis + 1) % 3;
    g->sides[1] = (axis + 2) % 3;
    const int count = g->cuts.bricks[g->sides[0]] * g->cuts.bricks[g->sides[1]];
    memset(g->tiles, 0, (size_t)count * sizeof *g->tiles);
    const bool laid = alone && facet->count > crowd && lay_plane(mesh, facet, g, count);
    for (int32_t k = facet->first; !laid && k < facet->first + facet->count; k++) {
        const int32_t triangle = ((const ncell_member *)layer->members.items)[k].triangle;
        ncell_polygon whole;
        ncell_outline_of(mesh, triangle, &whole);
        lay_polygon(g, &whole, mesh->normals[triangle]);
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

static nearcell_status visit_layer(const ncell_tour *t, int32_t z, tile *tiles) {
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
            NCELL_TRY(facet->area > 0 ? visit_facet(t, layer, facet, site->count == 1, &g)
                                      : NEARCELL_OK);
        }
    }
    return NEARCELL_OK;
}

// Some layers, which the threads cut side by side. The visitor then gets their patches in order.
constexpr int WAVE = 32;
typedef struct wave {
    const ncell_tour *tour;
    int32_t first;
    ncell_pile patches[WAVE];
} wave;

static nearcell_status keep_patch(void *context, const ncell_patch *patch) {
    NCELL_PUSH(context, ncell_patch, *patch);
    return NEARCELL_OK;
}

static nearcell_status cut_layer(void *context, ncell_task task) {
    wave *w = context;
    ncell_pile patches = w->patches[task.number];
    patches.count = 0;
    ncell_tour own = *w->tour;
    own.visitor = keep_patch;
    own.context = &patches;
    tile *tiles = ncell_allocate((int64_t)NCELL_MOST_CUTS * NCELL_MOST_CUTS, sizeof *tiles);
    const nearcell_status status =
        tiles ? visit_layer(&own, w->first + task.number, tiles) : NEARCELL_OUT_OF_MEMORY;
    free(tiles);
    w->patches[task.number] = patches;
    return status;
}

static nearcell_status pass_on(const ncell_tour *t, const ncell_pile *patches) {
    for (int32_t k = 0; k < patches->count; k++) {
        NCELL_TRY(t->visitor(t->context, (const ncell_patch *)patches->items + k));
    }
    return NEARCELL_OK;
}

nearcell_status ncell_visit_tiles(const ncell_tour *t) {
    const int32_t layers = t->piece->shape.mesh->layer_count;
    const int threads = ncell_threads_for(t->solid->threads, layers, 4);
    const int size = (int)ncell_min(4 * (int64_t)threads, WAVE);
    wave w = {.tour = t};
    nearcell_status status = NEARCELL_OK;
    for (; w.first < layers && status == NEARCELL_OK; w.first += size) {
        const int count = (int)ncell_min(layers - w.first, size);
        status = ncell_parallel_for(threads, count, count, cut_layer, &w);
        for (int k = 0; k < count && status == NEARCELL_OK; k++) {
            status = pass_on(t, &w.patches[k]);
        }
    }
    for (int k = 0; k < size; k++) {
        free(w.patches[k].items);
    }
    return status;
}
