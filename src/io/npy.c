// NumPy's .npy, versions 1 to 3: an array of one or two axes, or of records with named fields.
#include "io/reader.h"

typedef struct array {
    int64_t shape[2];
    int axes;
    bool fortran_order;
    ncell_text descr;
} array;

static void skip_any(ncell_text *text, const char *characters) {
    while (text->begin < text->end && *text->begin && strchr(characters, *text->begin)) {
        text->begin++;
    }
}

// Takes a Python string. `begin` is NULL if there is none.
static ncell_text take_string(ncell_text *text) {
    const bool quoted = !ncell_is_empty(*text) && (*text->begin == '\'' || *text->begin == '"');
    const char *close =
        quoted ? memchr(text->begin + 1, *text->begin, ncell_text_length(*text) - 1) : nullptr;
    if (!close) {
        return (ncell_text){nullptr, nullptr};
    }
    const ncell_text string = {text->begin + 1, close};
    text->begin = close + 1;
    return string;
}

// Takes a tuple of up to two counts. Returns its length, which is 3 for any longer one, or -1.
static int take_shape(ncell_text *text, int64_t shape[2]) {
    int axes = 0;
    for (skip_any(text, "( "); !ncell_starts_with(*text, ")"); skip_any(text, "L, ")) {
        const char *start = text->begin;
        skip_any(text, "0123456789");
        const int64_t count = ncell_parse_count((ncell_text){start, text->begin});
        if (count < 0 || axes == 2) {
            return count < 0 ? -1 : 3;
        }
        shape[axes++] = count;
    }
    return axes;
}

static ncell_text value_of(ncell_text header, const char *key) {
    ncell_text value = ncell_after(header, key);
    skip_any(&value, " ");
    return value;
}

static nearcell_status read_header(ncell_reader *reader, array *a) {
    const char *start = reader->cursor.at;
    NCELL_TRY(ncell_skip_bytes(reader, 1, 8, "header fields"));
    if (start[6] < 1 || start[6] > 3) {
        return NCELL_MALFORMED(reader, 0, "this is .npy version %d; 1 to 3 can be read", start[6]);
    }
    const ncell_number_type length_type = {'u', start[6] == 1 ? 2 : 4, false};
    NCELL_TRY(ncell_skip_bytes(reader, 1, length_type.size, "header fields"));
    ncell_text header = {reader->cursor.at, nullptr};
    NCELL_TRY(ncell_skip_bytes(reader, (int64_t)ncell_load_number(start + 8, length_type), 1,
                               "header fields"));
    header.end = reader->cursor.at;

    ncell_text shape = value_of(header, "'shape':");
    const ncell_text order = value_of(header, "'fortran_order':");
    a->descr = value_of(header, "'descr':");
    a->axes = shape.begin && order.begin && a->descr.begin ? take_shape(&shape, a->shape) : -1;
    if (a->axes < 0) {
        return NCELL_MALFORMED(reader, 0, "the .npy header is malformed");
    }
    a->fortran_order = ncell_starts_with(order, "True");
    return a->axes == 1 || a->axes == 2
               ? NEARCELL_OK
               : NCELL_MALFORMED(reader, 0,
                                 "the array has %s axes; save it with shape (points, coordinates)",
                                 a->axes ? "more than two" : "no");
}

// Such as "<f8". The size is 0 if it cannot be known.
static ncell_number_type type_of(ncell_text code) {
    if (ncell_text_length(code) < 3) {
        return (ncell_number_type){};
    }
    ncell_text digits = {code.begin + 2, code.end};
    skip_any(&digits, "0123456789");
    const int64_t count = ncell_parse_count((ncell_text){code.begin + 2, digits.begin});
    const int size = count > 0 && count < 1 << 20 ? (int)count : 0;
    return (ncell_number_type){code.begin[1], code.begin[1] == 'U' ? 4 * size : size,
                               *code.begin == '>'};
}

static nearcell_status check_type(const ncell_reader *reader, ncell_number_type type) {
    const bool integer =
        (type.kind == 'i' || type.kind == 'u') && (type.size == 1 || type.size == 2);
    const bool wide = (type.kind == 'i' || type.kind == 'u' || type.kind == 'f') &&
                      (type.size == 4 || type.size == 8);
    return integer || wide ? NEARCELL_OK
                           : NCELL_MALFORMED(reader, 0,
                                             "the coordinates must be float32, float64 or "
                                             "integers; convert them with astype(float)");
}

static nearcell_status read_matrix(ncell_reader *reader, array *a) {
    const ncell_number_type type = type_of(take_string(&a->descr));
    const int64_t count = a->shape[0];
    const int64_t width = a->axes == 2 ? a->shape[1] : 1;
    NCELL_TRY(check_type(reader, type));
    if (count > 1 && count <= 3 && width > 3 && !reader->options.columns) {
        return NCELL_MALFORMED(reader, 0,
                               "the shape is (%lld, %lld), but each row must be a point; save the "
                               "transpose, or give --columns",
                               (long long)count, (long long)width);
    }
    const char *data = reader->cursor.at;
    NCELL_TRY(ncell_choose_usual(reader, nullptr, width, (const int[]){0, 1, 2}, width, 0));
    NCELL_TRY(ncell_skip_bytes(reader, count, width * type.size, "values"));
    ncell_binary_column columns[NCELL_MOST_READ];
    for (int which = 0; which < ncell_columns_read(reader); which++) {
        const int64_t first = count ? reader->columns[which] * (a->fortran_order ? count : 1) : 0;
        columns[which] = (ncell_binary_column){type, data + first * type.size,
                                               (a->fortran_order ? 1 : width) * type.size};
    }
    return ncell_add_binary_points(reader, columns, count);
}

