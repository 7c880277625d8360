// The searches on a GPU, in the one form that serves both DLPack and XLA.
#ifndef EXTENSION_GPU_H
#define EXTENSION_GPU_H

#include "array.h"
#include "nearcell/cuda.h"

typedef struct gpu_operation {
    operation op;
    int device;
    void *stream;
    // Sets the second and third outputs of a list, once its size is known, or returns false.
    // If this is NULL, they are there already.
    bool (*make_room)(struct gpu_operation *self, int64_t entries);
    void *context;
} gpu_operation;

nearcell_status run_gpu_operation(const char *name, size_t name_length, gpu_operation *g);

// Handles are kept between calls, from any thread: gpu_spares.c

typedef struct gpu_spare {
    nearcell_cuda *cuda;
    int device;
    void *stream;
    struct gpu_spare *next;
} gpu_spare;

nearcell_status take_gpu(int device, void *stream, gpu_spare **spare, nearcell_error *error);
void return_gpu(gpu_spare *spare);
void destroy_idle_gpus();

#endif
