// The vocabulary of device.h on a GPU: the only calls to CUDA, apart from CUB's in sort.cu.
#ifndef NCELL_CUDA_ON_GPU_H
#define NCELL_CUDA_ON_GPU_H

#include <cuda_runtime.h>
#include <type_traits>

#define NCELL_DEVICE __device__ __forceinline__
#define NCELL_UNROLL _Pragma("unroll")
#define NCELL_ROLLED _Pragma("unroll 1")

namespace ncell {

template <class T> NCELL_DEVICE T atomic_add(T *to, T value) { return atomicAdd(to, value); }
NCELL_DEVICE void atomic_max(int32_t *to, int32_t value) { atomicMax(to, value); }
NCELL_DEVICE void atomic_max(uint64_t *to, uint64_t value) {
    atomicMax((unsigned long long *)to, value);
}

NCELL_DEVICE int count_bits(uint32_t bits) { return __popc(bits); }
NCELL_DEVICE int lowest_bit(uint32_t bits) { return __ffs((int)bits) - 1; }

// For memory that no thread of this kernel writes.
template <class T> NCELL_DEVICE T read_only(const T *from) { return __ldg(from); }

// The same for a value of 8 or 16 bytes, which is the first to leave the caches.
template <class T> NCELL_DEVICE T read_once(const T *from) {
    using words = std::conditional_t<sizeof(T) == sizeof(int4), int4, int2>;
    static_assert(sizeof(T) == sizeof(words) && alignof(T) == alignof(words));
    const words loaded = __ldcs((const words *)from);
    T value;
    memcpy(&value, &loaded, sizeof value);
    return value;
}

NCELL_DEVICE void prefetch(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
}

template <class T, int LANES = WARP> struct per_lane {
    T own;
    NCELL_DEVICE T &operator[](int) { return own; }

    // Outside each(), and only in a team of one warp.
    NCELL_DEVICE T of(int lane) const {
        int words[sizeof(T) / sizeof(int)];
        static_assert(sizeof words == sizeof(T) && LANES == WARP);
        memcpy(words, &own, sizeof words);
        NCELL_UNROLL
        for (int &word : words) {
            word = __shfl_sync(~0U, word, lane);
        }
        T value;
        memcpy(&value, words, sizeof words);
        return value;
    }

    // A number picked from the lane so far along the same warp, which wraps around. Every lane
    // must call this, in an each() that leaves the number as it is.
    template <class Pick> NCELL_DEVICE auto beside(int lane, int distance, Pick pick) const {
        return __shfl_sync(~0U, pick(own), lane + distance);
    }
};

template <int LANES> struct team {
    int64_t number;
    char *shared; // aligned to 16 bytes

    template <class Work> NCELL_DEVICE void each(Work work) const {
        work((int)threadIdx.x);
        LANES == WARP ? __syncwarp() : __syncthreads();
    }
};

constexpr int BLOCK = 128;

template <class Kernel>
__global__ __launch_bounds__(BLOCK) void run_each(int64_t count,
                                                  const __grid_constant__ Kernel kernel) {
    const int64_t k = (int64_t)blockIdx.x * BLOCK + threadIdx.x;
    if (k < count) {
        kernel(k);
    }
}

template <int LANES, class Kernel>
__global__ __launch_bounds__(LANES) void run_teams(const __grid_constant__ Kernel kernel) {
    extern __shared__ __align__(16) char shared[];
    kernel(team<LANES>{blockIdx.x, shared});
}

// Marks a point in one stream for another to wait at.
struct event {
    cudaEvent_t handle = nullptr;
};

// A stream, with its device current while this lasts. After a failure the rest is skipped.
class queue {
  public:
    queue(int device, void *on) : stream((cudaStream_t)on), own(device) {
        attempt([&] { return cudaGetDevice(&former); });
        attempt([&] { return cudaSetDevice(device); });
    }
    queue(const queue &) = delete;
    ~queue() {
        if (former >= 0 && former != own) {
            cudaSetDevice(former);
        }
    }

    // A stream that does not wait for the caller's others.
    static void *aside() { return cudaStreamPerThread; }

    bool ok() const { return failure == cudaSuccess; }

