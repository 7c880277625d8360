// The vocabulary of device.h as loops on the host, for tests. Memory starts as rubbish, and odd
// teams run their lanes backwards, so that a kernel which relies on either gives a wrong answer.
#ifndef NCELL_CUDA_ON_HOST_H
#define NCELL_CUDA_ON_HOST_H

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

#define NCELL_DEVICE inline
#define NCELL_UNROLL
#define NCELL_ROLLED

namespace ncell {

template <class T> T atomic_add(T *to, T value) { return (*to += value) - value; }
template <class T> void atomic_max(T *to, T value) { *to = most(*to, value); }
inline int count_bits(uint32_t bits) { return __builtin_popcount(bits); }
inline int lowest_bit(uint32_t bits) { return __builtin_ctz(bits); }
template <class T> T read_only(const T *from) { return *from; }
template <class T> T read_once(const T *from) { return *from; }
inline void prefetch(const void *) {}

template <class T, int LANES = WARP> struct per_lane {
    T all[LANES];
    T &operator[](int lane) { return all[lane]; }
    T of(int lane) const { return all[lane]; }
    template <class Pick> auto beside(int lane, int distance, Pick pick) const {
        return pick(all[lane / WARP * WARP + (lane + distance + WARP) % WARP]);
    }
};

template <int LANES> struct team {
    int64_t number;
    char *shared;

    template <class Work> void each(Work work) const {
        for (int k = 0; k < LANES; k++) {
            work(number % 2 ? LANES - 1 - k : k);
        }
    }
};

struct event {};

class queue {
  public:
    queue(int device, void *) : failure(device ? NEARCELL_DEVICE_ERROR : NEARCELL_OK) {}
    queue(const queue &) = delete;

    static void *aside() { return nullptr; }

    bool ok() const { return failure == NEARCELL_OK; }

    nearcell_status status(nearcell_error *error) const {
        return ok() ? NEARCELL_OK
                    : NCELL_FAIL(error, failure, "the GPU has no room, or no such number");
    }

    template <class Kernel> void for_each(int64_t count, const Kernel &kernel) const {
        for (int64_t k = count - 1; ok() && k >= 0; k--) {
            kernel(k);
        }
    }

    template <int LANES, class Kernel>
    void for_teams(int64_t count, size_t bytes, const Kernel &kernel) {
        char *shared = (char *)allocate(bytes);
        for (int64_t k = count - 1; ok() && k >= 0; k--) {
            memset(shared, RUBBISH, bytes);
            kernel(team<LANES>{k, shared});
        }
        release(shared);
    }

    size_t sort(void *scratch, size_t, const uint32_t *keys, const int32_t *values,
                uint32_t *sorted_keys, int32_t *sorted_values, int32_t count, int bits) const {
        std::vector<int32_t> order(scratch && ok() ? (size_t)count : 0);
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(), [&](int32_t a, int32_t b) {
            return keys[a] << (32 - bits) < keys[b] << (32 - bits);
        });
        for (size_t k = 0; k < order.size(); k++) {
            sorted_keys[k] = keys[order[k]];
            sorted_values[k] = values[order[k]];
        }
        return 1;
    }

    size_t sum_exclusive(void *scratch, size_t, int64_t *values, int64_t count) const {
        if (scratch && ok()) {
            std::exclusive_scan(values, values + count, values, int64_t{0});
        }
        return 1;
    }

    void *allocate(size_t bytes) {
        void *memory = nullptr;
        if (ok() && posix_memalign(&memory, 256, most<size_t>(bytes, 1))) {
            failure = NEARCELL_OUT_OF_MEMORY;
        }
        return ok() ? memset(memory, RUBBISH, bytes) : nullptr;
    }
    void release(void *memory) { free(memory); }

    void copy(void *to, const void *from, size_t bytes) const {
        if (ok() && bytes) {
            memcpy(to, from, bytes);
        }
    }
    void clear(void *memory, size_t bytes) const {
        if (ok() && bytes) {
            memset(memory, 0, bytes);
        }
    }
    void wait() {}
    void mark(event &) {}
    void follow(const event &) {}
    void release(event &) {}
    bool is_captured() { return false; }
    bool can_reach(const void *) { return true; }

  private:
    enum { RUBBISH = 0xF5 };
    nearcell_status failure;
};

} // namespace ncell

#endif
