// Builds a tree: sort by Morton code, lay the points out, and split where the codes differ.
#include "search/tree/tree.h"
#include "base/parallel.h"
#include "base/status.h"
#include "grid/morton.h"

constexpr int PART = 4096; // the most points that one thread makes a subtree of

// Some slots that make a subtree.
typedef struct part {
    int32_t first, count, system;
    int32_t above; // the nodes above it that start where it does
    int32_t root;
    int64_t nodes;
} part;

typedef struct building {
    ncell_tree *tree;
    const ncell_tree_request *request;
    ncell_bounds *bounds; // of each system
    int bits;             // of a code, on each axis
    uint64_t *unsorted, *keys;
    part *parts;
    int64_t part_count;
} building;

// Maps a box onto a cube of codes. Halves keep the differences in range.
typedef struct grid {
    double low[3], last;
    double scale[2]; // their product may be out of range
    int bits;
} grid;

static grid grid_over(const ncell_bounds *bounds, int bits) {
    grid g = {.last = (double)((1 << bits) - 1), .bits = bits};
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

constexpr int BATCH = 128;

// Axis by axis, for the compiler to vectorise.
static inline void find_codes(const grid *given, const double *const axes[3], int count,
                              uint64_t prefix, uint64_t *codes) {
    const grid g = *given;
    int32_t cells[3][BATCH];
    for (int axis = 0; axis < 3; axis++) {
        for (int k = 0; k < count; k++) {
            double cell = (axes[axis][k] / 2 - g.low[axis]) * g.scale[0] * g.scale[1];
            cell = cell < g.last ? cell : g.last;
            cells[axis][k] = (int32_t)(cell > 0 ? cell : 0);
        }
    }
    for (int k = 0; k < count; k++) {
        const uint32_t xyz[3] = {(uint32_t)cells[0][k], (uint32_t)cells[1][k],
                                 (uint32_t)cells[2][k]};
        codes[k] = prefix | ncell_interleave(xyz, g.bits);
    }
}

static nearcell_status hash_task(void *context, ncell_task task) {
    const building *job = context;
    const ncell_set set = *job->request->set;
    double at[3][BATCH];
    for (int64_t first = task.begin, count = 0; first < task.end; first += count) {
        const int32_t number = ncell_system_of(&set, first);
        const ncell_system *system = &job->request->systems->items[number];
        const int64_t most = ncell_min(BATCH, task.end - first);
        for (count = set.labels.batch ? 1 : most;
             count < most && ncell_system_of(&set, first + count) == number; count++) {
        }
        for (int axis = 0; axis < 3; axis++) {
            ncell_load_axis(&set.points, axis, first, (int)count, at[axis]);
        }
        for (int k = 0; job->request->wrapped && k < count; k++) {
            double position[3] = {at[0][k], at[1][k], at[2][k]};
            double steps[3];
            ncell_wrap(&system->box, &system->cell, position, steps);
            for (int axis = 0; axis < 3; axis++) {
                at[axis][k] = position[axis];
            }
        }
        const grid g = grid_over(&job->bounds[number], job->bits);
        find_codes(&g, (const double *[]){at[0], at[1], at[2]}, (int)count,
                   (uint64_t)number << 3 * job->bits, job->unsorted + first);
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

NCELL_SPECIALISE void copy_points(const ncell_tree *tree, nearcell_points points, int64_t begin,
                                  int64_t end, nearcell_precision precision) {
    const int32_t *const ids = tree->ids;
    double *const axes[3] = {tree->given[0], tree->given[1], tree->given[2]};
    points.precision = precision;
    for (int64_t slot = begin; slot < end; slot++) {
        const int64_t ahead = 16;
        __builtin_prefetch(ncell_address(&points, 0, ids[ncell_min(slot + ahead, end - 1)]));
        double position[3];
        ncell_position_of(&points, ids[slot], position);
        NCELL_EACH_AXIS
        for (int axis = 0; axis < 3; axis++) {
            axes[axis][slot] = position[axis];
        }
    }
}

static nearcell_status lay_out(void *context, int64_t begin, int64_t end, ncell_buffer *) {
    const building *job = context;
    const ncell_tree tree = *job->tree;
    const ncell_set set = *job->request->set;
    if (set.points.precision == NEARCELL_FLOAT) {
        copy_points(&tree, set.points, begin, end, NEARCELL_FLOAT);
    } else {
        copy_points(&tree, set.points, begin, end, NEARCELL_DOUBLE);
    }
    for (int64_t slot = begin; tree.radii && slot < end; slot++) {
        tree.radii[slot] = ncell_radius_of(&set, tree.ids[slot]);
    }
    for (int64_t slot = begin; tree.types && slot < end; slot++) {
        tree.types[slot] = set.labels.types[tree.ids[slot]];
    }
    for (int64_t slot = begin; tree.shifts && slot < end; slot++) {
        wrap_slot(job, slot);
    }
    return NEARCELL_OK;
}

static void describe_leaf(const ncell_tree *tree, ncell_node *node) {
    const int64_t end = (int64_t)node->first + node->count;
    ncell_bounds bounds = NCELL_NO_BOUNDS;
    double radius = 0;
    for (int64_t slot = node->first; slot < end; slot++) {
        const double at[3] = {tree->at[0][slot], tree->at[1][slot], tree->at[2][slot]};
        ncell_enclose(&bounds, at, at);
        radius = tree->radii && tree->radii[slot] > radius ? tree->radii[slot] : radius;
    }
    node->bounds = bounds;
    node->radius = radius;
    for (int64_t slot = node->first; tree->types && slot < end; slot++) {
        node->types |= UINT64_C(1) << tree->types[slot] % 64;
    }
}

static void describe_inner_node(const ncell_tree *tree, int32_t k) {
    ncell_node *node = &tree->nodes[k];
    const ncell_node *a = node + 1;
    const ncell_node *b = &tree->nodes[a->next];
    *node = *a;
    ncell_enclose(&node->bounds, b->bounds.low, b->bounds.high);
    // As integers, radii order as they do as numbers.
    node->types = tree->types ? a->types | b->types : a->types > b->types ? a->types : b->types;
    node->count += b->count;
    node->next = b->next;
}

static bool are_copies(const ncell_tree *tree, int64_t first, int64_t count) {
    bool same = true;
    for (int64_t k = 0; same && k < 3 * count; k++) {
        same = tree->given[k % 3][first + k / 3] == tree->given[k % 3][first];
    }
    return same;
}

// Codes that have run out of bits start afresh, on a cube about their own points.
static nearcell_status refine(const building *job, int32_t first, int32_t count, int thread) {
    ncell_tree *tree = job->tree;
    ncell_node all = {.first = first, .count = count};
    describe_leaf(tree, &all);
    const grid g = grid_over(&all.bounds, 21);
    for (int64_t slot = first, end = slot + count; slot < end; slot += BATCH) {
        const double *const axes[3] = {tree->at[0] + slot, tree->at[1] + slot, tree->at[2] + slot};
        find_codes(&g, axes, (int)ncell_min(BATCH, end - slot), 0, job->keys + slot);
    }
    NCELL_TRY(ncell_radix_sort((ncell_pairs){job->keys + first, tree->ids + first, count},
                               &tree->sorter.scratch[thread]));
    return lay_out((void *)job, first, (int64_t)first + count, nullptr);
}

// Sets how many of the slots go to the first child; none, if they make a leaf.
static nearcell_status split(const building *job, int32_t first, int32_t count, int thread,
                             int32_t *half) {
    const uint64_t *keys = job->keys + first;
    *half = 0;
    if (count > NCELL_LEAF &&
        !(keys[0] == keys[count - 1] && are_copies(job->tree, first, count))) {
        NCELL_TRY(keys[0] == keys[count - 1] ? refine(job, first, count, thread) : NEARCELL_OK);
        const int bit = ncell_bit_width(keys[0] ^ keys[count - 1]) - 1;
        *half = bit < 0 ? count / 2
                        : (int32_t)ncell_lower_bound(keys, count, keys[count - 1] >> bit << bit);
    }
    return NEARCELL_OK;
}

static nearcell_status cut_into_parts(building *job, part p) {
    int32_t half = 0;
    NCELL_TRY(p.count > PART ? split(job, p.first, p.count, 0, &half) : NEARCELL_OK);
    if (!half) {
        NCELL_PUSH(&job->tree->parts, part, p);
        return NEARCELL_OK;
    }
    NCELL_TRY(cut_into_parts(job, (part){p.first, half, p.system, p.above + 1}));
    return cut_into_parts(job, (part){p.first + half, p.count - half, p.system});
}

// A leaf's keys are finished with, so the first keeps its count and the nodes that start with it.
static nearcell_status cut_into_leaves(const building *job, part p, int thread, int64_t *nodes) {
    int32_t half = 0;
    NCELL_TRY(split(job, p.first, p.count, thread, &half));
    ++*nodes;
    if (!half) {
        job->keys[p.first] = (uint64_t)p.above << 32 | (uint32_t)p.count;
        return NEARCELL_OK;
    }
    NCELL_TRY(cut_into_leaves(job, (part){p.first, half, .above = p.above + 1}, thread, nodes));
    return cut_into_leaves(job, (part){p.first + half, p.count - half}, thread, nodes);
}

static nearcell_status cut_parts(void *context, ncell_task task) {
    const building *job = context;
    for (part *p = job->parts + task.begin; p < job->parts + task.end; p++) {
        int64_t nodes = 0;
        NCELL_TRY(cut_into_leaves(job, (part){p->first, p->count}, task.thread, &nodes));
        p->nodes = nodes;
    }
    return NEARCELL_OK;
}

static nearcell_status describe_parts(void *context, ncell_task task) {
    const building *job = context;
    const ncell_tree *tree = job->tree;
    for (const part *p = job->parts + task.begin; p < job->parts + task.end; p++) {
        int32_t k = p->root;
        for (int32_t first = p->first; first - p->first < p->count; k++) {
            const int32_t count = (int32_t)(job->keys[first] & INT32_MAX);
            for (uint64_t above = job->keys[first] >> 32; above; above--) {
                tree->nodes[k++].next = 0;
            }
            tree->nodes[k] =
                (ncell_node){.first = first, .count = count, .next = k + 1, .system = p->system};
            describe_leaf(tree, &tree->nodes[k]);
            first += count;
        }
        while (k-- > p->root) {
            if (!tree->nodes[k].next) {
                describe_inner_node(tree, k);
            }
        }
    }
    return NEARCELL_OK;
}

// Places the parts among the nodes, and so the systems.
static nearcell_status reserve_nodes(const building *job) {
    ncell_tree *tree = job->tree;
    int64_t nodes = 0;
    int32_t system = 0;
    for (part *p = job->parts; p < job->parts + job->part_count; p++) {
        for (; system <= p->system; system++) {
            tree->roots[system] = (int32_t)nodes;
        }
        p->root = (int32_t)(nodes + p->above);
        nodes += p->above + p->nodes;
    }
    for (; system <= job->request->systems->count; system++) {
        tree->roots[system] = (int32_t)nodes;
    }
    tree->node_count = (int32_t)nodes;
    tree->nodes = nodes <= INT32_MAX ? ncell_reserve(&tree->node_memory, nodes, sizeof *tree->nodes)
                                     : nullptr;
    return tree->nodes ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

static nearcell_status grow(building *job, int threads) {
    ncell_tree *tree = job->tree;
    for (int32_t system = 0, first = 0; system < job->request->systems->count; system++) {
        const int32_t count = (int32_t)ncell_lower_bound(job->keys + first, tree->count - first,
                                                         ((uint64_t)system + 1) << 3 * job->bits);
        NCELL_TRY(count ? cut_into_parts(job, (part){first, count, system}) : NEARCELL_OK);
        first += count;
    }
    job->parts = tree->parts.items;
    job->part_count = tree->parts.count;
    const int tasks = (int)ncell_min(job->part_count, (int64_t)8 * threads);
    NCELL_TRY(ncell_parallel_for(threads, job->part_count, tasks, cut_parts, job));
    NCELL_TRY(reserve_nodes(job));
    ncell_parallel_for(threads, job->part_count, tasks, describe_parts, job);
    for (int64_t k = job->part_count - 1; k >= 0; k--) {
        for (int32_t above = 1; above <= job->parts[k].above; above++) {
            describe_inner_node(tree, job->parts[k].root - above);
        }
    }
    return NEARCELL_OK;
}

static void *carve(char **next, int64_t slots, size_t size, bool wanted) {
    char *array = *next;
    *next += wanted ? (size_t)slots * size : 0;
    if (wanted) {
        memset(*next - NCELL_LEAF * size, 0, NCELL_LEAF * size);
    }
    return wanted ? array : nullptr;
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
    tree->node_count = tree->parts.count = 0;
    // Enough for a leaf to have a few hundred codes. Fewer bits sort faster, and crowds get
    // more.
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
    return grow(&job, threads);
}

void ncell_tree_release(ncell_tree *tree) {
    ncell_release(&tree->node_memory);
    ncell_sorter_release(&tree->sorter);
    ncell_release(&tree->memory);
    ncell_release(&tree->system_memory);
    free(tree->parts.items);
    *tree = (ncell_tree){};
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
