// An array from NumPy, DLPack or XLA. The Python side has checked its type and shape.
#ifndef EXTENSION_ARRAY_H
#define EXTENSION_ARRAY_H

#include "nearcell/grid.h"

#include <string.h>

typedef struct array {
    void *data;
    int64_t shape[2];   // 1 on an axis that it lacks
    int64_t strides[2]; // in bytes. Only points and properties may be other than contiguous
    int64_t item_size;
    bool on_gpu;
} array;

static inline array contiguous_array(void *data, int64_t axes, const int64_t *shape,
                                     int64_t item_size, bool on_gpu) {
    const int64_t columns = axes > 1 ? shape[1] : 1;
    return (array){
        data, {axes ? shape[0] : 1, columns}, {columns * item_size, item_size}, item_size, on_gpu};
}

static inline nearcell_points points_of(array a) {
    nearcell_points points = {{nullptr},
                              (ptrdiff_t)a.strides[0],
                              a.shape[0],
                              (int)a.shape[1],
                              a.item_size == sizeof(float) ? NEARCELL_FLOAT : NEARCELL_DOUBLE};
    for (int axis = 0; axis < 3 && axis < points.dim && points.count; axis++) {
        points.axis[axis] = (const char *)a.data + axis * a.strides[1];
    }
    return points;
}

// The ids, and then the mask.
static inline nearcell_padded padded_of(const array *arrays) {
    return (nearcell_padded){arrays[0].data, arrays[1].data, arrays[0].shape[0],
                             arrays[0].shape[1]};
}

static inline double real_at(array a, int64_t k) {
    return a.item_size == sizeof(float) ? ((const float *)a.data)[k] : ((const double *)a.data)[k];
}

// One idle handle is kept between calls, from any thread, which spares a small search its set-up
// and a repeated one its page faults: spare.c
nearcell_status take_search(nearcell_search **search, nearcell_error *error);
void return_search(nearcell_search *search, int64_t points, int64_t entries);

// Whatever has results of a known size, in the one form that serves both NumPy and XLA:
// operations.c

constexpr int MOST_ARRAYS = 12;
constexpr int MOST_SETTINGS = 12;

typedef struct operation {
    array inputs[MOST_ARRAYS], outputs[MOST_ARRAYS];
    int64_t settings[MOST_SETTINGS];
    const nearcell_index *index;
    nearcell_progress progress;
    nearcell_error *error;
} operation;

static inline bool is_named(const char *own, const char *name, size_t name_length) {
    return strlen(own) == name_length && !memcmp(own, name, name_length);
}

nearcell_status run_operation(const char *name, size_t name_length, const operation *op);

// An XLA_FFI_Handler, or NULL if this was built without XLA's header: xla.c
void *xla_handler(bool for_gpu);

#endif
