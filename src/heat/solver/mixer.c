// Blends the last rounds of an iteration, by least squares.
#include "heat/solver/mixer.h"
#include "base/memory.h"
#include "base/util.h"

#include <math.h>
#include <stdlib.h>

nearcell_status ncell_open_mixer(ncell_mixer *mixer, const nearcell_team *team, int32_t count) {
    *mixer = (ncell_mixer){.team = team, .count = count};
    for (int k = 0; k < NCELL_MIXED; k++) {
        mixer->results[k] = ncell_allocate(count, sizeof(double));
        mixer->changes[k] = ncell_allocate(count, sizeof(double));
        if (!mixer->results[k] || !mixer->changes[k]) {
            return NEARCELL_OUT_OF_MEMORY;
        }
    }
    return NEARCELL_OK;
}

void ncell_free_mixer(ncell_mixer *mixer) {
    for (int k = 0; k < NCELL_MIXED; k++) {
        free(mixer->results[k]);
        free(mixer->changes[k]);
    }
}

// Solves normal equations, whose last column is the right side. A round that adds next to nothing
// to the later ones gets no weight.
static void solve(double sums[NCELL_MIXED][NCELL_MIXED], int size, double *weights) {
    double first[NCELL_MIXED];
    for (int i = 0; i < size; i++) {
        first[i] = sums[i][i];
    }
    for (int i = 0; i < size; i++) {
        sums[i][i] = sums[i][i] > 1e-8 * first[i] ? sums[i][i] : INFINITY;
        for (int j = i + 1; j < size; j++) {
            for (int k = j; k <= size; k++) {
                sums[j][k] -= sums[i][j] / sums[i][i] * sums[i][k];
            }
        }
    }
    for (int i = size - 1; i >= 0; i--) {
        weights[i] = sums[i][size];
        for (int j = i + 1; j < size; j++) {
            weights[i] -= sums[i][j] * weights[j];
        }
        weights[i] /= sums[i][i];
    }
}

void ncell_mix(ncell_mixer *mixer, const double *values, double *change) {
    const int size = (int)ncell_min(mixer->rounds, NCELL_MIXED - 1);
    double *results[NCELL_MIXED]; // from the latest back
    double *changes[NCELL_MIXED];
    for (int k = 0; k < NCELL_MIXED; k++) {
        results[k] = mixer->results[(mixer->rounds + NCELL_MIXED - k) % NCELL_MIXED];
        changes[k] = mixer->changes[(mixer->rounds + NCELL_MIXED - k) % NCELL_MIXED];
    }
    mixer->rounds++;
    double sums[NCELL_MIXED][NCELL_MIXED] = {};
    for (int32_t row = 0; row < mixer->count; row++) {
        results[0][row] = values[row] + change[row];
        changes[0][row] = change[row];
        double columns[NCELL_MIXED];
        for (int k = 0; k <= size; k++) {
            columns[k] = k < size ? changes[k][row] - changes[k + 1][row] : change[row];
        }
        for (int i = 0; i < size; i++) {
            for (int j = i; j <= size; j++) {
                sums[i][j] += columns[i] * columns[j];
            }
        }
    }
    ncell_sum_over(mixer->team, (double *)sums, NCELL_MIXED * NCELL_MIXED);
    double weights[NCELL_MIXED];
    solve(sums, size, weights);
    for (int k = 0; k < size; k++) {
        for (int32_t row = 0; row < mixer->count; row++) {
            change[row] -= weights[k] * (results[k][row] - results[k + 1][row]);
        }
    }
}
