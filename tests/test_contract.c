// The clauses of docs/contract.md, each on an input small or regular enough to know the answer.
#include "check.h"

#include <float.h>
#include <math.h>

static int64_t total_of(nearcell_points points, nearcell_options options) {
    nearcell_search *search = new_search();
    int64_t total = -1;
    assert_ok(nearcell_search_count(search, &points, &options, nullptr, &total, nullptr));
    nearcell_search_destroy(search);
    return total;
}

static nearcell_options within(double radius) { return (nearcell_options)NEARCELL_OPTIONS(radius); }

TEST(no_points_and_one_point) {
    nearcell_search *search = new_search();
    const float origin[3] = {};
    const nearcell_options options = within(1);
    for (int count = 0; count < 2; count++) {
        const nearcell_points points = nearcell_points_float(count ? origin : nullptr, count, 3);
        nearcell_list list;
        int64_t offsets[2] = {-1, -1};
        assert_ok(nearcell_search_list(search, &points, &options, &list, nullptr));
        assert_ok(nearcell_list_to_csr(&list, &(nearcell_csr){.offsets = offsets}, 0, nullptr));
        assert_int_equal(list.point_count, count);
        assert_int_equal(list.entry_count, 0);
        assert_int_equal(offsets[count], 0);
    }
    nearcell_search_destroy(search);
}

TEST(neighbors_two_nominal_cells_apart) {
    const float narrow[] = {0, 0.49999997F, 1};
    const double wide[] = {0, 0.49999999999999994, 1};
    assert_int_equal(total_of(nearcell_points_float(narrow, 3, 1), within(0.5)), 4);
    assert_int_equal(total_of(nearcell_points_double(wide, 3, 1), within(0.5)), 4);
}

TEST(double_is_not_narrowed) {
    const double x[] = {16777216, 16777217, 16777218};
    assert_int_equal(total_of(nearcell_points_double(x, 3, 1), within(1.5)), 4);
}

TEST(the_radius_is_rounded_to_the_points_precision) {
    const float x[] = {0, 0.1F}; // a little over 0.1
    assert_int_equal(total_of(nearcell_points_float(x, 2, 1), within(0.1)), 2);
}

TEST(strict_half_and_coincident) {
    const double xy[] = {0, 0, 3, 4, 0, 0};
    const nearcell_points points = nearcell_points_double(xy, 3, 2);
    nearcell_options options = within(5);
    assert_int_equal(total_of(points, options), 6);
    options.half = true;
    assert_int_equal(total_of(points, options), 3);
    options.strict = true;
    assert_int_equal(total_of(points, options), 1);
    options.strict = false;
    options.exclude_coincident = true;
    assert_int_equal(total_of(points, options), 2);
}

TEST(squares_out_of_range) {
    const float huge[] = {0, 3e21F, 7e21F, FLT_MAX, -FLT_MAX};
    const float tiny[] = {0, 1e-25F, 3e-25F};
    assert_int_equal(total_of(nearcell_points_float(huge, 5, 1), within(3.5e21)), 2);
    assert_int_equal(total_of(nearcell_points_float(huge, 5, 1), within(FLT_MAX)), 18);
    assert_int_equal(total_of(nearcell_points_float(tiny, 3, 1), within(1.5e-25)), 2);
}

TEST(queries_at_the_ends_of_the_range) {
    const double corners[] = {DBL_MAX, DBL_MAX, DBL_MAX, -DBL_MAX, -DBL_MAX, -DBL_MAX};
    const nearcell_points far = nearcell_points_double(corners, 2, 3);
    nearcell_options options = within(DBL_MAX / 8);
    options.targets = &far;
    assert_int_equal(total_of(far, options), 2);

    // Their distance, the root of 2, is reported as 2 but is less.
    const double specks[] = {0, 0, DBL_TRUE_MIN, DBL_TRUE_MIN};
    const nearcell_points near = nearcell_points_double(specks, 2, 2);
    options = within(2 * DBL_TRUE_MIN);
    options.strict = true;
    assert_int_equal(total_of(near, options), 2);
    options.targets = &near;
    assert_int_equal(total_of(near, options), 4);
}

TEST(rowless_points_are_only_neighbors) {
    nearcell_search *search = new_search();
    const double x[] = {0, 1, 2};
    const bool rowless[] = {false, true, false};
    const nearcell_points points = nearcell_points_double(x, 3, 1);
    const nearcell_box box = {{{3}}, {true}};
    // Open, in a box that columns can search, and in one that needs the tree.
    for (int kind = 0; kind < 3; kind++) {
        nearcell_options options = within(kind == 2 ? 2 : 1);
        options.boxes = kind ? &box : nullptr;
        nearcell_list list;
        assert_ok(nearcell_search_part(search, &points, &(nearcell_roles){rowless}, &options, &list,
                                       nullptr));
        assert_int_equal(list.entry_count, 2 << kind);
        assert_int_equal(list.rows[0].count, 1 << kind);
        assert_int_equal(list.rows[1].count, 0);
        assert_int_equal(list.order[0] + list.order[1], 2);
        assert_int_equal(list.order[2], 1);
    }
    nearcell_search_destroy(search);
}

