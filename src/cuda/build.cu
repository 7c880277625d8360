// Sorts the points into their buckets.
#include "cuda/index.h"

namespace ncell {
namespace {

template <class Real> struct hash {
    index<Real> built;
    point_set points;
    sorted_set<Real> sorted;
    sorting work;

    NCELL_DEVICE void operator()(int64_t point) const {
        work.keys[point] = 0;
        work.ids[point] = (int32_t)point;
        if (built.shared->found.bits) {
            return;
        }
        const int32_t system = points.system(point);
        const space<Real> &s = built.spaces[built.one_space ? 0 : system];
        const placed p = s.place(points.position<Real>(point));
        int64_t cell[3];
        NCELL_UNROLL
        for (int a = 0; a < 3; a++) {
            const int64_t cells = s.axes[a].cells;
            cell[a] = cells == grid_axis::OPEN
                          ? s.axes[a].open_cell(p.at[a])
                          : least((int64_t)(p.at[a] * (double)cells), cells - 1);
        }
        work.keys[point] = built.bucket(s, system, cell[0], cell[1], cell[2]);
        if (p.wraps[0] || p.wraps[1] || p.wraps[2]) {
            sorted.wraps[point] = {{p.wraps[0], p.wraps[1], p.wraps[2]}};
            work.ids[point] = ~(int32_t)point;
        }
    }
};

// Thread k fills slot k, and finds the start of bucket k.
template <class Real> struct gather {
    point_set points;
    sorted_set<Real> sorted;
    sorting work;
    uint32_t *starts;
    int64_t start_count;

    NCELL_DEVICE void operator()(int64_t k) const {
        if (k < sorted.count) {
            const int32_t tag = work.sorted_ids[k];
            sorted.sites[k] = {points.position<Real>(id_of(tag)), tag};
            if (sorted.systems) {
                sorted.systems[k] = points.system(id_of(tag));
            }
        } else if (k - sorted.count < SITES_AT_ONCE) {
            sorted.sites[k] = {};
        }
        if (k < start_count) {
            starts[k] = (uint32_t)count_below(work.sorted_keys, sorted.count, k);
        }
    }
};

template <class Real>
sorted_set<Real> lay_out_set(const question &asked, const point_set &set, carver &memory) {
    const int64_t count = set.points.count;
    return {memory.take<site<Real>>(count + SITES_AT_ONCE),
            set.batch ? memory.take<int32_t>(count) : nullptr,
            asked.has_boxes() ? memory.take<wrap>(count) : nullptr, (int32_t)count};
}

template <class Real>
void sort_set(queue &q, const plan<Real> &p, const point_set &set, const sorted_set<Real> &sorted,
              int64_t starts) {
    const sorting &w = p.work;
    q.for_each(sorted.count, hash<Real>{p.built, set, sorted, w});
    q.sort(w.scratch, w.scratch_bytes, w.keys, w.ids, w.sorted_keys, w.sorted_ids, sorted.count,
           p.built.bits);
    q.for_each(most((int64_t)sorted.count + SITES_AT_ONCE, starts),
               gather<Real>{set, sorted, w, p.built.starts, starts});
}

} // namespace

template <class Real> plan<Real> lay_out(queue &q, const question &asked, carver &memory) {
    const int64_t targets = asked.targets.points.count;
    const int64_t queries = asked.queries.points.count;
    index<Real> built = {};
    built.shared = memory.take<common>(1);
    built.spaces = memory.take<space<Real>>(asked.spaces);
    built.bits = (int)ncell_clamp(ncell_bit_width((uint64_t)(3 * targets)), LEAST_TABLE_BITS, 31);
    built.starts = memory.take<uint32_t>((int64_t)built.last_bucket() + 2);
    built.targets = lay_out_set<Real>(asked, asked.targets, memory);
    built.queries =
        asked.two_sets ? lay_out_set<Real>(asked, asked.queries, memory) : built.targets;
    built.one_space = asked.spaces == 1;
    built.two_sets = asked.two_sets;
    built.half = asked.half;
    built.exclude_coincident = asked.exclude_coincident;

    size_t bytes = q.sum_exclusive(nullptr, 0, nullptr, queries + 1);
    for (const int64_t count : {targets, queries}) {
        bytes = most(bytes, q.sort(nullptr, 0, nullptr, nullptr, nullptr, nullptr, (int32_t)count,
                                   built.bits));
    }
    const int64_t count = most(targets, queries);
    return {built,
            {memory.take<uint32_t>(count), memory.take<uint32_t>(count),
             memory.take<int32_t>(count), memory.take<int32_t>(count),
             memory.take<char>((int64_t)bytes), bytes}};
}

template <class Real>
void build(queue &q, const question &asked, const plan<Real> &p, const nearcell_cuda_needs &needs) {
    fit_spaces(q, asked, p.built, needs);
    sort_set(q, p, asked.targets, p.built.targets, (int64_t)p.built.last_bucket() + 2);
    // In the same order, so that the threads of a warp read the same candidates.
    if (asked.two_sets) {
        sort_set(q, p, asked.queries, p.built.queries, 0);
    }
}

template plan<float> lay_out(queue &, const question &, carver &);
template plan<double> lay_out(queue &, const question &, carver &);
template void build(queue &, const question &, const plan<float> &, const nearcell_cuda_needs &);
template void build(queue &, const question &, const plan<double> &, const nearcell_cuda_needs &);

} // namespace ncell
