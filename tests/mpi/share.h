// What the MPI tests have in common. Every rank draws the whole of a scene, and keeps its share.
#ifndef TESTS_MPI_SHARE_H
#define TESTS_MPI_SHARE_H

#include "nearcell/mpi.h"
#include "random.h"

#include <stdlib.h>
#include <string.h>

typedef struct team {
    MPI_Comm comm;
    int rank, size;
    nearcell_mpi *mpi;
} team;

// Says what is being tested, for the message of a failure.
[[gnu::format(printf, 1, 2)]] void now_testing(const char *format, ...);
[[noreturn]] void give_up(const char *what, const char *file, int line);
#define EXPECT(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))

extern nearcell_error last_error;
#define EXPECT_OK(call) ((call) ? give_up(last_error.message, __FILE__, __LINE__) : (void)0)

// Zeroed, and with no spare bytes.
void *zeroed(int64_t count, size_t size);
int64_t sum_over(const team *t, int64_t value);

typedef enum dealing { SHUFFLED, SLABS, LOPSIDED, BALANCED, DEALINGS } dealing;

typedef struct share {
    nearcell_points points;
    int64_t *ids; // id_of the points' numbers in the whole
    char *memory;
} share;

// They rise with the number, in steps of 1 or of more than 32 bits.
extern int64_t id_step;
static inline int64_t id_of(int64_t number) { return (number - 100) * id_step; }
static inline int32_t number_of(int64_t id) { return (int32_t)(id / id_step + 100); }

double coordinate_of(const nearcell_points *points, int axis, int64_t point);
share deal(const team *t, const nearcell_points *whole, const nearcell_box *box, dealing how,
           uint64_t seed);
void rebalance(const team *t, share *s, const double *weights, const nearcell_box *box);
void free_share(share *s);

// Lets so many of the library's allocations succeed, and fails the rest; with -1, none fails.
void fail_allocations(int after);

void test_heat(const team *t);
void test_pairs(const team *t, int scenes);
void test_balance(const team *t, int scenes);
void test_failures(const team *t);
void test_a_long_message(const team *t);

#endif
