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
    // With few neighbours, very disordered points leave gaps that no balancing can bridge.
    const double need = model->options.uncorrected ? 0 : model->dim == 1 ? 4 : model->dim == 2;
    const double widening = 1 + need * ncell_most(sqrt(part->disorder) - 0.15, 0);
    const double usual = scene->smoothing == NCELL_DEFAULT_SMOOTHING ? widening * scene->smoothing
                                                                     : scene->smoothing;
    double room = 0; // the mean of h^dim
    for (int32_t point = 0; point < part->count; point++) {
        const double width = ncell_side(p->volume[part->first + point], model->dim);
        const double h =
            given ? given[point] / scene->lattice.spacing
                  : usual * (model->options.uncorrected && model->spacing > 0 ? 1 : width);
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

// Rounding may have put a point just before the start of a range.
static nearcell_status check_in_range(const ncell_scene *scene, int body, int32_t point) {
    const ncell_lattice *lattice = &scene->lattice;
    double *at = scene->particles.position[scene->parts[body].first + point].at;
    for (int axis = 0; axis < lattice->dim; axis++) {
        const double period = lattice->period.at[axis];
        if (period > 0 && !(at[axis] >= -NCELL_HAIR && ncell_snap(at[axis]) < period)) {
            const double start = lattice->origin.at[axis];
            return NCELL_REFUSE(
                scene->error, ncell_body_title(scene->model, body),
                ": point %d has %c = %.9g, but the periodic range is from %.9g to just "
                "below %.9g; wrap the points, and leave out repeats",
                point, "xyz"[axis], start + at[axis] * lattice->spacing, start,
                start + period * lattice->spacing);
        }
        at[axis] = period > 0 ? ncell_most(at[axis], 0) : at[axis];
    }
    return NEARCELL_OK;
}

static nearcell_status build_own_solid(ncell_scene *scene, int body, ncell_shape shape) {
    ncell_part *part = &scene->parts[body];
    const double margin = ncell_margin(scene->reach, part->size);
    ncell_enclose_region(&scene->bounds, shape.bounds);
    part->solid = &part->own_solid;
    part->own_solid = (ncell_solid){.dim = shape.dim,
                                    .threads = scene->model->options.threads,
                                    .period = scene->lattice.period};
    NCELL_TRY(ncell_lay_piece(scene, &part->own_solid, (ncell_piece){shape, body, 1}, margin));
    return ncell_index_solid(&part->own_solid, margin);
}

nearcell_status ncell_import_cloud(ncell_scene *scene, int body) {
    const ncell_particles *p = &scene->particles;
    ncell_part *part = &scene->parts[body];
    double volume = 0;
    for (int32_t point = 0; point < part->count; point++) {
        copy_point(scene, &scene->model->bodies[body], point, part->first + point);
        NCELL_TRY(check_in_range(scene, body, point));
        volume += (p->volume[part->first + point] - volume) / (point + 1);
    }
    restore_lattice(p->position + part->first, part->count, scene->lattice.dim);
    part->size = ncell_side(volume, scene->lattice.dim);
    ncell_shape shape = {.kind = NEARCELL_NO_SHAPE};
    NCELL_TRY(ncell_outline_cloud(scene, body, &shape));
    NCELL_TRY(set_smoothing(scene, body));
    return shape.kind == NEARCELL_NO_SHAPE ? NEARCELL_OK : build_own_solid(scene, body, shape);
}

// The body that takes the place of a cloud's point, or -1.
static int intruder_at(const ncell_scene *scene, int body, ncell_vector position) {
    const ncell_piece *filled = ncell_piece_at(&scene->solid, position);
    for (ncell_nearby near = ncell_pieces_near(&scene->solid, position);
         !filled && near.begin < near.end;) {
        const ncell_piece *hole = &scene->solid.pieces[*near.begin++];
        filled =
            hole->body > body && ncell_shape_depth(&hole->shape, position) > 0 ? hole : nullptr;
    }
    for (int other = 0; !filled && other < scene->model->body_count; other++) {
        const ncell_part *part = &scene->parts[other];
        if (other != body && part->own_solid.count &&
            ncell_depth_in_images(&part->own_solid.pieces->shape, scene->lattice.period, position) >
                0.4 * part->size) {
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
                ncell_title_of((nearcell_label){model->bodies[other].label.name, nullptr}, "body",
                               other)
                    .text,
                model->bodies[other].hole
                    ? "and a hole cuts only shapes; take the points out of the file"
                    : "which has particles of its own there");
        }
    }
    return NEARCELL_OK;
}
