// Takes the queries a leaf at a time, stages the points about them, and marks their rows.
//
// The leaves of a small subtree are a family. They share one descent and one staging, which each
// then narrows down.
#include "base/status.h"
#include "search/walk.h"

#include <stdlib.h>

#include <float.h>

enum {
    MOST_CANDIDATES = 1 << 24,
    FEW_POINTS = 128, // in a system
    FAMILY = 400,     // the most queries
    CROWD = 1536,     // points in reach of a group, above which it may pay to split it
};

// A family's radius over the guess at the nearest. Queries on an edge of a cloud need about this.
constexpr double LEEWAY = 1.45;

void ncell_forage_start(ncell_forage *f, int64_t begin, int64_t end) {
    f->next = begin;
    f->end = end;
    f->node = ncell_first_node_at(f->question->queries, begin);
    f->family_end = f->pending = f->doubts = 0;
    f->remote = false;
    f->guess = f->uneven_system = -1;
}

static void enter_system(ncell_forage *f, int32_t number) {
    f->system_number = number;
    f->system = &f->question->systems->items[number];
}

static void set_frame(ncell_forage *f, int axis, double low, double high) {
    const double centre = f->centre[axis] = low == high ? low : low / 2 + high / 2;
    f->half[axis] = high - centre > centre - low ? high - centre : centre - low;
}

// Whether a difference from the frame's centre, out to `reach` beyond it, could overflow.
static bool is_vast(const ncell_forage *f, double reach) {
    return f->half[0] + f->half[1] + f->half[2] + (reach < DBL_MAX ? reach : DBL_MAX) > DBL_MAX;
}

static bool is_sparse(const ncell_question *q) {
    return 32 * q->queries->count < q->targets->count;
}

// Sets the largest cutoffs from any of some types: `first`, plus the places of the bits.
static void gather_cutoffs(ncell_forage *f, int32_t first, uint64_t bits) {
    const ncell_question *q = f->question;
    double longest = 0;
    memset(f->by_type, 0, (size_t)ncell_min(q->type_count, 64) * sizeof *f->by_type);
    for (; bits; bits &= bits - 1) {
        const double *cutoffs =
            q->cutoffs + (int64_t)(first + __builtin_ctzll(bits)) * q->type_count;
        for (int32_t type = 0; type < q->type_count; type++) {
            double *largest = &f->by_type[type % 64];
            *largest = cutoffs[type] > *largest ? cutoffs[type] : *largest;
            longest = cutoffs[type] > longest ? cutoffs[type] : longest;
        }
    }
    f->longest_cutoff = longest;
}

// Among few points and queries in the open, selecting from them all costs less than guessing at a
// radius. Returns one that takes them all in from anywhere in a node, or 0.
static double radius_of_few(const ncell_walk *walk, const ncell_node *node) {
    const ncell_question *q = walk->forage.question;
    const int32_t *roots = q->targets->roots + node->system;
    if (!q->nearest || q->nearest > walk->kernels->most_selected || roots[0] == roots[1] ||
        q->systems->items[node->system].box.periods || node->system == walk->forage.uneven_system) {
        return 0;
    }
    const ncell_node *root = &q->targets->nodes[roots[0]];
    const int32_t queries = q->queries->nodes[q->queries->roots[node->system]].count;
    if (root->count > FEW_POINTS || root->count <= q->nearest || queries > 3 * FEW_POINTS) {
        return 0;
    }
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double up = root->bounds.high[axis] - node->bounds.low[axis];
        const double down = node->bounds.high[axis] - root->bounds.low[axis];
        square += up > down ? up * up : down * down;
    }
    return square > 0x1p-120 && square < 0x1p240 ? fmin(1.01 * sqrt(square), q->radius) : 0;
}

