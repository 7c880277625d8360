// The hot loops, as a table of functions for each instruction set, and the data they work on.
#ifndef NCELL_SEARCH_KERNELS_H
#define NCELL_SEARCH_KERNELS_H

#include "base/cpu.h"
#include "search/columns/strip.h"
#include "search/distance.h"
#include "search/tree/lens.h"

enum {
    NCELL_BLOCK = 32,   // the most rows that are marked at once
    NCELL_OVERRUN = 64, // elements that a kernel may touch past the end of an array
    NCELL_MEASURE_STEP = 8,
    NCELL_SHORT_ROW = 512, // the most keys that `rank` takes
};

// What the strip's points in each slice have in common, from a cell before the first.
constexpr int NCELL_SLICE_ROOM = NCELL_LONGEST_STRIP + 2 * NCELL_SLICES + NCELL_OVERRUN;
typedef struct ncell_slices {
    int32_t starts[NCELL_SLICE_ROOM], ends[NCELL_SLICE_ROOM]; // of the candidates that they scan
    int32_t own_shifts[NCELL_SLICE_ROOM]; // from a point's slot to its own place among those
} ncell_slices;

// The points of a strip's ranges, by segment and then by range, in quanta from the strip's centre.
// Each array has room for them all plus NCELL_OVERRUN.
typedef struct ncell_candidates {
    float *x, *y, *z;
    int32_t *ids;   // evenly spaced after those three, like the index's arrays
    float *norm;    // (x^2 + y^2 + z^2) / 2
    int32_t *slots; // staged only if rows are by slot. From a tree, the places as first staged
    // A rank orders a half list. Columns have them only if the points have priorities. From a tree,
    // `norm` holds limits.
    int32_t *ranks;
    int32_t *tree_slots, *images; // by the place as first staged
    uint32_t *marks;              // for each row of a block, a bit for each candidate in its window
    uint32_t *close;              // scratch for settling a row

    // The filter computes d^2 / 2 - threshold. From 0 up, a pair is out. Between -band and 0, it is
    // too close to call. Below -zero_band, the two points may coincide.
    float threshold, band, zero_band;
    float doubt; // two squared distances that differ by more are in their true order

    uint32_t low_x; // where the first slice starts, in quanta
    ncell_slices slices;
} ncell_candidates;

// The candidates' arrays are evenly spaced, in the order above. Those up to the ranks are narrowed.
constexpr int NCELL_NORM_ARRAY = 4;
constexpr int NCELL_NARROWED_ARRAYS = 7;

// Queries with their limits, laid out as candidates are. The spare places are 0.
typedef struct ncell_balls {
    float arrays[NCELL_NORM_ARRAY + 1][NCELL_BLOCK];
    int count;
} ncell_balls;

// The candidates that one point scans.
typedef struct ncell_window {
    int32_t start, groups; // of 32
    int32_t self;          // the point's own place
    int32_t first_word;    // of its marks
} ncell_window;

// Consecutive slots of a strip, whose rows are found together.
typedef struct ncell_block {
    int64_t first;
    int count;
    bool for_twins;  // leave the point in its own row, and do not halve it
    bool on_lattice; // most rows of the last block had a close call
    bool selected;   // its rows are not marked, but are in the forage, in order
    bool patchy;     // many words have no mark
    int64_t words;   // of marks
    ncell_window windows[NCELL_BLOCK];
    int32_t lengths[NCELL_BLOCK];
} ncell_block;

constexpr int NCELL_MOST_SELECTED = 16;
// With the query itself before them, and the runner-up after.
constexpr int NCELL_SELECT_LEVELS = NCELL_MOST_SELECTED + 2;

// The least keys of each row of a block. A key is the bits of a squared distance with the mask
// set, less the candidate's place.
typedef struct ncell_selection {
    int32_t keys[NCELL_SELECT_LEVELS][NCELL_BLOCK];
    int32_t place_mask;
    uint32_t tied; // a bit for each row in which two are too close to call
} ncell_selection;

