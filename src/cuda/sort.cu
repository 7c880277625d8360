// CUB's sort and scan. They are slow to compile, so they stand apart.
#include "cuda/device.h"

#ifdef __CUDACC__
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace ncell {

size_t queue::sort(void *scratch, size_t bytes, const uint32_t *keys, const int32_t *values,
                   uint32_t *sorted_keys, int32_t *sorted_values, int32_t count, int bits) {
    attempt([&] {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted_keys, values,
                                               sorted_values, count, 0, bits, stream);
    });
    return bytes;
}

size_t queue::sum_exclusive(void *scratch, size_t bytes, int64_t *values, int64_t count) {
    attempt([&] { return cub::DeviceScan::ExclusiveSum(scratch, bytes, values, count, stream); });
    return bytes;
}

} // namespace ncell
#endif
