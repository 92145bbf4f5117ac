/* Direct FIR. A block stages a tile of some neighbouring lanes, and the frames before it, in shared memory; a thread
 * makes RUN consecutive outputs from a window that slides through its registers. Taps are summed in rising order, so
 * cutting the input changes no bit.
 *
 * To keep one output in `down`, it deals the frames and the taps into that many planes, and sums their filters. */
#include "kernels/cuda/filter/fir.cuh"

namespace
{

constexpr int RUN = FIR_TAP_UNIT;
constexpr int MAX_REACH = 256; /* taps to one staging of the tile */

constexpr int THREADS = 128;
constexpr int PREFETCH_SAMPLES = 1 << 18;

template <class T>
constexpr int RESIDENT_BLOCKS = 24 / sizeof(T);

/* Adds `count` <= RUN taps. window[RUN + i] is the frame that output i weighs by the first tap. */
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

struct tiling {
    int groups;          /* groups of ABREAST lanes */
    int down, planes;    /* `down` planes in all, of which `planes` fit at once */
    int plane_size;      /* in shared memory */
    int64_t longest;     /* taps in plane 0 */
    int longest_planes;  /* planes with `longest` taps; the others have one less */
    int64_t plane_pitch; /* of the taps */
    int ahead;           /* frames from a tile to the one that it fetches for a later block */
};

/*
 * In a staged plane, frame f of column c is at (f + f / RUN) * ABREAST + c, which keeps both walks free of bank
 * conflicts.
 */
template <class T, int ABREAST, bool DECIMATING>
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS<T>)
    direct_kernel(const __grid_constant__ fir_job job, const __grid_constant__ tiling t)
{
    constexpr int ROWS = THREADS / ABREAST, TILE = ROWS * RUN, SWEEP = THREADS / RUN * (RUN + 1);
    extern __shared__ __align__(16) char shared[];
    const int column = threadIdx.x % ABREAST, row = threadIdx.x / ABREAST, lanes = signal_lanes(&job.out);
    T *swept = reinterpret_cast<T *>(shared) + (row + row / RUN) * ABREAST + column;
    T *own = reinterpret_cast<T *>(shared) + row * (RUN + 1) * ABREAST + column;

    const int wanted = blockIdx.x % t.groups * ABREAST + column, lane = min(wanted, lanes - 1);
    const int64_t first = int64_t(blockIdx.x / t.groups) * TILE;
    const int frames = int(min(job.count - first, int64_t(TILE))), down = DECIMATING ? t.down : 1;
    const T *taps = static_cast<const T *>(job.taps) + (lane >> dtype_is_complex(job.out.dtype)) * job.tap_pitch;
    if constexpr (ABREAST <= 2 && !DECIMATING)
        prefetch_frame(job.in, lane, job.first + first + t.ahead + threadIdx.x * (RUN / ABREAST));

    T sums[RUN] = {};
    for (int64_t done = 0; done < t.longest; done += MAX_REACH) {
        const int left = int(min(t.longest - done, int64_t(MAX_REACH + 1)));
        const int reach = (min(left, MAX_REACH) + RUN - 1) / RUN * RUN;
        const int staged = reach + (frames + RUN - 1) / RUN * RUN;
        const int64_t oldest = job.first + (first - done - reach + row) * down;
        for (int plane = 0, planes; plane < down; plane += planes) {
            planes = DECIMATING ? min(t.planes, down - plane) : 1;
#pragma unroll 1
            for (int p = 0; p < planes; p++)
                stage<SWEEP>(swept + p * t.plane_size, job.in, lane, oldest - plane - p, ROWS * down,
                             (staged - row + ROWS - 1) / ROWS);
            stage_wait();
#pragma unroll 1
            for (int p = 0; p < planes && row * RUN < frames; p++)
                convolve<ABREAST>(sums, own + p * t.plane_size + reach / RUN * (RUN + 1) * ABREAST,
                                  taps + (plane + p) * t.plane_pitch + done,
                                  min(left - (DECIMATING && plane + p >= t.longest_planes), MAX_REACH));
            __syncthreads();
        }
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

template <class T, bool DECIMATING>
int direct_as(const fir_job *job, int down, kernel_queue *queue)
{
    const int abreast = lanes_abreast(job->in.now), lanes = signal_lanes(&job->out);
    const auto kernel = abreast == 1   ? direct_kernel<T, 1, DECIMATING>
                        : abreast == 2 ? direct_kernel<T, 2, DECIMATING>
                        : abreast == 4 ? direct_kernel<T, 4, DECIMATING>
                                       : direct_kernel<T, 8, DECIMATING>;
    tiling t = { int(blocks_for(lanes, abreast)), down };
    t.longest = blocks_for(job->n_taps, down);
    t.longest_planes = int(job->n_taps - (t.longest - 1) * down);
    t.plane_pitch = fir_plane_pitch(job->n_taps, down);
    t.plane_size = int(THREADS + std::min<int64_t>(t.plane_pitch, MAX_REACH) / RUN * abreast) * (RUN + 1);
    t.planes = std::clamp(int(PLAIN_SHARED / sizeof(T) / t.plane_size), 1, down);
    t.ahead = PREFETCH_SAMPLES / lanes;
    return launch(kernel, t.groups * blocks_for(job->count, THREADS / abreast * RUN), THREADS,
                  t.planes * t.plane_size * sizeof(T), queue, *job, t);
}

template <bool DECIMATING>
int direct_by(const fir_job *job, int down, kernel_queue *queue)
{
    return dtype_is_double(job->out.dtype) ? direct_as<double, DECIMATING>(job, down, queue)
                                           : direct_as<float, DECIMATING>(job, down, queue);
}

int direct(const fir_job *job, kernel_queue *queue)
{
    return direct_by<false>(job, 1, queue);
}

} // namespace

int fir_decimate(const fir_job *job, int down, kernel_queue *queue)
{
    return direct_by<true>(job, down, queue);
}

const fir_kernels fir_kernels_cuda = { direct, { 40, 96 }, fir_choose_plan, fir_prepare, fir_overlap_save };
