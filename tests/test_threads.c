// Inputs large enough that every parallel loop runs on several threads, for ThreadSanitizer to
// watch. Their results must be those of one thread.
#include "errands.h"

static void assert_same_on_threads(errand_function *run, int variant, int32_t size) {
    if (outcome_of(run, (errand){variant, size, 3}) !=
        outcome_of(run, (errand){variant, size, 1})) {
        fail_msg("variant %d has other results on three threads", variant);
    }
}

TEST(every_kind_of_search) {
    errand_function *const searches[] = {list_rows, count_rows,   visit_rows,
                                         pad_rows,  search_index, search_part};
    // Scenes with many points and short rows, with and without boxes and the nearest.
    static const int seeds[] = {0, 10, 21, 12, 1, 13, 4, 3, 14, 0, 11, 17, 4, 10, 13, 0, 11, 14};
    for (int k = 0; k < 18; k++) {
        assert_same_on_threads(searches[k / 3], seeds[k], 40000);
    }
}

TEST(the_grid_and_fixed_capacities) {
    assert_same_on_threads(sort_by_cell, 0, 70000);
    assert_same_on_threads(fill_capacities, 0, 20000);
}

TEST(heat_rates) {
    assert_same_on_threads(find_rates, 0, 20000);
    assert_same_on_threads(find_rates, 1, 20000);
}

TEST(a_heat_solver) {
    for (int variant = 0; variant < HEAT_VARIANTS; variant++) {
        assert_same_on_threads(solve_heat, variant, 10000);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_search), cmocka_unit_test(the_grid_and_fixed_capacities),
        cmocka_unit_test(heat_rates), cmocka_unit_test(a_heat_solver)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
