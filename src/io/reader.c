// Gathering a file's points, and wording its faults.
#include "io/reader.h"
#include "base/points.h"
#include "base/util.h"

#include <math.h>
#include <stdlib.h>

constexpr int REPORT_EVERY = 1 << 16;

void ncell_blame(const ncell_reader *reader, int64_t line, const char *format, ...) {
    if (!reader->error) {
        return;
    }
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    char place[32] = "";
    if (line > 0) {
        snprintf(place, sizeof place, ":%lld", (long long)line);
    }
    ncell_describe(reader->error, "%.400s%s: %s", reader->path, place, cause);
}

bool ncell_has_extension(const char *path, const char *list) {
    const char *dot = strrchr(path, '.');
    return dot && ncell_is_among((ncell_text){dot + 1, dot + strlen(dot)}, list);
}

nearcell_status ncell_reserve_points(ncell_reader *reader, int64_t count) {
    count = ncell_kept(reader, count) + (ncell_readers(reader) != nullptr);
    if (count > NEARCELL_MAX_POINTS) {
        return NCELL_MALFORMED(reader, 0, "more points than the limit of %d", NEARCELL_MAX_POINTS);
    }
    if (count <= reader->capacity) {
        return NEARCELL_OK;
    }
    const int64_t capacity = ncell_clamp(2 * reader->capacity, count, NEARCELL_MAX_POINTS);
    void *xyz =
        realloc(reader->xyz, (size_t)(capacity * reader->dim) * ncell_real_size(reader->precision));
    reader->xyz = xyz ? xyz : reader->xyz;
    bool whole = xyz;
    for (int k = 0; whole && k < reader->found_count; k++) {
        double **values = ncell_values_of(reader, reader->found[k]);
        double *grown = realloc(*values, (size_t)capacity * sizeof *grown);
        *values = grown ? grown : *values;
        whole = grown;
    }
    if (!whole) {
        ncell_blame(reader, 0, "out of memory for %lld points", (long long)count);
        return NEARCELL_OUT_OF_MEMORY;
    }
    reader->capacity = capacity;
    return NEARCELL_OK;
}

static nearcell_status report_progress(const ncell_reader *reader) {
    ncell_forget_pages(reader);
    const double done = (double)(reader->cursor.at - reader->contents.begin);
    const double fraction = done / (double)ncell_text_length(reader->contents);
    return ncell_explain(ncell_report(&reader->options.progress, fraction), reader->count,
                         reader->error);
}

nearcell_status ncell_take_number(ncell_reader *reader, const ncell_text *row, int64_t line,
                                  int which, double *value) {
    const int column = reader->columns[which];
    const ncell_text text = row[column];
    const ncell_spelling spelling = ncell_parse_number(text, value);
    if (ncell_is_empty(text)) {
        return NCELL_MALFORMED(reader, line, "%s (column %d) is empty",
                               ncell_column_name(reader, which), column + 1);
    }
    if (spelling == NCELL_NOT_A_NUMBER || !isfinite(*value)) {
        return NCELL_MALFORMED(
            reader, line, "%s (column %d) is '%.*s', which is not a %s",
            ncell_column_name(reader, which), column + 1, NCELL_QUOTE(text),
            spelling == NCELL_NOT_A_NUMBER ? "number" : "finite number within double's range");
    }
    if (!reader->spelt_line[spelling]) {
        reader->spelt[spelling] = text;
        reader->spelt_line[spelling] = line;
    }
    return NEARCELL_OK;
}

nearcell_status ncell_add_point(ncell_reader *reader, const ncell_text *row, int64_t line) {
    NCELL_TRY(ncell_reserve_points(reader, reader->count + 1));
    double *point = (double *)reader->xyz + ncell_kept(reader, reader->count) * reader->dim;
    for (int which = 0; which < ncell_columns_read(reader); which++) {
        NCELL_TRY(which < reader->dim ? ncell_take_number(reader, row, line, which, &point[which])
                                      : ncell_parse_attribute(reader, row, line, which));
    }
    for (int axis = 0; axis < reader->dim; axis++) {
        reader->fractional[axis] = reader->fractional[axis] || point[axis] != floor(point[axis]);
    }
    if (reader->count < NCELL_OPENING_POINTS) {
        reader->opening[reader->count] = point[0];
    }
    return ++reader->count % REPORT_EVERY ? NEARCELL_OK : report_progress(reader);
}

nearcell_status ncell_check_spelling(const ncell_reader *reader, bool commas_expected) {
    const int64_t *lines = reader->spelt_line;
    const ncell_spelling comma =
        lines[NCELL_DECIMAL_COMMA] ? NCELL_DECIMAL_COMMA : NCELL_UNSURE_COMMA;
    if (lines[comma] && lines[NCELL_DECIMAL_POINT]) {
        return NCELL_MALFORMED(reader, lines[comma],
                               "'%.*s' has a comma, but '%.*s' on line %lld has a point; use one "
                               "decimal mark and no thousands separators",
                               NCELL_QUOTE(reader->spelt[comma]),
                               NCELL_QUOTE(reader->spelt[NCELL_DECIMAL_POINT]),
                               (long long)lines[NCELL_DECIMAL_POINT]);
    }
    if (lines[comma] && comma == NCELL_UNSURE_COMMA && !commas_expected) {
        return NCELL_MALFORMED(
            reader, lines[comma],
            "the comma in '%.*s' may be a decimal mark or a thousands separator; "
            "save the file with decimal points",
            NCELL_QUOTE(reader->spelt[comma]));
    }
    return NEARCELL_OK;
}
