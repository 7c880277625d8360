// STL files, in text or binary. Normals are skipped, as exporters often get them wrong.
#include "io/reader.h"

#include <math.h>
#include <stdlib.h>

constexpr int HEADER = 84;
constexpr int RECORD = 50;
constexpr int NORMAL = 12;

// The reader's points are the corners, three to a triangle.
static long long triangle_number(const ncell_reader *reader) { return reader->count / 3 + 1; }

// ---- Binary ----

// The count that a header at the cursor gives, or -1 if there is no room for one.
static int64_t claimed_count(ncell_cursor cursor) {
    const ncell_number_type type = {'u', 4, false};
    return cursor.end - cursor.at < HEADER
               ? -1
               : (int64_t)ncell_load_number(cursor.at + HEADER - 4, type);
}

static int64_t room_for_triangles(ncell_cursor cursor) {
    return (cursor.end - cursor.at - HEADER) / RECORD;
}

static nearcell_status read_binary_solid(ncell_reader *reader) {
    const int64_t count = claimed_count(reader->cursor);
    if (count > room_for_triangles(reader->cursor)) {
        return NCELL_MALFORMED(reader, 0,
                               "the file is truncated, or is no STL file: its header counts %lld "
                               "triangles, and it ends in triangle %lld",
                               (long long)count, (long long)room_for_triangles(reader->cursor) + 1);
    }
    NCELL_TRY(ncell_reserve_points(reader, reader->count + 3 * count));
    reader->cursor.at += HEADER;
    for (int64_t k = 0; k < count; k++, reader->count += 3, reader->cursor.at += RECORD) {
        double *corners = (double *)reader->xyz + 3 * reader->count;
        for (ptrdiff_t n = 0; n < 9; n++) {
            corners[n] = ncell_load_number(reader->cursor.at + NORMAL + 4 * n,
                                           (ncell_number_type){'f', 4, false});
            if (!isfinite(corners[n])) {
                return NCELL_MALFORMED(reader, 0, "triangle %lld has a corner that is not finite",
                                       triangle_number(reader));
            }
        }
    }
    return NEARCELL_OK;
}

static nearcell_status read_binary(ncell_reader *reader) {
    ncell_cursor *cursor = &reader->cursor;
    do { // files may have been joined end to end
        NCELL_TRY(read_binary_solid(reader));
    } while (claimed_count(*cursor) > 0 && claimed_count(*cursor) <= room_for_triangles(*cursor));
    // Padding or a signature may follow. Whole records would be lost, and perhaps a solid with
    // them.
    const ptrdiff_t left = cursor->end - cursor->at;
    if (left && left % RECORD == 0 && memcmp(cursor->at, cursor->at + 1, (size_t)left - 1) != 0) {
        return NCELL_MALFORMED(reader, 0, "the header counts %lld triangles, but %lld more follow",
                               (long long)reader->count / 3, (long long)left / RECORD);
    }
    return NEARCELL_OK;
}

// ---- Text ----

static ncell_text peek(ncell_cursor cursor) { return ncell_take_word(&cursor); }

static ncell_text take_keyword(ncell_cursor *cursor) {
    ncell_text word = ncell_take_word(cursor);
    while (ncell_starts_comment(word) || ncell_text_is(word, "color")) {
        ncell_take_line(cursor);
        word = ncell_take_word(cursor);
    }
    return word;
}

static nearcell_status refuse_word(const ncell_reader *reader, ncell_text word, const char *due) {
    const int64_t line = reader->cursor.line;
    return ncell_is_empty(peek(reader->cursor))
               ? NCELL_MALFORMED(reader, line, "the file is truncated: it ends where %s is due",
                                 due)
               : NCELL_MALFORMED(reader, line, "'%.*s' stands where %s is due", NCELL_QUOTE(word),
                                 due);
}

// Takes a keyword. If it has two words, they may be joined or apart.
static bool complete(ncell_cursor *cursor, ncell_text word, const char *first, const char *second) {
    if (ncell_text_is(word, first)) {
        return !*second || ncell_text_is(ncell_take_word(cursor), second);
    }
    return ncell_starts_with(word, first) &&
           ncell_text_is((ncell_text){word.begin + strlen(first), word.end}, second);
}

static nearcell_status expect(ncell_reader *reader, const char *first, const char *second,
                              const char *due) {
    const ncell_text word = take_keyword(&reader->cursor);
    return complete(&reader->cursor, word, first, second) ? NEARCELL_OK
                                                          : refuse_word(reader, word, due);
}

