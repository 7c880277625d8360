// Disjoint sets of small integers, and arrays that grow.
#ifndef NCELL_HEAT_SETS_H
#define NCELL_HEAT_SETS_H

#include "base/memory.h"

#include <stdlib.h>

// Each number in a set of its own. Release with free(). NULL on failure.
static inline int32_t *ncell_new_sets(int32_t count) {
    int32_t *parent = ncell_allocate((int64_t)count + 1, sizeof *parent);
    for (int32_t k = 0; parent && k < count; k++) {
        parent[k] = k;
    }
    return parent;
}

// The least member of the set.
static inline int32_t ncell_set_of(int32_t *parent, int32_t member) {
    while (parent[member] != member) {
        parent[member] = parent[parent[member]];
        member = parent[member];
    }
    return member;
}

static inline void ncell_unite(int32_t *parent, int32_t a, int32_t b) {
    a = ncell_set_of(parent, a);
    b = ncell_set_of(parent, b);
    parent[a > b ? a : b] = a > b ? b : a;
}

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
