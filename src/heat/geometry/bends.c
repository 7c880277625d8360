// How far the curved surface that a mesh stands for may lie from each triangle. Its normals at the
// vertices are the means of the faces there, and they give the sagitta of each edge.
#include "heat/geometry/mesh.h"
#include "heat/geometry/sets.h"

// Cosines of the angle between faces. Past 40 degrees, as in an octagon, an edge is meant.
#define COPLANAR (1 - 5e-7)
static constexpr double SMOOTH = 0.76;

enum {
    MOST_WEDGES = 32, // further faces at a vertex go without its normal
    FEWEST_FACES = 4, // fewer make a crease, not a curve
};

// Of a triangle. A face is a set of them in one plane, and a sheet is a set of faces that meet
// smoothly. Each keeps its sums in its first triangle.
typedef struct tally {
    float area;        // of the face
    int32_t triangles; // in the face
    int32_t faces;     // in the sheet
    float rise[3];     // of the surface over the middle of the edge from each corner
    bool leans[3];     // the normal at a corner is not the triangle's
} tally;

typedef struct bender {
    ncell_mesh *mesh;
    int32_t *first, *next; // lists of the corners at each vertex, from 1
    int32_t *faces, *sheets;
    tally *tallies;
} bender;

// The triangles in one plane at a vertex.
typedef struct wedge {
    int32_t triangle;
    double angle;
} wedge;

static double cosine_of(const bender *b, int32_t triangle, int32_t other) {
    return ncell_dot(b->mesh->normals[triangle], b->mesh->normals[other]);
}

static ncell_vector spoke(const bender *b, int32_t corner, int ahead) {
    return ncell_minus(ncell_corner(b->mesh, corner / 3, (corner + ahead) % 3),
                       ncell_corner(b->mesh, corner / 3, corner % 3));
}

// Returns `count` if there is none.
static int wedge_of(const bender *b, const wedge *wedges, int count, int32_t triangle) {
    int k = 0;
    while (k < count && cosine_of(b, wedges[k].triangle, triangle) < COPLANAR) {
        k++;
    }
    return k;
}

static void join_at(const bender *b, int32_t vertex) {
    wedge wedges[MOST_WEDGES];
    int count = 0;
    for (int32_t link = b->first[vertex]; link; link = b->next[link]) {
        const int32_t triangle = (link - 1) / 3;
        const int own = wedge_of(b, wedges, count, triangle);
        if (own < count) {
            ncell_unite(b->faces, triangle, wedges[own].triangle);
        }
        for (int k = 0; k < count; k++) {
            if (cosine_of(b, triangle, wedges[k].triangle) > SMOOTH) {
                ncell_unite(b->sheets, triangle, wedges[k].triangle);
            }
        }
        if (own == count && count < MOST_WEDGES) {
            wedges[count++].triangle = triangle;
        }
    }
}

// A face that dwarfs its neighbour is flat, and runs into a fillet.
static bool bends_towards(const bender *b, int32_t triangle, int32_t other) {
    const tally *own = &b->tallies[ncell_set_of(b->faces, triangle)];
    return cosine_of(b, triangle, other) > SMOOTH &&
           (own->triangles == 1 || own->area < 4 * b->tallies[ncell_set_of(b->faces, other)].area);
}

// 0 if it is that of the wedge itself.
static ncell_vector normal_at(const bender *b, const wedge *wedges, int count, int own) {
    ncell_vector sum = {};
    int met = 0;
    for (int k = 0; k < count; k++) {
        if (bends_towards(b, wedges[own].triangle, wedges[k].triangle)) {
            sum = ncell_along(sum, wedges[k].angle, b->mesh->normals[wedges[k].triangle]);
            met++;
        }
    }
    return ncell_times(met > 1 && ncell_length(sum) > 0 ? 1 / ncell_length(sum) : 0, sum);
}

