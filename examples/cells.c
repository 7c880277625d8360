// The spatial hash on its own: hash, sort, cell ranges, and an array reordered to match.
// These are the points of the picture in docs/contract.md.
#include <nearcell/grid.h>
#include <stdio.h>

int main(void) {
    const double xy[] = {2.6, 1.5, 0.3, 0.4,  1.4, 1.7, 2.3, 0.6,
                         0.7, 0.7, 1.7, 1.25, 2.7, 0.3, 1.2, 1.3};
    char names[] = "abcdefgh";
    const nearcell_points points = nearcell_points_double(xy, 8, 2);
    const nearcell_grid grid = {.origin = {0, 0, 0}, .cell_size = 1, .dims = {3, 2, 1}};

    nearcell_cells cells;
    nearcell_error error;
    if (nearcell_grid_sort(&grid, &points, 0, &cells, &error) ||
        nearcell_reorder(cells.order, points.count, sizeof *names, names, names, &error)) {
        fprintf(stderr, "%s\n", error.message);
        nearcell_cells_free(&cells);
        return 1;
    }
    for (int64_t c = 0; c < cells.cell_count; c++) {
        const int begin = cells.cell_start[c];
        const int end = cells.cell_start[c + 1];
        printf("cell %d: [%d, %d) %.*s\n", (int)cells.cell_id[c], begin, end, end - begin,
               names + begin);
    }
    nearcell_cells_free(&cells);
    return 0;
}
