// Cuts the bodies by planes. Each pixel shows its nearest particle.
#include "base/util.h"
#include "io/results/results.h"

#include <math.h>
#include <stdlib.h>

constexpr int BATCH = 512;
constexpr int PIXELS_A_SPACING = 2;
constexpr int PIXELS_UNDER_A_RIM = 6;

void ncell_for_particles(const ncell_recording *recording, ncell_painter *paint, void *context) {
    const nearcell_heat_state *state = recording->state;
    const nearcell_heat *heat = recording->heat;
    const int dim = recording->heat_case->model.dim;
    const double cell = pow(state->spacing, dim);
    // On the lattice a particle beside a wall may hold more than its cell, yet stands in just that.
    bool clouds = false;
    for (int k = 0; k < recording->heat_case->model.body_count; k++) {
        clouds |= recording->heat_case->model.bodies[k].cloud != nullptr;
    }
    for (int64_t first = 0; first < state->own_count; first += BATCH) {
        const int64_t count = ncell_min(state->own_count - first, BATCH);
        double position[BATCH][3], temperature[BATCH], volume[BATCH], liquid[BATCH] = {};
        nearcell_heat_read(heat, NEARCELL_POSITION, first, count, position, nullptr);
        nearcell_heat_read(heat, NEARCELL_TEMPERATURE, first, count, temperature, nullptr);
        nearcell_heat_read(heat, NEARCELL_VOLUME, first, count, volume, nullptr);
        if (state->molten > 0) {
            nearcell_heat_read(heat, NEARCELL_LIQUID_FRACTION, first, count, liquid, nullptr);
        }
        for (int k = 0; k < count; k++) {
            const double *at = position[k];
            const double width =
                clouds && volume[k] > 1.001 * cell ? pow(volume[k], 1.0 / dim) : state->spacing;
            paint(context,
                  &(ncell_particle){{at[0], at[1], at[2]}, temperature[k], liquid[k], width});
        }
    }
}

nearcell_status ncell_blank_picture(ncell_picture *picture, nearcell_error *error) {
    const size_t count = (size_t)picture->size[0] * (size_t)picture->size[1];
    picture->pixels = malloc(count * sizeof *picture->pixels);
    if (!picture->pixels) {
        return NCELL_FAIL(error, NEARCELL_OUT_OF_MEMORY, "out of memory");
    }
    for (size_t k = 0; k < count; k++) {
        picture->pixels[k] = (ncell_pixel){NAN, INFINITY, .light = 1};
    }
    return NEARCELL_OK;
}

// Keeps the `width` values of the rank whose key is least, and on a tie of the lowest rank. `room`
// is for twice `count` numbers.
static void keep_least(const nearcell_team *team, double *keys, double *values, int count,
                       int width, double *room) {
    double *ranks = room + count;
    for (int k = 0; k < count; k++) {
        room[k] = -keys[k];
    }
    ncell_most_over(team, room, count);
    for (int k = 0; k < count; k++) {
        ranks[k] = keys[k] == -room[k] ? -(double)ncell_rank(team) : -HUGE_VAL;
        keys[k] = -room[k];
    }
    ncell_most_over(team, ranks, count);
    for (int k = 0; k < count * width; k++) {
        values[k] = ranks[k / width] == -ncell_rank(team) ? values[k] : 0;
    }
    ncell_sum_over(team, values, count * width);
}

nearcell_status ncell_merge_pictures(const ncell_recording *recording,
                                     const ncell_picture *picture) {
    constexpr int PIXELS = 4096;
    const nearcell_team *team = recording->state->team;
    NCELL_TRY(ncell_meet(team, recording->error));
    const int total = team ? picture->size[0] * picture->size[1] : 0;
    for (int first = 0; first < total; first += PIXELS) {
        const int count = (int)ncell_min(total - first, PIXELS);
        ncell_pixel *pixels = picture->pixels + first;
        double keys[PIXELS], values[PIXELS][2], room[2 * PIXELS];
        for (int k = 0; k < count; k++) {
            keys[k] = pixels[k].distance;
            values[k][0] = pixels[k].temperature;
            values[k][1] = pixels[k].liquid;
        }
        keep_least(team, keys, (double *)values, count, 2, room);
        for (int k = 0; k < count; k++) {
            pixels[k] = (ncell_pixel){values[k][0], keys[k], (float)values[k][1], 1};
        }
    }
    return NEARCELL_OK;
}

typedef struct focus {
    const nearcell_heat_state *state;
    double square, position[3];
} focus;

// Of the particles that stand out most from the mean, the one nearest the middle. The planes go
// through it, so that they show a hot spot, and never miss a hollow body.
static void seek_focus(void *context, const ncell_particle *particle) {
    focus *f = context;
    const nearcell_heat_state *state = f->state;
    const bool hot = state->hottest - state->mean >= 0.1 * (state->mean - state->coldest);
    const double slack = 0.02 * (state->hottest - state->coldest);
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double offset = particle->position[axis] - (state->low[axis] + state->high[axis]) / 2;
        square += offset * offset;
    }
    if (square < f->square &&
        fabs(particle->temperature - (hot ? state->hottest : state->coldest)) <= slack) {
        f->square = square;
        memcpy(f->position, particle->position, sizeof f->position);
    }
}

