// A solver's own checkpoints, and a run that a program stops and resumes.
#include "check.h"
#include "nearcell/io.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int COUNT = 12 * 12 * 12;

typedef struct block {
    nearcell_material material;
    nearcell_body body;
    nearcell_boundary wall;
    nearcell_heat_model model;
} block;

static double ramp(void *context, const double position[3], double time) {
    return (context ? 90 : 100) * time + position[1];
}

static void describe(block *b) {
    *b = (block){{.density = 1, .specific_heat = 1, .conductivity = 1},
                 {.shape = {NEARCELL_BOX, .end = {12, 12, 12}}, .temperature = {20}},
                 {.faces = NEARCELL_XMIN, .fixed = true, .temperature = {.function = ramp}},
                 {.dim = 3,
                  .spacing = 1,
                  .materials = &b->material,
                  .bodies = &b->body,
                  .boundaries = &b->wall,
                  .material_count = 1,
                  .body_count = 1,
                  .boundary_count = 1}};
}

static nearcell_heat *solver_of(const block *b) {
    nearcell_heat *heat = nullptr;
    assert_int_equal(nearcell_heat_create(&b->model, &heat, nullptr), NEARCELL_OK);
    return heat;
}

static void assert_alike_and_destroy(nearcell_heat *a, nearcell_heat *b) {
    static double temperatures[2][COUNT];
    nearcell_heat *const both[] = {a, b};
    assert_int_equal(nearcell_heat_now(a)->sweeps, nearcell_heat_now(b)->sweeps);
    for (int k = 0; k < 2; k++) {
        assert_int_equal(
            nearcell_heat_read(both[k], NEARCELL_TEMPERATURE, 0, COUNT, temperatures[k], nullptr),
            NEARCELL_OK);
        nearcell_heat_destroy(both[k]);
    }
    assert_memory_equal(temperatures[0], temperatures[1], sizeof temperatures[0]);
}

static nearcell_heat *saved_at_1(const block *b) {
    nearcell_heat *heat = solver_of(b);
    assert_int_equal(nearcell_heat_advance(heat, 1, nullptr, nullptr), NEARCELL_OK);
    assert_int_equal(nearcell_heat_save(heat, "saved", nullptr), NEARCELL_OK);
    return heat;
}

static void a_loaded_solver_goes_on_bit_for_bit(void **) {
    block b;
    describe(&b);
    FILE *leftover = fopen(".nearcell-1-0.part", "w"); // as a kill leaves it
    assert_true(leftover && !fclose(leftover));
    nearcell_heat *first = saved_at_1(&b);
    assert_int_not_equal(access(".nearcell-1-0.part", F_OK), 0);
    nearcell_heat *second = solver_of(&b);
    assert_int_equal(nearcell_heat_load(second, "saved", nullptr), NEARCELL_OK);
    assert_int_equal(nearcell_heat_advance(first, 2, nullptr, nullptr), NEARCELL_OK);
    assert_int_equal(nearcell_heat_advance(second, 2, nullptr, nullptr), NEARCELL_OK);
    assert_alike_and_destroy(first, second);
}

static void another_model_refuses_it_and_stays_as_it_was(void **) {
    static const char *const causes[] = {"particles", "heat capacity", "heat flows", "heat flows"};
    block b;
    describe(&b);
    nearcell_heat_destroy(saved_at_1(&b));
    for (int k = 0; k < 4; k++) {
        describe(&b);
        b.body.shape.start[0] += k == 0;
        b.body.shape.end[0] += k == 0;
        b.material.density += 0.001 * (k == 1);
        b.material.conductivity += 0.001 * (k == 2);
        b.wall.temperature.context = k == 3 ? &b : nullptr;
        nearcell_heat *tried = solver_of(&b);
        nearcell_heat *untouched = solver_of(&b);
        nearcell_error error;
        assert_int_equal(nearcell_heat_load(tried, "saved", &error), NEARCELL_BAD_DATA);
        assert_non_null(strstr(error.message, causes[k]));
        assert_int_equal(nearcell_heat_advance(tried, 2, nullptr, nullptr), NEARCELL_OK);
        assert_int_equal(nearcell_heat_advance(untouched, 2, nullptr, nullptr), NEARCELL_OK);
        assert_alike_and_destroy(tried, untouched);
    }
}

static bool stop_halfway(void *, double fraction) { return fraction < 0.5; }

static nearcell_heat *run(const block *b, nearcell_start start, bool stops,
                          nearcell_status expected) {
    const nearcell_case c = {
        .model = b->model, .end = 40, .frame_every = 40, .row_every = 40, .start = start};
    nearcell_heat *heat = solver_of(b);
    const nearcell_progress progress = {stops ? stop_halfway : nullptr, nullptr};
    assert_int_equal(nearcell_case_run(&c, heat, "out", &progress, nullptr), expected);
    return heat;
}

static void a_cancelled_run_is_resumed(void **) {
    block b;
    describe(&b);
    b.model.step = 0.1;
    nearcell_heat *whole = run(&b, NEARCELL_START, false, NEARCELL_OK);
    nearcell_heat *stopped = run(&b, NEARCELL_START, true, NEARCELL_CANCELLED);
    nearcell_heat *loaded = run(&b, NEARCELL_START, false, NEARCELL_FILE_ERROR);
    assert_int_equal(nearcell_heat_load(loaded, "out/checkpoint.nearcell", nullptr), NEARCELL_OK);
    assert_alike_and_destroy(stopped, loaded);
    b.wall.temperature.context = &b;
    nearcell_heat_destroy(run(&b, NEARCELL_RESUME, false, NEARCELL_BAD_DATA));
    b.wall.temperature.context = nullptr;
    assert_alike_and_destroy(whole, run(&b, NEARCELL_RESUME, false, NEARCELL_OK));
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_solver_goes_on_bit_for_bit),
        cmocka_unit_test(another_model_refuses_it_and_stays_as_it_was),
        cmocka_unit_test(a_cancelled_run_is_resumed)};
    char folder[] = "/tmp/nearcell-test-XXXXXX";
    if (!mkdtemp(folder) || chdir(folder)) {
        return 1;
    }
    const int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return failures;
}
