// Fits the integer grid to a cloud.
#include "search/columns/frame.h"
#include "base/status.h"
#include "base/util.h"

#include <math.h>
#include <stdlib.h>

enum {
    KEY_BITS = 63,
    // Up to 2^48 quanta, double arithmetic errs by under a tenth of one.
    EXTENT_BITS = 48,
    // Three axes of 2^39 quanta fit 62 bits of a key, so a shorter one is never worth cutting.
    UNCUT_BITS = 39,
    // So few are faster in one column, all against all, than in many short ones.
    FEW_POINTS = 200,
    MOST_WIDENING = 4,
};

// Columns run along x, the caller's likely order, unless the cloud is thin that way.
static int column_axis(const double extent[3]) {
    const int longer = extent[2] > extent[1] ? 2 : 1;
    return extent[0] < extent[longer] / 4 ? longer : 0;
}

// Sets the margins and key widths, and says whether they fit.
static bool lay_out(ncell_frame *frame, const double extent[3]) {
    int total = 0;
    for (int axis = 0; axis < 3; axis++) {
        ncell_frame_axis *a = &frame->axes[axis];
        const double quanta = extent[a->source] / (double)(INT64_C(1) << frame->coarsening) + 1;
        // The 1 allows for rounding up.
        if (quanta >= (double)(INT64_C(1) << EXTENT_BITS)) {
            return false;
        }
        const bool one_cell = axis > 0 && quanta < 1 << NCELL_CELL_BITS;
        a->margin = one_cell ? 0 : 1 << NCELL_CELL_BITS;
        const uint64_t last = (uint64_t)((int64_t)quanta + 2 * a->margin);
        a->key_bits = ncell_bit_width(last >> ncell_cell_bits(axis));
        total += a->key_bits;
    }
    return total <= KEY_BITS;
}

static nearcell_status cut_long_axes(ncell_frame *frame, const nearcell_points *points,
                                     double extent[3]) {
    for (int axis = 0; axis < 3; axis++) {
        ncell_frame_axis *a = &frame->axes[axis];
        if (extent[a->source] > (double)(INT64_C(1) << UNCUT_BITS)) {
            int64_t cut = 0;
            NCELL_TRY(ncell_find_islands(&a->islands, points, a->source, frame->unit, &cut));
            extent[a->source] = (double)cut;
        }
    }
    return NEARCELL_OK;
}

bool ncell_frame_is_roomy(const ncell_bounds *bounds, double radius) {
    bool roomy = true;
    for (int axis = 0; axis < 3; axis++) {
        roomy &= ncell_quanta_between(ncell_unit_for(radius), bounds->low[axis],
                                      bounds->high[axis]) <= (double)(INT64_C(1) << UNCUT_BITS);
    }
    return roomy;
}

nearcell_status ncell_frame_fit(ncell_frame *frame, const nearcell_points *points,
                                const ncell_bounds *bounds, double radius, double blur) {
    *frame = (ncell_frame){.unit = ncell_unit_for(radius + blur)};
    double extent[3];
    for (int axis = 0; axis < 3; axis++) {
        extent[axis] = ncell_quanta_between(frame->unit, bounds->low[axis], bounds->high[axis]);
    }
    const int along = column_axis(extent);
    const int sources[3] = {along, along == 0 ? 1 : 0, along == 2 ? 1 : 2};
    for (int axis = 0; axis < 3; axis++) {
        frame->axes[axis].source = sources[axis];
        frame->axes[axis].origin = bounds->low[sources[axis]];
    }
    if (!lay_out(frame, extent)) {
        NCELL_TRY(cut_long_axes(frame, points, extent));
        while (!lay_out(frame, extent)) {
            frame->coarsening++;
        }
    }
    while (points->count <= FEW_POINTS && frame->coarsening < MOST_WIDENING &&
           frame->axes[1].key_bits + frame->axes[2].key_bits) {
        frame->coarsening++;
        lay_out(frame, extent);
    }
    // A difference of quanta errs by under 1.3 on each axis, so a distance by under 2.3. The
    // defined distance errs by under 2^-22 of itself, and these floats by 2^-24.
    const double quanta = NCELL_RADIUS_QUANTA / (double)(INT64_C(1) << frame->coarsening);
    const double slack = 2.5 + quanta * 0x1p-21;
    frame->blur = (float)(quanta * (blur / (radius + blur)));
    frame->inner = (float)fmax(quanta - slack - 2.001 * frame->blur, 0);
    frame->outer = (float)(quanta + slack);
    return NEARCELL_OK;
}

void ncell_frame_release(ncell_frame *frame) {
    for (int axis = 0; axis < 3; axis++) {
        ncell_islands *islands = &frame->axes[axis].islands;
        free(islands->origin);
        free(islands->first_quantum);
        *islands = (ncell_islands){};
    }
}
