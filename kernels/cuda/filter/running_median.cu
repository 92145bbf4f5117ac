/* Medians of short windows, in one pass over a stream. The tile is staged as in fir/direct.cu, and a thread makes RUN
 * consecutive outputs in pairs: two windows share all but one sample each, and the median of either is its own sample,
 * clamped to the middle two of those shared. */
#include "kernels/cuda/filter/network.cuh"
#include "kernels/cuda/lanes.cuh"

namespace
{

constexpr int RUN = 16, THREADS = 128;
constexpr int MOST_SIZE = 15; /* merged_median() takes the rest */
constexpr int PREFETCH_SAMPLES = 1 << 18;
static_assert(MOST_SIZE <= RUN + 1, "a window reaches into one earlier run");

/* `run` is the staged run of the thread's own frames; the previous run lies before it. */
template <int SIZE, int ABREAST, class T>
__device__ __forceinline__ void medians(T (&out)[RUN], const T *run, int size)
{
    if constexpr (SIZE < MOST_SIZE)
        if (size > SIZE)
            return medians<SIZE + 2, ABREAST>(out, run, size);

    T window[RUN + SIZE - 1];
#pragma unroll
    for (int i = 1 - SIZE; i < RUN; i++)
        window[i + SIZE - 1] = run[(i < 0 ? i - 1 : i) * ABREAST];
#pragma unroll
    for (int i = 0; i < RUN; i += 2) {
        T common[SIZE - 1];
#pragma unroll
        for (int k = 1; k < SIZE; k++)
            common[k - 1] = window[i + k];
        sort_registers(common);
#pragma unroll
        for (int second = 0; second < 2; second++) {
            T low = common[SIZE / 2 - 1], own = window[i + second * SIZE], high = common[SIZE / 2];
            exchange(low, own);
            exchange(own, high);
            out[i + second] = own;
        }
    }
}

template <class T, int ABREAST>
__global__ void __launch_bounds__(THREADS, 32 / sizeof(T))
    running_median_kernel(const __grid_constant__ running_median_job job, int groups, int ahead)
{
    constexpr int ROWS = THREADS / ABREAST, TILE = ROWS * RUN, SWEEP = THREADS / RUN * (RUN + 1);
    __shared__ T shared[(THREADS + ABREAST) * (RUN + 1)];
    const int column = threadIdx.x % ABREAST, row = threadIdx.x / ABREAST;
    T *swept = shared + (row + row / RUN) * ABREAST + column, *own = shared + row * (RUN + 1) * ABREAST + column;

    const int wanted = blockIdx.x % groups * ABREAST + column, lane = min(wanted, job.out.channels - 1);
    const int64_t first = int64_t(blockIdx.x / groups) * TILE;
    const int frames = int(min(job.count - first, int64_t(TILE))), staged = RUN + (frames + RUN - 1) / RUN * RUN;
    if constexpr (ABREAST == 1)
        prefetch_frame(job.in, lane, job.first + first + ahead + threadIdx.x * RUN);
    stage<SWEEP>(swept, job.in, lane, job.first + first - RUN + row, ROWS, (staged - row + ROWS - 1) / ROWS);
    stage_wait();

    T out[RUN] = {};
    if (row * RUN < frames)
        medians<3, ABREAST>(out, own + (RUN + 1) * ABREAST, job.size);
    __syncthreads();
#pragma unroll
    for (int i = 0; i < RUN; i++)
        own[i * ABREAST] = out[i];
    __syncthreads();
    T *to = lane_at<T>(job.out, lane, first + row);
    const int64_t stride = ROWS * lane_stride(&job.out);
    const int left = wanted == lane ? frames - row : 0;
#pragma unroll
    for (int i = 0; i < RUN; i++, to += stride)
        if (i * ROWS < left)
            *to = swept[i * SWEEP];
}

template <class T>
int launch_as(const running_median_job *job, kernel_queue *queue)
{
    const int abreast = lanes_abreast(job->in.now) > 2 ? 8 : 1, groups = int(blocks_for(job->out.channels, abreast));
    return launch(abreast > 1 ? running_median_kernel<T, 8> : running_median_kernel<T, 1>,
                  groups * blocks_for(job->count, THREADS / abreast * RUN), THREADS, 0, queue, *job, groups,
                  PREFETCH_SAMPLES / job->out.channels);
}

} // namespace

int neighbours_running_median(const running_median_job *job, kernel_queue *queue)
{
    if (job->size > MOST_SIZE)
        return merged_median(job, queue);
    return dtype_is_double(job->out.dtype) ? launch_as<double>(job, queue) : launch_as<float>(job, queue);
}
