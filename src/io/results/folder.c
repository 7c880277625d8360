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
#include <zlib.h>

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

typedef struct opening {
    int64_t size; // of the file; -1 if it is not a plain one
    char text[400];
} opening;

static opening read_opening(const char *folder, const char *name) {
    opening o = {-1, ""};
    struct stat status;
    const int descriptor =
        open(ncell_path_in(folder, name).text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0) {
        const bool plain = !fstat(descriptor, &status) && S_ISREG(status.st_mode) &&
                           read(descriptor, o.text, sizeof o.text - 1) > 0;
        o.size = plain ? status.st_size : -1;
        close(descriptor);
    }
    return o;
}

ncell_voucher ncell_vouch_for(const char *folder, const char *table) {
    const opening o = read_opening(folder, table);
    ncell_voucher voucher;
    snprintf(voucher.text, sizeof voucher.text, "<!-- %s %08lx -->\n", table,
             crc32(0, (const Bytef *)o.text, (uInt)strcspn(o.text, "\n")));
    return voucher;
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

static int64_t size_if_ours(const char *folder, const char *name) {
    if (!has_fixed_name(name) && frame_number(name) < 0) {
        return -1;
    }
    const opening o = read_opening(folder, name);
    const bool ours = is_table(name) ? strstr(read_opening(folder, NCELL_SERIES_NAME).text,
                                              ncell_vouch_for(folder, name).text) != NULL
                                     : strstr(o.text, NCELL_SIGNATURE) != NULL;
    return ours ? o.size : -1;
}

static nearcell_status check_folder(DIR *listing, const char *folder, int64_t frames, double bytes,
                                    nearcell_error *error) {
    struct statvfs disk;
    double room = fstatvfs(dirfd(listing), &disk) || !disk.f_blocks
                      ? bytes
                      : (double)disk.f_bavail * (double)disk.f_frsize;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const int64_t size = size_if_ours(folder, entry->d_name);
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
            size_if_ours(folder, entry->d_name) >= 0 &&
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
