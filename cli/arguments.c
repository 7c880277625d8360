// The arguments of `nearcell neighbors`.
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

const char neighbors_help[] =
    "Usage: nearcell neighbors FILE --radius R [OPTION]...\n"
    "Finds every pair of points within a distance R of each other, and prints a summary.\n"
    "\n"
    "FILE is CSV, TSV, plain columns, XYZ, NumPy .npy, PLY or legacy VTK; - is standard\n"
    "input. Points are numbered from 0, in the file's order.\n"
    "\n"
    "Input:\n"
    "  -c, --columns LIST        the coordinates, by name or by number from 1: px,py or 2,3,4\n"
    "  -d, --dim N               use the first N coordinates (1, 2 or 3)\n"
    "\n"
    "Search:\n"
    "  -r, --radius R            in the file's unit; a pair exactly this far apart counts\n"
    "      --strict              leave out pairs exactly R apart\n"
    "      --exclude-coincident  leave out pairs at the same position\n"
    "      --half                list each pair once, with i < j\n"
    "  -t, --threads N           the most threads to use (default: all, or OMP_NUM_THREADS)\n"
    "\n"
    "Output:\n"
    "  -o, --output PATH         .csv or .npy: the pairs; .vtp: the points and their\n"
    "                            neighbour counts, for ParaView\n"
    "      --distances           add each pair's distance\n"
    "      --vectors             add each pair's x[j] - x[i]\n"
    "      --sort KEY            order each point's pairs by 'index' or 'distance'\n"
    "      --json                print the summary as one JSON object\n"
    "  -h, --help                show this help\n"
    "\n"
    "Exit status: 0 done, 1 a file is bad or cannot be used, 2 bad arguments, 3 out of memory.\n"
    "\n"
    "Examples:\n"
    "  nearcell neighbors frame.vtk --radius 0.1\n"
    "  nearcell neighbors atoms.xyz -r 3.5 --half --distances -o pairs.csv\n";

enum { STRICT = FIRST_LONG_OPTION, EXCLUDE_COINCIDENT, HALF, DISTANCES, VECTORS, SORT, JSON };

static const struct option long_options[] = {
    {"columns", required_argument, NULL, 'c'},
    {"dim", required_argument, NULL, 'd'},
    {"radius", required_argument, NULL, 'r'},
    {"strict", no_argument, NULL, STRICT},
    {"exclude-coincident", no_argument, NULL, EXCLUDE_COINCIDENT},
    {"half", no_argument, NULL, HALF},
    {"threads", required_argument, NULL, 't'},
    {"output", required_argument, NULL, 'o'},
    {"distances", no_argument, NULL, DISTANCES},
    {"vectors", no_argument, NULL, VECTORS},
    {"sort", required_argument, NULL, SORT},
    {"json", no_argument, NULL, JSON},
    {"help", no_argument, NULL, 'h'},
    {NULL, 0, NULL, 0},
};

static int parse_sort(nearcell_sort *sort) {
    *sort = !strcasecmp(optarg, "index")      ? NEARCELL_SORT_INDEX
            : !strcasecmp(optarg, "distance") ? NEARCELL_SORT_DISTANCE
                                              : NEARCELL_SORT_NONE;
    return *sort ? 0 : complain(EXIT_USAGE, "--sort is '%s'; use 'index' or 'distance'", optarg);
}

static int parse_output(neighbors_request *request) {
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

static int apply(int option, const char *argument, neighbors_request *request) {
    nearcell_options *search = &request->search;
    bool *const flags[] = {&search->strict,  &search->exclude_coincident,
                           &search->half,    &search->distances,
                           &search->vectors, NULL,
                           &request->json};
    switch (option) {
    case 'c':
        request->reading.columns = optarg;
        return 0;
    case 'd':
        return parse_integer("dim", 3, &request->reading.dim);
    case 'r':
        return parse_length("radius", &search->radius);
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
        return refuse_option(option, argument, "neighbors");
    default:
        *flags[option - STRICT] = true;
        return 0;
    }
}

// Finds out now, and not after the work, that the output is the input or has nowhere to go.
static int check_output(const neighbors_request *request) {
    struct stat input;
    struct stat output;
    const int missing =
        strcmp(request->input, "-") ? stat(request->input, &input) : fstat(STDIN_FILENO, &input);
    const bool exists = !stat(request->output, &output);
    if (!missing && exists && input.st_dev == output.st_dev && input.st_ino == output.st_ino) {
        return complain(EXIT_USAGE, "--output %s is the input file; choose another name",
                        request->output);
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", request->output);
    return access(exists ? path : dirname(path), W_OK)
               ? complain(EXIT_BAD_INPUT, "%s: cannot write: %s", request->output, strerror(errno))
               : 0;
}

int parse_neighbors(int argc, char **argv, neighbors_request *request) {
    *request = (neighbors_request){.search = NEARCELL_OPTIONS(0)};
    for (int option = 0;
         (option = getopt_long(argc, argv, ":c:d:r:t:o:h", long_options, NULL)) != -1;) {
        const int code = apply(option, argv[optind - 1], request);
        if (code || request->help) {
            return code;
        }
    }
    if (argc - optind > 1) {
        return complain(EXIT_USAGE, "expected one FILE, but got both '%s' and '%s'", argv[optind],
                        argv[optind + 1]);
    }
    if (optind == argc || request->search.radius == 0) {
        return complain(EXIT_USAGE, "%s is missing; usage: nearcell neighbors FILE --radius R",
                        optind == argc ? "FILE" : "--radius");
    }
    request->input = argv[optind];
    const nearcell_options *search = &request->search;
    if ((search->distances || search->vectors || search->sort) && request->kind != PAIRS_CSV &&
        request->kind != PAIRS_NPY) {
        return complain(
            EXIT_USAGE,
            "--distances, --vectors and --sort need an --output of pairs (.csv or .npy)");
    }
    return request->output ? check_output(request) : 0;
}
