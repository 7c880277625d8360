// From the slots of a rank's window to the *seats* of its solver, and the fringes that refresh
// both.
#include "heat/chunks.h"
#include "heat/scene.h"
#include "heat/sets.h"

int32_t ncell_find_number(const ncell_particles *particles, int64_t number) {
    int32_t low = 0;
    for (int32_t high = particles->count; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        if (particles->number[middle] < number) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < particles->count && particles->number[low] == number ? low : -1;
}

typedef struct indexing {
    const ncell_particles *particles;
    const int32_t *indices;
} indexing;

static int32_t index_of(const void *context, int64_t number) {
    const indexing *in = context;
    const int32_t slot = in->particles->slot[ncell_find_number(in->particles, number)];
    return in->indices ? in->indices[slot] : slot;
}

static nearcell_status list_ghosts(const ncell_scene *scene, const int32_t *indices, int32_t none,
                                   ncell_pile *ghosts) {
    const ncell_particles *p = &scene->particles;
    for (int32_t k = 0; k < p->count; k++) {
        const int32_t slot = p->slot[k];
        const int owner = ncell_owner_at(&scene->territory, p->position[slot]);
        if (owner != scene->model->team->rank && (!indices || indices[slot] != none)) {
            NCELL_PUSH(ghosts, ncell_ghost, {p->number[k], owner, indices ? indices[slot] : slot});
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_open_scene_fringe(const ncell_scene *scene, const int32_t *indices,
                                        int32_t none, size_t bytes, ncell_fringe *fringe) {
    *fringe = (ncell_fringe){0};
    if (!scene->model->team) {
        return NEARCELL_OK;
    }
    ncell_pile ghosts = {0};
    nearcell_status status = list_ghosts(scene, indices, none, &ghosts);
    if (status == NEARCELL_OK) {
        status = ncell_open_fringe(fringe, scene->model->team, ghosts.items, ghosts.count, bytes,
                                   index_of, &(indexing){&scene->particles, indices}, scene->error);
    }
    free(ghosts.items);
    return status;
}

nearcell_status ncell_refresh_window(const ncell_scene *scene, void *array, size_t size) {
    ncell_fringe fringe;
    const nearcell_status status = ncell_open_scene_fringe(scene, NULL, 0, size, &fringe);
    if (status == NEARCELL_OK) {
        ncell_refresh(&fringe, array, size);
    }
    ncell_free_fringe(&fringe);
    return status;
}

// Returns the seats that it takes.
static int32_t give_seats(ncell_scene *scene) {
    const ncell_particles *p = &scene->particles;
    for (int32_t slot = 0; slot < p->count; slot++) {
        scene->seats[slot] = ncell_owns(&scene->territory, p->position[slot]) ? scene->owned++ : -1;
    }
    int32_t next = ncell_first_ghost(scene->owned);
    for (int32_t slot = 0; slot < p->count; slot++) {
        if (scene->seats[slot] < 0 &&
            ncell_borders(&scene->territory, p->position[slot], scene->reach + NCELL_HAIR)) {
            scene->seats[slot] = next++;
        }
    }
    return next;
}

static void copy_seated(const ncell_scene *scene, ncell_particles *seated) {
    const ncell_particles *p = &scene->particles;
    // The seats before the first ghost are never used, but loops may pass over them.
    for (int32_t seat = scene->owned; seat < ncell_first_ghost(scene->owned); seat++) {
        seated->material[seat] = 0;
    }
    for (int32_t k = 0; k < p->count; k++) {
        const int32_t slot = p->slot[k];
        const int32_t seat = scene->seats[slot];
        if (seat < 0) {
            continue;
        }
        scene->sitters[seat] = slot;
        seated->position[seat] = p->position[slot];
        seated->volume[seat] = p->volume[slot];
        seated->body[seat] = p->body[slot];
        seated->material[seat] = p->material[slot];
        if (p->smoothing) {
            seated->smoothing[seat] = p->smoothing[slot];
        }
        if (seat < scene->owned) {
            seated->number[seated->count] = p->number[k];
            seated->slot[seated->count++] = seat;
        }
    }
}

nearcell_status ncell_seat_particles(ncell_scene *scene, ncell_particles *seated,
                                     ncell_fringe *fringe) {
    scene->seats = ncell_allocate(scene->particles.count, sizeof *scene->seats);
    NCELL_TRY(scene->seats ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    const int32_t held = give_seats(scene);
    scene->sitters = ncell_allocate(held, sizeof *scene->sitters);
    seated->number = ncell_allocate(scene->owned, sizeof *seated->number);
    NCELL_TRY(scene->sitters && seated->number
                  ? ncell_allocate_particles(seated, held, scene->has_clouds)
                  : NEARCELL_OUT_OF_MEMORY);
    copy_seated(scene, seated);
    return ncell_open_scene_fringe(scene, scene->seats, -1, 2 * sizeof(double), fringe);
}
