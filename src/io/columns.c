// Deciding which columns hold the coordinates. Where that is not clear, it asks and does not guess.
#include "io/reader.h"

static const char units[] =
    "m cm mm um \xC2\xB5m \xCE\xBCm nm pm km in ft au pc kpc mpc a ang \xC3\x85 "
    "angstrom bohr px meter meters metre metres";
static const char position_words[] =
    "pos position positions coord coords coordinate coordinates point points";
static const char height_words[] = "height depth elevation elev altitude alt";

static bool is_punctuation(char c) { return c && strchr(" \t_-.:/'[]()", c); }

ncell_name_parts ncell_parts_of(ncell_text name) {
    ncell_name_parts parts = {.unit = {name.end, name.end}};
    for (const char *at = name.begin; at < name.end && parts.count < 4;) {
        ncell_text word = {at, at};
        while (word.end < name.end && !is_punctuation(*word.end)) {
            word.end++;
        }
        const bool bracketed = at > name.begin && (at[-1] == '[' || at[-1] == '(');
        if (parts.count > 0 && !ncell_is_empty(word) &&
            (ncell_is_among(word, units) || (bracketed && !ncell_is_among(word, "0 1 2 x y z")))) {
            // "m/s" and the like make it some other quantity.
            parts.unit = word;
            parts.count = word.end < name.end && *word.end == '/' ? 4 : parts.count;
            break;
        }
        if (!ncell_is_empty(word)) {
            parts.words[parts.count++] = word;
        }
        at = word.end + (word.end < name.end);
    }
    return parts;
}

// x, X (m), pos_x, xcoord, PositionX, Points:0 and the like. -1 for any other name.
static int axis_named(ncell_text name) {
    const ncell_name_parts parts = ncell_parts_of(name);
    if (parts.count == 0 || parts.count > 2) {
        return -1;
    }
    const ncell_text first = parts.words[0];
    const ncell_text last = parts.words[parts.count - 1];
    const bool joined = parts.count == 1;
    const ncell_text head = {first.begin, joined ? first.end - 1 : first.end};
    const ncell_text tail = {joined ? last.begin + 1 : last.begin, last.end};
    for (int axis = 0; axis < 3; axis++) {
        const bool leads =
            ncell_lower(*first.begin) == "xyz"[axis] && (joined || ncell_text_length(first) == 1);
        const bool ends =
            (ncell_lower(last.end[-1]) == "xyz"[axis] || last.end[-1] == "012"[axis]) &&
            (joined || ncell_text_length(last) == 1);
        if ((leads && (ncell_is_empty(tail) || ncell_is_among(tail, position_words))) ||
            (ends && ncell_is_among(head, position_words))) {
            return axis;
        }
    }
    return -1;
}

bool ncell_is_length_unit(ncell_text text) {
    if (ncell_text_length(text) > 2 && is_punctuation(*text.begin)) {
        text = (ncell_text){text.begin + 1, text.end - 1};
    }
    return ncell_is_among(text, units);
}

// The items of the `columns` option. Returns how many there are, up to 4.
static int wanted_columns(const ncell_reader *reader, ncell_text wanted[4]) {
    int count = 0;
    for (const char *at = reader->options.columns; at && count < 4; count++) {
        const char *end = at + strcspn(at, ",");
        wanted[count] = ncell_trim((ncell_text){at, end});
        at = *end ? end + 1 : nullptr;
    }
    return count;
}

bool ncell_names_a_coordinate(const ncell_reader *reader, ncell_text name) {
    ncell_text wanted[4];
    bool found = axis_named(name) >= 0;
    for (int k = wanted_columns(reader, wanted) - 1; k >= 0; k--) {
        found =
            found || (ncell_parse_count(wanted[k]) < 0 && ncell_same_text(name, wanted[k], true));
    }
    return found;
}

typedef struct header {
    const ncell_text *names; // NULL if the columns have none
    int64_t count;
    int64_t line;
    char listing[200]; // for messages
} header;

