// Finds the images of a tree, and the leaves in each, that a group of queries can reach.
#include "base/status.h"
#include "search/tree/forage.h"

#include <stdlib.h>

// A row would have at least about this many entries.
constexpr int MOST_IMAGES = 1 << 24;

static void *grow(void *array, int64_t *capacity, int64_t count, size_t size) {
    if (count <= *capacity) {
        return array;
    }
    void *grown = realloc(array, (size_t)(2 * count + 64) * size);
    *capacity = grown ? 2 * count + 64 : 0;
    if (!grown) {
        free(array);
    }
    return grown;
}

static ncell_image image_at(const ncell_forage *f, const double steps[3]) {
    ncell_image image = {.centre = {f->centre[0], f->centre[1], f->centre[2]}};
    ncell_step_along(&f->system->box, (const double[]){-steps[0], -steps[1], -steps[2]},
                     image.centre);
    ncell_shift_of(&f->system->box, steps, image.shift);
    const int32_t leading = image.shift[0]   ? image.shift[0]
                            : image.shift[1] ? image.shift[1]
                                             : image.shift[2];
    image.home = leading == 0;
    image.forward = leading > 0;
    return image;
}

// The steps on each axis from which an image comes within reach. Returns the blur that they bring.
static double find_steps(const ncell_forage *f, const ncell_cell *cell, double reach,
                         nearcell_precision precision, double low[3], double high[3]) {
    const ncell_box *box = &f->system->box;
    double farthest[3] = {};
    for (int a = 0; a < box->periods; a++) {
        const double *dual = box->dual[a];
        const double middle = ncell_fraction(box, a, f->centre) - cell->start[a];
        const double spread = fabs(dual[0]) * f->half[0] + fabs(dual[1]) * f->half[1] +
                              fabs(dual[2]) * f->half[2] + reach * box->thinness[a];
        const double margin =
            spread * (1 + 0x1p-18) + 0x1p-48 * (1 + cell->farthest * box->thinness[a]);
        low[a] = ceil(middle - margin - cell->filled[a]);
        high[a] = floor(middle + margin);
        farthest[a] = -low[a] > high[a] ? -low[a] : high[a];
    }
    return ncell_blur(box, cell, farthest, precision);
}

double ncell_gap_across(const ncell_forage *f) {
    const ncell_box *box = &f->system->box;
    const ncell_cell *cell = &f->system->cell;
    double gap = 0;
    for (int a = box->periods; box->periods && a < 3; a++) {
        const double middle = ncell_component(box, a, f->centre);
        double room = 0x1p-44 * f->question->cells[f->system_number].farthest;
        for (int axis = 0; axis < 3; axis++) {
            room += fabs(box->normal[a][axis]) * f->half[axis] +
                    0x1p-44 * (f->half[axis] + fabs(f->centre[axis]));
        }
        const double side = fmax(cell->across[0][a] - middle, middle - cell->across[1][a]) - room;
        gap = side > 0 && side < INFINITY ? hypot(gap, side * (1 - 0x1p-44)) : gap;
    }
    return gap;
}

