// Runs errands. The linker routes the allocations of both libraries through the wrappers here.
#include "errands.h"

#include <errno.h>
#include <locale.h>
#include <stdatomic.h>
#include <stdio.h>

nearcell_error complaint;

static errand current;
static uint64_t noted;
static bool starving, given_up;
static long failing = -1; // the number of the allocation that fails
static atomic_long allocations;
static long refusals;

static bool fails() {
    // Relaxed, or the count would order the threads and hide their races.
    if (starving && atomic_fetch_add_explicit(&allocations, 1, memory_order_relaxed) == failing) {
        errno = ENOMEM;
        return true;
    }
    return false;
}

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names
#define WRAP(name, type, failure, parameters, ...)                                                 \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters { return fails() ? (failure) : __real_##name(__VA_ARGS__); }

WRAP(malloc, void *, nullptr, (size_t size), size)
WRAP(calloc, void *, nullptr, (size_t count, size_t size), count, size)
WRAP(realloc, void *, nullptr, (void *block, size_t size), block, size)
WRAP(posix_memalign, int, ENOMEM, (void **block, size_t step, size_t size), block, step, size)
WRAP(open_memstream, FILE *, nullptr, (char **text, size_t *size), text, size)
WRAP(newlocale, locale_t, nullptr, (int mask, const char *name, locale_t base), mask, name, base)
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)

void note(const void *bytes, size_t size) {
    for (size_t k = 0; k < size; k++) {
        noted = (noted ^ ((const unsigned char *)bytes)[k]) * 0x100000001b3;
    }
}

void set_starving(bool on) {
    starving = on;
    complaint.message[0] = '\0';
}

// A call may also succeed without the memory, if its results are the same.
bool must_retry(nearcell_status status, const char *call) {
    starving = false;
    if (status == NEARCELL_OK) {
        return false;
    }
    if (status != NEARCELL_OUT_OF_MEMORY || !strstr(complaint.message, "memory") || failing < 0 ||
        allocations <= failing) {
        fail_msg("variant %d, allocation %ld: %s gave status %d, '%s'", current.variant, failing,
                 call, status, complaint.message);
    }
    failing = -1;
    refusals++;
    return true;
}

bool must_give_up(nearcell_status status, const char *call) {
    return given_up = must_retry(status, call);
}

static uint64_t run_failing(errand_function *run, errand e, long allocation) {
    current = e;
    noted = 1;
    given_up = false;
    allocations = 0;
    failing = allocation;
    run(e);
    return noted;
}

uint64_t outcome_of(errand_function *run, errand e) { return run_failing(run, e, -1); }

void fail_each_allocation(errand_function *run, errand e) {
    const uint64_t expected = outcome_of(run, e);
    refusals = 0;
    for (long allocation = 0; allocations >= allocation; allocation++) {
        if (run_failing(run, e, allocation) != expected && !given_up) {
            fail_msg("variant %d: other results once allocation %ld has failed", e.variant,
                     allocation);
        }
    }
    assert_true(refusals > 0);
}
