// A rank's share of a scene: the particles that it owns, and a window of others around them that is
// wide enough for its own to get just the volumes, ports and links that one rank would give
// them.
#include "base/memory.h"
#include "base/pile.h"
#include "heat/scene/scene.h"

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

// Each rank looks at every so many lines of the shapes, and at its points of the clouds.
static nearcell_status divide(ncell_scene *scene, const ncell_pile *points) {
    const nearcell_team *team = scene->model->team;
    census c = {};
    for (int k = 0; k < scene->solid.count; k++) {
        for (int64_t line = team->rank; line < ncell_count_lines(scene, k); line += team->size) {
            ncell_fill_line(scene, k, line, note_cell, &c);
        }
    }
    for (int32_t k = 0; k < points->count; k++) {
        note_cell(&c, ((const ncell_point *)points->items)[k].position);
    }
    scene->territory = (ncell_territory){team, .period = scene->lattice.period};
    const nearcell_status status =
        c.failed ? NEARCELL_OUT_OF_MEMORY
                 : ncell_divide(&scene->territory, c.cells.items, c.cells.count, scene->error);
    free(c.cells.items);
    return status;
}

// ---- The margins ----

// A patch feeds particles down to the reach below the nearest one, and each of those lookups must
// see every rival. On a convex shape the nearest is never far. Otherwise the window also takes in
// how far webs.c looks.
static double nearest_for(const ncell_scene *scene, double reach) {
    return scene->solid.convex && !scene->has_clouds ? 2 : 2 * ncell_most(reach, 2);
}

static double patch_margin(const ncell_scene *scene, double reach) {
    return nearest_for(scene, reach) + 1.7 * ncell_most(reach, 2.4);
}

static double window_for(const ncell_scene *scene, double reach) {
    const double nearest = nearest_for(scene, reach);
    return patch_margin(scene, reach) + nearest + (nearest > 2 ? 0.5 : 0);
}

nearcell_status ncell_settle_margins(ncell_scene *scene) {
    for (int k = -1; k < scene->model->body_count; k++) {
        ncell_solid *solid = k < 0 ? &scene->solid : &scene->parts[k].own_solid;
        solid->territory = &scene->territory;
        solid->margin = patch_margin(scene, scene->reach);
    }
    // All ranks find this alike, and start again.
    scene->wider = scene->reach > scene->expected_reach ? 1.01 * scene->reach : 0;
    return scene->wider > 0 ? NEARCELL_CANCELLED : NEARCELL_OK;
}

// ---- The window ----

typedef struct window {
    ncell_scene *scene;
    double margin;
    ncell_gathered points; // of the clouds, in order
    int64_t next;          // the number of the next particle, in the window or not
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

static nearcell_status offer_bodies(window *w) {
    const ncell_scene *scene = w->scene;
    const ncell_point *points = w->points.items;
    int64_t taken = 0;
    for (int body = 0; body < scene->model->body_count; body++) {
        ncell_part *part = &scene->parts[body];
        part->first = w->numbers.count;
        w->next = part->first_number;
        for (int k = 0; k < part->pieces; k++) {
            NCELL_TRY(offer_piece(w, part->first_piece + k));
        }
        for (; taken < w->points.count && points[taken].number < part->first_number + part->total;
             taken++) {
            w->next = points[taken].number;
            offer(w, points[taken].position);
        }
        part->count = w->numbers.count - part->first;
    }
    return w->failed ? NEARCELL_OUT_OF_MEMORY : NEARCELL_OK;
}

static int by_number(const void *a, const void *b) {
    const int64_t first = ((const ncell_point *)a)->number;
    const int64_t second = ((const ncell_point *)b)->number;
    return (first > second) - (first < second);
}

static nearcell_status fill_window(window *w) {
    ncell_scene *scene = w->scene;
    ncell_particles *p = &scene->particles;
    const ncell_point *point = w->points.items;
    qsort(w->points.items, (size_t)w->points.count, sizeof *point, by_number);
    NCELL_TRY(offer_bodies(w));
    p->count = w->numbers.count;
    p->number = w->numbers.items ? w->numbers.items : ncell_allocate(0, 1);
    w->numbers.items = nullptr;
    NCELL_TRY(p->number ? ncell_start_particles(scene) : NEARCELL_OUT_OF_MEMORY);
    if (w->positions.items) {
        memcpy(p->position, w->positions.items, (size_t)p->count * sizeof *p->position);
    }
    for (int32_t k = 0; k < p->count; k++) {
        p->slot[k] = k; // until they are sorted
        if (!ncell_is_filled(scene, p->body[k])) {
            ncell_place_point(scene, k, point++);
        }
    }
    return NEARCELL_OK;
}

// Also guesses the reach, which is known only once the clouds have been surveyed.
static nearcell_status take_points(ncell_scene *scene, ncell_pile *points) {
    const nearcell_heat_model *model = scene->model;
    double reach = 2 * scene->smoothing;
    for (int body = 0; body < model->body_count; body++) {
        const ncell_portion own = ncell_own_portion(model, model->bodies[body].cloud);
        for (int64_t k = own.first; k < own.end; k++) {
            ncell_point *point = ncell_push(points, sizeof *point);
            NCELL_TRY(point ? ncell_take_point(scene, body, k, point) : NEARCELL_OUT_OF_MEMORY);
            reach = ncell_most(reach, ncell_likely_reach(scene, point));
        }
    }
    NCELL_TRY(ncell_meet_and_most(model->team, &reach, 1, scene->error));
    scene->expected_reach = ncell_most(reach, scene->expected_reach);
    return divide(scene, points);
}

nearcell_status ncell_take_share(ncell_scene *scene) {
    ncell_pile points = {};
    window w = {scene};
    nearcell_status status = take_points(scene, &points);
    if (status == NEARCELL_OK) {
        w.margin = window_for(scene, scene->expected_reach);
        status = ncell_scatter(&scene->territory, points.items, points.count, sizeof(ncell_point),
                               w.margin, &w.points, scene->error);
    }
    free(points.items);
    status = status == NEARCELL_OK ? fill_window(&w) : status;
    free(w.points.items);
    free(w.positions.items);
    free(w.numbers.items);
    return status;
}
