// The summary of a heat run, as text or as JSON.
#include "cli.h"

#include <stdio.h>

// Every kind of item begins with its label.
static void print_values(const char *key, const void *items, size_t size, int count,
                         const double *values) {
    printf("\"%s\": {", key);
    for (int k = 0; k < count; k++) {
        fputs(k ? ", " : "", stdout);
        print_name(((const nearcell_label *)((const char *)items + (size_t)k * size))->name, true);
        printf(": %s", exactly(values[k]).text);
    }
    printf("}, ");
}

static double net_watts(const nearcell_heat_model *m, const nearcell_heat_state *s) {
    double sum = 0;
    for (int k = 0; k < m->boundary_count + m->source_count; k++) {
        sum += s->watts[k];
    }
    return sum;
}

static void print_json(const heat_summary *run, const nearcell_heat_state *s) {
    const nearcell_heat_model *m = &run->heat_case->model;
    printf("{\"particles\": %lld, \"dim\": %d, \"time\": %s, \"steps\": %lld, ",
           (long long)s->particle_count, m->dim, exactly(s->time).text, (long long)s->steps);
    printf("\"steady\": %s, \"iterations\": %lld, \"molten\": %s, ",
           boolean(run->heat_case->steady), (long long)s->sweeps, exactly(s->molten).text);
    printf("\"coldest\": %s, \"mean\": %s, \"hottest\": %s, ", exactly(s->coldest).text,
           exactly(s->mean).text, exactly(s->hottest).text);
    print_values("probes", m->probes, sizeof *m->probes, m->probe_count, s->probes);
    print_values("volumes", m->bodies, sizeof *m->bodies, m->body_count, s->body_volume);
    print_values("areas", m->boundaries, sizeof *m->boundaries, m->boundary_count,
                 s->boundary_area);
    print_values("watts", m->boundaries, sizeof *m->boundaries, m->boundary_count, s->watts);
    print_values("source_watts", m->sources, sizeof *m->sources, m->source_count,
                 s->watts + m->boundary_count);
    printf("\"net_watts\": %s, ", exactly(net_watts(m, s)).text);
    printf("\"setup_seconds\": %.6f, \"run_seconds\": %.6f}\n", run->setup_seconds,
           run->run_seconds);
}

static void start_line(const char *kind, nearcell_label label) {
    printf("%-13s", kind);
    print_name(label.name, false);
    printf(": ");
}

static void print_body(const nearcell_body *body, int64_t particles, double volume) {
    const nearcell_cloud *cloud = body->cloud;
    if (cloud) {
        // A column under a name that was not recognised shows by its absence here.
        start_line("Points", body->label);
        printf("%lld, with their positions%s%s%s%s from the file\n", (long long)particles,
               cloud->mass ? ", mass" : "", cloud->smoothing_length ? ", h" : "",
               cloud->material ? ", material" : "", cloud->temperature ? ", temperature" : "");
    } else if (body->shape.kind == NEARCELL_MESH && !body->hole) {
        start_line("Mesh", body->label);
        printf("%lld triangles, filled with %lld particles, %.6g m^3\n",
               (long long)body->shape.mesh.count, (long long)particles, volume);
    }
}

static void print_watts(const heat_summary *run, const nearcell_heat_state *s, const char *per) {
    const nearcell_heat_model *m = &run->heat_case->model;
    for (int k = 0; k < m->boundary_count; k++) {
        start_line("Boundary", m->boundaries[k].label);
        printf("%.6g W%s in\n", s->watts[k], per);
    }
    for (int k = 0; k < m->source_count; k++) {
        start_line(m->sources[k].beam ? "Beam" : "Source", m->sources[k].label);
        printf("%.6g W%s in\n", s->watts[m->boundary_count + k], per);
    }
    if (run->heat_case->steady) {
        printf("Balance      %.2g W%s left over\n", net_watts(m, s), per);
    }
}

static void print_text(const heat_summary *run, const nearcell_heat_state *s) {
    const nearcell_heat_model *m = &run->heat_case->model;
    const char *degrees = m->kelvin ? "K" : "C";
    const char *per = m->dim == 3 ? "" : m->dim == 2 ? "/m" : "/m^2";
    printf("Particles    %lld (%dD, %.6g m apart)\n", (long long)s->particle_count, m->dim,
           s->spacing);
    for (int k = 0; k < m->body_count; k++) {
        print_body(&m->bodies[k], s->body_particles[k], s->body_volume[k]);
    }
    if (run->heat_case->steady) {
        printf("Steady       after %lld iterations\n", (long long)s->sweeps);
    } else {
        printf("Steps        %lld, to %.6g s\n", (long long)s->steps, s->time);
    }
    printf("Temperature  min %.7g, mean %.7g, max %.7g %s\n", s->coldest, s->mean, s->hottest,
           degrees);
    bool melts = false;
    for (int k = 0; k < m->material_count; k++) {
        melts |= m->materials[k].latent_heat > 0;
    }
    if (melts) {
        printf("Molten       %.6g m^3%s\n", s->molten, per);
    }
    for (int k = 0; k < m->probe_count; k++) {
        start_line("Probe", m->probes[k].label);
        printf("%.7g %s\n", s->probes[k], degrees);
    }
    print_watts(run, s, per);
    printf("Took         %.3g s\n", run->setup_seconds + run->run_seconds);
    printf("Report       ");
    print_name(run->output, false);
    printf("/report.html\n");
}

void print_heat_summary(const heat_summary *run, const nearcell_heat_state *state, bool json) {
    (json ? print_json : print_text)(run, state);
}
