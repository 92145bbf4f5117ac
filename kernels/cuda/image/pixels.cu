/* Per-pixel image kernels: copying, histogram equalisation, and converting planes to and from floats. */
#include "kernels/cuda/image/planes.cuh"
#include "kernels/image/pixels.h"

namespace
{

constexpr int RUN = 16; /* rows to a thread, where there is little to do for each */

template <class Sample>
__global__ void copy_kernel(const __grid_constant__ image_pass pass, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(pass, grid);
    Sample samples[RUN];
    s.template for_rows<RUN>([&](int i) { samples[i] = s.in.at(s.column, s.begin + i); });
    s.template for_rows<RUN>([&](int i) { s.out.at(s.column, s.begin + i) = samples[i]; });
}

int copy(const image_pass *pass, kernel_queue *queue)
{
    return launch_tiles(copy_kernel<uint8_t>, copy_kernel<uint16_t>, *pass, queue, RUN);
}

constexpr int SHARED_COUNTS = 1024, COUNTED_ROWS = 128;

template <class Sample>
__device__ int count_index(const strip<Sample> &s, int y)
{
    return s.channel * (s.in.peak + 1) + min(s.in.inside(s.column, y), s.in.peak);
}

template <class Sample>
__global__ void count_kernel(const __grid_constant__ equalize_job job, const __grid_constant__ tile_grid grid)
{
    __shared__ uint32_t near[SHARED_COUNTS];
    const strip<Sample> s(job.pass, grid);
    if (s.in.plane.channels * (s.in.peak + 1) > SHARED_COUNTS) {
        for (int y = s.begin; y < s.end; y++)
            atomicAdd(job.counts + count_index(s, y), 1);
        return;
    }
    for (int i = threadIdx.x; i < SHARED_COUNTS; i += TILE_COLUMNS)
        near[i] = 0;
    __syncthreads();
#pragma unroll 8
    for (int y = s.begin; y < s.end; y++)
        atomicAdd(near + count_index(s, y), !job.skips_invisible || s.in.inside(s.column | IMAGE_ALPHA, y));
    __syncthreads();
    for (int i = threadIdx.x; i < SHARED_COUNTS; i += TILE_COLUMNS)
        if (near[i])
            atomicAdd(job.counts + i, near[i]);
}

/* A block turns one channel's counts into its table. */
__global__ void __launch_bounds__(EACH_THREADS) tabulate_kernel(const __grid_constant__ equalize_job job)
{
    __shared__ uint32_t totals[EACH_THREADS];
    const int each = (job.pass.depth.peak + 1) / EACH_THREADS, first = threadIdx.x * each;
    uint32_t *counts = job.counts + blockIdx.x * EACH_THREADS * each + first, at_most = 0, all = 0;
    totals[threadIdx.x] = 0;
    for (int i = 0; i < each; i++)
        totals[threadIdx.x] += counts[i];
    __syncthreads();
    for (int i = 0; i < EACH_THREADS; i++) {
        at_most += i < threadIdx.x ? totals[i] : 0;
        all += totals[i];
    }
    for (int i = 0; i < each; i++) {
        at_most += counts[i];
        counts[i] = equalized(&job, blockIdx.x, first + i, at_most, all);
    }
}

template <class Sample>
__global__ void look_up_kernel(const __grid_constant__ equalize_job job, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(job.pass, grid);
    for (int y = s.begin; y < s.end; y++)
        s.out.put(s.column, y, int(job.counts[count_index(s, y)]));
}

int equalize(const equalize_job *job, kernel_queue *queue)
{
    const int channels = job->pass.planes[0].in.channels;
    const on_device current(queue);
    int error = cudaMemsetAsync(job->counts, 0, channels * (job->pass.depth.peak + 1) * sizeof(uint32_t),
                                static_cast<cudaStream_t>(queue->stream));
    error = error ? error : launch_tiles(count_kernel<uint8_t>, count_kernel<uint16_t>, *job, queue, COUNTED_ROWS);
    error = error ? error : launch(tabulate_kernel, channels, EACH_THREADS, 0, queue, *job);
    return error ? error : launch_tiles(look_up_kernel<uint8_t>, look_up_kernel<uint16_t>, *job, queue);
}

template <class Sample>
__device__ float &unfolded(const unfold_job &job, const strip<Sample> &s, int y)
{
    return job.values[(int64_t(s.channel) * job.rows + y) * job.pitch + s.x];
}

/* The job's pass has the shape of the float plane in place of the output's. */
template <class Sample>
__global__ void unfold_kernel(const __grid_constant__ unfold_job job, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(job.pass, grid);
    const int column = s.beside(-job.left);
    for (int y = s.begin; y < s.end; y++) {
        const auto *row = static_cast<const uint8_t *>(plane_row(&s.in.plane, y - job.top));
        unfolded(job, s, y) = job.coverage ? unfolded_weighted(&job, row + column - s.channel, s.channel)
                                           : float(s.in(column, y - job.top)) + job.offset;
    }
}

int unfold(const unfold_job *given, kernel_queue *queue)
{
    unfold_job job = *given;
    plane_pass &p = job.pass.planes[0];
    p.out.width = job.pitch;
    p.begin = 0;
    p.end = job.rows;
    return launch_tiles(unfold_kernel<uint8_t>, unfold_kernel<uint16_t>, job, queue);
}

template <class Sample>
__global__ void fold_kernel(const __grid_constant__ unfold_job job, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(job.pass, grid);
    for (int y = s.begin; y < s.end; y++)
        s.out.put(s.column, y,
                  s.channel == IMAGE_ALPHA ? float(s.in(s.column, y))
                  : job.coverage           ? folded_weighted(&job, s.in(s.column, y), s.channel, s.x, y)
                                           : unfolded(job, s, y) + job.offset);
}

int fold(const unfold_job *job, kernel_queue *queue)
{
    return launch_tiles(fold_kernel<uint8_t>, fold_kernel<uint16_t>, *job, queue);
}

} // namespace

const pixels_kernels pixels_kernels_cuda = { copy, colour_cuda, equalize, unfold, fold };
