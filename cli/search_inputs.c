// Reads a search's points and queries, and brings them to one box and one precision.
#include "cli.h"

#include <stdlib.h>

static bool same_periods(const nearcell_box *a, const nearcell_box *b) {
    bool same = true;
    for (int k = 0; k < 9; k++) {
        same = same && a->periodic[k / 3] == b->periodic[k / 3] &&
               (!a->periodic[k / 3] || a->vectors[k / 3][k % 3] == b->vectors[k / 3][k % 3]);
    }
    return same;
}

static nearcell_status check_queries(const search_request *request, const inputs *in,
                                     nearcell_error *error) {
    const nearcell_point_file *queries = &in->queries.file;
    if (queries->points.dim != in->data.file.points.dim) {
        return fail(error, NEARCELL_BAD_DATA,
                    "%.400s is %dD, and %.400s is %dD; choose the same coordinates with --dim",
                    request->queries, queries->points.dim, request->input,
                    in->data.file.points.dim);
    }
    if (is_periodic(&queries->box) && !same_periods(&queries->box, &in->box)) {
        return fail(error, NEARCELL_BAD_DATA,
                    "%.400s has a periodic box that is not that of %.400s; give one with --box, or "
                    "search without with --open",
                    request->queries, request->input);
    }
    return NEARCELL_OK;
}

static nearcell_status convert(point_set *set, nearcell_precision precision,
                               nearcell_error *error) {
    const nearcell_points *points = &set->file.points;
    set->points = *points;
    set->radii = set->file.radii;
    const bool widen = points->precision != precision;
    if (!widen && !(set->radii && precision == NEARCELL_FLOAT)) {
        return NEARCELL_OK;
    }
    const int64_t count = widen ? points->count * points->dim : points->count;
    set->converted = malloc((size_t)(count + 1) * (widen ? sizeof(double) : sizeof(float)));
    if (!set->converted) {
        return fail(error, NEARCELL_OUT_OF_MEMORY, "out of memory for %lld points",
                    (long long)points->count);
    }
    if (widen) {
        for (int64_t k = 0; k < count; k++) {
            ((double *)set->converted)[k] = real_at(points->axis[0], k, points->precision);
        }
        set->points = nearcell_points_double(set->converted, points->count, points->dim);
    } else {
        for (int64_t k = 0; k < count; k++) {
            ((float *)set->converted)[k] = (float)set->file.radii[k];
        }
        set->radii = set->converted;
    }
    return NEARCELL_OK;
}

nearcell_status read_inputs(const search_request *request, const nearcell_progress *progress,
                            inputs *in, nearcell_error *error) {
    const box_request *box = &request->box;
    nearcell_read_options reading = request->reading;
    reading.progress = *progress;
    reading.box = box->count || box->open ? NEARCELL_BOX_IGNORE : NEARCELL_BOX_READ;
    reading.periodic = box->has_periodic ? box->periodic : nullptr;
    nearcell_read_options of_queries = reading;
    of_queries.frame = request->query_frame;
    if (request->queries && request->search.rule == NEARCELL_RULE_QUERY) {
        reading.radius_column = nullptr;
    }
    in->rows = request->queries ? &in->queries : &in->data;
    nearcell_status status = nearcell_read_points(request->input, &reading, &in->data.file, error);
    status = status ? status : choose_box(request, &in->data.file, &in->box, error);
    nearcell_precision precision = in->data.file.points.precision;
    if (!status && request->queries) {
        status = nearcell_read_points(request->queries, &of_queries, &in->queries.file, error);
        status = status ? status : check_queries(request, in, error);
        precision = in->queries.file.points.precision == precision ? precision : NEARCELL_DOUBLE;
        status = status ? status : convert(&in->queries, precision, error);
    }
    return status ? status : convert(&in->data, precision, error);
}

void free_inputs(inputs *in) {
    nearcell_point_file_free(&in->data.file);
    nearcell_point_file_free(&in->queries.file);
    free(in->data.converted);
    free(in->queries.converted);
}
