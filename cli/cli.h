// The parts of the nearcell command.
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "nearcell/io.h"

// The exit codes, besides 0.
constexpr int EXIT_BAD_INPUT = 1;
constexpr int EXIT_USAGE = 2;
constexpr int EXIT_NO_MEMORY = 3;

// The subcommands, which return an exit code.
int run_search(int argc, char **argv, bool knn);
int run_audit(int argc, char **argv);
int run_heat(int argc, char **argv);

// ---- text.c ----

// Prints "nearcell: message" as one line on standard error, and returns `code`.
[[gnu::format(printf, 2, 3)]] int complain(int code, const char *format, ...);

// From here on, complain() prints nothing, since the first rank says the same.
void hush();

// Sets the message, and returns `status`.
[[gnu::format(printf, 3, 4)]] nearcell_status fail(nearcell_error *error, nearcell_status status,
                                                   const char *format, ...);

int exit_code(nearcell_status status);

typedef struct number_text {
    char text[32];
} number_text;

// With the fewest digits that read back as the same number.
number_text exactly(double value);

const char *boolean(bool value);

// Prints a name from a file so that it cannot drive a terminal, or as a JSON string.
void print_name(const char *name, bool json);

// ---- options.c ----

// For getopt_long's results. Each returns 0, or an exit code after complaining.
int parse_integer(const char *name, int most, int *value);
int parse_length(const char *name, double *length);
int refuse_option(int option, const char *argument, const char *command);

// Options that have no letter are numbered from here.
constexpr int FIRST_LONG_OPTION = 256;

// ---- search*.c: `neighbors` and `knn` ----

// An element of an array of floats or doubles.
static inline double real_at(const void *reals, int64_t k, nearcell_precision precision) {
    return precision == NEARCELL_FLOAT ? ((const float *)reals)[k] : ((const double *)reals)[k];
}

// Of points that were read from a file, and so lie one after another.
static inline double coordinate(const nearcell_points *points, int axis, int64_t point) {
    return real_at(points->axis[axis], point * points->dim, points->precision);
}

typedef enum output_kind { NO_OUTPUT, PAIRS_CSV, PAIRS_NPY, POINTS_VTP } output_kind;

// The box options, as given.
typedef struct box_request {
    double numbers[9];
    int count; // 0 without --box
    bool periodic[3], has_periodic, open;
} box_request;

typedef struct search_request {
    bool knn;
    const char *input, *queries, *output;
    output_kind kind;
    nearcell_read_options reading;
    int64_t query_frame;
    box_request box;
    nearcell_options search;
    bool has_rule, json, help;
} search_request;

static inline bool writes_pairs(const search_request *request) {
    return request->kind == PAIRS_CSV || request->kind == PAIRS_NPY;
}

extern const char *const rule_names[3];

// These return 0, or an exit code after complaining.
int parse_search(int argc, char **argv, bool knn, search_request *request);
int parse_box(box_request *box);
int parse_periodic(box_request *box);

void print_search_help(bool knn);

// The box that the options make of the file's.
nearcell_status choose_box(const search_request *request, const nearcell_point_file *file,
                           nearcell_box *box, nearcell_error *error);

static inline bool is_periodic(const nearcell_box *box) {
    return box->periodic[0] || box->periodic[1] || box->periodic[2];
}

// A file, in the precision of the search.
typedef struct point_set {
    nearcell_point_file file;
    nearcell_points points;
    const void *radii;
    void *converted; // holds the points or the radii, if the file's have another precision
} point_set;

typedef struct inputs {
    point_set data, queries;
    const point_set *rows; // the queries if there are any, and otherwise the data
    nearcell_box box;
} inputs;

nearcell_status read_inputs(const search_request *request, const nearcell_progress *progress,
                            inputs *in, nearcell_error *error);
void free_inputs(inputs *in);

typedef struct search_summary {
    const search_request *request;
    const inputs *in;
    const int32_t *counts;  // of each row: every neighbour, also for a half list
    const double *farthest; // for knn, the distance to each row's last neighbour
    int64_t pairs;
    double seconds; // of the search
} search_summary;

void print_search_summary(const search_summary *s);

// ---- heat_summary.c ----

typedef struct heat_summary {
    const nearcell_case *heat_case;
    const char *output;
    double setup_seconds, run_seconds;
} heat_summary;

void print_heat_summary(const heat_summary *run, const nearcell_heat_state *state, bool json);

// ---- progress.c ----

double seconds_now();

// A bar on standard error, once work has gone on for a while, and only on a terminal.
typedef struct progress_bar {
    const char *label;
    double start, stage_start, last_drawn;
    double first_fraction; // at the start of the stage
    bool resumed;          // the next report gives that
    bool terminal, visible;
} progress_bar;

// Starts a stage of the work.
nearcell_progress start_stage(progress_bar *bar, const char *label);
void clear_bar(progress_bar *bar);

// From here on, a signal that asks the program to end cancels the stage, so that it can clean up.
void defer_signals();
// Ends the program as the signal would have, if there was one.
void obey_signals();

// ---- ranks.c ----

// The other ranks, under mpirun.
typedef struct company {
    const nearcell_team *team; // NULL if there are none
    struct nearcell_mpi *mpi;
    bool started;
} company;

nearcell_status join_ranks(company *c, nearcell_error *error);
void leave_ranks(company *c);

// The threads for a rank that was given `asked`: by default, its share of the machine.
int threads_among(const company *c, int asked);

#endif
