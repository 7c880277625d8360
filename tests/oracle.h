// A brute-force search, written from docs/contract.md. It shares no code with the library.
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include "nearcell/search.h"

typedef struct oracle_entry {
    int32_t index, shift[3];
    double distance;
    double vector[3];
} oracle_entry;

// Starts zeroed. Release `entries` with free().
typedef struct oracle_row {
    int32_t count;
    // In the order that the options ask for, or else by index. Of the nearest there may be more
    // than `count`.
    oracle_entry *entries;
    int32_t found, capacity;
} oracle_row;

// The options have `targets` in place of an index.
void oracle_find(const nearcell_points *points, const nearcell_options *options, int32_t point,
                 oracle_row *row);

// NULL if `row` is what the oracle found, and otherwise what differs. This reorders `expected`.
const char *oracle_compare(const nearcell_points *points, const nearcell_options *options,
                           oracle_row *expected, nearcell_row row);

#endif
