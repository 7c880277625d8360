// What the makers of patches share.
#ifndef NCELL_HEAT_GEOMETRY_PATCHES_H
#define NCELL_HEAT_GEOMETRY_PATCHES_H

#include "heat/geometry/solid.h"

// A visit to the surface of one piece.
typedef struct ncell_tour {
    const ncell_solid *solid;
    const ncell_piece *piece;
    int parts;
    ncell_patch_visitor *visitor;
    void *context;
} ncell_tour;

// Passes on a patch of the piece if it has void on just one side: patches.c
nearcell_status ncell_offer_patch(const ncell_tour *t, ncell_vector position, ncell_vector normal,
                                  double area);

// Offers the patches of a mesh: mesh_patches.c
nearcell_status ncell_visit_tiles(const ncell_tour *t);

#endif
