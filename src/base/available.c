// How much memory is left: the least of the machine's and of each enclosing cgroup's.
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int PATH_SIZE = 1024;

typedef struct cgroup_version {
    const char *marker; // precedes the group's path in /proc/self/cgroup
    const char *mount, *limit, *usage;
    const char *cache[2]; // the keys in memory.stat of the usage that the kernel can drop
} cgroup_version;

static const cgroup_version versions[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", "memory.current", {"inactive_file ", "active_file "}},
    {":memory:",
     "/sys/fs/cgroup/memory",
     "memory.limit_in_bytes",
     "memory.usage_in_bytes",
     {"total_inactive_file ", "total_active_file "}},
};

// Copies what follows `key` on the first line that starts with it, or has it after a number.
static bool read_value(const char *directory, const char *name, const char *key,
                       char value[PATH_SIZE]) {
    char line[3 * PATH_SIZE];
    snprintf(line, sizeof line, "%s/%s", directory, name);
    FILE *file = fopen(line, "re");
    if (!file) {
        return false;
    }
    const char *found = nullptr;
    while (!found && fgets(line, PATH_SIZE, file)) {
        line[strcspn(line, "\n")] = '\0';
        const char *start = *key == ':' ? line + strspn(line, "0123456789") : line;
        found = strncmp(start, key, strlen(key)) ? nullptr : start;
    }
    fclose(file);
    if (found) {
        snprintf(value, PATH_SIZE, "%s", found + strlen(key));
    }
    return found != nullptr;
}

static size_t read_number(const char *directory, const char *name, const char *key,
                          size_t otherwise) {
    char value[PATH_SIZE];
    if (!read_value(directory, name, key, value)) {
        return otherwise;
    }
    char *end = nullptr;
    const size_t number = strtoull(value, &end, 10);
    return end == value ? otherwise : number; // no limit is written "max"
}

static size_t within_cgroups(const cgroup_version *version, size_t available) {
    char group[PATH_SIZE];
    if (!read_value("/proc/self", "cgroup", version->marker, group)) {
        return available;
    }
    // A batch system sets the limit on the job, some levels above the process.
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        char directory[2 * PATH_SIZE];
        snprintf(directory, sizeof directory, "%s%s", version->mount, group);
        const size_t limit = read_number(directory, version->limit, "", SIZE_MAX);
        const size_t usage = read_number(directory, version->usage, "", 0);
        const size_t cache = read_number(directory, "memory.stat", version->cache[0], 0) +
                             read_number(directory, "memory.stat", version->cache[1], 0);
        const size_t used = usage > cache ? usage - cache : 0;
        const size_t left = limit > used ? limit - used : 0;
        available = left < available ? left : available;
    }
    return available;
}

size_t nearcell_available_memory() {
    const size_t physical = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t available = 1024 * read_number("/proc", "meminfo", "MemAvailable:", physical / 1024);
    for (size_t v = 0; v < sizeof versions / sizeof *versions; v++) {
        available = within_cgroups(&versions[v], available);
    }
    return available;
}
