// The distance to a query's k-th nearest point, by a descent of the tree. It is slow beside the
// scan, and serves only where a guess at that distance has failed or would.
#include "base/status.h"
#include "search/tree/forage.h"

#include <float.h>

constexpr int MOST_FINALISTS = 64;
constexpr int FINALISTS_ROOM = MOST_FINALISTS + NCELL_LEAF + NCELL_OVERRUN;

// For few nearest in the open, the points that may be among them. The scan then needs no others.
typedef struct finalists {
    const ncell_kernels *kernels;
    int32_t squares[FINALISTS_ROOM]; // the bits of floats
    int32_t slots[FINALISTS_ROOM];
    int count, trim_at;
    double leaf_size; // the largest that has been seen
} finalists;

typedef struct descent {
    const ncell_tree *tree;
    const double *centre;
    double scale;
    double *heap; // the least squared distances so far, largest first
    int64_t count, wanted;
    double bound;   // on those that matter
    finalists *few; // in place of the heap, or NULL
} descent;

static void offer(descent *d, double square) {
    int64_t hole = d->count < d->wanted ? d->count++ : 0;
    if (hole) {
        for (; hole > 0 && d->heap[(hole - 1) / 2] < square; hole = (hole - 1) / 2) {
            d->heap[hole] = d->heap[(hole - 1) / 2];
        }
    } else {
        for (int64_t child = 1; child < d->count; hole = child, child = 2 * child + 1) {
            child += child + 1 < d->count && d->heap[child + 1] > d->heap[child];
            if (d->heap[child] <= square) {
                break;
            }
            d->heap[hole] = d->heap[child];
        }
    }
    d->heap[hole] = square;
    d->bound = d->count == d->wanted ? d->heap[0] : d->bound;
}

// Lowers the bound to just over the last square that is wanted. Too many ties make it negative.
static void trim(descent *d) {
    finalists *few = d->few;
    int32_t ranks[FINALISTS_ROOM];
    few->kernels->rank(few->squares, few->count, ranks);
    int32_t last = 0;
    for (int k = 0, wanted = (int)d->wanted; k < few->count; k++) {
        const int32_t square = few->squares[k] & -(ranks[k] < wanted);
        last = square > last ? square : last;
    }
    last += 64; // more than the error of a distance by the definition
    int kept = 0;
    for (int k = 0, count = few->count; k < count; k++) {
        const int32_t square = few->squares[kept] = few->squares[k];
        few->slots[kept] = few->slots[k];
        kept += square <= last;
    }
    float bound;
    memcpy(&bound, &last, sizeof bound);
    d->bound = kept > MOST_FINALISTS - NCELL_LEAF / 2 ? -1 : bound < d->bound ? bound : d->bound;
    few->count = kept;
    few->trim_at = kept + NCELL_LEAF / 2;
}

static void add_finalists(descent *d, const ncell_node *leaf, int count) {
    finalists *few = d->few;
    few->count +=
        few->kernels->list_near(d->tree, leaf->first, count, d->centre, d->scale, (float)d->bound,
                                few->squares + few->count, few->slots + few->count);
    const ncell_bounds *b = &leaf->bounds;
    const double size =
        b->high[0] - b->low[0] + (b->high[1] - b->low[1]) + (b->high[2] - b->low[2]);
    few->leaf_size = size > few->leaf_size ? size : few->leaf_size;
    if (few->count >= few->trim_at) {
        trim(d);
    }
}

static inline double gap_to(const descent *d, int32_t node) {
    return ncell_gap_square(&d->tree->nodes[node], d->centre, (const double[]){0, 0, 0}, d->scale);
}

static void descend(descent *d, int32_t k) {
    const ncell_tree *tree = d->tree;
    const ncell_node *node = &tree->nodes[k];
    if (!ncell_is_leaf(tree, k)) {
        const int32_t children[2] = {k + 1, node[1].next};
        const double gaps[2] = {gap_to(d, children[0]), gap_to(d, children[1])};
        for (int turn = 0, side = gaps[1] < gaps[0]; turn < 2 && gaps[side] < d->bound;
             turn++, side ^= 1) {
            descend(d, children[side]);
        }
        return;
    }
    const int64_t count =
        node->count > NCELL_LEAF ? ncell_min(node->count, d->wanted) : node->count;
    if (d->few) {
        add_finalists(d, node, (int)count);
        return;
    }
    for (int64_t slot = node->first; slot < node->first + count; slot++) {
        double square = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double step = (tree->at[axis][slot] - d->centre[axis]) * d->scale;
            square += step * step;
        }
        if (square < d->bound) {
            offer(d, square);
        }
    }
}

