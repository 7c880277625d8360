// `nearcell heat`: read a case, run it, summarise.
#include "cli.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

static const char help[] =
    "Usage: nearcell heat CASE --output DIR [OPTION]...\n"
    "Solves heat conduction in the solids that the YAML file CASE describes.\n"
    "\n"
    "  -o, --output DIR   gets report.html, probes.csv, energy.csv, and frames.pvd for\n"
    "                     ParaView. An earlier run's results there are replaced.\n"
    "      --resume       go on from the checkpoint in DIR, or start if there is none. A run\n"
    "                     writes one every 30 s, on Ctrl-C and SIGTERM, and at its end.\n"
    "      --restart      start again, even if DIR has the checkpoint of an unfinished run\n"
    "      --device NAME  where to take the time steps: cpu (default), cuda, or cuda:N for GPU\n"
    "                     number N. The steady state needs cpu.\n"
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
    "A body may also be `stl: {file: part.stl, scale: 0.001}`, and `time: steady` finds the\n"
    "steady state. docs/heat.md has contacts, properties that vary, melting and beams.\n"
    "\n"
    "Exit status: 0 done, 1 a file is bad, or it or the GPU cannot be used, 2 bad arguments,\n"
    "3 out of memory.\n";

enum { JSON = FIRST_LONG_OPTION, RESUME, RESTART, DEVICE };

typedef struct job {
    const char *input, *output, *device;
    int threads;
    bool json, resume, restart, help;
    company company;
    bool leads; // the first rank speaks for all
    progress_bar bar;
    nearcell_case heat_case;
    nearcell_heat *heat;
    double setup_seconds, run_seconds;
    nearcell_error error;
} job;

static int parse(int argc, char **argv, job *j) {
    static const struct option options[] = {{"output", required_argument, nullptr, 'o'},
                                            {"threads", required_argument, nullptr, 't'},
                                            {"device", required_argument, nullptr, DEVICE},
                                            {"json", no_argument, nullptr, JSON},
                                            {"resume", no_argument, nullptr, RESUME},
                                            {"restart", no_argument, nullptr, RESTART},
                                            {"help", no_argument, nullptr, 'h'},
                                            {nullptr, 0, nullptr, 0}};
    for (int option = 0; (option = getopt_long(argc, argv, ":o:t:h", options, nullptr)) != -1;) {
        j->output = option == 'o' ? optarg : j->output;
        j->device = option == DEVICE ? optarg : j->device;
        j->json |= option == JSON;
        j->resume |= option == RESUME;
        j->restart |= option == RESTART;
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
    return j->resume && j->restart ? complain(EXIT_USAGE, "give --resume or --restart, not both")
                                   : 0;
}

static nearcell_status work(job *j) {
#ifdef __GLIBC__
    // Otherwise it keeps the arrays of the set-up once they are freed, which is a fifth of the
    // peak.
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
    const double start = seconds_now();
    nearcell_heat_model *model = &j->heat_case.model;
    nearcell_status status =
        nearcell_case_read_shared(j->input, j->company.team, &j->heat_case, &j->error);
    if (status == NEARCELL_OK && j->heat_case.steady && j->device &&
        !strncmp(j->device, "cuda", 4)) {
        status =
            fail(&j->error, NEARCELL_BAD_ARGUMENT,
                 "%s asks for the steady state, which cannot be found on a GPU; leave out --device",
                 j->input);
    }
    if (status == NEARCELL_OK) {
        model->device = j->device;
        model->options.threads = threads_among(&j->company, j->threads);
        model->options.progress = start_stage(&j->bar, "Linking");
        j->bar.terminal &= j->leads;
        status = nearcell_heat_create(model, &j->heat, &j->error);
    }
    j->setup_seconds = seconds_now() - start;
    if (status == NEARCELL_OK) {
        const nearcell_progress progress = start_stage(&j->bar, "Solving");
        j->bar.resumed = j->resume;
        j->heat_case.start = j->resume    ? NEARCELL_RESUME
                             : j->restart ? NEARCELL_RESTART
                                          : NEARCELL_START;
        defer_signals();
        status = nearcell_case_run(&j->heat_case, j->heat, j->output, &progress, &j->error);
    }
    j->run_seconds = seconds_now() - start - j->setup_seconds;
    return nearcell_team_agree(j->company.team, status, &j->error);
}

static int run_job(int argc, char **argv, job *j) {
    const int code = parse(argc, argv, j);
    if (code) {
        return exit_code(nearcell_team_agree(
            j->company.team, fail(&j->error, NEARCELL_BAD_ARGUMENT, "some rank has bad arguments"),
            &j->error));
    }
    if (j->help) {
        fputs(j->leads ? help : "", stdout);
        nearcell_team_agree(j->company.team,
                            fail(&j->error, NEARCELL_BAD_ARGUMENT, "only some ranks ask for help"),
                            &j->error);
        return 0;
    }
    const nearcell_status status = work(j);
    clear_bar(&j->bar);
    if (status == NEARCELL_CANCELLED && !j->heat_case.steady) {
        complain(0, "stopped at %.6g s of %.6g s; to go on: nearcell heat %s --output %s --resume",
                 nearcell_heat_now(j->heat)->time, j->heat_case.end, j->input, j->output);
    } else if (status != NEARCELL_OK && status != NEARCELL_CANCELLED) {
        complain(0, "%s", j->error.message);
    }
    if (status == NEARCELL_OK && j->leads) {
        const heat_summary run = {&j->heat_case, j->output, j->setup_seconds, j->run_seconds};
        print_heat_summary(&run, nearcell_heat_now(j->heat), j->json);
    }
    return status == NEARCELL_OK ? 0 : exit_code(status);
}

int run_heat(int argc, char **argv) {
    job j = {};
    const nearcell_status joined = join_ranks(&j.company, &j.error);
    j.leads = !j.company.team || j.company.team->rank == 0;
    if (!j.leads) {
        hush();
    }
    const int code = joined == NEARCELL_OK ? run_job(argc, argv, &j)
                                           : complain(exit_code(joined), "%s", j.error.message);
    nearcell_heat_destroy(j.heat);
    nearcell_case_free(&j.heat_case);
    leave_ranks(&j.company);
    obey_signals();
    return code;
}
