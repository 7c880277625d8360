// How a material stores and conducts heat at each temperature.
//
// The solver advances a particle's *level*: its enthalpy over the specific heat that it starts
// with. Links conduct differences of *potential*: the integral of conductivity over temperature
// (Kirchhoff's transform), over the conductivity that it starts with. So the links never change,
// and in a material with constant properties both are the temperature itself.
#ifndef NCELL_HEAT_SOLVER_LAW_H
#define NCELL_HEAT_SOLVER_LAW_H

#include "heat/geometry/vector.h"
#include "heat/scene/check.h"

#include <float.h>
#include <string.h>

// The ways to say how hot a particle is. All rise together.
enum { NCELL_LEVEL, NCELL_DEGREES, NCELL_POTENTIAL, NCELL_MEASURES };

typedef struct ncell_warmth {
    double as[NCELL_MEASURES];
} ncell_warmth;

// A range of temperatures in which both properties are straight lines.
typedef struct ncell_band {
    ncell_warmth start;
    double ease;       // degrees for each unit of level, at the start; 0 while a pure solid melts
    double ease_bend;  // the specific heat's relative slope, per degree
    double conduction; // the conductivity at the start, over the first
    double conduction_bend;
    double most_ease, most_conduction; // within it, the first as if there were no latent heat
    bool beyond;                       // the temperatures at which the formulas hold
} ncell_band;

typedef struct ncell_law {
    ncell_band *bands; // the first runs backward from its start, and the last on for ever
    int count;
    int32_t *index; // for each measure, a band at or below each bin; NULL if there are few
    double centre;  // of the bins
    double conductivity, specific_heat; // the first, which the rest are measured by
    bool conducts_alike;                // at every temperature
    ncell_warmth solidus, liquidus;     // infinite if it does not melt
    double low, high;                   // the temperatures between which its formulas hold
    const char *low_cause, *high_cause; // the property that ends there
    ncell_title title;
} ncell_law;

// `start` is a temperature that the material has at time 0. Its arrays must be freed even if
// this fails.
nearcell_status ncell_make_law(const nearcell_heat_model *model, int material, double start,
                               ncell_law *law, nearcell_error *error);

// With room for rounding, as a temperature may start on the very limit.
NCELL_SHARED bool ncell_is_astray(const ncell_law *law, double temperature) {
    const double slack = 1e-9 * (fabs(temperature) + 1);
    return temperature < law->low - slack || temperature > law->high + slack;
}

// A formula gives hundreds of bands. To find one, the distance from a centre is put in bins that
// widen with it, as the bands do: the top bits of a float.
enum {
    NCELL_BIN_BITS = 7,
    NCELL_OCTAVES = 24,
    NCELL_SIDE_BINS = NCELL_OCTAVES << NCELL_BIN_BITS,
    NCELL_BINS = 2 * NCELL_SIDE_BINS
};

NCELL_SHARED int ncell_bin_of(const ncell_law *law, double value) {
    const float distance =
        (float)ncell_least(fabs(value - law->centre) + 1, (1 << NCELL_OCTAVES) - 1);
    uint32_t bits = 0;
    memcpy(&bits, &distance, sizeof bits);
    const int bin =
        (int)(bits >> (FLT_MANT_DIG - 1 - NCELL_BIN_BITS)) - ((FLT_MAX_EXP - 1) << NCELL_BIN_BITS);
    return value < law->centre ? NCELL_SIDE_BINS - 1 - bin : NCELL_SIDE_BINS + bin;
}

NCELL_SHARED int ncell_search_bands(const ncell_law *law, int measure, double value) {
    const int32_t all[2] = {0, law->count - 1};
    const int32_t *range =
        law->index ? law->index + (ptrdiff_t)measure * (NCELL_BINS + 1) + ncell_bin_of(law, value)
                   : all;
    int first = range[0];
    for (int count = range[1] - first + 1; count > 1; count -= count / 2) {
        first += law->bands[first + count / 2].start.as[measure] < value ? count / 2 : 0;
    }
    return first;
}

// The last band that starts below a value. `*hint` is any guess at its number, and is updated:
// particles in a row are about equally hot.
NCELL_SHARED const ncell_band *ncell_band_of(const ncell_law *law, int measure, double value,
                                             int *hint) {
    const ncell_band *all = law->bands;
    const int k = *hint;
    if (k >= law->count || (k > 0 && !(all[k].start.as[measure] < value)) ||
        (k + 1 < law->count && all[k + 1].start.as[measure] < value)) {
        *hint = ncell_search_bands(law, measure, value);
    }
    return all + *hint;
}

// The x at which x (1 + bend x / 2) reaches `area`.
NCELL_SHARED double ncell_unbend(double area, double bend) {
    return bend == 0 ? area : 2 * area / (1 + sqrt(ncell_most(1 + 2 * bend * area, 0)));
}

NCELL_SHARED ncell_warmth ncell_warmth_in(const ncell_band *s, int measure, double value) {
    const double past = value - s->start.as[measure];
    const double rise = measure == NCELL_LEVEL ? ncell_unbend(past * s->ease, s->ease_bend)
                        : measure == NCELL_POTENTIAL
                            ? ncell_unbend(past / s->conduction, s->conduction_bend)
                            : past;
    ncell_warmth warmth = s->start;
    warmth.as[NCELL_LEVEL] += rise * (1 + s->ease_bend * rise / 2) / s->ease;
    warmth.as[NCELL_DEGREES] += rise;
    warmth.as[NCELL_POTENTIAL] += rise * (1 + s->conduction_bend * rise / 2) * s->conduction;
    warmth.as[measure] = value;
    return warmth;
}

NCELL_SHARED ncell_warmth ncell_warmth_of(const ncell_law *law, int measure, double value,
                                          int *hint) {
    return ncell_warmth_in(ncell_band_of(law, measure, value, hint), measure, value);
}

NCELL_SHARED double ncell_conduction_in(const ncell_band *s, double temperature) {
    return s->conduction * (1 + s->conduction_bend * (temperature - s->start.as[NCELL_DEGREES]));
}

// The mean conductivity between two temperatures, which may be equal, over the first. It goes piece
// by piece, since a difference of potentials would cancel.
NCELL_SHARED double ncell_mean_conduction(const ncell_law *law, double from, double to, int *hint) {
    if (law->conducts_alike) {
        return 1;
    }
    const double low = ncell_least(from, to);
    const double high = ncell_most(from, to);
    const ncell_band *a = ncell_band_of(law, NCELL_DEGREES, low, hint);
    const ncell_band *b = ncell_band_of(law, NCELL_DEGREES, high, hint);
    if (a >= b) {
        return ncell_conduction_in(a, (low + high) / 2);
    }
    const double end = a[1].start.as[NCELL_DEGREES];
    const double start = b->start.as[NCELL_DEGREES];
    return ((end - low) * ncell_conduction_in(a, (low + end) / 2) +
            (b->start.as[NCELL_POTENTIAL] - a[1].start.as[NCELL_POTENTIAL]) +
            (high - start) * ncell_conduction_in(b, (start + high) / 2)) /
           (high - low);
}

double ncell_liquid_fraction(const ncell_law *law, double level, double temperature);

#endif
