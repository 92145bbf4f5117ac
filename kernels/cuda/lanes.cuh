/* Reading and writing lanes of any sample type. T is the type of the arithmetic. */
#ifndef KERNELS_CUDA_LANES_CUH
#define KERNELS_CUDA_LANES_CUH

#include "kernels/cuda/launch.cuh"
#include "kernels/signal.h"

#include <type_traits>

template <class T>
using pair_of = std::conditional_t<sizeof(T) == 4, float2, double2>;

template <class Pointer>
using pointee = std::remove_const_t<std::remove_pointer_t<Pointer>>;

/* Four values that are loaded together. */
template <class T>
struct alignas(16) quad {
    T x, y, z, w;
};

/* Calls `body` with a null pointer to the type of one part. */
template <class Body>
__device__ __forceinline__ void with_part_type(gsig_dtype dtype, Body body)
{
    const gsig_dtype part = dtype_real(dtype);
    if (part == GSIG_FLOAT32)
        body(static_cast<const float *>(nullptr));
    else if (part == GSIG_FLOAT64)
        body(static_cast<const double *>(nullptr));
    else if (part == GSIG_INT16)
        body(static_cast<const int16_t *>(nullptr));
    else
        body(static_cast<const int32_t *>(nullptr));
}

template <class T, class In>
__device__ inline T sample_value(In sample)
{
    if constexpr (std::is_integral_v<In>)
        return T(sample) * T(1.0 / (1LL << (8 * sizeof(In) - 1)));
    else
        return T(sample);
}

/* One lane of a stream whose parts are of type In. */
template <class T, class In>
struct lane_reader {
    const kernel_stream &stream;
    const In *past, *now;

    __device__ lane_reader(const kernel_stream &s, int lane)
        : stream(s), past(static_cast<const In *>(s.past.data) + lane_index(&s.past, lane, 0)),
          now(static_cast<const In *>(s.now.data) + lane_index(&s.now, lane, 0))
    {
    }

    __device__ bool in_block(int64_t first, int64_t last) const { return first >= 0 && last < stream.end; }
    __device__ const In *at(int64_t frame) const { return now + frame * lane_stride(&stream.now); }

    __device__ T operator[](int64_t frame) const
    {
        const In *from = frame < 0 ? past + frame * lane_stride(&stream.past) : at(frame);
        return frame >= stream.begin && frame < stream.end ? sample_value<T>(*from) : 0;
    }
};

/* Calls `body` with a lane_reader of the stream's type. */
template <class T, class Body>
__device__ __forceinline__ void with_lane(const kernel_stream &s, int lane, Body body)
{
    with_part_type(s.now.dtype, [&](auto *type) { body(lane_reader<T, pointee<decltype(type)>>(s, lane)); });
}

template <class T>
__device__ inline T stream_read(const kernel_stream &s, int lane, int64_t frame)
{
    T value;
    with_lane<T>(s, lane, [&](auto reader) { value = reader[frame]; });
    return value;
}

/* Starts a copy to shared memory that passes through no register. */
template <class T>
__device__ inline void stage_one(T *to, const T *from)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(unsigned(__cvta_generic_to_shared(to))), "l"(from),
                 "n"(sizeof(T)));
#else
    *to = *from;
#endif
}

/* stage_one() for four floats, leaving no copy in L1. */
__device__ inline void stage_one(quad<float> *to, const quad<float> *from)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(unsigned(__cvta_generic_to_shared(to))), "l"(from)
                 : "memory");
#else
    *to = *from;
#endif
}

template <class T, class In>
__device__ inline void stage_one(T *to, const In *from)
{
    *to = sample_value<T>(*from);
}

/* Starts to put frame first + i * step of a lane at to[i * TO_STEP] in shared memory, for i < count. */
template <int TO_STEP, class T>
__device__ inline void stage(T *to, const kernel_stream &s, int lane, int64_t first, int64_t step, int count)
{
    with_lane<T>(s, lane, [&](auto reader) {
        if (reader.in_block(first, first + (count - 1) * step)) {
            const auto *from = reader.at(first);
            const int64_t stride = step * lane_stride(&s.now);
#pragma unroll 8
            for (int i = 0; i < count; i++, from += stride)
                stage_one(to + i * TO_STEP, from);
        } else {
#pragma unroll 8
            for (int i = 0; i < count; i++)
                to[i * TO_STEP] = reader[first + i * step];
        }
    });
}

/* Ends a batch of this thread's copies, and waits until no more than its LATEST batches are under way. */
template <int LATEST = 0>
__device__ inline void stage_settle()
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group; cp.async.wait_group %0;" ::"n"(LATEST) : "memory");
#endif
}

/* Waits for what the whole block has staged. */
__device__ inline void stage_wait()
{
    stage_settle();
    __syncthreads();
}

/* Brings a frame of the block into L2, if there is such a frame. */
__device__ inline void prefetch_frame(const kernel_stream &s, int lane, int64_t frame)
{
    const gsig_dtype part = dtype_real(s.now.dtype);
    const int size = part == GSIG_FLOAT64 ? 8 : part == GSIG_INT16 ? 2 : 4;
    if (frame >= 0 && frame < s.end)
        prefetch(static_cast<const char *>(s.now.data) + lane_index(&s.now, lane, frame) * size);
}

template <class T>
__device__ inline T *lane_at(const kernel_signal &s, int lane, int64_t frame)
{
    return static_cast<T *>(s.data) + lane_index(&s, lane, frame);
}

/* How many neighbouring lanes a block takes together, so that its accesses fill whole sectors: 1, 2, 4 or 8. */
inline int lanes_abreast(const kernel_signal &s)
{
    const int breadth = signal_breadth(&s);
    return breadth > 4 ? 8 : breadth > 2 ? 4 : breadth;
}

#endif
