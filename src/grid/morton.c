// Morton codes, by spreading and gathering bits.
#include "nearcell/grid.h"

// Where the bits lie after each halving of the groups.
static const uint64_t masks[] = {0x1FFFFF,           0x1F00000000FFFF,   0x1F0000FF0000FF,
                                 0x100F00F00F00F00F, 0x10C30C30C30C30C3, 0x1249249249249249};
enum { HALVINGS = 5 };

static uint64_t spread(uint64_t bits) {
    bits &= masks[0];
    for (int k = 1; k <= HALVINGS; k++) {
        bits = (bits | bits << (64 >> k)) & masks[k];
    }
    return bits;
}

static uint32_t gather(uint64_t bits) {
    bits &= masks[HALVINGS];
    for (int k = HALVINGS; k >= 1; k--) {
        bits = (bits | bits >> (64 >> k)) & masks[k - 1];
    }
    return (uint32_t)bits;
}

uint64_t nearcell_morton_encode(uint32_t x, uint32_t y, uint32_t z) {
    return spread(x) | spread(y) << 1 | spread(z) << 2;
}

void nearcell_morton_decode(uint64_t code, uint32_t xyz[3]) {
    for (int axis = 0; axis < 3; axis++) {
        xyz[axis] = gather(code >> axis);
    }
}
