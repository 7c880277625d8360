// What the benchmarks in C share.
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "nearcell/search.h"

#ifdef __cplusplus
extern "C" {
#endif

double resident_peak();
double seconds_now();
double median_of(double *seconds, size_t count); // sorts them

// Stops the benchmark, with the reason.
[[noreturn]] void give_up(const char *reason);

static inline void require(bool ok, const char *reason) {
    if (!ok) {
        give_up(reason);
    }
}

void *allocate(size_t bytes);

#ifdef __cplusplus
}
#endif
#endif
