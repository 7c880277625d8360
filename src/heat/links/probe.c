// Places probes.
#include "heat/links/probe.h"

#include <stdlib.h>

// In widths of a particle.
static constexpr double FIT_RADIUS = 3.0;

// Where a probe is, as the rank that owns its position finds. It is all doubles, to be summed.
typedef struct site {
    ncell_vector position;
    ncell_vector inside;  // moved a little into the body
    ncell_vector nearest; // particle
    double conductivity;  // of that
    double width;
    double body, boundary; // that it lies on, or -1
    double located;
} site;

typedef struct placing {
    const ncell_scene *scene;
    const ncell_exchange *exchanges;
    site at;
    int body, boundary;
    ncell_image in_hand;
    ncell_probe *probe;
    int capacity;
    bool failed;
} placing;

static bool is_nearest(const placing *p, int32_t slot) {
    return ncell_length(ncell_minus(p->scene->particles.position[slot], p->at.nearest)) == 0;
}

static void add_tap(placing *p, ncell_tap tap, ncell_vector position, double importance) {
    ncell_probe *probe = p->probe;
    tap.offset = ncell_times(1 / p->at.width, ncell_minus(position, p->at.position));
    const double distance = ncell_length(tap.offset);
    if (distance >= FIT_RADIUS || p->failed) {
        return;
    }
    if (probe->count == p->capacity) {
        p->capacity = 2 * p->capacity + 32;
        ncell_tap *grown = realloc(probe->taps, (size_t)p->capacity * sizeof *grown);
        p->failed = !grown;
        probe->taps = grown ? grown : probe->taps;
    }
    // All but infinite at distance 0, so that a probe on a particle reads that particle.
    tap.weight = importance * pow(1 - distance / FIT_RADIUS, 2) / (distance * distance + 1e-12);
    // A surface behind the nearest particle is on the far side of a thin part.
    const ncell_vector inward =
        ncell_times(1 / p->at.width, ncell_minus(p->at.nearest, p->at.position));
    const bool particle = tap.boundary < 0 && tap.share == 0;
    const bool behind =
        !particle && p->boundary < 0 && ncell_dot(tap.offset, inward) > ncell_dot(inward, inward);
    tap.brackets = (distance < 1.25 && !behind) || (particle && is_nearest(p, tap.slot));
    tap.slot = ncell_seat_of(p->scene, tap.slot);
    tap.other = tap.share != 0 ? ncell_seat_of(p->scene, tap.other) : 0;
    if (!p->failed) {
        probe->taps[probe->count++] = tap;
    }
}

// Where the link from the particle in hand to another crosses into a new material, or a joint.
static void add_interface(void *context, ncell_image image) {
    const int32_t other = image.slot;
    placing *p = context;
    const ncell_scene *scene = p->scene;
    const ncell_vector from = ncell_position_of(&scene->particles, p->in_hand);
    const ncell_vector path = ncell_minus(ncell_position_of(&scene->particles, image), from);
    const double near = 1 / ncell_conductivity(scene, p->in_hand.slot);
    const double far = 1 / ncell_conductivity(scene, other);
    const int bodies[2] = {scene->particles.body[p->in_hand.slot], scene->particles.body[other]};
    const double joint = ncell_contact_resistance(scene, bodies[0], bodies[1]);
    if ((near == far && joint == 0) || ncell_length(path) > 1.35 * p->at.width) {
        return;
    }
    const bool traced = ncell_is_filled(scene, bodies[0]) && ncell_is_filled(scene, bodies[1]);
    const ncell_vector to = ncell_plus(from, path);
    const double mean = traced ? 1 / ncell_trace(&scene->solid, from, to)
                               : (near + far) / 2 + joint / ncell_length(path);
    const double before = !traced ? 0.5
                          : joint > 0
                              ? ncell_trace_shares(&scene->solid, from, to).first * mean / near
                              : (mean - far) / (near - far);
    if (before > 0 && before < 1) {
        add_tap(p, (ncell_tap){p->in_hand.slot, -1, .other = other, .share = before * near / mean},
                ncell_along(from, before, path), 1);
    }
}

