/* The first step of stft_mixed.cu. Each thread loads one column of one window, detrends and weighs it in its registers,
 * and does the transform's first pass on it. */
#ifndef KERNELS_CUDA_SPECTRAL_STFT_LOAD_CUH
#define KERNELS_CUDA_SPECTRAL_STFT_LOAD_CUH

#include "kernels/cuda/spectral/stft_tile.cuh"

/* A thread's share of the tile. Its index is made of a group of windows, a column, and a window within the group. */
struct tile_column {
    int group, window, index;
    int firsts, seconds; /* as the tile's, but counted from this column's first point */
    int64_t at;          /* where the window starts in the input, in real numbers */
};

/* A window past the end of its row, or of the job, is all padding. Only if PAIRED can the tile hold two signals. */
template <bool PAIRED>
__device__ __forceinline__ tile_column column_at(const stft_job &job, const stft_tile &tile, int round, int group,
                                                 int window, int index)
{
    const unsigned item = tile.first_item() + (window & (tile.items() - 1)), channels = job.in.channels;
    const unsigned row = channels == 1 ? item : item / channels;
    bool present = item < tile.all_items && window < tile.windows();
    int64_t start = row, signal = 0;
    if (job.pool) {
        const int own = PAIRED ? window & (tile.own_windows() - 1) : window;
        start = grid_edge(&job.grid, row) + (((round << tile.own_log2) + own) >> tile.items_log2);
        signal = own != window ? tile.second_signal : 0;
        present = present && start < grid_edge(&job.grid, row + 1);
    }
    return { group,
             window,
             index,
             present ? tile.firsts - index : 0,
             present ? tile.seconds - index : 0,
             signal + start * tile.window_step + (item - row * channels) * tile.channel_step };
}

/* The calling thread's column. */
template <bool PAIRED>
__device__ __forceinline__ tile_column column_of(const stft_job &job, const stft_tile &tile, int round)
{
    const int rest = threadIdx.x >> tile.abreast_log2, group = tile.fft.columns.quotient(rest);
    return column_at<PAIRED>(job, tile, round, group, group << tile.abreast_log2 | (threadIdx.x & (tile.abreast() - 1)),
                             rest - group * tile.fft.columns.value);
}

/* Calls body(r, n) for each row r, and for a few past the last. The column's point in row r is its point n. */
template <class Body>
__device__ __forceinline__ void each_row(const stft_tile &tile, Body body)
{
    constexpr int BATCH = 4;
#pragma unroll
    for (int batch = 0; batch < MIXED_MAX_RADIX; batch += BATCH) {
        if (batch > MIXED_MAX_RADIX / 2 && batch >= tile.fft.rows.value)
            break;
#pragma unroll
        for (int r = batch; r < batch + BATCH; r++)
            body(r, r * tile.fft.columns.value);
    }
}

/* a - b, rounded once. */
template <class Real, class Part>
__device__ __forceinline__ Real difference(Part a, Part b)
{
    if constexpr (std::is_same_v<Part, int32_t>)
        return a < b ? -Real(uint32_t(b) - uint32_t(a)) : Real(uint32_t(a) - uint32_t(b));
    else
        return Real(a - b);
}

/* What is subtracted from a window as it is loaded, so that a large offset costs the sums no digits: for detrending,
 * its middle sample. Floats that are to be fitted in double are left exact. */
template <class Part>
struct pivot {
    Part x = 0, y = 0;

    __device__ pivot(const stft_job &job, const stft_tile &tile, const tile_column &own)
    {
        if (own.firsts > 0 && (std::is_same_v<Part, float> ? job.detrend == 1 : job.detrend)) {
            const Part *middle = static_cast<const Part *>(job.in.data) + own.at + tile.middle;
            x = __ldg(middle);
            y = __ldg(middle + dtype_is_complex(job.shape.dtype));
        }
    }
};

