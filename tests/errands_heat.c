// Errands for heat.h.
#include "errands.h"
#include "nearcell/heat.h"

#include <math.h>

static double ripple(void *, const double position[3], double time) {
    return 50 + 20 * sin(3 * position[0] + 2 * position[1] - position[2] + time);
}

static double is_low(void *, const double position[3], double) { return position[1] < 0.5; }

static double softening(void *, double temperature) { return 2 + 1 / (1 + fabs(temperature)); }

static const nearcell_material materials[] = {
    {.density = 2, .specific_heat = 3, .conductivity = 5},
    {.density = 3,
     .specific_heat_curve = {(const double[]){0, 100}, (const double[]){2, 3}, 2},
     .conductivity_curve.function = softening,
     .latent_heat = 60,
     .solidus = 55,
     .liquidus = 70}};

static const nearcell_boundary boundaries[] = {
    {.coefficient = {3}, .ambient = {20}, .emissivity = {0.5}, .surroundings = {20}},
    {.where.function = is_low, .faces = NEARCELL_ZMIN, .flux.function = ripple},
    {.faces = NEARCELL_XMIN, .fixed = true, .temperature.function = ripple}};

static const nearcell_waypoint track[] = {{0, {0.3, 0.5, 1}}, {1, {0.7, 0.5, 1}}};
static const nearcell_beam beam = {.sigma = 0.2, .path = track, .waypoint_count = 2};
static const nearcell_source sources[] = {{.where.function = is_low, .power.function = ripple},
                                          {.power = {30}, .beam = &beam}};
static const nearcell_probe probes[] = {{.position = {0.5, 0.5, 0.4}}, {.position = {0.5, 0.5, 0}}};

// A drum that stands on the unit cube's middle, with 4 * sides triangles.
static nearcell_mesh new_drum(int sides) {
    double (*corners)[3] = calloc((size_t)sides * 12, sizeof *corners);
    // Of each corner: whether it is on the rim, at the side's far end, and on top.
    static const int recipe[12][3] = {{0, 0, 0}, {1, 1, 0}, {1, 0, 0}, {1, 0, 0},
                                      {1, 1, 0}, {1, 1, 1}, {1, 0, 0}, {1, 1, 1},
                                      {1, 0, 1}, {0, 0, 1}, {1, 0, 1}, {1, 1, 1}};
    for (int k = 0; k < 12 * sides; k++) {
        const int *r = recipe[k % 12];
        const double angle = 2 * M_PI * ((k / 12 + r[1]) % sides) / sides;
        corners[k][0] = 0.5 + 0.45 * r[0] * cos(angle);
        corners[k][1] = 0.5 + 0.45 * r[0] * sin(angle);
        corners[k][2] = 0.5 + 0.5 * r[2];
    }
    return (nearcell_mesh){corners[0], (int64_t)4 * sides};
}

// A shaken lattice that fills the upper half of the unit cube.
static nearcell_points new_lattice(int side) {
    const int count = side * side * side / 2;
    double *xyz = random_points(count, 3);
    for (int k = 0; k < count; k++) {
        for (int axis = 0, rest = k; axis < 3; axis++, rest /= side) {
            double *x = &xyz[3 * k + axis];
            *x = (rest % side + 0.3 + 0.4 * *x) / side + (axis == 2 ? 0.5 : 0);
        }
    }
    return nearcell_points_double(xyz, count, 3);
}

static void note_state(const nearcell_heat *heat) {
    const nearcell_heat_state *state = nearcell_heat_now(heat);
    const int64_t count = state->particle_count;
    double *values = calloc((size_t)count * 3, sizeof *values);
    for (nearcell_heat_field field = NEARCELL_POSITION; field <= NEARCELL_NUMBER; field++) {
        PERSIST(nearcell_heat_read(heat, field, 0, count, values, &complaint));
        note(values, (size_t)count * 3 * sizeof *values);
    }
    note(state->probes, sizeof probes / sizeof *probes * sizeof *state->probes);
    note(&state->supplied, sizeof state->supplied);
    free(values);
}

