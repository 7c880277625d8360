// Times the GPU's search, index included, on the host's clock and up to the end of the last kernel.
//
// Usage: nearcell_bench_cuda [ROW [RUNS]]. A row is picked by its number, for a profiler.
#include "bench.h"
#include "clouds.h"
#include "cuda/mirror.h"
#include "random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int RUNS = 21;
constexpr int MOST_SLOTS = 1000000000;

typedef struct subject {
    const char *name, *shape; // one of clouds.c, or "crystal"
    int64_t count;
    double neighbors;
    bool periodic, in_double, shuffled;
    int32_t systems;
} subject;

static const subject subjects[] = {
    {"crystal", "crystal", 524288, 42, true},
    {"crystal, shuffled", "crystal", 524288, 42, true, .shuffled = true},
    {"crystal, double", "crystal", 524288, 42, true, .in_double = true},
    {"uniform, periodic", "uniform", 524288, 42, true},
    {"uniform, periodic", "uniform", 4096, 42, true},
    {"uniform, periodic", "uniform", 100000, 300, true},
    {"uniform", "uniform", 10000000, 42},
    {"Plummer", "plummer", 1000000, 42},
    {"outliers", "outliers", 1000000, 42},
    {"10,000 periodic systems", "uniform", 500000, 42, true, .systems = 10000},
};

// Face-centred cubic, with three shells of 12, 6 and 24 within the radius.
static cloud make_crystal(const subject *s, nearcell_box *box) {
    const int64_t cells[3] = {64, 64, s->count / 4 / 64 / 64};
    cloud c = {s->count, allocate((size_t)s->count * 3 * sizeof(float)), 5};
    rng r = {1};
    for (int64_t point = 0; point < c.count; point++) {
        const int64_t place = s->shuffled ? rng_below(&r, point + 1) : point;
        for (int64_t axis = 0, rest = point / 4; axis < 3; rest /= cells[axis++]) {
            const bool centred = point % 4 && point % 4 - 1 != axis;
            c.xyz[3 * point + axis] = place < point ? c.xyz[3 * place + axis] : 0;
            c.xyz[3 * place + axis] = (float)(4 * (rest % cells[axis]) + (centred ? 2 : 0));
            box->vectors[axis][axis] = 4 * (double)cells[axis];
        }
    }
    return c;
}

typedef struct race {
    nearcell_cuda *cuda;
    nearcell_cuda_question question;
    nearcell_csr csr;
    nearcell_padded rows;
    nearcell_cuda_needs needs;
    int64_t total;
    int runs;
} race;

static nearcell_cuda_question pose(const subject *s) {
    const int32_t systems = s->systems ? s->systems : 1;
    nearcell_box *boxes = allocate((size_t)systems * sizeof *boxes);
    *boxes = (nearcell_box){{{1}, {0, 1}, {0, 0, 1}}, {true, true, true}};
    const bool crystal = !strcmp(s->shape, "crystal");
    cloud c = crystal ? make_crystal(s, boxes) : make_cloud(s->shape, s->count, s->neighbors);
    nearcell_options options = NEARCELL_OPTIONS(c.radius);
    if (s->periodic && !crystal) {
        options.radius = cbrt(s->neighbors * systems / (double)s->count * 3 / (4 * M_PI));
    }
    double *wide = allocate((size_t)s->count * 3 * sizeof *wide);
    int32_t *batch = allocate((size_t)s->count * sizeof *batch);
    for (int64_t k = 0; k < 3 * s->count; k++) {
        wide[k] = c.xyz[k];
        batch[k / 3] = (int32_t)(k / 3 * systems / s->count);
        boxes[batch[k / 3]] = *boxes;
    }
    options.systems = s->systems;
    options.labels.batch = s->systems ? batch : nullptr;
    options.boxes = s->periodic ? boxes : nullptr;
    const nearcell_points points = s->in_double ? nearcell_points_double(wide, s->count, 3)
                                                : nearcell_points_float(c.xyz, s->count, 3);
    const nearcell_cuda_question question = mirror_question(&points, &options, true, nullptr);
    free(c.xyz);
    free(wide);
    free(batch);
    free(boxes);
    return question;
}

static void compressed(race *r) {
    nearcell_error error;
    require(!nearcell_cuda_count(r->cuda, &r->question, r->csr.offsets, &r->total, &error) &&
                (!r->csr.indices || !nearcell_cuda_fill(r->cuda, &r->csr, &error)),
            error.message);
}

static void padded(race *r) {
    nearcell_error error;
    require(!nearcell_cuda_padded(r->cuda, &r->question, &r->rows, &r->needs, &error),
            error.message);
}

static void print_median(race r, void (*search)(race *)) {
    double seconds[RUNS];
    for (int run = -1; run < r.runs; run++) {
        const double start = seconds_now();
        search(&r);
        wait_for_device();
        seconds[run < 0 ? 0 : run] = seconds_now() - start;
    }
    printf(" %.3g |", 1e3 * median_of(seconds, (size_t)r.runs));
}

static void print_row(const subject *s, race r) {
    r.question = pose(s);
    r.csr.offsets = device_array((size_t)(s->count + 1) * sizeof(int64_t));
    r.rows.rows = s->count;
    r.needs.longest = device_array(sizeof(int32_t));
    compressed(&r);
    padded(&r);
    const int32_t longest = *(int32_t *)to_host(r.needs.longest, sizeof longest);
    const int64_t width = (int64_t)(longest + 7) / 8 * 8;
    const bool pads = width * s->count <= MOST_SLOTS;
    const size_t slots = (size_t)(pads ? width * s->count : r.total);
    printf("| %s | %lld | %.0f, %d |", s->name, (long long)s->count,
           (double)r.total / (double)s->count, longest);
    print_median(r, padded);
    r.csr.indices = device_array(slots * sizeof(int32_t));
    print_median(r, compressed);
    r.csr.shifts = s->periodic ? device_array(slots * 3 * sizeof(int32_t)) : nullptr;
    s->periodic ? print_median(r, compressed) : (void)printf(" |");
    r.rows = (nearcell_padded){r.csr.indices, nullptr, s->count, width, nullptr, r.csr.shifts};
    pads ? print_median(r, padded) : (void)printf(" |");
    r.rows.distances = device_array(slots * sizeof(double));
    r.question.options.sort = NEARCELL_SORT_DISTANCE;
    pads ? print_median(r, padded) : (void)printf(" |");
    puts("");
    release_mirrors();
}

int main(int argc, char **argv) {
    race r = {.runs = argc > 2 ? (int)strtol(argv[2], nullptr, 10) : RUNS};
    nearcell_error error;
    require(r.runs > 0 && r.runs <= RUNS, "RUNS is out of range");
    require(!nearcell_cuda_create(0, &r.cuda, &error), error.message);
    puts("| Cloud | Points | Neighbours: mean, most | Count, ms | CSR | CSR with shifts | Padded | "
         "Padded, nearest first |\n|---|---|---|---|---|---|---|---|");
    for (long k = 0; k < (long)(sizeof subjects / sizeof *subjects); k++) {
        if (argc < 2 || k == strtol(argv[1], nullptr, 10)) {
            print_row(&subjects[k], r);
        }
    }
    nearcell_cuda_destroy(r.cuda);
    return 0;
}
