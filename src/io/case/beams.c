// A case's beams, and the paths that they follow.
#include "io/case/case.h"

// A row is a position, after its time if it is `timed`.
static nearcell_status read_waypoint(int dim, ncell_node row, bool timed,
                                     nearcell_waypoint *waypoint) {
    const bool listed = ncell_is_a(row, YAML_SEQUENCE_NODE);
    if ((listed ? ncell_length_of(row) : 1) != dim + timed) {
        return NCELL_WRONG(row, "each row of this path must be [%s%.*s]; %s", timed ? "t, " : "",
                           3 * dim - 2, "x, y, z",
                           timed ? "for rows with no time, give the beam a speed"
                                 : "for rows with a time, leave out the speed");
    }
    for (int k = 0; k < dim + timed; k++) {
        NCELL_TRY(ncell_read_number(listed ? ncell_entry(row, k) : row, NCELL_FINITE,
                                    k < timed ? &waypoint->time : &waypoint->position[k - timed]));
    }
    return NEARCELL_OK;
}

static double distance(const double a[3], const double b[3]) {
    return hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

static nearcell_status read_path(int dim, ncell_node node, nearcell_beam *beam) {
    const ncell_node rows = ncell_child(node, "path");
    const int count = ncell_length_of(rows);
    if (node.document->steady) {
        return NCELL_WRONG(rows, "a path takes time, but a steady state has none; give a center");
    }
    if (!ncell_is_a(rows, YAML_SEQUENCE_NODE) || count < 2) {
        return NCELL_WRONG(rows, "a path is a list of two rows or more; a still beam has a center");
    }
    double speed = 0;
    double start = 0;
    NCELL_TRY(ncell_read_optional(ncell_child(node, "speed"), NCELL_POSITIVE, &speed));
    NCELL_TRY(ncell_read_optional(ncell_child(node, "start"), NCELL_FINITE, &start));
    nearcell_waypoint *path = ncell_hold(node.document, (size_t)count * sizeof *path, nullptr);
    if (!path) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    for (int k = 0; k < count; k++) {
        const ncell_node row = ncell_entry(rows, k);
        NCELL_TRY(read_waypoint(dim, row, speed == 0, &path[k]));
        if (speed > 0) {
            path[k].time =
                k ? path[k - 1].time + distance(path[k].position, path[k - 1].position) / speed
                  : start;
        }
        if (k && path[k].time < path[k - 1].time) {
            return NCELL_WRONG(row, "the times of a path must rise, but %g follows %g",
                               path[k].time, path[k - 1].time);
        }
    }
    beam->path = path;
    beam->waypoint_count = count;
    return NEARCELL_OK;
}

static nearcell_status read_center(int dim, ncell_node node, nearcell_value center[3]) {
    const bool listed = ncell_is_a(node, YAML_SEQUENCE_NODE);
    if ((listed ? ncell_length_of(node) : 1) != dim) {
        return NCELL_WRONG(node, "center must be [%.*s], each a number or a formula of t in quotes",
                           3 * dim - 2, "x, y, z");
    }
    for (int axis = 0; axis < dim; axis++) {
        const ncell_node entry = listed ? ncell_entry(node, axis) : node;
        NCELL_TRY(ncell_read_value(entry, NCELL_FINITE, &center[axis]));
        if (center[axis].function && !center[axis].ignores_position) {
            return NCELL_WRONG(entry, "center may depend on t, but not on x, y or z");
        }
    }
    return NEARCELL_OK;
}

static nearcell_status read_profile(nearcell_heat_model *model, ncell_node node,
                                    nearcell_beam *beam) {
    const ncell_node sigma = ncell_child(node, "sigma");
    const ncell_node radius = ncell_child(node, "radius");
    const ncell_node direction = ncell_child(node, "direction");
    if (!sigma.yaml == !radius.yaml) {
        return NCELL_WRONG(node, "a beam needs either a sigma, or a radius at 1/e^2 of its peak, "
                                 "which is 2 sigma");
    }
    NCELL_TRY(ncell_read_number(sigma.yaml ? sigma : radius, NCELL_POSITIVE, &beam->sigma));
    beam->sigma /= sigma.yaml ? 1 : 2;
    NCELL_TRY(direction.yaml ? ncell_read_position(model, direction, beam->direction)
                             : NEARCELL_OK);
    if (direction.yaml && distance(beam->direction, (double[3]){}) == 0) {
        return NCELL_WRONG(direction, "direction is zero, and so points nowhere");
    }
    return ncell_read_flag(ncell_child(node, "spills"), &beam->spills);
}

nearcell_status ncell_read_beam(nearcell_heat_model *model, ncell_node node,
                                const nearcell_beam **beam) {
    const ncell_node center = ncell_child(node, "center");
    const ncell_node speed = ncell_child(node, "speed");
    const ncell_node start = ncell_child(node, "start");
    NCELL_TRY(ncell_check_keys(node, "sigma radius direction spills path speed start center"));
    nearcell_beam *read = ncell_hold(node.document, sizeof *read, nullptr);
    if (!read) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    *beam = read;
    NCELL_TRY(read_profile(model, node, read));
    if (!center.yaml == !ncell_child(node, "path").yaml) {
        return NCELL_WRONG(node, "a beam needs either a path or a center");
    }
    if (center.yaml && speed.yaml) {
        return NCELL_WRONG(speed, "speed is for a path; a center moves by formulas of t");
    }
    if (start.yaml && !speed.yaml) {
        return NCELL_WRONG(start, "start is the time at which a path with a speed begins");
    }
    return center.yaml ? read_center(model->dim, center, read->center)
                       : read_path(model->dim, node, read);
}
