// Neighbour rows of a fixed width, with the flag that says whether they are whole.
#include <nearcell/grid.h>
#include <stdio.h>

enum { COUNT = 6, K_MAX = 5 };

int main(void) {
    const float xyz[COUNT][3] = {{0, 0, 0},     {0.25F, 0, 0}, {0.5F, 0, 0},
                                 {1.25F, 0, 0}, {0, 0.5F, 0},  {0, 0, 0}};
    const nearcell_points points = nearcell_points_float(xyz[0], COUNT, 3);
    const nearcell_pair_query query = {
        .cutoff = 0.5, .grid = {.cell_size = 0.5, .dims = {4, 2, 2}}, .cell_capacity = 6};
    int32_t ids[COUNT][K_MAX];
    bool mask[COUNT][K_MAX];
    const nearcell_padded rows = {ids[0], mask[0], COUNT, K_MAX};

    nearcell_search *search = NULL;
    nearcell_needs needs;
    nearcell_error error;
    const bool failed =
        nearcell_search_create(&search, &error) ||
        nearcell_gather_pairs_within_radius(search, &points, &query, &rows, &needs, &error);
    nearcell_search_destroy(search);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("row 0:");
    for (int k = 0; k < K_MAX && mask[0][k]; k++) {
        printf(" %d", ids[0][k]);
    }
    printf("\noverflow: %s; a width of %lld and cells of %lld would do\n",
           needs.overflow ? "yes" : "no", (long long)needs.width, (long long)needs.cell_capacity);
    return 0;
}
