// Seeded heat models, against a sum over all pairs and against what must hold for any geometry.
// Usage: heat_properties [MODELS [ISA]]. It uses no framework, so that it cross-compiles.
#include "nearcell/heat.h"
#include "random.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int MOST = 5000;
constexpr int MATERIALS = 3;

static const nearcell_material materials[MATERIALS] = {
    {.density = 2, .specific_heat = 3, .conductivity = 5},
    {.density = 7, .specific_heat = 1, .conductivity = 0.4},
    {.density = 1, .specific_heat = 2, .conductivity = 11}};

static int current;
static nearcell_error error;

static void require(bool ok, const char *what) {
    if (!ok) {
        fprintf(stderr, "model %d: %s (%s)\n", current, what, error.message);
        exit(1);
    }
}

static double between(rng *random, double low, double high) {
    return low + (high - low) * rng_unit(random);
}

// W itself, as the textbooks give it. The oracle differentiates it by a complex step.
static double complex kernel(nearcell_kernel kind, int dim, double complex r, double h) {
    const double complex q = r / h;
    const double cubic[] = {2.0 / 3, 10 / (7 * M_PI), 1 / M_PI};
    const double wendland[] = {5.0 / 8, 7 / (4 * M_PI), 21 / (16 * M_PI)};
    const double complex rest = 1 - q / 2;
    const double complex inner = creal(q) < 1 ? 1 - q : 0;
    if (creal(q) >= 2) {
        return 0;
    }
    if (kind == NEARCELL_CUBIC_SPLINE) {
        return cubic[dim - 1] * (2 * rest * rest * rest - inner * inner * inner) / pow(h, dim);
    }
    return wendland[dim - 1] * rest * rest * rest * (dim == 1 ? 1.5 * q + 1 : rest * (2 * q + 1)) /
           pow(h, dim);
}

static double slope(nearcell_kernel kind, int dim, double r, double h) {
    const double dr = 1e-30;
    return -cimag(kernel(kind, dim, r + dr * I, h)) / (dr * r);
}

typedef struct cloud {
    int count, dim;
    nearcell_kernel kernel;
    double xyz[MOST][3];
    double mass[MOST], h[MOST], temperature[MOST], density[MOST], specific_heat[MOST],
        conductivity[MOST];
    int32_t material[MOST];
} cloud;

static void draw_cloud(rng *random, cloud *c) {
    c->dim = 1 + current % 3;
    c->kernel = current / 3 % 2 ? NEARCELL_WENDLAND_C2 : NEARCELL_CUBIC_SPLINE;
    const int side = (int)pow(between(random, 20, 1400), 1.0 / c->dim);
    const double jitter = (double[]){0, 0.2, 1.5, 0}[current / 6 % 4];
    c->count = (int)pow(side, c->dim);
    for (int i = 0; i < c->count; i++) {
        for (int axis = 0, rest = c->count - 1 - i; axis < 3; axis++, rest /= side) {
            c->xyz[i][axis] = axis < c->dim ? rest % side + between(random, -jitter, jitter) : 0;
        }
        const bool varied = current / 6 % 4 > 0;
        c->material[i] = varied ? (int32_t)between(random, 0, MATERIALS) : 0;
        c->density[i] = materials[c->material[i]].density;
        c->specific_heat[i] = materials[c->material[i]].specific_heat;
        c->conductivity[i] = materials[c->material[i]].conductivity;
        c->mass[i] = c->density[i] * (varied ? between(random, 0.5, 1.5) : 1);
        c->h[i] = varied ? between(random, 1, 1.6) : 1.2;
        c->temperature[i] = between(random, 0, 100);
    }
}

