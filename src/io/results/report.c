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
    "img{display:block;max-width:100%}.cut img{image-rendering:pixelated;background:#c3cad1}"
    ".cuts{flex:1 1 320px}.snapshot{flex:1 1 auto}"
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
    const ncell_recording *recording;
    const nearcell_case *heat_case;
    const nearcell_heat_model *model;
    const nearcell_heat_state *state;
    const ncell_tables *tables;
    const ncell_snapshot *snapshots;
    const char *degrees;
    const char *per;
} report;

static void put_method(ncell_output *output, const report *r) {
    const long long steps = r->state->steps;
    const long long sweeps = r->state->sweeps;
    const nearcell_heat_model *m = r->model;
    if (r->heat_case->steady) {
        NCELL_HTML(output, "steady state by conjugate gradients, in %lld iterations", sweeps);
    } else if (m->method == NEARCELL_EULER || (m->method != NEARCELL_RKL2 && m->step > 0)) {
        NCELL_HTML(output, "%lld Euler steps", steps);
    } else {
        NCELL_HTML(output, "%lld %sRKL2 steps, with %lld stages in all", steps,
                   m->step > 0 ? "" : "error-controlled ", sweeps);
    }
    if (!r->heat_case->steady && m->step > 0) {
        NCELL_HTML(output, ", each of at most %.3g s", m->step);
    }
}

static void put_summary(ncell_output *output, const report *r) {
    const nearcell_heat_state *state = r->state;
    NCELL_HTML(output, "<h1>");
    ncell_put_text(output, r->heat_case->title ? r->heat_case->title : "Heat conduction");
    NCELL_HTML(output, "</h1>\n<p class=note>%lld particles in %dD, %.6g m apart; %s, %s; ",
               (long long)state->particle_count, r->model->dim, state->spacing,
               r->model->options.kernel == NEARCELL_CUBIC_SPLINE ? "cubic spline" : "Wendland C2",
               r->model->options.uncorrected ? "uncorrected"
                                             : "corrected for the lattice and walls");
    put_method(output, r);
    NCELL_HTML(output, "; nearcell %s</p>\n", nearcell_version());
    if (!r->heat_case->steady && state->time < r->heat_case->end) {
        NCELL_HTML(output, "<p class=stop>This run was stopped at %.6g s, of %.6g s.</p>\n",
                   state->time, r->heat_case->end);
    }
    NCELL_HTML(output, r->heat_case->steady ? "<p>At the steady state" : "<p>At %.6g s",
               state->time);
    NCELL_HTML(output, " the particles are between %.6g and %.6g %s, with a mean of %.6g %s.",
               state->coldest, state->hottest, r->degrees, state->mean, r->degrees);
    if (ncell_can_melt(r->model)) {
        NCELL_HTML(output, " The molten volume is %.4g m&sup3;%s.", state->molten, r->per);
    }
    NCELL_HTML(output, "</p>\n");
}

static ncell_chart chart_of(const report *r, const char *title) {
    return (ncell_chart){"Time, s", title, r->tables->history + NCELL_TIME, r->tables->kept,
                         .stride = r->tables->width};
}

static void put_probes(ncell_output *output, const report *r) {
    char title[40];
    snprintf(title, sizeof title, "Temperature, %s", r->degrees);
    ncell_chart chart = chart_of(r, title);
    for (int k = 0; k < r->model->probe_count; k++) {
        ncell_add_series(&chart,
                         (ncell_series){ncell_name_of(r->model->probes[k].label),
                                        .values = r->tables->history + r->tables->first_probe + k});
    }
    NCELL_HTML(output, "<h2>Probes</h2>\n<div class=row>");
    if (!r->heat_case->steady) {
        ncell_put_chart(output, &chart);
    }
    NCELL_HTML(output, "<table><tr><th>Probe<th>Position, m<th>%s, %s\n",
               r->heat_case->steady ? "Temperature" : "At the end", r->degrees);
    for (int k = 0; k < r->model->probe_count; k++) {
        ncell_start_table_row(output, ncell_name_of(r->model->probes[k].label));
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
    ncell_add_series(&energy, (ncell_series){closed ? "stored" : "gained",
                                             t->history + NCELL_STORED, start, false});
    ncell_add_series(&energy,
                     (ncell_series){closed ? "stored at the start, plus supplied" : "supplied",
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
    for (int k = 0; k < t->exchanges; k++) {
        ncell_add_series(&watts, (ncell_series){ncell_exchange_name(r->model, k),
                                                .values = t->history + skipped + NCELL_WATTS + k});
    }
    if (watts.count) {
        ncell_put_chart(output, &watts);
    }
    NCELL_HTML(output, "</div>\n");
}

static void put_melting(ncell_output *output, const report *r) {
    char title[40];
    snprintf(title, sizeof title, "Volume, m&sup3;%s", r->per);
    ncell_chart chart = chart_of(r, title);
    ncell_add_series(&chart, (ncell_series){"molten", .values = r->tables->history + NCELL_WATTS +
                                                                r->tables->exchanges});
    NCELL_HTML(output, "<h2>Melting</h2>\n");
    ncell_put_chart(output, &chart);
}

static void put_steady_balance(ncell_output *output, const report *r) {
    double in = 0;
    double out = 0;
    for (int k = 0; k < r->tables->exchanges; k++) {
        in += fmax(r->state->watts[k], 0);
        out += fmax(-r->state->watts[k], 0);
    }
    NCELL_HTML(output,
               "<h2>Energy balance</h2>\n<p>Boundaries and sources bring in %.7g W%s and take out "
               "%.7g, which leaves %.2g unaccounted for.</p>\n",
               in, r->per, out, in - out);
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
            ncell_put_snapshot(output, r->recording, &r->snapshots[k]);
        }
    }
    NCELL_HTML(output, "</div>\n");
    if (r->model->probe_count) {
        put_probes(output, r);
    }
    if (ncell_can_melt(r->model) && !r->heat_case->steady) {
        put_melting(output, r);
    }
    (r->heat_case->steady ? put_steady_balance : put_energy)(output, r);
    NCELL_HTML(output, "<div class=row>");
    ncell_put_exchanges(output, r->recording);
    NCELL_HTML(output, "</div>\n<h2>Bodies and materials</h2>\n<div class=row>");
    ncell_put_solids(output, r->recording);
    NCELL_HTML(output, "</div>\n</html>\n");
}

nearcell_status ncell_write_report(const ncell_recording *recording, const ncell_tables *tables,
                                   const ncell_snapshot snapshots[NCELL_SNAPSHOTS]) {
    const nearcell_heat_model *model = &recording->heat_case->model;
    const report r = {recording, recording->heat_case, model,           recording->state, tables,
                      snapshots, ncell_degrees(model), ncell_per(model)};
    return ncell_write_file(ncell_path_in(recording->folder, NCELL_REPORT_NAME).text, write_report,
                            &r, nullptr, recording->error);
}
