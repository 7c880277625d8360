// Times another library through a command that the user supplies. docs/performance.md gives the
// protocol.
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static double read_number(FILE *output) {
    char word[64];
    require(fscanf(output, "%63s", word) == 1, "the peer printed too few numbers");
    char *end = nullptr;
    const double number = strtod(word, &end);
    require(*end == '\0', "the peer printed something that is not a number");
    return number;
}

int64_t time_command(const contestant *who, int repeats, double *seconds) {
    const cloud *c = who->points;
    char path[] = "/tmp/nearcell-bench-XXXXXX";
    const int descriptor = mkstemp(path);
    FILE *file = descriptor < 0 ? nullptr : fdopen(descriptor, "wb");
    require(file &&
                fwrite(c->xyz, (c->radii ? 4 : 3) * sizeof(float), (size_t)c->count, file) ==
                    (size_t)c->count &&
                fclose(file) == 0,
            "cannot write the cloud to /tmp");

    char command[4096];
    const int length = snprintf(command, sizeof command, "%s %s %lld %.17g %d %s %d", who->command,
                                path, (long long)c->count, c->radius, who->options.threads,
                                who->preferred_order ? "preferred" : "given", repeats);
    require(length < (int)sizeof command, "the peer command is too long");
    // NOLINTNEXTLINE(bugprone-command-processor): the peer is a command line
    FILE *output = popen(command, "r");
    require(output != nullptr, "cannot start the peer");
    // The peer has read the file by the time it prints or ends.
    ungetc(getc(output), output);
    unlink(path);
    const int64_t entries = (int64_t)read_number(output);
    for (int run = 0; run < repeats; run++) {
        seconds[run] = read_number(output);
    }
    require(pclose(output) == 0, "the peer failed");
    return entries;
}
