// Finds a table's separator, its header, and where its titles end and its data begin.
#include "io/layout.h"

enum {
    SAMPLE = 200,       // rows with numbers that the layout is judged on
    MOST_TITLES = 1000, // rows without
};

// A spreadsheet's error value, such as #DIV/0!, is a bad cell, and its row must not vanish.
static bool is_error_value(ncell_text text) {
    const char *end = text.begin + 1;
    while (end < text.end && ((*end >= 'A' && *end <= 'Z') || *end == '/' || *end == '0')) {
        end++;
    }
    return ncell_is_among((ncell_text){text.begin, end}, "#N/A #NV") ||
           (*text.begin == '#' && end - text.begin > 3 && end < text.end &&
            (*end == '!' || *end == '?'));
}

bool ncell_take_comment_mark(ncell_cursor *cursor) {
    ncell_text rest = {cursor->at, cursor->end};
    while (rest.begin < rest.end && ncell_is_blank(*rest.begin)) {
        rest.begin++;
    }
    if (!ncell_starts_comment(rest) || is_error_value(rest)) {
        return false;
    }
    for (cursor->at = rest.begin; cursor->at < cursor->end && *cursor->at == *rest.begin;) {
        cursor->at++;
    }
    return true;
}

bool ncell_take_row(ncell_cursor *cursor, char separator, ncell_fields *fields) {
    while (cursor->at < cursor->end) {
        if (ncell_take_comment_mark(cursor)) {
            ncell_take_line(cursor);
            continue;
        }
        ncell_take_fields(cursor, separator, fields);
        if (fields->filled > 0) {
            return true;
        }
    }
    return false;
}

typedef struct shape {
    int count, filled, numbers;
    int decimals;   // the numbers with a decimal mark
    int64_t digits; // in the fields that are numbers
    int run;        // the most numbers side by side
    ncell_text first;
    bool quoted; // the first field
    ncell_spelling first_spelling;
} shape;

static shape shape_of(const ncell_fields *fields) {
    shape s = {.count = fields->count,
               .filled = fields->filled,
               .first = fields->filled ? fields->items[0] : (ncell_text){},
               .quoted = fields->quoted};
    for (int k = 0, run = 0; k < fields->filled; k++) {
        double value = 0;
        const ncell_spelling spelling = ncell_parse_number(fields->items[k], &value);
        const bool number = spelling != NCELL_NOT_A_NUMBER;
        s.numbers += number;
        s.decimals += number && spelling != NCELL_PLAIN;
        run = number ? run + 1 : 0;
        s.run = run > s.run ? run : s.run;
        s.first_spelling = k ? s.first_spelling : spelling;
        for (const char *c = fields->items[k].begin; number && c < fields->items[k].end; c++) {
            s.digits += ncell_is_digit(*c);
        }
    }
    return s;
}

// Scores a separator by the digits that it turns into numbers, and finds a typical row of data.
static int64_t try_separator(const ncell_reader *reader, char separator, shape *typical) {
    shape rows[SAMPLE];
    int count = 0;
    int64_t score = 0;
    ncell_cursor cursor = reader->cursor;
    for (int seen = 0; count < SAMPLE && seen < SAMPLE + MOST_TITLES &&
                       ncell_take_row(&cursor, separator, reader->fields);
         seen++) {
        rows[count] = shape_of(reader->fields);
        score += 2 * rows[count].digits + (rows[count].count > 1);
        count += rows[count].numbers > 0;
    }
    *typical = count ? rows[count / 2] : (shape){};
    return score;
}

// Titles and labels have spaces in them too, so white space must do more than find a few digits.
static bool white_space_is_better(shape spaced, shape other) {
    return other.count <= 1 || spaced.decimals > other.decimals ||
           spaced.filled - spaced.numbers < other.filled - other.numbers;
}

static char choose_separator(const ncell_reader *reader, shape *typical) {
    char best = '\t';
    int64_t best_score = -1;
    for (const char *separator = "\t;|, "; *separator; separator++) {
        shape row;
        const int64_t score = try_separator(reader, *separator, &row);
        if (score > best_score && (*separator != ' ' || white_space_is_better(row, *typical))) {
            best = *separator;
            best_score = score;
            *typical = row;
        }
    }
    return best;
}

static bool as_wide(shape a, shape b) { return a.filled <= b.count && b.filled <= a.count; }

// Whether a line is numbers alone, whatever stands between them.
static bool is_all_numbers(ncell_text line) {
    int numbers = 0;
    for (const char *at = line.begin; at < line.end;) {
        ncell_text word = {at, at};
        while (word.end < line.end && !strchr(" \t;|,\"\r\n", *word.end)) {
            word.end++;
        }
        if (!ncell_is_empty(word) && !ncell_is_number(word)) {
            return false;
        }
        numbers += !ncell_is_empty(word);
        at = word.end + (word.end < line.end);
    }
    return numbers > 0;
}

// Fixed-width Fortran fields with nothing between them, as in -100.123-200.456.
static bool is_run_together(ncell_text line) {
    int points = 0;
    for (const char *c = line.begin; c < line.end; c++) {
        if (!ncell_is_digit(*c) && !strchr(" \t\r\n+-.*eEdD", *c)) {
            return false;
        }
        points += *c == '.' && c + 1 < line.end && ncell_is_digit(c[1]);
    }
    return points > 0;
}

// A damaged first row still counts as data, so that it is reported and not skipped as a title.
static bool may_be_data(ncell_text line, shape row, shape typical) {
    const bool has_a_point = row.run >= (typical.numbers < 3 ? typical.numbers : 3) &&
                             (row.run > 1 || row.first_spelling);
    const bool half_numbers =
        row.numbers > 0 && as_wide(row, typical) && 2 * row.numbers >= typical.numbers;
    return has_a_point || half_numbers || row.first_spelling > NCELL_PLAIN ||
           is_all_numbers(line) || is_run_together(line) ||
           (row.filled && ncell_is_among(row.first, "NA N/A null"));
}

