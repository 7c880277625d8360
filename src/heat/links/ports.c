// Gives each patch of the surface to the particles beneath it.
#include "base/memory.h"
#include "base/parallel.h"
#include "base/util.h"
#include "heat/scene/surface.h"

#include <stdlib.h>
#include <string.h>

// The patches of one boundary that one particle has on one side.
typedef struct claim {
    int32_t next; // of the same particle, or -1
    int16_t boundary;
    int8_t side;
    double area;
    ncell_vector foot, normal; // sums, weighted by area
    double depth, flux;
} claim;

typedef struct layers {
    int count;
    double shares[NCELL_MOST_LAYERS];
} layers;

// Patches wait in a batch, so that the threads can look their particles up.
constexpr int BATCH = 4096;

typedef struct waiting {
    ncell_patch patch;
    int32_t slot; // or -1
    int boundary;
    double counted; // its area, unless another rank counts that
    double flux;    // if it is a pattern
} waiting;

typedef struct gathering {
    const ncell_surface *surface;
    ncell_exchange *exchanges;
    double *areas;
    ncell_openings *openings;
    double *lost;   // of each boundary's area, on parts too thin for particles
    layers *layers; // of each body
    int32_t *first; // each particle's first claim
    claim *claims;
    int32_t count, capacity;
    waiting *batch;
    int waiting_count;
    int most_layers;
    ncell_image *beneath; // that many for each that waits
} gathering;

static int8_t side_of(ncell_vector normal) {
    int axis = fabs(normal.at[1]) > fabs(normal.at[0]);
    axis = fabs(normal.at[2]) > fabs(normal.at[axis]) ? 2 : axis;
    return (int8_t)(2 * axis + (normal.at[axis] > 0));
}

// Returns the array with room for one more item, or NULL.
static void *with_room(void *items, int32_t count, int32_t *capacity, size_t size) {
    if (count < *capacity) {
        return items;
    }
    const bool room = *capacity < INT32_MAX / 2 - 1024;
    void *grown = room ? realloc(items, (size_t)(2 * *capacity + 1024) * size) : nullptr;
    *capacity = grown ? 2 * *capacity + 1024 : *capacity;
    return grown;
}

static nearcell_status add_opening(ncell_openings *o, int32_t slot, double area,
                                   ncell_vector normal, double depth) {
    if (o->number[slot] < 0) {
        ncell_moments *items = with_room(o->items, o->count, &o->capacity, sizeof *items);
        if (!items) {
            return NEARCELL_OUT_OF_MEMORY;
        }
        o->items = items;
        items[o->count] = (ncell_moments){};
        o->number[slot] = o->count++;
    }
    double *sums = o->items[o->number[slot]].at;
    for (int axis = 0; axis < 3; axis++) {
        sums[axis] += area * normal.at[axis];
    }
    sums[3] += area * depth;
    return NEARCELL_OK;
}

static claim *claim_for(gathering *g, int32_t slot, int boundary, int8_t side) {
    for (int32_t k = g->first[slot]; k >= 0; k = g->claims[k].next) {
        if (g->claims[k].boundary == boundary && g->claims[k].side == side) {
            return &g->claims[k];
        }
    }
    claim *claims = with_room(g->claims, g->count, &g->capacity, sizeof *claims);
    if (!claims) {
        return nullptr;
    }
    g->claims = claims;
    g->claims[g->count] =
        (claim){.next = g->first[slot], .boundary = (int16_t)boundary, .side = side};
    g->exchanges[boundary].count++;
    g->first[slot] = g->count;
    return &g->claims[g->count++];
}

static double depth_of(const ncell_patch *patch, ncell_vector position) {
    return ncell_dot(ncell_minus(patch->position, position), patch->normal);
}

