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

static ncell_shape box_about(const ncell_survey *s) {
    ncell_region walls = {0};
    for (int axis = 0; axis < s->dim; axis++) {
        walls.low.at[axis] = wall_of(s, axis, -1);
        walls.high.at[axis] = wall_of(s, axis, 1);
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

static nearcell_status adopt_shape(ncell_scene *scene, int body, const ncell_survey *s,
                                   ncell_shape shape) {
    ncell_part *part = &scene->parts[body];
    for (int32_t point = 0; point < s->count; point++) {
        const double depth = ncell_shape_depth(&shape, s->position[point]);
        if (depth < 0 && depth < -ncell_surveyed_width(s, point) / 2) {
            return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                                ": point %d lies outside the body's shape", point);
        }
    }
    ncell_enclose_region(&scene->bounds, shape.bounds);
    part->solid = &part->own_solid;
    part->own_solid = (ncell_solid){s->dim, 1, .pieces = malloc(sizeof(ncell_piece))};
    if (!part->own_solid.pieces) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    part->own_solid.pieces[0] = (ncell_piece){shape, body, 1};
    return ncell_index_solid(&part->own_solid, 1);
}

// The areas are scaled so that the surface encloses the cloud's volume, by Gauss's theorem.
static nearcell_status list_exposed(ncell_scene *scene, int body, const ncell_survey *s,
                                    double volume) {
    ncell_part *part = &scene->parts[body];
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
            enclosed += area * ncell_dot(ncell_minus(foot, middle), normal) / s->dim;
            ncell_enclose(&scene->bounds, foot);
        }
    }
    const double scale = ncell_most(ncell_least(volume / enclosed, 1.5), 0.75);
    for (int32_t k = 0; k < count; k++) {
        part->exposed[k].patch.area *= scale;
    }
    return NEARCELL_OK;
}

static nearcell_status choose_outline(ncell_scene *scene, int body, const ncell_survey *s) {
    const nearcell_shape *given = &scene->model->bodies[body].shape;
    double volume = 0;
    for (int32_t point = 0; point < s->count; point++) {
        volume += s->volume[point];
        ncell_enclose(&scene->bounds, s->position[point]);
    }
    if (given->kind != NEARCELL_NO_SHAPE) {
        const ncell_shape shape = ncell_shape_on_lattice(&scene->lattice, given);
        const double share = volume / ncell_shape_volume(&shape);
        return share > 0.8 && share < 1.25
                   ? adopt_shape(scene, body, s, shape)
                   : NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                                  ": its points fill %.3g%% of its shape; each stands for the cell "
                                  "about it, so the outermost belong half a spacing inside",
                                  100 * share);
    }
    const ncell_shape box = box_about(s);
    return fills(s, &box, volume) ? adopt_shape(scene, body, s, box)
                                  : list_exposed(scene, body, s, volume);
}

nearcell_status ncell_outline_cloud(ncell_scene *scene, int body) {
    const ncell_part *part = &scene->parts[body];
    ncell_survey s = {scene->lattice.dim, part->count, scene->particles.position + part->first,
                      scene->particles.volume + part->first,
                      ncell_allocate(part->count, sizeof *s.findings)};
    nearcell_status status =
        s.findings ? ncell_take_survey(scene, body, &s) : NEARCELL_OUT_OF_MEMORY;
    if (status == NEARCELL_OK) {
        status = choose_outline(scene, body, &s);
    }
    free(s.findings);
    return status;
}