typedef struct canvas {
    ncell_slice *slice;
    const nearcell_heat_state *state;
    double pixel[2];
} canvas;

static void paint(void *context, const ncell_particle *particle) {
    const canvas *c = context;
    const ncell_slice *slice = c->slice;
    const int *size = slice->picture.size;
    const double off = particle->position[3 - slice->axes[0] - slice->axes[1]] - slice->level;
    // Far enough to leave no holes among disordered particles.
    const double reach = 0.74 * particle->width;
    if (fabs(off) > reach) {
        return;
    }
    double at[2];
    int64_t low[2];
    int64_t high[2];
    for (int k = 0; k < 2; k++) {
        const int axis = slice->axes[k];
        at[k] = (particle->position[axis] - c->state->low[axis]) / c->pixel[k] - 0.5;
        const double pixels = fmax(reach / c->pixel[k], 0.5);
        low[k] = (int64_t)fmax(ceil(at[k] - pixels), 0);
        high[k] = (int64_t)fmin(floor(at[k] + pixels), size[k] - 1);
    }
    for (int64_t y = low[1]; y <= high[1]; y++) {
        for (int64_t x = low[0]; x <= high[0]; x++) {
            const double dx = ((double)x - at[0]) * c->pixel[0];
            const double dy = ((double)y - at[1]) * c->pixel[1];
            const double square = dx * dx + dy * dy + off * off;
            ncell_pixel *pixel = &slice->picture.pixels[y * size[0] + x];
            if (square < pixel->distance) {
                *pixel = (ncell_pixel){particle->temperature, square, (float)particle->liquid, 1};
            }
        }
    }
}

static nearcell_status draw(const ncell_recording *recording, ncell_slice *slice) {
    const nearcell_heat_state *state = recording->state;
    const nearcell_heat_model *model = &recording->heat_case->model;
    const int fineness = model->dim == 1     ? 1
                         : state->molten > 0 ? PIXELS_UNDER_A_RIM
                                             : PIXELS_A_SPACING;
    canvas c = {slice, state, .pixel = {}};
    for (int k = 0; k < 2; k++) {
        const double extent =
            fmax(state->high[slice->axes[k]] - state->low[slice->axes[k]], state->spacing / 8);
        const double pixels = round(extent / state->spacing) * fineness;
        slice->picture.size[k] = (int)fmax(fmin(pixels, NCELL_MOST_PIXELS), 1);
        c.pixel[k] = extent / slice->picture.size[k];
    }
    NCELL_TRY(ncell_blank_picture(&slice->picture, recording->error));
    ncell_for_particles(recording, paint, &c);
    return ncell_merge_pictures(recording, &slice->picture);
}

static void widen_range(ncell_snapshot *snapshot, const ncell_picture *picture) {
    for (int k = 0; k < picture->size[0] * picture->size[1]; k++) {
        const double temperature = picture->pixels[k].temperature;
        snapshot->coldest = temperature < snapshot->coldest ? temperature : snapshot->coldest;
        snapshot->hottest = temperature > snapshot->hottest ? temperature : snapshot->hottest;
    }
}

nearcell_status ncell_take_snapshot(const ncell_recording *recording, ncell_snapshot *snapshot) {
    static const int planes[3][2] = {{0, 1}, {0, 2}, {1, 2}};
    const bool solid = recording->heat_case->model.dim == 3;
    focus f = {recording->state, .square = INFINITY};
    ncell_for_particles(recording, seek_focus, &f);
    NCELL_TRY(ncell_meet(recording->state->team, recording->error));
    keep_least(recording->state->team, &f.square, f.position, 1, 3, (double[2]){});
    *snapshot = (ncell_snapshot){recording->state->time, INFINITY, -INFINITY,
                                 recording->state->molten, .count = solid ? 3 : 1};
    for (int k = 0; k < snapshot->count; k++) {
        snapshot->slices[k] =
            (ncell_slice){{planes[k][0], planes[k][1]}, .level = f.position[2 - k]};
        NCELL_TRY(draw(recording, &snapshot->slices[k]));
        widen_range(snapshot, &snapshot->slices[k].picture);
    }
    NCELL_TRY(solid ? ncell_draw_view(recording, f.position, &snapshot->view) : NEARCELL_OK);
    widen_range(snapshot, &snapshot->view.picture);
    if (!ncell_leads(recording)) {
        ncell_free_snapshot(snapshot);
        snapshot->time = recording->state->time;
    }
    return NEARCELL_OK;
}

void ncell_free_snapshot(ncell_snapshot *snapshot) {
    for (int k = 0; k < snapshot->count; k++) {
        free(snapshot->slices[k].picture.pixels);
    }
    free(snapshot->view.picture.pixels);
    *snapshot = (ncell_snapshot){};
}