static header header_of(const ncell_text *names, int64_t count, int64_t line) {
    header h = {names, count, line, ""};
    if (!names) {
        snprintf(h.listing, sizeof h.listing, "numbered 1 to %lld, and have no names",
                 (long long)count);
    }
    size_t used = 0;
    for (int64_t k = 0; names && k < count && used < sizeof h.listing; k++) {
        const bool fits = used + 50 < sizeof h.listing;
        used += (size_t)snprintf(h.listing + used, sizeof h.listing - used,
                                 fits ? "%s'%.*s'" : "%s...", k ? ", " : "", NCELL_QUOTE(names[k]));
        used = fits ? used : sizeof h.listing;
    }
    return h;
}

// Finds a name as written, or else in any case, or else as an axis with a unit. A number is always
// a position.
static nearcell_status find_column(const ncell_reader *reader, const header *h, ncell_text wanted,
                                   int *column) {
    const int64_t number = ncell_parse_count(wanted);
    int found = number >= 1 && number <= h->count && number <= INT32_MAX;
    *column = found ? (int)number - 1 : 0;
    for (int pass = 0; number < 0 && h->names && !found && pass < 3; pass++) {
        for (int k = 0; k < h->count; k++) {
            const bool as_axis = ncell_text_length(wanted) == 1 && axis_named(wanted) >= 0 &&
                                 axis_named(wanted) == axis_named(h->names[k]);
            if (pass < 2 ? ncell_same_text(h->names[k], wanted, pass) : as_axis) {
                *column = k;
                found++;
            }
        }
    }
    return found == 1
               ? NEARCELL_OK
               : NCELL_MALFORMED(reader, h->line, "%s column is '%.*s'; the columns are %s",
                                 found ? "more than one" : "no", NCELL_QUOTE(wanted), h->listing);
}

// After the coordinates.
static nearcell_status choose_radius(ncell_reader *reader, const header *h) {
    const char *name = reader->options.radius_column;
    if (!name) {
        return NEARCELL_OK;
    }
    int *column = &reader->columns[reader->dim];
    NCELL_TRY(find_column(reader, h, ncell_trim((ncell_text){name, name + strlen(name)}), column));
    reader->found[reader->found_count++] = NCELL_RADIUS;
    for (int axis = 0; axis < reader->dim; axis++) {
        if (reader->columns[axis] == *column) {
            return NCELL_MALFORMED(reader, h->line,
                                   "column %d is both %c and the radius; list the coordinates "
                                   "with --columns",
                                   *column + 1, "xyz"[axis]);
        }
    }
    return NEARCELL_OK;
}

static nearcell_status choose_wanted(ncell_reader *reader, const header *h) {
    ncell_text wanted[4];
    const int dim = wanted_columns(reader, wanted);
    if (dim > 3 || (reader->options.dim && reader->options.dim != dim)) {
        return NCELL_FAIL(reader->error, NEARCELL_BAD_ARGUMENT, "--columns must list %s",
                          dim > 3 ? "one to three columns" : "as many columns as --dim says");
    }
    reader->dim = dim;
    for (int axis = 0; axis < dim; axis++) {
        NCELL_TRY(find_column(reader, h, wanted[axis], &reader->columns[axis]));
        for (int earlier = 0; earlier < axis; earlier++) {
            if (reader->columns[earlier] == reader->columns[axis]) {
                return NCELL_FAIL(reader->error, NEARCELL_BAD_ARGUMENT,
                                  "--columns lists column %d twice", reader->columns[axis] + 1);
            }
        }
    }
    return choose_radius(reader, h);
}

