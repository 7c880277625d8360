// Building the neighbour list, and refusing one that would not fit in memory.
#include "base/status.h"
#include "search/handle.h"

static nearcell_status make_room(nearcell_search *search, ncell_worker *worker, int64_t bytes) {
    return worker->room.bytes >= bytes ? NEARCELL_OK
                                       : ncell_pool_take(&search->pool, bytes, &worker->room);
}

static void use_room(ncell_worker *worker, int64_t bytes) {
    worker->room.next += bytes;
    worker->room.bytes -= bytes;
}

// Plain rows are copied straight into the list.
static nearcell_status store_plain_block(void *context, ncell_worker *worker) {
    nearcell_search *search = context;
    nearcell_span *spans = search->spans.data;
    const ncell_walk *walk = &worker->walk;
    const int32_t *points = ncell_walk_points(walk);
    const int32_t *lengths = ncell_walk_lengths(walk);
    for (int first = 0, end = 0; first < walk->block.count; first = end) {
        NCELL_TRY(make_room(search, worker,
                            ((int64_t)lengths[first] + NCELL_OVERRUN) * (int64_t)sizeof(int32_t)));
        int32_t *rows = (int32_t *)worker->room.next;
        const int64_t most = worker->room.bytes / (int64_t)sizeof *rows - NCELL_OVERRUN;
        int64_t entries = 0;
        for (; end < walk->block.count && entries + lengths[end] <= most; end++) {
            __builtin_prefetch(&spans[points[end]], 1);
            entries += lengths[end];
        }
        ncell_walk_rows(walk, first, end, rows);
        use_room(worker, entries * (int64_t)sizeof *rows);
        for (int k = first; k < end; rows += lengths[k++]) {
            spans[points[k]] = (nearcell_span){rows, lengths[k]};
        }
    }
    return NEARCELL_OK;
}

static nearcell_status store_finished_block(void *context, ncell_worker *worker) {
    nearcell_search *search = context;
    nearcell_span *spans = search->spans.data;
    const int32_t *points = ncell_walk_points(&worker->walk);
    const int32_t *lengths = ncell_walk_lengths(&worker->walk);
    for (int k = 0; k < worker->walk.block.count; k++) {
        __builtin_prefetch(&spans[points[k]], 1);
        if (search->roles.ghosts && search->roles.ghosts[points[k]]) {
            continue;
        }
        const int32_t kept = (int32_t)ncell_min(lengths[k], search->most_kept);
        const int64_t bytes = ncell_row_bytes(worker->finisher.layout, kept);
        NCELL_TRY(make_room(search, worker, bytes + NCELL_ROW_SLACK));
        int32_t *row = (int32_t *)worker->room.next;
        NCELL_TRY(ncell_finish_row(&worker->finisher, &worker->walk, k, kept, row));
        use_room(worker, bytes);
        spans[points[k]] = (nearcell_span){row, lengths[k]};
    }
    return NEARCELL_OK;
}

// For rows that need finishing only if they are to be cut short.
static nearcell_status store_block(void *context, ncell_worker *worker) {
    const nearcell_search *search = context;
    bool fits = true;
    for (int k = 0; search->most_kept < INT64_MAX && k < worker->walk.block.count; k++) {
        fits &= ncell_walk_lengths(&worker->walk)[k] <= search->most_kept;
    }
    return (fits ? store_plain_block : store_finished_block)(context, worker);
}

nearcell_status ncell_store_rows(nearcell_search *search, size_t allowance, int64_t most_kept,
                                 int64_t *entries) {
    search->most_kept = most_kept;
    ncell_pool_reset(&search->pool, allowance);
    if (!ncell_reserve(&search->spans, search->rule.points.count, sizeof(nearcell_span))) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    const bool finish = search->workers[0].walk.by_slot ||
                        search->options.sort != NEARCELL_SORT_NONE ||
                        (search->by_tree && search->roles.ghosts);
    return ncell_traverse(search, finish ? store_finished_block : store_block, search, true,
                          entries);
}

typedef struct size_text {
    char text[32];
} size_text;

static size_text format_size(double bytes) {
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    int unit = 0;
    for (; bytes >= 999.5 && unit < 6; unit++) {
        bytes /= 1000;
    }
    size_text size;
    snprintf(size.text, sizeof size.text, "%.3g %s", bytes, units[unit]);
    return size;
}

