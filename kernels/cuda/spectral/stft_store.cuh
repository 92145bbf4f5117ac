/* The last step of stft_mixed.cu: adjacent threads make adjacent bins of the transformed tile, and write them. */
#ifndef KERNELS_CUDA_SPECTRAL_STFT_STORE_CUH
#define KERNELS_CUDA_SPECTRAL_STFT_STORE_CUH

#include "kernels/cuda/spectral/stft_tile.cuh"

/* Reads bin k of a transformed window, and if its samples were folded, the conjugate of bin M - k. */
template <class V, bool FOLDED>
struct bin_reader {
    ushort2 places;
    V twiddle;

    __device__ bin_reader(const stft_tile &tile, int k)
        : places(__ldg(tile.places + k)), twiddle(FOLDED ? __ldg(static_cast<const V *>(tile.unfolding) + k) : V())
    {
    }

    __device__ void read(const V *points, V *values) const
    {
        values[0] = points[places.x];
        if constexpr (FOLDED) {
            const V mirror = conj(points[places.y]);
            values[1] = times_minus_i(values[0] - mirror);
            values[0] = values[0] + mirror;
            butterfly(values[0], values[1], twiddle);
        }
    }
};

/*
 * Calls body(reader, points, k, out) for each entry k of each of the block's items. `points` is the item's first
 * window, and out[b] is the place of the reader's bin b in the item's row of `rows`. A thread does up to RUN items with
 * each entry that it reads, and meanwhile loads the next entry.
 */
template <bool FOLDED, int RUN, class T, class V, class Body>
__device__ __forceinline__ void each_entry(const stft_tile &tile, const V *shared, T *rows, int pitch, Body body)
{
    const int items = tile.block_items();
    int i = threadIdx.x, group = tile.entries.quotient(i), next_k = i - group * tile.entries.value;
    for (bin_reader<V, FOLDED> next(tile, next_k); group * RUN < items;) {
        const bin_reader<V, FOLDED> reader = next;
        const int item = group * RUN, k = next_k;
        i += blockDim.x;
        group = tile.entries.quotient(i);
        next_k = i - group * tile.entries.value;
        next = bin_reader<V, FOLDED>(tile, next_k);

        const V *points = shared + item * tile.pitch;
        T *out[] = { rows + (item * pitch + k), rows + (item * pitch + tile.fft.points - k) };
#pragma unroll
        for (int j = 0; j < RUN; j++, points += tile.pitch, out[0] += pitch, out[1] += pitch) {
            if (j && item + j >= items)
                break;
            body(reader, points, k, out);
        }
    }
}

/* The block's first row of the output, whose rows have `width` of T. */
template <class T>
__device__ __forceinline__ T *block_rows(const stft_job &job, const stft_tile &tile, int width)
{
    return static_cast<T *>(job.out) + uint64_t(tile.first_item()) * unsigned(width);
}

/* Sets each bin of `rows` to finish(value, k, b), where the value is bin b of entry k. */
template <bool FOLDED, int RUN, class T, class V, class Finish>
__device__ __forceinline__ void map_bins(const stft_tile &tile, const V *shared, T *rows, int pitch, Finish finish)
{
    each_entry<FOLDED, RUN>(tile, shared, rows, pitch, [&](auto reader, const V *points, int k, T **out) {
        V values[2];
        reader.read(points, values);
        for (int b = 0; b <= FOLDED; b++)
            *out[b] = finish(values[b], k, b);
    });
}

/* map_bins() into the output. Runs of 4 items are up to 10% faster on an H200 than single ones. */
template <bool FOLDED, class T, int RUN = 4, class V, class Finish>
__device__ __forceinline__ void store_bins(const stft_job &job, const stft_tile &tile, const V *shared, Finish finish)
{
    const int bins = int(job.shape.bins);
    map_bins<FOLDED, RUN>(tile, shared, block_rows<T>(job, tile, bins), bins, finish);
}

/* Conjugating by a subtraction never gives -0, which would turn the angle of a negative real bin from pi to -pi. */
template <bool FOLDED, class T, int RUN, class V>
__device__ __forceinline__ void store_complex(const stft_job &job, const stft_tile &tile, const V *shared)
{
    store_bins<FOLDED, T, RUN>(job, tile, shared, [](V z, int, int b) { return T{ z.x, b ? 0 - z.y : z.y }; });
}

__device__ inline float pool_join(pooling pool, float2 z, float power)
{
    return pool_join(pool, power_of(z), power);
}

__device__ inline double pool_join(pooling pool, double2 z, double power)
{
    return pool_join_double(pool, power_of(z), power);
}

