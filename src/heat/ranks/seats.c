// From the slots of a rank's window to the *seats* of its solver, and the fringes that refresh
// both.
#include "base/memory.h"
#include "base/pile.h"
#include "heat/scene/scene.h"
#include "heat/solver/chunks.h"

#include <string.h>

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
    *fringe = (ncell_fringe){};
    if (!scene->model->team) {
        return NEARCELL_OK;
    }
    ncell_pile ghosts = {};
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
    const nearcell_status status = ncell_open_scene_fringe(scene, nullptr, 0, size, &fringe);
    if (status == NEARCELL_OK) {
        ncell_refresh(&fringe, array, size);
    }
    ncell_free_fringe(&fringe);
    return status;
}

static void note_sitters(const ncell_scene *scene) {
    for (int32_t slot = 0; slot < scene->particles.count; slot++) {
        if (scene->seats[slot] >= 0) {
            scene->sitters[scene->seats[slot]] = slot;
        }
    }
}

nearcell_status ncell_give_seats(ncell_scene *scene, int32_t *held) {
    const ncell_particles *p = &scene->particles;
    scene->seats = ncell_allocate(p->count, sizeof *scene->seats);
    NCELL_TRY(scene->seats ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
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
    *held = next;
    scene->sitters = ncell_allocate(next, sizeof *scene->sitters);
    NCELL_TRY(scene->sitters ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    note_sitters(scene);
    return NEARCELL_OK;
}

// The elements of seated slots, in an array of their own size. If there is no memory for that, they
// stay where they are.
static void *squeeze(const ncell_scene *scene, void *array, size_t size) {
    size_t kept = 0;
    for (size_t slot = 0; array && slot < (size_t)scene->particles.count; slot++) {
        if (scene->seats[slot] >= 0) {
            memmove((char *)array + kept++ * size, (char *)array + slot * size, size);
        }
    }
    void *smaller = array ? realloc(array, kept * size + 1) : nullptr;
    return smaller ? smaller : array;
}

// `slots` are the new ones. `places` is room for the same in the order that users see.
static void squeeze_order(ncell_scene *scene, const int32_t *slots, int32_t *places) {
    ncell_particles *p = &scene->particles;
    int32_t kept = 0;
    for (ncell_part *part = scene->parts; part < scene->parts + scene->model->body_count; part++) {
        const int32_t first = kept;
        for (int32_t k = part->first; k < part->first + part->count; k++) {
            places[k] = scene->seats[p->slot[k]] >= 0 ? kept : -1;
            if (places[k] >= 0) {
                p->number[kept] = p->number[k];
                p->slot[kept++] = slots[p->slot[k]];
            }
        }
        part->first = first;
        part->count = kept - first;
        int32_t exposed = 0;
        for (int32_t k = 0; k < part->exposed_count; k++) {
            part->exposed[exposed] = part->exposed[k];
            part->exposed[exposed].particle = places[part->exposed[k].particle];
            exposed += part->exposed[exposed].particle >= 0;
        }
        part->exposed_count = exposed;
    }
}

nearcell_status ncell_narrow_window(ncell_scene *scene) {
    ncell_particles *p = &scene->particles;
    int32_t *slots = ncell_allocate(2 * (int64_t)p->count, sizeof *slots);
    NCELL_TRY(slots ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY);
    int32_t kept = 0;
    for (int32_t slot = 0; slot < p->count; slot++) {
        slots[slot] = kept;
        kept += scene->seats[slot] >= 0;
    }
    squeeze_order(scene, slots, slots + p->count);
    free(slots);
    p->position = squeeze(scene, p->position, sizeof *p->position);
    p->volume = squeeze(scene, p->volume, sizeof *p->volume);
    p->smoothing = squeeze(scene, p->smoothing, sizeof *p->smoothing);
    p->body = squeeze(scene, p->body, sizeof *p->body);
    p->material = squeeze(scene, p->material, sizeof *p->material);
    scene->openings.number = squeeze(scene, scene->openings.number, sizeof(int32_t));
    scene->seats = squeeze(scene, scene->seats, sizeof *scene->seats);
    p->count = p->held = kept;
    note_sitters(scene);
    return NEARCELL_OK;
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

nearcell_status ncell_seat_particles(const ncell_scene *scene, ncell_particles *seated,
                                     ncell_fringe *fringe) {
    seated->count = 0;
    seated->number = ncell_allocate(scene->owned, sizeof *seated->number);
    NCELL_TRY(seated->number ? ncell_allocate_particles(seated, seated->held, scene->has_clouds)
                             : NEARCELL_OUT_OF_MEMORY);
    copy_seated(scene, seated);
    return ncell_open_scene_fringe(scene, scene->seats, -1, 2 * sizeof(double), fringe);
}
