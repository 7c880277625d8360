// Picks the bridges out of the matrix.
#include "heat/solver/bridges.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "heat/links/paths.h"

#include <stdlib.h>

typedef struct picking {
    const ncell_scene *scene;
    const ncell_matrix *matrix;
    const ncell_law *laws;
    ncell_bridges *bridges;
    ncell_paths paths; // only if there are both clouds and joints
} picking;

typedef struct row_picking {
    const picking *job;
    int32_t slot;
    int64_t next;
} row_picking;

// From the lower slot, so that both ends get the same bits.
static ncell_path_shares shares_of(const picking *job, int32_t low, int32_t high) {
    const ncell_scene *scene = job->scene;
    const ncell_particles *p = &scene->particles;
    const ncell_vector direct = ncell_minus(p->position[high], p->position[low]);
    ncell_vector path = direct;
    for (int axis = 0; axis < 3; axis++) {
        const double period = scene->lattice.period.at[axis];
        path.at[axis] = period > 0 ? remainder(path.at[axis], period) : path.at[axis];
    }
    if (ncell_is_filled(scene, p->body[low]) && ncell_is_filled(scene, p->body[high])) {
        return ncell_trace_shares(&scene->solid, p->position[low],
                                  ncell_plus(p->position[low], path));
    }
    const double first = 0.5 / ncell_conductivity(scene, low);
    const double last = 0.5 / ncell_conductivity(scene, high);
    const ncell_image image = {high, ncell_minus(path, direct)};
    const double whole =
        first + last + (job->paths.walls ? ncell_joint_resistivity(&job->paths, low, image) : 0);
    return (ncell_path_shares){first / whole, last / whole};
}

// Counts the link or, once there is room, keeps it.
static void pick(void *context, int32_t other_seat, double weight) {
    row_picking *r = context;
    const ncell_scene *scene = r->job->scene;
    const ncell_particles *p = &scene->particles;
    const int32_t slot = ncell_sitter_of(scene, r->slot);
    const int32_t other = ncell_sitter_of(scene, other_seat);
    const bool apart = p->material[slot] != p->material[other] ||
                       (p->body[slot] != p->body[other] &&
                        ncell_contact_resistance(scene, p->body[slot], p->body[other]) > 0);
    const ncell_law *laws = r->job->laws;
    if (!apart ||
        (laws[p->material[slot]].conducts_alike && laws[p->material[other]].conducts_alike)) {
        return;
    }
    if (r->job->bridges->all) {
        const bool forward = slot < other;
        const ncell_path_shares s =
            shares_of(r->job, forward ? slot : other, forward ? other : slot);
        ncell_bridge *bridge = &r->job->bridges->all[r->next];
        *bridge = (ncell_bridge){.slot = r->slot, .other = other_seat, .weight = (float)weight};
        bridge->shares[!forward] = (float)s.first;
        bridge->shares[forward] = (float)s.last;
    }
    r->next++;
}

static void pick_chunk(void *context, ncell_rows rows) {
    const picking *job = context;
    int64_t *start = &job->bridges->chunk_start[rows.chunk];
    row_picking r = {job, rows.first, job->bridges->all ? *start : 0};
    for (; r.slot < rows.first + rows.count; r.slot++) {
        ncell_visit_links(job->matrix, r.slot, pick, &r);
    }
    if (!job->bridges->all) {
        start[1] = r.next;
    }
}

nearcell_status ncell_find_bridges(const ncell_scene *scene, const ncell_matrix *matrix,
                                   const ncell_law *laws, ncell_bridges *bridges) {
    const int32_t chunks = ncell_chunks(matrix->rows);
    const int threads = ncell_threads_for(scene->model->options.threads, chunks, 1);
    picking job = {scene, matrix, laws, bridges};
    bridges->chunk_start = calloc((size_t)chunks + 1, sizeof *bridges->chunk_start);
    if (!bridges->chunk_start) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    ncell_for_chunks(threads, matrix->rows, pick_chunk, &job);
    for (int32_t chunk = 0; chunk < chunks; chunk++) {
        bridges->chunk_start[chunk + 1] += bridges->chunk_start[chunk];
    }
    bridges->count = bridges->chunk_start[chunks];
    if (bridges->count == 0) {
        ncell_free_bridges(bridges);
        return NEARCELL_OK;
    }
    bridges->all = ncell_allocate(bridges->count, sizeof *bridges->all);
    if (!bridges->all) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    const nearcell_status status = scene->has_clouds && scene->model->contact_count
                                       ? ncell_prepare_paths(scene, threads, &job.paths)
                                       : NEARCELL_OK;
    if (status == NEARCELL_OK) {
        ncell_for_chunks(threads, matrix->rows, pick_chunk, &job);
    }
    ncell_free_paths(&job.paths);
    return status;
}

void ncell_free_bridges(ncell_bridges *bridges) {
    free(bridges->all);
    free(bridges->chunk_start);
    *bridges = (ncell_bridges){};
}

int64_t ncell_first_bridge(const ncell_bridges *bridges, int32_t slot) {
    int64_t low = 0;
    for (int64_t high = bridges->count; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        if (bridges->all[middle].slot < slot) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const ncell_bridge *ncell_find_bridge(const ncell_bridges *bridges, int32_t slot, int32_t other) {
    for (int64_t k = ncell_first_bridge(bridges, slot);
         k < bridges->count && bridges->all[k].slot == slot; k++) {
        if (bridges->all[k].other == other) {
            return &bridges->all[k];
        }
    }
    return nullptr;
}
