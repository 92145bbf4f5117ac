/* Resampling by any ratio through a short filter whose weights are cubics. A thread makes whole outputs. The
 * coefficients are in shared memory, with a bank for each cell, so that threads at any phases read them at once. */
#include "kernels/cuda/filter/polyphase/polyphase.cuh"

namespace
{

constexpr int TAPS = POLYPHASE_SHORT_TAPS, MAX_CELLS = WARP;
constexpr int THREADS = 256, RUN = 8; /* outputs to a thread */

/* `cubics` is the cell's first coefficient, and `within` the place in the cell. */
template <int UNROLL, class T, class Sample>
__device__ __forceinline__ T interpolate(const T *cubics, T within, Sample sample)
{
    T sums[POLYPHASE_CUBIC] = {};
#pragma unroll UNROLL
    for (int k = 0; k < TAPS; k++) {
        const T x = sample(k);
#pragma unroll
        for (int power = 0; power < POLYPHASE_CUBIC; power++)
            sums[power] = fma(cubics[(power * TAPS + k) * MAX_CELLS], x, sums[power]);
    }
    return fma(fma(fma(sums[3], within, sums[2]), within, sums[1]), within, sums[0]);
}

/* A block takes a group of 2^abreast_log2 adjacent lanes; there are `groups` groups. */
template <class T>
__global__ void __launch_bounds__(THREADS)
    cubic_kernel(const __grid_constant__ polyphase_job job, int abreast_log2, int groups, T cells_per_phase)
{
    __shared__ T cubics[POLYPHASE_CUBIC * TAPS][MAX_CELLS];
    for (int row = threadIdx.x / WARP, cell = threadIdx.x % WARP; row < POLYPHASE_CUBIC * TAPS && cell < job.cells;
         row += THREADS / WARP)
        cubics[row][cell] = __ldg(static_cast<const T *>(job.weights) + cell * POLYPHASE_CUBIC * TAPS + row);
    __syncthreads();

    const int lane = (blockIdx.x % groups << abreast_log2) + (threadIdx.x & ((1 << abreast_log2) - 1));
    if (lane >= signal_lanes(&job.out))
        return;
    const lane_reader<T, T> in(job.in, lane);
    const int step = THREADS >> abreast_log2;
    const unsigned up = unsigned(job.up), phase_step = unsigned(step * job.down % job.up);
    const int64_t frame_step = step * job.down / job.up, stride = lane_stride(&job.in.now);

    int64_t n = int64_t(blockIdx.x / groups) * step * RUN + (threadIdx.x >> abreast_log2);
    int64_t oldest = job.base + (job.phase + n * job.down) / job.up - (TAPS - 1);
    unsigned phase = unsigned((job.phase + n * job.down) % job.up);
#pragma unroll 1
    for (int i = 0; i < RUN && n < job.count; i++, n += step) {
        const T place = T(phase) * cells_per_phase;
        const int cell = min(int(place), job.cells - 1);
        const T *from = in.at(oldest);
        *lane_at<T>(job.out, lane, n) =
            in.in_block(oldest, oldest + TAPS - 1)
                ? interpolate<TAPS>(&cubics[0][cell], place - T(cell), [&](int k) { return __ldg(from + k * stride); })
                : interpolate<1>(&cubics[0][cell], place - T(cell),
                                 [&](int k) { return in[polyphase_source(job, oldest + k)]; });
        phase += phase_step;
        oldest += frame_step + (phase >= up);
        phase -= phase >= up ? up : 0;
    }
}

template <class T>
int launch_as(const polyphase_job *job, kernel_queue *queue)
{
    const int abreast = lanes_abreast(job->in.now), groups = int(blocks_for(signal_lanes(&job->out), abreast));
    return launch(cubic_kernel<T>, groups * blocks_for(job->count, THREADS / abreast * RUN), THREADS, 0, queue, *job,
                  __builtin_ctz(abreast), groups, T(double(job->cells) / double(job->up)));
}

} // namespace

int polyphase_cubic(const polyphase_job *job, kernel_queue *queue)
{
    return dtype_is_double(job->out.dtype) ? launch_as<double>(job, queue) : launch_as<float>(job, queue);
}
