// Takes the queries a leaf at a time, stages the points about them, and marks their rows.
//
// The nearest k are a row of a guessed radius, cut short. A row with too few or far too many goes
// back on the stack with a better guess.
#include "base/status.h"
#include "search/walk.h"

#include <float.h>
#include <stdlib.h>

enum {
    MOST_TRIES = 4,
    MOST_CANDIDATES = 1 << 24,
    CROWD = 1536, // points in reach of a group, above which it may pay to split it
};

void ncell_forage_start(ncell_forage *f, int64_t begin, int64_t end) {
    f->next = begin;
    f->end = end;
    f->leaf = ncell_leaf_of(f->question->queries, begin);
    f->pending = 0;
    f->guess = -1;
}

static ncell_group take_group(ncell_forage *f) {
    if (f->pending) {
        return f->groups[--f->pending];
    }
    const ncell_tree *tree = f->question->queries;
    const int32_t before = tree->nodes[f->leaf].system;
    while (!ncell_is_leaf(tree, f->leaf) ||
           tree->nodes[f->leaf].first + tree->nodes[f->leaf].count <= f->next) {
        f->leaf++;
    }
    const ncell_node *leaf = &tree->nodes[f->leaf];
    f->guess = leaf->system == before ? f->guess : -1;
    ncell_group group = {.system = leaf->system,
                         .radius = f->question->nearest ? f->guess : f->question->radius};
    for (const int64_t end = ncell_min(leaf->first + leaf->count, f->end);
         f->next < end && group.count < NCELL_BLOCK;) {
        group.slots[group.count++] = (int32_t)f->next++;
    }
    return group;
}

// Leaves the slots in the mask for later, if that is some but not all. Returns whether it is.
static bool set_aside(ncell_forage *f, ncell_group *group, uint32_t later) {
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
    set_aside(f, group, others);
    f->lens.cutoffs = q->cutoffs + (int64_t)types[group->slots[0]] * q->type_count;
    memset(f->by_type, 0, sizeof f->by_type);
    for (int32_t type = 0; type < q->type_count; type++) {
        f->by_type[type % 64] = fmax(f->by_type[type % 64], f->lens.cutoffs[type]);
    }
}

static double radius_of(const ncell_forage *f, const ncell_group *group, int32_t slot) {
    const double *radii = f->question->queries->radii;
    return radii ? radii[slot] : group->radius;
}

static void frame(ncell_forage *f, const ncell_group *group) {
    f->system = &f->question->systems->items[group->system];
    f->radius = 0;
    for (int k = 0; k < group->count; k++) {
        const double radius = radius_of(f, group, group->slots[k]);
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
        f->centre[axis] = low == high ? low : low / 2 + high / 2;
        f->half[axis] = high - f->centre[axis] > f->centre[axis] - low ? high - f->centre[axis]
                                                                       : f->centre[axis] - low;
    }
}

// The queries that would be better off in a group of their own: those of small radius beside a
// large one, or else the far half of a group that is wider than its reach.
static uint32_t misfits(const ncell_forage *f, const ncell_group *group) {
    const int axis = f->half[2] > fmax(f->half[0], f->half[1]) ? 2 : f->half[1] > f->half[0];
    uint32_t small = 0;
    uint32_t far = 0;
    for (int k = 0; k < group->count; k++) {
        small |= (uint32_t)(radius_of(f, group, group->slots[k]) < 0.6 * f->radius) << k;
        far |= (uint32_t)(f->question->queries->at[axis][group->slots[k]] > f->centre[axis]) << k;
    }
    return small && f->radius > f->half[axis]                        ? small
           : f->half[axis] > f->radius && f->half[axis] > f->longest ? far
                                                                     : 0;
}

static int32_t most_entries(const ncell_question *q) {
    return (int32_t)ncell_min(4 * (int64_t)q->nearest + 24, INT32_MAX);
}

