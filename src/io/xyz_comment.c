// The comment line of an extended XYZ file: its keys, and the box that they declare.
#include "io/reader.h"

#include <math.h>

// Takes a word, or whatever is in quotes or brackets.
static ncell_text take_token(ncell_text *rest, const char *stops) {
    const char *open = ncell_is_empty(*rest) ? nullptr : strchr("\"'[{", *rest->begin);
    const char closing[] = {(char)(!open                          ? 0
                                   : *open == '[' || *open == '{' ? *open + 2
                                                                  : *open),
                            0};
    ncell_text token = {rest->begin + (open != nullptr), rest->begin + (open != nullptr)};
    while (token.end < rest->end && !strchr(open ? closing : stops, *token.end)) {
        token.end += *token.end == '\\' && token.end + 1 < rest->end ? 2 : 1;
    }
    *rest = ncell_trim((ncell_text){token.end + (open && token.end < rest->end), rest->end});
    return token;
}

ncell_text ncell_xyz_value(ncell_text comment, const char *key) {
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
    return (ncell_text){nullptr, nullptr};
}

static bool has_digit(ncell_text text) {
    while (text.begin < text.end && !ncell_is_digit(*text.begin)) {
        text.begin++;
    }
    return text.begin < text.end;
}

// Splits an array at white space and commas. Returns its length, or most + 1 if it is longer.
static int split_array(ncell_text array, ncell_text *items, int most) {
    int count = 0;
    for (const char *at = array.begin; at < array.end && count <= most;) {
        ncell_text item = {at, at};
        while (item.end < array.end && !strchr(" \t,", *item.end)) {
            item.end++;
        }
        if (!ncell_is_empty(item) && count++ < most) {
            items[count - 1] = item;
        }
        at = item.end + (item.end < array.end);
    }
    return count;
}

// One flag stands for all three.
static bool parse_flags(ncell_text pbc, bool periodic[3]) {
    ncell_text items[3];
    const int count = split_array(pbc, items, 3);
    bool valid = count == 1 || count == 3;
    for (int axis = 0; valid && axis < 3; axis++) {
        periodic[axis] = ncell_is_among(items[axis % count], "T true 1");
        valid = periodic[axis] || ncell_is_among(items[axis % count], "F false 0");
    }
    return valid;
}

static bool parse_vectors(ncell_text lattice, double vectors[3][3]) {
    ncell_text items[9];
    bool valid = split_array(lattice, items, 9) == 9;
    for (int k = 0; valid && k < 9; k++) {
        double *value = &vectors[k / 3][k % 3];
        valid = ncell_parse_number(items[k], value) != NCELL_NOT_A_NUMBER && isfinite(*value);
    }
    return valid;
}

// Takes the next word or number of a sentence.
static ncell_text take_term(ncell_text *rest) {
    static const char gaps[] = " \t,;:=_()[]\"'";
    while (rest->begin < rest->end && strchr(gaps, *rest->begin)) {
        rest->begin++;
    }
    const char *start = rest->begin;
    const bool numeric = start < rest->end && ncell_is_digit(*start);
    while (rest->begin < rest->end && !strchr(gaps, *rest->begin) &&
           !(numeric && *rest->begin == 'x')) {
        rest->begin++;
    }
    const ncell_text term = {start, rest->begin};
    rest->begin += rest->begin < rest->end && *rest->begin == 'x'; // as in 9x9x9
    return term;
}

// As in "box 9 9 9", "box 9.5" or "cell size 9". A lone whole number may be a count or an index, as
// in "water box 216 molecules".
static bool spells_out_a_box(ncell_text rest) {
    int needed = 0; // numbers, after the words so far
    for (ncell_text term = take_term(&rest); !ncell_is_empty(term); term = take_term(&rest)) {
        double value = 0;
        const ncell_spelling spelling = ncell_parse_number(term, &value);
        if (needed && spelling) {
            if (!--needed || spelling != NCELL_PLAIN) {
                return true;
            }
        } else if (ncell_is_among(term, "box cell lattice unitcell")) {
            needed = 2;
        } else if (ncell_is_among(term, "boxsize boxlength") ||
                   (needed && ncell_is_among(term, "size length lengths dimensions vectors"))) {
            needed = 1;
        } else if (!ncell_text_is(term, "x")) {
            needed = 0;
        }
    }
    return false;
}

static bool mentions_a_box(ncell_text comment) {
    return spells_out_a_box(comment) || has_digit(ncell_xyz_value(comment, "lattice")) ||
           has_digit(ncell_xyz_value(comment, "cell")) ||
           has_digit(ncell_xyz_value(comment, "box")) || ncell_after(comment, "Lattice=\"").begin ||
           ncell_after(comment, "Lattice=[").begin || ncell_after(comment, "CELL(abcABC)").begin;
}

nearcell_status ncell_read_xyz_box(ncell_reader *reader, ncell_text comment, int64_t line,
                                   int first) {
    // As in ASE, a lattice is periodic unless `pbc` says otherwise.
    ncell_file_box declared = {.box.periodic = {true, true, true}, .line = line};
    const bool *periodic = declared.box.periodic;
    const ncell_text pbc = ncell_xyz_value(comment, "pbc");
    if (pbc.begin && !parse_flags(pbc, declared.box.periodic)) {
        return ncell_unread_box(reader, line, "pbc is not three flags, as in pbc=\"T T F\"");
    }
    if (!parse_vectors(ncell_xyz_value(comment, "lattice"), declared.box.vectors)) {
        return (pbc.begin ? periodic[0] || periodic[1] || periodic[2] : mentions_a_box(comment))
                   ? ncell_unread_box(reader, line, "there is no Lattice=\"...\" of nine numbers")
                   : NEARCELL_OK;
    }
    for (int k = 0; k < reader->dim; k++) {
        const int axis = reader->columns[k] - first;
        declared.axes[k] = axis >= 0 && axis < 3 ? axis : -1;
    }
    return ncell_set_box(reader, &declared);
}
