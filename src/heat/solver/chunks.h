// Arrays with a value for each particle, and loops over them.
#ifndef NCELL_HEAT_SOLVER_CHUNKS_H
#define NCELL_HEAT_SOLVER_CHUNKS_H

#include "base/fringe.h"

// The rows that a thread takes at a time. Sums over particles go chunk by chunk, so that they do
// not depend on the threads.
constexpr int NCELL_CHUNK = 1024;

static inline int32_t ncell_chunks(int32_t rows) {
    return (int32_t)(((int64_t)rows + NCELL_CHUNK - 1) / NCELL_CHUNK);
}

// Products and sums go by whole blocks of rows, which must not reach the ghosts after them.
static inline int32_t ncell_first_ghost(int32_t owned) { return (int32_t)ncell_round_up(owned, 8); }

typedef struct ncell_rows {
    int32_t chunk, first, count;
} ncell_rows;

typedef void ncell_chunk_function(void *context, ncell_rows rows);
void ncell_for_chunks(int threads, int32_t count, ncell_chunk_function *function, void *context);

// The chunks whose rows link to no ghost, and then the rest. All zeros where there are no ghosts.
typedef struct ncell_chunk_order {
    int32_t *chunks;
    int32_t inner;
} ncell_chunk_order;

// Refreshes the ghosts in `cargo` while it goes through the chunks that do not read them.
void ncell_for_linked_chunks(int threads, int32_t count, ncell_chunk_order order,
                             const ncell_fringe *fringe, ncell_cargo cargo,
                             ncell_chunk_function *function, void *context);

// The threads that pay their way on a product of this many rows.
int ncell_threads_for_rows(int threads, int32_t count);

// An array of values has this many finite numbers before and after it.
constexpr int NCELL_VALUE_PADDING = 48;

// All zeros, or NULL.
double *ncell_new_values(int32_t count);
void ncell_delete_values(double *values);

#endif
