/* Chooses the kernels for a spectrum, and adds spectra up for Welch's mean and for cross spectra. */
#include "kernels/cuda/fourier/windows.cuh"
#include "kernels/cuda/spectral/stft.cuh"

namespace
{

stft_needs needs(const stft_shape *shape, const kernel_queue *queue)
{
    if (stft_fused_takes(shape))
        return { 0, 0, 0.5, true, stft_fused_breadth(shape) * queue->processors };
    return stft_mixed_takes(shape, queue) ? stft_mixed_needs(shape, queue) : stft_tiled_needs(shape, queue);
}

int run(const stft_job *job, kernel_queue *queue)
{
    if (stft_fused_takes(&job->shape))
        return stft_fused(job, queue);
    return stft_mixed_takes(&job->shape, queue) ? stft_mixed(job, queue) : stft_tiled(job, queue);
}

__global__ void accumulate_kernel(const stft_mean_job job)
{
    FOR_EACH (at, job.depth * job.width)
        stft_accumulate_one(&job, at);
}

int accumulate(const stft_mean_job *job, kernel_queue *queue)
{
    return launch_each(accumulate_kernel, job->depth * job->width, queue, *job);
}

__global__ void average_kernel(const stft_mean_job job)
{
    FOR_EACH (at, job.width)
        stft_average_one(&job, at);
}

int average(const stft_mean_job *job, kernel_queue *queue)
{
    return launch_each(average_kernel, job->width, queue, *job);
}

template <bool DOUBLES>
__global__ void cross_kernel(const __grid_constant__ stft_cross_job job)
{
    FOR_EACH (at, job.depth * job.width)
        stft_cross_one(&job, at, DOUBLES);
}

int cross(const stft_cross_job *job, kernel_queue *queue)
{
    return launch_each(job->doubles ? cross_kernel<true> : cross_kernel<false>, job->depth * job->width, queue, *job);
}

int prepare(const stft_job *job, kernel_queue *queue)
{
    return stft_mixed_takes(&job->shape, queue) ? stft_mixed_prepare(job, queue) : stft_tiled_prepare(job, queue);
}

bool takes(const stft_shape *shape, stft_values values, const kernel_queue *queue)
{
    stft_shape wanted = *shape;
    wanted.values = values;
    return stft_mixed_takes(&wanted, queue);
}

} // namespace

const stft_kernels stft_kernels_cuda = { needs, run, accumulate, average, stft_fit_range, cross, prepare, takes };
