// Lists the resistances between bodies, and checks that those touch.
#include "heat/scene/scene.h"

#include <stdlib.h>

static int pair_of(int body, int other) {
    return body < other ? body * NEARCELL_MAX_ITEMS + other : other * NEARCELL_MAX_ITEMS + body;
}

static int by_pair(const void *a, const void *b) {
    return ((const ncell_joint *)a)->pair - ((const ncell_joint *)b)->pair;
}

double ncell_joint_resistance(const ncell_joints *joints, int body, int other) {
    const ncell_joint key = {.pair = pair_of(body, other)};
    const ncell_joint *joint =
        joints->count ? bsearch(&key, joints->items, (size_t)joints->count, sizeof key, by_pair)
                      : nullptr;
    return joint ? joint->resistance : 0;
}

static ncell_title title_of(const nearcell_heat_model *model, int contact) {
    return ncell_title_of(model->contacts[contact].label, "contact", contact);
}

static nearcell_status refuse_pair(const ncell_scene *scene, int contact, const char *fault) {
    const nearcell_heat_model *model = scene->model;
    const nearcell_body *const *bodies = model->contacts[contact].bodies;
    return NCELL_REFUSE(scene->error, title_of(model, contact), ": %.100s and %.100s %s",
                        ncell_body_name(model, (int)(bodies[0] - model->bodies)).text,
                        ncell_body_name(model, (int)(bodies[1] - model->bodies)).text, fault);
}

nearcell_status ncell_list_joints(ncell_scene *scene) {
    const nearcell_heat_model *model = scene->model;
    ncell_joint *items = calloc((size_t)model->contact_count + 1, sizeof *items);
    if (!items) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    scene->solid.joints = (ncell_joints){model->contact_count, items};
    for (int k = 0; k < model->contact_count; k++) {
        const nearcell_contact *contact = &model->contacts[k];
        const int pair = pair_of((int)(contact->bodies[0] - model->bodies),
                                 (int)(contact->bodies[1] - model->bodies));
        // Capped far beyond what a float link can tell from a gap, so that products stay finite.
        items[k] = (ncell_joint){pair, k,
                                 ncell_least(contact->resistance / scene->lattice.spacing, 1e100)};
    }
    qsort(items, (size_t)model->contact_count, sizeof *items, by_pair);
    for (int k = 1; k < model->contact_count; k++) {
        if (items[k].pair == items[k - 1].pair) {
            const int later = items[k].contact > items[k - 1].contact ? k : k - 1;
            return refuse_pair(scene, items[later].contact, "already have a contact; give one");
        }
    }
    return NEARCELL_OK;
}

typedef struct feeler {
    const ncell_scene *scene;
    int32_t slot;
    int other; // body
    bool touches;
} feeler;

static bool passes_between(const ncell_solid *solid, ncell_segment segment, int body, int other) {
    int before = -1;
    const ncell_piece *bound = nullptr;
    for (double t = 0; t < 1;) {
        const ncell_leg leg = ncell_next_leg(solid, segment, t);
        if (leg.piece && leg.piece->body == other && before == body) {
            return true;
        }
        // A sliver that rounding or facets have left parts nothing.
        const double resumed = leg.piece ? t : ncell_skip_sliver(solid, segment, t, bound);
        if (resumed == t && (leg.end - t) * ncell_length(segment.step) > solid->hair) {
            before = leg.piece ? leg.piece->body : -1;
        }
        bound = leg.piece ? leg.bound : nullptr;
        t = ncell_most(leg.end, resumed);
    }
    return false;
}

static void feel(void *context, ncell_image image) {
    feeler *f = context;
    const ncell_scene *scene = f->scene;
    const ncell_particles *p = &scene->particles;
    if (f->touches || p->body[image.slot] != f->other) {
        return;
    }
    const int body = p->body[f->slot];
    const ncell_vector from = p->position[f->slot];
    const ncell_segment link = {from, ncell_minus(ncell_position_of(p, image), from)};
    const double length = ncell_length(link.step);
    if (ncell_is_filled(scene, body) && ncell_is_filled(scene, f->other)) {
        f->touches =
            length < 2 * scene->smoothing && passes_between(&scene->solid, link, body, f->other);
    } else {
        const double volume = (p->volume[f->slot] + p->volume[image.slot]) / 2;
        f->touches = length < 1.6 * ncell_side(volume, scene->lattice.dim);
    }
}

static bool touch(const ncell_scene *scene, int body, int other) {
    const ncell_part *part = &scene->parts[body];
    feeler f = {scene, 0, other, false};
    for (int32_t k = 0; k < part->count && !f.touches; k++) {
        f.slot = scene->particles.slot[part->first + k];
        const ncell_vector position = scene->particles.position[f.slot];
        if (ncell_owns(&scene->territory, position)) {
            ncell_visit_near(scene, position, scene->reach, feel, &f);
        }
    }
    return f.touches;
}

nearcell_status ncell_check_joints(const ncell_scene *scene) {
    const nearcell_heat_model *model = scene->model;
    for (int k = 0; k < model->contact_count; k++) {
        const int a = (int)(model->contacts[k].bodies[0] - model->bodies);
        const int b = (int)(model->contacts[k].bodies[1] - model->bodies);
        double touches =
            scene->parts[a].total < scene->parts[b].total ? touch(scene, a, b) : touch(scene, b, a);
        NCELL_TRY(ncell_meet_and_most(model->team, &touches, 1, scene->error));
        if (touches == 0) {
            return refuse_pair(scene, k, "do not touch, or over too little for the spacing");
        }
    }
    return NEARCELL_OK;
}
