// Where segments cross a mesh. The signs are exact, and ties are broken as if the segment were
// moved by (e, e^2, e^3) for a tiny e. So one that meets an edge or a vertex still crosses once.
#include "base/parallel.h"
#include "base/util.h"
#include "heat/geometry/mesh.h"

__extension__ typedef __int128 wide;

static int64_t quanta(double length) { return (int64_t)(length / NCELL_QUANTUM); }

// u . (v x w), and the sign that it takes when u is moved.
typedef struct determinant {
    wide value;
    int sign;
} determinant;

static determinant exactly(ncell_vector u, ncell_vector v, ncell_vector w) {
    wide value = 0;
    wide tie = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int a = (axis + 1) % 3;
        const int b = (axis + 2) % 3;
        const wide minor =
            (wide)quanta(v.at[a]) * quanta(w.at[b]) - (wide)quanta(v.at[b]) * quanta(w.at[a]);
        value += quanta(u.at[axis]) * minor;
        tie = tie ? tie : minor;
    }
    const wide lead = value ? value : tie;
    return (determinant){value, (lead > 0) - (lead < 0)};
}

static double sum_of_sizes(ncell_vector v) { return fabs(v.at[0]) + fabs(v.at[1]) + fabs(v.at[2]); }

// The side of an edge on which a segment's line passes.
static inline int side_of(ncell_segment segment, ncell_vector a, ncell_vector b) {
    const ncell_vector u = ncell_minus(segment.from, a);
    const ncell_vector v = ncell_minus(b, a);
    const double rough = ncell_dot(u, ncell_cross(v, segment.step));
    const double doubt = 0x1p-49 * sum_of_sizes(u) * sum_of_sizes(v) * sum_of_sizes(segment.step);
    return rough > doubt ? 1 : rough < -doubt ? -1 : exactly(u, v, segment.step).sign;
}

typedef struct crossing {
    double t;
    int change; // in the winding; 0 if the segment misses
    int32_t triangle;
} crossing;

static crossing cross(const ncell_mesh *mesh, int32_t triangle, ncell_segment segment) {
    const ncell_vector a = ncell_corner(mesh, triangle, 0);
    const ncell_vector b = ncell_corner(mesh, triangle, 1);
    const ncell_vector c = ncell_corner(mesh, triangle, 2);
    const int side = side_of(segment, a, b);
    if (side != side_of(segment, b, c) || side != side_of(segment, c, a)) {
        return (crossing){};
    }
    const ncell_vector start = ncell_minus(segment.from, a);
    const ncell_vector v = ncell_minus(b, a);
    const ncell_vector w = ncell_minus(c, a);
    const ncell_vector end = ncell_plus(start, segment.step);
    const ncell_vector normal = ncell_cross(v, w);
    const double first = ncell_dot(start, normal);
    const double last = ncell_dot(end, normal);
    const double doubt =
        0x1p-49 * (sum_of_sizes(start) + sum_of_sizes(end)) * sum_of_sizes(v) * sum_of_sizes(w);
    if (fabs(first) > doubt && fabs(last) > doubt && fabs(first - last) > 0x1p29 * doubt) {
        return (crossing){first / (first - last), (first > 0) - (last > 0), triangle};
    }
    const determinant before = exactly(start, v, w);
    const determinant after = exactly(end, v, w);
    if (before.sign == after.sign) {
        return (crossing){};
    }
    return (crossing){(double)before.value / (double)(before.value - after.value), before.sign,
                      triangle};
}

