// The conductances from one particle to many, which the compiler can vectorise.
#ifndef NCELL_HEAT_LINKS_BATCH_H
#define NCELL_HEAT_LINKS_BATCH_H

#include "base/cpu.h"
#include "base/status.h"
#include "heat/links/pair.h"

// One end of a pair.
typedef struct ncell_end {
    ncell_vector position;
    ncell_width width;
    double volume, conductivity;
} ncell_end;

constexpr int NCELL_BATCH = 64;

// The other ends.
typedef struct ncell_batch {
    double square[NCELL_BATCH]; // of the distance
    double inverse_h[NCELL_BATCH], scale[NCELL_BATCH];
    double volume[NCELL_BATCH], conductivity[NCELL_BATCH];
    double conductance[NCELL_BATCH]; // the result
} ncell_batch;

static inline void ncell_set_end(ncell_batch *batch, int k, ncell_vector offset,
                                 const ncell_end *end) {
    batch->square[k] = ncell_dot(offset, offset);
    batch->inverse_h[k] = end->width.inverse_h;
    batch->scale[k] = end->width.scale;
    batch->volume[k] = end->volume;
    batch->conductivity[k] = end->conductivity;
}

// Gives the same bits on every instruction set.
typedef void ncell_conductor(ncell_kernel kernel, const ncell_end *own, ncell_batch *batch,
                             int count);
ncell_conductor ncell_conduct_portable, ncell_conduct_neon, ncell_conduct_avx2,
    ncell_conduct_avx512;

static inline nearcell_status ncell_choose_conductor(ncell_conductor **conductor,
                                                     nearcell_error *error) {
    static ncell_conductor *const table[NCELL_ISAS] = NCELL_BY_ISA(ncell_conduct);
    ncell_isa isa;
    NCELL_TRY(ncell_choose_isa(&isa, error));
    *conductor = table[isa];
    return NEARCELL_OK;
}

#endif
