// Counts rows, and writes them.
//
// A thread finds the neighbours of one query, but rows that it wrote alone would touch memory four
// bytes at a time. So each lane lists a *chunk* of its row in shared memory, and the warp then
// writes the 32 chunks one after another. Most rows are one chunk.
#include "cuda/entries.h"
#include "cuda/rows.h"
#include "cuda/scan.h"

namespace ncell {
namespace {

template <class Real>
NCELL_DEVICE void report(const index<Real> &built, const nearcell_cuda_needs &needs, int64_t query,
                         int32_t id, int64_t length, int32_t width) {
    const bool spoilt = query == 0 && built.shared->found.bits;
    const int32_t count = (int32_t)least<int64_t>(length, INT32_MAX);
    if (needs.counts && id >= 0) {
        needs.counts[id] = count;
    }
    if (needs.overflow && (spoilt || length > width) && !*needs.overflow) {
        *needs.overflow = true;
    }
    if (needs.longest && spoilt) {
        *needs.longest = -1;
    } else if (needs.longest && count && count > *needs.longest) {
        atomic_max(needs.longest, count);
    }
}

template <class Real> struct counter {
    index<Real> built;
    int64_t *lengths;
    nearcell_cuda_needs needs;

    NCELL_DEVICE void operator()(int64_t query) const {
        scan<Real> s;
        s.start(built, query);
        int64_t length = 0;
        while (s.next_piece(built)) {
            length += count_bits(s.marks);
        }
        if (lengths) {
            lengths[s.id < 0 ? query : s.id] = length;
        }
        report(built, needs, query, s.id, length, 0);
    }
};

// What the warp must know to write one lane's chunk.
template <class Real> struct chunk {
    int64_t first;   // the row's first entry
    int32_t room;    // for the whole row
    int32_t written; // by earlier chunks
    int32_t count;
    enum : int32_t { MORE, LAST, NONE } state;
    int32_t space;
    int32_t shift[3]; // to the image that codes count from
    vector<Real> position;
};

// An entry's image takes a byte: 3, 3 and 2 bits of steps from the chunk's first image.
struct image_code {
    static constexpr int NONE = -1;

    static NCELL_DEVICE int of(const int32_t image[3], const int32_t first[3]) {
        const uint32_t x = (uint32_t)(image[0] - first[0]);
        const uint32_t y = (uint32_t)(image[1] - first[1]);
        const uint32_t z = (uint32_t)(image[2] - first[2]);
        return (x | y | 2 * z) < 8 ? (int)(x | y << 3 | z << 6) : NONE;
    }

