// CSV, TSV and plain columns.
#include "io/layout.h"

#include <math.h>

typedef struct table {
    ncell_table_layout layout;
    int count, filled; // the width of the header, or else of the first row
    int64_t width_line;
} table;

static nearcell_status set_width(const ncell_reader *reader, table *t) {
    t->count = reader->fields->count;
    t->filled = reader->fields->filled;
    t->width_line = reader->fields->line;
    return t->count <= NCELL_MOST_COLUMNS
               ? NEARCELL_OK
               : NCELL_MALFORMED(reader, t->width_line, "more columns than the limit of %d",
                                 NCELL_MOST_COLUMNS);
}

static nearcell_status read_header(ncell_reader *reader, table *t) {
    ncell_fields *fields = reader->fields;
    ncell_take_fields(&t->layout.header, t->layout.separator, fields);
    NCELL_TRY(set_width(reader, t));
    NCELL_TRY(ncell_choose_named(reader, fields->items, fields->filled, fields->line));

    // A row of units may follow.
    ncell_cursor next = t->layout.body;
    bool units = ncell_take_row(&next, t->layout.separator, fields);
    for (int axis = 0; units && axis < reader->dim; axis++) {
        const ncell_text *unit = &fields->items[reader->columns[axis]];
        const ncell_text *first = &fields->items[reader->columns[0]];
        units = reader->columns[axis] < fields->count && ncell_is_length_unit(*unit) &&
                ncell_text_length(*unit) == ncell_text_length(*first) &&
                !memcmp(unit->begin, first->begin, ncell_text_length(*first));
    }
    t->layout.body = units ? next : t->layout.body;
    return NEARCELL_OK;
}

// Without a header, the coordinates are the columns that hold numbers in any of the first
// rows: one bad cell must not change the number of dimensions.
static nearcell_status choose_without_header(ncell_reader *reader, table *t, int *numbers) {
    ncell_fields *fields = reader->fields;
    bool numeric[NCELL_MOST_COLUMNS + 1] = {false};
    ncell_cursor cursor = t->layout.body;
    if (!ncell_take_row(&cursor, t->layout.separator, fields)) {
        return NCELL_MALFORMED(reader, 0, "found no rows of numbers, and no header that names x");
    }
    NCELL_TRY(set_width(reader, t));
    for (int row = 0;
         row < 100 && (row == 0 || ncell_take_row(&cursor, t->layout.separator, fields)); row++) {
        for (int k = 0; k < fields->filled; k++) {
            numeric[k] = numeric[k] || ncell_is_number(fields->items[k]);
        }
    }
    int usual[3] = {0};
    for (int k = 0; k < t->count; k++) {
        if (numeric[k] && (*numbers)++ < 3) {
            usual[*numbers - 1] = k;
        }
    }
    if (*numbers < 3 && *numbers < t->count && !reader->options.dim && !reader->options.columns) {
        return NCELL_MALFORMED(reader, t->width_line,
                               "only %d of the %d columns hold numbers; if those are all the "
                               "coordinates, say so with --dim or --columns",
                               *numbers, t->count);
    }
    const bool leading = *numbers > 3 && ncell_has_extension(reader->path, "xyz");
    return ncell_choose_unnamed(reader, t->count, usual, leading ? 3 : *numbers, t->width_line);
}

static nearcell_status read_rows(ncell_reader *reader, const table *t) {
    ncell_fields *fields = reader->fields;
    int needed = t->filled;
    for (int axis = 0; axis < reader->dim; axis++) {
        needed = reader->columns[axis] < needed ? needed : reader->columns[axis] + 1;
    }
    reader->cursor = t->layout.body;
    while (ncell_take_row(&reader->cursor, t->layout.separator, fields)) {
        if (fields->count < needed || fields->filled > t->count) {
            const int found = fields->count < needed ? fields->count : fields->filled;
            return NCELL_MALFORMED(
                reader, fields->line, "this row has %d column%s, but %s line %lld has %d", found,
                found == 1 ? "" : "s", t->layout.has_header ? "the header on" : "the row on",
                (long long)t->width_line, needed);
        }
        NCELL_TRY(ncell_add_point(reader, fields->items, fields->line));
    }
    return ncell_check_spelling(reader, t->layout.separator == ';');
}

static bool any_fraction(const ncell_reader *reader, int axis) {
    const double *xyz = reader->xyz;
    for (int64_t point = 0; point < reader->count; point++) {
        if (xyz[point * reader->dim + axis] != floor(xyz[point * reader->dim + axis])) {
            return true;
        }
    }
    return false;
}

// Two things that pass for coordinates in a table with no names: a column of ids, and the column
// numbers that pandas writes as a header.
static nearcell_status check_for_impostors(const ncell_reader *reader, const table *t,
                                           int numbers) {
    const double *xyz = reader->xyz;
    const int dim = reader->dim;
    if (dim < 2 || reader->count < 3 || !any_fraction(reader, dim - 1)) {
        return NEARCELL_OK;
    }
    // A coordinate that happens to be whole is usually still written with a decimal mark.
    ncell_cursor cursor = t->layout.body;
    ncell_take_row(&cursor, t->layout.separator, reader->fields);
    const ncell_text *first_row = reader->fields->items;
    bool numbering = t->layout.separator != ' ';
    for (int axis = 0; axis < dim; axis++) {
        numbering = numbering && ncell_parse_count(first_row[reader->columns[axis]]) == axis;
    }
    if (numbering) {
        return NCELL_MALFORMED(
            reader, t->width_line,
            "this row may be a point or a header of column numbers; start the file "
            "with a header that names x, y and z");
    }
    bool counter = !reader->options.dim && !ncell_has_extension(reader->path, "xyz");
    for (int64_t point = 1; counter && point < reader->count; point++) {
        counter = xyz[point * dim] == xyz[0] + (double)point;
    }
    if (!reader->options.columns && (counter || numbers > dim) && !any_fraction(reader, 0) &&
        ncell_parse_count(first_row[reader->columns[0]]) >= 0) {
        return NCELL_MALFORMED(
            reader, t->width_line,
            "column %d holds whole numbers, and may be an id or x; say which columns "
            "are the coordinates with --columns",
            reader->columns[0] + 1);
    }
    return NEARCELL_OK;
}

nearcell_status ncell_read_table(ncell_reader *reader) {
    table t = {0};
    NCELL_TRY(ncell_find_layout(reader, &t.layout));
    if (t.layout.has_header) {
        NCELL_TRY(read_header(reader, &t));
        return read_rows(reader, &t);
    }
    int numbers = 0;
    NCELL_TRY(choose_without_header(reader, &t, &numbers));
    NCELL_TRY(read_rows(reader, &t));
    return check_for_impostors(reader, &t, numbers);
}