// Stages for a whole node, unless it reaches too many points, or is too wide for floats.
static nearcell_status try_family(ncell_walk *walk, const ncell_node *node) {
    ncell_forage *f = &walk->forage;
    const ncell_question *q = f->question;
    const int64_t end = ncell_min(node->first + node->count, f->end);
    if ((q->cutoffs && q->type_count > 64) || is_sparse(q) || f->remote || node->count > FAMILY ||
        end - f->next < node->count / 2) {
        return NEARCELL_OK;
    }
    enter_system(f, node->system);
    const double whole = radius_of_few(walk, node);
    f->whole = whole > 0;
    f->radius = f->whole            ? whole
                : q->nearest        ? ncell_capped(q, LEEWAY * f->guess)
                : q->queries->radii ? node->radius
                                    : q->radius;
    for (int axis = 0; axis < 3; axis++) {
        set_frame(f, axis, node->bounds.low[axis], node->bounds.high[axis]);
    }
    if (q->cutoffs) {
        gather_cutoffs(f, 0, node->types);
    }
    const double reach = q->cutoffs ? f->longest_cutoff : f->radius;
    if (!(f->half[0] + f->half[1] + f->half[2] < (q->nearest ? 32 : 256) * reach) ||
        is_vast(f, reach)) {
        return NEARCELL_OK;
    }
    const int64_t most = CROWD + 12 * (int64_t)node->count;
    NCELL_TRY(ncell_list_leaves(f, most, walk->rule->points.precision));
    if (f->candidate_count > most) {
        return NEARCELL_OK;
    }
    f->family_end = end;
    return ncell_stage_leaves(walk, true);
}

static nearcell_status take_group(ncell_walk *walk, ncell_group *group) {
    ncell_forage *f = &walk->forage;
    if (f->pending) {
        *group = f->groups[--f->pending];
        return NEARCELL_OK;
    }
    const ncell_tree *tree = f->question->queries;
    const int32_t before = tree->nodes[f->node].system;
    for (; !ncell_is_leaf(tree, f->node) ||
           tree->nodes[f->node].first + tree->nodes[f->node].count <= f->next;
         f->node++) {
        f->guess = tree->nodes[f->node + 1].system == before ? f->guess : -1;
        if (f->next >= f->family_end && !ncell_is_leaf(tree, f->node)) {
            NCELL_TRY(try_family(walk, &tree->nodes[f->node]));
        }
    }
    const ncell_node *leaf = &tree->nodes[f->node];
    if (f->next >= f->family_end && radius_of_few(walk, leaf) > 0) {
        NCELL_TRY(try_family(walk, leaf));
    }
    f->whole &= f->next < f->family_end;
    f->guess = f->next < f->family_end ? fmin(f->guess, f->radius) : f->guess;
    const int32_t first = (int32_t)f->next;
    const int64_t end = f->whole ? f->family_end : ncell_min(leaf->first + leaf->count, f->end);
    f->next = ncell_min(end, f->next + NCELL_BLOCK);
    *group = (ncell_group){.count = (int)(f->next - first),
                           .system = leaf->system,
                           .sure = f->whole,
                           .radius = f->whole               ? f->radius
                                     : f->question->nearest ? f->guess
                                                            : f->question->radius};
    for (int k = 0; f->whole && k < NCELL_BLOCK; k++) {
        f->enough[k] = f->radius;
    }
    for (int k = 0; k < group->count; k++) {
        group->slots[k] = first + k;
    }
    return NEARCELL_OK;
}

bool ncell_set_aside(ncell_forage *f, ncell_group *group, uint32_t later) {
    if (!later || __builtin_popcount(later) == group->count) {
        return false;
    }
    ncell_group *rest = &f->groups[f->pending++];
    *rest = *group;
    const int count = group->count;
    rest->count = group->count = 0;
    for (int k = 0; k < count; k++) {
        ncell_group *to = later >> k & 1 ? rest : group;
        to->slots[to->count++] = group->slots[k];
    }
    return true;
}

static void keep_one_type(ncell_forage *f, ncell_group *group) {
    const ncell_question *q = f->question;
    const int32_t *types = q->queries->types;
    uint32_t others = 0;
    for (int k = 0; k < group->count; k++) {
        others |= (uint32_t)(types[group->slots[k]] != types[group->slots[0]]) << k;
    }
    ncell_set_aside(f, group, others);
    f->lens.cutoffs = q->cutoffs + (int64_t)types[group->slots[0]] * q->type_count;
    gather_cutoffs(f, types[group->slots[0]], 1);
}

