// Exact neighbour search. docs/contract.md defines which points are neighbours.
#ifndef NEARCELL_SEARCH_H
#define NEARCELL_SEARCH_H

#include "nearcell/core.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum nearcell_sort {
    NEARCELL_SORT_NONE = 0, // fastest; the order is still the same on every run and machine
    NEARCELL_SORT_INDEX,
    NEARCELL_SORT_DISTANCE // nearest first, ties by index
} nearcell_sort;

// Only the first `dim` numbers and vectors are read, and not the vector of an open axis.
typedef struct nearcell_box {
    double vectors[3][3]; // one a row; rounded to the points' precision
    bool periodic[3];
} nearcell_box;

// What points may have beside their positions. Each is an array with an element a point, or NULL.
typedef struct nearcell_labels {
    const int32_t *batch; // its system, from 0, in any order. Systems do not see each other
    const void *radii;    // in the points' precision; 0 or more
    const int32_t *types; // from 0
} nearcell_labels;

// The radius of row i's pair with point j, when points have their own.
typedef enum nearcell_rule {
    NEARCELL_RULE_QUERY = 0, // r_i
    NEARCELL_RULE_MAX,       // max(r_i, r_j)
    NEARCELL_RULE_SUM        // r_i + r_j
} nearcell_rule;

typedef enum nearcell_shifts {
    NEARCELL_SHIFTS_NO = 0,
    NEARCELL_SHIFTS_YES,
    NEARCELL_SHIFTS_IF_NEEDED // unless nearcell_csr_measure can find them later
} nearcell_shifts;

// Points that are indexed once, to be searched by others. Any number of threads may share one.
typedef struct nearcell_index nearcell_index;

// Every field but the radius may be left at zero.
typedef struct nearcell_options {
    double radius;           // in the points' unit, not squared; rounded to their precision
    bool half;               // keep each pair once, in the row of its lower index
    bool strict;             // distance < radius, in place of <=
    bool exclude_coincident; // leave out pairs at distance 0
    bool distances;          // give each entry's distance
    bool vectors;            // give each entry's (x[j] - x[i]) + shift @ box
    nearcell_shifts shifts;  // give each entry's shift
    nearcell_sort sort;      // the order within a row
    int threads;             // the most to use; 0 takes OpenMP's setting
    size_t memory_limit;     // the most bytes that a list's entries may take; 0: what is free
    nearcell_progress progress;

    int32_t nearest; // keep only this many, nearest first. The radius may then be INFINITY

    int32_t systems;           // in a batch
    const nearcell_box *boxes; // one for each system, or just one with no batch

    nearcell_labels labels; // of the points. With radii or types, `radius` is not used
    nearcell_rule rule;
    int32_t type_count;
    const double *cutoffs; // [type_count][type_count], by the type of i and then of j

    // The points are queries, whose neighbours are found among a second set. An index has its own
    // boxes, systems and labels.
    const nearcell_points *targets;
    nearcell_labels target_labels;
    const nearcell_index *index;
} nearcell_options;

// The defaults: a full, unsorted list of indices, on all threads.
#define NEARCELL_OPTIONS(radius)                                                                   \
    {(radius),                                                                                     \
     false,                                                                                        \
     false,                                                                                        \
     false,                                                                                        \
     false,                                                                                        \
     false,                                                                                        \
     NEARCELL_SHIFTS_NO,                                                                           \
     NEARCELL_SORT_NONE,                                                                           \
     0,                                                                                            \
     0,                                                                                            \
     {NULL, NULL},                                                                                 \
     0,                                                                                            \
     0,                                                                                            \
     NULL,                                                                                         \
     {NULL, NULL, NULL},                                                                           \
     NEARCELL_RULE_QUERY,                                                                          \
     0,                                                                                            \
     NULL,                                                                                         \
     NULL,                                                                                         \
     {NULL, NULL, NULL},                                                                           \
     NULL}

// The neighbours of one point. Distances and vectors have the points' precision.
typedef struct nearcell_row {
    int32_t count;
    const int32_t *indices; // [count]
    const void *distances;  // [count], or NULL if not asked for
    const void *vectors;    // [count][dim], or NULL if not asked for
    const int32_t *shifts;  // [count][dim], or NULL if not asked for
} nearcell_row;

typedef struct nearcell_span {
    const int32_t *indices; // [count]
    int32_t count;
} nearcell_span;

// A neighbour list. The search owns its arrays, which last until that search's next call.
typedef struct nearcell_list {
    int64_t point_count;
    int64_t entry_count;       // the sum of the rows' counts
    const nearcell_span *rows; // [point_count]; nearcell_list_row adds the rest
    // [point_count] The points in cell order. Rows are read fastest in this order, and points
    // that nearcell_reorder has put in it are searched fastest.
    const int32_t *order;
    int dim;
    nearcell_precision precision;
    bool has_distances;
    bool has_vectors;
    bool has_shifts;
} nearcell_list;

// Compressed sparse rows, in arrays that the caller owns. Only `offsets` must be given.
typedef struct nearcell_csr {
    int64_t *offsets; // [point_count + 1]; row i is offsets[i] up to offsets[i + 1]
    int32_t *indices; // [entry_count]
    void *distances;  // [entry_count]
    void *vectors;    // [entry_count][dim]
    int32_t *shifts;  // [entry_count][dim]
} nearcell_csr;