/* Loads a column of any layout, less the pivot, and returns its sum. Padding is loaded as 0. */
template <class Part, class V>
__device__ __forceinline__ V load_strided(const stft_job &job, const stft_tile &tile, const tile_column &own, V *z)
{
    using Real = real_of<V>;
    const pivot<Part> level(job, tile, own);
    const Part *first = static_cast<const Part *>(job.in.data) + own.at + own.index * tile.point_step;
    const Part *second = first + tile.second_part;
    const int64_t step = tile.fft.columns.value * tile.point_step;
    V sum = {};
#pragma unroll
    for (int r = 0; r < MIXED_MAX_RADIX; r++)
        z[r] = {};
    each_row(tile, [&](int r, int n) {
        z[r] = { difference<Real>(n < own.firsts ? __ldg(first) : level.x, level.x),
                 difference<Real>(n < own.seconds ? __ldg(second) : level.y, level.y) };
        sum = sum + z[r];
        first += step;
        second += step;
    });
    return sum;
}

/* As load_strided(), for R adjacent points with no padding, in fewer operations. The sum is only made for detrending.
 */
template <int R, class V>
__device__ __forceinline__ V load_adjacent(const stft_job &job, const stft_tile &tile, const tile_column &own, V level,
                                           V *z)
{
    const V *points = reinterpret_cast<const V *>(static_cast<const real_of<V> *>(job.in.data) + own.at) + own.index;
#pragma unroll
    for (int r = 0; r < MIXED_MAX_RADIX; r++, points += tile.fft.columns.value)
        z[r] = r < R ? __ldg(points) : V();
    V sum = {};
    if (job.detrend) {
#pragma unroll
        for (int r = 0; r < R; r++) {
            z[r] = z[r] - level;
            sum = r ? sum + z[r] : z[r];
        }
    }
    return sum;
}

template <class V>
__device__ __forceinline__ V load_column(const stft_job &job, const stft_tile &tile, const tile_column &own, V *z)
{
    using Real = real_of<V>;
    if (tile.adjacent && own.firsts > 0) {
        const pivot<Real> level(job, tile, own);
        return with_radix(tile.fft.rows.value, [&](auto radix) {
            return load_adjacent<decltype(radix)::value>(job, tile, own, V{ level.x, level.y }, z);
        });
    }
    if (std::is_same_v<Real, double> || !dtype_is_integer(job.shape.dtype))
        return load_strided<Real>(job, tile, own, z);
    return job.shape.dtype == GSIG_INT16 ? load_strided<int16_t>(job, tile, own, z)
                                         : load_strided<int32_t>(job, tile, own, z);
}

/* The sum over a window's columns, for each part of a complex signal or both of a folded one. The whole block must call
 * this. `sums` has a place for each window, and abreast() for each warp. */
template <class V>
__device__ __forceinline__ V window_sum(const stft_tile &tile, const tile_column &own, V sum, V *sums)
{
    const int lane = threadIdx.x % WARP, width = tile.fft.columns.value << tile.abreast_log2;
    const int reach = min(WARP - lane, width - (own.index << tile.abreast_log2));
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
        const V later = { warp_later(sum.x, distance), warp_later(sum.y, distance) };
        if (distance >= tile.abreast() && distance < reach)
            sum = sum + later;
    }
    if (own.window < tile.windows() && (!own.index || lane < tile.abreast()))
        sums[own.window + (threadIdx.x / WARP << tile.abreast_log2)] = sum;
    __syncthreads();

    sum = {};
    const int start = own.group * width, end = own.window < tile.windows() ? start + width : 0;
#pragma unroll 1
    for (int warp = start >> WARP_SHIFT; warp * WARP < end; warp++)
        sum = sum + sums[own.window + (warp << tile.abreast_log2)];
    return tile.folded ? V{ sum.x + sum.y, sum.x + sum.y } : sum;
}

/* Subtracts the window's least-squares line, in double so that a small signal on a steep line survives. The thread has
 * `count` points: own[r * pitch] is point first + r * spacing of the window. total() sums over the window's threads. */
