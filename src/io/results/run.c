// Advances a solver from one output time to the next, and records it.
#include "io/results/run.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

// By default checkpoints are this far apart, or farther if they would take over 1% of the time.
static const double checkpoint_seconds = 30;
static const double checkpoint_share = 0.01;

typedef struct march {
    ncell_run *run;
    const nearcell_progress *progress;
    double from, to; // the stretch of time in hand
    double fraction; // of it, as last reported; NaN before that
    double due;      // the next checkpoint, by the wall clock
    bool cancelled;  // by the caller
} march;

static double seconds_now() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// A step that is cancelled midway is lost, so a checkpoint waits for the fraction to move.
static bool report_progress(void *context, double fraction) {
    march *m = context;
    const double time = m->from + fraction * (m->to - m->from);
    const bool stepped = fraction > m->fraction;
    m->fraction = fraction;
    m->cancelled |=
        ncell_report(m->progress, time / m->run->recording.heat_case->end) != NEARCELL_OK;
    return !m->cancelled && !(stepped && seconds_now() >= m->due);
}

static void schedule_checkpoint(march *m, double cost) {
    const double every = m->run->recording.heat_case->checkpoint_every;
    m->due =
        seconds_now() + (every > 0 ? every : fmax(checkpoint_seconds, cost / checkpoint_share));
}

// How many intervals it takes to reach the end; the last may be short.
static int64_t intervals(const nearcell_case *c, double every) {
    return (int64_t)fmax(ceil(c->end / every - 1e-6), 1);
}

// Three tenths is 0.3, and not 0.30000000000000004.
static double time_of(const nearcell_case *c, double every, int64_t number) {
    char text[32];
    snprintf(text, sizeof text, "%.14g", (double)number * every);
    return number >= intervals(c, every) ? c->end : number ? strtod(text, nullptr) : 0;
}

// The first output that is still to come. It follows from the last row alone, so a resumed run
// finds the same one, even if its end has moved.
static int64_t next_output(const ncell_run *run, double every) {
    const nearcell_case *c = run->recording.heat_case;
    const double last = run->tables.last_time;
    int64_t number = (int64_t)fmax(fmin(last, c->end) / every, 0);
    while (run->tables.count && number < intervals(c, every) &&
           time_of(c, every, number) <= last * (1 + 1e-12)) {
        number++;
    }
    return number;
}

static bool is_complete(const ncell_run *run) {
    const nearcell_case *c = run->recording.heat_case;
    return run->tables.count && (c->steady || run->tables.last_time >= c->end);
}

// This cannot be cancelled, so a checkpoint never finds a row without its frame.
static nearcell_status record(ncell_run *run, bool frame) {
    const nearcell_case *c = run->recording.heat_case;
    const double time = run->recording.state->time;
    const double early = 0.0999 * c->end;
    NCELL_TRY(ncell_add_row(&run->tables));
    NCELL_TRY(frame ? ncell_add_frame(&run->frames) : NEARCELL_OK);
    if (!c->steady && run->snapshots[0].time < early && time >= early && time < c->end) {
        ncell_free_snapshot(&run->snapshots[0]);
        NCELL_TRY(ncell_take_snapshot(&run->recording, &run->snapshots[0]));
        NCELL_TRY(ncell_capture(run->heat, &run->early, run->recording.error));
    }
    return NEARCELL_OK;
}

// Goes to the next output and records it, unless the progress callback stops it on the way.
static nearcell_status go_on(march *m) {
    ncell_run *run = m->run;
    const nearcell_case *c = run->recording.heat_case;
    const double frame_time = time_of(c, c->frame_every, next_output(run, c->frame_every));
    const double row_time = time_of(c, c->row_every, next_output(run, c->row_every));
    const bool frame = row_time >= frame_time * (1 - 1e-12);
    m->from = run->recording.state->time;
    m->to = fmax(frame ? frame_time : row_time, m->from);
    m->fraction = NAN;
    const nearcell_status status = nearcell_heat_advance(
        run->heat, m->to, &(nearcell_progress){report_progress, m}, run->recording.error);
    return status == NEARCELL_OK          ? record(run, frame)
           : status == NEARCELL_CANCELLED ? NEARCELL_OK
                                          : status;
}

static nearcell_status march_to_end(ncell_run *run, const nearcell_progress *progress) {
    const double end = run->recording.heat_case->end;
    march m = {run, progress};
    schedule_checkpoint(&m, 0);
    m.cancelled = ncell_report(progress, run->recording.state->time / end) != NEARCELL_OK;
    NCELL_TRY(run->tables.count ? NEARCELL_OK : record(run, true));
    while (!is_complete(run)) {
        const double now = seconds_now();
        // A signal, or the clock, may have reached just one rank.
        double news[2] = {m.cancelled, now >= m.due};
        NCELL_TRY(ncell_meet_and_most(run->recording.state->team, news, 2, run->recording.error));
        m.cancelled = news[0] > 0;
        if (m.cancelled || news[1] > 0) {
            NCELL_TRY(ncell_checkpoint_run(run, false));
            schedule_checkpoint(&m, seconds_now() - now);
        }
        if (m.cancelled) {
            return ncell_explain(NEARCELL_CANCELLED, 0, run->recording.error);
        }
        NCELL_TRY(go_on(&m));
    }
    return NEARCELL_OK;
}

