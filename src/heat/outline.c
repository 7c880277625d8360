// Finds the surface of a cloud: the shape that it was given, a box that it fills, or else the
// particles that have nothing ahead of them.
#include "base/memory.h"
#include "heat/scene.h"

#include <stdlib.h>

// How full of particles the space about a particle may seem, where 1 is right.
#define SPARSEST 0.15
#define DENSEST 4.0

typedef struct survey {
    ncell_kernel kernel;
    const ncell_vector *position;
    const double *volume;
    int32_t count;
    double *fullness;
    ncell_vector *opening; // outward, and as long as the exposed area; 0 if the particle is covered
} survey;

static double width_of(const survey *s, int32_t point) {
    return ncell_side(s->volume[point], s->kernel.dim);
}

// Whether a neighbour stands in the next layer out. One beyond that is across a gap.
static bool is_covered(const survey *s, int32_t point, const nearcell_row *row,
                       ncell_vector normal) {
    const double width = width_of(s, point);
    for (int32_t k = 0; k < row->count; k++) {
        const ncell_vector offset = ncell_minus(s->position[row->indices[k]], s->position[point]);
        const double ahead = ncell_dot(offset, normal);
        if (ahead > 0.75 * width && ahead < 1.8 * width &&
            ncell_dot(offset, offset) - ahead * ahead < 1.5 * width * width) {
            return true;
        }
    }
    return false;
}

// Links that would balance inside a body add up, at its surface, to the area that is open.
static bool survey_point(void *context, int32_t point, const nearcell_row *row, int thread) {
    (void)thread;
    const survey *s = context;
    const ncell_width width =
        ncell_width_of(s->kernel, NCELL_DEFAULT_SMOOTHING * width_of(s, point), 1);
    ncell_vector opening = {{0}};
    double fullness = 0;
    for (int32_t k = 0; k < row->count; k++) {
        const int32_t other = row->indices[k];
        const ncell_vector offset = ncell_minus(s->position[other], s->position[point]);
        const double square = ncell_dot(offset, offset);
        const double weight = s->volume[other] * ncell_slope(s->kernel, width, sqrt(square));
        opening = ncell_along(opening, -2 * s->volume[point] * weight, offset);
        fullness += weight * square / s->kernel.dim;
    }
    const double area = ncell_length(opening);
    const bool open = area * width_of(s, point) > 0.25 * s->volume[point] &&
                      !is_covered(s, point, row, ncell_times(1 / area, opening));
    s->opening[point] = ncell_times(open, opening);
    s->fullness[point] = fullness;
    return fullness < 10 * DENSEST; // with masses in the wrong unit, rows are very long
}

static nearcell_status take_survey(const ncell_scene *scene, int body, survey *s) {
    double largest = 0;
    for (int32_t point = 0; point < s->count; point++) {
        largest = ncell_most(largest, s->volume[point]);
        s->fullness[point] = 0;
    }
    const nearcell_points points = ncell_view(s->position, s->count, s->kernel.dim);
    nearcell_options options =
        NEARCELL_OPTIONS(2 * NCELL_DEFAULT_SMOOTHING * ncell_side(largest, s->kernel.dim));
    options.threads = scene->model->options.threads;
    const nearcell_status status =
        nearcell_search_visit(scene->search, &points, &options, survey_point, s, scene->error);
    double mean = 0;
    for (int32_t point = 0; point < s->count; point++) {
        mean += s->fullness[point] / s->count;
    }
    const bool crowded = status == NEARCELL_CANCELLED || mean > DENSEST;
    if (crowded || (status == NEARCELL_OK && mean < SPARSEST && s->count > 8)) {
        return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                            ": its points lie far %s than the %.3g m that %s; check the units",
                            crowded ? "closer together" : "farther apart",
                            scene->parts[body].size * scene->lattice.spacing,
                            scene->model->bodies[body].cloud->mass ? "mass and density give them"
                                                                   : "the spacing gives them");
    }
    return status;
}

// Half a width beyond the mean of the outermost layer.
static double wall_of(const survey *s, int axis, double sign) {
    double farthest = -INFINITY;
    for (int32_t point = 0; point < s->count; point++) {
        farthest = ncell_most(farthest, sign * s->position[point].at[axis]);
    }
    double wall = 0;
    double count = 0;
    for (int32_t point = 0; point < s->count; point++) {
        const double height = sign * s->position[point].at[axis];
        if (ncell_length(s->opening[point]) > 0 || height == farthest) {
            const double width = width_of(s, point);
            wall += height > farthest - 0.75 * width ? (height + width / 2 - wall) / ++count : 0;
        }
    }
    return sign * ncell_snap(ncell_most(wall, farthest));
}

