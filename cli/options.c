// What the subcommands' options have in common.
#include "cli.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>

int parse_integer(const char *name, int most, int *value) {
    char *end = nullptr;
    const long number = strtol(optarg, &end, 10);
    if (*end || number < 1 || number > most) {
        return complain(EXIT_USAGE, "--%s is '%s'; it must be from 1 to %d", name, optarg, most);
    }
    *value = (int)number;
    return 0;
}

int parse_length(const char *name, double *length) {
    char *end = nullptr;
    *length = strtod(optarg, &end);
    return !*end && *length > 0 && isfinite(*length)
               ? 0
               : complain(EXIT_USAGE, "--%s is '%s'; it must be a positive number, such as 0.5",
                          name, optarg);
}

int refuse_option(int option, const char *argument, const char *command) {
    if (option == ':') {
        return complain(EXIT_USAGE, "%s needs a value", argument);
    }
    return complain(
        EXIT_USAGE, "'%s' is not an option; see 'nearcell %s --help'",
        optopt && optopt < FIRST_LONG_OPTION ? (char[]){'-', (char)optopt, 0} : argument, command);
}
