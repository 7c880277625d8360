// report.html: one page, with no scripts and nothing fetched.
#include "io/results/figures.h"

#include <math.h>

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1d2329;background:#fff;max-width:1120px;"
    "margin:0 auto;padding:16px 24px 48px;overflow-wrap:anywhere}"
    "h1{margin:.3em 0 0}h2{margin:1.3em 0 .5em;border-bottom:1px solid #d8dde2}"
    "h3{font-size:1em;margin:.8em 0 .4em}"
    "figure{margin:0;max-width:100%}figcaption,.note,.bar p{color:#55606b;font-size:13px}"
    ".row{display:flex;flex-wrap:wrap;gap:12px 28px;align-items:flex-start}"
    ".stop{background:#fff3cd;padding:8px 12px}"
    "img{display:block;max-width:100%;image-rendering:pixelated;background:#c3cad1}"
    ".bar{width:460px;max-width:85vw;margin-top:8px}.bar div{height:12px}"
    ".bar p{display:flex;justify-content:space-between;margin:2px 0}"
    ".chart{width:540px}.chart figcaption{text-align:center}.chart span{margin:0 6px}"
    ".chart i{display:inline-block;width:16px;height:3px;margin-right:5px;vertical-align:middle}"
    "text{font-size:12px;fill:#55606b}.grid{stroke:#e3e7eb}"
    ".curve{fill:none;stroke-width:2;stroke-linejoin:round}"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums}"
    "td,th{padding:3px 12px;border-bottom:1px solid #e3e7eb;text-align:right}"
    "td:first-child,th:first-child,.words{text-align:left}";

typedef struct report {
    const nearcell_case *heat_case;
    const nearcell_heat_model *model;
    const nearcell_heat_state *state;
    const ncell_tables *tables;
    const ncell_snapshot *snapshots;
    const char *degrees;
    const char *per; // what amounts are per, in fewer than three dimensions
} report;

static void put_summary(ncell_output *output, const report *r) {
    const nearcell_heat_state *state = r->state;
    NCELL_HTML(output, "<h1>");
    ncell_put_text(output, r->heat_case->title ? r->heat_case->title : "Heat conduction");
    NCELL_HTML(output,
               "</h1>\n<p class=note>%lld particles in %dD, %.6g m apart; %s, %s; %lld steps of at "
               "most %.3g s; nearcell %s</p>\n",
               (long long)state->particle_count, r->model->dim, state->spacing,
               r->model->options.kernel == NEARCELL_CUBIC_SPLINE ? "cubic spline" : "Wendland C2",
               r->model->options.uncorrected ? "uncorrected"
                                             : "corrected for the lattice and walls",
               (long long)state->steps, fmin(state->step, r->heat_case->end), nearcell_version());
    if (state->time < r->heat_case->end) {
        NCELL_HTML(output, "<p class=stop>This run was stopped at %.6g s, of %.6g s.</p>\n",
                   state->time, r->heat_case->end);
    }
    NCELL_HTML(
        output,
        "<p>At %.6g s the particles are between %.6g and %.6g %s, with a mean of %.6g %s.</p>\n",
        state->time, state->coldest, state->hottest, r->degrees, state->mean, r->degrees);
}

static void put_profile(ncell_output *output, const report *r, const ncell_slice *slice) {
    double x[NCELL_MOST_PIXELS];
    for (int k = 0; k < slice->size[0]; k++) {
        x[k] =
            r->state->low[0] + (k + 0.5) * (r->state->high[0] - r->state->low[0]) / slice->size[0];
    }
    ncell_chart chart = {"x, m", r->degrees, x, slice->size[0], .stride = 1};
    ncell_add_curve(&chart, (ncell_curve){"temperature", .values = slice->pixels});
    ncell_put_chart(output, &chart);
}

static void put_snapshot(ncell_output *output, const report *r, const ncell_snapshot *snapshot) {
    const double *low = r->state->low;
    const double *high = r->state->high;
    const double longest = fmax(fmax(high[0] - low[0], high[1] - low[1]), high[2] - low[2]);
    const double scale = (r->model->dim == 3 ? 300 : 460) / fmax(longest, r->state->spacing);
    // A body that is all but uniform gets one colour.
    const double least = 1e-4 * fmax(fabs(snapshot->hottest), 1e-90);
    const double hottest = fmax(snapshot->hottest, snapshot->coldest + least);
    NCELL_HTML(output, "<div><h3>At %.6g s</h3>\n<div class=row>", snapshot->time);
    for (const ncell_slice *s = snapshot->slices; s < snapshot->slices + snapshot->count; s++) {
        double size[2];
        for (int k = 0; k < 2; k++) {
            size[k] = fmax(scale * (high[s->axes[k]] - low[s->axes[k]]), 24);
        }
        NCELL_HTML(output, "<figure>");
        ncell_put_slice(output, s, snapshot->coldest, hottest, size);
        NCELL_HTML(output, "<figcaption>");
        for (int k = 0; k < 2 && k < r->model->dim; k++) {
            NCELL_HTML(output, "%s %c %.4g to %.4g m", k ? ", &uarr;" : "&rarr;", "xyz"[s->axes[k]],
                       low[s->axes[k]], high[s->axes[k]]);
        }
        if (r->model->dim == 3) {
            NCELL_HTML(output, "<br>at %c = %.4g m", "xyz"[3 - s->axes[0] - s->axes[1]],
                       s -> level);
        }
        NCELL_HTML(output, "</figcaption></figure>\n");
    }
    NCELL_HTML(output, "</div>");
    ncell_put_colour_bar(output, snapshot->coldest, hottest, r->degrees);
    if (r->model->dim == 1) {
        put_profile(output, r, snapshot->slices);
    }
    NCELL_HTML(output, "</div>\n");
}

