// The models of heat_models.h.
#include "heat_models.h"
#include "random.h"

#include <math.h>

#define LIST(plural, singular, array)                                                              \
    .plural = (array), .singular##_count = sizeof(array) / sizeof *(array)

static double ripple(void *, const double position[3], double time) {
    return 50 + 50 * sin(0.9 * position[0] + 0.5 * position[1] - 0.7 * position[2] + time);
}

static double swing(void *, const double[3], double time) { return 30 + 20 * cos(2 * time); }

static double is_low(void *, const double position[3], double) { return position[1] < 6; }

static double softening(void *, double temperature) { return 1 + 3 * exp(-temperature / 80); }

#define WAVES {.function = ripple}
#define SWING {.function = swing, .ignores_position = true}

static const double knots[] = {0, 40, 40, 100};
static const double values[] = {2, 3, 5, 4};

enum { PLAIN, DENSE, HEAVY, DULL, SOFTENING, ALLOY, PURE };
static const nearcell_material materials[] = {
    {.density = 2, .specific_heat = 3, .conductivity = 5},
    {.density = 7, .specific_heat = 1, .conductivity = 0.9},
    {.density = 4, .specific_heat = 3, .conductivity = 5},
    {.density = 2, .specific_heat = 3, .conductivity = 2},
    {.density = 2,
     .specific_heat_curve = {knots, values, 4},
     .conductivity_curve.function = softening},
    {.density = 3,
     .specific_heat = 2,
     .conductivity_curve = {knots, values, 4},
     .latent_heat = 60,
     .solidus = 55,
     .liquidus = 70},
    {.density = 3,
     .specific_heat = 2,
     .conductivity = 4,
     .latent_heat = 40,
     .solidus = 60,
     .liquidus = 60}};

static const nearcell_boundary walls[] = {
    {.faces = NEARCELL_XMIN, .fixed = true, .temperature = WAVES},
    {.where.function = is_low,
     .coefficient = SWING,
     .ambient = SWING,
     .emissivity = {0.7},
     .surroundings = SWING},
    {.coefficient = {3}, .ambient = {20}}};
static const nearcell_boundary air[] = {{.where.function = is_low, .flux = SWING},
                                        {.coefficient = {3}, .ambient = SWING}};
static const nearcell_source heaters[] = {{.where.function = is_low, .power = SWING},
                                          {.power = {5000}, .total = true}};
static const nearcell_probe probes[] = {{.position = {3.2, 2.9, 4.1}}};

// More than a tile along every axis.
static const nearcell_body block[] = {
    {.shape = {NEARCELL_BOX, {0}, {37, 18, 43}}, .temperature = WAVES}};

static const nearcell_body layers[] = {
    {.shape = {NEARCELL_BOX, {0}, {40, 14, 12}}, .material = SOFTENING, .temperature = WAVES},
    {.shape = {NEARCELL_BOX, {0, 0, 12}, {40, 14, 15}}, .material = ALLOY, .temperature = WAVES},
    {.shape = {NEARCELL_BOX, {0, 0, 15}, {20, 14, 18}}, .material = DENSE, .temperature = WAVES}};
static const nearcell_contact gaps[] = {{.bodies = {&layers[1], &layers[2]}, .resistance = 0.3}};

static const nearcell_body plate[] = {
    {.shape = {NEARCELL_BOX, {0}, {30, 16, 10}}, .material = PURE, .temperature = WAVES}};
static const nearcell_waypoint track[] = {{0, {5, 8, 10}}, {40, {28, 6, 10}}};
static const nearcell_beam beam = {.sigma = 1.5, .path = track, .waypoint_count = 2};
static const nearcell_source laser[] = {{.power = {3000}, .beam = &beam}};

// Its lines differ in length, and some are broken.
static const nearcell_body ball[] = {
    {.shape = {NEARCELL_SPHERE, {5, 5, 5}, .radius = 16.3}, .temperature = WAVES},
    {.shape = {NEARCELL_CYLINDER, {10, -20, 9}, {11, 30, 8}, 2.2}, .hole = true},
    {.shape = {NEARCELL_BOX, {-6, 0, -5}, {2, 9, 1}}, .material = DENSE, .temperature = WAVES}};

static const nearcell_body brick[] = {
    {.shape = {NEARCELL_BOX, {0}, {30, 12, 12}}, .temperature = WAVES}};

// They share tiles, and differ from the first in just heat capacity, or just conductivity.
static const nearcell_body stripes[] = {
    {.shape = {NEARCELL_BOX, {0}, {16, 12, 12}}, .temperature = WAVES},
    {.shape = {NEARCELL_BOX, {16}, {23, 12, 12}}, .material = HEAVY, .temperature = WAVES},
    {.shape = {NEARCELL_BOX, {23}, {32, 12, 12}}, .material = DULL, .temperature = WAVES}};

static const nearcell_body *jittered() {
    constexpr int SIDE = 17;
    constexpr int COUNT = SIDE * SIDE * SIDE;
    static double xyz[COUNT][3];
    static double mass[COUNT];
    static int32_t material[COUNT];
    static nearcell_cloud cloud;
    static const nearcell_body body = {
        .shape = {NEARCELL_BOX, {0}, {SIDE, SIDE, SIDE}}, .cloud = &cloud, .temperature = WAVES};
    rng random = {1};
    for (int k = 0; k < COUNT; k++) {
        for (int axis = 0, rest = k; axis < 3; axis++, rest /= SIDE) {
            xyz[k][axis] = rest % SIDE + 0.1 + 0.8 * rng_unit(&random);
        }
        material[k] = xyz[k][0] < 9 ? PLAIN : DENSE;
        mass[k] = materials[material[k]].density * (0.9 + 0.2 * rng_unit(&random));
    }
    cloud = (nearcell_cloud){nearcell_points_double(xyz[0], COUNT, 3), mass, .material = material};
    return &body;
}

trial trial_of(int number) {
    const trial all[TRIALS] = {
        {"a block",
         {3, LIST(bodies, body, block), LIST(boundaries, boundary, walls),
          LIST(sources, source, heaters), LIST(probes, probe, probes)},
         0.5},
        {"layers that vary",
         {3, LIST(bodies, body, layers), LIST(contacts, contact, gaps),
          LIST(boundaries, boundary, walls), LIST(probes, probe, probes)},
         0.2,
         true},
        {"a plate under a beam",
         {3, LIST(bodies, body, plate), LIST(sources, source, laser), .boundaries = &walls[1],
          .boundary_count = 1},
         0.2},
        {"a drilled ball", {3, LIST(bodies, body, ball), LIST(boundaries, boundary, air)}, 0.1},
        {"stripes", {3, LIST(bodies, body, stripes)}, 0.1},
        {"a periodic brick",
         {3, LIST(bodies, body, brick), .periodic.axes = {true, false, true}},
         0.2},
        {"short links",
         {3, .smoothing = 0.9, .options.kernel = NEARCELL_WENDLAND_C2, LIST(bodies, body, brick)},
         0.2},
        {"long links", {3, .smoothing = 1.3, LIST(bodies, body, brick)}},
        {"a cloud", {3, .bodies = jittered(), .body_count = 1, LIST(boundaries, boundary, walls)}},
        {"a sheet",
         {2, LIST(bodies, body, block), LIST(boundaries, boundary, walls),
          LIST(sources, source, heaters)}},
        {"a rod", {1, LIST(bodies, body, plate), .boundaries = walls, .boundary_count = 1}}};
    trial t = all[number];
    t.model.spacing = 1;
    t.model.materials = materials;
    t.model.material_count = sizeof materials / sizeof *materials;
    return t;
}
