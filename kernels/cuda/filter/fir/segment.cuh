/* Loading and storing the segments of overlap-save. A thread holds RADIX points of a transform, `step` apart.
 *
 * A transform of N points takes 2 N real frames of one channel, so that no channel's rounding reaches another. The
 * second half is the imaginary part, and point n is turned by n / N of a right angle. Circular convolution of such
 * points is convolution of the frames modulo z^2N + 1, which wraps around no further than a real transform does. */
#ifndef KERNELS_CUDA_FILTER_FIR_SEGMENT_CUH
#define KERNELS_CUDA_FILTER_FIR_SEGMENT_CUH

#include "kernels/cuda/filter/fir/mend.cuh"
#include "kernels/cuda/filter/fir/plan.cuh"
#include "kernels/cuda/pairs.cuh"
#include "kernels/cuda/spectral/fft.cuh"

__host__ __device__ constexpr int log2_of(int n)
{
    return n > 1 ? 1 + log2_of(n / 2) : 0;
}

/* With real and imaginary parts swapped before and after, a forward transform is the inverse. */
template <class V>
__device__ inline V swapped(V a)
{
    return { a.y, a.x };
}

/* exp(i pi half_turns) */
__device__ inline float2 phasor(float half_turns)
{
    float2 w;
    sincospif(half_turns, &w.y, &w.x);
    return w;
}

__device__ inline double2 phasor(double half_turns)
{
    double2 w;
    sincospi(half_turns, &w.y, &w.x);
    return w;
}

/* Multiplies x[i] by w, and turns it by i / RADIX of a right angle. BACK multiplies by the conjugates. */
template <bool BACK, class V, int RADIX>
__device__ __forceinline__ void twist(V (&x)[RADIX], V w)
{
    constexpr unit_roots<4 * RADIX, V> roots;
#pragma unroll
    for (int i = 0; i < RADIX; i++) {
        const V turned = i ? x[i] * (BACK ? roots.w[i] : conj(roots.w[i])) : x[i];
        x[i] = turned * (BACK ? conj(w) : w);
    }
}

/* Bit i is set if begin <= i * step < end. */
template <int RADIX>
__device__ __forceinline__ unsigned points_between(int64_t begin, int64_t end, unsigned step)
{
    const auto before = [&](int64_t limit) {
        const unsigned clamped = unsigned(max(min(limit, int64_t(RADIX * step)), int64_t(0)));
        return unsigned((1ULL << (clamped + step - 1) / step) - 1);
    };
    return before(end) & ~before(begin);
}

/* Calls take(i, sample) for the samples of a channel's block from `frame` on, with zero for those outside it. */
template <int RADIX, class In, class Take>
__device__ __forceinline__ void load_block(const kernel_stream &in, int channel, int64_t frame, int step, Take take)
{
    const In *from = static_cast<const In *>(in.now.data) + sample_index(in.now, channel, frame);
    const int64_t stride = step * in.now.frame_stride;
    const unsigned wanted = points_between<RADIX>(-frame, in.end - frame, step);
#pragma unroll
    for (int i = 0; i < RADIX; i++, from += stride)
        take(i, wanted >> i & 1 ? *from : In{});
}

template <class In, class V, int RADIX>
__device__ __forceinline__ void load_halves(V (&x)[RADIX], const kernel_stream &in, int channel, int64_t frame,
                                            int step)
{
    using Real = real_of<V>;
    load_block<RADIX, In>(in, channel, frame, step, [&](int i, In sample) { x[i].x = sample_value<Real>(sample); });
    load_block<RADIX, In>(in, channel, frame + RADIX * step, step,
                          [&](int i, In sample) { x[i].y = sample_value<Real>(sample); });
}

/* Loads the points of a channel from `frame` on. `real` is true if the output is. To keep the unrolled code short, past
 * frames and the rarer types go through `shared`, where this thread has RADIX points, blockDim.x apart. */
template <class V, int RADIX>
__device__ __forceinline__ void load_points(V (&x)[RADIX], V *shared, const kernel_stream &in, int channel,
                                            int64_t frame, int step, bool real)
{
    using Real = real_of<V>;
    constexpr bool DOUBLES = sizeof(Real) == sizeof(double);
    if (frame >= 0 || !in.begin) {
        if (real && in.now.dtype == dtype_floating(DOUBLES, false))
            return load_halves<Real>(x, in, channel, frame, step);
        if (in.now.dtype == dtype_floating(DOUBLES, true) && pairs_aligned<Real>(in.now))
            return load_block<RADIX, V>(in, channel, frame, step, [&](int i, V sample) { x[i] = sample; });
        if (!DOUBLES && real && in.now.dtype == GSIG_INT16)
            return load_halves<int16_t>(x, in, channel, frame, step);
    }
    const int parts = dtype_parts(in.now.dtype);
#pragma unroll 1
    for (int part = 0; part < 2; part++) {
        const int64_t first = part < parts ? frame : real ? frame + RADIX * step : in.end;
        with_lane<Real>(in, channel * parts + part % parts, [&](auto reader) {
#pragma unroll 4
            for (int i = 0; i < RADIX; i++)
                reinterpret_cast<Real *>(shared + i * blockDim.x)[part] = reader[first + i * step];
        });
    }
#pragma unroll
    for (int i = 0; i < RADIX; i++)
        x[i] = shared[i * blockDim.x];
}

/* Stores the points of a channel, from `frame` on, that fall on frames from `begin` to `end`. */
template <class V, int RADIX>
__device__ __forceinline__ void store_points(const V (&x)[RADIX], const kernel_signal &out, int channel, int64_t frame,
                                             int step, int64_t begin, int64_t end)
{
    const bool complex = dtype_is_complex(out.dtype);
    const int64_t stride = step * lane_stride(&out);
    if (complex && pairs_aligned<real_of<V>>(out)) {
        V *to = static_cast<V *>(out.data) + sample_index(out, channel, frame);
        const unsigned wanted = points_between<RADIX>(begin - frame, end - frame, step);
#pragma unroll
        for (int i = 0; i < RADIX; i++, to += stride / 2)
            if (wanted >> i & 1)
                *to = x[i];
        return;
    }
#pragma unroll
    for (int part = 0; part < 2; part++, frame += complex ? 0 : RADIX * step) {
        auto *to = lane_at<real_of<V>>(out, complex ? 2 * channel + part : channel, frame);
        const unsigned wanted = points_between<RADIX>(begin - frame, end - frame, step);
#pragma unroll
        for (int i = 0; i < RADIX; i++, to += stride)
            if (wanted >> i & 1)
                *to = part ? x[i].y : x[i].x;
    }
}

/* Zeroes the samples that are dropped, and returns whether there may have been any. */
template <class V, int RADIX>
__device__ __forceinline__ bool drop_samples(V (&x)[RADIX])
{
    V sums = {};
#pragma unroll
    for (int i = 0; i < RADIX; i++)
        sums = { sums.x + fabs(x[i].x), sums.y + fabs(x[i].y) };
    if (!is_dropped(sums.x + sums.y))
        return false;
#pragma unroll
    for (int i = 0; i < RADIX; i++)
        x[i] = { is_dropped(x[i].x) ? 0 : x[i].x, is_dropped(x[i].y) ? 0 : x[i].y };
    return true;
}

#endif
