// The C++ standard library's number conversions, for C. Unlike strtod and printf they ignore the
// locale, write the shortest text that reads back exactly, and are several times faster.
#ifndef NCELL_IO_CHARCONV_H
#define NCELL_IO_CHARCONV_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

constexpr int NCELL_LONGEST_NUMBER = 32;

// Returns where the number ends, which is `begin` if there is none. One out of range is infinite.
const char *ncell_from_chars(const char *begin, const char *end, double *value);

// Each writes at most NCELL_LONGEST_NUMBER characters, and returns where they end.
char *ncell_int_to_chars(char *to, int32_t value);
char *ncell_float_to_chars(char *to, float value);
char *ncell_double_to_chars(char *to, double value);

#ifdef __cplusplus
}
#endif
#endif
