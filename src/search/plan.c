// Decides how a question is best answered, and builds the index for it.
#include "base/parallel.h"
#include "base/status.h"
#include "search/handle.h"

#include <stdlib.h>

constexpr int MOST_TYPES = 4096;

static nearcell_status build_index(nearcell_index *index, const ncell_set *set,
                                   const ncell_bounds *bounds, const nearcell_options *options,
                                   nearcell_error *error) {
    ncell_tree_request request = {set, bounds, &index->systems, false, options->threads};
    for (int32_t k = 0; k < index->systems.count; k++) {
        request.wrapped |= ncell_any_wraps(&index->systems.items[k].cell);
    }
    index->dim = set->points.dim;
    index->precision = set->points.precision;
    return ncell_explain(ncell_tree_build(&index->tree, &request), set->points.count, error);
}

void ncell_release_index(nearcell_index *index) {
    ncell_release(&index->systems.memory);
    ncell_tree_release(&index->tree);
}

// All but the tree.
static nearcell_status start_index(nearcell_index *index, const ncell_set *set,
                                   const nearcell_options *options, ncell_bounds *bounds,
                                   nearcell_error *error) {
    NCELL_TRY(ncell_check_points(&set->points, error));
    NCELL_TRY(ncell_make_systems(&index->systems, options, &set->points, error));
    NCELL_TRY(ncell_check_set(set, options, index->systems.count, "point", bounds, error));
    return ncell_anchor_cells(&index->systems, set, options->threads, error);
}

nearcell_status nearcell_index_create(const nearcell_points *points,
                                      const nearcell_options *options, nearcell_index **index,
                                      nearcell_error *error) {
    if (!points || !options || !index || (options->labels.radii && options->labels.types)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "an index needs points and options, with radii or types but not both");
    }
    *index = nullptr;
    NCELL_TRY(ncell_check_threads(options->threads, error));
    nearcell_index *made = calloc(1, sizeof *made);
    const ncell_set set = {*points, options->labels};
    ncell_bounds bounds;
    nearcell_options any_type = *options;
    any_type.type_count = MOST_TYPES;
    nearcell_status status = made ? start_index(made, &set, &any_type, &bounds, error)
                                  : ncell_explain(NEARCELL_OUT_OF_MEMORY, 0, error);
    status = status ? status : build_index(made, &set, &bounds, options, error);
    if (status != NEARCELL_OK) {
        nearcell_index_destroy(made);
        return status;
    }
    for (int64_t k = 0; set.labels.types && k < points->count; k++) {
        made->type_count = (int32_t)ncell_max(made->type_count, set.labels.types[k] + 1);
    }
    ncell_sorter_release(&made->tree.sorter);
    made->tree.sorter = (ncell_sorter){};
    *index = made;
    return NEARCELL_OK;
}

void nearcell_index_destroy(nearcell_index *index) {
    if (index) {
        ncell_release_index(index);
        free(index);
    }
}

static nearcell_status check_cutoffs(nearcell_search *search, nearcell_precision precision,
                                     nearcell_error *error) {
    const nearcell_options *o = &search->options;
    const int64_t count = o->type_count;
    if (count < 1 || count > MOST_TYPES) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "there are %d types; there must be 1 to %d",
                          o->type_count, MOST_TYPES);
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

