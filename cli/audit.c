// `nearcell audit`: holds rows of a fixed width against the exact answer.
#include "cli.h"
#include "nearcell/grid.h"

#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char help[] =
    "Usage: nearcell audit FILE --radius R [OPTION]...\n"
    "Holds neighbour rows of a fixed width against the exact answer, {j : 0 < distance <= R}.\n"
    "\n"
    "  -r, --radius R            in the file's unit\n"
    "  -c, --columns LIST        the coordinates, as for 'nearcell neighbors'\n"
    "  -d, --dim N               use the first N coordinates\n"
    "\n"
    "The rows (by default nearcell's own, as wide as they need to be):\n"
    "      --k-max K             nearcell's own, at this width\n"
    "      --ids PATH            yours: a .npy array with a row of point numbers for each point\n"
    "      --mask PATH           true where an id is used (default: ids from 0 to N - 1 are)\n"
    "      --include-coincident  points at one position are neighbours too\n"
    "\n"
    "The cells, which start at the points' lowest corner:\n"
    "      --cell-size S         at least R (default: R)\n"
    "      --bcap B              the most points that a cell may hold (default: no limit)\n"
    "\n"
    "  -t, --threads N           the most threads to use\n"
    "      --json                print the findings as one JSON object\n"
    "  -h, --help                show this help\n"
    "\n"
    "The exit status is 0 whatever the findings, and otherwise as for 'nearcell neighbors'.\n";

enum { K_MAX = FIRST_LONG_OPTION, IDS, MASK, COINCIDENT, CELL_SIZE, BCAP, JSON };

static const struct option long_options[] = {
    {"radius", required_argument, nullptr, 'r'},
    {"columns", required_argument, nullptr, 'c'},
    {"dim", required_argument, nullptr, 'd'},
    {"k-max", required_argument, nullptr, K_MAX},
    {"ids", required_argument, nullptr, IDS},
    {"mask", required_argument, nullptr, MASK},
    {"include-coincident", no_argument, nullptr, COINCIDENT},
    {"cell-size", required_argument, nullptr, CELL_SIZE},
    {"bcap", required_argument, nullptr, BCAP},
    {"threads", required_argument, nullptr, 't'},
    {"json", no_argument, nullptr, JSON},
    {"help", no_argument, nullptr, 'h'},
    {nullptr, 0, nullptr, 0},
};

typedef struct job {
    const char *input, *ids, *mask;
    int k_max, bcap;
    bool include_coincident, json, help;
    nearcell_read_options reading;
    nearcell_pair_query query;
    progress_bar bar;
    nearcell_point_file file;
    nearcell_search *search;
    nearcell_padded rows;
    nearcell_audit_report report;
    nearcell_error error;
} job;

static int apply(int option, const char *argument, job *j) {
    j->reading.columns = option == 'c' ? optarg : j->reading.columns;
    j->ids = option == IDS ? optarg : j->ids;
    j->mask = option == MASK ? optarg : j->mask;
    j->include_coincident |= option == COINCIDENT;
    j->json |= option == JSON;
    j->help = option == 'h';
    switch (option) {
    case 'r':
        return parse_length("radius", &j->query.cutoff);
    case CELL_SIZE:
        return parse_length("cell-size", &j->query.grid.cell_size);
    case 'd':
        return parse_integer("dim", 3, &j->reading.dim);
    case K_MAX:
        return parse_integer("k-max", INT_MAX, &j->k_max);
    case BCAP:
        return parse_integer("bcap", INT_MAX, &j->bcap);
    case 't':
        return parse_integer("threads", NEARCELL_MAX_THREADS, &j->query.threads);
    default:
        return option == ':' || option == '?' ? refuse_option(option, argument, "audit") : 0;
    }
}

static int parse(int argc, char **argv, job *j) {
    for (int option = 0;
         (option = getopt_long(argc, argv, ":r:c:d:t:h", long_options, nullptr)) != -1;) {
        const int code = apply(option, argv[optind - 1], j);
        if (code || j->help) {
            return code;
        }
    }
    if (argc - optind != 1 || j->query.cutoff == 0) {
        return complain(EXIT_USAGE,
                        "give one FILE and a radius; usage: nearcell audit FILE --radius R");
    }
    if (j->ids ? j->k_max : j->mask != nullptr) {
        return complain(EXIT_USAGE, j->ids ? "--ids have a width of their own; leave out --k-max"
                                           : "--mask needs --ids");
    }
    j->input = argv[optind];
    j->query.cell_capacity = j->bcap;
    return 0;
}

