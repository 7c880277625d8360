// A closed surface of triangles, listed by the cells of the lattice that they pass through.
// It encloses the points about which it winds.
#ifndef NCELL_HEAT_GEOMETRY_MESH_H
#define NCELL_HEAT_GEOMETRY_MESH_H

#include "base/memory.h"
#include "base/pile.h"
#include "heat/geometry/polygon.h"
#include "heat/scene/check.h"

#define NCELL_MOST_TRIANGLES 20000000

// Corners and the ends of segments are whole multiples of this, and less than 2^21 apart, so that
// their determinants fit 128 bits.
#define NCELL_QUANTUM 0x1p-20

// A cell lists the triangles that come this near it, which is far more than rounding moves a point.
#define NCELL_FRINGE 0x1p-24

static inline double ncell_quantise(double length) {
    const double lift = 0x1.8p52 * NCELL_QUANTUM; // rounds as rint does, without a call
    return length + lift - lift;
}

typedef struct ncell_triangle {
    int32_t corners[3]; // anticlockwise from outside
    int32_t shell;
} ncell_triangle;

// A triangle of a facet, and the band that its part in the cell covers.
typedef struct ncell_member {
    int32_t triangle;
    int16_t low, high;
} ncell_member;

// The triangles that lie in nearly one plane within a cell.
typedef struct ncell_facet {
    ncell_vector normal;
    ncell_interval heights; // along the normal
    ncell_region bounds;
    ncell_vector across; // its first triangle, so that bands tell slivers apart
    ncell_vector centroid;
    double area;          // 0 if it only touches the cell
    int32_t first, count; // among the layer's members
    bool upright;         // it is at right angles to an axis
} ncell_facet;

// A place across a facet, in small steps.
static inline int16_t ncell_band_at(const ncell_facet *facet, ncell_vector point) {
    const double place = ncell_dot(ncell_minus(point, facet->bounds.low), facet->across);
    return (int16_t)(ncell_least(ncell_most(place, -1.9), 1.9) * 0x1p14);
}

typedef struct ncell_cut_site {
    int32_t x, y;
    int32_t first, count; // among the layer's facets
    int32_t winding;      // at the centre
    int32_t after;        // the winding from here to the next site of the row
    int32_t sides[2];     // the windings below and above its facet, if it has just one
} ncell_cut_site;

// The cells at one z that the surface passes through.
typedef struct ncell_layer {
    ncell_pile sites, facets, members;
    int32_t first_row, rows;
    int32_t *row_start; // [rows + 1] among the sites
} ncell_layer;

// How far the curved surface that a triangle stands for may lie outside it, and inside it.
typedef struct ncell_bend {
    float out, in;
} ncell_bend;

typedef struct ncell_mesh {
    ncell_vector *vertices;
    int32_t vertex_count;
    ncell_pile triangles;
    int32_t shells;
    ncell_vector *normals; // of the triangles; 0 if one has no area
    ncell_bend *bends;     // of the triangles, once they face outward
    ncell_bend most_bend;
    ncell_region bounds;
    double volume, area; // overlaps count twice
    double noise;        // how far rounding to floats may have moved a vertex
    int32_t first_layer, layer_count;
    ncell_layer *layers;
} ncell_mesh;

static inline ncell_triangle *ncell_triangle_at(const ncell_mesh *mesh, int32_t index) {
    return (ncell_triangle *)mesh->triangles.items + index;
}

static inline ncell_vector ncell_corner(const ncell_mesh *mesh, int32_t triangle, int corner) {
    return mesh->vertices[ncell_triangle_at(mesh, triangle)->corners[corner]];
}

static inline void ncell_outline_of(const ncell_mesh *mesh, int32_t triangle,
                                    ncell_polygon *polygon) {
    polygon->count = 3;
    for (int corner = 0; corner < 3; corner++) {
        polygon->corners[corner] = ncell_corner(mesh, triangle, corner);
    }
}

// Along the normal, and as long as the triangle is large.
static inline ncell_vector ncell_area_vector(ncell_vector a, ncell_vector b, ncell_vector c) {
    return ncell_times(0.5, ncell_cross(ncell_minus(b, a), ncell_minus(c, a)));
}

static inline ncell_vector ncell_area_of(const ncell_mesh *mesh, int32_t triangle) {
    return ncell_area_vector(ncell_corner(mesh, triangle, 0), ncell_corner(mesh, triangle, 1),
                             ncell_corner(mesh, triangle, 2));
}

static inline void ncell_turn_over(ncell_triangle *triangle) {
    const int32_t second = triangle->corners[1];
    triangle->corners[1] = triangle->corners[2];
    triangle->corners[2] = second;
}

// Surfaces closer than this touch.
static inline double ncell_mesh_hair(const ncell_mesh *mesh) {
    return ncell_most(NCELL_HAIR, 2 * mesh->noise);
}

// A user's triangles, in the model's unit: soup.c

static inline ncell_vector ncell_soup_corner(const nearcell_mesh *soup, int64_t corner) {
    const double *at = soup->corners + 3 * corner;
    return (ncell_vector){{at[0] + 0.0, at[1] + 0.0, at[2] + 0.0}}; // with no negative zeros
}

// Rid of the noise of floats, where they were meant as short decimals.
ncell_region ncell_soup_bounds(const nearcell_mesh *soup);

// How far a float, or seven digits, may have moved a point of this region.
double ncell_noise_in(ncell_region region);

// The axis that a triangle is at right angles to, but for noise, or -1.
int ncell_upright_axis(const ncell_vector corners[3], double noise);

// Moves a lattice's origin onto the planes that hold most of the upright faces, if there are such.
nearcell_status ncell_align_with_soup(const nearcell_mesh *soup, double spacing,
                                      ncell_vector *origin);

// Joins the triangles into closed shells, each wound one way: seal.c
nearcell_status ncell_seal_mesh(const nearcell_mesh *soup, ncell_mesh *mesh, ncell_title title,
                                nearcell_error *error);

// Lists the triangles by cell, once the vertices are in spacings: facets.c
nearcell_status ncell_list_facets(ncell_mesh *mesh, int threads);

// Sets the bends: bends.c
nearcell_status ncell_bend_mesh(ncell_mesh *mesh);

void ncell_free_mesh(ncell_mesh *mesh);

// Questions to a mesh: crossing.c

// Sets the windings of the sites.
nearcell_status ncell_wind_mesh(ncell_mesh *mesh, int threads);

// A point on the surface counts as moved a little along x, far less along y, and less still along
// z.
int ncell_winding_at(const ncell_mesh *mesh, ncell_vector position);

ncell_stretch ncell_mesh_stretch(const ncell_mesh *mesh, ncell_segment segment, double t);

typedef struct ncell_hit {
    double t; // infinite if there is none
    ncell_vector normal;
    ncell_bend bend;
} ncell_hit;

// The crossing of the surface that is nearest to `t`.
ncell_hit ncell_mesh_hit(const ncell_mesh *mesh, ncell_segment segment, double t);

// Visits the facets in the cells that meet a region.
typedef void ncell_facet_visitor(void *context, const ncell_facet *facet);
void ncell_visit_facets(const ncell_mesh *mesh, ncell_region region, ncell_facet_visitor *visitor,
                        void *context);

// The next cells of a row, from `cell` on, that are not wholly outside. False if there are none.
bool ncell_mesh_run(const ncell_mesh *mesh, const int64_t cell[3], int64_t *first, int64_t *last);

// Negative outside. It goes by facets, and so is rough; and it is infinite beyond 2 spacings.
double ncell_mesh_depth(const ncell_mesh *mesh, ncell_vector position);

#endif
