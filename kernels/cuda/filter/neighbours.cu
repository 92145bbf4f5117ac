/*
 * Sliding-window filters: correlation, median and Wiener. A warp makes a piece of one row, and a block's warps take the
 * same piece of neighbouring rows, so the windows that overlap meet in the L1 cache. That leaves no limit on a window's
 * size.
 */
#include "kernels/cuda/filter/network.cuh"
#include "kernels/cuda/lanes.cuh"

namespace
{

constexpr int WARPS = EACH_THREADS / WARP;
constexpr int EACH = 4;      /* outputs to a thread, a warp apart */
constexpr int STRETCH = 15;  /* consecutive outputs, for selection; odd, to spread a warp over the cache's banks */
constexpr int CHUNK = 64;    /* terms to a partial sum, which keeps float32 accurate in a large window */
constexpr int ONE_PASS = 32; /* the largest window whose moments are taken just once */

struct tiling {
    int band_shift;  /* log2 of the rows in a block */
    unsigned across; /* blocks in a band */
};

/* A thread's first output and its window. A warp's threads start LANE_STEP apart, and make OUTPUTS each. */
template <class T, int OUTPUTS = EACH, int LANE_STEP = 1>
struct place {
    const T *in;
    T *out;
    int left; /* outputs left in the row, at most the warp's share */

    __device__ place(const neighbours_job &job, tiling t)
    {
        const int warp = threadIdx.x / WARP;
        const int64_t row = (int64_t(blockIdx.x / t.across) << t.band_shift) + (warp & ((1 << t.band_shift) - 1));
        const int64_t piece = int64_t(blockIdx.x % t.across) * (WARPS >> t.band_shift) + (warp >> t.band_shift);
        const int64_t x = piece * WARP * OUTPUTS + threadIdx.x % WARP * LANE_STEP;
        in = static_cast<const T *>(job.in) + neighbours_row(&job, row) + x;
        out = static_cast<T *>(job.out) + row * job.out_pitch + x * job.out_step;
        left = row < job.images * job.height ? int(min(job.width - x, int64_t(WARP * OUTPUTS))) : 0;
    }

    __device__ bool has(int i) const { return i * WARP < left; }
};

template <int OUTPUTS = EACH>
int launch_pieces(void (*kernel)(neighbours_job, tiling), const neighbours_job *job, kernel_queue *queue)
{
    const int64_t rows = job->images * job->height, pieces = blocks_for(job->width, WARP * OUTPUTS);
    int shift = 0;
    while (2 << shift <= WARPS && 2 << shift <= rows && (job->size[0] > 1 || WARPS >> shift > pieces))
        shift++;
    const int64_t across = blocks_for(pieces, WARPS >> shift);
    return launch(kernel, across * blocks_for(rows, 1 << shift), EACH_THREADS, 0, queue, *job,
                  tiling{ shift, unsigned(across) });
}

/* Calls add(i, element of output i's window, its index in the window), and flush() after each chunk of a row. */
template <class T, class Add, class Flush>
__device__ __forceinline__ void over_windows(const neighbours_job &job, const place<T> &p, Add add, Flush flush)
{
    const T *row = p.in;
    for (int64_t y = 0; y < job.size[0]; y++, row += job.in_pitch) {
        for (int64_t first = 0; first < job.size[1]; first += CHUNK) {
            const int count = int(min(job.size[1] - first, int64_t(CHUNK)));
#pragma unroll 4
            for (int x = 0; x < count; x++)
#pragma unroll
                for (int i = 0; i < EACH; i++)
                    add(i, p.has(i) ? __ldg(row + first + x + i * WARP) : T(), y * job.size[1] + first + x);
            flush();
        }
    }
}

template <class T>
__device__ inline void add_product(T &sum, T a, T b)
{
    if constexpr (std::is_floating_point_v<T>)
        sum = fma(a, b, sum);
    else
        sum = { fma(-a.y, b.y, fma(a.x, b.x, sum.x)), fma(a.y, b.x, fma(a.x, b.y, sum.y)) };
}

/* Moves a partial sum into the total. */
template <class T>
__device__ inline void carry(T &total, T &part)
{
    if constexpr (std::is_floating_point_v<T>)
        total += part;
    else
        total = { total.x + part.x, total.y + part.y };
    part = T();
}

template <class T>
__global__ void correlate_kernel(const neighbours_job job, tiling t)
{
    const place<T> p(job, t);
    if (!p.has(0))
        return;
    const T *weights = static_cast<const T *>(job.operand);
    T sums[EACH] = {}, parts[EACH] = {};
    over_windows(
        job, p, [&](int i, T value, int64_t k) { add_product(parts[i], value, __ldg(weights + k)); },
        [&] {
#pragma unroll
            for (int i = 0; i < EACH; i++)
                carry(sums[i], parts[i]);
        });
#pragma unroll
    for (int i = 0; i < EACH; i++)
        if (p.has(i))
            p.out[i * WARP * job.out_step] = sums[i];
}

/* The sums of each window's differences from its pivot, and of their squares. */
template <class T>
__device__ __forceinline__ void take_moments(const neighbours_job &job, const place<T> &p, const T (&pivots)[EACH],
                                             pair_of<T> (&moments)[EACH])
{
    pair_of<T> parts[EACH] = {};
#pragma unroll
    for (int i = 0; i < EACH; i++)
        moments[i] = {};
    over_windows(
        job, p,
        [&](int i, T value, int64_t) {
            const T away = value - pivots[i];
            parts[i] = { parts[i].x + away, fma(away, away, parts[i].y) };
        },
        [&] {
#pragma unroll
            for (int i = 0; i < EACH; i++)
                carry(moments[i], parts[i]);
        });
}

/*
 * The moments are taken about the window's own sample, so an offset costs no precision. That sample can still be far
 * from the mean of a large window, so in float32 the moments are then taken again, about the mean.
 */
template <class T>
__global__ void wiener_kernel(const neighbours_job job, tiling t)
{
    const place<T> p(job, t);
    if (!p.has(0))
        return;
    const int size = int(job.size[0] * job.size[1]);
    const T share = 1 / T(size), noise = job.operand ? *static_cast<const T *>(job.operand) : 0;
    T own[EACH], pivots[EACH];
    pair_of<T> moments[EACH] = {};
#pragma unroll
    for (int i = 0; i < EACH; i++)
        pivots[i] = own[i] = p.has(i) ? __ldg(p.in + job.own_row * job.in_pitch + job.size[1] / 2 + i * WARP) : 0;
#pragma unroll 1
    for (int passes = sizeof(T) == 4 && size > ONE_PASS ? 2 : 1; passes; passes--) {
#pragma unroll
        for (int i = 0; i < EACH; i++)
            pivots[i] += moments[i].x * share;
        take_moments(job, p, pivots, moments);
    }
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        const T mean = moments[i].x * share, variance = moments[i].y * share - mean * mean;
        const T pull = variance <= noise ? 1 : noise / variance;
        if (p.has(i))
            p.out[i * WARP * job.out_step] = job.operand ? own[i] + (pivots[i] - own[i] + mean) * pull : variance;
    }
}

