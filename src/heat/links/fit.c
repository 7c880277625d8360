// Moving least squares. Linear interpolation would be less accurate than the solver.
#include "base/memory.h"
#include "heat/links/probe.h"

#include <stdlib.h>

constexpr int TERMS = 10;

static double monomial(int term, ncell_vector at) {
    static const int factors[TERMS][2] = {{3, 3}, {0, 3}, {1, 3}, {2, 3}, {0, 0},
                                          {1, 1}, {2, 2}, {0, 1}, {0, 2}, {1, 2}};
    const double values[4] = {at.at[0], at.at[1], at.at[2], 1};
    return values[factors[term][0]] * values[factors[term][1]];
}

// A polynomial is its values at the taps, and then at the probe.
static double product(const ncell_tap *taps, int count, const double *a, const double *b) {
    double sum = 0;
    for (int k = 0; k < count; k++) {
        sum += taps[k].weight * a[k] * b[k];
    }
    return sum;
}

// Gram-Schmidt. A term that the taps cannot tell from the earlier ones is left out, as happens
// across a thin plate, and along the normal of a surface.
static int orthonormalise(const ncell_tap *taps, int count, double *basis) {
    const ptrdiff_t size = count + 1;
    double spread = 0;
    for (int k = 0; k < count; k++) {
        spread += taps[k].weight * ncell_dot(taps[k].offset, taps[k].offset);
    }
    int kept = 0;
    for (int term = 0; term < TERMS; term++) {
        double *next = basis + kept * size;
        for (int k = 0; k <= count; k++) {
            next[k] = monomial(term, k < count ? taps[k].offset : (ncell_vector){});
        }
        for (const double *earlier = basis; earlier < next; earlier += size) {
            const double overlap = product(taps, count, next, earlier);
            for (int k = 0; k <= count; k++) {
                next[k] -= overlap * earlier[k];
            }
        }
        const double square = product(taps, count, next, next);
        if (term == 0 || square > 2e-3 * spread + 1e-20) {
            for (int k = 0; k <= count; k++) {
                next[k] /= sqrt(square);
            }
            kept++;
        }
    }
    return kept;
}

nearcell_status ncell_fit_taps(ncell_tap *taps, int count) {
    const ptrdiff_t size = count + 1;
    double *basis = ncell_allocate(TERMS * size, sizeof *basis);
    if (!basis) {
        return NEARCELL_OUT_OF_MEMORY;
    }
    const int kept = orthonormalise(taps, count, basis);
    for (int k = 0; k < count; k++) {
        double influence = 0;
        for (int term = 0; term < kept; term++) {
            influence += basis[term * size + k] * basis[term * size + count];
        }
        taps[k].weight *= influence;
    }
    free(basis);
    return NEARCELL_OK;
}
