// Checks that the particles reach into every part of the solid, and hang together as it does.
#include "base/pile.h"
#include "heat/geometry/sets.h"
#include "heat/scene/scene.h"
#include "heat/solver/field.h"

// A lump or a pin that is thicker than a cell's diagonal always has particles.
static constexpr double STOUT = 1.75;

// No particle farther than this stands for a point.
static constexpr double FAR = 3.9;

// A web that no link crosses is let pass if links lead round it within this distance.
static constexpr double DETOUR = 8.0;

// The most of a body's surface that may be on slanted sheets thinner than this, whose particles are
// too patchy to conduct rightly.
#define PATCHY NCELL_THINNEST
static constexpr double MOST_PATCHY = 0.02;

typedef struct fault {
    const char *effect; // NULL if there is none
    ncell_vector where;
    double thickness; // infinite if it is not known
    int body;
    double needs; // the thickness in spacings at which it is sure to be sound
} fault;

typedef struct skin {
    double area, patchy;
    double thickness;   // summed over the patchy area
    ncell_vector where; // some of that is
} skin;

typedef struct inspector {
    ncell_scene *scene;
    int32_t *sets; // of particles that links join
    bool several;  // there is more than one
    bool thorough; // all the links have been tried
    skin *skins;   // of each body
    fault fault;
    ncell_vector passed; // the last point that was looked round, and found sound
    int32_t *stamps;     // of each particle, the last flood to reach it
    int32_t floods;
    ncell_pile queue; // of images
} inspector;

static bool is_linked(const ncell_scene *scene, ncell_image a, ncell_image b) {
    const ncell_particles *p = &scene->particles;
    const ncell_vector from = p->position[a.slot];
    const ncell_vector to = ncell_minus(ncell_position_of(p, b), a.shift);
    return ncell_is_filled(scene, p->body[a.slot]) && ncell_is_filled(scene, p->body[b.slot]) &&
           ncell_length(ncell_minus(to, from)) < 1.9 * scene->smoothing &&
           ncell_trace(&scene->solid, from, to) > 0;
}

// ---- The parts into which the particles fall ----

typedef struct joiner {
    const inspector *in;
    int32_t slot;
} joiner;

