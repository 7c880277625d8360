// The nearest k are a row of a guessed radius, cut short. A row with too few or far too many goes
// back on the stack with a better guess. A family is staged with room for that, and breaks up if a
// guess outgrows it.
#include "base/status.h"
#include "search/walk.h"

// A little over k, so that few rows fall short.
static double wanted_entries(const ncell_question *q) {
    return q->nearest + 2.2 * sqrt(q->nearest) + 1;
}

// Beside a slab, only the radius's excess over the gap counts.
double ncell_rescaled(const ncell_walk *walk, double radius, double ratio) {
    const ncell_forage *f = &walk->forage;
    const double gap = radius > f->gap ? f->gap : 0;
    return ncell_capped(f->question,
                        gap + (radius - gap) * pow(ratio, 1.0 / walk->rule->points.dim));
}

constexpr int MOST_CANDIDATES = 1024; // of a selection
constexpr int FEWEST_ROWS = 3;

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

// Far from the points, nearby queries have much the same nearest. The farthest of one query's
// bounds each of the others', and closely if they lie about as deep from both. Returns a bit for
// each query of which that is not so.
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
// leaves. Returns whether it has.
static nearcell_status share(ncell_walk *walk, ncell_group *group, int lender, bool *shared) {
    ncell_forage *f = &walk->forage;
    const uint32_t strangers = borrow_nearest(walk, group, lender);
    *shared = group->count - __builtin_popcount(strangers) >= FEWEST_ROWS;
    if (!*shared) {
        return NEARCELL_OK;
    }
    ncell_set_aside(f, group, strangers);
    group->sure = true;
    ncell_frame_group(f, group);
    group->radius = f->radius;
    return ncell_list_reached_leaves(f, walk->kernels, group, MOST_CANDIDATES,
                                     walk->rule->points.precision);
}

