/* Filling a tile, in the natural order. */
#ifndef KERNELS_CUDA_FOURIER_LOAD_CUH
#define KERNELS_CUDA_FOURIER_LOAD_CUH

#include "kernels/cuda/fourier/sweep.cuh"

namespace tiled
{

/* W(n)^k, for 0 <= k < n. `unit` is -2 / n. */
template <class V>
__device__ inline V phasor(int k, int n, real_of<V> unit)
{
    V w;
    const real_of<V> half_turns = real_of<V>(k > n / 2 ? k - n : k) * unit;
    if constexpr (sizeof(V) == sizeof(float2))
        sincospif(half_turns, &w.y, &w.x);
    else
        sincospi(half_turns, &w.y, &w.x);
    return w;
}

/* Stores the thread's points from p on. */
template <int COUNT, class V>
__device__ __forceinline__ void put_points(const sweep &s, const lane<V> &l, int p, const V (&x)[COUNT])
{
    FOR_BATCH(i, COUNT)
    {
        V *to = l.points + s.stage.place(p + i * l.step);
        if (p + i * l.step < s.stage.points)
            *to = x[i];
    }
}

/* Point p is turned by W(circle)^(start + p * rate). Each of the factors is at most three products from a phasor. */
template <class V>
__device__ __forceinline__ void load_scratch(const sweep &s, const lane<V> &l)
{
    const int inner = s.stage.inner, last = s.stage.points - 1;
    const int outer = s.inner.quotient(l.index), column = l.index - outer * inner;
    const int bin = outer - s.earlier.quotient(outer) * s.earlier.value;
    const int start = bin * column, rate = s.rising ? column : bin * inner;
    const V *from = scratch_of(s, l, outer, column);
    const real_of<V> unit = real_of<V>(-2) / real_of<V>(s.circle);
    V one, two, four;
#pragma unroll 1
    for (int p = l.first; p <= last; p += BATCH * l.step) {
        V x[BATCH], w[BATCH];
        FOR_BATCH(i, BATCH)
        x[i] = __ldcg(element(from, min(p + i * l.step, last), inner * sizeof(V)));
        if (p == l.first) {
            one = phasor<V>(rate * min(l.step, last), s.circle, unit);
            two = one * one;
            four = sizeof(V) == sizeof(float2) ? phasor<V>(rate * min(4 * l.step, last), s.circle, unit) : two * two;
        }
        FOR_BATCH(i, BATCH)
        {
            w[i] = i ? w[i & (i - 1)] * (i & 1   ? one
                                         : i & 2 ? two
                                                 : four)
                     : phasor<V>(start + p * rate, s.circle, unit);
            x[i] = x[i] * w[i];
        }
        put_points(s, l, p, x);
    }
}

/* Where a lane's points are among the samples of its row. */
struct sample_grid {
    int first, step; /* of the points' first parts */
    int next;        /* 1 if a point's second part is the next sample */
    int count;       /* of the points that have all of their parts */
    bool ragged;     /* the next point has only its first part */
    bool has_two;    /* parts */

