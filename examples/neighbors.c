// Lists each point's neighbours, nearest first.
#include <nearcell/search.h>
#include <stdio.h>

int main(void) {
    const double xyz[] = {0, 0, 0, 0.3, 0, 0, 0, 0.4, 0, 2, 2, 2};
    const nearcell_points points = nearcell_points_double(xyz, 4, 3);
    nearcell_options options = NEARCELL_OPTIONS(0.5);
    options.distances = true;
    options.sort = NEARCELL_SORT_DISTANCE;

    nearcell_search *search = NULL;
    nearcell_list list;
    nearcell_error error;
    if (nearcell_search_create(&search, &error) ||
        nearcell_search_list(search, &points, &options, &list, &error)) {
        fprintf(stderr, "%s\n", error.message);
        nearcell_search_destroy(search);
        return 1;
    }
    for (int i = 0; i < list.point_count; i++) {
        const nearcell_row row = nearcell_list_row(&list, i);
        const double *distances = row.distances;
        for (int k = 0; k < row.count; k++) {
            printf("%d -> %d at %g\n", i, row.indices[k], distances[k]);
        }
    }
    nearcell_search_destroy(search);
    return 0;
}
