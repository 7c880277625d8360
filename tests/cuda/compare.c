// Property tests: on random scenes, the GPU's rows equal the CPU's pair for pair, in every form,
// and a sample of them equals the brute force.
//
// Usage: cuda_compare SCENES [POINTS [FIRST]]. One scene in a few has up to POINTS points.
#include "../oracle.h"
#include "../random.h"
#include "../scenes.h"
#include "mirror.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int SMALL = 600;
constexpr int LARGE_EVERY = 23;
constexpr int SAMPLED_ROWS = 12;
constexpr int MOST_ENTRIES = 6000000;

typedef struct trial {
    scene scene;
    rng random;
    nearcell_cuda *cuda;
    nearcell_cuda_question question;
    nearcell_list expected; // with everything
    size_t dim, real;
    nearcell_error error;
} trial;

typedef struct entry {
    int32_t index, shift[3];
    double distance;
} entry;

static int by_bytes(const void *a, const void *b) { return memcmp(a, b, sizeof(entry)); }

static double real_at(const trial *t, const void *values, int64_t k) {
    return t->real == sizeof(float) ? ((const float *)values)[k] : ((const double *)values)[k];
}

// With only what `like` has, and in an order of their own.
static entry *entries_of(const trial *t, nearcell_row row, nearcell_row like) {
    entry *entries = calloc((size_t)row.count + 1, sizeof *entries);
    for (int32_t k = 0; k < row.count; k++) {
        entries[k].index = row.indices[k];
        entries[k].distance = like.distances ? real_at(t, row.distances, k) : 0;
        if (like.shifts) {
            memcpy(entries[k].shift, row.shifts + (size_t)k * t->dim, t->dim * sizeof(int32_t));
        }
    }
    qsort(entries, (size_t)row.count, sizeof *entries, by_bytes);
    return entries;
}

// The row is the CPU's, or as much of it as `room` holds: if it is sorted, the start.
static const char *check_row(const trial *t, int64_t point, nearcell_row row, int64_t room) {
    const nearcell_row whole = nearcell_list_row(&t->expected, point);
    if (row.count != (whole.count < room ? whole.count : room)) {
        return "another length";
    }
    const nearcell_sort sort = t->scene.options.sort;
    if ((sort && memcmp(row.indices, whole.indices, (size_t)row.count * sizeof(int32_t)) != 0) ||
        (sort == NEARCELL_SORT_DISTANCE && row.distances &&
         memcmp(row.distances, whole.distances, (size_t)row.count * t->real) != 0)) {
        return "another order";
    }
    entry *found = entries_of(t, row, row);
    entry *wanted = entries_of(t, whole, row);
    int32_t matched = 0;
    for (int32_t k = 0; k < whole.count && matched < row.count; k++) {
        matched += !by_bytes(found + matched, wanted + k);
    }
    free(found);
    free(wanted);
    return matched == row.count ? nullptr : "other entries";
}

static nearcell_csr device_csr(const trial *t, int64_t *offsets, size_t entries, bool distances,
                               bool shifts) {
    return (nearcell_csr){offsets, device_array(entries * sizeof(int32_t)),
                          distances ? device_array(entries * t->real) : nullptr, nullptr,
                          shifts ? device_array(entries * t->dim * sizeof(int32_t)) : nullptr};
}

static nearcell_csr host_csr(const trial *t, nearcell_csr csr, size_t entries) {
    return (nearcell_csr){
        to_host(csr.offsets, (size_t)(t->scene.points.count + 1) * sizeof(int64_t)),
        to_host(csr.indices, entries * sizeof(int32_t)), to_host(csr.distances, entries * t->real),
        to_host(csr.vectors, entries * t->dim * t->real),
        to_host(csr.shifts, entries * t->dim * sizeof(int32_t))};
}

static nearcell_row row_at(const trial *t, nearcell_csr csr, int64_t first, int64_t count) {
    const size_t k = (size_t)first;
    return (nearcell_row){(int32_t)count, csr.indices + k,
                          csr.distances ? (char *)csr.distances + k * t->real : nullptr,
                          csr.vectors ? (char *)csr.vectors + k * t->dim * t->real : nullptr,
                          csr.shifts ? csr.shifts + k * t->dim : nullptr};
}

