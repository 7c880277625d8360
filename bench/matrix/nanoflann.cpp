// The built-in peer: nanoflann's k-d tree, queried from OpenMP threads.
#include "timer.h"

#include <algorithm>
#include <nanoflann.hpp>
#include <vector>

namespace {

template <class Real, int dim> struct Source {
    const Real *xyz;
    size_t count;

    size_t kdtree_get_point_count() const { return count; }
    Real kdtree_get_pt(size_t point, size_t axis) const { return xyz[dim * point + axis]; }
    template <class Box> bool kdtree_get_bbox(Box & /*box*/) const { return false; }
};

// Some rows, in memory that is kept from run to run.
template <class Real> struct Rows {
    std::vector<uint32_t> ids;
    std::vector<Real> squares;
    std::vector<std::pair<Real, uint32_t>> ranked;
    std::vector<size_t> ends;
};

// Appends to plain arrays, which is faster than nanoflann's own list of pairs.
template <class Real> struct Collector {
    Rows<Real> &rows;
    Real limit;
    bool measured;

    static bool full() { return true; }
    Real worstDist() const { return limit; }
    bool addPoint(Real square, uint32_t index) {
        rows.ids.push_back(index);
        if (measured) {
            rows.squares.push_back(square);
        }
        return true;
    }
};

template <class Real> void sort_row(Rows<Real> &rows, size_t first, nearcell_sort sort) {
    if (sort == NEARCELL_SORT_INDEX) {
        std::sort(rows.ids.data() + first, rows.ids.data() + rows.ids.size());
    } else if (sort == NEARCELL_SORT_DISTANCE) {
        rows.ranked.clear();
        for (size_t k = first; k < rows.ids.size(); k++) {
            rows.ranked.emplace_back(rows.squares[k], rows.ids[k]);
        }
        std::ranges::sort(rows.ranked, {}, &std::pair<Real, uint32_t>::first);
        for (size_t k = first; k < rows.ids.size(); k++) {
            rows.ids[k] = rows.ranked[k - first].second;
        }
    }
}

// With one set, a row holds its own point too.
template <class Real, class Tree>
void add_row(const Tree &tree, const nearcell_options &o, const Real *query, int64_t point,
             Rows<Real> &rows) {
    const size_t first = rows.ids.size();
    if (o.nearest) {
        const size_t wanted = static_cast<size_t>(o.nearest) + !o.targets;
        rows.ids.resize(first + wanted);
        rows.squares.resize(first + wanted);
        tree.knnSearch(query, wanted, &rows.ids[first], &rows.squares[first]);
        return;
    }
    const Real radius = o.labels.radii ? static_cast<const Real *>(o.labels.radii)[point]
                                       : static_cast<Real>(o.radius);
    Collector<Real> collector{rows, std::nextafter(radius * radius, static_cast<Real>(INFINITY)),
                              o.distances || o.sort == NEARCELL_SORT_DISTANCE};
    tree.findNeighbors(collector, query, {});
    sort_row(rows, first, o.sort);
    rows.ends.push_back(rows.ids.size());
}

template <class Real, int dim>
int64_t time_runs(const nearcell_points &queries, const nearcell_options &o, int count,
                  double *seconds) {
    using Points = Source<Real, dim>;
    using Metric = nanoflann::L2_Simple_Adaptor<Real, Points>;
    constexpr int64_t batch = 256;
    const nearcell_points &points = o.targets ? *o.targets : queries;
    const Points source{static_cast<const Real *>(points.axis[0]),
                        static_cast<size_t>(points.count)};
    std::vector<Rows<Real>> batches(static_cast<size_t>(queries.count / batch + 1));
    int64_t total = 0;
    for (int run = 0; run < count; run++) {
        const double start = seconds_now();
        const nanoflann::KDTreeSingleIndexAdaptor<Metric, Points, dim> tree(
            dim, source, {o.nearest ? 16U : 32U});
        total = o.targets ? 0 : -queries.count;
#pragma omp parallel for schedule(dynamic) reduction(+ : total) if (queries.count > batch)
        for (int64_t first = 0; first < queries.count; first += batch) {
            Rows<Real> &rows = batches[static_cast<size_t>(first / batch)];
            rows.ids.clear();
            rows.squares.clear();
            rows.ends.clear();
            for (int64_t k = first; k < std::min(first + batch, queries.count); k++) {
                add_row(tree, o, static_cast<const Real *>(queries.axis[0]) + dim * k, k, rows);
            }
            total += static_cast<int64_t>(rows.ids.size());
        }
        seconds[run] = seconds_now() - start;
    }
    return o.half ? total / 2 : total;
}

} // namespace

int64_t time_nanoflann(const nearcell_points *points, const nearcell_options *options, int count,
                       double *seconds) {
    const auto time = points->precision == NEARCELL_FLOAT
                          ? (points->dim == 2 ? time_runs<float, 2> : time_runs<float, 3>)
                          : (points->dim == 2 ? time_runs<double, 2> : time_runs<double, 3>);
    return time(*points, *options, count, seconds);
}