// With fewer than three axes found, another may be there under a name that was not recognised.
static nearcell_status check_no_axis_is_missed(const ncell_reader *reader, const header *h) {
    if (reader->dim == 1 && h->count > 1 + reader->found_count && !reader->options.dim) {
        return NCELL_MALFORMED(
            reader, h->line, "no column is named y; give --dim 1, or choose with --columns from %s",
            h->listing);
    }
    for (int k = 0; k < h->count && reader->dim < 3 && !reader->options.dim; k++) {
        const ncell_name_parts parts = ncell_parts_of(h->names[k]);
        const ncell_text word = parts.words[0];
        const bool like_axis = parts.count > 0 && ncell_lower(*word.begin) == "xyz"[reader->dim];
        if (like_axis || axis_named(h->names[k]) >= reader->dim ||
            (parts.count > 0 && ncell_is_among(word, height_words))) {
            return NCELL_MALFORMED(
                reader, h->line,
                "column '%.*s' may be a coordinate too; list the coordinates with "
                "--columns, or give --dim %d to leave it out",
                NCELL_QUOTE(h->names[k]), reader->dim);
        }
    }
    return NEARCELL_OK;
}

static nearcell_status check_units_agree(const ncell_reader *reader, const header *h) {
    const ncell_text x = h->names[reader->columns[0]];
    const int lengths = reader->dim + (reader->options.radius_column != nullptr);
    for (int which = 1; which < lengths; which++) {
        const ncell_text other = h->names[reader->columns[which]];
        const ncell_text pair[2] = {ncell_parts_of(x).unit, ncell_parts_of(other).unit};
        if (!ncell_is_empty(pair[0]) && !ncell_is_empty(pair[1]) &&
            !ncell_same_text(pair[0], pair[1], true)) {
            return NCELL_MALFORMED(
                reader, h->line,
                "columns '%.*s' and '%.*s' have different units; convert them to one",
                NCELL_QUOTE(x), NCELL_QUOTE(other));
        }
    }
    return NEARCELL_OK;
}

nearcell_status ncell_choose_named(ncell_reader *reader, const ncell_text *names, int count,
                                   int64_t line) {
    const header h = header_of(names, count, line);
    if (reader->options.columns) {
        return choose_wanted(reader, &h);
    }
    int found[3] = {};
    for (int k = 0; k < count; k++) {
        const int axis = axis_named(names[k]);
        if (axis >= 0) {
            reader->columns[axis] = k;
            found[axis]++;
        }
    }
    if (!found[0] && !found[1] && !found[2] && reader->options.dim == count) {
        return ncell_choose_usual(reader, names, count, (const int[]){0, 1, 2}, count, line);
    }
    if (!found[0] && !found[1] && !found[2] && count <= 3 && count > 0) {
        return NCELL_MALFORMED(
            reader, line,
            "no column is named x; give --dim %d to use them all, or choose with --columns from %s",
            count, h.listing);
    }
    reader->dim = reader->options.dim ? reader->options.dim : found[2] ? 3 : found[1] ? 2 : 1;
    for (int axis = 0; axis < reader->dim; axis++) {
        if (found[axis] != 1) {
            return NCELL_MALFORMED(reader, line,
                                   "%s column is named %c; choose with --columns from %s",
                                   found[axis] ? "more than one" : "no", "xyz"[axis], h.listing);
        }
    }
    NCELL_TRY(choose_radius(reader, &h));
    NCELL_TRY(ncell_choose_attributes(reader, names, count, line));
    NCELL_TRY(check_no_axis_is_missed(reader, &h));
    return check_units_agree(reader, &h);
}

nearcell_status ncell_choose_usual(ncell_reader *reader, const ncell_text *names, int64_t count,
                                   const int usual[3], int64_t usual_count, int64_t line) {
    const header h = header_of(names, count, line);
    if (reader->options.columns) {
        return choose_wanted(reader, &h);
    }
    const int dim = reader->options.dim;
    if (!dim && usual_count > 3) {
        return NCELL_MALFORMED(reader, line,
                               "there are %lld columns of numbers and no names; say which are the "
                               "coordinates, as in --columns 1,2,3 (each row must be a point)",
                               (long long)usual_count);
    }
    if (dim > usual_count || usual_count < 1) {
        return NCELL_MALFORMED(reader, line,
                               "there are only %lld columns of numbers, and %d are needed",
                               (long long)usual_count, dim ? dim : 1);
    }
    reader->dim = dim ? dim : (int)usual_count;
    memcpy(reader->columns, usual, 3 * sizeof *usual);
    return choose_radius(reader, &h);
}
