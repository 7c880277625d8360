// Each function gives the same bits from both ends of a link.
#include "heat/links/paths.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "heat/scene/surface.h"

#include <stdlib.h>
#include <string.h>

static size_t size_of_walls(const ncell_walls *walls) {
    return offsetof(ncell_walls, slabs) + (size_t)walls->count * sizeof(ncell_slab);
}

// A cloud is no part of the solid, so a wall that it covers, or its own, seems to be exposed.
static void join_covered(const ncell_scene *scene, int32_t slot, ncell_walls *walls) {
    const ncell_particles *p = &scene->particles;
    for (int k = 0; k < 2 * walls->count; k++) {
        ncell_wall *wall = &walls->slabs[k / 2].sides[k % 2];
        if (!wall->exposed) {
            continue;
        }
        const ncell_vector normal = ncell_wall_normal(&walls->slabs[k / 2], k % 2);
        const ncell_patch patch = {ncell_along(p->position[slot], wall->depth, normal), normal, 0,
                                   p->body[slot], wall->maker};
        const int32_t cover = ncell_cover_of(scene, &patch);
        if (cover >= 0) {
            ncell_join_wall(wall, ncell_conductivity(scene, slot), ncell_conductivity(scene, cover),
                            ncell_contact_resistance(scene, p->body[slot], p->body[cover]));
        }
    }
}