static double oracle_rate(const cloud *c, int i) {
    double watts = 0;
    for (int j = 0; j < c->count; j++) {
        const double dx = c->xyz[i][0] - c->xyz[j][0];
        const double dy = c->xyz[i][1] - c->xyz[j][1];
        const double dz = c->xyz[i][2] - c->xyz[j][2];
        const double r = sqrt(dx * dx + dy * dy + dz * dz);
        if (j != i && r < 4) {
            watts += 2 / (1 / c->conductivity[i] + 1 / c->conductivity[j]) * c->mass[i] /
                     c->density[i] * c->mass[j] / c->density[j] *
                     (slope(c->kernel, c->dim, r, c->h[i]) + slope(c->kernel, c->dim, r, c->h[j])) *
                     (c->temperature[j] - c->temperature[i]);
        }
    }
    return watts / (c->mass[i] * c->specific_heat[i]);
}

static nearcell_property column(const double *values) {
    return (nearcell_property){values, sizeof *values, 0};
}

// The call for moving particles, and one step of the solver, are the textbook's sum.
static void check_cloud(rng *random) {
    static cloud c;
    static double rates[MOST];
    static double after[MOST];
    draw_cloud(random, &c);
    nearcell_points points = nearcell_points_double(c.xyz[0], c.count, 3);
    points.dim = c.dim;
    const nearcell_heat_options options = {.kernel = c.kernel, .uncorrected = true};
    const nearcell_particles particles = {points,
                                          column(c.mass),
                                          column(c.density),
                                          column(c.specific_heat),
                                          column(c.conductivity),
                                          column(c.h),
                                          column(c.temperature),
                                          nullptr};
    nearcell_search *search = nullptr;
    require(!nearcell_search_create(&search, &error) &&
                !nearcell_heat_rates(search, &particles, &options, rates, &error),
            "rates");
    nearcell_search_destroy(search);

    const nearcell_body body = {
        .cloud = &(nearcell_cloud){points, c.mass, c.h, c.temperature, c.material}};
    const nearcell_heat_model model = {.dim = c.dim,
                                       .method = NEARCELL_EULER,
                                       .options = options,
                                       .materials = materials,
                                       .material_count = MATERIALS,
                                       .bodies = &body,
                                       .body_count = 1};
    nearcell_heat *heat = nullptr;
    require(!nearcell_heat_create(&model, &heat, &error), "create");
    const double step = nearcell_heat_now(heat)->stable_step / 1000;
    require(!nearcell_heat_advance(heat, step, nullptr, &error) &&
                !nearcell_heat_read(heat, NEARCELL_TEMPERATURE, 0, c.count, after, &error),
            "step");
    nearcell_heat_destroy(heat);
    const double tolerance = 1e-6 * 100 / (1000 * step); // float weights, on a rise of up to 100
    for (int i = 0; i < c.count; i++) {
        const double expected = oracle_rate(&c, i);
        require(fabs(rates[i] - expected) < tolerance / 100,
                "a rate differs from the sum over pairs");
        require(fabs((after[i] - c.temperature[i]) / step - expected) < tolerance,
                "a step differs from the sum over pairs");
    }
}

static double ripple(void *, const double position[3], double time) {
    return 50 + 50 * sin(3 * position[0] + 2 * position[1] - position[2] + time);
}

static nearcell_shape draw_shape(rng *random, int dim, double size) {
    nearcell_shape shape = {.kind = (nearcell_shape_kind)between(random, 1, dim == 3 ? 4 : 3),
                            .radius = between(random, 0.3, 0.45) * size};
    for (int axis = 0; axis < dim; axis++) {
        shape.start[axis] = between(random, 0, 0.3) * size;
        shape.end[axis] = shape.start[axis] + between(random, 0.4, 0.7) * size;
    }
    return shape;
}

typedef struct outcome {
    int64_t count;
    double *temperature;
    double stored, probe;
} outcome;