// A little over k, so that few rows fall short.
static double wanted_entries(const ncell_question *q) {
    return q->nearest + 2.2 * sqrt(q->nearest) + 1;
}

// By a descent, for the group's first query. After many tries, that one goes on alone.
static nearcell_status find_radius(ncell_walk *walk, ncell_group *group) {
    ncell_forage *f = &walk->forage;
    const ncell_question *q = f->question;
    ncell_group first = *group;
    first.count = 1;
    frame(f, &first);
    double radius = 0;
    NCELL_TRY(ncell_radius_of_nearest(f, &first, walk->rule->points.precision, &radius));
    f->guess =
        fmin(radius * pow(wanted_entries(q) / q->nearest, 1.0 / walk->rule->points.dim), q->radius);
    if (group->tries >= MOST_TRIES) {
        set_aside(f, group, (uint32_t)((UINT64_C(1) << group->count) - 2));
    }
    group->sure = group->count == 1;
    group->radius = group->sure ? radius : f->guess;
    return NEARCELL_OK;
}

// Wrong units would otherwise fill the memory with images.
static nearcell_status list_all_leaves(ncell_forage *f, const ncell_group *group,
                                       nearcell_precision precision) {
    const int64_t most = ncell_max(MOST_CANDIDATES, 64 * f->question->targets->count);
    NCELL_TRY(ncell_list_leaves(f, group, most, precision));
    return f->candidate_count <= most ? NEARCELL_OK : NEARCELL_BAD_DATA;
}

static nearcell_status find_leaves(ncell_walk *walk, ncell_group *group) {
    ncell_forage *f = &walk->forage;
    const ncell_question *q = f->question;
    const nearcell_precision precision = walk->rule->points.precision;
    for (;;) {
        if (q->nearest && !group->sure && (group->radius < 0 || group->tries >= MOST_TRIES)) {
            NCELL_TRY(find_radius(walk, group));
        }
        const bool guessing = q->nearest && !group->sure;
        const int64_t most = CROWD + (guessing ? 16 * (int64_t)most_entries(q) : 0);
        frame(f, group);
        NCELL_TRY(ncell_list_leaves(f, group, most, precision));
        if (f->candidate_count <= most) {
            return NEARCELL_OK;
        }
        if (!set_aside(f, group, misfits(f, group))) {
            if (!guessing) {
                return list_all_leaves(f, group, precision);
            }
            group->radius /= 2;
            group->tries++;
        }
    }
}

// The queries follow the candidates and their padding.
static nearcell_status stage(ncell_walk *walk, const ncell_group *group, int32_t *count) {
    ncell_forage *f = &walk->forage;
    const ncell_question *q = f->question;
    ncell_candidates *c = &walk->candidates;
    NCELL_TRY(f->candidate_count <= INT32_MAX - 1024
                  ? ncell_reserve_candidates(walk, f->candidate_count + NCELL_OVERRUN)
                  : NEARCELL_OUT_OF_MEMORY);
    const double extent = f->half[0] + f->half[1] + f->half[2];
    ncell_lens *lens = &f->lens;
    lens->images = f->images;
    const double least =
        walk->rule->points.precision == NEARCELL_FLOAT ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    const double size =
        f->longest + f->blur > extent ? f->longest + f->blur + least : extent + least;
    lens->scale = ncell_scale_for(size);
    for (int axis = 0; axis < 3; axis++) {
        lens->half[axis] = (float)(f->half[axis] * lens->scale);
    }
    lens->radius = (float)(fmin(f->radius, f->longest) * lens->scale);
    lens->blur = (float)(extent * lens->scale * 0x1p-22 + (f->blur + least) * lens->scale +
                         size * lens->scale * 0x1p-23);
    const float top = (float)(f->longest * lens->scale) + lens->blur;
    c->doubt = 4 * (lens->blur + NCELL_SIFT_ERROR * top) * top;
    if (walk->by_slot) {
        f->ruler.points = walk->rule->points;
        ncell_scale_rule(&f->ruler,
                         fmin(f->longest + least,
                              walk->rule->points.precision == NEARCELL_FLOAT ? FLT_MAX : DBL_MAX));
    }
    *count = (int32_t)walk->kernels->stage_leaves(q->targets, lens, f->visits, f->visit_count, c);
    for (int k = 0; k < group->count; k++) {
        const int32_t place = *count + NCELL_BLOCK + k;
        float *const axes[3] = {c->x, c->y, c->z};
        for (int axis = 0; axis < 3; axis++) {
            axes[axis][place] =
                (float)((q->queries->at[axis][group->slots[k]] - f->centre[axis]) * lens->scale);
        }
        c->norm[place] =
            (float)(fmin(radius_of(f, group, group->slots[k]), f->longest) * lens->scale);
    }
    for (int32_t place = 0; walk->by_slot && place < *count; place++) {
        c->slots[place] = place;
    }
    return NEARCELL_OK;
}

