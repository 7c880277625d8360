// The nearest k are a row of a guessed radius, cut short. A row with too few or far too many goes
// back on the stack with a better guess. A family is staged with room for that, and breaks up if a
// guess outgrows it.
#include "base/status.h"
#include "search/walk.h"

// Beside a slab, only the radius's excess over the gap counts.
double ncell_rescaled(const ncell_walk *walk, double radius, double ratio) {
    const ncell_forage *f = &walk->forage;
    const double gap = radius > f->gap ? f->gap : 0;
    return ncell_capped(f->question,
                        gap + (radius - gap) * pow(ratio, 1.0 / walk->rule->points.dim));
}

// The rows that had too few, or too many, and the entries that they had in all.
typedef struct retry {
    ncell_group group;
    double entries;
} retry;

static void try_again(ncell_walk *walk, const ncell_group *group, retry *r) {
    ncell_forage *f = &walk->forage;
    if (r->group.count) {
        const double ratio =
            ncell_wanted_entries(f->question) / (r->entries / r->group.count + 0.25);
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
        const double ratio = ncell_wanted_entries(f->question) / (entries + 0.25);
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
    if (k > walk->kernels->most_selected ||
        (group->count < NCELL_FEWEST_TO_SELECT_FOR && !f->whole) || group->careful || f->gap > 0 ||
        candidates > NCELL_MOST_TO_SELECT_FROM || most_nearest(f, group->system) < k) {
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
    const int dim = walk->rule->points.dim; // the ratio is raised to half of it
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
