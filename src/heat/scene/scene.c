// From a model's bodies to sorted particles.
#include "heat/scene/scene.h"
#include "base/memory.h"
#include "heat/geometry/mesh.h"

#include <stdlib.h>

// Rough peaks, with the default h.
static constexpr double FILLED_BYTES = 150.0;
static constexpr double DISORDERED_BYTES = 1050.0;

nearcell_status ncell_check_room(ncell_scene *scene, double filled, double imported) {
    const nearcell_team *team = scene->model->team;
    const double ranks = ncell_ranks(team);
    const double links = pow(scene->smoothing / NCELL_DEFAULT_SMOOTHING, scene->lattice.dim);
    const double disordered = ncell_least(imported + 3.0 * scene->bent * ranks, imported + filled);
    const double bytes = (filled * FILLED_BYTES + disordered * DISORDERED_BYTES * links) *
                         (team ? team->machine_size / ranks : 1);
    // Asking the system takes longer than a small case does.
    const double room = bytes < 1e7 ? INFINITY : (double)nearcell_available_memory();
    if (bytes > room || (filled + imported) / ranks > NEARCELL_MAX_POINTS) {
        ncell_blame_item(scene->error, ncell_spacing_title(scene->model),
                         " %g gives %.3g particles, which need about %.3g GB%s; %.3g GB is free, "
                         "and the limit is %d particles%s",
                         scene->lattice.spacing, filled + imported, bytes / 1e9,
                         team ? " on this machine" : "", room / 1e9, NEARCELL_MAX_POINTS,
                         team ? " a rank" : "");
        scene->too_large = true;
        return NEARCELL_OUT_OF_MEMORY;
    }
    return NEARCELL_OK;
}

static nearcell_status check_thickness(ncell_scene *scene, const ncell_piece *piece) {
    const ncell_shape *shape = &piece->shape;
    double thickness = shape->kind == NEARCELL_BOX || shape->mesh ? INFINITY
                       : shape->kind == NEARCELL_SPHERE ? shape->radius
                                                        : ncell_least(shape->radius, shape->length);
    for (int axis = 0; shape->kind == NEARCELL_BOX && axis < shape->dim; axis++) {
        thickness = ncell_least(thickness, shape->end.at[axis] - shape->start.at[axis]);
    }
    if (thickness >= NCELL_THINNEST) {
        return NEARCELL_OK;
    }
    scene->finer = ncell_most(thickness, 0x1p-30);
    return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, piece->body),
                        " is too thin for a spacing of %g", scene->lattice.spacing);
}

// A hole may be drawn far past what it cuts, and walking all its surface would take for ever.
static nearcell_status trim_hole(const ncell_scene *scene, ncell_piece *hole) {
    const double farthest = 1e7;
    ncell_shape *shape = &hole->shape;
    const ncell_region room = scene->bounds; // of the shapes before it
    const double size = ncell_length(ncell_minus(room.high, room.low));
    if (shape->kind == NEARCELL_BOX) {
        for (int axis = 0; axis < shape->dim; axis++) {
            if (scene->box.periodic[axis]) {
                continue; // what sticks out is wrapped
            }
            shape->start.at[axis] = ncell_most(shape->start.at[axis], room.low.at[axis] - 8);
            shape->end.at[axis] = ncell_least(shape->end.at[axis], room.high.at[axis] + 8);
        }
        shape->bounds = (ncell_region){shape->start, shape->end};
    }
    return shape->radius <= 1000 + 4 * size && shape->length <= farthest
               ? NEARCELL_OK
               : NCELL_REFUSE(scene->error, ncell_body_title(scene->model, hole->body),
                              " is a hole far larger than what it cuts; make it smaller");
}

