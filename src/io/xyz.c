// The chemists' XYZ, plain and extended: a count, a comment, and a row for each atom.
#include "io/layout.h"

bool ncell_looks_like_xyz(const ncell_reader *reader) {
    ncell_cursor cursor = reader->cursor;
    ncell_skip_space(&cursor);
    const int64_t count = ncell_parse_count(ncell_trim(ncell_take_line(&cursor)));
    if (count < 0) {
        return false;
    }
    ncell_cursor second = cursor;
    second.end = ncell_take_line(&cursor).end;
    ncell_take_names(reader, second, ' ');
    const bool header = ncell_coordinate_names(reader) > 1 &&
                        !memchr(second.at, '=', (size_t)(second.end - second.at));
    const ncell_fields *row = reader->fields;
    ncell_take_fields(&cursor, ' ', reader->fields);
    // Otherwise it is a column of integers, or a table under its count.
    return !(header && row->count > 0 && ncell_is_number(row->items[0])) &&
           (row->count >= 3 || ncell_has_extension(reader->path, "xyz extxyz"));
}

// Takes a word, or whatever is in quotes or brackets.
static ncell_text take_token(ncell_text *rest, const char *stops) {
    const char *open = ncell_is_empty(*rest) ? NULL : strchr("\"'[{", *rest->begin);
    const char closing[] = {(char)(!open                          ? 0
                                   : *open == '[' || *open == '{' ? *open + 2
                                                                  : *open),
                            0};
    ncell_text token = {rest->begin + (open != NULL), rest->begin + (open != NULL)};
    while (token.end < rest->end && !strchr(open ? closing : stops, *token.end)) {
        token.end += *token.end == '\\' && token.end + 1 < rest->end ? 2 : 1;
    }
    *rest = ncell_trim((ncell_text){token.end + (open && token.end < rest->end), rest->end});
    return token;
}

// The value of key=value on the comment line. `begin` is NULL if the key is absent.
static ncell_text value_of(ncell_text comment, const char *key) {
    for (ncell_text rest = ncell_trim(comment); !ncell_is_empty(rest);) {
        const ncell_text name = take_token(&rest, " \t=:,;");
        if (ncell_is_empty(rest) || !strchr("=:,;", *rest.begin)) {
            continue;
        }
        const bool assigns = strchr("=:", *rest.begin);
        rest = ncell_trim((ncell_text){rest.begin + 1, rest.end});
        const ncell_text value = assigns ? take_token(&rest, " \t") : name;
        if (assigns && ncell_text_is(name, key)) {
            return value;
        }
    }
    return (ncell_text){NULL, NULL};
}

static bool has_digit(ncell_text text) {
    while (text.begin < text.end && !ncell_is_digit(*text.begin)) {
        text.begin++;
    }
    return text.begin < text.end;
}

// As in ASE, a lattice is periodic unless `pbc` says otherwise.
static bool is_periodic(ncell_text comment) {
    const ncell_text pbc = value_of(comment, "pbc");
    if (pbc.begin) {
        return ncell_after(pbc, "t").begin || ncell_after(pbc, "1").begin;
    }
    return has_digit(value_of(comment, "lattice")) || has_digit(value_of(comment, "cell")) ||
           has_digit(value_of(comment, "box")) || ncell_after(comment, "Lattice=\"").begin ||
           ncell_after(comment, "CELL(abcABC)").begin;
}

// Properties is name:type:width, again and again. Finds where `pos` starts, and the total width.
static nearcell_status find_positions(const ncell_reader *reader, ncell_text properties,
                                      int64_t line, int *first, int *width) {
    ncell_fields *parts = reader->fields;
    ncell_cursor cursor = ncell_cursor_over(properties);
    ncell_take_fields(&cursor, ':', parts);
    *first = -1;
    *width = 0;
    bool valid = parts->count % 3 == 0;
    for (int k = 0; valid && k < parts->count; k += 3) {
        const int64_t columns = ncell_parse_count(parts->items[k + 2]);
        valid = columns > 0 && columns <= NCELL_MOST_COLUMNS - *width;
        if (columns == 3 && ncell_is_among(parts->items[k], "pos positions")) {
            *first = *width;
        }
        *width += valid ? (int)columns : 0;
    }
    return valid && *first >= 0
               ? NEARCELL_OK
               : NCELL_MALFORMED(
                     reader, line,
                     "Properties is '%.*s'; it needs name:type:width for each column, with pos:R:3",
                     NCELL_QUOTE(properties));
}

