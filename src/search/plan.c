// Decides how a question is best answered, and builds the index for it.
#include "base/status.h"
#include "search/handle.h"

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

static nearcell_status check_queries(const nearcell_search *search, const ncell_set *queries,
                                     int dim, nearcell_precision precision, int32_t systems,
                                     ncell_bounds *bounds, nearcell_error *error) {
    NCELL_TRY(ncell_check_alike(&queries->points, dim, precision, error));
    return ncell_check_set(queries, &search->options, systems, "query", bounds, error);
}

// Columns take a second set in the open, if both sets fit one frame.
static nearcell_status add_second_set(nearcell_search *search, const ncell_set *queries,
                                      ncell_index_request *request, nearcell_error *error) {
    const nearcell_points *targets = search->options.targets;
    const int64_t count = queries->points.count;
    if (search->targets.systems.periodic || search->roles.ghosts || !count || !targets->count ||
        count + targets->count > NEARCELL_MAX_POINTS) {
        return NEARCELL_OK;
    }
    ncell_bounds bounds;
    NCELL_TRY(check_queries(search, queries, targets->dim, targets->precision, 1, &bounds, error));
    ncell_enclose(&bounds, request->bounds.low, request->bounds.high);
    if (ncell_frame_is_roomy(&bounds, request->radius)) {
        request->targets = targets;
        request->bounds = bounds;
        search->target_count = targets->count;
        search->by_tree = false;
    }
    return NEARCELL_OK;
}

// With one set, a crowded cell's own pairs pay for its scan. Two sets may be crowded and yet just
// out of reach, and then only a tree takes time in proportion to the pairs.
static bool is_crowded(const nearcell_search *search) {
    constexpr int STRIDE = 512;          // between the queries that are sampled
    constexpr int MOST_CANDIDATES = 512; // for each point of either set
    const ncell_index *index = &search->index;
    ncell_strip strip = ncell_strip_before(index, 0);
    int64_t scanned = 0;
    for (int64_t slot = 0; slot + STRIDE <= search->slots; slot += STRIDE) {
        ncell_strip_advance(&strip, index, slot, slot + 1);
        const int64_t twins = ncell_end_of_twins(index, &search->rule, slot, slot + STRIDE);
        scanned += strip.candidates * (twins ? (STRIDE - 1) / (twins - slot) : STRIDE);
    }
    return scanned > MOST_CANDIDATES * index->count;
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
    ncell_bounds bounds;
    NCELL_TRY(check_queries(search, queries, index->dim, index->precision, index->systems.count,
                            &bounds, error));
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
    NCELL_TRY(ncell_pose_question(search, points, error));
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
    ncell_bounds bounds;
    NCELL_TRY(ncell_start_targets(&search->targets, &targets, o, &bounds, error));
    request.bounds = bounds;
    const ncell_system *system = search->targets.systems.items;
    const bool one_radius =
        !o->nearest && !o->labels.radii && !o->cutoffs && search->targets.systems.count == 1;
    if (one_radius && o->targets) {
        NCELL_TRY(add_second_set(search, &own, &request, error));
    } else if (one_radius) {
        request.blur = blur_in_columns(system, request.radius, points->precision);
        search->by_tree = request.blur > 0 &&
                          !(request.radius + request.blur < ncell_lone_image_reach(&system->box));
    }
    if (!search->by_tree) {
        NCELL_TRY(ncell_explain(build_columns(search, &request), points->count, error));
        search->by_tree = o->targets && is_crowded(search);
    }
    if (!search->by_tree) {
        return NEARCELL_OK;
    }
    NCELL_TRY(ncell_build_targets(&search->targets, &targets, &bounds, o, error));
    return build_queries(search, &search->targets, o->targets ? &own : nullptr, error);
}
