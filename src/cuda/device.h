// The vocabulary in which all GPU code is written. nvcc gets on_gpu.h. Any other compiler gets
// on_host.h, which runs the same threads in loops, so that the kernels are tested with no GPU.
//
// A kernel is a struct with a const operator(). There are two kinds:
//
//   queue.for_each(count, kernel)             calls kernel(k) for each k below count
//   queue.for_teams<LANES>(count, bytes, kernel)
//                                             calls kernel(team) for each of `count` teams of LANES
//                                             threads, with that many bytes of shared memory
//
// A team's code outside team.each() must do the same in every lane, and store nothing. Inside, each
// lane works for itself, and all have finished when it returns. A lane keeps its own state from one
// each() to the next in a `per_lane`.
#ifndef NCELL_CUDA_DEVICE_H
#define NCELL_CUDA_DEVICE_H

#include "base/status.h"
#include "base/util.h"

#include <cfloat>
#include <cmath>
#include <cstring>

namespace ncell {

constexpr int WARP = 32;

// Lays arrays out in one block. With no block it only adds up their sizes.
struct carver {
    char *block = nullptr;
    size_t used = 0, alignment = 256;

    template <class T> NCELL_BOTH T *take(int64_t count) {
        const size_t first = used;
        used += ((size_t)count * sizeof(T) + alignment - 1) / alignment * alignment;
        return block ? (T *)(block + first) : nullptr;
    }
};

template <class T> NCELL_BOTH inline T least(T a, T b) { return b < a ? b : a; }
template <class T> NCELL_BOTH inline T most(T a, T b) { return b > a ? b : a; }

} // namespace ncell

#ifdef __CUDACC__
#include "cuda/on_gpu.h"
#else
#include "cuda/on_host.h"
#endif

namespace ncell {

// How many of some rising values are less than `bound`.
template <class T> NCELL_DEVICE int64_t count_below(const T *values, int64_t count, int64_t bound) {
    uint32_t low = 0;
    for (uint32_t left = (uint32_t)count; left > 0;) {
        const uint32_t half = left / 2;
        const bool below = values[low + half] < bound;
        low += below ? half + 1 : 0;
        left = below ? left - half - 1 : half;
    }
    return low;
}

} // namespace ncell

#endif
