// Groups the rows of a network, and makes the network of the groups.
#include "base/memory.h"
#include "base/parallel.h"
#include "base/util.h"
#include "heat/solver/multigrid.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

// A strong link has this share of the mean weight. On a lattice, groups are then three particles
// wide.
static constexpr double STRENGTH = 0.5;

// The most iterations on a level, for one on the level before.
constexpr int VISITS = 4;

typedef struct rescaling {
    const double *scale;
    double own;
    ncell_link_visitor *visitor;
    void *context;
} rescaling;

static void rescale(void *context, int32_t other, double weight) {
    const rescaling *r = context;
    r->visitor(r->context, other, weight * (r->own * r->scale[other]));
}

void ncell_visit_network(const ncell_network *network, int32_t row, ncell_link_visitor *visitor,
                         void *context) {
    if (!network->scale) {
        ncell_visit_links(network->matrix, row, visitor, context);
        return;
    }
    ncell_visit_links(network->matrix, row, rescale,
                      &(rescaling){network->scale, network->scale[row], visitor, context});
    const ncell_bridges *bridges = network->bridges;
    for (int64_t k = ncell_first_bridge(bridges, row);
         k < bridges->count && bridges->all[k].slot == row; k++) {
        visitor(context, bridges->all[k].other, network->extra[k]);
    }
}