    template <class Real>
    static NCELL_DEVICE void add(const space<Real> &s, int code, int32_t shift[3]) {
        s.add_steps(code & 7, code >> 3 & 7, code >> 6, shift);
    }
};

template <class Real, bool SORTED> struct writer {
    index<Real> built;
    output out;
    int dim, capacity; // of a chunk; a multiple of 4
    bool by_distance;
    bool measured, imaged; // the lists hold slots in place of tags; they come with codes

    struct bench {
        int32_t *lists;
        uint8_t *codes;
        entries<Real> staged;
        ranking<Real> ranks;
    };

    // Odd strides keep the lanes in different banks.
    NCELL_BOTH int list_stride() const { return capacity + 1; }
    NCELL_BOTH int code_stride() const { return capacity | 4; }

    NCELL_BOTH bench carve(carver &memory) const {
        return {memory.take<int32_t>(WARP * list_stride()),
                memory.take<uint8_t>(imaged ? WARP * code_stride() : 0),
                {memory.take<int32_t>(capacity), memory.take<Real>(measured ? capacity : 0),
                 memory.take<int32_t>(out.shifts ? capacity * dim : 0), dim},
                ranking<Real>::carve(memory, SORTED ? capacity : 0)};
    }

    NCELL_DEVICE chunk<Real> start(const scan<Real> &s) const {
        chunk<Real> c = {};
        c.state = s.id < 0 ? c.NONE : c.MORE;
        c.space = built.one_space ? 0 : s.system;
        c.position = s.position;
        if (s.id >= 0) {
            c.first = out.offsets ? out.offsets[s.id] : (int64_t)s.id * out.width;
            c.room = out.offsets ? (int32_t)(out.offsets[s.id + 1] - c.first) : out.width;
        }
        return c;
    }

    // Goes on until the list is full, or an image is too far from its first for a code.
    NCELL_DEVICE void fill_list(scan<Real> &s, chunk<Real> &c, int32_t *list,
                                uint8_t *codes) const {
        int32_t first_image[3] = {s.image[0], s.image[1], s.image[2]};
        c.written = (int32_t)least<int64_t>((int64_t)c.written + c.count, c.room);
        c.count = 0;
        if (imaged && s.own_space) {
            s.base_shift(c.shift);
        }
        do {
            const int code = imaged ? image_code::of(s.image, first_image) : 0;
            const int32_t limit = code == image_code::NONE ? 0 : capacity;
            for (; s.marks && c.count < limit; s.marks &= s.marks - 1, c.count++) {
                const uint32_t slot = s.piece + (uint32_t)lowest_bit(s.marks);
                list[c.count] = measured ? (int32_t)slot : built.targets.sites[slot].tag;
                if (imaged) {
                    codes[c.count] = (uint8_t)code;
                }
            }
            if (s.marks) {
                return;
            }
        } while (s.next_piece(built));
        c.state = c.LAST;
    }

    NCELL_DEVICE void find_shift(const chunk<Real> &c, int32_t tag, const uint8_t *code,
                                 int32_t shift[3]) const {
        memcpy(shift, c.shift, sizeof c.shift);
        if (imaged && *code) {
            image_code::add(built.spaces[c.space], *code, shift);
        }
        if (imaged && tag < 0) {
            add_wraps(built.targets, tag, shift);
        }
    }

    NCELL_DEVICE Real distance_to(const chunk<Real> &c, const site<Real> &other,
                                  const int32_t shift[3]) const {
        const bool moved = shift[0] | shift[1] | shift[2];
        const vector<Real> offset =
            moved ? shift_vector(shift, built.spaces[c.space].cell) : vector<Real>{};
        return distance_of(to_image(c.position, other.position, offset));
    }

    struct entry {
        int32_t tag, shift[3];
        Real distance;
    };

    NCELL_DEVICE entry read(const chunk<Real> &c, int32_t listed, const uint8_t *code,
                            bool with_distance) const {
        entry e = {listed, {}, 0};
        site<Real> other = {};
        if (with_distance) {
            other = built.targets.sites[listed];
            e.tag = other.tag;
        }
        find_shift(c, e.tag, code, e.shift);
        e.distance = with_distance ? distance_to(c, other, e.shift) : 0;
        return e;
    }

    NCELL_DEVICE void put(const entries<Real> &staged, int32_t place, const entry &e) const {
        staged.ids[place] = id_of(e.tag);
        if (measured) {
            staged.distances[place] = e.distance;
        }
        NCELL_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            if (out.shifts && axis < dim) {
                staged.shifts[place * dim + axis] = e.shift[axis];
            }
        }
    }

    // Turns a lane's list into entries, in their order.
    NCELL_DEVICE void stage(warp t, const bench &b, const chunk<Real> &c, int lane) const {
        int32_t *list = b.lists + lane * list_stride();
        const uint8_t *codes = b.codes + lane * code_stride();
        if (SORTED) {
            share_out(t, (c.count + 3) & ~3, [&](int32_t k) {
                if (k >= c.count) {
                    return b.ranks.enter_nothing(k);
                }
                const entry e = read(c, list[k], codes + k, by_distance);
                const int32_t tag =
                    measured && !by_distance ? built.targets.sites[list[k]].tag : e.tag;
                b.ranks.enter(k, id_of(tag), by_distance ? &e.distance : nullptr);
                list[k] = by_distance ? tag : list[k];
            });
            b.ranks.tally(t, c.count);
        }
        share_out(t, c.count, [&](int32_t k) {
            const bool known = SORTED && by_distance;
            entry e = read(c, list[k], codes + k, measured && !known);
            e.distance = known ? b.ranks.distance_at(k) : e.distance;
            put(b.staged, SORTED ? b.ranks.place_of(k) : k, e);
        });
    }

    // The row is full, and `extra` are in order. Setting its last against their first, and so on,
    // leaves it with the first of them all.
    NCELL_DEVICE void keep_first(warp t, const entries<Real> &row, int32_t room,
                                 const entries<Real> &extra, int32_t count) const {
        row.sort(t, room, by_distance);
        share_out(t, least(count, room), [&](int32_t k) {
            if (extra.precedes(k, row, room - 1 - k, by_distance)) {
                row.trade(room - 1 - k, extra, k);
            }
        });
    }

