/* A blur of small radius is one kernel. A thread filters RUN rows of its column from memory, and then, by way of
 * shared memory, RUN pixels of a row. Per sample: two multiply-adds for each tap, and about 25 instructions beside.
 *
 * Any other filter is two kernels, with a plane of floats between them. */
#include "kernels/cuda/image/planes.cuh"
#include "kernels/image/separable.h"

namespace
{

constexpr int RUN = 16, THREADS = RUN * RUN;
constexpr int PITCH = THREADS + 1;
constexpr int MAX_RADIUS = 16;

/* On an H100, 5 resident blocks are a tenth faster than 4, and 6 spill registers. */
constexpr int RESIDENT_BLOCKS = std::min(5, RESIDENT_THREADS / THREADS);

/* The radius is rounded up to 4, 8 or 16, with weights of zero. */
__host__ __device__ int reach_of(const separable_plane &p)
{
    const int radius = (p.across.taps > p.down.taps ? p.across.taps : p.down.taps) / 2;
    return radius <= 4 ? 4 : radius <= 8 ? 8 : radius <= MAX_RADIUS ? MAX_RADIUS : radius;
}

/* read(i) is the input that is REACH before output i. */
template <int REACH, class Read>
__device__ __forceinline__ void filter_run(float (&sums)[RUN], const axis_filter &f, Read read)
{
    const int radius = f.taps / 2;
    float weights[REACH + 1];
#pragma unroll
    for (int k = 0; k <= REACH; k++)
        weights[k] = k <= radius ? f.weights[radius + k] : 0;
#pragma unroll
    for (int i = 0; i < RUN + 2 * REACH; i++) {
        const float value = read(i);
#pragma unroll
        for (int o = 0; o < RUN; o++) {
            const int distance = i > o + REACH ? i - o - REACH : o + REACH - i;
            if (distance <= REACH)
                sums[o] = i == o ? weights[distance] * value : fma(weights[distance], value, sums[o]);
        }
    }
}

/* Neighbouring threads take neighbouring rows, which the pitch puts in different banks. */
template <int REACH, int CHANNELS>
__device__ __forceinline__ void filter_rows(float *tile, const axis_filter &f, int columns)
{
    const int run = threadIdx.x / RUN, first = run / CHANNELS * RUN * CHANNELS + run % CHANNELS;
    float *own = tile + threadIdx.x % RUN * PITCH + first, sums[RUN];
    if (first < columns)
        filter_run<REACH>(sums, f, [&](int i) { return own[i * CHANNELS]; });
    __syncthreads();
#pragma unroll
    for (int i = 0; i < RUN && first < columns; i++)
        own[i * CHANNELS] = sums[i];
}

/*
 * Four neighbouring threads hold a pixel's channels. The threads of a warp that have not returned must all call this.
 */
__device__ __forceinline__ float alpha_of_pixel(float own)
{
    return warp_read<4>(own, IMAGE_ALPHA);
}

/*
 * A sample as it is filtered: with WEIGHTED, its pixel's weight if it is alpha, and otherwise multiplied by that
 * weight.
 */
template <bool WEIGHTED>
__device__ __forceinline__ float weighed(int level)
{
    if (!WEIGHTED)
        return float(level);
    const float weight = alpha_weight(alpha_of_pixel(float(level)));
    return threadIdx.x % 4 == IMAGE_ALPHA ? weight : weight * float(level);
}

template <bool WEIGHTED>
__device__ __forceinline__ float unweighed(float sum)
{
    if (!WEIGHTED)
        return sum;
    const float weight = alpha_of_pixel(sum);
    return threadIdx.x % 4 == IMAGE_ALPHA ? sum : __fdividef(sum, weight);
}

template <int REACH, bool WEIGHTED, class Sample>
__device__ __forceinline__ void blur_tile(float *tile, const separable_plane &p, const strip<Sample> &s, int columns)
{
    float sums[RUN];
    const int source = s.beside(-REACH), top = s.begin - REACH;
    if (top >= 0 && top + RUN + 2 * REACH <= s.in.plane.height)
        filter_run<REACH>(sums, p.down, [&](int i) { return weighed<WEIGHTED>(s.in.inside(source, top + i)); });
    else
        filter_run<REACH>(sums, p.down, [&](int i) { return weighed<WEIGHTED>(s.in(source, top + i)); });
#pragma unroll
    for (int i = 0; i < RUN; i++)
        tile[i * PITCH + threadIdx.x] = sums[i];
    __syncthreads();

    if (WEIGHTED)
        return filter_rows<REACH, 4>(tile, p.across, columns);
    switch (s.in.plane.channels) {
    case 1:
        return filter_rows<REACH, 1>(tile, p.across, columns);
    case 2:
        return filter_rows<REACH, 2>(tile, p.across, columns);
    }
    if constexpr (sizeof(Sample) == 1) /* no 16-bit format has more channels */
        s.in.plane.channels == 3 ? filter_rows<REACH, 3>(tile, p.across, columns)
                                 : filter_rows<REACH, 4>(tile, p.across, columns);
}

__device__ inline float sharpened(const separable_job &job, int level, float filtered)
{
    return fma(job.amount, float(level) - filtered, float(level));
}

template <class Sample, bool WEIGHTED = false>
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    blur_kernel(const __grid_constant__ separable_job job, const __grid_constant__ tile_grid grid)
{
    __shared__ float tile[RUN * PITCH];
    const strip<Sample> s(job.pass, grid);
    const separable_plane &p = job.planes[s.plane];
    const int reach = reach_of(p);
    const int columns = grid.planes[s.plane].columns;
    if (reach == 4)
        blur_tile<4, WEIGHTED>(tile, p, s, columns);
    else if (reach == 8)
        blur_tile<8, WEIGHTED>(tile, p, s, columns);
    else
        blur_tile<MAX_RADIUS, WEIGHTED>(tile, p, s, columns);

    __syncthreads();
    if (int(threadIdx.x) >= columns)
        return;

    float values[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++)
        values[i] = unweighed<WEIGHTED>(tile[i * PITCH + threadIdx.x]);
    if (job.sharpens)
        s.template for_rows<RUN>(
            [&](int i) { values[i] = sharpened(job, s.in.inside(s.column, s.begin + i), values[i]); });
    s.template for_rows<RUN>([&](int i) { s.out.put(s.column, s.begin + i, values[i]); });
}

/* The job's pass has the shape of the float plane in place of the output's. */
template <class Sample, bool WEIGHTED = false>
__global__ void down_kernel(const __grid_constant__ separable_job job, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(job.pass, grid);
    const separable_plane &p = job.planes[s.plane];
    for (int y = s.begin; y < s.end; y++) {
        const float *weights = axis_weights(&p.down, y);
        const int top = axis_first(&p.down, y);
        float sum = 0;
#pragma unroll 4
        for (int k = 0; k < p.down.taps; k++) {
            const float weight =
                weights[k] * (WEIGHTED ? alpha_weight(float(s.in(s.column | IMAGE_ALPHA, top + k))) : 1);
            sum = fma(weight, WEIGHTED && s.channel == IMAGE_ALPHA ? 1 : float(s.in(s.column, top + k)), sum);
        }
        p.between[int64_t(y) * plane_samples(&s.in.plane) + s.column] = sum;
    }
}

template <class Sample, bool WEIGHTED = false>
__global__ void across_kernel(const __grid_constant__ separable_job job, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(job.pass, grid);
    const separable_plane &p = job.planes[s.plane];
    if (s.begin >= s.end)
        return;
    const float *weights = axis_weights(&p.across, s.x);
    const float *rows = p.between + int64_t(s.begin) * plane_samples(&s.in.plane);
    const int left = axis_first(&p.across, s.x);
    float sums[TILE_ROWS] = {};
    for (int k = 0; k < p.across.taps; k++) {
        const int column = s.in.column(left + k, s.channel);
#pragma unroll
        for (int i = 0; i < TILE_ROWS; i++)
            sums[i] = fma(weights[k], rows[min(i, s.end - s.begin - 1) * plane_samples(&s.in.plane) + column], sums[i]);
    }
#pragma unroll
    for (float &sum : sums)
        sum = unweighed<WEIGHTED>(sum);
#pragma unroll
    for (int i = 0, y = s.begin; i < TILE_ROWS; i++, y++)
        if (y < s.end)
            s.out.put(s.column, y, job.sharpens ? sharpened(job, s.in(s.column, y), sums[i]) : sums[i]);
}

bool fits_tiles(const separable_job *job)
{
    return std::all_of(job->planes, job->planes + job->pass.count,
                       [](const separable_plane &p) { return !p.across.first && reach_of(p) <= MAX_RADIUS; });
}

int64_t room(const separable_job *job, int plane, const kernel_queue *)
{
    const plane_pass &p = job->pass.planes[plane];
    return fits_tiles(job) ? 0 : int64_t(plane_samples(&p.in)) * p.out.height;
}

int run(const separable_job *job, kernel_queue *queue)
{
    if (fits_tiles(job)) {
        const tile_grid grid(job->pass, RUN, [&](int plane) {
            const int channels = job->pass.planes[plane].in.channels;
            return (THREADS / channels - 2 * reach_of(job->planes[plane])) / RUN * RUN * channels;
        });
        const auto bytes = job->weighted ? blur_kernel<uint8_t, true> : blur_kernel<uint8_t>;
        return launch(job->pass.depth.bytes == 1 ? bytes : blur_kernel<uint16_t>, grid.blocks, THREADS, 0, queue, *job,
                      grid);
    }
    separable_job down = *job;
    for (plane_pass &p : down.pass.planes)
        p.out.width = p.in.width;
    const auto first = job->weighted ? down_kernel<uint8_t, true> : down_kernel<uint8_t>;
    const auto second = job->weighted ? across_kernel<uint8_t, true> : across_kernel<uint8_t>;
    const int error = launch_tiles(first, down_kernel<uint16_t>, down, queue);
    return error ? error : launch_tiles(second, across_kernel<uint16_t>, *job, queue);
}

} // namespace

const separable_kernels separable_kernels_cuda = { room, run };
