// Device memory for tests and benchmarks. Without TESTS_ON_GPU it is the host's, for the loops.
#ifndef TESTS_CUDA_MIRROR_H
#define TESTS_CUDA_MIRROR_H

#include "nearcell/cuda.h"

// What these give lasts until release_mirrors(). They stop the program if they fail.
void *device_array(size_t bytes); // of rubbish
void *to_device(const void *host, size_t bytes);
void *to_host(const void *device, size_t bytes); // waits for the device
void release_mirrors();

void wait_for_device();

// The same search, with its arrays on the device. `targets` is room for the second set.
// `boxes_on_device` is implied by a box for each system.
nearcell_cuda_question mirror_question(const nearcell_points *points,
                                       const nearcell_options *options, bool boxes_on_device,
                                       nearcell_points *targets);

#endif