static ncell_chart chart_of(const report *r, const char *title) {
    return (ncell_chart){"Time, s", title, r->tables->history + NCELL_TIME, r->tables->kept,
                         .stride = r->tables->width};
}

static void start_table_row(ncell_output *output, const char *name) {
    NCELL_HTML(output, "<tr><td>");
    ncell_put_text(output, name);
}

static void put_probes(ncell_output *output, const report *r) {
    char title[40];
    snprintf(title, sizeof title, "Temperature, %s", r->degrees);
    ncell_chart chart = chart_of(r, title);
    for (int k = 0; k < r->model->probe_count; k++) {
        ncell_add_curve(&chart,
                        (ncell_curve){ncell_name_of(r->model->probes[k].label),
                                      .values = r->tables->history + r->tables->first_probe + k});
    }
    NCELL_HTML(output, "<h2>Probes</h2>\n<div class=row>");
    ncell_put_chart(output, &chart);
    NCELL_HTML(output, "<table><tr><th>Probe<th>Position, m<th>At the end, %s\n", r->degrees);
    for (int k = 0; k < r->model->probe_count; k++) {
        start_table_row(output, ncell_name_of(r->model->probes[k].label));
        for (int axis = 0; axis < r->model->dim; axis++) {
            NCELL_HTML(output, "%s%.6g", axis ? ", " : "<td>", r->model->probes[k].position[axis]);
        }
        NCELL_HTML(output, "<td>%.7g\n", r->state->probes[k]);
    }
    NCELL_HTML(output, "</table></div>\n");
}

static void put_energy(ncell_output *output, const report *r) {
    const ncell_tables *t = r->tables;
    char titles[2][40];
    snprintf(titles[0], sizeof titles[0], "Energy, J%s", r->per);
    snprintf(titles[1], sizeof titles[1], "Heat flowing in, W%s", r->per);
    const double gained = r->state->stored - t->first_stored;
    NCELL_HTML(
        output,
        "<h2>Energy balance</h2>\n<p>The bodies held %.7g J%s at the start and %.7g at the end. "
        "Boundaries and sources supplied %.7g, which leaves %.2g unaccounted for.</p>\n<div "
        "class=row>",
        t->first_stored, r->per, r->state->stored, r->state->supplied, gained - r->state->supplied);
    // With nothing supplied, the gain would be rounding noise.
    const bool closed = fabs(r->state->supplied) <= 1e-9 * fabs(t->first_stored);
    const double start = closed ? 0 : t->first_stored;
    ncell_chart energy = chart_of(r, titles[0]);
    ncell_add_curve(&energy, (ncell_curve){closed ? "stored" : "gained", t->history + NCELL_STORED,
                                           start, false});
    ncell_add_curve(&energy,
                    (ncell_curve){closed ? "stored at the start, plus supplied" : "supplied",
                                  t->history + NCELL_SUPPLIED, start - t->first_stored, true});
    ncell_put_chart(output, &energy);
    ncell_chart watts = chart_of(r, titles[1]);
    // At time 0, the watts from a fixed temperature can be as large as the spacing is fine.
    ptrdiff_t skipped = 0;
    for (int k = 0; k < r->model->boundary_count && watts.points > 2; k++) {
        skipped = r->model->boundaries[k].fixed ? t->width : skipped;
    }
    watts.x += skipped;
    watts.points -= skipped > 0;
    for (int k = 0; k < t->first_probe - NCELL_WATTS; k++) {
        ncell_add_curve(&watts, (ncell_curve){ncell_exchange_name(r->model, k),
                                              .values = t->history + skipped + NCELL_WATTS + k});
    }
    if (watts.count) {
        ncell_put_chart(output, &watts);
    }
    NCELL_HTML(output, "</div>\n");
}