static ncell_shape box_about(const survey *s) {
    ncell_region walls = {0};
    for (int axis = 0; axis < s->kernel.dim; axis++) {
        walls.low.at[axis] = wall_of(s, axis, -1);
        walls.high.at[axis] = wall_of(s, axis, 1);
    }
    return ncell_make_shape(NEARCELL_BOX, s->kernel.dim, walls.low, walls.high, 0);
}

static bool fills(const survey *s, const ncell_shape *box, double volume) {
    for (int32_t point = 0; point < s->count; point++) {
        if (ncell_length(s->opening[point]) > 0 &&
            ncell_shape_depth(box, s->position[point]) > 1.25 * width_of(s, point)) {
            return false;
        }
    }
    return volume > 0.9 * ncell_shape_volume(box);
}

static nearcell_status adopt_shape(ncell_scene *scene, int body, const survey *s,
                                   ncell_shape shape) {
    ncell_part *part = &scene->parts[body];
    for (int32_t point = 0; point < s->count; point++) {
        const double depth = ncell_shape_depth(&shape, s->position[point]);
        if (depth < 0 && depth < -width_of(s, point) / 2) {
            return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, body),
                                ": point %d lies outside the body's shape", point);
        }
    }
    ncell_enclose_region(&scene->bounds, shape.bounds);
    part->solid = &part->own_solid;
    part->own_solid = (ncell_solid){s->kernel.dim, 1, .pieces = malloc(sizeof(ncell_piece))};
    if (!part->own_solid.pieces) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    part->own_solid.pieces[0] = (ncell_piece){shape, body, 1};
    return ncell_index_solid(&part->own_solid, 1);
}

// The areas are scaled so that the surface encloses the cloud's volume, by Gauss's theorem.
static nearcell_status list_exposed(ncell_scene *scene, int body, const survey *s, double volume) {
    ncell_part *part = &scene->parts[body];
    int32_t count = 0;
    ncell_vector middle = {{0}};
    for (int32_t point = 0; point < s->count; point++) {
        count += ncell_length(s->opening[point]) > 0;
        middle = ncell_along(middle, s->volume[point] / volume, s->position[point]);
    }
    part->exposed = ncell_allocate(count, sizeof *part->exposed);
    if (!part->exposed) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    double enclosed = 0;
    for (int32_t point = 0; point < s->count; point++) {
        const double area = ncell_length(s->opening[point]);
        if (area > 0) {
            const ncell_vector normal = ncell_times(1 / area, s->opening[point]);
            const ncell_vector foot =
                ncell_along(s->position[point], width_of(s, point) / 2, normal);
            part->exposed[part->exposed_count++] =
                (ncell_exposed){part->first + point, {foot, normal, area, body}};
            enclosed += area * ncell_dot(ncell_minus(foot, middle), normal) / s->kernel.dim;
            ncell_enclose(&scene->bounds, foot);
        }
    }
    const double scale = ncell_most(ncell_least(volume / enclosed, 1.5), 0.75);
    for (int32_t k = 0; k < count; k++) {
        part->exposed[k].patch.area *= scale;
    }
    return NEARCELL_OK;
}

static nearcell_status choose_outline(ncell_scene *scene, int body, const survey *s) {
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
                                  ": its points fill %.3g%% of its shape", 100 * share);
    }
    const ncell_shape box = box_about(s);
    return fills(s, &box, volume) ? adopt_shape(scene, body, s, box)
                                  : list_exposed(scene, body, s, volume);
}

nearcell_status ncell_outline_cloud(ncell_scene *scene, int body) {
    const ncell_part *part = &scene->parts[body];
    survey s = {{NEARCELL_CUBIC_SPLINE, scene->lattice.dim},
                scene->particles.position + part->first,
                scene->particles.volume + part->first,
                part->count,
                ncell_allocate(part->count, sizeof *s.fullness),
                ncell_allocate(part->count, sizeof *s.opening)};
    nearcell_status status =
        s.fullness && s.opening ? take_survey(scene, body, &s) : NEARCELL_OUT_OF_MEMORY;
    if (status == NEARCELL_OK) {
        status = choose_outline(scene, body, &s);
    }
    free(s.fullness);
    free(s.opening);
    return status;
}