// False only if the segment surely misses. Otherwise it sets the band in which it may cross.
static inline bool may_cross(const ncell_facet *facet, ncell_segment segment, ncell_member *band) {
    const double from = ncell_dot(segment.from, facet->normal);
    const double rise = ncell_dot(segment.step, facet->normal);
    const double low = facet->heights.low - NCELL_FRINGE - from;
    const double high = facet->heights.high + NCELL_FRINGE - from;
    if (ncell_most(rise, 0) < low || ncell_least(rise, 0) > high) {
        return false;
    }
    const bool steep = fabs(rise) > 0x1p-4;
    const double enters = steep ? ncell_most(ncell_least(low / rise, high / rise), 0) : 0;
    const double leaves = steep ? ncell_least(ncell_most(low / rise, high / rise), 1) : 1;
    const ncell_vector ends[2] = {ncell_along(segment.from, enters, segment.step),
                                  ncell_along(segment.from, leaves, segment.step)};
    for (int axis = 0; axis < 3; axis++) {
        const double a = ends[0].at[axis];
        const double b = ends[1].at[axis];
        if (ncell_most(a, b) < facet->bounds.low.at[axis] - NCELL_QUANTUM ||
            ncell_least(a, b) > facet->bounds.high.at[axis] + NCELL_QUANTUM) {
            return false;
        }
    }
    const int16_t places[2] = {ncell_band_at(facet, ends[0]), ncell_band_at(facet, ends[1])};
    band->low = places[places[1] < places[0]];
    band->high = places[places[1] > places[0]];
    return true;
}

typedef void crossing_visitor(void *context, crossing c);

// Finds all the crossings in a site's cell, and perhaps some in others.
static inline void cross_site(const ncell_mesh *mesh, const ncell_layer *layer,
                              const ncell_cut_site *site, ncell_segment segment,
                              crossing_visitor *visitor, void *context) {
    const ncell_facet *facets = (const ncell_facet *)layer->facets.items + site->first;
    for (const ncell_facet *facet = facets; facet < facets + site->count; facet++) {
        ncell_member band;
        if (!may_cross(facet, segment, &band)) {
            continue;
        }
        const ncell_member *members = (const ncell_member *)layer->members.items + facet->first;
        for (const ncell_member *m = members; m < members + facet->count; m++) {
            if (m->high < band.low || m->low > band.high) {
                continue;
            }
            const crossing c = cross(mesh, m->triangle, segment);
            if (c.change) {
                visitor(context, c);
            }
        }
    }
}

static void add_change(void *context, crossing c) { *(int *)context += c.change; }

// For a segment that stays within the site's cell.
static int change_along(const ncell_mesh *mesh, const ncell_layer *layer,
                        const ncell_cut_site *site, ncell_segment segment) {
    int change = 0;
    cross_site(mesh, layer, site, segment, add_change, &change);
    return change;
}

// To either side of a lone facet the cell is convex and empty, so a corner speaks for all of it.
static void wind_sides(const ncell_mesh *mesh, const ncell_layer *layer, ncell_cut_site *site,
                       ncell_vector centre) {
    const ncell_facet *facet = (const ncell_facet *)layer->facets.items + site->first;
    for (int side = 0; site->count == 1 && side < 2; side++) {
        ncell_segment path = {centre};
        for (int axis = 0; axis < 3; axis++) {
            path.step.at[axis] = (facet->normal.at[axis] > 0) == side ? 0.5 : -0.5;
        }
        site->sides[side] = site->winding + change_along(mesh, layer, site, path);
    }
}

