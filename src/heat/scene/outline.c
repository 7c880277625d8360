// Finds the surface of a cloud: the shape that it was given, a box that it fills, or else the
// particles that have nothing ahead of them.
#include "base/memory.h"
#include "heat/scene/survey.h"

#include <stdlib.h>

// With less disorder than this, points lie in clear layers.
static constexpr double ORDERLY = 1e-3;

// Half a width beyond the mean of the points that are within a width of it. Among disordered points
// that takes some rounds to settle, and may leave a few of them outside.
static double wall_of(const ncell_survey *s, int axis, double sign, double widest) {
    double farthest = -INFINITY;
    for (int32_t point = 0; point < s->count; point++) {
        farthest = ncell_most(farthest, sign * s->position[point].at[axis]);
    }
    ncell_most_over(s->territory->team, &farthest, 1);
    double wall = farthest;
    for (int round = 0; round < (s->disorder > ORDERLY ? 8 : 1); round++) {
        const double before = wall;
        ncell_mean mean = {};
        for (int32_t point = 0; point < s->count; point++) {
            const double height = sign * s->position[point].at[axis];
            const double width = height > before - widest ? ncell_surveyed_width(s, point) : 0;
            if (height > before - (round ? 1 : 0.75) * width && ncell_surveys(s, point)) {
                ncell_count_in(&mean, height + width / 2);
            }
        }
        wall = ncell_mean_of(s->territory->team, mean);
        wall = isnan(wall) ? before : wall;
    }
    return sign * ncell_snap(wall);
}

// On an axis where the cloud comes up to its own image, the box is the periodic range.
static ncell_shape box_about(const ncell_survey *s, ncell_vector period, double width) {
    const double widest = ncell_widest(s);
    ncell_region walls = {};
    for (int axis = 0; axis < s->dim; axis++) {
        walls.low.at[axis] = wall_of(s, axis, -1, widest);
        walls.high.at[axis] = wall_of(s, axis, 1, widest);
        if (period.at[axis] > 0 &&
            walls.high.at[axis] - walls.low.at[axis] > period.at[axis] - width / 2) {
            walls.low.at[axis] = 0;
            walls.high.at[axis] = period.at[axis];
        }
    }
    return ncell_make_shape(NEARCELL_BOX, s->dim, walls.low, walls.high, 0);
}

static bool fills(const ncell_survey *s, const ncell_shape *box, double volume) {
    // Among disordered points, the space ahead of one may be empty by chance.
    const double space = s->dim == 1 ? 1.6 : s->dim == 2 ? 3 : 5;
    const double by_chance =
        s->disorder > NCELL_CLOSE_PACKED ? s->total * exp(-space / sqrt(s->disorder)) : 0;
    const double skin = 1.25 + ncell_least(3 * sqrt(s->disorder), 1); // in widths
    double within = 0;
    for (int32_t point = 0; point < s->count; point++) {
        within +=
            s->findings[point].exposed && ncell_surveys(s, point) &&
            ncell_shape_depth(box, s->position[point]) > skin * ncell_surveyed_width(s, point);
    }
    ncell_sum_over(s->territory->team, &within, 1);
    return within <= by_chance + 4 * sqrt(by_chance) && volume > 0.9 * ncell_shape_volume(box);
}

// Moves the walls that are not periodic outward.
static ncell_shape grown(const ncell_shape *box, ncell_vector period, double distance) {
    ncell_region walls = {box->start, box->end};
    for (int axis = 0; axis < box->dim; axis++) {
        if (walls.high.at[axis] - walls.low.at[axis] != period.at[axis]) {
            walls.low.at[axis] = ncell_snap(walls.low.at[axis] - distance);
            walls.high.at[axis] = ncell_snap(walls.high.at[axis] + distance);
        }
    }
    return ncell_make_shape(NEARCELL_BOX, box->dim, walls.low, walls.high, 0);
}

