// Counts the ghosts, and then writes the sites.
#include "search/ghosts.h"
#include "base/parallel.h"
#include "base/status.h"

double ncell_ghost_factor(const ncell_system *system, double reach) {
    double factor = 1;
    for (int a = 0; a < system->box.periods; a++) {
        const double filled = system->cell.filled[a];
        factor *=
            1 + 2 * fmax(reach * system->box.thinness[a] - (1 - filled), 0) / fmax(filled, 0.5);
    }
    return factor;
}

typedef struct haunting {
    const nearcell_points *points;
    const ncell_system *system;
    double below[3], above[3]; // a point with a fraction beyond these has a ghost on the other side
    int64_t *first;            // ghost of each task
    double (*sites)[3];        // NULL while counting
    int32_t *owners;
} haunting;

// Writes the ghosts of a point at a face, an edge or a corner.
static void add_ghosts(const haunting *job, int64_t point, const double sides[3], unsigned axes,
                       int64_t ghost) {
    for (unsigned some = axes; some; some = (some - 1) & axes, ghost++) {
        double *site = job->sites[job->points->count + ghost];
        memcpy(site, job->sites[point], sizeof *job->sites);
        ncell_step_along(&job->system->box,
                         (const double[]){sides[0] * (some & 1), sides[1] * (some >> 1 & 1),
                                          sides[2] * (some >> 2)},
                         site);
        job->owners[ghost] = (int32_t)point;
    }
}

NCELL_SPECIALISE int64_t haunt(const haunting *shared, ncell_task task, bool writing) {
    const haunting job = *shared;
    const nearcell_points points = *job.points;
    const ncell_system system = *job.system;
    int64_t ghost = writing ? job.first[task.number] : 0;
    for (int64_t point = task.begin; point < task.end; point++) {
        double position[3];
        double steps[3];
        double sides[3];
        unsigned axes = 0;
        ncell_position_of(&points, point, position);
        for (int a = 0; a < 3; a++) {
            const double fraction = ncell_fraction(&system.box, a, position) - system.cell.start[a];
            steps[a] = -ncell_whole_below(fraction);
            const int side =
                (fraction + steps[a] < job.below[a]) - (fraction + steps[a] > job.above[a]);
            sides[a] = side;
            axes |= (unsigned)(side & 1) << a;
        }
        if (writing) {
            ncell_step_along(&system.box, steps, position);
            memcpy(job.sites[point], position, sizeof position);
            if (axes) {
                add_ghosts(shared, point, sides, axes, ghost);
            }
        }
        ghost += (1 << ((axes & 1) + (axes >> 1 & 1) + (axes >> 2))) - 1;
    }
    return ghost;
}

static nearcell_status count_task(void *context, ncell_task task) {
    ((const haunting *)context)->first[task.number + 1] = haunt(context, task, false);
    return NEARCELL_OK;
}

static nearcell_status write_task(void *context, ncell_task task) {
    haunt(context, task, true);
    return NEARCELL_OK;
}

nearcell_status ncell_make_ghosts(ncell_ghosts *ghosts, const nearcell_points *points,
                                  const ncell_system *system, double reach, int threads) {
    const int tasks = ncell_threads_for(threads, points->count, NCELL_LIGHT_GRAIN / 2);
    haunting job = {points,
                    system,
                    {-1, -1, -1},
                    {2, 2, 2},
                    .first = ncell_reserve(&ghosts->task_memory, tasks + 1, sizeof(int64_t))};
    NCELL_TRY(job.first ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    for (int a = 0; a < system->box.periods; a++) {
        const double margin = reach * system->box.thinness[a] * (1 + 0x1p-18);
        job.below[a] = system->cell.filled[a] - 1 + margin;
        job.above[a] = 1 - margin;
    }
    ncell_parallel_for(tasks, points->count, tasks, count_task, &job);
    job.first[0] = 0;
    for (int task = 0; task < tasks; task++) {
        job.first[task + 1] += job.first[task];
    }
    const int64_t count = points->count + job.first[tasks];
    job.sites = count <= NEARCELL_MAX_POINTS
                    ? ncell_reserve(&ghosts->site_memory, count, sizeof *job.sites)
                    : NULL;
    ghosts->owners = job.owners =
        ncell_reserve(&ghosts->owner_memory, job.first[tasks], sizeof *job.owners);
    NCELL_TRY(job.sites && job.owners ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    ncell_parallel_for(tasks, points->count, tasks, write_task, &job);
    ghosts->sites = nearcell_points_double(job.sites[0], count, 3);
    ghosts->sites.dim = points->dim;
    return ncell_find_bounds(&ghosts->sites, threads, &ghosts->bounds, NULL)
               ? NEARCELL_OUT_OF_MEMORY
               : NEARCELL_OK;
}

void ncell_ghosts_release(ncell_ghosts *ghosts) {
    ncell_release(&ghosts->site_memory);
    ncell_release(&ghosts->owner_memory);
    ncell_release(&ghosts->task_memory);
}
