// Checks that the particles reach into every part of the solid, and hang together as it does.
#include "heat/scene.h"
#include "heat/sets.h"

// A lump or a pin that is thicker than a cell's diagonal always has particles.
#define STOUT 1.75

// No particle farther than this stands for a point.
#define FAR 3.9

typedef struct inspector {
    ncell_scene *scene;
    int32_t *sets; // of particles that links join
    bool several;  // there is more than one
    bool thorough; // all the links have been tried
    // The thinnest part that has vanished.
    double thinnest;
    ncell_vector where;
    int body;
} inspector;

// ---- The parts into which the particles fall ----

typedef struct joiner {
    const inspector *in;
    int32_t slot;
} joiner;

static void join(void *context, ncell_image image) {
    const joiner *j = context;
    const ncell_scene *scene = j->in->scene;
    const ncell_particles *p = &scene->particles;
    const ncell_vector to = ncell_position_of(p, image);
    if (ncell_set_of(j->in->sets, j->slot) != ncell_set_of(j->in->sets, image.slot) &&
        ncell_is_filled(scene, p->body[j->slot]) && ncell_is_filled(scene, p->body[image.slot]) &&
        ncell_length(ncell_minus(to, p->position[j->slot])) < 1.9 * scene->smoothing &&
        ncell_trace(&scene->solid, p->position[j->slot], to) > 0) {
        ncell_unite(j->in->sets, j->slot, image.slot);
    }
}

// Along each row, and then from the start of each run to its neighbours, which nearly always finds
// all that is joined. A thorough pass tries every link.
static void join_particles(inspector *in) {
    const ncell_scene *scene = in->scene;
    const ncell_particles *p = &scene->particles;
    for (int32_t slot = 0; slot < p->count; slot++) {
        joiner j = {in, slot};
        if (slot) {
            join(&j, (ncell_image){.slot = slot - 1});
        }
        if (in->thorough || ncell_set_of(in->sets, slot) == slot ||
            p->position[slot].at[0] < p->position[slot - 1].at[0]) {
            ncell_visit_near(scene, p->position[slot], 2 * scene->smoothing, join, &j);
        }
    }
    int32_t count = 0;
    for (int32_t slot = 0; slot < p->count; slot++) {
        count += in->sets[slot] == slot && ncell_is_filled(scene, p->body[slot]);
    }
    in->several = count > 1;
}

static bool is_solid_along(const ncell_solid *solid, ncell_segment segment) {
    for (double t = 0; t < 1;) {
        const ncell_leg leg = ncell_next_leg(solid, segment, t);
        if (!leg.piece) {
            return false;
        }
        t = leg.end;
    }
    return true;
}

typedef struct lookout {
    const inspector *in;
    ncell_vector position;
    double radius;
    int32_t set; // of a particle in sight
    bool split;  // one of another set is in sight too
} lookout;

// Bodies that touch only at a point or an edge are not joined, so the view must have some width.
static void look_at(void *context, ncell_image image) {
    const ncell_vector aside = {{0.013, -0.029, 0.019}};
    lookout *l = context;
    const ncell_scene *scene = l->in->scene;
    if (l->split || ncell_set_of(l->in->sets, image.slot) == l->set ||
        !ncell_is_filled(scene, scene->particles.body[image.slot])) {
        return;
    }
    const ncell_vector step = ncell_minus(ncell_position_of(&scene->particles, image), l->position);
    ncell_vector beside = l->position;
    for (int axis = 0; axis < scene->solid.dim; axis++) {
        beside.at[axis] += aside.at[axis];
    }
    l->split = ncell_length(step) < l->radius &&
               is_solid_along(&scene->solid, (ncell_segment){l->position, step}) &&
               is_solid_along(&scene->solid, (ncell_segment){beside, step});
}

// Whether a point of the solid joins particles that no links do.
static bool is_a_break(inspector *in, ncell_vector position, int32_t nearest, double radius) {
    lookout l = {in, position, radius, ncell_set_of(in->sets, nearest), false};
    ncell_visit_near(in->scene, position, radius, look_at, &l);
    if (l.split && !in->thorough) {
        in->thorough = true;
        join_particles(in);
        return is_a_break(in, position, nearest, radius);
    }
    return l.split;
}

// ---- Thin parts ----

// Where a ray leaves the solid.
typedef struct outlet {
    double distance; // infinite if it is over STOUT
    ncell_vector normal;
} outlet;

static outlet outlet_along(const ncell_solid *solid, ncell_vector from, ncell_vector direction) {
    const ncell_segment ray = {from, ncell_times(STOUT, direction)};
    const ncell_piece *bound = NULL;
    for (double t = 0; t < 1;) {
        const ncell_leg leg = ncell_next_leg(solid, ray, t);
        if (!leg.piece && (leg.end - t) * STOUT > solid->hair) {
            const ncell_vector normal =
                bound ? ncell_shape_normal(&bound->shape, ray, t) : direction;
            return (outlet){t * STOUT,
                            ncell_times(ncell_dot(normal, direction) < 0 ? -1 : 1, normal)};
        }
        bound = leg.bound;
        t = leg.end;
    }
    return (outlet){INFINITY, direction};
}

