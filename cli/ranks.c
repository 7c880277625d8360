// Joining the other ranks, when the command was started by mpirun.
#include "cli.h"

#include <stdlib.h>
#include <unistd.h>

#ifdef NEARCELL_WITH_MPI
#include "nearcell/mpi.h"
#endif

// Starting MPI takes longer than a small case does, so a plain run goes without. These are the
// variables of Open MPI, of MPICH and its kin, and of srun.
static bool has_company() {
    if (getenv("NEARCELL_ALONE")) {
        return false;
    }
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
        const char *size = getenv(sizes[k]);
        if (size) {
            return strtol(size, nullptr, 10) > 1;
        }
    }
    return getenv("PMIX_RANK") != nullptr;
}

#ifdef NEARCELL_WITH_MPI

nearcell_status join_ranks(company *c, nearcell_error *error) {
    if (!has_company()) {
        return NEARCELL_OK;
    }
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    c->started = true;
    const nearcell_status status = nearcell_mpi_create(MPI_COMM_WORLD, &c->mpi, error);
    c->team = nearcell_mpi_team(c->mpi);
    return status;
}

void leave_ranks(company *c) {
    nearcell_mpi_destroy(c->mpi);
    if (c->started) {
        MPI_Finalize();
    }
}

#else

nearcell_status join_ranks(company *, nearcell_error *error) {
    return has_company() && !getenv("SLURM_STEP_NUM_TASKS")
               ? fail(error, NEARCELL_BAD_ARGUMENT,
                      "this nearcell was built without MPI, so each rank would do the whole case; "
                      "build it with `make MPI=1`")
               : NEARCELL_OK;
}

void leave_ranks(company *) {}

#endif

int threads_among(const company *c, int asked) {
    if (asked || !c->team || getenv("OMP_NUM_THREADS")) {
        return asked;
    }
    const long share = sysconf(_SC_NPROCESSORS_ONLN) / c->team->machine_size;
    return share < 1 ? 1 : share < nearcell_threads(0) ? (int)share : 0;
}
