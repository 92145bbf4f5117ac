/* Emptying a transformed tile. */
#ifndef KERNELS_CUDA_FOURIER_STORE_CUH
#define KERNELS_CUDA_FOURIER_STORE_CUH

#include "kernels/cuda/fourier/load.cuh"

#include <climits>

namespace tiled
{

/* Result p of a lane. */
template <class V>
__device__ inline V result_of(const sweep &s, const lane<V> &l, int p)
{
    return l.points[entry<uint16_t>(s.places, p)];
}

template <class V>
struct two {
    V first, second;
};

/* Twice the spectra of the real and of the imaginary parts, from bins k and -k. */
template <class V>
__device__ inline two<V> separate(V bin, V opposite)
{
    return { bin + conj(opposite), times_minus_i(bin - conj(opposite)) };
}

template <class V>
__device__ __forceinline__ void store_scratch(const sweep &s, const lane<V> &l)
{
    const int inner = s.stage.inner, outer = s.inner.quotient(l.index), last = s.kept - 1;
    V *to = scratch_of(s, l, outer, l.index - outer * inner);
#pragma unroll 1
    for (int p = l.first; p <= last; p += BATCH * l.step) {
        V x[BATCH];
        FOR_BATCH(i, BATCH)
        x[i] = result_of(s, l, min(p + i * l.step, last));
        FOR_BATCH(i, BATCH)
        store_if(p + i * l.step <= last, element(to, p + i * l.step, inner * sizeof(V)), x[i]);
    }
}

template <class V>
__device__ __forceinline__ void store_paired(const sweep &s, const lane<V> &l)
{
    constexpr int COUNT = 3; /* a thread usually has 8 or 9 */
    const int inner = s.stage.inner, points = s.stage.points, last = points / 2;
    V *to = scratch_of(s, l, 0, 2 * l.index);
#pragma unroll 1
    for (int p = l.first; p <= last; p += COUNT * l.step) {
        two<V> x[COUNT];
        FOR_BATCH(i, COUNT)
        {
            const int k = min(p + i * l.step, last);
            x[i] = separate(result_of(s, l, k), result_of(s, l, k ? points - k : 0));
        }
        FOR_BATCH(i, COUNT)
        {
            V *at = element(to, p + i * l.step, inner * sizeof(V));
            const bool present = p + i * l.step <= last;
            if (sizeof(V) == sizeof(float2) && inner % 2 == 0) {
                store_if(
                    present, reinterpret_cast<float4 *>(at),
                    float4{ float(x[i].first.x), float(x[i].first.y), float(x[i].second.x), float(x[i].second.y) });
            } else {
                store_if(present, at, x[i].first);
                store_if(present && 2 * l.index + 1 < inner, at + 1, x[i].second);
            }
        }
    }
}

/* Results p[i], which are points first + p[i] * step of the transform that is wanted. A convolution leaves their
 * conjugates, and the table is the chirp's conjugate. */
template <class V, class Result>
__device__ __forceinline__ void get_points(const sweep &s, int first, int step, Result result, const int (&p)[BATCH],
                                           V (&x)[BATCH])
{
    V factors[BATCH];
    if (s.chirp)
        FOR_BATCH(i, BATCH)
    factors[i] = entry<V>(s.chirp, first + p[i] * step);
    FOR_BATCH(i, BATCH)
    x[i] = result(p[i]);
    if (s.chirp)
        FOR_BATCH(i, BATCH)
    x[i] = conj(x[i] * factors[i]);
}

/* The results of a lane that are before point `count`. */
template <class V>
__device__ inline int results_before(const sweep &s, const lane<V> &l, int count)
{
    return s.out_step.quotient(count - l.index + s.out_step.value - 1);
}

/* Writes x[i] to place k[i] of a row, if the row has that place. */
template <class V>
__device__ __forceinline__ void put_results(const sweep &s, real_of<V> *row, const unsigned (&k)[BATCH], V (&x)[BATCH])
{
    using Real = real_of<V>;
    const V gains = { s.gains[0].as<Real>(), s.gains[1].as<Real>() };
    const unsigned count = s.unfolds ? s.bins : s.outputs, middle = s.size % 2 ? 0 : s.size / 2;
    const auto is_edge = [&](int i) { return !k[i] || k[i] == middle; };
    FOR_BATCH(i, BATCH)
    x[i] = { x[i].x * gains.x, x[i].y * gains.y };
    if (s.sink == sink::POWER) {
        FOR_BATCH(i, BATCH)
        x[i].x = power_of(x[i]) * (is_edge(i) ? s.edge_gain.as<Real>() : 1);
        if (s.decibels)
            FOR_BATCH(i, BATCH)
        x[i].x = decibels(x[i].x);
    } else if (s.sink == sink::MAGNITUDE) {
        FOR_BATCH(i, BATCH)
        x[i].x = hypot(x[i].x, x[i].y);
    } else if (s.has_edges) {
        FOR_BATCH(i, BATCH)
        x[i].y = is_edge(i) ? 0 : x[i].y;
    }

    if (s.sink == sink::PARTS && s.out.whole) {
        FOR_BATCH(i, BATCH)
        store_if(k[i] < count, element(reinterpret_cast<V *>(row), k[i], s.out.stride), x[i]);
        return;
    }
    FOR_BATCH(i, BATCH)
    store_if(k[i] < count, element(row, k[i], s.out.stride), x[i].x);
    if (s.sink == sink::PARTS)
        FOR_BATCH(i, BATCH)
    store_if(k[i] < count, element(element(row, 1, s.out.second), k[i], s.out.stride), x[i].y);
}

/* Bins k and size / 2 - k are made from the same two points. */
template <class V, class Result>
__device__ __forceinline__ void get_unfolded(const sweep &s, int first, int step, Result result, unsigned (&k)[BATCH],
                                             V (&x)[BATCH])
{
    const int half = s.size / 2;
    int p[BATCH];
    V turns[BATCH / 2];
    FOR_BATCH(i, BATCH / 2)
    {
        const int n = first + i * step;
        p[2 * i] = min(n, half / 2);
        p[2 * i + 1] = p[2 * i] ? half - p[2 * i] : 0;
        k[2 * i] = 2 * n <= half ? n : UINT_MAX;
        k[2 * i + 1] = 2 * n < half ? half - n : UINT_MAX;
        turns[i] = entry<V>(s.turns, p[2 * i]);
    }
    get_points(s, 0, 1, result, p, x);
    FOR_BATCH(i, BATCH / 2)
    {
        const two<V> parts = separate(x[2 * i], x[2 * i + 1]);
        x[2 * i] = parts.first, x[2 * i + 1] = parts.second;
        butterfly(x[2 * i], x[2 * i + 1], turns[i]);
        x[2 * i + 1] = conj(x[2 * i + 1]);
    }
}

template <class V>
__device__ __forceinline__ void store_results(const sweep &s, const lane<V> &l)
{
    real_of<V> *row = s.out.start<real_of<V>>(s.rows, l.row);
    const auto result = [&](int p) { return result_of(s, l, p); };

    /* Past the middle, a bin of a PAIRED transform gives the conjugate of one that no lane has. */
    const bool mirrors = s.mirrors && l.index && 2 * l.index != int(s.out_step.value);
    const int end = s.unfolds ? s.size / 4 + 1 : results_before(s, l, mirrors ? s.size : s.outputs);
#pragma unroll 1
    for (int first = l.first; first < end; first += (s.unfolds ? BATCH / 2 : BATCH) * l.step) {
        unsigned k[BATCH];
        V x[BATCH];
        if (s.unfolds) {
            get_unfolded(s, first, l.step, result, k, x);
        } else {
            int p[BATCH];
            FOR_BATCH(i, BATCH)
            {
                p[i] = min(first + i * l.step, end - 1);
                k[i] = first + i * l.step < end ? l.index + p[i] * s.out_step.value : UINT_MAX;
            }
            get_points(s, l.index, s.out_step.value, result, p, x);
            if (mirrors)
                FOR_BATCH(i, BATCH)
                {
                    x[i].y = k[i] > s.size - k[i] ? -x[i].y : x[i].y;
                    k[i] = k[i] == UINT_MAX ? k[i] : min(k[i], s.size - k[i]);
                }
        }
        put_results(s, row, k, x);
    }
}

/* The parts of a result are two samples of the Hilbert transform; see tap() in tables.cu. */
template <class V>
__device__ __forceinline__ void store_analytic(const sweep &s, const lane<V> &l)
{
    using Real = real_of<V>;
    const char *in = s.in.start<const char>(s.rows, l.row);
    V *out = s.out.start<V>(s.rows, l.row);
    const Real gain = s.gains[0].as<Real>();
    const int folded = s.packing == packing::FOLDED, apart = folded ? 1 : s.outputs,
              end = results_before(s, l, s.outputs);
#pragma unroll 1
    for (int first = l.first; first < end; first += BATCH / 2 * l.step) {
        unsigned n[BATCH], read[BATCH];
        V samples[BATCH], values[BATCH / 2];
        FOR_BATCH(i, BATCH / 2)
        {
            const int p = min(first + i * l.step, end - 1);
            n[2 * i] = ((l.index + p * s.out_step.value) << folded) + folded;
            n[2 * i + 1] = n[2 * i] + apart < unsigned(s.size) ? n[2 * i] + apart : 0;
            values[i] = gain * result_of(s, l, p);
        }
        FOR_BATCH(i, BATCH)
        read[i] = min(n[i], s.length - 1U);
        with_part<Real>(s.dtype, [&](auto part) {
            read_points(s.in, reinterpret_cast<const decltype(part) *>(in), false, read, samples);
        });
        FOR_BATCH(i, BATCH)
        {
            const V value = { n[i] == read[i] ? gain * samples[i].x : 0, i % 2 ? -values[i / 2].y : values[i / 2].x };
            store_if(first + i / 2 * l.step < end && (i % 2 == 0 || folded || n[i]), element(out, n[i]), value);
        }
    }
}

/* A lane makes the hop at which its piece starts, and the last of a signal also those that follow. */
template <class V>
__device__ __forceinline__ void store_synthesis(const sweep &s, const lane<V> &l)
{
    using Real = real_of<V>;
    const synthesis &job = s.synthesis;
    if (blockIdx.x && l.row - s.first_lane() < unsigned(job.halo))
        return;
    const int signal = s.rows.breadth.quotient(l.row), piece = l.row - signal * s.rows.breadth.value;
    const int has_two = !s.halves;
#pragma unroll 1
    for (int later = 0; later <= (piece == job.count - 1 ? job.halo : 0); later++) {
#pragma unroll 1
        for (int first = l.first; first < job.hop; first += BATCH / 2 * l.step) {
            job.add<Real, BATCH / 2>(signal, piece + later, first, l.step, [&](int back, int n) {
                const V *points = l.points + (later - back) * s.tile.pitch;
                const Real value = (&points[entry<uint16_t>(s.places, n >> has_two)].x)[n & has_two];
                return n & has_two ? -value : value;
            });
        }
    }
}

template <class V>
__device__ __forceinline__ void store_lane(const sweep &s, const lane<V> &l)
{
    if (s.sink == sink::SCRATCH)
        store_scratch(s, l);
    else if (s.sink == sink::PAIRED_SCRATCH)
        store_paired(s, l);
    else if (s.sink == sink::SYNTHESIS)
        store_synthesis(s, l);
    else if (s.sink == sink::ANALYTIC)
        store_analytic(s, l);
    else
        store_results(s, l);
}

} // namespace tiled

#endif
