// The clock, the memory used, and giving up.
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

void give_up(const char *reason) {
    fprintf(stderr, "nearcell_bench: %s\n", reason);
    exit(1);
}

void *allocate(size_t bytes) {
    void *block = malloc(bytes);
    require(block != nullptr, "out of memory");
    return block;
}

double seconds_now() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double resident_peak() {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return 1024.0 * (double)usage.ru_maxrss;
}

static int compare_seconds(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_of(double *seconds, size_t count) {
    qsort(seconds, count, sizeof *seconds, compare_seconds);
    return seconds[count / 2];
}
