// What becomes of the box that a file declares, whatever its format.
#include "io/reader.h"

#include <math.h>

static nearcell_status refuse_periodic(const ncell_reader *reader, int64_t line) {
    return NCELL_MALFORMED(reader, line,
                           "the file declares a periodic box, and only open boundaries can be used "
                           "here; pairs across the box's faces would be missed (remove the box "
                           "from the file to go on without it)");
}

nearcell_status ncell_unread_box(const ncell_reader *reader, int64_t line, const char *cause) {
    if (reader->options.box == NEARCELL_BOX_IGNORE) {
        return NEARCELL_OK;
    }
    return reader->options.box != NEARCELL_BOX_READ
               ? refuse_periodic(reader, line)
               : NCELL_MALFORMED(reader, line,
                                 "the file declares a periodic box, but %s; give the box with "
                                 "--box, or search without it with --open",
                                 cause);
}

bool ncell_leans_on_coordinates(const ncell_reader *reader, const ncell_file_box *declared,
                                int from) {
    bool leans = false;
    for (int k = 0; k < reader->dim; k++) {
        const int axis = declared->axes[k];
        if (axis == from) {
            return false;
        }
        leans = leans || (axis >= 0 && declared->box.vectors[from][axis] != 0);
    }
    return leans;
}

// Only the plain cases, so that the message can name the line. The search finds the others.
static bool is_singular(const nearcell_box *box) {
    double gram[3][3];
    for (int k = 0; k < 9; k++) {
        const double *a = box->vectors[k / 3];
        const double *b = box->vectors[k % 3];
        const double lengths[2] = {hypot(hypot(a[0], a[1]), a[2]), hypot(hypot(b[0], b[1]), b[2])};
        const bool used = box->periodic[k / 3] && box->periodic[k % 3];
        if (used && lengths[0] == 0) {
            return true;
        }
        gram[k / 3][k % 3] = !used && k / 3 == k % 3;
        for (int axis = 0; used && lengths[1] > 0 && axis < 3; axis++) {
            gram[k / 3][k % 3] += a[axis] / lengths[0] * (b[axis] / lengths[1]);
        }
    }
    double determinant = 0;
    for (int k = 0; k < 3; k++) {
        determinant += gram[0][k] * (gram[1][(k + 1) % 3] * gram[2][(k + 2) % 3] -
                                     gram[1][(k + 2) % 3] * gram[2][(k + 1) % 3]);
    }
    return determinant <= 0;
}

nearcell_status ncell_set_box(ncell_reader *reader, const ncell_file_box *declared) {
    const bool *flags = declared->box.periodic;
    const bool *chosen = reader->options.periodic;
    const bool periodic = flags[0] || flags[1] || flags[2];
    if (reader->options.box != NEARCELL_BOX_READ) {
        return periodic ? ncell_unread_box(reader, declared->line, "") : NEARCELL_OK;
    }
    for (int k = 0; k < reader->dim; k++) {
        if (declared->axes[k] < 0) {
            return periodic ? ncell_unread_box(reader, declared->line,
                                               "the chosen columns are not its positions")
                            : NEARCELL_OK;
        }
    }
    // Leaving an axis out projects the points, and its images must then fall on each other.
    for (int axis = 0; !chosen && axis < 3; axis++) {
        if (flags[axis] && ncell_leans_on_coordinates(reader, declared, axis)) {
            return ncell_unread_box(reader, declared->line,
                                    "an axis that is left out is periodic and tilted");
        }
    }
    for (int k = 0; k < reader->dim; k++) {
        reader->box.periodic[k] = chosen ? chosen[k] : flags[declared->axes[k]];
        for (int axis = 0; axis < reader->dim; axis++) {
            reader->box.vectors[k][axis] =
                declared->box.vectors[declared->axes[k]][declared->axes[axis]];
        }
    }
    reader->has_box = true;
    return is_singular(&reader->box)
               ? ncell_unread_box(reader, declared->line,
                                  "its periodic vectors are zero or not independent")
               : NEARCELL_OK;
}
