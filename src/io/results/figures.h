// The pieces of a self-contained HTML page.
#ifndef NCELL_IO_RESULTS_FIGURES_H
#define NCELL_IO_RESULTS_FIGURES_H

#include "io/results/results.h"

// Markup of ours, of up to a few hundred bytes.
#define NCELL_HTML(output, ...)                                                                    \
    (ncell_print((output), __VA_ARGS__), ncell_output_check((output), 0, 1))

// A user's text, escaped.
void ncell_put_text(ncell_output *output, const char *text);

// picture.c

// An <img> of this size in the page.
void ncell_put_picture(ncell_output *output, const ncell_picture *picture, const double size[2]);
void ncell_put_colour_bar(ncell_output *output, double low, double high, const char *unit);

// gallery.c

// A snapshot's pictures, with their captions and scale.
void ncell_put_snapshot(ncell_output *output, const ncell_recording *recording,
                        const ncell_snapshot *snapshot);

static inline const char *ncell_degrees(const nearcell_heat_model *model) {
    return model->kelvin ? "K" : "&deg;C";
}

// What amounts are per, in fewer than three dimensions.
static inline const char *ncell_per(const nearcell_heat_model *model) {
    return model->dim == 3 ? "" : model->dim == 2 ? " per m" : " per m&sup2;";
}

// inventory.c

// The tables of bodies, materials and contacts, and those of boundaries and sources.
void ncell_put_solids(ncell_output *output, const ncell_recording *recording);
void ncell_put_exchanges(ncell_output *output, const ncell_recording *recording);

void ncell_start_table_row(ncell_output *output, const char *name);

// chart.c

// Round numbers that cover a range: first, first + step, and so on.
typedef struct ncell_ticks {
    double first, step;
    int count, digits;
} ncell_ticks;

ncell_ticks ncell_ticks_over(double low, double high);

// Value k is values[k * stride] - shift. A NaN leaves a gap.
typedef struct ncell_series {
    const char *name;
    const double *values;
    double shift;
    bool dashed;
} ncell_series;

constexpr int NCELL_MOST_SERIES = 10;

typedef struct ncell_chart {
    const char *x_title, *y_title;
    const double *x;
    int points;
    ptrdiff_t stride;
    int count; // curves past the limit are only counted
    ncell_series curves[NCELL_MOST_SERIES];
} ncell_chart;

static inline void ncell_add_series(ncell_chart *chart, ncell_series curve) {
    if (chart->count++ < NCELL_MOST_SERIES) {
        chart->curves[chart->count - 1] = curve;
    }
}

void ncell_put_chart(ncell_output *output, const ncell_chart *chart);

#endif
