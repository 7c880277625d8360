// A group's radius for the nearest, from one query's descent. Among the points that is a guess for
// the others. Far from them, the others can borrow its nearest as a bound on their own.
#include "base/status.h"
#include "search/walk.h"

// The least and the greatest squared distance from a query to the points that are listed.
static void span_of_listed(const ncell_forage *f, int32_t query, double span[2]) {
    double *const *from = f->question->queries->at;
    double *const *to = f->question->targets->at;
    double least = INFINITY;
    double greatest = 0;
    for (int64_t k = 0; k < f->visit_count; k++) {
        double square = 0;
        NCELL_EACH_AXIS
        for (int axis = 0; axis < 3; axis++) {
            const double step = to[axis][f->visits[k].first] - from[axis][query];
            square += step * step;
        }
        least = square < least ? square : least;
        greatest = square > greatest ? square : greatest;
    }
    span[0] = least;
    span[1] = greatest;
}

// The farthest of the lender's nearest bounds each query's, and closely if they lie about as deep
// from both. Returns a bit for each query of which that is not so.
static uint32_t borrow_nearest(ncell_walk *walk, const ncell_group *group, int lender) {
    constexpr double DEEPEST = 2.5;
    ncell_forage *f = &walk->forage;
    double own[2];
    span_of_listed(f, group->slots[lender], own);
    uint32_t strangers = 0;
    for (int k = 0; k < group->count; k++) {
        double span[2];
        span_of_listed(f, group->slots[k], span);
        f->enough[group->slots[k] % NCELL_BLOCK] = fmin(
            sqrt(span[1]) * (1 + ncell_slack(walk->rule->points.precision)), f->question->radius);
        const bool alike = span[1] - span[0] <= DEEPEST * (own[1] - own[0]) &&
                           span[1] < 4 * own[1] && span[1] > own[1] / 4;
        strangers |= (uint32_t)!alike << k;
    }
    return strangers;
}

// Keeps the queries that can borrow from the listed points, if they are enough, and lists their
// leaves.
static nearcell_status share(ncell_walk *walk, ncell_group *group, int lender, bool *shared) {
    ncell_forage *f = &walk->forage;
    const uint32_t strangers = borrow_nearest(walk, group, lender);
    *shared = group->count - __builtin_popcount(strangers) >= NCELL_FEWEST_TO_SELECT_FOR;
    if (!*shared) {
        return NEARCELL_OK;
    }
    ncell_set_aside(f, group, strangers);
    group->sure = true;
    ncell_frame_group(f, group);
    group->radius = f->radius;
    return ncell_list_reached_leaves(f, walk->kernels, group, NCELL_MOST_TO_SELECT_FROM,
                                     walk->rule->points.precision);
}

nearcell_status ncell_find_radius(ncell_walk *walk, ncell_group *group, bool *listed) {
    constexpr int32_t FEWEST_LENT = 8; // fewer say too little of their depth
    ncell_forage *f = &walk->forage;
    const ncell_question *q = f->question;
    const bool sharing = f->remote && group->count >= NCELL_FEWEST_TO_SELECT_FOR &&
                         group->tries < NCELL_MOST_TRIES &&
                         q->nearest <= walk->kernels->most_selected;
    const int32_t nearest = sharing && q->nearest < FEWEST_LENT ? FEWEST_LENT : q->nearest;
    const int row = sharing ? group->count / 2 : 0;
    const int32_t slot = group->slots[row];
    ncell_frame_group(f, &(ncell_group){1, {slot}, group->system});
    double radius = 0;
    NCELL_TRY(ncell_radius_of_nearest(f, walk->kernels, nearest, walk->rule->points.precision,
                                      &radius, listed));
    f->guess = ncell_rescaled(walk, radius, ncell_wanted_entries(q) / nearest);
    if (sharing && f->remote && f->visit_count > nearest - (q->queries != q->targets)) {
        bool shared = false;
        NCELL_TRY(share(walk, group, row, &shared));
        if (shared) {
            // A group that reaches too many points starts again as two.
            *listed = group->sure = f->candidate_count <= NCELL_MOST_TO_SELECT_FROM;
            ncell_set_aside(f, group, group->sure ? 0 : (1U << group->count / 2) - 1);
            return group->sure ? NEARCELL_OK : ncell_find_radius(walk, group, listed);
        }
    }
    if (group->tries >= NCELL_MOST_TRIES || f->remote) {
        ncell_set_aside(f, group, (uint32_t)((UINT64_C(1) << group->count) - 1) & ~(1U << row));
    }
    group->sure = group->count == 1;
    group->radius = group->sure ? radius : f->guess;
    f->enough[slot % NCELL_BLOCK] = f->radius = radius;
    *listed &= group->sure;
    return NEARCELL_OK;
}
