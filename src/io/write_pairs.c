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
    const bool named = e.count || list->has_shifts;
    char *start = output->at;
    ncell_put(output, "\x93NUMPY\1\0\0\0", PREFIX);
    if (named) {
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
                (long long)list->entry_count, named ? "" : " 2");
    const int64_t length = ncell_round_up(output->at - start + 1, ALIGNMENT);
    ncell_print(output, "%*s\n", (int)(length - (output->at - start) - 1), "");
    start[8] = (char)((length - PREFIX) & 0xFF);
    start[9] = (char)((length - PREFIX) >> 8);
}

static char *put_real(char *to, const void *value, nearcell_precision precision) {
    return precision == NEARCELL_FLOAT ? ncell_float_to_chars(to, *(const float *)value)
                                       : ncell_double_to_chars(to, *(const double *)value);
}

static nearcell_row next_row(const nearcell_list *list, int64_t point) {
    __builtin_prefetch(list->rows[ncell_min(point + 4, list->point_count - 1)].indices);
    return nearcell_list_row(list, point);
}

static void write_csv(ncell_output *output, const void *context) {
    const nearcell_list *list = context;
    put_csv_header(output, list);
    const int extra_count = extras_of(list).count;
    const int shifts = shift_count(list);
    int64_t done = 0;
    for (int32_t point = 0; point < list->point_count; point++) {
        const nearcell_row row = next_row(list, point);
        char label[NCELL_LONGEST_NUMBER] = "";
        const ptrdiff_t label_length = ncell_int_to_chars(label, point) - label;
        label[label_length] = ',';
        for (int64_t entry = 0; entry < row.count; entry++) {
            memcpy(output->at, label, sizeof label);
            char *at = ncell_int_to_chars(output->at + label_length + 1, row.indices[entry]);
            for (int axis = 0; axis < shifts; axis++) {
                *at = ',';
                at = ncell_int_to_chars(at + 1, row.shifts[entry * shifts + axis]);
            }
            for (int column = 0; column < extra_count; column++) {
                *at = ',';
                at = put_real(at + 1, extra_at(list, &row, entry, column), list->precision);
            }
            *at = '\n';
            output->at = at + 1;
            if (!ncell_output_check(output, ++done, list->entry_count)) {
                return;
            }
        }
    }
}

// Some records of a row, which are filled a field at a time.
typedef struct records {
    char *at;
    int64_t size, first, count;
} records;

NCELL_SPECIALISE void put_pairs(records r, int64_t size, int32_t point, const int32_t *indices) {
    for (int64_t k = 0; k < r.count; k++) {
        memcpy(r.at + k * size, &point, 4);
        memcpy(r.at + k * size + 4, indices + r.first + k, 4);
    }
}

// Each field is `words` 32-bit words, and so are the steps of `values`.
static void put_field(records *r, const void *values, int64_t words) {
    const records own = *r;
    const char *from = values;
    for (int64_t word = 0; word < words; word++) {
#pragma GCC unroll 4
        for (int64_t k = 0; k < own.count; k++) {
            memcpy(own.at + k * own.size + 4 * word, from + 4 * ((own.first + k) * words + word),
                   4);
        }
    }
    r->at += 4 * words;
}

static void write_npy(ncell_output *output, const void *context) {
    const nearcell_list *list = context;
    put_npy_header(output, list);
    const int64_t real = (int64_t)ncell_real_size(list->precision) / 4;
    const int64_t size = 4 * (2 + shift_count(list) + real * extras_of(list).count);
    const int64_t most = NCELL_LONGEST_RECORD / size;
    ncell_output_expect(output, size * list->entry_count);
    int64_t done = 0;
    for (int32_t point = 0; point < list->point_count; point++) {
        const nearcell_row row = next_row(list, point);
        for (int64_t first = 0; first < row.count; first += most) {
            records r = {output->at, size, first, ncell_min(most, row.count - first)};
            if (size == 8) { // which the compiler can vectorise
                put_pairs(r, 8, point, row.indices);
            } else {
                put_pairs(r, size, point, row.indices);
            }
            r.at += 8;
            put_field(&r, row.shifts, shift_count(list));
            put_field(&r, row.distances, real * list->has_distances);
            put_field(&r, row.vectors, real * list->dim * list->has_vectors);
            output->at += r.count * size;
            done += r.count;
            if (!ncell_output_check(output, done, list->entry_count)) {
                return;
            }
        }
    }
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
