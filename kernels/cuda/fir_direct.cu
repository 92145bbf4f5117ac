/* Direct FIR. A block stages a tile of some neighbouring lanes, and the frames before it, in shared memory; a thread
 * makes RUN consecutive outputs from a window that slides through its registers. Taps are summed in rising order, so
 * cutting the input changes no bit. Per output: a multiply-add for each tap, and about 12 instructions beside. */
#include "kernels/cuda/fir.cuh"

namespace
{

constexpr int RUN = FIR_TAP_UNIT;
constexpr int MAX_REACH = 256; /* taps to one staging of the tile */

#ifndef V_FIR_BYTES
#define V_FIR_BYTES 1024
#endif
template <class T>
constexpr int THREADS = sizeof(T) == 8 ? 128 : V_FIR_BYTES / sizeof(T);

/* Adds `count` <= RUN taps. window[RUN + i] is the frame that output i weighs by the first of them. */
template <bool WHOLE, class T>
__device__ __forceinline__ void add_taps(T (&sums)[RUN], const T (&window)[2 * RUN], const T *taps, int count)
{
    quad<T> loaded[RUN / 4];
#pragma unroll
    for (int k = 0; k < RUN / 4; k++)
        loaded[k] = reinterpret_cast<const quad<T> *>(taps)[k];
#pragma unroll
    for (int k = 0; k < RUN; k++) {
        if (!WHOLE && k >= count) /* a tap of zero would carry a NaN further than the filter does */
            break;
        const quad<T> &q = loaded[k / 4];
        const T tap = k % 4 == 0 ? q.x : k % 4 == 1 ? q.y : k % 4 == 2 ? q.z : q.w;
#pragma unroll
        for (int i = 0; i < RUN; i++)
            sums[i] = fma(tap, window[RUN + i - k], sums[i]);
    }
}

/* `run` is the staged run of the thread's own frames; earlier runs lie before it. */
template <int ABREAST, class T>
__device__ __forceinline__ void convolve(T (&sums)[RUN], const T *run, const T *taps, int count)
{
    for (; count > 0; count -= RUN, taps += RUN, run -= (RUN + 1) * ABREAST) {
        T window[2 * RUN];
#pragma unroll
        for (int i = 1; i < 2 * RUN; i++)
            window[i] = run[(i < RUN ? i - RUN - 1 : i - RUN) * ABREAST];
        if (count >= RUN)
            add_taps<true>(sums, window, taps, RUN);
        else
            add_taps<false>(sums, window, taps, count);
    }
}

/* In shared memory, frame f of column c is at (f + f / RUN) * ABREAST + c, which keeps both walks free of conflicts. */
template <class T, int ABREAST>
__global__ void __launch_bounds__(THREADS<T>) direct_kernel(const __grid_constant__ fir_job job, int groups)
{
    constexpr int ROWS = THREADS<T> / ABREAST, TILE = ROWS * RUN, SWEEP = THREADS<T> / RUN * (RUN + 1);
    extern __shared__ __align__(16) char shared[];
    const int column = threadIdx.x % ABREAST, row = threadIdx.x / ABREAST, lanes = signal_lanes(&job.out);
    T *swept = reinterpret_cast<T *>(shared) + (row + row / RUN) * ABREAST + column;
    T *own = reinterpret_cast<T *>(shared) + row * (RUN + 1) * ABREAST + column;

    const int wanted = blockIdx.x % groups * ABREAST + column, lane = min(wanted, lanes - 1);
    const int64_t first = int64_t(blockIdx.x / groups) * TILE;
    const int frames = int(min(job.count - first, int64_t(TILE)));
    const T *taps = static_cast<const T *>(job.taps) + lane / dtype_parts(job.out.dtype) * job.tap_pitch;

    T sums[RUN] = {};
    for (int64_t done = 0; done < job.n_taps; done += MAX_REACH) {
        const int count = int(min(job.n_taps - done, int64_t(MAX_REACH))), reach = (count + RUN - 1) / RUN * RUN;
        const int staged = reach + (frames + RUN - 1) / RUN * RUN;
        stage<SWEEP>(swept, job.in, lane, job.first + first - done - reach + row, ROWS,
                     (staged - row + ROWS - 1) / ROWS);
        stage_wait();
        if (row * RUN < frames)
            convolve<ABREAST>(sums, own + reach / RUN * (RUN + 1) * ABREAST, taps + done, count);
        __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < RUN; i++)
        own[i * ABREAST] = sums[i];
    __syncthreads();
    T *to = lane_at<T>(job.out, lane, first + row);
    const int64_t stride = ROWS * lane_stride(&job.out);
    const int left = wanted < lanes ? frames - row : 0;
#pragma unroll
    for (int i = 0; i < RUN; i++, to += stride)
        if (i * ROWS < left)
            *to = swept[i * SWEEP];
}

template <class T>
int direct_as(const fir_job *job, kernel_queue *queue)
{
    const int abreast = lanes_abreast(job->in.now), groups = int(blocks_for(signal_lanes(&job->out), abreast));
    const auto kernel = abreast == 1   ? direct_kernel<T, 1>
                        : abreast == 2 ? direct_kernel<T, 2>
                        : abreast == 4 ? direct_kernel<T, 4>
                                       : direct_kernel<T, 8>;
    const int64_t runs = THREADS<T> + blocks_for(std::min<int64_t>(job->n_taps, MAX_REACH), RUN) * abreast;
    return launch(kernel, groups * blocks_for(job->count, THREADS<T> / abreast * RUN), THREADS<T>,
                  runs * (RUN + 1) * sizeof(T), queue, *job, groups);
}

int direct(const fir_job *job, kernel_queue *queue)
{
    return dtype_is_double(job->out.dtype) ? direct_as<double>(job, queue) : direct_as<float>(job, queue);
}

} // namespace

const fir_kernels fir_kernels_cuda = { direct, { 64, 256 }, fir_fused_size, fir_fused_prepare, fir_fused };