static outcome solve(nearcell_heat_model model, const char *isa, int threads) {
    nearcell_heat *heat = nullptr;
    model.options.threads = threads;
    setenv("NEARCELL_ISA", isa, 1);
    require(!nearcell_heat_create(&model, &heat, &error), "create");
    const nearcell_heat_state *state = nearcell_heat_now(heat);
    const double before = state->stored;
    require(!nearcell_heat_advance(heat, 30 * state->step, nullptr, &error), "advance");
    require(fabs(state->stored - before - state->supplied) < 1e-13 * before,
            "energy is not conserved");
    require(state->coldest >= 0 && state->hottest <= 100, "a temperature has overshot");
    const outcome o = {state->particle_count,
                       malloc((size_t)state->particle_count * sizeof(double)), state->stored,
                       state->probes[0]};
    require(!nearcell_heat_read(heat, NEARCELL_TEMPERATURE, 0, o.count, o.temperature, &error),
            "read");
    nearcell_heat_destroy(heat);
    return o;
}

// Overlapping shapes and a hole, with every correction on, at the longest stable step.
static void check_solid(rng *random, const char *isa) {
    const int dim = 1 + current % 3;
    const double size = (double[]){6000, 100, 22}[dim - 1];
    const nearcell_value waves = {.function = ripple};
    nearcell_body bodies[4] = {
        {.shape = {NEARCELL_BOX, {-size / 2, -size / 4, -size / 4}, {size / 2, size / 4, size / 3}},
         .temperature = waves}};
    bodies[1] = (nearcell_body){.shape = draw_shape(random, dim, size / 3), .hole = true};
    bodies[2] = (nearcell_body){
        .shape = draw_shape(random, dim, size / 1.5), .material = 1, .temperature = waves};
    bodies[3] = (nearcell_body){
        .shape = draw_shape(random, dim, size / 4), .material = 2, .temperature = waves};
    const nearcell_boundary boundaries[2] = {
        {.faces = NEARCELL_XMIN, .fixed = true, .temperature = waves},
        {.coefficient = {.constant = 3},
         .ambient = waves,
         .emissivity = {.constant = 0.5},
         .surroundings = {.constant = 20}}};
    const nearcell_probe probe = {.position = {-0.45 * size}};
    nearcell_heat_model model = {.dim = dim,
                                 .spacing = 1,
                                 .smoothing = between(random, 1, 1.5),
                                 .options.kernel = (nearcell_kernel)(current / 3 % 2),
                                 .materials = materials,
                                 .material_count = MATERIALS,
                                 .bodies = bodies,
                                 .body_count = 4,
                                 .boundaries = boundaries,
                                 .boundary_count = 2,
                                 .probes = &probe,
                                 .probe_count = 1};
    nearcell_heat *heat = nullptr;
    require(!nearcell_heat_create(&model, &heat, &error), "create");
    model.step = nearcell_heat_now(heat)->stable_step;
    nearcell_heat_destroy(heat);

    const outcome runs[3] = {solve(model, isa, 1), solve(model, isa, 3),
                             solve(model, "portable", 2)};
    require(runs[0].stored == runs[1].stored && runs[0].probe == runs[1].probe,
            "the threads change a sum");
    for (int64_t i = 0; i < runs[0].count; i++) {
        require(runs[0].temperature[i] == runs[1].temperature[i],
                "the threads change a temperature");
        require(fabs(runs[0].temperature[i] - runs[2].temperature[i]) < 1e-11,
                "the instruction sets disagree");
    }
    for (int k = 0; k < 3; k++) {
        free(runs[k].temperature);
    }
}

int main(int argc, char **argv) {
    const long models = argc > 1 ? strtol(argv[1], nullptr, 10) : 120;
    const char *isa = argc > 2 ? argv[2] : "";
    for (current = 0; current < models; current++) {
        rng random = {(uint64_t)current + 1};
        setenv("NEARCELL_ISA", isa, 1);
        check_cloud(&random);
        if (current % 4 == 0) {
            check_solid(&random, isa);
        }
    }
    printf("%ld models agree\n", models);
    return 0;
}
