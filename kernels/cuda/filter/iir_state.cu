/* IIR state kernels: carrying states across segments, saving the final state, and the steady state. */
#include "kernels/cuda/filter/iir.cuh"

namespace
{

constexpr int CARRY_WARPS = 16;
static_assert(IIR_MAX_STATES <= WARP, "a warp holds a whole state");

using matrix = double[IIR_MAX_STATES][IIR_MAX_STATES + 1];

/* The block's threads make a = a b together; the two may be the same. */
__device__ void multiply(matrix &a, const matrix &b, int n)
{
    constexpr int EACH = IIR_MAX_STATES / CARRY_WARPS;
    const int row = threadIdx.x / WARP, column = threadIdx.x % WARP;
    double sums[EACH] = {};
    for (int i = 0; i < EACH; i++)
        for (int k = 0; k < n && column < n && row + i * CARRY_WARPS < n; k++)
            sums[i] += a[row + i * CARRY_WARPS][k] * b[k][column];
    __syncthreads();
    for (int i = 0; i < EACH; i++)
        a[row + i * CARRY_WARPS][column] = sums[i];
    __syncthreads();
}

/* result = base^exponent, for an exponent of at least 1. */
__device__ void raise(matrix &result, const matrix &base, int n, int64_t exponent)
{
    for (int row = threadIdx.x / WARP; row < n; row += CARRY_WARPS)
        result[row][threadIdx.x % WARP] = base[row][threadIdx.x % WARP];
    __syncthreads();
    for (int bit = 62 - __clzll(exponent); bit >= 0; bit--) {
        multiply(result, result, n);
        if (exponent >> bit & 1)
            multiply(result, base, n);
    }
}

/* m s + add, where each thread of the warp holds one element. */
__device__ double advance(const matrix &m, int n, double s, double add)
{
    const int row = min(int(threadIdx.x % WARP), n - 1);
    for (int k = 0; k < n; k++)
        add += m[row][k] * warp_read(s, k);
    return add;
}

/*
 * One block for each lane. Each warp sums a stretch of segments from rest, crosses the stretches before its own, and
 * goes over its own stretch again.
 */
__global__ void __launch_bounds__(CARRY_WARPS *WARP) carry_kernel(const __grid_constant__ iir_job job, iir_split split)
{
    __shared__ matrix over_segment, over_stretch;
    __shared__ double totals[CARRY_WARPS][WARP];
    const int n = 2 * job.sections, warp = threadIdx.x / WARP, element = threadIdx.x % WARP;
    const int count = split.segments - 1, stretch = (count + CARRY_WARPS - 1) / CARRY_WARPS;
    for (int row = warp; row < n; row += CARRY_WARPS)
        over_stretch[row][element] = element < n ? job.leap[row * n + element] : 0;
    raise(over_segment, over_stretch, n, split.span / IIR_RUN);
    raise(over_stretch, over_segment, n, stretch);

    double *ends = iir_end(&job, &split, blockIdx.x, 0) + element;
    const int first = warp * stretch, last = min(first + stretch, count);
    double s = 0;
    for (int i = first; i < last; i++)
        s = advance(over_segment, n, s, element < n ? ends[i * n] : 0);
    totals[warp][element] = s;
    __syncthreads();

    s = 0;
    for (int w = 0; w < warp && first < last; w++)
        s = advance(over_stretch, n, s, totals[w][element]);
    for (int i = first; i < last; i++) {
        s = advance(over_segment, n, s, element < n ? ends[i * n] : 0);
        if (element < n)
            ends[i * n] = s;
    }
}

/* The kernel of iir_finish(), with one block for each lane. */
__global__ void __launch_bounds__(1024) finish_kernel(const __grid_constant__ iir_job job, iir_split split)
{
    __shared__ int spoilt; /* the first segment to end on NaN or infinity, or else the last */
    const int n = 2 * job.sections, lane = blockIdx.x;
    const double *ends = iir_end(&job, &split, lane, 0);
    if (!threadIdx.x)
        spoilt = split.segments - 1;
    __syncthreads();
    for (int segment = threadIdx.x; segment < split.segments; segment += blockDim.x)
        if (!isfinite(ends[segment * n + n - 2]) || !isfinite(ends[segment * n + n - 1]))
            atomicMin(&spoilt, segment);
    __syncthreads();

    if (threadIdx.x < n) {
        const bool lost = !isfinite(ends[spoilt * n + threadIdx.x]);
        job.state[lane * job.state_pitch + threadIdx.x] = lost ? NAN : ends[(split.segments - 1) * n + threadIdx.x];
    }
    for (int64_t frame = spoilt * split.hop + split.span + threadIdx.x; frame < job.frames; frame += blockDim.x) {
        if (dtype_is_double(job.out.dtype))
            *lane_at<double>(job.out, lane, frame) = NAN;
        else
            *lane_at<float>(job.out, lane, frame) = NAN;
    }
}

__global__ void steady_kernel(const __grid_constant__ iir_steady_job job)
{
    const kernel_stream in = { job.in, job.in, 0, 1 };
    FOR_EACH (i, signal_lanes(&job.in) * job.states)
        job.state[i] = job.unit[i % job.states] * stream_read<double>(in, int(i / job.states), 0);
}

} // namespace

int iir_carry(const iir_job *job, const iir_split &split, kernel_queue *queue)
{
    return launch(carry_kernel, signal_lanes(&job->in), CARRY_WARPS * WARP, 0, queue, *job, split);
}

int iir_finish(const iir_job *job, const iir_split &split, kernel_queue *queue)
{
    const int threads = int(std::clamp<int64_t>(iir_round_up(split.segments, WARP), 256, 1024));
    return launch(finish_kernel, signal_lanes(&job->in), threads, 0, queue, *job, split);
}

int iir_steady(const iir_steady_job *job, kernel_queue *queue)
{
    return launch_each(steady_kernel, signal_lanes(&job->in) * job->states, queue, *job);
}
