// The rows of a rank's own points. The search knows nothing of ids. For `half` it gets priorities
// in their order; for `sort`, the points themselves, and then the rows are numbered back.
#include "base/parallel.h"
#include "grid/radix.h"
#include "mpi/handle.h"

constexpr int SMALL_SEARCH = 4000;
constexpr int SMALL_LIST = 32 << 20;

static size_t bytes_of(const nearcell_list *rows) {
    const size_t real = ncell_real_size(rows->precision);
    const size_t per_axis = rows->has_vectors * real + rows->has_shifts * sizeof(int32_t);
    return (size_t)rows->entry_count *
           (sizeof(int32_t) + rows->has_distances * real + (size_t)rows->dim * per_axis);
}

// Each rank of a node sees all its free memory. So they first keep to a share, and those that need
// more take turns, in which they see what is truly left.
static nearcell_status list_within_memory(nearcell_mpi *mpi, const nearcell_points *points,
                                          const int32_t *priorities, nearcell_options options,
                                          nearcell_list *rows, nearcell_error *error) {
    const nearcell_roles roles = {mpi->flags.data, priorities};
    const size_t limit = options.memory_limit;
    if (!limit && mpi->node.size > 1) {
        // Asking for the free memory takes longer than a small search.
        const size_t share = points->count > SMALL_SEARCH
                                 ? nearcell_available_memory() / 2 / (size_t)mpi->node.size
                                 : 0;
        options.memory_limit = mpi->list_bytes + (share > SMALL_LIST ? share : SMALL_LIST);
    }
    nearcell_status status =
        nearcell_search_part(mpi->search, points, &roles, &options, rows, error);
    bool waiting = status == NEARCELL_OUT_OF_MEMORY && options.memory_limit != limit;
    options.memory_limit = limit;
    for (int turn = 0; turn < mpi->node.size;) {
        turn = waiting ? mpi->node.rank : mpi->node.size;
        ncell_reduce(&mpi->node, &turn, 1, MPI_INT, MPI_MIN);
        if (turn == mpi->node.rank) {
            status = nearcell_search_part(mpi->search, points, &roles, &options, rows, error);
            waiting = false;
        }
        // One refusal fails the call, so the rest need not fill the memory.
        int refused = turn == mpi->node.rank && status != NEARCELL_OK;
        if (turn < mpi->node.size) {
            ncell_reduce(&mpi->node, &refused, 1, MPI_INT, MPI_MAX);
        }
        status = refused && waiting ? NEARCELL_OK : status;
        turn = refused ? mpi->node.size : turn;
    }
    mpi->list_bytes = bytes_of(rows);
    return ncell_agree(&mpi->group, status, error);
}

static nearcell_status sort_ids(nearcell_mpi *mpi, const nearcell_mpi_list *list,
                                nearcell_error *error) {
    const int64_t count = list->points.count;
    const ncell_pairs pairs = {ncell_reserve(&mpi->keys, count, sizeof(uint64_t)),
                               ncell_reserve(&mpi->by_id, count, sizeof(int32_t)), count};
    if (!pairs.keys || !pairs.ids) {
        return ncell_explain(NEARCELL_OUT_OF_MEMORY, count, error);
    }
    for (int64_t k = 0; k < count; k++) {
        pairs.keys[k] = (uint64_t)list->ids[k] ^ UINT64_C(1) << 63;
        pairs.ids[k] = (int32_t)k;
    }
    NCELL_TRY(ncell_explain(ncell_radix_sort(pairs, &mpi->scratch), count, error));
    for (int64_t k = 1; k < count; k++) {
        if (pairs.keys[k] == pairs.keys[k - 1]) {
            return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                              "two points have the id %lld; half and sort need distinct ids",
                              (long long)list->ids[pairs.ids[k]]);
        }
    }
    return NEARCELL_OK;
}

// Ids that lie close together need no sort, and a bit for each shows whether they are distinct.
static bool prioritise_quickly(const int64_t *ids, int64_t count, uint64_t *seen,
                               int32_t *priorities) {
    int64_t low = INT64_MAX;
    int64_t high = INT64_MIN;
    for (int64_t k = 0; k < count; k++) {
        low = ncell_min(low, ids[k]);
        high = ncell_max(high, ids[k]);
    }
    const uint64_t span = (uint64_t)high - (uint64_t)low;
    if (span >= (uint64_t)ncell_min(64 * count, NEARCELL_MAX_POINTS)) {
        return false;
    }
    const uint64_t words = span / 64 + 1;
    memset(seen, 0, words * sizeof *seen);
    uint64_t repeated = 0;
    for (int64_t k = 0; k < count; k++) {
        const uint64_t place = (uint64_t)(ids[k] - low);
        priorities[k] = (int32_t)place;
        repeated |= seen[place / 64] & UINT64_C(1) << place % 64;
        seen[place / 64] |= UINT64_C(1) << place % 64;
    }
    return !repeated;
}

