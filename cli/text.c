// Messages, and numbers and names as every subcommand prints them.
#include "cli.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_control(char c) { return (unsigned char)c < ' ' || c == 0x7F; }

static bool hushed;

void hush() { hushed = true; }

int complain(int code, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    // It may quote a file or an argument, and must stay one line that cannot drive a terminal.
    for (char *c = message; *c; c++) {
        *c = (char)(is_control(*c) ? '?' : *c);
    }
    if (!hushed) {
        fprintf(stderr, "nearcell: %s\n", message);
    }
    return code;
}

nearcell_status fail(nearcell_error *error, nearcell_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

int exit_code(nearcell_status status) {
    return status == NEARCELL_BAD_ARGUMENT    ? EXIT_USAGE
           : status == NEARCELL_OUT_OF_MEMORY ? EXIT_NO_MEMORY
                                              : EXIT_BAD_INPUT;
}

number_text exactly(double value) {
    number_text n;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(n.text, sizeof n.text, "%.*g", digits, value);
        if (strtod(n.text, nullptr) == value) {
            break;
        }
    }
    return n;
}

const char *boolean(bool value) { return value ? "true" : "false"; }

void print_name(const char *name, bool json) {
    fputs(json ? "\"" : "", stdout);
    for (; *name; name++) {
        const bool control = is_control(*name);
        if (json && (control || *name == '"' || *name == '\\')) {
            printf("\\u%04x", *name);
        } else {
            putchar(control ? '?' : *name);
        }
    }
    fputs(json ? "\"" : "", stdout);
}
