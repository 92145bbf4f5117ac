/* Loads and stores of complex samples. A caller's block need only be aligned for one part, so each access checks. */
#ifndef KERNELS_CUDA_PAIRS_CUH
#define KERNELS_CUDA_PAIRS_CUH

#include "kernels/cuda/lanes.cuh"

template <class T>
__device__ inline bool pairs_aligned(const kernel_signal &s)
{
    return reinterpret_cast<uintptr_t>(s.data) % sizeof(pair_of<T>) == 0;
}

__device__ inline int64_t sample_index(const kernel_signal &s, int channel, int64_t frame)
{
    return frame * s.frame_stride + channel * s.channel_stride;
}

/* Loads a sample from a real signal of any type, or a complex signal with parts of type T. */
template <class T>
__device__ __forceinline__ pair_of<T> pair_load(const kernel_signal &s, int64_t index)
{
    pair_of<T> value = {};
    const T *parts = static_cast<const T *>(s.data);
    if (!dtype_is_complex(s.dtype))
        with_part_type(s.dtype, [&](auto *type) { value.x = sample_value<T>(decltype(type)(s.data)[index]); });
    else if (pairs_aligned<T>(s))
        value = static_cast<const pair_of<T> *>(s.data)[index];
    else
        value = { parts[2 * index], parts[2 * index + 1] };
    return value;
}

template <class T>
__device__ __forceinline__ pair_of<T> pair_read(const kernel_stream &s, int channel, int64_t frame)
{
    const kernel_signal &part = frame < 0 ? s.past : s.now;
    return frame >= s.begin && frame < s.end ? pair_load<T>(part, sample_index(part, channel, frame)) : pair_of<T>{};
}

template <class T>
__device__ __forceinline__ void pair_store(const kernel_signal &s, int64_t index, pair_of<T> value)
{
    if (pairs_aligned<T>(s)) {
        static_cast<pair_of<T> *>(s.data)[index] = value;
    } else {
        static_cast<T *>(s.data)[2 * index] = value.x;
        static_cast<T *>(s.data)[2 * index + 1] = value.y;
    }
}

#endif
