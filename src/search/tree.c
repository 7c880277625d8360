// Builds a tree: sort by Morton code, lay the points out, and split where the codes differ.
#include "search/tree.h"
#include "base/parallel.h"
#include "base/status.h"
#include "grid/morton.h"

#include <stdlib.h>

typedef struct building {
    ncell_tree *tree;
    const ncell_tree_request *request;
    ncell_bounds *bounds; // of each system
    int bits;             // of a code, on each axis
    uint64_t *unsorted, *keys;
} building;

// Maps a box onto a cube of codes. Halves keep the differences in range.
typedef struct grid {
    double low[3], last;
    double scale[2]; // their product may be out of range
} grid;

static grid grid_over(const ncell_bounds *bounds, int bits) {
    grid g = {.last = (double)((1 << bits) - 1)};
    double side = 0;
    for (int axis = 0; axis < 3; axis++) {
        g.low[axis] = bounds->low[axis] / 2;
        side = bounds->high[axis] / 2 - g.low[axis] > side ? bounds->high[axis] / 2 - g.low[axis]
                                                           : side;
    }
    g.scale[0] = side < 0x1p-600 ? 0x1p600 : 1;
    g.scale[1] = side > 0 ? (g.last + 0.5) / (side * g.scale[0]) : 0;
    return g;
}

static inline uint64_t code_of(const grid *g, const double position[3]) {
    uint64_t code = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double cell = (position[axis] / 2 - g->low[axis]) * g->scale[0] * g->scale[1];
        code |=
            ncell_spread_bits((uint64_t)(int64_t)(cell > 0 ? cell < g->last ? cell : g->last : 0))
            << axis;
    }
    return code;
}

static nearcell_status hash_task(void *context, ncell_task task) {
    const building *job = context;
    const ncell_set set = *job->request->set;
    for (int64_t point = task.begin; point < task.end;) {
        const int32_t number = ncell_system_of(&set, point);
        const ncell_system *system = &job->request->systems->items[number];
        const grid g = grid_over(&job->bounds[number], job->bits);
        for (; point < task.end && ncell_system_of(&set, point) == number; point++) {
            double position[3];
            double steps[3];
            ncell_position_of(&set.points, point, position);
            if (job->request->wrapped) {
                ncell_wrap(&system->box, &system->cell, position, steps);
            }
            job->unsorted[point] = (uint64_t)number << 3 * job->bits | code_of(&g, position);
        }
    }
    return NEARCELL_OK;
}

static void wrap_slot(const building *job, int64_t slot) {
    const ncell_tree *tree = job->tree;
    const ncell_system *system =
        &job->request->systems->items[ncell_system_of(job->request->set, tree->ids[slot])];
    double position[3] = {tree->given[0][slot], tree->given[1][slot], tree->given[2][slot]};
    double steps[3];
    ncell_wrap(&system->box, &system->cell, position, steps);
    ncell_shift_of(&system->box, steps, tree->shifts[slot]);
    for (int axis = 0; axis < 3; axis++) {
        tree->at[axis][slot] = position[axis];
    }
}

static nearcell_status lay_out(void *context, int64_t begin, int64_t end, ncell_buffer *scratch) {
    (void)scratch;
    const building *job = context;
    const ncell_tree tree = *job->tree;
    const ncell_set set = *job->request->set;
    for (int64_t slot = begin; slot < end; slot++) {
        const int64_t ahead = 16;
        __builtin_prefetch(
            ncell_address(&set.points, 0, tree.ids[ncell_min(slot + ahead, end - 1)]));
        const int32_t point = tree.ids[slot];
        for (int axis = 0; axis < 3; axis++) {
            tree.given[axis][slot] = ncell_coordinate(&set.points, axis, point);
        }
        if (tree.radii) {
            tree.radii[slot] = ncell_radius_of(&set, point);
        }
        if (tree.types) {
            tree.types[slot] = set.labels.types[point];
        }
        if (tree.shifts) {
            wrap_slot(job, slot);
        }
    }
    return NEARCELL_OK;
}

static void describe_leaf(const ncell_tree *tree, ncell_node *node) {
    const int64_t end = (int64_t)node->first + node->count;
    for (int axis = 0; axis < 3; axis++) {
        const double *at = tree->at[axis];
        double low = at[node->first];
        double high = low;
        for (int64_t slot = node->first + 1; slot < end; slot++) {
            low = at[slot] < low ? at[slot] : low;
            high = at[slot] > high ? at[slot] : high;
        }
        node->bounds.low[axis] = low;
        node->bounds.high[axis] = high;
    }
    for (int64_t slot = node->first; tree->radii && slot < end; slot++) {
        node->radius = tree->radii[slot] > node->radius ? tree->radii[slot] : node->radius;
    }
    for (int64_t slot = node->first; tree->types && slot < end; slot++) {
        node->types |= UINT64_C(1) << tree->types[slot] % 64;
    }
}

