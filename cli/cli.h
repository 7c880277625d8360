// The parts of the nearcell command.
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "nearcell/io.h"

// The exit codes, besides 0.
enum { EXIT_BAD_INPUT = 1, EXIT_USAGE = 2, EXIT_NO_MEMORY = 3 };

// Prints "nearcell: message" as one line on standard error, and returns `code`.
__attribute__((format(printf, 2, 3))) int complain(int code, const char *format, ...);

int exit_code(nearcell_status status);

// For getopt_long's results. Each returns 0, or an exit code after complaining.
int parse_integer(const char *name, int most, int *value);
int parse_length(const char *name, double *length);
int refuse_option(int option, const char *argument, const char *command);

// Options that have no letter are numbered from here.
enum { FIRST_LONG_OPTION = 256 };

typedef struct number_text {
    char text[32];
} number_text;

// With the fewest digits that read back as the same number.
number_text exactly(double value);

typedef enum output_kind { NO_OUTPUT, PAIRS_CSV, PAIRS_NPY, POINTS_VTP } output_kind;

typedef struct neighbors_request {
    const char *input, *output;
    output_kind kind;
    nearcell_read_options reading;
    nearcell_options search;
    bool json, help;
} neighbors_request;

// Returns 0, or an exit code after complaining.
int parse_neighbors(int argc, char **argv, neighbors_request *request);
extern const char neighbors_help[];

int run_neighbors(int argc, char **argv);
int run_audit(int argc, char **argv);
int run_heat(int argc, char **argv);

typedef struct summary {
    const neighbors_request *request;
    const nearcell_point_file *file;
    const int32_t *counts; // every neighbour, also for a half list
    int64_t pairs;
    double seconds; // of the search
} summary;

void print_summary(const summary *s);

double seconds_now(void);

// A bar on standard error, once work has gone on for a while, and only on a terminal.
typedef struct progress_bar {
    const char *label;
    double start, stage_start, last_drawn;
    bool terminal, visible;
} progress_bar;

// Starts a stage of the work.
nearcell_progress start_stage(progress_bar *bar, const char *label);
void clear_bar(progress_bar *bar);

// From here on, a signal that asks the program to end cancels the stage, so that it can clean up.
void defer_signals(void);
// Ends the program as the signal would have, if there was one.
void obey_signals(void);

#endif
