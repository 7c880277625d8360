// Counts the ghosts, and then writes the sites.
#include "search/columns/ghosts.h"
#include "base/parallel.h"
#include "base/status.h"

constexpr int MOST_TASKS = 64;

typedef struct haunting {
    const nearcell_points *points;
    const ncell_system *system;
    ncell_shores shores; // a point beyond these has a ghost on the other side
    uint8_t *faces; // by point: a bit for each axis on which it has, and 3 higher, if it is above
    int64_t first[MOST_TASKS + 1]; // ghost of each task
    ncell_bounds bounds[MOST_TASKS];
    double (*sites)[3];
    int32_t *owners;
} haunting;

NCELL_SPECIALISE int64_t find_faces(const haunting *job, ncell_task task, bool wrapped) {
    const nearcell_points points = *job->points;
    const ncell_system system = *job->system;
    const ncell_shores shores = job->shores;
    uint8_t *const faces = job->faces;
    int64_t ghosts = 0;
    for (int64_t point = task.begin; point < task.end; point++) {
        double position[3];
        unsigned bits = 0;
        ncell_position_of(&points, point, position);
#pragma GCC unroll 3
        for (int a = 0; a < 3; a++) {
            double fraction = ncell_fraction(&system.box, a, position) - system.cell.start[a];
            fraction -= wrapped ? ncell_whole_below(fraction) : 0;
            bits |= ((unsigned)(fraction < shores.below[a]) |
                     (unsigned)(fraction > shores.above[a]) * 9)
                    << a;
        }
        faces[point] = (uint8_t)bits;
        ghosts += 0x73313110 >> 4 * (bits & 7) & 7; // one for each set of its axes
    }
    return ghosts;
}

static nearcell_status count_task(void *context, ncell_task task) {
    haunting *job = context;
    job->first[task.number + 1] = ncell_any_wraps(&job->system->cell)
                                      ? find_faces(job, task, true)
                                      : find_faces(job, task, false);
    return NEARCELL_OK;
}

// Writes the ghosts of a point at a face, an edge or a corner, and returns the next free one.
static int64_t add_ghosts(const haunting *job, int64_t point, int64_t ghost, ncell_bounds *bounds) {
    const unsigned faces = job->faces[point];
    for (unsigned some = faces & 7; some; some = (some - 1) & faces & 7, ghost++) {
        double site[3];
        double steps[3];
#pragma GCC unroll 3
        for (int a = 0; a < 3; a++) {
            site[a] = job->sites[point][a];
            steps[a] = (int)(some >> a & 1) * (1 - (int)(faces >> (a + 2) & 2));
        }
        ncell_step_along(&job->system->box, steps, site);
        ncell_enclose(bounds, site, site);
        memcpy(job->sites[job->points->count + ghost], site, sizeof site);
        job->owners[ghost] = (int32_t)point;
    }
    return ghost;
}

static nearcell_status write_task(void *context, ncell_task task) {
    haunting *job = context;
    const nearcell_points points = *job->points;
    const ncell_system system = *job->system;
    const bool wrapped = ncell_any_wraps(&system.cell);
    double (*const sites)[3] = job->sites;
    ncell_bounds bounds = NCELL_NO_BOUNDS;
    for (int64_t point = task.begin; point < task.end; point++) {
        double position[3];
        double steps[3];
        ncell_position_of(&points, point, position);
        if (wrapped) {
            ncell_wrap(&system.box, &system.cell, position, steps);
        }
        ncell_enclose(&bounds, position, position);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            sites[point][axis] = position[axis];
        }
    }
    job->bounds[task.number] = bounds;
    for (int64_t point = task.begin, ghost = job->first[task.number]; point < task.end; point++) {
        ghost =
            job->faces[point] ? add_ghosts(job, point, ghost, &job->bounds[task.number]) : ghost;
    }
    return NEARCELL_OK;
}

nearcell_status ncell_make_ghosts(ncell_ghosts *ghosts, const nearcell_points *points,
                                  const ncell_system *system, double reach, int threads) {
    const int tasks = (int)ncell_min(
        ncell_threads_for(threads, points->count, NCELL_LIGHT_GRAIN / 2), MOST_TASKS);
    haunting job = {points, system, ncell_shores_of(&system->box, &system->cell, reach),
                    ncell_reserve(&ghosts->face_memory, points->count, 1)};
    NCELL_TRY(job.faces ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    ncell_parallel_for(tasks, points->count, tasks, count_task, &job);
    for (int task = 0; task < tasks; task++) {
        job.first[task + 1] += job.first[task];
    }
    const int64_t count = points->count + job.first[tasks];
    job.sites = count <= NEARCELL_MAX_POINTS
                    ? ncell_reserve(&ghosts->site_memory, count, sizeof *job.sites)
                    : nullptr;
    ghosts->owners = job.owners =
        ncell_reserve(&ghosts->owner_memory, job.first[tasks], sizeof *job.owners);
    NCELL_TRY(job.sites && job.owners ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    ncell_parallel_for(tasks, points->count, tasks, write_task, &job);
    ghosts->sites = nearcell_points_double(job.sites[0], count, 3);
    ghosts->sites.dim = points->dim;
    ghosts->bounds = job.bounds[0];
    for (int task = 1; task < tasks; task++) {
        ncell_enclose(&ghosts->bounds, job.bounds[task].low, job.bounds[task].high);
    }
    return NEARCELL_OK;
}

void ncell_ghosts_release(ncell_ghosts *ghosts) {
    ncell_release(&ghosts->site_memory);
    ncell_release(&ghosts->owner_memory);
    ncell_release(&ghosts->face_memory);
}
