// The exposed surface of a scene, and which boundary each part of it belongs to.
#ifndef NCELL_HEAT_SCENE_SURFACE_H
#define NCELL_HEAT_SCENE_SURFACE_H

#include "heat/scene/scene.h"
#include "heat/solver/exchange.h"

constexpr int NCELL_MANY_DOUBTS = 12;

typedef struct ncell_surface {
    const ncell_scene *scene;
    ncell_region *extents; // of each body's patches, and then of all
    int *doubts;           // for each, the curved patches that lie on the very edge of its `where`
    int *rivals;           // for each boundary, one that took a patch from it, or -1
} ncell_surface;

nearcell_status ncell_survey_surface(const ncell_scene *scene, ncell_surface *surface);
void ncell_free_surface(ncell_surface *surface);

// `slot` is the patch's particle, or -1 if that must be looked up.
typedef nearcell_status ncell_surface_visitor(void *context, const ncell_patch *patch,
                                              int32_t slot);
nearcell_status ncell_visit_surface(const ncell_scene *scene, ncell_surface_visitor *visitor,
                                    void *context);

// The nearest particle of another body that covers a patch, if either is a cloud; or -1.
int32_t ncell_cover_of(const ncell_scene *scene, const ncell_patch *patch);

// The boundary's index, or the number of boundaries if none takes the patch.
int ncell_boundary_of(const ncell_surface *surface, const ncell_patch *patch);

// Joining exchanges to particles: ports.c and sources.c

// Sets the ports of the boundaries' exchanges, and their areas as nearcell_heat_state has them.
// The openings are the caller's to free, even if this fails.
nearcell_status ncell_connect_boundaries(const ncell_surface *surface, ncell_exchange *exchanges,
                                         double *areas, ncell_openings *openings);

nearcell_status ncell_connect_source(const ncell_scene *scene, int source, ncell_exchange *exchange,
                                     double *volume);

#endif
