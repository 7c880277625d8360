// Shapes laid over one another, each replacing what was there, and measured in spacings. The
// lattice's cells lie between whole numbers.
#ifndef NCELL_HEAT_GEOMETRY_SOLID_H
#define NCELL_HEAT_GEOMETRY_SOLID_H

#include "heat/geometry/joints.h"
#include "heat/geometry/periodic.h"
#include "heat/ranks/territory.h"

typedef struct ncell_piece {
    ncell_shape shape;
    int body;
    double conductivity; // 0 for a hole
} ncell_piece;

typedef struct ncell_solid {
    int dim;
    int threads; // the most to use, as in the options
    int count;
    bool convex;         // it is one convex piece, so no segment within it needs tracing
    ncell_piece *pieces; // with their images, for a margin around the periodic range
    ncell_joints joints;
    double hair;   // surfaces closer than this touch
    double sliver; // the widest that facets may leave between parts that mate; 0 if they leave none
    ncell_vector period;
    ncell_region bounds;              // without the holes
    const ncell_territory *territory; // if not NULL, only patches this near to it are visited
    double margin;
    // Coarse bins, each listing the pieces that come near it, last first.
    ncell_vector origin, bins_per_length;
    int bins[3];
    int32_t *bin_start;
    int16_t *members;
} ncell_solid;

// Makes the bins, once the pieces are set. No segment that is traced may be longer than `reach`.
nearcell_status ncell_index_solid(ncell_solid *solid, double reach);
void ncell_free_solid(ncell_solid *solid);

typedef struct ncell_nearby {
    const int16_t *begin, *end;
} ncell_nearby;

ncell_nearby ncell_pieces_near(const ncell_solid *solid, ncell_vector position);

// NULL in the void, which takes in holes.
const ncell_piece *ncell_piece_at(const ncell_solid *solid, ncell_vector position);

// Along segments: trace.c

typedef struct ncell_leg {
    const ncell_piece *piece; // NULL in the void
    double end;               // at most 1
    const ncell_piece *bound; // whose surface ends it, if one does
} ncell_leg;

// What a segment is in just after `t`. The next leg may be in the same piece.
ncell_leg ncell_next_leg(const ncell_solid *solid, ncell_segment segment, double t);

// The conductivity of the materials and joints along a segment, in series. It is 0 if the segment
// crosses void.
double ncell_trace(const ncell_solid *solid, ncell_vector from, ncell_vector to);

// The shares of a segment's whole resistance that lie in the body of its start and in the body of
// its end; `first` alone if it stays in one.
typedef struct ncell_path_shares {
    double first, last;
} ncell_path_shares;

ncell_path_shares ncell_trace_shares(const ncell_solid *solid, ncell_vector from, ncell_vector to);

// Void that is due only to the facets of curved faces, and so parts nothing: slivers.c

double ncell_widest_sliver(const ncell_solid *solid);

// For a segment that enters void at `t`, through the surface of `bound`, which may be NULL. Returns
// the end of that void if it is a sliver, and otherwise `t`.
double ncell_skip_sliver(const ncell_solid *solid, ncell_segment segment, double t,
                         const ncell_piece *bound);

// What a point of the surface touches across a sliver, or NULL. The normal points into the void.
const ncell_piece *ncell_across_sliver(const ncell_solid *solid, ncell_vector position,
                                       ncell_vector normal);

// Planes that cut a cell into bricks, each of which lies on one side of every upright face.
constexpr int NCELL_MOST_CUTS = 32;
typedef struct ncell_cuts {
    int bricks[3];
    int across; // the axis that best crosses the slanted faces of a mesh; -1 if there are none
    double at[3][NCELL_MOST_CUTS]; // from the cell's low side to its high side
} ncell_cuts;

// The cell is also cut evenly into `parts` on each axis, or more if a curved face passes through.
// With 0 parts, the cuts for a mesh are rough. Returns whether there is more than one brick.
bool ncell_cut_cell(const ncell_solid *solid, ncell_vector centre, int parts, ncell_cuts *cuts);

// A small piece of the exposed surface.
typedef struct ncell_patch {
    ncell_vector position, normal;
    double area;
    int body;
    int maker; // the body whose shape it is: another, on the wall of a hole
} ncell_patch;

typedef nearcell_status ncell_patch_visitor(void *context, const ncell_patch *patch);

// Visits the whole exposed surface, with at least `parts` patches to a spacing: patches.c
nearcell_status ncell_visit_patches(const ncell_solid *solid, int parts,
                                    ncell_patch_visitor *visitor, void *context);

#endif
