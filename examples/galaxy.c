// Writes the demo's input: a million stars of a spiral galaxy, in random order, as CSV.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double bell(void) { return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48()); }

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "w") : NULL;
    if (!file) {
        fprintf(stderr, "usage: example_galaxy OUTPUT.csv, in a folder that can be written\n");
        return 1;
    }
    srand48(1);
    fprintf(file, "x,y,z\n");
    for (int star = 0; star < 1000000; star++) {
        const double radius = -log((1 - drand48()) * (1 - drand48())); // an exponential disc
        const double angle = M_PI * (star % 2) + 3 * log(0.5 + radius) + 0.6 * bell();
        fprintf(file, "%.6f,%.6f,%.6f\n", radius * cos(angle), radius * sin(angle), 0.08 * bell());
    }
    return fclose(file) != 0;
}