static void put_bodies(ncell_output *output, const report *r) {
    NCELL_HTML(output,
               "<table><tr><th>Body<th class=words>Material<th>Particles<th>Volume, m&sup3;%s\n",
               r->per);
    for (int k = 0; k < r->model->body_count; k++) {
        const nearcell_body *body = &r->model->bodies[k];
        start_table_row(output, ncell_name_of(body->label));
        NCELL_HTML(output, "<td class=words>");
        ncell_put_text(output, body->hole ? "a hole"
                               : body->cloud && body->cloud->material
                                   ? "by particle"
                                   : ncell_name_of(r->model->materials[body->material].label));
        NCELL_HTML(output, "<td>%lld<td>%.6g\n", (long long)r->state->body_particles[k],
                   r->state->body_volume[k]);
    }
    NCELL_HTML(output, "</table>\n");
}

static void put_conditions(ncell_output *output, const nearcell_boundary *b) {
    const nearcell_value values[] = {b->flux, b->coefficient, b->emissivity};
    static const char *const names[] = {"flux", "convection", "radiation"};
    int count = 0;
    for (int k = 0; k < 3; k++) {
        if (values[k].function || values[k].constant != 0) {
            NCELL_HTML(output, "%s%s", count++ ? ", " : "", names[k]);
        }
    }
    NCELL_HTML(output, "%s", count ? "" : b->fixed ? "fixed temperature" : "insulated");
}

static void put_exchanges(ncell_output *output, const report *r) {
    const nearcell_heat_model *model = r->model;
    NCELL_HTML(output,
               "<table><tr><th>Boundary<th class=words>Condition<th>Area, m&sup2;%s<th>In at the "
               "end, W%s\n",
               r->per, r->per);
    for (int k = 0; k < model->boundary_count; k++) {
        start_table_row(output, ncell_exchange_name(model, k));
        NCELL_HTML(output, "<td class=words>");
        put_conditions(output, &model->boundaries[k]);
        NCELL_HTML(output, "<td>%.6g<td>%.6g\n", r->state->boundary_area[k], r->state->watts[k]);
    }
    if (r->state->boundary_area[model->boundary_count] > 0) {
        NCELL_HTML(output, "<tr><td><i>%s</i><td class=words>insulated<td>%.6g<td>0\n",
                   model->boundary_count ? "the rest" : "the whole surface",
                   r->state->boundary_area[model->boundary_count]);
    }
    if (model->source_count) {
        NCELL_HTML(output,
                   "</table>\n<table><tr><th>Source<th>Volume, m&sup3;%s<th>In at the end, W%s\n",
                   r->per, r->per);
    }
    for (int k = 0; k < model->source_count; k++) {
        start_table_row(output, ncell_exchange_name(model, model->boundary_count + k));
        NCELL_HTML(output, "<td>%.6g<td>%.6g\n", r->state->source_volume[k],
                   r->state->watts[model->boundary_count + k]);
    }
    NCELL_HTML(output, "</table>\n");
}

static void write_report(ncell_output *output, const void *context) {
    const report *r = context;
    NCELL_HTML(output,
               "<!DOCTYPE html>\n" NCELL_SIGNATURE "\n<html lang=en><meta charset=utf-8>\n"
               "<meta name=viewport content='width=device-width,initial-scale=1'>\n<title>");
    ncell_put_text(output, r->heat_case->title ? r->heat_case->title : "Heat conduction");
    NCELL_HTML(output, "</title>\n<style>%s</style>\n", style);
    put_summary(output, r);
    NCELL_HTML(output, "<h2>Temperature</h2>\n<div class=row>");
    for (int k = 0; k < NCELL_SNAPSHOTS; k++) {
        if (r->snapshots[k].count) {
            put_snapshot(output, r, &r->snapshots[k]);
        }
    }
    NCELL_HTML(output, "</div>\n");
    if (r->model->probe_count) {
        put_probes(output, r);
    }
    put_energy(output, r);
    NCELL_HTML(output, "<h2>Geometry</h2>\n<div class=row>");
    put_bodies(output, r);
    put_exchanges(output, r);
    NCELL_HTML(output, "</div>\n</html>\n");
}

nearcell_status ncell_write_report(const ncell_recording *recording, const ncell_tables *tables,
                                   const ncell_snapshot snapshots[NCELL_SNAPSHOTS]) {
    const nearcell_heat_model *model = &recording->heat_case->model;
    const report r = {recording->heat_case,
                      model,
                      recording->state,
                      tables,
                      snapshots,
                      model->kelvin ? "K" : "&deg;C",
                      model->dim == 3   ? ""
                      : model->dim == 2 ? " per m"
                                        : " per m&sup2;"};
    return ncell_write_file(ncell_path_in(recording->folder, NCELL_REPORT_NAME).text, write_report,
                            &r, NULL, recording->error);
}