    __device__ sample_grid(const sweep &s, int index)
    {
        const int folded = s.packing == packing::FOLDED;
        next = s.packing != packing::NONE;
        first = index << next;
        step = s.stage.inner << folded;
        count = s.inner.quotient(s.length - next - first + step - 1) >> folded;
        ragged = first + count * step < s.length;
        has_two = next || dtype_is_complex(s.dtype);
    }
};

/* Any point of any row, slowly. */
template <class V>
__device__ __forceinline__ V sample_point(const sweep &s, const lane<V> &l, const sample_grid &grid, int p)
{
    using Real = real_of<V>;
    const int parts = dtype_parts(s.dtype), n = grid.first + p * grid.step;
    const char *at = element(s.in.start<const char>(s.rows, l.row), n, s.in.stride);
    Real values[2] = {};
#pragma unroll
    for (int i = 0; i < 2; i++) {
        const int own = n + i * grid.next;
        if (own >= s.length || (i && !grid.has_two))
            break;
        double sample;
        with_part<Real>(s.dtype, [&](auto part) {
            sample = __ldg(reinterpret_cast<const decltype(part) *>(at + i * s.in.second));
        });
        const tiled_trend trend = s.detrend ? s.trends[l.row * parts + i * (parts - 1)] : tiled_trend{};
        values[i] = Real(sample - trend.mean - trend.slope * (own - 0.5 * (s.length - 1)));
        values[i] *= s.window ? entry<Real>(s.window, own) : 1;
    }
    return s.halves && !n ? V{ values[0] / 2, 0 } : V{ values[0], s.conjugates ? -values[1] : values[1] };
}

template <class Part, class V>
__device__ __forceinline__ void read_points(const row_view &in, const Part *row, bool has_two,
                                            const unsigned (&n)[BATCH], V (&x)[BATCH])
{
    using Real = real_of<V>;
    if (std::is_same_v<Part, Real> && has_two && in.whole) {
        FOR_BATCH(i, BATCH)
        x[i] = __ldg(element(reinterpret_cast<const V *>(row), n[i], in.stride));
        return;
    }
    Part firsts[BATCH], seconds[BATCH] = {};
    FOR_BATCH(i, BATCH)
    firsts[i] = __ldg(element(row, n[i], in.stride));
    if (has_two)
        FOR_BATCH(i, BATCH)
    seconds[i] = __ldg(element(element(row, 1, in.second), n[i], in.stride));
    FOR_BATCH(i, BATCH)
    x[i] = { Real(firsts[i]), Real(seconds[i]) };
}

/* Subtracts the row's mean. In single precision it is the sum of two floats. */
template <class V>
__device__ __forceinline__ void subtract_mean(const sweep &s, unsigned row, bool has_two, V (&x)[BATCH])
{
    using Real = real_of<V>;
    const int parts = dtype_parts(s.dtype);
    const tiled_trend &first = s.trends[row * parts], &second = s.trends[row * parts + parts - 1];
    if constexpr (sizeof(Real) == sizeof(double)) {
        const V mean = { first.mean, has_two ? second.mean : 0 };
        FOR_BATCH(i, BATCH)
        x[i] = x[i] - mean;
    } else {
        const V high = { first.high, has_two ? second.high : 0 }, low = { first.low, has_two ? second.low : 0 };
        FOR_BATCH(i, BATCH)
        x[i] = x[i] - high - low;
    }
}

template <class V>
__device__ __forceinline__ void weigh(const sweep &s, int next, const unsigned (&n)[BATCH], V (&x)[BATCH])
{
    using Real = real_of<V>;
    const Real *window = static_cast<const Real *>(s.window);
    V weights[BATCH];
    if (!next)
        FOR_BATCH(i, BATCH)
    weights[i].x = weights[i].y = __ldg(element(window, n[i]));
    else if (s.packing == packing::FOLDED || s.stage.inner % 2 == 0) FOR_BATCH(i, BATCH) weights[i] =
        __ldg(reinterpret_cast<const V *>(element(window, n[i])));
    else FOR_BATCH(i, BATCH) weights[i] = { __ldg(element(window, n[i])), __ldg(element(window, n[i]) + 1) };
    FOR_BATCH(i, BATCH)
    x[i] = { x[i].x * weights[i].x, x[i].y * weights[i].y };
}

template <class V>
__device__ __forceinline__ void load_samples(const sweep &s, const lane<V> &l)
{
    using Real = real_of<V>;
    const sample_grid grid(s, l.index);
    const bool slow = trend_is_wide(s.dtype, s.detrend);
    const char *row = s.in.start<const char>(s.rows, l.row);
    const unsigned last = grid.first + (grid.count - 1) * grid.step;
    const Real sign = s.conjugates ? -1 : 1;
#pragma unroll 1
    for (int p = l.first; p < s.stage.points && !slow; p += BATCH * l.step) {
        V x[BATCH] = {};
        if (p < grid.count) {
            unsigned n[BATCH];
            FOR_BATCH(i, BATCH)
            n[i] = min(unsigned(grid.first + p * grid.step) + i * unsigned(l.step * grid.step), last);
            with_part<Real>(s.dtype, [&](auto part) {
                read_points(s.in, reinterpret_cast<const decltype(part) *>(row), grid.has_two, n, x);
            });
            if (s.detrend)
                subtract_mean(s, l.row, grid.has_two, x);
            if (s.window)
                weigh(s, grid.next, n, x);
            FOR_BATCH(i, BATCH)
            x[i] = p + i * l.step < grid.count ? V{ x[i].x, sign * x[i].y } : V{};
        }
        put_points(s, l, p, x);
    }

    /* A point that is unlike the others is made again by the thread that it belongs to. */
    const int odd = s.halves && !l.index ? 0 : grid.ragged ? grid.count : -1;
    if (!slow && (odd < 0 || odd % l.step != l.first))
        return;
#pragma unroll 1
    for (int p = slow ? l.first : odd; p < (slow ? s.stage.points : odd + 1); p += l.step)
        l.points[s.stage.place(p)] = sample_point(s, l, grid, p);
}

/* The conjugate of the spectrum of the folded samples. As in NumPy, the first and last bins are taken to be real. */
template <class V>
__device__ __forceinline__ void load_folded_bins(const sweep &s, const lane<V> &l)
{
    constexpr int COUNT = BATCH / 2;
    const V *row = s.in.start<const V>(s.rows, l.row);
    const int half = s.size / 2, last = s.length - 1;
    const real_of<V> sign = s.conjugates ? 1 : -1;
#pragma unroll 1
    for (int p = l.first; p < s.stage.points; p += COUNT * l.step) {
        const int first = l.index + p * s.stage.inner, step = l.step * s.stage.inner;
        V x[COUNT] = {};
        if (first < half) {
            V a[COUNT], b[COUNT], w[COUNT];
            FOR_BATCH(i, COUNT)
            {
                const int n = min(first + i * step, half - 1);
                a[i] = __ldg(element(row, min(n, last), s.in.stride));
                b[i] = __ldg(element(row, min(half - n, last), s.in.stride));
                w[i] = entry<V>(s.turns, n);
            }
            if (!first)
                a[0].y = b[0].y = 0;
            if (last < half || s.stage.points * s.stage.inner > half)
                FOR_BATCH(i, COUNT)
                {
                    const int n = first + i * step;
                    a[i] = n < half && n <= last ? a[i] : V{};
                    b[i] = n < half && half - n <= last ? b[i] : V{};
                }
            FOR_BATCH(i, COUNT)
            {
                x[i] = conj(a[i]) + b[i] + times_minus_i((conj(a[i]) - b[i]) * w[i]);
                x[i].y *= sign;
            }
        }
        put_points(s, l, p, x);
    }
}

template <class V>
__device__ __forceinline__ void load_lane(const sweep &s, const lane<V> &l)
{
    if (s.source == source::SCRATCH)
        load_scratch(s, l);
    else if (s.source == source::FOLDED_BINS)
        load_folded_bins(s, l);
    else
        load_samples(s, l);
}

} // namespace tiled

#endif
