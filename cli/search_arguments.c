// The arguments of `nearcell neighbors` and `nearcell knn`.
#include "cli.h"

#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    STRICT = FIRST_LONG_OPTION,
    EXCLUDE_COINCIDENT,
    HALF,
    DISTANCES,
    VECTORS,
    JSON,
    OPEN, // the flags
    SORT,
    BOX,
    PERIODIC,
    FRAME,
    QUERY_FRAME,
    RADIUS_COLUMN,
    RULE,
    MAX_RADIUS
};

static const struct option long_options[] = {
    {"columns", required_argument, nullptr, 'c'},
    {"dim", required_argument, nullptr, 'd'},
    {"frame", required_argument, nullptr, FRAME},
    {"queries", required_argument, nullptr, 'q'},
    {"query-frame", required_argument, nullptr, QUERY_FRAME},
    {"box", required_argument, nullptr, BOX},
    {"periodic", required_argument, nullptr, PERIODIC},
    {"open", no_argument, nullptr, OPEN},
    {"radius", required_argument, nullptr, 'r'},
    {"radius-column", required_argument, nullptr, RADIUS_COLUMN},
    {"rule", required_argument, nullptr, RULE},
    {"nearest", required_argument, nullptr, 'k'},
    {"max-radius", required_argument, nullptr, MAX_RADIUS},
    {"strict", no_argument, nullptr, STRICT},
    {"exclude-coincident", no_argument, nullptr, EXCLUDE_COINCIDENT},
    {"half", no_argument, nullptr, HALF},
    {"threads", required_argument, nullptr, 't'},
    {"output", required_argument, nullptr, 'o'},
    {"distances", no_argument, nullptr, DISTANCES},
    {"vectors", no_argument, nullptr, VECTORS},
    {"sort", required_argument, nullptr, SORT},
    {"json", no_argument, nullptr, JSON},
    {"help", no_argument, nullptr, 'h'},
    {nullptr, 0, nullptr, 0},
};

const char *const rule_names[3] = {
    [NEARCELL_RULE_QUERY] = "query", [NEARCELL_RULE_MAX] = "max", [NEARCELL_RULE_SUM] = "sum"};

static const char *command_name(bool knn) { return knn ? "knn" : "neighbors"; }

// Refuses an option that only the other command has.
static int check_command(int option, bool knn) {
    const bool of_knn = option == 'k' || option == MAX_RADIUS;
    const bool of_neighbors = option == 'r' || option == RADIUS_COLUMN || option == RULE ||
                              option == EXCLUDE_COINCIDENT || option == HALF || option == SORT ||
                              option == DISTANCES;
    for (const struct option *o = long_options; o->name && (knn ? of_neighbors : of_knn); o++) {
        if (o->val == option) {
            return complain(EXIT_USAGE,
                            "--%s is an option of 'nearcell %s'; see 'nearcell %s --help'", o->name,
                            command_name(!knn), command_name(knn));
        }
    }
    return 0;
}

static int parse_frame(const char *name, int64_t *frame) {
    char *end = nullptr;
    *frame = strtoll(optarg, &end, 10);
    return *optarg && !*end
               ? 0
               : complain(
                     EXIT_USAGE,
                     "--%s is '%s'; it must be a whole number: 0 is the first, and -1 the last",
                     name, optarg);
}

static int parse_rule(search_request *request) {
    request->has_rule = true;
    for (int rule = 0; rule < 3; rule++) {
        if (!strcasecmp(optarg, rule_names[rule])) {
            request->search.rule = (nearcell_rule)rule;
            return 0;
        }
    }
    return complain(EXIT_USAGE, "--rule is '%s'; use 'query', 'max' or 'sum'", optarg);
}

static int parse_sort(nearcell_sort *sort) {
    *sort = !strcasecmp(optarg, "index")      ? NEARCELL_SORT_INDEX
            : !strcasecmp(optarg, "distance") ? NEARCELL_SORT_DISTANCE
                                              : NEARCELL_SORT_NONE;
    return *sort ? 0 : complain(EXIT_USAGE, "--sort is '%s'; use 'index' or 'distance'", optarg);
}

static int parse_output(search_request *request) {
    static const char *const extensions[] = {
        [PAIRS_CSV] = ".csv", [PAIRS_NPY] = ".npy", [POINTS_VTP] = ".vtp"};
    const char *dot = strrchr(optarg, '.');
    if (request->output) {
        return complain(EXIT_USAGE, "--output is given twice; one run writes one file");
    }
    request->output = optarg;
    for (request->kind = POINTS_VTP; request->kind != NO_OUTPUT; request->kind--) {
        if (dot && !strcasecmp(dot, extensions[request->kind])) {
            return 0;
        }
    }
    return complain(EXIT_USAGE, "--output is '%s'; it must end in .csv, .npy or .vtp", optarg);
}

