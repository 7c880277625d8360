// SPH density in a time loop. The search reads an array of structs in place, reuses its memory
// from step to step, and hands each row to a visitor, so that no list is ever stored.
#include <nearcell/search.h>
#include <stdio.h>

enum { SIDE = 41, COUNT = SIDE * SIDE * SIDE };

typedef struct particle {
    float position[3];
    float mass, density;
} particle;

static const float h = 1.2F; // the smoothing length, in starting spacings

static float cubic_spline(float distance) {
    const float q = distance / h;
    const float shape =
        q < 1 ? 1 - 1.5F * q * q + 0.75F * q * q * q : (2 - q) * (2 - q) * (2 - q) / 4;
    return shape / (3.14159265F * h * h * h);
}

// Threads call this at once, but each for its own particle.
static bool sum_density(void *context, int32_t i, const nearcell_row *row, int thread) {
    (void)thread;
    particle *particles = context;
    const float *distances = row->distances;
    float density = particles[i].mass * cubic_spline(0);
    for (int32_t k = 0; k < row->count; k++) {
        density += particles[row->indices[k]].mass * cubic_spline(distances[k]);
    }
    particles[i].density = density;
    return true;
}

int main(void) {
    static particle particles[COUNT];
    for (int i = 0; i < COUNT; i++) {
        const int cell[3] = {i % SIDE, i / SIDE % SIDE, i / SIDE / SIDE};
        particles[i] = (particle){{(float)cell[0], (float)cell[1], (float)cell[2]}, 1, 0};
    }
    const float *first = particles[0].position;
    const nearcell_points points = {
        {first, first + 1, first + 2}, sizeof(particle), COUNT, 3, NEARCELL_FLOAT};
    nearcell_options options = NEARCELL_OPTIONS(2 * h);
    options.distances = true;

    nearcell_search *search = NULL;
    nearcell_error error;
    nearcell_status status = nearcell_search_create(&search, &error);
    for (int step = 0; step < 4 && status == NEARCELL_OK; step++) {
        status = nearcell_search_visit(search, &points, &options, sum_density, particles, &error);
        printf("step %d: density at the centre %.2f\n", step, particles[COUNT / 2].density);
        for (int i = 0; i < COUNT; i++) {
            particles[i].position[0] *= 0.9F; // squeeze
        }
    }
    if (status != NEARCELL_OK) {
        fprintf(stderr, "%s\n", error.message);
    }
    nearcell_search_destroy(search);
    return status != NEARCELL_OK;
}
