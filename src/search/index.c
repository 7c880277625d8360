// Builds the index: hash each point, sort, and lay the coordinates out in sorted order.
#include "search/index.h"
#include "base/parallel.h"
#include "base/status.h"
#include "base/util.h"

typedef struct building {
    ncell_index *index;
    const nearcell_points *points;
    uint64_t *keys;    // by point
    uint64_t *offsets; // by point: its quanta within its cell, NCELL_CELL_BITS for each axis
} building;

// `plain` promises three dimensions and nothing unusual in the frame.
NCELL_SPECIALISE void hash_points(const building *job, ncell_task task,
                                  nearcell_precision precision, bool plain) {
    ncell_frame frame = job->index->frame;
    nearcell_points points = *job->points;
    points.precision = precision;
    if (plain) {
        frame.coarsening = 0;
        frame.unit.shrink = frame.unit.grow = 1;
        for (int axis = 0; axis < 3; axis++) {
            frame.axes[axis].islands.count = 0;
        }
    }
    for (int64_t point = task.begin; point < task.end; point++) {
        uint64_t key = 0;
        uint64_t offset = 0;
        for (int axis = 2; axis >= 0; axis--) {
            const double x = ncell_coordinate(&points, frame.axes[axis].source, point);
            const uint64_t quantum = ncell_frame_quantum(&frame, axis, x);
            const int bits = ncell_cell_bits(axis);
            key = key << frame.axes[axis].key_bits | quantum >> bits;
            offset = offset << NCELL_CELL_BITS | (quantum & ((1U << bits) - 1));
        }
        job->keys[point] = key;
        job->offsets[point] = offset;
    }
}

static nearcell_status hash_task(void *context, ncell_task task) {
    const building *job = context;
    const ncell_frame *frame = &job->index->frame;
    const bool plain = frame->unit.shrink == 1 && frame->unit.grow == 1 && !frame->coarsening &&
                       !frame->axes[0].islands.count && !frame->axes[1].islands.count &&
                       !frame->axes[2].islands.count;
    if (!plain) {
        hash_points(job, task, job->points->precision, false);
    } else if (job->points->precision == NEARCELL_FLOAT) {
        hash_points(job, task, NEARCELL_FLOAT, true);
    } else {
        hash_points(job, task, NEARCELL_DOUBLE, true);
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
    NCELL_TRY(sort_crowds(job, begin, end, scratch));

    const ncell_index index = *job->index;
    const uint64_t *offsets = job->offsets;
    for (int64_t slot = begin; slot < end; slot++) {
        uint64_t key = index.keys[slot];
        uint64_t offset = offsets[index.ids[slot]];
        for (int axis = 0; axis < 3; axis++) {
            const int bits = index.frame.axes[axis].key_bits;
            const uint64_t cell = key & ((UINT64_C(1) << bits) - 1);
            const uint64_t within = offset & ((1U << NCELL_CELL_BITS) - 1);
            index.quanta[axis][slot] = (int32_t)(uint32_t)(cell << ncell_cell_bits(axis) | within);
            key >>= bits;
            offset >>= NCELL_CELL_BITS;
        }
    }
    return NEARCELL_OK;
}

static nearcell_status reserve(ncell_index *index, building *job, int64_t count) {
    const int64_t slots = count + NCELL_PADDING;
    index->count = count;
    index->keys = ncell_reserve(&index->key_memory, slots, sizeof *index->keys);
    index->ids = ncell_reserve(&index->id_memory, slots, sizeof *index->ids);
    job->offsets = ncell_reserve(&index->offset_memory, count, sizeof *job->offsets);
    // The unsorted keys are finished with before the quanta are written, so they share memory.
    void *shared = ncell_reserve(&index->quanta_memory, 3 * slots, sizeof(int32_t));
    if (!index->keys || !index->ids || !job->offsets || !shared) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    job->keys = shared;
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

nearcell_status ncell_index_build(ncell_index *index, const nearcell_points *points,
                                  const ncell_bounds *bounds, double radius, int threads) {
    building job = {index, points, NULL, NULL};
    nearcell_status status = ncell_frame_fit(&index->frame, points, bounds, radius);
    if (status == NEARCELL_OK) {
        status = reserve(index, &job, points->count);
    }
    if (status == NEARCELL_OK) {
        const int hashers = ncell_threads_for(threads, points->count, NCELL_LIGHT_GRAIN);
        status = ncell_parallel_for(hashers, points->count, hashers, hash_task, &job);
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
    ncell_release(&index->id_memory);
    ncell_release(&index->quanta_memory);
    ncell_release(&index->offset_memory);
}
