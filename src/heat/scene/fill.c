// Fills shapes with particles: one at the centre of each cell of the lattice that is inside.
#include "base/memory.h"
#include "base/parallel.h"
#include "base/util.h"
#include "heat/geometry/mesh.h"
#include "heat/scene/scene.h"

#include <stdlib.h>

typedef struct cell_span {
    int64_t first, last;
} cell_span;

static cell_span in_range(double period, double first, double last) {
    return period > 0
               ? (cell_span){(int64_t)ncell_most(first, 0), (int64_t)ncell_least(last, period - 1)}
               : (cell_span){(int64_t)first, (int64_t)last};
}

// The next cells of a row, from `centre` on, that may hold some of a shape. False if there are
// none.
static bool next_run(const ncell_shape *shape, ncell_vector centre, double margin, cell_span *run) {
    if (shape->mesh) {
        const ncell_vector own = ncell_minus(centre, shape->start);
        const int64_t cell[3] = {(int64_t)floor(own.at[0]), (int64_t)floor(own.at[1]),
                                 (int64_t)floor(own.at[2])};
        if (!ncell_mesh_run(shape->mesh, cell, &run->first, &run->last)) {
            return false;
        }
        run->first += (int64_t)shape->start.at[0];
        run->last += (int64_t)shape->start.at[0];
        return true;
    }
    const double from = floor(centre.at[0]);
    centre.at[0] = 0.5;
    const ncell_interval line =
        ncell_shape_clip(shape, centre, ncell_axis_vector(0, 1), margin + NCELL_HAIR);
    if (!(line.low < line.high) || floor(line.high) < from) {
        return false;
    }
    *run = (cell_span){(int64_t)ceil(line.low), (int64_t)floor(line.high)};
    return true;
}

static cell_span span_of(const ncell_shape *shape, ncell_vector period, double margin, int axis) {
    return axis < shape->dim ? in_range(period.at[axis], floor(shape->bounds.low.at[axis] - margin),
                                        floor(shape->bounds.high.at[axis] + margin))
                             : (cell_span){0, 0};
}

static ncell_vector start_of(const ncell_shape *shape, double margin, int64_t y, int64_t z) {
    const double x = floor(shape->bounds.low.at[0] - margin) - 2;
    return ncell_site(shape->dim, (ncell_vector){{x, (double)y, (double)z}});
}

// Along a line, visits the cells whose centres are in a shape that has grown by `margin`, and a few
// more. For a mesh, these are all the cells that it reaches into.
static void visit_line(const ncell_shape *shape, ncell_vector period, double margin,
                       ncell_vector centre, ncell_cell_visitor *visitor, void *context) {
    for (cell_span run; next_run(shape, centre, margin, &run);
         centre.at[0] = (double)run.last + 1.5) {
        const cell_span span = in_range(period.at[0], (double)run.first, (double)run.last);
        for (int64_t x = span.first; x <= span.last; x++) {
            centre.at[0] = (double)x + 0.5;
            visitor(context, centre);
        }
    }
}

static int64_t length_of(cell_span span) { return ncell_max(span.last + 1 - span.first, 0); }

int64_t ncell_count_lines(const ncell_scene *scene, int piece) {
    const ncell_piece *p = &scene->solid.pieces[piece];
    return p->conductivity > 0 ? length_of(span_of(&p->shape, scene->lattice.period, 0, 1)) *
                                     length_of(span_of(&p->shape, scene->lattice.period, 0, 2))
                               : 0;
}

ncell_vector ncell_line_start(const ncell_scene *scene, int piece, int64_t line) {
    const ncell_shape *shape = &scene->solid.pieces[piece].shape;
    const cell_span rows = span_of(shape, scene->lattice.period, 0, 1);
    const int64_t width = ncell_max(length_of(rows), 1);
    return start_of(shape, 0, rows.first + line % width,
                    span_of(shape, scene->lattice.period, 0, 2).first + line / width);
}

typedef struct filling {
    const ncell_solid *solid;
    const ncell_piece *piece;
    ncell_cell_visitor *visitor;
    void *context;
    int64_t count;
} filling;

