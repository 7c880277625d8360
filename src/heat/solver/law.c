// Merges a material's curves and its melting range into bands.
#include "heat/solver/law.h"
#include "heat/solver/curve.h"

#include <stdlib.h>

enum { SPECIFIC_HEAT, CONDUCTIVITY, PROPERTIES };
static const char *const names[PROPERTIES] = {"specific_heat", "conductivity"};

constexpr int FEW_BANDS = 16; // need no index

static nearcell_status index_bands(ncell_law *law, double centre) {
    law->centre = centre;
    law->index = calloc((size_t)NCELL_MEASURES * (NCELL_BINS + 1), sizeof *law->index);
    for (int measure = 0; law->index && measure < NCELL_MEASURES; measure++) {
        int32_t *index = law->index + (ptrdiff_t)measure * (NCELL_BINS + 1);
        for (int k = 1; k < law->count; k++) {
            index[ncell_bin_of(law, law->bands[k].start.as[measure]) + 1]++;
        }
        for (int bin = 0; bin < NCELL_BINS; bin++) {
            index[bin + 1] += index[bin];
        }
    }
    return law->index ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY;
}

typedef struct recipe {
    const nearcell_material *material;
    ncell_curve curves[PROPERTIES];
    ncell_law *law;
} recipe;

// From `start` for `span` degrees. With a span of 0 it is level.
static ncell_band band_from(const recipe *r, ncell_warmth start, double span, double look) {
    const nearcell_material *m = r->material;
    double slopes[PROPERTIES];
    const double sensible = ncell_curve_at(&r->curves[SPECIFIC_HEAT], look, &slopes[SPECIFIC_HEAT]);
    const double conductivity =
        ncell_curve_at(&r->curves[CONDUCTIVITY], look, &slopes[CONDUCTIVITY]);
    const bool melts = m->latent_heat > 0 && look >= m->solidus && look < m->liquidus;
    const double apparent = sensible + (melts ? m->latent_heat / (m->liquidus - m->solidus) : 0);
    return (ncell_band){
        start,
        r->law->specific_heat / apparent,
        span > 0 ? slopes[SPECIFIC_HEAT] / apparent : 0,
        conductivity / r->law->conductivity,
        span > 0 ? slopes[CONDUCTIVITY] / conductivity : 0,
        r->law->specific_heat / (sensible + ncell_least(span * slopes[SPECIFIC_HEAT], 0)),
        (conductivity + ncell_most(span * slopes[CONDUCTIVITY], 0)) / r->law->conductivity,
        look < r->law->low || look >= r->law->high};
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The temperatures at which bands start, in order and once each.
static int list_starts(const recipe *r, double *starts) {
    int count = 0;
    for (const ncell_curve *curve = r->curves; curve < r->curves + PROPERTIES; curve++) {
        for (int k = 0; k < curve->count; k++) {
            starts[count++] = curve->knots[k].temperature;
        }
    }
    if (r->material->latent_heat > 0) {
        starts[count++] = r->material->solidus;
        starts[count++] = r->material->liquidus;
    }
    qsort(starts, (size_t)count, sizeof *starts, by_value);
    int kept = 0;
    for (int k = 0; k < count; k++) {
        starts[kept] = starts[k];
        kept += kept == 0 || starts[k] > starts[kept - 1];
    }
    return kept;
}

static void lay_bands(const recipe *r, const double *starts, int count) {
    const nearcell_material *m = r->material;
    ncell_law *law = r->law;
    ncell_warmth at = {{starts[0], starts[0], starts[0]}};
    law->bands[law->count++] = band_from(r, at, 0, nextafter(starts[0], -INFINITY));
    for (int k = 0; k < count; k++) {
        const double span = k + 1 < count ? starts[k + 1] - starts[k] : 0;
        at = ncell_warmth_in(&law->bands[law->count - 1], NCELL_DEGREES, starts[k]);
        if (m->latent_heat > 0 && starts[k] == m->solidus && m->solidus == m->liquidus) {
            law->bands[law->count] = band_from(r, at, 0, starts[k]);
            law->bands[law->count++].ease = 0;
            at.as[NCELL_LEVEL] += m->latent_heat / law->specific_heat;
        }
        law->bands[law->count++] = band_from(r, at, span, starts[k]);
    }
}

// Makes all three measures equal at the starting temperature, where precision matters most.
static void anchor(ncell_law *law, const nearcell_material *material, double start) {
    const ncell_warmth found = ncell_warmth_of(law, NCELL_DEGREES, start, &(int){});
    for (ncell_band *s = law->bands; s < law->bands + law->count; s++) {
        s->start.as[NCELL_LEVEL] += start - found.as[NCELL_LEVEL];
        s->start.as[NCELL_POTENTIAL] += start - found.as[NCELL_POTENTIAL];
    }
    for (const ncell_band *s = law->bands + 1;
         material->latent_heat > 0 && s < law->bands + law->count; s++) {
        const double temperature = s->start.as[NCELL_DEGREES];
        if (temperature == material->solidus && isinf(law->solidus.as[NCELL_LEVEL])) {
            law->solidus = s->start;
        }
        law->liquidus = temperature == material->liquidus ? s->start : law->liquidus;
    }
}

static nearcell_status check_melting(const nearcell_material *m, ncell_quantity kind,
                                     const ncell_title *title, nearcell_error *error) {
    if (ncell_objection(NCELL_NOT_NEGATIVE, m->latent_heat)) {
        return NCELL_REFUSE(error, *title, ": latent_heat is %g; it must be 0 or more",
                            m->latent_heat);
    }
    const bool sound = !ncell_objection(kind, m->solidus) && !ncell_objection(kind, m->liquidus) &&
                       m->solidus <= m->liquidus;
    return sound || m->latent_heat == 0
               ? NEARCELL_OK
               : NCELL_REFUSE(error, *title,
                              " melts from %g to %g; the liquidus must be at least the solidus, "
                              "and that at least absolute zero",
                              m->solidus, m->liquidus);
}

static nearcell_status cook(recipe *r, double absolute_zero, double start, nearcell_error *error) {
    const nearcell_material *m = r->material;
    ncell_law *law = r->law;
    const nearcell_curve *given[PROPERTIES] = {&m->specific_heat_curve, &m->conductivity_curve};
    const double constants[PROPERTIES] = {m->specific_heat, m->conductivity};
    for (int k = 0; k < PROPERTIES; k++) {
        const ncell_curve *curve = &r->curves[k];
        NCELL_TRY(ncell_make_curve(
            (ncell_curve_source){given[k], constants[k], names[k], start, absolute_zero},
            &r->curves[k], &law->title, error));
        law->low_cause = curve->low > law->low ? names[k] : law->low_cause;
        law->high_cause = curve->high < law->high ? names[k] : law->high_cause;
        law->low = ncell_most(curve->low, law->low);
        law->high = ncell_least(curve->high, law->high);
    }
    law->specific_heat = ncell_curve_at(&r->curves[SPECIFIC_HEAT], start, nullptr);
    law->conductivity = ncell_curve_at(&r->curves[CONDUCTIVITY], start, nullptr);
    const size_t most = (size_t)r->curves[0].count + (size_t)r->curves[1].count + 4;
    double *starts = malloc(most * sizeof *starts);
    law->bands = calloc(most, sizeof *law->bands);
    const bool room = starts && law->bands;
    if (room) {
        lay_bands(r, starts, list_starts(r, starts));
        anchor(law, m, start);
    }
    free(starts);
    return !room                    ? NEARCELL_OUT_OF_MEMORY
           : law->count > FEW_BANDS ? index_bands(law, start)
                                    : NEARCELL_OK;
}

nearcell_status ncell_make_law(const nearcell_heat_model *model, int material, double start,
                               ncell_law *law, nearcell_error *error) {
    const ncell_warmth never = {{INFINITY, INFINITY, INFINITY}};
    recipe r = {.material = &model->materials[material], .law = law};
    *law = (ncell_law){.conducts_alike = !ncell_has_curve(&r.material->conductivity_curve),
                       .solidus = never,
                       .liquidus = never,
                       .low = -INFINITY,
                       .high = INFINITY,
                       .title = ncell_title_of(r.material->label, "material", material)};
    NCELL_TRY(check_melting(r.material, ncell_temperature_kind(model), &law->title, error));
    const nearcell_status status = cook(&r, model->kelvin ? 0 : -NCELL_ZERO_CELSIUS, start, error);
    free(r.curves[SPECIFIC_HEAT].knots);
    free(r.curves[CONDUCTIVITY].knots);
    return status;
}

double ncell_liquid_fraction(const ncell_law *law, double level, double temperature) {
    const bool pure = law->solidus.as[NCELL_DEGREES] == law->liquidus.as[NCELL_DEGREES];
    const double value = pure ? level : temperature;
    const double low = law->solidus.as[pure ? NCELL_LEVEL : NCELL_DEGREES];
    const double high = law->liquidus.as[pure ? NCELL_LEVEL : NCELL_DEGREES];
    return value <= low ? 0 : value >= high ? 1 : (value - low) / (high - low);
}