// Without Properties, a row is an element and three coordinates, or the coordinates alone.
static nearcell_status choose_columns(ncell_reader *reader, ncell_text comment, int64_t line,
                                      int *width) {
    const ncell_text properties = value_of(comment, "properties");
    int first = 1;
    int usual_count = 3;
    if (properties.begin && ncell_after(properties, ":").begin) {
        NCELL_TRY(find_positions(reader, properties, line, &first, width));
    } else {
        ncell_cursor cursor = reader->cursor;
        const ncell_fields *row = reader->fields;
        const bool any = ncell_take_row(&cursor, ' ', reader->fields);
        int labels = any ? 0 : 1;
        for (int k = 0; any && k < 2 && k < row->count; k++) {
            labels = ncell_is_number(row->items[k]) ? labels : k + 1; // an index may come first
        }
        const int64_t atomic_number = any ? ncell_parse_count(row->items[0]) : 0;
        first = labels ? labels : row->count == 4 && atomic_number >= 1 && atomic_number <= 118;
        *width = any && row->count > first + 3 ? row->count : first + 3;
        usual_count = first ? 3 : *width;
    }
    return ncell_choose_unnamed(reader, *width, (const int[]){first, first + 1, first + 2},
                                usual_count, line + 1);
}

static nearcell_status check_what_follows(ncell_reader *reader, int64_t count) {
    const ncell_fields *row = reader->fields;
    if (!ncell_take_row(&reader->cursor, ' ', reader->fields)) {
        return NEARCELL_OK;
    }
    if (ncell_text_is(row->items[0], "VEC1")) {
        return ncell_refuse_box(reader, row->line);
    }
    reader->more_frames = row->count == 1 && ncell_parse_count(row->items[0]) >= 0;
    return reader->more_frames
               ? NEARCELL_OK
               : NCELL_MALFORMED(
                     reader, row->line,
                     "there is more here than the %lld atoms that the first line declares",
                     (long long)count);
}

nearcell_status ncell_read_xyz(ncell_reader *reader) {
    ncell_skip_space(&reader->cursor);
    const int64_t count = ncell_parse_count(ncell_trim(ncell_take_line(&reader->cursor)));
    const int64_t comment_line = reader->cursor.line;
    const ncell_text comment = ncell_take_line(&reader->cursor);
    if (is_periodic(comment)) {
        return ncell_refuse_box(reader, comment_line);
    }
    int width = 0;
    NCELL_TRY(choose_columns(reader, comment, comment_line, &width));
    const ncell_fields *row = reader->fields;
    while (reader->count < count) {
        if (!ncell_take_row(&reader->cursor, ' ', reader->fields)) {
            return NCELL_MALFORMED(reader, reader->cursor.line,
                                   "the file is truncated: it declares %lld atoms, and has %lld "
                                   "after line 2, which must be a comment",
                                   (long long)count, (long long)reader->count);
        }
        if (row->count < width) {
            return NCELL_MALFORMED(
                reader, row->line, "atom %lld of %lld has %d of the %d columns expected",
                (long long)reader->count + 1, (long long)count, row->count, width);
        }
        // Gaussian's and ASE's ways of listing cell vectors among the atoms.
        if (ncell_is_among(row->items[0], "Tv VEC1")) {
            return ncell_refuse_box(reader, row->line);
        }
        NCELL_TRY(ncell_add_point(reader, row->items, row->line));
    }
    NCELL_TRY(ncell_check_spelling(reader, false));
    return check_what_follows(reader, count);
}
