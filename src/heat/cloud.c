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
    p->volume[i] = ncell_point_volume(scene->model, body, point) / ncell_spacing_power(lattice, 0);
    if (cloud->material) {
        p->material[i] = (int16_t)cloud->material[point];
    }
}

static nearcell_status set_smoothing(ncell_scene *scene, int body) {
    const double most = 16;
    const nearcell_heat_model *model = scene->model;
    const double *given = model->bodies[body].cloud->smoothing_length;
    const ncell_particles *p = &scene->particles;
    ncell_part *part = &scene->parts[body];
    double room = 0; // the mean of h^dim
    for (int32_t point = 0; point < part->count; point++) {
        const double width = ncell_side(p->volume[part->first + point], model->dim);
        const double h =
            given ? given[point] / scene->lattice.spacing
                  : scene->smoothing * (model->options.uncorrected && model->spacing ? 1 : width);
        if (!(h >= NCELL_LEAST_SMOOTHING * width && h <= most * ncell_most(width, part->size))) {
            return NCELL_REFUSE(scene->error, ncell_body_title(model, body),
                                ": the h of point %d is %.5g times the particle's width of %.3g m; "
                                "it must be %g to %g times that",
                                point, h / width, width * scene->lattice.spacing,
                                NCELL_LEAST_SMOOTHING, most);
        }
        p->smoothing[part->first + point] = h;
        room += (ncell_cube(h, model->dim) - room) / (point + 1);
        scene->reach = ncell_most(scene->reach, 2 * h);
    }
    part->smoothing = ncell_most(ncell_side(room, model->dim) / part->size, NCELL_LEAST_SMOOTHING);
    return NEARCELL_OK;
}

nearcell_status ncell_import_cloud(ncell_scene *scene, int body) {
    const ncell_particles *p = &scene->particles;
    ncell_part *part = &scene->parts[body];
    double volume = 0;
    for (int32_t point = 0; point < part->count; point++) {
        copy_point(scene, &scene->model->bodies[body], point, part->first + point);
        volume += (p->volume[part->first + point] - volume) / (point + 1);
    }
    restore_lattice(p->position + part->first, part->count, scene->lattice.dim);
    part->size = ncell_side(volume, scene->lattice.dim);
    NCELL_TRY(ncell_outline_cloud(scene, body));
    return set_smoothing(scene, body);
}

// The body that takes the place of a cloud's point, or -1.
static int intruder_at(const ncell_scene *scene, int body, ncell_vector position) {
    const ncell_piece *filled = ncell_piece_at(&scene->solid, position);
    for (ncell_nearby near = ncell_pieces_near(&scene->solid, position);
         !filled && near.begin < near.end;) {
        const ncell_piece *hole = &scene->solid.pieces[*near.begin++];
        filled = hole->body > body && ncell_shape_depth(&hole->shape, position) > 0 ? hole : NULL;
    }
    for (int other = 0; !filled && other < scene->model->body_count; other++) {
        const ncell_part *part = &scene->parts[other];
        if (other != body && part->own_solid.count &&
            ncell_shape_depth(&part->own_solid.pieces->shape, position) > 0.4 * part->size) {
            return other;
        }
    }
    return filled ? filled->body : -1;
}

nearcell_status ncell_check_overlaps(const ncell_scene *scene, int body) {
    const nearcell_heat_model *model = scene->model;
    const ncell_part *part = &scene->parts[body];
    for (int32_t point = 0; point < part->count; point++) {
        const int other = intruder_at(scene, body, scene->particles.position[part->first + point]);
        if (other >= 0) {
            return NCELL_REFUSE(
                scene->error, ncell_body_title(model, body), ": point %d lies inside %.100s, %s",
                point,
                ncell_title_of((nearcell_label){model->bodies[other].label.name, NULL}, "body",
                               other)
                    .text,
                model->bodies[other].hole
                    ? "and a hole cuts only shapes; take the points out of the file"
                    : "which has particles of its own there");
        }
    }
    return NEARCELL_OK;
}
