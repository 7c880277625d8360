// A team's solver against one rank's: particle for particle, in time and at the steady state, and
// with a failure on any one rank.
#include "heat_models.h"
#include "share.h"

#include <math.h>

static const nearcell_material unit = {.density = 1, .specific_heat = 1, .conductivity = 1};

static double slope(void *, const double position[3], double) {
    return 50 + 40 * sin(0.3 * position[0] + 0.2 * position[1] + 0.4 * position[2]);
}

static const nearcell_boundary air = {.coefficient = {0.5},
                                      .ambient = {.function = slope, .ignores_time = true}};

static nearcell_heat_model model_of(int dim, const nearcell_body *bodies, int count) {
    return (nearcell_heat_model){dim,
                                 1,
                                 .materials = &unit,
                                 .material_count = 1,
                                 .bodies = bodies,
                                 .body_count = count,
                                 .boundaries = &air,
                                 .boundary_count = 1};
}

// Disordered points with no shape, in a disc or a ball.
static const nearcell_body *loose_ball(int dim) {
    constexpr int SIDE = 14;
    static double xyz[SIDE * SIDE * SIDE * 3];
    static nearcell_cloud cloud;
    static const nearcell_body body = {.cloud = &cloud, .temperature = {80}};
    rng random = {2};
    int64_t count = 0;
    for (int k = 0; k < SIDE * SIDE * (dim == 3 ? SIDE : 1); k++) {
        double square = 0;
        for (int axis = 0, rest = k; axis < dim; axis++, rest /= SIDE) {
            const double at = xyz[count * dim + axis] = rest % SIDE - 6.7 + 0.4 * rng_unit(&random);
            square += at * at;
        }
        count += square < 42;
    }
    cloud.points = nearcell_points_double(xyz, count, dim);
    return &body;
}

enum { HAIRPIN = TRIALS, PAIR, LONG_ROD, LOOSE_BALL, LOOSE_DISC, SHORT_PERIOD, MODELS };

static nearcell_heat_model model_numbered(int number) {
    // Its legs meet only far beyond the windows of most ranks.
    static const nearcell_body hairpin[] = {
        {.shape = {NEARCELL_BOX, {0}, {3, 7.5, 150}}},
        {.shape = {NEARCELL_BOX, {-1, 3, 3}, {4, 4.5, 151}}, .hole = true}};
    // Most ranks get no particle.
    static const nearcell_body pair = {.shape = {NEARCELL_BOX, {0}, {2, 1, 1}}};
    // Long enough for coarse levels that are spread over the ranks.
    static const nearcell_body rod = {.shape = {NEARCELL_BOX, {0}, {50000}}};
    static const nearcell_body peg = {.shape = {NEARCELL_CYLINDER, {0, 0, -5}, {0, 0, 9}, 9.3},
                                      .temperature = {7}};
    nearcell_heat_model model = number == HAIRPIN        ? model_of(3, hairpin, 2)
                                : number == PAIR         ? model_of(3, &pair, 1)
                                : number == LONG_ROD     ? model_of(1, &rod, 1)
                                : number == LOOSE_BALL   ? model_of(3, loose_ball(3), 1)
                                : number == LOOSE_DISC   ? model_of(2, loose_ball(2), 1)
                                : number == SHORT_PERIOD ? model_of(3, &peg, 1)
                                                         : trial_of(number).model;
    // The survey finds these volumes too small, so the first windows are too narrow.
    model.spacing = number == LOOSE_BALL ? 0.8 : 1;
    if (number == SHORT_PERIOD) {
        model.periodic = (nearcell_periodic){{false, false, true}, {0}, {0, 0, 2}};
    }
    model.options.threads = 1;
    return model;
}

static void *field_of(const nearcell_heat *heat, nearcell_heat_field field) {
    const int64_t count = nearcell_heat_now(heat)->own_count;
    void *values = zeroed(count + 1, 3 * sizeof(double));
    EXPECT_OK(nearcell_heat_read(heat, field, 0, count, values, &last_error));
    return values;
}

static bool is_close(double a, double b, double tolerance) { return fabs(a - b) <= tolerance; }

static void compare_field(const nearcell_heat *alone, const nearcell_heat *shared,
                          nearcell_heat_field field, int64_t width, double tolerance) {
    double *expected = field_of(alone, field);
    double *found = field_of(shared, field);
    int64_t *numbers = field_of(shared, NEARCELL_NUMBER);
    for (int64_t k = 0; k < nearcell_heat_now(shared)->own_count * width; k++) {
        EXPECT(is_close(found[k], expected[numbers[k / width] * width + k % width], tolerance));
    }
    free(expected);
    free(found);
    free(numbers);
}

