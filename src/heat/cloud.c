// Copies a user's particles into the scene.
#include "base/points.h"
#include "heat/scene.h"

// A lattice that was saved as text or floats gets its exact positions back, and so its fast links.
static void restore_lattice(ncell_vector *positions, int32_t count, int dim) {
    for (int32_t k = 0; k < count; k++) {
        if (ncell_length(ncell_minus(positions[k], ncell_site(dim, positions[k]))) > NCELL_HAIR) {
            return;
        }
    }
    for (int32_t k = 0; k < count; k++) {
        positions[k] = ncell_site(dim, positions[k]);
    }
}

static void copy_point(ncell_scene *scene, const nearcell_body *body, int32_t point, int32_t i) {
    const nearcell_cloud *cloud = body->cloud;
    const ncell_lattice *lattice = &scene->lattice;
    ncell_particles *p = &scene->particles;
    double world[3];
    for (int axis = 0; axis < 3; axis++) {
        world[axis] = ncell_coordinate(&cloud->points, axis, point);
    }
    p->position[i] = ncell_to_lattice(lattice, world);
    p->volume[i] = ncell_point_volume(scene->model, body, point) / ncell_unit(lattice, 0);
    if (cloud->material) {
        p->material[i] = (int16_t)cloud->material[point];
    }
    if (cloud->smoothing_length) {
        p->smoothing[i] = cloud->smoothing_length[point] / lattice->spacing;
    } else if (!scene->model->spacing) {
        p->smoothing[i] *= ncell_side(p->volume[i], lattice->dim);
    }
}

nearcell_status ncell_import_cloud(ncell_scene *scene, int body) {
    const double most_smoothing = 8;
    const int dim = scene->lattice.dim;
    const ncell_particles *p = &scene->particles;
    ncell_part *part = &scene->parts[body];
    double volume = 0;
    double room = 0; // the mean of h^dim
    for (int32_t point = 0; point < part->count; point++) {
        const int32_t i = part->first + point;
        copy_point(scene, &scene->model->bodies[body], point, i);
        if (ncell_piece_at(&scene->solid, p->position[i])) {
            return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                                ": point %d lies inside a body that is filled with particles "
                                "already; cut a hole there first",
                                point);
        }
        const double h = p->smoothing[i];
        volume += (p->volume[i] - volume) / (point + 1);
        room += (h * (dim > 1 ? h : 1) * (dim > 2 ? h : 1) - room) / (point + 1);
        scene->reach = ncell_most(scene->reach, 2 * h);
    }
    restore_lattice(p->position + part->first, part->count, dim);
    part->size = ncell_side(volume, dim);
    part->smoothing = ncell_side(room / volume, dim);
    if (!(part->smoothing >= NCELL_LEAST_SMOOTHING && part->smoothing <= most_smoothing)) {
        return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                            ": h is %.3g times the %.3g m that mass and density give a particle, "
                            "and must be %g to %g times that; check the units and the spacing",
                            part->smoothing, part->size * scene->lattice.spacing,
                            NCELL_LEAST_SMOOTHING, most_smoothing);
    }
    return NEARCELL_OK;
}
