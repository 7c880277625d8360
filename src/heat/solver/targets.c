// Projects ports along a direction, and drops those in shadow.
#include "heat/solver/targets.h"
#include "base/memory.h"

#include <stdlib.h>

static bool precedes(const ncell_target *target, int64_t line, double along) {
    return target->line < line || (target->line == line && target->at[0] < along);
}

static int by_place(const void *first, const void *second) {
    const ncell_target *a = first;
    const ncell_target *b = second;
    const int order = precedes(b, a->line, a->at[0]) - precedes(a, b->line, b->at[0]);
    return order                        ? order
           : a->boundary != b->boundary ? a->boundary - b->boundary
                                        : a->port - b->port;
}

static void visit_about(const ncell_targets *targets, const double at[2], double radius,
                        ncell_target_visitor *visitor, void *context) {
    const ncell_target *end = targets->all + targets->count;
    const double lowest = floor((at[1] - radius) / targets->width);
    if (!targets->count || !(lowest <= (double)end[-1].line)) {
        return;
    }
    const double last = ncell_least(floor((at[1] + radius) / targets->width), (double)end[-1].line);
    for (int64_t line = (int64_t)ncell_most(lowest, (double)targets->all->line);
         (double)line <= last; line++) {
        const ncell_target *t = targets->all;
        for (int64_t count = targets->count; count > 0;) {
            const int64_t half = count / 2;
            const bool after = precedes(t + half, line, at[0] - radius);
            t += after ? half + 1 : 0;
            count = after ? count - half - 1 : half;
        }
        for (; t < end && t->line == line && t->at[0] <= at[0] + radius; t++) {
            const double square =
                (t->at[0] - at[0]) * (t->at[0] - at[0]) + (t->at[1] - at[1]) * (t->at[1] - at[1]);
            if (square <= radius * radius) {
                visitor(context, t, square);
            }
        }
    }
}

void ncell_visit_targets(const ncell_targets *targets, ncell_vector position, double radius,
                         ncell_target_visitor *visitor, void *context) {
    const ncell_vector room = {{radius, radius, radius}};
    const ncell_shifts shifts =
        ncell_shifts_between(targets->period, ncell_times(-1, ncell_plus(position, room)),
                             ncell_minus(ncell_plus(targets->period, room), position));
    for (int k = 0; k < shifts.count; k++) {
        const ncell_vector image = ncell_plus(position, ncell_shift_at(&shifts, k));
        const double at[2] = {ncell_dot(image, targets->across[0]),
                              ncell_dot(image, targets->across[1])};
        visit_about(targets, at, radius, visitor, context);
    }
}

// What stands upstream of a port shades it with its underside.
typedef struct shade {
    const ncell_target *target;
    double reach;
    bool dark;
} shade;

static void look_up(void *context, const ncell_target *target, double) {
    shade *s = context;
    const ncell_target *own = s->target;
    if (target->area < 0 && target->depth < own->depth - 1e-3 * s->reach) {
        // One that is seen nearly edge on is narrow, along its tilt.
        const double sine = hypot(target->tilt[0], target->tilt[1]);
        const double along = (own->at[0] - target->at[0]) * target->tilt[0] +
                             (own->at[1] - target->at[1]) * target->tilt[1];
        s->dark |= fabs(along) <= s->reach * sine * sqrt(ncell_most(1 - sine * sine, 0));
    }
}

static nearcell_status keep_lit(ncell_targets *targets) {
    bool *lit = ncell_allocate(targets->count + 1, sizeof *lit);
    if (!lit) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    // Every point of a lattice's face is within 0.71 of a port.
    const double reach = 0.72 * targets->width;
    for (int64_t k = 0; k < targets->count; k++) {
        const ncell_target *t = &targets->all[k];
        shade s = {t, reach, false};
        if (t->area > 0) {
            visit_about(targets, t->at, reach, look_up, &s);
        }
        lit[k] = t->area > 0 && !s.dark;
    }
    int64_t kept = 0;
    for (int64_t k = 0; k < targets->count; k++) {
        targets->all[kept] = targets->all[k];
        kept += lit[k];
    }
    targets->count = kept;
    free(lit);
    return NEARCELL_OK;
}

static void choose_plane(const ncell_scene *scene, ncell_vector direction, ncell_targets *targets) {
    const int dim = scene->lattice.dim;
    targets->period = scene->lattice.period;
    int least = 0;
    for (int axis = 0; axis < dim; axis++) {
        least = fabs(direction.at[axis]) < fabs(direction.at[least]) ? axis : least;
    }
    if (dim > 1) {
        const ncell_vector first =
            ncell_along(ncell_axis_vector(least, 1), -direction.at[least], direction);
        targets->across[0] = ncell_times(1 / ncell_length(first), first);
    }
    if (dim > 2) {
        targets->across[1] = ncell_cross(direction, targets->across[0]);
    }
}

// A shadow, or a spot, may reach across any number of ranks, so each knows the whole surface.
static nearcell_status gather_targets(const ncell_scene *scene, ncell_targets *targets) {
    ncell_gathered all;
    const nearcell_status status = ncell_gather_all(
        scene->model->team, targets->all, targets->count, sizeof *targets->all, &all, scene->error);
    free(targets->all);
    targets->all = all.items;
    for (int64_t k = 0; status == NEARCELL_OK && k < all.count; k++) {
        const bool own = k >= all.first && k < all.first + targets->count;
        targets->all[k].port = own ? targets->all[k].port : -1;
    }
    targets->count = all.count;
    return status;
}

nearcell_status ncell_find_targets(const ncell_scene *scene, const ncell_exchange *boundaries,
                                   ncell_vector direction, ncell_targets *targets) {
    const int boundary_count = scene->model->boundary_count;
    int64_t most = 1;
    for (int k = 0; k < boundary_count; k++) {
        most += boundaries[k].count;
    }
    *targets = (ncell_targets){.all = ncell_allocate(most, sizeof *targets->all)};
    if (!targets->all) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    choose_plane(scene, direction, targets);
    for (int k = 0; k < scene->model->body_count; k++) {
        const ncell_part *part = &scene->parts[k];
        targets->width = ncell_most(targets->width, part->total ? part->size : 0);
    }
    const double unit = ncell_spacing_power(&scene->lattice, -1);
    for (int32_t b = 0; b < boundary_count; b++) {
        const ncell_exchange *e = &boundaries[b];
        for (int32_t k = 0; k < e->count; k++) {
            const double cosine = -ncell_dot(e->normal[k], direction);
            const double at[2] = {ncell_dot(e->foot[k], targets->across[0]),
                                  ncell_dot(e->foot[k], targets->across[1])};
            targets->all[targets->count] =
                (ncell_target){(int64_t)floor(at[1] / targets->width),
                               {at[0], at[1]},
                               ncell_dot(e->foot[k], direction),
                               {ncell_dot(e->normal[k], targets->across[0]),
                                ncell_dot(e->normal[k], targets->across[1])},
                               cosine * e->measure[k] / unit,
                               b,
                               k};
            targets->count += fabs(cosine) > 1e-6;
        }
    }
    NCELL_TRY(scene->model->team ? gather_targets(scene, targets) : NEARCELL_OK);
    qsort(targets->all, (size_t)targets->count, sizeof *targets->all, by_place);
    return keep_lit(targets);
}
