// One rank goes wrong. All must get the same news, and be able to go on.
#include "share.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

constexpr int POINTS = 300;

static int allocations_left = -1; // before one fails
static bool keep_failing;

// NOLINTBEGIN(bugprone-reserved-identifier)
int __real_posix_memalign(void **block, size_t alignment, size_t size);
int __wrap_posix_memalign(void **block, size_t alignment, size_t size);
int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
    if (allocations_left == 0) {
        allocations_left = keep_failing ? 0 : -1;
        return ENOMEM;
    }
    allocations_left -= allocations_left > 0;
    return __real_posix_memalign(block, alignment, size);
}
// NOLINTEND(bugprone-reserved-identifier)

void fail_allocations(int after) {
    allocations_left = after;
    keep_failing = true;
}

typedef struct call {
    double xyz[POINTS][3];
    int64_t ids[POINTS];
    nearcell_points points;
    nearcell_box box;
    nearcell_options options;
    nearcell_mpi_list list;
} call;

static void start_call(const team *t, call *c) {
    rng r = {(uint64_t)t->rank};
    for (int k = 0; k < POINTS; k++) {
        c->ids[k] = 5000000000 + 1000 * (int64_t)t->rank + k;
        for (int axis = 0; axis < 3; axis++) {
            c->xyz[k][axis] = rng_unit(&r);
        }
    }
    c->points = nearcell_points_double(c->xyz[0], POINTS, 3);
    c->box = (nearcell_box){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {true, true, true}};
    c->options = (nearcell_options)NEARCELL_OPTIONS(0.0625);
    c->options.boxes = &c->box;
    c->options.half = true;
}

static nearcell_status search(nearcell_mpi *mpi, call *c, nearcell_error *error) {
    return nearcell_mpi_search(mpi, &c->points, c->ids, &c->options, &c->list, error);
}

// The last rank is the one at fault.
static void expect_news(const team *t, nearcell_status status, nearcell_status expected,
                        const char *words) {
    nearcell_error first = last_error;
    MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, t->comm);
    char start[32];
    const int length = snprintf(start, sizeof start, "rank %d: ", t->size - 1);
    now_testing("%d ranks, '%s' in '%.120s'", t->size, words, last_error.message);
    EXPECT(status == expected && !strcmp(first.message, last_error.message));
    EXPECT(!strncmp(first.message, start, (size_t)length) && strstr(first.message, words));
}

static bool cancel(void *, double) { return false; }

static const struct {
    nearcell_status status;
    const char *words;
} mistakes[] = {{NEARCELL_BAD_DATA, "point 7, with id -42, has y = nan"},
                {NEARCELL_BAD_DATA, "singular"},
                {NEARCELL_BAD_DATA, "two points have the id"},
                {NEARCELL_BAD_ARGUMENT, "does not support the nearest"},
                {NEARCELL_BAD_ARGUMENT, "does not support a second set"},
                {NEARCELL_BAD_ARGUMENT, "does not support a radius for each point"},
                {NEARCELL_BAD_ARGUMENT, "points.count is -1"},
                {NEARCELL_OUT_OF_MEMORY, "is the limit"},
                {NEARCELL_CANCELLED, "cancelled"},
                // These need another rank to differ from.
                {NEARCELL_BAD_ARGUMENT, "the radius is 0.125, but 0.0625 on rank 0"},
                {NEARCELL_BAD_ARGUMENT, "vectors[2][2] is 0, but 1 on rank 0"},
                {NEARCELL_BAD_ARGUMENT, "options.strict is 1"},
                {NEARCELL_BAD_ARGUMENT, "points.dim is 2, but 3"},
                {NEARCELL_BAD_ARGUMENT, "points.precision is 1, but 2"}};
constexpr int LONE_MISTAKES = 9;
constexpr int MISTAKES = sizeof mistakes / sizeof *mistakes;

static void make_mistake(call *c, int which) {
    nearcell_options *o = &c->options;
    c->xyz[7][1] = which == 0 ? NAN : c->xyz[7][1];
    c->ids[7] = which == 0 ? -42 : c->ids[7];
    c->box.vectors[1][1] = which == 1 ? 0 : 1;
    c->ids[0] = c->ids[which == 2];
    o->nearest = which == 3;
    o->targets = which == 4 ? &c->points : nullptr;
    o->labels.radii = which == 5 ? c->xyz : nullptr;
    c->points.count = which == 6 ? -1 : which == 13 ? 0 : POINTS;
    o->memory_limit = which == 7;
    o->progress.report = which == 8 ? cancel : nullptr;
    o->radius *= which == 9 ? 2 : 1;
    c->box.periodic[2] = which != 10;
    o->strict = which == 11;
    c->points.dim -= which == 12;
    c->points.precision = which == 13 ? NEARCELL_FLOAT : NEARCELL_DOUBLE;
}

static void check_searches(const team *t, call *c) {
    for (int which = 0; which < (t->size > 1 ? MISTAKES : LONE_MISTAKES); which++) {
        start_call(t, c);
        if (t->rank == t->size - 1) {
            make_mistake(c, which);
        }
        expect_news(t, search(t->mpi, c, &last_error), mistakes[which].status,
                    mistakes[which].words);
        EXPECT(!c->list.plan && !c->list.rows.point_count);
        EXPECT(search(t->mpi, c, nullptr) == mistakes[which].status);
    }
}