/* A window of under N elements is filled out with as many infinities of each sign, which leave its median alone. */
template <class T, int N, int OUTPUTS>
__global__ void __launch_bounds__(EACH_THREADS) sorted_median_kernel(const neighbours_job job, tiling t)
{
    const place<T, OUTPUTS> p(job, t);
    const int width = int(job.size[1]), size = int(job.size[0]) * width;
    const T *from = p.in;
    T values[OUTPUTS][N];
#pragma unroll
    for (int k = 0, x = 0; k < N; k++) {
#pragma unroll
        for (int i = 0; i < OUTPUTS; i++)
            values[i][k] = k < size && p.has(i) ? __ldg(from + i * WARP) : k % 2 ? INFINITY : -INFINITY;
        x = x + 1 < width ? x + 1 : 0;
        from += x ? 1 : job.in_pitch - (width - 1);
    }
#pragma unroll
    for (int i = 0; i < OUTPUTS; i++) {
        sort_registers(values[i]);
        if (p.has(i))
            p.out[i * WARP * job.out_step] = values[i][N / 2];
    }
}

template <class T>
__global__ void selected_median_kernel(const __grid_constant__ neighbours_job job, tiling t)
{
    const place<T, STRETCH, STRETCH> p(job, t);
    T last = 0;
#pragma unroll 1
    for (int i = 0; i < min(p.left, STRETCH); i++) {
        if constexpr (sizeof(T) == 4)
            last = select_narrow(&job, p.in + i, last);
        else
            last = select_wide(&job, p.in + i, last);
        p.out[i * job.out_step] = last;
    }
}

__global__ void weigh_kernel(const __grid_constant__ weigh_job job)
{
    FOR_EACH (item, job.count * signal_lanes(&job.out))
        weigh_one(&job, int(item / job.count), item % job.count);
}

int correlate(const neighbours_job *job, kernel_queue *queue)
{
    const bool wide = dtype_is_double(job->dtype);
    if (dtype_is_complex(job->dtype))
        return launch_pieces(wide ? correlate_kernel<double2> : correlate_kernel<float2>, job, queue);
    return launch_pieces(wide ? correlate_kernel<double> : correlate_kernel<float>, job, queue);
}

template <class T, int N, int OUTPUTS = 1>
int sort_medians(const neighbours_job *job, kernel_queue *queue)
{
    return launch_pieces<OUTPUTS>(sorted_median_kernel<T, N, OUTPUTS>, job, queue);
}

/* Sorting suits small windows, and selection the windows that neither sorting nor wide_median() takes. */
template <class T>
int median_as(const neighbours_job *job, kernel_queue *queue)
{
    const int64_t size = job->size[0] * job->size[1];
    if (size <= 9)
        return sort_medians<T, 9, EACH>(job, queue);
    if (size <= 25)
        return sort_medians<T, 25>(job, queue);
    if (wide_median_takes(job))
        return wide_median(job, queue);
    if (size <= 49)
        return sort_medians<T, 49>(job, queue);
    if constexpr (sizeof(T) == 4)
        if (size <= 81)
            return sort_medians<T, 81>(job, queue);
    return launch_pieces<STRETCH>(selected_median_kernel<T>, job, queue);
}

int median(const neighbours_job *job, kernel_queue *queue)
{
    return dtype_is_double(job->dtype) ? median_as<double>(job, queue) : median_as<float>(job, queue);
}

int wiener(const neighbours_job *job, kernel_queue *queue)
{
    return launch_pieces(dtype_is_double(job->dtype) ? wiener_kernel<double> : wiener_kernel<float>, job, queue);
}

int weigh(const weigh_job *job, kernel_queue *queue)
{
    return launch_each(weigh_kernel, job->count * signal_lanes(&job->out), queue, *job);
}

} // namespace

const neighbours_kernels neighbours_kernels_cuda = { correlate, median, wiener, weigh, neighbours_running_median };
