// What the library allocates, and what it does when it cannot. The linker routes the library's one
// allocation call through the wrapper here.
#include "check.h"
#include "nearcell/grid.h"
#include "nearcell/heat.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_llong allocations, allocated_bytes;
static long long failing_allocation = -1;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
    allocated_bytes += (long long)bytes;
    return allocations++ == failing_allocation ? ENOMEM
                                               : __real_posix_memalign(block, alignment, bytes);
}
// NOLINTEND(bugprone-reserved-identifier)

constexpr int COUNT = 200000;

static bool ignore_row(void *, int32_t, const nearcell_row *, int) { return true; }

TEST(a_warm_handle_allocates_nothing) {
    double *xyz = random_points(COUNT, 1);
    const nearcell_points points = nearcell_points_double(xyz, COUNT, 3);
    nearcell_options options = NEARCELL_OPTIONS(0.03);
    options.threads = 1;
    nearcell_search *search = new_search();
    nearcell_list list;
    for (int step = 0; step < 2; step++) {
        allocations = 0;
        assert_ok(nearcell_search_list(search, &points, &options, &list, nullptr));
        assert_int_equal(allocations > 0, step == 0);
    }
    nearcell_search_destroy(search);
    free(xyz);
}

TEST(memory_follows_points_and_output_and_not_volume) {
    double *xyz = random_points(COUNT, 2);
    xyz[0] = xyz[4] = xyz[8] = 1e6;
    const nearcell_points points = nearcell_points_double(xyz, COUNT, 3);
    nearcell_options options = NEARCELL_OPTIONS(0.05);
    options.threads = 2;
    nearcell_search *search = new_search();
    allocated_bytes = 0;
    assert_ok(nearcell_search_visit(search, &points, &options, ignore_row, nullptr, nullptr));
    // This sums every allocation, also those freed on the way.
    assert_in_range(allocated_bytes, 1, 96 * COUNT);

    nearcell_list list;
    allocated_bytes = 0;
    assert_ok(nearcell_search_list(search, &points, &options, &list, nullptr));
    assert_in_range(allocated_bytes, 4 * list.entry_count,
                    9 * list.entry_count / 2 + INT64_C(64) * COUNT);
    nearcell_search_destroy(search);
    free(xyz);
}

TEST(the_limit_is_on_the_entries_exactly) {
    double *xyz = random_points(COUNT, 3);
    const nearcell_points points = nearcell_points_double(xyz, COUNT / 10, 3);
    nearcell_options options = NEARCELL_OPTIONS(0.1);
    nearcell_search *search = new_search();
    int64_t total = 0;
    assert_ok(nearcell_search_count(search, &points, &options, nullptr, &total, nullptr));

    nearcell_list list;
    nearcell_error error;
    char expected[64];
    snprintf(expected, sizeof expected, "has %lld entries and needs 5.9", (long long)total);
    options.memory_limit = (size_t)(4 * total - 1);
    assert_int_equal(nearcell_search_list(search, &points, &options, &list, &error),
                     NEARCELL_OUT_OF_MEMORY);
    assert_contains(error.message, expected);
    options.memory_limit++;
    assert_ok(nearcell_search_list(search, &points, &options, &list, &error));
    assert_int_equal(list.entry_count, total);
    nearcell_search_destroy(search);
    free(xyz);
}

TEST(a_list_too_large_to_count_is_refused_with_an_estimate) {
    double *xyz = random_points(COUNT, 4);
    const nearcell_points points = nearcell_points_double(xyz, COUNT, 3);
    nearcell_options options = NEARCELL_OPTIONS(1000);
    options.memory_limit = 100000000;
    nearcell_search *search = new_search();
    nearcell_list list;
    nearcell_error error;
    assert_int_equal(nearcell_search_list(search, &points, &options, &list, &error),
                     NEARCELL_OUT_OF_MEMORY);
    assert_contains(error.message, "about 4e+10 entries and needs 160 GB, but 100 MB is the limit");
    nearcell_search_destroy(search);
    free(xyz);
}

// A cloud that reaches every allocation: sort buckets, outliers, twins and long rows.
static double *awkward_points(int64_t count) {
    double *xyz = random_points(count, 5);
    xyz[0] = 1e300;
    for (int64_t k = 6; k < INT64_C(3) * 400; k++) {
        xyz[k] = xyz[k - 3];
    }
    return xyz;
}

