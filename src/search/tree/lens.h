// How a group of queries sees a tree: from its own centre, in a unit that suits floats.
#ifndef NCELL_SEARCH_TREE_LENS_H
#define NCELL_SEARCH_TREE_LENS_H

#include "search/tree/tree.h"

// The filter's relative error, with the definition's own.
#define NCELL_SIFT_ERROR 0x1p-20F
// A coordinate that no radius reaches, and whose fourth power is finite.
#define NCELL_SIFT_FAR 0x1p20F

// What a pair's radius is, given the query's and the candidate's.
typedef enum ncell_reach { NCELL_OWN_REACH, NCELL_LARGER_REACH, NCELL_SUM_REACH } ncell_reach;

// A periodic copy of the tree.
typedef struct ncell_image {
    double centre[3]; // the queries', moved back by the image's offset
    int32_t shift[4]; // the last is 0
    bool home;        // the shift is 0
    bool forward;     // its first number that is not 0 is positive
} ncell_image;

// Slots that may hold neighbours.
typedef struct ncell_visit {
    int32_t first, count, image;
} ncell_visit;

// Floats are lengths times `scale`, a power of two that brings the longest below 1.
typedef struct ncell_lens {
    const ncell_image *images;
    const double *cutoffs; // by the candidate's type, in place of its radius; or NULL
    double scale;
    float blur; // the filter's absolute error
    ncell_reach reach;
    bool half_list, exclude_coincident;
} ncell_lens;

// A point's limit stands for its outer radius, which has room for the filter's error. It is minus
// the square of that, unless radii are to be summed.

// The box about some queries, and the limit of the largest.
typedef struct ncell_patch {
    float low[3], high[3];
    float limit;
} ncell_patch;

#endif
