// Errands: short uses of the public calls, which between them reach every allocation and every
// parallel loop. Each notes its results, which neither threads nor a failed allocation may change.
#ifndef TESTS_ERRANDS_H
#define TESTS_ERRANDS_H

#include "check.h"

typedef struct errand {
    int variant;
    int32_t size; // roughly, in points or particles
    int threads;
} errand;

typedef void errand_function(errand e);

// Runs an errand, and returns a hash of what it noted.
uint64_t outcome_of(errand_function *run, errand e);

// Runs an errand again and again, with each allocation that it makes within PERSIST failing in
// turn. LeakSanitizer sees whether anything leaks.
void fail_each_allocation(errand_function *run, errand e);

void note(const void *bytes, size_t size);

// Makes a call, which must write to `complaint`, and makes it again if it ran out of memory.
#define PERSIST(call)                                                                              \
    do {                                                                                           \
        set_starving(true);                                                                        \
    } while (must_retry((call), #call))

// The same for a call that leaves no handle to try again with. If it is false, the errand just
// cleans up, which saves time.
#define ATTEMPT(call) (set_starving(true), !must_give_up((call), #call))

extern nearcell_error complaint;
void set_starving(bool on);
bool must_retry(nearcell_status status, const char *call);
bool must_give_up(nearcell_status status, const char *call);

// In errands_search.c. For the first six, a variant is the seed of a scene.
errand_function list_rows, count_rows, visit_rows, pad_rows, search_index, search_part;
errand_function sort_by_cell, fill_capacities;

// In errands_heat.c.
enum { SHAPES, MESHES, CLOUDS, BEAMS, REPEATS, HEAT_VARIANTS };
errand_function solve_heat, find_rates;

#endif
