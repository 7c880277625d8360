// A search over ranks: find the ghosts, fetch them, and search as on one machine.
#include "mpi/handle.h"

static void pack_positions(const nearcell_points *points, char *packed) {
    const size_t size = ncell_real_size(points->precision);
    const size_t record = (size_t)points->dim * size;
    if (ncell_is_packed(points)) {
        memcpy(packed, points->axis[0], (size_t)points->count * record);
        return;
    }
    const nearcell_points from = *points; // a local, which the stores cannot alias
    for (int64_t point = 0; point < from.count; point++) {
        for (int axis = 0; axis < from.dim; axis++, packed += size) {
            if (size == sizeof(float)) {
                memcpy(packed, ncell_address(&from, axis, point), sizeof(float));
            } else {
                memcpy(packed, ncell_address(&from, axis, point), sizeof(double));
            }
        }
    }
}

static nearcell_status make_room(nearcell_mpi *mpi, int64_t owned, size_t record,
                                 nearcell_error *error) {
    const int64_t ghosts = mpi->plan.route.received;
    const int64_t count = owned + ghosts;
    if (count <= NEARCELL_MAX_POINTS && ncell_reserve(&mpi->positions, count, record) &&
        ncell_reserve(&mpi->ids, count, sizeof(int64_t)) &&
        ncell_reserve(&mpi->flags, count, sizeof(bool)) &&
        ncell_route_reserve(&mpi->plan.route,
                            record > sizeof(int64_t) ? record : sizeof(int64_t))) {
        return NEARCELL_OK;
    }
    return NCELL_FAIL(error, NEARCELL_OUT_OF_MEMORY,
                      "%s %lld points and %lld ghosts; check the radius, or balance the points",
                      count > NEARCELL_MAX_POINTS ? "a rank cannot number" : "out of memory for",
                      (long long)owned, (long long)ghosts);
}

// Sets the flags of the candidates that have a neighbour here, and closes up their positions.
static nearcell_status keep_needed(nearcell_mpi *mpi, const nearcell_points *own,
                                   nearcell_options options, char *positions,
                                   nearcell_error *error) {
    const nearcell_points candidates =
        ncell_packed_points(own, positions, mpi->plan.route.received);
    int32_t *counts = ncell_reserve(&mpi->counts, candidates.count, sizeof *counts);
    NCELL_TRY(ncell_explain(counts ? NEARCELL_OK : NEARCELL_OUT_OF_MEMORY, own->count, error));
    options.half = false;
    options.targets = own;
    NCELL_TRY(nearcell_search_count(mpi->search, &candidates, &options, counts, nullptr, error));
    bool *needed = mpi->flags.data;
    for (int64_t k = 0, kept = 0; k < candidates.count; k++) {
        needed[k] = counts[k] > 0;
        memmove(positions + kept * candidates.stride, positions + k * candidates.stride,
                (size_t)candidates.stride);
        kept += needed[k];
    }
    return NEARCELL_OK;
}

// Along a face, the cells bring few ghosts that are not needed. Around scattered points they bring
// several times too many, and then it pays to ask the definition.
static nearcell_status prune(nearcell_mpi *mpi, const nearcell_points *own,
                             const nearcell_options *options, char *positions,
                             nearcell_error *error) {
    ncell_route *route = &mpi->plan.route;
    nearcell_status status = NEARCELL_OK;
    memset(mpi->flags.data, true, (size_t)route->received);
    if (route->received > own->count / 2) {
        status = keep_needed(mpi, own, *options, positions, error);
    }
    NCELL_TRY(ncell_agree(&mpi->group, status, error));
    ncell_route_thin(route, mpi->flags.data, mpi->halo.indices.data);
    return NEARCELL_OK;
}

static nearcell_status fetch_ghosts(nearcell_mpi *mpi, const nearcell_points *points,
                                    const int64_t *ids, const nearcell_options *options,
                                    nearcell_mpi_list *list, nearcell_error *error) {
    ncell_route *route = &mpi->plan.route;
    const int64_t owned = points->count;
    const size_t record = (size_t)points->dim * ncell_real_size(points->precision);
    NCELL_TRY(ncell_agree(&mpi->group, make_room(mpi, owned, record, error), error));
    char *positions = mpi->positions.data;
    char *ghost_positions = positions + (size_t)owned * record;
    pack_positions(points, positions);
    ncell_route_run(route, positions, ghost_positions, record);
    NCELL_TRY(prune(mpi, points, options, ghost_positions, error));

    int64_t *all_ids = mpi->ids.data;
    if (owned) {
        memcpy(all_ids, ids, (size_t)owned * sizeof *ids);
    }
    ncell_route_run(route, all_ids, all_ids + owned, sizeof *ids);
    mpi->plan.owned = owned;
    *list = (nearcell_mpi_list){.ghost_count = route->received,
                                .points =
                                    ncell_packed_points(points, positions, owned + route->received),
                                .ids = all_ids,
                                .plan = &mpi->plan};
    return NEARCELL_OK;
}

nearcell_status nearcell_mpi_search(nearcell_mpi *mpi, const nearcell_points *points,
                                    const int64_t *ids, const nearcell_options *options,
                                    nearcell_mpi_list *list, nearcell_error *error) {
    nearcell_error unread;
    error = error ? error : &unread;
    if (list) {
        *list = (nearcell_mpi_list){};
    }
    if (!mpi) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "mpi is NULL");
    }
    nearcell_mpi_refresh_end(&mpi->plan);
    mpi->plan.ready = false;
    mpi->plan.route.group = mpi->group;
    ncell_space space;
    nearcell_mpi_list found;
    NCELL_TRY(ncell_pose(mpi, points, ids, options, list, &space, error));
    NCELL_TRY(ncell_halo_find(&mpi->halo, &mpi->group, &space, points, &mpi->plan.route, error));
    NCELL_TRY(fetch_ghosts(mpi, points, ids, options, &found, error));
    NCELL_TRY(ncell_find_own_rows(mpi, options, &found, error));
    mpi->plan.ready = true;
    if (list) {
        *list = found;
    }
    return NEARCELL_OK;
}
