// Balances a ring of particles over the ranks, and sums the masses of each one's neighbours.
#include <nearcell/mpi.h>
#include <stdio.h>

enum { TOTAL = 1000 };

int main(int argc, char **argv) {
    int rank;
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double x[TOTAL];
    double mass[TOTAL];
    int64_t ids[TOTAL];
    int64_t count = 0;
    for (int id = rank; id < TOTAL; id += ranks, count++) {
        ids[count] = id;
        x[count] = mass[count] = id;
    }
    const nearcell_box ring = {.vectors = {{TOTAL}}, .periodic = {true}};
    nearcell_options options = NEARCELL_OPTIONS(2);
    options.boxes = &ring;

    nearcell_mpi *mpi = NULL;
    nearcell_mpi_list list;
    nearcell_error error;
    nearcell_points points = nearcell_points_double(x, count, 1);
    const bool failed = nearcell_mpi_create(MPI_COMM_WORLD, &mpi, &error) ||
                        nearcell_mpi_balance(mpi, &points, NULL, &ring, &points.count, &error) ||
                        nearcell_mpi_migrate(mpi, x, x, sizeof *x, &error) ||
                        nearcell_mpi_migrate(mpi, mass, mass, sizeof *mass, &error) ||
                        nearcell_mpi_migrate(mpi, ids, ids, sizeof *ids, &error) ||
                        nearcell_mpi_search(mpi, &points, ids, &options, &list, &error) ||
                        nearcell_mpi_refresh(list.plan, mass, sizeof *mass, &error);
    if (rank == 0 && failed) {
        fprintf(stderr, "%s\n", error.message); // every rank has the same message
    } else if (rank == 0) {
        const nearcell_row row = nearcell_list_row(&list.rows, 0);
        double sum = 0;
        for (int k = 0; k < row.count; k++) {
            sum += mass[row.indices[k]]; // a ghost's, from points.count up
        }
        printf("particle %d: %d neighbours of mass %g\n", (int)ids[0], row.count, sum);
    }
    nearcell_mpi_destroy(mpi);
    MPI_Finalize();
    return failed;
}
