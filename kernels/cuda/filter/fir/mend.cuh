/* One NaN or infinity would spoil a whole transform. So overlap-save drops such a sample, which is to say reads it as
 * zero, and then adds its terms to just the outputs whose taps cover it. */
#ifndef KERNELS_CUDA_FILTER_FIR_MEND_CUH
#define KERNELS_CUDA_FILTER_FIR_MEND_CUH

#include "kernels/cuda/filter/fir.cuh"

/* True for NaN, infinities, and values so large that a transform's sums could overflow. */
template <class Real>
__device__ inline bool is_dropped(Real sample)
{
    return !(fabs(sample) < Real(sizeof(Real) == 4 ? 0x1p96 : 0x1p960));
}

/* Adds the terms of the dropped samples in lane `from` of the input to outputs `begin` to `end` of lane `to`. */
template <class Real, class Job>
__device__ void mend_lane(const Job &job, const kernel_signal &taps, int from, int to, int64_t begin, int64_t end)
{
    const int parts = dtype_parts(job.out.dtype), in_parts = dtype_parts(job.in.now.dtype), own = threadIdx.x % WARP;
    int64_t settled = begin; /* earlier outputs are NaN, or out of reach of the samples to come */
    for (int64_t at = begin - (job.n_taps + WARP - 2) / WARP * WARP; max(at, settled) < end; at += WARP) {
        const Real sample = stream_read<Real>(job.in, from, job.first + at + own);
        const unsigned dropped = warp_ballot(is_dropped(sample));
        settled = max(settled, at);
        for (int64_t first = settled; dropped && first < min(end, at + WARP - 1 + job.n_taps); first += WARP) {
            Real *out = lane_at<Real>(job.out, to, first + own), sum = first + own < end ? *out : NAN;
            for (unsigned left = dropped; left;) {
                const int latest = WARP - 1 - __clz(int(left));
                const int64_t k = first + own - (at + latest);
                if (!warp_any(k < job.n_taps && !isnan(sum)))
                    break;
                const Real value = warp_read(sample, latest);
                if (k >= 0 && k < job.n_taps)
                    sum += Real(fir_weight(&taps, to / parts, k, from % in_parts, to % parts)) * value;
                left ^= 1U << latest;
            }
            if (first + own < end)
                *out = sum;
            if (first == settled && !warp_any(!isnan(sum)))
                settled += WARP;
        }
    }
}

/* Adds the terms of a channel's dropped samples to its outputs from `begin` to `end`. A warp calls it together.
 * `Job` is a fir_job or an overlap_job. */
template <class Real, class Job>
__device__ __noinline__ void mend(const Job &job, const kernel_signal &taps, int channel, int64_t begin, int64_t end)
{
    const int parts = dtype_parts(job.out.dtype), in_parts = dtype_parts(job.in.now.dtype);
#pragma unroll 1
    for (int i = 0; i < in_parts * parts; i++)
        if (fir_joins(&taps, i / parts, i % parts))
            mend_lane<Real>(job, taps, channel * in_parts + i / parts, channel * parts + i % parts, begin, end);
}

/* mend() by a whole block, whose stores to those outputs must be behind a barrier. */
template <class Real, class Job>
__device__ void mend_in_block(const Job &job, const kernel_signal &taps, int channel, int64_t begin, int64_t end)
{
    const int share = (int(max(end - begin, int64_t(0))) + blockDim.x - 1) / blockDim.x * WARP;
    begin += threadIdx.x / WARP * share;
    if (begin < end)
        mend<Real>(job, taps, channel, begin, min(begin + share, end));
}

#endif
