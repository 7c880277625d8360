// Sums over the ranks of a team, and how they agree that something has failed. A NULL team is one
// rank. Inline, because the I/O library cannot see the core's hidden symbols.
//
// Every step that the ranks take together begins with ncell_meet. A rank that fails by itself just
// returns, up to the ncell_agree that ends the call, and the others find it there when they next
// meet. So the rest of the code needs no care about which rank can fail, and none is left waiting.
#ifndef NCELL_BASE_TEAM_H
#define NCELL_BASE_TEAM_H

#include "base/status.h"
#include "base/util.h"
#include "nearcell/team.h"

#include <math.h>

static inline int ncell_rank(const nearcell_team *team) { return team ? team->rank : 0; }
static inline int ncell_ranks(const nearcell_team *team) { return team ? team->size : 1; }

// These three do not meet first. They are for stretches in which no rank can fail by itself.

static inline void ncell_sum_over(const nearcell_team *team, double *values, int count) {
    if (team && count) {
        team->reduce(team->context, values, count, false);
    }
}

// NaN counts as infinite, as the ranks might not agree on a maximum with it.
static inline void ncell_most_over(const nearcell_team *team, double *values, int count) {
    for (int k = 0; team && k < count; k++) {
        values[k] = isnan(values[k]) ? INFINITY : values[k];
    }
    if (team && count) {
        team->reduce(team->context, values, count, true);
    }
}

static inline void ncell_range_over(const nearcell_team *team, double *low, double *high) {
    double ends[2] = {-*low, *high};
    ncell_most_over(team, ends, 2);
    *low = -ends[0];
    *high = ends[1];
}

// How far within the calls a rank is.
typedef enum ncell_depth {
    NCELL_IN_PROGRAM,
    NCELL_IN_RUN,
    NCELL_IN_SOLVER,
    NCELL_IN_STEP
} ncell_depth;

static inline nearcell_status ncell_spread_failure(const nearcell_team *team, int culprit,
                                                   nearcell_status status, nearcell_error *error) {
    constexpr int LENGTH = sizeof error->message;
    double news[LENGTH + 1] = {};
    if (team->rank == culprit) {
        news[LENGTH] = status;
        for (int k = 0; error && k < LENGTH - 1 && error->message[k]; k++) {
            news[k] = (unsigned char)error->message[k];
        }
    }
    ncell_sum_over(team, news, LENGTH + 1);
    for (int k = 0; error && k < LENGTH; k++) {
        error->message[k] = (char)(unsigned char)news[k];
    }
    return (nearcell_status)news[LENGTH];
}

// Gives all ranks the status and message of the lowest that failed. It returns once no rank is
// deeper, so those that were have come back up.
static inline nearcell_status ncell_agree_at(const nearcell_team *team, ncell_depth depth,
                                             nearcell_status status, nearcell_error *error) {
    for (bool waiting = team; waiting;) {
        double most[2] = {(double)depth, status == NEARCELL_OK ? 0.0 : team->size - team->rank};
        ncell_most_over(team, most, 2);
        const nearcell_status first =
            most[1] > 0 ? ncell_spread_failure(team, team->size - (int)most[1], status, error)
                        : NEARCELL_OK;
        status = first != NEARCELL_OK ? first : status;
        waiting = most[0] > (double)depth;
    }
    return status;
}

static inline nearcell_status ncell_meet(const nearcell_team *team, nearcell_error *error) {
    return ncell_agree_at(team, NCELL_IN_STEP, NEARCELL_OK, error);
}

static inline nearcell_status ncell_meet_and_sum(const nearcell_team *team, double *values,
                                                 int count, nearcell_error *error) {
    NCELL_TRY(ncell_meet(team, error));
    ncell_sum_over(team, values, count);
    return NEARCELL_OK;
}

static inline nearcell_status ncell_meet_and_most(const nearcell_team *team, double *values,
                                                  int count, nearcell_error *error) {
    NCELL_TRY(ncell_meet(team, error));
    ncell_most_over(team, values, count);
    return NEARCELL_OK;
}

// A number that must be the same on all ranks, and its name in a message.
typedef struct ncell_trait {
    const char *name;
    double value;
} ncell_trait;

// `whole` is what the traits belong to, such as "model".
static inline nearcell_status ncell_refuse_unlike(const char *whole, const char *part,
                                                  nearcell_error *error) {
    return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                      "the ranks must all have the same %s, but differ in its %s", whole, part);
}

// Ranks that differ would wait for each other at different places, or solve a blend. A NaN is left
// to the caller's own checks, which can say more about it.
static inline nearcell_status ncell_check_traits(const nearcell_team *team, const char *whole,
                                                 const ncell_trait *traits, int count,
                                                 nearcell_error *error) {
    NCELL_TRY(ncell_meet(team, error));
    for (int k = 0; k < count; k++) {
        double low = traits[k].value;
        double high = traits[k].value;
        ncell_range_over(team, &low, &high);
        if (low < high && low > -HUGE_VAL) {
            return ncell_refuse_unlike(whole, traits[k].name, error);
        }
    }
    return NEARCELL_OK;
}

#endif