// An upper bound on the distance to any point of a node.
static double farthest_in(const ncell_node *node, const double centre[3]) {
    double sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        sum += fmax(centre[axis] - node->bounds.low[axis], node->bounds.high[axis] - centre[axis]);
    }
    return sum;
}

// Looks within `*reach`, and if there are enough points, sets that to the distance of the last.
static nearcell_status look(ncell_forage *f, nearcell_precision precision, descent *d,
                            double *reach) {
    const int32_t root = d->tree->roots[f->system_number];
    d->scale = ncell_scale_for(*reach);
    d->bound = *reach * d->scale * (*reach * d->scale) * (1 + 0x1p-44) + 0x1p-1000;
    d->count = 0;
    NCELL_TRY(ncell_list_images(f, *reach, INT64_MAX, precision));
    for (int pass = 0; pass < 2; pass++) {
        for (const ncell_image *image = f->images; image < f->images + f->image_count; image++) {
            d->centre = image->centre;
            if (image->home != pass && gap_to(d, root) < d->bound) {
                descend(d, root);
            }
        }
    }
    *reach = d->count == d->wanted ? (sqrt(d->bound) + 0x1p-500) / d->scale : *reach;
    return NEARCELL_OK;
}

// Lists the finalists as the visits, and sets their radius; or leaves that at 0 if they are too
// many, or if floats cannot tell them apart.
static nearcell_status list_finalists(ncell_forage *f, const ncell_kernels *kernels, descent d,
                                      nearcell_precision precision, double *radius) {
    const int32_t root = d.tree->roots[f->system_number];
    const double reach = fmin(farthest_in(&d.tree->nodes[root], f->centre), f->question->radius);
    if (!(reach > 0x1p-60 && reach < 0x1p120)) {
        return NEARCELL_OK;
    }
    finalists few;
    few.kernels = kernels;
    few.count = 0;
    few.trim_at = (int)d.wanted;
    few.leaf_size = 0;
    d.few = &few;
    d.centre = f->centre;
    d.scale = ncell_scale_for(reach);
    d.bound = reach * d.scale * (reach * d.scale) * (1 + 0x1p-17);
    descend(&d, root);
    if (few.count > d.wanted && d.bound > 0) {
        trim(&d);
    }
    if (d.bound < 0x1p-100) {
        return NEARCELL_OK;
    }
    *radius = fmin(sqrt(d.bound) / d.scale, f->question->radius);
    f->remote = *radius > 2 * few.leaf_size && few.leaf_size > 0;
    int32_t ranks[FINALISTS_ROOM];
    kernels->rank(few.slots, few.count, ranks);
    return ncell_list_points(f, few.slots, ranks, few.count, *radius, precision);
}

nearcell_status ncell_radius_of_nearest(ncell_forage *f, const ncell_kernels *kernels,
                                        int32_t nearest, nearcell_precision precision,
                                        double *radius, bool *listed) {
    const ncell_question *q = f->question;
    const ncell_box *box = &f->system->box;
    const ncell_tree *tree = q->targets;
    *radius = 0;
    *listed = f->remote = false;
    if (tree->roots[f->system_number] == tree->roots[f->system_number + 1]) {
        return NEARCELL_OK;
    }
    const ncell_node *root = &tree->nodes[tree->roots[f->system_number]];
    descent d = {tree, .wanted = (int64_t)nearest + (q->queries == tree)};
    d.wanted = box->periods ? d.wanted : ncell_min(d.wanted, root->count);
    if (!box->periods && d.wanted <= NCELL_LEAF) {
        NCELL_TRY(list_finalists(f, kernels, d, precision, radius));
        *listed = *radius > 0;
        if (*listed) {
            return NEARCELL_OK;
        }
    }
    d.heap = ncell_reserve(&f->heap, d.wanted, sizeof *d.heap);
    NCELL_TRY(d.heap ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    const double gap = ncell_gap_across(f);
    double sideways = box->periods ? ncell_lone_image_reach(box) : farthest_in(root, f->centre);
    double reach = gap > 0 ? hypot(gap, sideways) : sideways;
    for (bool again = true; again;) {
        const double before = reach = ncell_capped(q, reach);
        NCELL_TRY(look(f, precision, &d, &reach));
        // A square that is minute beside the first reach may have underflowed.
        const bool found = d.count == d.wanted;
        again = found ? reach < 0x1p-400 * before && reach > DBL_MIN
                      : box->periods && reach < ncell_capped(q, INFINITY);
        sideways *= 2;
        reach = found || !again ? reach : hypot(gap, sideways);
    }
    const double least = precision == NEARCELL_FLOAT ? FLT_MIN : DBL_MIN;
    *radius = ncell_capped(q, reach * (1 + ncell_slack(precision)) + f->blur + least);
    return NEARCELL_OK;
}
