// Reporting a failure. Inline, because the I/O library cannot see the core's hidden symbols.
#ifndef NCELL_BASE_STATUS_H
#define NCELL_BASE_STATUS_H

#include "nearcell/core.h"

#include <stdarg.h>
#include <stdio.h>

[[gnu::format(printf, 2, 3)]] static inline void ncell_describe(nearcell_error *error,
                                                                const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
    }
}

// Writes the message and yields `status`. A macro, so that static analysis sees the status.
#define NCELL_FAIL(error, status, ...)                                                             \
    (ncell_describe((error), __VA_ARGS__), (nearcell_status)(status))

// Returns from the caller on failure. Only for functions with nothing to clean up.
#define NCELL_TRY(call)                                                                            \
    do {                                                                                           \
        const nearcell_status tried = (call);                                                      \
        if (tried != NEARCELL_OK) {                                                                \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

// Returns NEARCELL_CANCELLED if the callback asks for it. `progress` may be NULL.
static inline nearcell_status ncell_report(const nearcell_progress *progress, double fraction) {
    return !progress || !progress->report || progress->report(progress->context, fraction)
               ? NEARCELL_OK
               : NEARCELL_CANCELLED;
}

// Inner layers and threads return these two statuses bare; a public function words them here.
static inline nearcell_status ncell_explain(nearcell_status status, int64_t point_count,
                                            nearcell_error *error) {
    if (status == NEARCELL_OUT_OF_MEMORY) {
        ncell_describe(error, "out of memory with %lld points", (long long)point_count);
    } else if (status == NEARCELL_CANCELLED) {
        ncell_describe(error, "cancelled by a callback");
    }
    return status;
}

#endif
