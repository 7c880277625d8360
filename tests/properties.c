// Property tests: on random scenes, the list equals the brute force, and every instruction set,
// thread count and way of asking gives the same bytes.
//
// Usage: properties SCENES [ISA]. It fails if ISA is not among those run. It uses no test
// framework, so that it cross-compiles with nothing but libc.
#include "oracle.h"
#include "scenes.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALL = 1200,
    // Large enough for the sort to use buckets and threads. One scene in LARGE_EVERY is this size,
    // and only a sample of its rows is put to the brute force.
    LARGE = 70000,
    LARGE_EVERY = 23,
    SAMPLED_ROWS = 200,
    MOST_ENTRIES = 4000000, // some scenes collapse to one spot; those are only counted
};

static const char *const isa_names[] = {"portable", "avx2", "avx512", "neon"};
constexpr int ISAS = sizeof isa_names / sizeof *isa_names;

typedef struct trial {
    scene scene;
    nearcell_list reference; // from the portable code on one thread
    const char *isa;         // in use
    bool listed;
    int32_t *counts;
    atomic_int *visits;
    nearcell_error error;
} trial;

static bool same_row(const nearcell_list *list, int64_t point, nearcell_row row) {
    const nearcell_row own = nearcell_list_row(list, point);
    const size_t count = (size_t)own.count;
    const size_t size = list->precision == NEARCELL_FLOAT ? sizeof(float) : sizeof(double);
    return own.count == row.count && !memcmp(own.indices, row.indices, count * sizeof(int32_t)) &&
           (!own.distances || !memcmp(own.distances, row.distances, count * size)) &&
           (!own.vectors || !memcmp(own.vectors, row.vectors, count * size * (size_t)list->dim)) &&
           (!own.shifts ||
            !memcmp(own.shifts, row.shifts, count * sizeof(int32_t) * (size_t)list->dim));
}

// Sets the reference. The oracle gets `options`, which have no index.
static const char *check_against_oracle(trial *t, nearcell_search *search,
                                        const nearcell_options *options) {
    const nearcell_points *points = &t->scene.points;
    int64_t total = 0;
    t->isa = "portable";
    t->scene.options.threads = 1;
    if (nearcell_search_count(search, points, &t->scene.options, t->counts, &total, &t->error)) {
        return t->error.message;
    }
    t->listed = total <= MOST_ENTRIES;
    if (t->listed &&
        nearcell_search_list(search, points, &t->scene.options, &t->reference, &t->error)) {
        return t->error.message;
    }
    oracle_row expected = {};
    const char *fault = t->listed && t->reference.entry_count != total ? "a wrong total" : nullptr;
    const int32_t step =
        t->scene.features ? 1 + (int32_t)points->count /
                                    (points->count > SMALL ? SAMPLED_ROWS / 10 : SAMPLED_ROWS / 2)
        : points->count > SMALL ? 1 + (int32_t)points->count / SAMPLED_ROWS
                                : 1;
    for (int32_t point = 0; !fault && point < points->count; point += t->listed ? step : 9 * step) {
        oracle_find(points, options, point, &expected);
        if (expected.count != t->counts[point]) {
            fault = "a wrong count";
        } else if (t->listed) {
            fault =
                oracle_compare(points, options, &expected, nearcell_list_row(&t->reference, point));
        }
    }
    free(expected.entries);
    return fault;
}

static const char *check_counts(trial *t, nearcell_search *search) {
    const size_t count = (size_t)t->scene.points.count;
    int32_t *counts = malloc((count + 1) * sizeof *counts);
    int64_t total = 0;
    const char *fault = nullptr;
    if (nearcell_search_count(search, &t->scene.points, &t->scene.options, counts, &total,
                              &t->error)) {
        fault = t->error.message;
    }
    for (size_t point = 0; !fault && point < count; point++) {
        total -= counts[point];
        fault = counts[point] == t->counts[point] ? nullptr : "other counts";
    }
    free(counts);
    return fault ? fault : total ? "a total that is not the sum of the counts" : nullptr;
}

