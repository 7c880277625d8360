// Reads probes.
#include "heat/solver/solver.h"

// As conductivities change, so does the share of a link's drop that comes before its interface.
static double share_of(const nearcell_heat *heat, const ncell_tap *tap) {
    const ncell_bridge *bridge = ncell_find_bridge(&heat->bridges, tap->slot, tap->other);
    ncell_bridge_reader reader = {
        heat->laws, heat->particles.material, heat->now.as[NCELL_DEGREES], {0}};
    return bridge ? tap->share * ncell_bridge_conduction(&reader, bridge) /
                        ncell_end_conduction(&reader, bridge, 0)
                  : tap->share;
}

double ncell_probe_reading(const nearcell_heat *heat, const ncell_probe *probe) {
    const ncell_exchange *exchanges = heat->exchanges;
    const double *temperatures = heat->now.as[NCELL_DEGREES];
    if (probe->fixed >= 0) {
        return ncell_evaluate(&exchanges[probe->fixed].fields[NCELL_AMBIENT].value, probe->world,
                              heat->clock.time);
    }
    double sum = 0;
    double low = INFINITY;
    double high = -INFINITY;
    for (const ncell_tap *tap = probe->taps; tap < probe->taps + probe->count; tap++) {
        double temperature = temperatures[tap->slot];
        if (tap->share != 0) {
            temperature += share_of(heat, tap) * (temperatures[tap->other] - temperature);
        }
        if (tap->boundary >= 0) {
            temperature =
                ncell_surface_temperature(&exchanges[tap->boundary], tap->port, temperature);
        }
        sum += tap->weight * temperature;
        low = tap->brackets ? ncell_least(low, temperature) : low;
        high = tap->brackets ? ncell_most(high, temperature) : high;
    }
    ncell_sum_over(heat->team, &sum, 1);
    ncell_range_over(heat->team, &low, &high);
    // A quadratic would overshoot at a sharp front.
    return low <= high ? ncell_most(ncell_least(sum, high), low) : sum;
}
