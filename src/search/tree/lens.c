// Stages the listed leaves as floats, and narrows them down to what a group can reach.
#include "base/status.h"
#include "search/walk.h"

#include <float.h>

constexpr int FEW_WORDS = 6; // in a row, of which it does not pay to skip the empty ones

static inline float outer_radius(const ncell_lens *lens, double longest, double radius) {
    return (float)((radius < longest ? radius : longest) * lens->scale) * (1 + NCELL_SIFT_ERROR) +
           lens->blur;
}

static inline float limit_of(const ncell_lens *lens, double longest, double radius) {
    const float outer = outer_radius(lens, longest, radius);
    return lens->reach == NCELL_SUM_REACH ? outer : -outer * outer;
}

static ncell_patch whole_patch(const ncell_forage *f) {
    ncell_patch patch = {.limit = limit_of(&f->lens, f->longest, f->radius)};
    for (int axis = 0; axis < 3; axis++) {
        patch.high[axis] = (float)(f->half[axis] * f->lens.scale);
        patch.low[axis] = -patch.high[axis];
    }
    return patch;
}

// With cutoffs, the staged points have no limits, as they may serve queries of any type.
static int32_t narrow(const ncell_walk *walk, ncell_patch patch, const ncell_candidates *to) {
    const ncell_forage *f = &walk->forage;
    ncell_lens lens = f->lens;
    if (f->question->cutoffs) {
        lens.reach = NCELL_OWN_REACH;
        patch.limit = limit_of(&lens, f->longest, f->longest_cutoff);
    }
    return (int32_t)walk->kernels->narrow(&f->staged, f->staged_count, &lens, &patch, to);
}

static void focus(ncell_walk *walk) {
    ncell_forage *f = &walk->forage;
    ncell_lens *lens = &f->lens;
    const bool narrow = walk->rule->points.precision == NEARCELL_FLOAT;
    const double extent = f->half[0] + f->half[1] + f->half[2];
    const double least = narrow ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    const double size = (f->longest + f->blur > extent ? f->longest + f->blur : extent) + least;
    lens->images = f->images;
    lens->scale = ncell_scale_for(size);
    lens->blur = (float)(extent * lens->scale * 0x1p-22 + (f->blur + least) * lens->scale +
                         size * lens->scale * 0x1p-23);
    const float top = outer_radius(lens, f->longest, f->longest) + lens->blur;
    walk->candidates.doubt = 4 * (lens->blur + NCELL_SIFT_ERROR * top) * top;
    walk->candidates.band = 2 * walk->candidates.doubt;
    if (walk->by_slot) {
        f->ruler.points = walk->rule->points;
        ncell_scale_rule(&f->ruler, fmin(f->longest + least, narrow ? FLT_MAX : DBL_MAX));
    }
}

nearcell_status ncell_stage_leaves(ncell_walk *walk, bool for_family) {
    ncell_forage *f = &walk->forage;
    NCELL_TRY(f->candidate_count <= INT32_MAX - 1024
                  ? ncell_reserve_candidates(walk, f->candidate_count + NCELL_OVERRUN)
                  : NEARCELL_OUT_OF_MEMORY);
    focus(walk);
    walk->kernels->stage_leaves(f->question->targets, &f->lens, f->visits, f->visit_count,
                                &f->staged);
    const int32_t *priorities = walk->rule->priorities;
    for (int64_t k = 0; priorities && k < f->candidate_count; k++) {
        f->staged.ranks[k] += priorities[f->staged.ids[k]] - f->staged.ids[k];
    }
    f->staged_count = (int32_t)f->candidate_count;
    f->home = (ncell_cursor){};
    if (for_family) {
        f->staged_count = narrow(walk, whole_patch(f), &f->staged);
    }
    return NEARCELL_OK;
}

