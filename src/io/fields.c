// Cutting text into lines, words and fields.
#include "io/text.h"

ncell_text ncell_after(ncell_text text, const char *word) {
    for (; text.begin < text.end; text.begin++) {
        if (ncell_starts_with(text, word)) {
            return (ncell_text){text.begin + strlen(word), text.end};
        }
    }
    return (ncell_text){nullptr, nullptr};
}

bool ncell_is_among(ncell_text text, const char *list) {
    for (size_t length = 0; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (length == ncell_text_length(text) && !strncasecmp(text.begin, list, length)) {
            return true;
        }
    }
    return false;
}

ncell_text ncell_trim(ncell_text text) {
    while (text.begin < text.end && ncell_is_blank(*text.begin)) {
        text.begin++;
    }
    while (text.begin < text.end && ncell_is_blank(text.end[-1])) {
        text.end--;
    }
    return text;
}

bool ncell_is_utf16(ncell_text text) {
    constexpr int OPENING = 8;
    bool alternates = ncell_text_length(text) >= OPENING;
    for (int k = 1; alternates && k < OPENING; k++) {
        alternates = !text.begin[k] != !text.begin[k - 1];
    }
    return alternates || ncell_starts_with(text, "\xFF\xFE") || ncell_starts_with(text, "\xFE\xFF");
}

const char *ncell_separator_advice(ncell_text word) {
    const size_t length = ncell_text_length(word);
    const char *comma = memchr(word.begin, ',', length); // one may be a decimal mark
    return memchr(word.begin, ';', length) ||
                   (comma && memchr(comma + 1, ',', (size_t)(word.end - comma - 1)))
               ? "; this format takes spaces between values, not commas or semicolons"
               : "";
}

ncell_text ncell_take_line(ncell_cursor *cursor) {
    ncell_text line = {cursor->at, cursor->at};
    while (line.end < cursor->end && !ncell_is_line_end(*line.end)) {
        line.end++;
    }
    cursor->at = line.end;
    if (cursor->at < cursor->end) {
        cursor->at += 1 + (cursor->end - line.end > 1 && !memcmp(line.end, "\r\n", 2));
        cursor->line++;
    }
    return line;
}

void ncell_skip_space(ncell_cursor *cursor) {
    while (cursor->at < cursor->end) {
        if (ncell_is_blank(*cursor->at)) {
            cursor->at++;
        } else if (ncell_is_line_end(*cursor->at)) {
            ncell_take_line(cursor);
        } else {
            return;
        }
    }
}

// Where the field at `at` ends, if it has no quotes.
static const char *end_of_field(const char *at, const char *end, char separator) {
    const char other = (char)(separator == ' ' ? '\t' : separator);
    while (at < end && *at != separator &&
           ((unsigned char)*at > '\r' || (*at != other && !ncell_is_line_end(*at)))) {
        at++;
    }
    return at;
}

ncell_text ncell_take_word(ncell_cursor *cursor) {
    ncell_skip_space(cursor);
    const ncell_text word = {cursor->at, end_of_field(cursor->at, cursor->end, ' ')};
    cursor->at = word.end;
    return word;
}

// Takes a field in quotes, which may hold separators and line ends. Quotes that do not enclose a
// whole field are ordinary characters.
static bool take_quoted(ncell_cursor *cursor, char separator, ncell_text *field) {
    const char *close = memchr(cursor->at + 1, '"', (size_t)(cursor->end - cursor->at - 1));
    while (close && close + 1 < cursor->end && close[1] == '"') {
        close = memchr(close + 2, '"', (size_t)(cursor->end - close - 2));
    }
    if (!close) {
        return false;
    }
    const ncell_text rest = {close + 1, end_of_field(close + 1, cursor->end, separator)};
    if (!ncell_is_empty(ncell_trim(rest))) {
        return false;
    }
    *field = (ncell_text){cursor->at + 1, close};
    for (ncell_cursor inside = {field->begin, close, cursor->line}; inside.at < close;) {
        ncell_take_line(&inside);
        cursor->line = inside.line;
    }
    cursor->at = rest.end;
    return true;
}

static ncell_text take_field(ncell_cursor *cursor, char separator) {
    ncell_text field = {cursor->at, cursor->at};
    if (cursor->at == cursor->end || *cursor->at != '"' ||
        !take_quoted(cursor, separator, &field)) {
        field.end = cursor->at = end_of_field(cursor->at, cursor->end, separator);
    }
    return ncell_trim(field);
}

void ncell_take_fields(ncell_cursor *cursor, char separator, ncell_fields *fields) {
    fields->line = cursor->line;
    fields->count = fields->filled = 0;
    fields->quoted = false;
    while (fields->count <= NCELL_MOST_COLUMNS) {
        while (cursor->at < cursor->end &&
               (*cursor->at == ' ' || (*cursor->at == '\t' && separator != '\t'))) {
            cursor->at++;
        }
        const bool last = cursor->at == cursor->end || ncell_is_line_end(*cursor->at);
        if (separator == ' ' &&
            (last ||
             (fields->count > 0 && ncell_starts_comment((ncell_text){cursor->at, cursor->end})))) {
            break;
        }
        fields->quoted = fields->count ? fields->quoted : !last && *cursor->at == '"';
        const ncell_text field = take_field(cursor, separator);
        if (separator == ' ' && fields->count > 0 && !ncell_is_empty(field) &&
            (*field.begin == '[' || *field.begin == '(') &&
            !ncell_is_digit(fields->items[fields->count - 1].end[-1])) {
            fields->items[fields->count - 1].end = field.end; // the unit in "x [m]"
            continue;
        }
        fields->items[fields->count++] = field;
        fields->filled = ncell_is_empty(field) ? fields->filled : fields->count;
        if (separator != ' ') {
            if (cursor->at == cursor->end || *cursor->at != separator) {
                break;
            }
            cursor->at++;
        }
    }
    ncell_take_line(cursor);
}
