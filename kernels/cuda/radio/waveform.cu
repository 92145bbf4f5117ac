/*
 * Waveform generators. A thread loads its few times, a block's width apart, before it uses any, so that the loads are
 * in flight together.
 */
#include "kernels/cuda/launch.cuh"
#include "kernels/radio/waveform.h"

namespace
{

constexpr int PER_THREAD = 4, PER_BLOCK = PER_THREAD * EACH_THREADS;

template <class T, wave_kind KIND>
__global__ void wave_kernel(const __grid_constant__ wave_job job)
{
    constexpr int PARTS = KIND == WAVE_GAUSSIAN ? WAVE_PARTS : KIND < WAVE_GAUSSIAN ? 2 : 1;
    const int64_t first = int64_t(blockIdx.x) * PER_BLOCK + threadIdx.x;
    T times[PER_THREAD];
#pragma unroll
    for (int k = 0; k < PER_THREAD; k++)
        times[k] =
            first + k * EACH_THREADS < job.count ? static_cast<const T *>(job.times)[first + k * EACH_THREADS] : 0;
    T parts[PER_THREAD][WAVE_PARTS] = {};
#pragma unroll
    for (int k = 0; k < PER_THREAD; k++)
        wave_at(&job, KIND, min(first + k * EACH_THREADS, job.count - 1), times[k], parts[k]);
#pragma unroll
    for (int k = 0; k < PER_THREAD; k++) {
        const int64_t i = first + k * EACH_THREADS;
#pragma unroll
        for (int part = 0; part < PARTS; part++)
            if (job.parts[part] && i < job.count)
                static_cast<T *>(job.parts[part])[i * job.stride] = parts[k][part];
    }
}

template <class T>
constexpr void (*wave_kernels[])(wave_job) = {
    wave_kernel<T, WAVE_CUBIC>,    wave_kernel<T, WAVE_EXPONENTIAL>, wave_kernel<T, WAVE_LOGARITHMIC>,
    wave_kernel<T, WAVE_GAUSSIAN>, wave_kernel<T, WAVE_SAWTOOTH>,    wave_kernel<T, WAVE_SQUARE>,
};

int draw(const wave_job *job, kernel_queue *queue)
{
    const auto kernel = job->is_double ? wave_kernels<double>[job->kind] : wave_kernels<float>[job->kind];
    return launch(kernel, blocks_for(job->count, PER_BLOCK), EACH_THREADS, 0, queue, *job);
}

} // namespace

const waveform_kernels waveform_kernels_cuda = { draw };
