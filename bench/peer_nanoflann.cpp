// The built-in peer: nanoflann's k-d tree, with unsorted results, queried from OpenMP threads.
#include "bench.h"

#include <cstdlib>
#include <nanoflann.hpp>
#include <vector>

namespace {

struct Source {
    cloud points;

    size_t kdtree_get_point_count() const { return static_cast<size_t>(points.count); }
    float kdtree_get_pt(size_t point, size_t axis) const { return points.xyz[3 * point + axis]; }
    template <class Box> bool kdtree_get_bbox(Box & /*box*/) const { return false; }
};

// Appends indices to a buffer, which is faster than nanoflann's own list of pairs.
struct Collector {
    std::vector<uint32_t> &entries;
    float square;
    uint32_t self;

    static bool full() { return true; }
    float worstDist() const { return square; }
    bool addPoint(float /*square*/, uint32_t index) {
        if (index != self) {
            entries.push_back(index);
        }
        return true;
    }
};

using Tree =
    nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<float, Source>, Source, 3>;

constexpr int64_t batch = 256;
constexpr size_t leaf_size = 32;

// Each batch of rows has its own buffer, kept from run to run.
int64_t search(const Source &source, int threads, std::vector<std::vector<uint32_t>> &buffers,
               std::vector<size_t> &row_ends) {
    const Tree tree(3, source, {leaf_size});
    const auto square = static_cast<float>(source.points.radius * source.points.radius);
    int64_t total = 0;
#pragma omp parallel for schedule(dynamic) num_threads(threads) reduction(+ : total)
    for (int64_t first = 0; first < source.points.count; first += batch) {
        std::vector<uint32_t> &entries = buffers[static_cast<size_t>(first / batch)];
        entries.clear();
        for (int64_t point = first; point < std::min(first + batch, source.points.count); point++) {
            Collector collector{entries, square, static_cast<uint32_t>(point)};
            tree.findNeighbors(collector, source.points.xyz + 3 * point, {});
            row_ends[static_cast<size_t>(point)] = entries.size();
        }
        total += static_cast<int64_t>(entries.size());
    }
    return total;
}

} // namespace

int64_t time_nanoflann(const contestant *who, int repeats, double *seconds) {
    const Source source{who->preferred_order ? sorted_cloud(who->points) : *who->points};
    std::vector<std::vector<uint32_t>> buffers(source.kdtree_get_point_count() / batch + 1);
    std::vector<size_t> row_ends(source.kdtree_get_point_count());
    int64_t entries = 0;
    for (int run = -1; run < repeats; run++) {
        const double start = seconds_now();
        entries = search(source, who->options.threads, buffers, row_ends);
        seconds[std::max(run, 0)] = seconds_now() - start;
    }
    if (who->preferred_order) {
        std::free(source.points.xyz);
    }
    return entries;
}
