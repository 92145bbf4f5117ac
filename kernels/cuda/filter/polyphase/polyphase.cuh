/* Declarations that the resampling kernels share. */
#ifndef KERNELS_CUDA_FILTER_POLYPHASE_POLYPHASE_CUH
#define KERNELS_CUDA_FILTER_POLYPHASE_POLYPHASE_CUH

#include "kernels/cuda/lanes.cuh"
#include "kernels/filter/polyphase.h"

/* The bytes of one part of a sample. */
__host__ __device__ inline int polyphase_part_size(gsig_dtype dtype)
{
    return dtype_is_double(dtype) ? 8 : dtype == GSIG_INT16 ? 2 : 4;
}

/* The `reach` weights of an output at some phase, oldest frame first. */
template <class T>
struct weight_row {
    const T *row;
    int64_t pitch; /* from one power of the cubics to the next; 0 if the job has no cells */
    T within;      /* the place in the cell */

    __device__ weight_row(const polyphase_job &job, int64_t phase) : pitch(job.cells ? job.taps : 0), within(0)
    {
        if (job.cells) {
            const int64_t cell = phase * job.cells / job.up;
            within = T(phase * job.cells - cell * job.up) / T(job.up);
            phase = cell * POLYPHASE_CUBIC;
        }
        row = static_cast<const T *>(job.weights) + phase * job.taps + polyphase_padding(&job);
    }

    __device__ T operator[](int k) const
    {
        return pitch ? ((row[3 * pitch + k] * within + row[2 * pitch + k]) * within + row[pitch + k]) * within + row[k]
                     : row[k];
    }
};

/* The frame of the job's input that stands for any frame. */
__device__ inline int64_t polyphase_source(const polyphase_job &job, int64_t frame)
{
    int64_t pivot;
    return pad_source(&job.in, job.pad, frame, &pivot);
}

/*
 * The fast kernels weigh some frames beside an output's taps by zero, which carries a NaN further than the filter does.
 * Once output n is stored, they call this, which recomputes the output if it is NaN.
 */
template <class T>
__device__ inline void polyphase_mend(const polyphase_job &job, int lane, int64_t n)
{
    T *out = lane_at<T>(job.out, lane, n), sum = 0;
    if (!isnan(*out))
        return;
    const int64_t position = job.phase + n * job.down, oldest = job.base + position / job.up - (job.reach - 1);
    const weight_row<T> row(job, position % job.up);
#pragma unroll 1
    for (int k = 0; k < job.reach && !isnan(sum); k++)
        sum = fma(row[k], stream_read<T>(job.in, lane, polyphase_source(job, oldest + k)), sum);
    *out = sum;
}

/* The multiply-adds of a job. */
inline double polyphase_work(const polyphase_job *job)
{
    return double(job->count) * signal_lanes(&job->out) * double(job->reach);
}

/* As in polyphase_kernels. */
size_t polyphase_band_plan(polyphase_job *job, double largest);
int polyphase_band_fill(const polyphase_job *job, kernel_queue *queue);

/* Whether the job has a band, and is large enough for the banded product to be the fastest. */
bool polyphase_band_takes(const polyphase_job *job, const kernel_queue *queue);
int polyphase_band_run(const polyphase_job *job, kernel_queue *queue);

/* Whether the kernel that keeps its weights in registers can do the job, and would be the fastest. */
bool polyphase_short_takes(const polyphase_job *job, const kernel_queue *queue);
int polyphase_short(const polyphase_job *job, kernel_queue *queue);

/* For a job that has cells. */
int polyphase_cubic(const polyphase_job *job, kernel_queue *queue);

#endif
