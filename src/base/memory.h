// Allocation: aligned blocks, buffers that are reused, and how much the machine can give.
#ifndef NCELL_BASE_MEMORY_H
#define NCELL_BASE_MEMORY_H

#include "nearcell/core.h"

constexpr int NCELL_HUGE_PAGE = 2 << 20;

// Aligned to a cache line, and on huge pages if large. Release with free(). NULL on failure,
// which includes an overflow of count * size.
void *ncell_allocate(int64_t count, size_t size);

typedef struct ncell_buffer {
    void *data;
    size_t capacity;
} ncell_buffer;

// Makes room for count * size bytes and returns it, or NULL. Growing discards the contents.
void *ncell_reserve(ncell_buffer *buffer, int64_t count, size_t size);
void ncell_release(ncell_buffer *buffer);

#endif
