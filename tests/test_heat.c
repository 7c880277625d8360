// The heat API's own promises. tests/heat holds the physics against known answers.
#include "check.h"
#include "nearcell/heat.h"

#include <math.h>

static const nearcell_material unit = {.density = 1, .specific_heat = 1, .conductivity = 1};

static double rising(void *, const double position[3], double time) { return position[0] + time; }

static const nearcell_body block = {.shape = {NEARCELL_BOX, .end = {8, 6, 5}},
                                    .temperature = {.function = rising}};

static nearcell_heat_model block_model() {
    return (nearcell_heat_model){.dim = 3,
                                 .spacing = 1,
                                 .materials = &unit,
                                 .material_count = 1,
                                 .bodies = &block,
                                 .body_count = 1};
}

static void assert_refused(nearcell_heat_model model, nearcell_status status, const char *words) {
    nearcell_heat *heat = nullptr;
    nearcell_error error;
    assert_int_equal(nearcell_heat_create(&model, &heat, &error), status);
    assert_int_equal(nearcell_heat_create(&model, &heat, nullptr), status);
    assert_null(heat);
    assert_contains(error.message, words);
}

TEST(a_bad_model_is_refused_by_name) {
    nearcell_heat_model model = block_model();
    model.dim = 4;
    assert_refused(model, NEARCELL_BAD_ARGUMENT, "dim is 4");
    model = block_model();
    model.materials = &(nearcell_material){{"lead", "mine.c:7"}, -1, 1, 1};
    assert_refused(model, NEARCELL_BAD_DATA, "mine.c:7: material 'lead': density is -1");
    model = block_model();
    model.bodies = &(nearcell_body){.shape = block.shape, .material = 1};
    assert_refused(model, NEARCELL_BAD_DATA, "body 0: material 1 is not one of 0 to 0");
    model = block_model();
    model.boundary_count = 1;
    assert_refused(model, NEARCELL_BAD_ARGUMENT, "0 boundaries");
    model.boundaries = &(nearcell_boundary){.temperature = {.constant = 5}};
    assert_refused(model, NEARCELL_BAD_DATA, "is not `fixed`");
    model.boundaries = &(nearcell_boundary){.emissivity = {.constant = 5}};
    assert_refused(model, NEARCELL_BAD_DATA,
                   "boundary 0: the emissivity is 5; it must be from 0 to 1");
    model = block_model();
    model.spacing = 1e-4;
    assert_refused(model, NEARCELL_OUT_OF_MEMORY, "2.4e+14 particles");
}

static bool stop(void *context, double fraction) { return fraction < *(const double *)context; }

TEST(a_cancelled_solver_goes_on) {
    nearcell_heat_model model = block_model();
    model.step = 1.0 / 64;
    nearcell_heat *heats[2];
    assert_ok(nearcell_heat_create(&model, &heats[0], nullptr));
    assert_ok(nearcell_heat_create(&model, &heats[1], nullptr));
    const nearcell_heat_state *now = nearcell_heat_now(heats[0]);
    assert_int_equal(
        nearcell_heat_advance(heats[0], 16, &(nearcell_progress){stop, &(double){0.3}}, nullptr),
        NEARCELL_CANCELLED);
    assert_true(now->time > 0 && now->time < 16 && now->time == (double)now->steps / 64);
    assert_int_equal(nearcell_heat_advance(heats[0], 0, nullptr, nullptr), NEARCELL_BAD_ARGUMENT);
    double temperatures[2][240];
    for (int k = 0; k < 2; k++) {
        assert_ok(nearcell_heat_advance(heats[k], 16, nullptr, nullptr));
        assert_ok(
            nearcell_heat_read(heats[k], NEARCELL_TEMPERATURE, 0, 240, temperatures[k], nullptr));
        assert_int_equal(
            nearcell_heat_read(heats[k], NEARCELL_TEMPERATURE, 1, 240, temperatures[k], nullptr),
            NEARCELL_BAD_ARGUMENT);
        nearcell_heat_destroy(heats[k]);
    }
    assert_memory_equal(temperatures[0], temperatures[1], sizeof temperatures[0]);
}

// On a lattice, the corrected operator is exact for a parabola.
TEST(rates_have_the_true_diffusivity) {
    constexpr int SIDE = 9;
    constexpr int COUNT = SIDE * SIDE * SIDE;
    static struct {
        float xyz[3], temperature;
    } records[COUNT];
    for (int i = 0; i < COUNT; i++) {
        for (int axis = 0, rest = i; axis < 3; axis++, rest /= SIDE) {
            records[i].xyz[axis] = (float)(rest % SIDE);
        }
        records[i].temperature = records[i].xyz[1] * records[i].xyz[1];
    }
    nearcell_particles particles = {{{records->xyz, records->xyz + 1, records->xyz + 2},
                                     sizeof *records,
                                     COUNT,
                                     3,
                                     NEARCELL_FLOAT},
                                    {.constant = 2},
                                    {.constant = 2},
                                    {.constant = 4},
                                    {.constant = 8},
                                    {.constant = 1.2},
                                    {&records->temperature, sizeof *records, 0},
                                    nullptr};
    nearcell_search *search = new_search();
    double rates[COUNT];
    assert_ok(nearcell_heat_rates(search, &particles, nullptr, rates, nullptr));
    assert_true(fabs(rates[COUNT / 2] - 2) < 1e-12);
    assert_ok(nearcell_heat_rates(search, &particles, &(nearcell_heat_options){.uncorrected = true},
                                  rates, nullptr));
    assert_true(fabs(rates[COUNT / 2] / 2 - 0.98169) < 1e-5);

    nearcell_error error;
    records[17].temperature = NAN;
    assert_int_equal(nearcell_heat_rates(search, &particles, nullptr, rates, &error),
                     NEARCELL_BAD_DATA);
    assert_contains(error.message, "the temperature of particle 17");
    particles.density.constant = 0;
    assert_int_equal(nearcell_heat_rates(search, &particles, nullptr, rates, &error),
                     NEARCELL_BAD_DATA);
    assert_contains(error.message, "the density of particle 0 is 0");
    nearcell_search_destroy(search);
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_bad_model_is_refused_by_name),
                                       cmocka_unit_test(a_cancelled_solver_goes_on),
                                       cmocka_unit_test(rates_have_the_true_diffusivity)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
