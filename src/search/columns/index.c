// Builds the index: hash each point, sort, and lay the coordinates out in sorted order.
#include "search/columns/index.h"
#include "base/parallel.h"
#include "base/status.h"
#include "search/kernels.h"

typedef struct building {
    ncell_index *index;
    const ncell_kernels *kernels;
    const nearcell_points *points; // the sites
    const ncell_index_request *request;
    uint64_t *keys;    // by point
    uint64_t *offsets; // by point: its quanta within its cell, NCELL_CELL_BITS for each axis
} building;

static nearcell_status hash_task(void *context, ncell_task task) {
    const building *job = context;
    const ncell_frame *frame = &job->index->frame;
    const int64_t own = job->points->count;
    const int64_t middle = ncell_clamp(own, task.begin, task.end);
    uint64_t *const keys = job->keys;
    job->kernels->hash(frame, job->points, task.begin, middle, keys, job->offsets);
    if (middle < task.end) {
        job->kernels->hash(frame, job->request->targets, middle - own, task.end - own, keys + own,
                           job->offsets + own);
        for (uint64_t *key = keys + middle, bit = job->index->target_bit; key < keys + task.end;
             key++) {
            *key |= bit;
        }
    }
    return NEARCELL_OK;
}

// Sorts a crowded slice by position, which puts the copies of a point side by side.
static nearcell_status sort_crowd(const nearcell_points *points, ncell_pairs crowd,
                                  ncell_buffer *scratch) {
    const uint64_t key = crowd.keys[0];
    for (int axis = 0; axis < points->dim; axis++) {
        for (int64_t k = 0; k < crowd.count; k++) {
            crowd.keys[k] = ncell_key_of_real(ncell_coordinate(points, axis, crowd.ids[k]));
        }
        NCELL_TRY(ncell_radix_sort(crowd, scratch));
    }
    for (int64_t k = 0; k < crowd.count; k++) {
        crowd.keys[k] = key;
    }
    return NEARCELL_OK;
}

static nearcell_status sort_crowds(const building *job, int64_t begin, int64_t end,
                                   ncell_buffer *scratch) {
    uint64_t *keys = job->index->keys;
    // Any run of more than NCELL_CROWD equal keys holds two of these probes.
    const int64_t step = NCELL_CROWD / 2;
    for (int64_t probe = begin; probe + step < end; probe += step) {
        if (keys[probe] != keys[probe + step]) {
            continue;
        }
        const int64_t first = begin + ncell_lower_bound(keys + begin, end - begin, keys[probe]);
        const int64_t count = ncell_lower_bound(keys + first, end - first, keys[probe] + 1);
        if (count > NCELL_CROWD) {
            const ncell_pairs crowd = {keys + first, job->index->ids + first, count};
            NCELL_TRY(sort_crowd(job->points, crowd, scratch));
        }
        probe = first + count - step;
    }
    return NEARCELL_OK;
}

static nearcell_status finish_part(void *context, int64_t begin, int64_t end,
                                   ncell_buffer *scratch) {
    const building *job = context;
    const int64_t middle = ncell_clamp(job->points->count, begin, end); // where targets start
    NCELL_TRY(sort_crowds(job, begin, middle, scratch));
    job->kernels->place(job->index, job->offsets, begin, end);

    const ncell_index_request *request = job->request;
    const int64_t count = request->points->count;
    bool *restrict ghosts = job->index->ghosts;
    int32_t *restrict ids = job->index->ids;
    const bool *rowless = request->rowless;
    for (int64_t slot = begin; ghosts && slot < end; slot++) {
        ghosts[slot] = ids[slot] >= count || (rowless && rowless[ids[slot]]);
    }
    for (int64_t slot = begin; request->owners && slot < end; slot++) {
        if (ids[slot] >= count) {
            ids[slot] = request->owners[ids[slot] - count];
        }
    }
    for (int64_t slot = middle; slot < end; slot++) {
        ids[slot] -= (int32_t)count;
    }
    int32_t *restrict priorities = job->index->priorities;
    for (int64_t slot = begin; priorities && slot < end; slot++) {
        priorities[slot] = request->priorities[ids[slot]];
    }
    // Locals, which the stores cannot alias.
    const nearcell_points sets[2] = {*request->points,
                                     request->targets ? *request->targets : (nearcell_points){}};
    if (job->index->positions) {
        ncell_copy_positions(&sets[0], job->index->ids, begin, middle - begin,
                             job->index->positions);
        ncell_copy_positions(&sets[1], job->index->ids, middle, end - middle,
                             job->index->positions);
    }
    return NEARCELL_OK;
}

