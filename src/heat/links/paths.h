// What a link meets besides its two ends: walls, gaps, other materials and joints.
#ifndef NCELL_HEAT_LINKS_PATHS_H
#define NCELL_HEAT_LINKS_PATHS_H

#include "base/arena.h"
#include "heat/links/batch.h"
#include "heat/scene/scene.h"

typedef struct ncell_paths {
    const ncell_scene *scene;
    int threads;
    ncell_arena *arenas;       // one a thread
    ncell_width *widths;       // of each particle if there are clouds, and otherwise one for all
    const ncell_walls **walls; // of each particle; NULL if none is near
    bool *sheltered;           // as in its walls
} ncell_paths;

// The paths must be freed even if this fails.
nearcell_status ncell_prepare_paths(const ncell_scene *scene, int threads, ncell_paths *paths);
void ncell_free_paths(ncell_paths *paths);

static inline ncell_end ncell_end_at(const ncell_paths *paths, int32_t slot) {
    const ncell_particles *p = &paths->scene->particles;
    return (ncell_end){p->position[slot], paths->widths[p->smoothing ? slot : 0], p->volume[slot],
                       ncell_conductivity(paths->scene, slot)};
}

// For a link with walls at either end. Sets `plain` to what it would be if all were of i's
// material, and in perfect contact.
double ncell_conductance_near_walls(const ncell_paths *paths, int32_t i, ncell_image other,
                                    double *plain);

// What a joint adds to the resistance of a cloud's link, over the link's length.
double ncell_joint_resistivity(const ncell_paths *paths, int32_t i, ncell_image other);

// Whether a cloud's link in this row may pass through another material or a joint.
bool ncell_has_mixed_cloud(const ncell_paths *paths, int32_t slot, const nearcell_row *row);

// The factor that those put on a link of such a row.
double ncell_cloud_factor(const ncell_paths *paths, int32_t i, ncell_image other,
                          const nearcell_row *row);

#endif
