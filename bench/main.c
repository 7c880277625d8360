// The benchmark's tables, printed as Markdown. docs/performance.md gives the method.
#include "bench.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int MILLION = 1000000;
constexpr int NEIGHBORS = 40;
constexpr int MOST_PEERS = 4;

static const char *const shapes[] = {"uniform", "lattice", "plummer", "sheet"};
constexpr int SHAPES = sizeof shapes / sizeof *shapes;

typedef struct settings {
    const char *peers[MOST_PEERS]; // commands
    int peer_count;
    bool nanoflann;
    int threads;
} settings;

static contestant entry(timer *time, const cloud *c, int threads, bool preferred_order) {
    contestant who = {
        .time = time, .points = c, .preferred_order = preferred_order, .options = options_for(c)};
    who.options.threads = threads;
    return who;
}

static const char *order_name(bool preferred) { return preferred ? "preferred" : "shuffled"; }

static void race(const settings *s, const char *shape, const cloud *c, int threads,
                 bool preferred) {
    contestant field[MOST_PEERS + 2] = {entry(time_nearcell, c, threads, preferred)};
    int count = 1;
    for (int peer = 0; peer < s->peer_count; peer++) {
        field[count] = entry(time_command, c, threads, preferred);
        field[count++].command = s->peers[peer];
    }
    if (s->nanoflann) {
        field[count++] = entry(time_nanoflann, c, threads, preferred);
    }
    hold_contest(field, count);
    printf("| %s | %lld | %d | %s | %.3g |", shape, (long long)c->count, threads,
           order_name(preferred), 1e3 * field[0].median);
    for (int k = 1; k < count; k++) {
        // Peers round differently at the radius, but by no more than this.
        require(fabs((double)field[k].entries / (double)field[0].entries - 1) < 1e-3,
                "a peer found a different number of entries");
        printf(" %.4g | %.1fx |", 1e3 * field[k].median, field[k].median / field[0].median);
    }
    printf("\n");
}

static void print_heading(const settings *s) {
    printf("| Cloud | Points | Threads | Order | nearcell, ms |");
    for (int peer = 0; peer < s->peer_count; peer++) {
        printf(" Peer %d, ms | Ratio |", peer + 1);
    }
    printf("%s\n|---|--:|--:|---|--:|", s->nanoflann ? " nanoflann, ms | Ratio |" : "");
    for (int column = 0; column < s->peer_count + s->nanoflann; column++) {
        printf("--:|--:|");
    }
    printf("\n");
}

static void race_shapes(const settings *s, int64_t count) {
    print_heading(s);
    for (int shape = 0; shape < SHAPES; shape++) {
        const cloud c = make_cloud(shapes[shape], count, NEIGHBORS);
        for (int all = 0; all <= (s->threads > 1); all++) {
            race(s, shapes[shape], &c, all ? s->threads : 1, true);
            race(s, shapes[shape], &c, all ? s->threads : 1, false);
        }
        free(c.xyz);
    }
}

static void large_table(const settings *s) { race_shapes(s, MILLION); }
static void small_table(const settings *s) { race_shapes(s, 1000); }

static void radii_table(const settings *given) {
    static const char *const names[] = {"random 1:3", "random 1:10", "graded 1:3", "graded 1:10"};
    settings s = *given;
    s.nanoflann = false;
    print_heading(&s);
    for (int k = 0; k < 4; k++) {
        const cloud c = make_cloud_with_radii(k > 1, k % 2 ? 10 : 3, MILLION, NEIGHBORS);
        race(&s, names[k], &c, s.threads, true);
        race(&s, names[k], &c, s.threads, false);
        free(c.xyz);
    }
}

static void scaling_table(const settings *s) {
    printf("| Cloud | Order | Double over float | 10 million over 1 million, per point |\n"
           "|---|---|--:|--:|\n");
    for (int shape = 0; shape < SHAPES; shape++) {
        const cloud c = make_cloud(shapes[shape], MILLION, NEIGHBORS);
        const cloud large = make_cloud(shapes[shape], (int64_t)10 * MILLION, NEIGHBORS);
        for (int preferred = 1; preferred >= 0; preferred--) {
            contestant field[3] = {entry(time_nearcell, &c, s->threads, preferred),
                                   entry(time_nearcell, &c, s->threads, preferred),
                                   entry(time_nearcell, &large, s->threads, preferred)};
            field[1].in_double = true;
            hold_contest(field, 3);
            printf("| %s | %s | %.2f | %.2f |\n", shapes[shape], order_name(preferred),
                   field[1].median / field[0].median, field[2].median / field[0].median / 10);
        }
        free(c.xyz);
        free(large.xyz);
    }
}

