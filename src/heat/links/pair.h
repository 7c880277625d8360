// The physics of one pair of particles. Each function gives the same bits for (i, j) and (j, i),
// which is what conserves energy.
#ifndef NCELL_HEAT_LINKS_PAIR_H
#define NCELL_HEAT_LINKS_PAIR_H

#include "heat/geometry/vector.h"
#include "nearcell/heat.h"

#define NCELL_DEFAULT_SMOOTHING 1.2
// With a smaller h, in spacings, a lattice's particles hardly reach each other.
#define NCELL_LEAST_SMOOTHING 0.6

typedef struct ncell_kernel {
    nearcell_kernel kind;
    int dim;
} ncell_kernel;

// A kernel's width at one particle.
typedef struct ncell_width {
    double inverse_h;
    double scale; // the kernel's normalisation, over h^(dim + 2) and over kappa
} ncell_width;

static inline ncell_width ncell_width_of(ncell_kernel kernel, double h, double kappa) {
    const double cubic = kernel.dim == 1 ? 2.0 / 3 : (kernel.dim == 2 ? 10.0 / 7 : 1) / M_PI;
    const double wendland = kernel.dim == 1 ? 5.0 / 8 : (kernel.dim == 2 ? 1.75 : 1.3125) / M_PI;
    const double volume = ncell_cube(h, kernel.dim);
    return (ncell_width){1 / h, (kernel.kind == NEARCELL_CUBIC_SPLINE ? cubic : wendland) /
                                    (volume * h * h * kappa)};
}

// F = -W'(r) / (r kappa), which is finite at r = 0.
static inline double ncell_slope(ncell_kernel kernel, ncell_width width, double r) {
    const double q = r * width.inverse_h;
    const double rest = ncell_most(1 - q / 2, 0);
    if (kernel.kind == NEARCELL_WENDLAND_C2) {
        return width.scale * rest * rest * (kernel.dim == 1 ? 3 : 5 * rest);
    }
    const double outer = 3 * rest * rest / ncell_most(q, 1);
    return width.scale * (q < 1 ? 3 - 2.25 * q : outer);
}

static inline double ncell_pair_slope(ncell_kernel kernel, ncell_width a, ncell_width b, double r) {
    return (ncell_slope(kernel, a, r) + ncell_slope(kernel, b, r)) / 2;
}

static inline double ncell_harmonic_mean(double a, double b) { return 2 * (a * b) / (a + b); }

// G, in W/K.
static inline double ncell_conductance(double conductivity, double volume_a, double volume_b,
                                       double slope) {
    return 2 * conductivity * (volume_a * volume_b) * slope;
}

// What the kernel's links add up to on a cubic lattice of spacing 1: stencil.c

constexpr int NCELL_MOST_LAYERS = 16;

// The plain operator's diffusivity over the true one. It tends to 1 as h grows.
double ncell_kappa(ncell_kernel kernel, double h);

// Mirror links carry a wall's heat past its first layer of particles. These are the shares of that
// heat which each layer must receive for a linear profile to be exact. Returns how many there are.
int ncell_layer_shares(ncell_kernel kernel, double h, double shares[NCELL_MOST_LAYERS]);

#endif