static void join(void *context, ncell_image image) {
    const joiner *j = context;
    if (ncell_set_of(j->in->sets, j->slot) != ncell_set_of(j->in->sets, image.slot) &&
        is_linked(j->in->scene, (ncell_image){.slot = j->slot}, image)) {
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

static bool is_solid_along(const ncell_solid *solid, ncell_vector from, ncell_vector step) {
    const int parts = (int)(ncell_length(step) / FAR) + 1; // a solid knows only what is near
    for (int part = 0; part < parts; part++) {
        const ncell_segment segment = {
            ncell_wrap(solid->period, ncell_along(from, (double)part / parts, step)),
            ncell_times(1.0 / parts, step)};
        for (double t = 0; t < 1;) {
            const ncell_leg leg = ncell_next_leg(solid, segment, t);
            if (!leg.piece) {
                return false;
            }
            t = leg.end;
        }
    }
    return true;
}

typedef struct lookout {
    const inspector *in;
    ncell_vector position;
    double radius;
    int32_t set, flood; // whose particles are passed over; or -1
    bool found;
    int32_t slot; // of what was found
} lookout;

// Bodies that touch only at a point or an edge are not joined, so a view into another set must have
// some width.
static void look_at(void *context, ncell_image image) {
    const ncell_vector aside = {{0.013, -0.029, 0.019}};
    lookout *l = context;
    const ncell_scene *scene = l->in->scene;
    if (l->found || ncell_set_of(l->in->sets, image.slot) == l->set ||
        l->in->stamps[image.slot] == l->flood ||
        !ncell_is_filled(scene, scene->particles.body[image.slot])) {
        return;
    }
    const ncell_vector step = ncell_minus(ncell_position_of(&scene->particles, image), l->position);
    ncell_vector beside = l->position;
    for (int axis = 0; axis < 3; axis++) {
        beside.at[axis] += axis < scene->solid.dim ? aside.at[axis] : 0;
    }
    l->slot = image.slot;
    l->found = ncell_length(step) < l->radius && is_solid_along(&scene->solid, l->position, step) &&
               (l->set < 0 || is_solid_along(&scene->solid, beside, step));
}

static bool sees_a_particle(lookout l) {
    ncell_visit_near(l.in->scene, l.position, l.radius, look_at, &l);
    return l.found;
}

// Whether a point of the solid joins particles that no links do.
static bool is_a_break(inspector *in, ncell_vector position, int32_t nearest, double radius) {
    lookout l = {in, position, radius, ncell_set_of(in->sets, nearest), -1};
    ncell_visit_near(in->scene, position, radius, look_at, &l);
    // The nearest itself may have been seen through a mere edge.
    const bool split = l.found && sees_a_particle((lookout){in, position, radius,
                                                            ncell_set_of(in->sets, l.slot), -1});
    if (split && !in->thorough) {
        in->thorough = true;
        join_particles(in);
        return is_a_break(in, position, nearest, radius);
    }
    return split;
}

typedef struct flood {
    inspector *in;
    ncell_vector centre;
    ncell_image in_hand;
    bool failed;
} flood;

static void reach(flood *f, ncell_image image) {
    ncell_image *place = ncell_push(&f->in->queue, sizeof *place);
    f->failed = f->failed || !place;
    if (place) {
        *place = image;
        f->in->stamps[image.slot] = f->in->floods;
    }
}

static void spread(void *context, ncell_image image) {
    flood *f = context;
    const ncell_scene *scene = f->in->scene;
    if (f->in->stamps[image.slot] != f->in->floods &&
        ncell_length(ncell_minus(ncell_position_of(&scene->particles, image), f->centre)) <
            DETOUR &&
        is_linked(scene, f->in_hand, image)) {
        reach(f, image);
    }
}

// Whether links nearby join all the particles that a point of the solid does.
static nearcell_status find_detour(inspector *in, ncell_vector position, ncell_image nearest,
                                   bool *found) {
    flood f = {in, position};
    in->floods++;
    in->queue.count = 0;
    reach(&f, nearest);
    *found = false;
    for (int32_t k = 0; k < in->queue.count && !*found; k++) {
        f.in_hand = ((ncell_image *)in->queue.items)[k];
        ncell_visit_near(in->scene, ncell_position_of(&in->scene->particles, f.in_hand),
                         2 * in->scene->smoothing, spread, &f);
        if ((k & (k + 1)) == 0 || k + 1 == in->queue.count) { // now and then
            *found = !sees_a_particle((lookout){in, position, FAR, -1, in->floods});
        }
    }
    return f.failed ? NEARCELL_OUT_OF_MEMORY : NEARCELL_OK;
}

// ---- Thin parts ----

// Where a ray leaves the solid.
typedef struct outlet {
    double distance; // infinite if it is over STOUT
    ncell_vector normal;
} outlet;

static outlet outlet_along(const ncell_solid *solid, ncell_vector from, ncell_vector direction) {
    const ncell_segment ray = {from, ncell_times(STOUT, direction)};
    const ncell_piece *bound = nullptr;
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

// For a chord with no particle close by.
static nearcell_status inspect_bare(inspector *in, chord c, int body) {
    const char *const vanishes = "is too thin for particles, and would vanish";
    if (ncell_length(ncell_minus(c.middle, in->passed)) < 0.7) {
        return NEARCELL_OK;
    }
    bool sound = false;
    double thickness = INFINITY;
    if (ncell_length(c.taper) > 0.5) { // across an edge, perhaps of a spike, a crumb or a wire
        sound = sees_a_particle((lookout){in, c.middle, FAR, -1, -1}) ||
                sees_a_particle((lookout){in, c.middle, 3 * FAR, -1, -1});
    } else {
        thickness = narrowest(&in->scene->solid, c);
        if (thickness == 0) {
            return NEARCELL_OK;
        }
        const ncell_image nearest = ncell_nearest(in->scene, c.middle, -1, 2.5);
        NCELL_TRY(nearest.slot >= 0 ? find_detour(in, c.middle, nearest, &sound) : NEARCELL_OK);
    }
    if (sound) {
        in->passed = c.middle;
    } else if (!in->fault.effect || thickness < in->fault.thickness) {
        in->fault = (fault){vanishes, c.middle, thickness, body, 1};
    }
    return NEARCELL_OK;
}

static nearcell_status inspect(void *context, const ncell_patch *patch) {
    const double sliver = 0x1p-10;
    inspector *in = context;
    const ncell_scene *scene = in->scene;
    if (!ncell_owns(&scene->territory, patch->position)) {
        return NEARCELL_OK;
    }
    skin *s = &in->skins[patch->body];
    s->area += patch->area;
    if (patch->area < sliver) {
        return NEARCELL_OK;
    }
    const ncell_vector inward = ncell_times(-1, patch->normal);
    const chord c = chord_between(patch->position, inward, (outlet){0, patch->normal},
                                  outlet_along(&scene->solid, patch->position, inward));
    const bool thin = c.length < INFINITY;
    if (c.length == 0) {
        return NEARCELL_OK;
    }
    if (c.length < PATCHY && ncell_length(c.taper) < 0.05 &&
        fabs(inward.at[ncell_main_axis(inward)]) < 1) {
        s->patchy += patch->area;
        s->thickness += patch->area * c.length;
        s->where = c.middle;
    }
    if (thin && (!in->fault.effect || c.length < 0.9 * in->fault.thickness) &&
        ncell_nearest(scene, c.middle, -1, 1.1).slot < 0) {
        NCELL_TRY(inspect_bare(in, c, patch->body));
    }
    if (in->several && !in->fault.effect) {
        const int32_t nearest = ncell_nearest(scene, c.middle, patch->body, FAR).slot;
        if (nearest >= 0 && is_a_break(in, c.middle, nearest, thin ? FAR : 2)) {
            in->fault = (fault){"would break apart", c.middle, INFINITY, patch->body, 1};
        }
    }
    return NEARCELL_OK;
}

static nearcell_status refuse(ncell_scene *scene, fault f) {
    const double spacing = scene->lattice.spacing;
    const ncell_vector at = ncell_formula_position(&scene->lattice, f.where);
    char place[100];
    for (int axis = 0, used = 0; axis < scene->solid.dim; axis++) {
        used += snprintf(place + used, sizeof place - (size_t)used, "%s%.4g", axis ? ", " : "",
                         at.at[axis]);
    }
    char size[40] = "";
    if (f.thickness < INFINITY) {
        snprintf(size, sizeof size, ", about %.2g thick,", f.thickness * spacing);
    }
    scene->finer = ncell_least(f.thickness / f.needs, 1);
    return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, f.body),
                        ": at a spacing of %g, its part at (%s)%s %s", spacing, place, size,
                        f.effect);
}

// A rank cannot try all the links at its own time, so a team does that at once if there is doubt.
static nearcell_status join_across_ranks(inspector *in) {
    NCELL_TRY(ncell_join_across_ranks(in->scene, in->sets, &in->several));
    in->thorough = true;
    if (in->several) {
        join_particles(in);
        NCELL_TRY(ncell_join_across_ranks(in->scene, in->sets, &in->several));
    }
    return NEARCELL_OK;
}

static nearcell_status inspect_all(inspector *in) {
    const nearcell_team *team = in->scene->model->team;
    join_particles(in);
    NCELL_TRY(team ? join_across_ranks(in) : NEARCELL_OK);
    NCELL_TRY(ncell_visit_patches(&in->scene->solid, 0, inspect, in));
    for (const skin *s = in->skins;
         !in->fault.effect && s < in->skins + in->scene->model->body_count; s++) {
        double areas[2] = {s->area, s->patchy};
        NCELL_TRY(ncell_meet_and_sum(team, areas, 2, in->scene->error));
        if (s->patchy > 0 && areas[1] > MOST_PATCHY * areas[0]) {
            in->fault = (fault){"is too thin for particles", s->where, s->thickness / s->patchy,
                                (int)(s - in->skins), 1};
        }
    }
    return in->fault.effect ? refuse(in->scene, in->fault) : NEARCELL_OK;
}

nearcell_status ncell_check_webs(ncell_scene *scene) {
    if (scene->solid.convex || !scene->solid.count) {
        return NEARCELL_OK;
    }
    inspector in = {scene, ncell_new_sets(scene->particles.count),
                    .skins = calloc((size_t)scene->model->body_count, sizeof *in.skins),
                    .passed = {{INFINITY}},
                    .stamps = calloc((size_t)scene->particles.count + 1, sizeof *in.stamps)};
    const nearcell_status status =
        in.sets && in.skins && in.stamps ? inspect_all(&in) : NEARCELL_OUT_OF_MEMORY;
    free(in.sets);
    free(in.skins);
    free(in.stamps);
    free(in.queue.items);
    return status;
}
