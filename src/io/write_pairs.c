// A list's entries, as CSV or .npy.
#include "base/points.h"
#include "base/status.h"
#include "base/util.h"
#include "io/charconv.h"
#include "io/output.h"

typedef struct extras {
    const char *names[4];
    int count;
} extras;

static int shift_count(const nearcell_list *list) { return list->has_shifts ? list->dim : 0; }

static extras extras_of(const nearcell_list *list) {
    static const char *const components[] = {"dx", "dy", "dz"};
    extras e = {{"distance"}, list->has_distances};
    for (int axis = 0; list->has_vectors && axis < list->dim && axis < 3; axis++) {
        e.names[e.count++] = components[axis];
    }
    return e;
}

// Where extra value `column` of an entry is.
static const void *extra_at(const nearcell_list *list, const nearcell_row *row, int64_t entry,
                            int column) {
    const int64_t size = (int64_t)ncell_real_size(list->precision);
    return list->has_distances && column == 0
               ? (const char *)row->distances + entry * size
               : (const char *)row->vectors +
                     (entry * list->dim + column - list->has_distances) * size;
}

static void put_csv_header(ncell_output *output, const nearcell_list *list) {
    const extras e = extras_of(list);
    ncell_print(output, "i,j%.*s", 3 * shift_count(list), ",sx,sy,sz");
    for (int column = 0; column < e.count; column++) {
        ncell_print(output, ",%s", e.names[column]);
    }
    ncell_print(output, "\n");
}

// Plain pairs are a matrix of two columns. With extras they are records, as the types differ.
static void put_npy_header(ncell_output *output, const nearcell_list *list) {
    constexpr int PREFIX = 10;
    constexpr int ALIGNMENT = 64;
    const char order = ncell_host_is_big_endian() ? '>' : '<';
    const extras e = extras_of(list);
    const bool records = e.count || list->has_shifts;
    char *start = output->at;
    ncell_put(output, "\x93NUMPY\1\0\0\0", PREFIX);
    if (records) {
        ncell_print(output, "{'descr': [('i', '%ci4'), ('j', '%ci4')", order, order);
        for (int axis = 0; axis < shift_count(list); axis++) {
            ncell_print(output, ", ('s%c', '%ci4')", 'x' + axis, order);
        }
        for (int column = 0; column < e.count; column++) {
            ncell_print(output, ", ('%s', '%cf%zu')", e.names[column], order,
                        ncell_real_size(list->precision));
        }
        ncell_print(output, "]");
    } else {
        ncell_print(output, "{'descr': '%ci4'", order);
    }
    ncell_print(output, ", 'fortran_order': False, 'shape': (%lld,%s), }",
                (long long)list->entry_count, records ? "" : " 2");
    const int64_t length = ncell_round_up(output->at - start + 1, ALIGNMENT);
    ncell_print(output, "%*s\n", (int)(length - (output->at - start) - 1), "");
    start[8] = (char)((length - PREFIX) & 0xFF);
    start[9] = (char)((length - PREFIX) >> 8);
}

static char *put_real(char *to, const void *value, nearcell_precision precision) {
    return precision == NEARCELL_FLOAT ? ncell_float_to_chars(to, *(const float *)value)
                                       : ncell_double_to_chars(to, *(const double *)value);
}

NCELL_SPECIALISE void put_shift(ncell_output *output, const int32_t *shift, int dim, bool as_text) {
    for (int axis = 0; axis < dim; axis++) {
        if (as_text) {
            *output->at = ',';
            output->at = ncell_int_to_chars(output->at + 1, shift[axis]);
        } else {
            ncell_put(output, &shift[axis], sizeof *shift);
        }
    }
}

NCELL_SPECIALISE void put_entries(ncell_output *output, const nearcell_list *list, bool as_text) {
    const int extra_count = extras_of(list).count;
    int64_t done = 0;
    for (int32_t point = 0; point < list->point_count; point++) {
        __builtin_prefetch(
            list->rows[ncell_min((int64_t)point + 4, list->point_count - 1)].indices);
        const nearcell_row row = nearcell_list_row(list, point);
        char label[NCELL_LONGEST_NUMBER] = "";
        const ptrdiff_t label_length = ncell_int_to_chars(label, point) - label;
        for (int32_t entry = 0; entry < row.count; entry++) {
            if (as_text) {
                memcpy(output->at, label, sizeof label);
                output->at[label_length] = ',';
                output->at = ncell_int_to_chars(output->at + label_length + 1, row.indices[entry]);
            } else {
                ncell_put(output, (int32_t[]){point, row.indices[entry]}, 2 * sizeof point);
            }
            if (list->has_shifts) {
                put_shift(output, row.shifts + (int64_t)entry * list->dim, list->dim, as_text);
            }
            for (int column = 0; column < extra_count; column++) {
                const void *value = extra_at(list, &row, entry, column);
                if (as_text) {
                    *output->at = ',';
                    output->at = put_real(output->at + 1, value, list->precision);
                } else {
                    ncell_put(output, value, ncell_real_size(list->precision));
                }
            }
            ncell_put(output, "\n", as_text);
            if (!ncell_output_check(output, ++done, list->entry_count)) {
                return;
            }
        }
    }
}

static void write_csv(ncell_output *output, const void *list) {
    put_csv_header(output, list);
    put_entries(output, list, true);
}

static void write_npy(ncell_output *output, const void *list) {
    put_npy_header(output, list);
    put_entries(output, list, false);
}

nearcell_status nearcell_write_pairs(const char *path, nearcell_pair_format format,
                                     const nearcell_list *list, const nearcell_progress *progress,
                                     nearcell_error *error) {
    if (!path || !list || (unsigned)format > NEARCELL_PAIRS_NPY) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT,
                          "path or list is NULL, or the format is unknown");
    }
    return ncell_write_file(path, format == NEARCELL_PAIRS_CSV ? write_csv : write_npy, list,
                            progress, error);
}
