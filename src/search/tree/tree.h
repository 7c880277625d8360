// Points in Morton order, under a binary tree of boxes. Columns of cells suit one radius; this
// suits any, and so serves per-point radii, nearest neighbours, second sets and small systems.
#ifndef NCELL_SEARCH_TREE_TREE_H
#define NCELL_SEARCH_TREE_TREE_H

#include "base/pile.h"
#include "grid/sort.h"
#include "search/set.h"

constexpr int NCELL_LEAF = 32;

// Nodes are in preorder, so an inner node's first child follows it.
typedef struct ncell_node {
    ncell_bounds bounds;
    union {
        double radius;  // the largest of its points'
        uint64_t types; // a bit for each that its points have, modulo 64
    };
    int32_t first, count; // slots. A leaf over NCELL_LEAF holds copies of one point, by index
    int32_t next;         // the node after its subtree
    int32_t system;
} ncell_node;

// Starts zeroed. Each build reuses the memory of the last. Arrays are by slot, and may be read
// NCELL_LEAF past their ends.
typedef struct ncell_tree {
    int64_t count;
    double *at[3];        // wrapped
    double *given[3];     // the same arrays, if no point is wrapped
    int32_t (*shifts)[3]; // that wrapped each point, or NULL if none is
    double *radii;        // or NULL
    int32_t *types;       // or NULL
    int32_t *ids;

    ncell_node *nodes;
    int32_t node_count;
    int32_t *roots; // for each system, and then the number of nodes; an empty one has no node

    ncell_sorter sorter;
    ncell_buffer memory, system_memory, node_memory;
    ncell_pile parts;
} ncell_tree;

static inline bool ncell_is_leaf(const ncell_tree *tree, int32_t node) {
    return tree->nodes[node].next == node + 1;
}

typedef struct ncell_tree_request {
    const ncell_set *set;
    const ncell_bounds *bounds; // of the points as given
    const ncell_systems *systems;
    bool wrapped; // some points lie outside their cells
    int threads;
} ncell_tree_request;

// Fails only for lack of memory.
nearcell_status ncell_tree_build(ncell_tree *tree, const ncell_tree_request *request);
void ncell_tree_release(ncell_tree *tree);

// The highest node that starts with the leaf that holds a slot.
int32_t ncell_first_node_at(const ncell_tree *tree, int64_t slot);

#endif
