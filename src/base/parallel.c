// The parallel-for, on OpenMP so that it shares the host program's threads.
#include "base/parallel.h"
#include "base/status.h"
#include "base/util.h"
#include "nearcell/search.h"

#include <omp.h>
#include <stdatomic.h>
#include <unistd.h>

// A forked child inherits libgomp's record of its workers but not the workers, and would wait for
// them for ever, so it runs on one thread. Dismissing them before the fork would also work, but
// would wipe the host program's threadprivate data.
static pid_t loading_process;

__attribute__((constructor)) static void note_process() { loading_process = getpid(); }

int nearcell_threads(int threads) {
    return (int)ncell_min(threads > 0 ? threads : omp_get_max_threads(), NEARCELL_MAX_THREADS);
}

nearcell_status ncell_check_threads(int threads, nearcell_error *error) {
    if (threads < 0 || threads > NEARCELL_MAX_THREADS) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "threads is %d; give 1 to %d, or 0 for the default", threads,
                          NEARCELL_MAX_THREADS);
    }
    return NEARCELL_OK;
}

int ncell_threads_for(int threads, int64_t count, int64_t grain) {
    return (int)ncell_clamp(count / grain, 1, nearcell_threads(threads));
}

static ncell_task task_of(int64_t count, int tasks, int number, int thread) {
    return (ncell_task){count * number / tasks, count * (number + 1) / tasks, number, thread};
}

nearcell_status ncell_parallel_for(int threads, int64_t count, int tasks,
                                   ncell_task_function *function, void *context) {
    if (threads == 1 || tasks == 1 || getpid() != loading_process) {
        for (int number = 0; number < tasks; number++) {
            NCELL_TRY(function(context, task_of(count, tasks, number, 0)));
        }
        return NEARCELL_OK;
    }
    // Each thread's first task is its own number, so that loops with one task a thread find their
    // data in the cache where the loop before left it.
    atomic_int taken = 0;
    atomic_int failure = NEARCELL_OK;
#pragma omp parallel num_threads(threads)
    {
        const int thread = omp_get_thread_num();
        for (int number = thread; number < tasks && failure == NEARCELL_OK;
             number = omp_get_num_threads() + taken++) {
            const nearcell_status status = function(context, task_of(count, tasks, number, thread));
            int none = NEARCELL_OK;
            if (status == NEARCELL_CANCELLED) {
                failure = NEARCELL_CANCELLED;
            } else if (status != NEARCELL_OK) {
                atomic_compare_exchange_strong(&failure, &none, (int)status);
            }
        }
    }
    return (nearcell_status)failure;
}
