// Aligned blocks and reusable buffers.
#include "base/memory.h"
#include "base/util.h"

#include <stdlib.h>
#include <sys/mman.h>

void *ncell_allocate(int64_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) {
        return nullptr;
    }
    const bool huge = bytes >= NCELL_HUGE_PAGE;
    void *block = nullptr;
    if (posix_memalign(&block, huge ? NCELL_HUGE_PAGE : NCELL_CACHE_LINE, bytes ? bytes : 1)) {
        return nullptr;
    }
#ifdef MADV_HUGEPAGE
    // First touch of ordinary pages costs more than the search that fills them.
    if (huge) {
        madvise(block, bytes, MADV_HUGEPAGE);
    }
#endif
    return block;
}

void *ncell_reserve(ncell_buffer *buffer, int64_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) {
        return nullptr;
    }
    if (!buffer->data || bytes > buffer->capacity) {
        // A buffer that has grown once will grow again: spare it the next few steps.
        if (buffer->data && bytes < SIZE_MAX / 2) {
            bytes += bytes / 8;
        }
        free(buffer->data);
        buffer->data = ncell_allocate(1, bytes);
        buffer->capacity = buffer->data ? bytes : 0;
    }
    return buffer->data;
}

void ncell_release(ncell_buffer *buffer) {
    free(buffer->data);
    *buffer = (ncell_buffer){};
}
