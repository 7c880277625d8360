// The progress bar, and the signals that cancel through it.
#include "cli.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

constexpr int WIDTH = 30;
constexpr int TIME_WIDTH = 16;
static const double quiet_seconds = 0.5;
static const double redraw_seconds = 0.1;

static volatile sig_atomic_t pending_signal;

double seconds_now() {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// It assumes that the stage keeps its pace.
static void draw_time_left(double elapsed, double done, double undone) {
    const double left = done > 0 ? elapsed * undone / done : 0;
    char text[TIME_WIDTH + 1] = "";
    if (done > 0 && elapsed > quiet_seconds / 2) {
        const bool minutes = left >= 100;
        const bool hours = left >= 6000;
        snprintf(text, sizeof text,
                 hours     ? "%.3g h left"
                 : minutes ? "%.0f min left"
                           : "%.0f s left",
                 hours     ? left / 3600
                 : minutes ? left / 60
                           : left + 0.5);
    }
    fprintf(stderr, "  %-*s", TIME_WIDTH, text);
}

static bool draw(void *context, double fraction) {
    progress_bar *bar = context;
    const double now = seconds_now();
    if (bar->resumed) {
        bar->resumed = false;
        bar->first_fraction = fraction;
        bar->stage_start = now;
    }
    if (bar->terminal && now - bar->start > quiet_seconds &&
        now - bar->last_drawn > redraw_seconds) {
        fprintf(stderr, "\r%-9s [%-*.*s] %3.0f%%", bar->label, WIDTH, (int)(fraction * WIDTH),
                "##############################", 100 * fraction);
        draw_time_left(now - bar->stage_start, fraction - bar->first_fraction, 1 - fraction);
        bar->last_drawn = now;
        bar->visible = true;
    }
    return !pending_signal;
}

nearcell_progress start_stage(progress_bar *bar, const char *label) {
    if (!bar->label) {
        bar->start = seconds_now();
        bar->terminal = isatty(STDERR_FILENO);
    }
    bar->label = label;
    bar->stage_start = seconds_now();
    bar->first_fraction = 0;
    return (nearcell_progress){draw, bar};
}

void clear_bar(progress_bar *bar) {
    if (bar->visible) {
        fprintf(stderr, "\r%*s\r", WIDTH + TIME_WIDTH + 19, "");
    }
    bar->visible = false;
}

static void note_signal(int number) { pending_signal = number; }

void defer_signals() {
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (int k = 0; k < 3; k++) {
        // No SA_RESTART, so that a write to a stalled pipe gives up. nohup's choice is kept.
        struct sigaction action;
        sigaction(numbers[k], nullptr, &action);
        if (action.sa_handler != SIG_IGN) {
            sigaction(numbers[k], &(struct sigaction){.sa_handler = note_signal}, nullptr);
        }
    }
    signal(SIGXFSZ, SIG_IGN); // past a limit on file size, write() then fails in the usual way
}

void obey_signals() {
    if (pending_signal) {
        signal(pending_signal, SIG_DFL);
        raise(pending_signal);
    }
}
