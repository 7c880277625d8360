// Cuts a mesh's triangles by the lattice, one axis after another, and groups them in each cell. The
// work goes with the cells that a triangle passes through, not with its bounding box.
#include "base/parallel.h"
#include "base/util.h"
#include "heat/geometry/mesh.h"

// Past this, a triangle joins the facet that suits it best.
constexpr int MOST_FACETS = 48;

typedef struct shard {
    int32_t triangle;
    int32_t last;  // cell on the axis in hand
    int32_t facet; // once it is within a cell
    ncell_polygon polygon;
} shard;

typedef struct ticket {
    int32_t first; // cell on the axis in hand
    int32_t shard;
} ticket;

typedef struct sweeper {
    ncell_mesh *mesh;
    int32_t cell[3];
    int32_t first_layer, last_layer;
    ncell_pile shards[4]; // within a cell, a row, a layer, and the task's layers
    ncell_pile tickets[3];
} sweeper;

static bool is_upright(ncell_vector normal) {
    return (normal.at[0] != 0) + (normal.at[1] != 0) + (normal.at[2] != 0) == 1;
}

// Up to 1 if a triangle belongs in the facet. An upright one keeps its exact plane.
static double misfit(const ncell_facet *facet, ncell_vector normal, ncell_vector point,
                     double noise) {
    const double turn = 1 - ncell_dot(normal, facet->normal);
    const double height = ncell_dot(point, facet->normal);
    const double rise = ncell_most(facet->heights.low - height, height - facet->heights.high);
    if (facet->upright || is_upright(normal)) {
        return turn == 0 && rise <= noise + NCELL_QUANTUM ? 0 : 2 + 100 * turn + 10 * rise;
    }
    return ncell_most(100 * turn, 10 * rise);
}

// Until the cell is done, a facet's centroid is a sum, from the cell's corner.
static void absorb(ncell_facet *facet, const ncell_polygon *polygon, ncell_vector normal,
                   ncell_vector corner) {
    for (int k = 0; k < polygon->count; k++) {
        const double height = ncell_dot(polygon->corners[k], facet->normal);
        facet->heights.low = ncell_least(facet->heights.low, height);
        facet->heights.high = ncell_most(facet->heights.high, height);
        ncell_enclose(&facet->bounds, polygon->corners[k]);
    }
    const ncell_scrap scrap = ncell_measure(polygon, normal);
    const ncell_vector offset = ncell_minus(scrap.centroid, corner);
    bool own = true; // not only in the fringe
    for (int axis = 0; axis < 3; axis++) {
        own = own && offset.at[axis] >= 0 && offset.at[axis] < 1;
    }
    if (own) {
        facet->area += scrap.area;
        facet->centroid = ncell_along(facet->centroid, scrap.area, offset);
    }
    facet->count++;
}

// In a triangle's plane, at right angles to its longest edge.
static ncell_vector across(const ncell_mesh *mesh, int32_t triangle) {
    ncell_vector longest = {};
    for (int k = 0; k < 3; k++) {
        const ncell_vector edge =
            ncell_minus(ncell_corner(mesh, triangle, k), ncell_corner(mesh, triangle, (k + 1) % 3));
        longest = ncell_dot(edge, edge) > ncell_dot(longest, longest) ? edge : longest;
    }
    return ncell_times(1 / ncell_length(longest), ncell_cross(longest, mesh->normals[triangle]));
}

// A step wider on each side, for rounding.
static ncell_member member_of(const ncell_facet *facet, const shard *piece) {
    int64_t low = INT16_MAX;
    int64_t high = INT16_MIN;
    for (int k = 0; k < piece->polygon.count; k++) {
        const int16_t band = ncell_band_at(facet, piece->polygon.corners[k]);
        low = ncell_min(low, band);
        high = ncell_max(high, band);
    }
    return (ncell_member){piece->triangle, (int16_t)(low - 1), (int16_t)(high + 1)};
}

