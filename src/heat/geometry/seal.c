// Joins a soup of triangles into closed shells. It mends what exports commonly get wrong: repeated
// triangles, copies of a vertex that differ by rounding, T-junctions, and windings.
#include "base/util.h"
#include "heat/geometry/mesh.h"
#include "heat/geometry/sets.h"

#include <string.h>

// ---- Numbering equal keys ----

typedef struct key {
    int64_t at[3];
} key;

typedef struct census {
    key *keys; // the distinct ones, in the order that they came
    int32_t *table;
    int32_t count;
    uint64_t mask;
} census;

static nearcell_status open_census(census *c, int64_t most) {
    const int64_t size = (int64_t)2 << ncell_bit_width((uint64_t)most);
    *c = (census){ncell_allocate(most + 1, sizeof *c->keys), calloc((size_t)size, sizeof *c->table),
                  0, (uint64_t)size - 1};
    return c->keys && c->table ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

static void close_census(census *c) {
    free(c->keys);
    free(c->table);
    *c = (census){};
}

static int32_t number_of(census *c, key k) {
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++) {
        hash = (hash ^ (uint64_t)k.at[axis]) * 0x9E3779B97F4A7C15U;
        hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93U;
        hash ^= hash >> 32;
    }
    while (c->table[hash & c->mask] &&
           memcmp(&c->keys[c->table[hash & c->mask] - 1], &k, sizeof k) != 0) {
        hash++;
    }
    if (!c->table[hash & c->mask]) {
        c->keys[c->count] = k;
        c->table[hash & c->mask] = ++c->count;
    }
    return c->table[hash & c->mask] - 1;
}

// ---- Vertices and edges ----

typedef struct edge {
    int32_t ends[2];      // the lower first
    int32_t uses;         // an odd number leaves it open
    int32_t balance;      // the uses from the lower end, less those from the higher
    int32_t triangles[2]; // the first and the last to use it
} edge;

typedef struct sealer {
    ncell_mesh *mesh;
    census census;
    edge *edges;
    int32_t edge_count, open;
} sealer;

static nearcell_status recount(sealer *s, int64_t most) {
    close_census(&s->census);
    return open_census(&s->census, most);
}

static nearcell_status read_soup(sealer *s, const nearcell_mesh *soup) {
    ncell_mesh *mesh = s->mesh;
    NCELL_TRY(recount(s, 3 * soup->count));
    mesh->triangles.count = 0;
    for (int64_t k = 0; k < soup->count; k++) {
        ncell_triangle triangle = {};
        for (int corner = 0; corner < 3; corner++) {
            const ncell_vector position = ncell_soup_corner(soup, 3 * k + corner);
            key bits;
            memcpy(&bits, &position, sizeof bits);
            triangle.corners[corner] = number_of(&s->census, bits);
        }
        NCELL_PUSH(&mesh->triangles, ncell_triangle, triangle);
    }
    free(mesh->vertices);
    mesh->vertex_count = s->census.count;
    mesh->vertices = ncell_allocate(mesh->vertex_count, sizeof *mesh->vertices);
    if (!mesh->vertices) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    memcpy(mesh->vertices, s->census.keys, (size_t)mesh->vertex_count * sizeof *mesh->vertices);
    return NEARCELL_OK;
}

// Shells that touch or overlap rightly have repeats, so those are dropped only if need be.
typedef enum repeats { KEEP_REPEATS, DROP_SAME_WAY, DROP_EITHER_WAY } repeats;

// Also drops the triangles that have a vertex twice.
static nearcell_status weed(sealer *s, repeats policy) {
    ncell_mesh *mesh = s->mesh;
    NCELL_TRY(recount(s, policy == KEEP_REPEATS ? 0 : mesh->triangles.count));
    int32_t kept = 0;
    for (int32_t k = 0; k < mesh->triangles.count; k++) {
        const int32_t *c = ncell_triangle_at(mesh, k)->corners;
        const int least = c[0] < c[1] && c[0] < c[2] ? 0 : c[1] < c[2] ? 1 : 2;
        const int next = (least + 1) % 3;
        const int last = (least + 2) % 3;
        const bool swap = policy == DROP_EITHER_WAY && c[next] > c[last];
        const key name = {{c[least], c[swap ? last : next], c[swap ? next : last]}};
        if (c[0] != c[1] && c[1] != c[2] && c[2] != c[0] &&
            (policy == KEEP_REPEATS || number_of(&s->census, name) == kept)) {
            *ncell_triangle_at(mesh, kept++) = *ncell_triangle_at(mesh, k);
        }
    }
    mesh->triangles.count = kept;
    return NEARCELL_OK;
}

