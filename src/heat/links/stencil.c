// Sums of the kernel over a full cubic lattice.
#include "heat/links/pair.h"

// weights[m] is the conductance to the layer m steps away, at unit conductivity. Returns the
// second moment, which is kappa.
static double layer_weights(ncell_kernel kernel, double h, double weights[NCELL_MOST_LAYERS + 1]) {
    const ncell_width width = ncell_width_of(kernel, h, 1);
    const int reach = (int)(2 * h);
    const int reach_y = kernel.dim > 1 ? reach : 0;
    const int reach_z = kernel.dim > 2 ? reach : 0;
    double moment = 0;
    for (int x = 1; x <= reach; x++) {
        for (int y = -reach_y; y <= reach_y; y++) {
            for (int z = -reach_z; z <= reach_z; z++) {
                const double slope = ncell_slope(kernel, width, sqrt(x * x + y * y + z * z));
                weights[x] += ncell_conductance(1, 1, 1, slope);
            }
        }
        moment += weights[x] * x * x;
    }
    return moment;
}

double ncell_kappa(ncell_kernel kernel, double h) {
    double weights[NCELL_MOST_LAYERS + 1] = {};
    return 2 * h > NCELL_MOST_LAYERS ? 1 : layer_weights(kernel, h, weights);
}

int ncell_layer_shares(ncell_kernel kernel, double h, double shares[NCELL_MOST_LAYERS]) {
    double weights[NCELL_MOST_LAYERS + 1] = {};
    const double moment = layer_weights(kernel, ncell_least(h, NCELL_MOST_LAYERS / 2.0), weights);
    int count = 0;
    for (; count < NCELL_MOST_LAYERS && weights[count + 1] > 0; count++) {
        // Each link that crosses the wall misses twice the depth of the ghost at its end.
        shares[count] = 0;
        for (int m = count + 1; m <= NCELL_MOST_LAYERS; m++) {
            shares[count] += weights[m] * (2 * (m - count) - 1) / moment;
        }
    }
    return count;
}
