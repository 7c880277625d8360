// A run in progress.
#ifndef NCELL_IO_RESULTS_RUN_H
#define NCELL_IO_RESULTS_RUN_H

#include "io/results/results.h"

typedef struct ncell_run {
    ncell_recording recording;
    nearcell_heat *heat;
    ncell_folder folder;
    ncell_frames frames;
    ncell_tables tables;
    ncell_snapshot snapshots[NCELL_SNAPSHOTS];
    ncell_moment early; // of the first snapshot, which a resumed run draws again
    bool resumed;
    bool has_checkpoint;
} ncell_run;

// Checkpoints of a run: resume.c

// Looks at the folder's checkpoint, and changes no file. If the run is to go on from it, this
// brings the solver, the tables and the frames to where they were.
nearcell_status ncell_take_over(ncell_run *run);

// Drops what the journals gained after the checkpoint.
nearcell_status ncell_trim_journals(ncell_run *run);

nearcell_status ncell_checkpoint_run(ncell_run *run, bool finished);

#endif
