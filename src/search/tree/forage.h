// The traversal's way through a tree: groups of nearby queries, each with the leaves about it.
#ifndef NCELL_SEARCH_TREE_FORAGE_H
#define NCELL_SEARCH_TREE_FORAGE_H

#include "search/kernels.h"

// What is asked. It is the same for all threads.
typedef struct ncell_question {
    const ncell_tree *queries, *targets; // may be one tree
    const ncell_systems *systems;
    const ncell_cell *cells; // of each system, with the queries' wraps
    ncell_reach reach;
    double radius; // for queries that have none of their own; may be infinite with `nearest`
    const double *cutoffs; // [type_count][type_count], rounded; or NULL
    int32_t type_count;
    int32_t nearest; // or 0
    bool strict;
} ncell_question;

// Queries of one system, and if there are cutoffs, of one type.
typedef struct ncell_group {
    int count;
    int32_t slots[NCELL_BLOCK];
    int32_t system;
    int tries;     // for the nearest: the radii that have been guessed wrongly
    bool sure;     // each has a radius in the forage's `enough`, which is no guess
    bool careful;  // selection has left these rows in doubt. Their candidates are still staged
    double radius; // the one that all of them have, unless they have their own
} ncell_group;

// A place among the visits: the slots of the last, if it is unshifted, and where its copy ends.
typedef struct ncell_cursor {
    int32_t next, first, end, end_place;
    int32_t slot; // that it was moved to
} ncell_cursor;

// One thread's state. Starts zeroed, and keeps its memory from walk to walk.
typedef struct ncell_forage {
    const ncell_question *question;
    int64_t next, end; // slots that are in no group yet
    int32_t node;
    int64_t family_end;    // the slots before it take their candidates from those already staged
    bool whole;            // those are all the points of their system
    int32_t uneven_system; // the last for which that has failed, or -1
    int pending;
    ncell_group groups[NCELL_BLOCK]; // a stack
    int doubts;                      // groups on end in which selection has left most rows in doubt
    bool remote;  // the last descent was from far outside the points, where guesses fail
    double guess; // at the radius of the nearest; negative if there is none
    double enough[NCELL_BLOCK]; // by slot, modulo the block: a radius that takes in the nearest

    // Of the family in hand, or of a group that is in none.
    int32_t system_number;
    const ncell_system *system;
    double centre[3], half[3];
    double radius;  // the largest of the queries'
    double longest; // radius of any pair
    double blur, gap;
    double by_type[64];    // the largest cutoff for each bit of a node's types
    double longest_cutoff; // of those
    ncell_lens lens;
    ncell_rule ruler; // its scale suits the group's distances
    ncell_image *images;
    ncell_visit *visits;
    int64_t image_count, visit_count, candidate_count;
    int64_t image_capacity, visit_capacity;
    ncell_buffer heap;
    ncell_candidates staged;
    int32_t staged_count;
    ncell_cursor home; // how far the queries have been looked for among those

    // Of the block's rows.
    int32_t slots[NCELL_BLOCK], points[NCELL_BLOCK], lengths[NCELL_BLOCK];
    int32_t selected[NCELL_BLOCK][NCELL_MOST_SELECTED]; // places as first staged
} ncell_forage;

static inline double ncell_query_radius(const ncell_forage *forage, const ncell_group *group,
                                        int32_t slot) {
    const double *radii = forage->question->queries->radii;
    return radii         ? radii[slot]
           : group->sure ? forage->enough[(uint32_t)slot % NCELL_BLOCK]
                         : group->radius;
}

struct ncell_walk;

void ncell_forage_start(ncell_forage *forage, int64_t begin, int64_t end);

static inline bool ncell_forage_done(const ncell_forage *forage) {
    return !forage->pending && forage->next == forage->end;
}

// Sets the walk's candidates and block. The block may be empty. Fails only for lack of memory.
nearcell_status ncell_forage_next(struct ncell_walk *walk);
void ncell_forage_release(ncell_forage *forage);

// Finding leaves: leaves.c

// At most the distance from the group's box to a slab or a wire, across its periodic axes; else 0.
double ncell_gap_across(const ncell_forage *forage);

// Lists the images of the tree that come within `reach` of the group's box, and sets the blur and
// the gap. NEARCELL_BAD_DATA means that they are over `most`, or too many for any search.
nearcell_status ncell_list_images(ncell_forage *forage, double reach, int64_t most,
                                  nearcell_precision precision);

// Lists the leaves that may hold the group's neighbours, but stops once they have over `most`
// points. Too many images count as that.
nearcell_status ncell_list_leaves(ncell_forage *forage, int64_t most, nearcell_precision precision);