static void fill_cell(void *context, ncell_vector centre) {
    filling *f = context;
    if (ncell_piece_at(f->solid, centre) == f->piece) {
        if (f->visitor) {
            f->visitor(f->context, centre);
        }
        f->count++;
    }
}

int64_t ncell_fill_line(const ncell_scene *scene, int piece, int64_t line,
                        ncell_cell_visitor *visitor, void *context) {
    filling f = {&scene->solid, &scene->solid.pieces[piece], visitor, context, 0};
    visit_line(&f.piece->shape, scene->lattice.period, 0, ncell_line_start(scene, piece, line),
               fill_cell, &f);
    return f.count;
}

static void place(void *room, ncell_vector centre) { *(*(ncell_vector **)room)++ = centre; }

int64_t ncell_fill_body(const ncell_scene *scene, int body, ncell_vector *room) {
    const ncell_part *part = &scene->parts[body];
    const nearcell_team *team = scene->model->team;
    int64_t count = 0;
    for (int piece = part->first_piece; piece < part->first_piece + part->pieces; piece++) {
        const int64_t lines = ncell_count_lines(scene, piece);
        for (int64_t line = ncell_rank(team); line < lines; line += ncell_ranks(team)) {
            count += ncell_fill_line(scene, piece, line, room ? place : nullptr, &room);
        }
    }
    return count;
}

typedef struct fitting {
    ncell_scene *scene;
    const ncell_piece *piece;
    ncell_vector *moment; // of each particle's volume, about the centre of its cell
    double lost;          // volume with no particle near
} fitting;

// The body's particles around a cell, out to some reach.
constexpr int HEIR_REACH = 2;
constexpr int MOST_HEIRS = 125;
typedef struct heirs {
    const ncell_particles *particles;
    int body;
    int reach;
    int count;
    int32_t slots[MOST_HEIRS];
    ncell_vector positions[MOST_HEIRS]; // of their images
} heirs;

static void add_heir(void *context, ncell_image image) {
    heirs *h = context;
    if (h->particles->body[image.slot] == h->body) {
        h->positions[h->count] = ncell_position_of(h->particles, image);
        h->slots[h->count++] = image.slot;
    }
}

// To the nearest heirs with no void in the way. Equally near ones share alike, which keeps a body's
// symmetries. False if there is none.
static bool bequeath(fitting *f, const heirs *h, ncell_vector position, double volume) {
    const ncell_particles *particles = h->particles;
    const ncell_solid *solid = &f->scene->solid;
    double squares[MOST_HEIRS];
    for (int k = 0; k < h->count; k++) {
        const ncell_vector offset = ncell_minus(position, h->positions[k]);
        squares[k] = ncell_dot(offset, offset);
    }
    double least = 0;
    int ties = 0;
    while (!ties && least < INFINITY) { // the nearest first, since tracing is dear
        least = INFINITY;
        for (int k = 0; k < h->count; k++) {
            least = ncell_least(squares[k], least);
        }
        for (int k = 0; k < h->count; k++) {
            if (squares[k] == least) {
                const bool seen =
                    solid->convex || ncell_trace(solid, position, h->positions[k]) > 0;
                squares[k] = seen ? least : NAN;
                ties += seen;
            }
        }
    }
    for (int k = 0; k < h->count; k++) {
        if (squares[k] == least) {
            const int32_t slot = h->slots[k];
            particles->volume[slot] += volume / ties;
            f->moment[slot] =
                ncell_along(f->moment[slot], volume / ties, ncell_minus(position, h->positions[k]));
        }
    }
    return ties > 0;
}

static void widen(const fitting *f, ncell_vector centre, heirs *h) {
    h->count = 0;
    ncell_visit_near(f->scene, centre, ++h->reach, add_heir, h);
}

static void hand_over(fitting *f, ncell_vector centre, heirs *h, ncell_vector middle,
                      double volume) {
    bool left = !bequeath(f, h, middle, volume);
    while (left && h->reach < HEIR_REACH) {
        widen(f, centre, h);
        left = !bequeath(f, h, middle, volume);
    }
    f->lost += left && ncell_owns(&f->scene->territory, centre) ? volume : 0;
}

