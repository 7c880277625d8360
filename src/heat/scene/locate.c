// Looks particles up by their lattice cells.
#include "base/util.h"
#include "heat/scene/scene.h"

// The first slot in a cell with this id or a later one.
static int64_t first_cell(const nearcell_cells *cells, uint64_t id) {
    int64_t first = 0;
    for (int64_t count = cells->cell_count; count > 0;) {
        const int64_t half = count / 2;
        const bool after = cells->cell_id[first + half] < id;
        first += after ? half + 1 : 0;
        count = after ? count - half - 1 : half;
    }
    return first;
}

static void visit_shifted(const ncell_scene *scene, ncell_vector position, ncell_vector shift,
                          double radius, ncell_image_visitor *visitor, void *context) {
    const nearcell_grid *grid = &scene->grid;
    const nearcell_cells *cells = &scene->cells;
    int64_t low[3];
    int64_t high[3];
    for (int axis = 0; axis < 3; axis++) {
        const double cell = position.at[axis] - shift.at[axis] - grid->origin[axis];
        const double last = (double)(grid->dims[axis] - 1);
        low[axis] = (int64_t)ncell_least(ncell_most(cell - radius, 0), last);
        high[axis] = (int64_t)ncell_least(ncell_most(cell + radius, 0), last);
    }
    for (int64_t z = low[2]; z <= high[2]; z++) {
        for (int64_t y = low[1]; y <= high[1]; y++) {
            const int64_t line = grid->dims[0] * (y + grid->dims[1] * z);
            for (int64_t cell = first_cell(cells, (uint64_t)(line + low[0]));
                 cell < cells->cell_count && cells->cell_id[cell] <= (uint64_t)(line + high[0]);
                 cell++) {
                for (int32_t slot = cells->cell_start[cell]; slot < cells->cell_start[cell + 1];
                     slot++) {
                    visitor(context, (ncell_image){slot, shift});
                }
            }
        }
    }
}

void ncell_visit_near(const ncell_scene *scene, ncell_vector position, double radius,
                      ncell_image_visitor *visitor, void *context) {
    const ncell_vector period = scene->lattice.period;
    const ncell_vector room = {{radius, radius, radius}};
    const ncell_shifts shifts = ncell_shifts_between(
        period, ncell_minus(ncell_minus(position, room), period), ncell_plus(position, room));
    for (int k = 0; k < shifts.count; k++) {
        visit_shifted(scene, position, ncell_shift_at(&shifts, k), radius, visitor, context);
    }
}

typedef struct hunt {
    const ncell_scene *scene;
    ncell_vector position;
    int body;
    ncell_image best;
    double distance;
    ncell_vector place; // of the best
} hunt;

static bool is_visible(const hunt *h, ncell_vector particle) {
    const ncell_solid *solid = &h->scene->solid;
    const ncell_vector path = ncell_minus(particle, h->position);
    const double skipped = ncell_piece_at(solid, h->position) ? 0 : NCELL_GRACE;
    const double length = ncell_length(path);
    return length <= skipped ||
           (length < 4 &&
            ncell_trace(solid, ncell_along(h->position, skipped / length, path), particle) > 0);
}

// Images are visited in an order that depends on where the seam is, so that must not settle a tie.
static bool wins_tie(const hunt *h, ncell_vector position) {
    int axis = 2;
    while (axis > 0 && position.at[axis] == h->place.at[axis]) {
        axis--;
    }
    return ncell_repeats(h->scene->lattice.period) && h->best.slot >= 0 &&
           position.at[axis] < h->place.at[axis];
}

static void compare(void *context, ncell_image image) {
    hunt *h = context;
    const int body = h->scene->particles.body[image.slot];
    ncell_vector position = ncell_position_of(&h->scene->particles, image);
    if (ncell_is_filled(h->scene, body)) {
        position = ncell_site(h->scene->lattice.dim, position);
    }
    const double distance = ncell_length(ncell_minus(position, h->position));
    if ((h->body < 0 || body == h->body) &&
        (distance < h->distance || (distance == h->distance && wins_tie(h, position))) &&
        (!ncell_is_filled(h->scene, body) ||
         is_visible(h, ncell_position_of(&h->scene->particles, image)))) {
        h->best = image;
        h->distance = distance;
        h->place = position;
    }
}

ncell_image ncell_nearest(const ncell_scene *scene, ncell_vector position, int body,
                          double radius) {
    hunt h = {scene, position, body, .best.slot = -1, .distance = radius};
    // No centre of a cell is nearer than that of the position's own.
    ncell_visit_near(scene, position, 0, compare, &h);
    if (h.best.slot >= 0 && !scene->has_clouds) {
        return h.best;
    }
    for (double looked = 0; looked < h.distance;) {
        looked = ncell_least(2 * looked + 1, h.distance);
        ncell_visit_near(scene, position, looked, compare, &h);
    }
    return h.best;
}
