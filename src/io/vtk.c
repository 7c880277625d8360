// Legacy VTK, in ASCII or binary. POINTS is read, and the other sections are checked for length.
#include "io/layout.h"

typedef struct vtk {
    ncell_reader *reader;
    bool ascii;
    bool has_points;
    bool lost;      // at a section of unknown length, past which nothing can be checked
    int64_t tuples; // in each attribute of the current POINT_DATA or CELL_DATA
    int64_t line;   // of the current heading; 0 in a binary file, where lines mean nothing
} vtk;

// The size is 0 for strings, bits and anything unknown.
static ncell_number_type type_named(ncell_text name) {
    static const ncell_type_names types[] = {{"char signed_char", 'i', 1},
                                             {"unsigned_char", 'u', 1},
                                             {"short", 'i', 2},
                                             {"unsigned_short", 'u', 2},
                                             {"int vtkidtype vtktypeint32", 'i', 4},
                                             {"unsigned_int vtktypeuint32", 'u', 4},
                                             {"long vtktypeint64", 'i', 8},
                                             {"unsigned_long vtktypeuint64", 'u', 8},
                                             {"float", 'f', 4},
                                             {"double", 'f', 8},
                                             {nullptr, 0, 0}};
    return ncell_type_named(types, name, true);
}

// Takes a heading's words, of which there are never more than four. Binary data follows its line.
static void take_heading(vtk *v, ncell_text words[4]) {
    ncell_cursor *cursor = &v->reader->cursor;
    ncell_skip_space(cursor);
    v->line = v->ascii ? cursor->line : 0;
    ncell_cursor line = ncell_cursor_over(ncell_take_line(cursor));
    for (int k = 0; k < 4; k++) {
        words[k] = ncell_take_word(&line);
    }
}

static nearcell_status truncated(const vtk *v, ncell_text section) {
    return NCELL_MALFORMED(v->reader, v->line,
                           "the file is truncated: it ends within the values of %.*s",
                           NCELL_QUOTE(section));
}

static nearcell_status skip_values(vtk *v, ncell_text section, int64_t tuples, int64_t width,
                                   int size) {
    int64_t count = 0;
    v->lost = tuples < 0 || width < 0 || size == 0 || __builtin_mul_overflow(tuples, width, &count);
    if (v->lost) {
        return NEARCELL_OK;
    }
    if (!v->ascii) {
        return ncell_skip_bytes(v->reader, count, size, "") == NEARCELL_OK ? NEARCELL_OK
                                                                           : truncated(v, section);
    }
    for (; count > 0; count--) {
        if (ncell_is_empty(ncell_take_word(&v->reader->cursor))) {
            return truncated(v, section);
        }
    }
    return NEARCELL_OK;
}

// METADATA runs to the next empty line.
static void skip_metadata(ncell_cursor *cursor) {
    ncell_cursor next = *cursor;
    if (ncell_text_is(ncell_take_word(&next), "METADATA")) {
        ncell_take_line(&next);
        while (!ncell_is_empty(ncell_trim(ncell_take_line(&next)))) {
        }
        *cursor = next;
    }
}

// A string is a line in ASCII. In binary, the top two bits of its length say how wide that is.
static nearcell_status skip_strings(vtk *v, ncell_text name, int64_t count) {
    ncell_cursor *cursor = &v->reader->cursor;
    for (; count > 0; count--) {
        if (cursor->at == cursor->end) {
            return truncated(v, name);
        }
        if (v->ascii) {
            ncell_take_line(cursor);
            continue;
        }
        const char *start = cursor->at;
        const int size = 8 >> ((unsigned char)*start >> 6);
        NCELL_TRY(skip_values(v, name, 1, 1, size));
        uint64_t length = (unsigned char)*start & 0x3FU;
        for (int k = 1; k < size; k++) {
            length = length << 8 | (unsigned char)start[k];
        }
        NCELL_TRY(skip_values(v, name, (int64_t)length, 1, 1));
    }
    return NEARCELL_OK;
}

