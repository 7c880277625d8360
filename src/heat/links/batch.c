// This file is compiled once for each instruction set.
#include "heat/links/batch.h"
#include "base/util.h"
#include "simd/simd.h"

NCELL_SPECIALISE void conduct(ncell_kernel kernel, ncell_end own, ncell_batch *restrict batch,
                              int count) {
    for (int k = 0; k < count; k++) {
        const ncell_width width = {batch->inverse_h[k], batch->scale[k]};
        batch->conductance[k] = ncell_conductance(
            ncell_harmonic_mean(own.conductivity, batch->conductivity[k]), own.volume,
            batch->volume[k], ncell_pair_slope(kernel, own.width, width, sqrt(batch->square[k])));
    }
}

void ISA_SYMBOL(ncell_conduct)(ncell_kernel kernel, const ncell_end *own, ncell_batch *batch,
                               int count) {
    if (kernel.kind == NEARCELL_CUBIC_SPLINE) {
        conduct((ncell_kernel){NEARCELL_CUBIC_SPLINE, kernel.dim}, *own, batch, count);
    } else if (kernel.dim == 1) {
        conduct((ncell_kernel){NEARCELL_WENDLAND_C2, 1}, *own, batch, count);
    } else {
        conduct((ncell_kernel){NEARCELL_WENDLAND_C2, 3}, *own, batch,
                count); // 2D differs only in scale
    }
}
