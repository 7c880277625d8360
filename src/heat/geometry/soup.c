// What can be told from a user's triangles before they are joined: where a lattice should lie.
#include "heat/geometry/mesh.h"

double ncell_noise_in(ncell_region region) {
    double farthest = 0;
    for (int axis = 0; axis < 3; axis++) {
        farthest = ncell_most(farthest, ncell_most(-region.low.at[axis], region.high.at[axis]));
    }
    return farthest * 0x1p-21;
}

// The short decimal that a float stands for, if there is one.
static double tidy(double coordinate) {
    const double scale = pow(10, 4 - floor(log10(fabs(coordinate))));
    const double rounded = rint(coordinate * scale) / scale;
    return fabs(rounded - coordinate) <= fabs(coordinate) * 0x1p-23 ? rounded : coordinate;
}

ncell_region ncell_soup_bounds(const nearcell_mesh *soup) {
    ncell_region bounds = ncell_no_region();
    for (int64_t corner = 0; corner < 3 * soup->count; corner++) {
        ncell_enclose(&bounds, ncell_soup_corner(soup, corner));
    }
    for (int axis = 0; axis < 3; axis++) {
        bounds.low.at[axis] = tidy(bounds.low.at[axis]);
        bounds.high.at[axis] = tidy(bounds.high.at[axis]);
    }
    return bounds;
}

int ncell_upright_axis(const ncell_vector corners[3], double noise) {
    const ncell_vector area = ncell_area_vector(corners[0], corners[1], corners[2]);
    const int axis = ncell_main_axis(area);
    const double a = corners[0].at[axis];
    const double b = corners[1].at[axis];
    const double c = corners[2].at[axis];
    const double spread = ncell_most(a, ncell_most(b, c)) - ncell_least(a, ncell_least(b, c));
    return spread <= noise && fabs(area.at[axis]) > 0.9999 * ncell_length(area) ? axis : -1;
}

// An upright triangle.
typedef struct level {
    double phase; // of its plane within a cell, from 0 to 1
    double coordinate, area;
} level;

static int by_phase(const void *first, const void *second) {
    const level *a = first;
    const level *b = second;
    const double lead = a->phase != b->phase             ? a->phase - b->phase
                        : a->coordinate != b->coordinate ? a->coordinate - b->coordinate
                                                         : a->area - b->area;
    return (lead > 0) - (lead < 0);
}

// A level whose phase, to within `slack`, holds over half of the area; or NULL. So a plate that the
// spacing does not divide stays centred, as a box does.
static const level *commonest(level *levels, int32_t count, double slack) {
    double most = 0;
    for (int32_t k = 0; k < count; k++) {
        most += 0.51 * levels[k].area;
    }
    if (count) {
        qsort(levels, (size_t)count, sizeof *levels, by_phase);
    }
    const level *best = nullptr;
    double area = 0;
    for (int32_t k = 0, end = 0; k < count; area -= levels[k++].area) {
        for (; end < k + count &&
               levels[end % count].phase + (end >= count) <= levels[k].phase + slack;
             end++) {
            area += levels[end % count].area;
        }
        best = area > most ? &levels[k] : best;
        most = ncell_most(area, most);
    }
    return best;
}

static nearcell_status list_levels(const nearcell_mesh *soup, double spacing, ncell_vector origin,
                                   double noise, int axis, ncell_pile *levels) {
    for (int64_t k = 0; k < soup->count; k++) {
        const ncell_vector corners[3] = {ncell_soup_corner(soup, 3 * k),
                                         ncell_soup_corner(soup, 3 * k + 1),
                                         ncell_soup_corner(soup, 3 * k + 2)};
        if (ncell_upright_axis(corners, noise) == axis) {
            const double cells = (corners[0].at[axis] - origin.at[axis]) / spacing;
            const ncell_vector area = ncell_area_vector(corners[0], corners[1], corners[2]);
            NCELL_PUSH(levels, level,
                       {cells - floor(cells), corners[0].at[axis], fabs(area.at[axis])});
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_align_with_soup(const nearcell_mesh *soup, double spacing,
                                      ncell_vector *origin) {
    const double noise = ncell_noise_in(ncell_soup_bounds(soup));
    nearcell_status status = NEARCELL_OK;
    for (int axis = 0; axis < 3 && status == NEARCELL_OK; axis++) {
        ncell_pile levels = {};
        status = list_levels(soup, spacing, *origin, noise, axis, &levels);
        const level *best = commonest(levels.items, levels.count, noise / spacing);
        if (best) {
            const double plane = tidy(best->coordinate);
            origin->at[axis] = plane - round((plane - origin->at[axis]) / spacing) * spacing;
        }
        free(levels.items);
    }
    return status;
}