static nearcell_status list_edges(sealer *s) {
    const int32_t count = s->mesh->triangles.count;
    NCELL_TRY(recount(s, (int64_t)3 * count));
    free(s->edges);
    s->edges = calloc((size_t)3 * (size_t)count + 1, sizeof *s->edges);
    if (!s->edges) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    s->open = 0;
    for (int32_t k = 0; k < count; k++) {
        const int32_t *corners = ncell_triangle_at(s->mesh, k)->corners;
        for (int side = 0; side < 3; side++) {
            const int32_t from = corners[side];
            const int32_t to = corners[(side + 1) % 3];
            const int32_t low = from < to ? from : to;
            const int32_t high = from < to ? to : from;
            edge *e = &s->edges[number_of(&s->census, (key){{low, high}})];
            *e = (edge){{low, high},
                        e->uses + 1,
                        e->balance + (from < to ? 1 : -1),
                        {e->uses ? e->triangles[0] : k, k}};
            s->open += e->uses % 2 ? 1 : -1;
        }
    }
    s->edge_count = s->census.count;
    return NEARCELL_OK;
}

// Unites the ends of open edges that share a cell of a grid.
static nearcell_status unite_in_cells(sealer *s, double side, double offset, int32_t *sets,
                                      int32_t *firsts) {
    NCELL_TRY(recount(s, (int64_t)2 * s->open));
    for (const edge *e = s->edges; e < s->edges + s->edge_count; e++) {
        for (int end = 0; e->uses % 2 && end < 2; end++) {
            key cell;
            for (int axis = 0; axis < 3; axis++) {
                cell.at[axis] =
                    (int64_t)floor(s->mesh->vertices[e->ends[end]].at[axis] / side + offset);
            }
            const int32_t known = s->census.count;
            const int32_t number = number_of(&s->census, cell);
            firsts[number] = number == known ? e->ends[end] : firsts[number];
            ncell_unite(sets, firsts[number], e->ends[end]);
        }
    }
    return NEARCELL_OK;
}

// Two points within the tolerance share a cell in one of four staggered grids. Unlike a search for
// pairs, this is linear even at the hub of a fan.
static nearcell_status weld(sealer *s, double tolerance) {
    ncell_mesh *mesh = s->mesh;
    int32_t *sets = ncell_new_sets(mesh->vertex_count);
    int32_t *firsts = calloc((size_t)mesh->vertex_count, sizeof *firsts);
    nearcell_status status = sets && firsts ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
    for (int grid = 0; grid < 4 && status == NEARCELL_OK; grid++) {
        status = unite_in_cells(s, 4 * tolerance, (grid + 0.5) / 4, sets, firsts);
    }
    for (int32_t k = 0; k < mesh->triangles.count && status == NEARCELL_OK; k++) {
        int32_t *corners = ncell_triangle_at(mesh, k)->corners;
        for (int corner = 0; corner < 3; corner++) {
            corners[corner] = ncell_set_of(sets, corners[corner]);
        }
    }
    free(sets);
    free(firsts);
    return status;
}

// ---- T-junctions ----

// One end of an open edge. Ends 2k and 2k + 1 belong together.
typedef struct spoke {
    int32_t vertex; // at the far end, or -1 once the edge is closed
    int32_t next;   // at the same vertex, or -1
} spoke;

typedef struct zipper {
    ncell_mesh *mesh;
    double tolerance;
    int32_t *first; // spoke of each vertex
    ncell_pile spokes;
} zipper;

static nearcell_status add_open_edge(zipper *z, int32_t a, int32_t b) {
    NCELL_PUSH(&z->spokes, spoke, {b, z->first[a]});
    z->first[a] = z->spokes.count - 1;
    NCELL_PUSH(&z->spokes, spoke, {a, z->first[b]});
    z->first[b] = z->spokes.count - 1;
    return NEARCELL_OK;
}

