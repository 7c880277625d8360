// Copies a user's particles into the scene.
#include "base/points.h"
#include "heat/ranks/totals.h"
#include "heat/scene/scene.h"

// A lattice that was saved as text or floats gets its exact positions back, and so its fast links.
static void restore_lattice(const ncell_scene *scene, const ncell_part *part) {
    ncell_vector *positions = scene->particles.position + part->first;
    const int dim = scene->lattice.dim;
    double off = 0;
    for (int32_t k = 0; k < part->count && off == 0; k++) {
        off = ncell_length(ncell_minus(positions[k], ncell_site(dim, positions[k]))) > NCELL_HAIR;
    }
    ncell_most_over(scene->model->team, &off, 1);
    for (int32_t k = 0; k < part->count && off == 0; k++) {
        positions[k] = ncell_site(dim, positions[k]);
    }
}

// Rounding may have put a point just before the start of a range.
static nearcell_status check_in_range(const ncell_scene *scene, int body, ncell_point *point) {
    const ncell_lattice *lattice = &scene->lattice;
    double *at = point->position.at;
    for (int axis = 0; axis < lattice->dim; axis++) {
        const double period = lattice->period.at[axis];
        if (period > 0 && !(at[axis] >= -NCELL_HAIR && ncell_snap(at[axis]) < period)) {
            const double start = lattice->origin.at[axis];
            return NCELL_REFUSE(
                scene->error, ncell_body_title(scene->model, body),
                ": point %lld has %c = %.9g, but the periodic range is from %.9g to just "
                "below %.9g; wrap the points, and leave out repeats",
                (long long)(point->number - scene->parts[body].first_number), "xyz"[axis],
                start + at[axis] * lattice->spacing, start, start + period * lattice->spacing);
        }
        at[axis] = period > 0 ? ncell_most(at[axis], 0) : at[axis];
    }
    return NEARCELL_OK;
}

nearcell_status ncell_take_point(const ncell_scene *scene, int body, int64_t index,
                                 ncell_point *point) {
    const nearcell_body *b = &scene->model->bodies[body];
    const nearcell_cloud *cloud = b->cloud;
    const ncell_lattice *lattice = &scene->lattice;
    double world[3];
    for (int axis = 0; axis < 3; axis++) {
        world[axis] = ncell_coordinate(&cloud->points, axis, index);
    }
    *point = (ncell_point){
        ncell_to_lattice(lattice, world),
        scene->parts[body].first_number + ncell_point_number(cloud, index),
        ncell_point_volume(scene->model, b, index) / ncell_spacing_power(lattice, 0),
        cloud->smoothing_length ? cloud->smoothing_length[index] / lattice->spacing : 0,
        cloud->temperature ? cloud->temperature[index] : 0,
        (int16_t)(cloud->material ? cloud->material[index] : b->material)};
    return check_in_range(scene, body, point);
}

void ncell_place_point(const ncell_scene *scene, int32_t particle, const ncell_point *point) {
    const ncell_particles *p = &scene->particles;
    p->position[particle] = point->position;
    p->volume[particle] = point->volume;
    p->smoothing[particle] = point->smoothing;
    p->material[particle] = point->material;
    scene->temperatures[particle] = point->temperature;
}

// With few neighbours, very disordered points leave gaps that no balancing can bridge.
static double usual_smoothing(const ncell_scene *scene, double disorder) {
    const nearcell_heat_model *model = scene->model;
    const double need = model->options.uncorrected ? 0 : model->dim == 1 ? 4 : model->dim == 2;
    const double widening = 1 + need * ncell_most(sqrt(disorder) - 0.15, 0);
    return scene->smoothing == NCELL_DEFAULT_SMOOTHING ? widening * scene->smoothing
                                                       : scene->smoothing;
}

double ncell_likely_reach(const ncell_scene *scene, const ncell_point *point) {
    const double width = ncell_side(1.25 * point->volume, scene->lattice.dim);
    const double usual = ncell_most(usual_smoothing(scene, 1), NCELL_DEFAULT_SMOOTHING);
    // An h past its limit is refused later, and must not fetch the whole cloud first.
    return 2 * ncell_most(ncell_least(point->smoothing, 100 * width), usual * width);
}

static nearcell_status set_smoothing(ncell_scene *scene, int body) {
    const double most = 16;
    const nearcell_heat_model *model = scene->model;
    const bool given = model->bodies[body].cloud->smoothing_length;
    const ncell_particles *p = &scene->particles;
    ncell_part *part = &scene->parts[body];
    const double usual = usual_smoothing(scene, part->disorder);
    ncell_mean room = {}; // of h^dim
    for (int32_t k = part->first; k < part->first + part->count; k++) {
        const double width = ncell_side(p->volume[k], model->dim);
        const double h =
            given ? p->smoothing[k]
                  : usual * (model->options.uncorrected && model->spacing > 0 ? 1 : width);
        if (!(h >= NCELL_LEAST_SMOOTHING * width && h <= most * ncell_most(width, part->size))) {
            return NCELL_REFUSE(
                scene->error, ncell_body_title(model, body),
                ": the h of point %lld is %.5g times the particle's width of %.3g m; "
                "it must be %g to %g times that",
                ncell_point_name(scene, part, k), h / width, width * scene->lattice.spacing,
                NCELL_LEAST_SMOOTHING, most);
        }
        p->smoothing[k] = h;
        if (ncell_owns(&scene->territory, p->position[k])) {
            ncell_count_in(&room, ncell_cube(h, model->dim));
        }
        scene->reach = ncell_most(scene->reach, 2 * h);
    }
    NCELL_TRY(ncell_meet_and_most(model->team, &scene->reach, 1, scene->error));
    part->smoothing =
        ncell_most(ncell_side(ncell_mean_of(model->team, room), model->dim) / part->size,
                   NCELL_LEAST_SMOOTHING);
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
    NCELL_TRY(ncell_meet(scene->model->team, scene->error));
    restore_lattice(scene, part);
    ncell_mean volume = {};
    for (int32_t k = part->first; k < part->first + part->count; k++) {
        if (ncell_owns(&scene->territory, p->position[k])) {
            ncell_count_in(&volume, p->volume[k]);
        }
    }
    part->size = ncell_side(ncell_mean_of(scene->model->team, volume), scene->lattice.dim);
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
                scene->error, ncell_body_title(model, body), ": point %lld lies inside %.100s, %s",
                ncell_point_name(scene, part, part->first + point),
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
