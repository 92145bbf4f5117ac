/* The first step of stft_mixed.cu for a window that has more columns than a block has threads, such as one of 3 x 7^4
 * points. The whole block loads, detrends and weighs the window in shared memory, and the plan has no first pass. Each
 * thread keeps to the same points throughout, so only the sums need a barrier. */
#ifndef KERNELS_CUDA_SPECTRAL_STFT_STAGE_CUH
#define KERNELS_CUDA_SPECTRAL_STFT_STAGE_CUH

#include "kernels/cuda/spectral/stft_load.cuh"

/* Loads the thread's points, less the pivot. Padding is loaded as 0. */
template <class Part, class V>
__device__ __forceinline__ void stage_points(const stft_job &job, const stft_tile &tile, const tile_column &whole,
                                             V *points)
{
    const pivot<Part> level(job, tile, whole);
    const Part *start = static_cast<const Part *>(job.in.data) + whole.at;
#pragma unroll 4
    for (int n = threadIdx.x; n < tile.fft.points; n += blockDim.x) {
        const Part *first = start + n * tile.point_step;
        points[n] = { difference<real_of<V>>(n < whole.firsts ? __ldg(first) : level.x, level.x),
                      difference<real_of<V>>(n < whole.seconds ? __ldg(first + tile.second_part) : level.y, level.y) };
    }
}

/* The sum over the block, as window_sum() gives it. `sums` has a place for each warp. */
template <class V>
__device__ __forceinline__ V staged_sum(const stft_tile &tile, V sum, V *sums)
{
    const int lane = threadIdx.x % WARP;
    sum = { warp_sum(sum.x), warp_sum(sum.y) };
    __syncthreads();
    if (!lane)
        sums[threadIdx.x / WARP] = sum;
    __syncthreads();
    sum = lane < blockDim.x / WARP ? sums[lane] : V();
    sum = { warp_sum(sum.x), warp_sum(sum.y) };
    return tile.folded ? V{ sum.x + sum.y, sum.x + sum.y } : sum;
}

template <class V>
__device__ __forceinline__ V staged_mean(const stft_job &job, const stft_tile &tile, const V *points, V *sums)
{
    V sum = {};
    for (int n = threadIdx.x; n < tile.fft.points; n += blockDim.x)
        sum = sum + points[n];
    return 1 / real_of<V>(int(job.shape.nperseg)) * staged_sum(tile, sum, sums);
}

template <class V>
__device__ __forceinline__ void stage_window(const stft_job &job, const stft_tile &tile, const tile_column &whole,
                                             V *points, double2 *sums)
{
    using Real = real_of<V>;
    if (std::is_same_v<Real, double> || !dtype_is_integer(job.shape.dtype))
        stage_points<Real>(job, tile, whole, points);
    else if (job.shape.dtype == GSIG_INT16)
        stage_points<int16_t>(job, tile, whole, points);
    else
        stage_points<int32_t>(job, tile, whole, points);

    const V mean = job.detrend == 1 ? staged_mean(job, tile, points, reinterpret_cast<V *>(sums)) : V();
    if (job.detrend > 1) {
        const int count = int(tile.fft.points - threadIdx.x + blockDim.x - 1) / int(blockDim.x);
        subtract_line(job, tile, points + threadIdx.x, blockDim.x, count, threadIdx.x, blockDim.x,
                      [&](double2 sum) { return staged_sum(tile, sum, sums); });
    }
    const Real *weights = static_cast<const Real *>(job.window);
#pragma unroll 4
    for (int n = threadIdx.x; n < tile.fft.points; n += blockDim.x) {
        const V z = points[n] - mean;
        points[n] = { z.x * __ldg(weights + (n << tile.folded)),
                      z.y * __ldg(weights + (n << tile.folded) + tile.folded) };
    }
}

template <class V>
__device__ __forceinline__ void stage_tile(const stft_job &job, const stft_tile &tile, int round, V *shared,
                                           double2 *sums)
{
#pragma unroll 1
    for (int window = 0; window < tile.windows(); window++)
        stage_window(job, tile, column_at<true>(job, tile, round, 0, window, 0), shared + window * tile.pitch, sums);
}

#endif