static void compare(const nearcell_heat_model *m, const nearcell_heat *alone,
                    const nearcell_heat *shared, double tolerance) {
    const nearcell_heat_state *a = nearcell_heat_now(alone);
    const nearcell_heat_state *b = nearcell_heat_now(shared);
    const double size = (double)a->particle_count;
    compare_field(alone, shared, NEARCELL_TEMPERATURE, 1, tolerance);
    compare_field(alone, shared, NEARCELL_HEAT_FLUX, 3, 100 * tolerance);
    EXPECT(a->steps == b->steps && is_close(a->mean, b->mean, tolerance));
    EXPECT(is_close(a->coldest, b->coldest, tolerance) &&
           is_close(a->hottest, b->hottest, tolerance));
    EXPECT(is_close(a->molten, b->molten, size * tolerance));
    EXPECT(is_close(a->supplied, b->supplied, 10 * size * tolerance));
    for (int k = 0; k < m->boundary_count + m->source_count; k++) {
        EXPECT(is_close(a->watts[k], b->watts[k], size * tolerance));
    }
    for (int k = 0; k < m->probe_count; k++) {
        EXPECT(is_close(a->probes[k], b->probes[k], tolerance));
    }
}

// Each particle has one owner, and just the place and volume that it has on one rank.
static void compare_particles(const team *t, const nearcell_heat_model *m,
                              const nearcell_heat *alone, const nearcell_heat *shared) {
    const nearcell_heat_state *a = nearcell_heat_now(alone);
    const nearcell_heat_state *b = nearcell_heat_now(shared);
    int *owners = zeroed(a->particle_count, sizeof *owners);
    int64_t *numbers = field_of(shared, NEARCELL_NUMBER);
    for (int64_t k = 0; k < b->own_count; k++) {
        EXPECT(k == 0 || numbers[k] > numbers[k - 1]);
        owners[numbers[k]]++;
    }
    MPI_Allreduce(MPI_IN_PLACE, owners, (int)a->particle_count, MPI_INT, MPI_SUM, t->comm);
    for (int64_t k = 0; k < a->particle_count; k++) {
        EXPECT(owners[k] == 1);
    }
    EXPECT(a->particle_count == b->particle_count);
    EXPECT(a->particle_count < 4000 ||
           (double)b->own_count < 1.4 * (double)a->particle_count / t->size);
    compare_field(alone, shared, NEARCELL_POSITION, 3, 0);
    compare_field(alone, shared, NEARCELL_VOLUME, 1, 0);
    for (int k = 0; k <= m->boundary_count; k++) {
        EXPECT(is_close(a->boundary_area[k], b->boundary_area[k], 1e-8));
    }
    free(owners);
    free(numbers);
}

// This rank's stretch of a cloud that has no columns.
static nearcell_cloud stretch_of(const team *t, const nearcell_cloud *whole) {
    const int64_t first = whole->points.count * t->rank / t->size;
    nearcell_cloud own = {whole->points, .first = first, .total = whole->points.count};
    own.points.count = own.total * (t->rank + 1) / t->size - first;
    for (int axis = 0; axis < own.points.dim; axis++) {
        own.points.axis[axis] = (const char *)own.points.axis[axis] + first * own.points.stride;
    }
    return own;
}

static void test_model(const team *t, int number) {
    nearcell_heat_model model = model_numbered(number);
    model.method = (number + t->size) % 2 ? NEARCELL_EULER : NEARCELL_RKL2;
    now_testing("heat model %d on %d ranks", number, t->size);
    nearcell_heat *solvers[2];
    nearcell_body body = *model.bodies;
    const nearcell_cloud stretch =
        number == LOOSE_BALL ? stretch_of(t, body.cloud) : (nearcell_cloud){};
    for (int k = 0; k < 2; k++) {
        if (k && number == LOOSE_BALL) {
            body.cloud = &stretch;
            model.bodies = &body;
        }
        model.team = k ? nearcell_mpi_team(t->mpi) : nullptr;
        EXPECT_OK(nearcell_heat_create(&model, &solvers[k], &last_error));
        EXPECT_OK(nearcell_heat_advance(solvers[k], 0.1, nullptr, &last_error));
        EXPECT_OK(nearcell_heat_advance(solvers[k], 0.4, nullptr, &last_error));
    }
    compare_particles(t, &model, solvers[0], solvers[1]);
    compare(&model, solvers[0], solvers[1], 1e-10);
    // Some have none, and then all ranks say so.
    const nearcell_status status = nearcell_heat_steady(solvers[0], nullptr, nullptr);
    EXPECT(nearcell_heat_steady(solvers[1], nullptr, &last_error) == status);
    EXPECT((status == NEARCELL_OK) == (model.boundary_count > 0));
    const nearcell_heat_state *state = nearcell_heat_now(solvers[0]);
    // Each stops on an estimate of 1e-9. On so long a rod the true error is 15 times that, even
    // alone.
    const double tolerance = number == LONG_ROD ? 1e-7 : 1e-8;
    compare(&model, solvers[0], solvers[1], tolerance * (state->hottest - state->coldest + 1));
    nearcell_heat_destroy(solvers[0]);
    nearcell_heat_destroy(solvers[1]);
}

