// Linking the particles of a scene.
#ifndef NCELL_HEAT_LINKS_LINKS_H
#define NCELL_HEAT_LINKS_LINKS_H

#include "heat/scene/scene.h"
#include "heat/solver/matrix.h"

// The conductance, in W/K, of a link of weight 1.
static inline double ncell_link_unit(const ncell_scene *scene) {
    return scene->model->materials[0].conductivity * ncell_spacing_power(&scene->lattice, -2);
}

// Searches, and packs the links.
nearcell_status ncell_link_particles(ncell_scene *scene, ncell_matrix *matrix);

#endif