static nearcell_status give(gathering *g, ncell_image image, const waiting *w, double share) {
    const ncell_patch *patch = &w->patch;
    const ncell_scene *scene = g->surface->scene;
    if (!ncell_is_own(scene, image.slot)) {
        return NEARCELL_OK;
    }
    const double area = share * patch->area;
    const double depth = depth_of(patch, ncell_position_of(&scene->particles, image));
    NCELL_TRY(add_opening(g->openings, image.slot, area, patch->normal, depth));
    if (w->boundary == scene->model->boundary_count) {
        return NEARCELL_OK;
    }
    claim *c = claim_for(g, image.slot, w->boundary, side_of(patch->normal));
    if (!c) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    c->area += area;
    c->flux += area * w->flux;
    c->foot = ncell_along(c->foot, area, ncell_minus(patch->position, image.shift));
    c->normal = ncell_along(c->normal, area, patch->normal);
    c->depth += area * depth;
    return NEARCELL_OK;
}

// The particle at this depth beneath a patch, or `above` if the solid ends first.
static ncell_image particle_beneath(const ncell_scene *scene, const ncell_patch *patch,
                                    double depth, ncell_image above) {
    const ncell_part *part = &scene->parts[patch->body];
    const ncell_vector position = ncell_along(patch->position, -depth, patch->normal);
    const bool filled = ncell_is_filled(scene, patch->body);
    const ncell_piece *piece = ncell_piece_at(part->solid, position);
    if (!piece || ncell_contact_resistance(scene, patch->body, piece->body) > 0 ||
        (filled && ncell_trace(part->solid, position, patch->position) == 0)) {
        return above;
    }
    const ncell_image image = ncell_nearest(scene, position, piece->body, part->size);
    return image.slot >= 0 ? image : above;
}

// The first is slot -1 if the patch has no particle.
static void find_beneath(const gathering *g, const ncell_patch *patch, ncell_image *images) {
    const ncell_scene *scene = g->surface->scene;
    const double size = scene->parts[patch->body].size;
    const bool filled = ncell_is_filled(scene, patch->body);
    const ncell_vector inside =
        ncell_along(patch->position, filled ? -NCELL_HAIR : -size / 4, patch->normal);
    images[0] = ncell_nearest(scene, inside, patch->body, ncell_lookup_radius(scene));
    if (images[0].slot < 0) {
        return;
    }
    const ncell_vector outermost = ncell_position_of(&scene->particles, images[0]);
    const double depth =
        depth_of(patch, filled ? ncell_site(scene->lattice.dim, outermost) : outermost);
    for (int layer = 1; layer < g->layers[patch->body].count; layer++) {
        images[layer] =
            particle_beneath(scene, patch, ncell_most(depth, 0) + layer * size, images[layer - 1]);
    }
}

static nearcell_status look_up(void *context, ncell_task task) {
    const gathering *g = context;
    for (int64_t k = task.begin; k < task.end; k++) {
        if (g->batch[k].slot < 0) {
            find_beneath(g, &g->batch[k].patch, g->beneath + k * g->most_layers);
        }
    }
    return NEARCELL_OK;
}

static nearcell_status give_batch(gathering *g) {
    const int threads =
        ncell_threads_for(g->surface->scene->model->options.threads, g->waiting_count, 256);
    ncell_parallel_for(threads, g->waiting_count, 4 * threads, look_up, g);
    for (ptrdiff_t k = 0; k < g->waiting_count; k++) {
        const waiting *w = &g->batch[k];
        const ncell_image *images = g->beneath + k * g->most_layers;
        const layers *l = &g->layers[w->patch.body];
        if (w->slot >= 0) {
            NCELL_TRY(give(g, (ncell_image){.slot = w->slot}, w, 1));
        } else if (images[0].slot < 0) {
            g->lost[w->boundary] += w->counted;
        } else {
            for (int layer = 0; layer < l->count; layer++) {
                NCELL_TRY(give(g, images[layer], w, l->shares[layer]));
            }
        }
    }
    g->waiting_count = 0;
    return NEARCELL_OK;
}

