// Deals a cloud out to the ranks, and reports failures.
#include "share.h"

#include <stdarg.h>
#include <stdio.h>

nearcell_error last_error;
int64_t id_step = 1;
static char subject[200];

void now_testing(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(subject, sizeof subject, format, arguments);
    va_end(arguments);
}

void give_up(const char *what, const char *file, int line) {
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, subject, what);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

void *zeroed(int64_t count, size_t size) {
    void *block = calloc(count ? (size_t)count : 1, size);
    EXPECT(block);
    return block;
}

int64_t sum_over(const team *t, int64_t value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, t->comm);
    return value;
}

static size_t real_size(const nearcell_points *points) {
    return points->precision == NEARCELL_FLOAT ? sizeof(float) : sizeof(double);
}

double coordinate_of(const nearcell_points *points, int axis, int64_t point) {
    float narrow = 0;
    double wide = 0;
    memcpy(points->precision == NEARCELL_FLOAT ? (void *)&narrow : &wide,
           (const char *)points->axis[axis] + point * points->stride, real_size(points));
    return points->precision == NEARCELL_FLOAT ? narrow : wide;
}

static void lay_out(share *s, char *memory, int64_t count) {
    s->memory = memory;
    s->points.count = count;
    for (int axis = 0; axis < s->points.dim; axis++) {
        s->points.axis[axis] = count ? memory + (size_t)axis * real_size(&s->points) : nullptr;
    }
}

static int owner_of(const team *t, const nearcell_points *whole, int64_t point, dealing how,
                    rng *r) {
    if (how == SLABS) {
        int below = 0;
        for (int64_t k = 0; k < t->size - 1; k++) {
            below += coordinate_of(whole, 0, k % whole->count) < coordinate_of(whole, 0, point);
        }
        return below;
    }
    if (how == LOPSIDED) {
        return rng_below(r, 50) ? t->size - 1 : t->size / 3;
    }
    return rng_below(r, t->size);
}

share deal(const team *t, const nearcell_points *whole, const nearcell_box *box, dealing how,
           uint64_t seed) {
    rng r = {seed};
    share s = {*whole, zeroed(whole->count, sizeof *s.ids)};
    int64_t count = 0;
    for (int64_t point = 0; point < whole->count; point++) {
        if (owner_of(t, whole, point, how, &r) == t->rank) {
            s.ids[count++] = id_of(point);
        }
    }
    for (int64_t k = count - 1; k > 0; k--) {
        const int other = rng_below(&r, k + 1);
        const int64_t id = s.ids[k];
        s.ids[k] = s.ids[other];
        s.ids[other] = id;
    }
    // Some ranks have unaligned records.
    const size_t size = real_size(whole);
    s.points.stride = (ptrdiff_t)size * whole->dim + (how != BALANCED && rng_below(&r, 2) ? 3 : 0);
    lay_out(&s, zeroed(count, (size_t)s.points.stride), count);
    for (int64_t k = 0; k < count; k++) {
        for (int axis = 0; axis < whole->dim; axis++) {
            memcpy(s.memory + k * s.points.stride + (size_t)axis * size,
                   (const char *)whole->axis[axis] + number_of(s.ids[k]) * whole->stride, size);
        }
    }
    if (how == BALANCED) {
        rebalance(t, &s, nullptr, box);
    }
    return s;
}

// The positions go to a new array, and the ids stay in theirs, which has room for the whole.
void rebalance(const team *t, share *s, const double *weights, const nearcell_box *box) {
    int64_t count = -1;
    EXPECT_OK(nearcell_mpi_balance(t->mpi, &s->points, weights, box, &count, &last_error));
    const size_t record = real_size(&s->points) * (size_t)s->points.dim;
    for (int64_t k = 0; k < s->points.count; k++) {
        memmove(s->memory + (size_t)k * record, s->memory + k * s->points.stride, record);
    }
    char *memory = zeroed(count, record);
    EXPECT_OK(nearcell_mpi_migrate(t->mpi, s->memory, memory, record, &last_error));
    EXPECT_OK(nearcell_mpi_migrate(t->mpi, s->ids, s->ids, sizeof *s->ids, &last_error));
    free(s->memory);
    s->points.stride = (ptrdiff_t)record;
    lay_out(s, memory, count);
}

void free_share(share *s) {
    free(s->ids);
    free(s->memory);
}
