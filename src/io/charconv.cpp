// The only C++ in the libraries.
#include "io/charconv.h"

#include <charconv>
#include <limits>

const char *ncell_from_chars(const char *begin, const char *end, double *value) {
    const std::from_chars_result result = std::from_chars(begin, end, *value);
    if (result.ec == std::errc::result_out_of_range) {
        *value = std::numeric_limits<double>::infinity();
    }
    return result.ptr;
}

char *ncell_int_to_chars(char *to, int32_t value) {
    return std::to_chars(to, to + NCELL_LONGEST_NUMBER, value).ptr;
}

char *ncell_float_to_chars(char *to, float value) {
    return std::to_chars(to, to + NCELL_LONGEST_NUMBER, value).ptr;
}

char *ncell_double_to_chars(char *to, double value) {
    return std::to_chars(to, to + NCELL_LONGEST_NUMBER, value).ptr;
}