static nearcell_status reserve(ncell_index *index, building *job, bool with_positions) {
    const nearcell_points *targets = job->request->targets;
    const int64_t count = job->points->count + (targets ? targets->count : 0);
    const int64_t slots = ncell_array_stride(count + NCELL_PADDING);
    index->count = count;
    index->keys = ncell_reserve(&index->key_memory, slots, sizeof *index->keys);
    job->offsets = ncell_reserve(&index->offset_memory, count, sizeof *job->offsets);
    // The unsorted keys are finished with before the quanta are written, so they share memory.
    void *shared = ncell_reserve(&index->quanta_memory, 4 * slots, sizeof(int32_t));
    index->positions = with_positions
                           ? ncell_reserve(&index->position_memory, 3 * count,
                                           ncell_real_size(job->request->points->precision))
                           : nullptr;
    if (!index->keys || !job->offsets || !shared || (with_positions && !index->positions)) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    job->keys = shared;
    index->ids = index->order = (int32_t *)shared + 3 * slots;
    index->ghosts = nullptr;
    if (job->points->count > job->request->points->count || job->request->rowless) {
        index->order =
            ncell_reserve(&index->ghost_memory, count + 1, sizeof(int32_t) + sizeof(bool));
        NCELL_TRY(index->order ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
        index->ghosts = (bool *)(index->order + count + 1);
    }
    index->priorities = nullptr;
    if (job->request->priorities) {
        index->priorities = ncell_reserve(&index->priority_memory, slots, sizeof(int32_t));
        NCELL_TRY(index->priorities ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    }
    for (int axis = 0; axis < 3; axis++) {
        index->quanta[axis] = (int32_t *)shared + axis * slots;
    }
    return NEARCELL_OK;
}

static void pad(ncell_index *index) {
    memset(index->keys + index->count, 0xFF, NCELL_PADDING * sizeof *index->keys);
    memset(index->ids + index->count, 0, NCELL_PADDING * sizeof *index->ids);
    for (int axis = 0; axis < 3; axis++) {
        memset(index->quanta[axis] + index->count, 0, NCELL_PADDING * sizeof(int32_t));
    }
}

void ncell_index_list_order(const ncell_index *index) {
    int32_t *next = index->order;
    for (int64_t slot = 0; index->ghosts && slot < index->count; slot++) {
        if (!index->ghosts[slot]) {
            *next++ = index->ids[slot];
        }
    }
}

nearcell_status ncell_index_build(ncell_index *index, const ncell_index_request *request) {
    const nearcell_points *points = request->sites;
    const int threads = request->threads;
    building job = {index, request->kernels, points, request, nullptr, nullptr};
    const nearcell_points *targets = request->targets;
    nearcell_status status = ncell_frame_fit(&index->frame, targets ? targets : points,
                                             &request->bounds, request->radius, request->blur);
    if (status == NEARCELL_OK) {
        status = reserve(index, &job, request->with_positions);
    }
    if (status == NEARCELL_OK) {
        const ncell_frame_axis *axes = index->frame.axes;
        index->target_bit = (uint64_t)(targets != nullptr)
                            << (axes[0].key_bits + axes[1].key_bits + axes[2].key_bits);
        const int hashers = ncell_threads_for(threads, index->count, NCELL_LIGHT_GRAIN);
        status = ncell_parallel_for(hashers, index->count, hashers, hash_task, &job);
    }
    ncell_frame_release(&index->frame);
    NCELL_TRY(status);

    const ncell_sort_job sort = {
        job.keys, {index->keys, index->ids, index->count}, finish_part, &job};
    NCELL_TRY(ncell_sort(&index->sorter, &sort, threads));
    pad(index);
    return NEARCELL_OK;
}

void ncell_index_release(ncell_index *index) {
    ncell_sorter_release(&index->sorter);
    ncell_release(&index->key_memory);
    ncell_release(&index->quanta_memory);
    ncell_release(&index->offset_memory);
    ncell_release(&index->position_memory);
    ncell_release(&index->ghost_memory);
    ncell_release(&index->priority_memory);
}
