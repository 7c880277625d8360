// Cuts the bodies by planes. Each pixel shows its nearest particle.
#include "base/util.h"
#include "io/results/results.h"

#include <math.h>
#include <stdlib.h>

enum { BATCH = 512, PIXELS_A_SPACING = 2 };

typedef struct batch {
    int count;
    double position[BATCH][3], temperature[BATCH], volume[BATCH];
} batch;

static bool read_batch(const ncell_recording *recording, int64_t first, batch *b) {
    b->count = (int)ncell_min(recording->state->particle_count - first, BATCH);
    return b->count > 0 &&
           !nearcell_heat_read(recording->heat, NEARCELL_POSITION, first, b->count, b->position,
                               NULL) &&
           !nearcell_heat_read(recording->heat, NEARCELL_TEMPERATURE, first, b->count,
                               b->temperature, NULL) &&
           !nearcell_heat_read(recording->heat, NEARCELL_VOLUME, first, b->count, b->volume, NULL);
}

// Of the particles that stand out most from the mean, the one nearest the middle. The planes go
// through it, so that they show a hot spot, and never miss a hollow body.
static void find_focus(const ncell_recording *recording, double focus[3]) {
    const nearcell_heat_state *state = recording->state;
    const bool hot = state->hottest - state->mean >= 0.1 * (state->mean - state->coldest);
    const double slack = 0.02 * (state->hottest - state->coldest);
    double nearest = INFINITY;
    batch b;
    for (int64_t first = 0; read_batch(recording, first, &b); first += BATCH) {
        for (int k = 0; k < b.count; k++) {
            double square = 0;
            for (int axis = 0; axis < 3; axis++) {
                const double offset =
                    b.position[k][axis] - (state->low[axis] + state->high[axis]) / 2;
                square += offset * offset;
            }
            if (square < nearest &&
                fabs(b.temperature[k] - (hot ? state->hottest : state->coldest)) <= slack) {
                nearest = square;
                memcpy(focus, b.position[k], sizeof b.position[k]);
            }
        }
    }
}

typedef struct canvas {
    ncell_slice *slice;
    const nearcell_heat_state *state;
    int dim;
    double pixel[2];
    double *squares; // from each pixel to the particle that it shows
} canvas;

static void paint(const canvas *c, const double position[3], double temperature, double volume) {
    const ncell_slice *slice = c->slice;
    const double off = position[3 - slice->axes[0] - slice->axes[1]] - slice->level;
    if (fabs(off) > c->state->reach) {
        return;
    }
    // Far enough to leave no holes among disordered particles.
    const double reach = 0.74 * fmax(pow(volume, 1.0 / c->dim), c->state->spacing);
    double at[2];
    int64_t low[2];
    int64_t high[2];
    for (int k = 0; k < 2; k++) {
        at[k] = (position[slice->axes[k]] - c->state->low[slice->axes[k]]) / c->pixel[k] - 0.5;
        const double pixels = fmax(reach / c->pixel[k], 0.5);
        low[k] = (int64_t)fmax(ceil(at[k] - pixels), 0);
        high[k] = (int64_t)fmin(floor(at[k] + pixels), slice->size[k] - 1);
    }
    for (int64_t y = low[1]; y <= high[1] && fabs(off) <= reach; y++) {
        for (int64_t x = low[0]; x <= high[0]; x++) {
            const double dx = ((double)x - at[0]) * c->pixel[0];
            const double dy = ((double)y - at[1]) * c->pixel[1];
            const int64_t pixel = y * slice->size[0] + x;
            if (!(dx * dx + dy * dy + off * off >= c->squares[pixel])) {
                c->squares[pixel] = dx * dx + dy * dy + off * off;
                slice->pixels[pixel] = temperature;
            }
        }
    }
}

static nearcell_status draw(const ncell_recording *recording, ncell_slice *slice,
                            ncell_snapshot *snapshot) {
    const nearcell_heat_state *state = recording->state;
    canvas c = {slice, state, .dim = recording->heat_case->model.dim};
    for (int k = 0; k < 2; k++) {
        const double extent =
            fmax(state->high[slice->axes[k]] - state->low[slice->axes[k]], state->spacing / 8);
        const double pixels = round(extent / state->spacing) * (c.dim > 1 ? PIXELS_A_SPACING : 1);
        slice->size[k] = (int)fmax(fmin(pixels, NCELL_MOST_PIXELS), 1);
        c.pixel[k] = extent / slice->size[k];
    }
    const size_t count = (size_t)slice->size[0] * (size_t)slice->size[1];
    slice->pixels = malloc(2 * count * sizeof *slice->pixels);
    if (!slice->pixels) {
        return NCELL_FAIL(recording->error, NEARCELL_OUT_OF_MEMORY, "out of memory");
    }
    c.squares = slice->pixels + count;
    for (size_t k = 0; k < count; k++) {
        slice->pixels[k] = c.squares[k] = NAN;
    }
    batch b;
    for (int64_t first = 0; read_batch(recording, first, &b); first += BATCH) {
        for (int k = 0; k < b.count; k++) {
            paint(&c, b.position[k], b.temperature[k], b.volume[k]);
        }
    }
    for (size_t k = 0; k < count; k++) {
        snapshot->coldest = fmin(snapshot->coldest, slice->pixels[k]);
        snapshot->hottest = fmax(snapshot->hottest, slice->pixels[k]);
    }
    return NEARCELL_OK;
}

nearcell_status ncell_take_snapshot(const ncell_recording *recording, ncell_snapshot *snapshot) {
    static const int planes[3][2] = {{0, 1}, {0, 2}, {1, 2}};
    double focus[3] = {0};
    find_focus(recording, focus);
    *snapshot = (ncell_snapshot){recording->state->time, INFINITY, -INFINITY,
                                 .count = recording->heat_case->model.dim == 3 ? 3 : 1};
    for (int k = 0; k < snapshot->count; k++) {
        snapshot->slices[k] = (ncell_slice){{planes[k][0], planes[k][1]}, .level = focus[2 - k]};
        NCELL_TRY(draw(recording, &snapshot->slices[k], snapshot));
    }
    return NEARCELL_OK;
}

void ncell_free_snapshot(ncell_snapshot *snapshot) {
    for (int k = 0; k < snapshot->count; k++) {
        free(snapshot->slices[k].pixels);
    }
}
