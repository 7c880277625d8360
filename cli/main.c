// The nearcell command: picks a subcommand.
#include "cli.h"

#include <errno.h>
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

static int run(int argc, char **argv) {
    if (argc < 2) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    const char *command = argv[1];
    if (!strcmp(command, "neighbors")) {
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
    if (!strcmp(command, "--help") || !strcmp(command, "-h")) {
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
