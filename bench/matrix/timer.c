// Times nearcell's C calls, or nanoflann's, on a problem that programs.py has put in a folder.
//
//     nearcell_bench LIBRARY FOLDER SEARCHES DIM RADIUS NEAREST WORD...
#include "timer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct blob {
    void *data; // NULL if there is no such file
    int64_t bytes;
} blob;

static blob load(const char *name) {
    struct stat about;
    if (stat(name, &about)) {
        return (blob){};
    }
    const blob b = {allocate((size_t)about.st_size), about.st_size};
    FILE *file = fopen(name, "rb");
    require(file && fread(b.data, (size_t)b.bytes, 1, file) == 1 && !fclose(file), name);
    return b;
}

static bool has(char **words, const char *word) {
    for (; *words && strcmp(*words, word) != 0; words++) {
    }
    return *words;
}

static nearcell_points points_in(blob b, int dim, bool wide) {
    return wide ? nearcell_points_double(b.data, b.bytes / dim / 8, dim)
                : nearcell_points_float(b.data, b.bytes / dim / 4, dim);
}

static nearcell_options options_from(char **words, int64_t count) {
    const blob cutoffs = load("cutoffs");
    const int32_t *batch = load("batch").data;
    return (nearcell_options){
        .half = has(words, "half"),
        .exclude_coincident = has(words, "exclude_coincident"),
        .distances = has(words, "distances"),
        .vectors = has(words, "vectors"),
        .sort = has(words, "by_index")      ? NEARCELL_SORT_INDEX
                : has(words, "by_distance") ? NEARCELL_SORT_DISTANCE
                                            : NEARCELL_SORT_NONE,
        .systems = batch ? batch[count - 1] + 1 : 0,
        .labels = {batch, load("radii").data, load("types").data},
        .rule = has(words, "max")   ? NEARCELL_RULE_MAX
                : has(words, "sum") ? NEARCELL_RULE_SUM
                                    : NEARCELL_RULE_QUERY,
        .type_count = (int32_t)sqrt((double)cutoffs.bytes / sizeof(double)),
        .cutoffs = cutoffs.data,
    };
}

static bool note_count(void *counts, int32_t point, const nearcell_row *row, int) {
    ((int32_t *)counts)[point] = row->count;
    return true;
}

// `counts` has an element for each point.
static int64_t time_nearcell(const nearcell_points *points, const nearcell_options *options,
                             char **words, int32_t *counts, int searches, double *seconds) {
    nearcell_error error;
    nearcell_search *search = nullptr;
    nearcell_list list = {};
    nearcell_padded rows = {.rows = points->count};
    if (has(words, "padded")) {
        require(!nearcell_search_create(&search, &error) &&
                    !nearcell_search_count(search, points, options, counts, nullptr, &error),
                error.message);
        for (int64_t k = 0; k < points->count; k++) {
            rows.width = counts[k] > rows.width ? counts[k] : rows.width;
        }
        rows.ids = allocate((size_t)(rows.rows * rows.width) * sizeof *rows.ids);
    }
    const bool counting = has(words, "counts");
    const bool visiting = has(words, "visits");
    for (int run = 0; run < searches; run++) {
        const double start = seconds_now();
        require(search || !nearcell_search_create(&search, &error), error.message);
        int64_t longest = 0;
        require(
            !(rows.ids   ? nearcell_search_padded(search, points, options, &rows, &longest, &error)
              : counting ? nearcell_search_count(search, points, options, counts, nullptr, &error)
              : visiting
                  ? nearcell_search_visit(search, points, options, note_count, counts, &error)
                  : nearcell_search_list(search, points, options, &list, &error)),
            error.message);
        seconds[run] = seconds_now() - start;
    }
    for (int64_t k = 0; !list.rows && k < points->count; k++) {
        list.entry_count += counts[k];
    }
    nearcell_search_destroy(search);
    free(rows.ids);
    return list.entry_count;
}

int main(int argc, char **argv) {
    require(argc > 6 && !chdir(argv[2]), "this program is run by `make bench`");
    char **words = argv + 7;
    const int searches = (int)strtol(argv[3], nullptr, 10);
    const int dim = (int)strtol(argv[4], nullptr, 10);
    const nearcell_points points = points_in(load("points"), dim, has(words, "float64"));
    const nearcell_points queries = points_in(load("queries"), dim, has(words, "float64"));
    const nearcell_points *rows = queries.count ? &queries : &points;
    nearcell_options options = options_from(words, points.count);
    options.radius = strtod(argv[5], nullptr);
    options.nearest = (int32_t)strtol(argv[6], nullptr, 10);
    options.distances |= options.nearest > 0;
    options.targets = queries.count ? &points : nullptr;
    nearcell_box box = {.periodic = {true, true, true}};
    const blob vectors = load("box");
    if (vectors.data) {
        memcpy(box.vectors, vectors.data, sizeof box.vectors);
        options.boxes = &box;
        options.shifts = options.nearest ? NEARCELL_SHIFTS_NO : NEARCELL_SHIFTS_YES;
    }

    double *seconds = allocate((size_t)searches * sizeof *seconds);
    int32_t *counts = allocate((size_t)rows->count * sizeof *counts);
    printf("%lld\n",
           (long long)(strcmp(argv[1], "nanoflann")
                           ? time_nearcell(rows, &options, words, counts, searches, seconds)
                           : time_nanoflann(rows, &options, searches, seconds)));
    for (int run = 0; run < searches; run++) {
        printf("%.9f\n", seconds[run]);
    }
    exit(0); // which frees the problem
}