// The temperature has a kink where the material changes, and jumps at a joint, so the fit stops
// there.
static void consider(void *context, ncell_image image) {
    placing *p = context;
    const ncell_scene *scene = p->scene;
    const ncell_particles *particles = &scene->particles;
    const int32_t slot = image.slot;
    const ncell_vector position = ncell_position_of(particles, image);
    if (!ncell_is_own(scene, slot)) {
        return;
    }
    if ((!is_nearest(p, slot) || ncell_length(image.shift) > 0) &&
        ncell_is_filled(scene, p->body) && ncell_is_filled(scene, particles->body[slot]) &&
        ncell_trace(&scene->solid, p->at.inside, position) == 0) {
        return;
    }
    const bool alike = ncell_conductivity(scene, slot) == p->at.conductivity;
    if (!alike || ncell_contact_resistance(scene, p->body, particles->body[slot]) > 0) {
        return;
    }
    if (p->boundary < 0) {
        add_tap(p, (ncell_tap){.slot = slot, .boundary = -1}, position, 1);
        p->in_hand = image;
        ncell_visit_near(scene, position, 1.35 * p->at.width, add_interface, p);
    }
    const double face = pow(p->at.width * scene->lattice.spacing, scene->lattice.dim - 1);
    const int32_t seat = ncell_seat_of(scene, slot);
    for (int b = 0; b < scene->model->boundary_count; b++) {
        const ncell_exchange *e = &p->exchanges[b];
        for (int32_t k = ncell_first_port(e, seat);
             k < e->count && e->slot[k] == seat && (p->boundary < 0 || p->boundary == b); k++) {
            add_tap(p, (ncell_tap){.slot = slot, .boundary = b, .port = k},
                    ncell_plus(e->foot[k], image.shift), e->measure[k] / face);
        }
    }
}

// Notes the boundary that the probe lies on. A fixed temperature outranks others at an edge.
static void find_boundary(placing *p, const ncell_surface *surface, double grace) {
    const ncell_scene *scene = p->scene;
    const ncell_walls walls =
        ncell_find_walls(scene->parts[p->body].solid, p->at.inside, 2 * grace);
    for (int k = 0; k < 2 * walls.count; k++) {
        const ncell_wall wall = walls.slabs[k / 2].sides[k % 2];
        ncell_vector normal = ncell_wall_normal(&walls.slabs[k / 2], k % 2);
        const double depth =
            wall.depth - ncell_dot(ncell_minus(p->at.position, p->at.inside), normal);
        if (wall.exposed && depth < NCELL_HAIR) {
            const ncell_patch patch = {
                ncell_along(p->at.position, ncell_snap(depth * 0x1p-6) * 0x1p6, normal), normal, 0,
                p->body, wall.maker};
            const int boundary = ncell_boundary_of(surface, &patch);
            if (boundary < scene->model->boundary_count &&
                (p->boundary < 0 || p->exchanges[boundary].fixed)) {
                p->boundary = boundary;
            }
        }
    }
}

static bool locate(placing *p, const ncell_surface *surface) {
    const ncell_scene *scene = p->scene;
    const ncell_particles *particles = &scene->particles;
    const ncell_piece *piece = ncell_piece_at(&scene->solid, p->at.position);
    for (int k = 0; !piece && k < scene->model->body_count; k++) {
        const ncell_solid *own = &scene->parts[k].own_solid;
        piece = own->count ? ncell_piece_at(own, p->at.position) : nullptr;
    }
    const ncell_image nearest =
        ncell_nearest(scene, p->at.position, piece ? piece->body : -1, ncell_lookup_radius(scene));
    if (nearest.slot < 0) {
        return false;
    }
    p->at.nearest = particles->position[nearest.slot];
    p->at.conductivity = ncell_conductivity(scene, nearest.slot);
    p->at.position = ncell_minus(p->at.position, nearest.shift);
    p->body = particles->body[nearest.slot];
    const bool filled = ncell_is_filled(scene, p->body);
    p->at.width = filled ? 1 : ncell_side(particles->volume[nearest.slot], scene->lattice.dim);
    const ncell_vector inward = ncell_minus(p->at.nearest, p->at.position);
    const double distance = ncell_length(inward);
    const ncell_solid *solid = scene->parts[p->body].solid;
    if (!solid) {
        return distance <= 1.25 * p->at.width;
    }
    const double grace = p->at.width * NCELL_GRACE * (filled ? 1 : 10); // a cloud's shape is rough
    p->at.inside = ncell_along(p->at.position, distance > grace ? grace / distance : 1, inward);
    if (!piece && !ncell_piece_at(solid, p->at.inside)) {
        return false;
    }
    find_boundary(p, surface, grace);
    return true;
}

