// Tells our files from others, and clears away an earlier run.
#include "io/results/folder.h"
#include "base/status.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

ncell_path ncell_path_in(const char *folder, const char *name) {
    ncell_path path;
    snprintf(path.text, sizeof path.text, "%s%s%s", folder,
             folder[strlen(folder) - 1] == '/' ? "" : "/", name);
    return path;
}

static nearcell_status refuse(const char *path, const char *verb, nearcell_error *error) {
    return NCELL_FAIL(error, NEARCELL_FILE_ERROR, "%.400s: cannot %s: %s", path, verb,
                      strerror(errno));
}

static nearcell_status make_folder(const char *folder, nearcell_error *error) {
    ncell_path path = ncell_path_in(folder, "");
    for (char *slash = strchr(path.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        if (mkdir(path.text, 0777) && errno != EEXIST) {
            return refuse(path.text, "make the folder", error);
        }
        *slash = '/';
    }
    return access(path.text, W_OK) ? refuse(folder, "write", error) : NEARCELL_OK;
}

// The size of a plain file that has the mark near its start, or else -1.
static int64_t size_if_marked(DIR *folder, const char *name, const char *mark) {
    char start[100] = "";
    struct stat status;
    const int descriptor =
        openat(dirfd(folder), name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        return -1;
    }
    const bool plain = !fstat(descriptor, &status) && S_ISREG(status.st_mode) &&
                       read(descriptor, start, sizeof start - 1) > 0;
    close(descriptor);
    return plain && strstr(start, mark) ? status.st_size : -1;
}

// Its number, or -1 if this is not just what a frame is called.
static int64_t frame_number(const char *name) {
    const long long number = strtoll(name + strcspn(name, "0123456789"), NULL, 10);
    char proper[40];
    snprintf(proper, sizeof proper, NCELL_FRAME_NAME, number);
    return strcmp(name, proper) ? -1 : number;
}

static bool is_table(const char *name) {
    return !strcmp(name, NCELL_PROBES_NAME) || !strcmp(name, NCELL_ENERGY_NAME);
}

static bool has_fixed_name(const char *name) {
    return is_table(name) || !strcmp(name, NCELL_SERIES_NAME) || !strcmp(name, NCELL_GRID_NAME) ||
           !strcmp(name, NCELL_REPORT_NAME);
}

// A table has no room for a signature, and is vouched for by the series beside it.
static int64_t size_if_ours(DIR *folder, const char *name) {
    if (is_table(name)) {
        return size_if_ours(folder, NCELL_SERIES_NAME) < 0 ? -1
                                                           : size_if_marked(folder, name, "time");
    }
    return has_fixed_name(name) || frame_number(name) >= 0
               ? size_if_marked(folder, name, NCELL_SIGNATURE)
               : -1;
}

static nearcell_status check_folder(DIR *listing, const char *folder, int64_t frames, double bytes,
                                    nearcell_error *error) {
    struct statvfs disk;
    double room = fstatvfs(dirfd(listing), &disk) || !disk.f_blocks
                      ? bytes
                      : (double)disk.f_bavail * (double)disk.f_frsize;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const int64_t size = size_if_ours(listing, entry->d_name);
        const int64_t frame = frame_number(entry->d_name);
        if (size < 0 && (has_fixed_name(entry->d_name) || (frame >= 0 && frame < frames))) {
            return NCELL_FAIL(error, NEARCELL_FILE_ERROR,
                              "%.400s is in the way, and is not from an earlier run; move it, or "
                              "choose another folder",
                              ncell_path_in(folder, entry->d_name).text);
        }
        room += size > 0 ? (double)size : 0;
    }
    return bytes <= room ? NEARCELL_OK
                         : NCELL_FAIL(error, NEARCELL_FILE_ERROR,
                                      "%.400s: %lld frames need %.3g GB, and the disk has %.3g GB "
                                      "free; ask for fewer with `output: {every: ...}`",
                                      folder, (long long)frames, bytes / 1e9, room / 1e9);
}

// The series stays, to vouch for the tables, until the new run replaces it.
static nearcell_status clear_folder(DIR *listing, const char *folder, nearcell_error *error) {
    rewinddir(listing);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (strcmp(entry->d_name, NCELL_SERIES_NAME) != 0 &&
            size_if_ours(listing, entry->d_name) >= 0 &&
            unlinkat(dirfd(listing), entry->d_name, 0)) {
            return refuse(ncell_path_in(folder, entry->d_name).text, "replace", error);
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_prepare_folder(const char *folder, int64_t frames, double bytes,
                                     nearcell_error *error) {
    NCELL_TRY(make_folder(folder, error));
    DIR *listing = opendir(folder);
    if (!listing) {
        return refuse(folder, "read", error);
    }
    nearcell_status status = check_folder(listing, folder, frames, bytes, error);
    if (status == NEARCELL_OK) {
        status = clear_folder(listing, folder, error);
    }
    closedir(listing);
    return status;
}
