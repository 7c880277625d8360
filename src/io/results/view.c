// The surface in 3D: each particle is a cube, drawn into a buffer of depths and then lit.
#include "base/util.h"
#include "io/results/results.h"

#include <math.h>
#include <stdlib.h>

// A coarse model needs few pixels, and its run is too short to hide the cost of many.
constexpr int PIXELS_A_SPACING = 7;
constexpr int MOST_PIXELS = 900;

// Which cells of the lattice have a particle, with a margin. It spares drawing those that are
// hidden.
typedef struct occupancy {
    double corner[3], per_metre;
    int64_t sizes[3];
    ptrdiff_t steps[3]; // to the neighbours in front
    bool *filled;       // NULL for a model that is mostly void
} occupancy;

typedef struct camera {
    double axes[3][3]; // to the right, upward and away
    double middle[3];  // of the model
    double pixel;      // its width
    ncell_picture *picture;
    occupancy cells;
} camera;

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// Half the width of a box along a direction.
static double half_span(const double direction[3], const double sizes[3]) {
    return dot((double[]){fabs(direction[0]), fabs(direction[1]), fabs(direction[2])}, sizes) / 2;
}

// How far past its centre the line of sight enters a cube, or NaN if it misses.
static double entry(const camera *c, double right, double up, double half) {
    double in = -INFINITY;
    double out = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        const double pace = 1 / c->axes[2][axis];
        const double middle = -(right * c->axes[0][axis] + up * c->axes[1][axis]) * pace;
        const double room = half * fabs(pace);
        in = middle - room > in ? middle - room : in;
        out = middle + room < out ? middle + room : out;
    }
    return in <= out ? in : NAN;
}

// NULL for a particle that is off the lattice.
static bool *cell_of(const occupancy *o, const ncell_particle *particle) {
    int64_t cell = 0;
    for (int axis = 2; axis >= 0; axis--) {
        const double at = (particle->position[axis] - o->corner[axis]) * o->per_metre + 1e-4;
        const int64_t index = (int64_t)at;
        if (!o->filled || index < 1 || index > o->sizes[axis] - 2 || at - (double)index > 2e-4) {
            return nullptr;
        }
        cell = cell * o->sizes[axis] + index;
    }
    return o->filled + cell;
}

static void occupy(void *context, const ncell_particle *particle) {
    bool *cell = cell_of(context, particle);
    if (cell) {
        *cell = true;
    }
}

static void enclose(void *context, const ncell_particle *particle) {
    double (*ends)[3] = context;
    for (int axis = 0; axis < 3; axis++) {
        const double at = particle->position[axis];
        ends[0][axis] = at < ends[0][axis] ? at : ends[0][axis];
        ends[1][axis] = at > ends[1][axis] ? at : ends[1][axis];
    }
}

// Of this rank's particles.
static occupancy find_occupancy(const ncell_recording *recording, const int sides[3]) {
    const nearcell_heat_state *state = recording->state;
    occupancy o = {.per_metre = 1 / state->spacing};
    nearcell_heat_read(recording->heat, NEARCELL_POSITION, 0, state->own_count > 0, o.corner,
                       nullptr);
    double ends[2][3];
    memcpy(ends[0], o.corner, sizeof o.corner);
    memcpy(ends[1], o.corner, sizeof o.corner);
    ncell_for_particles(recording, enclose, ends);
    double cells = 1;
    for (int axis = 0; axis < 3; axis++) {
        o.corner[axis] -= ceil((o.corner[axis] - ends[0][axis]) * o.per_metre + 1) * state->spacing;
        o.sizes[axis] = (int64_t)((ends[1][axis] - o.corner[axis]) * o.per_metre) + 3;
        o.steps[axis] = sides[axis] * (ptrdiff_t)cells;
        cells *= (double)o.sizes[axis];
    }
    o.filled = cells < 16 * (double)state->own_count ? calloc((size_t)cells, 1) : nullptr;
    if (o.filled) {
        ncell_for_particles(recording, occupy, &o);
    }
    return o;
}