static nearcell_status create_and_run(const nearcell_heat_model *model,
                                      const nearcell_progress *progress) {
    nearcell_heat *heat = nullptr;
    nearcell_status status = nearcell_heat_create(model, &heat, &last_error);
    status = status ? status : nearcell_heat_advance(heat, 0.02, progress, &last_error);
    status = status ? status : nearcell_heat_steady(heat, progress, &last_error);
    nearcell_heat_destroy(heat);
    return status;
}

static void expect_everywhere(const team *t, nearcell_status status, nearcell_status wanted,
                              const char *part) {
    nearcell_error first = last_error;
    MPI_Bcast(first.message, sizeof first.message, MPI_CHAR, 0, t->comm);
    EXPECT(status == wanted && strstr(last_error.message, part) &&
           !strcmp(first.message, last_error.message));
}

static double fails_at_the_top(void *context, const double position[3], double time) {
    return position[2] > 149 && time >= *(const double *)context ? NAN : 1;
}

static bool refuse(void *, double) { return false; }

static void test_faults_of_one_rank(const team *t) {
    now_testing("faults in heat on %d ranks", t->size);
    nearcell_heat_model model = model_numbered(HAIRPIN);
    model.team = nearcell_mpi_team(t->mpi);
    const bool last = t->rank == t->size - 1;
    expect_everywhere(t, create_and_run(&model, last ? &(nearcell_progress){refuse} : nullptr),
                      NEARCELL_CANCELLED, "cancelled");
    for (int late = 0; late < 2; late++) {
        model.boundaries = &(nearcell_boundary){
            .flux = {.function = fails_at_the_top, .context = &(double){0.01 * late}}};
        expect_everywhere(t, create_and_run(&model, nullptr), NEARCELL_BAD_DATA, "the flux is nan");
    }
    model.boundaries = &air;
    model.smoothing = last ? -1 : 0;
    expect_everywhere(t, create_and_run(&model, nullptr), NEARCELL_BAD_DATA, "smoothing");
    if (t->size > 1) {
        model.smoothing = last ? 1.3 : 0;
        expect_everywhere(t, create_and_run(&model, nullptr), NEARCELL_BAD_ARGUMENT,
                          "differ in its smoothing");
    }
    if (t->size > 1) {
        nearcell_cloud stretch = stretch_of(t, loose_ball(2)->cloud);
        stretch.first -= last;
        nearcell_heat_model overlapping = model_of(2, &(nearcell_body){.cloud = &stretch}, 1);
        overlapping.team = model.team;
        expect_everywhere(t, create_and_run(&overlapping, nullptr), NEARCELL_BAD_DATA,
                          "not each of its");
    }
    // One that fails by itself tells the others, wherever they are.
    model.smoothing = 0;
    const nearcell_status own = last ? NEARCELL_FILE_ERROR : create_and_run(&model, nullptr);
    if (last) {
        last_error = (nearcell_error){"no such file"};
    }
    expect_everywhere(t, nearcell_team_agree(model.team, own, &last_error), NEARCELL_FILE_ERROR,
                      "no such file");
}

// Each of one rank's allocations fails in turn, until the run needs no more.
static void test_memory(const team *t) {
    const nearcell_material soft[] = {
        {.density = 1,
         .specific_heat = 1,
         .conductivity_curve = {(const double[]){0, 100}, (const double[]){1, 2}, 2}},
        {.density = 1, .specific_heat = 1, .conductivity = 3}};
    static const nearcell_body parts[] = {{.shape = {NEARCELL_SPHERE, .radius = 4}},
                                          {.shape = {NEARCELL_BOX, {0}, {6, 3}}, .material = 1}};
    nearcell_heat_model model = model_of(2, parts, 2);
    model.materials = soft;
    model.material_count = 2;
    model.probes = &(nearcell_probe){.position = {1, 1}};
    model.probe_count = 1;
    model.team = nearcell_mpi_team(t->mpi);
    int turns = 0;
    for (nearcell_status status = NEARCELL_OUT_OF_MEMORY; status != NEARCELL_OK; turns++) {
        now_testing("allocation %d of heat", turns);
        fail_allocations(t->rank == 1 ? turns : -1);
        status = create_and_run(&model, nullptr);
        fail_allocations(-1);
        if (status != NEARCELL_OK) {
            expect_everywhere(t, status, NEARCELL_OUT_OF_MEMORY, "out of memory");
        }
    }
    EXPECT(turns > 100);
}

void test_heat(const team *t) {
    for (int number = 0; number < MODELS; number += t->size > 1 ? 1 : MODELS) {
        test_model(t, number);
    }
    test_faults_of_one_rank(t);
    if (t->size == 3) {
        test_memory(t);
    }
}