static nearcell_status gather(void *context, const ncell_patch *patch, int32_t slot) {
    gathering *g = context;
    const ncell_scene *scene = g->surface->scene;
    waiting *w = &g->batch[g->waiting_count++];
    *w = (waiting){*patch, slot, ncell_boundary_of(g->surface, patch),
                   ncell_owns(&scene->territory, patch->position) ? patch->area : 0, 0};
    g->areas[w->boundary] += w->counted;
    ncell_exchange *exchange =
        w->boundary < scene->model->boundary_count ? &g->exchanges[w->boundary] : nullptr;
    if (exchange && ncell_is_a_pattern(&exchange->fields[NCELL_FLUX].value)) {
        NCELL_TRY(ncell_sample(&exchange->fields[NCELL_FLUX],
                               ncell_formula_position(&scene->lattice, patch->position), 0,
                               &w->flux, &exchange->title, scene->error));
    }
    return g->waiting_count == BATCH ? give_batch(g) : NEARCELL_OK;
}

static void add_port(const ncell_scene *scene, int32_t slot, const claim *c,
                     ncell_exchange *exchange) {
    // A particle nearer to its wall than this would force a tiny step.
    const double least_depth = 0.2;
    const ncell_particles *p = &scene->particles;
    const int32_t k = exchange->count++;
    const double depth = ncell_most(c->depth / c->area,
                                    least_depth * ncell_side(p->volume[slot], scene->lattice.dim));
    const bool filled = ncell_is_filled(scene, p->body[slot]);
    const ncell_vector above =
        ncell_along(p->position[slot], c->depth / c->area / c->area, c->normal);
    const double conductivity = filled ? ncell_trace(&scene->solid, p->position[slot], above) : 0;
    if (exchange->fields[NCELL_FLUX].each) {
        exchange->fields[NCELL_FLUX].each[k] = c->flux / c->area;
    }
    if (exchange->normal) {
        exchange->normal[k] = ncell_times(1 / c->area, c->normal);
    }
    exchange->slot[k] = ncell_seat_of(scene, slot);
    exchange->measure[k] = c->area * ncell_spacing_power(&scene->lattice, -1);
    // The surface's temperature is that straight above the particle, which on a slanted wall is not
    // the middle of its patches.
    const double *normal = c->normal.at;
    const bool slanted = (normal[0] != 0) + (normal[1] != 0) + (normal[2] != 0) > 1;
    exchange->foot[k] = filled && slanted ? above : ncell_times(1 / c->area, c->foot);
    exchange->resistance[k] = depth * scene->lattice.spacing /
                              (conductivity > 0 ? conductivity : ncell_conductivity(scene, slot));
}

static nearcell_status refuse_empty(const ncell_surface *surface, int boundary,
                                    const ncell_exchange *exchange) {
    const nearcell_heat_model *model = surface->scene->model;
    const int rival = surface->rivals[boundary];
    if (rival >= 0) {
        const ncell_title other = ncell_title_of(
            (nearcell_label){model->boundaries[rival].label.name, nullptr}, "boundary", rival);
        return NCELL_REFUSE(surface->scene->error, exchange->title,
                            " selects nothing that is left: %.100s has taken it. List the smaller "
                            "part first, or give one boundary both conditions",
                            other.text);
    }
    for (int axis = 0; axis < model->dim; axis++) {
        if (model->periodic.axes[axis] && model->boundaries[boundary].faces >> 2 * axis & 3) {
            return NCELL_REFUSE(
                surface->scene->error, exchange->title,
                " selects nothing: %c is periodic, so there is no wall on that face", "xyz"[axis]);
        }
    }
    return NCELL_REFUSE(
        surface->scene->error, exchange->title, " selects nothing: %s%s",
        model->boundaries[boundary].where.function
            ? "`where` holds on no exposed surface, or on too small a part for the spacing"
        : model->boundaries[boundary].faces
            ? "there is no flat, exposed face there; select a curved one with `where`"
            : "its body has no exposed surface",
        ncell_repeats(surface->scene->lattice.period) ? ". A periodic face is not a surface" : "");
}

