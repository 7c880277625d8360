// Checks the options, and turns them into a question and a rule.
#include "base/parallel.h"
#include "base/status.h"
#include "search/handle.h"

nearcell_status ncell_check_options(const nearcell_options *options, nearcell_error *error) {
    if (!options) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "options is NULL");
    }
    if ((unsigned)options->sort > NEARCELL_SORT_DISTANCE) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "options.sort is %d; use NEARCELL_SORT_NONE, _INDEX or _DISTANCE",
                          (int)options->sort);
    }
    if ((unsigned)options->shifts > NEARCELL_SHIFTS_IF_NEEDED ||
        (unsigned)options->rule > NEARCELL_RULE_SUM || options->nearest < 0) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "options.shifts, rule or nearest is out of range");
    }
    return ncell_check_threads(options->threads, error);
}

static nearcell_status check_cutoffs(nearcell_search *search, nearcell_precision precision,
                                     nearcell_error *error) {
    const nearcell_options *o = &search->options;
    const int64_t count = o->type_count;
    if (count < 1 || count > NCELL_MOST_TYPES) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "there are %d types; there must be 1 to %d",
                          o->type_count, NCELL_MOST_TYPES);
    }
    double *cutoffs = ncell_reserve(&search->cutoffs, count * count, sizeof *cutoffs);
    NCELL_TRY(ncell_explain(cutoffs ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY, 0, error));
    for (int64_t k = 0; k < count * count; k++) {
        cutoffs[k] = ncell_rounded(o->cutoffs[k], precision) + 0.0;
        const bool mirrored = o->cutoffs[k] == o->cutoffs[k % count * count + k / count];
        if (!(cutoffs[k] >= 0 && cutoffs[k] < INFINITY) || (o->half && !mirrored)) {
            return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                              "the cutoff of types %lld and %lld is %g; it must be finite, 0 or "
                              "more, and for a half list, the same both ways",
                              (long long)(k / count), (long long)(k % count), o->cutoffs[k]);
        }
    }
    search->question.cutoffs = cutoffs;
    return NEARCELL_OK;
}

const char *ncell_conflict_in(const nearcell_options *o) {
    const bool two_sets = o->targets || o->index;
    const nearcell_labels *theirs = o->targets ? &o->target_labels : &o->labels;
    const bool their_radii = o->index ? o->index->tree.radii != nullptr : theirs->radii != nullptr;
    const bool their_types = o->index ? o->index->tree.types != nullptr : theirs->types != nullptr;
    const bool their_batch = o->index ? o->index->systems.count > 1 : theirs->batch != nullptr;
    if (o->index && (o->targets || o->boxes)) {
        return "an index has its own points and boxes";
    }
    if (o->index && o->cutoffs && o->type_count < o->index->type_count) {
        return "the index has more types than the cutoffs have";
    }
    if (o->nearest && (o->half || o->exclude_coincident || o->labels.radii || o->labels.types)) {
        return "the nearest cannot be combined with a half list, exclude_coincident, radii or "
               "types";
    }
    if (o->half && (two_sets || (o->labels.radii && o->rule == NEARCELL_RULE_QUERY))) {
        return "a half list needs one set of points and a symmetric rule, such as max or sum";
    }
    if (!o->cutoffs != !o->labels.types ||
        (o->cutoffs && (!their_types || o->labels.radii || their_radii))) {
        return "cutoffs and types go together, on both sets of points, and not with radii";
    }
    if (o->rule != NEARCELL_RULE_QUERY && (!o->labels.radii || !their_radii)) {
        return "the rules max and sum need a radius for every point, of both sets";
    }
    if (their_batch != (o->labels.batch != nullptr) && !(o->index && o->labels.batch)) {
        return "a batch must give the system of every point, of both sets";
    }
    return nullptr;
}

nearcell_status ncell_pose_question(nearcell_search *search, const nearcell_points *points,
                                    nearcell_error *error) {
    const nearcell_options *o = &search->options;
    // The labels of no points may well be NULL.
    const bool empty = !points->count || (o->targets && !o->targets->count);
    if (!empty && ncell_conflict_in(o)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "%s", ncell_conflict_in(o));
    }
    ncell_question *q = &search->question;
    *q = (ncell_question){.reach = o->cutoffs || o->rule == NEARCELL_RULE_MAX ? NCELL_LARGER_REACH
                                   : o->rule == NEARCELL_RULE_SUM             ? NCELL_SUM_REACH
                                                                              : NCELL_OWN_REACH,
                          .type_count = o->type_count,
                          .nearest = o->nearest,
                          .strict = o->strict};
    if (!o->labels.radii && !o->cutoffs && (points->count || o->radius != 0)) {
        q->radius = o->radius;
        NCELL_TRY(o->nearest && o->radius == INFINITY
                      ? NEARCELL_OK
                      : ncell_round_radius(&q->radius, points->precision, error));
    }
    search->rule =
        ncell_make_rule(points, q->radius > 0 && q->radius < INFINITY ? q->radius : 1, o);
    search->rule.priorities = o->half ? search->roles.priorities : nullptr;
    return o->cutoffs ? check_cutoffs(search, points->precision, error) : NEARCELL_OK;
}
