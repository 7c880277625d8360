// Working out how a table is laid out, from its first lines.
#ifndef NCELL_IO_LAYOUT_H
#define NCELL_IO_LAYOUT_H

#include "io/reader.h"

typedef struct ncell_table_layout {
    char separator;
    bool has_header;
    ncell_cursor header; // over its line, past any comment mark
    bool row_names;      // the header leaves out a first column, as R and pandas may
    ncell_cursor body;   // the first row of data
} ncell_table_layout;

nearcell_status ncell_find_layout(ncell_reader *reader, ncell_table_layout *layout);

// Splits a header, which need not use the separator of its table.
void ncell_take_names(const ncell_reader *reader, ncell_cursor line, char separator);

// Steps over a comment mark, if the line starts with one.
bool ncell_take_comment_mark(ncell_cursor *cursor);

// Takes the next row that is neither empty nor a comment. Returns false at the end.
bool ncell_take_row(ncell_cursor *cursor, char separator, ncell_fields *fields);

// How many of the reader's fields are the names of coordinates.
int ncell_coordinate_names(const ncell_reader *reader);

static inline bool ncell_is_number(ncell_text text) {
    double value = 0;
    return ncell_parse_number(text, &value) != NCELL_NOT_A_NUMBER;
}

#endif
