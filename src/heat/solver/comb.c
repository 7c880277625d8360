// Recognises the runs whose terms make a comb.
#include "heat/solver/matrix.h"

#include <string.h>

// The tooth that starts at term `*next`, if the terms there make one. The row itself has no term,
// but counts as the middle of its own line.
static bool take_tooth(const ncell_level_term *terms, int32_t count, int32_t *next,
                       ncell_tooth *tooth, int *reach) {
    float line[2 * NCELL_COMB_REACH + 2];
    const int32_t first = terms[*next].offset;
    int length = 0;
    for (; length < 2 * NCELL_COMB_REACH + 2; length++) {
        const bool present = *next < count && terms[*next].offset - length == first;
        if (!present && first != -length) {
            break;
        }
        line[length] = present ? terms[(*next)++].weight[0] : 0;
    }
    *reach = length / 2;
    *tooth = (ncell_tooth){.offset = first + *reach};
    bool symmetric = length % 2;
    for (int d = 0; symmetric && d <= *reach; d++) {
        tooth->weight[d] = line[*reach + d];
        symmetric = line[*reach + d] == line[*reach - d];
    }
    return symmetric;
}

bool ncell_find_comb(const ncell_run *run, ncell_comb *comb) {
    const ncell_level_term *terms = run->terms;
    for (int32_t k = 0; k < run->term_count; k++) {
        for (int lane = 1; lane < NCELL_BLOCK_ROWS; lane++) {
            if (run->ragged || terms[k].weight[lane] != terms[k].weight[0]) {
                return false;
            }
        }
    }
    memset(comb, 0, sizeof *comb);
    int count = 0;
    for (int wanted = 0; wanted <= NCELL_COMB_REACH; wanted++) {
        for (int32_t next = 0; next < run->term_count;) {
            ncell_tooth tooth;
            int reach = 0;
            if (!take_tooth(terms, run->term_count, &next, &tooth, &reach) ||
                count == NCELL_MOST_TEETH) {
                return false;
            }
            if (reach == wanted) {
                for (int d = 0; d <= reach; d++) {
                    comb->total[d] += tooth.weight[d];
                }
                comb->teeth[count] = tooth;
                count += tooth.offset != 0;
            }
        }
        comb->end[wanted] = count;
    }
    const int64_t cached = 1024; // values this close behind a front are still in the first cache
    for (int32_t k = 0; k < run->term_count && comb->front_count < NCELL_MOST_TEETH; k++) {
        if (k + 1 == run->term_count || terms[k + 1].offset > terms[k].offset + cached) {
            comb->fronts[comb->front_count++] = terms[k].offset;
        }
    }
    return true;
}
