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
    ncell_take_names(reader, t->layout.header, t->layout.separator);
    if (t->layout.row_names && fields->count < NCELL_MOST_COLUMNS) {
        memmove(fields->items + 1, fields->items, (size_t)fields->count++ * sizeof *fields->items);
        fields->items[0].end = fields->items[0].begin;
        fields->filled++;
    }
    NCELL_TRY(set_width(reader, t));
    NCELL_TRY(ncell_choose_named(reader, fields->items, fields->filled, fields->line));

    // A row of units may follow.
    ncell_cursor next = t->layout.body;
    bool units = ncell_take_row(&next, t->layout.separator, fields);
    for (int axis = 0; units && axis < reader->dim; axis++) {
        const ncell_text *unit = &fields->items[reader->columns[axis]];
        const ncell_text *first = &fields->items[reader->columns[0]];
        units = reader->columns[axis] < fields->count && ncell_is_length_unit(*unit) &&
                ncell_same_text(*unit, *first, false);
    }
    for (int which = 0; units && which < ncell_columns_read(reader); which++) {
        if (reader->columns[which] < fields->count) {
            const ncell_name_parts unit = ncell_parts_of(fields->items[reader->columns[which]]);
            NCELL_TRY(unit.count ? ncell_check_unit(reader, which, unit.words[0], fields->line)
                                 : NEARCELL_OK);
        }
    }
    t->layout.body = units ? next : t->layout.body;
    return NEARCELL_OK;
}

// pandas heads columns that have no names with 0, 1, 2, which would pass for a point. It writes a
// decimal mark even in whole numbers.
static nearcell_status check_for_column_numbers(const ncell_reader *reader, const table *t) {
    ncell_fields *fields = reader->fields;
    ncell_cursor cursor = t->layout.body;
    ncell_take_row(&cursor, t->layout.separator, fields);
    const int indexed = ncell_is_empty(fields->items[0]);
    bool numbered = fields->filled > 1 || ncell_has_extension(reader->path, "csv");
    for (int k = indexed; k < fields->filled; k++) {
        numbered = numbered && ncell_parse_count(fields->items[k]) == k - indexed;
    }
    bool decimals = false;
    const bool more = ncell_take_row(&cursor, t->layout.separator, fields);
    for (int k = 0; more && k < fields->filled; k++) {
        double value = 0;
        decimals = decimals || ncell_parse_number(fields->items[k], &value) > NCELL_PLAIN;
    }
    if (numbered && (indexed || decimals)) {
        return NCELL_MALFORMED(
            reader, t->width_line,
            "this row may be a point or a header of column numbers; start the file "
            "with a header that names x, y and z");
    }
    return NEARCELL_OK;
}

// As "(0" and "Point(0" do.
static bool opens_a_tuple(ncell_text cell) {
    const char *at = cell.end;
    while (at > cell.begin && !strchr("([{<", at[-1])) {
        at--;
    }
    return at > cell.begin && ncell_is_number(ncell_trim((ncell_text){at, cell.end}));
}

// In "(0,0,0)", x would be skipped as a label. `last` is the last column that would be read.
static nearcell_status check_for_tuples(const ncell_reader *reader, const table *t, int last) {
    ncell_fields *fields = reader->fields;
    ncell_cursor cursor = t->layout.body;
    ncell_take_row(&cursor, t->layout.separator, fields);
    for (int k = 0; !reader->options.columns && k < last; k++) {
        if (opens_a_tuple(fields->items[k])) {
            return NCELL_MALFORMED(reader, fields->line,
                                   "'%.*s' (column %d) is a number after a bracket; remove the "
                                   "brackets around the points",
                                   NCELL_QUOTE(fields->items[k]), k + 1);
        }
    }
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
    if (t->count == 1 && ncell_parse_count(fields->items[0]) >= 0 &&
        ncell_has_extension(reader->path, "xyz extxyz")) {
        return NCELL_MALFORMED(reader, t->width_line,
                               "if this is the number of atoms, it must be the file's first line");
    }
    NCELL_TRY(check_for_column_numbers(reader, t));
    cursor = t->layout.body;
    for (int row = 0; row < 100 && ncell_take_row(&cursor, t->layout.separator, fields); row++) {
        for (int k = 0; k < fields->filled; k++) {
            numeric[k] = numeric[k] || ncell_is_number(fields->items[k]);
        }
    }
    int usual[3] = {};
    for (int k = 0; k < t->count; k++) {
        if (numeric[k] && (*numbers)++ < 3) {
            usual[*numbers - 1] = k;
        }
    }
    NCELL_TRY(check_for_tuples(reader, t, usual[ncell_clamp(*numbers - 1, 0, 2)]));
    if (*numbers < 3 && *numbers < t->count && !reader->options.dim && !reader->options.columns) {
        return NCELL_MALFORMED(reader, t->width_line,
                               "only %d of the %d columns hold numbers; if those are all the "
                               "coordinates, say so with --dim or --columns",
                               *numbers, t->count);
    }
    const bool leading = *numbers > 3 && ncell_has_extension(reader->path, "xyz");
    return ncell_choose_usual(reader, nullptr, t->count, usual, leading ? 3 : *numbers,
                              t->width_line);
}

