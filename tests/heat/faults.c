// Preloaded into the command. At change number FAULT_AT to its files, it raises the signal FAULT,
// or with a FAULT of 0 finds the disk full from then on. It notes each change in the file
// FAULT_LOG.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, nullptr, 10) : 0;
}

static bool fails(const char *call, const char *name) {
    static long changes;
    const char *path = getenv("FAULT_LOG");
    FILE *log = path ? fopen(path, "a") : nullptr;
    if (log) {
        fprintf(log, "%s %s\n", call, name);
        fclose(log);
    }
    const long at = setting("FAULT_AT");
    if (++changes == at && setting("FAULT")) {
        raise((int)setting("FAULT"));
    }
    errno = ENOSPC;
    return at && changes >= at && !setting("FAULT");
}

#define REAL(function) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))

// Half of a record goes in before the fault.
ssize_t pwrite(int file, const void *bytes, size_t size, off_t at) {
    REAL(pwrite)(file, bytes, size / 2, at);
    return fails("pwrite", "") ? -1 : REAL(pwrite)(file, bytes, size, at);
}

ssize_t write(int file, const void *bytes, size_t size) {
    return file > STDERR_FILENO && fails("write", "") ? -1 : REAL(write)(file, bytes, size);
}

int rename(const char *from, const char *to) {
    return fails("rename", to) ? -1 : REAL(rename)(from, to);
}

int unlinkat(int folder, const char *name, int flags) {
    fails("unlink", name);
    return REAL(unlinkat)(folder, name, flags);
}

// No test cuts the power, so none waits for the disk.
int fsync(int file) {
    char link[40];
    char name[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, name, sizeof name - 1) < 0 || fails("fsync", name) ? -1 : 0;
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
