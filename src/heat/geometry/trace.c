// What lies along a segment of a solid, and how it resists heat.
#include "heat/geometry/solid.h"

ncell_leg ncell_next_leg(const ncell_solid *solid, ncell_segment segment, double t) {
    // The top piece at t holds until it ends or a later one begins.
    ncell_leg leg = {nullptr, 1};
    for (ncell_nearby near = ncell_pieces_near(solid, segment.from); near.begin < near.end;) {
        const ncell_piece *piece = &solid->pieces[*near.begin++];
        const ncell_stretch stretch = ncell_shape_stretch(&piece->shape, segment, t);
        leg.bound = stretch.end < leg.end ? piece : leg.bound;
        leg.end = ncell_least(leg.end, stretch.end);
        if (stretch.inside) {
            leg.piece = piece->conductivity > 0 ? piece : nullptr;
            break;
        }
    }
    return leg;
}

// Resistances along a segment, over its length.
typedef struct path {
    double materials, joints;
    double first, last; // of the materials, in the bodies at its ends
    double crossed;     // the share of the segment that is not void
    double slivers;     // and the share that is void, but parts nothing
} path;

// A link that crosses a joint obliquely stands for less of its area, by the cosine. The joint is on
// the surface of the later piece.
static double joint_between(const ncell_solid *solid, ncell_segment segment, double t,
                            const ncell_piece *before, const ncell_piece *after) {
    const double resistance = ncell_joint_resistance(&solid->joints, before->body, after->body);
    if (resistance == 0) {
        return 0;
    }
    const ncell_shape *shape = &(before > after ? before : after)->shape;
    const ncell_vector normal = ncell_shape_normal(shape, segment, t);
    return resistance / ncell_most(fabs(ncell_dot(normal, segment.step)), 0x1p-30);
}

static path follow(const ncell_solid *solid, ncell_segment segment) {
    path p = {};
    const ncell_piece *before = nullptr;
    bool left = false;                  // the first body
    const ncell_piece *bound = nullptr; // of the last leg, unless that was void
    for (double t = 0; t < 1;) {
        const ncell_leg leg = ncell_next_leg(solid, segment, t);
        const double resumed = leg.piece ? t : ncell_skip_sliver(solid, segment, t, bound);
        p.slivers += resumed - t;
        bound = leg.piece ? leg.bound : nullptr;
        if (leg.piece) {
            if (before && before->body != leg.piece->body) {
                p.joints += joint_between(solid, segment, t, before, leg.piece);
                p.last = 0;
                left = true;
            }
            const double resistance = (leg.end - t) / leg.piece->conductivity;
            p.materials += resistance;
            *(left ? &p.last : &p.first) += resistance;
            p.crossed += leg.end - t;
            before = leg.piece;
        }
        t = ncell_most(leg.end, resumed);
    }
    if (p.slivers > 0) { // they conduct as the rest does
        const double scale = 1 + p.slivers / p.crossed;
        p = (path){scale * p.materials, p.joints, scale * p.first, scale * p.last,
                   p.crossed + p.slivers};
    }
    return p;
}

double ncell_trace(const ncell_solid *solid, ncell_vector from, ncell_vector to) {
    const ncell_segment segment = {from, ncell_minus(to, from)};
    const path p = follow(solid, segment);
    const bool whole =
        p.crossed == 1 || (1 - p.crossed) * ncell_length(segment.step) <= solid->hair;
    return p.crossed > 0 && whole ? p.crossed / (p.materials + p.joints) : 0;
}

ncell_path_shares ncell_trace_shares(const ncell_solid *solid, ncell_vector from, ncell_vector to) {
    const path p = follow(solid, (ncell_segment){from, ncell_minus(to, from)});
    const double whole = p.materials + p.joints;
    return whole > 0 ? (ncell_path_shares){p.first / whole, p.last / whole}
                     : (ncell_path_shares){1, 0};
}