static nearcell_status build_solid(ncell_scene *scene) {
    const nearcell_heat_model *model = scene->model;
    ncell_solid *solid = &scene->solid;
    solid->dim = model->dim;
    solid->threads = model->options.threads;
    solid->period = scene->lattice.period;
    for (int k = 0; k < model->body_count; k++) {
        const nearcell_body *body = &model->bodies[k];
        scene->parts[k] = (ncell_part){.size = 1, .smoothing = scene->smoothing, .packing = 1};
        NCELL_TRY(body->shape.kind == NEARCELL_MESH ? ncell_import_mesh(scene, k) : NEARCELL_OK);
        if (body->cloud) {
            scene->has_clouds = true;
            continue;
        }
        ncell_piece piece = {ncell_body_shape(scene, k), k,
                             body->hole ? 0 : model->materials[body->material].conductivity};
        NCELL_TRY(body->hole ? trim_hole(scene, &piece) : check_thickness(scene, &piece));
        scene->parts[k].first_piece = solid->count;
        NCELL_TRY(ncell_lay_piece(scene, solid, piece, ncell_margin(2 * scene->smoothing, 1)));
        scene->parts[k].pieces = solid->count - scene->parts[k].first_piece;
        scene->parts[k].solid = solid;
        if (!body->hole) {
            ncell_enclose_region(&scene->bounds, piece.shape.bounds);
        }
    }
    return ncell_index_solid(solid, 2 * scene->smoothing + 2);
}

// Judged by their bounding boxes.
static bool cuts_anything(const ncell_solid *solid, const ncell_piece *hole) {
    for (const ncell_piece *piece = solid->pieces; piece < hole; piece++) {
        bool overlaps = piece->conductivity > 0;
        for (int axis = 0; axis < solid->dim; axis++) {
            overlaps = overlaps &&
                       piece->shape.bounds.low.at[axis] < hole->shape.bounds.high.at[axis] &&
                       hole->shape.bounds.low.at[axis] < piece->shape.bounds.high.at[axis];
        }
        if (overlaps) {
            return true;
        }
    }
    return false;
}

// Roughly, for a shape that sticks out of the periodic range.
static double volume_in_range(const ncell_shape *shape, ncell_vector period) {
    double volume = ncell_shape_volume(shape);
    for (int axis = 0; axis < 3; axis++) {
        const double low = shape->bounds.low.at[axis];
        const double high = shape->bounds.high.at[axis];
        if (period.at[axis] > 0 && high > low) {
            volume *= ncell_most(ncell_least(high, period.at[axis]) - ncell_most(low, 0), 0) /
                      (high - low);
        }
    }
    return volume;
}

static nearcell_status check_hole(const ncell_scene *scene, int body) {
    const ncell_part *part = &scene->parts[body];
    for (int k = 0; k < part->pieces; k++) {
        if (cuts_anything(&scene->solid, &scene->solid.pieces[part->first_piece + k])) {
            return NEARCELL_OK;
        }
    }
    return NCELL_REFUSE(
        scene->error, ncell_body_title(scene->model, body),
        " is a hole, but meets no shape that is listed before it; it cannot cut points");
}

// Counting takes time in proportion to the shapes, so a wild spacing is refused on their volumes.
static nearcell_status check_volumes(ncell_scene *scene) {
    double kept = 0;
    double largest = 0;
    for (int k = 0; k < scene->solid.count; k++) {
        const ncell_piece *piece = &scene->solid.pieces[k];
        const double volume = volume_in_range(&piece->shape, scene->lattice.period);
        kept = piece->conductivity > 0 ? ncell_most(kept, volume) : kept - volume;
        largest = piece->conductivity > 0 ? ncell_most(largest, volume) : largest;
    }
    const bool wild = largest > 2.0 * NEARCELL_MAX_POINTS * ncell_ranks(scene->model->team);
    return ncell_check_room(scene, wild ? largest : ncell_most(kept, 0), 0);
}

static nearcell_status refuse_empty(ncell_scene *scene, int body) {
    const ncell_mesh *mesh = scene->parts[body].mesh;
    const ncell_title title = ncell_body_title(scene->model, body);
    const double thickness = mesh ? 2 * mesh->volume / mesh->area : INFINITY; // if it is a plate
    if (thickness < NCELL_QUANTUM) {
        return NCELL_REFUSE(scene->error, title, ": the mesh encloses no volume");
    }
    scene->finer = thickness < 1 ? thickness : 0;
    return NCELL_REFUSE(
        scene->error, title, " gets no particles at a spacing of %g%s", scene->lattice.spacing,
        thickness < 1 ? "" : ": the bodies listed after it cover it, or leave too little");
}

