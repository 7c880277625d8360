// The public spatial hash.
#include "check.h"
#include "nearcell/grid.h"

#include <math.h>

TEST(ids_are_row_major_and_clamped) {
    const nearcell_grid grid = {{-1, 0, 10}, 0.5, {4, 3, 2}};
    assert_int_equal(nearcell_grid_cell_id(&grid, (double[]){-1, 0, 10}), 0);
    assert_int_equal(nearcell_grid_cell_id(&grid, (double[]){0.25, 0.5, 10.75}),
                     2 + 4 * (1 + 3 * 1));
    assert_int_equal(nearcell_grid_cell_id(&grid, (double[]){1e300, -1e300, 11}),
                     3 + 4 * (0 + 3 * 1));
}

TEST(ids_past_32_bits_invert) {
    const nearcell_grid grid = {{0, 0, 0}, 1, {2000003, 2000029, 2000039}};
    const uint64_t id = nearcell_grid_cell_id(&grid, (double[]){1999999.5, 7, 1500000});
    assert_int_equal(id, 1999999 + UINT64_C(2000003) * (7 + UINT64_C(2000029) * 1500000));
    int64_t cell[3];
    nearcell_grid_cell_coordinates(&grid, id, cell);
    assert_memory_equal(cell, ((int64_t[]){1999999, 7, 1500000}), sizeof cell);
}

TEST(a_cover_keeps_neighbors_in_adjacent_cells) {
    const float x[] = {0, 0.49999997F, 1};
    const nearcell_points points = nearcell_points_float(x, 3, 1);
    nearcell_grid grid;
    uint64_t ids[3];
    assert_ok(nearcell_grid_cover(&points, 0.5, &grid, nullptr));
    assert_ok(nearcell_grid_hash(&grid, &points, 0, ids, nullptr));
    assert_memory_equal(ids, ((uint64_t[]){0, 0, 1}), sizeof ids);
    assert_true(grid.cell_size < 0.500001);
    assert_memory_equal(grid.dims, ((int64_t[]){2, 1, 1}), sizeof grid.dims);
}

TEST(bad_grids_are_refused) {
    const double xyz[] = {0, 0, 0, 1e7, 1e7, 1e7, 0, NAN, 0};
    nearcell_points points = nearcell_points_double(xyz, 2, 3);
    nearcell_grid grid = {{0, 0, 0}, 1, {1, 0, 1}};
    nearcell_cells cells;
    nearcell_error error;
    assert_int_equal(nearcell_grid_cover(&points, 1, &grid, &error), NEARCELL_BAD_ARGUMENT);
    assert_contains(error.message, "1e+07 by 1e+07 by 1e+07 cells");
    const nearcell_points line = nearcell_points_double(xyz + 2, 2, 1);
    assert_int_equal(nearcell_grid_cover(&line, 1e-6, &grid, &error), NEARCELL_BAD_ARGUMENT);
    assert_contains(error.message, "2^40 on an axis");
    assert_int_equal(nearcell_grid_sort(&grid, &points, 0, &cells, &error), NEARCELL_BAD_ARGUMENT);
    assert_contains(error.message, "dims[1] is 0");
    grid.dims[1] = 1;
    points.count = 3;
    assert_int_equal(nearcell_grid_sort(&grid, &points, 0, &cells, &error), NEARCELL_BAD_DATA);
    assert_contains(error.message, "point 2");
}

static uint64_t plain_id(const double *p, int64_t side) {
    return (uint64_t)((int64_t)p[0] + side * ((int64_t)p[1] + side * (int64_t)p[2]));
}

// Strictly ascending (cell, point) pairs, as many as there are points, can only be the stable sort.
static void assert_sorted(const nearcell_cells *cells, const double *xyz, int64_t side) {
    assert_int_equal(cells->cell_start[0], 0);
    assert_int_equal(cells->cell_start[cells->cell_count], cells->point_count);
    for (int64_t cell = 0; cell < cells->cell_count; cell++) {
        const uint64_t id = cells->cell_id[cell];
        const nearcell_range range = nearcell_cells_find(cells, id);
        assert_true(range.begin == cells->cell_start[cell] &&
                    range.end == cells->cell_start[cell + 1]);
        assert_true(range.begin < range.end && (cell == 0 || cells->cell_id[cell - 1] < id));
        for (int32_t k = range.begin; k < range.end; k++) {
            assert_int_equal(plain_id(xyz + INT64_C(3) * cells->order[k], side), id);
            assert_true(k == range.begin || cells->order[k - 1] < cells->order[k]);
        }
    }
    const nearcell_range empty = nearcell_cells_find(cells, UINT64_MAX);
    assert_int_equal(empty.begin, empty.end);
}

TEST(sorting_groups_points_by_cell) {
    const int64_t counts[] = {0, 1, 20, 3000, 50001};
    const int64_t sides[] = {1, 3, 40, 2000000};
    for (int trial = 0; trial < 20; trial++) {
        const int64_t count = counts[trial % 5];
        const int64_t side = sides[trial / 5];
        double *xyz = random_points(count + 1, (uint64_t)trial);
        for (int64_t k = 0; k < 3 * count; k++) {
            xyz[k] = (double)side * pow(xyz[k], 1 + trial % 3 * 4);
        }
        const nearcell_points points = nearcell_points_double(xyz, count, 3);
        const nearcell_grid grid = {{0, 0, 0}, 1, {side, side, side}};
        nearcell_cells cells;
        assert_ok(nearcell_grid_sort(&grid, &points, 1 + trial % 4, &cells, nullptr));
        assert_int_equal(cells.point_count, count);
        assert_sorted(&cells, xyz, side);
        nearcell_cells_free(&cells);
        free(xyz);
    }
}

TEST(reordering_any_element_size) {
    const int32_t order[] = {2, 0, 3, 1};
    for (size_t size = 1; size <= 25; size++) {
        unsigned char source[100];
        unsigned char copy[100];
        for (size_t k = 0; k < sizeof source; k++) {
            source[k] = (unsigned char)k;
        }
        assert_ok(nearcell_reorder(order, 4, size, source, copy, nullptr));
        for (size_t k = 0; k < 4 * size; k++) {
            assert_int_equal(copy[k], (size_t)order[k / size] * size + k % size);
        }
        assert_ok(nearcell_reorder(order, 4, size, source, source, nullptr));
        assert_memory_equal(source, copy, 4 * size);
    }
}

TEST(a_bad_order_leaves_the_array_alone) {
    int values[] = {7, 8, 9};
    nearcell_error error;
    assert_int_equal(nearcell_reorder((int32_t[]){1, 0, 3}, 3, sizeof(int), values, values, &error),
                     NEARCELL_BAD_ARGUMENT);
    assert_contains(error.message, "order[2] is 3");
    assert_memory_equal(values, ((int[]){7, 8, 9}), sizeof values);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ids_are_row_major_and_clamped),
        cmocka_unit_test(ids_past_32_bits_invert),
        cmocka_unit_test(a_cover_keeps_neighbors_in_adjacent_cells),
        cmocka_unit_test(bad_grids_are_refused),
        cmocka_unit_test(sorting_groups_points_by_cell),
        cmocka_unit_test(reordering_any_element_size),
        cmocka_unit_test(a_bad_order_leaves_the_array_alone),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
