// Device memory for tests and benchmarks.
#include "mirror.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef TESTS_ON_GPU
#include <cuda_runtime_api.h>
#endif

constexpr int MOST_ARRAYS = 256;
constexpr int RUBBISH = 0xC5;

static struct {
    void *memory;
    bool on_device;
} arrays[MOST_ARRAYS];
static int array_count;

static void require(bool ok) {
    if (!ok) {
        puts("the device has failed, or memory has run out");
        exit(1);
    }
}

// No spare bytes, so that a sanitizer sees any access past the end.
static void *take(size_t bytes, bool on_device) {
    void *memory = nullptr;
    bytes += !bytes;
#ifdef TESTS_ON_GPU
    require(!on_device || (!cudaMalloc(&memory, bytes) && !cudaMemset(memory, RUBBISH, bytes) &&
                           !cudaDeviceSynchronize()));
#endif
    if (!memory) {
        require((memory = malloc(bytes)) != nullptr);
        memset(memory, RUBBISH, bytes);
    }
    require(array_count < MOST_ARRAYS);
    arrays[array_count].memory = memory;
    arrays[array_count++].on_device = on_device;
    return memory;
}

static void *copy(const void *from, size_t bytes, bool to_the_device) {
    if (!from) {
        return nullptr;
    }
    void *to = take(bytes, to_the_device);
#ifdef TESTS_ON_GPU
    require(!cudaDeviceSynchronize() && !cudaMemcpy(to, from, bytes, cudaMemcpyDefault) &&
            !cudaDeviceSynchronize());
#else
    memcpy(to, from, bytes);
#endif
    return to;
}

void wait_for_device() {
#ifdef TESTS_ON_GPU
    require(!cudaDeviceSynchronize());
#endif
}

void *device_array(size_t bytes) { return take(bytes, true); }
void *to_device(const void *host, size_t bytes) { return copy(host, bytes, true); }
void *to_host(const void *device, size_t bytes) { return copy(device, bytes, false); }

void release_mirrors() {
    while (array_count--) {
#ifdef TESTS_ON_GPU
        if (arrays[array_count].on_device) {
            require(!cudaFree(arrays[array_count].memory));
            continue;
        }
#endif
        free(arrays[array_count].memory);
    }
    array_count = 0;
}

static size_t real_size(const nearcell_points *points) {
    return points->precision == NEARCELL_FLOAT ? sizeof(float) : sizeof(double);
}

// Separate arrays stay so, and the rest become aligned records, in their own direction.
static nearcell_points mirror_points(const nearcell_points *points) {
    const ptrdiff_t size = (ptrdiff_t)real_size(points);
    const bool separate = points->stride == size;
    nearcell_points mirrored = *points;
    mirrored.stride = separate ? size : points->dim * (points->stride < 0 ? -size : size);
    const ptrdiff_t start = points->stride < 0 ? (1 - points->count) * mirrored.stride : 0;
    const ptrdiff_t step = separate ? points->count * size : size;
    const size_t bytes = (size_t)(points->count * points->dim * size);
    char *packed = take(bytes, false);
    for (int axis = 0; axis < points->dim; axis++) {
        for (int64_t k = 0; k < points->count; k++) {
            memcpy(packed + start + axis * step + k * mirrored.stride,
                   (const char *)points->axis[axis] + k * points->stride, (size_t)size);
        }
    }
    const char *data = to_device(packed, bytes);
    for (int axis = 0; axis < points->dim; axis++) {
        mirrored.axis[axis] = points->count ? data + start + axis * step : nullptr;
    }
    return mirrored;
}

static void mirror_boxes(nearcell_cuda_question *question) {
    const size_t dim = (size_t)question->points.dim;
    const size_t size = real_size(&question->points);
    const size_t rows = dim * (size_t)(question->options.systems ? question->options.systems : 1);
    char *numbers = take(rows * dim * size, false);
    bool *periodic = take(rows, false);
    for (size_t row = 0; row < rows; row++) {
        const nearcell_box *box = &question->options.boxes[row / dim];
        periodic[row] = box->periodic[row % dim];
        for (size_t axis = 0; axis < dim; axis++) {
            const double *wide = &box->vectors[row % dim][axis];
            const float narrow = size == sizeof(float) ? (float)*wide : 0;
            memcpy(numbers + (row * dim + axis) * size,
                   size == sizeof(float) ? (const void *)&narrow : wide, size);
        }
    }
    question->boxes = to_device(numbers, rows * dim * size);
    question->periodic = to_device(periodic, rows);
    question->options.boxes = nullptr;
}

nearcell_cuda_question mirror_question(const nearcell_points *points,
                                       const nearcell_options *options, bool boxes_on_device,
                                       nearcell_points *targets) {
    nearcell_cuda_question question = {mirror_points(points), *options};
    question.options.labels.batch =
        to_device(options->labels.batch, (size_t)points->count * sizeof(int32_t));
    if (options->targets) {
        *targets = mirror_points(options->targets);
        question.options.targets = targets;
        question.options.target_labels.batch =
            to_device(options->target_labels.batch, (size_t)targets->count * sizeof(int32_t));
    }
    if (options->boxes && (boxes_on_device || options->systems > 1)) {
        mirror_boxes(&question);
    }
    return question;
}
