// What timer.c asks of the library that it times.
#ifndef BENCH_MATRIX_TIMER_H
#define BENCH_MATRIX_TIMER_H

#include "bench.h"

#ifdef __cplusplus
extern "C" {
#endif

// Searches `count` times, notes the seconds of each, and returns the entries found.
int64_t time_nanoflann(const nearcell_points *points, const nearcell_options *options, int count,
                       double *seconds);

#ifdef __cplusplus
}
#endif
#endif
