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

// Properties is name:type:width, again and again. Names the columns, and finds `pos`.
static nearcell_status find_positions(const ncell_reader *reader, ncell_text properties,
                                      int64_t line, ncell_text *names, int *first, int *width) {
    static const char axes[] = "xyz";
    ncell_fields *parts = reader->fields;
    ncell_cursor cursor = ncell_cursor_over(properties);
    ncell_take_fields(&cursor, ':', parts);
    *first = -1;
    *width = 0;
    bool valid = parts->count % 3 == 0;
    for (int k = 0; valid && k < parts->count; k += 3) {
        const int64_t columns = ncell_parse_count(parts->items[k + 2]);
        valid = columns > 0 && columns <= NCELL_MOST_COLUMNS - *width;
        const bool positions = columns == 3 && ncell_is_among(parts->items[k], "pos positions");
        *first = positions ? *width : *first;
        for (int c = 0; valid && c < columns; c++) {
            names[(*width)++] = positions ? (ncell_text){axes + c, axes + c + 1} : parts->items[k];
        }
    }
    return valid && *first >= 0
               ? NEARCELL_OK
               : NCELL_MALFORMED(
                     reader, line,
                     "Properties is '%.*s'; it needs name:type:width for each column, with pos:R:3",
                     NCELL_QUOTE(properties));
}

// Without Properties, a row is an element and three coordinates, or the coordinates alone.
static nearcell_status read_comment(ncell_reader *reader, ncell_text comment, int64_t line,
                                    int *width) {
    const ncell_text properties = ncell_xyz_value(comment, "properties");
    const bool named = properties.begin && ncell_after(properties, ":").begin;
    ncell_text names[NCELL_MOST_COLUMNS];
    int first = 1;
    int usual_count = 3;
    if (named) {
        NCELL_TRY(find_positions(reader, properties, line, names, &first, width));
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
    NCELL_TRY(ncell_choose_usual(reader, named ? names : nullptr, *width,
                                 (const int[]){first, first + 1, first + 2}, usual_count,
                                 line + 1));
    return ncell_read_xyz_box(reader, comment, line, first);
}

// Gaussian's and ASE's ways of listing cell vectors among or after the atoms.
static bool is_cell_vector(const ncell_fields *row) {
    const char initial = ncell_lower(*row->items[0].begin);
    return (initial == 't' || initial == 'v') && ncell_is_among(row->items[0], "Tv VEC1 VEC2 VEC3");
}

static nearcell_status pass_cell_vector(const ncell_reader *reader) {
    return ncell_unread_box(reader, reader->fields->line, "rows of cell vectors are not read");
}

static nearcell_status take_atom(ncell_reader *reader, int64_t atom, int64_t count) {
    return ncell_take_row(&reader->cursor, ' ', reader->fields)
               ? NEARCELL_OK
               : NCELL_MALFORMED(reader, reader->cursor.line,
                                 "the file is truncated: it declares %lld atoms, and has %lld "
                                 "after the frame's second line, which must be a comment",
                                 (long long)count, (long long)atom);
}

// Leaves the cursor at the next frame's count, or at the end.
static nearcell_status end_frame(ncell_reader *reader, int64_t count, bool wanted) {
    const ncell_fields *row = reader->fields;
    while (ncell_take_row(&reader->cursor, ' ', reader->fields)) {
        if (row->count == 1 && ncell_parse_count(row->items[0]) >= 0) {
            reader->cursor = (ncell_cursor){row->items[0].begin, reader->cursor.end, row->line};
            return NEARCELL_OK;
        }
        if (!is_cell_vector(row)) {
            return NCELL_MALFORMED(
                reader, row->line,
                "there is more here than the %lld atoms that the frame's first line declares",
                (long long)count);
        }
        NCELL_TRY(wanted ? pass_cell_vector(reader) : NEARCELL_OK);
    }
    return NEARCELL_OK;
}

static nearcell_status take_count(ncell_reader *reader, int64_t *count) {
    ncell_skip_space(&reader->cursor);
    const int64_t line = reader->cursor.line;
    *count = ncell_parse_count(ncell_trim(ncell_take_line(&reader->cursor)));
    return *count >= 0 ? NEARCELL_OK
                       : NCELL_MALFORMED(reader, line, "expected the number of atoms alone");
}

static nearcell_status skip_frame(ncell_reader *reader) {
    int64_t count = 0;
    NCELL_TRY(take_count(reader, &count));
    ncell_take_line(&reader->cursor);
    for (int64_t atom = 0; atom < count; atom++) {
        NCELL_TRY(take_atom(reader, atom, count));
    }
    return end_frame(reader, count, false);
}

nearcell_status ncell_read_xyz(ncell_reader *reader) {
    int64_t count = 0;
    int width = 0;
    NCELL_TRY(ncell_seek_frame(reader, skip_frame));
    NCELL_TRY(take_count(reader, &count));
    const int64_t comment_line = reader->cursor.line;
    NCELL_TRY(read_comment(reader, ncell_take_line(&reader->cursor), comment_line, &width));
    const ncell_fields *row = reader->fields;
    for (int64_t atom = 0; atom < count; atom++) {
        NCELL_TRY(take_atom(reader, atom, count));
        if (row->count < width) {
            return NCELL_MALFORMED(reader, row->line,
                                   "atom %lld of %lld has %d of the %d columns expected%s",
                                   (long long)atom + 1, (long long)count, row->count, width,
                                   ncell_separator_advice(row->items[0]));
        }
        NCELL_TRY(is_cell_vector(row) ? pass_cell_vector(reader)
                                      : ncell_add_point(reader, row->items, row->line));
    }
    NCELL_TRY(ncell_check_spelling(reader, false));
    NCELL_TRY(end_frame(reader, count, true));
    reader->more_frames = reader->cursor.at < reader->cursor.end;
    return NEARCELL_OK;
}