static nearcell_status count_particles(ncell_scene *scene) {
    const nearcell_heat_model *model = scene->model;
    int64_t totals[2] = {};
    for (int k = 0; k < model->body_count; k++) {
        NCELL_TRY(model->bodies[k].hole ? check_hole(scene, k) : NEARCELL_OK);
    }
    NCELL_TRY(check_volumes(scene));
    for (int k = 0; k < model->body_count; k++) {
        const nearcell_body *body = &model->bodies[k];
        double filled = (double)ncell_fill_body(scene, k, nullptr);
        NCELL_TRY(ncell_meet_and_sum(model->team, &filled, 1, scene->error));
        const int64_t count = body->cloud ? ncell_cloud_total(body->cloud) : (int64_t)filled;
        NCELL_TRY(count == 0 && !body->hole ? refuse_empty(scene, k) : NEARCELL_OK);
        totals[body->cloud != nullptr] += count;
        NCELL_TRY(ncell_check_room(scene, (double)totals[0], (double)totals[1]));
        ncell_part *part = &scene->parts[k];
        part->first_number = scene->total;
        scene->total += part->total = count;
        part->first = scene->particles.count;
        scene->particles.count += part->count = model->team ? 0 : (int32_t)count;
    }
    return NEARCELL_OK;
}

nearcell_status ncell_allocate_particles(ncell_particles *p, int32_t held, bool smoothing) {
    p->held = held;
    p->position = ncell_allocate(held, sizeof *p->position);
    p->volume = ncell_allocate(held, sizeof *p->volume);
    p->body = ncell_allocate(held, sizeof *p->body);
    p->material = ncell_allocate(held, sizeof *p->material);
    p->slot = ncell_allocate(held, sizeof *p->slot);
    p->smoothing = smoothing ? ncell_allocate(held, sizeof *p->smoothing) : nullptr;
    return p->position && p->volume && p->body && p->material && p->slot &&
                   (p->smoothing || !smoothing)
               ? NEARCELL_OK
               : NEARCELL_OUT_OF_MEMORY;
}

nearcell_status ncell_start_particles(ncell_scene *scene) {
    ncell_particles *p = &scene->particles;
    NCELL_TRY(ncell_allocate_particles(p, p->count, scene->has_clouds));
    scene->temperatures = ncell_allocate(scene->has_clouds ? p->count : 0, sizeof(double));
    for (int body = 0; body < scene->model->body_count; body++) {
        const ncell_part *part = &scene->parts[body];
        for (int32_t i = part->first; i < part->first + part->count; i++) {
            p->volume[i] = 1;
            p->body[i] = (int16_t)body;
            p->material[i] = (int16_t)scene->model->bodies[body].material;
            if (p->smoothing) {
                p->smoothing[i] = scene->smoothing;
            }
        }
    }
    return scene->temperatures ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

static nearcell_status take_all(ncell_scene *scene) {
    NCELL_TRY(ncell_start_particles(scene));
    for (int body = 0; body < scene->model->body_count; body++) {
        const ncell_part *part = &scene->parts[body];
        ncell_fill_body(scene, body, scene->particles.position + part->first);
        for (int32_t k = 0; !ncell_is_filled(scene, body) && k < part->count; k++) {
            ncell_point point;
            NCELL_TRY(ncell_take_point(scene, body, k, &point));
            ncell_place_point(scene, part->first + k, &point);
        }
    }
    return NEARCELL_OK;
}

static nearcell_status place_particles(ncell_scene *scene) {
    const nearcell_heat_model *model = scene->model;
    NCELL_TRY(model->team ? ncell_take_share(scene) : take_all(scene));
    for (int k = 0; k < model->body_count; k++) {
        if (!ncell_is_filled(scene, k)) {
            NCELL_TRY(ncell_import_cloud(scene, k));
        } else if (!model->bodies[k].hole) {
            scene->reach = ncell_most(scene->reach, 2 * scene->smoothing);
        }
    }
    NCELL_TRY(model->team ? ncell_settle_margins(scene) : NEARCELL_OK);
    for (int k = 0; k < model->body_count; k++) {
        NCELL_TRY(ncell_is_filled(scene, k) ? NEARCELL_OK : ncell_check_overlaps(scene, k));
    }
    return NEARCELL_OK;
}

static nearcell_status sort_particles(ncell_scene *scene) {
    ncell_particles *p = &scene->particles;
    scene->grid.cell_size = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (scene->box.periodic[axis]) {
            scene->bounds.low.at[axis] = 0;
            scene->bounds.high.at[axis] = scene->lattice.period.at[axis];
        }
        const double low = floor(scene->bounds.low.at[axis]);
        scene->grid.origin[axis] = low;
        scene->grid.dims[axis] = (int64_t)(scene->bounds.high.at[axis] - low) + 1;
    }
    const nearcell_points points = ncell_view(p->position, p->count, scene->lattice.dim);
    NCELL_TRY(nearcell_grid_sort(&scene->grid, &points, scene->model->options.threads,
                                 &scene->cells, scene->error));
    const int32_t *order = scene->cells.order;
    bool sorted = true;
    for (int32_t slot = 0; slot < p->count; slot++) {
        p->slot[order[slot]] = slot;
        sorted = sorted && order[slot] == slot;
    }
    void *const arrays[] = {p->position, p->volume, p->body, p->material, p->smoothing};
    const size_t sizes[] = {sizeof *p->position, sizeof *p->volume, sizeof *p->body,
                            sizeof *p->material, sizeof *p->smoothing};
    for (int k = 0; k < 5 && arrays[k] && !sorted; k++) {
        NCELL_TRY(nearcell_reorder(order, p->count, sizes[k], arrays[k], arrays[k], scene->error));
    }
    return NEARCELL_OK;
}

