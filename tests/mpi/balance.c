// The balance: nothing is lost, the weights are even, and the ranks follow the curve.
#include "mpi/route.h"
#include "scenes.h"
#include "share.h"

#include <math.h>

enum { EQUAL, RANDOM, MOSTLY_ZERO, ZERO, ONE_GIANT, HUGE_UNIT, WEIGHINGS };

static double weight_of(int weighing, int64_t id) {
    rng r = {(uint64_t)id};
    const double u = rng_unit(&r);
    const double weights[] = {1, u, u < 0.9 ? 0 : 1, 0, number_of(id) == 3 ? 1e6 : 1, 1e308 * u};
    return weights[weighing];
}

static void check_scene(const team *t, uint64_t seed) {
    scene whole = make_scene(seed, seed % 7 ? 2000 : 5, false);
    rng r = {seed};
    const int weighing = rng_below(&r, WEIGHINGS);
    now_testing("%d ranks, balance of scene %llu (%s), weighing %d", t->size,
                (unsigned long long)seed, whole.shape, weighing);
    share s = deal(t, &whole.points, nullptr, (dealing)rng_below(&r, DEALINGS), seed);
    double *weights = zeroed(s.points.count, sizeof *weights);
    for (int64_t k = 0; k < s.points.count; k++) {
        weights[k] = weight_of(weighing, s.ids[k]);
    }
    rebalance(t, &s, weighing == EQUAL ? nullptr : weights, nullptr);

    const double unit = weighing == HUGE_UNIT ? 1e308 : 1;
    int32_t *copies = zeroed(whole.points.count, sizeof *copies);
    double own = 0;
    for (int64_t k = 0; k < s.points.count; k++) {
        const int32_t number = number_of(s.ids[k]);
        copies[number]++;
        own += weight_of(weighing == ZERO ? EQUAL : weighing, s.ids[k]) / unit;
        for (int axis = 0; axis < s.points.dim; axis++) {
            EXPECT(coordinate_of(&s.points, axis, k) == coordinate_of(&whole.points, axis, number));
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, copies, (int)whole.points.count, MPI_INT32_T, MPI_SUM, t->comm);
    double total = 0;
    double heaviest = 0;
    for (int64_t k = 0; k < whole.points.count; k++) {
        EXPECT(copies[k] == 1);
        const double weight = weight_of(weighing == ZERO ? EQUAL : weighing, id_of(k)) / unit;
        total += weight;
        heaviest = fmax(heaviest, weight);
    }
    EXPECT(fabs(own - total / t->size) <= heaviest * (1 + 1e-9));
    free(copies);
    free(weights);
    free_share(&s);
    free_scene(&whole);
}

// Point k of a lattice is the kth on the curve. An outlier makes the lattice one cell of the first
// curve, so that only the cuts follow its own.
static void check_curve(const team *t, bool outlier) {
    constexpr int BITS = 4;
    constexpr int COUNT = 1 << 3 * BITS;
    now_testing("%d ranks, the curve through a lattice, outlier %d", t->size, outlier);
    double (*xyz)[3] = zeroed(COUNT + 1, sizeof *xyz);
    for (int k = 0; k < COUNT; k++) {
        for (int bit = 0; bit < 3 * BITS; bit++) {
            xyz[k][bit % 3] += (k >> bit & 1) << bit / 3;
        }
    }
    xyz[COUNT][2] = 1e200;
    const nearcell_points whole = nearcell_points_double(xyz[0], COUNT + outlier, 3);
    share s = deal(t, &whole, nullptr, BALANCED, 2);
    int64_t end = 0;
    MPI_Scan(&s.points.count, &end, 1, MPI_INT64_T, MPI_SUM, t->comm);
    for (int64_t k = 0, first = end - s.points.count; k < s.points.count; k++) {
        const int32_t number = number_of(s.ids[k]);
        EXPECT(outlier ? number >= first && number < end : number == first + k);
    }
    free_share(&s);
    free(xyz);
}

void test_balance(const team *t, int scenes) {
    for (int k = 0; k < scenes; k++) {
        check_scene(t, (uint64_t)t->size * 60000 + (uint64_t)k);
    }
    check_curve(t, false);
    check_curve(t, true);
}

// Over 2^31 bytes go from rank 0 to rank 1. A migration would make three copies of them.
void test_a_long_message(const team *t) {
    now_testing("a long message");
    const size_t size = ((size_t)1 << 31) + 4099;
    const size_t step = (1 << 26) + 1;
    const ncell_group group = {t->comm, t->rank, t->size};
    const int64_t counts[2] = {0, t->rank == 0 ? (int64_t)size : 0};
    ncell_route route = {};
    EXPECT_OK(ncell_route_plan(&route, &group, counts, nullptr, nullptr, &last_error));
    unsigned char *bytes = ncell_allocate(1, size);
    EXPECT(bytes && ncell_route_reserve(&route, 1));
    for (size_t k = 0; k < size; k += step) {
        bytes[size - 1 - k] = (unsigned char)(t->rank == 0 ? 1 + k % 251 : 0);
    }
    ncell_route_run(&route, bytes, bytes, 1);
    for (size_t k = 0; k < size; k += step) {
        EXPECT(bytes[size - 1 - k] == 1 + k % 251);
    }
    ncell_route_release(&route);
    free(bytes);
}
