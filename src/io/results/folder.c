// Tells our files from others, and clears away an earlier run.
#include "io/results/folder.h"
#include "base/status.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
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

static nearcell_status make_folder(ncell_folder *folder, nearcell_error *error) {
    ncell_path path = ncell_path_in(folder->path, "");
    for (char *slash = strchr(path.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        folder->made = !mkdir(path.text, 0777);
        if (!folder->made && errno != EEXIST) {
            return ncell_cannot("make the folder", path.text, errno, error);
        }
        *slash = '/';
    }
    return access(path.text, W_OK) ? ncell_cannot("write", folder->path, errno, error)
                                   : NEARCELL_OK;
}

// The lock ends with the process, however that ends. A file system without locks goes without.
nearcell_status ncell_open_folder(ncell_folder *folder, nearcell_error *error) {
    NCELL_TRY(make_folder(folder, error));
    folder->listing = opendir(folder->path);
    if (!folder->listing) {
        return ncell_cannot("read", folder->path, errno, error);
    }
    if (flock(dirfd(folder->listing), LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
        folder->made = false;
        return NCELL_FAIL(error, NEARCELL_FILE_ERROR,
                          "%.400s is in use by another run; let that end, or choose another folder",
                          folder->path);
    }
    ncell_sweep_beside(ncell_path_in(folder->path, "").text);
    return NEARCELL_OK;
}

void ncell_close_folder(const ncell_folder *folder) {
    if (folder->made) {
        rmdir(folder->path);
    }
    if (folder->listing) {
        closedir(folder->listing);
    }
}

constexpr int OPENING = 399;

typedef struct opening {
    int64_t size; // of the file; -1 if it is not a plain one
    char text[OPENING + 1];
} opening;

static opening read_opening(const char *folder, const char *name) {
    opening o = {-1, ""};
    struct stat status;
    const int descriptor =
        open(ncell_path_in(folder, name).text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0) {
        const bool plain = !fstat(descriptor, &status) && S_ISREG(status.st_mode) &&
                           read(descriptor, o.text, OPENING) >= 0;
        o.size = plain ? status.st_size : -1;
        close(descriptor);
    }
    return o;
}

ncell_voucher ncell_vouch_for(const char *table, const char *header) {
    const size_t line = strcspn(header, "\n");
    ncell_voucher voucher;
    snprintf(voucher.text, sizeof voucher.text, "<!-- %s %08lx -->\n", table,
             crc32_z(0, (const Bytef *)header, line < OPENING ? line : OPENING));
    return voucher;
}

// Its number, or -1 if this is not just what a frame is called.
static int64_t frame_number(const char *name) {
    char *end = nullptr;
    const long long number = strtoll(name + strcspn(name, "0123456789"), &end, 10);
    char proper[3][60];
    snprintf(proper[0], sizeof *proper, NCELL_FRAME_NAME, number);
    snprintf(proper[1], sizeof *proper, NCELL_LIST_NAME, number);
    snprintf(proper[2], sizeof *proper, NCELL_PIECE_NAME, number,
             strtoll(end + strcspn(end, "0123456789"), nullptr, 10));
    return !strcmp(name, proper[0]) || !strcmp(name, proper[1]) || !strcmp(name, proper[2]) ? number
                                                                                            : -1;
}

static bool is_table(const char *name) {
    return !strcmp(name, NCELL_PROBES_NAME) || !strcmp(name, NCELL_ENERGY_NAME);
}

static bool has_fixed_name(const char *name) {
    return is_table(name) || !strcmp(name, NCELL_SERIES_NAME) || !strcmp(name, NCELL_GRID_NAME) ||
           !strcmp(name, NCELL_REPORT_NAME) || !strcmp(name, NCELL_CHECKPOINT_NAME);
}

static int64_t size_if_ours(const char *folder, const char *name) {
    if (!has_fixed_name(name) && frame_number(name) < 0) {
        return -1;
    }
    const opening o = read_opening(folder, name);
    const bool ours = is_table(name) ? strstr(read_opening(folder, NCELL_SERIES_NAME).text,
                                              ncell_vouch_for(name, o.text).text) != nullptr
                                     : strstr(o.text, NCELL_SIGNATURE) != nullptr;
    // A checkpoint goes by its name, so that a restart can replace a damaged one.
    return ours || !strcmp(name, NCELL_CHECKPOINT_NAME) ? o.size : -1;
}

// Even a new run keeps the series, to vouch for the tables, until it replaces it.
static bool is_kept(const char *name, ncell_demand demand) {
    const int64_t frame = frame_number(name);
    return frame >= 0       ? frame < demand.first
           : demand.resumed ? strcmp(name, NCELL_REPORT_NAME) != 0
                            : !strcmp(name, NCELL_SERIES_NAME);
}

nearcell_status ncell_check_folder(const ncell_folder *folder, ncell_demand demand,
                                   nearcell_error *error) {
    DIR *listing = folder->listing;
    struct statvfs disk;
    double room = fstatvfs(dirfd(listing), &disk) || !disk.f_blocks
                      ? demand.bytes
                      : (double)disk.f_bavail * (double)disk.f_frsize;
    rewinddir(listing);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        const int64_t size = size_if_ours(folder->path, entry->d_name);
        const int64_t frame = frame_number(entry->d_name);
        if (size < 0 && (has_fixed_name(entry->d_name) || (frame >= 0 && frame < demand.end))) {
            return NCELL_FAIL(error, NEARCELL_FILE_ERROR,
                              "%.400s is in the way, and is not from an earlier run; move it, or "
                              "choose another folder",
                              ncell_path_in(folder->path, entry->d_name).text);
        }
        room += size > 0 && !is_kept(entry->d_name, demand) ? (double)size : 0;
    }
    return demand.bytes <= room
               ? NEARCELL_OK
               : NCELL_FAIL(error, NEARCELL_FILE_ERROR,
                            "%.400s: %lld frames need %.3g GB, and the disk has %.3g GB free; %s",
                            folder->path, (long long)(demand.end - demand.first),
                            demand.bytes / 1e9, room / 1e9,
                            demand.resumed ? "make room, and resume again"
                                           : "ask for fewer with `output: {every: ...}`");
}

static nearcell_status clear_file(const ncell_folder *folder, const char *name, ncell_demand demand,
                                  nearcell_error *error) {
    const ncell_path path = ncell_path_in(folder->path, name);
    return !is_kept(name, demand) && size_if_ours(folder->path, name) >= 0 && unlink(path.text)
               ? ncell_cannot("replace", path.text, errno, error)
               : NEARCELL_OK;
}

// The checkpoint goes first, so that a kill cannot leave it without the files that it counts on.
nearcell_status ncell_clear_folder(const ncell_folder *folder, ncell_demand demand,
                                   nearcell_error *error) {
    DIR *listing = folder->listing;
    NCELL_TRY(clear_file(folder, NCELL_CHECKPOINT_NAME, demand, error));
    rewinddir(listing);
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        NCELL_TRY(clear_file(folder, entry->d_name, demand, error));
    }
    return NEARCELL_OK;
}
