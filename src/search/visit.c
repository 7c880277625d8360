// Handing each row to the caller's function.
#include "base/status.h"
#include "search/handle.h"

typedef struct visit {
    nearcell_visitor *visitor;
    void *context;
} visit;

static nearcell_status visit_block(void *context, ncell_worker *worker) {
    const visit *job = context;
    const ncell_row_layout layout = worker->finisher.layout;
    for (int k = 0; k < worker->walk.block.count; k++) {
        const int32_t point = ncell_walk_points(&worker->walk)[k];
        const int32_t length = ncell_walk_lengths(&worker->walk)[k];
        int32_t *to = ncell_reserve(&worker->finished_row,
                                    ncell_row_bytes(layout, length) + NCELL_ROW_SLACK, 1);
        if (!to) {
            return NEARCELL_OUT_OF_MEMORY;
        }
        NCELL_TRY(ncell_finish_row(&worker->finisher, &worker->walk, k, length, to));
        const nearcell_row row = ncell_row_at(layout, (nearcell_span){to, length});
        if (!job->visitor(job->context, point, &row, worker->thread)) {
            return NEARCELL_CANCELLED;
        }
    }
    return NEARCELL_OK;
}

nearcell_status nearcell_search_visit(nearcell_search *search, const nearcell_points *points,
                                      const nearcell_options *options, nearcell_visitor *visitor,
                                      void *context, nearcell_error *error) {
    if (!visitor) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "visitor is NULL");
    }
    NCELL_TRY(ncell_prepare(search, points, options, false, error));
    visit job = {visitor, context};
    int64_t entries = 0;
    return ncell_explain_walk(search, ncell_traverse(search, visit_block, &job, true, &entries),
                              error);
}
