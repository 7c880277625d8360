// `nearcell neighbors`: read, search, write, summarise.
#include "cli.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct job {
    neighbors_request request;
    progress_bar bar;
    nearcell_point_file file;
    nearcell_search *search;
    nearcell_list list;
    int32_t *counts;
    summary summary;
    nearcell_error error;
} job;

// The list is built only if it is to be written.
static nearcell_status find_pairs(job *j) {
    const nearcell_points *points = &j->file.points;
    nearcell_options options = j->request.search;
    options.progress = start_stage(&j->bar, "Searching");
    if (j->request.kind != PAIRS_CSV && j->request.kind != PAIRS_NPY) {
        options.half = false;
        const nearcell_status status = nearcell_search_count(j->search, points, &options, j->counts,
                                                             &j->summary.pairs, &j->error);
        j->summary.pairs /= j->request.search.half ? 2 : 1;
        return status;
    }
    const nearcell_status status =
        nearcell_search_list(j->search, points, &options, &j->list, &j->error);
    j->summary.pairs = j->list.entry_count;
    for (int64_t k = 0; k < j->list.point_count; k++) {
        const int32_t point = j->list.order[k];
        const nearcell_span row = j->list.rows[point];
        j->counts[point] += row.count;
        for (int32_t entry = 0; options.half && entry < row.count; entry++) {
            j->counts[row.indices[entry]]++;
        }
    }
    return status;
}

static nearcell_status write_output(job *j) {
    const neighbors_request *request = &j->request;
    const nearcell_progress progress = start_stage(&j->bar, "Writing");
    defer_signals();
    if (request->kind == POINTS_VTP) {
        return nearcell_write_counts(request->output, &j->file.points, j->counts, &progress,
                                     &j->error);
    }
    return nearcell_write_pairs(
        request->output, request->kind == PAIRS_CSV ? NEARCELL_PAIRS_CSV : NEARCELL_PAIRS_NPY,
        &j->list, &progress, &j->error);
}

static nearcell_status work(job *j) {
    nearcell_status status = nearcell_search_create(&j->search, &j->error);
    if (status == NEARCELL_OK) {
        j->request.reading.progress = start_stage(&j->bar, "Reading");
        status = nearcell_read_points(j->request.input, &j->request.reading, &j->file, &j->error);
    }
    if (status != NEARCELL_OK) {
        return status;
    }
    j->counts = calloc((size_t)j->file.points.count + 1, sizeof *j->counts);
    if (!j->counts) {
        snprintf(j->error.message, sizeof j->error.message, "out of memory for the counts");
        return NEARCELL_OUT_OF_MEMORY;
    }
    j->summary = (summary){.request = &j->request, .file = &j->file, .counts = j->counts};
    const double start = seconds_now();
    status = find_pairs(j);
    j->summary.seconds = seconds_now() - start;
    return status == NEARCELL_OK && j->request.output ? write_output(j) : status;
}

int run_neighbors(int argc, char **argv) {
    job j = {0};
    const int code = parse_neighbors(argc, argv, &j.request);
    if (code || j.request.help) {
        fputs(code ? "" : neighbors_help, stdout);
        return code;
    }
    const nearcell_status status = work(&j);
    clear_bar(&j.bar);
    obey_signals();
    if (status == NEARCELL_OK) {
        print_summary(&j.summary);
    }
    nearcell_search_destroy(j.search);
    nearcell_point_file_free(&j.file);
    free(j.counts);
    return status == NEARCELL_OK ? 0 : complain(exit_code(status), "%s", j.error.message);
}