// Sets the middle of a brick, and returns its volume.
static double brick_at(const ncell_cuts *cuts, int brick, ncell_vector *middle) {
    double volume = 1;
    for (int axis = 0; axis < 3; brick /= cuts->bricks[axis++]) {
        const double *at = &cuts->at[axis][brick % cuts->bricks[axis]];
        middle->at[axis] = (at[0] + at[1]) / 2;
        volume *= at[1] - at[0];
    }
    return volume;
}

// The errors of whole bricks would add up along a flat, slanted face. So each column of bricks is
// measured along its middle line, which is exact for a plane.
static void fit_columns(fitting *f, ncell_vector centre, const ncell_cuts *cuts, heirs *h) {
    const int axis = cuts->across;
    const double *at = cuts->at[axis];
    ncell_cuts columns = *cuts;
    columns.bricks[axis] = 1;
    columns.at[axis][1] = at[0] + 1;
    for (int column = 0; column < columns.bricks[0] * columns.bricks[1] * columns.bricks[2];
         column++) {
        ncell_segment line = {.step = ncell_axis_vector(axis, 1)};
        const double area = brick_at(&columns, column, &line.from);
        line.from.at[axis] = at[0];
        for (double t = 0; t < 1;) {
            const ncell_leg leg = ncell_next_leg(&f->scene->solid, line, t);
            for (int k = 0; leg.piece == f->piece && k < cuts->bricks[axis]; k++) {
                const double low = ncell_most(t, at[k] - at[0]);
                const double high = ncell_least(leg.end, at[k + 1] - at[0]);
                if (low < high) {
                    hand_over(f, centre, h, ncell_along(line.from, (low + high) / 2, line.step),
                              area * (high - low));
                }
            }
            t = leg.end;
        }
    }
}

static void fit_cell(void *context, ncell_vector centre) {
    fitting *f = context;
    const ncell_solid *solid = &f->scene->solid;
    ncell_cuts cuts;
    if (!ncell_borders(&f->scene->territory, centre, HEIR_REACH) ||
        !ncell_cut_cell(solid, centre, 1, &cuts)) {
        return;
    }
    heirs h = {&f->scene->particles, f->piece->body, .reach = -1};
    if (ncell_piece_at(solid, centre) == f->piece) {
        widen(f, centre, &h);
        f->scene->particles.volume[h.slots[0]] -= 1;
    }
    h.reach = 0;
    if (cuts.across >= 0) {
        fit_columns(f, centre, &cuts, &h);
        return;
    }
    for (int brick = 0; brick < cuts.bricks[0] * cuts.bricks[1] * cuts.bricks[2]; brick++) {
        ncell_vector middle;
        const double volume = brick_at(&cuts, brick, &middle);
        if (ncell_piece_at(solid, middle) == f->piece) {
            hand_over(f, centre, &h, middle, volume);
        }
    }
}

// Cells hand volume to their neighbours, so threads take slabs that are not side by side: every
// other one, then the rest, and then the last, which may meet the first across a seam.
constexpr int SLAB = 2 * HEIR_REACH + 2;
constexpr int MOST_SLABS = 512;

typedef struct slabs {
    fitting fitting;
    cell_span layers;
    int count, first;
    double lost[MOST_SLABS];
} slabs;

static nearcell_status fit_slab(void *context, ncell_task task) {
    slabs *s = context;
    const int slab = s->first + 2 * task.number;
    const int64_t height = s->layers.last + 1 - s->layers.first;
    const cell_span layers = {s->layers.first + height * slab / s->count,
                              s->layers.first + height * (slab + 1) / s->count - 1};
    fitting f = s->fitting;
    f.lost = 0;
    const ncell_shape *shape = &f.piece->shape;
    const cell_span rows = span_of(shape, f.scene->lattice.period, 1, 1);
    for (int64_t z = layers.first; z <= layers.last; z++) {
        for (int64_t y = rows.first; y <= rows.last; y++) {
            const ncell_vector start = start_of(shape, 1, y, z);
            if (ncell_borders_on(&f.scene->territory, 1, start.at[1], HEIR_REACH) &&
                ncell_borders_on(&f.scene->territory, 2, start.at[2], HEIR_REACH)) {
                visit_line(shape, f.scene->lattice.period, 1, start, fit_cell, &f);
            }
        }
    }
    s->lost[slab] = f.lost;
    return NEARCELL_OK;
}