    NCELL_DEVICE void write(warp t, const bench &b, const chunk<Real> &c) const {
        const bool whole = c.state == c.LAST && !c.written;
        Real *distances = whole && out.spare_distances ? nullptr : (Real *)out.distances;
        const entries<Real> row = entries<Real>{out.ids, distances, out.shifts, dim}.from(c.first);
        const int32_t kept = least(c.count, c.room - c.written);
        const int32_t length = c.written + kept;
        t.each([&](int lane) {
            row.from(c.written).copy_in(lane, b.staged, kept);
            if (c.state == c.LAST && !out.offsets) {
                row.from(length).pad(lane, c.room - length, built.targets.count);
                NCELL_ROLLED
                for (int64_t k = lane; out.mask && k < c.room; k += WARP) {
                    out.mask[c.first + k] = k < length;
                }
            }
        });
        if (SORTED && c.written && kept < c.count) {
            keep_first(t, row, c.room, b.staged.from(kept), c.count - kept);
        }
        if (SORTED && c.written && c.state == c.LAST) {
            row.sort(t, length, by_distance);
        }
    }

    NCELL_DEVICE void operator()(warp t) const {
        carver memory = {t.shared, 0, 16};
        const bench b = carve(memory);
        per_lane<scan<Real>> scans;
        per_lane<chunk<Real>> chunks;
        per_lane<int64_t> lengths;
        t.each([&](int lane) {
            scans[lane].start(built, t.number * WARP + lane);
            chunks[lane] = start(scans[lane]);
            lengths[lane] = 0;
        });
        for (bool more = true; more;) {
            t.each([&](int lane) {
                chunk<Real> &c = chunks[lane];
                c.state = c.state == c.MORE ? c.MORE : c.NONE;
                if (c.state == c.MORE) {
                    fill_list(scans[lane], c, b.lists + lane * list_stride(),
                              b.codes + lane * code_stride());
                    lengths[lane] += c.count;
                }
            });
            more = false;
            for (int lane = 0; lane < WARP; lane++) {
                const chunk<Real> c = chunks.of(lane);
                more = more || c.state == c.MORE;
                if (c.state != c.NONE) {
                    stage(t, b, c, lane);
                    write(t, b, c);
                }
            }
        }
        t.each([&](int lane) {
            report(built, out.needs, t.number * WARP + lane, scans[lane].id, lengths[lane],
                   out.width);
        });
    }
};

template <class Real, bool SORTED>
void launch(queue &q, const question &asked, const index<Real> &built, const output &out) {
    // Shared memory limits the warps that run at once. A sorted row is slower as several chunks.
    const int capacity = (int)ncell_clamp(ncell_round_up(out.width, 8), 32, SORTED ? 128 : 64);
    const bool measured = out.distances != nullptr;
    const writer<Real, SORTED> kernel = {built,
                                         out,
                                         asked.queries.points.dim,
                                         capacity,
                                         asked.sort == NEARCELL_SORT_DISTANCE,
                                         measured,
                                         asked.has_boxes() && (measured || out.shifts)};
    carver memory = {nullptr, 0, 16};
    kernel.carve(memory);
    q.for_teams<WARP>(most<int64_t>((built.queries.count + int64_t{WARP - 1}) / WARP, 1),
                      memory.used, kernel);
}

} // namespace

template <class Real>
void count_rows(queue &q, const index<Real> &built, int64_t *lengths,
                const nearcell_cuda_needs &needs) {
    q.for_each((int64_t)built.queries.count + 1, counter<Real>{built, lengths, needs});
}

template <class Real>
void write_rows(queue &q, const question &asked, const index<Real> &built, const output &out) {
    (asked.sort ? launch<Real, true> : launch<Real, false>)(q, asked, built, out);
}

template void count_rows(queue &, const index<float> &, int64_t *, const nearcell_cuda_needs &);
template void count_rows(queue &, const index<double> &, int64_t *, const nearcell_cuda_needs &);
template void write_rows(queue &, const question &, const index<float> &, const output &);
template void write_rows(queue &, const question &, const index<double> &, const output &);

} // namespace ncell
