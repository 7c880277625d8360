// Lays a shape and its periodic images in a solid.
#include "heat/scene/scene.h"

#include <stdlib.h>

// Pieces are numbered in 16 bits.
#define MOST_PIECES INT16_MAX

// A shape that runs through a whole period is endless on that axis. A box is stretched, and so has
// no seam and needs no images there, which clears `period`. A cylinder is cut to one period.
static ncell_shape fit_to_period(ncell_shape shape, ncell_vector *period, double margin) {
    for (int axis = 0; axis < shape.dim; axis++) {
        const double length = period->at[axis];
        const bool box = shape.kind == NEARCELL_BOX;
        if (length > 0 && (box || fabs(shape.axis.at[axis]) == 1) &&
            fabs(shape.end.at[axis] - shape.start.at[axis]) >= length - NCELL_HAIR) {
            shape.start.at[axis] = box ? -margin : 0;
            shape.end.at[axis] = box ? length + margin : length;
            shape = ncell_make_shape(shape.kind, shape.dim, shape.start, shape.end, shape.radius);
            period->at[axis] = box ? 0 : length;
        }
    }
    return shape;
}

nearcell_status ncell_lay_piece(const ncell_scene *scene, ncell_solid *solid, ncell_piece piece,
                                double margin) {
    ncell_vector period = solid->period;
    const ncell_shape shape = fit_to_period(piece.shape, &period, margin);
    const ncell_vector room = {{margin, margin, margin}};
    const ncell_shifts shifts =
        ncell_shifts_between(period, ncell_times(-1, ncell_plus(room, shape.bounds.high)),
                             ncell_minus(ncell_plus(period, room), shape.bounds.low));
    if (!(solid->count + shifts.count <= MOST_PIECES)) {
        return NCELL_REFUSE(scene->error, ncell_body_title(scene->model, piece.body),
                            " takes the shapes and their periodic images past %d; make it "
                            "smaller, or the period longer",
                            MOST_PIECES);
    }
    const size_t count = (size_t)solid->count + (size_t)shifts.count;
    ncell_piece *grown = realloc(solid->pieces, (count + 1) * sizeof *grown);
    if (!grown) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    solid->pieces = grown;
    for (int k = 0; k < shifts.count; k++) {
        piece.shape = ncell_move_shape(shape, ncell_shift_at(&shifts, k));
        solid->pieces[solid->count++] = piece;
    }
    return NEARCELL_OK;
}

double ncell_depth_in_images(const ncell_shape *shape, ncell_vector period, ncell_vector position) {
    for (int axis = 0; axis < 3; axis++) {
        if (period.at[axis] > 0) {
            const double middle = (shape->bounds.low.at[axis] + shape->bounds.high.at[axis]) / 2;
            position.at[axis] = middle + remainder(position.at[axis] - middle, period.at[axis]);
        }
    }
    return ncell_shape_depth(shape, position);
}
