// An arena's blocks double in size, so that a large one lies on huge pages.
#include "base/arena.h"
#include "base/memory.h"
#include "base/util.h"

#include <stdlib.h>

constexpr int ALIGNMENT = 8;
constexpr int SMALLEST = 1 << 16;
constexpr int LARGEST = 16 * NCELL_HUGE_PAGE;

void *ncell_arena_take(ncell_arena *arena, size_t bytes) {
    bytes = (size_t)ncell_round_up((int64_t)bytes, ALIGNMENT);
    if (!arena->block || bytes > arena->capacity - arena->used) {
        const int64_t capacity =
            ncell_max(ncell_clamp(2 * (int64_t)arena->capacity, SMALLEST, LARGEST),
                      (int64_t)bytes + NCELL_CACHE_LINE);
        void **block = ncell_allocate(capacity, 1);
        if (!block) {
            return nullptr;
        }
        *block = arena->block;
        *arena = (ncell_arena){block, NCELL_CACHE_LINE, (size_t)capacity};
    }
    arena->used += bytes;
    return (char *)arena->block + arena->used - bytes;
}

void ncell_arena_release(ncell_arena *arena) {
    while (arena->block) {
        void *before = *(void **)arena->block;
        free(arena->block);
        arena->block = before;
    }
    *arena = (ncell_arena){};
}