typedef struct ncell_kernels {
    // Sets the keys of the points from `begin` up to `end`, and their offsets within their cells.
    void (*hash)(const ncell_frame *frame, const nearcell_points *points, int64_t begin,
                 int64_t end, uint64_t *keys, uint64_t *offsets);

    // Sets the quanta of the slots from `begin` up to `end`, from their keys and points' offsets.
    void (*place)(const ncell_index *index, const uint64_t *offsets, int64_t begin, int64_t end);

    // Fills `candidates`, whose arrays are allocated already.
    void (*stage)(const ncell_index *index, const ncell_strip *strip, ncell_candidates *candidates);

    // Sets the windows, marks and lengths of a block of the staged strip.
    void (*mark)(const ncell_index *index, const ncell_candidates *candidates, ncell_block *block,
                 const ncell_rule *rule);

    // Writes the marked rows from `first` up to `end`, one after another, as the candidates'
    // `values`: their ids or their slots.
    void (*copy_rows)(const ncell_candidates *candidates, const int32_t *values,
                      const ncell_block *block, int first, int end, int32_t *rows);

    // Writes one marked row of up to NCELL_SHORT_ROW, nearest first. False, with nothing written,
    // if two of its distances are too close to call.
    bool (*order_row)(const ncell_candidates *candidates, const int32_t *values,
                      const ncell_block *block, int row, int32_t *sorted);

    // Copies the visited points, as the lens sees them.
    void (*stage_leaves)(const ncell_tree *tree, const ncell_lens *lens, const ncell_visit *visits,
                         int64_t visit_count, const ncell_candidates *candidates);

    // Copies those that are within reach of a patch, perhaps in place, and returns how many.
    int64_t (*narrow)(const ncell_candidates *from, int64_t count, const ncell_lens *lens,
                      const ncell_patch *patch, const ncell_candidates *to);

    // Sets the limits of narrowed candidates from the lens's cutoffs.
    void (*limit_by_type)(const ncell_tree *tree, const ncell_lens *lens,
                          const ncell_candidates *candidates, int64_t count);

    // Whether any ball reaches some bounds. The balls are scaled, about `centre`.
    bool (*touches)(const ncell_balls *balls, const ncell_bounds *bounds, const double centre[3],
                    double scale);

    // Sets the marks and lengths of a block, close calls included. Returns a bit for each row that
    // may have one.
    uint32_t (*sift)(const ncell_candidates *candidates, const ncell_lens *lens,
                     ncell_block *block);

    // Sifts one row again, and marks its close calls in `close`.
    void (*sift_carefully)(const ncell_candidates *candidates, const ncell_lens *lens,
                           ncell_block *block, int row);

    // Finds some of the least keys among `count` candidates: `all`, or those within the rows'
    // limits. It overwrites their ranks.
    void (*select_nearest)(const ncell_candidates *candidates, const ncell_block *block,
                           int32_t count, bool all, int levels, ncell_selection *selection);
    int32_t most_selected; // for more of the nearest, sifting and ordering is faster

    // Writes the slots of those of some points whose scaled squared distances from `centre` are
    // within a bound, and the bits of those as floats. Returns how many.
    int (*list_near)(const ncell_tree *tree, int32_t first, int count, const double centre[3],
                     double scale, float bound, int32_t *squares, int32_t *slots);

    // Sets ranks[k] to the number of keys below keys[k].
    void (*rank)(const int32_t *keys, int count, int32_t *ranks);

    // Writes the distances and the vectors, where not NULL, from one slot of the index's positions
    // to others. Overruns each array by up to NCELL_MEASURE_STEP elements.
    void (*measure)(const ncell_rule *rule, const void *positions, int64_t slot,
                    const int32_t *others, int32_t count, void *distances, void *vectors);
} ncell_kernels;

const ncell_kernels *ncell_kernels_for(ncell_isa isa);

extern const ncell_kernels ncell_kernels_portable, ncell_kernels_neon, ncell_kernels_avx2,
    ncell_kernels_avx512;

#endif
