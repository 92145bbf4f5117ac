/* Launching kernels, and arithmetic that several share. */
#ifndef KERNELS_CUDA_LAUNCH_CUH
#define KERNELS_CUDA_LAUNCH_CUH

#include "kernels/cuda/warp.cuh"
#include "kernels/spectral/pooling.h"

#include <algorithm>

constexpr int EACH_SHIFT = 8, EACH_THREADS = 1 << EACH_SHIFT;
constexpr size_t PLAIN_SHARED = 48 << 10; /* bytes that a block may have without asking */

/* Threads that a multiprocessor can hold, at least. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
constexpr int RESIDENT_THREADS = 1536;
#else
constexpr int RESIDENT_THREADS = 1024;
#endif

constexpr int64_t blocks_for(int64_t items, int64_t per_block)
{
    return (items + per_block - 1) / per_block;
}

/* Makes the queue's device current on this thread for a scope. Every CUDA runtime call needs such a scope. */
class on_device
{
    void *(*const swap)(void *);
    void *const callers;

  public:
    explicit on_device(const kernel_queue *queue) : swap(queue->swap_context), callers(swap(queue->context)) {}
    on_device(const on_device &) = delete;
    ~on_device() { swap(callers); }
};

/* Returns 0, or the error that bars launching the kernel now on `device`, which must be current. */
int launch_allowed(const void *kernel, int device);

/* Returns this launch's own error: cudaGetLastError() could give an earlier call's, which was already handled. */
template <class... Params, class... Args>
int launch(void (*kernel)(Params...), int64_t blocks, int threads, size_t shared, kernel_queue *queue, Args... args)
{
    if (blocks > INT32_MAX || shared > queue->shared)
        return cudaErrorInvalidConfiguration;
    const on_device current(queue);
    if (const int error = launch_allowed(reinterpret_cast<const void *>(kernel), queue->device))
        return error;
    if (shared > PLAIN_SHARED) /* always the same value, since other threads may be launching this kernel too */
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, int(queue->shared));
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(unsigned(blocks));
    config.blockDim = dim3(threads);
    config.dynamicSmemBytes = shared;
    config.stream = static_cast<cudaStream_t>(queue->stream);
    return cudaLaunchKernelEx(&config, kernel, args...);
}

/* Launches a kernel that covers `count` elements with FOR_EACH. */
template <class Kernel, class... Args>
int launch_each(Kernel kernel, int64_t count, kernel_queue *queue, Args... args)
{
    const int64_t blocks = std::min<int64_t>(blocks_for(count, EACH_THREADS), 64 * queue->processors);
    return launch(kernel, blocks, EACH_THREADS, 0, queue, args...);
}

#define FOR_EACH(i, count)                                                                                             \
    for (int64_t i = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; i < (count); i += int64_t(gridDim.x) * blockDim.x)

constexpr int LINE_FLOATS = 32; /* in a line of the cache */

/* How many floats `address` is past a multiple of `unit` floats. */
__device__ inline int floats_past(const void *address, int unit)
{
    return int(reinterpret_cast<uintptr_t>(address) / sizeof(float) % unit);
}

/* Asks for the line that holds `address` to be brought into L2. */
__device__ inline void prefetch(const void *address)
{
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/* The hardware's logarithm is good to 2 units in the last place, or 2^-22 near 1. */
__device__ inline float decibels(float power)
{
    return 3.01029995664F * __log2f(power < FLT_MIN ? FLT_MIN : power);
}

__device__ inline double decibels(double power)
{
    return decibels_double(power);
}

#endif