// Whether the edge to `near` runs along the one to `far`.
static bool folds_back(const zipper *z, int32_t hub, int32_t near, int32_t far) {
    const ncell_vector u = ncell_minus(z->mesh->vertices[near], z->mesh->vertices[hub]);
    const ncell_vector v = ncell_minus(z->mesh->vertices[far], z->mesh->vertices[hub]);
    return ncell_dot(u, v) > 0 && ncell_dot(u, u) <= ncell_dot(v, v) &&
           ncell_length(ncell_cross(u, v)) <= z->tolerance * ncell_length(v);
}

// Finds two open edges at a vertex that fold back on each other, and closes them. It looks at only
// the newest few, as a crack at a busy vertex can be closed from its other end.
static bool take_fold(zipper *z, int32_t hub, int32_t ends[2]) {
    constexpr int MOST = 16;
    spoke *spokes = z->spokes.items;
    int32_t live[MOST];
    int count = 0;
    for (int32_t *link = &z->first[hub]; *link >= 0 && count < MOST;) {
        if (spokes[*link].vertex < 0) {
            *link = spokes[*link].next;
        } else {
            live[count++] = *link;
            link = &spokes[*link].next;
        }
    }
    for (int pair = 0; pair < count * count; pair++) {
        const int32_t a = live[pair / count];
        const int32_t b = live[pair % count];
        ends[0] = spokes[a].vertex;
        ends[1] = spokes[b].vertex;
        if (a != b && folds_back(z, hub, ends[0], ends[1])) {
            spokes[a].vertex = spokes[a ^ 1].vertex = spokes[b].vertex = spokes[b ^ 1].vertex = -1;
            return true;
        }
    }
    return false;
}

// Fills cracks of no width with triangles of no area, working along each from its end.
static nearcell_status zip_cracks(const sealer *s, zipper *z) {
    memset(z->first, -1, (size_t)z->mesh->vertex_count * sizeof *z->first);
    for (const edge *e = s->edges; e < s->edges + s->edge_count; e++) {
        NCELL_TRY(e->uses % 2 ? add_open_edge(z, e->ends[0], e->ends[1]) : NEARCELL_OK);
    }
    // Each new edge adds spokes, and so has its ends looked at again.
    for (int32_t k = 0; k < z->spokes.count; k++) {
        const int32_t hub = ((spoke *)z->spokes.items)[k].vertex;
        for (int32_t ends[2]; hub >= 0 && take_fold(z, hub, ends);) {
            if (ends[0] != ends[1]) {
                NCELL_PUSH(&z->mesh->triangles, ncell_triangle, {{hub, ends[0], ends[1]}});
                NCELL_TRY(add_open_edge(z, ends[0], ends[1]));
            }
        }
    }
    return NEARCELL_OK;
}

static nearcell_status mend(sealer *s, double tolerance, repeats policy) {
    NCELL_TRY(weld(s, tolerance));
    NCELL_TRY(weed(s, policy));
    NCELL_TRY(list_edges(s));
    if (!s->open) {
        return NEARCELL_OK;
    }
    zipper z = {s->mesh, 2 * tolerance, ncell_allocate(s->mesh->vertex_count, sizeof *z.first)};
    const nearcell_status status = z.first ? zip_cracks(s, &z) : NEARCELL_OUT_OF_MEMORY;
    free(z.first);
    free(z.spokes.items);
    return status == NEARCELL_OK ? list_edges(s) : status;
}

// ---- Windings and shells ----

// Makes neighbours agree, going by the greater area. Member 2k of the sets is triangle k as it is,
// and 2k + 1 is it turned over.
static nearcell_status rewind_triangles(sealer *s) {
    const int32_t count = s->mesh->triangles.count;
    int32_t *sets = ncell_new_sets(2 * count);
    double *votes = calloc((size_t)2 * (size_t)count + 1, sizeof *votes);
    const bool room = sets && votes;
    for (const edge *e = s->edges; room && e < s->edges + s->edge_count; e++) {
        for (int way = 0; e->uses == 2 && way < 2; way++) {
            ncell_unite(sets, 2 * e->triangles[0] + way,
                        2 * e->triangles[1] + (way ^ (e->balance != 0)));
        }
    }
    for (int32_t k = 0; room && k < count; k++) {
        votes[ncell_set_of(sets, 2 * k)] += ncell_length(ncell_area_of(s->mesh, k));
    }
    for (int32_t k = 0; room && k < count; k++) {
        const int32_t as_is = ncell_set_of(sets, 2 * k);
        const int32_t turned = ncell_set_of(sets, 2 * k + 1);
        if (votes[turned] > votes[as_is] || (votes[turned] == votes[as_is] && turned < as_is)) {
            ncell_turn_over(ncell_triangle_at(s->mesh, k));
        }
    }
    free(sets);
    free(votes);
    return room ? list_edges(s) : NEARCELL_OUT_OF_MEMORY;
}

