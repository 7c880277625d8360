// Puts a body's mesh on the lattice, and tells its solids from its cavities.
#include "base/parallel.h"
#include "heat/geometry/mesh.h"
#include "heat/scene/scene.h"

// A face that was meant to lie on the lattice gets there exactly.
static void move_to_lattice(const ncell_lattice *lattice, ncell_region bounds, ncell_mesh *mesh) {
    mesh->noise = ncell_least(ncell_noise_in(bounds) / lattice->spacing, NCELL_GRACE / 4);
    mesh->bounds = ncell_no_region();
    for (ncell_vector *v = mesh->vertices; v < mesh->vertices + mesh->vertex_count; v++) {
        *v = ncell_to_lattice(lattice, v->at);
        for (int axis = 0; axis < 3; axis++) {
            const double plane = rint(2 * v->at[axis]) / 2;
            v->at[axis] =
                fabs(v->at[axis] - plane) <= mesh->noise ? plane : ncell_quantise(v->at[axis]);
        }
    }
    for (int32_t k = 0; k < 3 * mesh->triangles.count; k++) {
        ncell_enclose(&mesh->bounds, ncell_corner(mesh, k / 3, k % 3));
    }
}

typedef struct shell {
    ncell_vector anchor; // a vertex
    double volume;       // negative if it faces inward
    bool met;
    bool in_opposite; // so far, it lies within shells that face the other way
    bool in_alike;    // or the same way
} shell;

static void measure(ncell_mesh *mesh, shell *shells) {
    for (int32_t k = 0; k < mesh->triangles.count; k++) {
        const ncell_vector corners[3] = {ncell_corner(mesh, k, 0), ncell_corner(mesh, k, 1),
                                         ncell_corner(mesh, k, 2)};
        const ncell_vector area = ncell_area_of(mesh, k);
        const double size = ncell_length(area);
        const int axis = ncell_upright_axis(corners, mesh->noise + NCELL_QUANTUM);
        mesh->normals[k] = axis >= 0 ? ncell_axis_vector(axis, area.at[axis] > 0 ? 1 : -1)
                                     : ncell_times(size > 0 ? 1 / size : 0, area);
        shell *s = &shells[ncell_triangle_at(mesh, k)->shell];
        if (!s->met) {
            *s = (shell){corners[0], 0, true, true, true};
        }
        const double cone = ncell_dot(area, ncell_minus(corners[0], s->anchor)) / 3;
        s->volume += cone;
        mesh->volume += cone;
        mesh->area += size;
    }
}

// Looks at the winding to either side of a triangle, at its middle and near its corners.
static void look_around(const ncell_mesh *mesh, int32_t triangle, shell *s) {
    const int way = s->volume < 0 ? -1 : 1;
    const ncell_vector out = ncell_times(way * ncell_mesh_hair(mesh), mesh->normals[triangle]);
    ncell_vector middle = {};
    for (int corner = 0; corner < 3; corner++) {
        middle = ncell_along(middle, 1.0 / 3, ncell_corner(mesh, triangle, corner));
    }
    for (int k = 0; k < 4 && (s->in_opposite || s->in_alike); k++) {
        const ncell_vector spot = ncell_along(
            middle, k < 3 ? 0.95 : 0, ncell_minus(ncell_corner(mesh, triangle, k % 3), middle));
        const int inner = way * ncell_winding_at(mesh, ncell_minus(spot, out));
        const int outer = way * ncell_winding_at(mesh, ncell_plus(spot, out));
        s->in_opposite = s->in_opposite && inner <= 0;
        s->in_alike = s->in_alike && (inner > 1 || inner == outer) && outer > 0;
    }
}

// A shell is a cavity if it lies within others that face the other way. The rest are solid, even if
// they are inside out.
static nearcell_status orient(const ncell_scene *scene, int body, shell *shells, int threads) {
    ncell_mesh *mesh = scene->parts[body].mesh;
    for (int32_t k = 0; k < mesh->triangles.count; k++) {
        if (ncell_length(mesh->normals[k]) > 0) {
            look_around(mesh, k, &shells[ncell_triangle_at(mesh, k)->shell]);
        }
    }
    mesh->volume = 0;
    for (const shell *s = shells; s < shells + mesh->shells; s++) {
        if (s->in_alike && s->volume != 0) {
            const ncell_vector at = ncell_to_world(&scene->lattice, s->anchor);
            return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                                ": the mesh's shell at (%.6g, %.6g, %.6g) lies within another and "
                                "faces the same way; turn it over if it is a cavity, and otherwise "
                                "remove it",
                                at.at[0], at.at[1], at.at[2]);
        }
        mesh->volume += s->in_opposite ? -fabs(s->volume) : fabs(s->volume);
    }
    bool turned = false;
    for (int32_t k = 0; k < mesh->triangles.count; k++) {
        const shell *s = &shells[ncell_triangle_at(mesh, k)->shell];
        if (s->in_opposite != (s->volume < 0)) {
            ncell_turn_over(ncell_triangle_at(mesh, k));
            mesh->normals[k] = ncell_times(-1, mesh->normals[k]);
            turned = true;
        }
    }
    return turned ? ncell_wind_mesh(mesh, threads) : NEARCELL_OK;
}

static nearcell_status lay_mesh(ncell_scene *scene, int body, shell *shells) {
    const nearcell_body *given = &scene->model->bodies[body];
    ncell_mesh *mesh = scene->parts[body].mesh;
    measure(mesh, shells);
    if (mesh->area == 0) {
        return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                            ": the mesh encloses nothing at a spacing of %g",
                            scene->lattice.spacing);
    }
    // A cell of the surface takes about as much room as two particles.
    const double volume = given->hole || given->cloud ? 0 : fabs(mesh->volume);
    NCELL_TRY(ncell_check_room(scene, ncell_most(volume, 2 * mesh->area), 0));
    const int threads = ncell_threads_for(scene->model->options.threads,
                                          (int64_t)mesh->area + mesh->triangles.count, 2048);
    NCELL_TRY(ncell_list_facets(mesh, threads));
    NCELL_TRY(ncell_wind_mesh(mesh, threads));
    NCELL_TRY(orient(scene, body, shells, threads));
    return ncell_bend_mesh(mesh);
}

nearcell_status ncell_import_mesh(ncell_scene *scene, int body) {
    const nearcell_mesh *soup = &scene->model->bodies[body].shape.mesh;
    const ncell_title title = ncell_body_title(scene->model, body);
    const ncell_region bounds = ncell_soup_bounds(soup);
    ncell_region span = bounds;
    ncell_enclose(&span, scene->lattice.origin);
    for (int axis = 0; axis < 3; axis++) { // only a hole's has not been checked
        if (!(span.high.at[axis] - span.low.at[axis] < (0x1p21 - 64) * scene->lattice.spacing)) {
            return NCELL_REFUSE(scene->error, title,
                                " reaches over 2 million spacings from the other bodies");
        }
    }
    ncell_mesh *mesh = scene->parts[body].mesh = calloc(1, sizeof *mesh);
    NCELL_TRY(mesh ? ncell_seal_mesh(soup, mesh, title, scene->error) : NEARCELL_OUT_OF_MEMORY);
    move_to_lattice(&scene->lattice, bounds, mesh);
    mesh->normals = ncell_allocate((int64_t)mesh->triangles.count + 1, sizeof *mesh->normals);
    shell *shells = calloc((size_t)mesh->shells + 1, sizeof *shells);
    const nearcell_status status =
        mesh->normals && shells ? lay_mesh(scene, body, shells) : NEARCELL_OUT_OF_MEMORY;
    free(shells);
    return status;
}