nearcell_status ncell_list_images(ncell_forage *f, double reach, int64_t most,
                                  nearcell_precision precision) {
    const ncell_box *box = &f->system->box;
    const ncell_cell *cell = &f->question->cells[f->system_number];
    double low[3] = {};
    double high[3] = {};
    f->blur = f->gap = 0;
    if (box->periods) {
        // The images that only the blur brings in are one step further out, at most.
        double beyond[3] = {};
        for (int a = 0; a < box->periods; a++) {
            beyond[a] = 2 + reach * box->thinness[a];
        }
        reach += 2 * ncell_blur(box, cell, beyond, precision);
        // Beside a slab or a wire, only what is left of the reach goes along it.
        f->gap = ncell_gap_across(f);
        if (f->gap > 0) {
            reach *= 1 + ncell_slack(precision);
            reach = reach > f->gap ? sqrt(reach - f->gap) * sqrt(reach + f->gap) : 0;
        }
        f->blur = find_steps(f, cell, reach, precision, low, high);
    }
    double count = 1;
    double shift = 0;
    for (int a = 0; a < box->periods; a++) {
        count *= high[a] >= low[a] ? high[a] - low[a] + 1 : 0;
        shift += (high[a] - low[a]) *
                 (abs(box->recipe[a][0]) + abs(box->recipe[a][1]) + (double)abs(box->recipe[a][2]));
    }
    if (!(count <= (double)ncell_min(most, MOST_IMAGES) && shift <= 0x1p29)) {
        return NEARCELL_BAD_DATA;
    }
    f->images = grow(f->images, &f->image_capacity, (int64_t)count + 1, sizeof *f->images);
    f->image_count = 0;
    for (int z = (int)low[2]; f->images && count > 0 && z <= (int)high[2]; z++) {
        for (int y = (int)low[1]; y <= (int)high[1]; y++) {
            for (int x = (int)low[0]; x <= (int)high[0]; x++) {
                f->images[f->image_count++] = image_at(f, (const double[]){x, y, z});
            }
        }
    }
    return f->images ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

// The longest radius of any pair with a point of the node.
static inline double reach_to(const ncell_forage *f, const ncell_node *node) {
    const ncell_question *q = f->question;
    if (q->cutoffs) {
        double longest = 0;
        for (uint64_t types = node->types; types; types &= types - 1) {
            longest = f->by_type[__builtin_ctzll(types)] > longest
                          ? f->by_type[__builtin_ctzll(types)]
                          : longest;
        }
        return longest;
    }
    return q->reach == NCELL_SUM_REACH                                  ? f->radius + node->radius
           : q->reach == NCELL_LARGER_REACH && node->radius > f->radius ? node->radius
                                                                        : f->radius;
}

// The descent waits on its branches, and meanwhile the memory is idle.
NCELL_SPECIALISE void fetch_leaf(const ncell_tree *tree, int64_t first) {
    for (int64_t k = 0; k < NCELL_LEAF; k += NCELL_CACHE_LINE / (int64_t)sizeof(double)) {
        for (int axis = 0; axis < 3; axis++) {
            __builtin_prefetch(tree->at[axis] + first + k, 0, 2);
        }
        if (tree->radii) {
            __builtin_prefetch(tree->radii + first + k, 0, 2);
        }
        __builtin_prefetch(tree->ids + first + k, 0, 2);
    }
}

static nearcell_status add_visit(ncell_forage *f, const ncell_node *node, int32_t image) {
    // Of many copies of a point, only the first can be among the nearest.
    const int32_t nearest = f->question->nearest;
    const int32_t count = nearest && node->count > NCELL_LEAF
                              ? (int32_t)ncell_min(node->count, nearest + INT64_C(1))
                              : node->count;
    ncell_visit *last = f->visit_count ? &f->visits[f->visit_count - 1] : nullptr;
    f->candidate_count += count;
    fetch_leaf(f->question->targets, node->first);
    if (last && last->image == image && last->first + last->count == node->first) {
        last->count += count;
        return NEARCELL_OK;
    }
    f->visits = grow(f->visits, &f->visit_capacity, f->visit_count + 1, sizeof *f->visits);
    if (!f->visits) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    f->visits[f->visit_count++] = (ncell_visit){node->first, count, image};
    return NEARCELL_OK;
}

nearcell_status ncell_list_points(ncell_forage *f, const int32_t *slots, const int32_t *ranks,
                                  int count, double radius, nearcell_precision precision) {
    f->visits = grow(f->visits, &f->visit_capacity, count + 1, sizeof *f->visits);
    NCELL_TRY(f->visits ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    for (int k = 0; k < count; k++) {
        f->visits[ranks[k]] = (ncell_visit){slots[k], 1, 0};
    }
    f->visit_count = f->candidate_count = count;
    f->longest = radius;
    return ncell_list_images(f, radius, 1, precision);
}

nearcell_status ncell_list_leaves(ncell_forage *f, int64_t most, nearcell_precision precision) {
    const ncell_tree *tree = f->question->targets;
    const int32_t root = tree->roots[f->system_number];
    const int32_t end = tree->roots[f->system_number + 1];
    f->visit_count = f->candidate_count = 0;
    f->longest = f->blur = 0;
    if (root == end) {
        return NEARCELL_OK;
    }
    const double longest = reach_to(f, &tree->nodes[root]);
    const nearcell_status status = ncell_list_images(f, longest, most, precision);
    if (status != NEARCELL_OK) {
        f->candidate_count = most + 1;
        return status == NEARCELL_BAD_DATA ? NEARCELL_OK : status;
    }
    const double scale = ncell_scale_for(longest + f->blur);
    const double half[3] = {f->half[0] * (1 + 0x1p-40), f->half[1] * (1 + 0x1p-40),
                            f->half[2] * (1 + 0x1p-40)};
    const bool fixed = f->question->reach == NCELL_OWN_REACH;
    for (int32_t image = 0; image < f->image_count; image++) {
        const ncell_image at = f->images[image];
        for (int32_t k = root; k < end && f->candidate_count <= most;) {
            const ncell_node *node = &tree->nodes[k];
            const double reach = fixed ? longest : reach_to(f, node);
            const double limit = (reach + f->blur) * scale * (1 + 0x1p-20) + 0x1p-400;
            const bool near = ncell_gap_square(node, at.centre, half, scale) <= limit * limit;
            if (near && node->next == k + 1) {
                NCELL_TRY(add_visit(f, node, image));
                f->longest = reach > f->longest ? reach : f->longest;
            }
            k = near ? k + 1 : node->next;
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_list_reached_leaves(ncell_forage *f, const ncell_kernels *kernels,
                                          const ncell_group *group, int64_t most,
                                          nearcell_precision precision) {
    const ncell_tree *tree = f->question->targets;
    const double scale = ncell_scale_for(f->radius + f->half[0] + f->half[1] + f->half[2]);
    ncell_balls balls = {.count = group->count};
    for (int k = 0; k < group->count; k++) {
        const int32_t slot = group->slots[k];
        for (int axis = 0; axis < 3; axis++) {
            balls.arrays[axis][k] =
                (float)((f->question->queries->at[axis][slot] - f->centre[axis]) * scale);
        }
        const float outer =
            (float)(ncell_query_radius(f, group, slot) * scale) + 2 * NCELL_SIFT_ERROR;
        balls.arrays[NCELL_NORM_ARRAY][k] = -outer * outer;
    }
    f->visit_count = f->candidate_count = 0;
    f->longest = f->radius;
    for (int32_t k = tree->roots[f->system_number], end = tree->roots[f->system_number + 1];
         k < end && f->candidate_count <= most;) {
        const ncell_node *node = &tree->nodes[k];
        const bool near = kernels->touches(&balls, &node->bounds, f->centre, scale);
        NCELL_TRY(near && node->next == k + 1 ? add_visit(f, node, 0) : NEARCELL_OK);
        k = near ? k + 1 : node->next;
    }
    return ncell_list_images(f, f->radius, 1, precision);
}
