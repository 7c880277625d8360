// Applying a permutation to an array of any element type.
#include "base/memory.h"
#include "base/status.h"
#include "base/util.h"
#include "nearcell/grid.h"

#include <stdlib.h>
#include <string.h>

NCELL_SPECIALISE void gather(const int32_t *order, int64_t count, size_t size, const char *source,
                             char *destination) {
    for (int64_t k = 0; k < count; k++) {
        memcpy(destination + (size_t)k * size, source + (size_t)order[k] * size, size);
    }
}

// The sizes of scalars and 3-vectors get a loop that makes no call for each element.
static void gather_any(const int32_t *order, int64_t count, size_t size, const char *source,
                       char *destination) {
    if (size == 4) {
        gather(order, count, 4, source, destination);
    } else if (size == 8) {
        gather(order, count, 8, source, destination);
    } else if (size == 12) {
        gather(order, count, 12, source, destination);
    } else if (size == 24) {
        gather(order, count, 24, source, destination);
    } else {
        gather(order, count, size, source, destination);
    }
}

nearcell_status nearcell_reorder(const int32_t *order, int64_t count, size_t element_size,
                                 const void *source, void *destination, nearcell_error *error) {
    size_t bytes = 0;
    if (count > NEARCELL_MAX_POINTS || __builtin_mul_overflow(count, element_size, &bytes)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "cannot reorder %lld elements of %zu bytes",
                          (long long)count, element_size);
    }
    if (bytes == 0) {
        return NEARCELL_OK;
    }
    if (!order || !source || !destination) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "order, source or destination is NULL");
    }
    for (int64_t k = 0; k < count; k++) {
        if (order[k] < 0 || order[k] >= count) {
            return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "order[%lld] is %d, outside 0 to %lld",
                              (long long)k, order[k], (long long)count - 1);
        }
    }
    const uintptr_t from = (uintptr_t)source;
    const uintptr_t to = (uintptr_t)destination;
    if (from >= to + bytes || to >= from + bytes) {
        gather_any(order, count, element_size, source, destination);
        return NEARCELL_OK;
    }
    char *copy = ncell_allocate(1, bytes);
    if (!copy) {
        return ncell_explain(NEARCELL_OUT_OF_MEMORY, count, error);
    }
    gather_any(order, count, element_size, source, copy);
    memcpy(destination, copy, bytes);
    free(copy);
    return NEARCELL_OK;
}