// Makes the box and the volumes agree. Rough walls give way if they can; otherwise volumes that are
// in doubt do, and the walls stay half a width beyond the points.
static ncell_shape fit_box(ncell_scene *scene, int body, ncell_survey *s, ncell_shape box,
                           double volume) {
    const ncell_vector period = scene->lattice.period;
    const double width = scene->parts[body].size;
    const double room = ncell_shape_volume(&box);
    const ncell_shape wider = grown(&box, period, width / 16);
    const double area = (ncell_shape_volume(&wider) - room) / (width / 16);
    const double roughness = width * sqrt(s->disorder);
    const double doubt = roughness * (0.1 + 3 / sqrt(area / ncell_cube(width, s->dim) * width));
    if (s->disorder > ORDERLY && !s->rescaled && area > 0 && fabs(volume - room) < doubt * area) {
        return grown(&box, period, (volume - room) / area);
    }
    if (s->disorder > ORDERLY || s->rescaled) {
        // A change of volume changes the width, and so the box.
        const double excess = volume / room;
        const double feedback = ncell_least(area * width / (2 * s->dim * room), 0.5);
        ncell_rescale_cloud(scene, body, s, pow(excess, 1 / (1 - feedback)));
        return grown(&box, period, (scene->parts[body].size - width) / 2);
    }
    return box;
}

static nearcell_status adopt_shape(ncell_scene *scene, int body, ncell_survey *s, ncell_shape shape,
                                   double share, ncell_shape *outline) {
    const ncell_part *part = &scene->parts[body];
    for (int32_t point = 0; point < s->count; point++) {
        const double depth =
            ncell_depth_in_images(&shape, scene->lattice.period, s->position[point]);
        if (depth < 0 && depth < -ncell_surveyed_width(s, point) / 2) {
            return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                                ": point %lld lies outside the body's shape",
                                ncell_point_name(scene, part, part->first + point));
        }
    }
    // The survey cannot tell the room of disordered points closely, but their shape can.
    if (s->disorder > ORDERLY && (s->rescaled || fabs(share - 1) > NCELL_VOLUME_SLACK) &&
        !scene->model->options.uncorrected) {
        ncell_rescale_cloud(scene, body, s, share);
    }
    *outline = shape;
    return NEARCELL_OK;
}

// The areas are scaled so that the surface encloses the cloud's volume, by Gauss's theorem. That
// holds on each axis along which the cloud has ends.
static nearcell_status list_exposed(ncell_scene *scene, int body, ncell_survey *s, double volume,
                                    const ncell_shape *box) {
    NCELL_TRY(ncell_gather_openings(scene, s));
    ncell_part *part = &scene->parts[body];
    ncell_vector ends = {};
    for (int axis = 0; axis < s->dim; axis++) {
        ends.at[axis] = box->end.at[axis] - box->start.at[axis] != scene->lattice.period.at[axis];
    }
    const double axes = ncell_dot(ends, ends);
    int32_t count = 0;
    double moments[3][2] = {};
    for (int32_t point = 0; point < s->count; point++) {
        count += s->findings[point].exposed + s->findings[point].two_sided;
        for (int axis = 0; axis < 3 && ncell_surveys(s, point); axis++) {
            ncell_add(moments[axis], s->volume[point] / volume * s->position[point].at[axis]);
        }
    }
    ncell_vector middle;
    for (int axis = 0; axis < 3; axis++) {
        middle.at[axis] = ncell_total(s->territory->team, moments[axis]);
    }
    part->exposed = ncell_allocate(count, sizeof *part->exposed);
    NCELL_TRY(part->exposed ? ncell_meet(s->territory->team, scene->error)
                            : NEARCELL_OUT_OF_MEMORY);
    double enclosed[2] = {};
    for (int32_t point = 0; point < s->count; point++) {
        const double area = ncell_length(s->findings[point].opening);
        for (int side = 0; s->findings[point].exposed && side <= s->findings[point].two_sided;
             side++) {
            const ncell_vector normal =
                ncell_times((side ? -1 : 1) / area, s->findings[point].opening);
            const ncell_vector foot =
                ncell_along(s->position[point], ncell_surveyed_width(s, point) / 2, normal);
            part->exposed[part->exposed_count++] =
                (ncell_exposed){part->first + point, {foot, normal, area, body, body}};
            const ncell_vector across = {
                {ends.at[0] * normal.at[0], ends.at[1] * normal.at[1], ends.at[2] * normal.at[2]}};
            const double share = ncell_surveys(s, point) / ncell_most(axes, 1);
            ncell_add(enclosed, share * area * ncell_dot(ncell_minus(foot, middle), across));
            ncell_enclose(&scene->bounds, foot);
        }
    }
    const double ratio = volume / ncell_total(s->territory->team, enclosed);
    const double scale = axes == 0 ? 1 : ncell_most(ncell_least(ratio, 1.5), 0.75);
    for (int32_t k = 0; k < count; k++) {
        part->exposed[k].patch.area *= scale;
    }
    return NEARCELL_OK;
}

