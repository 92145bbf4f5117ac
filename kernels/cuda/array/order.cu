/* Sorting is CUB's radix sort of unsigned keys, so three instances of it serve every type. All rows are sorted at once,
 * with the row's number above an element's key; where both do not fit in 64 bits, a second sort is by row.
 * CUB's histograms leave out the last edge and round differently from NumPy's, so counting is done here. */
#include "kernels/array/order.h"
#include "kernels/cuda/array/elements.cuh"

#include <cub/device/device_radix_sort.cuh>

namespace
{

struct sort_plan {
    int64_t count;
    int key_bits, row_bits;
    bool twice, pairs, narrow;
    size_t keys_size, indices_size; /* of one keys buffer and one indices buffer; there are two of each */
};

sort_plan plan_sort(const sort_job &job)
{
    sort_plan plan = { job.rows * job.length, 8 * job.size, shift_for(job.rows, 63) };
    plan.twice = plan.key_bits + plan.row_bits > 64;
    plan.pairs = plan.twice || job.places;
    plan.narrow = !plan.pairs && plan.key_bits + plan.row_bits <= 32;
    const size_t padded = blocks_for(plan.count, 64) * 64;
    plan.keys_size = padded * (plan.narrow ? 4 : 8);
    plan.indices_size = plan.pairs ? padded * 8 : 0;
    return plan;
}

template <class Key>
__global__ void encode_kernel(const sort_job job, const sort_plan plan, Key *keys, int64_t *indices)
{
    FOR_EACH (i, plan.count) {
        const uint64_t row = plan.row_bits && !plan.twice ? uint64_t(i / job.length) << plan.key_bits : 0;
        keys[i] = Key(row | sort_key(&job, sort_load(&job, i)));
        if (plan.pairs)
            indices[i] = i;
    }
}

__global__ void rows_kernel(uint64_t *keys, const int64_t *indices, int64_t count, int64_t length)
{
    FOR_EACH (i, count)
        keys[i] = indices[i] / length;
}

template <class Key>
__global__ void decode_kernel(const sort_job job, const sort_plan plan, const Key *keys, const int64_t *indices)
{
    FOR_EACH (i, plan.count) {
        if (job.places)
            job.places[i] = indices[i] % job.length;
        else
            sort_store(&job, i, plan.pairs ? sort_load(&job, indices[i]) : sort_value(&job, keys[i]));
    }
}

template <class Key>
struct sorter {
    sort_plan plan;
    cub::DoubleBuffer<Key> keys;
    cub::DoubleBuffer<int64_t> indices;

    /* Sorts, or with no `work` only sets `size`. */
    int run(void *work, size_t &size, int bits, cudaStream_t stream)
    {
        cudaGetLastError(); /* CUB would report an earlier, already handled error as its own */
        if constexpr (sizeof(Key) == 8)
            if (plan.pairs)
                return cub::DeviceRadixSort::SortPairs(work, size, keys, indices, plan.count, 0, bits, stream);
        return cub::DeviceRadixSort::SortKeys(work, size, keys, plan.count, 0, bits, stream);
    }
};

/* CUB caches for ever any failure of its first call, which loads this file's kernels. */
int sort_scratch(sort_job *job, kernel_queue *queue)
{
    const on_device current(queue);
    if (const int error = launch_allowed(reinterpret_cast<const void *>(encode_kernel<uint64_t>), queue->device))
        return error;
    const sort_plan plan = plan_sort(*job);
    size_t work = 0;
    const int error = plan.narrow ? sorter<uint32_t>{ plan }.run(nullptr, work, 32, nullptr)
                                  : sorter<uint64_t>{ plan }.run(nullptr, work, 64, nullptr);
    job->scratch_size = 2 * (plan.keys_size + plan.indices_size) + work;
    return error;
}

template <class Key>
int sort_as(const sort_job &job, const sort_plan &plan, kernel_queue *queue)
{
    const auto stream = static_cast<cudaStream_t>(queue->stream);
    char *const keys = static_cast<char *>(job.scratch), *const indices = keys + 2 * plan.keys_size,
                *const work = indices + 2 * plan.indices_size;
    sorter<Key> s = { plan,
                      { reinterpret_cast<Key *>(keys), reinterpret_cast<Key *>(keys + plan.keys_size) },
                      { reinterpret_cast<int64_t *>(indices),
                        reinterpret_cast<int64_t *>(indices + plan.indices_size) } };
    size_t size = job.scratch_size - size_t(work - keys);

    int error = launch_each(encode_kernel<Key>, plan.count, queue, job, plan, s.keys.Current(), s.indices.Current());
    error = error ? error : s.run(work, size, plan.key_bits + (plan.twice ? 0 : plan.row_bits), stream);
    if constexpr (sizeof(Key) == 8) {
        if (plan.twice && !error) {
            error = launch_each(rows_kernel, plan.count, queue, s.keys.Current(), s.indices.Current(), plan.count,
                                job.length);
            error = error ? error : s.run(work, size, plan.row_bits, stream);
        }
    }
    return error ? error
                 : launch_each(decode_kernel<Key>, plan.count, queue, job, plan, s.keys.Current(), s.indices.Current());
}

int sort(const sort_job *job, kernel_queue *queue)
{
    const on_device current(queue);
    const sort_plan plan = plan_sort(*job);
    return plan.narrow ? sort_as<uint32_t>(*job, plan, queue) : sort_as<uint64_t>(*job, plan, queue);
}

constexpr int SHARED_BINS = PLAIN_SHARED / sizeof(unsigned);
constexpr int N = 8;                   /* elements that a thread loads at once */
constexpr int64_t MAX_SHARE = 1 << 30; /* most elements for a block, so that its counts cannot overflow */

__global__ void histogram_kernel(const __grid_constant__ histogram_job job, int64_t share)
{
    extern __shared__ unsigned own[];
    const int own_bins = job.bins <= SHARED_BINS ? int(job.bins) : 0;
    auto *const counts = reinterpret_cast<unsigned long long *>(job.counts);
    for (int bin = threadIdx.x; bin < own_bins; bin += EACH_THREADS)
        own[bin] = 0;
    __syncthreads();

    const int64_t end = min(job.count, (blockIdx.x + 1) * share);
    for (int64_t at = blockIdx.x * share + threadIdx.x; at < end; at += N * EACH_THREADS) {
        double x[N];
        const int count = run_length<N>(end - at, EACH_SHIFT);
        load(x, { job.in, job.dtype, at * job.stride, EACH_THREADS * job.stride, count });
#pragma unroll
        for (int i = 0; i < N; i++) {
            const int64_t bin = i < count ? histogram_bin(&job, x[i]) : -1;
            if (bin >= 0 && own_bins)
                atomicAdd(&own[bin], 1);
            else if (bin >= 0)
                atomicAdd(&counts[bin], 1);
        }
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < own_bins; bin += EACH_THREADS)
        if (own[bin])
            atomicAdd(&counts[bin], own[bin]);
}

int histogram(const histogram_job *job, kernel_queue *queue)
{
    const int64_t unit = N * EACH_THREADS,
                  share = std::min(blocks_for(job->count, 16 * queue->processors * unit) * unit, MAX_SHARE);
    const size_t shared = job->bins <= SHARED_BINS ? job->bins * sizeof(unsigned) : 0;
    return launch(histogram_kernel, blocks_for(job->count, share), EACH_THREADS, shared, queue, *job, share);
}

} // namespace

const order_kernels order_kernels_cuda = { sort_scratch, sort, histogram };
