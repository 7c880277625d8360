// The parts that record a run.
#ifndef NCELL_IO_RESULTS_RESULTS_H
#define NCELL_IO_RESULTS_RESULTS_H

#include "base/team.h"
#include "io/results/folder.h"
#include "io/vtp.h"
#include "nearcell/grid.h"

#include <math.h>

typedef struct ncell_recording {
    const nearcell_case *heat_case;
    const nearcell_heat *heat;
    const nearcell_heat_state *state;
    const char *folder;
    nearcell_error *error;
} ncell_recording;

// In a team, the first rank keeps the folder, the tables and the report.
static inline bool ncell_leads(const ncell_recording *recording) {
    return ncell_rank(recording->state->team) == 0;
}

// Of a boundary, or of a source if the index is past them. It is never NULL.
const char *ncell_exchange_name(const nearcell_heat_model *model, int index);
static inline const char *ncell_name_of(nearcell_label label) {
    return label.name ? label.name : "unnamed";
}

static inline bool ncell_can_melt(const nearcell_heat_model *model) {
    bool melts = false;
    for (int k = 0; k < model->material_count; k++) {
        melts |= model->materials[k].latent_heat > 0;
    }
    return melts;
}

// Frames for ParaView: frames.c

typedef struct ncell_frames {
    const ncell_recording *recording;
    nearcell_grid grid;
    ncell_vtp vtp;
    ncell_journal series;
    int64_t count;
    int64_t synced; // of the grid and then the frames
} ncell_frames;

// Writes nothing, but readies the first frame, whose size can then be had.
nearcell_status ncell_plan_frames(const ncell_recording *recording, ncell_frames *frames);
nearcell_status ncell_start_frames(ncell_frames *frames, const ncell_voucher vouchers[2]);
nearcell_status ncell_add_frame(ncell_frames *frames);
// Waits until the frames so far are on the disk.
nearcell_status ncell_sync_frames(ncell_frames *frames);

// probes.csv and energy.csv: tables.c

// A row has these columns, the watts of the exchanges, the molten volume if anything can melt, and
// then the probes.
enum { NCELL_TIME, NCELL_STORED, NCELL_SUPPLIED, NCELL_IMBALANCE, NCELL_WATTS };

typedef struct ncell_tables {
    const ncell_recording *recording;
    ncell_journal probes, energy;
    char *headers[2], *line;
    int exchanges, first_probe, width; // of a row
    double first_stored, last_time;
    // For the report's charts: every `stride`-th row, and then the latest.
    double *history;
    int kept;
    int64_t count, stride;
} ncell_tables;

// Writes nothing.
nearcell_status ncell_plan_tables(const ncell_recording *recording, ncell_tables *tables,
                                  ncell_voucher vouchers[2]);
nearcell_status ncell_start_tables(ncell_tables *tables);
// Reads the history back from journals that were reopened.
nearcell_status ncell_replay_tables(ncell_tables *tables);
nearcell_status ncell_add_row(ncell_tables *tables);
void ncell_finish_tables(ncell_tables *tables);

// Pictures of the temperature: slice.c, view.c and picture.c

constexpr int NCELL_MOST_PIXELS = 600; // on a side

// Pixels are small, as every rank draws the whole picture however few particles it has.
typedef struct ncell_pixel {
    float distance; // to its particle, or infinite: squared in a slice, and the depth in a view
    uint16_t level; // of temperature, from the model's coldest to its hottest
    uint8_t light;  // in percent
    bool molten;    // at least half
} ncell_pixel;

typedef struct ncell_picture {
    int size[2];
    double coldest, span; // of the levels
    ncell_pixel *pixels;  // from the bottom row up
    unsigned char *png;
    size_t png_size;
} ncell_picture;

// Gives a picture of this size its pixels, all clear.
nearcell_status ncell_blank_picture(const ncell_recording *recording, ncell_picture *picture);

// NaN where there is no particle.
static inline double ncell_temperature_at(const ncell_picture *picture, int pixel) {
    const ncell_pixel p = picture->pixels[pixel];
    return isinf(p.distance) ? NAN
                             : picture->coldest + p.level / (double)UINT16_MAX * picture->span;
}

// Meets, and gives each pixel the nearest particle of all ranks'.
nearcell_status ncell_merge_pictures(const ncell_recording *recording,
                                     const ncell_picture *picture);

// Makes its PNG, with the colours running from `low` to `high`.
nearcell_status ncell_develop_picture(ncell_picture *picture, double low, double high,
                                      nearcell_error *error);

typedef struct ncell_slice {
    int axes[2];  // to the right, and upward
    double level; // on the third axis
    ncell_picture picture;
} ncell_slice;

typedef struct ncell_particle {
    double position[3], temperature, liquid;
    double width; // of the room that it stands for
} ncell_particle;

// Shows the particle in that pixel, unless a nearer one is there.
void ncell_show(const ncell_picture *picture, ncell_pixel *pixel, const ncell_particle *particle,
                float distance);

typedef void ncell_painter(void *context, const ncell_particle *particle);
void ncell_for_particles(const ncell_recording *recording, ncell_painter *paint, void *context);

// The surface of a 3D model, from above the corner that is nearest to `focus`.
typedef struct ncell_view {
    int sides[3]; // of that corner: 1 or -1 on each axis
    ncell_picture picture;
} ncell_view;

nearcell_status ncell_draw_view(const ncell_recording *recording, const double focus[3],
                                ncell_view *view);

typedef struct ncell_snapshot {
    double time, coldest, hottest; // the ends of the colour scale
    double molten;
    int count;
    ncell_slice slices[3];
    ncell_view view; // only in 3D
} ncell_snapshot;

// Only the first rank keeps it, as PNGs; a 1D slice keeps its pixels too.
nearcell_status ncell_take_snapshot(const ncell_recording *recording, ncell_snapshot *snapshot);
void ncell_free_snapshot(ncell_snapshot *snapshot);

// The report: report.c

constexpr int NCELL_SNAPSHOTS = 2;

// Snapshots that were not taken are all zeros.
nearcell_status ncell_write_report(const ncell_recording *recording, const ncell_tables *tables,
                                   const ncell_snapshot snapshots[NCELL_SNAPSHOTS]);

#endif
