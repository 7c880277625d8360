// The types that every part of nearcell shares: statuses, points and progress.
#ifndef NEARCELL_CORE_H
#define NEARCELL_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NEARCELL_VERSION "0.1.0"

// Points are numbered with int32_t. Totals and offsets are int64_t.
#define NEARCELL_MAX_POINTS INT32_MAX
#define NEARCELL_MAX_THREADS 1024

#if defined(__GNUC__)
#define NEARCELL_API __attribute__((visibility("default")))
#else
#define NEARCELL_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum nearcell_status {
    NEARCELL_OK = 0,
    NEARCELL_BAD_ARGUMENT,  // an option or a pointer that the call cannot use
    NEARCELL_BAD_DATA,      // a coordinate that is not finite, or a malformed file
    NEARCELL_OUT_OF_MEMORY, // an allocation failed, or the result would not fit
    NEARCELL_CANCELLED,     // a callback returned false
    NEARCELL_FILE_ERROR,    // the system could not read or write a file
    NEARCELL_DEVICE_ERROR   // there is no such GPU, or CUDA failed
} nearcell_status;

// A call that fails writes one line here: what was wrong, and where. Any call accepts NULL.
typedef struct nearcell_error {
    char message[1024];
} nearcell_error;

typedef enum nearcell_precision { NEARCELL_FLOAT = 1, NEARCELL_DOUBLE } nearcell_precision;

// A view of the caller's coordinates, in host memory except in cuda.h. Coordinate `a` of point `i`
// lies `i * stride` bytes past `axis[a]`, so xyzxyz, separate arrays and arrays of structs all fit.
typedef struct nearcell_points {
    const void *axis[3]; // only the first `dim` are read
    ptrdiff_t stride;    // in bytes; need not be aligned, and may be negative
    int64_t count;       // 0 to NEARCELL_MAX_POINTS
    int dim;             // 1, 2 or 3
    nearcell_precision precision;
} nearcell_points;

// Views of `count` points stored one after another, `dim` numbers each.
NEARCELL_API nearcell_points nearcell_points_float(const float *xyz, int64_t count, int dim);
NEARCELL_API nearcell_points nearcell_points_double(const double *xyz, int64_t count, int dim);

// A long call runs `report` now and then on the calling thread, with the share of its current
// pass that is done, from 0 to 1. Returning false cancels the call.
typedef struct nearcell_progress {
    bool (*report)(void *context, double fraction); // may be NULL
    void *context;
} nearcell_progress;

// The bytes that this process can still take without swapping or meeting its cgroup's limit.
NEARCELL_API size_t nearcell_available_memory(void);

// The version of the library that is linked, to compare with NEARCELL_VERSION.
NEARCELL_API const char *nearcell_version(void);

#ifdef __cplusplus
}
#endif
#endif