static void options_table(const settings *s) {
    enum {
        PLAIN,
        FIRST,
        CSR,
        COUNT,
        HALF,
        APART,
        DISTANCES,
        VECTORS,
        INDEX,
        NEAREST,
        FAR,
        EXACT,
        ALL
    };
    static const char *const names[ALL] = {"Full list",
                                           "First call on a new handle",
                                           "With a copy to CSR",
                                           "Counts alone",
                                           "Half list",
                                           "`exclude_coincident`",
                                           "Distances",
                                           "Distances and vectors",
                                           "Sorted by index",
                                           "Sorted by distance",
                                           "Ten outliers at 10^30",
                                           "Exact lattice, radius of 2 spacings"};
    const cloud c = make_cloud("uniform", MILLION, NEIGHBORS);
    const cloud far = make_cloud("outliers", MILLION, NEIGHBORS);
    const cloud exact = make_cloud("exact lattice", MILLION, 0);
    contestant fields[2][ALL];
    for (int preferred = 0; preferred < 2; preferred++) {
        contestant *field = fields[preferred];
        for (int k = 0; k < ALL; k++) {
            const cloud *points = k == FAR ? &far : k == EXACT ? &exact : &c;
            field[k] = entry(time_nearcell, points, s->threads, preferred);
        }
        field[FIRST].first_call = field[CSR].to_csr = field[COUNT].count_only = true;
        field[HALF].options.half = field[APART].options.exclude_coincident = true;
        field[DISTANCES].options.distances = true;
        field[VECTORS].options.distances = field[VECTORS].options.vectors = true;
        field[INDEX].options.sort = NEARCELL_SORT_INDEX;
        field[NEAREST].options.sort = NEARCELL_SORT_DISTANCE;
        hold_contest(field, ALL);
    }
    printf("| Case | Preferred order, ms | Shuffled, ms |\n|---|--:|--:|\n");
    for (int k = 0; k < ALL; k++) {
        printf("| %s | %.0f | %.0f |\n", names[k], 1e3 * fields[1][k].median,
               1e3 * fields[0][k].median);
    }
    free(c.xyz);
    free(far.xyz);
    free(exact.xyz);
}

static double status_bytes(const char *key) {
    FILE *file = fopen("/proc/self/status", "r");
    require(file != nullptr, "cannot read /proc/self/status");
    char line[256] = "";
    while (fgets(line, sizeof line, file) && strncmp(line, key, strlen(key)) != 0) {
    }
    fclose(file);
    return 1024 * strtod(line + strlen(key), nullptr);
}

// How far a first call raises the peak of resident memory.
static double peak_bytes(contestant *who) {
    malloc_trim(0);
    FILE *file = fopen("/proc/self/clear_refs", "w");
    require(file && fputs("5", file) >= 0 && fclose(file) == 0, "cannot reset the memory peak");
    const double before = status_bytes("VmRSS:");
    double seconds = 0;
    who->entries = time_nearcell(who, 0, &seconds);
    return status_bytes("VmHWM:") - before;
}

static void memory_table(const settings *s) {
    printf("| Cloud | Neighbours | Peak, MB | Bytes a point, besides 4 an entry |\n"
           "|---|--:|--:|--:|\n");
    static const int densities[] = {2, 500};
    for (int k = 0; k < SHAPES + 2; k++) {
        const char *shape = shapes[k < SHAPES ? k : 0];
        const int neighbors = k < SHAPES ? NEIGHBORS : densities[k - SHAPES];
        const cloud c = make_cloud(shape, MILLION, neighbors);
        contestant who = entry(time_nearcell, &c, s->threads, false);
        const double peak = peak_bytes(&who);
        printf("| %s | %d | %.0f | %.0f |\n", shape, neighbors, peak / 1e6,
               (peak - 4 * (double)who.entries) / MILLION);
        free(c.xyz);
    }
}

static const struct {
    const char *name;
    void (*print)(const settings *);
} tables[] = {{"large", large_table},     {"small", small_table},     {"radii", radii_table},
              {"scaling", scaling_table}, {"options", options_table}, {"memory", memory_table}};
constexpr int TABLES = sizeof tables / sizeof *tables;

int main(int argc, char **argv) {
    settings s = {.nanoflann = true, .threads = nearcell_threads(0)};
    unsigned chosen = 0;
    for (int k = 1; k < argc; k++) {
        int table = 0;
        for (; table < TABLES && strcmp(argv[k], tables[table].name) != 0; table++) {
        }
        if (table < TABLES) {
            chosen |= 1U << table;
        } else if (strcmp(argv[k], "--no-nanoflann") == 0) {
            s.nanoflann = false;
        } else {
            require(strcmp(argv[k], "--peer") == 0 && k + 1 < argc && s.peer_count < MOST_PEERS,
                    "usage: [--peer COMMAND]... [--no-nanoflann] "
                    "[large|small|radii|scaling|options|memory]...");
            s.peers[s.peer_count++] = argv[++k];
        }
    }
    setvbuf(stdout, nullptr, _IOLBF, 0);
    for (int table = 0; table < TABLES; table++) {
        if (!chosen || chosen >> table & 1) {
            printf("\n## %s\n\n", tables[table].name);
            tables[table].print(&s);
        }
    }
    return 0;
}
