// LAMMPS text dumps, of the styles atom and custom: frames of sections, each under an "ITEM:" line.
#include "io/layout.h"

#include <math.h>

typedef struct frame {
    int64_t count; // -1 until it is declared
    ncell_file_box declared;
    double origin[3];
    bool has_flags; // old dumps do not say which axes are periodic
    bool scaled;    // the coordinates are fractions of the box's vectors
    int width;
} frame;

// The names of each axis's column, in a length unit and scaled. Those with a u are unwrapped.
static const char *const position_names[2][3] = {{"x xu", "y yu", "z zu"},
                                                 {"xs xsu", "ys ysu", "zs zsu"}};

static bool next_row(ncell_reader *reader) {
    return ncell_take_row(&reader->cursor, ' ', reader->fields);
}

static bool is_item(const ncell_fields *row) { return ncell_starts_with(row->items[0], "ITEM:"); }

static bool is_item_named(const ncell_fields *row, const char *word) {
    return row->count > 1 && ncell_text_is(row->items[1], word) && is_item(row);
}

// A table's title may start with "Item:" too.
bool ncell_looks_like_lammps(const ncell_reader *reader) {
    ncell_cursor cursor = reader->cursor;
    const ncell_fields *row = reader->fields;
    return ncell_take_row(&cursor, ' ', reader->fields) && row->count > 1 && is_item(row) &&
           ncell_is_among(row->items[1], "TIMESTEP TIME UNITS NUMBER");
}

static nearcell_status read_count(ncell_reader *reader, frame *f) {
    const ncell_fields *row = reader->fields;
    if (!ncell_text_is(row->items[row->count - 1], "ATOMS")) {
        return NCELL_MALFORMED(reader, row->line,
                               "this dump is not of atoms; use the style atom or custom");
    }
    f->count = next_row(reader) && row->count == 1 ? ncell_parse_count(row->items[0]) : -1;
    return f->count >= 0 ? NEARCELL_OK
                         : NCELL_MALFORMED(reader, row->line, "expected the number of atoms");
}

static nearcell_status read_bounds_row(ncell_reader *reader, int width, double *values) {
    const ncell_fields *row = reader->fields;
    bool valid = next_row(reader) && row->count == width;
    for (int k = 0; valid && k < width; k++) {
        const ncell_spelling spelling = ncell_parse_number(row->items[k], &values[k]);
        valid =
            spelling != NCELL_NOT_A_NUMBER && spelling != NCELL_UNSURE_COMMA && isfinite(values[k]);
    }
    return valid ? NEARCELL_OK
                 : NCELL_MALFORMED(reader, row->line,
                                   "expected %d numbers, for a row of BOX BOUNDS", width);
}

// The rows are low, high and a tilt. They bound the tilted box, which is narrower by its tilts.
static nearcell_status set_restricted(const ncell_reader *reader, double rows[3][4], frame *f) {
    const double xy = rows[0][2];
    const double xz = rows[1][2];
    const double yz = rows[2][2];
    const double below[3] = {fmin(xy, 0) + fmin(xz, 0), fmin(yz, 0), 0};
    const double above[3] = {fmax(xy, 0) + fmax(xz, 0), fmax(yz, 0), 0};
    double (*vectors)[3] = f->declared.box.vectors;
    vectors[1][0] = xy;
    vectors[2][0] = xz;
    vectors[2][1] = yz;
    for (int axis = 0; axis < 3; axis++) {
        f->origin[axis] = rows[axis][0] - below[axis];
        vectors[axis][axis] = rows[axis][1] - above[axis] - f->origin[axis];
        if (vectors[axis][axis] < 0) {
            return NCELL_MALFORMED(reader, f->declared.line,
                                   "the box has a negative length along %c", "xyz"[axis]);
        }
    }
    return NEARCELL_OK;
}