// Where each slot from the group's first is among the candidates; the last element takes the rest.
static void find_selves(const ncell_walk *walk, const ncell_group *group, int32_t count,
                        int32_t places[NCELL_BLOCK + 1]) {
    const ncell_forage *f = &walk->forage;
    const ncell_candidates *c = &walk->candidates;
    const uint32_t first = (uint32_t)group->slots[0];
    for (int k = 0; k <= NCELL_BLOCK; k++) {
        places[k] = count; // in the padding
    }
    if (f->question->queries != f->question->targets) {
        return;
    }
    // Within one image, the candidates are in order of slot.
    int32_t place = 0;
    for (int32_t span = f->image_count == 1 ? count : 0; span > 1; span -= span / 2) {
        place += (uint32_t)c->tree_slots[place + span / 2] <= first ? span / 2 : 0;
    }
    const int64_t end = f->image_count == 1 ? ncell_min(place + NCELL_BLOCK + 1, count) : count;
    for (; place < end; place++) {
        const uint32_t k = (uint32_t)c->tree_slots[place] - first;
        if (k < NCELL_BLOCK && f->images[c->images[place]].home) {
            places[k] = place;
        }
    }
}

static bool confirm(const ncell_walk *walk, const ncell_group *group, int32_t query,
                    int32_t place) {
    const ncell_forage *f = &walk->forage;
    const ncell_question *q = f->question;
    const nearcell_precision precision = walk->rule->points.precision;
    const int32_t slot = walk->candidates.tree_slots[place];
    double radius = radius_of(f, group, query);
    if (q->reach != NCELL_OWN_REACH) {
        const double theirs =
            q->cutoffs ? f->lens.cutoffs[q->targets->types[slot]] : q->targets->radii[slot];
        radius = q->reach == NCELL_SUM_REACH ? ncell_rounded(radius + theirs, precision)
                                             : fmax(radius, theirs);
    }
    int32_t shift[3];
    double vector[3];
    ncell_forage_pair(f, &walk->candidates, precision, query, place, shift, vector);
    return ncell_is_within(precision, vector, radius,
                           q->strict && (!q->nearest || radius == q->radius),
                           walk->rule->exclude_coincident);
}

static int32_t mark_row(const ncell_walk *walk, const ncell_group *group, ncell_window window,
                        int32_t query, int32_t self) {
    const ncell_candidates *c = &walk->candidates;
    const ncell_lens *lens = &walk->forage.lens;
    const int32_t point = walk->forage.question->queries->ids[query];
    const float own = c->x[self];
    c->x[self] = NCELL_SIFT_FAR;
    int32_t length = walk->kernels->sift(c, lens, false, window, point);
    if (length < 0) {
        length = walk->kernels->sift(c, lens, true, window, point);
        for (int32_t word = 0; word < window.groups; word++) {
            for (uint32_t close = c->close[word]; close; close &= close - 1) {
                const bool rejected =
                    !confirm(walk, group, query, 32 * word + __builtin_ctz(close));
                c->marks[window.first_word + word] ^= rejected ? close & -close : 0;
                length -= rejected;
            }
        }
    }
    c->x[self] = own;
    return length;
}

