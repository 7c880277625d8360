// Reads probes.
#include "heat/probe.h"

double ncell_probe_reading(const ncell_probe *probe, const ncell_exchange *exchanges,
                           const double *temperatures, double time) {
    if (probe->fixed >= 0) {
        return ncell_evaluate(&exchanges[probe->fixed].fields[NCELL_AMBIENT].value, probe->world,
                              time);
    }
    double sum = 0;
    double low = INFINITY;
    double high = -INFINITY;
    for (const ncell_tap *tap = probe->taps; tap < probe->taps + probe->count; tap++) {
        double temperature = temperatures[tap->slot];
        temperature += tap->share * (temperatures[tap->other] - temperature);
        if (tap->boundary >= 0) {
            temperature =
                ncell_surface_temperature(&exchanges[tap->boundary], tap->contact, temperature);
        }
        sum += tap->weight * temperature;
        low = tap->brackets ? ncell_least(low, temperature) : low;
        high = tap->brackets ? ncell_most(high, temperature) : high;
    }
    // A quadratic would overshoot at a sharp front.
    return low <= high ? ncell_most(ncell_least(sum, high), low) : sum;
}
