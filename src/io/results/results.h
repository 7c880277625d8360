// The parts that record a run.
#ifndef NCELL_IO_RESULTS_RESULTS_H
#define NCELL_IO_RESULTS_RESULTS_H

#include "base/status.h"
#include "io/results/folder.h"
#include "io/vtp.h"
#include "nearcell/grid.h"

typedef struct ncell_recording {
    const nearcell_case *heat_case;
    const nearcell_heat *heat;
    const nearcell_heat_state *state;
    const char *folder;
    nearcell_error *error;
} ncell_recording;

// Of a boundary, or of a source if the index is past them. It is never NULL.
const char *ncell_exchange_name(const nearcell_heat_model *model, int index);
static inline const char *ncell_name_of(nearcell_label label) {
    return label.name ? label.name : "unnamed";
}

// Frames for ParaView: frames.c

typedef struct ncell_frames {
    const ncell_recording *recording;
    nearcell_grid grid;
    ncell_vtp vtp;
    ncell_journal series;
    int64_t count;
} ncell_frames;

// Writes nothing, but readies the first frame, whose size can then be had.
nearcell_status ncell_plan_frames(const ncell_recording *recording, ncell_frames *frames);
nearcell_status ncell_start_frames(ncell_frames *frames);
nearcell_status ncell_add_frame(ncell_frames *frames, const nearcell_progress *progress);

// probes.csv and energy.csv: tables.c

// A row has these columns, then the watts of the exchanges, and then the probes.
enum { NCELL_TIME, NCELL_STORED, NCELL_SUPPLIED, NCELL_IMBALANCE, NCELL_WATTS };

typedef struct ncell_tables {
    const ncell_recording *recording;
    ncell_journal probes, energy;
    char *line;
    int first_probe, width; // of a row
    double first_stored;
    // For the report's charts: every `stride`-th row, and then the latest.
    double *history;
    int kept;
    int64_t count, stride;
} ncell_tables;

nearcell_status ncell_start_tables(const ncell_recording *recording, ncell_tables *tables);
nearcell_status ncell_add_row(ncell_tables *tables);
void ncell_finish_tables(ncell_tables *tables);

// Pictures of the temperature: slice.c

enum { NCELL_MOST_PIXELS = 600 }; // on a side

typedef struct ncell_slice {
    int axes[2];    // to the right, and upward
    double level;   // on the third axis
    int size[2];    // in pixels
    double *pixels; // from the bottom row up; NaN where there is no particle
} ncell_slice;

typedef struct ncell_snapshot {
    double time, coldest, hottest; // in the slices
    int count;
    ncell_slice slices[3];
} ncell_snapshot;

nearcell_status ncell_take_snapshot(const ncell_recording *recording, ncell_snapshot *snapshot);
void ncell_free_snapshot(ncell_snapshot *snapshot);

// The report: report.c

enum { NCELL_SNAPSHOTS = 2 };

// Snapshots that were not taken are all zeros.
nearcell_status ncell_write_report(const ncell_recording *recording, const ncell_tables *tables,
                                   const ncell_snapshot snapshots[NCELL_SNAPSHOTS]);

#endif
