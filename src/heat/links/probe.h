// A probe reads a weighted sum of the temperatures of nearby particles and surfaces.
#ifndef NCELL_HEAT_LINKS_PROBE_H
#define NCELL_HEAT_LINKS_PROBE_H

#include "heat/scene/surface.h"

typedef struct ncell_tap {
    int32_t slot;
    int32_t boundary, port; // for the surface above the particle; otherwise -1
    int32_t other;          // for an interface, the particle beyond it,
    double share;           // and how much that counts
    bool brackets;          // it is among the nearest, between which the reading must lie
    ncell_vector offset;    // from the probe, in widths of a particle
    double weight;
} ncell_tap;

typedef struct ncell_probe {
    ncell_tap *taps;
    int count;
    int fixed; // the boundary whose fixed temperature it reads instead, or -1
    ncell_vector world;
} ncell_probe;

nearcell_status ncell_place_probe(const ncell_surface *surface, const ncell_exchange *exchanges,
                                  int index, ncell_probe *probe);

// Replaces the taps' weights with those of a quadratic fitted by weighted least squares, and read
// at offset 0: fit.c
nearcell_status ncell_fit_taps(ncell_tap *taps, int count);

#endif
