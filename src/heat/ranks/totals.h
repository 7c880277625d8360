// Sums that do not depend on the order of their terms, or so on the ranks, but by a rare last bit.
#ifndef NCELL_HEAT_RANKS_TOTALS_H
#define NCELL_HEAT_RANKS_TOTALS_H

#include "base/team.h"

// A sum, and its own rounding error.
static inline void ncell_add(double sum[2], double term) {
    const double total = sum[0] + term;
    const double taken = total - sum[0];
    sum[1] += (sum[0] - (total - taken)) + (term - taken);
    sum[0] = total;
}

// Makes such a sum that of all ranks, and returns it. It does not meet.
static inline double ncell_total(const nearcell_team *team, double sum[2]) {
    constexpr int RANKS = 256;
    double all[2] = {};
    for (int first = 0; first < ncell_ranks(team); first += RANKS) {
        const int count = 2 * (int)ncell_min(ncell_ranks(team) - first, RANKS);
        double parts[2 * RANKS] = {};
        for (int k = 0; k < count; k++) {
            parts[k] = first + k / 2 == ncell_rank(team) ? sum[k % 2] : 0;
        }
        ncell_sum_over(team, parts, count);
        for (int k = 0; k < count; k++) {
            ncell_add(all, parts[k]);
        }
    }
    sum[0] = all[0];
    sum[1] = all[1];
    return all[0] + all[1];
}

typedef struct ncell_mean {
    double sum[2], count;
} ncell_mean;

static inline void ncell_count_in(ncell_mean *mean, double term) {
    ncell_add(mean->sum, term);
    mean->count++;
}

// Over all ranks, and exact where all terms are equal. NaN if there are none.
static inline double ncell_mean_of(const nearcell_team *team, ncell_mean mean) {
    ncell_sum_over(team, &mean.count, 1);
    const double rough = ncell_total(team, mean.sum) / mean.count;
    return rough + (fma(-rough, mean.count, mean.sum[0]) + mean.sum[1]) / mean.count;
}

#endif
