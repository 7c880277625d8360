// One thread's walk through the candidates of one query. It knows nothing of what takes them, and
// can be left and taken up again.
#ifndef NCELL_CUDA_SCAN_H
#define NCELL_CUDA_SCAN_H

#include "cuda/index.h"

namespace ncell {

// The cells that are left to visit along one axis, through the images of the box.
struct track {
    int64_t cell;
    int32_t image, left;

    static NCELL_DEVICE track around(const grid_axis &axis, double at) {
        if (axis.cells == grid_axis::OPEN) {
            const double low = most(at - axis.reach, axis.low);
            const double high = least(at + axis.reach, axis.high);
            const int64_t first = axis.open_cell(low);
            return {first, 0, low <= high ? (int32_t)(axis.open_cell(high) - first) + 1 : 0};
        }
        const double cells = (double)axis.cells;
        const double first = floor((at - axis.reach) * cells);
        const double image = first >= 0 && first < cells ? 0 : floor(first / cells);
        return {(int64_t)(first - image * cells), (int32_t)image,
                (int32_t)(floor((at + axis.reach) * cells) - first) + 1};
    }

    NCELL_DEVICE void pass(int32_t count, int64_t cells) {
        left -= count;
        cell += count;
        if (cell == cells) {
            cell = 0;
            image++;
        }
    }
};

template <class Real> struct scan {
    static constexpr int PIECE = 32;

    const space<Real> *own_space;
    vector<Real> position;
    int32_t id, system;
    uint32_t own_slot; // or none, with two sets
    int32_t back[3];   // undoes the query's wraps
    track first[2], now[3];

    // The range of slots in hand, which all lie in one image.
    uint32_t slot, end;
    int32_t image[3];
    vector<Real> offset; // for those that have not strayed

    // Bit k is for slot `piece + k`, which is within the radius and has not been taken.
    uint32_t piece, marks;

    // Slots past the last query, and bad data, give no candidates.
    NCELL_DEVICE void start(const index<Real> &built, int64_t query) {
        *this = {};
        const site<Real> own = built.queries.sites[least<int64_t>(query, built.queries.count)];
        id = query < built.queries.count ? id_of(own.tag) : -1;
        if (id < 0 || built.shared->found.bits) {
            return;
        }
        position = own.position;
        system = built.queries.systems ? built.queries.systems[query] : 0;
        own_space = built.spaces + (built.one_space ? 0 : system);
        own_slot = built.two_sets ? ~0U : (uint32_t)query;
        const placed p = own_space->place(position);
        NCELL_UNROLL
        for (int a = 0; a < 3; a++) {
            now[a] = track::around(own_space->axes[a], p.at[a]);
            back[a] = -p.wraps[a];
        }
        first[0] = now[0];
        first[1] = now[1];
        now[2].left = now[0].left && now[1].left ? now[2].left : 0;
        enter_image();
    }

    // To a candidate of the range in hand that has not strayed.
    NCELL_DEVICE void base_shift(int32_t shift[3]) const {
        memcpy(shift, back, sizeof back);
        own_space->add_steps(image[0], image[1], image[2], shift);
    }

    NCELL_DEVICE void enter_image() {
        int32_t shift[3];
        NCELL_UNROLL
        for (int a = 0; a < 3; a++) {
            image[a] = now[a].image;
        }
        base_shift(shift);
        offset = shift_vector(shift, own_space->cell);
    }

    NCELL_DEVICE bool next_range(const index<Real> &built) {
        if (!now[2].left) {
            return false;
        }
        const grid_axis *axes = own_space->axes;
        if (now[0].image != image[0] || now[1].image != image[1] || now[2].image != image[2]) {
            enter_image();
        }
        // A range stops at a face of the box, and at the end of the table.
        const uint32_t bucket =
            built.bucket(*own_space, system, now[0].cell, now[1].cell, now[2].cell);
        uint32_t slices = least((uint32_t)now[0].left, built.last_bucket() - bucket + 1);
        if (now[0].cell + slices > axes[0].cells) {
            slices = (uint32_t)(axes[0].cells - now[0].cell);
        }
        slot = read_only(built.starts + bucket);
        end = read_only(built.starts + bucket + slices);
        now[0].pass((int32_t)slices, axes[0].cells);
        if (!now[0].left) {
            now[0] = first[0];
            now[1].pass(1, axes[1].cells);
        }
        if (!now[1].left) {
            now[1] = first[1];
            now[2].pass(1, axes[2].cells);
        }
        return true;
    }

    NCELL_DEVICE vector<Real> vector_to(const index<Real> &built, const site<Real> &other) const {
        if (other.tag >= 0) {
            return to_image(position, other.position, offset);
        }
        int32_t shift[3];
        base_shift(shift);
        add_wraps(built.targets, other.tag, shift);
        return to_image(position, other.position, shift_vector(shift, own_space->cell));
    }

    // The hot loop. It is right if no candidate has strayed, and the radius needs no scaling.
    NCELL_DEVICE bool mark_quickly(const index<Real> &built, uint32_t count) {
        const Real limit = (Real)built.shared->plain_limit;
        const site<Real> *sites = built.targets.sites + piece;
        int32_t tags = 0;
        for (uint32_t k = 0; k < count; k += SITES_AT_ONCE) {
            uint32_t some = 0;
            NCELL_UNROLL
            for (uint32_t m = 0; m < SITES_AT_ONCE; m++) {
                const site<Real> other = sites[k + m];
                some |=
                    passes(to_image(position, other.position, offset), 1, 1, limit) ? 1U << m : 0;
                tags |= other.tag;
            }
            marks |= some << k;
        }
        marks &= ~0U >> (PIECE - count);
        return tags >= 0 && limit > 0;
    }

    NCELL_DEVICE void mark_carefully(const index<Real> &built, uint32_t count) {
        const ncell_rule &rule = built.shared->rule;
        const Real scale[2] = {(Real)rule.scale[0], (Real)rule.scale[1]};
        const Real limit = (Real)rule.limit;
        marks = 0;
        for (uint32_t k = 0; k < count; k++) {
            const vector<Real> v = vector_to(built, built.targets.sites[piece + k]);
            marks |= (uint32_t)passes(v, scale[0], scale[1], limit) << k;
        }
    }

    // A half list keeps a point's own images whose first shift that is not 0 is positive.
    NCELL_DEVICE bool leads_forward() const {
        int32_t shift[3] = {};
        own_space->add_steps(image[0], image[1], image[2], shift);
        return (shift[0] ? shift[0] : shift[1] ? shift[1] : shift[2]) > 0;
    }

    // Unmarks what is within the radius, and still no neighbour.
    NCELL_DEVICE void sift(const index<Real> &built) {
        for (uint32_t left = marks; left; left &= left - 1) {
            const int bit = lowest_bit(left);
            const site<Real> &other = built.targets.sites[piece + (uint32_t)bit];
            const int32_t other_id = id_of(other.tag);
            if ((built.targets.systems && built.targets.systems[piece + (uint32_t)bit] != system) ||
                (built.half && other_id <= id && (other_id < id || !leads_forward())) ||
                (built.exclude_coincident && is_zero(vector_to(built, other)))) {
                marks ^= 1U << bit;
            }
        }
    }

    // Marks the neighbours among the next few candidates, which may be none. False at the end.
    NCELL_DEVICE bool next_piece(const index<Real> &built) {
        marks = 0;
        if (slot == end && !next_range(built)) {
            return false;
        }
        const uint32_t count = least<uint32_t>(end - slot, PIECE);
        piece = slot;
        slot += count;
        if (count && !mark_quickly(built, count)) {
            mark_carefully(built, count);
        }
        if (own_slot - piece < count && !(image[0] | image[1] | image[2])) {
            marks &= ~(1U << (own_slot - piece));
        }
        if (built.targets.systems || built.half || built.exclude_coincident) {
            sift(built);
        }
        return true;
    }
};

} // namespace ncell

#endif
