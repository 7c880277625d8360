// `nearcell heat`: read a case, run it, summarise.
#include "cli.h"

#include <getopt.h>
#include <stdio.h>

static const char help[] =
    "Usage: nearcell heat CASE --output DIR [OPTION]...\n"
    "Solves heat conduction in the solids that the YAML file CASE describes.\n"
    "\n"
    "  -o, --output DIR   gets report.html, probes.csv, energy.csv, and frames.pvd for\n"
    "                     ParaView. An earlier run's results there are replaced.\n"
    "  -t, --threads N    the most threads to use (default: all, or OMP_NUM_THREADS)\n"
    "      --json         print the summary as one JSON object\n"
    "  -h, --help         show this help\n"
    "\n"
    "A case, in SI units and degrees Celsius:\n"
    "\n"
    "  spacing: 0.00125\n"
    "  materials:\n"
    "    steel: {density: 7200, specific_heat: 440.5, conductivity: 35}\n"
    "  bodies:\n"
    "    - box: {min: [0, 0, 0], max: [0.1, 0.01, 0.01]}\n"
    "      material: steel\n"
    "      temperature: 0\n"
    "  boundaries:\n"
    "    - {name: hot, face: xmax, temperature: \"100*sin(pi*t/40)\"}\n"
    "    - {name: air, convection: {coefficient: 25, ambient: 0}}\n"
    "  time: {end: 32}\n"
    "  probes: {target: [0.08, 0.005, 0.005]}\n"
    "\n"
    "Exit status: 0 done, 1 a file is bad or cannot be used, 2 bad arguments, 3 out of memory.\n";

typedef struct job {
    const char *input, *output;
    int threads;
    bool json, help;
    progress_bar bar;
    nearcell_case heat_case;
    nearcell_heat *heat;
    double setup_seconds, run_seconds;
    nearcell_error error;
} job;

static int parse(int argc, char **argv, job *j) {
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"threads", required_argument, NULL, 't'},
                                            {"json", no_argument, NULL, FIRST_LONG_OPTION},
                                            {"help", no_argument, NULL, 'h'},
                                            {NULL, 0, NULL, 0}};
    for (int option = 0; (option = getopt_long(argc, argv, ":o:t:h", options, NULL)) != -1;) {
        j->output = option == 'o' ? optarg : j->output;
        j->json |= option == FIRST_LONG_OPTION;
        j->help = option == 'h';
        const int code = option == 't' ? parse_integer("threads", NEARCELL_MAX_THREADS, &j->threads)
                         : option == ':' || option == '?'
                             ? refuse_option(option, argv[optind - 1], "heat")
                             : 0;
        if (code || j->help) {
            return code;
        }
    }
    if (argc - optind != 1 || !j->output || !*j->output) {
        return complain(EXIT_USAGE, "%s; usage: nearcell heat CASE --output DIR",
                        optind == argc      ? "CASE is missing"
                        : argc - optind > 1 ? "there is more than one CASE"
                                            : "--output is missing");
    }
    j->input = argv[optind];
    return 0;
}

static nearcell_status work(job *j) {
    const double start = seconds_now();
    nearcell_heat_model *model = &j->heat_case.model;
    nearcell_status status = nearcell_case_read(j->input, &j->heat_case, &j->error);
    if (status == NEARCELL_OK) {
        model->options.threads = j->threads;
        model->options.progress = start_stage(&j->bar, "Linking");
        status = nearcell_heat_create(model, &j->heat, &j->error);
    }
    j->setup_seconds = seconds_now() - start;
    if (status == NEARCELL_OK) {
        const nearcell_progress progress = start_stage(&j->bar, "Solving");
        defer_signals();
        status = nearcell_case_run(&j->heat_case, j->heat, j->output, &progress, &j->error);
    }
    j->run_seconds = seconds_now() - start - j->setup_seconds;
    return status;
}

