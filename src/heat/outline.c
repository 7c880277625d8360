// Finds the surface of a cloud: the shape that it was given, a box that it fills, or else the
// particles that have nothing ahead of them.
#include "base/memory.h"
#include "heat/survey.h"

#include <stdlib.h>

// Half a width beyond the mean of the outermost layer.
static double wall_of(const ncell_survey *s, int axis, double sign) {
    double farthest = -INFINITY;
    for (int32_t point = 0; point < s->count; point++) {
        farthest = ncell_most(farthest, sign * s->position[point].at[axis]);
    }
    double wall = 0;
    double count = 0;
    for (int32_t point = 0; point < s->count; point++) {
        const double height = sign * s->position[point].at[axis];
        if (ncell_length(s->findings[point].opening) > 0 || height == farthest) {
            const double width = ncell_surveyed_width(s, point);
            wall += height > farthest - 0.75 * width ? (height + width / 2 - wall) / ++count : 0;
        }
    }
    return sign * ncell_snap(ncell_most(wall, farthest));
}

// On an axis where the cloud comes up to its own image, the box is the periodic range.
static ncell_shape box_about(const ncell_survey *s, ncell_vector period, double width) {
    ncell_region walls = {0};
    for (int axis = 0; axis < s->dim; axis++) {
        walls.low.at[axis] = wall_of(s, axis, -1);
        walls.high.at[axis] = wall_of(s, axis, 1);
        if (period.at[axis] > 0 &&
            walls.high.at[axis] - walls.low.at[axis] > period.at[axis] - width / 2) {
            walls.low.at[axis] = 0;
            walls.high.at[axis] = period.at[axis];
        }
    }
    return ncell_make_shape(NEARCELL_BOX, s->dim, walls.low, walls.high, 0);
}

static bool fills(const ncell_survey *s, const ncell_shape *box, double volume) {
    for (int32_t point = 0; point < s->count; point++) {
        if (ncell_length(s->findings[point].opening) > 0 &&
            ncell_shape_depth(box, s->position[point]) > 1.25 * ncell_surveyed_width(s, point)) {
            return false;
        }
    }
    return volume > 0.9 * ncell_shape_volume(box);
}

static nearcell_status adopt_shape(const ncell_scene *scene, int body, const ncell_survey *s,
                                   ncell_shape shape, ncell_shape *outline) {
    for (int32_t point = 0; point < s->count; point++) {
        const double depth =
            ncell_depth_in_images(&shape, scene->lattice.period, s->position[point]);
        if (depth < 0 && depth < -ncell_surveyed_width(s, point) / 2) {
            return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                                ": point %d lies outside the body's shape", point);
        }
    }
    *outline = shape;
    return NEARCELL_OK;
}

// The areas are scaled so that the surface encloses the cloud's volume, by Gauss's theorem. That
// holds on each axis along which the cloud has ends.
static nearcell_status list_exposed(ncell_scene *scene, int body, const ncell_survey *s,
                                    double volume, const ncell_shape *box) {
    ncell_part *part = &scene->parts[body];
    ncell_vector ends = {{0}};
    for (int axis = 0; axis < s->dim; axis++) {
        ends.at[axis] = box->end.at[axis] - box->start.at[axis] != scene->lattice.period.at[axis];
    }
    const double axes = ncell_dot(ends, ends);
    int32_t count = 0;
    ncell_vector middle = {{0}};
    for (int32_t point = 0; point < s->count; point++) {
        count += (ncell_length(s->findings[point].opening) > 0) + s->findings[point].two_sided;
        middle = ncell_along(middle, s->volume[point] / volume, s->position[point]);
    }
    part->exposed = ncell_allocate(count, sizeof *part->exposed);
    if (!part->exposed) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    double enclosed = 0;
    for (int32_t point = 0; point < s->count; point++) {
        const double area = ncell_length(s->findings[point].opening);
        for (int side = 0; area > 0 && side <= s->findings[point].two_sided; side++) {
            const ncell_vector normal =
                ncell_times((side ? -1 : 1) / area, s->findings[point].opening);
            const ncell_vector foot =
                ncell_along(s->position[point], ncell_surveyed_width(s, point) / 2, normal);
            part->exposed[part->exposed_count++] =
                (ncell_exposed){part->first + point, {foot, normal, area, body, body}};
            const ncell_vector across = {
                {ends.at[0] * normal.at[0], ends.at[1] * normal.at[1], ends.at[2] * normal.at[2]}};
            enclosed += area * ncell_dot(ncell_minus(foot, middle), across) / ncell_most(axes, 1);
            ncell_enclose(&scene->bounds, foot);
        }
    }
    const double scale = axes == 0 ? 1 : ncell_most(ncell_least(volume / enclosed, 1.5), 0.75);
    for (int32_t k = 0; k < count; k++) {
        part->exposed[k].patch.area *= scale;
    }
    return NEARCELL_OK;
}

static nearcell_status choose_outline(ncell_scene *scene, int body, const ncell_survey *s,
                                      ncell_shape *outline) {
    const nearcell_shape *given = &scene->model->bodies[body].shape;
    double volume = 0;
    for (int32_t point = 0; point < s->count; point++) {
        volume += s->volume[point];
        ncell_enclose(&scene->bounds, s->position[point]);
    }
    if (given->kind != NEARCELL_NO_SHAPE) {
        const ncell_shape shape = ncell_body_shape(scene, body);
        const double share = volume / ncell_shape_volume(&shape);
        return share > 0.8 && share < 1.25
                   ? adopt_shape(scene, body, s, shape, outline)
                   : NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                                  ": its points fill %.3g%% of its shape; each stands for the cell "
                                  "about it, so the outermost belong half a spacing inside",
                                  100 * share);
    }
    const ncell_shape box = box_about(s, scene->lattice.period, scene->parts[body].size);
    return fills(s, &box, volume) ? adopt_shape(scene, body, s, box, outline)
                                  : list_exposed(scene, body, s, volume, &box);
}

nearcell_status ncell_outline_cloud(ncell_scene *scene, int body, ncell_shape *shape) {
    const ncell_part *part = &scene->parts[body];
    ncell_survey s = {scene->lattice.dim,
                      part->count,
                      scene->particles.position + part->first,
                      scene->particles.volume + part->first,
                      ncell_allocate(part->count, sizeof *s.findings),
                      &scene->box};
    nearcell_status status =
        s.findings ? ncell_take_survey(scene, body, &s) : NEARCELL_OUT_OF_MEMORY;
    if (status == NEARCELL_OK) {
        status = choose_outline(scene, body, &s, shape);
    }
    free(s.findings);
    return status;
}
