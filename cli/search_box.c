// The options --box, --periodic and --open.
#include "cli.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int parse_box(box_request *box) {
    const char *at = optarg;
    box->count = 0;
    do {
        char *end = nullptr;
        const double value = strtod(at, &end);
        if (end == at || !isfinite(value) || !strchr(", \t", *end) || box->count == 9) {
            return complain(EXIT_USAGE,
                            "--box is '%s'; it must be up to nine numbers, such as 10 or 10,10,25",
                            optarg);
        }
        box->numbers[box->count++] = value;
        at = end + strspn(end, " \t");
        at += *at == ',';
    } while (*at);
    return 0;
}

int parse_periodic(box_request *box) {
    memset(box->periodic, 0, sizeof box->periodic);
    box->has_periodic = false;
    for (const char *c = optarg; *c; c++) {
        const int axis = tolower((unsigned char)*c) - 'x';
        if (axis >= 0 && axis < 3) {
            box->has_periodic = box->periodic[axis] = true;
        } else if (*c != ',') {
            box->has_periodic = false;
            break;
        }
    }
    return box->has_periodic
               ? 0
               : complain(EXIT_USAGE, "--periodic is '%s'; it must name axes, such as xy or xyz",
                          optarg);
}

static nearcell_status make_box(const box_request *given, int dim, nearcell_box *box,
                                nearcell_error *error) {
    const bool lengths = given->count == 1 || given->count == dim;
    if (!lengths && given->count != dim * dim) {
        return fail(error, NEARCELL_BAD_ARGUMENT,
                    "--box has %d numbers, and the points are %dD; give one length, one for each "
                    "axis, or %d numbers for the cell vectors",
                    given->count, dim, dim * dim);
    }
    for (int axis = 0; axis < dim; axis++) {
        box->periodic[axis] = !given->has_periodic || given->periodic[axis];
        for (int k = 0; k < dim; k++) {
            box->vectors[axis][k] = !lengths    ? given->numbers[axis * dim + k]
                                    : k == axis ? given->numbers[axis % given->count]
                                                : 0;
        }
        if (lengths && box->periodic[axis] && box->vectors[axis][axis] <= 0) {
            return fail(error, NEARCELL_BAD_ARGUMENT,
                        "--box has a length of %g along %c; make it positive, or leave that axis "
                        "out of --periodic",
                        box->vectors[axis][axis], "xyz"[axis]);
        }
    }
    return NEARCELL_OK;
}

nearcell_status choose_box(const search_request *request, const nearcell_point_file *file,
                           nearcell_box *box, nearcell_error *error) {
    const box_request *given = &request->box;
    const int dim = file->points.dim;
    for (int axis = dim; axis < 3; axis++) {
        if (given->periodic[axis]) {
            return fail(error, NEARCELL_BAD_ARGUMENT, "--periodic names %c, but the points are %dD",
                        "xyz"[axis], dim);
        }
    }
    if (given->has_periodic && !given->count && !file->has_box) {
        return fail(error, NEARCELL_BAD_ARGUMENT, "--periodic needs --box, as %.400s has no box",
                    request->input);
    }
    *box = file->box;
    return given->count ? make_box(given, dim, box, error) : NEARCELL_OK;
}
