// PLY, in ASCII or binary. The vertices are read, and the other elements are checked for length.
#include "io/reader.h"

constexpr int MOST_ELEMENTS = 64;
constexpr int MOST_PROPERTIES = 1024;

typedef struct property {
    ncell_number_type type;
    ncell_number_type length_type; // of size 0 unless the property is a list
} property;

typedef struct element {
    ncell_text name;
    int64_t count, line;
    int first, end; // its properties
} element;

typedef struct header {
    bool ascii, big_endian;
    int element_count, property_count;
    element elements[MOST_ELEMENTS];
    property properties[MOST_PROPERTIES];
    ncell_text names[MOST_PROPERTIES];
} header;

static const ncell_type_names types[] = {
    {"char int8", 'i', 1},      {"uchar uint8", 'u', 1}, {"short int16", 'i', 2},
    {"ushort uint16", 'u', 2},  {"int int32", 'i', 4},   {"uint uint32", 'u', 4},
    {"int64", 'i', 8},          {"uint64", 'u', 8},      {"float float32", 'f', 4},
    {"double float64", 'f', 8}, {nullptr, 0, 0}};

static bool add_property(header *h, ncell_cursor *words) {
    property *p = &h->properties[h->property_count];
    ncell_text type = ncell_take_word(words);
    const bool list = ncell_text_is(type, "list");
    if (list) {
        p->length_type = ncell_type_named(types, ncell_take_word(words), h->big_endian);
        type = ncell_take_word(words);
    }
    p->type = ncell_type_named(types, type, h->big_endian);
    h->names[h->property_count++] = ncell_take_word(words);
    h->elements[h->element_count - 1].end = h->property_count;
    return p->type.size && (!list || (p->length_type.size && p->length_type.size < 8 &&
                                      p->length_type.kind != 'f'));
}

static nearcell_status read_header(ncell_reader *reader, header *h) {
    bool has_format = false;
    ncell_take_line(&reader->cursor);
    while (reader->cursor.at < reader->cursor.end) {
        const int64_t line = reader->cursor.line;
        const ncell_text text = ncell_take_line(&reader->cursor);
        ncell_cursor words = ncell_cursor_over(text);
        const ncell_text keyword = ncell_take_word(&words);
        bool valid = ncell_is_empty(keyword) || ncell_is_among(keyword, "comment obj_info");
        if (h->element_count == MOST_ELEMENTS || h->property_count == MOST_PROPERTIES) {
            return NCELL_MALFORMED(reader, line,
                                   "the header reaches the limit of %d elements or %d properties",
                                   MOST_ELEMENTS, MOST_PROPERTIES);
        }
        if (ncell_text_is(keyword, "format")) {
            const ncell_text format = ncell_take_word(&words);
            h->ascii = ncell_text_is(format, "ascii");
            h->big_endian = ncell_text_is(format, "binary_big_endian");
            valid = has_format =
                h->ascii || h->big_endian || ncell_text_is(format, "binary_little_endian");
        } else if (ncell_text_is(keyword, "element") && has_format) {
            const ncell_text name = ncell_take_word(&words);
            const int64_t count = ncell_parse_count(ncell_take_word(&words));
            h->elements[h->element_count++] =
                (element){name, count, line, h->property_count, h->property_count};
            valid = count >= 0;
        } else if (ncell_text_is(keyword, "property") && h->element_count > 0) {
            valid = add_property(h, &words);
        } else if (ncell_text_is(keyword, "end_header")) {
            // Where lines end in a bare CR, the data's first byte may happen to be LF.
            reader->cursor.at -=
                !h->ascii && text.begin[-1] == '\r' && reader->cursor.at == text.end + 2;
            return NEARCELL_OK;
        }
        if (!valid) {
            return NCELL_MALFORMED(reader, line, "'%.*s' is not valid here in a PLY header",
                                   NCELL_QUOTE(text));
        }
    }
    return NCELL_MALFORMED(reader, reader->cursor.line,
                           "the file is truncated: it has no end_header");
}

// Leaves the text of each property in the reader's fields; for a list, its length.
static nearcell_status take_ascii_record(ncell_reader *reader, const header *h, const element *e,
                                         int64_t record) {
    ncell_skip_space(&reader->cursor);
    const int64_t line = reader->fields->line = reader->cursor.line;
    const ncell_text text = ncell_take_line(&reader->cursor);
    if (ncell_is_empty(text)) {
        return NCELL_MALFORMED(reader, line,
                               "the file is truncated: it has %lld of its %lld '%.*s' rows",
                               (long long)record, (long long)e->count, NCELL_QUOTE(e->name));
    }
    ncell_cursor words = ncell_cursor_over(text);
    bool whole = true;
    for (int k = e->first; whole && k < e->end; k++) {
        const ncell_text word = reader->fields->items[k - e->first] = ncell_take_word(&words);
        int64_t length = h->properties[k].length_type.size ? ncell_parse_count(word) : 0;
        for (whole = !ncell_is_empty(word) && length >= 0; whole && length > 0; length--) {
            whole = !ncell_is_empty(ncell_take_word(&words));
        }
    }
    return whole && ncell_is_empty(ncell_take_word(&words))
               ? NEARCELL_OK
               : NCELL_MALFORMED(
                     reader, line, "this row has too %s values for '%.*s' %lld of %lld%s",
                     whole ? "many" : "few", NCELL_QUOTE(e->name), (long long)record + 1,
                     (long long)e->count, ncell_separator_advice(reader->fields->items[0]));
}