static nearcell_status describe_leaves(void *context, ncell_task task) {
    const ncell_tree *tree = context;
    for (int32_t node = (int32_t)task.begin; node < task.end; node++) {
        if (ncell_is_leaf(tree, node)) {
            describe_leaf(tree, &tree->nodes[node]);
        }
    }
    return NEARCELL_OK;
}

static void describe_inner_nodes(const ncell_tree *tree) {
    for (int32_t k = tree->node_count - 1; k >= 0; k--) {
        if (ncell_is_leaf(tree, k)) {
            continue;
        }
        ncell_node *node = &tree->nodes[k];
        const ncell_node *a = node + 1;
        const ncell_node *b = &tree->nodes[a->next];
        for (int axis = 0; axis < 3; axis++) {
            node->bounds.low[axis] = a->bounds.low[axis] < b->bounds.low[axis]
                                         ? a->bounds.low[axis]
                                         : b->bounds.low[axis];
            node->bounds.high[axis] = a->bounds.high[axis] > b->bounds.high[axis]
                                          ? a->bounds.high[axis]
                                          : b->bounds.high[axis];
        }
        // As integers, radii order as they do as numbers.
        node->types = tree->types ? a->types | b->types : a->types > b->types ? a->types : b->types;
    }
}

static bool are_copies(const ncell_tree *tree, int64_t first, int64_t count) {
    bool same = true;
    for (int64_t k = 0; same && k < 3 * count; k++) {
        same = tree->given[k % 3][first + k / 3] == tree->given[k % 3][first];
    }
    return same;
}

// Codes that have run out of bits start afresh, on a cube about their own points.
static nearcell_status refine(const building *job, int32_t first, int32_t count) {
    ncell_tree *tree = job->tree;
    ncell_node all = {.first = first, .count = count};
    describe_leaf(tree, &all);
    const grid g = grid_over(&all.bounds, 21);
    for (int64_t slot = first; slot < (int64_t)first + count; slot++) {
        job->keys[slot] =
            code_of(&g, (const double[]){tree->at[0][slot], tree->at[1][slot], tree->at[2][slot]});
    }
    NCELL_TRY(ncell_radix_sort((ncell_pairs){job->keys + first, tree->ids + first, count},
                               &tree->scratch));
    return lay_out((void *)job, first, (int64_t)first + count, NULL);
}

static nearcell_status add_node(ncell_tree *tree, ncell_node node) {
    if (tree->node_count == tree->node_capacity) {
        const int64_t capacity =
            ncell_min(ncell_max(2 * (int64_t)tree->node_capacity, tree->count / 8 + 16), INT32_MAX);
        ncell_node *grown =
            capacity > tree->node_capacity ? ncell_allocate(capacity, sizeof node) : NULL;
        if (!grown) {
            return NEARCELL_OUT_OF_MEMORY;
        }
        if (tree->node_count) {
            memcpy(grown, tree->nodes, (size_t)tree->node_count * sizeof node);
        }
        free(tree->nodes);
        tree->nodes = grown;
        tree->node_capacity = (int32_t)capacity;
    }
    tree->nodes[tree->node_count++] = node;
    return NEARCELL_OK;
}

static nearcell_status grow(const building *job, int32_t first, int32_t count, int32_t system) {
    ncell_tree *tree = job->tree;
    const uint64_t *keys = job->keys + first;
    const int32_t node = tree->node_count;
    NCELL_TRY(add_node(tree, (ncell_node){.first = first, .count = count, .system = system}));
    if (count > NCELL_LEAF && !(keys[0] == keys[count - 1] && are_copies(tree, first, count))) {
        NCELL_TRY(keys[0] == keys[count - 1] ? refine(job, first, count) : NEARCELL_OK);
        const int bit = ncell_bit_width(keys[0] ^ keys[count - 1]) - 1;
        const int32_t half =
            bit < 0 ? count / 2
                    : (int32_t)ncell_lower_bound(keys, count, keys[count - 1] >> bit << bit);
        NCELL_TRY(grow(job, first, half, system));
        NCELL_TRY(grow(job, first + half, count - half, system));
    }
    tree->nodes[node].next = tree->node_count;
    return NEARCELL_OK;
}

