// The laws of boundaries. A surface's temperature is eliminated: its law is in series with the
// solid beneath it.
#include "base/util.h"
#include "heat/exchange.h"

#define STEFAN_BOLTZMANN 5.670374419e-8

typedef struct surface {
    double intake, rise; // W/m^2, and its temperature over the particle's
} surface;

// What a surface would take in at its particle's temperature, but for what it radiates.
static inline double supply_of(const ncell_exchange *exchange, int32_t contact,
                               double temperature) {
    const ncell_field *fields = exchange->fields;
    const double coefficient = ncell_field_at(&fields[NCELL_COEFFICIENT], contact);
    const double convected =
        fields[NCELL_GAIN].courses && coefficient > 0
            ? ncell_field_at(&fields[NCELL_GAIN], contact) - coefficient * temperature
            : coefficient * (ncell_field_at(&fields[NCELL_AMBIENT], contact) - temperature);
    return ncell_field_at(&fields[NCELL_FLUX], contact) + convected +
           (exchange->light ? exchange->light[contact] : 0);
}

// NULL if its conductivity is constant.
static inline const ncell_law *law_of(const ncell_exchange *exchange, int32_t contact) {
    const ncell_law *law =
        exchange->laws ? &exchange->laws[exchange->material[exchange->slot[contact]]] : NULL;
    return law && !law->conducts_alike ? law : NULL;
}

// Newton's method, or bisection where that leaves the bounds, as it may at a jump in conductivity.
static surface solve_surface(const ncell_exchange *exchange, int32_t contact, double temperature,
                             int *hint) {
    const ncell_field *fields = exchange->fields;
    const ncell_law *law = law_of(exchange, contact);
    const double conductance = 1 / exchange->resistance[contact];
    const double coefficient = ncell_field_at(&fields[NCELL_COEFFICIENT], contact);
    const double strength = STEFAN_BOLTZMANN * ncell_field_at(&fields[NCELL_EMISSIVITY], contact);
    const double received =
        fields[NCELL_GLOW].courses
            ? STEFAN_BOLTZMANN * ncell_field_at(&fields[NCELL_GLOW], contact)
            : strength * ncell_fourth_power(ncell_field_at(&fields[NCELL_SURROUNDINGS], contact) +
                                            exchange->to_kelvin);
    const double supply = supply_of(exchange, contact, temperature);
    double bounds[2] = {-INFINITY, INFINITY};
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
            return (surface){conducted + slope * change, rise + change};
        }
        bounds[change < 0] = rise;
        rise += change;
        rise = rise > bounds[0] && rise < bounds[1] ? rise : (bounds[0] + bounds[1]) / 2;
    }
}

static inline surface surface_of(const ncell_exchange *exchange, int32_t contact,
                                 double temperature, int *hint) {
    const ncell_law *law = law_of(exchange, contact);
    const double resistance = exchange->resistance[contact];
    if (exchange->fixed) {
        const double held = ncell_field_at(&exchange->fields[NCELL_AMBIENT], contact);
        const double rise = held - temperature;
        return (surface){rise / resistance *
                             (law ? ncell_mean_conduction(law, temperature, held, hint) : 1),
                         rise};
    }
    if (law || exchange->radiates) {
        return solve_surface(exchange, contact, temperature, hint);
    }
    const double intake =
        supply_of(exchange, contact, temperature) /
        (1 + ncell_field_at(&exchange->fields[NCELL_COEFFICIENT], contact) * resistance);
    return (surface){intake, intake * resistance};
}

static inline double intake_of(const ncell_exchange *exchange, int32_t contact, double temperature,
                               int *hint) {
    const bool has_film = exchange->fixed || exchange->radiates ||
                          ncell_field_at(&exchange->fields[NCELL_COEFFICIENT], contact) > 0;
    return has_film ? surface_of(exchange, contact, temperature, hint).intake
                    : supply_of(exchange, contact, temperature);
}

double ncell_intake(const ncell_exchange *exchange, int32_t contact, double temperature) {
    return intake_of(exchange, contact, temperature, &(int){0});
}

double ncell_surface_temperature(const ncell_exchange *exchange, int32_t contact,
                                 double temperature) {
    return temperature + surface_of(exchange, contact, temperature, &(int){0}).rise;
}

double ncell_contact_slope(const ncell_exchange *exchange, int32_t contact, double temperature) {
    const ncell_field *fields = exchange->fields;
    const ncell_law *law = law_of(exchange, contact);
    const double at = ncell_surface_temperature(exchange, contact, temperature);
    // At absolute zero, radiation would seem to hold nothing.
    const double kelvin = ncell_most(at + exchange->to_kelvin, 1e-2);
    const double strength = STEFAN_BOLTZMANN * ncell_field_at(&fields[NCELL_EMISSIVITY], contact);
    const double film = exchange->fixed ? INFINITY
                                        : ncell_field_at(&fields[NCELL_COEFFICIENT], contact) +
                                              4 * strength * kelvin * kelvin * kelvin;
    const double conduction = law ? ncell_mean_conduction(law, at, at, &(int){0}) : 1;
    return exchange->measure[contact] / (exchange->resistance[contact] + conduction / film);
}

// With no law of its own, a surface passes on just the light, and most of it has none.
static void light_chunk(const ncell_exchange *exchange, int32_t chunk, double scale, double *flow) {
    for (int32_t k = exchange->chunk_start[chunk]; k < exchange->chunk_start[chunk + 1]; k++) {
        if (exchange->light[k] != 0) {
            flow[exchange->slot[k] % NCELL_CHUNK] +=
                exchange->measure[k] * exchange->light[k] * scale;
        }
    }
}

void ncell_exchange_chunk(const ncell_exchange *exchange, int32_t chunk, const double *temperatures,
                          double scale, double *flow) {
    enum { BATCH = 256 };
    if (exchange->implicit) {
        light_chunk(exchange, chunk, scale, flow);
        return;
    }
    const int32_t end = exchange->chunk_start[chunk + 1];
    double sum = 0;
    int hint = 0;
    for (int32_t first = exchange->chunk_start[chunk], count = 0; first < end; first += count) {
        double watts[BATCH];
        count = (int32_t)ncell_min(end - first, BATCH);
        for (int32_t k = 0; k < count; k++) {
            watts[k] =
                exchange->measure[first + k] *
                intake_of(exchange, first + k, temperatures[exchange->slot[first + k]], &hint);
            sum += watts[k];
        }
        for (int32_t k = first; exchange->light && k < first + count; k++) {
            sum -= exchange->measure[k] * exchange->light[k];
        }
        for (int32_t k = 0; k < count; k++) {
            flow[exchange->slot[first + k] % NCELL_CHUNK] += watts[k] * scale;
        }
    }
    if (exchange->chunk_start[chunk] < end) {
        exchange->chunk_watts[chunk] = sum;
    }
}

void ncell_add_conductances(const ncell_exchange *exchange, double scale, double *totals) {
    const ncell_field *coefficient = &exchange->fields[NCELL_COEFFICIENT];
    // However strong a surface's law grows, the solid beneath it limits the contact.
    const bool bounded = !exchange->fixed && !exchange->radiates && coefficient->value.ignores_time;
    for (int32_t k = 0; exchange->resistance && k < exchange->count; k++) {
        const double film = bounded ? 1 / ncell_field_at(coefficient, k) : 0;
        totals[exchange->slot[k]] +=
            scale * exchange->measure[k] / (film + exchange->resistance[k]);
    }
}