static nearcell_status read_ascii(ncell_reader *reader, const header *h, const element *e,
                                  bool vertices) {
    for (int64_t record = 0; record < e->count; record++) {
        NCELL_TRY(take_ascii_record(reader, h, e, record));
        if (vertices) {
            NCELL_TRY(ncell_add_point(reader, reader->fields->items, reader->fields->line));
        }
    }
    return ncell_check_spelling(reader, false);
}

// Steps over one record, and points `columns` at the chosen ones.
static nearcell_status take_binary_record(ncell_reader *reader, const header *h, const element *e,
                                          ncell_binary_column *columns) {
    for (int k = e->first; k < e->end; k++) {
        const property *p = &h->properties[k];
        const char *start = reader->cursor.at;
        NCELL_TRY(ncell_skip_bytes(reader, 1, p->length_type.size, "last values"));
        const int64_t length =
            p->length_type.size ? (int64_t)ncell_load_number(start, p->length_type) : 1;
        if (length < 0) {
            return NCELL_MALFORMED(reader, 0, "a list at byte %td has a negative length",
                                   start - reader->contents.begin);
        }
        NCELL_TRY(ncell_skip_bytes(reader, length, p->type.size, "last values"));
        for (int which = 0; which < ncell_columns_read(reader); which++) {
            if (reader->columns[which] == k - e->first) {
                columns[which] = (ncell_binary_column){p->type, start, 0};
            }
        }
    }
    return NEARCELL_OK;
}

static nearcell_status read_binary(ncell_reader *reader, const header *h, const element *e,
                                   bool vertices) {
    bool lists = false;
    for (int k = e->first; k < e->end; k++) {
        lists = lists || h->properties[k].length_type.size;
    }
    // Without lists, every record is like the first.
    const int64_t run = lists ? 1 : e->count;
    for (int64_t record = 0; record < e->count; record += run) {
        ncell_binary_column columns[NCELL_MOST_READ] = {};
        const char *start = reader->cursor.at;
        NCELL_TRY(take_binary_record(reader, h, e, columns));
        const int64_t size = reader->cursor.at - start;
        reader->cursor.at = start;
        NCELL_TRY(ncell_skip_bytes(reader, run, size, vertices ? "vertices" : "other elements"));
        for (int which = 0; which < NCELL_MOST_READ; which++) {
            columns[which].stride = size;
        }
        if (vertices) {
            NCELL_TRY(ncell_add_binary_points(reader, columns, run));
        }
    }
    return NEARCELL_OK;
}

static nearcell_status choose_vertices(ncell_reader *reader, const header *h,
                                       const element **vertices) {
    const element *e = h->elements;
    while (e < h->elements + h->element_count && !ncell_text_is(e->name, "vertex")) {
        e++;
    }
    if (e == h->elements + h->element_count) {
        return NCELL_MALFORMED(reader, 0, "the PLY header declares no 'vertex' element");
    }
    NCELL_TRY(ncell_choose_named(reader, h->names + e->first, e->end - e->first, e->line));
    for (int which = 0; which < ncell_columns_read(reader); which++) {
        if (h->properties[e->first + reader->columns[which]].length_type.size) {
            return NCELL_MALFORMED(reader, e->line, "the property for %s is a list",
                                   ncell_column_name(reader, which));
        }
    }
    *vertices = e;
    return NEARCELL_OK;
}

nearcell_status ncell_read_ply(ncell_reader *reader) {
    header h = {};
    const element *vertices = nullptr;
    NCELL_TRY(read_header(reader, &h));
    NCELL_TRY(choose_vertices(reader, &h, &vertices));
    for (const element *e = h.elements; e < h.elements + h.element_count; e++) {
        if (e->first < e->end) {
            NCELL_TRY(h.ascii ? read_ascii(reader, &h, e, e == vertices)
                              : read_binary(reader, &h, e, e == vertices));
        }
    }
    // A wrong count, or a binary file whose line ends were converted, leaves data over.
    ncell_skip_space(&reader->cursor);
    return reader->cursor.at == reader->cursor.end
               ? NEARCELL_OK
               : NCELL_MALFORMED(reader, h.ascii ? reader->cursor.line : 0,
                                 "there is more data than the header declares");
}
