// What a physical quantity may be. Inline, because the readers of files apply the same rules.
#ifndef NCELL_HEAT_SCENE_QUANTITY_H
#define NCELL_HEAT_SCENE_QUANTITY_H

#include "nearcell/heat.h"

#include <math.h>

#define NCELL_ZERO_CELSIUS 273.15

typedef enum ncell_quantity {
    NCELL_FINITE,
    NCELL_POSITIVE,
    NCELL_NOT_NEGATIVE,
    NCELL_FRACTION,
    NCELL_SMOOTHING,
    NCELL_CELSIUS,
    NCELL_KELVIN
} ncell_quantity;

// NULL if the value is allowed, and otherwise what it must be.
static inline const char *ncell_objection(ncell_quantity kind, double value) {
    if (!isfinite(value)) {
        return "finite";
    }
    switch (kind) {
    case NCELL_POSITIVE:
        return value > 0 ? nullptr : "positive";
    case NCELL_NOT_NEGATIVE:
        return value >= 0 ? nullptr : "0 or more";
    case NCELL_FRACTION:
        return value >= 0 && value <= 1 ? nullptr : "from 0 to 1";
    case NCELL_SMOOTHING:
        return value >= 0.8 && value <= 3 ? nullptr : "from 0.8 to 3";
    case NCELL_CELSIUS:
        return value >= -NCELL_ZERO_CELSIUS ? nullptr : "at least absolute zero, -273.15 C";
    case NCELL_KELVIN:
        return value >= 0 ? nullptr : "at least absolute zero, 0 K";
    default:
        return nullptr;
    }
}

static inline ncell_quantity ncell_temperature_kind(const nearcell_heat_model *model) {
    return model->kelvin ? NCELL_KELVIN : NCELL_CELSIUS;
}

#endif
