// Checks a question on the host, and words what the device finds wrong with it.
#include "cuda/question.h"

extern "C" {
#include "search/set.h"
}

namespace ncell {
namespace {

// What is asked for that only the CPU has, or NULL.
const char *unsupported_in(const nearcell_options &o) {
    return o.nearest                                              ? "the k nearest"
           : o.index                                              ? "an index; give targets"
           : o.labels.radii || o.target_labels.radii || o.rule    ? "per-point radii"
           : o.labels.types || o.target_labels.types || o.cutoffs ? "cutoffs by type"
                                                                  : nullptr;
}

nearcell_status check_set(queue &q, const point_set &set, nearcell_error *error) {
    const nearcell_points &points = set.points;
    NCELL_TRY(ncell_check_points(&points, error));
    const size_t size = ncell_real_size(points.precision);
    if (points.count > 1 && points.stride % (ptrdiff_t)size) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "points.stride is %td; on the GPU it must be a multiple of %zu",
                          points.stride, size);
    }
    for (int axis = 0; points.count && axis < points.dim; axis++) {
        NCELL_TRY(check_array(q, points.axis[axis], size, "the points", error));
    }
    return check_array(q, points.count ? set.batch : nullptr, sizeof *set.batch, "the batch",
                       error);
}

nearcell_status pose_boxes(queue &q, const nearcell_cuda_question &given, question *posed,
                           nearcell_error *error) {
    const nearcell_options &o = given.options;
    if (o.systems < 0) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "options.systems is %d", o.systems);
    }
    if (!given.boxes && (given.periodic != nullptr || (o.boxes && o.systems > 1))) {
        return NCELL_FAIL(
            error, NEARCELL_BAD_ARGUMENT,
            "on the GPU, a box for each system goes in question.boxes, on the device, "
            "and question.periodic goes with that");
    }
    posed->last_system = o.systems ? o.systems - 1 : INT32_MAX;
    posed->spaces = given.boxes ? most(o.systems, 1) : 1;
    posed->device_boxes = given.boxes;
    posed->periodic = given.periodic;
    NCELL_TRY(
        check_array(q, given.boxes, ncell_real_size(given.points.precision), "the boxes", error));
    NCELL_TRY(check_array(q, given.periodic, 1, "the periodic flags", error));
    return ncell_make_box(given.boxes ? nullptr : o.boxes, &given.points, -1, &posed->box, error);
}

nearcell_status explain_point(const question &asked, fault found, nearcell_error *error) {
    const char *name = found.kind() == BAD_QUERY ? "query" : "point";
    const double values[] = {(double)NAN, HUGE_VAL, -HUGE_VAL};
    return found.detail() == fault::TOO_FAR ? ncell_refuse_box(NCELL_BOX_TOO_FAR, -1, error)
           : found.detail() == fault::BAD_SYSTEM
               ? NCELL_FAIL(error, NEARCELL_BAD_DATA,
                            "the system of %s %d is out of range; it must be from 0 to %d", name,
                            found.number(), asked.last_system)
               : ncell_refuse_coordinate(name, found.number(), found.detail() / 3,
                                         values[found.detail() % 3], error);
}

} // namespace

nearcell_status check_array(queue &q, const void *array, size_t item, const char *name,
                            nearcell_error *error) {
    if (array && !q.can_reach(array)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "%s must be in the memory of the handle's GPU", name);
    }
    return (uintptr_t)array % item ? NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                                                "%s must be aligned to %zu bytes", name, item)
                                   : q.status(error);
}

nearcell_status pose(queue &q, const nearcell_cuda_question *given, question *posed,
                     nearcell_error *error) {
    const nearcell_options &o = given->options;
    NCELL_TRY(ncell_check_options(&o, error));
    if (unsupported_in(o)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "the GPU cannot search with %s",
                          unsupported_in(o));
    }
    const point_set queries = {given->points, o.labels.batch};
    const point_set targets = o.targets ? point_set{*o.targets, o.target_labels.batch} : queries;
    *posed = {targets, queries, o.targets != nullptr, o.half, o.strict, o.exclude_coincident,
              o.sort};
    NCELL_TRY(check_set(q, queries, error));
    NCELL_TRY(o.targets ? check_set(q, targets, error) : NEARCELL_OK);
    // The labels of no points may well be NULL.
    if (queries.points.count && targets.points.count && ncell_conflict_in(&o)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "%s", ncell_conflict_in(&o));
    }
    NCELL_TRY(
        ncell_check_alike(&queries.points, targets.points.dim, targets.points.precision, error));
    posed->radius = o.radius;
    posed->device_radius = given->radius;
    NCELL_TRY(given->radius
                  ? check_array(q, given->radius, ncell_real_size(queries.points.precision),
                                "the radius", error)
                  : ncell_round_radius(&posed->radius, queries.points.precision, error));
    return pose_boxes(q, *given, posed, error);
}

nearcell_status explain(const question &asked, fault found, nearcell_error *error) {
    if (!found.bits) {
        return NEARCELL_OK;
    }
    if (found.kind() == BAD_RADIUS) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "the radius must be positive and finite, in the points' precision");
    }
    return found.kind() == BAD_POINT || found.kind() == BAD_QUERY
               ? explain_point(asked, found, error)
               : ncell_refuse_box((ncell_box_fault)found.detail(),
                                  asked.spaces > 1 ? found.number() : -1, error);
}

} // namespace ncell
