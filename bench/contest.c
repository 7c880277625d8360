// Timing: the contest, and nearcell's entry in it.
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

constexpr int ROUNDS = 3;
constexpr int MOST_REPEATS = 301;
constexpr int FEWEST_REPEATS = 3;

static int64_t search_once(const contestant *who, nearcell_search *search,
                           const nearcell_points *points, nearcell_csr *csr) {
    nearcell_error error;
    nearcell_list list = {};
    if (who->count_only) {
        require(!nearcell_search_count(search, points, &who->options, nullptr, &list.entry_count,
                                       &error),
                error.message);
        return list.entry_count;
    }
    require(!nearcell_search_list(search, points, &who->options, &list, &error), error.message);
    if (who->to_csr) {
        if (!csr->offsets) {
            csr->offsets = allocate((size_t)(points->count + 1) * sizeof *csr->offsets);
            csr->indices = allocate((size_t)list.entry_count * sizeof *csr->indices);
        }
        require(!nearcell_list_to_csr(&list, csr, who->options.threads, &error), error.message);
    }
    return list.entry_count;
}

int64_t time_nearcell(const contestant *who, int repeats, double *seconds) {
    const cloud c = who->preferred_order ? sorted_cloud(who->points) : *who->points;
    nearcell_points points = nearcell_points_float(c.xyz, c.count, 3);
    contestant self = *who;
    self.options.labels.radii = c.radii;
    double *wide = nullptr;
    if (who->in_double) {
        wide = allocate((size_t)c.count * 3 * sizeof *wide);
        for (int64_t k = 0; k < 3 * c.count; k++) {
            wide[k] = c.xyz[k];
        }
        points = nearcell_points_double(wide, c.count, 3);
    }
    nearcell_error error;
    nearcell_search *search = nullptr;
    nearcell_csr csr = {};
    int64_t entries = 0;
    for (int run = -1; run < repeats; run++) {
        if (who->first_call) {
            nearcell_search_destroy(search);
            search = nullptr;
        }
        const double start = seconds_now();
        require(search || !nearcell_search_create(&search, &error), error.message);
        entries = search_once(&self, search, &points, &csr);
        seconds[run < 0 ? 0 : run] = seconds_now() - start;
    }
    nearcell_search_destroy(search);
    free(csr.offsets);
    free(csr.indices);
    free(wide);
    if (who->preferred_order) {
        free(c.xyz);
    }
    return entries;
}

static int repeats_for(const contestant *who) {
    const int64_t repeats = (who->time == time_nanoflann ? 300000 : 5000000) / who->points->count;
    const int fewest = who->time == time_nanoflann ? 1 : FEWEST_REPEATS;
    return repeats < fewest ? fewest : repeats > MOST_REPEATS ? MOST_REPEATS : (int)repeats;
}

void hold_contest(contestant *field, int count) {
    double (*seconds)[ROUNDS * MOST_REPEATS] = allocate((size_t)count * sizeof *seconds);
    for (ptrdiff_t round = 0; round < ROUNDS; round++) {
        for (int k = 0; k < count; k++) {
            const int repeats = repeats_for(&field[k]);
            field[k].entries = field[k].time(&field[k], repeats, seconds[k] + round * repeats);
        }
    }
    for (int k = 0; k < count; k++) {
        const size_t runs = (size_t)ROUNDS * (size_t)repeats_for(&field[k]);
        field[k].median = median_of(seconds[k], runs);
    }
    free(seconds);
}