static nearcell_status prioritise(nearcell_mpi *mpi, const nearcell_mpi_list *list,
                                  nearcell_error *error) {
    const int64_t count = list->points.count;
    int32_t *priorities = ncell_reserve(&mpi->priorities, count, sizeof *priorities);
    uint64_t *seen = ncell_reserve(&mpi->keys, count, sizeof *seen);
    if (!priorities || !seen) {
        return ncell_explain(NEARCELL_OUT_OF_MEMORY, count, error);
    }
    if (!prioritise_quickly(list->ids, count, seen, priorities)) {
        NCELL_TRY(sort_ids(mpi, list, error));
        const int32_t *by_id = mpi->by_id.data;
        for (int32_t k = 0; k < count; k++) {
            priorities[by_id[k]] = k;
        }
    }
    return NEARCELL_OK;
}

static nearcell_status sort_points(nearcell_mpi *mpi, const nearcell_mpi_list *list,
                                   nearcell_error *error) {
    const int64_t count = list->points.count;
    const int64_t owned = count - list->ghost_count;
    if (!ncell_reserve(&mpi->spans, owned, sizeof(nearcell_span)) ||
        !ncell_reserve(&mpi->order, owned, sizeof(int32_t)) ||
        !ncell_reserve(&mpi->sorted_positions, count, (size_t)list->points.stride)) {
        return ncell_explain(NEARCELL_OUT_OF_MEMORY, count, error);
    }
    NCELL_TRY(sort_ids(mpi, list, error));
    const int32_t *by_id = mpi->by_id.data;
    bool *ghosts = mpi->flags.data;
    for (int64_t k = 0; k < count; k++) {
        ghosts[k] = by_id[k] >= owned;
    }
    ncell_pick(by_id, count, (size_t)list->points.stride, list->points.axis[0],
               mpi->sorted_positions.data);
    return NEARCELL_OK;
}

typedef struct renumbering {
    const nearcell_list *rows;
    const int32_t *by_id;
    nearcell_span *spans;
    int32_t *order;
} renumbering;

// In cell order, where one row has much the same entries as the last. The places that ids scatter
// are visited in loops of their own, whose cache misses can overlap.
static nearcell_status renumber(void *context, ncell_task task) {
    constexpr int ROWS = 256;
    const renumbering job = *(const renumbering *)context;
    const int32_t *restrict by_id = job.by_id;
    for (int64_t first = task.begin; first < task.end; first += ROWS) {
        const int64_t count = ncell_min(ROWS, task.end - first);
        nearcell_span spans[ROWS];
        for (int64_t k = 0; k < count; k++) {
            spans[k] = job.rows->rows[job.rows->order[first + k]];
            job.order[first + k] = by_id[job.rows->order[first + k]];
        }
        for (int64_t k = 0; k < count;) {
            // Rows that follow one another in memory are one loop.
            int32_t *entries = (int32_t *)spans[k].indices;
            int64_t length = 0;
            for (; k < count && spans[k].indices == entries + length; k++) {
                length += spans[k].count;
            }
#pragma GCC unroll 8
            for (int64_t entry = 0; entry < length; entry++) {
                entries[entry] = by_id[entries[entry]];
            }
        }
        for (int64_t k = 0; k < count; k++) {
            job.spans[job.order[first + k]] = spans[k];
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_find_own_rows(nearcell_mpi *mpi, const nearcell_options *options,
                                    nearcell_mpi_list *list, nearcell_error *error) {
    const int64_t owned = list->points.count - list->ghost_count;
    nearcell_options own = *options;
    // Whether shifts are needed could differ from rank to rank.
    own.shifts = own.shifts == NEARCELL_SHIFTS_IF_NEEDED ? NEARCELL_SHIFTS_YES : own.shifts;
    if (own.sort == NEARCELL_SORT_NONE) {
        bool *ghosts = memset(mpi->flags.data, false, (size_t)owned);
        memset(ghosts + owned, true, (size_t)list->ghost_count);
        NCELL_TRY(own.half ? ncell_agree(&mpi->group, prioritise(mpi, list, error), error)
                           : NEARCELL_OK);
        NCELL_TRY(
            list_within_memory(mpi, &list->points, mpi->priorities.data, own, &list->rows, error));
    } else {
        NCELL_TRY(ncell_agree(&mpi->group, sort_points(mpi, list, error), error));
        const nearcell_points sorted =
            ncell_packed_points(&list->points, mpi->sorted_positions.data, list->points.count);
        NCELL_TRY(list_within_memory(mpi, &sorted, nullptr, own, &list->rows, error));
        renumbering job = {&list->rows, mpi->by_id.data, mpi->spans.data, mpi->order.data};
        const int threads = ncell_threads_for(own.threads, owned, NCELL_LIGHT_GRAIN);
        ncell_parallel_for(threads, owned, threads, renumber, &job);
        list->rows.rows = job.spans;
        list->rows.order = job.order;
    }
    list->rows.point_count = owned;
    return NEARCELL_OK;
}