template <class V, class Total>
__device__ __forceinline__ void subtract_line(const stft_job &job, const stft_tile &tile, V *own, int pitch, int count,
                                              int first, int spacing, Total total)
{
    const double n = double(job.shape.nperseg), step = spacing << tile.folded;
    const double start = (first << tile.folded) - (n - 1) / 2;
    double2 sum = {}, moment = {};
#pragma unroll 1
    for (int r = 0; r < count; r++) {
        const double2 point = { own[r * pitch].x, own[r * pitch].y };
        sum = sum + point;
        moment = moment + (start + r * step) * point;
    }
    moment.y += tile.folded ? sum.y : 0;
    const double2 slope = stft_slope_weight(job.shape.nperseg) * total(moment);
    __syncthreads();
    sum = total(sum);
    const double2 mean = { sum.x / n, sum.y / n + (tile.folded ? slope.y : 0) };
#pragma unroll 1
    for (int r = 0; r < count; r++) {
        const double2 line = mean + (start + r * step) * slope;
        own[r * pitch] = { real_of<V>(own[r * pitch].x - line.x), real_of<V>(own[r * pitch].y - line.y) };
    }
}

/* subtract_line() for a column in registers. The column waits in its place in the tile, `top`, since unrolled loops in
 * double would take more registers than the rest of the kernel. */
template <class V>
__device__ __forceinline__ void remove_line(const stft_job &job, const stft_tile &tile, const tile_column &own, V *z,
                                            V *top, double2 *sums)
{
    const int rows = own.window < tile.windows() ? tile.fft.rows.value : 0, pitch = tile.fft.pitch;
    each_row(tile, [&](int r, int) {
        if (r < rows)
            top[r * pitch] = z[r];
    });
    subtract_line(job, tile, top, pitch, rows, own.index, tile.fft.columns.value,
                  [&](double2 sum) { return window_sum(tile, own, sum, sums); });
#pragma unroll
    for (int r = 0; r < MIXED_MAX_RADIX; r++)
        z[r] = r < rows ? top[r * pitch] : V();
}

/* The weights are zero where there is padding. */
template <int R, class V>
__device__ __forceinline__ void weigh_column(const stft_job &job, const stft_tile &tile, int index, V *z)
{
    if (tile.folded) {
        const V *weights = static_cast<const V *>(job.window) + index;
#pragma unroll
        for (int r = 0; r < R; r++, weights += tile.fft.columns.value) {
            const V w = __ldg(weights);
            z[r] = { z[r].x * w.x, z[r].y * w.y };
        }
    } else {
        const real_of<V> *weights = static_cast<const real_of<V> *>(job.window) + index;
#pragma unroll
        for (int r = 0; r < R; r++, weights += tile.fft.columns.value)
            z[r] = __ldg(weights) * z[r];
    }
}

/* `sums` is as for window_sum(). */
template <bool PAIRED, class V>
__device__ __forceinline__ void fill_tile(const stft_job &job, const stft_tile &tile, int round, V *shared,
                                          double2 *sums)
{
    using Real = real_of<V>;
    const tile_column own = column_of<PAIRED>(job, tile, round);
    V *top = shared + (own.window * tile.pitch + own.index);
    V z[MIXED_MAX_RADIX], mean = {};
    const V sum = load_column(job, tile, own, z);
    if (job.detrend == 1)
        mean = 1 / Real(int(job.shape.nperseg)) * window_sum(tile, own, sum, reinterpret_cast<V *>(sums));
    else if (job.detrend)
        remove_line(job, tile, own, z, top, sums);
    if (own.window >= tile.windows())
        return;
    with_radix(tile.fft.rows.value, [&](auto radix) {
        constexpr int R = decltype(radix)::value;
        if (job.detrend == 1) {
#pragma unroll
            for (int r = 0; r < R; r++)
                z[r] = z[r] - mean;
        }
        weigh_column<R>(job, tile, own.index, z);
        mixed_first_pass<R>(tile.fft, z, top);
    });
}

#endif
