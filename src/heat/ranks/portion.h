// The points of a cloud that one rank takes in.
#ifndef NCELL_HEAT_RANKS_PORTION_H
#define NCELL_HEAT_RANKS_PORTION_H

#include "base/team.h"
#include "nearcell/heat.h"

typedef struct ncell_portion {
    int64_t first, end;
} ncell_portion;

static inline int64_t ncell_cloud_total(const nearcell_cloud *given) {
    return given->total ? given->total : given->points.count;
}

// Within the whole cloud.
static inline int64_t ncell_point_number(const nearcell_cloud *given, int64_t point) {
    return given->total ? given->first + point * (given->step ? given->step : 1) : point;
}

// All that it was given, or its share if every rank has the whole. `given` may be NULL.
static inline ncell_portion ncell_own_portion(const nearcell_heat_model *model,
                                              const nearcell_cloud *given) {
    const int64_t count = given ? given->points.count : 0;
    const nearcell_team *team = given && given->total ? nullptr : model->team;
    return (ncell_portion){count * ncell_rank(team) / ncell_ranks(team),
                           count * (ncell_rank(team) + 1) / ncell_ranks(team)};
}

#endif
