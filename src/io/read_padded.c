// Padded rows from .npy files.
#include "io/reader.h"

#include <stdlib.h>

static double value_at(const ncell_npy_matrix *m, int64_t k) {
    return ncell_load_number(
        m->first + k / m->shape[1] * m->strides[0] + k % m->shape[1] * m->strides[1], m->type);
}

static nearcell_status take_ids(const ncell_reader *reader, const ncell_npy_matrix *m,
                                nearcell_padded *rows) {
    if (m->type.kind == 'b') {
        return NCELL_MALFORMED(reader, 0, "this holds booleans, like a mask; ids are integers");
    }
    const int64_t count = m->shape[0] * m->shape[1];
    *rows = (nearcell_padded){malloc((size_t)count * sizeof(int32_t) + 1),
                              malloc((size_t)count + 1), m->shape[0], m->shape[1]};
    if (!rows->ids || !rows->mask) {
        return ncell_explain(NEARCELL_OUT_OF_MEMORY, rows->rows, reader->error);
    }
    for (int64_t k = 0; k < count; k++) {
        const double id = value_at(m, k);
        rows->ids[k] = id < INT32_MIN ? INT32_MIN : id > INT32_MAX ? INT32_MAX : (int32_t)id;
        rows->mask[k] = id >= 0 && id < (double)rows->rows;
    }
    return NEARCELL_OK;
}

static nearcell_status take_mask(const ncell_reader *reader, const ncell_npy_matrix *m,
                                 nearcell_padded *rows) {
    if (m->shape[0] != rows->rows || m->shape[1] != rows->width) {
        return NCELL_MALFORMED(reader, 0,
                               "the mask's shape is (%lld, %lld), and the ids' is (%lld, %lld)",
                               (long long)m->shape[0], (long long)m->shape[1],
                               (long long)rows->rows, (long long)rows->width);
    }
    for (int64_t k = 0; k < rows->rows * rows->width; k++) {
        const double value = value_at(m, k);
        if (value != 0 && value != 1) {
            return NCELL_MALFORMED(reader, 0, "row %lld holds %g; a mask holds only true and false",
                                   (long long)(k / rows->width), value);
        }
        rows->mask[k] = value != 0;
    }
    return NEARCELL_OK;
}

static nearcell_status read_one(const char *path, bool is_mask, nearcell_padded *rows,
                                nearcell_error *error) {
    ncell_reader reader = {.path = path, .error = error};
    ncell_npy_matrix matrix;
    char *bytes = nullptr;
    nearcell_status status = ncell_open_reader(&reader, &bytes);
    if (status == NEARCELL_OK) {
        status = ncell_read_npy_matrix(&reader, &matrix);
    }
    if (status == NEARCELL_OK) {
        status = is_mask ? take_mask(&reader, &matrix, rows) : take_ids(&reader, &matrix, rows);
    }
    free(bytes);
    return status;
}

nearcell_status nearcell_read_padded(const char *ids_path, const char *mask_path,
                                     nearcell_padded *rows, nearcell_error *error) {
    if (!ids_path || !rows) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "ids_path or rows is NULL");
    }
    *rows = (nearcell_padded){};
    nearcell_status status = read_one(ids_path, false, rows, error);
    if (status == NEARCELL_OK && mask_path) {
        status = read_one(mask_path, true, rows, error);
    }
    if (status != NEARCELL_OK) {
        nearcell_padded_free(rows);
    }
    return status;
}

void nearcell_padded_free(nearcell_padded *rows) {
    if (rows) {
        free(rows->ids);
        free(rows->mask);
        *rows = (nearcell_padded){};
    }
}
