// The memory of a list's rows: chunks that threads take as they need them, kept between searches.
#ifndef NCELL_SEARCH_POOL_H
#define NCELL_SEARCH_POOL_H

#include "nearcell/core.h"

#include <pthread.h>

typedef struct ncell_chunk ncell_chunk;

// What is left of the chunk that a thread is filling.
typedef struct ncell_room {
    char *next;
    int64_t bytes;
} ncell_room;

typedef struct ncell_pool {
    pthread_mutex_t lock;
    ncell_chunk *taken, *spare;
    size_t taken_bytes, held_bytes;
    size_t allowance; // 0 until the machine has been asked
    bool over_allowance;
} ncell_pool;

#define NCELL_EMPTY_POOL ((ncell_pool){.lock = PTHREAD_MUTEX_INITIALIZER})

// Makes every chunk spare. Until the next reset, the pool hands out at most `allowance` bytes; or,
// if that is 0, what it holds and a modest share of the free memory.
void ncell_pool_reset(ncell_pool *pool, size_t allowance);

// Replaces `room` by one of at least `bytes`. Safe from several threads. Fails for lack of memory
// or of allowance.
nearcell_status ncell_pool_take(ncell_pool *pool, int64_t bytes, ncell_room *room);

// Frees spare chunks until the pool holds at most twice what is taken.
void ncell_pool_trim(ncell_pool *pool);

#endif