static const char *check_list(trial *t, nearcell_search *search) {
    nearcell_list list;
    if (nearcell_search_list(search, &t->scene.points, &t->scene.options, &list, &t->error)) {
        return t->error.message;
    }
    for (int64_t point = 0; point < list.point_count; point++) {
        if (!same_row(&t->reference, point, nearcell_list_row(&list, point)) ||
            list.order[point] != t->reference.order[point]) {
            return "other bytes";
        }
    }
    return list.entry_count == t->reference.entry_count ? nullptr : "another total";
}

static bool check_row(void *context, int32_t point, const nearcell_row *row, int thread) {
    trial *t = context;
    t->visits[point]++;
    return thread < t->scene.options.threads && same_row(&t->reference, point, *row);
}

static const char *check_visits(trial *t, nearcell_search *search) {
    if (nearcell_search_visit(search, &t->scene.points, &t->scene.options, check_row, t,
                              &t->error)) {
        return "other bytes in a visit";
    }
    for (int64_t point = 0; point < t->scene.points.count; point++) {
        if (atomic_exchange(&t->visits[point], 0) != 1) {
            return "a point that is not visited once";
        }
    }
    return nullptr;
}

// Padded rows are the start of the list's, also where most do not fit.
static const char *check_padded(trial *t, nearcell_search *search) {
    const nearcell_list *list = &t->reference;
    const int64_t width =
        1 + list->entry_count / (list->point_count + 1) / t->scene.options.threads;
    const size_t slots = (size_t)(list->point_count * width) + 1;
    const nearcell_padded rows = {malloc(slots * sizeof(int32_t)), nullptr, list->point_count,
                                  width, .unsorted = true};
    int64_t longest = 0;
    const char *fault = nearcell_search_padded(search, &t->scene.points, &t->scene.options, &rows,
                                               &longest, &t->error)
                            ? t->error.message
                            : nullptr;
    const nearcell_points *targets = t->scene.options.targets;
    int64_t needed = 0;
    for (int64_t point = 0; !fault && point < list->point_count; point++) {
        const nearcell_span row = list->rows[point];
        needed = row.count > needed ? row.count : needed;
        for (int64_t k = 0; k < width; k++) {
            const int64_t sentinel = targets ? targets->count : list->point_count;
            if (rows.ids[point * width + k] != (k < row.count ? row.indices[k] : sentinel)) {
                fault = "other padded rows";
            }
        }
    }
    free(rows.ids);
    return fault || longest == needed ? fault : "a wrong width";
}

static const char *check_handle(trial *t, nearcell_search *search) {
    const char *fault = check_counts(t, search);
    fault = fault || !t->listed ? fault : check_list(t, search);
    fault = fault || !t->listed || t->scene.options.index ? fault : check_padded(t, search);
    return fault || !t->listed ? fault : check_visits(t, search);
}

// What a list of indices alone is given later is what it could have had at once.
static const char *check_measuring(trial *t) {
    const nearcell_list *list = &t->reference;
    const size_t dim = (size_t)list->dim;
    const size_t size = list->precision == NEARCELL_FLOAT ? sizeof(float) : sizeof(double);
    const size_t entries = (size_t)list->entry_count + 1;
    const nearcell_csr csr = {malloc(((size_t)list->point_count + 1) * sizeof(int64_t)),
                              malloc(entries * sizeof(int32_t)), malloc(entries * size),
                              malloc(entries * 3 * size), malloc(entries * 3 * sizeof(int32_t))};
    nearcell_options options = t->scene.options;
    options.shifts = list->has_shifts ? NEARCELL_SHIFTS_YES : NEARCELL_SHIFTS_NO;
    const nearcell_csr held = {csr.offsets, csr.indices,
                               .shifts = list->has_shifts ? csr.shifts : nullptr};
    const char *fault =
        nearcell_list_to_csr(list, &held, 1, &t->error) ||
                nearcell_csr_measure(&t->scene.points, &options, &csr, list->order, &t->error)
            ? t->error.message
            : nullptr;
    options.distances = options.vectors = true;
    options.shifts = NEARCELL_SHIFTS_YES;
    oracle_row expected = {};
    for (int32_t point = 0; !fault && point < list->point_count;
         point += 1 + (int32_t)list->point_count / 16) {
        const size_t first = (size_t)csr.offsets[point];
        oracle_find(&t->scene.points, &options, point, &expected);
        const nearcell_row row = {
            list->rows[point].count, csr.indices + first, (char *)csr.distances + first * size,
            (char *)csr.vectors + first * dim * size, csr.shifts + first * dim};
        fault =
            oracle_compare(&t->scene.points, &options, &expected, row) ? "wrong measures" : nullptr;
    }
    void *const arrays[] = {csr.offsets, csr.indices, csr.distances,
                            csr.vectors, csr.shifts,  expected.entries};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++) {
        free(arrays[k]);
    }
    return fault;
}

