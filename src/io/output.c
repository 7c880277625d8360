// The temporary file behind every writer.
#define _GNU_SOURCE // NOLINT: for fallocate
#include "io/output.h"
#include "base/status.h"
#include "base/util.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

void ncell_print(ncell_output *output, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    output->at += vsnprintf(output->at, NCELL_LONGEST_RECORD / 2, format, arguments);
    va_end(arguments);
}

// Blocks that are allocated at once spare the file system its work on each page. The file's size
// still grows only with its data. A failure here is left for the writes to report.
void ncell_output_expect([[maybe_unused]] const ncell_output *output,
                         [[maybe_unused]] int64_t bytes) {
#ifdef FALLOC_FL_KEEP_SIZE
    fallocate(output->descriptor, FALLOC_FL_KEEP_SIZE, lseek(output->descriptor, 0, SEEK_CUR),
              output->at - output->buffer + bytes);
#endif
}

// Writes of one aligned size let the kernel use large pages.
void ncell_output_flush(ncell_output *output, double fraction) {
    const char *end = output->buffer + ncell_min(output->at - output->buffer, NCELL_OUTPUT_BUFFER);
    for (const char *next = output->buffer; next < end && !output->failure;) {
        const ssize_t written = write(output->descriptor, next, (size_t)(end - next));
        output->failure = written < 0 ? errno : 0;
        next += written < 0 ? 0 : written;
    }
    const size_t rest = (size_t)(output->at - end);
    output->at = (char *)memmove(output->buffer, end, rest) + rest;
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

// With its last slash; 0 for a bare name.
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

static int open_folder_of(const char *path) {
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    return open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

// Some file systems cannot do this, and have nothing to gain by it.
int ncell_sync(int descriptor) {
    return fsync(descriptor) && errno != EINVAL && errno != ENOTSUP ? errno : 0;
}

int ncell_sync_folder_of(const char *path) {
    const int descriptor = open_folder_of(path);
    if (descriptor < 0) {
        return errno;
    }
    const int failure = ncell_sync(descriptor);
    close(descriptor);
    return failure;
}

void ncell_sweep_beside(const char *path) {
    const int folder = open_folder_of(path);
    DIR *listing = folder < 0 ? nullptr : fdopendir(folder);
    if (!listing) {
        close(folder);
        return;
    }
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const int file =
            fnmatch(".nearcell-[0-9]*-[0-9]*.part", entry->d_name, 0)
                ? -1
                : openat(folder, entry->d_name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (file >= 0) {
            if (!flock(file, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK) {
                unlinkat(folder, entry->d_name, 0);
            }
            close(file);
        }
    }
    closedir(listing);
}

// Unlike mkstemp, this leaves the permissions to the umask. Returns a descriptor, or -1.
static int create_beside(const char *target, char temporary[PATH_MAX]) {
    const int directory = folder_length(target);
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

// Closes the temporary file, and gives it its name or removes it.
static void finish(ncell_output *output, const char *temporary, const char *target) {
    if (!output->failure && output->durable) {
        output->failure = ncell_sync(output->descriptor);
    }
    // Closing may be what reports a full disk, yet the lock must last until the file has its name.
    const int lock = fcntl(output->descriptor, F_DUPFD_CLOEXEC, 0);
    if (close(output->descriptor) && !output->failure) {
        output->failure = errno;
    }
    if (!output->failure && rename(temporary, target)) {
        output->failure = errno;
    }
    if (output->failure) {
        unlink(temporary);
    } else if (output->durable) {
        output->failure = ncell_sync_folder_of(target);
    }
    close(lock);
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
    if (!in_place) {
        flock(output->descriptor, LOCK_EX | LOCK_NB); // tells a sweep that the writer is alive
    }
    writer(output, context);
    do {
        ncell_output_flush(output, 1);
    } while (output->at > output->buffer);
    if (!in_place) {
        finish(output, temporary, target);
    } else if (close(output->descriptor) && !output->failure) {
        output->failure = errno;
    }
    return output->failure;
}

static nearcell_status write_file(ncell_output output, const char *path, ncell_writer *writer,
                                  const void *context, nearcell_error *error) {
    char *buffer = malloc(NCELL_OUTPUT_BUFFER + NCELL_LONGEST_RECORD);
    output.at = output.buffer = buffer;
    const int failure = buffer ? write_through(&output, path, writer, context) : ENOMEM;
    free(buffer);
    if (failure == ECANCELED) {
        return ncell_explain(NEARCELL_CANCELLED, 0, error);
    }
    return failure ? ncell_cannot("write", path, failure, error) : NEARCELL_OK;
}

nearcell_status ncell_write_file(const char *path, ncell_writer *writer, const void *context,
                                 const nearcell_progress *progress, nearcell_error *error) {
    return write_file((ncell_output){.progress = progress}, path, writer, context, error);
}

nearcell_status ncell_write_durably(const char *path, ncell_writer *writer, const void *context,
                                    nearcell_error *error) {
    return write_file((ncell_output){.durable = true}, path, writer, context, error);
}