// The place at which a slot was staged, unshifted; or -1. Slots are asked for in rising order.
static inline int32_t staged_place(const ncell_forage *f, ncell_cursor *at, int32_t slot) {
    while (slot >= at->end && at->next < f->visit_count) {
        const ncell_visit visit = f->visits[at->next++];
        at->end_place += visit.count;
        at->first = visit.first;
        at->end = f->images[visit.image].home ? visit.first + visit.count : 0;
    }
    return slot >= at->first && slot < at->end ? at->end_place - (at->end - slot) : -1;
}

// Where each query is among the candidates, or else a place in their padding.
static void find_selves(ncell_forage *f, const ncell_group *group, const int32_t *places,
                        int32_t count, int32_t *selves) {
    const int rows = group->count;
    for (int k = 0; k < NCELL_BLOCK; k++) {
        selves[k] = count;
    }
    if (f->question->queries != f->question->targets) {
        return;
    }
    if (group->slots[0] < f->home.slot) {
        f->home = (ncell_cursor){};
    }
    const int32_t first = staged_place(f, &f->home, group->slots[0]);
    f->home.slot = group->slots[0];
    ncell_cursor cursor = f->home;
    int32_t place = 0;
    for (int32_t span = count; span > 1; span -= span / 2) {
        place += places[place + span / 2] <= first ? span / 2 : 0;
    }
    for (int k = 0; k < rows; k++) {
        const int32_t staged = staged_place(f, &cursor, group->slots[k]);
        while (place < count && places[place] < staged) {
            place++;
        }
        if (place < count && places[place] == staged) {
            selves[k] = place++;
        }
    }
}

// Returns their patch.
static ncell_patch stage_queries(const ncell_forage *f, const ncell_group *group,
                                 const ncell_candidates *c, int32_t first) {
    const ncell_tree tree = *f->question->queries;
    const ncell_lens lens = f->lens;
    const double centre[3] = {f->centre[0], f->centre[1], f->centre[2]};
    const double longest = f->longest;
    float *const arrays[4] = {c->x + first, c->y + first, c->z + first, c->norm + first};
    int32_t *const ids = c->ids + first;
    ncell_patch patch = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    double largest = 0;
    for (int k = 0, rows = group->count; k < rows; k++) {
        const int32_t slot = group->slots[k];
        NCELL_EACH_AXIS
        for (int axis = 0; axis < 3; axis++) {
            const float x = (float)((tree.at[axis][slot] - centre[axis]) * lens.scale);
            arrays[axis][k] = x;
            patch.low[axis] = patch.low[axis] < x ? patch.low[axis] : x;
            patch.high[axis] = patch.high[axis] > x ? patch.high[axis] : x;
        }
        const double own = ncell_query_radius(f, group, slot);
        largest = largest > own ? largest : own;
        arrays[3][k] = limit_of(&lens, longest, own);
        ids[k] = tree.ids[slot];
    }
    patch.limit = limit_of(&lens, longest, largest);
    return patch;
}

int32_t ncell_stage_group(ncell_walk *walk, const ncell_group *group) {
    ncell_forage *f = &walk->forage;
    const ncell_candidates *c = &walk->candidates;
    const int32_t first = f->staged_count + NCELL_BLOCK;
    const int rows = group->count;
    const int32_t count = narrow(walk, stage_queries(f, group, c, first), c);
    if (f->question->cutoffs) {
        walk->kernels->limit_by_type(f->question->targets, &f->lens, c, count);
    }
    for (int k = 0; k < rows; k++) {
        c->ranks[first + k] = ncell_priority(walk->rule, c->ids[first + k]);
    }
    find_selves(f, group, c->slots, count, c->slots + first);
    const int32_t words = (count + 31) / 32;
    for (int k = 0; k < rows; k++) {
        walk->block.windows[k] = (ncell_window){0, words, first + k, k * words};
    }
    walk->block.count = rows;
    walk->block.patchy = words > FEW_WORDS;
    walk->block.words = (int64_t)rows * (words + 4) + 16 * f->image_count + f->staged_count / 2;
    return count;
}
