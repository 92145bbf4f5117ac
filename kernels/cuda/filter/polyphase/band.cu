/* Resampling as a banded matrix product on the tensor cores.
 *
 * A row is one period of one lane: its columns are frames going in, and outputs coming out. The weights are cut into
 * patches of a group of outputs by a chunk of columns. Only the patches that touch the band are kept, at the index
 * chunk * band.pitch + group. A block takes ROWS rows and a strip of a few groups, whose sums stay in registers while
 * the chunks go by. Each warp has its own rows. */
#include "kernels/cuda/filter/polyphase/band_chunk.cuh"

namespace
{

constexpr int WARPS = 4, ROWS = WARPS * WARP, RESIDENT_BLOCKS = 2;

static_assert(PATCH_PIECES == ROWS, "each thread fetches one piece of a patch");

template <class T>
constexpr int CHUNK = band_tile<T>::COLUMNS;

/* The most groups to a strip, whose sums take 128 registers. Half as many, with three blocks resident, lose 15%. */
template <class T>
constexpr int GROUPS = 32 / sizeof(T);

template <class T>
struct band_shared {
    weight_piece<T> patches[2][GROUPS<T>][PATCH_PIECES];
    band_tile<T> tiles[WARPS];
};

struct tiling {
    int first_group, end_group; /* those of a period that have any outputs to make */
    int strips, groups;         /* strips in all those, and groups to a strip */
    int leap;                   /* about the chunks from one strip to the next */
    int64_t rows;
    tile_layout in, out;
    float gain; /* undoes the scaling of the weights, and of integer samples */
};

/* The column of the oldest frame that an output of the period reads. */
__device__ inline int oldest_column(const polyphase_job &job, int output)
{
    return int((job.band.phase + output * job.down) / job.up);
}

/* The first and the end of the chunks that a group reads. */
template <class T>
__device__ inline int2 chunks_of(const polyphase_job &job, int group)
{
    return { oldest_column(job, group * GROUP) / CHUNK<T>,
             (oldest_column(job, group * GROUP + GROUP - 1) + int(job.reach) - 1) / CHUNK<T> + 1 };
}

/* A block makes one patch. No group reads more than `most` chunks. */
template <class T>
__global__ void __launch_bounds__(PATCH_PIECES)
    fill_kernel(const __grid_constant__ polyphase_job job, int most, T scale)
{
    constexpr int EACH = PIECE_BYTES / sizeof(T);
    const int group = blockIdx.x / most, g = threadIdx.x % WARP / TENSOR_PARTS;
    const int2 chunks = chunks_of<T>(job, group);
    const int chunk = chunks.x + blockIdx.x % most;
    if (chunk >= chunks.y)
        return;
    const int output = group * GROUP + g / 2 * OWN_OUTPUTS + threadIdx.x / (2 * WARP) * 2 + g % 2;
    const int column = chunk * CHUNK<T> + (threadIdx.x / WARP % 2 * TENSOR_PARTS + threadIdx.x % TENSOR_PARTS) * EACH;
    const int first = column - oldest_column(job, output);
    const weight_row<T> row(job, (job.band.phase + output * job.down) % job.up);
    const auto weight = [&](int i) { return first + i >= 0 && first + i < job.reach ? row[first + i] * scale : 0; };
    auto *patch = static_cast<weight_piece<T> *>(job.band.weights) + (chunk * job.band.pitch + group) * PATCH_PIECES;
    if constexpr (sizeof(T) == 4)
        patch[threadIdx.x] = halves_split(weight(0), weight(1), weight(2), weight(3));
    else
        patch[threadIdx.x] = { weight(0), weight(1) };
}

__device__ inline unsigned bits_below(int count)
{
    return count <= 0 ? 0 : count < 32 ? (1U << count) - 1 : ~0U;
}

/* Calls polyphase_mend() on the warp's outputs. Each thread gives its own row's lane, and the range of its outputs from
 * `first` on. */
template <class T>
__device__ __noinline__ void mend(const polyphase_job &job, int own_lane, int64_t first, int2 range)
{
#pragma unroll 1
    for (int row = 0; row < WARP; row++) {
        const int lane = warp_read(own_lane, row);
        const int64_t end = warp_read(first + range.y, row);
        for (int64_t n = warp_read(first + range.x, row) + threadIdx.x % WARP; n < end; n += WARP)
            polyphase_mend<T>(job, lane, n);
    }
}

/* Stores the first `width` of the strip's outputs, which in the thread's own row start at output `first` of `lane`. */
template <class T>
__device__ __forceinline__ void store(const group_sums<T> (&sums)[GROUPS<T>], band_tile<T> &tile,
                                      const polyphase_job &job, tile_layout layout, int lane, int64_t first, int width)
{
    const int2 range = { int(max(-first, int64_t(0))), int(min(job.count - first, int64_t(width))) };
    tile.starts[threadIdx.x % WARP] = address_of(job.out, lane, first);
    bool spoilt = false;
#pragma unroll 1
    for (int column = 0; warp_any(column < range.y); column += CHUNK<T>) {
#pragma unroll
        for (int g = 0; g < GROUPS<T>; g++)
            if (g * GROUP / CHUNK<T> * CHUNK<T> == column)
                spoilt |= put_group(tile, g * GROUP % CHUNK<T>, sums[g]);
        tile_store(tile, layout, column,
                   (bits_below(range.y - column) & ~bits_below(range.x - column)) | ~bits_below(CHUNK<T>));
    }
    if (warp_any(spoilt))
        mend<T>(job, lane, first, range);
}

/* In is int16_t, float (which stands for int32 too) or double, and T is the type of the sums. */
template <class In, class T>
__global__ void __launch_bounds__(ROWS, RESIDENT_BLOCKS)
    band_kernel(const __grid_constant__ polyphase_job job, const __grid_constant__ tiling t)
{
    extern __shared__ __align__(16) char memory[];
    auto &shared = *reinterpret_cast<band_shared<T> *>(memory);
    band_tile<T> &tile = shared.tiles[threadIdx.x / WARP];
    const polyphase_band &band = job.band;
    const int member = threadIdx.x % WARP, first_group = t.first_group + blockIdx.x % t.strips * t.groups;
    const unsigned lanes = signal_lanes(&job.out), first_row = blockIdx.x / t.strips * ROWS;
    const unsigned last_row = min(first_row + ROWS, unsigned(t.rows)) - 1, row = min(first_row + threadIdx.x, last_row);
    const int lane = int(row % lanes), period = int(row / lanes);
    const auto first_output = [&](unsigned p, int group) {
        return int64_t(p) * band.outputs + group * GROUP - job.band_skip;
    };

    /* The first threads of each warp keep the range of chunks of one group each. */
    const int group = first_group + member;
    const bool wanted = member < t.groups && group < t.end_group &&
                        first_output(first_row / lanes, group) < job.count &&
                        first_output(last_row / lanes, group + 1) > 0;
    const unsigned groups = warp_ballot(wanted);
    if (!groups)
        return;
    const int2 chunks = wanted ? chunks_of<T>(job, group) : int2{};
    const int first_chunk = warp_read(chunks.x, __ffs(groups) - 1), end_chunk = warp_read(chunks.y, 31 - __clz(groups));

    /* The chunks of the thread's own row that are inside the block, with a frame to spare at each end. */
    const int64_t origin = job.band_base - (job.reach - 1) + int64_t(period) * band.inputs;
    const auto chunks_in = [&](int64_t frames) {
        return int(min(max(frames, int64_t(0)) / CHUNK<T>, int64_t(end_chunk)));
    };
    const int2 inside = { chunks_in(CHUNK<T> - origin), chunks_in(job.in.end - 1 - origin) };
    tile.starts[member] = address_of(job.in.now, lane, origin);
    warp_sync();

    /* Starts to fetch a chunk's samples and patches, and returns the groups that it has patches for. */
    const quad<float> *own_piece =
        static_cast<const quad<float> *>(band.weights) + first_group * PATCH_PIECES + threadIdx.x;
    const auto fetch = [&](int chunk, int slot) {
        const unsigned active = warp_ballot(chunk >= chunks.x && chunk < chunks.y);
        tile_fetch<In>(tile, t.in, chunk * CHUNK<T>, !warp_any(chunk < inside.x || chunk >= inside.y), job, lane,
                       origin);
        const quad<float> *pieces = own_piece + chunk * band.pitch * PATCH_PIECES;
#pragma unroll
        for (int g = 0; g < GROUPS<T>; g++)
            if (active & (1 << g))
                stage_one(reinterpret_cast<quad<float> *>(&shared.patches[slot][g][threadIdx.x]),
                          pieces + g * PATCH_PIECES);
        return active;
    };

    /* Neighbouring strips share most of their frames. Going by leaps, they read those at about the same time, and so
     * find them in the cache. */
    group_sums<T> sums[GROUPS<T>] = {};
    unsigned next = 0;
    for (int step = first_chunk - 1, chunk = first_chunk, lap = first_chunk; step < end_chunk; step++) {
        const unsigned active = next;
        const auto *patches = shared.patches[step & 1];
        chunk_part<In> samples;
        stage_wait();
        if (active)
            samples.read(tile, t.in, job.in.now.dtype);
        warp_sync();
        if (step + 1 < end_chunk)
            next = fetch(chunk, ~step & 1);
        chunk = chunk + t.leap < end_chunk ? chunk + t.leap : ++lap;
        if (!active)
            continue;

        patch_part<T> weights;
        weights.read(patches[__ffs(active) - 1]);
        samples.prepare(t.gain);
#pragma unroll
        for (int g = 0; g < GROUPS<T>; g++)
            if (active & (1 << g))
                samples.multiply(sums[g], weights, [&] {
                    if (g + 1 < GROUPS<T> && (active & (2 << g)))
                        weights.read(patches[g + 1]);
                });
    }
    const int width = min(t.groups * GROUP, band.outputs - first_group * GROUP);
    store(sums, tile, job, t.out, lane, first_output(period, first_group),
          first_row + threadIdx.x > last_row ? 0 : width);
}

int most_groups(const polyphase_job *job)
{
    return dtype_is_double(job->out.dtype) ? GROUPS<double> : GROUPS<float>;
}

int chunk_of(const polyphase_job *job)
{
    return dtype_is_double(job->out.dtype) ? CHUNK<double> : CHUNK<float>;
}

/* The most chunks that `outputs` neighbouring outputs read. */
int64_t most_chunks(const polyphase_job *job, int64_t outputs)
{
    return blocks_for(job->reach - 1 + blocks_for((outputs - 1) * job->down, job->up), chunk_of(job)) + 1;
}

tile_layout layout_of(const kernel_signal &s)
{
    return { int(lane_stride(&s) * polyphase_part_size(s.dtype)),
             std::max(lanes_abreast(s), dtype_is_double(s.dtype) ? 2 : 1) };
}

/* Strips are narrowed until every multiprocessor has a block. */
tiling choose_tiling(const polyphase_job *job, const kernel_queue *queue)
{
    const int64_t end = job->band_skip + job->count, periods = blocks_for(end, job->band.outputs);
    tiling t = {};
    t.first_group = periods == 1 ? job->band_skip / GROUP : 0;
    t.end_group = int(blocks_for(periods == 1 ? end : job->band.outputs, GROUP));
    t.rows = periods * signal_lanes(&job->out);
    const int groups = t.end_group - t.first_group;
    const int64_t strips = blocks_for(queue->processors, blocks_for(t.rows, ROWS));
    t.groups = int(blocks_for(groups, std::max(strips, blocks_for(groups, most_groups(job)))));
    t.strips = int(blocks_for(groups, t.groups));
    t.leap = int(std::max<int64_t>((t.groups * GROUP * job->down / job->up + chunk_of(job) / 2) / chunk_of(job), 1));
    t.in = layout_of(job->in.now);
    t.out = layout_of(job->out);
    t.gain = job->band.unit * (dtype_is_integer(job->in.now.dtype) ? 0x1p-31F : 1);
    return t;
}

template <class In, class T>
int launch_as(const polyphase_job *job, kernel_queue *queue)
{
    const tiling t = choose_tiling(job, queue);
    return launch(band_kernel<In, T>, blocks_for(t.rows, ROWS) * t.strips, ROWS, sizeof(band_shared<T>), queue, *job,
                  t);
}

/* Past these limits, a sum would have too many terms, or a column's index could overflow. */
constexpr int64_t MAX_TAPS = 16384, MAX_PERIOD = 1 << 20;

/* Multiply-adds that the plain kernels do on a multiprocessor while a block here takes one chunk. */
constexpr int64_t CHUNK_COST = 4096;

} // namespace

