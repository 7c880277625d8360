// The caller's arrays, from owners to ghosts and back.
#include "mpi/handle.h"

static nearcell_status check_array(nearcell_mpi_plan *plan, const void *array, size_t size,
                                   nearcell_error *error) {
    if (!plan->ready || plan->refreshing) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          plan->ready ? "the plan's last refresh has not been ended"
                                      : "the plan is void, because a later search failed");
    }
    if (!size || (!array && plan->owned + plan->route.received)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "the array is NULL, or its elements empty");
    }
    return ncell_route_reserve(&plan->route, size)
               ? NEARCELL_OK
               : NCELL_FAIL(error, NEARCELL_OUT_OF_MEMORY,
                            "out of memory for %lld elements of %zu bytes",
                            (long long)plan->route.sent, size);
}

static void *ghosts_of(const nearcell_mpi_plan *plan, void *array, size_t size) {
    return array ? (char *)array + (size_t)plan->owned * size : nullptr;
}

nearcell_status nearcell_mpi_refresh_begin(nearcell_mpi_plan *plan, void *array,
                                           size_t element_size, nearcell_error *error) {
    nearcell_error unread;
    error = error ? error : &unread;
    if (!plan) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "plan is NULL");
    }
    NCELL_TRY(ncell_agree_on(&plan->route.group, check_array(plan, array, element_size, error),
                             (int64_t)element_size, "element_size", error));
    ncell_route_begin(&plan->route, array, ghosts_of(plan, array, element_size), element_size);
    plan->refreshing = true;
    return NEARCELL_OK;
}

void nearcell_mpi_refresh_end(nearcell_mpi_plan *plan) {
    if (plan) {
        ncell_route_end(&plan->route);
        plan->refreshing = false;
    }
}

nearcell_status nearcell_mpi_refresh(nearcell_mpi_plan *plan, void *array, size_t element_size,
                                     nearcell_error *error) {
    NCELL_TRY(nearcell_mpi_refresh_begin(plan, array, element_size, error));
    nearcell_mpi_refresh_end(plan);
    return NEARCELL_OK;
}

typedef enum number_kind { FLOAT, DOUBLE, INT32, INT64, UNKNOWN } number_kind;

static number_kind kind_of(MPI_Datatype type) {
    return type == MPI_FLOAT     ? FLOAT
           : type == MPI_DOUBLE  ? DOUBLE
           : type == MPI_INT32_T ? INT32
           : type == MPI_INT64_T ? INT64
                                 : UNKNOWN;
}

// Integers wrap round.
static inline void add(number_kind kind, void *sums, int64_t to, const void *parts, int64_t from) {
    if (kind == FLOAT) {
        ((float *)sums)[to] += ((const float *)parts)[from];
    } else if (kind == DOUBLE) {
        ((double *)sums)[to] += ((const double *)parts)[from];
    } else if (kind == INT32) {
        ((uint32_t *)sums)[to] += ((const uint32_t *)parts)[from];
    } else {
        ((uint64_t *)sums)[to] += ((const uint64_t *)parts)[from];
    }
}

nearcell_status nearcell_mpi_sum(nearcell_mpi_plan *plan, void *array, int width, MPI_Datatype type,
                                 nearcell_error *error) {
    nearcell_error unread;
    error = error ? error : &unread;
    if (!plan) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "plan is NULL");
    }
    ncell_route *route = &plan->route;
    const number_kind kind = kind_of(type);
    const size_t size = (size_t)ncell_max(width, 0) * (kind == FLOAT || kind == INT32 ? 4 : 8);
    const nearcell_status status =
        kind == UNKNOWN
            ? NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                         "the type must be MPI_FLOAT, MPI_DOUBLE, MPI_INT32_T or MPI_INT64_T")
            : check_array(plan, array, size, error);
    NCELL_TRY(ncell_agree_on(&route->group, status, width, "width", error));
    NCELL_TRY(ncell_agree_on(&route->group, NEARCELL_OK, kind,
                             "the type (0 to 3: float, double, int32, int64)", error));
    const void *parts = ncell_route_reply(route, ghosts_of(plan, array, size), size);
    for (int64_t k = 0; array && k < route->sent; k++) {
        for (int64_t part = 0; part < width; part++) {
            add(kind, array, (int64_t)route->indices[k] * width + part, parts, k * width + part);
        }
    }
    return NEARCELL_OK;
}
