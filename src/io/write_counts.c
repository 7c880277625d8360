// Points with their neighbour counts, for ParaView.
#include "base/points.h"
#include "base/status.h"
#include "io/vtp.h"

typedef struct cloud {
    const nearcell_points *points;
    const int32_t *counts;
} cloud;

static void fill_positions(const void *context, int64_t first, int count, void *values) {
    const nearcell_points *points = ((const cloud *)context)->points;
    for (int k = 0; k < 3 * count; k++) {
        const double coordinate = ncell_coordinate(points, k % 3, first + k / 3);
        if (points->precision == NEARCELL_FLOAT) {
            ((float *)values)[k] = (float)coordinate;
        } else {
            ((double *)values)[k] = coordinate;
        }
    }
}

static void fill_counts(const void *context, int64_t first, int count, void *values) {
    memcpy(values, ((const cloud *)context)->counts + first, (size_t)count * sizeof(int32_t));
}

nearcell_status nearcell_write_counts(const char *path, const nearcell_points *points,
                                      const int32_t *counts, const nearcell_progress *progress,
                                      nearcell_error *error) {
    if (!path || !points || (!counts && points->count > 0)) {
        return NCELL_FAIL(error, NEARCELL_BAD_ARGUMENT, "path, points or counts is NULL");
    }
    const ncell_vtp vtp = {
        points->count,
        {"position", "Float", (int)ncell_real_size(points->precision), 3, fill_positions, true},
        {{"neighbors", "Int", 4, 1, fill_counts, true}},
        .context = &(cloud){points, counts}};
    return ncell_write_file(path, ncell_write_vtp, &vtp, progress, error);
}