static void check_arrays(const team *t, call *c) {
    const bool culprit = t->rank == t->size - 1;
    const nearcell_status bad = NEARCELL_BAD_ARGUMENT;
    nearcell_error *error = &last_error;
    start_call(t, c);
    EXPECT_OK(search(t->mpi, c, error));
    nearcell_mpi_plan *plan = c->list.plan;
    double *array = zeroed(c->list.points.count, sizeof *array);
    expect_news(t, nearcell_mpi_refresh(plan, culprit ? nullptr : array, 8, error), bad, "NULL");
    expect_news(t, nearcell_mpi_sum(plan, array, 1, culprit ? MPI_CHAR : MPI_DOUBLE, error), bad,
                "the type must be");
    if (t->size > 1) {
        expect_news(t, nearcell_mpi_refresh(plan, array, culprit ? 4 : 8, error), bad,
                    "element_size is 4, but 8");
        expect_news(t, nearcell_mpi_sum(plan, array, 1, culprit ? MPI_INT64_T : MPI_DOUBLE, error),
                    bad, "the type");
    }
    EXPECT_OK(nearcell_mpi_refresh_begin(plan, array, 8, error));
    if (!culprit) {
        nearcell_mpi_refresh_end(plan);
    }
    expect_news(t, nearcell_mpi_refresh(plan, array, 8, error), bad, "has not been ended");
    nearcell_mpi_refresh_end(plan);

    int64_t count = 0;
    EXPECT_OK(nearcell_mpi_balance(t->mpi, &c->points, array, nullptr, &count, error));
    expect_news(t, nearcell_mpi_migrate(t->mpi, array, culprit ? nullptr : array, 8, error), bad,
                "NULL");
    if (t->size > 1) {
        expect_news(t,
                    nearcell_mpi_balance(t->mpi, &c->points, nullptr, culprit ? nullptr : &c->box,
                                         &count, error),
                    bad, "vectors[0][0] is 0, but 1");
    }
    array[9] = culprit ? -1 : 1;
    expect_news(t, nearcell_mpi_balance(t->mpi, &c->points, array, nullptr, &count, error),
                NEARCELL_BAD_DATA, "the weight of point 9 is -1");
    EXPECT(nearcell_mpi_migrate(t->mpi, array, array, 8, error) == bad);
    c->xyz[3][0] = culprit ? INFINITY : 0;
    expect_news(t, nearcell_mpi_balance(t->mpi, &c->points, nullptr, &c->box, &count, error),
                NEARCELL_BAD_DATA, "point 3 has x = inf");
    EXPECT(search(t->mpi, c, error) && nearcell_mpi_refresh(plan, array, 8, error) == bad);
    free(array);
}

static nearcell_status use_everything(const team *t, nearcell_mpi **mpi, call *c) {
    static char array[POINTS * 64][40];
    int64_t count = 0;
    nearcell_error *error = &last_error;
    nearcell_status status = *mpi ? NEARCELL_OK : nearcell_mpi_create(t->comm, mpi, error);
    status =
        status ? status : nearcell_mpi_balance(*mpi, &c->points, nullptr, &c->box, &count, error);
    status = status ? status : nearcell_mpi_migrate(*mpi, array, array, sizeof *array, error);
    status = status ? status : search(*mpi, c, error);
    return status ? status : nearcell_mpi_refresh(c->list.plan, array, sizeof *array, error);
}

// Fails each allocation in turn, either alone or with all that follow.
static void check_allocations(const team *t, call *c) {
    start_call(t, c);
    EXPECT_OK(search(t->mpi, c, &last_error));
    const int64_t entries = c->list.rows.entry_count;
    int refusals = 0;
    for (int spared = 0, more = 1; more; spared++) {
        nearcell_mpi *mpi = nullptr;
        keep_failing = spared % 2;
        allocations_left = t->rank == t->size - 1 ? spared : -1;
        const nearcell_status status = use_everything(t, &mpi, c);
        more = !sum_over(t, allocations_left > 0);
        allocations_left = -1;
        if (status != NEARCELL_OK) {
            expect_news(t, status, NEARCELL_OUT_OF_MEMORY, "memory");
            EXPECT_OK(use_everything(t, &mpi, c));
            refusals++;
        }
        EXPECT(c->list.rows.entry_count == entries);
        nearcell_mpi_destroy(mpi);
    }
    EXPECT(refusals > 30);
}

// A list that is over a rank's first share of the memory, on every rank at once.
static void check_taking_turns(const team *t) {
    constexpr int COUNT = 3000;
    now_testing("%d ranks, taking turns", t->size);
    float *x = zeroed(COUNT, sizeof *x);
    int64_t *ids = zeroed(COUNT, sizeof *ids);
    for (int k = 0; k < COUNT; k++) {
        x[k] = 10.0F * (float)t->rank;
    }
    const nearcell_points points = nearcell_points_float(x, COUNT, 1);
    const nearcell_options options = NEARCELL_OPTIONS(1);
    nearcell_mpi_list list;
    EXPECT_OK(nearcell_mpi_search(t->mpi, &points, ids, &options, &list, &last_error));
    EXPECT(list.rows.entry_count == (int64_t)COUNT * (COUNT - 1) && !list.ghost_count);
    free(x);
    free(ids);
}

void test_failures(const team *t) {
    call *c = zeroed(1, sizeof *c);
    check_searches(t, c);
    check_arrays(t, c);
    if (t->size <= 3) {
        check_allocations(t, c);
    }
    check_taking_turns(t);
    free(c);
}