static const char *check_measuring(trial *t, nearcell_csr csr, size_t total) {
    csr.distances = device_array(total * t->real);
    csr.vectors = device_array(total * t->dim * t->real);
    int32_t *rows = device_array(total * sizeof *rows);
    if (nearcell_cuda_measure(t->cuda, &t->question, &csr, (int64_t)total, rows, &t->error)) {
        return t->error.message;
    }
    csr = host_csr(t, csr, total);
    rows = to_host(rows, total * sizeof *rows);
    nearcell_options options = t->scene.options;
    options.shifts = csr.shifts ? NEARCELL_SHIFTS_YES : NEARCELL_SHIFTS_NO;
    const int64_t count = t->scene.points.count;
    oracle_row expected = {};
    const char *fault = nullptr;
    for (int32_t point = 0; !fault && point < count; point++) {
        const int64_t first = csr.offsets[point];
        const nearcell_row row = row_at(t, csr, first, csr.offsets[point + 1] - first);
        if (row.count && (rows[first] != point || rows[first + row.count - 1] != point)) {
            fault = "a wrong row number";
        } else if (point % (1 + count / SAMPLED_ROWS) == 0) {
            oracle_find(&t->scene.points, &options, point, &expected);
            fault = oracle_compare(&t->scene.points, &options, &expected, row);
        }
    }
    free(expected.entries);
    return fault;
}

static const char *check_compressed(trial *t) {
    const int64_t count = t->scene.points.count;
    int64_t *offsets = device_array((size_t)(count + 1) * sizeof *offsets);
    int64_t total = 0;
    if (nearcell_cuda_count(t->cuda, &t->question, offsets, &total, &t->error)) {
        return t->error.message;
    }
    if (total != t->expected.entry_count) {
        return "another total";
    }
    const nearcell_csr csr =
        device_csr(t, offsets, (size_t)total, rng_below(&t->random, 2),
                   rng_below(&t->random, 4) >= (t->scene.options.boxes ? 1 : 3));
    if (nearcell_cuda_fill(t->cuda, &csr, &t->error)) {
        return t->error.message;
    }
    const nearcell_csr found = host_csr(t, csr, (size_t)total);
    const char *fault = found.offsets[0] || found.offsets[count] != total ? "wrong ends" : nullptr;
    for (int64_t point = 0; !fault && point < count; point++) {
        const int64_t first = found.offsets[point];
        fault = check_row(t, point, row_at(t, found, first, found.offsets[point + 1] - first),
                          INT32_MAX);
    }
    return fault || (t->scene.options.boxes && !csr.shifts)
               ? fault
               : check_measuring(t, csr, (size_t)total);
}

static bool is_padded(const trial *t, nearcell_row row, const bool *mask, int32_t used) {
    const nearcell_points *targets = t->scene.options.targets;
    const int64_t sentinel = targets ? targets->count : t->scene.points.count;
    static const int32_t none[3];
    bool ok = true;
    for (int32_t k = 0; k < row.count; k++) {
        ok = ok && (!mask || mask[k] == (k < used)) &&
             (k < used || (row.indices[k] == sentinel &&
                           (!row.distances || real_at(t, row.distances, k) == INFINITY) &&
                           (!row.shifts || !memcmp(row.shifts + (size_t)k * t->dim, none,
                                                   t->dim * sizeof(int32_t)))));
    }
    return ok;
}

static const char *check_padded(trial *t, int32_t longest, int32_t width) {
    const size_t count = (size_t)t->scene.points.count;
    const size_t slots = count * (size_t)width;
    const nearcell_csr csr =
        device_csr(t, nullptr, slots, rng_below(&t->random, 2), rng_below(&t->random, 2));
    const nearcell_padded rows = {
        csr.indices,    rng_below(&t->random, 2) ? device_array(slots) : nullptr,
        (int64_t)count, width,
        csr.distances,  csr.shifts};
    const nearcell_cuda_needs needs = {device_array(count * sizeof(int32_t)),
                                       device_array(sizeof(int32_t)), device_array(1)};
    if (nearcell_cuda_padded(t->cuda, &t->question, &rows, &needs, &t->error) ||
        nearcell_cuda_wait(t->cuda, &t->error)) {
        return t->error.message;
    }
    if (*(int32_t *)to_host(needs.longest, sizeof(int32_t)) != longest ||
        *(bool *)to_host(needs.overflow, 1) != (longest > width)) {
        return "wrong needs";
    }
    const int32_t *counts = to_host(needs.counts, count * sizeof *counts);
    const bool *mask = to_host(rows.mask, slots);
    const nearcell_csr found = host_csr(t, csr, slots);
    const char *fault = nullptr;
    for (int64_t point = 0; !fault && point < rows.rows; point++) {
        const int64_t first = point * width;
        const int32_t used = counts[point] < width ? counts[point] : width;
        fault = counts[point] != t->expected.rows[point].count ? "a wrong count"
                : !is_padded(t, row_at(t, found, first, width), mask ? mask + first : nullptr, used)
                    ? "wrong padding"
                    : check_row(t, point, row_at(t, found, first, used), width);
    }
    return fault;
}