static nearcell_status check_selection(const gathering *g, int boundary) {
    const ncell_exchange *exchange = &g->exchanges[boundary];
    const ncell_scene *scene = g->surface->scene;
    double sums[2] = {g->surface->doubts[boundary], exchange->count};
    double rival = g->surface->rivals[boundary];
    NCELL_TRY(ncell_meet_and_sum(scene->model->team, sums, 2, scene->error));
    ncell_most_over(scene->model->team, &rival, 1);
    g->surface->rivals[boundary] = (int)rival;
    if (sums[0] >= NCELL_MANY_DOUBTS) {
        return NCELL_REFUSE(
            scene->error, exchange->title,
            ": a curved surface lies just on the edge of `where`, so rounding would "
            "decide; leave a margin, or name the body or the hole with `body`");
    }
    if (g->lost[boundary] > 0.01 * g->areas[boundary]) {
        return NCELL_REFUSE(scene->error, exchange->title,
                            ": %.2g%% of it is on parts too thin for particles at a spacing of %g; "
                            "try %g, or leave those parts out of it",
                            100 * g->lost[boundary] / g->areas[boundary], scene->lattice.spacing,
                            scene->lattice.spacing / 2);
    }
    return sums[1] > 0 || exchange->implicit ? NEARCELL_OK
                                             : refuse_empty(g->surface, boundary, exchange);
}

static nearcell_status connect(gathering *g) {
    const ncell_scene *scene = g->surface->scene;
    const nearcell_heat_model *model = scene->model;
    for (int k = 0; k < model->body_count; k++) {
        g->layers[k] = (layers){1, {1}};
        if (!model->options.uncorrected) {
            g->layers[k].count =
                ncell_layer_shares(scene->kernel, scene->parts[k].smoothing, g->layers[k].shares);
        }
        g->most_layers = (int)ncell_max(g->most_layers, g->layers[k].count);
    }
    g->batch = ncell_allocate(BATCH, sizeof *g->batch);
    g->beneath = ncell_allocate((int64_t)BATCH * ncell_max(g->most_layers, 1), sizeof *g->beneath);
    NCELL_TRY(g->batch && g->beneath ? ncell_visit_surface(scene, gather, g)
                                     : NEARCELL_OUT_OF_MEMORY);
    NCELL_TRY(give_batch(g));
    NCELL_TRY(ncell_meet_and_sum(model->team, g->areas, model->boundary_count + 1, scene->error));
    ncell_sum_over(model->team, g->lost, model->boundary_count + 1);
    for (int k = 0; k < model->boundary_count; k++) {
        NCELL_TRY(check_selection(g, k));
        NCELL_TRY(ncell_reserve_ports(&g->exchanges[k], true));
        g->exchanges[k].count = 0;
    }
    for (int32_t slot = 0; g->count && slot < scene->particles.count; slot++) {
        for (int32_t k = g->first[slot]; k >= 0; k = g->claims[k].next) {
            add_port(scene, slot, &g->claims[k], &g->exchanges[g->claims[k].boundary]);
        }
    }
    for (int k = 0; k <= model->boundary_count; k++) {
        g->areas[k] *= ncell_spacing_power(&scene->lattice, -1);
    }
    return NEARCELL_OK;
}

nearcell_status ncell_connect_boundaries(const ncell_surface *surface, ncell_exchange *exchanges,
                                         double *areas, ncell_openings *openings) {
    const ncell_scene *scene = surface->scene;
    gathering g = {surface,
                   exchanges,
                   areas,
                   openings,
                   .lost = calloc((size_t)scene->model->boundary_count + 1, sizeof *g.lost),
                   .layers = ncell_allocate(scene->model->body_count, sizeof *g.layers),
                   .first = ncell_allocate(scene->particles.count, sizeof *g.first)};
    nearcell_status status = NEARCELL_OUT_OF_MEMORY;
    openings->number = ncell_allocate(scene->particles.count, sizeof *openings->number);
    if (g.lost && g.layers && g.first && openings->number) {
        memset(openings->number, -1, (size_t)scene->particles.count * sizeof *openings->number);
        memset(g.first, -1, (size_t)scene->particles.count * sizeof *g.first);
        status = connect(&g);
    }
    free(g.lost);
    free(g.layers);
    free(g.first);
    free(g.claims);
    free(g.batch);
    free(g.beneath);
    return status;
}