static nearcell_status find_own_rows(job *j) {
    const nearcell_points *points = &j->file.points;
    nearcell_options options = NEARCELL_OPTIONS(j->query.cutoff);
    options.exclude_coincident = !j->include_coincident;
    options.threads = j->query.threads;
    options.progress = start_stage(&j->bar, "Searching");
    // A width of 0 costs no memory, and gives the width that is needed.
    int64_t longest = 0;
    j->rows.rows = points->count;
    nearcell_status status =
        nearcell_search_padded(j->search, points, &options, &j->rows, &longest, &j->error);
    if (status != NEARCELL_OK) {
        return status;
    }
    // Slots beyond that would stay empty.
    j->rows.width = j->k_max && j->k_max < longest ? j->k_max : longest;
    const size_t slots = (size_t)(j->rows.rows * j->rows.width);
    const double bytes = (double)slots * (2 * sizeof(int32_t) + 1); // with the audit's copy
    const bool fits = bytes <= (double)nearcell_available_memory();
    j->rows.ids = fits ? malloc(slots * sizeof(int32_t) + 1) : nullptr;
    j->rows.mask = fits ? malloc(slots + 1) : nullptr;
    if (!j->rows.ids || !j->rows.mask) {
        return fail(&j->error, NEARCELL_OUT_OF_MEMORY,
                    "rows %lld wide need %.3g GB, which is not free; check the radius",
                    (long long)j->rows.width, bytes / 1e9);
    }
    return nearcell_search_padded(j->search, points, &options, &j->rows, &longest, &j->error);
}

static nearcell_status read_users_rows(job *j) {
    const nearcell_status status = nearcell_read_padded(j->ids, j->mask, &j->rows, &j->error);
    if (status == NEARCELL_OK && j->rows.rows != j->file.points.count) {
        return fail(&j->error, NEARCELL_BAD_DATA,
                    "%.400s has %lld rows, and %.400s has %lld points", j->ids,
                    (long long)j->rows.rows, j->input, (long long)j->file.points.count);
    }
    return status;
}

// Not nearcell_grid_cover, whose limits are those of cells one radius wide.
static nearcell_status place_grid(job *j) {
    const nearcell_points *points = &j->file.points;
    nearcell_grid *grid = &j->query.grid;
    grid->cell_size = grid->cell_size > 0 ? grid->cell_size : j->query.cutoff;
    double cells = 1;
    for (int axis = 0; points->count && axis < points->dim; axis++) {
        double low = INFINITY;
        double high = -INFINITY;
        for (int64_t point = 0; point < points->count; point++) {
            low = fmin(low, coordinate(points, axis, point));
            high = fmax(high, coordinate(points, axis, point));
        }
        grid->origin[axis] = low;
        cells *= floor((high - low) / grid->cell_size) + 1;
    }
    return cells < 0x1p62 ? NEARCELL_OK
                          : fail(&j->error, NEARCELL_BAD_ARGUMENT,
                                 "the points span %.3g cells, and the limit is 2^62; give a larger "
                                 "--cell-size",
                                 cells);
}

static nearcell_status work(job *j) {
    const nearcell_points *points = &j->file.points;
    j->reading.progress = start_stage(&j->bar, "Reading");
    nearcell_status status = nearcell_search_create(&j->search, &j->error);
    status = status ? status : nearcell_read_points(j->input, &j->reading, &j->file, &j->error);
    status = status ? status : place_grid(j);
    status = status ? status : j->ids ? read_users_rows(j) : find_own_rows(j);
    if (status != NEARCELL_OK) {
        return status;
    }
    j->query.progress = start_stage(&j->bar, "Auditing");
    return nearcell_audit(j->search, points, &j->query, j->include_coincident, &j->rows, &j->report,
                          &j->error);
}

static void print_report(const job *j) {
    const nearcell_audit_report *r = &j->report;
    const struct {
        const char *key, *label;
        int64_t value;
    } lines[] = {{"points", "Points", j->file.points.count},
                 {"entries", "Exact entries", r->entries},
                 {"missing", "Missing entries", r->missing},
                 {"false_positives", "False positives", r->false_positives},
                 {"duplicates", "Duplicates", r->duplicates},
                 {"asymmetric_pairs", "Asymmetric pairs", r->asymmetric_pairs},
                 {"pairs_on_cutoff", "Pairs on the cutoff", r->pairs_on_cutoff},
                 {"coincident_pairs", "Coincident pairs", r->coincident_pairs},
                 {"overfull_rows", "Overfull rows", r->overfull_rows},
                 {"k_max_needed", "Smallest k_max", r->needs.width},
                 {"Bcap_needed", "Smallest Bcap", r->needs.cell_capacity}};
    if (j->json) {
        printf("{\"recall\": %s, \"overflow\": %s", exactly(r->recall).text,
               boolean(r->needs.overflow));
    } else {
        printf("%-20s %.10g\n%-20s %s\n", "Recall", r->recall, "Overflow",
               r->needs.overflow ? "yes" : "no");
    }
    for (size_t k = 0; k < sizeof lines / sizeof *lines; k++) {
        printf(j->json ? ", \"%s\": %lld" : "%-20s %lld\n", j->json ? lines[k].key : lines[k].label,
               (long long)lines[k].value);
    }
    fputs(j->json ? "}\n" : "", stdout);
}

int run_audit(int argc, char **argv) {
    job j = {};
    const int code = parse(argc, argv, &j);
    if (code || j.help) {
        fputs(code ? "" : help, stdout);
        return code;
    }
    const nearcell_status status = work(&j);
    clear_bar(&j.bar);
    if (status == NEARCELL_OK) {
        print_report(&j);
    }
    nearcell_search_destroy(j.search);
    nearcell_point_file_free(&j.file);
    nearcell_padded_free(&j.rows);
    return status == NEARCELL_OK ? 0 : complain(exit_code(status), "%s", j.error.message);
}
