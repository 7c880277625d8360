// The folder of a run's results. Only files that show themselves to be ours are replaced.
#ifndef NCELL_IO_RESULTS_FOLDER_H
#define NCELL_IO_RESULTS_FOLDER_H

#include "io/output.h"

#include <limits.h>

#define NCELL_SERIES_NAME "frames.pvd"
#define NCELL_GRID_NAME "grid.vti"
#define NCELL_REPORT_NAME "report.html"
#define NCELL_PROBES_NAME "probes.csv"
#define NCELL_ENERGY_NAME "energy.csv"
#define NCELL_FRAME_NAME "frame_%04lld.vtp"

typedef struct ncell_path {
    char text[PATH_MAX + 1]; // one that was cut short is too long to open
} ncell_path;

ncell_path ncell_path_in(const char *folder, const char *name);

// Makes the folder if need be, and clears it of an earlier run. It refuses, and changes nothing, if
// another's file is in the way or `bytes` will not fit.
nearcell_status ncell_prepare_folder(const char *folder, int64_t frames, double bytes,
                                     nearcell_error *error);

// A table has no room for a signature, so the series vouches for it, with a comment that holds a
// checksum of its header.
typedef struct ncell_voucher {
    char text[80];
} ncell_voucher;

ncell_voucher ncell_vouch_for(const char *folder, const char *table);

// A file that grows by records, and is whole after each: journal.c
typedef struct ncell_journal {
    ncell_path path;
    const char *footer; // stays at the end
    int descriptor;
    int64_t length; // without the footer
} ncell_journal;

// `header` is written through ncell_write_file, and must end with the footer.
nearcell_status ncell_open_journal(ncell_journal *journal, ncell_path path, const char *footer,
                                   ncell_writer *header, const void *context,
                                   nearcell_error *error);

// The record must have room for the footer after it.
nearcell_status ncell_append(ncell_journal *journal, char *record, size_t size,
                             nearcell_error *error);

// Harmless on one that is all zeros.
void ncell_close_journal(ncell_journal *journal);

#endif
