/*
 * Moves a warp's samples between global memory and its threads' runs, through one area of shared memory.
 *
 * The area holds the warp's part of a tile in the order of memory, a row of WARP elements at a time. While one tile is
 * filtered in registers, the next arrives there. The two then change places, and the results leave.
 */
#ifndef KERNELS_CUDA_FILTER_IIR_STAGING_CUH
#define KERNELS_CUDA_FILTER_IIR_STAGING_CUH

#include "kernels/cuda/filter/iir.cuh"

/* A thread's elements of a tile, one to a row: `count` elements, WARP / ABREAST frames apart. */
struct column_of_tile {
    int lane;
    int64_t frame;
    int count;
    bool whole; /* the warp's runs of this lane are all there */
};

/* Thread t has lane t % ABREAST and run t / ABREAST. */
template <class T, int ABREAST>
struct staging {
    static constexpr int STEP = WARP / ABREAST;
    static constexpr bool QUADS = ABREAST == 1 && sizeof(T) == 4;
    static constexpr int PITCH = WARP + (QUADS ? 4 : 1); /* of a row; the padding avoids bank conflicts */
    static constexpr int SIZE = IIR_RUN * PITCH;

    T *area;

    __device__ static int thread() { return threadIdx.x % WARP; }

    /* Calls access(slot, element) for each of a column's elements. The usual cases have constant offsets. */
    template <class Element, class Access>
    __device__ __forceinline__ void for_elements(Element *at, int64_t stride, const column_of_tile &c,
                                                 Access access) const
    {
        const auto walk = [&](auto step) {
#pragma unroll
            for (int i = 0; i < IIR_RUN; i++)
                access(area + i * PITCH + thread(), at + i * step);
        };
        if (c.whole && stride == WARP) {
            walk(WARP);
        } else if (c.whole && stride == -WARP) {
            walk(-WARP);
        } else {
#pragma unroll 8
            for (int i = 0; i < c.count; i++, at += stride)
                access(area + i * PITCH + thread(), at);
        }
    }

    /* for_elements(), four at a time, if the elements are whole aligned lines. */
    template <class Float, class Access>
    __device__ __forceinline__ bool for_quads(Float *at, int64_t stride, const column_of_tile &c, Access access) const
    {
        if (!c.whole || stride != WARP || floats_past(at - thread(), 4))
            return false;
        T *own = area + thread() / 8 * PITCH + thread() % 8 * 4;
#pragma unroll
        for (int i = 0; i < IIR_RUN; i += 4)
            access(reinterpret_cast<quad<float> *>(own + i * PITCH), (quad<float> *)(at + i * WARP + 3 * thread()));
        return true;
    }

    /* Starts copying a tile to shared memory. Elements past the end are zero. */
    __device__ __forceinline__ void fetch(const kernel_signal &in, const column_of_tile &c) const
    {
        const int64_t stride = STEP * lane_stride(&in);
        const auto bring = [](auto *slot, const auto *element) { stage_one(slot, element); };
        warp_sync();
        with_part_type(in.dtype, [&](auto *type) {
            const auto *at = static_cast<decltype(type)>(in.data) + lane_index(&in, c.lane, c.frame);
            if constexpr (QUADS && std::is_same_v<decltype(type), const float *>)
                if (for_quads(at, stride, c, bring))
                    return;
            for_elements(at, stride, c, bring);
        });
#pragma unroll 1
        for (int i = c.count; i < IIR_RUN; i++)
            area[i * PITCH + thread()] = 0;
    }

    /* Waits for the fetched tile, and exchanges the thread's run of it with `x`. */
    __device__ __forceinline__ void exchange(T (&x)[IIR_RUN]) const
    {
        T *run = area + thread() / ABREAST * ABREAST * PITCH + thread() % ABREAST;
        stage_settle();
        warp_sync();
#pragma unroll
        for (int i = 0; i < IIR_RUN; i += QUADS ? 4 : 1) {
            if constexpr (QUADS) {
                quad<T> &slot = *reinterpret_cast<quad<T> *>(run + i);
                const quad<T> next = slot;
                slot = { x[i], x[i + 1], x[i + 2], x[i + 3] };
                x[i] = next.x, x[i + 1] = next.y, x[i + 2] = next.z, x[i + 3] = next.w;
            } else {
                T &slot = run[i / STEP * PITCH + i % STEP * ABREAST];
                const T next = slot;
                slot = x[i];
                x[i] = next;
            }
        }
        warp_sync();
    }

    __device__ __forceinline__ void store(const kernel_signal &out, const column_of_tile &c) const
    {
        const int64_t stride = STEP * lane_stride(&out);
        const auto send = [](const auto *slot, auto *element) { *element = pointee<decltype(element)>(*slot); };
        if constexpr (sizeof(T) == 8)
            if (dtype_is_double(out.dtype))
                return for_elements(lane_at<double>(out, c.lane, c.frame), stride, c, send);
        float *at = lane_at<float>(out, c.lane, c.frame);
        if constexpr (QUADS)
            if (for_quads(at, stride, c, send))
                return;
        for_elements(at, stride, c, send);
    }
};

#endif
