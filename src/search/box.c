// Checks a box, and reduces its basis.
#include "search/box.h"
#include "base/status.h"

#include <float.h>
#include <string.h>

#define LARGEST_SHIFT 0x1p29

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void cross(const double a[3], const double b[3], double product[3]) {
    for (int axis = 0; axis < 3; axis++) {
        product[axis] =
            a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3];
    }
}

static double rounding_of(nearcell_precision precision) {
    return precision == NEARCELL_FLOAT ? FLT_EPSILON / 2 : DBL_EPSILON / 2;
}

// The given vectors, scaled by a power of two so that their squares stay in range.
typedef struct lattice {
    int count;
    double given[3][3];
    double recipe[3][3], basis[3][3];
} lattice;

static void combine(const lattice *l, const double recipe[3], double vector[3]) {
    for (int axis = 0; axis < 3; axis++) {
        vector[axis] = recipe[0] * l->given[0][axis] + recipe[1] * l->given[1][axis] +
                       recipe[2] * l->given[2][axis];
    }
}

// Adds multiples of the other two vectors to one, if that shortens it.
static bool try_adding(lattice *l, int a, double first, double second) {
    double recipe[3];
    double vector[3];
    bool fits = true;
    for (int b = 0; b < 3; b++) {
        recipe[b] = l->recipe[a][b] + first * l->recipe[(a + 1) % 3][b] +
                    second * l->recipe[(a + 2) % 3][b];
        fits = fits && fabs(recipe[b]) <= LARGEST_SHIFT;
    }
    combine(l, recipe, vector);
    if (!fits || !(dot(vector, vector) < 0.999 * dot(l->basis[a], l->basis[a]))) {
        return false;
    }
    memcpy(l->recipe[a], recipe, sizeof recipe);
    memcpy(l->basis[a], vector, sizeof vector);
    return true;
}

// Against each of the others, and against the nearest point of their plane.
static bool shorten(lattice *l, int a) {
    const double *u = l->basis[(a + 1) % 3];
    const double *v = l->basis[(a + 2) % 3];
    const double along[2] = {dot(l->basis[a], u), dot(l->basis[a], v)};
    const double area = dot(u, u) * dot(v, v) - dot(u, v) * dot(u, v);
    return try_adding(l, a, -rint(along[0] / dot(u, u)), 0) ||
           try_adding(l, a, 0, -rint(along[1] / dot(v, v))) ||
           try_adding(l, a, -rint((along[0] * dot(v, v) - along[1] * dot(u, v)) / area),
                      -rint((along[1] * dot(u, u) - along[0] * dot(u, v)) / area));
}

// Missing vectors are taken at right angles to the others, so an open axis needs none.
static void find_duals(const lattice *l, double duals[3][3]) {
    double basis[3][3];
    memcpy(basis, l->basis, sizeof basis);
    if (l->count == 1) {
        for (int axis = 0; axis < 3; axis++) {
            duals[0][axis] = basis[0][axis] / dot(basis[0], basis[0]);
        }
        return;
    }
    if (l->count == 2) {
        cross(basis[0], basis[1], basis[2]);
    }
    for (int a = 0; a < l->count; a++) {
        cross(basis[(a + 1) % 3], basis[(a + 2) % 3], duals[a]);
        const double volume = dot(basis[a], duals[a]);
        for (int axis = 0; axis < 3; axis++) {
            duals[a][axis] /= volume;
        }
    }
}

static void find_normals(const lattice *l, double normals[3][3]) {
    const double *first = l->basis[0];
    double other[3] = {0};
    const int least = fabs(first[0]) < fabs(first[1]) ? 0 : 1;
    other[fabs(first[least]) < fabs(first[2]) ? least : 2] = 1;
    for (int a = l->count; a < 3; a++) {
        cross(first, l->count == 2 ? l->basis[1] : a == 1 ? other : normals[1], normals[a]);
        const double length = hypot(hypot(normals[a][0], normals[a][1]), normals[a][2]);
        for (int axis = 0; axis < 3; axis++) {
            normals[a][axis] /= length;
        }
    }
}

