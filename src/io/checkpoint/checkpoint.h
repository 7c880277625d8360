// What a checkpoint holds. docs/checkpoints.md defines the file, which later releases must open.
#ifndef NCELL_IO_CHECKPOINT_CHECKPOINT_H
#define NCELL_IO_CHECKPOINT_CHECKPOINT_H

#include "base/team.h"
#include "io/output.h"

// Ends a public call, with the same status on all ranks.
static inline nearcell_status ncell_conclude_run(const nearcell_heat *heat, nearcell_status status,
                                                 nearcell_error *error) {
    return ncell_agree_at(heat ? nearcell_heat_now(heat)->team : nullptr, NCELL_IN_RUN, status,
                          error);
}

// Telling one model from another: fingerprint.c

// A sum over numbers that barely moves if only their last bits do.
typedef struct ncell_digest {
    uint64_t sum, count;
} ncell_digest;

void ncell_digest_number(ncell_digest *digest, double number);
bool ncell_digests_agree(uint64_t a, uint64_t b);

constexpr int NCELL_MODEL_PARTS = 7;
constexpr int NCELL_TRAITS = 3;

typedef struct ncell_fingerprint {
    double length;                     // the unit for positions
    double horizon, coldest, hottest;  // the ranges over which functions are sampled
    uint64_t parts[NCELL_MODEL_PARTS]; // with no model, only the first: the particles
    uint64_t release;                  // that measured the traits
    double traits[NCELL_TRAITS];       // what the solver makes of the enthalpy
} ncell_fingerprint;

// `model` may be NULL, here and below. All ranks take these steps together, once they have met.
ncell_fingerprint ncell_take_fingerprint(const nearcell_heat *heat,
                                         const nearcell_heat_model *model, double horizon);

// Stands in for the parts where there is no model, once the solver has the checkpoint's state.
// Names what differs, or returns NULL.
const char *ncell_find_other_trait(const ncell_fingerprint *fingerprint, const nearcell_heat *heat);

// The file: format.c

// A solver's state at one time.
typedef struct ncell_moment {
    nearcell_heat_clock clock;
    double *enthalpy; // of this rank's particles
} ncell_moment;

// The part of a growing file that was there at the time.
typedef struct ncell_prefix {
    int64_t length;
    uint64_t checksum;
} ncell_prefix;

constexpr int NCELL_WORDED_SECTIONS = 6;
constexpr int NCELL_JOURNALS = 3;

// How far a run has come with its results.
typedef struct ncell_bookmark {
    int64_t steady, heat_flux;
    double end, frame_every, row_every;
    uint64_t probes, wording[NCELL_WORDED_SECTIONS];
    int64_t finished, frames;
    ncell_prefix journals[NCELL_JOURNALS];
} ncell_bookmark;

typedef struct ncell_checkpoint {
    int64_t particle_count;
    ncell_fingerprint fingerprint;
    int64_t has_bookmark;
    ncell_bookmark bookmark;
    int64_t moment_count;    // 1, or 2 once a run has passed the report's first picture
    ncell_moment moments[2]; // the present, and that one
} ncell_checkpoint;

// The file is the same for any number of ranks. These two meet.
nearcell_status ncell_write_checkpoint(const char *path, const nearcell_heat *heat,
                                       const ncell_checkpoint *checkpoint, bool durable,
                                       nearcell_error *error);
// The checkpoint must start as zeros, and be freed even if this fails. If it has another number of
// particles than `heat`, their enthalpy is not read.
nearcell_status ncell_read_checkpoint(const char *path, const nearcell_heat *heat,
                                      ncell_checkpoint *checkpoint, nearcell_error *error);
void ncell_free_checkpoint(ncell_checkpoint *checkpoint);

static inline int64_t ncell_particle_number(const nearcell_heat *heat, int64_t own) {
    int64_t number = INT64_MAX; // past the last
    nearcell_heat_read(heat, NEARCELL_NUMBER, own, 1, &number, nullptr);
    return number;
}

// Between a solver and a checkpoint: save.c

// Allocates the moment's array if it has none. Release that with free().
nearcell_status ncell_capture(const nearcell_heat *heat, ncell_moment *moment,
                              nearcell_error *error);

// Adds the solver's present to `checkpoint`, and writes it.
nearcell_status ncell_save(const nearcell_heat *heat, const nearcell_heat_model *model,
                           ncell_checkpoint checkpoint, const char *path, bool durable,
                           nearcell_error *error);

// Names the first part in which the model differs, or returns NULL.
const char *ncell_find_difference(const ncell_checkpoint *checkpoint, const nearcell_heat *heat,
                                  const nearcell_heat_model *model);

nearcell_status ncell_restore(nearcell_heat *heat, const ncell_moment *moment, const char *path,
                              nearcell_error *error);

#endif
