/* Reductions and running sums. A block's threads are (groups, lanes, rows abreast): the lanes share one part of a row,
 * and rows that lie side by side in memory go to adjacent threads, so one kernel reads any axis in whole lines.
 * CUB's device-wide scan is not used, since its floating-point sums differ from run to run. */
#include "kernels/array/reduce.h"
#include "kernels/cuda/array/elements.cuh"

#include <cub/block/block_exchange.cuh>
#include <cub/block/block_scan.cuh>

namespace
{

constexpr int N = 8;            /* elements that a thread loads at once */
constexpr int LANE_LENGTH = 32; /* elements that make a lane worth its share of the final combining */

/* Integers wrap around. */
template <class T>
using sum_of = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;

struct team_shape {
    int abreast_shift, lane_shift;
};

struct member {
    int64_t row, part;
    int lane;
    bool idle; /* past the last row */
};

__device__ inline member join(const kernel_rows &in, team_shape team)
{
    const int t = threadIdx.x, side = t & ((1 << team.abreast_shift) - 1), rest = t >> team.abreast_shift;
    const unsigned parts = unsigned(in.parts);
    const int64_t row = (int64_t(blockIdx.x / parts) << (EACH_SHIFT - team.lane_shift)) +
                        (rest >> team.lane_shift << team.abreast_shift) + side;
    return { row, blockIdx.x % parts, rest & ((1 << team.lane_shift) - 1), row >= in.count };
}

/* Calls use(values, count, place of the first) for each of the thread's runs. */
template <class T, class Use>
__device__ inline void walk(const kernel_rows &in, member me, int shift, Use use)
{
    const int64_t end = me.idle ? 0 : part_end(&in, me.part);
    int64_t at = me.part * in.span + me.lane;
    element_run run = { in.data, in.dtype, row_offset(&in, &in.strides, me.row, at), in.strides.along * (1 << shift) };
    for (; at < end; at += N << shift, run.first += N * run.step) {
        T x[N] = {};
        run.count = run_length<N>(end - at, shift);
        load(x, run);
        use(x, run.count, at);
    }
}

/* Merges the values of a team's lanes. Lane 0 gets the result. */
template <class Value, class Merge>
__device__ inline Value combine(Value value, member me, team_shape team, Merge merge)
{
    __shared__ Value values[EACH_THREADS];
    for (int half = 1 << team.lane_shift >> 1; half; half /= 2) {
        if (me.lane >= half && me.lane < 2 * half)
            values[threadIdx.x] = value;
        __syncthreads();
        if (me.lane < half)
            value = merge(value, values[threadIdx.x + (half << team.abreast_shift)]);
    }
    return value;
}

template <class T>
__device__ inline void store_result(const reduce_job &job, member me, T value)
{
    const T values[] = { value };
    store({ job.out, job.out_dtype, me.row * job.in.parts + me.part, 0, 1 }, values);
}

/* Only one run's sum is in single precision, which spares a GPU that is slow in double. */
template <class T>
__global__ void __launch_bounds__(EACH_THREADS) sum_kernel(const __grid_constant__ reduce_job job, team_shape team)
{
    using run_sum = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    const member me = join(job.in, team);
    const T centre = job.centres && !me.idle ? T(job.centres[me.row]) : 0;
    sum_of<T> sum = 0;
    walk<T>(job.in, me, team.lane_shift, [&](T(&x)[N], int count, int64_t) {
        if (job.op == REDUCE_SQUARES) {
#pragma unroll
            for (int i = 0; i < N; i++)
                x[i] = i < count ? (x[i] - centre) * (x[i] - centre) : 0;
        }
        run_sum few = 0;
#pragma unroll
        for (int i = 0; i < N; i += 2)
            few += run_sum(x[i]) + run_sum(x[i + 1]);
        sum += few;
    });
    sum = combine(sum, me, team, [](auto a, auto b) { return a + b; });
    if (me.lane || me.idle)
        return;
    if constexpr (std::is_integral_v<T>)
        store_result(job, me, int64_t(sum));
    else
        store_result(job, me, reduce_finish(&job, sum));
}

template <class T>
__global__ void __launch_bounds__(EACH_THREADS) extreme_kernel(const __grid_constant__ reduce_job job, team_shape team)
{
    struct found {
        T value;
        int64_t place; /* -1 for none */
    } best = { 0, -1 };
    const member me = join(job.in, team);
    walk<T>(job.in, me, team.lane_shift, [&](T(&x)[N], int count, int64_t at) {
        int winner = best.place < 0 ? 0 : -1;
        best.value = winner ? best.value : x[0];
#pragma unroll
        for (int i = 0; i < N; i++) {
            if (i < count && BEATS(job.op, x[i], best.value)) {
                best.value = x[i];
                winner = i;
            }
        }
        best.place = winner < 0 ? best.place : at + (winner << team.lane_shift);
    });
    best = combine(best, me, team, [&](found a, found b) {
        if (a.place < 0 || b.place < 0)
            return a.place < 0 ? b : a;
        return BEATS(job.op, b.value, a.value) || (b.place < a.place && !BEATS(job.op, a.value, b.value)) ? b : a;
    });
    if (me.lane || me.idle)
        return;
    store_result(job, me, best.value);
    reduce_set_place(&job, me.row, me.part, best.place);
}

int64_t blocks_of(const kernel_rows &in, team_shape team)
{
    return blocks_for(in.count, EACH_THREADS >> team.lane_shift) * in.parts;
}

/* Uses few lanes to a row if the rows alone fill the GPU, but enough to read whole sectors. */
int reduce(const reduce_job *job, kernel_queue *queue)
{
    const kernel_rows &in = job->in;
    team_shape team = { shift_for(in.abreast, EACH_SHIFT) };
    const int most = EACH_SHIFT - team.abreast_shift;
    const int64_t sector = std::min<int64_t>(N / in.abreast, in.span / N);
    team.lane_shift = shift_for(std::max(blocks_for(in.span, LANE_LENGTH), sector), most);
    while (team.lane_shift < shift_for(in.span / N, most) && blocks_of(in, team) < 8 * queue->processors)
        team.lane_shift++;

    const int type = dtype_is_integer(job->out_dtype) ? 0 : in.dtype == GSIG_FLOAT32 ? 1 : 2;
    constexpr decltype(&sum_kernel<float>) kernels[][3] = {
        { sum_kernel<int64_t>, sum_kernel<float>, sum_kernel<double> },
        { extreme_kernel<int64_t>, extreme_kernel<float>, extreme_kernel<double> }
    };
    return launch(kernels[job->op >= REDUCE_MIN][type], blocks_of(in, team), EACH_THREADS, 0, queue, *job, team);
}

template <class T>
__device__ inline sum_of<T> sum_before(const scan_job &job, member me)
{
    return me.part && !me.idle ? static_cast<const sum_of<T> *>(job.totals)[me.row * job.in.parts + me.part - 1] : 0;
}

template <class T>
__device__ inline void store_sums(const scan_job &job, member me, int64_t at, int shift, int count, const T (&x)[N])
{
    store({ job.out, job.out_dtype, row_offset(&job.in, &job.out_strides, me.row, at),
            job.out_strides.along * (1 << shift), count },
          x);
}

/* Running sum with a thread for each part: for rows that are short or side by side. */
template <class T>
__global__ void __launch_bounds__(EACH_THREADS) scan_alone_kernel(const __grid_constant__ scan_job job)
{
    const member me = join(job.in, {});
    sum_of<T> sum = sum_before<T>(job, me);
    walk<T>(job.in, me, 0, [&](T(&x)[N], int count, int64_t at) {
#pragma unroll
        for (T &value : x)
            value = T(sum += sum_of<T>(value));
        store_sums(job, me, at, 0, count, x);
    });
}

/* Running sum with a block for each part. */
template <class T>
__global__ void __launch_bounds__(EACH_THREADS) scan_together_kernel(const __grid_constant__ scan_job job)
{
    using exchange = cub::BlockExchange<T, EACH_THREADS, N>;
    using block_scan = cub::BlockScan<sum_of<T>, EACH_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename exchange::TempStorage for_exchange;
    __shared__ typename block_scan::TempStorage for_scan;
    const kernel_rows &in = job.in;
    const member me = join(in, { 0, EACH_SHIFT });
    sum_of<T> carried = sum_before<T>(job, me);

    for (int64_t first = me.part * in.span, end = part_end(&in, me.part); first < end; first += N * EACH_THREADS) {
        const int64_t at = first + me.lane;
        const int count = run_length<N>(end - at, EACH_SHIFT);
        T x[N] = {};
        load(x,
             { in.data, in.dtype, row_offset(&in, &in.strides, me.row, at), in.strides.along * EACH_THREADS, count });
        exchange(for_exchange).StripedToBlocked(x, x);

        sum_of<T> own = 0, sum, total;
#pragma unroll
        for (const T value : x)
            own += sum_of<T>(value);
        block_scan(for_scan).ExclusiveSum(own, sum, total);
        sum += carried;
        carried += total;
#pragma unroll
        for (T &value : x)
            value = T(sum += sum_of<T>(value));
        __syncthreads();
        exchange(for_exchange).BlockedToStriped(x, x);
        store_sums(job, me, at, EACH_SHIFT, count, x);
        __syncthreads();
    }
}

int scan(const scan_job *job, kernel_queue *queue)
{
    const kernel_rows &in = job->in;
    const bool integers = job->out_dtype == GSIG_INT64;
    if (in.abreast >= WARP / 2 || in.span <= EACH_THREADS)
        return launch(integers ? scan_alone_kernel<int64_t> : scan_alone_kernel<double>, blocks_of(in, {}),
                      EACH_THREADS, 0, queue, *job);
    return launch(integers ? scan_together_kernel<int64_t> : scan_together_kernel<double>, in.count * in.parts,
                  EACH_THREADS, 0, queue, *job);
}

} // namespace

const reduce_kernels reduce_kernels_cuda = { reduce, scan };
