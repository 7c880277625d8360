// Pieces of a file's text: lines, words, fields and numbers.
#ifndef NCELL_IO_TEXT_H
#define NCELL_IO_TEXT_H

#include <stdint.h>
#include <string.h>
#include <strings.h>

typedef struct ncell_text {
    const char *begin, *end;
} ncell_text;

static inline size_t ncell_text_length(ncell_text text) { return (size_t)(text.end - text.begin); }
static inline bool ncell_is_empty(ncell_text text) { return text.begin == text.end; }
static inline bool ncell_is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool ncell_is_blank(char c) { return c == ' ' || c == '\t'; }
static inline bool ncell_is_line_end(char c) { return c == '\n' || c == '\r'; }
static inline char ncell_lower(char c) { return (char)(c >= 'A' && c <= 'Z' ? c + 'a' - 'A' : c); }

static inline bool ncell_same_text(ncell_text a, ncell_text b, bool any_case) {
    const size_t length = ncell_text_length(a);
    return length == ncell_text_length(b) &&
           !(any_case ? strncasecmp(a.begin, b.begin, length) : memcmp(a.begin, b.begin, length));
}

// These three ignore letter case.
static inline bool ncell_starts_with(ncell_text text, const char *prefix) {
    return ncell_text_length(text) >= strlen(prefix) &&
           !strncasecmp(text.begin, prefix, strlen(prefix));
}

static inline bool ncell_text_is(ncell_text text, const char *word) {
    return ncell_text_length(text) == strlen(word) && ncell_starts_with(text, word);
}

// What follows the first `word` in the text; `begin` is NULL if there is none.
ncell_text ncell_after(ncell_text text, const char *word);

// Whether `text` is one of the words of `list`, which are separated by spaces.
bool ncell_is_among(ncell_text text, const char *list);

ncell_text ncell_trim(ncell_text text);

// Whether the text opens as UTF-16 does: with its mark, or with ASCII in every other byte.
bool ncell_is_utf16(ncell_text text);

// For a row that is short of words: an end for the message, if other separators may be the cause.
const char *ncell_separator_advice(ncell_text word);

static inline bool ncell_starts_comment(ncell_text text) {
    return !ncell_is_empty(text) &&
           (*text.begin == '#' || *text.begin == '%' || *text.begin == '!' ||
            (*text.begin == '/' && ncell_starts_with(text, "//")));
}

// A place in a file.
typedef struct ncell_cursor {
    const char *at, *end;
    int64_t line; // of `at`, from 1
} ncell_cursor;

// Takes the rest of the line and its end, which is LF, CRLF or CR.
ncell_text ncell_take_line(ncell_cursor *cursor);

// Skips white space and line ends.
void ncell_skip_space(ncell_cursor *cursor);

// Takes the next word, on any line. It is empty at the end.
ncell_text ncell_take_word(ncell_cursor *cursor);

static inline ncell_cursor ncell_cursor_over(ncell_text text) {
    return (ncell_cursor){text.begin, text.end, 1};
}

constexpr int NCELL_MOST_COLUMNS = 4096;

typedef struct ncell_fields {
    int64_t line;
    int count;   // NCELL_MOST_COLUMNS + 1 if there are too many
    int filled;  // the count without the empty ones at the end
    bool quoted; // the first one
    ncell_text items[NCELL_MOST_COLUMNS + 1];
} ncell_fields;

// Takes one row, without its fields' quotes and padding. The separator ' ' is any white space.
void ncell_take_fields(ncell_cursor *cursor, char separator, ncell_fields *fields);

// How a number was written.
typedef enum ncell_spelling {
    NCELL_NOT_A_NUMBER,
    NCELL_PLAIN,         // with no decimal mark
    NCELL_DECIMAL_POINT, // 1.5 or 1,234.5
    NCELL_DECIMAL_COMMA, // 1,5 or 1.234,5
    NCELL_UNSURE_COMMA,  // 1,234, read as a decimal comma
} ncell_spelling;

// The whole text must be the number. It may be NaN or infinite.
ncell_spelling ncell_parse_number(ncell_text text, double *value);

// Digits alone. Returns -1 for anything else, or for more than 18 of them.
int64_t ncell_parse_count(ncell_text text);

#endif
