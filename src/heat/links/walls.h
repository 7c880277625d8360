// The walls near a particle, and the mirror images that they give it.
#ifndef NCELL_HEAT_LINKS_WALLS_H
#define NCELL_HEAT_LINKS_WALLS_H

#include "heat/geometry/solid.h"
#include "heat/links/pair.h"

typedef struct ncell_wall {
    float depth;   // of the particle; infinite if there is no wall
    float weight;  // of the image: 1 at a flat surface, and from -1 to 1 at another material
    bool exposed;  // there is void beyond it
    int16_t maker; // as for a patch
    float sealed;  // how nearly a joint there acts as void, from 0 to 1
} ncell_wall;

// The walls ahead of a particle and behind it, along one direction.
typedef struct ncell_slab {
    float normal[3];
    ncell_wall sides[2];
} ncell_slab;

typedef struct ncell_walls {
    int count;
    // One piece is in reach, and the position is behind every plane of its surface there. So a link
    // between two such cannot leave that piece.
    bool sheltered;
    ncell_slab slabs[3]; // taken to be at right angles
} ncell_walls;

static inline ncell_vector ncell_wall_normal(const ncell_slab *slab, int side) {
    return ncell_times(side ? -1 : 1,
                       (ncell_vector){{slab->normal[0], slab->normal[1], slab->normal[2]}});
}

// Keeps the nearest wall in each direction.
void ncell_add_wall(ncell_walls *walls, int dim, ncell_vector normal, ncell_wall wall);

// Puts a conductivity of `far` beyond an exposed wall, behind a resistance of `joint`.
void ncell_join_wall(ncell_wall *wall, double near, double far, double joint);

// The surfaces, and the changes of material, within `reach` of a position in the solid. Near an
// edge of a mesh there may be just a slab with no walls, as a sign that links must be traced.
ncell_walls ncell_find_walls(const ncell_solid *solid, ncell_vector position, double reach);

// A link, as seen from the particle that is being mirrored.
typedef struct ncell_sight {
    ncell_kernel kernel;
    ncell_width widths[2];
    ncell_vector offset; // to the other particle
    bool same_material;
} ncell_sight;

// The sum of F from the other particle to each image of the one that has these walls.
double ncell_mirror_slope(const ncell_walls *walls, const ncell_sight *sight);

// How far past the particle's walls an offset from it leads; not positive if it stays within them.
double ncell_overreach(const ncell_walls *walls, ncell_vector offset);

#endif