/* Between its rounds, a row is kept in the output, where one thread owns each bin. */
template <bool FOLDED, pooling POOL, class V>
__device__ __forceinline__ void store_pooled(const stft_job &job, const stft_tile &tile, int round, const V *shared)
{
    using Real = real_of<V>;
    const int bins = int(job.shape.bins);
    const bool last = round == tile.rounds - 1;
    const auto pool = [&](auto reader, const V *points, int k, Real **out) {
        Real power[2];
        V values[2];
        for (int b = 0; b <= FOLDED; b++)
            power[b] = round ? *out[b] : 0;
#pragma unroll 1
        for (int window = 0; window < tile.windows(); window += tile.items()) {
            reader.read(points + window * tile.pitch, values);
            for (int b = 0; b <= FOLDED; b++)
                power[b] = pool_join(POOL, values[b], power[b]);
        }
        for (int b = 0; b <= FOLDED; b++) {
            power[b] *= last && !k ? tile.edge_gain : 1;
            *out[b] = last && job.decibels ? decibels(power[b]) : power[b];
        }
    };
    each_entry<FOLDED, 1>(tile, shared, block_rows<Real>(job, tile, bins), bins, pool);
}

/* Sums of the products of two signals' bins, ordered as in cross_sums. */
template <class V>
struct bin_products {
    V cross = {}, powers = {};

    __device__ void add(V x, V y)
    {
        cross = { fma(x.x, y.x, fma(x.y, y.y, cross.x)), fma(x.x, y.y, fma(-x.y, y.x, cross.y)) };
        powers = { fma(x.x, x.x, fma(x.y, x.y, powers.x)), fma(y.x, y.x, fma(y.y, y.y, powers.y)) };
    }

    /* Whether no product lost digits to underflow, and a whole row's sum cannot overflow. False for a NaN. */
    __device__ bool in_range() const
    {
        if constexpr (std::is_same_v<V, float2>)
            return fminf(powers.x, powers.y) > 0x1p-100F && powers.x + powers.y < 0x1p120F;
        else
            return true;
    }
};

/* Sums bin `b` of the reader again in double, and adds the sums to element `at` of the job's outliers. */
template <bool FOLDED, class V>
__device__ __forceinline__ void add_outlier(const stft_job &job, const stft_tile &tile, bin_reader<V, FOLDED> reader,
                                            const V *points, int b, int64_t at)
{
    bin_products<double2> sums;
#pragma unroll 1
    for (int window = 0; window < tile.own_windows(); window += tile.items()) {
        V x[2] = {}, y[2] = {};
        reader.read(points + window * tile.pitch, x);
        reader.read(points + (window + tile.own_windows()) * tile.pitch, y);
        sums.add(b ? double2{ x[1].x, -x[1].y } : double2{ x[0].x, x[0].y },
                 b ? double2{ y[1].x, -y[1].y } : double2{ y[0].x, y[0].y });
    }
    if (sums.powers.x + sums.powers.y == 0) /* silence, or windows past the end of a row */
        return;
    atomicAdd(job.outliers.cross + 2 * at, sums.cross.x);
    atomicAdd(job.outliers.cross + 2 * at + 1, sums.cross.y);
    if (job.outliers.powers) {
        atomicAdd(job.outliers.powers + 2 * at, sums.powers.x);
        atomicAdd(job.outliers.powers + 2 * at + 1, sums.powers.y);
    }
}

/* One thread owns each sum, so the order is fixed. An atomic addition only saves waiting for the old value. */
template <class V>
__device__ __forceinline__ void add_to_row(V *sum, V value, bool first)
{
    if (first) {
        *sum = value;
        return;
    }
#if __CUDA_ARCH__ >= 900
    if constexpr (std::is_same_v<V, float2>) {
        atomicAdd(sum, value);
    } else
#endif
    {
        atomicAdd(&sum->x, value.x);
        atomicAdd(&sum->y, value.y);
    }
}

/* As store_pooled(), for the products of X's and Y's bins. */
template <bool FOLDED, class V>
__device__ __forceinline__ void store_cross(const stft_job &job, const stft_tile &tile, int round, const V *shared)
{
    const int bins = int(job.shape.bins);
    V *const rows = static_cast<V *>(job.out), *const powers = static_cast<V *>(job.powers);
    const auto pool = [&](auto reader, const V *points, int k, V **out) {
        bin_products<V> sums[2];
#pragma unroll 1
        for (int window = 0; window < tile.own_windows(); window += tile.items()) {
            V x[2], y[2];
            reader.read(points + window * tile.pitch, x);
            reader.read(points + (window + tile.own_windows()) * tile.pitch, y);
            for (int b = 0; b <= FOLDED; b++)
                sums[b].add(b ? conj(x[b]) : x[b], b ? conj(y[b]) : y[b]);
        }
        int outliers = 0; /* a bit for each bin */
#pragma unroll
        for (int b = 0; b <= FOLDED; b++) {
            if (b && 2 * k == tile.fft.points) /* the middle bin is its own mirror image */
                break;
            if (!sums[b].in_range()) {
                outliers |= 1 << b;
                sums[b] = {};
            }
            add_to_row(out[b], sums[b].cross, !round);
            if (powers)
                add_to_row(powers + (out[b] - rows), sums[b].powers, !round);
        }
#pragma unroll 1
        for (int b = 0; outliers >> b; b++)
            if (outliers >> b & 1)
                add_outlier(job, tile, reader, points, b,
                            unsigned((b ? out[1] : out[0]) - rows) % unsigned(job.in.channels * bins));
    };
    each_entry<FOLDED, 1>(tile, shared, block_rows<V>(job, tile, bins), bins, pool);
}