static void paint(void *context, const ncell_particle *particle) {
    const camera *c = context;
    const bool *cell = cell_of(&c->cells, particle);
    if (cell && cell[c->cells.steps[0]] && cell[c->cells.steps[1]] && cell[c->cells.steps[2]]) {
        return;
    }
    const int *size = c->picture->size;
    // In pixels, and never so small that it falls between them.
    const double width = fmax(1.001 * particle->width / c->pixel, 1.1);
    double offset[3];
    for (int axis = 0; axis < 3; axis++) {
        offset[axis] = (particle->position[axis] - c->middle[axis]) / c->pixel;
    }
    double at[2];
    int low[2];
    int high[2];
    for (int k = 0; k < 2; k++) {
        const double reach = half_span(c->axes[k], (double[]){width, width, width});
        at[k] = dot(offset, c->axes[k]) + (size[k] - 1) / 2.0;
        low[k] = (int)ncell_clamp((int64_t)(at[k] - reach + 1), 0, size[k]);
        high[k] = (int)ncell_clamp((int64_t)(at[k] + reach), -1, size[k] - 1);
    }
    const double depth = dot(offset, c->axes[2]);
    for (int y = low[1]; y <= high[1]; y++) {
        for (int x = low[0]; x <= high[0]; x++) {
            ncell_pixel *pixel = &c->picture->pixels[y * size[0] + x];
            if (depth - 0.87 * width < pixel->distance) {
                const double distance = depth + entry(c, x - at[0], y - at[1], width / 2);
                ncell_show(c->picture, pixel, particle, (float)distance);
            }
        }
    }
}

// Outside the picture there is nothing.
static double depth_at(const ncell_picture *picture, int x, int y) {
    const bool inside = x >= 0 && y >= 0 && x < picture->size[0] && y < picture->size[1];
    return inside ? picture->pixels[y * picture->size[0] + x].distance : INFINITY;
}

// Of the depth, from the side on which it is gentler: the other may be past an edge.
static double slope_at(const ncell_picture *picture, int x, int y, int dx, int dy) {
    const double here = depth_at(picture, x, y);
    const double ahead = depth_at(picture, x + dx, y + dy) - here;
    const double behind = here - depth_at(picture, x - dx, y - dy);
    const double slope = fabs(ahead) < fabs(behind) ? ahead : behind;
    return isfinite(slope) ? slope : 0;
}

// The lamp is over the viewer's left shoulder. What lies just behind an edge is darkened, which
// tells one fin from the next.
static void light_up(const ncell_picture *picture, double step) {
    static const double lamp[3] = {-0.36, 0.66, 0.66};
    for (int y = 0; y < picture->size[1]; y++) {
        for (int x = 0; x < picture->size[0]; x++) {
            ncell_pixel *pixel = &picture->pixels[y * picture->size[0] + x];
            if (isinf(pixel->distance)) {
                continue;
            }
            const double normal[3] = {slope_at(picture, x, y, 1, 0), slope_at(picture, x, y, 0, 1),
                                      1};
            const double facing = dot(normal, lamp) / sqrt(dot(normal, normal));
            int hidden = 0;
            for (int k = 0; k < 4; k++) {
                const int side = k % 2 * 2 - 1;
                hidden |= depth_at(picture, x + side * (k < 2), y + side * (k >= 2)) <
                          pixel->distance - step;
            }
            pixel->light = (uint8_t)((74 + 48 * (facing > 0 ? facing : 0)) * (hidden ? 0.7 : 1));
        }
    }
}

nearcell_status ncell_draw_view(const ncell_recording *recording, const double focus[3],
                                ncell_view *view) {
    const nearcell_heat_state *state = recording->state;
    camera c = {.picture = &view->picture};
    double sizes[3];
    for (int axis = 0; axis < 3; axis++) {
        c.middle[axis] = (state->low[axis] + state->high[axis]) / 2;
        sizes[axis] = state->high[axis] - state->low[axis];
        view->sides[axis] = axis == 2 || focus[axis] > c.middle[axis] + state->spacing ? 1 : -1;
    }
    // From 30 degrees up, and more along y than x, so that no two edges of a box line up.
    const double x = -0.6 * view->sides[0];
    const double y = -0.8 * view->sides[1];
    const double level = sqrt(0.75);
    memcpy(c.axes, (double[3][3]){{y, -x, 0}, {x / 2, y / 2, level}, {x * level, y * level, -0.5}},
           sizeof c.axes);
    const double spans[2] = {2 * half_span(c.axes[0], sizes), 2 * half_span(c.axes[1], sizes)};
    c.pixel = fmax(state->spacing / PIXELS_A_SPACING, fmax(spans[0], spans[1]) / MOST_PIXELS);
    for (int k = 0; k < 2; k++) {
        view->picture.size[k] = (int)(spans[k] / c.pixel) + 3;
    }
    NCELL_TRY(ncell_blank_picture(recording, &view->picture));
    c.cells = find_occupancy(recording, view->sides);
    ncell_for_particles(recording, paint, &c);
    free(c.cells.filled);
    NCELL_TRY(ncell_merge_pictures(recording, &view->picture));
    light_up(&view->picture, fmax(2 * state->spacing / c.pixel, 4));
    return NEARCELL_OK;
}
