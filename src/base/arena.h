// Many small allocations that are released together. An arena serves one thread.
#ifndef NCELL_BASE_ARENA_H
#define NCELL_BASE_ARENA_H

#include <stddef.h>

// All zero is an empty arena.
typedef struct ncell_arena {
    void *block; // the newest; it starts with a pointer to the one before
    size_t used, capacity;
} ncell_arena;

// Aligned for any scalar. NULL on failure.
void *ncell_arena_take(ncell_arena *arena, size_t bytes);
void ncell_arena_release(ncell_arena *arena);

#endif