static void print_name(const char *name, bool json) {
    fputs(json ? "\"" : "", stdout);
    for (; *name; name++) {
        const bool control = (unsigned char)*name < ' ' || *name == 0x7F;
        if (json && (control || *name == '"' || *name == '\\')) {
            printf("\\u%04x", *name);
        } else {
            putchar(control ? '?' : *name);
        }
    }
    fputs(json ? "\"" : "", stdout);
}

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

static void print_json(const job *j, const nearcell_heat_state *s) {
    const nearcell_heat_model *m = &j->heat_case.model;
    printf("{\"particles\": %lld, \"dim\": %d, \"time\": %s, \"steps\": %lld, ",
           (long long)s->particle_count, m->dim, exactly(s->time).text, (long long)s->steps);
    printf("\"coldest\": %s, \"mean\": %s, \"hottest\": %s, ", exactly(s->coldest).text,
           exactly(s->mean).text, exactly(s->hottest).text);
    print_values("probes", m->probes, sizeof *m->probes, m->probe_count, s->probes);
    print_values("volumes", m->bodies, sizeof *m->bodies, m->body_count, s->body_volume);
    print_values("areas", m->boundaries, sizeof *m->boundaries, m->boundary_count,
                 s->boundary_area);
    print_values("watts", m->boundaries, sizeof *m->boundaries, m->boundary_count, s->watts);
    printf("\"setup_seconds\": %.6f, \"run_seconds\": %.6f}\n", j->setup_seconds, j->run_seconds);
}

// A column under a name that was not recognised shows by its absence here.
static void print_cloud(const nearcell_body *body) {
    const nearcell_cloud *cloud = body->cloud;
    printf("Points       ");
    print_name(body->label.name, false);
    printf(": %lld, with their positions%s%s%s%s from the file\n", (long long)cloud->points.count,
           cloud->mass ? ", mass" : "", cloud->smoothing_length ? ", h" : "",
           cloud->material ? ", material" : "", cloud->temperature ? ", temperature" : "");
}

static void print_text(const job *j, const nearcell_heat_state *s) {
    const nearcell_heat_model *m = &j->heat_case.model;
    const char *degrees = m->kelvin ? "K" : "C";
    printf("Particles    %lld (%dD, %.6g m apart)\n", (long long)s->particle_count, m->dim,
           s->spacing);
    for (int k = 0; k < m->body_count; k++) {
        if (m->bodies[k].cloud) {
            print_cloud(&m->bodies[k]);
        }
    }
    printf("Steps        %lld, to %.6g s\n", (long long)s->steps, s->time);
    printf("Temperature  min %.7g, mean %.7g, max %.7g %s\n", s->coldest, s->mean, s->hottest,
           degrees);
    for (int k = 0; k < m->probe_count; k++) {
        printf("Probe        ");
        print_name(m->probes[k].label.name, false);
        printf(": %.7g %s\n", s->probes[k], degrees);
    }
    for (int k = 0; k < m->boundary_count; k++) {
        printf("Boundary     ");
        print_name(m->boundaries[k].label.name, false);
        printf(": %.6g W in\n", s->watts[k]);
    }
    printf("Took         %.3g s\n", j->setup_seconds + j->run_seconds);
    printf("Report       ");
    print_name(j->output, false);
    printf("/report.html\n");
}

int run_heat(int argc, char **argv) {
    job j = {0};
    const int code = parse(argc, argv, &j);
    if (code || j.help) {
        fputs(code ? "" : help, stdout);
        return code;
    }
    const nearcell_status status = work(&j);
    clear_bar(&j.bar);
    obey_signals();
    if (status == NEARCELL_OK) {
        (j.json ? print_json : print_text)(&j, nearcell_heat_now(j.heat));
    }
    nearcell_heat_destroy(j.heat);
    nearcell_case_free(&j.heat_case);
    return status == NEARCELL_OK ? 0 : complain(exit_code(status), "%s", j.error.message);
}
