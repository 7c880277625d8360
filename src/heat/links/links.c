// Turns the search's rows into links as they stream by. A row that equals the one before is not
// stored again.
#include "heat/links/links.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/util.h"
#include "heat/links/balance.h"
#include "heat/links/paths.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct worker {
    alignas(NCELL_CACHE_LINE) ncell_arena arena;
    ncell_buffer row, notes;
} worker;

typedef struct linker {
    const ncell_scene *scene;
    worker *workers;
    int threads;
    ncell_paths paths;
    const ncell_links *_Atomic *rows;
    bool *shared; // a row is, or was, also that of the slot before or after
    ncell_balance balance;
    ncell_conductor *conduct;
    atomic_bool failed;
} linker;

static inline ncell_image entry_of(const linker *l, const nearcell_row *row, int64_t k) {
    return ncell_entry_of(row, k, &l->scene->box, l->scene->lattice.dim);
}

// A row in the making.
typedef struct draft {
    ncell_links *links;
    ncell_link_note *notes;
    ncell_moments moments;
    bool weighed; // it may need balancing; otherwise it has no notes or moments
    bool noted;   // some note tells more than its link
} draft;

static inline void note_link(draft *d, int32_t k, ncell_vector offset, float plain) {
    const float weight = d->links->items[k].weight;
    d->notes[k] = (ncell_link_note){.plain = plain};
    d->noted |= fabsf(plain - weight) > 1e-6F * weight;
    for (int axis = 0; axis < 3; axis++) {
        d->moments.at[axis] += plain * offset.at[axis];
    }
    d->moments.at[3] += plain * ncell_dot(offset, offset) / 2;
}

static void note_shift(const linker *l, draft *d, int32_t k, ncell_vector shift) {
    for (int axis = 0; axis < 3; axis++) {
        d->notes[k].shift[axis] = ncell_ticks(&l->balance, shift.at[axis]);
        d->noted |= shift.at[axis] != 0;
    }
}

// Adds the links of a batch of the row, from entry `first`.
static void add_links(const linker *l, int32_t slot, const nearcell_row *row, int64_t first,
                      draft *d) {
    const int32_t *others = row->indices + first;
    const int count = (int)ncell_min(row->count - first, NCELL_BATCH);

    const double scale = 1 / l->scene->model->materials[0].conductivity;
    const ncell_end own = ncell_end_at(&l->paths, slot);
    ncell_batch batch;
    ncell_vector offsets[NCELL_BATCH];
    bool walled = l->paths.walls[slot];
    for (int k = 0; k < count; k++) {
        const ncell_end other = ncell_end_at(&l->paths, others[k]);
        ncell_vector offset = ncell_minus(other.position, own.position);
        if (row->shifts) {
            offset = ncell_plus(offset, entry_of(l, row, first + k).shift);
        }
        ncell_set_end(&batch, k, offset, &other);
        walled |= l->paths.walls[others[k]] != nullptr;
        offsets[k] = offset;
    }
    l->conduct(l->scene->kernel, &own, &batch, count);
    double plain[NCELL_BATCH];
    for (int k = 0; d->weighed && k < count; k++) { // with the harmonic mean undone
        plain[k] = batch.conductance[k] * (own.conductivity / batch.conductivity[k] + 1) / 2;
    }
    for (int k = 0; walled && k < count; k++) {
        if ((l->paths.walls[slot] || l->paths.walls[others[k]]) && batch.conductance[k] > 0) {
            batch.conductance[k] = ncell_conductance_near_walls(
                &l->paths, slot, entry_of(l, row, first + k), &plain[k]);
        }
    }
    for (int k = ncell_has_mixed_cloud(&l->paths, slot, row) ? 0 : count; k < count; k++) {
        batch.conductance[k] *=
            ncell_cloud_factor(&l->paths, slot, entry_of(l, row, first + k), row);
    }
    int32_t next = d->links->count;
    for (int k = 0; k < count; k++) {
        const float weight = (float)(batch.conductance[k] * scale);
        if (weight > 0) {
            d->links->items[next] = (ncell_link){others[k] - slot, weight};
            if (d->weighed) {
                note_link(d, next, offsets[k], (float)(plain[k] * scale));
            }
            if (d->weighed && row->shifts) {
                note_shift(l, d, next, entry_of(l, row, first + k).shift);
            }
            next++;
        }
    }
    d->links->count = next;
}

// In a short period a particle meets several images of another, whose links become one. They are
// added from the least up, so that both ends get the same sum. Its own images carry no heat.
static void merge_images(ncell_links *links) {
    ncell_link *items = links->items;
    int32_t kept = 0;
    for (int32_t first = 0, end = 0; first < links->count; first = end) {
        const int32_t offset = items[first].offset;
        for (; end < links->count && items[end].offset == offset; end++) {
            const ncell_link link = items[end];
            int32_t place = end;
            for (; place > first && items[place - 1].weight > link.weight; place--) {
                items[place] = items[place - 1];
            }
            items[place] = link;
        }
        double sum = 0;
        for (int32_t k = first; k < end; k++) {
            sum += items[k].weight;
        }
        items[kept] = (ncell_link){offset, (float)sum};
        kept += offset != 0;
    }
    links->count = kept;
}

