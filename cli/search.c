// `nearcell neighbors` and `nearcell knn`: read, search, write, summarise.
#include "cli.h"

#include <stdlib.h>

typedef struct job {
    search_request request;
    progress_bar bar;
    inputs in;
    nearcell_search *search;
    nearcell_list list;
    int32_t *counts;
    double *farthest;
    search_summary summary;
    nearcell_error error;
} job;

static nearcell_options options_for(job *j) {
    nearcell_options options = j->request.search;
    options.progress = start_stage(&j->bar, "Searching");
    options.distances |= j->request.knn;
    options.boxes = is_periodic(&j->in.box) ? &j->in.box : nullptr;
    options.labels.radii = j->in.rows->radii;
    if (j->request.queries) {
        options.targets = &j->in.data.points;
        options.target_labels.radii = j->in.data.radii;
    }
    return options;
}

static bool note_nearest(void *context, int32_t point, const nearcell_row *row, int) {
    job *j = context;
    j->counts[point] = row->count;
    if (row->count) {
        j->farthest[point] = real_at(row->distances, row->count - 1, j->in.rows->points.precision);
    }
    return true;
}

static nearcell_status count_pairs(job *j, nearcell_options options) {
    const nearcell_points *points = &j->in.rows->points;
    options.half = false;
    const nearcell_status status =
        j->request.knn
            ? nearcell_search_visit(j->search, points, &options, note_nearest, j, &j->error)
            : nearcell_search_count(j->search, points, &options, j->counts, nullptr, &j->error);
    for (int64_t point = 0; point < points->count; point++) {
        j->summary.pairs += j->counts[point];
    }
    // A point's own images pair up too, at opposite shifts.
    j->summary.pairs /= j->request.search.half ? 2 : 1;
    return status;
}

static nearcell_status list_pairs(job *j, nearcell_options options) {
    // In a box, i and j alone do not say which image is meant.
    options.shifts = options.boxes ? NEARCELL_SHIFTS_YES : NEARCELL_SHIFTS_NO;
    const nearcell_status status =
        nearcell_search_list(j->search, &j->in.rows->points, &options, &j->list, &j->error);
    j->summary.pairs = j->list.entry_count;
    for (int64_t k = 0; k < j->list.point_count; k++) {
        const int32_t point = j->list.order[k];
        const nearcell_row row = nearcell_list_row(&j->list, point);
        if (j->request.knn) {
            note_nearest(j, point, &row, 0);
            continue;
        }
        j->counts[point] += row.count;
        for (int32_t entry = 0; options.half && entry < row.count; entry++) {
            j->counts[row.indices[entry]]++;
        }
    }
    return status;
}

static nearcell_status write_output(job *j) {
    const search_request *request = &j->request;
    const nearcell_progress progress = start_stage(&j->bar, "Writing");
    defer_signals();
    if (request->kind == POINTS_VTP) {
        return nearcell_write_counts(request->output, &j->in.rows->points, j->counts, &progress,
                                     &j->error);
    }
    return nearcell_write_pairs(
        request->output, request->kind == PAIRS_CSV ? NEARCELL_PAIRS_CSV : NEARCELL_PAIRS_NPY,
        &j->list, &progress, &j->error);
}

static nearcell_status work(job *j) {
    nearcell_status status = nearcell_search_create(&j->search, &j->error);
    if (status == NEARCELL_OK) {
        const nearcell_progress progress = start_stage(&j->bar, "Reading");
        status = read_inputs(&j->request, &progress, &j->in, &j->error);
    }
    if (status != NEARCELL_OK) {
        return status;
    }
    const size_t rows = (size_t)j->in.rows->points.count;
    j->counts = calloc(rows + 1, sizeof *j->counts);
    j->farthest = calloc(j->request.knn ? rows + 1 : 1, sizeof *j->farthest);
    if (!j->counts || !j->farthest) {
        return fail(&j->error, NEARCELL_OUT_OF_MEMORY, "out of memory for the counts");
    }
    j->summary = (search_summary){
        .request = &j->request, .in = &j->in, .counts = j->counts, .farthest = j->farthest};
    const double start = seconds_now();
    // The list is built only if it is to be written.
    status =
        writes_pairs(&j->request) ? list_pairs(j, options_for(j)) : count_pairs(j, options_for(j));
    j->summary.seconds = seconds_now() - start;
    return status == NEARCELL_OK && j->request.output ? write_output(j) : status;
}

int run_search(int argc, char **argv, bool knn) {
    job j = {};
    const int code = parse_search(argc, argv, knn, &j.request);
    if (code) {
        return code;
    }
    if (j.request.help) {
        print_search_help(knn);
        return 0;
    }
    const nearcell_status status = work(&j);
    clear_bar(&j.bar);
    obey_signals();
    if (status == NEARCELL_OK) {
        print_search_summary(&j.summary);
    }
    nearcell_search_destroy(j.search);
    free_inputs(&j.in);
    free(j.farthest);
    free(j.counts);
    return status == NEARCELL_OK ? 0 : complain(exit_code(status), "%s", j.error.message);
}
