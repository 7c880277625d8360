// The one parallel-for.
#ifndef NCELL_BASE_PARALLEL_H
#define NCELL_BASE_PARALLEL_H

#include "nearcell/core.h"

// One of the equal parts into which a loop is cut.
typedef struct ncell_task {
    int64_t begin, end;
    int number; // counts the parts from 0
    int thread; // 0 is the calling thread
} ncell_task;

typedef nearcell_status ncell_task_function(void *context, ncell_task task);

// Cuts [0, count) into `tasks` parts, which threads take as they become free. After a failure no
// further task starts, and the first one's status is returned; a cancellation outranks the rest.
nearcell_status ncell_parallel_for(int threads, int64_t count, int tasks,
                                   ncell_task_function *function, void *context);

nearcell_status ncell_check_threads(int threads, nearcell_error *error);

// The threads worth starting for `count` items, when each needs `grain` items to pay its way.
int ncell_threads_for(int threads, int64_t count, int64_t grain);

// The grain of a loop that spends a few nanoseconds on an item.
constexpr int NCELL_LIGHT_GRAIN = 8192;

#endif