// Counts the list, and refuses it if it is too large. `denied` says that an allocation has failed.
static nearcell_status check_size(nearcell_search *search, bool denied, nearcell_error *error) {
    const size_t limit = search->options.memory_limit;
    const size_t spans = (size_t)search->rule.points.count * sizeof(nearcell_span);
    const size_t available = nearcell_available_memory();
    // The rest is for the spans, the chunks' unused tails and the caller.
    const size_t budget = limit ? limit : (available > spans ? available - spans : 0) / 10 * 9;
    const ncell_row_layout layout = search->workers[0].finisher.layout;
    const size_t entry_bytes = (size_t)ncell_row_bytes(layout, 2) / 2;
    const int64_t most = denied ? 0 : (int64_t)(budget / entry_bytes);

    int64_t entries = 0;
    bool exact = false;
    NCELL_TRY(
        ncell_explain_walk(search, ncell_count_entries(search, most, &entries, &exact), error));
    if (entries <= most && !denied) {
        return NEARCELL_OK;
    }
    char count[64];
    if (exact) {
        snprintf(count, sizeof count, "%lld", (long long)entries);
    } else {
        snprintf(count, sizeof count, "about %.2g", (double)entries);
    }
    return NCELL_FAIL(error, NEARCELL_OUT_OF_MEMORY,
                      "the list has %s entries and needs %s, but %s%s; check the radius, or "
                      "count or visit the rows without storing them",
                      count, format_size((double)entries * (double)entry_bytes).text,
                      denied ? "" : format_size((double)budget).text,
                      denied  ? "the system refused the memory"
                      : limit ? " is the limit"
                              : " is available");
}

static void drop_rows(nearcell_search *search) {
    ncell_pool_reset(&search->pool, 0);
    ncell_pool_trim(&search->pool);
}

// Lists the points in cell order. Those that are rowless come last, and get their empty spans.
static const int32_t *list_order(nearcell_search *search) {
    const int64_t count = search->rule.points.count;
    const bool *rowless = search->roles.ghosts;
    int32_t *order = search->index.order;
    if (!search->by_tree) {
        ncell_index_list_order(&search->index);
    } else if (!rowless) {
        return search->question.queries->ids;
    } else {
        order = ncell_reserve(&search->order, count, sizeof *order);
        for (int64_t slot = 0, next = 0; order && slot < count; slot++) {
            order[next] = search->question.queries->ids[slot];
            next += !rowless[order[next]];
        }
    }
    nearcell_span *spans = search->spans.data;
    for (int64_t point = count - 1, last = count; order && rowless && point >= 0; point--) {
        if (rowless[point]) {
            order[--last] = (int32_t)point;
            spans[point] = (nearcell_span){(const int32_t *)spans, 0};
        }
    }
    return order;
}

static nearcell_status make_list(nearcell_search *search, const nearcell_points *points,
                                 const nearcell_options *options, nearcell_list *list,
                                 nearcell_error *error) {
    NCELL_TRY(ncell_prepare(search, points, options, false, error));

    // Most lists are made in one pass. One that outgrows its allowance is counted, then made anew.
    int64_t entries = 0;
    nearcell_status status = ncell_store_rows(search, options->memory_limit, INT64_MAX, &entries);
    if (status == NEARCELL_OUT_OF_MEMORY) {
        const bool denied = !search->pool.over_allowance;
        drop_rows(search);
        NCELL_TRY(check_size(search, denied, error));
        status = ncell_store_rows(search, SIZE_MAX, INT64_MAX, &entries);
    }
    if (status != NEARCELL_OK) {
        drop_rows(search);
        return ncell_explain_walk(search, status, error);
    }
    ncell_pool_trim(&search->pool);
    const int32_t *order = list_order(search);
    if (!order && points->count) {
        return ncell_explain(NEARCELL_OUT_OF_MEMORY, points->count, error);
    }
    *list = (nearcell_list){points->count,
                            entries,
                            search->spans.data,
                            order,
                            points->dim,
                            points->precision,
                            options->distances,
                            options->vectors,
                            search->options.shifts == NEARCELL_SHIFTS_YES};
    return NEARCELL_OK;
}

nearcell_status nearcell_search_part(nearcell_search *search, const nearcell_points *points,
                                     const nearcell_roles *roles, const nearcell_options *options,
                                     nearcell_list *list, nearcell_error *error) {
    if (!list) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "list is NULL");
    }
    *list = (nearcell_list){};
    if (!search) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "search is NULL");
    }
    search->roles = roles ? *roles : (nearcell_roles){nullptr, nullptr};
    const nearcell_status status = make_list(search, points, options, list, error);
    search->roles = (nearcell_roles){nullptr, nullptr};
    return status;
}

nearcell_status nearcell_search_list(nearcell_search *search, const nearcell_points *points,
                                     const nearcell_options *options, nearcell_list *list,
                                     nearcell_error *error) {
    return nearcell_search_part(search, points, nullptr, options, list, error);
}