// The same for the queries of a sure group in the open, each with its own radius. Far from the
// points, that takes in far less than their box does with the largest.
nearcell_status ncell_list_reached_leaves(ncell_forage *forage, const ncell_kernels *kernels,
                                          const ncell_group *group, int64_t most,
                                          nearcell_precision precision);

// Lists single points of an open system in their place. `ranks` puts the slots in order.
nearcell_status ncell_list_points(ncell_forage *forage, const int32_t *slots, const int32_t *ranks,
                                  int count, double radius, nearcell_precision precision);

// Staging: lens.c

// Stages the listed leaves. Fails only for lack of memory.
nearcell_status ncell_stage_leaves(struct ncell_walk *walk, bool for_family);

// Sets the walk's candidates and windows. A row's `self` is a place after the candidates, which
// holds the query; its slot is the query's own place among them. Returns their number.
int32_t ncell_stage_group(struct ncell_walk *walk, const ncell_group *group);

// Groups: forage.c

constexpr int NCELL_MOST_TRIES = 4;

// Sets the frame about a group.
void ncell_frame_group(ncell_forage *forage, const ncell_group *group);

// Leaves the slots in the mask for later, if that is some but not all. Returns whether it is.
bool ncell_set_aside(ncell_forage *forage, ncell_group *group, uint32_t later);

// Guessing at the radius of the nearest: guess.c

constexpr int NCELL_MOST_TO_SELECT_FROM = 1024;
constexpr int NCELL_FEWEST_TO_SELECT_FOR = 3;

// A little over k, so that few rows fall short.
static inline double ncell_wanted_entries(const ncell_question *q) {
    return q->nearest + 2.2 * sqrt(q->nearest) + 1;
}

// The most entries that a row may have, if its radius is a guess.
static inline int32_t ncell_most_entries(const ncell_question *q) {
    return (int32_t)ncell_min(4 * (int64_t)q->nearest + 24, INT32_MAX);
}

// A radius within the question's, and finite so that it has a scale.
static inline double ncell_capped(const ncell_question *q, double radius) {
    const double most = q->radius < DBL_MAX ? q->radius : DBL_MAX;
    return radius < most ? radius : most;
}

// A radius for about `ratio` times the entries.
double ncell_rescaled(const struct ncell_walk *walk, double radius, double ratio);

// Sets the group's radius by a descent for one query. After many tries, or far from the points,
// that goes on alone or with those that share its answer, and may have its candidates listed:
// borrow.c
nearcell_status ncell_find_radius(struct ncell_walk *walk, ncell_group *group, bool *listed);

// Makes the block of a staged group by selection, if that is worth trying. Returns whether it is.
bool ncell_select_nearest(struct ncell_walk *walk, const ncell_group *group, int32_t candidates);

// Takes the rows whose radius was guessed wrongly out of a marked block, and cuts the others short.
void ncell_keep_nearest(struct ncell_walk *walk, const ncell_group *group);

// A radius that takes in some of the nearest of the group's one query, or all that there are:
// nearest.c. Says whether it has also listed those points as the candidates.
nearcell_status ncell_radius_of_nearest(ncell_forage *forage, const ncell_kernels *kernels,
                                        int32_t nearest, nearcell_precision precision,
                                        double *radius, bool *listed);

// More than the relative error of a distance, by the definition or by a descent.
static inline double ncell_slack(nearcell_precision precision) {
    return precision == NEARCELL_FLOAT ? 0x1p-20 : 0x1p-44;
}

// A power of two that brings a length below 1, and to at least a half unless it is minute.
static inline double ncell_scale_for(double length) {
    uint64_t bits;
    memcpy(&bits, &length, sizeof bits);
    bits = (uint64_t)ncell_clamp(2045 - (int64_t)(bits >> 52), 1, 2046) << 52;
    memcpy(&length, &bits, sizeof bits);
    return length;
}

// The squared gap between a node and a box about `centre`, in a unit of 1 / scale.
static inline double ncell_gap_square(const ncell_node *node, const double centre[3],
                                      const double half[3], double scale) {
    double square = 0;
    NCELL_EACH_AXIS
    for (int axis = 0; axis < 3; axis++) {
        const double below = node->bounds.low[axis] - centre[axis];
        const double above = centre[axis] - node->bounds.high[axis];
        const double outside = below > above ? below : above;
        const double gap = ((outside > half[axis] ? outside : half[axis]) - half[axis]) * scale;
        square += gap * gap;
    }
    return square;
}

#endif
