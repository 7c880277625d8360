// The entries of one row, in shared or in global memory, and what a warp does to them together.
#ifndef NCELL_CUDA_ENTRIES_H
#define NCELL_CUDA_ENTRIES_H

#include "cuda/question.h"

namespace ncell {

using warp = team<WARP>;

// Calls work(k) for each k below count, with neighbouring lanes on neighbouring k.
template <class Work> NCELL_DEVICE void share_out(warp t, int32_t count, Work work) {
    t.each([&](int lane) {
        NCELL_ROLLED
        for (uint32_t k = (uint32_t)lane; k < (uint32_t)count; k += WARP) {
            work((int32_t)k);
        }
    });
}

template <class T> NCELL_DEVICE void copy_by(int lane, T *to, const T *from, int32_t count) {
    NCELL_ROLLED
    for (int32_t k = lane; k < count; k += WARP) {
        to[k] = from[k];
    }
}

template <class T> NCELL_DEVICE void fill_by(int lane, T *to, int64_t count, T value) {
    NCELL_ROLLED
    for (T *at = to + lane, *end = to + count; at < end; at += WARP) {
        *at = value;
    }
}

template <class Real> struct entries {
    int32_t *ids;
    Real *distances; // these two may be NULL
    int32_t *shifts;
    int dim;

    NCELL_DEVICE entries from(int64_t k) const {
        return {ids + k, distances ? distances + k : nullptr, shifts ? shifts + k * dim : nullptr,
                dim};
    }

    NCELL_DEVICE bool precedes(int64_t k, const entries &other, int64_t m, bool by_distance) const {
        return by_distance && distances[k] != other.distances[m] ? distances[k] < other.distances[m]
                                                                 : ids[k] < other.ids[m];
    }

    NCELL_DEVICE void trade(int64_t k, const entries &other, int64_t m) const {
        const auto swap = [](auto &a, auto &b) {
            const auto former = a;
            a = b;
            b = former;
        };
        swap(ids[k], other.ids[m]);
        if (distances) {
            swap(distances[k], other.distances[m]);
        }
        for (int axis = 0; shifts && axis < dim; axis++) {
            swap(shifts[k * dim + axis], other.shifts[m * dim + axis]);
        }
    }

    NCELL_DEVICE void copy_in(int lane, const entries &other, int32_t count) const {
        copy_by(lane, ids, other.ids, count);
        if (distances) {
            copy_by(lane, distances, other.distances, count);
        }
        if (shifts) {
            copy_by(lane, shifts, other.shifts, count * dim);
        }
    }

    NCELL_DEVICE void pad(int lane, int64_t count, int32_t sentinel) const {
        fill_by(lane, ids, count, sentinel);
        if (distances) {
            fill_by(lane, distances, count, (Real)INFINITY);
        }
        if (shifts) {
            fill_by(lane, shifts, count * dim, 0);
        }
    }

    // A bitonic network, in the form whose steps all point one way, which suits any count.
    NCELL_DEVICE void sort(warp t, int32_t count, bool by_distance) const {
        for (uint32_t half = 1; half < (uint32_t)count; half *= 2) {
            for (uint32_t step = half; step > 0; step /= 2) {
                const uint32_t flip = step == half ? 2 * half - 1 : step;
                share_out(t, count, [&](int32_t k) {
                    const int32_t m = (int32_t)((uint32_t)k ^ flip);
                    if (k < m && m < count && precedes(m, *this, k, by_distance)) {
                        trade(k, *this, m);
                    }
                });
            }
        }
    }
};

// Finds each place in the order of a few entries, by counting the keys below its own. Equal keys,
// which crystals are full of, then settle among themselves by id.
template <class Real> struct ranking {
    using key = std::conditional_t<sizeof(Real) == sizeof(float), uint32_t, uint64_t>;
    struct alignas(16) four {
        key keys[4];
    };

    key *keys;
    int32_t *ids, *ties;
    uint8_t *below, *members;

    static NCELL_BOTH ranking carve(carver &memory, int capacity) {
        return {memory.take<key>(capacity), memory.take<int32_t>(capacity),
                memory.take<int32_t>(capacity), memory.take<uint8_t>(capacity),
                memory.take<uint8_t>(capacity)};
    }

    // Distances are not negative, so their bits are in order too.
    NCELL_DEVICE void enter(int32_t k, int32_t id, const Real *distance) const {
        key own = (key)id;
        if (distance) {
            memcpy(&own, distance, sizeof own);
        }
        keys[k] = own;
        ids[k] = id;
        ties[k] = 0;
    }

    // Up to a multiple of four.
    NCELL_DEVICE void enter_nothing(int32_t k) const { keys[k] = ~key{0}; }

    NCELL_DEVICE void tally(warp t, int32_t count) const {
        share_out(t, count, [&](int32_t k) {
            const key own = keys[k];
            int32_t less = 0;
            for (int32_t m = 0; m < count; m += 4) {
                const four some = *(const four *)(keys + m);
                less += (some.keys[0] < own) + (some.keys[1] < own) + (some.keys[2] < own) +
                        (some.keys[3] < own);
            }
            below[k] = (uint8_t)less;
            members[less + atomic_add(ties + less, 1)] = (uint8_t)k;
        });
    }

    NCELL_DEVICE int32_t place_of(int32_t k) const {
        const int32_t first = below[k];
        const int32_t end = first + ties[first];
        int32_t place = first;
        NCELL_ROLLED
        for (int32_t tie = first; end - first > 1 && tie < end; tie++) {
            const int32_t m = members[tie];
            place += ids[m] < ids[k] + (m < k);
        }
        return place;
    }

    NCELL_DEVICE Real distance_at(int32_t k) const {
        Real distance;
        memcpy(&distance, keys + k, sizeof distance);
        return distance;
    }
};

} // namespace ncell

#endif
