// One measurement for bench/mpi.py, as a line of JSON: nearcell_bench_mpi POINTS [WORD...]
// The words are: serial (no MPI search, on all threads), periodic, half, double, scattered (not
// balanced), once.
#include "nearcell/mpi.h"
#include "bench.h"
#include "random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int NEIGHBORS = 49;
constexpr int REPEATS = 9;

static nearcell_error error;
static double bytes_sent;
static int word_count;
static char **words;

static bool has(const char *word) {
    bool found = false;
    for (int k = 0; k < word_count; k++) {
        found |= !strcmp(words[k], word);
    }
    return found;
}

// MPI's profiling interface.
int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    bytes_sent += count;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

static double over_ranks(double value, MPI_Op operation) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
    return value;
}

typedef struct particles {
    nearcell_points points;
    void *xyz;
    int64_t *ids;
} particles;

static void make_room(particles *p, int64_t count) {
    const size_t record = has("double") ? 3 * sizeof(double) : 3 * sizeof(float);
    p->xyz = allocate((size_t)count * record + 1);
    p->ids = allocate((size_t)count * sizeof *p->ids + 1);
    p->points = has("double") ? nearcell_points_double(p->xyz, count, 3)
                              : nearcell_points_float(p->xyz, count, 3);
}

// Uniform in the unit cube. A rank draws only its own, which lie all over it.
static particles draw(int64_t total, int rank, int ranks) {
    const int64_t first = total * rank / ranks;
    particles p;
    make_room(&p, total * (rank + 1) / ranks - first);
    for (int64_t k = 0; k < p.points.count; k++) {
        rng seeder = {(uint64_t)(first + k)};
        rng r = {rng_bits(&seeder)};
        p.ids[k] = first + k;
        for (int axis = 0; axis < 3; axis++) {
            if (p.points.precision == NEARCELL_DOUBLE) {
                ((double *)p.xyz)[3 * k + axis] = rng_unit(&r);
            } else {
                ((float *)p.xyz)[3 * k + axis] = (float)rng_unit(&r);
            }
        }
    }
    return p;
}

static void balance(nearcell_mpi *mpi, particles *p) {
    int64_t count = 0;
    require(!nearcell_mpi_balance(mpi, &p->points, nullptr, nullptr, &count, &error),
            error.message);
    const particles old = *p;
    make_room(p, count);
    require(!nearcell_mpi_migrate(mpi, old.xyz, p->xyz, (size_t)p->points.stride, &error) &&
                !nearcell_mpi_migrate(mpi, old.ids, p->ids, sizeof *p->ids, &error),
            error.message);
    free(old.xyz);
    free(old.ids);
}

static int64_t count_needed(const nearcell_mpi_list *list) {
    bool *used = calloc((size_t)list->points.count + 1, sizeof *used);
    require(used != nullptr, "out of memory");
    int64_t needed = 0;
    for (int64_t point = 0; used && point < list->rows.point_count; point++) {
        const nearcell_span span = list->rows.rows[point];
        for (int32_t k = 0; k < span.count; k++) {
            needed += span.indices[k] >= list->rows.point_count && !used[span.indices[k]];
            used[span.indices[k]] = true;
        }
    }
    free(used);
    return needed;
}

static void measure(nearcell_mpi *mpi, particles *p, int64_t total, double idle_bytes) {
    const nearcell_box box = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {true, true, true}};
    nearcell_options options = NEARCELL_OPTIONS(cbrt(NEIGHBORS / (4 * M_PI / 3 * (double)total)));
    options.boxes = has("periodic") ? &box : nullptr;
    options.half = has("half");
    nearcell_search *search = nullptr;
    require(!nearcell_search_create(&search, &error), error.message);
    nearcell_mpi_list list = {};
    double fastest = INFINITY;
    for (int repeat = 0; repeat < (has("once") ? 1 : REPEATS); repeat++) {
        MPI_Barrier(MPI_COMM_WORLD);
        bytes_sent = 0;
        const double start = seconds_now();
        require(has("serial")
                    ? !nearcell_search_list(search, &p->points, &options, &list.rows, &error)
                    : !nearcell_mpi_search(mpi, &p->points, p->ids, &options, &list, &error),
                error.message);
        fastest = fmin(fastest, over_ranks(seconds_now() - start, MPI_MAX));
    }
    const double peak = over_ranks(resident_peak() - idle_bytes, MPI_MAX);
    const double entries = over_ranks((double)list.rows.entry_count, MPI_SUM);
    const double ghosts = over_ranks((double)list.ghost_count, MPI_SUM);
    const double needed = over_ranks(list.ghost_count ? (double)count_needed(&list) : 0, MPI_SUM);
    const double sent = over_ranks(bytes_sent, MPI_SUM);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        printf("{\"seconds\": %g, \"peak\": %.0f, \"entries\": %.0f, \"ghosts\": %.0f, "
               "\"needed\": %.0f, \"sent\": %.0f}\n",
               fastest, peak, entries, ghosts, needed, sent);
    }
    nearcell_search_destroy(search);
}

int main(int argc, char **argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    require(argc > 1, "give the number of points");
    words = argv + 2;
    word_count = argc - 2;
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const double idle_bytes = resident_peak();
    const int64_t total = strtoll(argv[1], nullptr, 10);
    nearcell_mpi *mpi = nullptr;
    require(!nearcell_mpi_create(MPI_COMM_WORLD, &mpi, &error), error.message);
    particles p = draw(total, rank, ranks);
    if (!has("scattered")) {
        balance(mpi, &p);
    }
    measure(mpi, &p, total, idle_bytes);
    nearcell_mpi_destroy(mpi);
    free(p.xyz);
    free(p.ids);
    MPI_Finalize();
    return 0;
}
