// Shares the walk among threads, reports its progress, and stops it early.
#include "base/parallel.h"
#include "base/status.h"
#include "search/handle.h"

#include <stdatomic.h>

enum {
    // Where tasks begin decides the order within rows, so it must not depend on the threads.
    SMALLEST_TASK = 250,
    LARGEST_TASK = 8192,
    ENOUGH_TASKS = 64,
    CHECK_EVERY = 1 << 18, // words of marks, or fours of entries: a few milliseconds
};

typedef struct traversal {
    nearcell_search *search;
    ncell_consumer *consume;
    void *context;
    bool writes_rows;
    atomic_llong points_done;
    atomic_bool stopped;
} traversal;

static nearcell_status walk_part(traversal *job, ncell_worker *worker, ncell_task task) {
    ncell_walk *walk = &worker->walk;
    // Each task that starts among twins scans for them afresh. That is negligible beside writing
    // their rows, unless the rows leave the twins out.
    if (!walk->forage.question && (!job->writes_rows || walk->rule->exclude_coincident)) {
        task.begin = ncell_skip_twins(walk->index, walk->rule, task.begin);
        task.end = ncell_skip_twins(walk->index, walk->rule, task.end);
    }
    ncell_walk_start(walk, task.begin, task.end);
    while (!ncell_walk_done(walk) && !job->stopped) {
        int64_t points = 0;
        for (int64_t work = 0; work < CHECK_EVERY && !ncell_walk_done(walk);) {
            NCELL_TRY(ncell_walk_next(walk));
            int64_t entries = 0;
            for (int k = 0; k < walk->block.count; k++) {
                entries += ncell_walk_lengths(walk)[k];
            }
            worker->entries += entries;
            NCELL_TRY(job->consume(job->context, worker));
            points += walk->block.count;
            work += walk->block.words + (job->writes_rows ? entries / 4 : 0);
        }
        const long long done = points + atomic_fetch_add(&job->points_done, points);
        if (task.thread == 0) {
            NCELL_TRY(ncell_report(&job->search->options.progress,
                                   (double)done / (double)job->search->rule.points.count));
        }
    }
    return NEARCELL_OK;
}

static nearcell_status walk_task(void *context, ncell_task task) {
    traversal *job = context;
    const nearcell_status status = walk_part(job, &job->search->workers[task.thread], task);
    if (status != NEARCELL_OK) {
        job->stopped = true;
    }
    return status;
}

nearcell_status ncell_traverse(nearcell_search *search, ncell_consumer *consume, void *context,
                               bool writes_rows, int64_t *entries) {
    const int threads = search->threads;
    for (int thread = 0; thread < threads; thread++) {
        search->workers[thread].entries = 0;
        search->workers[thread].room = (ncell_room){};
    }
    const int64_t count = search->slots;
    const int64_t tasks = count / ncell_clamp(count / ENOUGH_TASKS, SMALLEST_TASK, LARGEST_TASK);
    traversal job = {search, consume, context, writes_rows, 0, false};
    const nearcell_status status =
        count ? ncell_parallel_for(threads, count, (int)ncell_max(tasks, 1), walk_task, &job)
              : NEARCELL_OK;
    *entries = 0;
    for (int thread = 0; thread < threads; thread++) {
        *entries += search->workers[thread].entries;
    }
    return status == NEARCELL_OK ? ncell_report(&search->options.progress, 1) : status;
}
