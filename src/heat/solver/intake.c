// Applies the laws of boundaries and sources to their ports.
#include "heat/solver/intake.h"

double ncell_intake(const ncell_exchange *exchange, int32_t port, double temperature) {
    return ncell_intake_of(exchange, port, temperature, &(int){});
}

double ncell_surface_temperature(const ncell_exchange *exchange, int32_t port, double temperature) {
    return temperature + ncell_skin_of(exchange, port, temperature, &(int){}).rise;
}

double ncell_port_slope(const ncell_exchange *exchange, int32_t port, double temperature) {
    const ncell_field *fields = exchange->fields;
    const ncell_law *law = ncell_law_of(exchange, port);
    const double at = ncell_surface_temperature(exchange, port, temperature);
    // At absolute zero, radiation would seem to hold nothing.
    const double kelvin = ncell_most(at + exchange->to_kelvin, 1e-2);
    const double strength =
        NCELL_STEFAN_BOLTZMANN * ncell_field_at(&fields[NCELL_EMISSIVITY], port);
    const double film = exchange->fixed ? INFINITY
                                        : ncell_field_at(&fields[NCELL_COEFFICIENT], port) +
                                              4 * strength * kelvin * kelvin * kelvin;
    const double conduction = law ? ncell_mean_conduction(law, at, at, &(int){}) : 1;
    return exchange->measure[port] / (exchange->resistance[port] + conduction / film);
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
    constexpr int BATCH = 256;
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
            watts[k] = exchange->measure[first + k] *
                       ncell_intake_of(exchange, first + k, temperatures[exchange->slot[first + k]],
                                       &hint);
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
    // However strong a surface's law grows, the solid beneath it limits the port.
    const bool bounded = !exchange->fixed && !exchange->radiates && coefficient->value.ignores_time;
    for (int32_t k = 0; exchange->resistance && k < exchange->count; k++) {
        const double film = bounded ? 1 / ncell_field_at(coefficient, k) : 0;
        totals[exchange->slot[k]] +=
            scale * exchange->measure[k] / (film + exchange->resistance[k]);
    }
}
