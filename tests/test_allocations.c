// Each allocation of the core library fails in turn. The call must say so, leak nothing, and give
// the right answer when it is made again on the same handles.
#include "errands.h"

static errand_function *const searches[] = {list_rows, count_rows,   visit_rows,
                                            pad_rows,  search_index, search_part};
constexpr int SEARCHES = sizeof searches / sizeof *searches;

TEST(every_kind_of_search) {
    for (int seed = 0; seed < 96; seed++) {
        fail_each_allocation(searches[seed / 4 % SEARCHES], (errand){seed, 200, 1});
    }
}

TEST(a_search_on_several_threads) {
    fail_each_allocation(list_rows, (errand){1, 5000, 3});
    fail_each_allocation(visit_rows, (errand){13, 5000, 3});
}

TEST(the_grid_and_fixed_capacities) {
    fail_each_allocation(sort_by_cell, (errand){0, 17000, 2});
    fail_each_allocation(fill_capacities, (errand){0, 500, 1});
}

TEST(heat_rates) {
    fail_each_allocation(find_rates, (errand){0, 500, 1});
    fail_each_allocation(find_rates, (errand){1, 500, 1});
}

TEST(a_heat_solver) {
    for (int variant = 0; variant < HEAT_VARIANTS; variant++) {
        fail_each_allocation(solve_heat, (errand){variant, 64, 1});
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_search), cmocka_unit_test(a_search_on_several_threads),
        cmocka_unit_test(the_grid_and_fixed_capacities), cmocka_unit_test(heat_rates),
        cmocka_unit_test(a_heat_solver)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