// A way through the solid, from one face to the opposite one.
typedef struct chord {
    ncell_vector middle, direction;
    double length;
    ncell_vector taper; // towards where the faces would meet; its length is about their angle
} chord;

static chord chord_between(ncell_vector point, ncell_vector direction, outlet back, outlet ahead) {
    const double length = back.distance + ahead.distance;
    return (chord){ncell_along(point,
                               length < INFINITY ? (ahead.distance - back.distance) / 2 : 0.5,
                               direction),
                   direction, length, ncell_plus(back.normal, ahead.normal)};
}

// Follows a thin part as it narrows, by Newton's method. Returns its least thickness, or 0 if it
// ends in a sharp edge. No spacing would fill that, and it carries no heat to anywhere.
static double narrowest(const ncell_solid *solid, chord c) {
    while (c.length > 4 * solid->hair) {
        const double square = ncell_dot(c.taper, c.taper);
        if (square < 1e-10) {
            return c.length;
        }
        const ncell_vector point =
            ncell_wrap(solid->period, ncell_along(c.middle, 0.6 * c.length / square, c.taper));
        if (!ncell_piece_at(solid, point)) {
            return c.length;
        }
        const chord next = chord_between(point, c.direction,
                                         outlet_along(solid, point, ncell_times(-1, c.direction)),
                                         outlet_along(solid, point, c.direction));
        if (!(next.length < 0.9 * c.length)) {
            return ncell_least(next.length, c.length);
        }
        c = next;
    }
    return ncell_dot(c.taper, c.taper) < 1e-10 ? c.length : 0;
}

static nearcell_status inspect(void *context, const ncell_patch *patch) {
    const double sliver = 0x1p-10;
    inspector *in = context;
    ncell_scene *scene = in->scene;
    if (patch->area < sliver) {
        return NEARCELL_OK;
    }
    const ncell_vector inward = ncell_times(-1, patch->normal);
    const chord c = chord_between(patch->position, inward, (outlet){0, patch->normal},
                                  outlet_along(&scene->solid, patch->position, inward));
    const bool thin = c.length < INFINITY;
    if (c.length == 0 || !(thin || in->several)) {
        return NEARCELL_OK;
    }
    const bool sheet = ncell_length(c.taper) < 0.5;
    const double allowed = !sheet ? FAR : c.length < NCELL_THINNEST ? 1.1 : 1.6;
    if (thin && c.length < in->thinnest && ncell_nearest(scene, c.middle, -1, allowed).slot < 0) {
        const double thickness = sheet ? narrowest(&scene->solid, c) : c.length;
        if (thickness > 0) {
            *in = (inspector){scene,     in->sets, in->several, in->thorough,
                              thickness, c.middle, patch->body};
        }
    }
    const int32_t nearest = in->several && in->thinnest == INFINITY
                                ? ncell_nearest(scene, c.middle, patch->body, FAR).slot
                                : -1;
    if (nearest >= 0 && is_a_break(in, c.middle, nearest, thin ? FAR : 2)) {
        in->where = c.middle;
        in->body = patch->body;
        in->several = false; // one is enough
    }
    return NEARCELL_OK;
}

nearcell_status ncell_check_webs(ncell_scene *scene) {
    if (scene->solid.convex || !scene->solid.count) {
        return NEARCELL_OK;
    }
    inspector in = {scene, ncell_new_sets(scene->particles.count), .thinnest = INFINITY,
                    .body = -1};
    if (!in.sets) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    join_particles(&in);
    const nearcell_status status = ncell_visit_patches(&scene->solid, 1, inspect, &in);
    free(in.sets);
    if (status != NEARCELL_OK || in.body < 0) {
        return status;
    }
    const double spacing = scene->lattice.spacing;
    const ncell_vector at = ncell_to_world(&scene->lattice, in.where);
    char place[100];
    for (int axis = 0, used = 0; axis < scene->solid.dim; axis++) {
        used += snprintf(place + used, sizeof place - (size_t)used, "%s%.4g", axis ? ", " : "",
                         at.at[axis]);
    }
    const ncell_title title = ncell_body_title(scene->model, in.body);
    scene->finer = ncell_least(in.thinnest, 1);
    return in.thinnest < INFINITY
               ? NCELL_REFUSE(scene->error, title,
                              ": its part at (%s), about %.2g thick, is too thin for particles at "
                              "a spacing of %g, and would vanish",
                              place, in.thinnest * spacing, spacing)
               : NCELL_REFUSE(scene->error, title, " would break apart at (%s) at a spacing of %g",
                              place, spacing);
}
