// The public Morton codes.
#include "grid/morton.h"
#include "nearcell/grid.h"

uint64_t nearcell_morton_encode(uint32_t x, uint32_t y, uint32_t z) {
    return ncell_spread_bits(x) | ncell_spread_bits(y) << 1 | ncell_spread_bits(z) << 2;
}

void nearcell_morton_decode(uint64_t code, uint32_t xyz[3]) {
    for (int axis = 0; axis < 3; axis++) {
        xyz[axis] = ncell_gather_bits(code >> axis);
    }
}