static nearcell_status number_shells(sealer *s) {
    ncell_mesh *mesh = s->mesh;
    int32_t *sets = ncell_new_sets(mesh->triangles.count);
    if (!sets) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int32_t k = 0; k < mesh->triangles.count; k++) {
        const int32_t *corners = ncell_triangle_at(mesh, k)->corners;
        for (int side = 0; side < 3; side++) {
            const int32_t from = corners[side];
            const int32_t to = corners[(side + 1) % 3];
            const key name = {{ncell_min(from, to), ncell_max(from, to)}};
            ncell_unite(sets, k, s->edges[number_of(&s->census, name)].triangles[0]);
        }
    }
    for (int32_t k = 0; k < mesh->triangles.count; k++) {
        const int32_t first = ncell_set_of(sets, k);
        ncell_triangle_at(mesh, k)->shell =
            first == k ? mesh->shells++ : ncell_triangle_at(mesh, first)->shell;
    }
    free(sets);
    return NEARCELL_OK;
}

// The edges that are open or, if none is, those at which the windings cannot agree.
typedef struct flaw {
    int32_t count;
    bool open;
    ncell_vector ends[2]; // of the first
} flaw;

static flaw flaw_of(const sealer *s) {
    flaw f = {.open = s->open > 0};
    for (const edge *e = s->edges; e < s->edges + s->edge_count; e++) {
        if ((f.open ? e->uses % 2 : e->balance) && f.count++ == 0) {
            f.ends[0] = s->mesh->vertices[e->ends[0]];
            f.ends[1] = s->mesh->vertices[e->ends[1]];
        }
    }
    return f;
}

// The tolerance starts at the rounding of floats, and grows to that of five digits.
static nearcell_status attempt(sealer *s, const nearcell_mesh *soup, repeats policy) {
    const ncell_region bounds = ncell_soup_bounds(soup);
    const double finest = ncell_noise_in(bounds) / 2;
    const double coarsest = ncell_length(ncell_minus(bounds.high, bounds.low)) * 0x1p-16;
    NCELL_TRY(read_soup(s, soup));
    NCELL_TRY(weed(s, policy));
    NCELL_TRY(list_edges(s));
    for (int step = 0; s->open && finest > 0 && (!step || ldexp(finest, 2 * step) <= coarsest);
         step++) {
        NCELL_TRY(mend(s, ldexp(finest, 2 * step), policy));
    }
    return !s->open && flaw_of(s).count ? rewind_triangles(s) : NEARCELL_OK;
}

static nearcell_status seal(sealer *s, const nearcell_mesh *soup, flaw *least) {
    for (int policy = KEEP_REPEATS; policy <= DROP_EITHER_WAY; policy++) {
        NCELL_TRY(attempt(s, soup, (repeats)policy));
        const flaw f = flaw_of(s);
        *least = policy == KEEP_REPEATS || f.count < least->count ? f : *least;
        if (!f.count) {
            return number_shells(s);
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_seal_mesh(const nearcell_mesh *soup, ncell_mesh *mesh, ncell_title title,
                                nearcell_error *error) {
    sealer s = {mesh};
    flaw f = {};
    const nearcell_status status = seal(&s, soup, &f);
    close_census(&s.census);
    free(s.edges);
    if (status == NEARCELL_OK && f.count) {
        const double *a = f.ends[0].at;
        const double *b = f.ends[1].at;
        return NCELL_REFUSE(
            error, title, ": %s %d %s%s, such as from (%.7g, %.7g, %.7g) to (%.7g, %.7g, %.7g); %s",
            f.open ? "the mesh is not closed: it has" : "the mesh has no clear inside at", f.count,
            f.open ? "open edge" : "edge", f.count > 1 ? "s" : "", a[0], a[1], a[2], b[0], b[1],
            b[2],
            f.open ? "export it as a solid, or repair it" : "make its triangles face outward");
    }
    return status;
}
