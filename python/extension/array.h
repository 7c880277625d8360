// An array from NumPy or from XLA. The Python side has checked its type and shape.
#ifndef EXTENSION_ARRAY_H
#define EXTENSION_ARRAY_H

#include "nearcell/grid.h"

typedef struct array {
    void *data;
    int64_t shape[2];   // 1 on an axis that it lacks
    int64_t strides[2]; // in bytes. Only points and properties may be other than contiguous
    int64_t item_size;
} array;

static inline nearcell_points points_of(array a) {
    nearcell_points points = {{NULL},
                              (ptrdiff_t)a.strides[0],
                              a.shape[0],
                              (int)a.shape[1],
                              a.item_size == sizeof(float) ? NEARCELL_FLOAT : NEARCELL_DOUBLE};
    for (int axis = 0; axis < 3 && axis < points.dim && points.count; axis++) {
        points.axis[axis] = (const char *)a.data + axis * a.strides[1];
    }
    return points;
}

static inline double real_at(array a, int64_t k) {
    return a.item_size == sizeof(float) ? ((const float *)a.data)[k] : ((const double *)a.data)[k];
}

// One idle handle is kept between calls, from any thread, which spares a small search its set-up
// and a repeated one its page faults: spare.c
nearcell_status take_search(nearcell_search **search, nearcell_error *error);
void return_search(nearcell_search *search, int64_t points, int64_t row_width);

// Whatever has results of a known size, in the one form that serves both NumPy and XLA:
// operations.c

enum { MOST_ARRAYS = 12, MOST_SETTINGS = 12 };

typedef struct operation {
    array inputs[MOST_ARRAYS], outputs[MOST_ARRAYS];
    int64_t settings[MOST_SETTINGS];
    const nearcell_index *index;
    nearcell_progress progress;
    nearcell_error *error;
} operation;

nearcell_status run_operation(const char *name, size_t name_length, const operation *op);

// An XLA_FFI_Handler, or NULL if this was built without XLA's header: xla.c
void *xla_handler(void);

#endif