static size_t size_of(const ncell_links *links) {
    return sizeof *links + (size_t)links->count * sizeof(ncell_link);
}

// Returns `before` if that is equal, and otherwise a copy, or NULL.
static const ncell_links *keep_row(worker *w, const ncell_links *links, const ncell_links *before) {
    if (before && before->count == links->count && !memcmp(before, links, size_of(links))) {
        return before;
    }
    void *copy = ncell_arena_take(&w->arena, size_of(links));
    return copy ? memcpy(copy, links, size_of(links)) : nullptr;
}

static const ncell_links *keep_noted_row(worker *w, const draft *d) {
    const size_t notes = (size_t)d->links->count * sizeof *d->notes;
    char *copy = ncell_arena_take(&w->arena, size_of(d->links) + notes);
    if (copy) {
        memcpy(copy, d->links, size_of(d->links));
        memcpy(copy + size_of(d->links), d->notes, notes);
    }
    return (const void *)copy;
}

// Its links lie nearly in a plane. Mirrors get those right, and balancing would strain them.
static bool is_in_a_sheet(const ncell_walls *walls) {
    const float thickest = 1.8F;
    for (int k = 0; walls && k < walls->count; k++) {
        const ncell_wall *sides = walls->slabs[k].sides;
        if (sides[0].exposed && sides[1].exposed && sides[0].depth + sides[1].depth < thickest) {
            return true;
        }
    }
    return false;
}

// Among whole cells of the lattice, a row is balanced as it is.
static bool may_be_unbalanced(const linker *l, int32_t slot, const nearcell_row *row) {
    const ncell_scene *scene = l->scene;
    const double *volume = scene->particles.volume;
    bool irregular = scene->has_clouds || volume[slot] != 1 || l->paths.walls[slot];
    for (int32_t k = 0; !irregular && k < row->count; k++) {
        irregular = volume[row->indices[k]] != 1;
    }
    const bool sheet =
        ncell_is_filled(scene, scene->particles.body[slot]) && is_in_a_sheet(l->paths.walls[slot]);
    return irregular && !sheet && !scene->model->options.uncorrected;
}

static bool link_row(void *context, int32_t slot, const nearcell_row *row, int thread) {
    linker *l = context;
    if (!ncell_is_own(l->scene, slot)) {
        return true;
    }
    worker *w = &l->workers[thread];
    draft d = {ncell_reserve(&w->row, (int64_t)row->count + 1, sizeof(ncell_link)),
               ncell_reserve(&w->notes, (int64_t)row->count + 1, sizeof(ncell_link_note)),
               .weighed = may_be_unbalanced(l, slot, row)};
    if (!d.links || !d.notes) {
        l->failed = true;
        return false;
    }
    d.links->count = 0;
    for (int64_t first = 0; first < row->count; first += NCELL_BATCH) {
        add_links(l, slot, row, first, &d);
    }
    if (d.weighed) {
        ncell_weigh_row(&l->balance, slot, d.moments, d.noted);
    }
    if (row->shifts && l->balance.kinds[slot] == NCELL_BALANCED) {
        merge_images(d.links);
    }
    const ncell_links *kept = l->balance.kinds[slot] == NCELL_NOTED
                                  ? keep_noted_row(w, &d)
                                  : keep_row(w, d.links, slot ? l->rows[slot - 1] : nullptr);
    atomic_store_explicit(&l->rows[slot], kept, memory_order_release);
    if (!kept) {
        l->failed = true;
    }
    return kept;
}