static void fit_piece(fitting *f) {
    slabs s = {.fitting = *f, .layers = span_of(&f->piece->shape, f->scene->lattice.period, 1, 2)};
    s.count = (int)ncell_clamp((s.layers.last + 1 - s.layers.first) / SLAB, 1, MOST_SLABS);
    for (int turn = 0; turn < 3; turn++) {
        s.first = turn < 2 ? turn : s.count - 1;
        const int tasks = turn < 2 ? (s.count - turn) / 2 : 1;
        if (tasks) {
            ncell_parallel_for(ncell_threads_for(f->scene->solid.threads, tasks, 1), tasks, tasks,
                               fit_slab, &s);
        }
    }
    for (int slab = 0; slab < s.count; slab++) {
        f->lost += s.lost[slab];
    }
}

static void move_to_centroid(ncell_scene *scene, int32_t slot, ncell_vector moment) {
    const double farthest = 0.49; // so that it stays in its cell
    ncell_particles *particles = &scene->particles;
    ncell_vector centroid = particles->position[slot];
    for (int axis = 0; axis < 3; axis++) {
        const double shift = moment.at[axis] / particles->volume[slot];
        centroid.at[axis] += ncell_snap(ncell_most(ncell_least(shift, farthest), -farthest));
    }
    const ncell_piece *piece = ncell_piece_at(&scene->solid, centroid);
    if (piece && piece->body == particles->body[slot]) {
        const ncell_vector shift = ncell_minus(centroid, particles->position[slot]);
        scene->bent += (shift.at[0] != 0) + (shift.at[1] != 0) + (shift.at[2] != 0) > 1;
        particles->position[slot] = centroid;
    }
}

nearcell_status ncell_fit_to_surfaces(ncell_scene *scene) {
    const double most_lost = 0.01;
    const double least_volume = 0x1p-6; // for a particle on a tip too sharp for the bricks
    ncell_particles *particles = &scene->particles;
    fitting f = {.scene = scene, .moment = calloc((size_t)particles->count + 1, sizeof *f.moment)};
    nearcell_status status = f.moment ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
    for (int k = 0; k < scene->solid.count && status == NEARCELL_OK; k++) {
        f.piece = &scene->solid.pieces[k];
        f.lost = k == scene->parts[f.piece->body].first_piece ? 0 : f.lost;
        if (f.piece->conductivity > 0) {
            fit_piece(&f);
        }
        double lost = f.lost;
        status = ncell_meet_and_sum(scene->model->team, &lost, 1, scene->error);
        const double share = lost / (lost + (double)scene->parts[f.piece->body].total);
        if (status == NEARCELL_OK && lost > 0 && share > most_lost) {
            scene->finer = 1;
            status = NCELL_REFUSE(scene->error, ncell_body_title(scene->model, f.piece->body),
                                  ": %.2g%% of it is too thin for particles at a spacing of %g",
                                  100 * share, scene->lattice.spacing);
        }
    }
    for (int32_t slot = 0; slot < particles->count && status == NEARCELL_OK; slot++) {
        if (ncell_dot(f.moment[slot], f.moment[slot]) > 0) {
            move_to_centroid(scene, slot, f.moment[slot]);
        }
        if (particles->volume[slot] <= 0) {
            particles->volume[slot] = least_volume;
        }
    }
    free(f.moment);
    NCELL_TRY(status);
    // Only the rank's own particles have had all that is theirs.
    NCELL_TRY(ncell_refresh_window(scene, particles->volume, sizeof *particles->volume));
    return ncell_refresh_window(scene, particles->position, sizeof *particles->position);
}
