// A model while it is being turned into particles, links and ports.
#ifndef NCELL_HEAT_SCENE_SCENE_H
#define NCELL_HEAT_SCENE_SCENE_H

#include "base/fringe.h"
#include "heat/links/openings.h"
#include "heat/links/walls.h"
#include "heat/ranks/portion.h"
#include "heat/scene/check.h"
#include "heat/scene/particles.h"
#include "nearcell/grid.h"

// A particle on the surface of a cloud that has no shape.
typedef struct ncell_exposed {
    int32_t particle; // as users number it
    ncell_patch patch;
} ncell_exposed;

// What the scene adds to a body.
typedef struct ncell_part {
    int32_t first, count;        // its particles in the scene, in the order that users see
    int64_t first_number, total; // the same, over all ranks
    int first_piece, pieces;     // of the scene's solid: its shape and the images of that
    double size;                 // their mean width
    double smoothing;            // their mean h, in widths
    double disorder;             // of a cloud: 0 for a lattice, and 1 for random points
    double packing;              // their density, over their material's
    const ncell_solid *solid;    // the scene's or its own; NULL for a cloud that has no shape
    ncell_solid own_solid;
    struct ncell_mesh *mesh; // if its shape is one
    ncell_exposed *exposed;  // in place of a solid
    int32_t exposed_count;
} ncell_part;

typedef struct ncell_scene {
    const nearcell_heat_model *model;
    nearcell_error *error;
    nearcell_search *search;
    ncell_lattice lattice;
    nearcell_box box; // the lattice's periods, for searches
    ncell_kernel kernel;
    double smoothing; // the model's, or the default
    double reach;     // of the longest link
    bool has_clouds;
    int32_t bent;   // particles that a curved or slanted surface has moved
    bool too_large; // the error says how much memory it would take
    double finer;   // if the spacing was refused, a guess at the one needed, in spacings
    ncell_region bounds;
    ncell_solid solid; // the shapes that are filled
    ncell_part *parts;
    ncell_particles particles;
    double *temperatures; // with clouds, those that their points were given, as users number them
    nearcell_grid grid;   // the lattice's cells
    nearcell_cells cells;
    ncell_openings openings; // set with the boundaries' ports
    int64_t total;           // of the particles, over all ranks

    // Only in a team, where the particles are a window about the rank's own. The solver has a seat
    // for each of those, and then for the ghosts in their reach.
    ncell_territory territory;
    double expected_reach; // which the window was made for
    double wider;          // if that was too little, the one to try next
    int32_t owned;
    int32_t *seats;   // of each slot, or -1
    int32_t *sitters; // the slot of each seat
} ncell_scene;

static inline int32_t ncell_seat_of(const ncell_scene *scene, int32_t slot) {
    return scene->seats ? scene->seats[slot] : slot;
}

static inline int32_t ncell_sitter_of(const ncell_scene *scene, int32_t seat) {
    return scene->sitters ? scene->sitters[seat] : seat;
}

// Once the particles are seated.
static inline bool ncell_is_own(const ncell_scene *scene, int32_t slot) {
    return !scene->seats || (uint32_t)scene->seats[slot] < (uint32_t)scene->owned;
}

// For a message: the place of a particle, as users number them, within its cloud.
static inline long long ncell_point_name(const ncell_scene *scene, const ncell_part *part,
                                         int32_t particle) {
    return ncell_number_of(&scene->particles, particle) - part->first_number;
}

// The farthest that a patch or a probe looks for its particle.
static inline double ncell_lookup_radius(const ncell_scene *scene) {
    return 2 * ncell_most(scene->reach, 2);
}

static inline bool ncell_is_filled(const ncell_scene *scene, int body) {
    return !scene->model->bodies[body].cloud;
}

static inline double ncell_conductivity(const ncell_scene *scene, int32_t slot) {
    return scene->model->materials[scene->particles.material[slot]].conductivity;
}

// Between two bodies, over the spacing; 0 if their contact is perfect.
static inline double ncell_contact_resistance(const ncell_scene *scene, int body, int other) {
    return ncell_joint_resistance(&scene->solid.joints, body, other);
}

// Places and sorts the particles: scene.c. The scene must be freed even if this fails.
nearcell_status ncell_build_scene(const nearcell_heat_model *model, ncell_scene *scene,
                                  nearcell_error *error);
// The same, with no search for a better spacing. `expected_reach` may be 0.
nearcell_status ncell_try_scene(const nearcell_heat_model *model, double expected_reach,
                                ncell_scene *scene, nearcell_error *error);
void ncell_free_scene(ncell_scene *scene);
nearcell_status ncell_allocate_particles(ncell_particles *particles, int32_t held, bool smoothing);
void ncell_free_particles(ncell_particles *particles);

// Allocates the scene's particles, and sets them as for filled bodies, but for their positions.
nearcell_status ncell_start_particles(ncell_scene *scene);

// Refuses so many particles if memory is short.
nearcell_status ncell_check_room(ncell_scene *scene, double filled, double imported);

// A rank's part: share.c, seats.c and components.c. Those that refresh or join meet.

// Divides the model, and gives the scene the rank's window as its particles.
nearcell_status ncell_take_share(ncell_scene *scene);

// Once the reach is known. If the window is too narrow, this sets `wider`
// and fails on all ranks.
nearcell_status ncell_settle_margins(ncell_scene *scene);

// The particle with this number, in the order that users see, or -1.
int32_t ncell_find_number(const ncell_particles *particles, int64_t number);

