// The help of `nearcell neighbors` and `nearcell knn`, which share most of their options.
#include "cli.h"

#include <stdio.h>

static const char input[] =
    "FILE is CSV, TSV, plain columns, XYZ, a LAMMPS dump, NumPy .npy, PLY or legacy VTK; - is\n"
    "standard input. Points are numbered from 0, in the file's order.\n"
    "\n"
    "Input:\n"
    "  -c, --columns LIST        the coordinates, by name or by number from 1: px,py or 2,3,4\n"
    "  -d, --dim N               use the first N coordinates (1, 2 or 3)\n"
    "      --frame N             of an XYZ file or a dump: 0 is the first, and -1 the last\n"
    "  -q, --queries PATH        find these points' neighbours (i) among those of FILE (j)\n"
    "      --query-frame N       the frame of the queries (default: 0)\n"
    "\n"
    "Box (default: that of FILE, or none):\n"
    "      --box LIST            one length, one for each axis, or the cell vectors in turn\n"
    "      --periodic AXES       such as xy (default: as in FILE, or all with --box)\n"
    "      --open                use no box\n";

static const char output[] =
    "      --vectors             add each pair's x[j] - x[i] + shift @ box\n"
    "      --json                print the summary as one JSON object\n"
    "  -t, --threads N           the most threads to use (default: all, or OMP_NUM_THREADS)\n"
    "  -h, --help                show this help\n"
    "\n"
    "In a periodic box, each pair has its shift: sx, sy, sz.\n"
    "Exit status: 0 done, 1 a file is bad or cannot be used, 2 bad arguments, 3 out of memory.\n";

typedef struct help {
    const char *usage, *options, *examples;
} help;

static const help of_neighbors = {
    "Usage: nearcell neighbors FILE --radius R [OPTION]...\n"
    "Finds every pair of points within a distance R of each other, and prints a summary.\n",

    "  -r, --radius R            in the file's unit; a pair exactly this far apart counts\n"
    "      --radius-column NAME  each point's own radius, from a column's name or number\n"
    "      --rule RULE           a pair's radius is then r[i] ('query', the default), the larger\n"
    "                            of the two ('max') or their 'sum'\n"
    "      --strict              leave out pairs exactly R apart\n"
    "      --exclude-coincident  leave out pairs at the same position\n"
    "      --half                list each pair once, with i <= j\n"
    "\n"
    "Output:\n"
    "  -o, --output PATH         .csv or .npy: the pairs; .vtp: the points and their\n"
    "                            neighbour counts, for ParaView\n"
    "      --sort KEY            order each point's pairs by 'index' or 'distance'\n"
    "      --distances           add each pair's distance\n",

    "  nearcell neighbors frame.vtk --radius 0.1\n"
    "  nearcell neighbors atoms.xyz -r 3.5 --half --distances -o pairs.csv\n"
    "  nearcell neighbors grains.csv --radius-column r --rule sum --box 2,2,5 --periodic xy\n"};

static const help of_knn = {
    "Usage: nearcell knn FILE -k K [OPTION]...\n"
    "Finds the K nearest neighbours of each point, and prints a summary.\n",

    "  -k, --nearest K           how many; ties go to the lower number\n"
    "      --max-radius R        look no farther, so that a point may have fewer\n"
    "      --strict              leave out pairs exactly R apart\n"
    "\n"
    "Output:\n"
    "  -o, --output PATH         .csv or .npy: the pairs and their distances, nearest first\n",

    "  nearcell knn melt.lammpstrj --frame -1 -k 12\n"
    "  nearcell knn scan.ply --queries probes.csv -k 1 -o nearest.csv\n"};

void print_search_help(bool knn) {
    const help *h = knn ? &of_knn : &of_neighbors;
    printf("%s\n%s\nSearch:\n%s%s\nExamples:\n%s", h->usage, input, h->options, output,
           h->examples);
}