static nearcell_status skip_field(vtk *v, int64_t arrays) {
    for (; arrays > 0 && !v->lost; arrays--) {
        ncell_text words[4]; // name, components, tuples, type
        skip_metadata(&v->reader->cursor);
        take_heading(v, words);
        const int64_t width = ncell_parse_count(words[1]);
        const int64_t tuples = ncell_parse_count(words[2]);
        if (ncell_is_empty(words[0])) {
            return NCELL_MALFORMED(v->reader, v->line,
                                   "the file is truncated: it ends within a FIELD");
        }
        if (ncell_is_among(words[3], "string utf8_string") && width == 1) {
            NCELL_TRY(skip_strings(v, words[0], tuples));
        } else if (!ncell_text_is(words[0], "NULL_ARRAY")) {
            NCELL_TRY(skip_values(v, words[0], tuples, width, type_named(words[3]).size));
        }
    }
    return NEARCELL_OK;
}

static bool is_section_after_points(ncell_text word) {
    return !ncell_is_empty(word) && *word.begin > '9' && // so that numbers are quickly passed
           ncell_is_among(word,
                          "CELLS VERTICES LINES POLYGONS TRIANGLE_STRIPS CELL_TYPES DIMENSIONS "
                          "POINT_DATA CELL_DATA FIELD METADATA");
}

static nearcell_status read_ascii_points(ncell_reader *reader, int64_t count) {
    while (reader->count < count) {
        ncell_text row[3];
        for (int k = 0; k < 3; k++) {
            row[k] = ncell_take_word(&reader->cursor);
        }
        if (is_section_after_points(row[0])) {
            return NCELL_MALFORMED(reader, reader->cursor.line,
                                   "POINTS declares %lld points, but %.*s begins after %lld",
                                   (long long)count, NCELL_QUOTE(row[0]), (long long)reader->count);
        }
        if (ncell_is_empty(row[2])) {
            return NCELL_MALFORMED(reader, reader->cursor.line,
                                   "the file is truncated: it has %lld of its %lld points",
                                   (long long)reader->count, (long long)count);
        }
        NCELL_TRY(ncell_add_point(reader, row, reader->cursor.line));
    }
    ncell_cursor next = reader->cursor;
    if (ncell_is_number(ncell_take_word(&next))) {
        return NCELL_MALFORMED(reader, next.line,
                               "there are more numbers than the %lld points that POINTS declares",
                               (long long)count);
    }
    return ncell_check_spelling(reader, false);
}

static nearcell_status read_points(vtk *v, const ncell_text words[4]) {
    static const char axes[] = "xyz";
    ncell_reader *reader = v->reader;
    const int64_t count = ncell_parse_count(words[1]);
    const ncell_number_type type = type_named(words[2]);
    if (count < 0 || !type.size || v->has_points) {
        return NCELL_MALFORMED(reader, v->line,
                               "expected one POINTS, with a count and a type such as float");
    }
    v->has_points = true;
    const ncell_text names[3] = {{axes, axes + 1}, {axes + 1, axes + 2}, {axes + 2, axes + 3}};
    NCELL_TRY(ncell_choose_named(reader, names, 3, v->line));
    if (v->ascii && !ncell_is_empty(words[3])) { // the values may start on the heading's line
        reader->cursor = (ncell_cursor){words[3].begin, reader->cursor.end, v->line};
    }
    if (v->ascii) {
        return read_ascii_points(reader, count);
    }
    const char *data = reader->cursor.at;
    const int64_t stride = 3 * (int64_t)type.size;
    NCELL_TRY(ncell_skip_bytes(reader, count, stride, "points"));
    ncell_binary_column columns[NCELL_MOST_READ];
    for (int which = 0; which < ncell_columns_read(reader); which++) {
        columns[which] = (ncell_binary_column){
            type, data + (count ? reader->columns[which] * type.size : 0), stride};
    }
    // What follows shows whether the count and the type were right.
    ncell_cursor next = reader->cursor;
    const ncell_text word = ncell_take_word(&next);
    if (!ncell_is_empty(word) && !is_section_after_points(word)) {
        return NCELL_MALFORMED(reader, 0,
                               "no section begins after the %lld points that POINTS declares",
                               (long long)count);
    }
    return ncell_add_binary_points(reader, columns, count);
}