void ncell_frame_group(ncell_forage *f, const ncell_group *group) {
    enter_system(f, group->system);
    f->radius = 0;
    for (int k = 0; k < group->count; k++) {
        const double radius = ncell_query_radius(f, group, group->slots[k]);
        f->radius = radius > f->radius ? radius : f->radius;
    }
    for (int axis = 0; axis < 3; axis++) {
        const double *at = f->question->queries->at[axis];
        double low = at[group->slots[0]];
        double high = low;
        for (int k = 1; k < group->count; k++) {
            low = at[group->slots[k]] < low ? at[group->slots[k]] : low;
            high = at[group->slots[k]] > high ? at[group->slots[k]] : high;
        }
        set_frame(f, axis, low, high);
    }
}

static int widest_axis(const ncell_forage *f) {
    return f->half[2] > f->half[0] && f->half[2] > f->half[1] ? 2 : f->half[1] > f->half[0];
}

static uint32_t far_half(const ncell_forage *f, const ncell_group *group) {
    const int axis = widest_axis(f);
    uint32_t far = 0;
    for (int k = 0; k < group->count; k++) {
        far |= (uint32_t)(f->question->queries->at[axis][group->slots[k]] > f->centre[axis]) << k;
    }
    return far;
}

// Whether the frame's queries are so few and far between that most of what it holds is no use.
static bool is_scattered(const ncell_forage *f) {
    const ncell_question *q = f->question;
    return is_sparse(q) && q->reach == NCELL_OWN_REACH && f->half[widest_axis(f)] > 1.5 * f->radius;
}

// The queries that would be better off in a group of their own: those of small radius beside a
// large one, or else the far half of a group that is wider than its reach. Beside a slab, any
// width brings in many images.
static uint32_t misfits(const ncell_forage *f, const ncell_group *group) {
    const int axis = widest_axis(f);
    const uint32_t far = far_half(f, group);
    uint32_t small = 0;
    for (int k = 0; k < group->count; k++) {
        small |= (uint32_t)(ncell_query_radius(f, group, group->slots[k]) < 0.6 * f->radius) << k;
    }
    const bool wide = (f->half[axis] > f->radius && f->half[axis] > f->longest) || f->gap > 0 ||
                      f->half[axis] > 4 * ncell_lone_image_reach(&f->system->box);
    if (is_vast(f, f->longest)) {
        return far;
    }
    return small && f->radius > f->half[axis] ? small : wide ? far : 0;
}

// Wrong units would otherwise fill the memory with images.
static nearcell_status list_all_leaves(ncell_forage *f, nearcell_precision precision) {
    const int64_t most = ncell_max(MOST_CANDIDATES, 64 * f->question->targets->count);
    NCELL_TRY(ncell_list_leaves(f, most, precision));
    return f->candidate_count <= most ? NEARCELL_OK : NEARCELL_BAD_DATA;
}

static nearcell_status find_leaves(ncell_walk *walk, ncell_group *group) {
    ncell_forage *f = &walk->forage;
    const ncell_question *q = f->question;
    const nearcell_precision precision = walk->rule->points.precision;
    for (;;) {
        if (q->nearest && !group->sure &&
            (group->radius < 0 || group->tries >= NCELL_MOST_TRIES || f->remote)) {
            bool listed = false;
            NCELL_TRY(ncell_find_radius(walk, group, &listed));
            if (listed) {
                return NEARCELL_OK;
            }
        }
        const bool guessing = q->nearest && !group->sure;
        const int64_t most = CROWD + (guessing ? 16 * (int64_t)ncell_most_entries(q) : 0);
        ncell_frame_group(f, group);
        if (is_scattered(f) && ncell_set_aside(f, group, far_half(f, group))) {
            continue;
        }
        NCELL_TRY(ncell_list_leaves(f, most, precision));
        if (is_vast(f, f->longest) && ncell_set_aside(f, group, misfits(f, group))) {
            continue;
        }
        if (f->candidate_count <= most) {
            return NEARCELL_OK;
        }
        if (!ncell_set_aside(f, group, misfits(f, group))) {
            if (!guessing) {
                return list_all_leaves(f, precision);
            }
            group->radius =
                ncell_rescaled(walk, group->radius, 1.0 / (1 << walk->rule->points.dim));
            group->tries++;
        }
    }
}