static nearcell_status replace_row(linker *l, worker *w, ncell_task task, int32_t slot,
                                   const ncell_links *links) {
    l->rows[slot] = l->shared[slot]
                        ? keep_row(w, links, slot > task.begin ? l->rows[slot - 1] : nullptr)
                        : memcpy((void *)l->rows[slot], links, size_of(links));
    return l->rows[slot] ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

static nearcell_status rewrite_rows(void *context, ncell_task task) {
    linker *l = context;
    worker *w = &l->workers[task.thread];
    for (int32_t slot = (int32_t)task.begin; slot < task.end; slot++) {
        if (l->balance.kinds[slot] == NCELL_BALANCED || !ncell_is_own(l->scene, slot)) {
            continue;
        }
        ncell_links *links =
            ncell_reserve(&w->row, (int64_t)l->rows[slot]->count + 1, sizeof(ncell_link));
        NCELL_TRY(links ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
        ncell_balance_row(&l->balance, slot, links);
        if (l->balance.kinds[slot] == NCELL_NOTED) {
            merge_images(links);
        }
        NCELL_TRY(replace_row(l, w, task, slot, links));
    }
    return NEARCELL_OK;
}

// Replaces rows, in place where no other slot has the same.
static nearcell_status rewrite(linker *l, ncell_task_function *task) {
    const int32_t count = l->scene->particles.count;
    l->shared = l->shared ? l->shared : calloc((size_t)count + 1, sizeof *l->shared);
    for (int32_t slot = 1; l->shared && slot < count; slot++) {
        const bool alike = l->rows[slot] == l->rows[slot - 1];
        l->shared[slot] |= alike;
        l->shared[slot - 1] |= alike;
    }
    return l->shared ? ncell_parallel_for(l->threads, count, 8 * l->threads, task, l)
                     : NEARCELL_OUT_OF_MEMORY;
}

static nearcell_status balance_rows(linker *l) {
    nearcell_status status = ncell_find_factors(&l->balance, l->threads);
    if (status == NEARCELL_OK && l->balance.count) {
        status = rewrite(l, rewrite_rows);
    }
    ncell_free_balance(&l->balance);
    return status;
}

// From offsets between slots to those between seats. Ghosts come last, so the links stay in order.
static nearcell_status reseat_rows(void *context, ncell_task task) {
    linker *l = context;
    worker *w = &l->workers[task.thread];
    const int32_t *seats = l->scene->seats;
    for (int32_t slot = (int32_t)task.begin; slot < task.end; slot++) {
        const ncell_links *old = l->rows[slot];
        if (!old) {
            continue;
        }
        ncell_links *links = ncell_reserve(&w->row, (int64_t)old->count + 1, sizeof(ncell_link));
        NCELL_TRY(links ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
        links->count = 0;
        for (int ghosts = 0; ghosts < 2 && links->count < old->count; ghosts++) {
            for (const ncell_link *link = old->items; link < old->items + old->count; link++) {
                const int32_t seat = seats[slot + link->offset];
                if ((seat >= l->scene->owned) == ghosts) {
                    links->items[links->count++] = (ncell_link){seat - seats[slot], link->weight};
                }
            }
        }
        NCELL_TRY(replace_row(l, w, task, slot, links));
    }
    return NEARCELL_OK;
}

static nearcell_status link_all(linker *l, ncell_scene *scene, ncell_matrix *matrix) {
    const ncell_particles *p = &scene->particles;
    const nearcell_points points = ncell_view(p->position, p->count, scene->lattice.dim);
    nearcell_options options = NEARCELL_OPTIONS(scene->reach);
    options.sort = NEARCELL_SORT_INDEX;
    options.threads = l->threads;
    options.progress = scene->model->options.progress;
    ncell_search_images(&options, &scene->box);
    NCELL_TRY(ncell_choose_conductor(&l->conduct, scene->error));
    NCELL_TRY(ncell_prepare_paths(scene, l->threads, &l->paths));
    NCELL_TRY(ncell_start_balance(scene, (const ncell_links *const *)l->rows, &l->balance));
    const nearcell_status status =
        nearcell_search_visit(scene->search, &points, &options, link_row, l, scene->error);
    nearcell_search_destroy(scene->search);
    scene->search = nullptr;
    NCELL_TRY(l->failed ? NEARCELL_OUT_OF_MEMORY : status);
    ncell_free_paths(&l->paths);
    NCELL_TRY(balance_rows(l));
    NCELL_TRY(scene->seats ? rewrite(l, reseat_rows) : NEARCELL_OK);
    for (int32_t seat = 0; seat < scene->owned; seat++) {
        l->rows[seat] = l->rows[scene->sitters[seat]];
    }
    return ncell_pack_matrix((const ncell_links *const *)l->rows,
                             scene->seats ? scene->owned : p->count, l->threads, matrix,
                             scene->error);
}

nearcell_status ncell_link_particles(ncell_scene *scene, ncell_matrix *matrix) {
    const ncell_particles *p = &scene->particles;
    const int threads = ncell_threads_for(scene->model->options.threads, p->count, NCELL_CHUNK);
    linker l = {scene, ncell_allocate(threads, sizeof *l.workers), threads,
                .rows = calloc((size_t)p->count + 1, sizeof *l.rows)};
    if (l.workers) {
        memset(l.workers, 0, (size_t)threads * sizeof *l.workers);
    }
    const nearcell_status status =
        l.workers && l.rows ? link_all(&l, scene, matrix) : NEARCELL_OUT_OF_MEMORY;
    for (int k = 0; l.workers && k < threads; k++) {
        ncell_arena_release(&l.workers[k].arena);
        ncell_release(&l.workers[k].row);
        ncell_release(&l.workers[k].notes);
    }
    free(l.workers);
    free(l.shared);
    ncell_free_paths(&l.paths);
    ncell_free_balance(&l.balance);
    free((void *)l.rows);
    return status;
}