static const char *check_handles(trial *t, uint64_t seed, nearcell_search **handles) {
    static const int thread_counts[] = {1, 2, 3, 7};
    const char *fault = nullptr;
    for (int k = 0; !fault && k < ISAS; k++) {
        if (handles[k]) {
            t->isa = isa_names[k];
            t->scene.options.threads = thread_counts[(seed / 120 + seed / 2 + (uint64_t)k) % 4];
            fault = check_handle(t, handles[k]);
        }
    }
    return fault;
}

// An index has its own order for unsorted rows, and so its own reference.
static const char *check_index(trial *t, uint64_t seed, nearcell_search *reference,
                               nearcell_search **handles) {
    const nearcell_options given = t->scene.options;
    nearcell_options *options = &t->scene.options;
    nearcell_index *index = nullptr;
    options->labels = given.target_labels;
    const char *fault = nearcell_index_create(given.targets, options, &index, &t->error)
                            ? t->error.message
                            : nullptr;
    options->labels = given.labels;
    options->targets = nullptr;
    options->boxes = nullptr;
    options->index = index;
    fault = fault ? fault : check_against_oracle(t, reference, &given);
    fault = fault ? fault : check_handles(t, seed, handles);
    nearcell_index_destroy(index);
    *options = given;
    return fault;
}

// The handles live through all the scenes, which tests their reuse too.
static bool run_scene(uint64_t seed, nearcell_search *reference, nearcell_search **handles) {
    const int32_t size = seed / 2 % LARGE_EVERY ? SMALL : LARGE;
    trial t = {.scene = seed % 2 ? make_featured_scene(seed / 2, size)
                                 : make_scene(seed / 2, size, false)};
    t.counts = calloc((size_t)t.scene.points.count + 1, sizeof *t.counts);
    t.visits = calloc((size_t)t.scene.points.count + 1, sizeof *t.visits);
    const char *fault = check_against_oracle(&t, reference, &t.scene.options);
    if (!fault && t.listed && t.scene.options.shifts && !t.scene.options.nearest) {
        fault = check_measuring(&t);
    }
    fault = fault ? fault : check_handles(&t, seed, handles);
    fault = fault || !t.scene.options.targets ? fault : check_index(&t, seed, reference, handles);
    if (fault) {
        printf("seed %llu (%s, %lld points, %s, %d threads): %s\n", (unsigned long long)seed,
               t.scene.shape, (long long)t.scene.points.count, t.isa, t.scene.options.threads,
               fault);
    }
    free_scene(&t.scene);
    free(t.counts);
    free(t.visits);
    return !fault;
}

static nearcell_search *handle_for(const char *isa) {
    nearcell_search *search = nullptr;
    setenv("NEARCELL_ISA", isa, 1);
    nearcell_search_create(&search, nullptr);
    unsetenv("NEARCELL_ISA");
    return search;
}

int main(int argc, char **argv) {
    const long scenes = argc > 1 ? strtol(argv[1], nullptr, 10) : 0;
    nearcell_search *reference = handle_for("portable");
    nearcell_search *handles[ISAS];
    bool has_required = argc < 3;
    for (int k = 0; k < ISAS; k++) {
        handles[k] = handle_for(isa_names[k]);
        if (handles[k]) {
            printf("testing %s\n", nearcell_search_isa(handles[k]));
            has_required = has_required || !strcmp(argv[2], nearcell_search_isa(handles[k]));
        }
    }
    long failed = 0;
    for (long seed = 0; seed < scenes; seed++) {
        failed += !run_scene((uint64_t)seed, reference, handles);
    }
    for (int k = 0; k < ISAS; k++) {
        nearcell_search_destroy(handles[k]);
    }
    nearcell_search_destroy(reference);
    printf("%ld passed, %ld failed\n", scenes - failed, failed);
    return failed || scenes < 1 || !has_required;
}
