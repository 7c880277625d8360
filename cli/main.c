// The nearcell command: picks a subcommand.
#include "cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char help[] =
    "Usage: nearcell COMMAND [OPTION]...\n"
    "Finds exactly which particles are near which, and conducts heat between them.\n"
    "\n"
    "Commands:\n"
    "  neighbors FILE --radius R   find every pair of points within a radius\n"
    "  knn FILE -k K               find each point's K nearest\n"
    "  audit FILE --radius R       hold rows of a fixed width against the exact answer\n"
    "  heat CASE --output DIR      solve heat conduction in solids, by SPH\n"
    "\n"
    "Options:\n"
    "  -h, --help      show this help; 'nearcell COMMAND --help' shows a command's\n"
    "      --version   show the version\n";

static bool hushed;

void hush() { hushed = true; }

int complain(int code, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    // It may quote a file or an argument, and must stay one line that cannot drive a terminal.
    for (char *c = message; *c; c++) {
        *c = (char)((unsigned char)*c < ' ' || *c == 0x7F ? '?' : *c);
    }
    if (!hushed) {
        fprintf(stderr, "nearcell: %s\n", message);
    }
    return code;
}

nearcell_status fail(nearcell_error *error, nearcell_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

int exit_code(nearcell_status status) {
    return status == NEARCELL_BAD_ARGUMENT    ? EXIT_USAGE
           : status == NEARCELL_OUT_OF_MEMORY ? EXIT_NO_MEMORY
                                              : EXIT_BAD_INPUT;
}

static int run(int argc, char **argv) {
    if (argc < 2) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    const char *command = argv[1];
    if (!strcmp(command, "neighbors") || !strcmp(command, "neighbours")) {
        return run_search(argc - 1, argv + 1, false);
    }
    if (!strcmp(command, "knn")) {
        return run_search(argc - 1, argv + 1, true);
    }
    if (!strcmp(command, "audit")) {
        return run_audit(argc - 1, argv + 1);
    }
    if (!strcmp(command, "heat")) {
        return run_heat(argc - 1, argv + 1);
    }
    if (!strcmp(command, "--help") || !strcmp(command, "-h") || !strcmp(command, "help")) {
        fputs(help, stdout);
        return 0;
    }
    if (!strcmp(command, "--version")) {
        printf("nearcell %s\n", nearcell_version());
        return 0;
    }
    return complain(EXIT_USAGE, "'%s' is not a command; see 'nearcell --help'", command);
}

int main(int argc, char **argv) {
    const int code = run(argc, argv);
    if (fflush(stdout) || ferror(stdout)) {
        return complain(EXIT_BAD_INPUT, "cannot write to standard output: %s", strerror(errno));
    }
    return code;
}
