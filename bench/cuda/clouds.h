// Clouds for the GPU's benchmark, which is in C alone.
#ifndef BENCH_CUDA_CLOUDS_H
#define BENCH_CUDA_CLOUDS_H

#include <stdint.h>

typedef struct cloud {
    int64_t count;
    float *xyz; // shuffled
    double radius;
} cloud;

// The radius gives `neighbors` a point on average. The shapes are listed in clouds.c.
cloud make_cloud(const char *shape, int64_t count, double neighbors);

#endif