TEST(a_reported_distance_finds_its_pair_again) {
    nearcell_search *search = new_search();
    rng random = {1};
    for (int power = -148; power < 127; power++) {
        float xyz[6];
        for (int k = 0; k < 6; k++) {
            xyz[k] = ldexpf((float)rng_unit(&random) + (k == 0 ? 1.5F : 0), power - 1);
        }
        const nearcell_points points = nearcell_points_float(xyz, 2, 3);
        nearcell_options options = within(FLT_MAX);
        options.distances = true;
        nearcell_list list;
        assert_ok(nearcell_search_list(search, &points, &options, &list, nullptr));
        const float distance = *(const float *)nearcell_list_row(&list, 0).distances;
        assert_int_equal(total_of(points, within(distance)), 2);
        if (distance > FLT_TRUE_MIN) {
            assert_int_equal(total_of(points, within(nextafterf(distance, 0))), 0);
        }
    }
    nearcell_search_destroy(search);
}

TEST(a_power_of_two_changes_nothing) {
    constexpr int COUNT = 3000;
    nearcell_search *searches[2] = {new_search(), new_search()};
    nearcell_list lists[2];
    for (int power = -900; power <= 900; power += 600) {
        for (int scaled = 0; scaled < 2; scaled++) {
            double *xyz = random_points(COUNT, 2);
            for (int k = 0; k < 3 * COUNT; k++) {
                xyz[k] = ldexp(xyz[k], scaled * power);
            }
            const nearcell_points points = nearcell_points_double(xyz, COUNT, 3);
            const nearcell_options options = within(ldexp(0.13, scaled * power));
            assert_ok(
                nearcell_search_list(searches[scaled], &points, &options, &lists[scaled], nullptr));
            free(xyz);
        }
        assert_true(lists[0].entry_count > COUNT);
        for (int point = 0; point < COUNT; point++) {
            const nearcell_span row = lists[0].rows[point];
            assert_int_equal(row.count, lists[1].rows[point].count);
            assert_memory_equal(row.indices, lists[1].rows[point].indices, (size_t)row.count * 4);
        }
    }
    nearcell_search_destroy(searches[0]);
    nearcell_search_destroy(searches[1]);
}

// Quadratic work on either input would not end within the test's time limit.
TEST(a_million_copies) {
    const int64_t count = 1000000;
    float *x = malloc((size_t)count * sizeof *x);
    for (int64_t positions = 1; positions <= 2; positions++) {
        for (int64_t k = 0; k < count; k++) {
            x[k] = k % positions ? nextafterf(1, 2) : 1;
        }
        const nearcell_points points = nearcell_points_float(x, count, 1);
        nearcell_options options = within(100);
        assert_int_equal(total_of(points, options), count * (count - 1));
        options.half = true;
        assert_int_equal(total_of(points, options), count * (count - 1) / 2);
        options.exclude_coincident = true;
        assert_int_equal(total_of(points, options), (positions - 1) * count * count / 4);
    }
    free(x);
}

// So many separate positions on each axis that the cells have to be widened to fit a key.
TEST(pairs_scattered_over_an_immense_volume) {
    const int64_t count = 3000000;
    double *xyz = random_points(count, 3);
    for (int64_t pair = 0; pair < count / 2; pair++) {
        double *first = xyz + 6 * pair;
        for (int axis = 0; axis < 3; axis++) {
            static const double step[3] = {2, -3, 6}; // of length 7
            first[axis] = floor(first[axis] * 0x1p40);
            first[3 + axis] = first[axis] + step[axis] * (pair % 3 ? 1 : 1 + 0x1p-13);
        }
    }
    assert_int_equal(total_of(nearcell_points_double(xyz, count, 3), within(7)), count * 2 / 3);
    free(xyz);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_points_and_one_point),
        cmocka_unit_test(neighbors_two_nominal_cells_apart),
        cmocka_unit_test(double_is_not_narrowed),
        cmocka_unit_test(the_radius_is_rounded_to_the_points_precision),
        cmocka_unit_test(strict_half_and_coincident),
        cmocka_unit_test(squares_out_of_range),
        cmocka_unit_test(queries_at_the_ends_of_the_range),
        cmocka_unit_test(rowless_points_are_only_neighbors),
        cmocka_unit_test(a_reported_distance_finds_its_pair_again),
        cmocka_unit_test(a_power_of_two_changes_nothing),
        cmocka_unit_test(a_million_copies),
        cmocka_unit_test(pairs_scattered_over_an_immense_volume),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
