// Allocates values, and shares out their chunks.
#include "heat/chunks.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

typedef struct loop {
    ncell_chunk_function *function;
    void *context;
    int32_t count;
} loop;

static nearcell_status run_chunks(void *context, ncell_task task) {
    const loop *l = context;
    for (int32_t chunk = (int32_t)task.begin; chunk < task.end; chunk++) {
        const int32_t first = chunk * NCELL_CHUNK;
        l->function(l->context,
                    (ncell_rows){chunk, first, (int32_t)ncell_min(l->count - first, NCELL_CHUNK)});
    }
    return NEARCELL_OK;
}

void ncell_for_chunks(int threads, int32_t count, ncell_chunk_function *function, void *context) {
    const int32_t chunks = ncell_chunks(count);
    // In a small model each thread keeps the same chunks, and so their data in its cache.
    const int tasks = threads * (chunks > 256 * threads ? 8 : 1);
    ncell_parallel_for(threads, chunks, tasks, run_chunks, &(loop){function, context, count});
}

int ncell_threads_for_rows(int threads, int32_t count) {
    return ncell_threads_for(threads, count, (int64_t)3 * NCELL_CHUNK / 2);
}

double *ncell_new_values(int32_t count) {
    const int64_t size = (int64_t)count + (int64_t)2 * NCELL_VALUE_PADDING;
    double *array = ncell_allocate(size, sizeof *array);
    return array ? (double *)memset(array, 0, (size_t)size * sizeof *array) + NCELL_VALUE_PADDING
                 : NULL;
}

void ncell_delete_values(double *values) { free(values ? values - NCELL_VALUE_PADDING : NULL); }
