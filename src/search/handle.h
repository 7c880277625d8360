// The inside of a search handle, and the two steps that every query takes: prepare, then traverse.
#ifndef NCELL_SEARCH_HANDLE_H
#define NCELL_SEARCH_HANDLE_H

#include "search/columns/ghosts.h"
#include "search/pool.h"
#include "search/row.h"

// What one thread owns.
typedef struct ncell_worker {
    alignas(NCELL_CACHE_LINE) ncell_walk walk;
    ncell_finisher finisher;
    ncell_room room;
    ncell_buffer finished_row;
    int64_t entries; // found in this traversal
    int thread;
} ncell_worker;

// Starts zeroed.
struct nearcell_index {
    ncell_systems systems;
    ncell_tree tree;
    int dim;
    nearcell_precision precision;
    int32_t type_count; // that its points need
};

constexpr int NCELL_MOST_TYPES = 4096;

// Checks the points, and sets all of an index but its tree: targets.c
nearcell_status ncell_start_targets(nearcell_index *index, const ncell_set *set,
                                    const nearcell_options *options, ncell_bounds *bounds,
                                    nearcell_error *error);
nearcell_status ncell_build_targets(nearcell_index *index, const ncell_set *set,
                                    const ncell_bounds *bounds, const nearcell_options *options,
                                    nearcell_error *error);
void ncell_release_targets(nearcell_index *index);

struct nearcell_search {
    ncell_isa isa;
    nearcell_options options; // of the call in progress
    nearcell_roles roles;     // empty except during a call that has some
    ncell_rule rule;
    int64_t slots;        // that the walk goes through
    int64_t target_count; // of the points that may be neighbours

    ncell_index index; // of columns
    ncell_ghosts ghosts;
    ncell_shifter shifter;
    ncell_buffer fractions;

    bool by_tree;
    ncell_question question;
    nearcell_index targets; // unless the caller has one
    ncell_tree queries;
    ncell_buffer cells, cutoffs;

    ncell_worker *workers;
    int worker_count; // allocated
    int threads;      // in use
    ncell_pool pool;
    ncell_buffer spans, order;
    int64_t most_kept; // of a row
};

// Sets the question and the rule from the options: question.c
nearcell_status ncell_pose_question(nearcell_search *search, const nearcell_points *points,
                                    nearcell_error *error);

// Poses the question, chooses between columns and a tree, and builds that: plan.c
nearcell_status ncell_plan(nearcell_search *search, const nearcell_points *points,
                           bool with_positions, nearcell_error *error);

// Words the failure of a traversal.
nearcell_status ncell_explain_walk(const nearcell_search *search, nearcell_status status,
                                   nearcell_error *error);

// Checks the arguments, builds the index and readies the workers.
nearcell_status ncell_prepare(nearcell_search *search, const nearcell_points *points,
                              const nearcell_options *options, bool counting,
                              nearcell_error *error);

// Takes the rows of the block that the worker's walk is on.
typedef nearcell_status ncell_consumer(void *context, ncell_worker *worker);

// Runs `consume` on every block, in parallel, and sums the workers' entries.
nearcell_status ncell_traverse(nearcell_search *search, ncell_consumer *consume, void *context,
                               bool writes_rows, int64_t *entries);

// Stores every row in the pool, and its span in `spans`. Of each, only the first
// `most_kept` entries are stored, though the span counts them all.
nearcell_status ncell_store_rows(nearcell_search *search, size_t allowance, int64_t most_kept,
                                 int64_t *entries);

// Checks a fixed-capacity query, and gives the options of its search.
nearcell_status ncell_start_query(const nearcell_points *points, const nearcell_pair_query *query,
                                  nearcell_options *options, nearcell_error *error);

// Counts the list's entries. Once they are known to exceed `enough`, it may estimate the rest,
// and then clears `exact`.
nearcell_status ncell_count_entries(nearcell_search *search, int64_t enough, int64_t *entries,
                                    bool *exact);

#endif
