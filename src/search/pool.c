// Hands out and recycles chunks of row memory.
#include "search/pool.h"
#include "base/memory.h"
#include "base/util.h"

#include <stdlib.h>

struct ncell_chunk {
    ncell_chunk *next;
    size_t bytes; // with this header
};

enum {
    HEADER = NCELL_CACHE_LINE,
    SMALLEST_CHUNK = 32 << 10,
    // A chunk's tail, too short for a row, is lost: keep that a small share.
    ROWS_PER_CHUNK = 16,
    // Asking the machine for its free memory takes longer than a small search.
    UNASKED_BYTES = 16 << 20,
    // A list may take this fraction of the free memory before it has to be counted first.
    TRUSTED_FRACTION = 6,
};

static void move_chunk(ncell_chunk **from, ncell_chunk **to) {
    ncell_chunk *chunk = *from;
    *from = chunk->next;
    chunk->next = *to;
    *to = chunk;
}

void ncell_pool_reset(ncell_pool *pool, size_t allowance) {
    while (pool->taken) {
        move_chunk(&pool->taken, &pool->spare);
    }
    pool->taken_bytes = 0;
    pool->allowance = allowance;
    pool->over_allowance = false;
}

static size_t new_chunk_bytes(const ncell_pool *pool, int64_t needed) {
    const int64_t doubling =
        ncell_clamp((int64_t)pool->held_bytes, SMALLEST_CHUNK, NCELL_HUGE_PAGE);
    const int64_t bytes = ncell_max(doubling, ROWS_PER_CHUNK * needed + HEADER);
    return (size_t)(bytes > NCELL_HUGE_PAGE ? ncell_round_up(bytes, NCELL_HUGE_PAGE) : bytes);
}

static ncell_chunk *take_chunk(ncell_pool *pool, int64_t needed) {
    ncell_chunk **link = &pool->spare;
    while (*link && (*link)->bytes < (size_t)needed + HEADER) {
        link = &(*link)->next;
    }
    const size_t bytes = *link ? (*link)->bytes : new_chunk_bytes(pool, needed);
    if (!*link && !pool->allowance && pool->held_bytes + bytes > UNASKED_BYTES) {
        pool->allowance = 1 + pool->held_bytes + nearcell_available_memory() / TRUSTED_FRACTION;
    }
    if (pool->allowance && pool->taken_bytes + bytes > pool->allowance) {
        pool->over_allowance = true;
        return nullptr;
    }
    if (!*link) {
        *link = ncell_allocate(1, bytes);
        if (!*link) {
            return nullptr;
        }
        **link = (ncell_chunk){nullptr, bytes};
        pool->held_bytes += bytes;
    }
    move_chunk(link, &pool->taken);
    pool->taken_bytes += bytes;
    return pool->taken;
}

nearcell_status ncell_pool_take(ncell_pool *pool, int64_t bytes, ncell_room *room) {
    pthread_mutex_lock(&pool->lock);
    ncell_chunk *chunk = take_chunk(pool, bytes);
    pthread_mutex_unlock(&pool->lock);
    if (!chunk) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    *room = (ncell_room){(char *)chunk + HEADER, (int64_t)chunk->bytes - HEADER};
    return NEARCELL_OK;
}

void ncell_pool_trim(ncell_pool *pool) {
    while (pool->spare && pool->held_bytes / 2 > pool->taken_bytes) {
        ncell_chunk *chunk = pool->spare;
        pool->spare = chunk->next;
        pool->held_bytes -= chunk->bytes;
        free(chunk);
    }
}
