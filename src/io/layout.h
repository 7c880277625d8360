// Working out how a table is laid out, from its first lines.
#ifndef NCELL_IO_LAYOUT_H
#define NCELL_IO_LAYOUT_H

#include "io/reader.h"

typedef struct ncell_table_layout {
    char separator;
    bool has_header;
    ncell_cursor header; // past any comment mark
    ncell_cursor body;   // the first row of data
} ncell_table_layout;

nearcell_status ncell_find_layout(ncell_reader *reader, ncell_table_layout *layout);

// Takes the next row that is neither empty nor a comment. Returns false at the end.
bool ncell_take_row(ncell_cursor *cursor, char separator, ncell_fields *fields);

static inline bool ncell_is_number(ncell_text text) {
    double value = 0;
    return ncell_parse_number(text, &value) != NCELL_NOT_A_NUMBER;
}

#endif
