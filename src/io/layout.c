// Finds a table's separator, its header, and where its titles end and its data begin.
#include "io/layout.h"

enum {
    SAMPLE = 200,       // rows with numbers that the layout is judged on
    MOST_TITLES = 1000, // rows without
};

// Steps over a comment mark, if the line starts with one.
static bool take_comment_mark(ncell_cursor *cursor) {
    const ncell_text rest = {cursor->at, cursor->end};
    const char *at = cursor->at;
    while (at < cursor->end && ncell_is_blank(*at)) {
        at++;
    }
    const char *mark = at;
    while (at < cursor->end &&
           (*at == '#' || *at == '%' || *at == '!' ||
            (*at == '/' && (at > mark || (at + 1 < cursor->end && at[1] == '/'))))) {
        at++;
    }
    if (at == mark) {
        return false;
    }
    // A spreadsheet's error value is a bad cell, and its row must not vanish.
    static const char *const errors[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NUM!", "#NAME?",  "#NULL!"};
    for (size_t k = 0; k < sizeof errors / sizeof *errors; k++) {
        if (ncell_starts_with((ncell_text){mark, rest.end}, errors[k])) {
            return false;
        }
    }
    cursor->at = at;
    return true;
}

bool ncell_take_row(ncell_cursor *cursor, char separator, ncell_fields *fields) {
    while (cursor->at < cursor->end) {
        if (take_comment_mark(cursor)) {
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
    bool starts_with_decimal;
} shape;

static shape shape_of(const ncell_fields *fields) {
    shape s = {.count = fields->count, .filled = fields->filled};
    for (int k = 0; k < fields->filled; k++) {
        double value = 0;
        const ncell_spelling spelling = ncell_parse_number(fields->items[k], &value);
        const bool number = spelling != NCELL_NOT_A_NUMBER;
        s.numbers += number;
        s.decimals += number && spelling != NCELL_PLAIN;
        s.starts_with_decimal |= k == 0 && s.decimals;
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
    *typical = count ? rows[count / 2] : (shape){0};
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

// A damaged first row still counts as data, so that it is reported and not skipped as a title.
static bool is_data(ncell_text line, shape row, shape typical) {
    return is_all_numbers(line) || row.starts_with_decimal ||
           (row.numbers > 0 && (row.numbers == row.filled ||
                                (as_wide(row, typical) && 2 * row.numbers >= typical.numbers)));
}

static int coordinate_names(const ncell_reader *reader) {
    int count = 0;
    for (int k = 0; k < reader->fields->filled; k++) {
        count += ncell_names_a_coordinate(reader, reader->fields->items[k]);
    }
    return count;
}

// The best header so far. Later lines win among equals.
typedef enum standing { NO_HEADER, OTHER_NAMES, IN_A_COMMENT, WRONG_WIDTH, CERTAIN } standing;

static standing standing_of(const ncell_reader *reader, shape row, shape typical, bool commented) {
    const bool fits = !typical.count || as_wide(row, typical);
    const int names = coordinate_names(reader);
    // A lone x may be a word of a title.
    const bool named = names > (row.filled > 1 && !reader->options.columns);
    if (commented) {
        return fits && named ? IN_A_COMMENT : NO_HEADER;
    }
    if (fits && named) {
        return CERTAIN;
    }
    if (names > 1 && row.numbers == 0) {
        return WRONG_WIDTH;
    }
    // By its extension the file's columns are x, y and z, so a line of words is a title.
    return fits && typical.count && row.filled > (typical.count > 1) &&
                   !ncell_has_extension(reader->path, "xyz")
               ? OTHER_NAMES
               : NO_HEADER;
}

nearcell_status ncell_find_layout(ncell_reader *reader, ncell_table_layout *layout) {
    shape typical = {0};
    *layout = (ncell_table_layout){.separator = choose_separator(reader, &typical)};
    standing best = NO_HEADER;
    ncell_cursor cursor = reader->cursor;
    for (int titles = 0; cursor.at < cursor.end && best != CERTAIN;) {
        const ncell_cursor start = cursor;
        const bool commented = take_comment_mark(&cursor);
        const ncell_cursor names = cursor;
        ncell_take_fields(&cursor, layout->separator, reader->fields);
        const shape row = shape_of(reader->fields);
        const standing found =
            row.filled ? standing_of(reader, row, typical, commented) : NO_HEADER;
        if (!commented && is_data((ncell_text){start.at, cursor.at}, row, typical) &&
            (found != CERTAIN || row.numbers >= typical.numbers)) {
            cursor = start;
            break;
        }
        if (found != NO_HEADER && found >= best) {
            best = found;
            layout->header = names;
        }
        titles += !commented && row.filled;
        if (titles > MOST_TITLES) {
            return NCELL_MALFORMED(reader, start.line, "no row of numbers in the first %d rows",
                                   MOST_TITLES);
        }
    }
    layout->has_header = best != NO_HEADER;
    layout->body = cursor;
    return NEARCELL_OK;
}