/* A period is the fewest cycles of the phases that nearly fill their strips. */
size_t polyphase_band_plan(polyphase_job *job, double largest)
{
    const int64_t strip = most_groups(job) * GROUP;
    int64_t cycles = 1;
    while (blocks_for(cycles * job->up, strip) * strip * 5 > cycles * job->up * 6)
        cycles++;
    if (job->reach > MAX_TAPS || job->down > job->reach * job->up ||
        cycles * std::max(job->up, job->down) > MAX_PERIOD || !(largest > 0x1p-60 && largest < 0x1p60))
        return 0;
    polyphase_band &band = job->band;
    band.outputs = int(cycles * job->up);
    band.inputs = int(cycles * job->down);
    band.unit = ldexpf(1, ilogb(largest) - HALF_RANGE);

    /* The pitch is the most groups that read one chunk. */
    const int64_t groups = blocks_for(band.outputs, GROUP);
    const int64_t readers = blocks_for((job->reach + chunk_of(job) - 1) * job->up, job->down);
    band.pitch = int(std::min(blocks_for(readers - 1, GROUP) + 1, groups));
    return size_t(most_chunks(job, groups * GROUP) * band.pitch + groups) * PATCH_PIECES * PIECE_BYTES;
}

int polyphase_band_fill(const polyphase_job *job, kernel_queue *queue)
{
    const int most = int(most_chunks(job, GROUP));
    const int64_t blocks = blocks_for(job->band.outputs, GROUP) * most;
    return dtype_is_double(job->out.dtype)
               ? launch(fill_kernel<double>, blocks, PATCH_PIECES, 0, queue, *job, most, 1.0)
               : launch(fill_kernel<float>, blocks, PATCH_PIECES, 0, queue, *job, most, 1 / job->band.unit);
}

bool polyphase_band_takes(const polyphase_job *job, const kernel_queue *queue)
{
    if (!job->band.weights)
        return false;
    const tiling t = choose_tiling(job, queue);
    const int64_t blocks = std::max<int64_t>(blocks_for(t.rows, ROWS) * t.strips, queue->processors);
    return t.rows <= INT32_MAX &&
           polyphase_work(job) >= double(blocks * most_chunks(job, t.groups * GROUP) * CHUNK_COST);
}

int polyphase_band_run(const polyphase_job *job, kernel_queue *queue)
{
    if (dtype_is_double(job->out.dtype))
        return launch_as<double, double>(job, queue);
    return job->in.now.dtype == GSIG_INT16 ? launch_as<int16_t, float>(job, queue)
                                           : launch_as<float, float>(job, queue);
}