    nearcell_status status(nearcell_error *error) const {
        return ok() ? NEARCELL_OK
               : failure == cudaErrorMemoryAllocation
                   ? NCELL_FAIL(error, NEARCELL_OUT_OF_MEMORY, "GPU %d has no room for %.3g GB",
                                own, (double)wanted / 1e9)
                   : NCELL_FAIL(error, NEARCELL_DEVICE_ERROR, "CUDA, on GPU %d: %s", own,
                                cudaGetErrorString(failure));
    }

    template <class Kernel> void for_each(int64_t count, const Kernel &kernel) {
        void *arguments[] = {&count, (void *)&kernel};
        launch((void *)run_each<Kernel>, (count + BLOCK - 1) / BLOCK, BLOCK, arguments, 0);
    }

    template <int LANES, class Kernel>
    void for_teams(int64_t count, size_t bytes, const Kernel &kernel) {
        void *arguments[] = {(void *)&kernel};
        void *function = (void *)run_teams<LANES, Kernel>;
        if (bytes > 48 << 10) {
            attempt([&] {
                return cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                            (int)bytes);
            });
        }
        launch(function, count, LANES, arguments, bytes);
    }

    // Stable, by the lowest `bits` of the keys. With no `scratch`, these return the bytes it needs.
    size_t sort(void *scratch, size_t bytes, const uint32_t *keys, const int32_t *values,
                uint32_t *sorted_keys, int32_t *sorted_values, int32_t count, int bits);
    size_t sum_exclusive(void *scratch, size_t bytes, int64_t *values, int64_t count);

    // These two take effect in the stream's order.
    void *allocate(size_t bytes) {
        void *memory = nullptr;
        wanted = ok() ? bytes : wanted;
        attempt([&] { return cudaMallocAsync(&memory, bytes, stream); });
        return ok() ? memory : nullptr;
    }
    void release(void *memory) {
        if (memory) {
            cudaFreeAsync(memory, stream);
        }
    }

    // To, from or within the device. The host's memory may be used again at once.
    void copy(void *to, const void *from, size_t bytes) {
        attempt([&] { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream); });
    }
    void clear(void *memory, size_t bytes) {
        attempt([&] { return cudaMemsetAsync(memory, 0, bytes, stream); });
    }
    void wait() {
        attempt([&] { return cudaStreamSynchronize(stream); });
    }

    void mark(event &e) {
        if (!e.handle) {
            attempt([&] { return cudaEventCreateWithFlags(&e.handle, cudaEventDisableTiming); });
        }
        if (e.handle) {
            cudaEventRecord(e.handle, stream);
        }
    }
    void follow(const event &e) {
        attempt([&] { return e.handle ? cudaStreamWaitEvent(stream, e.handle) : cudaSuccess; });
    }
    void release(event &e) {
        if (e.handle) {
            cudaEventDestroy(e.handle);
        }
        e = {};
    }

    // The work is being recorded for a graph, and not run.
    bool is_captured() {
        cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
        attempt([&] { return cudaStreamIsCapturing(stream, &capture); });
        return capture != cudaStreamCaptureStatusNone;
    }

    // A kernel that met any other address would ruin the process's whole context.
    bool can_reach(const void *address) {
        cudaPointerAttributes at = {};
        attempt([&] { return cudaPointerGetAttributes(&at, address); });
        return !ok() ||
               (at.type == cudaMemoryTypeDevice ? at.device == own : at.devicePointer == address);
    }

  private:
    cudaStream_t stream;
    int own, former = -1;
    cudaError_t failure = cudaSuccess;
    size_t wanted = 0;

    template <class Call> void attempt(Call call) {
        if (ok() && (failure = call()) != cudaSuccess) {
            cudaGetLastError(); // or CUB would take it for its own, in a later call
        }
    }

    void launch(void *function, int64_t blocks, int lanes, void **arguments, size_t bytes) {
        attempt([&] {
            return blocks > INT32_MAX ? cudaErrorInvalidConfiguration
                   : blocks ? cudaLaunchKernel(function, (unsigned)blocks, (unsigned)lanes,
                                               arguments, bytes, stream)
                            : cudaSuccess;
        });
    }
};

} // namespace ncell

#endif