// Sets the sum of the taps' weights.
static nearcell_status gather_taps(placing *p, double *total) {
    p->probe->count = 0;
    ncell_visit_near(p->scene, p->at.position, (FIT_RADIUS + 1) * p->at.width, consider, p);
    for (int k = 0; k < p->probe->count; k++) {
        *total += p->probe->taps[k].weight;
    }
    return p->failed ? NEARCELL_OUT_OF_MEMORY
                     : ncell_meet_and_sum(p->scene->model->team, total, 1, p->scene->error);
}

// Each rank keeps the taps on its own particles, but their weights hang on all.
static nearcell_status fit(const ncell_scene *scene, ncell_probe *probe) {
    ncell_gathered all;
    nearcell_status status = ncell_gather_all(scene->model->team, probe->taps, probe->count,
                                              sizeof *probe->taps, &all, scene->error);
    status = status == NEARCELL_OK ? ncell_fit_taps(all.items, (int)all.count) : status;
    for (int k = 0; status == NEARCELL_OK && k < probe->count; k++) {
        probe->taps[k].weight = ((const ncell_tap *)all.items)[all.first + k].weight;
    }
    free(all.items);
    return status;
}

static nearcell_status find_site(placing *p, const ncell_surface *surface, ncell_vector position) {
    const ncell_scene *scene = p->scene;
    if (ncell_owns(&scene->territory, position)) {
        p->at.position = position;
        p->at.located = isfinite(ncell_length(position)) && locate(p, surface);
        p->at.body = p->body;
        p->at.boundary = p->boundary;
    }
    NCELL_TRY(ncell_meet_and_sum(scene->model->team, (double *)&p->at,
                                 sizeof p->at / sizeof(double), scene->error));
    p->body = (int)p->at.body;
    p->boundary = (int)p->at.boundary;
    return NEARCELL_OK;
}

nearcell_status ncell_place_probe(const ncell_surface *surface, const ncell_exchange *exchanges,
                                  int index, ncell_probe *probe) {
    const ncell_scene *scene = surface->scene;
    const nearcell_probe *given = &scene->model->probes[index];
    placing p = {scene, exchanges, .boundary = -1, .probe = probe};
    NCELL_TRY(find_site(
        &p, surface,
        ncell_wrap(scene->lattice.period, ncell_to_lattice(&scene->lattice, given->position))));
    *probe =
        (ncell_probe){.fixed = -1, .world = ncell_formula_position(&scene->lattice, p.at.position)};
    const bool located = p.at.located > 0;
    if (located && p.boundary >= 0 && exchanges[p.boundary].fixed) {
        probe->fixed = p.boundary;
        return NEARCELL_OK;
    }
    double weight = 0;
    NCELL_TRY(located ? gather_taps(&p, &weight) : NEARCELL_OK);
    if (located && weight == 0 && p.boundary >= 0) {
        p.boundary = -1;
        NCELL_TRY(gather_taps(&p, &weight));
    }
    return weight == 0 ? NCELL_REFUSE(scene->error, ncell_title_of(given->label, "probe", index),
                                      " is outside every body")
                       : fit(scene, probe);
}
