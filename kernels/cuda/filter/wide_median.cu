/* Medians of windows too wide for merged_median.cu, at a cost that does not grow with the width.
 *
 * A block holds a tile of samples as integer keys, and finds the medians of all the windows within it by a wavelet
 * matrix. For each bit in turn, from the highest, it moves the keys whose bit is 0 before the others, keeping their
 * order. The keys of a window that still agree with its median then stay adjacent, so a window is a range that follows
 * one of the two sides. Once every range holds one key, or equal keys, those are the medians. */
#include "kernels/cuda/filter/network.cuh"
#include "kernels/cuda/lanes.cuh"

namespace
{

constexpr int EACH = 8; /* keys and windows to a thread */
constexpr int MAX_THREADS = 512, MAX_TILE = EACH * MAX_THREADS;

/* One flag for each position of the tile. Thread t owns positions EACH * t and the next few. */
struct flag_counts {
    unsigned groups[MAX_THREADS + 1]; /* a thread's flags, and above them the count of those in earlier threads */
    int warps[MAX_THREADS / WARP];

    /* Returns how many flags are set before the caller's. The whole block must call this; it ends with a barrier. */
    __device__ int set(unsigned flags)
    {
        const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP, own = __popc(flags);
        int sum = own;
#pragma unroll
        for (int distance = 1; distance < WARP; distance *= 2) {
            const int earlier = warp_earlier(sum, distance);
            sum += lane >= distance ? earlier : 0;
        }
        if (lane == WARP - 1)
            warps[warp] = sum;
        __syncthreads();
        sum +=
            warp_sum<MAX_THREADS / WARP>(lane % (MAX_THREADS / WARP) < warp ? warps[lane % (MAX_THREADS / WARP)] : 0);
        groups[threadIdx.x] = unsigned(sum - own) << EACH | flags;
        if (threadIdx.x == blockDim.x - 1)
            groups[blockDim.x] = unsigned(sum) << EACH;
        __syncthreads();
        return sum - own;
    }

    /* How many flags are set before a position, which may be the tile's end. */
    __device__ int before(unsigned position) const
    {
        const unsigned group = groups[position / EACH];
        return int(group >> EACH) + __popc(group & ((1U << position % EACH) - 1));
    }
};

/* A key's index in shared memory; the padding puts adjacent threads' keys in different banks. */
__device__ inline int slot_of(unsigned position)
{
    return int(position + position / WARP);
}

/* A block makes `outputs` of one row, which has `tiles` blocks. */
template <class T>
__global__ void __launch_bounds__(MAX_THREADS, 2)
    wide_median_kernel(const __grid_constant__ neighbours_job job, int outputs, unsigned tiles)
{
    using Key = key_of<T>;
    extern __shared__ __align__(16) char memory[];
    __shared__ flag_counts counts;
    __shared__ Key used_bits; /* bits set in any sample; PCM leaves the lowest clear */
    Key *keys = reinterpret_cast<Key *>(memory), *own = keys + slot_of(EACH * threadIdx.x);
    const int64_t row = blockIdx.x / tiles, first = int64_t(blockIdx.x % tiles) * outputs;
    const int size = int(job.size[1]), count = int(min(job.width - first, int64_t(outputs))), tile = EACH * blockDim.x;
    const T *in = static_cast<const T *>(job.in) + neighbours_row(&job, row) + first;
#pragma unroll
    for (int i = 0, n = threadIdx.x; i < EACH; i++, n += blockDim.x)
        keys[slot_of(n)] = to_key(__ldg(in + min(n, count + size - 2)));
    if (!threadIdx.x)
        used_bits = 0;
    __syncthreads();

    unsigned nans = 0;
    Key used = 0;
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        nans |= unsigned(isnan(from_key<T>(own[i]))) << i;
        used |= from_key<Key>(own[i]);
    }
    for (int distance = WARP / 2; distance; distance /= 2)
        used |= warp_read(used, int(threadIdx.x % WARP) ^ distance);
    if (threadIdx.x % WARP == 0)
        atomicOr(&used_bits, used);
    counts.set(nans);

    /* The median of window i is the key that has ranks[i] smaller ones in its range. */
    int begins[EACH], ends[EACH], ranks[EACH];
    nans = 0;
#pragma unroll
    for (int i = 0, n = threadIdx.x; i < EACH; i++, n += blockDim.x) {
        begins[i] = min(n, count - 1);
        ends[i] = begins[i] + size;
        ranks[i] = size / 2;
        nans |= unsigned(counts.before(ends[i]) != counts.before(begins[i])) << i;
    }

    const Key unused = (used_bits - 1) & ~used_bits; /* the bits below the lowest that is used */
    bool undecided = true;
#pragma unroll 1
    for (Key bit = Key(1) << (8 * sizeof(Key) - 1); __syncthreads_or(undecided) && bit > unused; bit >>= 1) {
        Key held[EACH];
        unsigned flags = 0;
#pragma unroll
        for (int i = 0; i < EACH; i++) {
            held[i] = own[i];
            flags |= unsigned((held[i] & bit) != 0) << i;
        }
        const int earlier = counts.set(flags), zeros = tile - counts.before(tile);
        if (!zeros || zeros == tile)
            continue;
        int next_zero = EACH * threadIdx.x - earlier, next_one = zeros + earlier;
#pragma unroll
        for (int i = 0; i < EACH; i++)
            keys[slot_of(flags >> i & 1 ? next_one++ : next_zero++)] = held[i];

        undecided = false;
#pragma unroll
        for (int i = 0; i < EACH; i++) {
            const int ones_to_begin = counts.before(begins[i]), ones_to_end = counts.before(ends[i]);
            const int low_begin = begins[i] - ones_to_begin, low_end = ends[i] - ones_to_end;
            const bool high = ranks[i] >= low_end - low_begin;
            ranks[i] -= high ? low_end - low_begin : 0;
            begins[i] = high ? zeros + ones_to_begin : low_begin;
            ends[i] = high ? zeros + ones_to_end : low_end;
            undecided |= ends[i] - begins[i] > 1;
        }
    }

    T *out = static_cast<T *>(job.out) + row * job.out_pitch + first * job.out_step;
#pragma unroll
    for (int i = 0, n = threadIdx.x; i < EACH; i++, n += blockDim.x)
        if (n < count)
            out[n * job.out_step] = nans >> i & 1 ? T(NAN) : from_key<T>(keys[slot_of(begins[i])]);
}

} // namespace

bool wide_median_takes(const neighbours_job *job)
{
    return job->size[0] == 1 && job->size[1] <= MAX_TILE - MAX_TILE / 16;
}

/* A tile of about eight windows wastes little on its overlap with the next. */
int wide_median(const neighbours_job *job, kernel_queue *queue)
{
    const int reach = int(job->size[1]) - 1;
    const int64_t wanted = std::min<int64_t>(std::max(8 * reach, MAX_TILE / 4), job->width + reach);
    const int threads = std::min(int(blocks_for(wanted, EACH * WARP)) * WARP, MAX_THREADS), tile = EACH * threads;
    const int64_t tiles = blocks_for(job->width, tile - reach);
    const bool doubles = dtype_is_double(job->dtype);
    return launch(doubles ? wide_median_kernel<double> : wide_median_kernel<float>, job->images * job->height * tiles,
                  threads, (tile + tile / WARP) * (doubles ? sizeof(double) : sizeof(float)), queue, *job, tile - reach,
                  unsigned(tiles));
}
