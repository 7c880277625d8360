// The laws of boundaries. A surface's temperature is eliminated: its law is in series with the
// solid beneath it.
#ifndef NCELL_HEAT_SOLVER_INTAKE_H
#define NCELL_HEAT_SOLVER_INTAKE_H

#include "heat/solver/exchange.h"

#define NCELL_STEFAN_BOLTZMANN 5.670374419e-8

typedef struct ncell_skin {
    double intake, rise; // W/m^2, and its temperature over the particle's
} ncell_skin;

// What a surface would take in at its particle's temperature, but for what it radiates.
NCELL_SHARED double ncell_supply_of(const ncell_exchange *exchange, int32_t port,
                                    double temperature) {
    const ncell_field *fields = exchange->fields;
    const double coefficient = ncell_field_at(&fields[NCELL_COEFFICIENT], port);
    const double convected =
        fields[NCELL_GAIN].courses && coefficient > 0
            ? ncell_field_at(&fields[NCELL_GAIN], port) - coefficient * temperature
            : coefficient * (ncell_field_at(&fields[NCELL_AMBIENT], port) - temperature);
    return ncell_field_at(&fields[NCELL_FLUX], port) + convected +
           (exchange->light ? exchange->light[port] : 0);
}

// NULL if its conductivity is constant.
NCELL_SHARED const ncell_law *ncell_law_of(const ncell_exchange *exchange, int32_t port) {
    const ncell_law *law =
        exchange->laws ? &exchange->laws[exchange->material[exchange->slot[port]]] : nullptr;
    return law && !law->conducts_alike ? law : nullptr;
}

// Newton's method, or bisection where that leaves the bounds, as it may at a jump in conductivity.
NCELL_SHARED ncell_skin ncell_solve_skin(const ncell_exchange *exchange, int32_t port,
                                         double temperature, int *hint) {
    const ncell_field *fields = exchange->fields;
    const ncell_law *law = ncell_law_of(exchange, port);
    const double conductance = 1 / exchange->resistance[port];
    const double coefficient = ncell_field_at(&fields[NCELL_COEFFICIENT], port);
    const double strength =
        NCELL_STEFAN_BOLTZMANN * ncell_field_at(&fields[NCELL_EMISSIVITY], port);
    const double received =
        fields[NCELL_GLOW].courses
            ? NCELL_STEFAN_BOLTZMANN * ncell_field_at(&fields[NCELL_GLOW], port)
            : strength * ncell_fourth_power(ncell_field_at(&fields[NCELL_SURROUNDINGS], port) +
                                            exchange->to_kelvin);
    const double supply = ncell_supply_of(exchange, port, temperature);
    double bounds[2] = {-HUGE_VAL, HUGE_VAL};
    double rise = 0;
    for (int turn = 0;; turn++) {
        const double at = temperature + rise;
        const double kelvin = ncell_most(at + exchange->to_kelvin, 0);
        const double mean = law && turn ? ncell_mean_conduction(law, temperature, at, hint) : 1;
        const double slope = conductance * (law ? ncell_mean_conduction(law, at, at, hint) : 1);
        const double conducted = conductance * mean * rise;
        const double excess = supply - coefficient * rise +
                              (received - strength * ncell_fourth_power(kelvin)) - conducted;
        const double change =
            excess / (slope + coefficient + 4 * strength * kelvin * kelvin * kelvin);
        if (!(fabs(change) > 1e-8 * kelvin + 1e-12 * fabs(rise)) ||
            turn == 400) { // the next would be below rounding
            return (ncell_skin){conducted + slope * change, rise + change};
        }
        bounds[change < 0] = rise;
        rise += change;
        rise = rise > bounds[0] && rise < bounds[1] ? rise : (bounds[0] + bounds[1]) / 2;
    }
}

NCELL_SHARED ncell_skin ncell_skin_of(const ncell_exchange *exchange, int32_t port,
                                      double temperature, int *hint) {
    const ncell_law *law = ncell_law_of(exchange, port);
    const double resistance = exchange->resistance[port];
    if (exchange->fixed) {
        const double held = ncell_field_at(&exchange->fields[NCELL_AMBIENT], port);
        const double rise = held - temperature;
        return (ncell_skin){rise / resistance *
                                (law ? ncell_mean_conduction(law, temperature, held, hint) : 1),
                            rise};
    }
    if (law || exchange->radiates) {
        return ncell_solve_skin(exchange, port, temperature, hint);
    }
    const double intake =
        ncell_supply_of(exchange, port, temperature) /
        (1 + ncell_field_at(&exchange->fields[NCELL_COEFFICIENT], port) * resistance);
    return (ncell_skin){intake, intake * resistance};
}

NCELL_SHARED double ncell_intake_of(const ncell_exchange *exchange, int32_t port,
                                    double temperature, int *hint) {
    const bool has_film = exchange->fixed || exchange->radiates ||
                          ncell_field_at(&exchange->fields[NCELL_COEFFICIENT], port) > 0;
    return has_film ? ncell_skin_of(exchange, port, temperature, hint).intake
                    : ncell_supply_of(exchange, port, temperature);
}

#endif
