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

/* Calls body(reader, points, k, out) for each entry k of each of the block's items. `points` is the item's first
 * window, and out[b] is the place of the reader's bin b in the item's row of `rows`. A thread does up to RUN items with
 * each entry that it reads, and meanwhile reads its next. */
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

/* The same into the output. Runs of 4 items are up to 10% faster on an H200 than single ones. */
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

/* One row of the matrix times `powers`. */
__device__ __forceinline__ float band_sum(const mel_strips &matrix, int band, const float *powers)
{
    const mel_strip *strip = matrix.strips + band / MEL_QUAD;
    const int2 span = __ldg(reinterpret_cast<const int2 *>(&strip->start));
    const float4 *weights = reinterpret_cast<const float4 *>(matrix.weights) + (span.x * MEL_QUAD + band % MEL_QUAD);
    const float4 *in = reinterpret_cast<const float4 *>(powers + __ldg(strip->first + band % MEL_QUAD));
    float sum = 0;
#pragma unroll 2
    for (int step = 0; step < span.y; step++)
        sum = add_products(sum, __ldg(weights + step * MEL_QUAD), in[step]);
    return sum;
}

/* The spectra go through `powers`, in shared memory. Then adjacent threads take a few adjacent bands, which are about
 * equally wide and fill a sector of the output, of each item in turn. */
template <bool FOLDED>
__device__ __forceinline__ void store_bands(const stft_job &job, const stft_tile &tile, const float2 *shared,
                                            float *powers)
{
    constexpr int RUN = 8;
    const int bins = int(job.shape.bins), pitch = tile.power_pitch, bands = job.filters.rows;
    if (tile.curve.exponent == 1)
        map_bins<FOLDED, 4>(tile, shared, powers, pitch, [](float2 z, int, int) { return power_of(z); });
    else
        map_bins<FOLDED, 1>(tile, shared, powers, pitch,
                            [&](float2 z, int, int) { return tile.curve.raised(power_of(z)); });
    for (int i = threadIdx.x; i < tile.items() * MEL_QUAD; i += blockDim.x)
        if (bins + i % MEL_QUAD < pitch) /* the rest of the last quad */
            powers[i / MEL_QUAD * pitch + bins + i % MEL_QUAD] = 0;
    __syncthreads();

    float *out = block_rows<float>(job, tile, bands);
    for (unsigned i = threadIdx.x; i < unsigned(bands + RUN - 1) / RUN * RUN << tile.items_log2; i += blockDim.x) {
        const int item = i / RUN & (tile.items() - 1), band = (i / RUN >> tile.items_log2) * RUN + i % RUN;
        if (item >= tile.block_items() || band >= bands)
            continue;
        const float sum = band_sum(job.filters, band, powers + item * pitch);
        out[item * bands + band] = tile.curve.gain == 0 ? sum : tile.curve.level(sum);
    }
}

/* `spare` is the shared memory for mel bands. */
template <bool FOLDED, class V>
__device__ __forceinline__ void store_tile(const stft_job &job, const stft_tile &tile, int round, const V *shared,
                                           float *spare)
{
    using Real = real_of<V>;
    struct parts { /* for an output that is aligned only for a Real */
        Real x, y;
    };
    const auto power = [&](V z, int k, int) { return k ? power_of(z) : power_of(z) * tile.edge_gain; };
    const stft_values values = job.shape.values;
    if (job.pool == POOLING_SUM)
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
    else if constexpr (std::is_same_v<Real, float>)
        store_bands<FOLDED>(job, tile, shared, spare);
}

#endif
