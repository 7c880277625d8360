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
    return fmin(gap + (radius - gap) * pow(ratio, 1.0 / walk->rule->points.dim),
                f->question->radius);
}

nearcell_status ncell_find_radius(ncell_walk *walk, ncell_group *group, bool *listed) {
    ncell_forage *f = &walk->forage;
    const ncell_question *q = f->question;
    ncell_group first = *group;
    first.count = 1;
    ncell_frame_group(f, &first);
    double radius = 0;
    NCELL_TRY(
        ncell_radius_of_nearest(f, walk->kernels, walk->rule->points.precision, &radius, listed));
    f->guess = ncell_rescaled(walk, radius, wanted_entries(q) / q->nearest);
    if (group->tries >= NCELL_MOST_TRIES || f->remote) {
        ncell_set_aside(f, group, (uint32_t)((UINT64_C(1) << group->count) - 2));
    }
    group->sure = group->count == 1;
    group->radius = group->sure ? radius : f->guess;
    f->radius = radius;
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
    if (!group->careful && (!group->tries || group->count > NCELL_BLOCK / 4)) {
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
    if (guessing) {
        learn(walk, group, entries / group->count);
    }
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

// On a lattice every row has ties, and then selection is tried only now and then.
static bool is_worth_selecting(ncell_walk *walk, const ncell_group *group, int32_t candidates) {
    constexpr int PATIENCE = 3;
    constexpr int MOST_CANDIDATES = 1024;
    ncell_forage *f = &walk->forage;
    const int32_t k = f->question->nearest;
    if (k > walk->kernels->most_selected || group->count < 3 || group->careful || f->gap > 0 ||
        candidates > MOST_CANDIDATES || most_nearest(f, group->system) < k) {
        return false;
    }
    f->doubts += f->doubts >= PATIENCE;
    return f->doubts < PATIENCE || f->doubts % 16 == 0;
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
    const float limit = -c->norm[first];
    ncell_selection s;
    walk->kernels->select_nearest(c, &walk->block, candidates, own + k + 1, &s);
    ncell_group doubtful = {
        .system = group->system, .tries = group->tries, .careful = true, .radius = group->radius};
    retry too_few = {};
    float squares = 0;
    int kept = 0;
    for (int row = 0; row < group->count; row++) {
        const float last = square_of(&s, own + k - 1, row);
        const bool within = last + c->band < limit;
        squares += last < 1.5F * limit ? last : 1.5F * limit;
        if (within && !(s.tied >> row & 1) &&
            (!own || place_of(&s, 0, row) == c->slots[first + row])) {
            for (int level = 0; level < k; level++) {
                f->selected[kept][level] = c->slots[place_of(&s, own + level, row)];
            }
            f->slots[kept] = group->slots[row];
            f->points[kept] = c->ids[first + row];
            f->lengths[kept] = walk->block.lengths[kept] = k;
            kept++;
        } else if (!within && group->radius < f->question->radius) {
            too_few.group.slots[too_few.group.count++] = group->slots[row];
            for (int level = own; level < own + k; level++) {
                too_few.entries += square_of(&s, level, row) < limit;
            }
        } else {
            doubtful.slots[doubtful.count++] = group->slots[row];
        }
    }
    walk->block.count = kept;
    f->doubts = 2 * doubtful.count > group->count ? f->doubts + 1 : 0;
    const double ratio = (double)limit * group->count / (squares + 0x1p-10 * limit);
    learn(walk, group, limit > 0 ? k * pow(ratio, walk->rule->points.dim / 2.0) : 0);
    try_again(walk, group, &too_few);
    if (doubtful.count) {
        f->groups[f->pending++] = doubtful;
    }
    return true;
}
