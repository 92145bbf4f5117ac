/* Declarations that the resampling kernels share. */
#ifndef KERNELS_CUDA_FILTER_POLYPHASE_CUH
#define KERNELS_CUDA_FILTER_POLYPHASE_CUH

#include "kernels/cuda/lanes.cuh"
#include "kernels/filter/polyphase.h"

/*
 * The fast kernels weigh some frames beside an output's taps by zero, which carries a NaN further than the filter does.
 * The thread that stored output n calls this, which recomputes the output if it is NaN. The job has no cells.
 */
template <class T>
__device__ inline void polyphase_mend(const polyphase_job &job, int lane, int64_t n)
{
    T *out = lane_at<T>(job.out, lane, n), sum = 0;
    if (!isnan(*out))
        return;
    const int64_t position = job.phase + n * job.down, oldest = job.base + position / job.up - (job.taps - 1);
    const T *row = static_cast<const T *>(job.weights) + position % job.up * job.taps;
#pragma unroll 1
    for (int64_t k = polyphase_padding(&job); k < job.taps && !isnan(sum); k++)
        sum = fma(row[k], stream_read<T>(job.in, lane, oldest + k), sum);
    *out = sum;
}

/* Whether the kernel that keeps its weights in registers can do the job, and would be the fastest. */
bool polyphase_short_takes(const polyphase_job *job, const kernel_queue *queue);
int polyphase_short(const polyphase_job *job, kernel_queue *queue);

/* Whether the job has a short filter of cubics, which polyphase_cubic() can run. */
bool polyphase_cubic_takes(const polyphase_job *job);
int polyphase_cubic(const polyphase_job *job, kernel_queue *queue);

#endif
