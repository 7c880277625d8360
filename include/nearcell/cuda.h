// The exact search on an NVIDIA GPU: see docs/gpu.md. This header needs no CUDA toolkit. In a build
// without NEARCELL_CUDA, nearcell_cuda_create fails and says so.
#ifndef NEARCELL_CUDA_H
#define NEARCELL_CUDA_H

#include "nearcell/search.h"

#ifdef __cplusplus
extern "C" {
#endif

// Holds the device memory of a search, for the next one to reuse. It serves one call at a time.
// Its calls may be on different streams, and still run one after another.
typedef struct nearcell_cuda nearcell_cuda;

// `device` is CUDA's number for it. No call changes which device is current.
NEARCELL_API nearcell_status nearcell_cuda_create(int device, nearcell_cuda **cuda,
                                                  nearcell_error *error);
NEARCELL_API void nearcell_cuda_destroy(nearcell_cuda *cuda);

// The structs are on the host. Coordinates and labels are on the device, and aligned.
typedef struct nearcell_cuda_question {
    nearcell_points points;
    // These count: radius, half, strict, exclude_coincident, sort, targets, the batch in the
    // labels, systems, and boxes if there is just one. Radii, types, the nearest and an index are
    // refused. With a batch, `systems` may be 0: the labels then have no upper limit, and share one
    // box.
    nearcell_options options;
    void *stream; // a cudaStream_t

    // In place of the options' own: on the device, in the points' precision. Each may be NULL.
    const void *radius;
    const void *boxes;    // [systems][dim][dim], a vector a row; one matrix if `systems` is 0
    const bool *periodic; // [systems][dim], for those boxes; NULL if every axis is periodic
} nearcell_cuda_question;

// Sets `offsets`, which is on the device with an element more than there are points, and waits for
// the stream to give `total`, which is on the host.
NEARCELL_API nearcell_status nearcell_cuda_count(nearcell_cuda *cuda,
                                                 const nearcell_cuda_question *question,
                                                 int64_t *offsets, int64_t *total,
                                                 nearcell_error *error);

// Fills the rows that the handle's last call counted, on the same stream and without waiting. The
// arrays are on the device. Distances and shifts may be NULL, and vectors must be.
NEARCELL_API nearcell_status nearcell_cuda_fill(nearcell_cuda *cuda, const nearcell_csr *csr,
                                                nearcell_error *error);

// For the `total` entries that this question gave, sets any of: the distances, the vectors, and
// `rows`, the i to the j in `indices`. With a box, those first two need the shifts. It does not
// wait.
NEARCELL_API nearcell_status nearcell_cuda_measure(nearcell_cuda *cuda,
                                                   const nearcell_cuda_question *question,
                                                   const nearcell_csr *csr, int64_t total,
                                                   int32_t *rows, nearcell_error *error);

// What padded rows needed. Each is on the device, and may be NULL.
typedef struct nearcell_cuda_needs {
    int32_t *counts;  // [rows], whether they fitted or not
    int32_t *longest; // the width that would do, or -1 if the data are bad
    bool *overflow;   // some row did not fit, or the data are bad
} nearcell_cuda_needs;

// Fills a row for each point, in the order of options.sort. A row that does not fit keeps its
// first. With a width of 0 it only counts. It never waits, and may be captured in a CUDA graph, so
// bad data cannot fail it: they leave every row empty and raise the flag.
NEARCELL_API nearcell_status nearcell_cuda_padded(nearcell_cuda *cuda,
                                                  const nearcell_cuda_question *question,
                                                  const nearcell_padded *rows,
                                                  const nearcell_cuda_needs *needs,
                                                  nearcell_error *error);

// Waits for the handle's last search, and fails with what was bad in its data, if anything was.
NEARCELL_API nearcell_status nearcell_cuda_wait(nearcell_cuda *cuda, nearcell_error *error);

#ifdef __cplusplus
}
#endif
#endif
