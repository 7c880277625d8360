// A brute-force search, written from docs/contract.md. It shares no code with the library.
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include "nearcell/search.h"

typedef struct oracle_entry {
    int32_t index;
    double distance;
    double vector[3];
} oracle_entry;

// Writes the neighbours of `point` to `row`, ordered by index unless the options ask for distance,
// and returns how many there are.
int32_t oracle_row(const nearcell_points *points, const nearcell_options *options, int32_t point,
                   oracle_entry *row);

// NULL if `row` is what the oracle found, and otherwise what differs.
const char *oracle_compare(const nearcell_points *points, const nearcell_options *options,
                           const oracle_entry *expected, int32_t count, nearcell_row row);

#endif