static nearcell_status keep_walls(ncell_paths *paths, int thread, int32_t slot,
                                  ncell_walls *walls) {
    join_covered(paths->scene, slot, walls);
    const size_t size = size_of_walls(walls);
    void *copy = ncell_arena_take(&paths->arenas[thread], size);
    paths->walls[slot] = copy ? memcpy(copy, walls, size) : nullptr;
    return copy ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

static nearcell_status find_walls(void *context, ncell_task task) {
    ncell_paths *paths = context;
    const ncell_scene *scene = paths->scene;
    const ncell_particles *p = &scene->particles;
    for (int32_t slot = (int32_t)task.begin; slot < task.end; slot++) {
        const ncell_solid *solid = scene->parts[p->body[slot]].solid;
        const double reach = 2 * (p->smoothing ? p->smoothing[slot] : scene->smoothing);
        paths->walls[slot] = nullptr;
        paths->sheltered[slot] = false;
        if (solid && !scene->model->options.uncorrected && ncell_seat_of(scene, slot) >= 0) {
            ncell_walls walls = ncell_find_walls(solid, p->position[slot], reach);
            paths->sheltered[slot] = walls.sheltered;
            NCELL_TRY(walls.count ? keep_walls(paths, task.thread, slot, &walls) : NEARCELL_OK);
        }
    }
    return NEARCELL_OK;
}

static nearcell_status wall_off_exposed(ncell_paths *paths, const ncell_part *part) {
    const ncell_particles *p = &paths->scene->particles;
    for (const ncell_exposed *e = part->exposed; e < part->exposed + part->exposed_count; e++) {
        const int32_t slot = p->slot[e->particle];
        const double depth = ncell_length(ncell_minus(e->patch.position, p->position[slot]));
        ncell_walls walls = {};
        ncell_add_wall(&walls, 1, e->patch.normal,
                       (ncell_wall){(float)depth, 1, true, (int16_t)e->patch.maker});
        NCELL_TRY(keep_walls(paths, 0, slot, &walls));
    }
    return NEARCELL_OK;
}

nearcell_status ncell_prepare_paths(const ncell_scene *scene, int threads, ncell_paths *paths) {
    const ncell_particles *p = &scene->particles;
    *paths = (ncell_paths){scene,
                           threads,
                           calloc((size_t)threads, sizeof *paths->arenas),
                           ncell_allocate(p->smoothing ? p->count : 1, sizeof *paths->widths),
                           (const ncell_walls **)ncell_allocate(p->count, sizeof(void *)),
                           ncell_allocate(p->count, sizeof *paths->sheltered)};
    NCELL_TRY(paths->arenas && paths->widths && paths->walls && paths->sheltered
                  ? NEARCELL_OK
                  : NEARCELL_OUT_OF_MEMORY);
    const bool plain = scene->model->options.uncorrected;
    NCELL_TRY(ncell_parallel_for(threads, p->count, 8 * threads, find_walls, paths));
    for (const ncell_part *part = scene->parts; part < scene->parts + scene->model->body_count;
         part++) {
        const double kappa = plain ? 1 : ncell_kappa(scene->kernel, part->smoothing);
        for (int32_t i = part->first; p->smoothing && i < part->first + part->count; i++) {
            paths->widths[p->slot[i]] =
                ncell_width_of(scene->kernel, p->smoothing[p->slot[i]], kappa);
        }
        if (!p->smoothing) {
            paths->widths[0] = ncell_width_of(scene->kernel, scene->smoothing, kappa);
        }
        if (!plain && part->exposed) {
            NCELL_TRY(wall_off_exposed(paths, part));
        }
    }
    return NEARCELL_OK;
}

void ncell_free_paths(ncell_paths *paths) {
    for (int k = 0; paths->arenas && k < paths->threads; k++) {
        ncell_arena_release(&paths->arenas[k]);
    }
    free(paths->arenas);
    free(paths->widths);
    free(paths->sheltered);
    free((void *)paths->walls);
    *paths = (ncell_paths){};
}

// A cloud has no solid to trace, so this goes by how far each end looks out past its own wall.
static bool crosses_gap(const ncell_paths *paths, int32_t i, ncell_image other) {
    const int32_t j = other.slot;
    const ncell_particles *p = &paths->scene->particles;
    if (!paths->walls[i] || !paths->walls[j]) {
        return false;
    }
    const ncell_vector offset = ncell_offset(p->position[i], p->position[j], other.shift);
    const double out = ncell_overreach(paths->walls[i], offset);
    const double back = ncell_overreach(paths->walls[j], ncell_times(-1, offset));
    // Between bodies that touch, the two add up to one width.
    const double widths = p->body[i] == p->body[j] ? 0.5 : 2.2;
    return out > 0 && back > 0 &&
           out + back >
               widths * ncell_side((p->volume[i] + p->volume[j]) / 2, paths->scene->lattice.dim);
}

// Near a wall, a link may cross void or other materials. The path is traced from the lower slot, so
// that both ends get the same bits.
static double path_conductivity(const ncell_paths *paths, int32_t i, ncell_image other,
                                double usual) {
    const int32_t low = i < other.slot ? i : other.slot;
    const ncell_image high =
        i < other.slot ? other : (ncell_image){i, ncell_times(-1, other.shift)};
    const ncell_scene *scene = paths->scene;
    const ncell_particles *p = &scene->particles;
    if (ncell_is_filled(scene, p->body[low]) && ncell_is_filled(scene, p->body[high.slot])) {
        return scene->solid.convex || (paths->sheltered[low] && paths->sheltered[high.slot])
                   ? usual
                   : ncell_trace(&scene->solid, p->position[low], ncell_position_of(p, high));
    }
    return crosses_gap(paths, low, high) ? 0 : usual;
}

static double slope_with_images(const ncell_walls *of_i, const ncell_walls *of_j,
                                ncell_sight sight) {
    const double direct = ncell_pair_slope(sight.kernel, sight.widths[0], sight.widths[1],
                                           ncell_length(sight.offset));
    const double near = of_i ? ncell_mirror_slope(of_i, &sight) : 0;
    sight.offset = ncell_times(-1, sight.offset);
    return direct + (near + (of_j ? ncell_mirror_slope(of_j, &sight) : 0)) / 2;
}

// Returns the walls if all are exposed, or else a copy in which the others make no images.
static const ncell_walls *only_exposed(const ncell_walls *walls, ncell_walls *copy) {
    const ncell_walls *result = walls;
    for (int k = 0; walls && k < 2 * walls->count; k++) {
        const ncell_wall *wall = &walls->slabs[k / 2].sides[k % 2];
        if (!wall->exposed && wall->weight != 0) {
            result = result == walls ? memcpy(copy, walls, size_of_walls(walls)) : result;
            copy->slabs[k / 2].sides[k % 2].weight = 0;
        }
    }
    return result;
}

double ncell_conductance_near_walls(const ncell_paths *paths, int32_t i, ncell_image other,
                                    double *plain) {
    const int32_t j = other.slot;
    const ncell_end a = ncell_end_at(paths, i);
    const ncell_end b = ncell_end_at(paths, j);
    const ncell_sight sight = {paths->scene->kernel,
                               {a.width, b.width},
                               ncell_offset(a.position, b.position, other.shift),
                               a.conductivity == b.conductivity};
    const double slope = slope_with_images(paths->walls[i], paths->walls[j], sight);
    ncell_walls copies[2];
    const ncell_walls *of_i = only_exposed(paths->walls[i], &copies[0]);
    const ncell_walls *of_j = only_exposed(paths->walls[j], &copies[1]);
    const bool layered = of_i != paths->walls[i] || of_j != paths->walls[j];
    *plain = ncell_conductance(a.conductivity, a.volume, b.volume,
                               layered ? slope_with_images(of_i, of_j, sight) : slope);
    const double conductivity =
        path_conductivity(paths, i, other, ncell_harmonic_mean(a.conductivity, b.conductivity));
    return ncell_conductance(conductivity, a.volume, b.volume, slope);
}

// A cloud has no solid to trace, but a long link may still pass over a particle of another
// material. That is in the rows of both ends, so they agree. Returns the factor on the link.
static double detour(const ncell_paths *paths, int32_t i, ncell_image other,
                     const nearcell_row *row) {
    const int32_t j = other.slot;
    const ncell_scene *scene = paths->scene;
    const ncell_particles *p = &scene->particles;
    // Both ends leave the lower slot unshifted, and so round alike.
    const ncell_vector back = ncell_times(j < i ? -1 : 0, other.shift);
    const ncell_vector from = ncell_plus(p->position[i], back);
    const ncell_vector to = ncell_plus(p->position[j], ncell_plus(other.shift, back));
    const ncell_vector middle = ncell_times(0.5, ncell_plus(from, to));
    double nearest = 0.3 * ncell_length(ncell_minus(from, to));
    double between = 0;
    for (int32_t k = 0; k < row->count; k++) {
        ncell_image third = ncell_entry_of(row, k, &scene->box, scene->lattice.dim);
        third.shift = ncell_plus(third.shift, back);
        const double distance = ncell_length(ncell_minus(ncell_position_of(p, third), middle));
        const double conductivity = ncell_conductivity(scene, row->indices[k]);
        if (distance < nearest || (distance == nearest && conductivity < between)) {
            nearest = distance;
            between = conductivity;
        }
    }
    const double ends[2] = {ncell_conductivity(scene, i), ncell_conductivity(scene, j)};
    const bool plain = between == 0 || (between == ends[0] && between == ends[1]);
    return plain ? 1 : 2 * between / (between + ncell_harmonic_mean(ends[0], ends[1]));
}

// How far an offset leads along the normal of the joined wall that it passes; 0 if there is none.
static double passage(const ncell_walls *walls, ncell_vector offset) {
    double best = -INFINITY;
    double across = 0;
    for (int k = 0; walls && k < 2 * walls->count; k++) {
        const ncell_wall *wall = &walls->slabs[k / 2].sides[k % 2];
        const double ahead = ncell_dot(offset, ncell_wall_normal(&walls->slabs[k / 2], k % 2));
        if (!wall->exposed && ahead - wall->depth > best) {
            best = ahead - wall->depth;
            across = fabs(ahead);
        }
    }
    return across;
}

// A link that crosses a joint obliquely stands for less of its area, so its resistance is spread
// over the length along the normal. Where no wall tells the normal, that is one layer.
double ncell_joint_resistivity(const ncell_paths *paths, int32_t i, ncell_image other) {
    const ncell_scene *scene = paths->scene;
    const ncell_particles *p = &scene->particles;
    const int32_t j = other.slot;
    const double resistance = ncell_contact_resistance(scene, p->body[i], p->body[j]);
    if (resistance == 0) {
        return 0;
    }
    const ncell_vector offset = ncell_offset(p->position[i], p->position[j], other.shift);
    const double out = passage(paths->walls[i], offset);
    const double back = passage(paths->walls[j], ncell_times(-1, offset));
    return resistance / (out + back > 0
                             ? (out + back) / ((out > 0) + (back > 0))
                             : ncell_side((p->volume[i] + p->volume[j]) / 2, scene->lattice.dim));
}

bool ncell_has_mixed_cloud(const ncell_paths *paths, int32_t slot, const nearcell_row *row) {
    const ncell_scene *scene = paths->scene;
    const int16_t *body = scene->particles.body;
    const bool joints = scene->model->contact_count > 0;
    bool mixed = false;
    for (int32_t k = 0;
         scene->has_clouds && (scene->model->material_count > 1 || joints) && k < row->count; k++) {
        mixed |= ncell_conductivity(scene, row->indices[k]) != ncell_conductivity(scene, slot) ||
                 (joints && body[row->indices[k]] != body[slot]);
    }
    return mixed;
}

double ncell_cloud_factor(const ncell_paths *paths, int32_t i, ncell_image other,
                          const nearcell_row *row) {
    const ncell_scene *scene = paths->scene;
    const int16_t *body = scene->particles.body;
    if (ncell_is_filled(scene, body[i]) && ncell_is_filled(scene, body[other.slot])) {
        return 1;
    }
    const double factor = scene->model->options.uncorrected ? 1 : detour(paths, i, other, row);
    const double conductivity = factor * ncell_harmonic_mean(ncell_conductivity(scene, i),
                                                             ncell_conductivity(scene, other.slot));
    return factor / (1 + conductivity * ncell_joint_resistivity(paths, i, other));
}
