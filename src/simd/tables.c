// For each mask, the shuffle that moves its lanes to the front. The other places are arbitrary.
#include <stdint.h>

// The set bits of an 8-bit mask: the product spreads them a nibble apart, and % 15 adds nibbles.
#define SET_BITS(mask) ((((mask) * 0x08040201U) >> 3 & 0x11111111U) % 15)

// The lane that lands in `place` is the number of prefixes with at most `place` set bits.
#define FITS(mask, prefix, place) (SET_BITS((mask) & (prefix)) <= (place))
#define LANE(m, place)                                                                             \
    (FITS(m, 1, place) + FITS(m, 3, place) + FITS(m, 7, place) + FITS(m, 15, place) +              \
     FITS(m, 31, place) + FITS(m, 63, place) + FITS(m, 127, place))

#define ROWS_4(m) ROW(m), ROW((m) + 1), ROW((m) + 2), ROW((m) + 3)
#define ROWS_16(m) ROWS_4(m), ROWS_4((m) + 4), ROWS_4((m) + 8), ROWS_4((m) + 12)
#define ROWS_64(m) ROWS_16(m), ROWS_16((m) + 16), ROWS_16((m) + 32), ROWS_16((m) + 48)

#if defined(__aarch64__)
// NEON shuffles bytes, four to a lane.
#define BYTES(m, place) (0x03020100U + 0x04040404U * LANE(m, place))
#define ROW(m) {BYTES(m, 0), BYTES(m, 1), BYTES(m, 2), BYTES(m, 3)}
alignas(64) const uint32_t ncell_compress_table[16][4] = {ROWS_16(0)};
#else
#define ROW(m)                                                                                     \
    {LANE(m, 0), LANE(m, 1), LANE(m, 2), LANE(m, 3), LANE(m, 4), LANE(m, 5), LANE(m, 6), 7}
alignas(64) const int32_t ncell_compress_table[256][8] = {ROWS_64(0), ROWS_64(64), ROWS_64(128),
                                                          ROWS_64(192)};
#endif
