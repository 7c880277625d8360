// Turns the search's rows into links as they stream by. A row that equals the one before is not
// stored again.
#include "heat/links.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/util.h"
#include "heat/balance.h"
#include "heat/batch.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct worker {
    _Alignas(NCELL_CACHE_LINE) ncell_arena arena;
    ncell_buffer row, notes;
} worker;

typedef struct linker {
    const ncell_scene *scene;
    worker *workers;
    int threads;
    ncell_width *widths;       // of each particle if there are clouds, and otherwise one for all
    const ncell_walls **walls; // of each particle; NULL if none is near
    const ncell_links *_Atomic *rows;
    bool *shared; // a row is also that of the slot before or after
    ncell_balance balance;
    ncell_conductor *conduct;
    atomic_bool failed;
} linker;

static size_t size_of_walls(const ncell_walls *walls) {
    return offsetof(ncell_walls, slabs) + (size_t)walls->count * sizeof(ncell_slab);
}

static nearcell_status keep_walls(linker *l, int thread, int32_t slot, const ncell_walls *walls) {
    const size_t size = size_of_walls(walls);
    void *copy = ncell_arena_take(&l->workers[thread].arena, size);
    l->walls[slot] = copy ? memcpy(copy, walls, size) : NULL;
    return copy ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

static nearcell_status find_walls(void *context, ncell_task task) {
    linker *l = context;
    const ncell_scene *scene = l->scene;
    const ncell_particles *p = &scene->particles;
    for (int32_t slot = (int32_t)task.begin; slot < task.end; slot++) {
        const ncell_solid *solid = scene->parts[p->body[slot]].solid;
        const double reach = 2 * (p->smoothing ? p->smoothing[slot] : scene->smoothing);
        l->walls[slot] = NULL;
        l->rows[slot] = NULL;
        if (solid && !scene->model->options.uncorrected) {
            const ncell_walls walls = ncell_find_walls(solid, p->position[slot], reach);
            NCELL_TRY(walls.count ? keep_walls(l, task.thread, slot, &walls) : NEARCELL_OK);
        }
    }
    return NEARCELL_OK;
}

static nearcell_status wall_off_exposed(linker *l, const ncell_part *part) {
    const ncell_particles *p = &l->scene->particles;
    for (const ncell_exposed *e = part->exposed; e < part->exposed + part->exposed_count; e++) {
        const int32_t slot = p->slot[e->particle];
        const double depth = ncell_length(ncell_minus(e->patch.position, p->position[slot]));
        ncell_walls walls = {0};
        ncell_add_wall(&walls, 1, e->patch.normal,
                       (ncell_wall){(float)depth, 1, true, (int16_t)e->patch.maker});
        NCELL_TRY(keep_walls(l, 0, slot, &walls));
    }
    return NEARCELL_OK;
}

static nearcell_status describe_particles(linker *l) {
    const ncell_scene *scene = l->scene;
    const ncell_particles *p = &scene->particles;
    const bool plain = scene->model->options.uncorrected;
    NCELL_TRY(ncell_parallel_for(l->threads, p->count, 8 * l->threads, find_walls, l));
    for (const ncell_part *part = scene->parts; part < scene->parts + scene->model->body_count;
         part++) {
        const double kappa = plain ? 1 : ncell_kappa(scene->kernel, part->smoothing);
        for (int32_t i = part->first; p->smoothing && i < part->first + part->count; i++) {
            l->widths[p->slot[i]] = ncell_width_of(scene->kernel, p->smoothing[p->slot[i]], kappa);
        }
        if (!p->smoothing) {
            l->widths[0] = ncell_width_of(scene->kernel, scene->smoothing, kappa);
        }
        if (!plain && part->exposed) {
            NCELL_TRY(wall_off_exposed(l, part));
        }
    }
    return NEARCELL_OK;
}

// A cloud has no solid to trace, so this goes by how far each end looks out past its own wall.
static bool crosses_gap(const linker *l, int32_t i, ncell_image other) {
    const int32_t j = other.slot;
    const ncell_particles *p = &l->scene->particles;
    if (!l->walls[i] || !l->walls[j]) {
        return false;
    }
    const ncell_vector offset = ncell_offset(p->position[i], p->position[j], other.shift);
    const double out = ncell_overreach(l->walls[i], offset);
    const double back = ncell_overreach(l->walls[j], ncell_times(-1, offset));
    // Between bodies that touch, the two add up to one width.
    const double widths = p->body[i] == p->body[j] ? 0.5 : 2.2;
    return out > 0 && back > 0 &&
           out + back >
               widths * ncell_side((p->volume[i] + p->volume[j]) / 2, l->scene->lattice.dim);
}

// Near a wall, a link may cross void or other materials. The path is traced from the lower slot, so
// that both ends get the same bits.
static double path_conductivity(const linker *l, int32_t i, ncell_image other, double usual) {
    const int32_t low = i < other.slot ? i : other.slot;
    const ncell_image high =
        i < other.slot ? other : (ncell_image){i, ncell_times(-1, other.shift)};
    const ncell_scene *scene = l->scene;
    const ncell_particles *p = &scene->particles;
    if (ncell_is_filled(scene, p->body[low]) && ncell_is_filled(scene, p->body[high.slot])) {
        return scene->solid.convex
                   ? usual
                   : ncell_trace(&scene->solid, p->position[low], ncell_position_of(p, high));
    }
    return crosses_gap(l, low, high) ? 0 : usual;
}

static inline ncell_image entry_of(const linker *l, const nearcell_row *row, int64_t k) {
    return ncell_entry_of(row, k, &l->scene->box, l->scene->lattice.dim);
}

static inline ncell_end end_at(const linker *l, int32_t slot) {
    const ncell_particles *p = &l->scene->particles;
    return (ncell_end){p->position[slot], l->widths[p->smoothing ? slot : 0], p->volume[slot],
                       ncell_conductivity(l->scene, slot)};
}

static double slope_with_images(const ncell_walls *of_i, const ncell_walls *of_j,
                                ncell_sight sight) {
    const double direct = ncell_pair_slope(sight.kernel, sight.widths[0], sight.widths[1],
                                           ncell_length(sight.offset));
    const double near = of_i ? ncell_mirror_slope(of_i, &sight) : 0;
    sight.offset = ncell_times(-1, sight.offset);
    return direct + (near + (of_j ? ncell_mirror_slope(of_j, &sight) : 0)) / 2;
}

// Returns the walls if all are exposed, or else a copy in which the others make no images.
static const ncell_walls *only_exposed(const ncell_walls *walls, ncell_walls *copy) {
    const ncell_walls *result = walls;
    for (int k = 0; walls && k < 2 * walls->count; k++) {
        const ncell_wall *wall = &walls->slabs[k / 2].sides[k % 2];
        if (!wall->exposed && wall->weight != 0) {
            result = result == walls ? memcpy(copy, walls, size_of_walls(walls)) : result;
            copy->slabs[k / 2].sides[k % 2].weight = 0;
        }
    }
    return result;
}

// Sets `plain` as a link's note has it.
static double conductance_near_walls(const linker *l, int32_t i, ncell_image other, double *plain) {
    const int32_t j = other.slot;
    const ncell_end a = end_at(l, i);
    const ncell_end b = end_at(l, j);
    const ncell_sight sight = {l->scene->kernel,
                               {a.width, b.width},
                               ncell_offset(a.position, b.position, other.shift),
                               a.conductivity == b.conductivity};
    const double slope = slope_with_images(l->walls[i], l->walls[j], sight);
    ncell_walls copies[2];
    const ncell_walls *of_i = only_exposed(l->walls[i], &copies[0]);
    const ncell_walls *of_j = only_exposed(l->walls[j], &copies[1]);
    const bool layered = of_i != l->walls[i] || of_j != l->walls[j];
    *plain = ncell_conductance(a.conductivity, a.volume, b.volume,
                               layered ? slope_with_images(of_i, of_j, sight) : slope);
    const double conductivity =
        path_conductivity(l, i, other, ncell_harmonic_mean(a.conductivity, b.conductivity));
    return ncell_conductance(conductivity, a.volume, b.volume, slope);
}

// A cloud has no solid to trace, but a long link may still pass over a particle of another
// material. That is in the rows of both ends, so they agree. Returns the factor on the link.
static double detour(const linker *l, int32_t i, ncell_image other, const nearcell_row *row) {
    const int32_t j = other.slot;
    const ncell_scene *scene = l->scene;
    const ncell_particles *p = &scene->particles;
    if (ncell_is_filled(scene, p->body[i]) && ncell_is_filled(scene, p->body[j])) {
        return 1;
    }
    // Both ends leave the lower slot unshifted, and so round alike.
    const ncell_vector back = ncell_times(j < i ? -1 : 0, other.shift);
    const ncell_vector from = ncell_plus(p->position[i], back);
    const ncell_vector to = ncell_plus(p->position[j], ncell_plus(other.shift, back));
    const ncell_vector middle = ncell_times(0.5, ncell_plus(from, to));
    double nearest = 0.3 * ncell_length(ncell_minus(from, to));
    double between = 0;
    for (int32_t k = 0; k < row->count; k++) {
        ncell_image third = entry_of(l, row, k);
        third.shift = ncell_plus(third.shift, back);
        const double distance = ncell_length(ncell_minus(ncell_position_of(p, third), middle));
        const double conductivity = ncell_conductivity(scene, row->indices[k]);
        if (distance < nearest || (distance == nearest && conductivity < between)) {
            nearest = distance;
            between = conductivity;
        }
    }
    const double ends[2] = {ncell_conductivity(scene, i), ncell_conductivity(scene, j)};
    const bool plain = between == 0 || (between == ends[0] && between == ends[1]);
    return plain ? 1 : 2 * between / (between + ncell_harmonic_mean(ends[0], ends[1]));
}

static bool has_mixed_cloud(const linker *l, int32_t slot, const nearcell_row *row) {
    const ncell_scene *scene = l->scene;
    bool mixed = false;
    for (int32_t k = 0; scene->has_clouds && scene->model->material_count > 1 && k < row->count;
         k++) {
        mixed |= ncell_conductivity(scene, row->indices[k]) != ncell_conductivity(scene, slot);
    }
    return mixed && !scene->model->options.uncorrected;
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
    const ncell_end own = end_at(l, slot);
    ncell_batch batch;
    ncell_vector offsets[NCELL_BATCH];
    bool walled = l->walls[slot];
    for (int k = 0; k < count; k++) {
        const ncell_end other = end_at(l, others[k]);
        ncell_vector offset = ncell_minus(other.position, own.position);
        if (row->shifts) {
            offset = ncell_plus(offset, entry_of(l, row, first + k).shift);
        }
        ncell_set_end(&batch, k, offset, &other);
        walled |= l->walls[others[k]] != NULL;
        offsets[k] = offset;
    }
    l->conduct(l->scene->kernel, &own, &batch, count);
    double plain[NCELL_BATCH];
    for (int k = 0; k < count; k++) { // with the harmonic mean undone
        plain[k] = batch.conductance[k] * (own.conductivity / batch.conductivity[k] + 1) / 2;
    }
    for (int k = 0; walled && k < count; k++) {
        if ((l->walls[slot] || l->walls[others[k]]) && batch.conductance[k] > 0) {
            batch.conductance[k] =
                conductance_near_walls(l, slot, entry_of(l, row, first + k), &plain[k]);
        }
    }
    for (int k = has_mixed_cloud(l, slot, row) ? 0 : count; k < count; k++) {
        batch.conductance[k] *= detour(l, slot, entry_of(l, row, first + k), row);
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
    return copy ? memcpy(copy, links, size_of(links)) : NULL;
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

// Among whole cells of the lattice, a row is balanced as it is.
static bool may_be_unbalanced(const linker *l, int32_t slot, const nearcell_row *row) {
    const ncell_scene *scene = l->scene;
    const double *volume = scene->particles.volume;
    bool irregular = scene->has_clouds || volume[slot] != 1 || l->walls[slot];
    for (int32_t k = 0; !irregular && k < row->count; k++) {
        irregular = volume[row->indices[k]] != 1;
    }
    return irregular && !scene->model->options.uncorrected;
}

static bool link_row(void *context, int32_t slot, const nearcell_row *row, int thread) {
    linker *l = context;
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
                                  : keep_row(w, d.links, slot ? l->rows[slot - 1] : NULL);
    atomic_store_explicit(&l->rows[slot], kept, memory_order_release);
    if (!kept) {
        l->failed = true;
    }
    return kept;
}

static nearcell_status rewrite_rows(void *context, ncell_task task) {
    linker *l = context;
    worker *w = &l->workers[task.thread];
    for (int32_t slot = (int32_t)task.begin; slot < task.end; slot++) {
        if (l->balance.kinds[slot] == NCELL_BALANCED) {
            continue;
        }
        const ncell_links *old = l->rows[slot];
        ncell_links *links = ncell_reserve(&w->row, (int64_t)old->count + 1, sizeof(ncell_link));
        NCELL_TRY(links ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
        ncell_balance_row(&l->balance, slot, links);
        if (l->balance.kinds[slot] == NCELL_NOTED) {
            merge_images(links);
        }
        l->rows[slot] = l->shared[slot]
                            ? keep_row(w, links, slot > task.begin ? l->rows[slot - 1] : NULL)
                            : memcpy((void *)old, links, size_of(links));
        NCELL_TRY(l->rows[slot] ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    }
    return NEARCELL_OK;
}

static nearcell_status balance_rows(linker *l) {
    const int32_t count = l->scene->particles.count;
    nearcell_status status = ncell_find_factors(&l->balance, l->threads);
    if (status == NEARCELL_OK && l->balance.count) {
        l->shared = calloc((size_t)count, sizeof *l->shared);
        for (int32_t slot = 1; l->shared && slot < count; slot++) {
            l->shared[slot] = l->rows[slot] == l->rows[slot - 1];
            l->shared[slot - 1] |= l->shared[slot];
        }
        status = l->shared ? ncell_parallel_for(l->threads, count, 8 * l->threads, rewrite_rows, l)
                           : NEARCELL_OUT_OF_MEMORY;
        free(l->shared);
    }
    ncell_free_balance(&l->balance);
    return status;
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
    NCELL_TRY(describe_particles(l));
    NCELL_TRY(ncell_start_balance(scene, (const ncell_links *const *)l->rows, &l->balance));
    const nearcell_status status =
        nearcell_search_visit(scene->search, &points, &options, link_row, l, scene->error);
    nearcell_search_destroy(scene->search);
    scene->search = NULL;
    NCELL_TRY(l->failed ? NEARCELL_OUT_OF_MEMORY : status);
    NCELL_TRY(balance_rows(l));
    return ncell_pack_matrix((const ncell_links *const *)l->rows, p->count, l->threads, matrix,
                             scene->error);
}

nearcell_status ncell_link_particles(ncell_scene *scene, ncell_matrix *matrix) {
    const ncell_particles *p = &scene->particles;
    const int threads = ncell_threads_for(scene->model->options.threads, p->count, NCELL_CHUNK);
    linker l = {scene,
                ncell_allocate(threads, sizeof *l.workers),
                threads,
                ncell_allocate(p->smoothing ? p->count : 1, sizeof *l.widths),
                ncell_allocate(p->count, sizeof(void *)),
                ncell_allocate(p->count, sizeof(void *)),
                .failed = false};
    if (l.workers) {
        memset(l.workers, 0, (size_t)threads * sizeof *l.workers);
    }
    const nearcell_status status = l.workers && l.widths && l.walls && l.rows
                                       ? link_all(&l, scene, matrix)
                                       : NEARCELL_OUT_OF_MEMORY;
    for (int k = 0; l.workers && k < threads; k++) {
        ncell_arena_release(&l.workers[k].arena);
        ncell_release(&l.workers[k].row);
        ncell_release(&l.workers[k].notes);
    }
    free(l.workers);
    free(l.widths);
    ncell_free_balance(&l.balance);
    free((void *)l.walls);
    free((void *)l.rows);
    return status;
}
