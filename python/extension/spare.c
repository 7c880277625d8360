// The idle search handle.
#include "array.h"

#include <stdatomic.h>

// A larger search is slow enough not to need it, and would leave too much memory held.
enum { MOST_POINTS = 1 << 19 };

static _Atomic(nearcell_search *) spare;

nearcell_status take_search(nearcell_search **search, nearcell_error *error) {
    *search = atomic_exchange(&spare, NULL);
    return *search ? NEARCELL_OK : nearcell_search_create(search, error);
}

void return_search(nearcell_search *search, int64_t points) {
    nearcell_search_destroy(points <= MOST_POINTS ? atomic_exchange(&spare, search) : search);
}
