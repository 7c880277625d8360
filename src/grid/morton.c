// The public Morton codes, and the table that spreads bits.
#include "grid/morton.h"
#include "nearcell/grid.h"

// The spread values of some low bits, each added to `high`.
#define TWO_BITS(high) (high), (high) + 01, (high) + 010, (high) + 011
#define FOUR_BITS(high)                                                                            \
    TWO_BITS(high), TWO_BITS((high) + 0100), TWO_BITS((high) + 01000), TWO_BITS((high) + 01100)
#define SIX_BITS(high)                                                                             \
    FOUR_BITS(high), FOUR_BITS((high) + 010000), FOUR_BITS((high) + 0100000),                      \
        FOUR_BITS((high) + 0110000)

#define EIGHT_BITS(high)                                                                           \
    SIX_BITS(high), SIX_BITS((high) + 01000000), SIX_BITS((high) + 010000000),                     \
        SIX_BITS((high) + 011000000)
#define TEN_BITS(high)                                                                             \
    EIGHT_BITS(high), EIGHT_BITS((high) + 0100000000), EIGHT_BITS((high) + 01000000000),           \
        EIGHT_BITS((high) + 01100000000)

const uint32_t ncell_spread_bits[1 << NCELL_SPREAD_BITS] = {TEN_BITS(0), TEN_BITS(010000000000)};

// Where the bits lie after each halving of the groups.
static const uint64_t masks[] = {0x1FFFFF,           0x1F00000000FFFF,   0x1F0000FF0000FF,
                                 0x100F00F00F00F00F, 0x10C30C30C30C30C3, 0x1249249249249249};
constexpr int HALVINGS = 5;

static uint32_t gather_bits(uint64_t bits) {
    bits &= masks[HALVINGS];
    for (int k = HALVINGS; k >= 1; k--) {
        bits = (bits | bits >> (64 >> k)) & masks[k - 1];
    }
    return (uint32_t)bits;
}

uint64_t nearcell_morton_encode(uint32_t x, uint32_t y, uint32_t z) {
    const uint32_t mask = (uint32_t)masks[0];
    return ncell_interleave((const uint32_t[]){x & mask, y & mask, z & mask}, 21);
}

void nearcell_morton_decode(uint64_t code, uint32_t xyz[3]) {
    for (int axis = 0; axis < 3; axis++) {
        xyz[axis] = gather_bits(code >> axis);
    }
}