static nearcell_status choose_outline(ncell_scene *scene, int body, ncell_survey *s,
                                      ncell_shape *outline) {
    const nearcell_shape *given = &scene->model->bodies[body].shape;
    double sum[2] = {};
    for (int32_t point = 0; point < s->count; point++) {
        ncell_add(sum, ncell_surveys(s, point) ? s->volume[point] : 0);
        ncell_enclose(&scene->bounds, s->position[point]);
    }
    const double volume = ncell_total(s->territory->team, sum);
    if (given->kind != NEARCELL_NO_SHAPE) {
        const ncell_shape shape = ncell_body_shape(scene, body);
        const double share = volume / ncell_shape_volume(&shape);
        return share > 0.8 && share < 1.25
                   ? adopt_shape(scene, body, s, shape, share, outline)
                   : NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                                  ": its points fill %.3g%% of its shape; each stands for the cell "
                                  "about it, so the outermost belong half a spacing inside",
                                  100 * share);
    }
    const ncell_shape box = box_about(s, scene->lattice.period, scene->parts[body].size);
    if (!fills(s, &box, volume)) {
        return list_exposed(scene, body, s, volume, &box);
    }
    *outline = scene->model->options.uncorrected ? box : fit_box(scene, body, s, box, volume);
    return NEARCELL_OK;
}

// For arrays with an element for each of a part's points.
static nearcell_status open_fringe(const ncell_scene *scene, const ncell_part *part,
                                   ncell_fringe *fringe) {
    const int32_t count = scene->model->team ? scene->particles.count : 0;
    int32_t *indices = ncell_allocate(count, sizeof *indices);
    for (int32_t k = 0; indices && k < count; k++) {
        indices[k] = k >= part->first && k < part->first + part->count ? k - part->first : -1;
    }
    const nearcell_status status =
        indices ? ncell_open_scene_fringe(scene, indices, -1, sizeof(ncell_finding), fringe)
                : NEARCELL_OUT_OF_MEMORY;
    free(indices);
    return status;
}

nearcell_status ncell_outline_cloud(ncell_scene *scene, int body, ncell_shape *shape) {
    const ncell_part *part = &scene->parts[body];
    ncell_survey s = {scene->lattice.dim,
                      part->count,
                      scene->particles.position + part->first,
                      scene->particles.volume + part->first,
                      ncell_allocate(part->count, sizeof *s.findings),
                      .box = &scene->box,
                      .total = (double)part->total,
                      .territory = &scene->territory};
    nearcell_status status =
        s.findings ? open_fringe(scene, part, &s.fringe) : NEARCELL_OUT_OF_MEMORY;
    status = status == NEARCELL_OK ? ncell_take_survey(scene, body, &s) : status;
    status = status == NEARCELL_OK ? choose_outline(scene, body, &s, shape) : status;
    status = status == NEARCELL_OK ? ncell_meet(scene->model->team, scene->error) : status;
    for (int axis = 0; status == NEARCELL_OK && axis < 3; axis++) {
        ncell_range_over(scene->model->team, &scene->bounds.low.at[axis],
                         &scene->bounds.high.at[axis]);
    }
    ncell_free_fringe(&s.fringe);
    scene->parts[body].disorder = s.disorder;
    free(s.findings);
    return status;
}