// For arrays in which each slot has one of `indices`, or `none`. NULL stands for the slots
// themselves. With no team, the fringe is empty.
nearcell_status ncell_open_scene_fringe(const ncell_scene *scene, const int32_t *indices,
                                        int32_t none, size_t bytes, ncell_fringe *fringe);

// Gives all the window's ghosts their owners' elements.
nearcell_status ncell_refresh_window(const ncell_scene *scene, void *array, size_t size);

// Unites the window's sets that are joined anywhere, and tells if the shapes' particles fall into
// more than one.
nearcell_status ncell_join_across_ranks(const ncell_scene *scene, int32_t *sets, bool *several);

// Sets the seats, and how many there are.
nearcell_status ncell_give_seats(ncell_scene *scene, int32_t *held);

// Drops the particles that have none, once nothing more is looked up by position.
nearcell_status ncell_narrow_window(ncell_scene *scene);

// Makes the solver's particles, whose `held` is set, and its fringe.
nearcell_status ncell_seat_particles(const ncell_scene *scene, ncell_particles *seated,
                                     ncell_fringe *fringe);

// Choosing the lattice: lattice.c

nearcell_status ncell_choose_lattice(ncell_scene *scene);

// On the lattice.
ncell_shape ncell_body_shape(const ncell_scene *scene, int body);

// Sets the part's mesh: shells.c
nearcell_status ncell_import_mesh(ncell_scene *scene, int body);

// The volume of a cloud's point, in the model's unit.
double ncell_point_volume(const nearcell_heat_model *model, const nearcell_body *body,
                          int64_t point);

// Periodic images of shapes: repeat.c

// How far past a periodic range links of this reach, and probes, look at a solid.
static inline double ncell_margin(double reach, double width) { return ceil(reach + 6 * width); }

// Appends a piece, or its images that come within `margin` of the solid's periodic range.
nearcell_status ncell_lay_piece(const ncell_scene *scene, ncell_solid *solid, ncell_piece piece,
                                double margin);

// The depth in the image of a shape whose middle is nearest.
double ncell_depth_in_images(const ncell_shape *shape, ncell_vector period, ncell_vector position);

// Filling shapes: fill.c

// A piece's particles lie in lines along x, which are numbered in their order. A hole has none.
int64_t ncell_count_lines(const ncell_scene *scene, int piece);
ncell_vector ncell_line_start(const ncell_scene *scene, int piece, int64_t line);

// Returns how many there are. The visitor may be NULL.
typedef void ncell_cell_visitor(void *context, ncell_vector centre);
int64_t ncell_fill_line(const ncell_scene *scene, int piece, int64_t line,
                        ncell_cell_visitor *visitor, void *context);

// Counts the particles in this rank's turn of a body's lines, and places them if there is room.
int64_t ncell_fill_body(const ncell_scene *scene, int body, ncell_vector *room);

// Gives the solid in cut cells to the nearest particles, and moves those to their centroids.
nearcell_status ncell_fit_to_surfaces(ncell_scene *scene);

// Spacings that are too coarse: webs.c and advice.c

// In spacings. A thinner body would conduct wrongly, even if it got particles.
#define NCELL_THINNEST 0.9

// Refuses a spacing at which a part of the solid vanishes, or breaks apart.
nearcell_status ncell_check_webs(ncell_scene *scene);

// Adds a spacing that works to the scene's error.
void ncell_advise_spacing(const ncell_scene *scene);

// Contacts between bodies: joints.c

nearcell_status ncell_list_joints(ncell_scene *scene);

// Once the particles are sorted.
nearcell_status ncell_check_joints(const ncell_scene *scene);

// Refuses parts that mate on facets too coarse for the spacing: slivers.c
nearcell_status ncell_check_slivers(const ncell_scene *scene);

// Clouds: cloud.c and outline.c

// A cloud's point, on the lattice.
typedef struct ncell_point {
    ncell_vector position;
    int64_t number;                        // among all the particles
    double volume, smoothing, temperature; // the last two are 0 unless they were given
    int16_t material;
} ncell_point;

nearcell_status ncell_take_point(const ncell_scene *scene, int body, int64_t index,
                                 ncell_point *point);
void ncell_place_point(const ncell_scene *scene, int32_t particle, const ncell_point *point);

// How far its links will reach, unless the survey finds its volume far too small. A window for that
// is wide enough for any survey.
double ncell_likely_reach(const ncell_scene *scene, const ncell_point *point);

// Once its points are placed. It meets.
nearcell_status ncell_import_cloud(ncell_scene *scene, int body);

// Once all are imported.
nearcell_status ncell_check_overlaps(const ncell_scene *scene, int body);

// Fits a cloud's volumes to its points, and sets its shape, or else its exposed particles.
nearcell_status ncell_outline_cloud(ncell_scene *scene, int body, ncell_shape *shape);

// Finding particles by position: locate.c

// Calls `visitor` for the particles and images whose cells come within `radius` of a position on
// each axis.
typedef void ncell_image_visitor(void *context, ncell_image image);
void ncell_visit_near(const ncell_scene *scene, ncell_vector position, double radius,
                      ncell_image_visitor *visitor, void *context);

// The nearest image within `radius`, or slot -1. `body` may be -1, for any. A filled
// body's particles count as at the centres of their cells, as they do when volume is shared out,
// and only if no void is in the way. A position may be NCELL_GRACE outside the solid.
#define NCELL_GRACE 0.02
ncell_image ncell_nearest(const ncell_scene *scene, ncell_vector position, int body, double radius);

#endif