static nearcell_status read_bounds(ncell_reader *reader, frame *f) {
    const ncell_fields *row = reader->fields;
    const ncell_text *words = row->items + 3;
    const bool general =
        row->count > 4 && ncell_text_is(words[0], "abc") && ncell_text_is(words[1], "origin");
    const bool tilted = row->count > 5 && ncell_text_is(words[0], "xy") &&
                        ncell_text_is(words[1], "xz") && ncell_text_is(words[2], "yz");
    const int labels = general ? 2 : tilted ? 3 : 0;
    f->declared = (ncell_file_box){.line = row->line};
    f->has_flags = row->count == 6 + labels;
    bool valid = f->has_flags || row->count == 3 + labels;
    for (int axis = 0; f->has_flags && axis < 3; axis++) {
        const ncell_text flag = words[labels + axis];
        f->declared.box.periodic[axis] = ncell_is_among(flag, "pp p");
        valid = valid && ncell_is_among(flag, "pp p f s m ff fs fm sf ss sm mf ms mm");
    }
    if (!valid) {
        return NCELL_MALFORMED(reader, row->line,
                               "expected BOX BOUNDS, then 'xy xz yz' or 'abc origin' if it is "
                               "triclinic, and three flags such as 'pp pp ff'");
    }
    double rows[3][4] = {};
    for (int axis = 0; axis < 3; axis++) {
        NCELL_TRY(read_bounds_row(reader, general ? 4 : 2 + tilted, rows[axis]));
    }
    for (int axis = 0; general && axis < 3; axis++) {
        memcpy(f->declared.box.vectors[axis], rows[axis], sizeof f->declared.box.vectors[axis]);
        f->origin[axis] = rows[axis][3];
    }
    return general ? NEARCELL_OK : set_restricted(reader, rows, f);
}

// Reads up to ITEM: ATOMS, which it leaves in the reader's fields. Other items are passed over.
static nearcell_status read_header(ncell_reader *reader, frame *f) {
    const ncell_fields *row = reader->fields;
    *f = (frame){.count = -1};
    while (next_row(reader)) {
        if (is_item_named(row, "ATOMS")) {
            return f->count >= 0 && f->declared.line
                       ? NEARCELL_OK
                       : NCELL_MALFORMED(reader, row->line,
                                         "the frame has no ITEM: %s before its atoms",
                                         f->count < 0 ? "NUMBER OF ATOMS" : "BOX BOUNDS");
        }
        NCELL_TRY(is_item_named(row, "NUMBER") ? read_count(reader, f)
                  : is_item_named(row, "BOX")  ? read_bounds(reader, f)
                                               : NEARCELL_OK);
    }
    return NCELL_MALFORMED(reader, reader->cursor.line,
                           "the file is truncated: the frame has no ITEM: ATOMS");
}

static nearcell_status take_atom(ncell_reader *reader, const frame *f, int64_t atom) {
    const bool found = next_row(reader);
    return found && !is_item(reader->fields)
               ? NEARCELL_OK
               : NCELL_MALFORMED(reader, found ? reader->fields->line : reader->cursor.line,
                                 "the frame is truncated: it declares %lld atoms, and has %lld",
                                 (long long)f->count, (long long)atom);
}

// Leaves the cursor at the next frame, or at the end.
static nearcell_status end_frame(ncell_reader *reader, const frame *f) {
    const ncell_cursor end = reader->cursor;
    if (!next_row(reader)) {
        return NEARCELL_OK;
    }
    reader->cursor = end;
    return is_item(reader->fields)
               ? NEARCELL_OK
               : NCELL_MALFORMED(reader, reader->fields->line,
                                 "there is more here than the %lld atoms that the frame declares",
                                 (long long)f->count);
}

static nearcell_status skip_frame(ncell_reader *reader) {
    frame f;
    NCELL_TRY(read_header(reader, &f));
    for (int64_t atom = 0; atom < f.count; atom++) {
        NCELL_TRY(take_atom(reader, &f, atom));
    }
    return end_frame(reader, &f);
}

// The axis of which this column is a position, or -1.
static int axis_of(ncell_text name, bool scaled) {
    int axis = 2;
    while (axis >= 0 && !ncell_is_among(name, position_names[scaled][axis])) {
        axis--;
    }
    return axis;
}

