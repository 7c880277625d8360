// A rank's share of a scene: the particles that it owns, and a window of others around them that is
// wide enough for its own to get just the volumes, contacts and links that one rank would give
// them.
#include "heat/scene.h"
#include "heat/sets.h"

#include <string.h>

// ---- Who owns what ----

typedef struct census {
    ncell_pile cells;
    bool failed;
} census;

static void note_cell(void *context, ncell_vector position) {
    census *c = context;
    ncell_cell_index *cell = ncell_push(&c->cells, sizeof *cell);
    for (int axis = 0; cell && axis < 3; axis++) {
        cell->at[axis] = (int32_t)floor(position.at[axis]);
    }
    c->failed |= !cell;
}

// Each rank looks at every so many lines of the shapes, and points of the clouds.
static nearcell_status divide(ncell_scene *scene) {
    const nearcell_team *team = scene->model->team;
    census c = {};
    for (int k = 0; k < scene->solid.count; k++) {
        for (int64_t line = team->rank; line < ncell_count_lines(scene, k); line += team->size) {
            ncell_fill_line(scene, k, line, note_cell, &c);
        }
    }
    for (int64_t k = team->rank; k < scene->particles.count; k += team->size) {
        note_cell(&c, scene->particles.position[k]);
    }
    scene->territory = (ncell_territory){team, .period = scene->lattice.period};
    const nearcell_status status =
        c.failed ? NEARCELL_OUT_OF_MEMORY
                 : ncell_divide(&scene->territory, c.cells.items, c.cells.count, scene->error);
    free(c.cells.items);
    return status;
}

// A patch feeds particles down to the reach below the nearest one, and each of those lookups must
// see every rival. On a convex shape the nearest is never far. Otherwise the window also takes in
// how far webs.c looks.
static double choose_margins(ncell_scene *scene) {
    const double nearest =
        scene->solid.convex && !scene->has_clouds ? 2 : ncell_lookup_radius(scene);
    const double patches = nearest + 1.7 * ncell_most(scene->reach, 2.4);
    for (int k = -1; k < scene->model->body_count; k++) {
        ncell_solid *solid = k < 0 ? &scene->solid : &scene->parts[k].own_solid;
        solid->territory = &scene->territory;
        solid->margin = patches;
    }
    return patches + nearest + (nearest > 2 ? 0.5 : 0);
}

// ---- The window ----

typedef struct window {
    ncell_scene *scene;
    double margin;
    ncell_particles clouds; // whole
    int64_t next;           // the number of the next particle, in the window or not
    ncell_pile positions, numbers;
    bool failed;
} window;

static void offer(void *context, ncell_vector position) {
    window *w = context;
    if (ncell_borders(&w->scene->territory, position, w->margin)) {
        ncell_vector *place = ncell_push(&w->positions, sizeof *place);
        int64_t *number = ncell_push(&w->numbers, sizeof *number);
        w->failed |= !place || !number;
        if (place && number) {
            *place = position;
            *number = w->next;
        }
    }
    w->next++;
}

// A particle's number counts all those before it, so the ranks count the lines between them.
static nearcell_status offer_piece(window *w, int piece) {
    constexpr int BATCH = 4096;
    const ncell_scene *scene = w->scene;
    const nearcell_team *team = scene->model->team;
    const int64_t lines = ncell_count_lines(scene, piece);
    for (int64_t first = 0; first < lines; first += BATCH) {
        const int count = (int)ncell_min(lines - first, BATCH);
        double lengths[BATCH] = {};
        for (int k = team->rank; k < count; k += team->size) {
            lengths[k] = (double)ncell_fill_line(scene, piece, first + k, nullptr, nullptr);
        }
        NCELL_TRY(ncell_meet_and_sum(team, lengths, count, scene->error));
        for (int k = 0; k < count; k++) {
            const int64_t end = w->next + (int64_t)lengths[k];
            const ncell_vector at = ncell_line_start(scene, piece, first + k);
            if (lengths[k] > 0 && ncell_borders_on(&scene->territory, 1, at.at[1], w->margin) &&
                ncell_borders_on(&scene->territory, 2, at.at[2], w->margin)) {
                ncell_fill_line(scene, piece, first + k, offer, w);
            }
            w->next = end;
        }
    }
    return NEARCELL_OK;
}

static nearcell_status offer_bodies(window *w, ncell_part *windowed) {
    const ncell_scene *scene = w->scene;
    for (int body = 0; body < scene->model->body_count; body++) {
        const ncell_part *part = &scene->parts[body];
        windowed[body].first = w->numbers.count;
        for (int k = 0; ncell_is_filled(scene, body) && k < part->pieces; k++) {
            NCELL_TRY(offer_piece(w, part->first_piece + k));
        }
        for (int32_t k = 0; k < part->count; k++) {
            offer(w, w->clouds.position[part->first + k]);
        }
        windowed[body].count = w->numbers.count - windowed[body].first;
    }
    return w->failed ? NEARCELL_OUT_OF_MEMORY : NEARCELL_OK;
}

static void copy_cloud(const window *w, ncell_part *part, int32_t first_of_whole) {
    const ncell_particles *p = &w->scene->particles;
    for (int32_t k = part->first; k < part->first + part->count; k++) {
        const int64_t point = first_of_whole + p->number[k] - part->first_number;
        p->volume[k] = w->clouds.volume[point];
        p->smoothing[k] = w->clouds.smoothing[point];
        p->material[k] = w->clouds.material[point];
    }
    int32_t kept = 0;
    for (int32_t k = 0; k < part->exposed_count; k++) {
        ncell_exposed exposed = part->exposed[k];
        exposed.particle =
            ncell_find_number(p, part->first_number + exposed.particle - first_of_whole);
        part->exposed[kept] = exposed;
        kept += exposed.particle >= 0;
    }
    part->exposed_count = kept;
}

static nearcell_status fill_window(window *w, ncell_part *windowed) {
    ncell_scene *scene = w->scene;
    ncell_particles *p = &scene->particles;
    NCELL_TRY(offer_bodies(w, windowed));
    p->count = w->numbers.count;
    p->number = w->numbers.items ? w->numbers.items : ncell_allocate(0, 1);
    w->numbers.items = nullptr;
    NCELL_TRY(p->number ? ncell_allocate_particles(p, p->count, scene->has_clouds)
                        : NEARCELL_OUT_OF_MEMORY);
    if (w->positions.items) {
        memcpy(p->position, w->positions.items, (size_t)p->count * sizeof *p->position);
    }
    for (int body = 0; body < scene->model->body_count; body++) {
        ncell_part *part = &scene->parts[body];
        const int32_t first_of_whole = part->first;
        part->first = windowed[body].first;
        part->count = windowed[body].count;
        ncell_start_particles(scene, body);
        if (!ncell_is_filled(scene, body)) {
            copy_cloud(w, part, first_of_whole);
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_take_share(ncell_scene *scene) {
    NCELL_TRY(divide(scene));
    window w = {scene, choose_margins(scene), scene->particles};
    scene->particles = (ncell_particles){};
    ncell_part *windowed = calloc((size_t)scene->model->body_count, sizeof *windowed);
    const nearcell_status status = windowed ? fill_window(&w, windowed) : NEARCELL_OUT_OF_MEMORY;
    free(windowed);
    ncell_free_particles(&w.clouds);
    free(w.positions.items);
    free(w.numbers.items);
    return status;
}
