// Handing each row to the caller's function.
#include "base/status.h"
#include "search/handle.h"

typedef struct visit {
    nearcell_visitor *visitor;
    void *context;
} visit;

nearcell_status ncell_visit_row(ncell_worker *worker, int k, nearcell_visitor *visitor,
                                void *context) {
    const ncell_row_layout layout = worker->finisher.layout;
    const int32_t length = ncell_walk_lengths(&worker->walk)[k];
    int32_t *to =
        ncell_reserve(&worker->finished_row, ncell_row_bytes(layout, length) + NCELL_ROW_SLACK, 1);
    NCELL_TRY(to ? ncell_finish_row(&worker->finisher, &worker->walk, k, to)
                 : NEARCELL_OUT_OF_MEMORY);
    const nearcell_row row = ncell_row_at(layout, (nearcell_span){to, length});
    return visitor(context, ncell_walk_points(&worker->walk)[k], &row, worker->thread)
               ? NEARCELL_OK
               : NEARCELL_CANCELLED;
}

static nearcell_status visit_block(void *context, ncell_worker *worker) {
    const visit *job = context;
    for (int k = 0; k < worker->walk.block.count; k++) {
        NCELL_TRY(ncell_visit_row(worker, k, job->visitor, job->context));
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
    return ncell_explain(ncell_traverse(search, visit_block, &job, true, &entries), points->count,
                         error);
}
