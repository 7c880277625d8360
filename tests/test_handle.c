// The search API around the result: errors, CSR, progress, cancelling and forks.
#include "check.h"

#include <math.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr int COUNT = 40000;

typedef struct fixture {
    nearcell_search *search;
    double *xyz;
    nearcell_points points;
    nearcell_options options;
    nearcell_list list;
    nearcell_error error;
} fixture;

static fixture f;

static int set_up(void **) {
    f = (fixture){
        .search = new_search(), .xyz = random_points(COUNT, 1), .options = NEARCELL_OPTIONS(0.05)};
    f.points = nearcell_points_double(f.xyz, COUNT, 3);
    f.options.threads = 3;
    return 0;
}

static int tear_down(void **) {
    nearcell_search_destroy(f.search);
    free(f.xyz);
    return 0;
}

static nearcell_status list() {
    return nearcell_search_list(f.search, &f.points, &f.options, &f.list, &f.error);
}

static void assert_refused(nearcell_status status, const char *message) {
    assert_int_equal(list(), status);
    assert_contains(f.error.message, message);
    assert_int_equal(f.list.point_count, 0);
}

TEST(a_bad_radius) {
    const double radii[] = {0, -1, NAN, INFINITY};
    for (int k = 0; k < 4; k++) {
        f.options.radius = radii[k];
        assert_refused(NEARCELL_BAD_ARGUMENT, "must be positive and finite");
    }
    f.points = nearcell_points_float((const float[]){0}, 1, 1);
    f.options.radius = 1e-60;
    assert_refused(NEARCELL_BAD_ARGUMENT, "range of float");
}

TEST(bad_arguments) {
    const fixture good = f;
    f.points.dim = 4;
    assert_refused(NEARCELL_BAD_ARGUMENT, "dim is 4");
    f = good;
    f.points.count = INT64_C(1) << 31;
    assert_refused(NEARCELL_BAD_ARGUMENT, "count is 2147483648");
    f = good;
    f.points.stride = 3;
    assert_refused(NEARCELL_BAD_ARGUMENT, "in bytes");
    f = good;
    f.points.axis[2] = nullptr;
    assert_refused(NEARCELL_BAD_ARGUMENT, "axis[2] is NULL");
    f = good;
    f.options.threads = -1;
    assert_refused(NEARCELL_BAD_ARGUMENT, "threads is -1");
    f = good;
    f.options.sort = (nearcell_sort)3;
    assert_refused(NEARCELL_BAD_ARGUMENT, "sort is 3");
}

TEST(the_first_point_that_is_not_finite_is_named) {
    f.xyz[3 * 39999 + 0] = -INFINITY;
    assert_refused(NEARCELL_BAD_DATA, "point 39999 has x = -inf");
    f.xyz[3 * 123 + 1] = NAN;
    assert_refused(NEARCELL_BAD_DATA, "point 123 has y = nan");
}

TEST(an_unknown_instruction_set) {
    nearcell_search *search = nullptr;
    setenv("NEARCELL_ISA", "mmx", 1);
    assert_int_equal(nearcell_search_create(&search, &f.error), NEARCELL_BAD_ARGUMENT);
    unsetenv("NEARCELL_ISA");
    assert_contains(f.error.message, "'mmx'");
    assert_null(search);
}

TEST(csr_holds_the_rows) {
    f.options.distances = f.options.vectors = true;
    assert_ok(list());
    const size_t entries = (size_t)f.list.entry_count;
    const nearcell_csr csr = {malloc((COUNT + 1) * sizeof(int64_t)), malloc(entries * 4),
                              malloc(entries * 8), malloc(entries * 24)};
    assert_ok(nearcell_list_to_csr(&f.list, &csr, 3, nullptr));
    assert_int_equal(csr.offsets[COUNT], entries);
    for (int point = 0; point < COUNT; point++) {
        const nearcell_row row = nearcell_list_row(&f.list, point);
        const int64_t first = csr.offsets[point];
        const size_t count = (size_t)row.count;
        assert_int_equal(csr.offsets[point + 1] - first, count);
        assert_memory_equal(csr.indices + first, row.indices, count * 4);
        assert_memory_equal((double *)csr.distances + first, row.distances, count * 8);
        assert_memory_equal((double *)csr.vectors + 3 * first, row.vectors, count * 24);
    }
    f.options.vectors = false;
    assert_ok(list());
    assert_int_equal(nearcell_list_to_csr(&f.list, &csr, 1, &f.error), NEARCELL_BAD_ARGUMENT);
    assert_contains(f.error.message, "no vectors");
    free(csr.offsets);
    free(csr.indices);
    free(csr.distances);
    free(csr.vectors);
}

typedef struct watcher {
    pthread_t caller;
    double last, cancel_from;
    int calls;
    bool in_order;
} watcher;

static watcher w;

static bool watch(void *context, double fraction) {
    watcher *seen = context;
    seen->in_order &= pthread_equal(seen->caller, pthread_self()) && fraction >= seen->last;
    seen->last = fraction;
    seen->calls++;
    return fraction < seen->cancel_from;
}

TEST(progress_rises_to_one_on_the_calling_thread) {
    w = (watcher){pthread_self(), 0, 2, 0, true};
    f.options.progress = (nearcell_progress){watch, &w};
    assert_ok(list());
    assert_true(w.in_order && w.last == 1 && w.calls > 1);
}

TEST(a_cancelled_handle_still_works) {
    assert_ok(list());
    const int64_t entries = f.list.entry_count;
    w = (watcher){pthread_self(), 0, 0, 0, true};
    f.options.progress = (nearcell_progress){watch, &w};
    assert_refused(NEARCELL_CANCELLED, "cancelled");
    assert_int_equal(w.calls, 1);
    f.options.progress.report = nullptr;
    assert_ok(list());
    assert_int_equal(f.list.entry_count, entries);
}

static bool cancel_late(void *context, double) {
    ++*(int *)context;
    usleep(50000); // the other threads meet the memory limit meanwhile
    return false;
}

TEST(cancelling_outranks_the_memory_limit) {
    static int calls;
    f.options.progress = (nearcell_progress){cancel_late, &calls};
    f.options.memory_limit = 2500000;
    assert_refused(NEARCELL_CANCELLED, "cancelled");
    assert_int_equal(calls, 1);
}

static bool stop_at_ten(void *context, int32_t, const nearcell_row *, int) {
    return ++*(int *)context < 10;
}

TEST(a_visitor_can_stop_the_search) {
    int visits = 0;
    f.options.threads = 1;
    assert_int_equal(
        nearcell_search_visit(f.search, &f.points, &f.options, stop_at_ten, &visits, nullptr),
        NEARCELL_CANCELLED);
    assert_int_equal(visits, 10);
}

TEST(a_forked_child_can_search) {
    assert_ok(list());
    const int64_t entries = f.list.entry_count;
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(list() != NEARCELL_OK || f.list.entry_count != entries);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(list());
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main() {
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(a_bad_radius),
        WITH_FIXTURE(bad_arguments),
        WITH_FIXTURE(the_first_point_that_is_not_finite_is_named),
        WITH_FIXTURE(an_unknown_instruction_set),
        WITH_FIXTURE(csr_holds_the_rows),
        WITH_FIXTURE(progress_rises_to_one_on_the_calling_thread),
        WITH_FIXTURE(a_cancelled_handle_still_works),
        WITH_FIXTURE(cancelling_outranks_the_memory_limit),
        WITH_FIXTURE(a_visitor_can_stop_the_search),
        WITH_FIXTURE(a_forked_child_can_search),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
