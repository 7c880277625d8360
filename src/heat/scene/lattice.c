// Lays the lattice over a model.
#include "base/points.h"
#include "heat/geometry/mesh.h"
#include "heat/ranks/totals.h"
#include "heat/scene/scene.h"

// Cell ids must fit 63 bits, and snapped lengths must add without rounding.
static constexpr double WIDEST = 2e6;

double ncell_point_volume(const nearcell_heat_model *model, const nearcell_body *body,
                          int64_t point) {
    const nearcell_cloud *cloud = body->cloud;
    const int32_t material = cloud->material ? cloud->material[point] : body->material;
    return cloud->mass ? cloud->mass[point] / model->materials[material].density
                       : pow(model->spacing, model->dim);
}

static double mean_width(const nearcell_heat_model *model) {
    ncell_mean volume = {};
    for (const nearcell_body *body = model->bodies; body < model->bodies + model->body_count;
         body++) {
        const ncell_portion own = ncell_own_portion(model, body->cloud);
        for (int64_t point = own.first; point < own.end; point++) {
            ncell_count_in(&volume, ncell_point_volume(model, body, point));
        }
    }
    return ncell_side(ncell_mean_of(model->team, volume), model->dim);
}

ncell_shape ncell_body_shape(const ncell_scene *scene, int body) {
    const ncell_lattice *lattice = &scene->lattice;
    const nearcell_shape *shape = &scene->model->bodies[body].shape;
    if (shape->kind == NEARCELL_MESH) {
        return ncell_shape_of_mesh(scene->parts[body].mesh);
    }
    ncell_vector start = ncell_to_lattice(lattice, shape->start);
    ncell_vector end = ncell_to_lattice(lattice, shape->end);
    for (int axis = 0; axis < lattice->dim; axis++) {
        start.at[axis] = ncell_snap(start.at[axis]);
        end.at[axis] = ncell_snap(end.at[axis]);
    }
    return ncell_make_shape(shape->kind, lattice->dim, start, end,
                            ncell_snap(shape->radius / lattice->spacing));
}

// In the model's unit. A cloud's takes in the cells about its points.
static ncell_region region_of(const ncell_scene *scene, const nearcell_body *body) {
    const ncell_lattice *lattice = &scene->lattice;
    if (body->shape.kind == NEARCELL_MESH) {
        return ncell_soup_bounds(&body->shape.mesh);
    }
    ncell_region region = {};
    if (body->shape.kind != NEARCELL_NO_SHAPE) {
        const ncell_lattice plain = {.dim = lattice->dim, .spacing = 1};
        return ncell_make_shape(body->shape.kind, lattice->dim,
                                ncell_to_lattice(&plain, body->shape.start),
                                ncell_to_lattice(&plain, body->shape.end), body->shape.radius)
            .bounds;
    }
    ncell_bounds bounds;
    ncell_find_bounds(&body->cloud->points, 1, &bounds, nullptr);
    for (int axis = 0; axis < lattice->dim; axis++) {
        bounds.low[axis] = body->cloud->points.count ? bounds.low[axis] : INFINITY;
        bounds.high[axis] = body->cloud->points.count ? bounds.high[axis] : -INFINITY;
        ncell_range_over(scene->model->team, &bounds.low[axis], &bounds.high[axis]);
        region.low.at[axis] = bounds.low[axis] - lattice->spacing / 2;
        region.high.at[axis] = bounds.high[axis] + lattice->spacing / 2;
    }
    return region;
}

// The first filled box or mesh, or failing that the first body that is not a hole.
static int anchor_of(const nearcell_heat_model *model) {
    int anchor = -1;
    for (int k = 0; k < model->body_count; k++) {
        const nearcell_body *body = &model->bodies[k];
        if (!body->hole && !body->cloud &&
            (body->shape.kind == NEARCELL_BOX || body->shape.kind == NEARCELL_MESH)) {
            return k;
        }
        anchor = anchor < 0 && !body->hole ? k : anchor;
    }
    return anchor;
}

