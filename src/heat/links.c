// Turns the search's rows into links as they stream by. A row that equals the one before is not
// stored again.
#include "heat/links.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/util.h"
#include "heat/batch.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct worker {
    _Alignas(NCELL_CACHE_LINE) ncell_arena arena;
    ncell_buffer row;
} worker;

typedef struct linker {
    const ncell_scene *scene;
    worker *workers;
    int threads;
    ncell_width *widths;       // of each particle if there are clouds, and otherwise one for all
    const ncell_walls **walls; // of each particle; NULL if none is near
    const ncell_links *_Atomic *rows;
    ncell_conductor *conduct;
    atomic_bool failed;
} linker;

static nearcell_status keep_walls(linker *l, int thread, int32_t slot, const ncell_walls *walls) {
    const size_t size = offsetof(ncell_walls, slabs) + (size_t)walls->count * sizeof(ncell_slab);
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

static double conductance_near_walls(const linker *l, int32_t i, ncell_image other) {
    const int32_t j = other.slot;
    const ncell_end a = end_at(l, i);
    const ncell_end b = end_at(l, j);
    ncell_sight sight = {l->scene->kernel,
                         {a.width, b.width},
                         ncell_offset(a.position, b.position, other.shift),
                         a.conductivity == b.conductivity};
    const double direct =
        ncell_pair_slope(sight.kernel, a.width, b.width, ncell_length(sight.offset));
    const double of_i = l->walls[i] ? ncell_mirror_slope(l->walls[i], &sight) : 0;
    sight.offset = ncell_times(-1, sight.offset);
    const double of_j = l->walls[j] ? ncell_mirror_slope(l->walls[j], &sight) : 0;
    const double conductivity =
        path_conductivity(l, i, other, ncell_harmonic_mean(a.conductivity, b.conductivity));
    return ncell_conductance(conductivity, a.volume, b.volume, direct + (of_i + of_j) / 2);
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

// Adds the links of a batch of the row, from entry `first`.
static void add_links(const linker *l, int32_t slot, const nearcell_row *row, int64_t first,
                      ncell_links *links) {
    const int32_t *others = row->indices + first;
    const int count = (int)ncell_min(row->count - first, NCELL_BATCH);

    const double scale = 1 / l->scene->model->materials[0].conductivity;
    const ncell_end own = end_at(l, slot);
    ncell_batch batch;
    bool walled = l->walls[slot];
    for (int k = 0; k < count; k++) {
        const ncell_end other = end_at(l, others[k]);
        ncell_vector offset = ncell_minus(other.position, own.position);
        if (row->shifts) {
            offset = ncell_plus(offset, entry_of(l, row, first + k).shift);
        }
        ncell_set_end(&batch, k, offset, &other);
        walled |= l->walls[others[k]] != NULL;
    }
    l->conduct(l->scene->kernel, &own, &batch, count);
    for (int k = 0; walled && k < count; k++) {
        if ((l->walls[slot] || l->walls[others[k]]) && batch.conductance[k] > 0) {
            batch.conductance[k] = conductance_near_walls(l, slot, entry_of(l, row, first + k));
        }
    }
    for (int k = has_mixed_cloud(l, slot, row) ? 0 : count; k < count; k++) {
        batch.conductance[k] *= detour(l, slot, entry_of(l, row, first + k), row);
    }
    ncell_link *next = links->items + links->count;
    for (int k = 0; k < count; k++) {
        const float weight = (float)(batch.conductance[k] * scale);
        if (weight > 0) {
            *next++ = (ncell_link){others[k] - slot, weight};
        }
    }
    links->count = (int32_t)(next - links->items);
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

static bool link_row(void *context, int32_t slot, const nearcell_row *row, int thread) {
    linker *l = context;
    worker *w = &l->workers[thread];
    ncell_links *links = ncell_reserve(&w->row, (int64_t)row->count + 1, sizeof(ncell_link));
    if (!links) {
        l->failed = true;
        return false;
    }
    links->count = 0;
    for (int64_t first = 0; first < row->count; first += NCELL_BATCH) {
        add_links(l, slot, row, first, links);
    }
    if (row->shifts) {
        merge_images(links);
    }
    const int32_t count = links->count;
    const size_t size = sizeof *links + (size_t)count * sizeof(ncell_link);
    const ncell_links *kept = slot ? l->rows[slot - 1] : NULL;
    if (!kept || kept->count != count || memcmp(kept, links, size) != 0) {
        void *copy = ncell_arena_take(&w->arena, size);
        kept = copy ? memcpy(copy, links, size) : NULL;
    }
    atomic_store_explicit(&l->rows[slot], kept, memory_order_release);
    if (!kept) {
        l->failed = true;
    }
    return kept;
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
    const nearcell_status status =
        nearcell_search_visit(scene->search, &points, &options, link_row, l, scene->error);
    nearcell_search_destroy(scene->search);
    scene->search = NULL;
    NCELL_TRY(l->failed ? NEARCELL_OUT_OF_MEMORY : status);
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
                NULL,
                false};
    if (l.workers) {
        memset(l.workers, 0, (size_t)threads * sizeof *l.workers);
    }
    const nearcell_status status = l.workers && l.widths && l.walls && l.rows
                                       ? link_all(&l, scene, matrix)
                                       : NEARCELL_OUT_OF_MEMORY;
    for (int k = 0; l.workers && k < threads; k++) {
        ncell_arena_release(&l.workers[k].arena);
        ncell_release(&l.workers[k].row);
    }
    free(l.workers);
    free(l.widths);
    free((void *)l.walls);
    free((void *)l.rows);
    return status;
}
