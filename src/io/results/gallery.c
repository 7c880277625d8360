// The report's pictures of one time.
#include "io/results/figures.h"

#include <math.h>

static void put_profile(ncell_output *output, const ncell_recording *recording,
                        const ncell_picture *picture) {
    const nearcell_heat_state *state = recording->state;
    double points[NCELL_MOST_PIXELS][2];
    for (int k = 0; k < picture->size[0]; k++) {
        points[k][0] =
            state->low[0] + (k + 0.5) * (state->high[0] - state->low[0]) / picture->size[0];
        points[k][1] = ncell_temperature_at(picture, k);
    }
    ncell_chart chart = {"x, m", ncell_degrees(&recording->heat_case->model), points[0],
                         picture->size[0], .stride = 2};
    ncell_add_series(&chart, (ncell_series){"temperature", .values = points[0] + 1});
    ncell_put_chart(output, &chart);
}

static void put_view(ncell_output *output, const ncell_view *view) {
    const int *size = view->picture.size;
    const double scale = fmin(fmin(560.0 / size[0], 440.0 / size[1]), 1.6);
    NCELL_HTML(output, "<figure>");
    ncell_put_picture(output, &view->picture, (double[]){scale * size[0], scale * size[1]});
    NCELL_HTML(
        output,
        "<figcaption>The surface, from the corner of x%s, y%s and zmax</figcaption></figure>\n",
        view->sides[0] > 0 ? "max" : "min", view->sides[1] > 0 ? "max" : "min");
}

// A part that was drawn from 0 may have been exported from 4e-10.
static double tidy(double coordinate, double longest) {
    return fabs(coordinate) < 1e-6 * longest ? 0 : coordinate;
}

static void put_slice(ncell_output *output, const ncell_recording *recording,
                      const ncell_slice *s) {
    const double *low = recording->state->low;
    const double *high = recording->state->high;
    const int dim = recording->heat_case->model.dim;
    const double longest = fmax(fmax(high[0] - low[0], high[1] - low[1]), high[2] - low[2]);
    const double middling = high[0] - low[0] + high[1] - low[1] + high[2] - low[2] - longest;
    // The slices of a slender part go one above another, and so can be wider.
    const double width = dim < 3 || middling < longest ? 460 : 230;
    const double scale = width / fmax(longest, recording->state->spacing);
    double size[2];
    for (int k = 0; k < 2; k++) {
        size[k] = fmax(scale * (high[s->axes[k]] - low[s->axes[k]]), 24);
    }
    NCELL_HTML(output, "<figure class=cut>");
    ncell_put_picture(output, &s->picture, size);
    NCELL_HTML(output, "<figcaption>");
    for (int k = 0; k < 2 && k < dim; k++) {
        NCELL_HTML(output, "%s %c %.4g to %.4g m", k ? ", &uarr;" : "&rarr;", "xyz"[s->axes[k]],
                   tidy(low[s->axes[k]], longest), tidy(high[s->axes[k]], longest));
    }
    if (dim == 3) {
        const int across = 3 - s->axes[0] - s->axes[1];
        NCELL_HTML(output, "<br>at %c = %.4g m", 'x' + across, tidy(s->level, longest));
    }
    NCELL_HTML(output, "</figcaption></figure>\n");
}

static void put_scale(ncell_output *output, const nearcell_heat_model *model,
                      const ncell_snapshot *snapshot) {
    ncell_put_colour_bar(output, snapshot->coldest, snapshot->hottest, ncell_degrees(model));
    if (snapshot->molten > 0) {
        NCELL_HTML(output,
                   "<p class=note>%.4g m&sup3;%s is molten. The cyan line is at half liquid.</p>\n",
                   snapshot->molten, ncell_per(model));
    }
}

void ncell_put_snapshot(ncell_output *output, const ncell_recording *recording,
                        const ncell_snapshot *snapshot) {
    const nearcell_heat_model *model = &recording->heat_case->model;
    NCELL_HTML(output, "<div class=snapshot>");
    if (!recording->heat_case->steady) {
        NCELL_HTML(output, "<h3>At %.6g s</h3>\n", snapshot->time);
    }
    // In 3D the scale goes under the view, with the slices beside them.
    if (model->dim == 3) {
        NCELL_HTML(output, "<div class=row><div>");
        put_view(output, &snapshot->view);
        put_scale(output, model, snapshot);
        NCELL_HTML(output, "</div><div class='row cuts'>");
    }
    for (int k = 0; k < snapshot->count; k++) {
        put_slice(output, recording, &snapshot->slices[k]);
    }
    if (model->dim == 3) {
        NCELL_HTML(output, "</div></div>");
    } else {
        put_scale(output, model, snapshot);
    }
    if (model->dim == 1) {
        put_profile(output, recording, &snapshot->slices[0].picture);
    }
    NCELL_HTML(output, "</div>\n");
}
