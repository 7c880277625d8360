// Allocates values, and shares out their chunks.
#include "heat/solver/chunks.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

typedef struct loop {
    ncell_chunk_function *function;
    void *context;
    int32_t count;
    const int32_t *chunks; // NULL for all, in turn
} loop;

static nearcell_status run_chunks(void *context, ncell_task task) {
    const loop *l = context;
    for (int32_t k = (int32_t)task.begin; k < task.end; k++) {
        const int32_t chunk = l->chunks ? l->chunks[k] : k;
        const int32_t first = chunk * NCELL_CHUNK;
        l->function(l->context,
                    (ncell_rows){chunk, first, (int32_t)ncell_min(l->count - first, NCELL_CHUNK)});
    }
    return NEARCELL_OK;
}

static void run_loop(int threads, int32_t chunks, loop l) {
    // In a small model each thread keeps the same chunks, and so their data in its cache.
    const int tasks = threads * (chunks > 256 * threads ? 8 : 1);
    ncell_parallel_for(threads, chunks, tasks, run_chunks, &l);
}

void ncell_for_chunks(int threads, int32_t count, ncell_chunk_function *function, void *context) {
    run_loop(threads, ncell_chunks(count), (loop){function, context, count, nullptr});
}

void ncell_for_linked_chunks(int threads, int32_t count, ncell_chunk_order order,
                             const ncell_fringe *fringe, ncell_cargo cargo,
                             ncell_chunk_function *function, void *context) {
    if (!order.chunks) {
        ncell_for_chunks(threads, count, function, context);
        return;
    }
    ncell_begin_refresh(fringe, cargo);
    run_loop(threads, order.inner, (loop){function, context, count, order.chunks});
    ncell_end_refresh(fringe, cargo);
    run_loop(threads, ncell_chunks(count) - order.inner,
             (loop){function, context, count, order.chunks + order.inner});
}

int ncell_threads_for_rows(int threads, int32_t count) {
    return ncell_threads_for(threads, count, (int64_t)3 * NCELL_CHUNK / 2);
}

double *ncell_new_values(int32_t count) {
    const int64_t size = (int64_t)count + (int64_t)2 * NCELL_VALUE_PADDING;
    double *array = ncell_allocate(size, sizeof *array);
    return array ? (double *)memset(array, 0, (size_t)size * sizeof *array) + NCELL_VALUE_PADDING
                 : nullptr;
}

void ncell_delete_values(double *values) { free(values ? values - NCELL_VALUE_PADDING : nullptr); }
