// Balancing links, so that disordered particles conduct as a lattice does.
//
// With r the offset along a link of weight w, a particle's links and exposed surface should give
//
//     sum w r + k sum area normal = 0                a uniform flux leaves no heat behind
//     sum w r^2 / 2 + k sum area depth = k dim V     and the conductivity is the right one
//
// Both hold on a lattice in a box. Elsewhere the links are changed, by as little as will do.
#ifndef NCELL_HEAT_LINKS_BALANCE_H
#define NCELL_HEAT_LINKS_BALANCE_H

#include "heat/scene/scene.h"
#include "heat/solver/matrix.h"

// What a link does not tell by itself.
typedef struct ncell_link_note {
    uint32_t shift[3]; // to the periodic image, from ncell_ticks
    float plain;       // its weight if all were of the row's material, and in perfect contact
} ncell_link_note;

typedef enum ncell_row_kind {
    NCELL_BALANCED, // its links stay as they are
    NCELL_UNBALANCED,
    NCELL_NOTED // unbalanced, with a note for each link after the last, and images not yet merged
} ncell_row_kind;

typedef float ncell_quad __attribute__((vector_size(16), aligned(4)));
typedef uint32_t ncell_place __attribute__((vector_size(16), aligned(4)));

typedef struct ncell_balance {
    const ncell_scene *scene;
    const ncell_links *const *rows;
    double ticks; // to a spacing
    // For each slot:
    uint8_t *kinds;
    ncell_quad *imbalances;
    int32_t *number; // among the unbalanced particles, from 1; or 0
    // For each number:
    int32_t count;
    ncell_place *places;
    ncell_quad *factors; // what it adds to its links, for each of their moments
} ncell_balance;

// A length in fixed point. It wraps, but the offset along a link is exact wherever that lies.
static inline uint32_t ncell_ticks(const ncell_balance *balance, double length) {
    return (uint32_t)llrint(length * balance->ticks);
}

// The balance must be freed even if this fails.
nearcell_status ncell_start_balance(const ncell_scene *scene, const ncell_links *const *rows,
                                    ncell_balance *balance);
void ncell_free_balance(ncell_balance *balance);

// Takes the sums of w r and w r^2 / 2 over a row's plain weights, and sets the row's kind.
void ncell_weigh_row(ncell_balance *balance, int32_t slot, ncell_moments links, bool noted);

// Once all rows are kept.
nearcell_status ncell_find_factors(ncell_balance *balance, int threads);

// Writes the balanced links of an unbalanced particle. Both ends of a link get the same bits.
void ncell_balance_row(const ncell_balance *balance, int32_t slot, ncell_links *balanced);

#endif