static nearcell_status wind_layers(void *context, ncell_task task) {
    const ncell_mesh *mesh = context;
    const ncell_vector half = {{0.5, 0, 0}};
    for (int64_t z = task.begin; z < task.end; z++) {
        const ncell_layer *layer = &mesh->layers[z];
        int winding = 0; // each row of a closed mesh brings it back to 0
        for (int32_t k = 0; k < layer->sites.count; k++) {
            ncell_cut_site *site = (ncell_cut_site *)layer->sites.items + k;
            const ncell_vector entry = {
                {site->x, site->y + 0.5, (double)(mesh->first_layer + z) + 0.5}};
            winding += change_along(mesh, layer, site, (ncell_segment){entry, half});
            site->winding = winding;
            winding +=
                change_along(mesh, layer, site, (ncell_segment){ncell_plus(entry, half), half});
            site->after = winding;
            wind_sides(mesh, layer, site, ncell_plus(entry, half));
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_wind_mesh(ncell_mesh *mesh, int threads) {
    return ncell_parallel_for(threads, mesh->layer_count, 8 * threads, wind_layers, mesh);
}

// A row's sites from some x on.
typedef struct row {
    const ncell_layer *layer;
    const ncell_cut_site *next, *end;
    int winding; // before the next
} row;

static inline row row_from(const ncell_mesh *mesh, int64_t x, int64_t y, int64_t z) {
    if (z < mesh->first_layer || z >= mesh->first_layer + mesh->layer_count) {
        return (row){};
    }
    const ncell_layer *layer = &mesh->layers[z - mesh->first_layer];
    if (y < layer->first_row || y >= layer->first_row + layer->rows) {
        return (row){};
    }
    const int32_t *start = &layer->row_start[y - layer->first_row];
    const ncell_cut_site *sites = layer->sites.items;
    int32_t first = start[0];
    for (int32_t count = start[1] - first; count > 0;) {
        const int32_t half = count / 2;
        const bool after = sites[first + half].x < x;
        first += after ? half + 1 : 0;
        count = after ? count - half - 1 : half;
    }
    return (row){layer, sites + first, sites + start[1], first ? sites[first - 1].after : 0};
}

// Clamped, so that a position far away is in no site and overflows nothing.
static int64_t cell_of(double position) {
    const double clamped = ncell_least(ncell_most(position, -0x1p30), 0x1p30);
    const int64_t whole = (int64_t)clamped;
    return whole - ((double)whole > clamped);
}

static ncell_vector quantised(ncell_vector position) {
    for (int axis = 0; axis < 3; axis++) {
        position.at[axis] = ncell_quantise(position.at[axis]);
    }
    return position;
}

int ncell_winding_at(const ncell_mesh *mesh, ncell_vector position) {
    position = quantised(position);
    const int64_t cell[3] = {cell_of(position.at[0]), cell_of(position.at[1]),
                             cell_of(position.at[2])};
    const row r = row_from(mesh, cell[0], cell[1], cell[2]);
    if (r.next == r.end || r.next->x != cell[0]) {
        return r.winding;
    }
    const ncell_facet *facet = (const ncell_facet *)r.layer->facets.items + r.next->first;
    const double height = ncell_dot(position, facet->normal);
    const bool above = height > facet->heights.high + NCELL_FRINGE;
    if (r.next->count == 1 && (above || height < facet->heights.low - NCELL_FRINGE)) {
        return r.next->sides[above];
    }
    const ncell_vector centre = {
        {(double)cell[0] + 0.5, (double)cell[1] + 0.5, (double)cell[2] + 0.5}};
    const ncell_segment path = {centre, ncell_minus(position, centre)};
    return r.next->winding +
           (sum_of_sizes(path.step) > 0 ? change_along(mesh, r.layer, r.next, path) : 0);
}

typedef void site_visitor(void *context, const ncell_layer *layer, const ncell_cut_site *site);

NCELL_SPECIALISE void visit_sites(const ncell_mesh *mesh, ncell_region region,
                                  site_visitor *visitor, void *context) {
    int64_t low[3];
    int64_t high[3];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = cell_of(ncell_most(region.low.at[axis], mesh->bounds.low.at[axis] - 1));
        high[axis] = cell_of(ncell_least(region.high.at[axis], mesh->bounds.high.at[axis] + 1));
    }
    for (int64_t z = low[2]; z <= high[2]; z++) {
        for (int64_t y = low[1]; y <= high[1]; y++) {
            for (row r = row_from(mesh, low[0], y, z); r.next != r.end && r.next->x <= high[0];) {
                visitor(context, r.layer, r.next++);
            }
        }
    }
}

typedef struct voyage {
    const ncell_mesh *mesh;
    ncell_segment segment;
    ncell_region region;
    int64_t cell[3]; // in hand
    double t;
    int change;       // up to t
    double next;      // after t
    crossing nearest; // to t
} voyage;

// Several cells may list the triangle, so a crossing counts only in its own.
static void note_crossing(void *context, crossing c) {
    voyage *v = context;
    for (int axis = 0; axis < 3; axis++) {
        if (cell_of(v->segment.from.at[axis] + c.t * v->segment.step.at[axis]) != v->cell[axis]) {
            return;
        }
    }
    v->change += c.t <= v->t ? c.change : 0;
    v->next = c.t > v->t ? ncell_least(c.t, v->next) : v->next;
    v->nearest = fabs(c.t - v->t) < fabs(v->nearest.t - v->t) ? c : v->nearest;
}

static void pass_site(void *context, const ncell_layer *layer, const ncell_cut_site *site) {
    voyage *v = context;
    v->cell[0] = site->x;
    v->cell[1] = site->y;
    v->cell[2] = v->mesh->first_layer + (layer - v->mesh->layers);
    cross_site(v->mesh, layer, site, v->segment, note_crossing, v);
}

static voyage travel(const ncell_mesh *mesh, ncell_segment segment, double t) {
    const ncell_vector from = quantised(segment.from);
    const ncell_vector to = quantised(ncell_plus(segment.from, segment.step));
    voyage v = {mesh,      {from, ncell_minus(to, from)}, {from, from}, .t = t,
                .next = 1, .nearest.t = INFINITY};
    ncell_enclose(&v.region, to);
    visit_sites(mesh, v.region, pass_site, &v);
    return v;
}

ncell_stretch ncell_mesh_stretch(const ncell_mesh *mesh, ncell_segment segment, double t) {
    const voyage v = travel(mesh, segment, t);
    return (ncell_stretch){ncell_winding_at(mesh, segment.from) + v.change != 0, v.next};
}

ncell_hit ncell_mesh_hit(const ncell_mesh *mesh, ncell_segment segment, double t) {
    const crossing c = travel(mesh, segment, t).nearest;
    return c.change ? (ncell_hit){c.t, mesh->normals[c.triangle], mesh->bends[c.triangle]}
                    : (ncell_hit){c.t};
}

typedef struct relay {
    ncell_facet_visitor *visitor;
    void *context;
} relay;

static void pass_facets(void *context, const ncell_layer *layer, const ncell_cut_site *site) {
    const relay *r = context;
    for (int32_t k = site->first; k < site->first + site->count; k++) {
        r->visitor(r->context, (const ncell_facet *)layer->facets.items + k);
    }
}

void ncell_visit_facets(const ncell_mesh *mesh, ncell_region region, ncell_facet_visitor *visitor,
                        void *context) {
    visit_sites(mesh, region, pass_facets, &(relay){visitor, context});
}

bool ncell_mesh_run(const ncell_mesh *mesh, const int64_t cell[3], int64_t *first, int64_t *last) {
    const row r = row_from(mesh, cell[0], cell[1], cell[2]);
    if (r.next == r.end) {
        return false;
    }
    *first = r.winding ? cell[0] : r.next->x;
    *last = r.next->x;
    return true;
}

typedef struct sounding {
    ncell_vector position;
    double distance;
} sounding;

static void sound(void *context, const ncell_facet *facet) {
    sounding *s = context;
    const double height = ncell_dot(s->position, facet->normal);
    const double off_plane = ncell_most(facet->heights.low - height, height - facet->heights.high);
    s->distance = ncell_least(s->distance,
                              ncell_most(off_plane, ncell_distance_to(facet->bounds, s->position)));
}

double ncell_mesh_depth(const ncell_mesh *mesh, ncell_vector position) {
    const double range = 2;
    sounding s = {position, INFINITY};
    ncell_visit_facets(mesh, ncell_region_about(position, range), sound, &s);
    const double distance = s.distance <= range ? s.distance : INFINITY;
    return ncell_winding_at(mesh, position) ? distance : -distance;
}