static int group_shards(const sweeper *s, ncell_facet facets[MOST_FACETS]) {
    const ncell_vector corner = {{s->cell[0], s->cell[1], s->cell[2]}};
    shard *shards = s->shards[0].items;
    int count = 0;
    for (shard *piece = shards; piece < shards + s->shards[0].count; piece++) {
        const ncell_vector normal = s->mesh->normals[piece->triangle];
        double least = INFINITY;
        for (int k = 0; k < count && least > 1; k++) {
            const double m = misfit(&facets[k], normal, piece->polygon.corners[0], s->mesh->noise);
            piece->facet = m < least ? k : piece->facet;
            least = ncell_least(m, least);
        }
        if (least > 1 && count < MOST_FACETS) {
            piece->facet = count++;
            facets[piece->facet] = (ncell_facet){normal,
                                                 {INFINITY, -INFINITY},
                                                 ncell_no_region(),
                                                 across(s->mesh, piece->triangle),
                                                 .upright = is_upright(normal)};
        } else if (least > 1) {
            facets[piece->facet].upright = false;
        }
        absorb(&facets[piece->facet], &piece->polygon, normal, corner);
    }
    for (ncell_facet *facet = facets; facet < facets + count; facet++) {
        facet->centroid =
            ncell_along(corner, facet->area > 0 ? 1 / facet->area : 0, facet->centroid);
    }
    return count;
}

static nearcell_status add_site(const sweeper *s) {
    ncell_layer *layer = &s->mesh->layers[s->cell[2] - s->mesh->first_layer];
    const shard *shards = s->shards[0].items;
    ncell_facet facets[MOST_FACETS];
    const int count = group_shards(s, facets);
    NCELL_PUSH(&layer->sites, ncell_cut_site, {s->cell[0], s->cell[1], layer->facets.count, count});
    for (int k = 0; k < count; k++) {
        facets[k].first = layer->members.count;
        NCELL_PUSH(&layer->facets, ncell_facet, facets[k]);
        for (const shard *piece = shards; piece < shards + s->shards[0].count; piece++) {
            if (piece->facet == k) {
                NCELL_PUSH(&layer->members, ncell_member, member_of(&facets[k], piece));
            }
        }
    }
    return NEARCELL_OK;
}

static int by_first_cell(const void *first, const void *second) {
    const ticket *a = first;
    const ticket *b = second;
    return a->first != b->first ? a->first - b->first : a->shard - b->shard;
}

static nearcell_status queue_shards(sweeper *s, int axis) {
    shard *shards = s->shards[axis + 1].items;
    ncell_pile *tickets = &s->tickets[axis];
    tickets->count = 0;
    for (int32_t k = 0; k < s->shards[axis + 1].count; k++) {
        const ncell_interval extent = ncell_polygon_extent(&shards[k].polygon, axis);
        int32_t first = (int32_t)floor(extent.low - NCELL_FRINGE);
        shards[k].last = (int32_t)floor(extent.high + NCELL_FRINGE);
        if (axis == 2) {
            first = (int32_t)ncell_max(first, s->first_layer);
            shards[k].last = (int32_t)ncell_min(shards[k].last, s->last_layer);
        }
        NCELL_PUSH(tickets, ticket, {first, k});
    }
    qsort(tickets->items, (size_t)tickets->count, sizeof(ticket), by_first_cell);
    return NEARCELL_OK;
}

static int by_triangle(const void *a, const void *b) {
    return ((const ticket *)a)->shard - ((const ticket *)b)->shard;
}

// Slices the shards of the level above by each cell on an axis. The tickets from `done` to `begun`
// are those of the shards in the cell.
static nearcell_status sweep(sweeper *s, int axis) {
    NCELL_TRY(queue_shards(s, axis));
    const shard *shards = s->shards[axis + 1].items;
    ticket *tickets = s->tickets[axis].items;
    const int32_t count = s->tickets[axis].count;
    for (int32_t done = 0, begun = 0, cell = 0; done < count; cell++) {
        cell = done == begun ? tickets[done].first : cell;
        while (begun < count && tickets[begun].first == cell) {
            begun++;
        }
        if (axis == 2) { // so that a layer does not depend on where its task began
            qsort(tickets + done, (size_t)(begun - done), sizeof *tickets, by_triangle);
        }
        s->cell[axis] = cell;
        s->shards[axis].count = 0;
        for (int32_t k = done; k < begun; k++) {
            const ticket in_hand = tickets[k];
            shard *part = ncell_push(&s->shards[axis], sizeof *part);
            if (!part) {
                return NEARCELL_OUT_OF_MEMORY;
            }
            part->triangle = shards[in_hand.shard].triangle;
            ncell_slice(&shards[in_hand.shard].polygon, axis, cell - NCELL_FRINGE,
                        cell + 1 + NCELL_FRINGE, &part->polygon);
            s->shards[axis].count -= part->polygon.count == 0;
            if (shards[in_hand.shard].last == cell) {
                tickets[k] = tickets[done];
                tickets[done++] = in_hand;
            }
        }
        NCELL_TRY(!s->shards[axis].count ? NEARCELL_OK : axis ? sweep(s, axis - 1) : add_site(s));
    }
    return NEARCELL_OK;
}