static void solve(const nearcell_heat_model *model, bool settles) {
    nearcell_heat *heat = nullptr;
    if (!ATTEMPT(nearcell_heat_create(model, &heat, &complaint))) {
        assert_null(heat);
        return;
    }
    const double time = 3 * nearcell_heat_now(heat)->stable_step;
    PERSIST(nearcell_heat_advance(heat, time, nullptr, &complaint));
    if (settles) {
        PERSIST(nearcell_heat_steady(heat, nullptr, &complaint));
    }
    note_state(heat);
    nearcell_heat_destroy(heat);
}

// A slab, with another body on it that the variant chooses.
void solve_heat(errand e) {
    const int side = 2 * (int)round(cbrt(e.size) / 2);
    const nearcell_mesh drum = new_drum(e.size / 8);
    const nearcell_cloud cloud = {new_lattice(side)};
    const nearcell_body uppers[HEAT_VARIANTS] = {
        [SHAPES] = {.shape = {NEARCELL_SPHERE, {0.5, 0.5, 0.7}, .radius = 0.4}},
        [MESHES] = {.shape = {NEARCELL_MESH, .mesh = drum}},
        [CLOUDS] = {.cloud = &cloud},
        [BEAMS] = {.shape = {NEARCELL_BOX, {0, 0, 0.5}, {1, 1, 1}}},
        [REPEATS] = {.shape = {NEARCELL_CYLINDER, {0, 0.5, 0.5}, {0, 0.5, 1}, 0.3}}};
    nearcell_body bodies[] = {{.shape = {NEARCELL_BOX, {0}, {1, 1, 0.5}}, .temperature = {20}},
                              uppers[e.variant]};
    bodies[1].material = 1;
    bodies[1].temperature.function = ripple;
    const nearcell_contact gap = {.bodies = {&bodies[0], &bodies[1]}, .resistance = 0.1};
    const nearcell_heat_model model = {.dim = 3,
                                       .spacing = 1.0 / side,
                                       .tolerance = 1e-3,
                                       .options.threads = e.threads,
                                       .materials = materials,
                                       .material_count = 2,
                                       .bodies = bodies,
                                       .body_count = 2,
                                       .contacts = &gap,
                                       .contact_count = 1,
                                       .boundaries = boundaries,
                                       .boundary_count = e.variant == REPEATS ? 2 : 3,
                                       .sources = sources,
                                       .source_count = e.variant == BEAMS ? 2 : 1,
                                       .probes = probes,
                                       .probe_count = 2,
                                       .periodic = {{e.variant == REPEATS}, .high = {1}}};
    solve(&model, e.variant != BEAMS);
    free((void *)drum.corners);
    free((void *)cloud.points.axis[0]);
}

// In open space for variant 0, and otherwise in a box.
void find_rates(errand e) {
    double *xyz = random_points(e.size, 4);
    double *rates = calloc((size_t)e.size, sizeof *rates);
    const nearcell_box box = {{{1}, {0, 1}, {0, 0, 1}}, {true, true, true}};
    const nearcell_property one = {.constant = 1};
    const nearcell_particles particles = {.points = nearcell_points_double(xyz, e.size, 3),
                                          .mass.constant = 1.0 / e.size,
                                          .density = one,
                                          .specific_heat = one,
                                          .conductivity = one,
                                          .smoothing_length.constant = 1 / cbrt(e.size),
                                          .temperature = {xyz, 3 * sizeof *xyz},
                                          .box = e.variant ? &box : nullptr};
    const nearcell_heat_options options = {.threads = e.threads};
    nearcell_search *search = new_search();
    PERSIST(nearcell_heat_rates(search, &particles, &options, rates, &complaint));
    note(rates, (size_t)e.size * sizeof *rates);
    nearcell_search_destroy(search);
    free(rates);
    free(xyz);
}