static void vector_to(const ncell_forage *f, const ncell_candidates *c,
                      nearcell_precision precision, int32_t query, int32_t place, void *vector) {
    const ncell_tree *queries = f->question->queries;
    const ncell_tree *targets = f->question->targets;
    const int32_t slot = c->tree_slots[place];
    int32_t shift[3];
    double from[3];
    double to[3];
    for (int axis = 0; axis < 3; axis++) {
        shift[axis] = f->images[c->images[place]].shift[axis] +
                      (targets->shifts ? targets->shifts[slot][axis] : 0) -
                      (queries->shifts ? queries->shifts[query][axis] : 0);
        from[axis] = queries->given[axis][query];
        to[axis] = targets->given[axis][slot];
    }
    ncell_displace(precision, from, to, shift, f->system->box.given, vector);
}

static bool confirm(const ncell_walk *walk, const ncell_group *group, int32_t query,
                    int32_t place) {
    const ncell_forage *f = &walk->forage;
    const ncell_question *q = f->question;
    const nearcell_precision precision = walk->rule->points.precision;
    const int32_t slot = walk->candidates.tree_slots[place];
    double radius = ncell_query_radius(f, group, query);
    if (q->reach != NCELL_OWN_REACH) {
        const double theirs =
            q->cutoffs ? f->lens.cutoffs[q->targets->types[slot]] : q->targets->radii[slot];
        radius = q->reach == NCELL_SUM_REACH ? ncell_rounded(radius + theirs, precision)
                                             : fmax(radius, theirs);
    }
    double vector[3];
    vector_to(f, &walk->candidates, precision, query, place, vector);
    return ncell_is_within(precision, vector, radius,
                           q->strict && (!q->nearest || radius == q->radius),
                           walk->rule->exclude_coincident);
}

// Marks the block's rows, and settles their close calls by the definition.
static void mark(ncell_walk *walk, const ncell_group *group) {
    ncell_forage *f = &walk->forage;
    const ncell_candidates *c = &walk->candidates;
    ncell_block *block = &walk->block;
    for (uint32_t rows = walk->kernels->sift(c, &f->lens, block); rows; rows &= rows - 1) {
        const int k = __builtin_ctz(rows);
        const ncell_window window = block->windows[k];
        walk->kernels->sift_carefully(c, &f->lens, block, k);
        for (int32_t word = 0; word < window.groups; word++) {
            for (uint32_t close = c->close[word]; close; close &= close - 1) {
                const bool rejected = !confirm(walk, group, group->slots[k],
                                               c->slots[32 * word + __builtin_ctz(close)]);
                c->marks[window.first_word + word] ^= rejected ? close & -close : 0;
                block->lengths[k] -= rejected;
            }
        }
    }
    memcpy(f->slots, group->slots, sizeof f->slots);
    memcpy(f->points, c->ids + block->windows[0].self, sizeof f->points);
    memcpy(f->lengths, block->lengths, sizeof f->lengths);
}

nearcell_status ncell_forage_next(ncell_walk *walk) {
    ncell_forage *f = &walk->forage;
    f->lens.reach = f->question->reach;
    f->lens.half_list = walk->rule->half;
    f->lens.exclude_coincident = walk->rule->exclude_coincident;
    f->lens.cutoffs = nullptr;
    walk->block.count = 0;
    ncell_group group;
    NCELL_TRY(take_group(walk, &group));
    if (f->question->cutoffs) {
        keep_one_type(f, &group);
    }
    if (f->question->nearest && (group.radius > f->radius || group.tries >= NCELL_MOST_TRIES)) {
        f->family_end = 0;
    }
    if (group.slots[0] >= f->family_end && !group.careful) {
        NCELL_TRY(find_leaves(walk, &group));
        NCELL_TRY(ncell_stage_leaves(walk, false));
    }
    const int32_t candidates = ncell_stage_group(walk, &group);
    walk->block.selected = f->question->nearest && ncell_select_nearest(walk, &group, candidates);
    if (!walk->block.selected) {
        mark(walk, &group);
        if (f->question->nearest) {
            ncell_keep_nearest(walk, &group);
        }
    }
    return NEARCELL_OK;
}

void ncell_forage_release(ncell_forage *f) {
    free(f->images);
    free(f->visits);
    ncell_release(&f->heap);
}