static void *carve(char **next, int64_t slots, size_t size, bool wanted) {
    char *array = *next;
    *next += wanted ? (size_t)slots * size : 0;
    if (wanted) {
        memset(*next - NCELL_LEAF * size, 0, NCELL_LEAF * size);
    }
    return wanted ? array : NULL;
}

static nearcell_status reserve(ncell_tree *tree, building *job) {
    const ncell_tree_request *request = job->request;
    const nearcell_labels *labels = &request->set->labels;
    const int64_t slots = tree->count + NCELL_LEAF;
    const size_t size =
        36U + (request->wrapped ? 36U : 0) + (labels->radii ? 8U : 0) + (labels->types ? 4U : 0);
    char *next = ncell_reserve(&tree->memory, slots, size);
    job->bounds = ncell_reserve(&tree->system_memory, (int64_t)request->systems->count + 1,
                                sizeof(ncell_bounds) + sizeof(int32_t));
    if (!next || !job->bounds) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    tree->roots = (int32_t *)(job->bounds + request->systems->count);
    job->keys = carve(&next, slots, sizeof(uint64_t), true);
    for (int axis = 0; axis < 3; axis++) {
        tree->given[axis] = carve(&next, slots, sizeof(double), true);
        tree->at[axis] =
            request->wrapped ? carve(&next, slots, sizeof(double), true) : tree->given[axis];
    }
    tree->radii = carve(&next, slots, sizeof(double), labels->radii);
    tree->shifts = carve(&next, slots, sizeof *tree->shifts, request->wrapped);
    tree->types = carve(&next, slots, sizeof(int32_t), labels->types);
    tree->ids = carve(&next, slots, sizeof(int32_t), true);
    // These are finished with before any position is laid out.
    job->unsorted = (uint64_t *)tree->given[0];
    return NEARCELL_OK;
}

nearcell_status ncell_tree_build(ncell_tree *tree, const ncell_tree_request *request) {
    const ncell_systems *systems = request->systems;
    const int threads =
        ncell_threads_for(request->threads, request->set->points.count, NCELL_LIGHT_GRAIN);
    tree->count = request->set->points.count;
    tree->node_count = 0;
    // Enough for a leaf to have a few hundred codes. Fewer bits sort faster, and crowds get more.
    const int wanted = (ncell_bit_width((uint64_t)(tree->count / systems->count)) + 2) / 3 + 4;
    building job = {
        tree, request,
        .bits = (int)ncell_min(wanted, (63 - ncell_bit_width((uint64_t)systems->count)) / 3)};
    NCELL_TRY(reserve(tree, &job));
    job.bounds[0] = *request->bounds;
    if (systems->count > 1 || request->wrapped) {
        NCELL_TRY(ncell_bound_systems(systems, request->set, NCELL_WRAPPED_POSITIONS, threads,
                                      job.bounds));
    }
    ncell_parallel_for(threads, tree->count, threads, hash_task, &job);
    const ncell_sort_job sort = {job.unsorted, {job.keys, tree->ids, tree->count}, lay_out, &job};
    NCELL_TRY(ncell_sort(&tree->sorter, &sort, request->threads));
    for (int32_t system = 0, first = 0; system < systems->count; system++) {
        const int32_t count = (int32_t)ncell_lower_bound(job.keys + first, tree->count - first,
                                                         ((uint64_t)system + 1) << 3 * job.bits);
        tree->roots[system] = tree->node_count;
        NCELL_TRY(count ? grow(&job, first, count, system) : NEARCELL_OK);
        first += count;
    }
    tree->roots[systems->count] = tree->node_count;
    ncell_parallel_for(threads, tree->node_count, threads, describe_leaves, tree);
    describe_inner_nodes(tree);
    return NEARCELL_OK;
}

void ncell_tree_release(ncell_tree *tree) {
    free(tree->nodes);
    ncell_sorter_release(&tree->sorter);
    ncell_release(&tree->memory);
    ncell_release(&tree->system_memory);
    ncell_release(&tree->scratch);
    *tree = (ncell_tree){0};
}

// In preorder the nodes' first slots never fall, and of those that share one, the leaf is last.
int32_t ncell_first_node_at(const ncell_tree *tree, int64_t slot) {
    int32_t low = 0;
    for (int32_t high = tree->node_count; high - low > 1;) {
        const int32_t middle = low + (high - low) / 2;
        if (tree->nodes[middle].first <= slot) {
            low = middle;
        } else {
            high = middle;
        }
    }
    while (low > 0 && tree->nodes[low - 1].first == tree->nodes[low].first) {
        low--;
    }
    return low;
}
