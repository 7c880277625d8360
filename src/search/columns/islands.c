// Cuts the empty stretches out of an axis, so that outliers at any distance cost no cells.
#include "base/status.h"
#include "grid/radix.h"
#include "search/columns/frame.h"

#include <math.h>
#include <stdlib.h>

constexpr int CELL = 1 << NCELL_CELL_BITS;
// Every point is within this of a landmark.
constexpr int REACH = CELL / 8;
// Landmarks further apart than this have no neighbours between them, with room for rounding.
constexpr int GAP = CELL + 4 * REACH;
constexpr int RECENT_BITS = 12;

// Picks points until each coordinate is within REACH of a picked one. A small table of recent
// picks spares all but a few points of a dense cloud from being sorted.
static int64_t pick_landmarks(const nearcell_points *points, int axis, ncell_unit unit,
                              ncell_pairs landmarks, double *recent) {
    for (int slot = 0; slot < 1 << RECENT_BITS; slot++) {
        recent[slot] = INFINITY;
    }
    int64_t count = 0;
    for (int64_t point = 0; point < points->count; point++) {
        const double x = ncell_coordinate(points, axis, point);
        // Adding 1.5 * 2^52 rounds to a whole number.
        const uint64_t bin = ncell_key_of_real(ncell_quanta_between(unit, 0, x) / REACH + 0x1.8p52);
        double *last = &recent[bin * UINT64_C(0x9E3779B97F4A7C15) >> (64 - RECENT_BITS)];
        if (fabs(ncell_quanta_between(unit, *last, x)) > REACH) {
            *last = x;
            landmarks.keys[count] = ncell_key_of_real(x);
            landmarks.ids[count++] = (int32_t)point;
        }
    }
    return count;
}

static int64_t quantum_on_island(ncell_unit unit, double origin, double x) {
    return (int64_t)(ncell_quanta_between(unit, origin, x) + 2 * REACH);
}

// Lays the islands end to end, more than a cell apart, and returns their extent.
static int64_t join_landmarks(ncell_islands *islands, const nearcell_points *points, int axis,
                              ncell_unit unit, ncell_pairs landmarks) {
    int64_t end = 0;
    double previous = -INFINITY;
    for (int64_t k = 0; k < landmarks.count; k++) {
        const double x = ncell_coordinate(points, axis, landmarks.ids[k]);
        if (ncell_quanta_between(unit, previous, x) > GAP) {
            islands->origin[islands->count] = x;
            islands->first_quantum[islands->count++] = k ? end + CELL : 0;
        }
        const int64_t last = islands->count - 1;
        end = islands->first_quantum[last] + quantum_on_island(unit, islands->origin[last], x) +
              2 * (int64_t)REACH;
        previous = x;
    }
    return end;
}

nearcell_status ncell_find_islands(ncell_islands *islands, const nearcell_points *points, int axis,
                                   ncell_unit unit, int64_t *extent) {
    ncell_buffer scratch = {};
    ncell_pairs landmarks = {ncell_allocate(points->count, sizeof(uint64_t)),
                             ncell_allocate(points->count, sizeof(int32_t)), 0};
    double *recent = ncell_reserve(&scratch, 1 << RECENT_BITS, sizeof *recent);
    nearcell_status status = NEARCELL_OUT_OF_MEMORY;
    if (landmarks.keys && landmarks.ids && recent) {
        landmarks.count = pick_landmarks(points, axis, unit, landmarks, recent);
        status = ncell_radix_sort(landmarks, &scratch);
    }
    ncell_release(&scratch);
    free(landmarks.keys);
    landmarks.keys = nullptr;
    if (status == NEARCELL_OK) {
        islands->origin = ncell_allocate(landmarks.count, sizeof *islands->origin);
        islands->first_quantum = ncell_allocate(landmarks.count, sizeof *islands->first_quantum);
        if (islands->origin && islands->first_quantum) {
            *extent = join_landmarks(islands, points, axis, unit, landmarks);
        } else {
            status = NEARCELL_OUT_OF_MEMORY;
        }
    }
    free(landmarks.ids);
    return status;
}

void ncell_island_quanta(const ncell_islands *islands, ncell_unit unit, const double *x, int count,
                         uint64_t *quanta) {
    // Find the last island that starts at or below each x. The searches overlap their loads.
    const double *origin = islands->origin;
    memset(quanta, 0, (size_t)count * sizeof *quanta);
    for (uint64_t left = (uint64_t)islands->count; left > 1; left -= left / 2) {
        for (int k = 0; k < count; k++) {
            quanta[k] += left / 2 & -(uint64_t)(origin[quanta[k] + left / 2] <= x[k]);
        }
    }
    for (int k = 0; k < count; k++) {
        // A point may lie just below its island's first landmark.
        int64_t island = (int64_t)quanta[k];
        island += island + 1 < islands->count &&
                  ncell_quanta_between(unit, x[k], origin[island + 1]) < 2 * REACH;
        quanta[k] = (uint64_t)(islands->first_quantum[island] +
                               quantum_on_island(unit, origin[island], x[k]));
    }
}
