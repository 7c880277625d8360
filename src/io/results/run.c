// Advances a solver from one output time to the next, and records it.
#include "io/results/results.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

typedef struct run {
    ncell_recording recording;
    nearcell_heat *heat;
    const nearcell_progress *progress;
    double from, to; // the stretch of time in hand
    ncell_frames frames;
    ncell_tables tables;
    ncell_snapshot snapshots[NCELL_SNAPSHOTS];
} run;

static bool report_progress(void *context, double fraction) {
    const run *r = context;
    const double time = r->from + fraction * (r->to - r->from);
    return ncell_report(r->progress, time / r->recording.heat_case->end) == NEARCELL_OK;
}

// How many intervals it takes to reach the end; the last may be short.
static int64_t intervals(const nearcell_case *c, double every) {
    return (int64_t)fmax(ceil(c->end / every - 1e-6), 1);
}

// Three tenths is 0.3, and not 0.30000000000000004.
static double time_of(const nearcell_case *c, double every, int64_t number) {
    char text[32];
    snprintf(text, sizeof text, "%.14g", (double)number * every);
    return number >= intervals(c, every) ? c->end : strtod(text, NULL);
}

static nearcell_status march(run *r) {
    const nearcell_case *c = r->recording.heat_case;
    const nearcell_progress progress = {report_progress, r};
    for (int64_t rows = 0; r->to < c->end;) {
        const double frame_time = time_of(c, c->frame_every, r->frames.count);
        const double row_time = time_of(c, c->row_every, rows);
        const double slack = 1e-12 * frame_time;
        r->to = row_time < frame_time - slack ? row_time : frame_time;
        rows += row_time <= frame_time + slack;
        NCELL_TRY(nearcell_heat_advance(r->heat, r->to, &progress, r->recording.error));
        r->from = r->to;
        NCELL_TRY(ncell_add_row(&r->tables));
        NCELL_TRY(r->to == frame_time ? ncell_add_frame(&r->frames, &progress) : NEARCELL_OK);
        if (!r->snapshots[0].count && r->to >= 0.0999 * c->end && r->to < c->end) {
            NCELL_TRY(ncell_take_snapshot(&r->recording, &r->snapshots[0]));
        }
    }
    return NEARCELL_OK;
}

static nearcell_status record(run *r) {
    const ncell_recording *recording = &r->recording;
    const int64_t frames = intervals(recording->heat_case, recording->heat_case->frame_every) + 1;
    NCELL_TRY(ncell_plan_frames(recording, &r->frames));
    NCELL_TRY(ncell_prepare_folder(recording->folder, frames,
                                   (double)frames * ncell_vtp_bytes(&r->frames.vtp),
                                   recording->error));
    NCELL_TRY(ncell_start_frames(&r->frames));
    NCELL_TRY(ncell_start_tables(recording, &r->tables));
    for (int k = 0; k < 2; k++) {
        char record[2 * sizeof(ncell_voucher)];
        const char *end = stpcpy(
            record,
            ncell_vouch_for(recording->folder, k ? NCELL_ENERGY_NAME : NCELL_PROBES_NAME).text);
        NCELL_TRY(
            ncell_append(&r->frames.series, record, (size_t)(end - record), recording->error));
    }
    const nearcell_status status = march(r);
    if (status == NEARCELL_OK || status == NEARCELL_CANCELLED) {
        NCELL_TRY(ncell_take_snapshot(recording, &r->snapshots[1]));
        NCELL_TRY(ncell_write_report(recording, &r->tables, r->snapshots));
    }
    return status;
}

nearcell_status nearcell_case_run(const nearcell_case *heat_case, nearcell_heat *heat,
                                  const char *directory, const nearcell_progress *progress,
                                  nearcell_error *error) {
    if (!heat_case || !heat || !directory || !*directory || nearcell_heat_now(heat)->time != 0) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "a run needs a case, a solver at time 0 and a directory");
    }
    const double end = heat_case->end;
    if (!(end > 0 && heat_case->frame_every > 1e-9 * end && heat_case->row_every > 1e-9 * end &&
          isfinite(end))) {
        return NCELL_FAIL(
            error, NEARCELL_BAD_ARGUMENT,
            "end must be positive, and frame_every and row_every over a billionth of it");
    }
    // The files have decimal points, whatever the program's locale.
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const locale_t before = uselocale(plain);
    run r = {
        {heat_case, heat, nearcell_heat_now(heat), directory, error}, heat, .progress = progress};
    const nearcell_status status = record(&r);
    ncell_close_journal(&r.frames.series);
    ncell_free_vtp(&r.frames.vtp);
    ncell_finish_tables(&r.tables);
    for (int k = 0; k < NCELL_SNAPSHOTS; k++) {
        ncell_free_snapshot(&r.snapshots[k]);
    }
    uselocale(before);
    if (plain) {
        freelocale(plain);
    }
    return status;
}