static nearcell_status check_extent(const ncell_scene *scene, ncell_region all) {
    const nearcell_heat_model *model = scene->model;
    const double spacing = scene->lattice.spacing;
    for (int axis = 0; axis < model->dim; axis++) {
        const double extent = all.high.at[axis] - all.low.at[axis];
        const double farthest = ncell_most(fabs(all.low.at[axis]), fabs(all.high.at[axis]));
        if (!(extent / spacing <= WIDEST)) {
            return NCELL_REFUSE(scene->error, ncell_spacing_title(model),
                                " %g is too fine: the bodies span %.3g spacings in %c, and the "
                                "limit is %.0f",
                                spacing, extent / spacing, "xyz"[axis], WIDEST);
        }
        if (farthest / spacing > 1e11 || !isnormal(pow(spacing, 4))) {
            return NCELL_REFUSE(scene->error, ncell_spacing_title(model),
                                " %g is beyond what doubles resolve at %c = %g", spacing,
                                "xyz"[axis], farthest);
        }
    }
    return NEARCELL_OK;
}

// The lattice must go on across the seam, unless no shape is filled from it.
static nearcell_status set_period(ncell_scene *scene, int axis, ncell_interval range) {
    const nearcell_heat_model *model = scene->model;
    ncell_lattice *lattice = &scene->lattice;
    const double length = range.high - range.low;
    const double cells = length / lattice->spacing;
    const double whole = ncell_most(round(cells), 1);
    const bool divides = fabs(cells - whole) <= NCELL_HAIR;
    bool filled = false;
    for (int k = 0; k < model->body_count; k++) {
        filled = filled || ncell_is_filled(scene, k);
    }
    if (!divides && (filled || cells < 0.5)) {
        return NCELL_REFUSE(scene->error, ncell_periodic_title(model),
                            ": the period of %.12g in %c is %.8g spacings, and must be a whole "
                            "number of them; a spacing of %.12g would fit it",
                            length, "xyz"[axis], cells, length / whole);
    }
    lattice->origin.at[axis] = range.low;
    lattice->period.at[axis] = divides ? whole : ncell_snap(cells);
    scene->box.vectors[axis][axis] = lattice->period.at[axis];
    scene->box.periodic[axis] = true;
    return NEARCELL_OK;
}

static nearcell_status set_periods(ncell_scene *scene, ncell_region bodies) {
    const nearcell_periodic *periodic = &scene->model->periodic;
    ncell_region ranges = bodies;
    for (int axis = 0; axis < scene->model->dim; axis++) {
        if (periodic->axes[axis] && ncell_has_range(periodic, axis)) {
            ranges.low.at[axis] = periodic->low[axis];
            ranges.high.at[axis] = periodic->high[axis];
        }
    }
    ncell_enclose_region(&bodies, ranges);
    NCELL_TRY(check_extent(scene, bodies));
    for (int axis = 0; axis < scene->model->dim; axis++) {
        const ncell_interval range = {ranges.low.at[axis], ranges.high.at[axis]};
        NCELL_TRY(periodic->axes[axis] ? set_period(scene, axis, range) : NEARCELL_OK);
    }
    return NEARCELL_OK;
}

nearcell_status ncell_choose_lattice(ncell_scene *scene) {
    const nearcell_heat_model *model = scene->model;
    ncell_lattice *lattice = &scene->lattice;
    const int anchor = anchor_of(model);
    if (anchor < 0) {
        return NCELL_REFUSE(scene->error, ncell_body_title(model, 0),
                            " is a hole, with nothing before it to cut");
    }
    NCELL_TRY(ncell_meet(model->team, scene->error));
    const double spacing = model->spacing > 0 ? model->spacing : mean_width(model);
    *lattice = (ncell_lattice){
        .dim = model->dim, .spacing = spacing, .decimals = pow(10, floor(8.1 - log10(spacing)))};
    ncell_region all = ncell_no_region();
    for (int k = 0; k < model->body_count; k++) {
        if (!model->bodies[k].hole) {
            ncell_enclose_region(&all, region_of(scene, &model->bodies[k]));
        }
    }
    // Centred, so that a symmetric body gets symmetric particles.
    const ncell_region region = region_of(scene, &model->bodies[anchor]);
    for (int axis = 0; axis < model->dim; axis++) {
        const double cells =
            ncell_snap((region.high.at[axis] - region.low.at[axis]) / lattice->spacing);
        lattice->origin.at[axis] =
            region.low.at[axis] + (cells - ncell_most(round(cells), 1)) / 2 * lattice->spacing;
    }
    const nearcell_body *body = &model->bodies[anchor];
    if (body->shape.kind == NEARCELL_MESH) {
        NCELL_TRY(check_extent(scene, all));
        NCELL_TRY(ncell_align_with_soup(&body->shape.mesh, spacing, &lattice->origin));
    }
    return set_periods(scene, all);
}
