// The distance to a query's k-th nearest point, by a descent of the tree. It is slow beside the
// scan, and serves only where a guess at that distance has failed.
#include "base/status.h"
#include "search/forage.h"

#include <float.h>

typedef struct descent {
    const ncell_tree *tree;
    const double *centre;
    double scale;
    double *heap; // the least squared distances so far, largest first
    int64_t count, wanted;
    double bound; // on those that matter
} descent;

// So few are kept in order, largest first, which makes a heap too and takes no branch.
constexpr int FEW = 32;

static void offer_to_few(descent *d, double square) {
    double *heap = d->heap;
    for (int64_t k = 0, wanted = d->wanted; k < wanted; k++) {
        const double moved = heap[k + 1] > square ? heap[k + 1] : square;
        heap[k] = heap[k] < moved ? heap[k] : moved;
    }
    d->count += d->count < d->wanted;
    d->bound = heap[0];
}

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

static inline double gap_to(const descent *d, int32_t node) {
    return ncell_gap_square(&d->tree->nodes[node], d->centre, (const double[]){0, 0, 0}, d->scale);
}

static void scan(descent *d, int64_t first, int count) {
    const double *const axes[3] = {d->tree->at[0] + first, d->tree->at[1] + first,
                                   d->tree->at[2] + first};
    const double centre[3] = {d->centre[0], d->centre[1], d->centre[2]};
    const double scale = d->scale;
    double squares[NCELL_LEAF];
    for (int k = 0; k < count; k++) {
        squares[k] = 0;
        NCELL_EACH_AXIS
        for (int axis = 0; axis < 3; axis++) {
            const double step = (axes[axis][k] - centre[axis]) * scale;
            squares[k] += step * step;
        }
    }
    uint32_t near = 0;
    for (int k = count - 1; k >= 0; k--) {
        near = 2 * near + (squares[k] < d->bound);
    }
    for (; near; near &= near - 1) {
        const double square = squares[__builtin_ctz(near)];
        if (d->wanted <= FEW) {
            offer_to_few(d, square);
        } else if (square < d->bound) {
            offer(d, square);
        }
    }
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
    for (int64_t first = node->first; first < node->first + count; first += NCELL_LEAF) {
        scan(d, first, (int)ncell_min(node->first + count - first, NCELL_LEAF));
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
    for (int64_t k = 0; d->wanted <= FEW && k <= d->wanted; k++) {
        d->heap[k] = k < d->wanted ? d->bound : 0;
    }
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

nearcell_status ncell_radius_of_nearest(ncell_forage *f, nearcell_precision precision,
                                        double *radius) {
    const ncell_question *q = f->question;
    const ncell_box *box = &f->system->box;
    const ncell_tree *tree = q->targets;
    *radius = 0;
    if (tree->roots[f->system_number] == tree->roots[f->system_number + 1]) {
        return NEARCELL_OK;
    }
    const ncell_node *root = &tree->nodes[tree->roots[f->system_number]];
    descent d = {tree, .wanted = (int64_t)q->nearest + (q->queries == tree)};
    d.wanted = box->periods ? d.wanted : ncell_min(d.wanted, root->count);
    d.heap = ncell_reserve(&f->heap, d.wanted + 1, sizeof *d.heap);
    NCELL_TRY(d.heap ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    const double gap = ncell_gap_across(f);
    double sideways = box->periods ? ncell_lone_image_reach(box) : farthest_in(root, f->centre);
    double reach = fmin(gap > 0 ? hypot(gap, sideways) : sideways, DBL_MAX / 4);
    for (bool again = true; again;) {
        const double before = reach = fmin(reach, q->radius);
        NCELL_TRY(look(f, precision, &d, &reach));
        // A square that is minute beside the first reach may have underflowed.
        const bool found = d.count == d.wanted;
        again = found ? reach < 0x1p-400 * before && reach > DBL_MIN
                      : box->periods && reach < q->radius;
        sideways *= 2;
        reach = found || !again ? reach : hypot(gap, sideways);
    }
    const double least = precision == NEARCELL_FLOAT ? FLT_MIN : DBL_MIN;
    *radius = fmin(reach * (1 + ncell_slack(precision)) + f->blur + least, q->radius);
    return NEARCELL_OK;
}