TEST(each_allocation_of_a_search_may_fail) {
    double *xyz = awkward_points(17000);
    const nearcell_points points = nearcell_points_double(xyz, 17000, 3);
    nearcell_options options = NEARCELL_OPTIONS(0.02);
    options.half = options.vectors = true;
    options.sort = NEARCELL_SORT_DISTANCE;
    options.threads = 1;
    int64_t total = 0;
    nearcell_search *search = new_search();
    assert_ok(nearcell_search_count(search, &points, &options, nullptr, &total, nullptr));

    long long failure = 0;
    for (bool reached = true; reached; failure++) {
        nearcell_search_destroy(search);
        search = new_search();
        nearcell_list list;
        nearcell_error error = {""};
        allocations = 0;
        failing_allocation = failure;
        const nearcell_status status =
            nearcell_search_list(search, &points, &options, &list, &error);
        reached = allocations > failure;
        failing_allocation = -1;
        assert_int_equal(status, reached ? NEARCELL_OUT_OF_MEMORY : NEARCELL_OK);
        assert_contains(error.message, reached ? "memory" : "");
        assert_ok(nearcell_search_list(search, &points, &options, &list, nullptr));
        assert_int_equal(list.entry_count, total);
    }
    assert_true(failure > 20);
    nearcell_search_destroy(search);
    free(xyz);
}

TEST(each_allocation_of_a_grid_sort_may_fail) {
    double *xyz = random_points(17000, 6);
    const nearcell_points points = nearcell_points_double(xyz, 17000, 3);
    nearcell_grid grid;
    assert_ok(nearcell_grid_cover(&points, 0.1, &grid, nullptr));
    for (bool reached = true; reached;) {
        nearcell_cells cells;
        allocations = 0;
        failing_allocation++;
        const nearcell_status status = nearcell_grid_sort(&grid, &points, 1, &cells, nullptr);
        reached = allocations > failing_allocation;
        assert_int_equal(status, reached ? NEARCELL_OUT_OF_MEMORY : NEARCELL_OK);
        assert_int_equal(cells.cell_count, reached ? 0 : 1000);
        nearcell_cells_free(&cells);
    }
    failing_allocation = -1;
    free(xyz);
}

// The sanitizers see whether anything leaks.
TEST(a_solver_survives_any_failed_allocation) {
    double *xyz = random_points(300, 4);
    const nearcell_material unit = {.density = 1, .specific_heat = 1, .conductivity = 1};
    const nearcell_body bodies[] = {
        {.shape = {NEARCELL_SPHERE, {2, 0, 0}, .radius = 0.6}},
        {.cloud = &(nearcell_cloud){.points = nearcell_points_double(xyz, 300, 3)}}};
    const nearcell_heat_model model = {.dim = 3,
                                       .spacing = 0.15,
                                       .materials = &unit,
                                       .material_count = 1,
                                       .bodies = bodies,
                                       .body_count = 2,
                                       .boundaries = &(nearcell_boundary){.fixed = true},
                                       .boundary_count = 1,
                                       .sources = &(nearcell_source){.power = {.constant = 1}},
                                       .source_count = 1,
                                       .probes = &(nearcell_probe){.position = {2, 0, 0}},
                                       .probe_count = 1};
    nearcell_heat *heat = nullptr;
    for (failing_allocation = 0; !heat; failing_allocation++) {
        nearcell_error error;
        allocations = 0;
        const nearcell_status status = nearcell_heat_create(&model, &heat, &error);
        assert_int_equal(status,
                         allocations > failing_allocation ? NEARCELL_OUT_OF_MEMORY : NEARCELL_OK);
    }
    assert_true(failing_allocation > 20);
    failing_allocation = -1;
    nearcell_heat_destroy(heat);
    free(xyz);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_warm_handle_allocates_nothing),
        cmocka_unit_test(a_solver_survives_any_failed_allocation),
        cmocka_unit_test(memory_follows_points_and_output_and_not_volume),
        cmocka_unit_test(the_limit_is_on_the_entries_exactly),
        cmocka_unit_test(a_list_too_large_to_count_is_refused_with_an_estimate),
        cmocka_unit_test(each_allocation_of_a_search_may_fail),
        cmocka_unit_test(each_allocation_of_a_grid_sort_may_fail),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