static void bend_at(const bender *b, int32_t vertex) {
    wedge wedges[MOST_WEDGES];
    int count = 0;
    for (int32_t link = b->first[vertex]; link; link = b->next[link]) {
        const int own = wedge_of(b, wedges, count, (link - 1) / 3);
        if (own == count && count < MOST_WEDGES) {
            wedges[count++] = (wedge){(link - 1) / 3, 0};
        }
        if (own < count) {
            const ncell_vector u = spoke(b, link - 1, 1);
            const ncell_vector v = spoke(b, link - 1, 2);
            wedges[own].angle += atan2(ncell_length(ncell_cross(u, v)), ncell_dot(u, v));
        }
    }
    ncell_vector normals[MOST_WEDGES];
    for (int k = 0; k < count; k++) {
        normals[k] = normal_at(b, wedges, count, k);
    }
    for (int32_t link = b->first[vertex]; link; link = b->next[link]) {
        const int32_t corner = link - 1;
        const int own = wedge_of(b, wedges, count, corner / 3);
        if (own < count && ncell_length(normals[own]) > 0) {
            tally *t = &b->tallies[corner / 3];
            t->leans[corner % 3] = true;
            t->rise[corner % 3] -= (float)(ncell_dot(normals[own], spoke(b, corner, 1)) / 8);
            t->rise[(corner + 2) % 3] -= (float)(ncell_dot(normals[own], spoke(b, corner, 2)) / 8);
        }
    }
}

static ncell_bend bend_of(const bender *b, int32_t triangle) {
    // The middle of a triangle may be 4/3 as far off as its edges, and the normals are estimates.
    const double margin = 1.5;
    const tally *t = &b->tallies[triangle];
    ncell_bend bend = {};
    if (b->tallies[ncell_set_of(b->sheets, triangle)].faces < FEWEST_FACES) {
        return bend;
    }
    for (int k = 0; k < 3; k++) {
        // At the border of a sheet, one end speaks for both.
        const double rise = margin * t->rise[k] * (t->leans[k] && t->leans[(k + 1) % 3] ? 1 : 2);
        bend.out = (float)ncell_most(bend.out, rise);
        bend.in = (float)ncell_most(bend.in, -rise);
    }
    // Rounding, or a slight error in the normals, makes no saddle of a cylinder.
    const double slight = ncell_most(0.05 * ncell_most(bend.out, bend.in), 4 * NCELL_QUANTUM);
    return (ncell_bend){bend.out > slight ? bend.out : 0, bend.in > slight ? bend.in : 0};
}

static void bend_all(const bender *b) {
    ncell_mesh *mesh = b->mesh;
    for (int32_t corner = 0; corner < 3 * mesh->triangles.count; corner++) {
        if (ncell_length(mesh->normals[corner / 3]) > 0) {
            int32_t *first = &b->first[ncell_triangle_at(mesh, corner / 3)->corners[corner % 3]];
            b->next[corner + 1] = *first;
            *first = corner + 1;
        }
    }
    for (int32_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
        join_at(b, vertex);
    }
    for (int32_t k = 0; k < mesh->triangles.count; k++) {
        tally *face = &b->tallies[ncell_set_of(b->faces, k)];
        face->area += (float)ncell_length(ncell_area_of(mesh, k));
        b->tallies[ncell_set_of(b->sheets, k)].faces += face->triangles++ == 0;
    }
    for (int32_t vertex = 0; vertex < mesh->vertex_count; vertex++) {
        bend_at(b, vertex);
    }
    for (int32_t k = 0; k < mesh->triangles.count; k++) {
        mesh->bends[k] = bend_of(b, k);
        mesh->most_bend.out = fmaxf(mesh->most_bend.out, mesh->bends[k].out);
        mesh->most_bend.in = fmaxf(mesh->most_bend.in, mesh->bends[k].in);
    }
}

nearcell_status ncell_bend_mesh(ncell_mesh *mesh) {
    const int32_t count = mesh->triangles.count;
    const bender b = {mesh,
                      calloc((size_t)mesh->vertex_count, sizeof *b.first),
                      ncell_allocate(3 * (int64_t)count + 1, sizeof *b.next),
                      ncell_new_sets(count),
                      ncell_new_sets(count),
                      calloc((size_t)count, sizeof *b.tallies)};
    mesh->bends = ncell_allocate(count, sizeof *mesh->bends);
    const bool room = b.first && b.next && b.faces && b.sheets && b.tallies && mesh->bends;
    if (room) {
        bend_all(&b);
    }
    free(b.first);
    free(b.next);
    free(b.faces);
    free(b.sheets);
    free(b.tallies);
    return room ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}