nearcell_status ncell_find_radius(ncell_walk *walk, ncell_group *group, bool *listed) {
    constexpr int32_t FEWEST_LENT = 8;
    ncell_forage *f = &walk->forage;
    const ncell_question *q = f->question;
    const bool sharing = f->remote && group->count >= FEWEST_ROWS &&
                         group->tries < NCELL_MOST_TRIES &&
                         q->nearest <= walk->kernels->most_selected;
    const int32_t nearest = sharing && q->nearest < FEWEST_LENT ? FEWEST_LENT : q->nearest;
    const int row = sharing ? group->count / 2 : 0;
    const int32_t slot = group->slots[row];
    ncell_frame_group(f, &(ncell_group){1, {slot}, group->system});
    double radius = 0;
    NCELL_TRY(ncell_radius_of_nearest(f, walk->kernels, nearest, walk->rule->points.precision,
                                      &radius, listed));
    f->guess = ncell_rescaled(walk, radius, wanted_entries(q) / nearest);
    if (sharing && f->remote && f->visit_count > nearest - (q->queries != q->targets)) {
        bool shared = false;
        NCELL_TRY(share(walk, group, row, &shared));
        if (shared) {
            *listed = group->sure = f->candidate_count <= MOST_CANDIDATES;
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
        r->group.sure = r->group.careful = false;
        r->group.tries = group->tries + 1;
        r->group.radius = ncell_rescaled(walk, group->radius, ratio * (ratio > 1 ? 1.3 : 1));
        if (group->slots[0] < f->family_end && 1.1 * group->radius < f->radius) {
            r->group.radius = fmin(r->group.radius, f->radius);
        }
        f->groups[f->pending++] = r->group;
    }
}

// An open system may have fewer points than were asked for.
static int32_t most_nearest(const ncell_forage *f, int32_t system) {
    const ncell_question *q = f->question;
    const int32_t *roots = q->targets->roots + system;
    const int32_t others =
        (roots[0] < roots[1] ? q->targets->nodes[roots[0]].count : 0) - (q->queries == q->targets);
    return others < q->nearest && (!f->system->box.periods || roots[0] == roots[1]) ? others
                                                                                    : q->nearest;
}

// From the mean entries of a group's rows. The guess moves half way, as one group says little.
static void learn(ncell_walk *walk, const ncell_group *group, double entries) {
    ncell_forage *f = &walk->forage;
    if (!group->sure && (!group->tries || group->count > NCELL_BLOCK / 4)) {
        const double ratio = wanted_entries(f->question) / (entries + 0.25);
        f->guess = ncell_rescaled(walk, group->radius, sqrt(ratio));
    }
}

void ncell_keep_nearest(ncell_walk *walk, const ncell_group *group) {
    ncell_forage *f = &walk->forage;
    const ncell_question *q = f->question;
    ncell_block *block = &walk->block;
    const bool guessing = !group->sure;
    const int32_t enough = most_nearest(f, group->system);
    retry retries[2];
    retries[0].group.count = retries[1].group.count = 0;
    retries[0].entries = retries[1].entries = 0;
    double entries = 0;
    block->count = 0;
    for (int k = 0; k < group->count; k++) {
        const int32_t query = group->slots[k];
        const int32_t length = block->lengths[k];
        entries += length;
        if (guessing &&
            (length > ncell_most_entries(q) || (length < enough && group->radius < q->radius))) {
            retry *r = &retries[length >= enough];
            r->group.slots[r->group.count++] = query;
            r->entries += length;
            continue;
        }
        block->windows[block->count] = block->windows[k];
        block->lengths[block->count] = length;
        f->slots[block->count] = query;
        f->points[block->count] = f->points[k];
        f->lengths[block->count++] = (int32_t)ncell_min(length, q->nearest);
    }
    learn(walk, group, entries / group->count);
    try_again(walk, group, &retries[0]);
    try_again(walk, group, &retries[1]);
}

// Above the square of a key, by little.
static float square_of(const ncell_selection *s, int level, int row) {
    const int32_t bits = s->keys[level][row] | s->place_mask;
    float square;
    memcpy(&square, &bits, sizeof square);
    return square;
}

static int32_t place_of(const ncell_selection *s, int level, int row) {
    return ~s->keys[level][row] & s->place_mask;
}

static inline void list_places(const ncell_selection *s, int row, int first, int count,
                               const int32_t *staged, int32_t *restrict places) {
#pragma GCC unroll 4
    for (int k = 0; k < count; k++) {
        places[k] = staged[place_of(s, first + k, row)];
    }
}

// On a lattice every row has ties, and then selection is tried only now and then.
static bool is_worth_selecting(ncell_walk *walk, const ncell_group *group, int32_t candidates) {
    constexpr int PATIENCE = 3;
    ncell_forage *f = &walk->forage;
    const int32_t k = f->question->nearest;
    if (k > walk->kernels->most_selected || (group->count < FEWEST_ROWS && !f->whole) ||
        group->careful || f->gap > 0 || candidates > MOST_CANDIDATES ||
        most_nearest(f, group->system) < k) {
        return false;
    }
    f->doubts += f->doubts >= PATIENCE;
    return group->sure || f->doubts < PATIENCE || f->doubts % 16 == 0;
}

// A whole system is too coarse a frame for points that are far closer than it is wide.
static void take_up_guessing(ncell_forage *f, ncell_group *group) {
    f->uneven_system = group->system;
    f->family_end = 0;
    f->whole = group->sure = group->careful = false;
    group->radius = -1;
}

bool ncell_select_nearest(ncell_walk *walk, const ncell_group *group, int32_t candidates) {
    if (!is_worth_selecting(walk, group, candidates)) {
        return false;
    }
    ncell_forage *f = &walk->forage;
    const ncell_candidates *c = &walk->candidates;
    const int32_t k = f->question->nearest;
    const int own = f->question->queries == f->question->targets; // the level of the query itself
    const int32_t first = walk->block.windows[0].self;
    ncell_selection s;
    walk->kernels->select_nearest(c, &walk->block, candidates, f->whole, own + k + 1, &s);
    ncell_group doubtful = {.system = group->system,
                            .tries = group->tries,
                            .sure = true,
                            .careful = true,
                            .radius = group->radius};
    retry too_few = {};
    float squares = 0;
    int kept = 0;
    int blurred = 0;
    for (int row = 0; row < group->count; row++) {
        const float limit = -c->norm[first + row];
        const float last = square_of(&s, own + k - 1, row);
        const double radius = ncell_query_radius(f, group, group->slots[row]);
        const bool capped = radius >= f->question->radius;
        const bool within = last + c->band < limit || (group->sure && !capped);
        squares += last < 1.5F * limit ? last : 1.5F * limit;
        if (within && !(s.tied >> row & 1) &&
            (!own || place_of(&s, 0, row) == c->slots[first + row])) {
            list_places(&s, row, own, k, c->slots, f->selected[kept]);
            f->slots[kept] = group->slots[row];
            f->points[kept] = c->ids[first + row];
            f->lengths[kept] = walk->block.lengths[kept] = k;
            kept++;
        } else if (!within && !capped) {
            too_few.group.slots[too_few.group.count++] = group->slots[row];
            for (int level = own; level < own + k; level++) {
                too_few.entries += square_of(&s, level, row) < limit;
            }
        } else {
            doubtful.slots[doubtful.count++] = group->slots[row];
            blurred += 2 * c->band * (float)(k * k + 2) > last;
            f->enough[group->slots[row] % NCELL_BLOCK] =
                fmin(radius, sqrt((double)last + c->band) / f->lens.scale);
        }
    }
    walk->block.count = kept;
    f->doubts = 2 * doubtful.count > group->count ? f->doubts + 1 : 0;
    const float limit = -c->norm[first];
    const double ratio = (double)limit * group->count / (squares + 0x1p-10 * limit);
    const int dim = walk->rule->points.dim;
    learn(walk, group, limit > 0 ? k * (dim > 1 ? ratio : 1) * (dim == 2 ? 1 : sqrt(ratio)) : 0);
    try_again(walk, group, &too_few);
    if (f->whole && 4 * blurred > group->count) {
        take_up_guessing(f, &doubtful);
    }
    if (doubtful.count) {
        f->groups[f->pending++] = doubtful;
    }
    return true;
}
