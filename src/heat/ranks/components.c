// Connected parts that span the ranks. Each is labelled by the least number of a particle in it.
#include "base/pile.h"
#include "heat/geometry/sets.h"
#include "heat/scene/scene.h"

typedef struct labelled {
    int64_t label;
    int32_t slot;
} labelled;

static int by_label(const void *a, const void *b) {
    const int64_t first = ((const labelled *)a)->label;
    const int64_t second = ((const labelled *)b)->label;
    return (first > second) - (first < second);
}

// Every link has an owner at each end, who sees it, so labels need only go from owners to ghosts.
static nearcell_status spread_labels(const ncell_scene *scene, int32_t *sets, int64_t *labels,
                                     const ncell_fringe *fringe) {
    const ncell_particles *p = &scene->particles;
    for (int32_t k = 0; k < p->count; k++) {
        labels[p->slot[k]] = p->number[k];
    }
    for (double changed = 1; changed > 0;) {
        ncell_refresh(fringe, labels, sizeof *labels);
        changed = 0;
        for (int pass = 0; pass < 2; pass++) { // to the root of each set, and back
            for (int32_t slot = 0; slot < p->count; slot++) {
                const int32_t root = ncell_set_of(sets, slot);
                const int32_t to = pass ? slot : root;
                const int64_t label = labels[pass ? root : slot];
                changed += label < labels[to] && ncell_owns(&scene->territory, p->position[to]);
                labels[to] = ncell_min(labels[to], label);
            }
        }
        NCELL_TRY(ncell_meet_and_most(scene->model->team, &changed, 1, scene->error));
    }
    return NEARCELL_OK;
}

static nearcell_status unite_alike(const ncell_scene *scene, int32_t *sets, const int64_t *labels,
                                   ncell_pile *roots, bool *several) {
    const ncell_particles *p = &scene->particles;
    double lowest = INFINITY;
    double highest = -INFINITY;
    for (int32_t slot = 0; slot < p->count; slot++) {
        if (sets[slot] == slot && ncell_is_filled(scene, p->body[slot])) {
            NCELL_PUSH(roots, labelled, {labels[slot], slot});
            lowest = ncell_least(lowest, (double)labels[slot]);
            highest = ncell_most(highest, (double)labels[slot]);
        }
    }
    labelled *all = roots->items;
    if (all) {
        qsort(all, (size_t)roots->count, sizeof *all, by_label);
    }
    for (int32_t k = 1; all && k < roots->count; k++) {
        if (all[k].label == all[k - 1].label) {
            ncell_unite(sets, all[k].slot, all[k - 1].slot);
        }
    }
    NCELL_TRY(ncell_meet(scene->model->team, scene->error));
    ncell_range_over(scene->model->team, &lowest, &highest);
    *several = lowest < highest;
    return NEARCELL_OK;
}

nearcell_status ncell_join_across_ranks(const ncell_scene *scene, int32_t *sets, bool *several) {
    int64_t *labels = ncell_allocate(scene->particles.count, sizeof *labels);
    ncell_fringe fringe = {};
    ncell_pile roots = {};
    nearcell_status status =
        labels ? ncell_open_scene_fringe(scene, nullptr, 0, sizeof *labels, &fringe)
               : NEARCELL_OUT_OF_MEMORY;
    status = status == NEARCELL_OK ? spread_labels(scene, sets, labels, &fringe) : status;
    status = status == NEARCELL_OK ? unite_alike(scene, sets, labels, &roots, several) : status;
    free(labels);
    ncell_free_fringe(&fringe);
    free(roots.items);
    return status;
}
