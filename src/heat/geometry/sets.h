// Disjoint sets of small integers.
#ifndef NCELL_HEAT_GEOMETRY_SETS_H
#define NCELL_HEAT_GEOMETRY_SETS_H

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

#endif