static nearcell_status read_facet(ncell_reader *reader) {
    ncell_cursor *cursor = &reader->cursor;
    for (int k = 0; k < 4 && !ncell_starts_with(peek(*cursor), "outer"); k++) {
        ncell_take_word(cursor); // "normal", and its numbers
    }
    NCELL_TRY(expect(reader, "outer", "loop", "'outer loop'"));
    for (int corner = 0; corner < 3; corner++) {
        NCELL_TRY(expect(reader, "vertex", "", "'vertex'"));
        const int64_t line = cursor->line;
        ncell_text row[4] = {};
        for (int column = 1; column < 4; column++) {
            row[column] = ncell_take_word(cursor);
        }
        NCELL_TRY(cursor->at == cursor->end ? refuse_word(reader, row[3], "the rest of a facet")
                                            : ncell_add_point(reader, row, line));
    }
    NCELL_TRY(expect(reader, "end", "loop", "'endloop', after a triangle's three corners,"));
    return expect(reader, "end", "facet", "'endfacet'");
}

// Reads from after "solid". A name runs to the end of its line.
static nearcell_status read_solid(ncell_reader *reader) {
    ncell_cursor *cursor = &reader->cursor;
    ncell_take_line(cursor);
    ncell_text word = take_keyword(cursor);
    for (; ncell_text_is(word, "facet"); word = take_keyword(cursor)) {
        NCELL_TRY(read_facet(reader));
    }
    return ncell_starts_with(word, "endsolid") || complete(cursor, word, "end", "solid")
               ? NEARCELL_OK
               : refuse_word(reader, word, "'facet' or 'endsolid'");
}

static nearcell_status read_text(ncell_reader *reader) {
    ncell_cursor *cursor = &reader->cursor;
    for (bool more = true; more;) {
        const ncell_text word = take_keyword(cursor);
        if (!ncell_starts_with(word, "solid") && !ncell_starts_with(word, "\xEF\xBB\xBFsolid")) {
            return NCELL_MALFORMED(reader, cursor->line,
                                   "'%.*s' stands where an STL file has 'solid'",
                                   NCELL_QUOTE(word));
        }
        NCELL_TRY(read_solid(reader));
        ncell_take_line(cursor);
        // Whatever follows the last solid is ignored, unless it has corners.
        more = ncell_starts_with(peek(*cursor), "solid") ||
               ncell_after((ncell_text){cursor->at, cursor->end}, "vertex").begin;
    }
    return ncell_check_spelling(reader, true);
}

// Many binary headers begin with "solid" too. But they, or the first record, have a zero byte.
static bool is_binary(const ncell_reader *reader) {
    const ncell_cursor whole = ncell_cursor_over(reader->contents);
    const int64_t count = claimed_count(whole);
    if (count < 0 || whole.end - whole.at == HEADER + count * RECORD) {
        return count >= 0;
    }
    ncell_cursor text = reader->cursor;
    ncell_skip_space(&text);
    ncell_take_line(&text);
    const size_t start = room_for_triangles(whole) ? HEADER + RECORD : HEADER;
    return !ncell_text_is(peek(text), "facet") && memchr(whole.at, 0, start);
}

static nearcell_status read_corners(ncell_reader *reader, char **bytes, double scale) {
    NCELL_TRY(ncell_open_reader(reader, bytes));
    if (ncell_is_empty(peek(reader->cursor))) {
        return NCELL_MALFORMED(reader, 0, "the file is empty");
    }
    // The header of a binary file may be UTF-16 too, but then its count fits.
    const ncell_cursor whole = ncell_cursor_over(reader->contents);
    if (ncell_is_utf16(reader->contents) &&
        (claimed_count(whole) < 1 || claimed_count(whole) > room_for_triangles(whole))) {
        return NCELL_MALFORMED(reader, 0, "the file is UTF-16; save text as UTF-8");
    }
    const bool binary = is_binary(reader);
    reader->cursor = binary ? ncell_cursor_over(reader->contents) : reader->cursor;
    NCELL_TRY(binary ? read_binary(reader) : read_text(reader));
    double *corners = reader->xyz;
    for (int64_t k = 0; k < 3 * reader->count; k++) {
        corners[k] *= scale;
        if (!isfinite(corners[k])) {
            return NCELL_MALFORMED(reader, 0, "triangle %lld is too large for a scale of %g",
                                   (long long)k / 9 + 1, scale);
        }
    }
    return reader->count ? NEARCELL_OK : NCELL_MALFORMED(reader, 0, "the file has no triangles");
}

nearcell_status nearcell_read_stl(const char *path, double scale, nearcell_mesh *mesh,
                                  nearcell_error *error) {
    if (!path || !mesh) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "path or mesh is NULL");
    }
    *mesh = (nearcell_mesh){};
    if (!(scale > 0 && isfinite(scale))) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "scale is %g; it must be positive", scale);
    }
    ncell_reader reader = {
        .path = path, .error = error, .dim = 3, .columns = {1, 2, 3}, .precision = NEARCELL_DOUBLE};
    char *bytes = nullptr;
    const nearcell_status status = read_corners(&reader, &bytes, scale);
    free(bytes);
    if (status == NEARCELL_OK) {
        *mesh = (nearcell_mesh){reader.xyz, reader.count / 3};
    } else {
        free(reader.xyz);
    }
    return status;
}

void nearcell_mesh_free(nearcell_mesh *mesh) {
    if (mesh) {
        free((void *)mesh->corners);
        *mesh = (nearcell_mesh){};
    }
}
