// Runs the MPI tests on groups of 1, 2, 3 and 7 ranks, or as many as there are: test_mpi SCENES
#include "share.h"

#include <stdio.h>
#include <time.h>

// The ranks that sit a group out should leave it the cores.
static void rest_until_all_are_done() {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !MPI_Test(&request, &done, MPI_STATUS_IGNORE) && !done;) {
        nanosleep(&(struct timespec){0, 5000000}, nullptr);
    }
}

// Leak checks would report MPI's own. The test of failed allocations counts ours.
const char *__asan_default_options(); // NOLINT(bugprone-reserved-identifier)
__attribute__((visibility("default"))) const char *__asan_default_options() { // NOLINT
    return "detect_leaks=0:allocator_may_return_null=1";
}

int main(int argc, char **argv) {
    nearcell_mpi *early = nullptr;
    const nearcell_status too_early = nearcell_mpi_create(MPI_COMM_WORLD, &early, nullptr);
    MPI_Init(&argc, &argv);
    EXPECT(too_early == NEARCELL_BAD_ARGUMENT && !early);
    EXPECT(nearcell_mpi_create(MPI_COMM_NULL, &early, nullptr) == NEARCELL_BAD_ARGUMENT);
    const int scenes = argc > 1 ? (int)strtol(argv[1], nullptr, 10) : 60;
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int size = 1; size <= ranks; size = size < 3 || size == ranks ? size + 1 : ranks) {
        // In reverse, so that a rank's number in the group is not that in the world.
        team t = {.size = size};
        MPI_Comm_split(MPI_COMM_WORLD, rank < size ? 0 : MPI_UNDEFINED, -rank, &t.comm);
        if (rank < size) {
            const double start = MPI_Wtime();
            MPI_Comm_rank(t.comm, &t.rank);
            EXPECT_OK(nearcell_mpi_create(t.comm, &t.mpi, &last_error));
            test_pairs(&t, scenes);
            test_balance(&t, scenes / 4);
            test_failures(&t);
            test_heat(&t);
            if (size == 2) {
                test_a_long_message(&t);
            }
            nearcell_mpi_destroy(t.mpi);
            MPI_Comm_free(&t.comm);
            if (rank == 0) {
                printf("%d ranks passed in %.1f s\n", size, MPI_Wtime() - start);
            }
        }
        rest_until_all_are_done();
    }
    MPI_Finalize();
    return 0;
}
