// The points that a tree is searched for: those of one call, or a nearcell_index.
#include "base/parallel.h"
#include "base/status.h"
#include "search/handle.h"

#include <stdlib.h>

nearcell_status ncell_build_targets(nearcell_index *index, const ncell_set *set,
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

void ncell_release_targets(nearcell_index *index) {
    ncell_release(&index->systems.memory);
    ncell_tree_release(&index->tree);
}

nearcell_status ncell_start_targets(nearcell_index *index, const ncell_set *set,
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
    any_type.type_count = NCELL_MOST_TYPES;
    nearcell_status status = made ? ncell_start_targets(made, &set, &any_type, &bounds, error)
                                  : ncell_explain(NEARCELL_OUT_OF_MEMORY, 0, error);
    status = status ? status : ncell_build_targets(made, &set, &bounds, options, error);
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
        ncell_release_targets(index);
        free(index);
    }
}