static nearcell_status index_rows(ncell_layer *layer) {
    const ncell_cut_site *sites = layer->sites.items;
    if (!layer->sites.count) {
        return NEARCELL_OK;
    }
    layer->first_row = sites[0].y;
    layer->rows = sites[layer->sites.count - 1].y - sites[0].y + 1;
    layer->row_start = calloc((size_t)layer->rows + 1, sizeof *layer->row_start);
    for (int32_t row = 0, k = 0; layer->row_start && row <= layer->rows; row++) {
        while (k < layer->sites.count && sites[k].y < layer->first_row + row) {
            k++;
        }
        layer->row_start[row] = k;
    }
    return layer->row_start ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

static nearcell_status cut_triangles(sweeper *s) {
    const ncell_mesh *mesh = s->mesh;
    for (int32_t k = 0; k < mesh->triangles.count; k++) {
        ncell_polygon polygon;
        ncell_outline_of(mesh, k, &polygon);
        const ncell_interval extent = ncell_polygon_extent(&polygon, 2);
        if (floor(extent.high + NCELL_FRINGE) >= s->first_layer &&
            floor(extent.low - NCELL_FRINGE) <= s->last_layer &&
            ncell_dot(mesh->normals[k], mesh->normals[k]) > 0) {
            NCELL_PUSH(&s->shards[3], shard, {.triangle = k, .polygon = polygon});
        }
    }
    NCELL_TRY(s->shards[3].count ? sweep(s, 2) : NEARCELL_OK);
    for (int32_t z = s->first_layer; z <= s->last_layer; z++) {
        NCELL_TRY(index_rows(&mesh->layers[z - mesh->first_layer]));
    }
    return NEARCELL_OK;
}

static nearcell_status cut_layers(void *context, ncell_task task) {
    ncell_mesh *mesh = context;
    sweeper s = {mesh, .first_layer = mesh->first_layer + (int32_t)task.begin,
                 .last_layer = mesh->first_layer + (int32_t)task.end - 1};
    const nearcell_status status = task.begin < task.end ? cut_triangles(&s) : NEARCELL_OK;
    for (int level = 0; level < 4; level++) {
        free(s.shards[level].items);
        free(level < 3 ? s.tickets[level].items : nullptr);
    }
    return status;
}

nearcell_status ncell_list_facets(ncell_mesh *mesh, int threads) {
    const int tasks = 16;
    mesh->first_layer = (int32_t)floor(mesh->bounds.low.at[2] - NCELL_FRINGE);
    const int32_t count =
        (int32_t)floor(mesh->bounds.high.at[2] + NCELL_FRINGE) - mesh->first_layer + 1;
    mesh->layers = calloc((size_t)count, sizeof *mesh->layers);
    mesh->layer_count = mesh->layers ? count : 0;
    return mesh->layers ? ncell_parallel_for(threads, count, tasks, cut_layers, mesh)
                        : NEARCELL_OUT_OF_MEMORY;
}

void ncell_free_mesh(ncell_mesh *mesh) {
    if (!mesh) {
        return;
    }
    for (int32_t k = 0; k < mesh->layer_count; k++) {
        free(mesh->layers[k].sites.items);
        free(mesh->layers[k].facets.items);
        free(mesh->layers[k].members.items);
        free(mesh->layers[k].row_start);
    }
    free(mesh->layers);
    free(mesh->vertices);
    free(mesh->normals);
    free(mesh->bends);
    free(mesh->triangles.items);
    free(mesh);
}
