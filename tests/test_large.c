// A list of more than 2^32 entries. It takes 20 GB, so only `make test-large` runs it.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for memfd_create
#include "check.h"

#include <sys/mman.h>
#include <unistd.h>

// Points at 0, 1, 2 and so on, so that a row is a range of integers.
constexpr int64_t COUNT = 1'000'000;
constexpr int64_t REACH = 2200;
constexpr int64_t ENTRIES = REACH * (2 * COUNT - REACH - 1);
static_assert(ENTRIES > UINT32_MAX);

static void assert_row(int64_t point, const int32_t *indices, int64_t count) {
    const int64_t low = point > REACH ? point - REACH : 0;
    const int64_t high = point + REACH < COUNT ? point + REACH : COUNT - 1;
    assert_int_equal(count, high - low);
    bool right = true;
    for (int64_t k = 0; k < count; k++) {
        right &= indices[k] == low + k + (low + k >= point);
    }
    assert_true(right);
}

// Room for the entries, in which the first 2^32 overwrite one another.
static int32_t *folded_indices() {
    constexpr size_t fold = 1 << 26;
    char *memory = mmap(nullptr, sizeof(int32_t) * ENTRIES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    const int file = memfd_create("fold", 0);
    assert_true(memory != MAP_FAILED && file >= 0 && !ftruncate(file, fold));
    for (char *at = memory; at < memory + (sizeof(int32_t) << 32); at += fold) {
        assert_ptr_equal(mmap(at, fold, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0),
                         at);
    }
    return (int32_t *)memory;
}

TEST(every_row_is_right) {
    static float x[COUNT];
    static int64_t offsets[COUNT + 1];
    for (int64_t point = 0; point < COUNT; point++) {
        x[point] = (float)point;
    }
    const nearcell_points points = nearcell_points_float(x, COUNT, 1);
    nearcell_options options = NEARCELL_OPTIONS(REACH);
    options.sort = NEARCELL_SORT_INDEX;
    nearcell_search *search = new_search();
    nearcell_list list;
    nearcell_error error = {};
    nearcell_search_list(search, &points, &options, &list, &error);
    assert_string_equal(error.message, "");
    assert_int_equal(list.entry_count, ENTRIES);

    const nearcell_csr csr = {offsets, folded_indices()};
    assert_int_equal(nearcell_list_to_csr(&list, &csr, 0, &error), NEARCELL_OK);
    assert_int_equal(offsets[COUNT], ENTRIES);
    for (int64_t point = 0; point < COUNT; point++) {
        assert_row(point, list.rows[point].indices, list.rows[point].count);
        if (offsets[point] > UINT32_MAX) {
            assert_row(point, csr.indices + offsets[point], offsets[point + 1] - offsets[point]);
        }
    }
    nearcell_search_destroy(search);
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_row_is_right)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