static const char *check_forms(trial *t) {
    const int64_t count = t->scene.points.count;
    int32_t longest = 0;
    for (int64_t point = 0; point < t->expected.point_count; point++) {
        const int32_t length = t->expected.rows[point].count;
        longest = length > longest ? length : longest;
    }
    const char *fault = check_compressed(t);
    const int32_t widths[] = {longest + rng_below(&t->random, 3),
                              rng_below(&t->random, longest + 1)};
    for (int k = 0; !fault && k < 2; k++) {
        fault = widths[k] * count > MOST_ENTRIES ? nullptr : check_padded(t, longest, widths[k]);
    }
    return fault;
}

// What the GPU has not is taken out.
static scene draw_scene(uint64_t seed, int32_t size) {
    scene s = seed % 3 ? make_featured_scene(seed, size) : make_scene(seed / 3, size, false);
    if (s.options.nearest || s.options.labels.radii) {
        free_scene(&s);
        return draw_scene(seed + 60000, size); // of the same shape, dimension and precision
    }
    s.options.labels.types = s.options.target_labels.types = nullptr;
    s.options.cutoffs = nullptr;
    s.options.type_count = 0;
    s.options.distances = s.options.vectors = true;
    s.options.shifts = NEARCELL_SHIFTS_YES;
    s.options.memory_limit = (size_t)MOST_ENTRIES * 48;
    return s;
}

// The handles live through all the scenes, which tests their reuse too. Returns the pairs
// compared, or -1.
static int64_t run_scene(uint64_t seed, int32_t size, nearcell_search *cpu, nearcell_cuda *cuda) {
    trial t = {draw_scene(seed, size), {seed}, cuda};
    t.dim = (size_t)t.scene.points.dim;
    t.real = t.scene.points.precision == NEARCELL_FLOAT ? sizeof(float) : sizeof(double);
    nearcell_points targets;
    t.question = mirror_question(&t.scene.points, &t.scene.options, seed % 2, &targets);
    if (seed % 5 == 0) {
        const double *wide = &t.scene.options.radius;
        const float narrow = t.real == sizeof(float) ? (float)*wide : 0;
        t.question.radius =
            to_device(t.real == sizeof(float) ? (const void *)&narrow : wide, t.real);
        t.question.options.radius = 0;
    }
    const nearcell_status status =
        nearcell_search_list(cpu, &t.scene.points, &t.scene.options, &t.expected, &t.error);
    // Some scenes collapse to one spot.
    const char *fault = status == NEARCELL_OUT_OF_MEMORY ? nullptr
                        : status                         ? t.error.message
                                                         : check_forms(&t);
    if (fault) {
        printf("seed %llu (%s, %lld points): %s\n", (unsigned long long)seed, t.scene.shape,
               (long long)t.scene.points.count, fault);
    }
    release_mirrors();
    free_scene(&t.scene);
    return fault ? -1 : t.expected.entry_count;
}

int main(int argc, char **argv) {
    const long scenes = argc > 1 ? strtol(argv[1], nullptr, 10) : 0;
    const int32_t large = argc > 2 ? (int32_t)strtol(argv[2], nullptr, 10) : SMALL;
    const long first = argc > 3 ? strtol(argv[3], nullptr, 10) : 0;
    nearcell_search *cpu = nullptr;
    nearcell_cuda *cuda = nullptr;
    nearcell_error error;
    if (nearcell_cuda_create(0, &cuda, &error) || nearcell_search_create(&cpu, &error)) {
        puts(error.message);
        return 1;
    }
    long failed = 0;
    long long pairs = 0;
    for (long seed = first; seed < first + scenes; seed++) {
        const int64_t own =
            run_scene((uint64_t)seed, seed % LARGE_EVERY ? SMALL : large, cpu, cuda);
        failed += own < 0;
        pairs += own < 0 ? 0 : own;
    }
    nearcell_search_destroy(cpu);
    nearcell_cuda_destroy(cuda);
    printf("%ld passed, with %lld pairs; %ld failed\n", scenes - failed, pairs, failed);
    return failed || !pairs;
}