static bool reduce(ncell_box *box, lattice *l, int exponent, nearcell_precision precision) {
    for (bool shorter = true; shorter;) {
        shorter = false;
        for (int a = 0; a < l->count; a++) {
            shorter |= shorten(l, a);
        }
    }
    double duals[3][3] = {{0}};
    find_duals(l, duals);
    find_normals(l, box->normal);
    bool regular = true;
    for (int a = 0; a < l->count; a++) {
        double length = 0;
        for (int b = 0; b < 3; b++) {
            length += fabs(l->recipe[a][b]) * sqrt(dot(l->given[b], l->given[b]));
            box->recipe[a][b] = (int32_t)l->recipe[a][b];
            box->reduced |= box->recipe[a][b] != (a == b);
            box->basis[a][b] = ldexp(l->basis[a][b], exponent);
            box->dual[a][b] = ldexp(duals[a][b], -exponent);
        }
        const double thinness = sqrt(dot(duals[a], duals[a]));
        box->thinness[a] = ldexp(thinness, -exponent);
        box->recipe_length[a] = ldexp(length, exponent);
        // Flat to within rounding, or too skewed to be made square.
        regular = regular && 4 * rounding_of(precision) * length * thinness < 1 &&
                  thinness * sqrt(dot(l->basis[a], l->basis[a])) < 100 &&
                  isfinite(box->thinness[a] + box->recipe_length[a]);
    }
    return regular;
}

nearcell_status ncell_make_box(const nearcell_box *given, const nearcell_points *points,
                               int64_t number, ncell_box *box, nearcell_error *error) {
    char name[40] = "the box";
    *box = (ncell_box){0};
    lattice l = {0};
    double largest = 0;
    bool finite = true;
    for (int b = 0; given && b < points->dim; b++) {
        for (int axis = 0; given->periodic[b] && axis < points->dim; axis++) {
            const double value = given->vectors[b][axis];
            finite =
                finite && fabs(value) <= (points->precision == NEARCELL_FLOAT ? FLT_MAX : DBL_MAX);
            box->given[b][axis] =
                points->precision == NEARCELL_FLOAT && finite ? (float)value : value;
            largest = fmax(largest, fabs(value));
        }
        if (given->periodic[b]) {
            l.recipe[l.count++][b] = 1;
        }
    }
    box->periods = l.count;
    int exponent = 0;
    frexp(largest, &exponent);
    for (int k = 0; k < 9 && finite; k++) {
        l.given[k / 3][k % 3] = ldexp(box->given[k / 3][k % 3], -exponent);
    }
    for (int a = 0; a < l.count; a++) {
        combine(&l, l.recipe[a], l.basis[a]);
    }
    if (!l.count || (finite && reduce(box, &l, exponent, points->precision))) {
        return NEARCELL_OK;
    }
    if (number >= 0) {
        snprintf(name, sizeof name, "box %lld", (long long)number);
    }
    return NCELL_FAIL(
        error, NEARCELL_BAD_DATA,
        finite
            ? "%s is singular: its periodic vectors must be independent, in the points' precision"
            : "%s has a periodic vector that is not finite",
        name);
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

double ncell_blur(const ncell_box *box, const ncell_cell *cell, const double images[3],
                  nearcell_precision precision) {
    double path = 0;
    for (int a = 0; a < box->periods; a++) {
        path += (cell->wraps[a] + images[a]) * box->recipe_length[a];
    }
    // The definition rounds five times at the size of the path, and wrapping a few times in double.
    return path > 0 ? 5 * rounding_of(precision) * path + 8 * DBL_EPSILON * (cell->farthest + path)
                    : 0;
}

nearcell_status ncell_check_wraps(const ncell_box *box, const ncell_cell *cell,
                                  nearcell_error *error) {
    for (int b = 0; b < 3; b++) {
        double shift = 0;
        for (int a = 0; a < box->periods; a++) {
            shift += cell->wraps[a] * fabs((double)box->recipe[a][b]);
        }
        if (!(shift <= LARGEST_SHIFT && cell->farthest * box->thinness[b] < 0x1p45)) {
            return NCELL_FAIL(error, NEARCELL_BAD_DATA,
                              "the points lie too many boxes apart, or from the origin; shifts are "
                              "limited to 2^29");
        }
    }
    return NEARCELL_OK;
}
