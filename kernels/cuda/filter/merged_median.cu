/* Medians of longer windows, in one pass over a stream, by sorting networks on integer keys.
 *
 * The windows of N consecutive outputs share a core, and only the middle N of its sorted keys can be the median of any
 * of them: these are the group's candidates. Each half of the group has a core that is N / 2 keys larger. Merging those
 * keys into the candidates, and keeping the middle third, gives the half's own candidates, and so on down to single
 * outputs. The first group is so large that its whole core, filled out with extreme keys, is its candidates.
 *
 * A thread makes RUN consecutive outputs. A larger group is spread over the threads of a warp, RUN keys to each. */
#include "kernels/cuda/filter/network.cuh"
#include "kernels/cuda/lanes.cuh"

namespace
{

constexpr int RUN = 16, THREADS = 256, THREADS_SHIFT = 8;
constexpr int PREFETCH_SAMPLES = 1 << 19;
static_assert(RUNNING_MEDIAN_MOST < 2 * RUN * WARP, "the first group fits a warp");

/* A block takes a tile from each of 1 << abreast_shift lanes. */
struct tiling {
    int abreast_shift, groups; /* `groups` of lanes that are taken abreast */
    int pitch;                 /* keys from one lane to the next in shared memory */
    int first_group;           /* outputs: the least power of two above half the window */
    int ahead;                 /* frames to what a later block will read */
};

/* A key's index in shared memory; the padding puts adjacent threads' runs in different banks. */
__host__ __device__ constexpr int slot_of(unsigned position)
{
    return int(position + position / RUN);
}

template <class Key>
__device__ __forceinline__ void load_run(Key (&run)[RUN], const Key *keys, unsigned position)
{
    const Key *start = keys + slot_of(position);
#pragma unroll
    for (int i = 0; i < RUN; i++)
        run[i] = (i < RUN - int(position % RUN) ? start : start + 1)[i];
}

/* Key i of a core of `size`, which is even. Past its end there are as many least keys as greatest. */
template <class Key>
__device__ __forceinline__ Key filled_out(Key key, int i, int size)
{
    return i < size ? key : i % 2 ? Key(0) : ~Key(0);
}

/* Sorts keys that rise and then fall, or the reverse. */
template <class Key, int N>
__device__ __forceinline__ void sort_bitonic(Key (&keys)[N])
{
#pragma unroll
    for (int gap = N / 2; gap; gap /= 2)
#pragma unroll
        for (int i = 0; i < N; i++)
            if (!(i & gap))
                exchange(keys[i], keys[i + gap]);
}

template <class Key>
__device__ __forceinline__ Key one_of(Key a, Key b, bool greater)
{
    if constexpr (sizeof(Key) == 4)
        return greater ? max(a, b) : min(a, b);
    else
        return (a < b) == greater ? b : a;
}

/* sort_bitonic() over `threads` neighbours. `place` is the caller's place in their order, plus any higher bits. */
template <class Key>
__device__ __forceinline__ void sort_bitonic_across(Key (&run)[RUN], int threads, int place)
{
#pragma unroll 1
    for (int gap = threads / 2; gap; gap /= 2)
#pragma unroll
        for (int i = 0; i < RUN; i++)
            run[i] = one_of(run[i], warp_partner(run[i], gap), place & gap);
    sort_bitonic(run);
}

template <class Key>
__device__ __forceinline__ void sort_across(Key (&run)[RUN], int threads, int place)
{
    sort_registers(run);
#pragma unroll 1
    for (int half = 1; half < threads; half *= 2) {
#pragma unroll
        for (int i = 0; i < RUN / 2; i++) {
            const Key last = warp_partner(run[RUN - 1 - i], 2 * half - 1), first = warp_partner(run[i], 2 * half - 1);
            run[i] = one_of(run[i], last, place & half);
            run[RUN - 1 - i] = one_of(run[RUN - 1 - i], first, place & half);
        }
        sort_bitonic_across(run, half, place);
    }
}

/* The candidates of a thread's own RUN outputs, from a first group of `threads` threads. */
template <class Key>
__device__ __forceinline__ void candidates_of_run(Key (&candidates)[RUN], const Key *keys, int row, int threads,
                                                  int size)
{
    load_run(candidates, keys, (row + threads) * RUN - 1);
#pragma unroll
    for (int i = 0; i < RUN; i++)
        candidates[i] = filled_out(candidates[i], i, size + 1 - (threads + (row & (threads - 1))) * RUN);
    sort_across(candidates, threads, row);

#pragma unroll 1
    for (int half = threads / 2; half; half /= 2) {
        const bool second = row & half;
        Key added[RUN];
        load_run(added, keys, second ? (row - half) * RUN + size : (row + half) * RUN - 1);
        sort_across(added, half, ~row); /* the threads in falling order */
#pragma unroll
        for (int i = 0; i < RUN; i++)
            candidates[i] =
                one_of(one_of(added[RUN - 1 - i], candidates[i], !second), warp_partner(candidates[i], half), second);
        sort_bitonic_across(candidates, half, row);
    }
}

/* The medians of N outputs. `starts` are the first keys of their windows, and `ends` the keys just past them. */
template <class Key, int N>
__device__ __forceinline__ void medians_of(const Key (&candidates)[N], const Key *starts, const Key *ends, Key *out)
{
    if constexpr (N == 1) {
        *out = candidates[0];
    } else {
        constexpr int HALF = N / 2;
#pragma unroll
        for (int from = 0; from < N; from += HALF) {
            Key added[HALF], middle[HALF];
#pragma unroll
            for (int i = 0; i < HALF; i++)
                added[i] = from ? ends[i] : starts[HALF - 1 + i];
            sort_registers(added);
#pragma unroll
            for (int i = 0; i < HALF; i++)
                middle[i] = min(max(added[HALF - 1 - i], candidates[i]), candidates[HALF + i]);
            sort_bitonic(middle);
            medians_of(middle, starts + from, ends + from, out + from);
        }
    }
}

/* The medians of the windows that start at keys[row * RUN] and on. The whole warp must call this. */
template <class Key>
__device__ __forceinline__ void medians_of_run(Key (&out)[RUN], const Key *keys, int row, int threads, int size)
{
    Key candidates[RUN], starts[RUN], ends[RUN];
    candidates_of_run(candidates, keys, row, threads, size);
    load_run(starts, keys, row * RUN);
    load_run(ends, keys, row * RUN + size);
    medians_of(candidates, starts, ends, out);
}

/* Sets the median of each window that holds a NaN to NaN. */
template <class T, class Key>
__device__ __forceinline__ void spread_nans(Key (&out)[RUN], const Key *keys, int row, int size)
{
    unsigned spoiled = 0;
#pragma unroll 1
    for (int i = 0; i < size + RUN - 1; i++)
        if (isnan(from_key<T>(keys[slot_of(row * RUN + i)])))
            spoiled |= (2U << min(i, RUN)) - (1U << max(i + 1 - size, 0));
#pragma unroll
    for (int i = 0; i < RUN; i++)
        out[i] = spoiled >> i & 1 ? to_key(T(NAN)) : out[i];
}

/* Puts frame first + i * step of a lane at to[slot_of(i * step)], as a key, for i < count. Returns whether any is NaN.
 * `step` is a multiple of RUN. */
template <class T, class Key>
__device__ __forceinline__ bool stage_keys(Key *to, const kernel_stream &in, int lane, int64_t first, int step,
                                           int count)
{
    bool any_nan = false;
    with_lane<T>(in, lane, [&](auto reader) {
        const auto put = [&](int i, T value) {
            any_nan |= isnan(value);
            to[i * slot_of(step)] = to_key(value);
        };
        int i = 0;
        if (reader.in_block(first, first + (RUN - 1) * step) && count >= RUN) {
            const auto *from = reader.at(first);
            const int64_t stride = step * lane_stride(&in.now);
            T values[RUN];
#pragma unroll
            for (int k = 0; k < RUN; k++)
                values[k] = sample_value<T>(__ldg(from + k * stride));
#pragma unroll
            for (; i < RUN; i++)
                put(i, values[i]);
        }
#pragma unroll 4
        for (; i < count; i++)
            put(i, reader[first + i * step]);
    });
    return any_nan;
}

template <class T>
__global__ void __launch_bounds__(THREADS, 16 / sizeof(T))
    merged_median_kernel(const __grid_constant__ running_median_job job, const tiling t)
{
    using Key = key_of<T>;
    extern __shared__ __align__(16) char memory[];
    const int rows_shift = THREADS_SHIFT - t.abreast_shift, rows = 1 << rows_shift;
    const int first_lane = int(blockIdx.x % t.groups) << t.abreast_shift;
    const int64_t first = int64_t(blockIdx.x / t.groups) * rows * RUN;
    const int frames = int(min(job.count - first, int64_t(rows * RUN)));

    /* A warp computes along one lane, but reads and writes in the order of memory. */
    const int column = threadIdx.x >> rows_shift, row = threadIdx.x & (rows - 1);
    const bool across = signal_breadth(&job.in.now) > 1;
    const int swept_column = across ? threadIdx.x & ((1 << t.abreast_shift) - 1) : column;
    const int swept_row = across ? threadIdx.x >> t.abreast_shift : row, lane = first_lane + swept_column;
    Key *keys = reinterpret_cast<Key *>(memory) + column * t.pitch;
    Key *swept = reinterpret_cast<Key *>(memory) + swept_column * t.pitch + slot_of(swept_row);

    bool any_nan = false;
    if (!t.abreast_shift)
        prefetch_frame(job.in, lane, job.first + first + t.ahead + threadIdx.x * RUN);
    if (lane < job.out.channels)
        any_nan = stage_keys<T>(swept, job.in, lane, job.first + first - (job.size - 1) + swept_row, rows,
                                (frames + job.size - 1 - swept_row + rows - 1) >> rows_shift);
    any_nan = __syncthreads_or(any_nan);

    Key out[RUN] = {};
    if (first_lane + column < job.out.channels && (row & -WARP) * RUN < frames) {
        medians_of_run(out, keys, row, t.first_group / RUN, job.size);
        if (any_nan)
            spread_nans<T>(out, keys, row, job.size);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < RUN; i++)
        keys[slot_of(row * RUN) + i] = out[i];
    __syncthreads();

    if (lane >= job.out.channels)
        return;
    T *to = lane_at<T>(job.out, lane, first + swept_row);
    const int64_t stride = rows * lane_stride(&job.out);
#pragma unroll
    for (int i = 0; i < RUN; i++, to += stride)
        if (i * rows < frames - swept_row)
            *to = from_key<T>(swept[i * slot_of(rows)]);
}

/* Lanes are taken abreast if they lie side by side or are short, as far as shared memory allows. */
template <class T>
int launch_as(const running_median_job *job, kernel_queue *queue)
{
    tiling t = { THREADS_SHIFT - WARP_SHIFT + 1, 0, 0, RUN, PREFETCH_SAMPLES / job->out.channels };
    while (t.first_group <= job->size / 2)
        t.first_group *= 2;
    int abreast, tile;
    do {
        abreast = 1 << --t.abreast_shift;
        tile = THREADS / abreast * RUN;
        t.pitch = int(blocks_for(slot_of(tile + job->size + RUN), WARP)) * WARP + int(128 / sizeof(T)) / abreast;
    } while (abreast > 1 && (abreast * t.pitch * sizeof(T) > PLAIN_SHARED || abreast >= 2 * job->out.channels ||
                             (signal_breadth(&job->in.now) == 1 && job->count > 8 * tile)));
    t.groups = int(blocks_for(job->out.channels, abreast));
    return launch(merged_median_kernel<T>, t.groups * blocks_for(job->count, tile), THREADS,
                  abreast * t.pitch * sizeof(T), queue, *job, t);
}

} // namespace

int merged_median(const running_median_job *job, kernel_queue *queue)
{
    return dtype_is_double(job->out.dtype) ? launch_as<double>(job, queue) : launch_as<float>(job, queue);
}