static nearcell_status pose_question(nearcell_search *search, const nearcell_points *points,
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

// For columns, the blur of the images that have any point in reach.
static double blur_in_columns(const ncell_system *system, double radius,
                              nearcell_precision precision) {
    const double most =
        ncell_blur(&system->box, &system->cell, (const double[]){1, 1, 1}, precision);
    double images[3] = {};
    for (int a = 0; a < system->box.periods; a++) {
        images[a] = system->cell.filled[a] + 1.001 * (radius + most) * system->box.thinness[a] >= 1;
    }
    return ncell_blur(&system->box, &system->cell, images, precision);
}

static nearcell_status build_columns(nearcell_search *search, ncell_index_request *request) {
    const ncell_system *system = search->targets.systems.items;
    if (request->blur > 0) {
        ncell_ghosts *ghosts = &search->ghosts;
        NCELL_TRY(ncell_make_ghosts(ghosts, request->points, system,
                                    request->radius + request->blur, request->threads));
        request->sites = &ghosts->sites;
        request->owners = ghosts->owners;
        request->bounds = ghosts->bounds;
        search->rule.box = &system->box;
    }
    search->slots = request->sites->count;
    NCELL_TRY(ncell_index_build(&search->index, request));
    if (search->rule.box && request->with_positions) {
        const nearcell_points by_slot =
            ncell_view_positions(request->points, search->index.positions, search->slots);
        search->shifter = (ncell_shifter){{by_slot}, by_slot, system};
        ncell_tabulate_fractions(&search->shifter, request->radius, request->threads,
                                 &search->fractions);
    }
    return NEARCELL_OK;
}

static nearcell_status build_queries(nearcell_search *search, const nearcell_index *index,
                                     const ncell_set *queries, nearcell_error *error) {
    const nearcell_options *o = &search->options;
    ncell_cell *cells = ncell_reserve(&search->cells, index->systems.count, sizeof *cells);
    NCELL_TRY(ncell_explain(cells ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY, 0, error));
    search->question.systems = &index->systems;
    search->question.cells = cells;
    search->question.targets = &index->tree;
    search->question.queries = queries ? &search->queries : &index->tree;
    search->target_count = index->tree.count;
    if (!queries) {
        return ncell_cells_for(&index->systems, nullptr, o->threads, cells, error);
    }
    NCELL_TRY(ncell_check_alike(&queries->points, index->dim, index->precision, error));
    ncell_bounds bounds;
    NCELL_TRY(ncell_check_set(queries, o, index->systems.count, "query", &bounds, error));
    NCELL_TRY(ncell_cells_for(&index->systems, queries, o->threads, cells, error));
    ncell_tree_request request = {queries, &bounds, &index->systems, false, o->threads};
    for (int32_t k = 0; k < index->systems.count; k++) {
        request.wrapped |= ncell_any_wraps(&cells[k]);
    }
    return ncell_explain(ncell_tree_build(&search->queries, &request), queries->points.count,
                         error);
}

nearcell_status ncell_plan(nearcell_search *search, const nearcell_points *points,
                           bool with_positions, nearcell_error *error) {
    const nearcell_options *o = &search->options;
    const ncell_set own = {*points, o->labels};
    NCELL_TRY(pose_question(search, points, error));
    search->slots = search->target_count = points->count;
    search->by_tree = true;
    if (o->index) {
        return build_queries(search, o->index, &own, error);
    }
    const ncell_set targets = o->targets ? (ncell_set){*o->targets, o->target_labels} : own;
    ncell_index_request request = {ncell_kernels_for(search->isa),
                                   points,
                                   points,
                                   .rowless = search->roles.ghosts,
                                   .priorities = search->rule.priorities,
                                   .radius = search->rule.radius,
                                   .with_positions = with_positions,
                                   .threads = o->threads};
    NCELL_TRY(start_index(&search->targets, &targets, o, &request.bounds, error));
    const ncell_system *system = search->targets.systems.items;
    if (!o->targets && !o->nearest && !o->labels.radii && !o->cutoffs &&
        search->targets.systems.count == 1) {
        request.blur = blur_in_columns(system, request.radius, points->precision);
        search->by_tree = request.blur > 0 &&
                          !(request.radius + request.blur < ncell_lone_image_reach(&system->box));
    }
    if (!search->by_tree) {
        return ncell_explain(build_columns(search, &request), points->count, error);
    }
    NCELL_TRY(build_index(&search->targets, &targets, &request.bounds, o, error));
    return build_queries(search, &search->targets, o->targets ? &own : nullptr, error);
}
