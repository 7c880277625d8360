// The shells of rock salt, from its primitive cell of two atoms.
#include <math.h>
#include <nearcell/search.h>
#include <stdio.h>

int main(void) {
    const double a = 2.82; // angstroms between unlike atoms
    const double xyz[] = {0, 0, 0, a, 0, 0};
    const nearcell_points points = nearcell_points_double(xyz, 2, 3);
    const nearcell_box box = {{{0, a, a}, {a, 0, a}, {a, a, 0}}, {true, true, true}};

    nearcell_options options = NEARCELL_OPTIONS(INFINITY);
    options.nearest = 18;
    options.boxes = &box;
    options.distances = true;
    options.shifts = NEARCELL_SHIFTS_YES;

    nearcell_search *search = NULL;
    nearcell_list list;
    nearcell_error error;
    if (nearcell_search_create(&search, &error) ||
        nearcell_search_list(search, &points, &options, &list, &error)) {
        fprintf(stderr, "%s\n", error.message);
        nearcell_search_destroy(search);
        return 1;
    }
    const nearcell_row row = nearcell_list_row(&list, 0);
    const double *distances = row.distances;
    for (ptrdiff_t k = 0; k < row.count; k++) {
        const int32_t *shift = row.shifts + 3 * k;
        printf("%s in cell (%2d, %2d, %2d) at %.2f\n", row.indices[k] ? "Cl" : "Na", shift[0],
               shift[1], shift[2], distances[k]);
    }
    nearcell_search_destroy(search);
    return 0;
}
