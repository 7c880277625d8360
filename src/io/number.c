// Numbers as programs, spreadsheets and Fortran write them.
#include "io/charconv.h"
#include "io/text.h"

constexpr int LONGEST = 400; // the largest double, printed with %f, fits

static const char *skip_digits(const char *at, const char *end) {
    while (at < end && ncell_is_digit(*at)) {
        at++;
    }
    return at;
}

// Skips an integer such as 1,234,567, and returns `at` if there is none.
static const char *skip_grouped(const char *at, const char *end, char mark) {
    const char *next = skip_digits(at, end);
    if (next == at || next - at > 3 || *at == '0') {
        return at;
    }
    const char *last = at;
    while (next < end && *next == mark && skip_digits(next + 1, end) == next + 4) {
        last = next += 4;
    }
    return last;
}

// Decides which of '.' and ',' is the decimal mark. Sets `grouping` to the other, if that is used.
static ncell_spelling spelling_of(ncell_text digits, char *grouping) {
    const char *commas = skip_grouped(digits.begin, digits.end, ',');
    const char *points = skip_grouped(digits.begin, digits.end, '.');
    if (commas > digits.begin && commas < digits.end && *commas == '.') {
        *grouping = ',';
        return NCELL_DECIMAL_POINT;
    }
    if (points > digits.begin && points < digits.end && *points == ',') {
        *grouping = '.';
        return NCELL_DECIMAL_COMMA;
    }
    if (memchr(digits.begin, ',', ncell_text_length(digits))) {
        return commas == digits.end ? NCELL_UNSURE_COMMA : NCELL_DECIMAL_COMMA;
    }
    return memchr(digits.begin, '.', ncell_text_length(digits)) ? NCELL_DECIMAL_POINT : NCELL_PLAIN;
}

// Rewrites the number in C's form, and reads that.
static ncell_spelling parse_unusual(ncell_text text, double *value) {
    char plain[2 * LONGEST];
    char *to = plain;
    if (ncell_starts_with(text, "\xE2\x88\x92")) { // the typographic minus
        *to++ = '-';
        text.begin += 3;
    } else if (*text.begin == '-' || *text.begin == '+') {
        *to = *text.begin++;
        to += *to == '-';
    }
    if (ncell_is_empty(text) || ncell_text_length(text) > LONGEST || *text.begin == '-' ||
        text.end[-1] == ',') {
        return NCELL_NOT_A_NUMBER;
    }
    char grouping = 0;
    const ncell_spelling spelling = spelling_of(text, &grouping);
    for (const char *at = text.begin; at < text.end; at++) {
        // Fortran drops the E before an exponent of three digits.
        if (spelling == NCELL_DECIMAL_POINT && (*at == '-' || *at == '+') && at > text.begin &&
            ncell_is_digit(at[-1]) && text.end - at == 4) {
            *to++ = 'e';
        }
        if (*at != grouping || at > skip_grouped(text.begin, text.end, grouping) || !grouping) {
            *to++ = (char)(*at == ',' ? '.' : ncell_lower(*at) == 'd' ? 'e' : *at);
        }
    }
    return ncell_from_chars(plain, to, value) == to ? spelling : NCELL_NOT_A_NUMBER;
}

ncell_spelling ncell_parse_number(ncell_text text, double *value) {
    if (ncell_is_empty(text)) {
        return NCELL_NOT_A_NUMBER;
    }
    if (ncell_from_chars(text.begin, text.end, value) != text.end) {
        return parse_unusual(text, value);
    }
    const char *mark = skip_digits(text.begin + (*text.begin == '-'), text.end);
    return mark < text.end && *mark == '.' ? NCELL_DECIMAL_POINT : NCELL_PLAIN;
}

int64_t ncell_parse_count(ncell_text text) {
    if (ncell_is_empty(text) || ncell_text_length(text) > 18 ||
        skip_digits(text.begin, text.end) != text.end) {
        return -1;
    }
    int64_t count = 0;
    for (const char *at = text.begin; at < text.end; at++) {
        count = 10 * count + (*at - '0');
    }
    return count;
}
