// The folder of a run's results. Only files that show themselves to be ours are replaced.
#ifndef NCELL_IO_RESULTS_FOLDER_H
#define NCELL_IO_RESULTS_FOLDER_H

#include "io/checkpoint/checkpoint.h"

#include <dirent.h>
#include <limits.h>

#define NCELL_SERIES_NAME "frames.pvd"
#define NCELL_GRID_NAME "grid.vti"
#define NCELL_REPORT_NAME "report.html"
#define NCELL_PROBES_NAME "probes.csv"
#define NCELL_ENERGY_NAME "energy.csv"
#define NCELL_CHECKPOINT_NAME "checkpoint.nearcell"
#define NCELL_FRAME_NAME "frame_%04lld.vtp"
// A team's frame is a list of pieces, one from each rank.
#define NCELL_LIST_NAME "frame_%04lld.pvtp"
#define NCELL_PIECE_NAME "frame_%04lld_rank%lld.vtp"

typedef struct ncell_path {
    char text[PATH_MAX + 1]; // one that was cut short is too long to open
} ncell_path;

ncell_path ncell_path_in(const char *folder, const char *name);

typedef struct ncell_folder {
    const char *path;
    DIR *listing; // holds the lock
    bool made;
} ncell_folder;

// Makes the folder if need be, and locks it against other runs.
nearcell_status ncell_open_folder(ncell_folder *folder, nearcell_error *error);
// One that was made for nothing is removed again.
void ncell_close_folder(const ncell_folder *folder);

// The frames that a run will write. It keeps those before `first`, if it is resumed.
typedef struct ncell_demand {
    bool resumed;
    int64_t first, end;
    double bytes;
} ncell_demand;

// Refuses if another's file is in the way, or the bytes will not fit.
nearcell_status ncell_check_folder(const ncell_folder *folder, ncell_demand demand,
                                   nearcell_error *error);
// Removes what an earlier run left, and this one does not keep.
nearcell_status ncell_clear_folder(const ncell_folder *folder, ncell_demand demand,
                                   nearcell_error *error);

// A table has no room for a signature, so the series vouches for it, with a comment that holds a
// checksum of its header.
typedef struct ncell_voucher {
    char text[80];
} ncell_voucher;

ncell_voucher ncell_vouch_for(const char *table, const char *header);

// A file that grows by records, and is whole after each: journal.c
typedef struct ncell_journal {
    ncell_path path;
    const char *footer; // stays at the end
    int descriptor;
    ncell_prefix written; // without the footer
} ncell_journal;

static inline ncell_journal ncell_journal_at(ncell_path path, const char *footer) {
    return (ncell_journal){path, footer, .descriptor = -1};
}

// Replaces the file.
nearcell_status ncell_start_journal(ncell_journal *journal, const char *header,
                                    nearcell_error *error);

// Changes nothing, and refuses a file that does not begin as `prefix` says.
nearcell_status ncell_reopen_journal(ncell_journal *journal, ncell_prefix prefix,
                                     nearcell_error *error);

// Drops what follows the records that it knows of.
nearcell_status ncell_trim_journal(const ncell_journal *journal, nearcell_error *error);

// The record must have room for the footer after it.
nearcell_status ncell_append(ncell_journal *journal, char *record, size_t size,
                             nearcell_error *error);

// Harmless on one that is all zeros.
void ncell_close_journal(ncell_journal *journal);

#endif