static ncell_demand demand_of(const ncell_run *run) {
    const nearcell_case *c = run->recording.heat_case;
    const int64_t frames =
        is_complete(run) ? 0
        : c->steady      ? 1
                         : intervals(c, c->frame_every) + 1 - next_output(run, c->frame_every);
    double bytes = (double)frames * ncell_vtp_bytes(&run->frames.vtp);
    ncell_sum_over(run->recording.state->team, &bytes, 1);
    return (ncell_demand){run->resumed, run->frames.count, run->frames.count + frames, bytes};
}

static nearcell_status start_files(ncell_run *run, ncell_demand demand,
                                   const ncell_voucher vouchers[2]) {
    NCELL_TRY(run->resumed ? ncell_trim_journals(run) : NEARCELL_OK);
    NCELL_TRY(ncell_clear_folder(&run->folder, demand, run->recording.error));
    NCELL_TRY(run->resumed ? NEARCELL_OK : ncell_start_frames(&run->frames, vouchers));
    return run->resumed ? NEARCELL_OK : ncell_start_tables(&run->tables);
}

// Whatever can be refused is refused before an earlier run's files are touched.
static nearcell_status prepare(ncell_run *run, const nearcell_progress *progress) {
    const ncell_recording *recording = &run->recording;
    const bool leads = ncell_leads(recording);
    ncell_voucher vouchers[2];
    NCELL_TRY(ncell_plan_frames(recording, &run->frames));
    NCELL_TRY(ncell_plan_tables(recording, &run->tables, vouchers));
    NCELL_TRY(leads ? ncell_open_folder(&run->folder, recording->error) : NEARCELL_OK);
    NCELL_TRY(ncell_take_over(run));
    NCELL_TRY(ncell_meet(recording->state->team, recording->error));
    const ncell_demand demand = demand_of(run);
    NCELL_TRY(leads ? ncell_check_folder(&run->folder, demand, recording->error) : NEARCELL_OK);
    if (recording->heat_case->steady && !is_complete(run)) {
        NCELL_TRY(nearcell_heat_steady(run->heat, progress, recording->error));
    }
    return leads ? start_files(run, demand, vouchers) : NEARCELL_OK;
}

static nearcell_status carry_out(ncell_run *run, const nearcell_progress *progress) {
    NCELL_TRY(prepare(run, progress));
    const nearcell_status status = is_complete(run)                   ? NEARCELL_OK
                                   : run->recording.heat_case->steady ? record(run, true)
                                                                      : march_to_end(run, progress);
    if (status == NEARCELL_OK || status == NEARCELL_CANCELLED) {
        NCELL_TRY(ncell_take_snapshot(&run->recording, &run->snapshots[1]));
        NCELL_TRY(ncell_leads(&run->recording)
                      ? ncell_write_report(&run->recording, &run->tables, run->snapshots)
                      : NEARCELL_OK);
    }
    return status == NEARCELL_OK ? ncell_checkpoint_run(run, true) : status;
}

static void release(ncell_run *run) {
    ncell_close_journal(&run->frames.series);
    ncell_free_vtp(&run->frames.vtp);
    ncell_finish_tables(&run->tables);
    for (int k = 0; k < NCELL_SNAPSHOTS; k++) {
        ncell_free_snapshot(&run->snapshots[k]);
    }
    free(run->early.enthalpy);
    ncell_close_folder(&run->folder);
}

static nearcell_status check_alike(const nearcell_case *c, const nearcell_team *team,
                                   nearcell_error *error) {
    const ncell_trait traits[] = {{"time", c->steady},        {"start", c->start},
                                  {"output", c->heat_flux},   {"time", c->end},
                                  {"output", c->frame_every}, {"output", c->row_every}};
    return ncell_check_traits(team, "case", traits, c->steady ? 3 : 6, error);
}

static nearcell_status run_case(const nearcell_case *heat_case, nearcell_heat *heat,
                                const char *directory, const nearcell_progress *progress,
                                nearcell_error *error) {
    if (!heat_case || !heat || !directory || !*directory || nearcell_heat_now(heat)->time != 0) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "a run needs a case, a solver at time 0 and a directory");
    }
    const double end = heat_case->end;
    if (!heat_case->steady && !(end > 0 && heat_case->frame_every > 1e-9 * end &&
                                heat_case->row_every > 1e-9 * end && isfinite(end))) {
        return NCELL_FAIL(
            error, NEARCELL_BAD_ARGUMENT,
            "end must be positive, and frame_every and row_every over a billionth of it");
    }
    if (!(heat_case->checkpoint_every >= 0) || (unsigned)heat_case->start > NEARCELL_RESTART) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "checkpoint_every is negative, or start is not a nearcell_start");
    }
    NCELL_TRY(check_alike(heat_case, nearcell_heat_now(heat)->team, error));
    // The files have decimal points, whatever the program's locale.
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const locale_t before = uselocale(plain);
    ncell_run run = {
        {heat_case, heat, nearcell_heat_now(heat), directory, error}, heat, .folder = {directory}};
    const nearcell_status status = carry_out(&run, progress);
    release(&run);
    uselocale(before);
    if (plain) {
        freelocale(plain);
    }
    return status;
}

nearcell_status nearcell_case_run(const nearcell_case *heat_case, nearcell_heat *heat,
                                  const char *directory, const nearcell_progress *progress,
                                  nearcell_error *error) {
    return ncell_conclude_run(heat, run_case(heat_case, heat, directory, progress, error), error);
}
