// Writing a file so that it appears whole or not at all.
#ifndef NCELL_IO_OUTPUT_H
#define NCELL_IO_OUTPUT_H

#include "base/status.h"
#include "nearcell/io.h"

#include <errno.h>
#include <string.h>

enum {
    NCELL_OUTPUT_BUFFER = 1 << 18,
    NCELL_LONGEST_RECORD = 4096, // that may be added between two calls of ncell_output_check
};

typedef struct ncell_output {
    char *at; // where the next bytes go
    char *buffer;
    int descriptor;
    int failure; // an errno, or ECANCELED; once set, nothing more is written
    const nearcell_progress *progress;
    bool durable;
} ncell_output;

// Adds the file's contents through `at`, and calls ncell_output_check after each record.
typedef void ncell_writer(ncell_output *output, const void *context);

// Runs the writer on a temporary file beside `path`, and renames that if all went well.
nearcell_status ncell_write_file(const char *path, ncell_writer *writer, const void *context,
                                 const nearcell_progress *progress, nearcell_error *error);

// The same, and the file outlasts a power cut once this returns.
nearcell_status ncell_write_durably(const char *path, ncell_writer *writer, const void *context,
                                    nearcell_error *error);

// These wait for the disk, and return 0 or an errno.
int ncell_sync(int descriptor);
int ncell_sync_folder_of(const char *path);

// Removes the temporary files that killed writers left in the folder of `path`.
void ncell_sweep_beside(const char *path);

// `failure` is an errno.
static inline nearcell_status ncell_cannot(const char *verb, const char *path, int failure,
                                           nearcell_error *error) {
    return NCELL_FAIL(error, failure == ENOMEM ? NEARCELL_OUT_OF_MEMORY : NEARCELL_FILE_ERROR,
                      "%.400s: cannot %s: %s", path, verb, strerror(failure));
}

// A hint that this many more bytes will follow.
void ncell_output_expect(const ncell_output *output, int64_t bytes);

// Empties the buffer, but for what has run over its end.
void ncell_output_flush(ncell_output *output, double fraction);

// Empties the buffer if it is full, with `done` of `total` records written. False after a failure.
static inline bool ncell_output_check(ncell_output *output, int64_t done, int64_t total) {
    if (output->at - output->buffer >= NCELL_OUTPUT_BUFFER) {
        ncell_output_flush(output, (double)done / (double)total);
    }
    return !output->failure;
}

static inline void ncell_put(ncell_output *output, const void *bytes, size_t size) {
    memcpy(output->at, bytes, size);
    output->at += size;
}

// For any size.
void ncell_put_long(ncell_output *output, const void *bytes, size_t size, double fraction);

// What marks the files that hold XML or HTML as ours, within their first lines.
#define NCELL_SIGNATURE "<!-- Written by nearcell. -->"

[[gnu::format(printf, 2, 3)]] void ncell_print(ncell_output *output, const char *format, ...);

static inline bool ncell_host_is_big_endian() { return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__; }

#endif