// Each has "name type" in its heading, and this many values for a point or cell.
static int attribute_width(ncell_text keyword) {
    return ncell_is_among(keyword, "VECTORS NORMALS") ? 3
           : ncell_text_is(keyword, "TENSORS")        ? 9
           : ncell_text_is(keyword, "SCALARS")        ? 1
                                                      : -1;
}

static nearcell_status read_section(vtk *v, const ncell_text words[4]) {
    const ncell_text keyword = words[0];
    const int64_t first = ncell_parse_count(words[1]);
    const int64_t second = ncell_parse_count(words[2]);
    if (ncell_text_is(keyword, "POINTS")) {
        return read_points(v, words);
    }
    if (ncell_text_is(keyword, "FIELD")) {
        return skip_field(v, second);
    }
    if (ncell_is_among(keyword, "DIMENSIONS POINT_DATA CELL_DATA")) {
        v->tuples = first;
        return NEARCELL_OK;
    }
    if (ncell_text_is(keyword, "CELL_TYPES")) {
        return skip_values(v, keyword, first, 1, 4);
    }
    if (ncell_is_among(keyword, "CELLS VERTICES LINES POLYGONS TRIANGLE_STRIPS")) {
        ncell_cursor next = v->reader->cursor;
        if (!ncell_text_is(ncell_take_word(&next), "OFFSETS")) {
            return skip_values(v, keyword, second, 1, 4);
        }
        ncell_text heading[4]; // from version 5, cells are two arrays with their own headings
        take_heading(v, heading);
        NCELL_TRY(skip_values(v, keyword, first, 1, type_named(heading[1]).size));
        skip_metadata(&v->reader->cursor);
        take_heading(v, heading);
        return skip_values(v, keyword, second, 1, type_named(heading[1]).size);
    }
    ncell_cursor next = v->reader->cursor;
    const bool scalars = ncell_text_is(keyword, "SCALARS");
    if (scalars && ncell_text_is(ncell_take_word(&next), "LOOKUP_TABLE")) {
        ncell_take_line(&next);
        v->reader->cursor = next;
    }
    const int64_t width = scalars && !ncell_is_empty(words[3]) ? ncell_parse_count(words[3])
                                                               : attribute_width(keyword);
    return skip_values(v, keyword, v->tuples, width, type_named(words[2]).size);
}

nearcell_status ncell_read_vtk(ncell_reader *reader) {
    vtk v = {.reader = reader, .ascii = true};
    ncell_text words[4];
    ncell_take_line(&reader->cursor);
    ncell_take_line(&reader->cursor); // the title, which may be empty
    take_heading(&v, words);
    if (!ncell_is_among(words[0], "ASCII BINARY")) {
        return NCELL_MALFORMED(reader, v.line, "expected ASCII or BINARY, after the title line");
    }
    const bool ascii = ncell_text_is(words[0], "ASCII");
    take_heading(&v, words);
    if (!ncell_text_is(words[0], "DATASET") ||
        !ncell_is_among(words[1], "POLYDATA UNSTRUCTURED_GRID STRUCTURED_GRID")) {
        return NCELL_MALFORMED(reader, v.line,
                               "expected a DATASET that lists its points: POLYDATA, "
                               "UNSTRUCTURED_GRID or STRUCTURED_GRID");
    }
    for (v.ascii = ascii; !v.lost;) {
        skip_metadata(&reader->cursor);
        take_heading(&v, words);
        if (ncell_is_empty(words[0])) {
            break;
        }
        NCELL_TRY(read_section(&v, words));
    }
    return v.has_points ? NEARCELL_OK
           : v.lost     ? NCELL_MALFORMED(reader, v.line, "cannot read past '%.*s' to the POINTS",
                                          NCELL_QUOTE(words[0]))
                        : NCELL_MALFORMED(reader, v.line, "the file ends before any POINTS");
}