// A label such as #1 or #ff0000 starts like a comment, and a summary looks like a point.
static nearcell_status check_doubtful_row(const ncell_reader *reader, const table *t,
                                          bool commented) {
    const ncell_fields *fields = reader->fields;
    const ncell_text label = fields->items[0];
    bool doubtful = fields->count >= t->filled && fields->filled <= t->count && fields->count > 1;
    for (int axis = 0; doubtful && axis < reader->dim; axis++) {
        const int column = reader->columns[axis];
        // A point that has been commented out is no doubt.
        doubtful = column < fields->count &&
                   (column ? ncell_is_number(fields->items[column]) : !ncell_is_number(label));
    }
    return doubtful ? NCELL_MALFORMED(
                          reader, fields->line, "this row may be a point or a %s; remove it, or %s",
                          commented ? "comment" : "summary",
                          commented ? "put its first cell in quotes" : "give it another label")
                    : NEARCELL_OK;
}

// Like ncell_take_row, but refuses rows that may or may not be points.
static nearcell_status take_point_row(ncell_reader *reader, const table *t, bool *found) {
    ncell_cursor *cursor = &reader->cursor;
    ncell_fields *fields = reader->fields;
    for (*found = false; !*found && cursor->at < cursor->end;) {
        const char mark = *cursor->at;
        if (ncell_take_comment_mark(cursor)) {
            ncell_cursor comment = *cursor;
            comment.end = ncell_take_line(cursor).end;
            if (mark == '#' && t->layout.separator != ' ' && comment.at < comment.end &&
                *comment.at != ' ') {
                ncell_take_fields(&comment, t->layout.separator, fields);
                NCELL_TRY(check_doubtful_row(reader, t, true));
            }
            continue;
        }
        ncell_take_fields(cursor, t->layout.separator, fields);
        *found = fields->filled > 0;
        if (*found && ncell_lower(mark) >= 'a' &&
            ncell_is_among(fields->items[0], "total totals sum mean average")) {
            NCELL_TRY(check_doubtful_row(reader, t, false));
        }
    }
    return NEARCELL_OK;
}

static nearcell_status read_rows(ncell_reader *reader, const table *t) {
    ncell_fields *fields = reader->fields;
    int needed = t->filled;
    for (int which = 0; which < ncell_columns_read(reader); which++) {
        needed = reader->columns[which] < needed ? needed : reader->columns[which] + 1;
    }
    reader->cursor = t->layout.body;
    for (bool more = true;;) {
        NCELL_TRY(take_point_row(reader, t, &more));
        if (!more) {
            break;
        }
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

// Ids count up, or at least do not repeat.
static bool runs_like_ids(const ncell_reader *reader) {
    const double *x = reader->opening;
    const int64_t count = ncell_min(reader->count, NCELL_OPENING_POINTS);
    bool counting = count > 2;
    bool distinct = count == NCELL_OPENING_POINTS;
    for (int64_t point = 1; point < count; point++) {
        counting = counting && x[point] == x[0] + (double)point;
        for (int64_t earlier = 0; earlier < point; earlier++) {
            distinct = distinct && x[point] != x[earlier];
        }
    }
    return counting || distinct;
}

// In a table with no names, a first column of ids would pass for x.
static nearcell_status check_for_ids(const ncell_reader *reader, const table *t, int numbers) {
    const int dim = reader->dim;
    if (reader->options.columns || dim < 2 || reader->fractional[0] ||
        !(reader->fractional[1] || reader->fractional[dim - 1])) {
        return NEARCELL_OK;
    }
    // A coordinate that happens to be whole is usually still written with a decimal mark.
    ncell_cursor cursor = t->layout.body;
    ncell_take_row(&cursor, t->layout.separator, reader->fields);
    const bool settled = reader->options.dim || ncell_has_extension(reader->path, "xyz");
    if (ncell_parse_count(reader->fields->items[reader->columns[0]]) >= 0 &&
        (numbers > dim || (!settled && runs_like_ids(reader)))) {
        return NCELL_MALFORMED(
            reader, t->width_line,
            "column %d holds whole numbers, and may be an id or x; say which columns "
            "are the coordinates with --columns",
            reader->columns[0] + 1);
    }
    return NEARCELL_OK;
}

nearcell_status ncell_read_table(ncell_reader *reader) {
    table t = {};
    NCELL_TRY(ncell_find_layout(reader, &t.layout));
    if (t.layout.has_header) {
        NCELL_TRY(read_header(reader, &t));
        return read_rows(reader, &t);
    }
    int numbers = 0;
    NCELL_TRY(choose_without_header(reader, &t, &numbers));
    NCELL_TRY(read_rows(reader, &t));
    return check_for_ids(reader, &t, numbers);
}
