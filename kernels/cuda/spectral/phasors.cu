/* A warp sums one part at one frequency. The sine and cosine, in double, are nearly all of the work. */
#include "kernels/cuda/launch.cuh"
#include "kernels/spectral/phasors.h"

namespace
{

template <int SUMS>
__global__ void sum_kernel(const phasor_job job)
{
    const int64_t items = job.n_frequencies * job.parts;
    FOR_EACH (thread, items * WARP) {
        const int64_t item = thread / WARP, first = item % job.parts * job.span, end = min(first + job.span, job.count);
        const double frequency = job.frequencies[item / job.parts];
        double sums[PHASOR_SUMS] = {};
#pragma unroll 2
        for (int64_t i = first + thread % WARP; i < end; i += WARP) {
            double c, s;
            sincospi(job.times[i] * frequency, &s, &c);
            phasor_add(&job, SUMS == PHASOR_SUMS, i, c, s, sums);
        }
#pragma unroll
        for (int k = 0; k < SUMS; k++) {
            const double total = warp_sum(sums[k]);
            if (thread % WARP == 0)
                job.sums[k * items + item] = total;
        }
    }
}

__global__ void fit_kernel(const sinusoid_job job)
{
    FOR_EACH (f, job.n_frequencies)
        sinusoid_fit(&job, f);
}

int sum(const phasor_job *job, kernel_queue *queue)
{
    return launch_each(job->weights ? sum_kernel<PHASOR_SUMS> : sum_kernel<2>, job->n_frequencies * job->parts * WARP,
                       queue, *job);
}

int fit(const sinusoid_job *job, kernel_queue *queue)
{
    return launch_each(fit_kernel, job->n_frequencies, queue, *job);
}

} // namespace

const phasor_kernels phasor_kernels_cuda = { sum, fit };