int ncell_coordinate_names(const ncell_reader *reader) {
    int count = 0;
    for (int k = 0; k < reader->fields->filled; k++) {
        count += ncell_names_a_coordinate(reader, reader->fields->items[k]);
    }
    return count;
}

// Among words, those of a sentence are not names: "columns: x, y and z".
static void split_names(ncell_cursor line, char separator, ncell_fields *names) {
    ncell_cursor rest = line;
    const ncell_text label = ncell_take_word(&rest);
    const bool labelled = !ncell_is_empty(label) && label.end[-1] == ':' && rest.at < rest.end;
    ncell_take_fields(labelled ? &rest : &line, separator, names);
    int kept = 0;
    for (int k = 0; separator == ' ' && k < names->count; k++) {
        ncell_text name = names->items[k];
        name.end -= !ncell_is_empty(name) && name.end[-1] == ',';
        names->items[kept] = name;
        kept += !ncell_is_among(name, "and columns position positions coordinates");
    }
    if (separator == ' ') {
        names->count = names->filled = kept;
    }
}

void ncell_take_names(const ncell_reader *reader, ncell_cursor line, char separator) {
    const char candidates[] = {separator, ',', ';', ' '};
    int most = -1;
    for (size_t k = 0; k < sizeof candidates; k++) {
        split_names(line, candidates[k], reader->fields);
        const int names = ncell_coordinate_names(reader);
        // A lone x may be a word of a title.
        if (k == 0 || (names > most &&
                       (names > 1 || ncell_names_a_coordinate(reader, reader->fields->items[0])))) {
            most = names;
            separator = candidates[k];
        }
    }
    split_names(line, separator, reader->fields);
}

// The best header so far. Later lines win among equals.
typedef enum standing { NO_HEADER, OTHER_NAMES, IN_A_COMMENT, WRONG_WIDTH, CERTAIN } standing;

// R and pandas may write no name for a first column of quoted names or of row numbers.
static bool leaves_out_row_names(shape names, shape typical) {
    return names.filled > 0 && names.filled + 1 == typical.filled && !names.numbers &&
           typical.first_spelling <= NCELL_PLAIN &&
           (typical.quoted || (typical.first_spelling && typical.decimals == names.filled));
}

// Judges the names in the reader's fields.
static standing standing_of(const ncell_reader *reader, shape typical, bool commented) {
    const shape row = shape_of(reader->fields);
    if (!row.filled) {
        return NO_HEADER;
    }
    const int names = ncell_coordinate_names(reader);
    const bool named =
        names > !reader->options.columns || ncell_names_a_coordinate(reader, row.first);
    const bool fits = !typical.count || as_wide(row, typical) ||
                      (leaves_out_row_names(row, typical) && (named || row.quoted));
    if (fits && named) {
        return commented ? IN_A_COMMENT : CERTAIN;
    }
    if (names > 1 && !row.numbers) {
        return !commented ? WRONG_WIDTH : row.filled < typical.filled ? OTHER_NAMES : NO_HEADER;
    }
    if (!fits || !typical.count || (row.filled == 1 && typical.count > 1 && !row.quoted)) {
        return NO_HEADER;
    }
    // A comment is most likely prose, as is any line of words where the extension says x, y and z.
    const bool prose = commented || ncell_has_extension(reader->path, "xyz") ||
                       (row.filled > 1 && ncell_text_is(reader->fields->items[1], "="));
    return !prose || ncell_is_among(row.first, "id index idx") ? OTHER_NAMES : NO_HEADER;
}

nearcell_status ncell_find_layout(ncell_reader *reader, ncell_table_layout *layout) {
    shape typical = {};
    *layout = (ncell_table_layout){.separator = choose_separator(reader, &typical)};
    standing best = NO_HEADER;
    ncell_cursor cursor = reader->cursor;
    // A line that may be data starts the body, unless a certain header turns up before a sure row.
    for (int titles = 0; cursor.at < cursor.end && best != CERTAIN;) {
        const ncell_cursor start = cursor;
        const bool commented = ncell_take_comment_mark(&cursor);
        ncell_cursor line = cursor;
        line.end = ncell_take_line(&cursor).end;
        if (!commented) {
            cursor = start;
            ncell_take_fields(&cursor, layout->separator, reader->fields);
            line.end = cursor.at;
        }
        const shape row = commented ? (shape){} : shape_of(reader->fields);
        const bool sure =
            row.numbers > 0 && row.numbers >= typical.numbers && as_wide(row, typical);
        ncell_take_names(reader, line, layout->separator);
        const standing found = sure ? NO_HEADER : standing_of(reader, typical, commented);
        const bool data = sure || (!commented && found != CERTAIN &&
                                   may_be_data((ncell_text){line.at, line.end}, row, typical));
        if (found == CERTAIN ||
            (!data && !layout->body.at && found != NO_HEADER && found >= best)) {
            best = found;
            layout->header = line;
            layout->row_names = leaves_out_row_names(shape_of(reader->fields), typical);
            layout->body.at = nullptr;
        } else if (data && !layout->body.at) {
            layout->body = start;
        }
        titles += row.filled > 0;
        if (sure || (titles > MOST_TITLES && layout->body.at)) {
            break;
        }
        if (titles > MOST_TITLES) {
            return NCELL_MALFORMED(reader, start.line, "no row of numbers in the first %d rows",
                                   MOST_TITLES);
        }
    }
    layout->has_header = best != NO_HEADER;
    layout->body = layout->body.at ? layout->body : cursor;
    return NEARCELL_OK;
}