// Lengths are preferred to fractions, and then the first column of each axis.
static nearcell_status choose_columns(ncell_reader *reader, const ncell_text *names, int count) {
    const int64_t line = reader->fields->line;
    int found[2][3] = {{-1, -1, -1}, {-1, -1, -1}};
    int dim = 1;
    for (int k = 2 * count - 1; k >= 0; k--) {
        const int axis = axis_of(names[k / 2], k % 2);
        if (axis >= 0) {
            found[k % 2][axis] = k / 2;
            dim = axis < dim ? dim : axis + 1;
        }
    }
    dim = reader->options.dim ? reader->options.dim : dim;
    for (int scaled = 0; scaled < 2; scaled++) {
        const int *usual = found[scaled];
        if (reader->options.columns ||
            (usual[0] >= 0 && usual[dim > 1] >= 0 && usual[dim - 1] >= 0)) {
            NCELL_TRY(ncell_choose_usual(reader, names, count, usual, dim, line));
            return ncell_choose_attributes(reader, names, count, line);
        }
    }
    return NCELL_MALFORMED(reader, line,
                           "ITEM: ATOMS names no positions: x y z, xu yu zu, xs ys zs or xsu ysu "
                           "zsu; choose others with --columns");
}

// Finds which axes of the box the chosen columns lie along.
static nearcell_status match_axes(const ncell_reader *reader, const ncell_text *names, frame *f) {
    f->scaled = axis_of(names[reader->columns[0]], true) >= 0;
    bool valid = true;
    for (int k = 0; k < reader->dim; k++) {
        const ncell_text name = names[reader->columns[k]];
        f->declared.axes[k] = axis_of(name, f->scaled);
        valid = valid && f->scaled == (axis_of(name, true) >= 0);
    }
    for (int axis = 0; f->scaled && axis < 3; axis++) {
        valid = valid && !ncell_leans_on_coordinates(reader, &f->declared, axis);
    }
    return valid ? NEARCELL_OK
                 : NCELL_MALFORMED(reader, reader->fields->line,
                                   "scaled coordinates cannot be mixed with others, and in a "
                                   "tilted box they need all their axes");
}

static nearcell_status set_box(ncell_reader *reader, const frame *f) {
    const bool settled = reader->options.box == NEARCELL_BOX_READ && reader->options.periodic;
    return f->has_flags || settled
               ? ncell_set_box(reader, &f->declared)
               : ncell_unread_box(reader, f->declared.line,
                                  "not which of its axes are periodic, which --periodic can say");
}

static nearcell_status unscale(const ncell_reader *reader, const frame *f) {
    const int *axes = f->declared.axes;
    const int dim = reader->dim;
    for (int64_t atom = 0; atom < ncell_kept(reader, reader->count); atom++) {
        double *point = (double *)reader->xyz + atom * dim;
        double fractions[3] = {};
        memcpy(fractions, point, (size_t)dim * sizeof *point);
        for (int k = 0; k < dim; k++) {
            point[k] = f->origin[axes[k]];
            for (int from = 0; from < dim; from++) {
                point[k] += fractions[from] * f->declared.box.vectors[axes[from]][axes[k]];
            }
            if (!isfinite(point[k])) {
                return NCELL_MALFORMED(reader, f->declared.line,
                                       "in this box, a scaled position is beyond double's range");
            }
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_read_lammps(ncell_reader *reader) {
    const ncell_fields *row = reader->fields;
    frame f;
    NCELL_TRY(ncell_seek_frame(reader, skip_frame));
    NCELL_TRY(read_header(reader, &f));
    f.width = row->count - 2;
    NCELL_TRY(choose_columns(reader, row->items + 2, f.width));
    NCELL_TRY(match_axes(reader, row->items + 2, &f));
    NCELL_TRY(set_box(reader, &f));
    for (int64_t atom = 0; atom < f.count; atom++) {
        NCELL_TRY(take_atom(reader, &f, atom));
        if (row->count != f.width) {
            return NCELL_MALFORMED(reader, row->line,
                                   "this row has %d columns, but ITEM: ATOMS names %d%s",
                                   row->count, f.width, ncell_separator_advice(row->items[0]));
        }
        NCELL_TRY(ncell_add_point(reader, row->items, row->line));
    }
    NCELL_TRY(ncell_check_spelling(reader, false));
    NCELL_TRY(f.scaled ? unscale(reader, &f) : NEARCELL_OK);
    NCELL_TRY(end_frame(reader, &f));
    reader->more_frames = reader->cursor.at < reader->cursor.end;
    return NEARCELL_OK;
}