/* One row of the matrix times `powers`. */
template <class Real>
__device__ __forceinline__ Real band_sum(const mel_strips &matrix, int band, const Real *powers)
{
    const mel_strip *strip = matrix.strips + band / MEL_QUAD;
    const int2 span = __ldg(reinterpret_cast<const int2 *>(&strip->start));
    const Real *weights = static_cast<const Real *>(matrix.weights) + (span.x * MEL_QUAD + band % MEL_QUAD) * MEL_QUAD;
    const Real *in = powers + __ldg(strip->first + band % MEL_QUAD);
    Real sum = 0;
#pragma unroll 2
    for (int step = 0; step < span.y; step++)
        sum = add_products(sum, weights + step * MEL_STEP, in + step * MEL_QUAD);
    return sum;
}

template <class Real>
__device__ __forceinline__ mel_curve<Real> curve_of(const stft_job &job, const stft_tile &tile)
{
    if constexpr (std::is_same_v<Real, float>)
        return tile.curve;
    else
        return mel_curve<double>(job.law);
}

/* The spectra go through `powers`, in shared memory. Then adjacent threads take a few adjacent bands, which are about
 * equally wide and fill a sector of the output, of each item in turn. */
template <bool FOLDED, class V>
__device__ __forceinline__ void store_bands(const stft_job &job, const stft_tile &tile, const V *shared,
                                            real_of<V> *powers)
{
    using Real = real_of<V>;
    constexpr int RUN = 8;
    const int bins = int(job.shape.bins), pitch = tile.power_pitch, bands = job.filters.rows;
    const mel_curve<Real> curve = curve_of<Real>(job, tile);
    if (curve.exponent == 1)
        map_bins<FOLDED, 4>(tile, shared, powers, pitch, [](V z, int, int) { return power_of(z); });
    else
        map_bins<FOLDED, 1>(tile, shared, powers, pitch, [&](V z, int, int) { return curve.raised(power_of(z)); });
    for (int i = threadIdx.x; i < tile.items() * MEL_QUAD; i += blockDim.x)
        if (bins + i % MEL_QUAD < pitch) /* the rest of the last quad */
            powers[i / MEL_QUAD * pitch + bins + i % MEL_QUAD] = 0;
    __syncthreads();

    Real *out = block_rows<Real>(job, tile, bands);
    for (unsigned i = threadIdx.x; i < unsigned(bands + RUN - 1) / RUN * RUN << tile.items_log2; i += blockDim.x) {
        const int item = i / RUN & (tile.items() - 1), band = (i / RUN >> tile.items_log2) * RUN + i % RUN;
        if (item >= tile.block_items() || band >= bands)
            continue;
        const Real sum = band_sum(job.filters, band, powers + item * pitch);
        out[item * bands + band] = curve.gain == 0 ? sum : curve.level(sum);
    }
}

/* `spare` is the shared memory for mel bands. */
template <bool FOLDED, bool PAIRED, class V>
__device__ __forceinline__ void store_tile(const stft_job &job, const stft_tile &tile, int round, const V *shared,
                                           real_of<V> *spare)
{
    using Real = real_of<V>;
    struct parts { /* for an output that is aligned only for a Real */
        Real x, y;
    };
    const auto power = [&](V z, int k, int) { return k ? power_of(z) : power_of(z) * tile.edge_gain; };
    const stft_values values = job.shape.values;
    if (PAIRED && values == STFT_CROSS)
        store_cross<FOLDED>(job, tile, round, shared);
    else if (job.pool == POOLING_SUM)
        store_pooled<FOLDED, POOLING_SUM>(job, tile, round, shared);
    else if (job.pool)
        store_pooled<FOLDED, POOLING_MAX>(job, tile, round, shared);
    else if (job.decibels)
        store_bins<FOLDED, Real, sizeof(Real) == sizeof(float) ? 4 : 1>(
            job, tile, shared, [&](V z, int k, int b) { return decibels(power(z, k, b)); });
    else if (values == STFT_POWER)
        store_bins<FOLDED, Real>(job, tile, shared, power);
    else if (values == STFT_MAGNITUDE)
        store_bins<FOLDED, Real, 2>(job, tile, shared, [](V z, int, int) { return hypot(z.x, z.y); });
    else if (values == STFT_COMPLEX && reinterpret_cast<uintptr_t>(job.out) % sizeof(V))
        store_complex<FOLDED, parts, 1>(job, tile, shared);
    else if (values == STFT_COMPLEX)
        store_complex<FOLDED, V, 4>(job, tile, shared);
    else
        store_bands<FOLDED>(job, tile, shared, spare);
}

#endif
