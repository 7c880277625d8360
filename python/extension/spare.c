// The idle search handle.
#include "array.h"

#include <stdatomic.h>

// A larger search is slow enough not to need it, and would leave too much memory held.
constexpr int MOST_BYTES = 64 << 20;

static _Atomic(nearcell_search *) spare;

nearcell_status take_search(nearcell_search **search, nearcell_error *error) {
    *search = atomic_exchange(&spare, nullptr);
    return *search ? NEARCELL_OK : nearcell_search_create(search, error);
}

void return_search(nearcell_search *search, int64_t points, int64_t entries) {
    const double bytes = 64 * (double)points + 4 * (double)entries;
    nearcell_search_destroy(bytes <= MOST_BYTES ? atomic_exchange(&spare, search) : search);
}
