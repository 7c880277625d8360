// The kernels that find each row's flow. What becomes of it is up to a `Use`, which has
//
//   Given load(slot)                                 what else it needs of the row
//   void foresee(slot)                               a hint that load() will come
//   double result(given, potential, response, flow)
//   double *next                                     which gets the results
#ifndef NCELL_CUDA_HEAT_FLOW_H
#define NCELL_CUDA_HEAT_FLOW_H

#include "cuda/device.h"
#include "cuda/heat_plan.h"

namespace ncell {

struct flow_inputs {
    const double *potential, *response;
    const double *supply; // to each row, from its feeds; null if no row has any
};

// A thread for each row. A team's rows lie close, and find each other's neighbours in the cache.
template <class Use> struct loose_flows {
    static constexpr int LANES = 256;
    ncell_loose_rows rows;
    flow_inputs in;
    Use use;

    struct pack {
        ncell_pack_weights weights;
        ncell_pack_indices indices;
        ncell_pack_offsets offsets;
    };

    NCELL_DEVICE pack load_pack(uint32_t number, int lane) const {
        const int64_t place = (int64_t)number * NCELL_BLOCK_ROWS + lane;
        const ncell_pack_indices level = (uint64_t)lane * 0x0001000100010001;
        return {read_once(rows.weights + place),
                number < rows.ragged_count ? read_once(rows.indices + place) : level,
                rows.offsets[number]};
    }

    // Packs are loaded ahead of their use, or each would wait for memory in turn.
    NCELL_DEVICE double sum_links(int32_t slot, double own) const {
        constexpr uint32_t DEPTH = 2;
        const int lane = slot % NCELL_BLOCK_ROWS;
        const ncell_pack_range range = rows.blocks[slot / NCELL_BLOCK_ROWS];
        pack coming[DEPTH] = {};
        NCELL_UNROLL
        for (uint32_t k = 0; k < DEPTH; k++) {
            if (k < range.count) {
                coming[k] = load_pack(range.first + k, lane);
            }
        }
        double sum = 0;
        NCELL_ROLLED
        for (uint32_t done = 0; done < range.count; done += DEPTH) {
            NCELL_UNROLL
            for (uint32_t k = 0; k < DEPTH; k++) {
                if (done + k < range.count) {
                    const pack p = coming[k];
                    double others[NCELL_PACK];
                    NCELL_UNROLL
                    for (int j = 0; j < NCELL_PACK; j++) {
                        others[j] = read_only(in.potential + (slot - lane + p.offsets.at[j] +
                                                              (uint16_t)(p.indices >> j * 16)));
                    }
                    if (done + k + DEPTH < range.count) {
                        coming[k] = load_pack(range.first + done + k + DEPTH, lane);
                    }
                    NCELL_UNROLL
                    for (int j = 0; j < NCELL_PACK; j++) {
                        sum = fma((double)p.weights.at[j], others[j] - own, sum);
                    }
                }
            }
        }
        return sum;
    }

    NCELL_DEVICE void operator()(team<LANES> t) const {
        t.each([&](int lane) {
            const int64_t k = t.number * LANES + lane;
            if (k < rows.count) {
                const int32_t slot = rows.slots ? rows.slots[k] : (int32_t)k;
                const double own = read_only(in.potential + slot);
                const double response = read_only(in.response + slot);
                const double supply = in.supply ? read_only(in.supply + slot) : 0;
                const auto given = use.load(slot);
                use.next[slot] = use.result(given, own, response, sum_links(slot, own) + supply);
            }
        });
    }
};

// A team goes through a tile plane by plane. Each thread keeps the potentials about its rows in y
// and z in registers, and sums over them for itself and for the two lanes to either side. So a row
// takes two loads and four shuffles, where its links would take 56 loads.
template <class Use, bool FED> struct tile_flows {
    static constexpr int LINES = NCELL_LANE_LINES, LANES = NCELL_TILE_LINES / LINES * WARP;
    static constexpr int SPAN = 2 * NCELL_HALO + 1;
    static constexpr int RING = SPAN + 1; // the planes in use, and one that is being loaded
    static constexpr int AHEAD = 3;       // planes that are on their way to the cache
    static_assert(NCELL_TILE_LANES == WARP && NCELL_HALO == 2 && NCELL_FARTHEST_SQUARE == 5);

    const ncell_tile *tiles;
    flow_inputs in;
    Use use;

    struct ring {
        double at[RING][LINES + 2 * NCELL_HALO];
    };

    struct row {
        int32_t slot;
        bool is_tiled;
        typename Use::Given given;
        double supply;
        double flow;     // from the lane's own sites
        double sent[2];  // its share in the flows of rows one and two lanes away,
        double level[2]; // and what that would be if all were as hot as this row
    };

    static NCELL_DEVICE int first_line(int lane) { return LANES == WARP ? 0 : lane / WARP * LINES; }

    NCELL_DEVICE void load_plane(const ncell_tile *tile, int z, int lane, double *to) const {
        NCELL_UNROLL
        for (int y = 0; y < LINES + 2 * NCELL_HALO; y++) {
            to[y] = read_only(in.potential + (tile->lines[z][first_line(lane) + y] + lane % WARP));
        }
    }

    // One hint from each lane covers the warp's lines.
    NCELL_DEVICE void foresee(const ncell_tile *tile, int planes, int z, int lane) const {
        const int y = first_line(lane) + NCELL_HALO + lane % LINES;
        const int x = lane % WARP / LINES * LINES;
        if (AHEAD && z + AHEAD < planes) {
            prefetch(in.potential + (tile->lines[z + AHEAD + 2 * NCELL_HALO][y] + x));
            use.foresee(tile->lines[z + AHEAD + NCELL_HALO][y] + x);
        }
    }

    // Sites are added in pairs, and only then compared with the middle one. So where all are
    // equally hot the flow is exactly 0, as on the CPU.
    static NCELL_DEVICE void sum_across(const ncell_stencil &stencil, const ring &planes, int turn,
                                        int y, row &r) {
        const auto at = [&](int z, int line) {
            return planes.at[(turn + NCELL_HALO + z) % RING][y + line];
        };
        const auto pair = [&](int z, int line) { return at(-z, line) + at(z, line); };
        const double own = at(0, 0);
        // The rises, by the square of the distance in y and z.
        const double one = fma(-4.0, own, pair(1, 0) + (at(0, -1) + at(0, 1)));
        const double two = fma(-4.0, own, pair(1, -1) + pair(1, 1));
        const double four = fma(-4.0, own, pair(2, 0) + (at(0, -2) + at(0, 2)));
        const double five = fma(-8.0, own, (pair(1, -2) + pair(1, 2)) + (pair(2, -1) + pair(2, 1)));
        const double *w = stencil.weight;
        r.flow = fma(w[1], one, fma(w[2], two, fma(w[4], four, w[5] * five)));
        r.level[0] = own * (w[1] + 4 * (w[2] + w[3] + w[5]));
        r.level[1] = own * (w[4] + 4 * w[5]);
        r.sent[0] = fma(w[2], one, fma(w[3], two, fma(w[5], four, r.level[0])));
        r.sent[1] = fma(w[5], one, r.level[1]);
    }

    // `turn` is z % RING, and known to the compiler, so that no plane moves between registers.
    NCELL_DEVICE void do_plane(team<LANES> t, const ncell_stencil &stencil, int planes,
                               per_lane<ring, LANES> &rings, int z, int turn) const {
        const ncell_tile *tile = (const ncell_tile *)t.shared;
        per_lane<row, LANES> rows[LINES];
        t.each([&](int lane) {
            const int coming = least(z + 1, planes - 1) + 2 * NCELL_HALO;
            load_plane(tile, coming, lane, rings[lane].at[(turn + SPAN) % RING]);
            foresee(tile, planes, z, lane);
            NCELL_UNROLL
            for (int y = 0; y < LINES; y++) {
                row &r = rows[y][lane];
                const int line = first_line(lane) + y;
                r.slot = tile->lines[z + NCELL_HALO][line + NCELL_HALO] + lane % WARP;
                r.is_tiled = tile->rows[z][line] >> lane % WARP & 1;
                r.given = r.is_tiled ? use.load(r.slot) : typename Use::Given{};
                r.supply = FED && r.is_tiled ? read_only(in.supply + r.slot) : 0;
                sum_across(stencil, rings[lane], turn, y + NCELL_HALO, r);
            }
        });
        t.each([&](int lane) {
            NCELL_UNROLL
            for (int y = 0; y < LINES; y++) {
                const row &r = rows[y][lane];
                double flow = r.flow;
                NCELL_UNROLL
                for (int d = 1; d <= NCELL_HALO; d++) {
                    const auto sent = [&](const row &other) { return other.sent[d - 1]; };
                    flow += fma(-2.0, r.level[d - 1],
                                rows[y].beside(lane, -d, sent) + rows[y].beside(lane, d, sent));
                }
                const double own = rings[lane].at[(turn + NCELL_HALO) % RING][y + NCELL_HALO];
                const double result =
                    use.result(r.given, own, stencil.response, FED ? flow + r.supply : flow);
                if (r.is_tiled) {
                    use.next[r.slot] = result;
                }
            }
        });
    }

    NCELL_DEVICE void operator()(team<LANES> t) const {
        const ncell_tile *tile = (const ncell_tile *)t.shared;
        t.each([&](int lane) {
            using piece = ncell_pack_offsets; // any 16 bytes
            constexpr int PIECES = sizeof(ncell_tile) / sizeof(piece);
            NCELL_UNROLL
            for (int k = 0; k < PIECES; k += LANES) {
                if (k + lane < PIECES) {
                    ((piece *)t.shared)[k + lane] = ((const piece *)(tiles + t.number))[k + lane];
                }
            }
        });
        const ncell_stencil stencil = tile->stencil;
        const int planes = tile->planes;
        per_lane<ring, LANES> rings;
        t.each([&](int lane) {
            NCELL_UNROLL
            for (int z = 0; z < SPAN; z++) {
                load_plane(tile, z, lane, rings[lane].at[z]);
            }
            for (int z = 1 - AHEAD; z < 0; z++) {
                foresee(tile, planes, z, lane);
            }
        });
        for (int z = 0;; z += RING) {
            NCELL_UNROLL
            for (int turn = 0; turn < RING; turn++) {
                if (z + turn == planes) {
                    return;
                }
                do_plane(t, stencil, planes, rings, z + turn, turn);
            }
        }
    }
};

} // namespace ncell

#endif
