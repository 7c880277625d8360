// Reduces a box to a basis of short vectors.
#ifndef NCELL_SEARCH_BASIS_H
#define NCELL_SEARCH_BASIS_H

#include "search/box.h"

#include <string.h>

NCELL_SHARED double ncell_inner(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

NCELL_SHARED void ncell_across(const double a[3], const double b[3], double product[3]) {
    for (int axis = 0; axis < 3; axis++) {
        product[axis] =
            a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3];
    }
}

// The given vectors, scaled by a power of two so that their squares stay in range.
typedef struct ncell_basis {
    int count;
    double given[3][3];
    double recipe[3][3], basis[3][3];
} ncell_basis;

NCELL_SHARED void ncell_combine(const ncell_basis *l, const double recipe[3], double vector[3]) {
    for (int axis = 0; axis < 3; axis++) {
        vector[axis] = recipe[0] * l->given[0][axis] + recipe[1] * l->given[1][axis] +
                       recipe[2] * l->given[2][axis];
    }
}

// Adds multiples of the other two vectors to one, if that shortens it.
NCELL_SHARED bool ncell_try_adding(ncell_basis *l, int a, double first, double second) {
    double recipe[3];
    double vector[3];
    bool fits = true;
    for (int b = 0; b < 3; b++) {
        recipe[b] = l->recipe[a][b] + first * l->recipe[(a + 1) % 3][b] +
                    second * l->recipe[(a + 2) % 3][b];
        fits = fits && fabs(recipe[b]) <= NCELL_LARGEST_SHIFT;
    }
    ncell_combine(l, recipe, vector);
    if (!fits || !(ncell_inner(vector, vector) < 0.999 * ncell_inner(l->basis[a], l->basis[a]))) {
        return false;
    }
    memcpy(l->recipe[a], recipe, sizeof recipe);
    memcpy(l->basis[a], vector, sizeof vector);
    return true;
}

// Against each of the others, and against the nearest point of their plane.
NCELL_SHARED bool ncell_shorten(ncell_basis *l, int a) {
    const double *u = l->basis[(a + 1) % 3];
    const double *v = l->basis[(a + 2) % 3];
    const double along[2] = {ncell_inner(l->basis[a], u), ncell_inner(l->basis[a], v)};
    const double area =
        ncell_inner(u, u) * ncell_inner(v, v) - ncell_inner(u, v) * ncell_inner(u, v);
    return ncell_try_adding(l, a, -rint(along[0] / ncell_inner(u, u)), 0) ||
           ncell_try_adding(l, a, 0, -rint(along[1] / ncell_inner(v, v))) ||
           ncell_try_adding(
               l, a, -rint((along[0] * ncell_inner(v, v) - along[1] * ncell_inner(u, v)) / area),
               -rint((along[1] * ncell_inner(u, u) - along[0] * ncell_inner(u, v)) / area));
}

// Missing vectors are taken at right angles to the others, so an open axis needs none.
NCELL_SHARED void ncell_find_duals(const ncell_basis *l, double duals[3][3]) {
    double basis[3][3];
    memcpy(basis, l->basis, sizeof basis);
    if (l->count == 1) {
        for (int axis = 0; axis < 3; axis++) {
            duals[0][axis] = basis[0][axis] / ncell_inner(basis[0], basis[0]);
        }
        return;
    }
    if (l->count == 2) {
        ncell_across(basis[0], basis[1], basis[2]);
    }
    for (int a = 0; a < l->count; a++) {
        ncell_across(basis[(a + 1) % 3], basis[(a + 2) % 3], duals[a]);
        const double volume = ncell_inner(basis[a], duals[a]);
        for (int axis = 0; axis < 3; axis++) {
            duals[a][axis] /= volume;
        }
    }
}

NCELL_SHARED void ncell_find_normals(const ncell_basis *l, double normals[3][3]) {
    const double *first = l->basis[0];
    double other[3] = {};
    const int least = fabs(first[0]) < fabs(first[1]) ? 0 : 1;
    other[fabs(first[least]) < fabs(first[2]) ? least : 2] = 1;
    for (int a = l->count; a < 3; a++) {
        ncell_across(first, l->count == 2 ? l->basis[1] : a == 1 ? other : normals[1], normals[a]);
        const double length = hypot(hypot(normals[a][0], normals[a][1]), normals[a][2]);
        for (int axis = 0; axis < 3; axis++) {
            normals[a][axis] /= length;
        }
    }
}

NCELL_SHARED bool ncell_reduce_basis(ncell_box *box, ncell_basis *l, int exponent,
                                     nearcell_precision precision) {
    for (bool shorter = true; shorter;) {
        shorter = false;
        for (int a = 0; a < l->count; a++) {
            shorter |= ncell_shorten(l, a);
        }
    }
    double duals[3][3] = {};
    ncell_find_duals(l, duals);
    ncell_find_normals(l, box->normal);
    bool regular = true;
    for (int a = 0; a < l->count; a++) {
        double length = 0;
        for (int b = 0; b < 3; b++) {
            length += fabs(l->recipe[a][b]) * sqrt(ncell_inner(l->given[b], l->given[b]));
            box->recipe[a][b] = (int32_t)l->recipe[a][b];
            box->reduced |= box->recipe[a][b] != (a == b);
            box->basis[a][b] = ldexp(l->basis[a][b], exponent);
            box->dual[a][b] = ldexp(duals[a][b], -exponent);
        }
        const double thinness = sqrt(ncell_inner(duals[a], duals[a]));
        box->thinness[a] = ldexp(thinness, -exponent);
        box->recipe_length[a] = ldexp(length, exponent);
        // Flat to within rounding, or too skewed to be made square.
        regular = regular && 4 * ncell_rounding(precision) * length * thinness < 1 &&
                  thinness * sqrt(ncell_inner(l->basis[a], l->basis[a])) < 100 &&
                  isfinite(box->thinness[a] + box->recipe_length[a]);
    }
    return regular;
}

// `given` may be NULL, for open space.
NCELL_SHARED ncell_box_fault ncell_reduce_box(const nearcell_box *given, int dim,
                                              nearcell_precision precision, ncell_box *box) {
    *box = (ncell_box){};
    ncell_basis l = {};
    double largest = 0;
    bool finite = true;
    for (int b = 0; given && b < dim; b++) {
        for (int axis = 0; given->periodic[b] && axis < dim; axis++) {
            const double value = given->vectors[b][axis];
            finite = finite && fabs(value) <= (precision == NEARCELL_FLOAT ? FLT_MAX : DBL_MAX);
            box->given[b][axis] = precision == NEARCELL_FLOAT && finite ? (float)value : value;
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
        ncell_combine(&l, l.recipe[a], l.basis[a]);
    }
    if (!finite) {
        return NCELL_BOX_NOT_FINITE;
    }
    return !l.count || ncell_reduce_basis(box, &l, exponent, precision) ? NCELL_BOX_SOUND
                                                                        : NCELL_BOX_SINGULAR;
}

#endif
