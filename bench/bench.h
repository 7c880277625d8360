// The parts of the benchmark: clouds, contestants, and the contest that times them side by side.
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "nearcell/search.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct cloud {
    int64_t count;
    float *xyz; // shuffled
    double radius;
    float *radii; // or NULL. They follow `xyz` in its memory, and a pair takes the larger
} cloud;

// The radius gives `neighbors` a point on average. The shapes are listed in clouds.c.
cloud make_cloud(const char *shape, int64_t count, double neighbors);

// With radii that span a factor. They are drawn at random, or if `graded`, they grow along x while
// the points thin out to match, as in adaptive SPH.
cloud make_cloud_with_radii(bool graded, double span, int64_t count, double neighbors);

nearcell_options options_for(const cloud *c);

// A copy in nearcell's cell order.
cloud sorted_cloud(const cloud *source);

typedef struct contestant contestant;

// Warms up, then times `repeats` searches. Returns the entries found.
typedef int64_t timer(const contestant *who, int repeats, double *seconds);

struct contestant {
    timer *time;
    const cloud *points;
    nearcell_options options;
    const char *command;  // for time_command
    bool preferred_order; // may reorder the points as it likes, before the clock starts
    bool in_double, count_only, to_csr, first_call; // for time_nearcell

    double median; // seconds
    int64_t entries;
};

timer time_nearcell, time_nanoflann, time_command;

// Times the contestants in turns, so that a noisy spell hits them all, and sets their results.
void hold_contest(contestant *field, int count);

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
