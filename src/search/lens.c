// Stages the listed leaves as floats, and narrows them down to what a group can reach.
#include "base/status.h"
#include "search/walk.h"

#include <float.h>

static float outer_radius(const ncell_forage *f, double radius) {
    return (float)((radius < f->longest ? radius : f->longest) * f->lens.scale) *
               (1 + NCELL_SIFT_ERROR) +
           f->lens.blur;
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
    const float top = outer_radius(f, f->longest) + lens->blur;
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
    f->staged_count = (int32_t)f->candidate_count;
    f->home_visit = f->home_place = 0;
    if (for_family) {
        ncell_patch patch = {.radius = outer_radius(f, f->radius)};
        for (int axis = 0; axis < 3; axis++) {
            patch.high[axis] = (float)(f->half[axis] * f->lens.scale);
            patch.low[axis] = -patch.high[axis];
        }
        f->staged_count = (int32_t)walk->kernels->narrow(&f->staged, f->staged_count, &f->lens,
                                                         &patch, &f->staged);
    }
    return NEARCELL_OK;
}

// The place at which a slot was staged, unshifted; or -1. Slots are asked for in rising order.
static inline int32_t staged_place(ncell_forage *f, int32_t slot) {
    for (; f->home_visit < f->visit_count; f->home_visit++) {
        const ncell_visit visit = f->visits[f->home_visit];
        if (slot - visit.first < visit.count && f->images[visit.image].home) {
            return slot < visit.first ? -1 : f->home_place + slot - visit.first;
        }
        f->home_place += visit.count;
    }
    return -1;
}

// Where each query is among the candidates, or else a place in their padding.
static void find_selves(ncell_forage *f, const ncell_group *group, const int32_t *places,
                        int32_t count, int32_t *selves) {
    const bool among = f->question->queries == f->question->targets;
    const int32_t first = among ? staged_place(f, group->slots[0]) : -1;
    int32_t place = 0;
    for (int32_t span = among ? count : 0; span > 1; span -= span / 2) {
        place += places[place + span / 2] <= first ? span / 2 : 0;
    }
    for (int k = 0; k < group->count; k++) {
        const int32_t staged = among ? staged_place(f, group->slots[k]) : -1;
        while (place < count && places[place] < staged) {
            place++;
        }
        selves[k] = place < count && places[place] == staged ? place++ : count;
    }
}

void ncell_stage_group(ncell_walk *walk, const ncell_group *group) {
    ncell_forage *f = &walk->forage;
    const ncell_tree *tree = f->question->queries;
    const ncell_candidates *c = &walk->candidates;
    const int32_t first = f->staged_count + NCELL_BLOCK;
    const int rows = group->count;
    float *const axes[3] = {c->x + first, c->y + first, c->z + first};
    const double *const at[3] = {tree->at[0], tree->at[1], tree->at[2]};
    ncell_patch p = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0};
    for (int k = 0; k < rows; k++) {
        const int32_t slot = group->slots[k];
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            const float position = (float)((at[axis][slot] - f->centre[axis]) * f->lens.scale);
            axes[axis][k] = position;
            p.low[axis] = position < p.low[axis] ? position : p.low[axis];
            p.high[axis] = position > p.high[axis] ? position : p.high[axis];
        }
        const float radius = outer_radius(f, ncell_query_radius(f, group, slot));
        p.radius = radius > p.radius ? radius : p.radius;
        c->norm[first + k] = radius;
        c->ids[first + k] = tree->ids[slot];
    }
    const int32_t count =
        (int32_t)walk->kernels->narrow(&f->staged, f->staged_count, &f->lens, &p, c);
    find_selves(f, group, c->slots, count, c->slots + first);
    const int32_t words = (count + 31) / 32;
    for (int k = 0; k < rows; k++) {
        walk->block.windows[k] = (ncell_window){0, words, first + k, k * words};
    }
    walk->block.count = rows;
    walk->block.words = (int64_t)rows * (words + 4) + 16 * f->image_count + f->staged_count / 2;
}
