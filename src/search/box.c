// Checks a box, and says what is wrong with it.
#include "base/status.h"
#include "search/basis.h"

nearcell_status ncell_refuse_box(ncell_box_fault fault, int64_t number, nearcell_error *error) {
    if (fault == NCELL_BOX_SOUND) {
        return NEARCELL_OK;
    }
    if (fault == NCELL_BOX_TOO_FAR) {
        return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                          "the points lie too many boxes apart, or from the origin; shifts are "
                          "limited to 2^29");
    }
    if (fault == NCELL_BOX_TOO_SMALL) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "a search reaches over 16 million images of the box or of its points; "
                          "check the units of the box, the radius and the queries");
    }
    char name[40] = "the box";
    if (number >= 0) {
        snprintf(name, sizeof name, "box %lld", (long long)number);
    }
    return NCELL_FAIL(
        error, NEARCELL_BAD_DATA,
        fault == NCELL_BOX_SINGULAR
            ? "%s is singular: its periodic vectors must be independent, in the points' precision"
            : "%s has a periodic vector that is not finite",
        name);
}

nearcell_status ncell_make_box(const nearcell_box *given, const nearcell_points *points,
                               int64_t number, ncell_box *box, nearcell_error *error) {
    return ncell_refuse_box(ncell_reduce_box(given, points->dim, points->precision, box), number,
                            error);
}

ncell_shores ncell_shores_of(const ncell_box *box, const ncell_cell *cell, double reach) {
    ncell_shores shores = {{-1, -1, -1}, {2, 2, 2}};
    for (int a = 0; a < box->periods; a++) {
        const double margin = reach * box->thinness[a] * (1 + 0x1p-18);
        shores.below[a] = cell->filled[a] - 1 + margin;
        shores.above[a] = 1 - margin;
    }
    return shores;
}