static int apply(int option, const char *argument, search_request *request) {
    nearcell_options *search = &request->search;
    bool *const flags[] = {&search->strict,   &search->exclude_coincident,
                           &search->half,     &search->distances,
                           &search->vectors,  &request->json,
                           &request->box.open};
    switch (option) {
    case 'c':
        request->reading.columns = optarg;
        return 0;
    case 'd':
        return parse_integer("dim", 3, &request->reading.dim);
    case 'r':
        return parse_length("radius", &search->radius);
    case MAX_RADIUS:
        return parse_length("max-radius", &search->radius);
    case 'k':
        return parse_integer("nearest", INT_MAX, &search->nearest);
    case RADIUS_COLUMN:
        request->reading.radius_column = optarg;
        return 0;
    case RULE:
        return parse_rule(request);
    case 'q':
        request->queries = optarg;
        return 0;
    case FRAME:
        return parse_frame("frame", &request->reading.frame);
    case QUERY_FRAME:
        return parse_frame("query-frame", &request->query_frame);
    case BOX:
        return parse_box(&request->box);
    case PERIODIC:
        return parse_periodic(&request->box);
    case 't':
        return parse_integer("threads", NEARCELL_MAX_THREADS, &search->threads);
    case 'o':
        return parse_output(request);
    case SORT:
        return parse_sort(&search->sort);
    case 'h':
        request->help = true;
        return 0;
    case ':':
    case '?':
        return refuse_option(option, argument, command_name(request->knn));
    default:
        *flags[option - STRICT] = true;
        return 0;
    }
}

static bool is_file(const char *path, const struct stat *file) {
    struct stat found;
    const int missing = strcmp(path, "-") ? stat(path, &found) : fstat(STDIN_FILENO, &found);
    return !missing && found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

// Finds out now, and not after the work, that the output is an input or has nowhere to go.
static int check_output(const search_request *request) {
    struct stat output;
    const bool exists = !stat(request->output, &output);
    const bool is_input = exists && is_file(request->input, &output);
    if (is_input || (exists && request->queries && is_file(request->queries, &output))) {
        return complain(EXIT_USAGE, "--output %s is the %s file; choose another name",
                        request->output, is_input ? "input" : "queries");
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", request->output);
    return access(exists ? path : dirname(path), W_OK)
               ? complain(EXIT_BAD_INPUT, "%s: cannot write: %s", request->output, strerror(errno))
               : 0;
}

// What is wrong with the combination of options, or NULL.
static const char *conflict_in(const search_request *r) {
    const nearcell_options *search = &r->search;
    const bool radii = r->reading.radius_column;
    const struct {
        bool found;
        const char *message;
    } conflicts[] = {
        {r->knn && !search->nearest, "-k is missing; usage: nearcell knn FILE -k K"},
        {!r->knn && !radii && search->radius == 0,
         "--radius is missing; usage: nearcell neighbors FILE --radius R"},
        {radii && search->radius > 0, "give --radius or --radius-column, and not both"},
        {r->has_rule && !radii, "--rule needs --radius-column"},
        {search->half && r->queries, "--half needs one set of points; leave out --queries"},
        {search->half && radii && search->rule == NEARCELL_RULE_QUERY,
         "--half needs a symmetric rule; give --rule max or --rule sum"},
        {r->box.open && (r->box.count || r->box.has_periodic),
         "--open cannot be combined with --box or --periodic"},
        {r->query_frame && !r->queries, "--query-frame needs --queries"},
        {r->queries && !strcmp(r->input, "-") && !strcmp(r->queries, "-"),
         "FILE and --queries cannot both be standard input"},
        {r->knn && r->kind == POINTS_VTP, "knn writes pairs; --output must end in .csv or .npy"},
        {!writes_pairs(r) && (search->distances || search->vectors || search->sort),
         "--distances, --vectors and --sort need an --output of pairs (.csv or .npy)"}};
    for (size_t k = 0; k < sizeof conflicts / sizeof *conflicts; k++) {
        if (conflicts[k].found) {
            return conflicts[k].message;
        }
    }
    return nullptr;
}

int parse_search(int argc, char **argv, bool knn, search_request *request) {
    *request = (search_request){.knn = knn, .search = NEARCELL_OPTIONS(knn ? INFINITY : 0)};
    for (int option = 0;
         (option = getopt_long(argc, argv, ":c:d:q:r:k:t:o:h", long_options, nullptr)) != -1;) {
        int code = check_command(option, knn);
        code = code ? code : apply(option, argv[optind - 1], request);
        if (code || request->help) {
            return code;
        }
    }
    if (argc - optind > 1) {
        return complain(EXIT_USAGE, "expected one FILE, but got both '%s' and '%s'%s", argv[optind],
                        argv[optind + 1],
                        request->box.count ? "; join the numbers of --box with commas" : "");
    }
    if (optind == argc) {
        return complain(EXIT_USAGE, "FILE is missing; see 'nearcell %s --help'", command_name(knn));
    }
    request->input = argv[optind];
    const char *conflict = conflict_in(request);
    if (conflict) {
        return complain(EXIT_USAGE, "%s", conflict);
    }
    return request->output ? check_output(request) : 0;
}