// The rows that had too few, or too many, and the entries that they had in all.
typedef struct retry {
    ncell_group group;
    double entries;
} retry;

static void try_again(ncell_walk *walk, const ncell_group *group, retry *r) {
    ncell_forage *f = &walk->forage;
    if (r->group.count) {
        const double ratio = wanted_entries(f->question) / (r->entries / r->group.count + 0.25);
        r->group.system = group->system;
        r->group.tries = group->tries + 1;
        r->group.radius =
            fmin(group->radius * pow(ratio * (ratio > 1 ? 1.3 : 1), 1.0 / walk->rule->points.dim),
                 f->question->radius);
        f->groups[f->pending++] = r->group;
    }
}

static void mark(ncell_walk *walk, const ncell_group *group, int32_t count) {
    ncell_forage *f = &walk->forage;
    const ncell_question *q = f->question;
    ncell_block *block = &walk->block;
    const bool guessing = q->nearest && !group->sure;
    // An open system may have fewer points than were asked for.
    const int32_t *roots = q->targets->roots + group->system;
    const int32_t others =
        (roots[0] < roots[1] ? q->targets->nodes[roots[0]].count : 0) - (q->queries == q->targets);
    const int32_t enough = others < q->nearest && (!f->system->box.periods || roots[0] == roots[1])
                               ? others
                               : q->nearest;
    const int32_t words = (count + 31) / 32;
    int32_t selves[NCELL_BLOCK + 1];
    find_selves(walk, group, count, selves);
    retry retries[2];
    retries[0].group.count = retries[1].group.count = 0;
    retries[0].group.sure = retries[1].group.sure = false;
    retries[0].entries = retries[1].entries = 0;
    double entries = 0;
    for (int k = 0; k < group->count; k++) {
        const int32_t query = group->slots[k];
        const ncell_window window = {0, words, count + NCELL_BLOCK + k, block->count * words};
        const int32_t length =
            mark_row(walk, group, window, query, selves[query - group->slots[0]]);
        entries += length;
        if (guessing &&
            (length > most_entries(q) || (length < enough && group->radius < q->radius))) {
            retry *r = &retries[length >= enough];
            r->group.slots[r->group.count++] = query;
            r->entries += length;
            continue;
        }
        block->windows[block->count] = window;
        block->lengths[block->count] = length;
        f->slots[block->count] = query;
        f->points[block->count] = q->queries->ids[query];
        f->lengths[block->count++] = q->nearest ? (int32_t)ncell_min(length, q->nearest) : length;
    }
    block->words = (int64_t)group->count * (words + 4) + 16 * (f->image_count + words);
    if (guessing && (!group->tries || group->count > NCELL_BLOCK / 4)) {
        // Half way, as one group says little.
        const double ratio = wanted_entries(q) / (entries / group->count + 0.25);
        f->guess = fmin(group->radius * pow(ratio, 0.5 / walk->rule->points.dim), q->radius);
    }
    try_again(walk, group, &retries[0]);
    try_again(walk, group, &retries[1]);
}

nearcell_status ncell_forage_next(ncell_walk *walk) {
    ncell_forage *f = &walk->forage;
    ncell_group group = take_group(f);
    f->lens = (ncell_lens){.reach = f->question->reach,
                           .half_list = walk->rule->half,
                           .exclude_coincident = walk->rule->exclude_coincident};
    if (f->question->cutoffs) {
        keep_one_type(f, &group);
    }
    int32_t count = 0;
    walk->block.count = 0;
    NCELL_TRY(find_leaves(walk, &group));
    NCELL_TRY(stage(walk, &group, &count));
    mark(walk, &group, count);
    return NEARCELL_OK;
}

void ncell_forage_release(ncell_forage *f) {
    free(f->images);
    free(f->visits);
    ncell_release(&f->heap);
}
