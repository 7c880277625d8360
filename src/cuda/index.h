// The index on the GPU: points sorted into a table of buckets, whose size the host knows
// beforehand.
//
// Space is cut into columns a cell wide, and those into slices, as on the CPU. A column's slices
// are consecutive buckets, from a start that is linear in the column's two numbers. If the whole
// grid fits the table, the columns lie end to end. If not, they are scattered and may overlap. That
// costs only time, since every candidate is put to the definition.
#ifndef NCELL_CUDA_INDEX_H
#define NCELL_CUDA_INDEX_H

#include "cuda/question.h"

namespace ncell {

// Scattering, in 2^-64 of the table: 1 over the plastic number and its square, and over the golden
// ratio. Their small multiples stay well apart.
constexpr uint64_t SCATTER_Y = 0xC13FA9A902A6328F, SCATTER_Z = 0x91E10DA5C79E7B1D;
constexpr uint64_t SCATTER_SYSTEM = 0x9E3779B97F4A7C15;
constexpr int LEAST_TABLE_BITS = 14;

// No candidate is met twice as long as the columns around one point never overlap. A stencil is
// usually 3 columns wide and 9 slices long; rounding can make it 5 and 32.
constexpr bool keeps_stencils_apart() {
    for (uint64_t k = 0; k < uint64_t{9} * 9; k++) {
        const uint64_t apart = (k % 9 - 4) * SCATTER_Y + (k / 9 - 4) * SCATTER_Z;
        if (k != 4 * 9 + 4 && apart >> (64 - LEAST_TABLE_BITS) <= 32) {
            return false;
        }
    }
    return true;
}
static_assert(keeps_stencils_apart());

// Along a vector of the box's basis, in fractions, or along an open direction.
struct grid_axis {
    static constexpr int64_t OPEN = INT64_MAX;
    int64_t cells;    // in a period, or OPEN
    double reach;     // no neighbour is farther this way
    double low, high; // of the targets. A period starts at `low`
    ncell_unit unit;  // if open; in cells

    // It only has to rise with `at`, so the origin is 0 and no extent is too great. Past the whole
    // numbers, it counts the doubles.
    NCELL_DEVICE int64_t open_cell(double at) const {
        const double cell = floor(ncell_quanta_between(unit, 0, at));
        const double size = fabs(cell);
        if (size < 0x1p52) {
            return (int64_t)cell;
        }
        constexpr int64_t EXCESS = int64_t{1023 + 52 - 1} << 52; // of the bits of 2^52, over it
        int64_t bits = 0;
        memcpy(&bits, &size, sizeof bits);
        return cell > 0 ? bits - EXCESS : EXCESS - bits;
    }
};

// A point in its space.
struct placed {
    double at[3];     // its components; on a periodic axis, from 0 to 1
    int32_t wraps[3]; // the shift that took it there
};

// The largest of each, in a form that an atomic maximum can take. 0 stands for no point.
struct extent {
    static constexpr int BELOW = 0, ABOVE = 3, SIZE = 6,
                         COUNT = 9; // -component, component and |coordinate|
    uint64_t most[COUNT];
};

template <class Real> struct space {
    ncell_box box;
    vector<Real> cell[3]; // the box as it was given
    grid_axis axes[3];
    uint64_t strides[2]; // between columns, in 2^-64 of the table
    extent extents[2];   // of the targets, and of a second set
    ncell_box_fault box_fault;

    NCELL_DEVICE void components(vector<Real> position, double at[3]) const {
        const double wide[3] = {position.x, position.y, position.z};
        NCELL_UNROLL
        for (int a = 0; a < 3; a++) {
            at[a] = box.periods ? ncell_component(&box, a, wide) : wide[a];
        }
    }

    NCELL_DEVICE placed place(vector<Real> position) const {
        placed p = {};
        components(position, p.at);
        double steps[3] = {};
        NCELL_UNROLL
        for (int a = 0; a < 3; a++) {
            if (a < box.periods) {
                steps[a] = -floor(p.at[a] - axes[a].low);
                p.at[a] = (p.at[a] - axes[a].low) + steps[a];
            }
        }
        if (steps[0] != 0 || steps[1] != 0 || steps[2] != 0) {
            ncell_shift_of(&box, steps, p.wraps);
        }
        return p;
    }

    // The shift that leads so many steps along the basis.
    NCELL_DEVICE void add_steps(int32_t x, int32_t y, int32_t z, int32_t shift[3]) const {
        NCELL_UNROLL
        for (int b = 0; b < 3; b++) {
            shift[b] += x * box.recipe[0][b] + y * box.recipe[1][b] + z * box.recipe[2][b];
        }
    }
};

// A point in its slot. It has *strayed* if it had to be wrapped, and its tag is then ~id.
template <class Real> struct alignas(16) site {
    vector<Real> position;
    int32_t tag;
};

NCELL_DEVICE int32_t id_of(int32_t tag) { return tag < 0 ? ~tag : tag; }

constexpr int SITES_AT_ONCE = 4; // and so many spare ones follow the last

struct alignas(16) wrap {
    int32_t shift[3];
};

template <class Real> struct sorted_set {
    site<Real> *sites;
    int32_t *systems; // by slot; NULL with no batch
    wrap *wraps;      // by id, of those that have strayed; NULL with no box
    int32_t count;
};

// For a point that has strayed.
template <class Real>
NCELL_DEVICE void add_wraps(const sorted_set<Real> &set, int32_t tag, int32_t shift[3]) {
    const wrap own = set.wraps[~tag];
    NCELL_UNROLL
    for (int a = 0; a < 3; a++) {
        shift[a] += own.shift[a];
    }
}

// What all threads share. It comes first in the index's memory.
struct common {
    fault found;
    ncell_rule rule;
    double plain_limit; // for squares that are not scaled; 0 if those could leave their range
};

template <class Real> struct index {
    sorted_set<Real> targets, queries;
    uint32_t *starts; // the first slot of each bucket, and then the count
    space<Real> *spaces;
    common *shared;
    int bits; // of a bucket's number
    bool one_space, two_sets, half, exclude_coincident;

    NCELL_BOTH uint32_t last_bucket() const { return ~0U >> (32 - bits); }

    NCELL_DEVICE uint32_t bucket(const space<Real> &s, int32_t system, int64_t x, int64_t y,
                                 int64_t z) const {
        const uint64_t column = (uint64_t)y * s.strides[0] + (uint64_t)z * s.strides[1] +
                                (uint64_t)system * SCATTER_SYSTEM;
        return ((uint32_t)(column >> (64 - bits)) + (uint32_t)x) & last_bucket();
    }
};

// What only building needs.
struct sorting {
    uint32_t *keys, *sorted_keys;
    int32_t *ids, *sorted_ids;
    char *scratch; // for CUB's sort, and later its scan
    size_t scratch_bytes;
};

template <class Real> struct plan {
    index<Real> built;
    sorting work;
};

// build.cu. Building also clears the needs.
template <class Real> plan<Real> lay_out(queue &q, const question &asked, carver &memory);
template <class Real>
void build(queue &q, const question &asked, const plan<Real> &p, const nearcell_cuda_needs &needs);

// spaces.cu
template <class Real>
void fit_spaces(queue &q, const question &asked, const index<Real> &built,
                const nearcell_cuda_needs &needs);

} // namespace ncell

#endif