nearcell_status ncell_try_scene(const nearcell_heat_model *model, double expected_reach,
                                ncell_scene *scene, nearcell_error *error) {
    *scene = (ncell_scene){.model = model,
                           .error = error,
                           .kernel = {model->options.kernel, model->dim},
                           .smoothing =
                               model->smoothing > 0 ? model->smoothing : NCELL_DEFAULT_SMOOTHING,
                           .bounds = ncell_no_region(),
                           .expected_reach = expected_reach,
                           .parts = calloc((size_t)model->body_count, sizeof *scene->parts)};
    NCELL_TRY(scene->parts ? nearcell_search_create(&scene->search, error)
                           : NEARCELL_OUT_OF_MEMORY);
    NCELL_TRY(ncell_choose_lattice(scene));
    NCELL_TRY(ncell_list_joints(scene));
    NCELL_TRY(build_solid(scene));
    NCELL_TRY(count_particles(scene));
    NCELL_TRY(ncell_check_slivers(scene));
    NCELL_TRY(place_particles(scene));
    NCELL_TRY(sort_particles(scene));
    NCELL_TRY(model->options.uncorrected ? NEARCELL_OK : ncell_fit_to_surfaces(scene));
    NCELL_TRY(ncell_check_webs(scene));
    NCELL_TRY(ncell_check_joints(scene));
    return scene->bent ? ncell_check_room(scene, (double)scene->total, 0) : NEARCELL_OK;
}

nearcell_status ncell_build_scene(const nearcell_heat_model *model, ncell_scene *scene,
                                  nearcell_error *error) {
    nearcell_status status = ncell_try_scene(model, 0, scene, error);
    while (scene->wider > 0) {
        const double reach = scene->wider;
        ncell_free_scene(scene);
        status = ncell_try_scene(model, reach, scene, error);
    }
    if (scene->finer > 0 && error) {
        ncell_advise_spacing(scene);
    }
    return status;
}

void ncell_free_particles(ncell_particles *particles) {
    free(particles->position);
    free(particles->volume);
    free(particles->smoothing);
    free(particles->body);
    free(particles->material);
    free(particles->slot);
    free(particles->number);
    *particles = (ncell_particles){};
}

void ncell_free_scene(ncell_scene *scene) {
    for (int k = 0; scene->parts && k < scene->model->body_count; k++) {
        ncell_free_solid(&scene->parts[k].own_solid);
        free(scene->parts[k].exposed);
        ncell_free_mesh(scene->parts[k].mesh);
    }
    free(scene->parts);
    nearcell_search_destroy(scene->search);
    ncell_free_solid(&scene->solid);
    ncell_free_particles(&scene->particles);
    nearcell_cells_free(&scene->cells);
    free(scene->temperatures);
    free(scene->territory.cuts);
    free(scene->seats);
    free(scene->sitters);
    free(scene->openings.number);
    free(scene->openings.items);
}