// Holds the memory of a search, for the next one to reuse. It serves one call at a
// time; separate handles are independent. A handle stays usable after a call has failed.
typedef struct nearcell_search nearcell_search;

NEARCELL_API nearcell_status nearcell_search_create(nearcell_search **search,
                                                    nearcell_error *error);
NEARCELL_API void nearcell_search_destroy(nearcell_search *search);

// The instruction set in use: "avx512", "avx2", "neon" or "portable". It is the best that the CPU
// has, unless the environment variable NEARCELL_ISA named one when the handle was created.
NEARCELL_API const char *nearcell_search_isa(const nearcell_search *search);

// Copies the points. Of the options, it takes the boxes, systems, labels and threads.
NEARCELL_API nearcell_status nearcell_index_create(const nearcell_points *points,
                                                   const nearcell_options *options,
                                                   nearcell_index **index, nearcell_error *error);
NEARCELL_API void nearcell_index_destroy(nearcell_index *index);

// Finds every point's neighbours. On failure the list is empty.
NEARCELL_API nearcell_status nearcell_search_list(nearcell_search *search,
                                                  const nearcell_points *points,
                                                  const nearcell_options *options,
                                                  nearcell_list *list, nearcell_error *error);

// For points that are one part of a larger set. Each is an array with an element a point, or NULL.
typedef struct nearcell_roles {
    const bool *ghosts; // only neighbours: their rows are empty, and they come last in the order
    // Takes the place of the index in `half`. They must be distinct, and from 0 to below
    // NEARCELL_MAX_POINTS, which is not checked.
    const int32_t *priorities;
} nearcell_roles;

// nearcell_search_list for such a part. The caller may renumber the list's entries in place.
NEARCELL_API nearcell_status nearcell_search_part(nearcell_search *search,
                                                  const nearcell_points *points,
                                                  const nearcell_roles *roles,
                                                  const nearcell_options *options,
                                                  nearcell_list *list, nearcell_error *error);

// Finds the length of each row, and their sum, without storing any row. `counts` has an element
// for each point. Either output may be NULL.
NEARCELL_API nearcell_status nearcell_search_count(nearcell_search *search,
                                                   const nearcell_points *points,
                                                   const nearcell_options *options, int32_t *counts,
                                                   int64_t *total, nearcell_error *error);

// Receives one row, which lasts until it returns. Returning false cancels the search. Several
// threads call it at once, each with its own `thread`, from 0 to below nearcell_threads().
typedef bool nearcell_visitor(void *context, int32_t point, const nearcell_row *row, int thread);

// Calls `visitor` once for every point, in no set order, and never holds the whole list.
NEARCELL_API nearcell_status nearcell_search_visit(nearcell_search *search,
                                                   const nearcell_points *points,
                                                   const nearcell_options *options,
                                                   nearcell_visitor *visitor, void *context,
                                                   nearcell_error *error);

// The most threads that a call will use when its `threads` option has this value.
NEARCELL_API int nearcell_threads(int threads);

// Row `point` of a list, for 0 <= point < point_count.
NEARCELL_API nearcell_row nearcell_list_row(const nearcell_list *list, int64_t point);

// Copies a list into compressed sparse rows.
NEARCELL_API nearcell_status nearcell_list_to_csr(const nearcell_list *list,
                                                  const nearcell_csr *csr, int threads,
                                                  nearcell_error *error);

// Sets the distances, vectors and shifts, where not NULL, of rows that these points and options
// gave. If the list had shifts, give them, and set options.shifts: they are then read instead.
// The options need `targets` in place of an index, and with per-point radii, the largest as
// `radius`. `order` may be NULL; a copy of the list's makes it faster.
NEARCELL_API nearcell_status nearcell_csr_measure(const nearcell_points *points,
                                                  const nearcell_options *options,
                                                  const nearcell_csr *csr, const int32_t *order,
                                                  nearcell_error *error);

// Writes the number of each entry's row: the i to the j in `indices`.
NEARCELL_API nearcell_status nearcell_csr_rows(const int64_t *offsets, int64_t point_count,
                                               int threads, int32_t *rows, nearcell_error *error);

// Rows of one width, in arrays that the caller owns. An unused slot holds a sentinel, which is
// usually the number of points that were searched, and is false in the mask.
typedef struct nearcell_padded {
    int32_t *ids; // [rows][width]
    bool *mask;   // [rows][width]
    int64_t rows, width;
    // Only nearcell_search_padded sets these, and they may be NULL, as may its mask.
    void *distances; // [rows][width]; infinite if unused
    int32_t *shifts; // [rows][width][dim]
    bool unsorted;   // with NEARCELL_SORT_NONE, keep the order of a list, which is faster
} nearcell_padded;

// Fills a row for each point, nearest first and ties by index, unless options.sort asks for index
// order. A row that does not fit keeps its first, so the result is exact only if `*longest`, the
// width that would do, is at most the width. For the k nearest, make the width and options.nearest
// both k.
NEARCELL_API nearcell_status nearcell_search_padded(nearcell_search *search,
                                                    const nearcell_points *points,
                                                    const nearcell_options *options,
                                                    const nearcell_padded *rows, int64_t *longest,
                                                    nearcell_error *error);

#ifdef __cplusplus
}
#endif
#endif