nearcell_status ncell_open_level(ncell_level *level, ncell_network network, int threads) {
    const int32_t count = network.matrix->rows;
    level->network = network;
    level->count = count;
    level->threads = ncell_threads_for_rows(threads, count);
    double **const arrays[] = {&level->network.anchor,
                               &level->total,
                               &level->inverse,
                               &level->x,
                               &level->r,
                               &level->z,
                               &level->p,
                               &level->q,
                               &level->own,
                               &level->scaled};
    for (int k = 0; k < (network.scale ? 10 : 8); k++) {
        *arrays[k] = ncell_new_values(network.held);
        NCELL_TRY(*arrays[k] ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    }
    level->dots = calloc((size_t)ncell_chunks(count) + 1, sizeof *level->dots);
    return level->dots ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

static void free_groups(ncell_level *level) {
    if (level->coarser) {
        ncell_free_level(level->coarser);
    }
    free(level->coarser);
    free(level->group);
    free(level->members);
    free(level->first_member);
    level->coarser = nullptr;
    level->group = level->members = level->first_member = nullptr;
}

void ncell_free_level(ncell_level *level) {
    double *const arrays[] = {level->network.anchor,
                              level->total,
                              level->inverse,
                              level->x,
                              level->r,
                              level->z,
                              level->p,
                              level->q,
                              level->own,
                              level->scaled};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++) {
        ncell_delete_values(arrays[k]);
    }
    free(level->dots);
    ncell_free_matrix(&level->own_matrix);
    ncell_free_fringe(&level->own_fringe);
    free_groups(level);
}

// One row's look at its links.
typedef struct look {
    const ncell_level *level;
    int32_t row;
    int links;
    double strength; // that a link must have
    int strong;
    bool taken; // a strong neighbour has a group
    int32_t best;
    double best_weight;
} look;

static void count_link(void *context, int32_t, double) { ((look *)context)->links++; }

// A link into a much better conductor is weak, however much it means to this row.
static bool is_strong(const look *l, int32_t other, double weight) {
    return other < l->level->count &&
           weight >= l->strength * ncell_most(l->level->total[l->row], l->level->total[other]);
}

static void weigh(void *context, int32_t other, double weight) {
    look *l = context;
    if (is_strong(l, other, weight)) {
        l->strong++;
        l->taken |= l->level->group[other] >= 0;
    }
}

static void claim(void *context, int32_t other, double weight) {
    const look *l = context;
    if (is_strong(l, other, weight)) {
        l->level->group[other] = l->level->group[l->row];
    }
}

static void find_best(void *context, int32_t other, double weight) {
    look *l = context;
    if (other >= l->level->count) {
        return;
    }
    // One that has only just joined its group counts for less, or groups would grow in chains.
    const int32_t group = l->level->group[other];
    weight *= group >= 0 ? 1 : 0.1;
    if (weight > l->best_weight) {
        l->best = other;
        l->best_weight = weight;
    }
}

// While rows are still joining, their groups are kept as numbers below -1.
static int32_t flip(int32_t group) { return -2 - group; }

// A row whose strong neighbours are all free takes them. The rest join their strongest neighbour.
// Returns the number of groups.
static int32_t form_groups(const ncell_level *level) {
    int32_t *group = level->group;
    int32_t groups = 0;
    memset(group, -1, (size_t)level->count * sizeof *group);
    for (int32_t row = 0; row < level->count; row++) {
        look l = {.level = level, .row = row};
        if (group[row] == -1) {
            ncell_visit_network(&level->network, row, count_link, &l);
            l.strength = STRENGTH / ncell_most(l.links, 1);
            ncell_visit_network(&level->network, row, weigh, &l);
        }
        if (l.strong && !l.taken) {
            group[row] = groups++;
            ncell_visit_network(&level->network, row, claim, &l);
        }
    }
    for (int32_t row = 0; row < level->count; row++) {
        if (group[row] == -1) {
            look l = {.level = level, .row = row, .best = row};
            ncell_visit_network(&level->network, row, find_best, &l);
            group[l.best] = group[l.best] == -1 ? flip(groups++) : group[l.best];
            group[row] = group[l.best] >= 0 ? flip(group[l.best]) : group[l.best];
        }
    }
    for (int32_t row = 0; row < level->count; row++) {
        group[row] = group[row] < 0 ? flip(group[row]) : group[row];
    }
    return groups;
}

static void list_members(const ncell_level *level, int32_t groups) {
    for (int32_t row = 0; row < level->count; row++) {
        level->first_member[level->group[row]]++;
    }
    for (int32_t k = 0; k < groups; k++) {
        level->first_member[k + 1] += level->first_member[k];
    }
    for (int32_t row = level->count - 1; row >= 0; row--) {
        level->members[--level->first_member[level->group[row]]] = row;
    }
}

// Adds up the links from one group to each other.
typedef struct merger {
    alignas(NCELL_CACHE_LINE) const int32_t *group;
    double *sums; // for each group; 0 unless it is met
    int32_t *met;
    int32_t own, count;
    ncell_arena arena;
} merger;

typedef struct merging {
    const ncell_level *level;
    int32_t held; // by the coarser network
    merger *mergers;
    const ncell_links **rows;
} merging;

static void merge_link(void *context, int32_t other, double weight) {
    merger *m = context;
    const int32_t group = m->group[other];
    if (group == m->own) {
        return;
    }
    if (m->sums[group] == 0) {
        m->met[m->count++] = group;
    }
    // A bridge's correction may cancel its link, and 0 marks a group that is not met.
    m->sums[group] = ncell_most(m->sums[group] + weight, DBL_MIN);
}

static int by_number(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static nearcell_status merge_groups(void *context, ncell_task task) {
    const merging *job = context;
    const ncell_level *level = job->level;
    merger *m = &job->mergers[task.thread];
    if (!m->group) {
        m->group = level->group;
        m->sums = calloc((size_t)job->held + 1, sizeof *m->sums);
        m->met = ncell_allocate(job->held, sizeof *m->met);
    }
    NCELL_TRY(m->sums && m->met ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    for (int32_t group = (int32_t)task.begin; group < task.end; group++) {
        m->own = level->first_group + group;
        m->count = 0;
        for (int32_t k = level->first_member[group]; k < level->first_member[group + 1]; k++) {
            ncell_visit_network(&level->network, level->members[k], merge_link, m);
        }
        qsort(m->met, (size_t)m->count, sizeof *m->met, by_number);
        ncell_links *links =
            ncell_arena_take(&m->arena, sizeof *links + (size_t)m->count * sizeof(ncell_link));
        NCELL_TRY(links ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
        links->count = 0;
        for (const int32_t *other = m->met; other < m->met + m->count; other++) {
            const float weight = (float)ncell_most(m->sums[*other], FLT_MIN);
            links->items[links->count++] = (ncell_link){*other - m->own, weight};
            m->sums[*other] = 0;
        }
        job->rows[group] = links;
    }
    return NEARCELL_OK;
}

static nearcell_status link_groups(const ncell_level *level, const ncell_network *coarse,
                                   int32_t rows, nearcell_error *error) {
    const int32_t groups = level->groups;
    const int threads = level->threads;
    merging job = {level, coarse->held, ncell_allocate(threads, sizeof *job.mergers),
                   ncell_allocate(groups, sizeof(void *))};
    nearcell_status status = NEARCELL_OUT_OF_MEMORY;
    if (job.mergers) {
        memset(job.mergers, 0, (size_t)threads * sizeof *job.mergers);
        status = job.rows ? ncell_parallel_for(threads, groups, 8 * threads, merge_groups, &job)
                          : status;
    }
    if (status == NEARCELL_OK) {
        status =
            level->network.fringe && !coarse->fringe
                ? ncell_pack_whole(level, job.rows, rows, error)
                : ncell_pack_matrix(job.rows, rows, threads, &level->coarser->own_matrix, error);
    }
    for (int k = 0; job.mergers && k < threads; k++) {
        free(job.mergers[k].sums);
        free(job.mergers[k].met);
        ncell_arena_release(&job.mergers[k].arena);
    }
    free(job.mergers);
    free((void *)job.rows);
    return status;
}

static nearcell_status coarsen(ncell_level *level, nearcell_error *error) {
    free_groups(level);
    const nearcell_team *team = ncell_team_of(&level->network);
    double linked = 0;
    for (int32_t row = 0; row < level->count; row++) {
        linked += level->total[row] > 0;
    }
    NCELL_TRY(ncell_meet_and_most(team, &linked, 1, error));
    if (linked == 0) {
        return NEARCELL_OK;
    }
    level->group = ncell_allocate(level->network.held, sizeof *level->group);
    level->members = ncell_allocate(level->count, sizeof *level->members);
    level->coarser = calloc(1, sizeof *level->coarser);
    NCELL_TRY(level->group && level->members && level->coarser ? NEARCELL_OK
                                                               : NEARCELL_OUT_OF_MEMORY);
    const int32_t groups = level->groups = form_groups(level);
    level->first_group = 0;
    level->first_member = calloc((size_t)groups + 1, sizeof *level->first_member);
    NCELL_TRY(level->first_member ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    list_members(level, groups);
    double sizes[2] = {level->count, groups};
    NCELL_TRY(ncell_meet_and_sum(team, sizes, 2, error));
    // So that all the levels together cost no more than a few of the first.
    level->visits = (int)ncell_clamp((int64_t)(3 * sizes[0] / (4 * sizes[1])), 1, VISITS);
    ncell_network coarse = {&level->coarser->own_matrix, .held = groups};
    int32_t rows = groups;
    NCELL_TRY(team ? ncell_share_groups(level, sizes, &coarse, &rows, error) : NEARCELL_OK);
    NCELL_TRY(link_groups(level, &coarse, rows, error));
    NCELL_TRY(coarse.fringe ? ncell_order_chunks(&level->coarser->own_matrix) : NEARCELL_OK);
    NCELL_TRY(ncell_open_level(level->coarser, coarse, level->threads));
    return ncell_meet(team, error);
}

// The scaled links are those of the matrix, taken between scale times x, less a part that only
// multiplies x_i.
static void scale_chunk(void *context, ncell_rows rows) {
    const ncell_level *l = context;
    const ncell_network *n = &l->network;
    alignas(NCELL_CACHE_LINE) double flow[NCELL_CHUNK];
    n->matrix->product(n->matrix->chunks[rows.chunk], n->scale + rows.first, flow,
                       (const double *[]){l->own + rows.first, l->total + rows.first});
    for (int32_t k = 0, row = rows.first; k < rows.count; k++, row++) {
        l->own[row] = n->anchor[row] + n->scale[row] * flow[k];
        l->total[row] = n->scale[row] * (n->scale[row] * l->total[row] + flow[k]);
    }
}

nearcell_status ncell_refresh_levels(ncell_level *level, bool regroup, nearcell_error *error) {
    const ncell_network *n = &level->network;
    if (regroup || n->scale) {
        ncell_sum_rows(n->matrix, level->total);
    }
    if (n->scale) {
        ncell_for_chunks(level->threads, level->count, scale_chunk, level);
        for (int64_t k = 0; k < n->bridges->count; k++) {
            level->total[n->bridges->all[k].slot] += n->extra[k];
        }
    }
    NCELL_TRY(regroup ? coarsen(level, error) : NEARCELL_OK);
    ncell_level *coarser = level->coarser;
    for (int32_t row = 0; row < level->count; row++) {
        level->inverse[row] = 1 / (n->anchor[row] + level->total[row]);
    }
    if (!coarser) {
        return NEARCELL_OK;
    }
    memset(coarser->network.anchor, 0, (size_t)coarser->count * sizeof(double));
    for (int32_t row = 0; row < level->count; row++) {
        coarser->network.anchor[level->group[row]] += n->anchor[row];
    }
    ncell_complete_sums(level, coarser->network.anchor);
    return ncell_refresh_levels(coarser, regroup, error);
}

// On the last level, each row is one connected part.
int32_t ncell_find_floating(const ncell_level *level) {
    if (level->coarser) {
        const int32_t group = ncell_find_floating(level->coarser) - level->first_group;
        return group < 0 || group >= level->groups ? -1
                                                   : level->members[level->first_member[group]];
    }
    for (int32_t row = 0; row < level->count; row++) {
        if (!(level->network.anchor[row] > 0)) {
            return row;
        }
    }
    return -1;
}
