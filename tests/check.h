// cmocka, and a few assertions on top of it.
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include "nearcell/search.h"
#include "random.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_ok(call) assert_int_equal((call), NEARCELL_OK)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr((text), (part))) {                                                             \
            fail_msg("'%s' does not contain '%s'", (text), (part));                                \
        }                                                                                          \
    } while (0)

static inline nearcell_search *new_search() {
    nearcell_search *search = nullptr;
    assert_ok(nearcell_search_create(&search, nullptr));
    return search;
}

// Uniform in the unit cube. Release with free().
static inline double *random_points(int64_t count, uint64_t seed) {
    double *xyz = malloc((size_t)count * 3 * sizeof *xyz);
    rng random = {seed};
    for (int64_t k = 0; k < 3 * count; k++) {
        xyz[k] = rng_unit(&random);
    }
    return xyz;
}

#endif