// Takes ('name', 'type') or ('name', 'type', (length,)). Returns false at the end of the list, and
// sets `length` below 1 if the field is malformed.
static bool take_field(ncell_text *descr, ncell_text *name, ncell_number_type *type,
                       int64_t *length) {
    skip_any(descr, "[(), ");
    if (ncell_starts_with(*descr, "]")) {
        return false;
    }
    *name = take_string(descr);
    skip_any(descr, ", ");
    *type = type_of(take_string(descr));
    skip_any(descr, ", ");
    int64_t shape[2] = {1, 1};
    const int axes = ncell_starts_with(*descr, "(") ? take_shape(descr, shape) : 0;
    const bool valid = name->begin && type->size && axes >= 0 && axes <= 2 &&
                       shape[0] <= NCELL_MOST_COLUMNS && shape[1] <= NCELL_MOST_COLUMNS;
    *length = valid ? shape[0] * shape[1] : 0;
    return true;
}

// Each element of a field is a column. Those of a field `pos` of length 3 get the names x, y and z.
static nearcell_status read_records(ncell_reader *reader, const array *a) {
    static const char axes[] = "xyz";
    ncell_text *names = reader->fields->items;
    ncell_number_type type;
    int64_t length = 0;
    int count = 0;
    ncell_text name;
    for (ncell_text rest = a->descr; take_field(&rest, &name, &type, &length);) {
        if (length < 1 || count + length > NCELL_MOST_COLUMNS || a->axes != 1) {
            return NCELL_MALFORMED(reader, 0,
                                   "the array's records are nested, too wide or hold objects; save "
                                   "the coordinates alone");
        }
        const bool vector =
            length <= 3 && ncell_is_among(name, "pos position positions xyz coords coordinates");
        for (int k = 0; k < length; k++) {
            names[count++] = vector ? (ncell_text){axes + k, axes + k + 1} : name;
        }
    }
    NCELL_TRY(ncell_choose_named(reader, names, count, 0));

    ncell_binary_column columns[NCELL_MOST_READ] = {};
    int64_t offsets[NCELL_MOST_READ] = {};
    int64_t size = 0;
    count = 0;
    for (ncell_text rest = a->descr; take_field(&rest, &name, &type, &length);
         count += (int)length) {
        for (int which = 0; which < ncell_columns_read(reader); which++) {
            if (reader->columns[which] >= count) {
                columns[which].type = type;
                offsets[which] = size + (int64_t)(reader->columns[which] - count) * type.size;
            }
        }
        size += length * type.size;
    }
    const char *data = reader->cursor.at;
    NCELL_TRY(ncell_skip_bytes(reader, a->shape[0], size, "records"));
    for (int which = 0; which < ncell_columns_read(reader); which++) {
        NCELL_TRY(check_type(reader, columns[which].type));
        columns[which].first = a->shape[0] ? data + offsets[which] : data;
        columns[which].stride = size;
    }
    return ncell_add_binary_points(reader, columns, a->shape[0]);
}

nearcell_status ncell_read_npy_matrix(ncell_reader *reader, ncell_npy_matrix *matrix) {
    array a = {};
    if (!ncell_starts_with(reader->contents, "\x93NUMPY")) {
        return NCELL_MALFORMED(reader, 0, "this is not a .npy file; write it with numpy.save");
    }
    NCELL_TRY(read_header(reader, &a));
    const ncell_number_type type = type_of(take_string(&a.descr));
    if (a.axes != 2 || !type.size || type.size > 8 || !strchr("iub", type.kind) ||
        a.shape[0] > INT32_MAX || a.shape[1] > INT32_MAX) {
        return NCELL_MALFORMED(reader, 0,
                               "the array must have a row of integers or booleans for each point");
    }
    *matrix = (ncell_npy_matrix){{a.shape[0], a.shape[1]},
                                 type,
                                 reader->cursor.at,
                                 {(a.fortran_order ? 1 : a.shape[1]) * type.size,
                                  (a.fortran_order ? a.shape[0] : 1) * type.size}};
    return ncell_skip_bytes(reader, a.shape[0], a.shape[1] * type.size, "rows");
}

nearcell_status ncell_read_npy(ncell_reader *reader) {
    array a = {};
    NCELL_TRY(read_header(reader, &a));
    NCELL_TRY(ncell_starts_with(a.descr, "[") ? read_records(reader, &a) : read_matrix(reader, &a));
    // np.save can append one array after another to an open file.
    const ncell_text rest = {reader->cursor.at, reader->cursor.end};
    reader->more_frames = ncell_starts_with(rest, "\x93NUMPY");
    return ncell_is_empty(rest) || reader->more_frames
               ? NEARCELL_OK
               : NCELL_MALFORMED(reader, 0, "%zu bytes follow the array that the header declares",
                                 ncell_text_length(rest));
}
