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

nearcell_status ncell_blank_picture(const ncell_recording *recording, ncell_picture *picture) {
    const size_t count = (size_t)picture->size[0] * (size_t)picture->size[1];
    picture->coldest = recording->state->coldest;
    picture->span = recording->state->hottest - picture->coldest;
    picture->pixels = malloc(count * sizeof *picture->pixels);
    if (!picture->pixels) {
        return NCELL_FAIL(recording->error, NEARCELL_OUT_OF_MEMORY, "out of memory");
    }
    for (size_t k = 0; k < count; k++) {
        picture->pixels[k] = (ncell_pixel){.distance = INFINITY};
    }
    return NEARCELL_OK;
}

// Of two particles at one distance the warmer shows, so a picture does not depend on their order.
static int warmth(ncell_pixel pixel) { return 2 * pixel.level + pixel.molten; }

void ncell_show(const ncell_picture *picture, ncell_pixel *pixel, const ncell_particle *particle,
                float distance) {
    if (distance <= pixel->distance) {
        const double part = (particle->temperature - picture->coldest) / picture->span;
        const double level = part > 0 ? (part < 1 ? part : 1) * UINT16_MAX + 0.5 : 0;
        const ncell_pixel shown = {distance, (uint16_t)level, .light = 100,
                                   particle->liquid >= 0.5};
        *pixel = distance < pixel->distance || warmth(shown) > warmth(*pixel) ? shown : *pixel;
    }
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
        double nearness[PIXELS], warmths[PIXELS];
        for (int k = 0; k < count; k++) {
            nearness[k] = -pixels[k].distance;
        }
        ncell_most_over(team, nearness, count);
        for (int k = 0; k < count; k++) {
            warmths[k] = pixels[k].distance == -nearness[k] ? warmth(pixels[k]) : 0;
        }
        ncell_most_over(team, warmths, count);
        for (int k = 0; k < count; k++) {
            const int most = (int)warmths[k];
            pixels[k] =
                (ncell_pixel){(float)-nearness[k], (uint16_t)(most / 2), .light = 100, most % 2};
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

// Takes the focus of the rank whose own is nearest, or on a tie of the lowest rank.
static void agree_on_focus(const nearcell_team *team, focus *f) {
    double nearness = -f->square;
    ncell_most_over(team, &nearness, 1);
    const double claim = -ncell_rank(team);
    double winner = f->square == -nearness ? claim : -HUGE_VAL;
    ncell_most_over(team, &winner, 1);
    for (int axis = 0; axis < 3; axis++) {
        f->position[axis] = winner == claim ? f->position[axis] : 0;
    }
    ncell_sum_over(team, f->position, 3);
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
            const float square =
                (float)((dx * dx + dy * dy + off * off) / (c->pixel[0] * c->pixel[1]));
            ncell_show(&slice->picture, &slice->picture.pixels[y * size[0] + x], particle, square);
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
    NCELL_TRY(ncell_blank_picture(recording, &slice->picture));
    ncell_for_particles(recording, paint, &c);
    return ncell_merge_pictures(recording, &slice->picture);
}

static void widen_range(ncell_snapshot *snapshot, const ncell_picture *picture) {
    for (int k = 0; k < picture->size[0] * picture->size[1]; k++) {
        const double temperature = ncell_temperature_at(picture, k);
        snapshot->coldest = temperature < snapshot->coldest ? temperature : snapshot->coldest;
        snapshot->hottest = temperature > snapshot->hottest ? temperature : snapshot->hottest;
    }
}

static nearcell_status develop(const ncell_recording *recording, ncell_snapshot *snapshot) {
    // A body that is all but uniform gets one colour.
    const double least = 1e-4 * fmax(fabs(snapshot->hottest), 1e-90);
    snapshot->hottest = fmax(snapshot->hottest, snapshot->coldest + least);
    const int dim = recording->heat_case->model.dim;
    for (int k = 0; k < snapshot->count + (dim == 3); k++) {
        ncell_picture *picture = k < 3 ? &snapshot->slices[k].picture : &snapshot->view.picture;
        NCELL_TRY(
            ncell_develop_picture(picture, snapshot->coldest, snapshot->hottest, recording->error));
        if (dim > 1) {
            free(picture->pixels);
            picture->pixels = nullptr;
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_take_snapshot(const ncell_recording *recording, ncell_snapshot *snapshot) {
    static const int planes[3][2] = {{0, 1}, {0, 2}, {1, 2}};
    const bool solid = recording->heat_case->model.dim == 3;
    focus f = {recording->state, .square = INFINITY};
    ncell_for_particles(recording, seek_focus, &f);
    NCELL_TRY(ncell_meet(recording->state->team, recording->error));
    agree_on_focus(recording->state->team, &f);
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
    if (ncell_leads(recording)) {
        return develop(recording, snapshot);
    }
    ncell_free_snapshot(snapshot);
    snapshot->time = recording->state->time;
    return NEARCELL_OK;
}

void ncell_free_snapshot(ncell_snapshot *snapshot) {
    for (int k = 0; k < snapshot->count; k++) {
        free(snapshot->slices[k].picture.pixels);
        free(snapshot->slices[k].picture.png);
    }
    free(snapshot->view.picture.png);
    free(snapshot->view.picture.pixels);
    *snapshot = (ncell_snapshot){};
}
