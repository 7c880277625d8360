// Holds padded rows against the exact answer.
#include "base/parallel.h"
#include "base/status.h"
#include "grid/cells.h"
#include "search/handle.h"

#include <stdlib.h>

typedef struct tally {
    alignas(NCELL_CACHE_LINE) nearcell_audit_report report;
} tally;

typedef struct audit {
    const nearcell_padded *rows;
    bool include_coincident;
    nearcell_precision precision;
    double cutoff;
    int32_t *listed; // each row's distinct ids, ascending, at the row's own offset
    int32_t *counts;
    tally *tallies; // one a thread
} audit;

static int compare_ids(const void *a, const void *b) {
    return (*(const int32_t *)a > *(const int32_t *)b) -
           (*(const int32_t *)a < *(const int32_t *)b);
}

static nearcell_status sort_rows(void *context, ncell_task task) {
    const audit *a = context;
    const int64_t width = a->rows->width;
    for (int64_t row = task.begin; row < task.end; row++) {
        int32_t *ids = a->listed + row * width;
        int32_t count = 0;
        for (int64_t k = row * width; k < (row + 1) * width; k++) {
            ids[count] = a->rows->ids[k];
            count += a->rows->mask[k];
        }
        qsort(ids, (size_t)count, sizeof *ids, compare_ids);
        int32_t distinct = count > 0;
        for (int32_t k = 1; k < count; k++) {
            ids[distinct] = ids[k];
            distinct += ids[k] != ids[distinct - 1];
        }
        a->counts[row] = distinct;
        a->tallies[task.thread].report.duplicates += count - distinct;
    }
    return NEARCELL_OK;
}

static bool lists(const audit *a, int64_t row, int32_t id) {
    return bsearch(&id, a->listed + row * a->rows->width, (size_t)a->counts[row], sizeof id,
                   compare_ids);
}

static bool check_row(void *context, int32_t point, const nearcell_row *row, int thread) {
    const audit *a = context;
    nearcell_audit_report *report = &a->tallies[thread].report;
    int64_t wanted = 0;
    int64_t found = 0;
    for (int32_t k = 0; k < row->count; k++) {
        const double distance = ncell_load_real(
            (const char *)row->distances + (size_t)k * ncell_real_size(a->precision), a->precision);
        report->pairs_on_cutoff += distance == a->cutoff && point < row->indices[k];
        report->coincident_pairs += distance == 0 && point < row->indices[k];
        if (distance > 0 || a->include_coincident) {
            wanted++;
            found += lists(a, point, row->indices[k]);
        }
    }
    const int32_t *ids = a->listed + point * a->rows->width;
    for (int32_t k = 0; k < a->counts[point]; k++) {
        report->asymmetric_pairs +=
            ids[k] >= 0 && ids[k] < a->rows->rows && !lists(a, ids[k], point);
    }
    report->entries += wanted;
    report->missing += wanted - found;
    report->false_positives += a->counts[point] - found;
    report->overfull_rows += wanted > a->rows->width;
    report->needs.width = ncell_max(report->needs.width, wanted);
    return true;
}

static void add_up(nearcell_audit_report *sum, const nearcell_audit_report *part) {
    sum->entries += part->entries;
    sum->missing += part->missing;
    sum->false_positives += part->false_positives;
    sum->duplicates += part->duplicates;
    sum->asymmetric_pairs += part->asymmetric_pairs;
    sum->pairs_on_cutoff += part->pairs_on_cutoff;
    sum->coincident_pairs += part->coincident_pairs;
    sum->overfull_rows += part->overfull_rows;
    sum->needs.width = ncell_max(sum->needs.width, part->needs.width);
    sum->recall = sum->entries ? 1 - (double)sum->missing / (double)sum->entries : 1;
}

static nearcell_status compare(audit *a, nearcell_search *search, const nearcell_points *points,
                               const nearcell_options *options, nearcell_audit_report *report,
                               nearcell_error *error) {
    memset(a->tallies, 0, (size_t)options->threads * sizeof *a->tallies);
    const int threads = ncell_threads_for(options->threads, points->count, 1024);
    ncell_parallel_for(threads, points->count, 8 * threads, sort_rows, a);
    NCELL_TRY(nearcell_search_visit(search, points, options, check_row, a, error));
    for (int thread = 0; thread < options->threads; thread++) {
        add_up(report, &a->tallies[thread].report);
    }
    return NEARCELL_OK;
}

nearcell_status nearcell_audit(nearcell_search *search, const nearcell_points *points,
                               const nearcell_pair_query *query, bool include_coincident,
                               const nearcell_padded *rows, nearcell_audit_report *report,
                               nearcell_error *error) {
    if (!report) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "report is NULL");
    }
    *report = (nearcell_audit_report){};
    nearcell_options options;
    NCELL_TRY(ncell_start_query(points, query, &options, error));
    NCELL_TRY(ncell_check_padded(rows, points->count, true, "rows", error));
    NCELL_TRY(ncell_check_threads(options.threads, error));
    NCELL_TRY(ncell_round_radius(&options.radius, points->precision, error));
    options.threads = nearcell_threads(options.threads);
    options.distances = true;
    audit a = {rows,
               include_coincident,
               points->precision,
               options.radius,
               ncell_allocate(rows->rows * rows->width, sizeof *a.listed),
               ncell_allocate(rows->rows, sizeof *a.counts),
               ncell_allocate(options.threads, sizeof *a.tallies)};
    const nearcell_status status =
        a.listed && a.counts && a.tallies
            ? compare(&a, search, points, &options, report, error)
            : ncell_explain(NEARCELL_OUT_OF_MEMORY, points->count, error);
    free(a.listed);
    free(a.counts);
    free(a.tallies);
    NCELL_TRY(status);
    NCELL_TRY(ncell_fullest_cell(points, query->grid, query->threads, &report->needs.cell_capacity,
                                 error));
    report->needs.overflow =
        report->overfull_rows ||
        (query->cell_capacity && report->needs.cell_capacity > query->cell_capacity);
    return NEARCELL_OK;
}
