// Checks the data and fits a grid to each space, all on the device, so that the host need not wait.
#include "cuda/index.h"

namespace ncell {
namespace {

template <class Real>
constexpr nearcell_precision PRECISION =
    sizeof(Real) == sizeof(float) ? NEARCELL_FLOAT : NEARCELL_DOUBLE;

constexpr double MOST_IMAGES = 0x1p24;

template <class Real> struct prepare {
    question asked;
    index<Real> built;
    nearcell_cuda_needs needs;

    NCELL_DEVICE void start() const {
        common &c = *built.shared;
        const double radius =
            asked.device_radius ? *(const Real *)asked.device_radius : asked.radius;
        const bool usable = radius > 0 && radius <= DBL_MAX;
        c.found.bits = 0;
        if (!usable) {
            c.found.raise(BAD_RADIUS, 0, 0);
        }
        ncell_set_radius(&c.rule, usable ? radius : 1, PRECISION<Real>, asked.strict);
        // A square that underflows is then too small to tip a sum that is near the limit.
        const double unit = c.rule.unscale[0] * c.rule.unscale[1];
        c.plain_limit = radius > 0x1p-30 && radius < 0x1p30 ? c.rule.limit * unit * unit : 0;
        if (needs.longest) {
            *needs.longest = 0;
        }
        if (needs.overflow) {
            *needs.overflow = false;
        }
    }

    // The thread after the last space's sets what they share.
    NCELL_DEVICE void operator()(int64_t number) const {
        if (number == asked.spaces) {
            return start();
        }
        space<Real> &s = built.spaces[number];
        nearcell_box given;
        for (int a = 0; a < 3; a++) {
            const vector<Real> v = s.cell[a] = asked.cell_vector<Real>(number, a);
            given.vectors[a][0] = v.x;
            given.vectors[a][1] = v.y;
            given.vectors[a][2] = v.z;
            given.periodic[a] = asked.is_periodic(number, a);
        }
        s.extents[0] = s.extents[1] = {};
        s.box_fault = NCELL_BOX_SOUND;
        if (asked.device_boxes) {
            s.box_fault =
                ncell_reduce_box(&given, asked.queries.points.dim, PRECISION<Real>, &s.box);
        } else {
            s.box = asked.box;
        }
    }
};

constexpr uint64_t SIGN = uint64_t{1} << 63;

NCELL_DEVICE uint64_t ranked(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits & SIGN ? ~bits : bits | SIGN;
}

NCELL_DEVICE double unranked(uint64_t rank) {
    const uint64_t bits = rank & SIGN ? rank ^ SIGN : ~rank;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return rank ? value : -(double)INFINITY;
}

// Finds each space's extent. A team merges what it can before it turns to atomics.
template <class Real> struct survey {
    static constexpr int LANES = 128, EACH = 8;
    question asked;
    index<Real> built;
    int set; // 1 for a second set's queries

    struct part {
        extent own;
        int32_t space; // -1 if it is empty
    };

    NCELL_DEVICE void hand_in(const part &p) const {
        NCELL_UNROLL
        for (int k = 0; k < extent::COUNT; k++) {
            if (p.space >= 0) {
                atomic_max(&built.spaces[p.space].extents[set].most[k], p.own.most[k]);
            }
        }
    }

    NCELL_DEVICE void merge(part &into, const part &other) const {
        if (other.space != into.space && other.space >= 0) {
            hand_in(into);
            into = {{}, other.space};
        }
        NCELL_UNROLL
        for (int k = 0; k < extent::COUNT; k++) {
            into.own.most[k] = most(into.own.most[k], other.own.most[k]);
        }
    }

    NCELL_DEVICE part refuse(int64_t point, int detail) const {
        built.shared->found.raise(set ? BAD_QUERY : BAD_POINT, point, detail);
        return {{}, -1};
    }

    NCELL_DEVICE part look_at(const point_set &points, int64_t point) const {
        const vector<Real> position = points.position<Real>(point);
        const double given[3] = {position.x, position.y, position.z};
        const int32_t system = points.system(point);
        if (system < 0 || system > asked.last_system) {
            return refuse(point, fault::BAD_SYSTEM);
        }
        part p = {{}, asked.space_of(system)};
        double at[3];
        built.spaces[p.space].components(position, at);
        NCELL_UNROLL
        for (int a = 0; a < 3; a++) {
            if (!(fabs(given[a]) <= DBL_MAX)) {
                return refuse(point, 3 * a + (given[a] > 0) + 2 * (given[a] < 0));
            }
            p.own.most[extent::BELOW + a] = ranked(-at[a]);
            p.own.most[extent::ABOVE + a] = ranked(at[a]);
            p.own.most[extent::SIZE + a] = ranked(fabs(given[a]));
        }
        const bool finite =
            fabs(at[0]) <= DBL_MAX && fabs(at[1]) <= DBL_MAX && fabs(at[2]) <= DBL_MAX;
        return finite ? p : refuse(point, fault::TOO_FAR);
    }

    NCELL_DEVICE void operator()(team<LANES> t) const {
        const point_set &points = set ? asked.queries : asked.targets;
        part *parts = (part *)t.shared;
        t.each([&](int lane) {
            part p = {{}, -1};
            const int64_t first = (t.number * LANES + lane) * EACH;
            for (int64_t point = first; point < least(first + EACH, points.points.count); point++) {
                merge(p, look_at(points, point));
            }
            parts[lane] = p;
        });
        for (int step = 1; step < LANES; step *= 2) {
            t.each([&](int lane) {
                const int own = 2 * step * lane;
                if (own < LANES) {
                    merge(parts[own], parts[own + step]);
                }
            });
        }
        t.each([&](int lane) {
            if (lane == 0) {
                hand_in(parts[0]);
            }
        });
    }
};

template <class Real> struct fit {
    index<Real> built;

    static NCELL_DEVICE ncell_bounds bounds_of(const extent &e) {
        ncell_bounds bounds;
        for (int a = 0; a < 3; a++) {
            bounds.low[a] = -unranked(e.most[extent::BELOW + a]);
            bounds.high[a] = unranked(e.most[extent::ABOVE + a]);
        }
        return bounds;
    }

    // How far rounding can move the difference of two components.
    static NCELL_DEVICE double error_along(const space<Real> &s, int a) {
        const double *axis = a < s.box.periods ? s.box.dual[a] : s.box.normal[a];
        double error = 0;
        for (int k = 0; k < 3; k++) {
            const uint64_t size =
                most(s.extents[0].most[extent::SIZE + k], s.extents[1].most[extent::SIZE + k]);
            error += size ? 16 * DBL_EPSILON * fabs(axis[k]) * unranked(size) : 0;
        }
        return error;
    }

    // Sets each axis's reach. The blur grows with the images in reach, and they with the blur.
    static NCELL_DEVICE ncell_box_fault find_reach(space<Real> &s, const ncell_cell &cell,
                                                   double radius) {
        double images[3] = {};
        for (bool enough = false; !enough;) {
            const double blur = ncell_blur(&s.box, &cell, images, PRECISION<Real>) +
                                4 * ncell_blur(&s.box, &cell, images, NEARCELL_DOUBLE);
            const double reach = (radius + blur) * (1 + 0x1p-19);
            double volume = 1;
            enough = true;
            for (int a = 0; a < 3; a++) {
                const bool periodic = a < s.box.periods;
                const double own = s.axes[a].reach =
                    error_along(s, a) +
                    (periodic ? reach * s.box.thinness[a] + 16 * DBL_EPSILON : reach);
                if (periodic && !(images[a] >= own + 1)) {
                    enough = false;
                    images[a] = 1.5 * own + 2;
                }
                volume *= periodic ? 2 * own + 1 : 1;
            }
            if (!(volume <= MOST_IMAGES)) {
                return NCELL_BOX_TOO_SMALL;
            }
        }
        return NCELL_BOX_SOUND;
    }

    NCELL_DEVICE void lay_cells(space<Real> &s, const ncell_bounds &bounds) const {
        double counts[3];
        for (int a = 0; a < 3; a++) {
            grid_axis &axis = s.axes[a];
            const double slices = 1 << (NCELL_CELL_BITS - ncell_cell_bits(a));
            if (a < s.box.periods) {
                counts[a] = most(floor(slices / axis.reach), 1.0);
                axis.cells = (int64_t)counts[a];
                continue;
            }
            axis = {grid_axis::OPEN, axis.reach, bounds.low[a], bounds.high[a],
                    ncell_unit_for(least(axis.reach, DBL_MAX))};
            axis.unit.scale *= slices / (1 << NCELL_CELL_BITS);
            const int64_t first = axis.open_cell(axis.low);
            const int64_t last = axis.open_cell(axis.high);
            counts[a] = last < first ? 1 : (double)((uint64_t)last - (uint64_t)first) + 1;
        }
        const bool fits = counts[0] * counts[1] * counts[2] <= built.last_bucket();
        s.strides[0] = fits ? (uint64_t)counts[0] << (64 - built.bits) : SCATTER_Y;
        s.strides[1] = fits ? (uint64_t)counts[1] * s.strides[0] : SCATTER_Z;
    }

    NCELL_DEVICE void operator()(int64_t number) const {
        space<Real> &s = built.spaces[number];
        if (s.box_fault) {
            return built.shared->found.raise(BAD_BOX, number, s.box_fault);
        }
        const ncell_bounds bounds[2] = {bounds_of(s.extents[0]), bounds_of(s.extents[1])};
        ncell_cell cell = {};
        for (int a = 0; a < s.box.periods; a++) {
            const double low = bounds[s.extents[0].most[0] ? 0 : 1].low[a];
            s.axes[a].low = cell.start[a] = low <= DBL_MAX ? low : 0;
        }
        ncell_box_fault found = NCELL_BOX_SOUND;
        for (int set = 0; set < 2 && !found && s.box.periods; set++) {
            found = ncell_take_in(&s.box, &bounds[set], &cell);
        }
        found = found ? found : find_reach(s, cell, built.shared->rule.radius);
        found ? built.shared->found.raise(CRAMPED, number, found) : lay_cells(s, bounds[0]);
    }
};

} // namespace

template <class Real>
void fit_spaces(queue &q, const question &asked, const index<Real> &built,
                const nearcell_cuda_needs &needs) {
    using team_work = survey<Real>;
    constexpr int64_t each_team = team_work::LANES * team_work::EACH;
    q.for_each((int64_t)asked.spaces + 1, prepare<Real>{asked, built, needs});
    for (int set = 0; set <= asked.two_sets; set++) {
        const int64_t count = set ? built.queries.count : built.targets.count;
        q.for_teams<team_work::LANES>((count + each_team - 1) / each_team,
                                      team_work::LANES * sizeof(typename team_work::part),
                                      team_work{asked, built, set});
    }
    q.for_each(asked.spaces, fit<Real>{built});
}

template void fit_spaces(queue &, const question &, const index<float> &,
                         const nearcell_cuda_needs &);
template void fit_spaces(queue &, const question &, const index<double> &,
                         const nearcell_cuda_needs &);

} // namespace ncell
