// The search handle: its lifetime, and the checks and the index build that start every query.
#include "search/handle.h"
#include "base/parallel.h"
#include "base/status.h"

#include <stdlib.h>

// The points that keep a thread busy for longer than it takes to wake.
constexpr int WORKER_GRAIN = 400;
// A handle's first search may have to start the threads, which can take milliseconds.
constexpr int FIRST_GRAIN = 2048;

nearcell_status nearcell_search_create(nearcell_search **search, nearcell_error *error) {
    if (!search) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "search is NULL");
    }
    *search = nullptr;
    ncell_isa isa = NCELL_PORTABLE;
    NCELL_TRY(ncell_choose_isa(&isa, error));
    *search = ncell_allocate(1, sizeof **search);
    if (!*search) {
        return NCELL_FAIL(error, NEARCELL_OUT_OF_MEMORY, "out of memory for a search handle");
    }
    **search = (nearcell_search){.isa = isa, .pool = NCELL_EMPTY_POOL};
    return NEARCELL_OK;
}

static void release_workers(nearcell_search *search) {
    for (int thread = 0; thread < search->worker_count; thread++) {
        ncell_worker *worker = &search->workers[thread];
        ncell_walk_release(&worker->walk);
        ncell_finisher_release(&worker->finisher);
        ncell_release(&worker->finished_row);
    }
    free(search->workers);
    search->workers = nullptr;
    search->worker_count = 0;
}

void nearcell_search_destroy(nearcell_search *search) {
    if (search) {
        release_workers(search);
        ncell_index_release(&search->index);
        ncell_ghosts_release(&search->ghosts);
        ncell_release(&search->fractions);
        ncell_release_targets(&search->targets);
        ncell_tree_release(&search->queries);
        ncell_release(&search->cells);
        ncell_release(&search->cutoffs);
        ncell_pool_reset(&search->pool, 0);
        ncell_pool_trim(&search->pool);
        pthread_mutex_destroy(&search->pool.lock);
        ncell_release(&search->spans);
        ncell_release(&search->order);
        free(search);
    }
}

const char *nearcell_search_isa(const nearcell_search *search) {
    return ncell_isa_name(search->isa);
}

const ncell_kernels *ncell_kernels_for(ncell_isa isa) {
    static const ncell_kernels *const tables[NCELL_ISAS] = NCELL_BY_ISA(ncell_kernels);
    return tables[isa];
}

static nearcell_status ready_workers(nearcell_search *search, bool by_slot) {
    const nearcell_options *options = &search->options;
    const nearcell_points *points = &search->rule.points;
    const int grain = options->threads || search->worker_count ? WORKER_GRAIN : FIRST_GRAIN;
    search->threads = ncell_threads_for(options->threads, points->count, grain);
    if (search->threads > search->worker_count) {
        release_workers(search);
        search->workers = ncell_allocate(search->threads, sizeof *search->workers);
        if (!search->workers) {
            return NEARCELL_OUT_OF_MEMORY;
        }
        memset(search->workers, 0, (size_t)search->threads * sizeof *search->workers);
        search->worker_count = search->threads;
    }
    for (int thread = 0; thread < search->threads; thread++) {
        ncell_worker *worker = &search->workers[thread];
        worker->thread = thread;
        worker->walk.index = &search->index;
        worker->walk.shifter = &search->shifter;
        worker->walk.rule = &search->rule;
        worker->walk.kernels = ncell_kernels_for(search->isa);
        worker->walk.rowless = search->roles.ghosts;
        worker->walk.by_slot = by_slot;
        worker->walk.forage.question = search->by_tree ? &search->question : nullptr;
        worker->finisher.sort = options->sort;
        worker->finisher.layout =
            ncell_layout(points->precision, points->dim, options->distances, options->vectors,
                         options->shifts == NEARCELL_SHIFTS_YES);
    }
    return NEARCELL_OK;
}

nearcell_status ncell_prepare(nearcell_search *search, const nearcell_points *points,
                              const nearcell_options *options, bool counting,
                              nearcell_error *error) {
    if (!search) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "search is NULL");
    }
    NCELL_TRY(ncell_check_points(points, error));
    NCELL_TRY(ncell_check_options(options, error));
    nearcell_options *own = &search->options;
    *own = *options;
    own->sort = own->nearest ? NEARCELL_SORT_DISTANCE : own->sort;
    const bool measured = own->distances || own->vectors || own->sort == NEARCELL_SORT_DISTANCE;
    NCELL_TRY(ncell_plan(search, points,
                         !counting && (measured || own->shifts == NEARCELL_SHIFTS_YES), error));
    const bool images = search->by_tree && search->question.systems->periodic;
    if (own->shifts == NEARCELL_SHIFTS_IF_NEEDED) {
        own->shifts = images ? NEARCELL_SHIFTS_YES : NEARCELL_SHIFTS_NO;
    }
    // Sorting ids needs them to be distinct, which those of images are not.
    const bool by_slot =
        !counting && (measured || own->shifts == NEARCELL_SHIFTS_YES || (images && own->sort));
    return ncell_explain(ready_workers(search, by_slot), points->count, error);
}

nearcell_status ncell_explain_walk(const nearcell_search *search, nearcell_status status,
                                   nearcell_error *error) {
    return status == NEARCELL_BAD_DATA ? ncell_refuse_box(NCELL_BOX_TOO_SMALL, -1, error)
                                       : ncell_explain(status, search->rule.points.count, error);
}
