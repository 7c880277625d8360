// Arrays that grow.
#ifndef NCELL_BASE_PILE_H
#define NCELL_BASE_PILE_H

#include "nearcell/core.h"

#include <stdlib.h>

typedef struct ncell_pile {
    void *items;
    int32_t count, capacity;
} ncell_pile;

// Room for one more item, or NULL. The others may move.
static inline void *ncell_push(ncell_pile *pile, size_t size) {
    if (pile->count == pile->capacity) {
        const int64_t capacity = (int64_t)pile->capacity + pile->capacity / 2 + 8;
        void *grown =
            capacity < INT32_MAX ? realloc(pile->items, (size_t)capacity * size) : nullptr;
        if (!grown) {
            return nullptr;
        }
        *pile = (ncell_pile){grown, pile->count, (int32_t)capacity};
    }
    return (char *)pile->items + (size_t)pile->count++ * size;
}

// Appends a value of a type, or returns from the calling function.
#define NCELL_PUSH(pile, type, ...)                                                                \
    do {                                                                                           \
        const type pushed = __VA_ARGS__;                                                           \
        void *place = ncell_push((pile), sizeof pushed);                                           \
        if (!place) {                                                                              \
            return NEARCELL_OUT_OF_MEMORY;                                                         \
        }                                                                                          \
        *(type *)place = pushed;                                                                   \
    } while (0)

#endif
