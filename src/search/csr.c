// Reading a finished list: one row, or all of it as compressed sparse rows.
#include "base/parallel.h"
#include "base/status.h"
#include "search/row.h"

constexpr int TASKS_PER_THREAD = 8;

static ncell_row_layout layout_of(const nearcell_list *list) {
    return ncell_layout(list->precision, list->dim, list->has_distances, list->has_vectors,
                        list->has_shifts);
}

nearcell_row nearcell_list_row(const nearcell_list *list, int64_t point) {
    return ncell_row_at(layout_of(list), list->rows[point]);
}

typedef struct copying {
    const nearcell_list *list;
    const nearcell_csr *csr;
} copying;

static void copy_part(void *array, int64_t offset, const void *part, int64_t count, int64_t size) {
    if (array && part) {
        memcpy((char *)array + offset * size, part, (size_t)(count * size));
    }
}

static nearcell_status copy_task(void *context, ncell_task task) {
    const copying *job = context;
    const nearcell_csr csr = *job->csr;
    const ncell_row_layout layout = layout_of(job->list);
    for (int64_t point = task.begin; point < task.end; point++) {
        ncell_fetch_row_ahead(job->list->rows, point, task.end);
        const nearcell_row row = ncell_row_at(layout, job->list->rows[point]);
        const int64_t offset = csr.offsets[point];
        copy_part(csr.indices, offset, row.indices, row.count, sizeof(int32_t));
        copy_part(csr.distances, offset, row.distances, row.count, layout.distance_size);
        copy_part(csr.vectors, offset, row.vectors, row.count, layout.vector_size);
        copy_part(csr.shifts, offset, row.shifts, row.count, layout.shift_size);
    }
    return NEARCELL_OK;
}

nearcell_status nearcell_list_to_csr(const nearcell_list *list, const nearcell_csr *csr,
                                     int threads, nearcell_error *error) {
    if (!list || !csr || !csr->offsets) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "list, csr or csr.offsets is NULL");
    }
    const char *missing = csr->distances && !list->has_distances ? "distances"
                          : csr->vectors && !list->has_vectors   ? "vectors"
                          : csr->shifts && !list->has_shifts     ? "shifts"
                                                                 : nullptr;
    if (missing) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "the list has no %s; set options.%s for the search", missing, missing);
    }
    NCELL_TRY(ncell_check_threads(threads, error));
    csr->offsets[0] = 0;
    for (int64_t point = 0; point < list->point_count; point++) {
        csr->offsets[point + 1] = csr->offsets[point] + list->rows[point].count;
    }
    copying job = {list, csr};
    threads = ncell_threads_for(threads, list->entry_count / 16, NCELL_LIGHT_GRAIN);
    return ncell_parallel_for(threads, list->point_count, threads * TASKS_PER_THREAD, copy_task,
                              &job);
}

nearcell_status ncell_check_offsets(const int64_t *offsets, int64_t count, const void *entries,
                                    nearcell_error *error) {
    if (!offsets || count < 0 || (offsets[count] && !entries)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "the offsets or the entries are NULL");
    }
    for (int64_t k = 0; k <= count; k++) {
        if (offsets[k] < (k ? offsets[k - 1] : 0)) {
            return NCELL_FAIL(error, NEARCELL_BAD_DATA, "the offsets fall at %lld", (long long)k);
        }
    }
    return NEARCELL_OK;
}

typedef struct numbering {
    const int64_t *offsets;
    int32_t *rows;
} numbering;

static nearcell_status number_rows(void *context, ncell_task task) {
    const numbering job = *(const numbering *)context;
    for (int64_t point = task.begin; point < task.end; point++) {
        for (int64_t entry = job.offsets[point], end = job.offsets[point + 1]; entry < end;
             entry++) {
            job.rows[entry] = (int32_t)point;
        }
    }
    return NEARCELL_OK;
}

nearcell_status nearcell_csr_rows(const int64_t *offsets, int64_t point_count, int threads,
                                  int32_t *rows, nearcell_error *error) {
    NCELL_TRY(ncell_check_offsets(offsets, point_count, rows, error));
    NCELL_TRY(ncell_check_threads(threads, error));
    threads = ncell_threads_for(threads, offsets[point_count] / 16, NCELL_LIGHT_GRAIN);
    return ncell_parallel_for(threads, point_count, threads, number_rows,
                              &(numbering){offsets, rows});
}
