// An outside user of the file library. It is compiled as C and as C++, to check the headers.
#include <nearcell/grid.h>
#include <nearcell/io.h>
#include <stdio.h>

int main(void) {
    const nearcell_options options = NEARCELL_OPTIONS(1);
    nearcell_point_file file;
    nearcell_grid grid;
    if (nearcell_read_points("-", NULL, &file, NULL)) {
        return 1;
    }
    const nearcell_status status = nearcell_grid_cover(&file.points, options.radius, &grid, NULL);
    printf("%d points\n", (int)file.points.count);
    nearcell_point_file_free(&file);
    return status != NEARCELL_OK;
}
