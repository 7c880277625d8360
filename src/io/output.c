// The temporary file behind every writer.
#include "io/output.h"
#include "base/status.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void ncell_print(ncell_output *output, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    output->at += vsnprintf(output->at, NCELL_LONGEST_RECORD / 2, format, arguments);
    va_end(arguments);
}

void ncell_output_flush(ncell_output *output, double fraction) {
    for (const char *next = output->buffer; next < output->at && !output->failure;) {
        const ssize_t written = write(output->descriptor, next, (size_t)(output->at - next));
        output->failure = written < 0 ? errno : 0;
        next += written < 0 ? 0 : written;
    }
    output->at = output->buffer;
    if (!output->failure && ncell_report(output->progress, fraction) != NEARCELL_OK) {
        output->failure = ECANCELED;
    }
}

void ncell_put_long(ncell_output *output, const void *bytes, size_t size, double fraction) {
    for (const char *next = bytes, *end = next + size; !output->failure;) {
        const ptrdiff_t room = output->buffer + NCELL_OUTPUT_BUFFER - output->at;
        const ptrdiff_t part = end - next < room ? end - next : room > 0 ? room : 0;
        ncell_put(output, next, (size_t)part);
        next += part;
        if (part >= room) {
            ncell_output_flush(output, fraction);
        }
        if (next == end) {
            break;
        }
    }
}

// Unlike mkstemp, this leaves the permissions to the umask. Returns a descriptor, or -1.
static int create_beside(const char *target, char temporary[PATH_MAX]) {
    const char *slash = strrchr(target, '/');
    const int directory = slash ? (int)(slash + 1 - target) : 0;
    int descriptor = -1;
    errno = EEXIST;
    for (int attempt = 0; descriptor < 0 && errno == EEXIST && attempt < 1000; attempt++) {
        if (snprintf(temporary, PATH_MAX, "%.*s.nearcell-%d-%d.part", directory, target,
                     (int)getpid(), attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            break;
        }
        descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    return descriptor;
}

// Returns 0, or an errno.
static int write_through(ncell_output *output, const char *path, ncell_writer *writer,
                         const void *context) {
    // A link keeps pointing at the file, and a pipe or device is written in place.
    char resolved[PATH_MAX];
    char temporary[PATH_MAX];
    struct stat old;
    const char *target = realpath(path, resolved) ? resolved : path;
    const bool exists = stat(path, &old) == 0;
    const bool in_place = exists && !S_ISREG(old.st_mode);
    if (exists && access(path, W_OK)) {
        return errno;
    }
    output->descriptor =
        in_place ? open(path, O_WRONLY | O_CLOEXEC) : create_beside(target, temporary);
    if (output->descriptor < 0) {
        return errno;
    }
    if (exists && !in_place) {
        fchmod(output->descriptor, old.st_mode & 0777);
    }
    writer(output, context);
    ncell_output_flush(output, 1);
    if (close(output->descriptor) && !output->failure) {
        output->failure = errno;
    }
    if (!in_place && !output->failure && rename(temporary, target)) {
        output->failure = errno;
    }
    if (!in_place && output->failure) {
        unlink(temporary);
    }
    return output->failure;
}

nearcell_status ncell_write_file(const char *path, ncell_writer *writer, const void *context,
                                 const nearcell_progress *progress, nearcell_error *error) {
    char *buffer = malloc(NCELL_OUTPUT_BUFFER + NCELL_LONGEST_RECORD);
    ncell_output output = {buffer, buffer, -1, 0, progress};
    const int failure = buffer ? write_through(&output, path, writer, context) : ENOMEM;
    free(buffer);
    if (failure == ECANCELED) {
        return ncell_explain(NEARCELL_CANCELLED, 0, error);
    }
    return failure ? NCELL_FAIL(error, NEARCELL_FILE_ERROR, "%.400s: cannot write: %s", path,
                                strerror(failure))
                   : NEARCELL_OK;
}
