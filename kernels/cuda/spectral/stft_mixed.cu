/* Spectra of any type and any usual size in one kernel: nothing but the samples and the result touches memory.
 *
 * A block works on a tile of windows in three steps, each with the order of threads that suits its accesses:
 *   1. It loads, detrends and weighs the windows, and does the transform's first pass; see stft_load.cuh, or for
 *      the few sizes that would need too many threads, stft_stage.cuh.
 *   2. It does the other passes in shared memory; see mixed_fft.cuh.
 *   3. It makes the bins, and writes them, their mel bands or their products with a second signal's; see
 * stft_store.cuh. An even number N of real samples is folded into M = N / 2 complex points, and bins k and M - k are
 * unfolded from the same two of their transform. No two windows share a transform, so none takes another's rounding
 * errors or NaNs. */
#include "kernels/cuda/spectral/stft.cuh"
#include "kernels/cuda/spectral/stft_stage.cuh"
#include "kernels/cuda/spectral/stft_store.cuh"

namespace
{

constexpr int BANKS = 16;                /* in points of single precision */
constexpr int SECTOR_LOG2 = 3;           /* floats in a sector of the cache */
constexpr int64_t MAX_ITEMS = INT32_MAX; /* in a launch */

/* Threads that a multiprocessor holds, with 64 registers each, or 128 in double. On an H200, more registers gain
 * nothing. */
__host__ __device__ constexpr int max_threads(size_t point_size)
{
    return point_size == sizeof(float2) ? 1024 : 512;
}

template <class V>
__global__ void tables_kernel(const __grid_constant__ stft_tile tile)
{
    const int m = tile.fft.points, k = blockIdx.x * blockDim.x + threadIdx.x;
    if (k < tile.fft.twiddles)
        static_cast<V *>(tile.twiddles)[k] = mixed_twiddle<V>(tile.fft, k);
    if (k < tile.entries.value) {
        static_cast<V *>(tile.unfolding)[k] = computed_root<V>(2 * m, k);
        tile.places[k] = { uint16_t(tile.fft.place_of_bin(k)), uint16_t(tile.fft.place_of_bin((m - k) % m)) };
    }
}

/* Only the GENERAL kernel takes staged tiles and cross spectra, whose code would slow other jobs by up to 5%. */
template <class V, bool GENERAL>
__global__ void __launch_bounds__(max_threads(sizeof(V)), 1)
    mixed_kernel(const __grid_constant__ stft_job job, const __grid_constant__ stft_tile tile)
{
    extern __shared__ double2 memory[];
    V *shared = reinterpret_cast<V *>(memory);
    for (int round = 0;;) {
        if (GENERAL && tile.staged)
            stage_tile(job, tile, round, shared, memory + tile.spare);
        else
            fill_tile<GENERAL>(job, tile, round, shared, memory + tile.spare);
        mixed_finish(tile.fft, static_cast<const V *>(tile.twiddles),
                     shared + (threadIdx.x & (tile.windows() - 1)) * tile.pitch, threadIdx.x >> tile.windows_log2,
                     blockDim.x >> tile.windows_log2);
        if (tile.folded)
            store_tile<true, GENERAL>(job, tile, round, shared, reinterpret_cast<real_of<V> *>(memory + tile.spare));
        else
            store_tile<false, GENERAL>(job, tile, round, shared, reinterpret_cast<real_of<V> *>(memory + tile.spare));
        if (++round == tile.rounds)
            break;
        __syncthreads();
    }
}

auto kernel_for(const stft_shape *shape, const stft_tile &tile)
{
    if (tile.staged || shape->values == STFT_CROSS)
        return dtype_is_double(shape->dtype) ? mixed_kernel<double2, true> : mixed_kernel<float2, true>;
    return dtype_is_double(shape->dtype) ? mixed_kernel<double2, false> : mixed_kernel<float2, false>;
}

size_t point_size(const stft_shape *shape)
{
    return 2 * stft_real_size(shape);
}

size_t shared_size(const stft_shape *shape, const stft_tile &tile)
{
    const size_t sums = (tile.windows() + tile.threads / WARP * tile.abreast()) * sizeof(double2);
    return tile.spare * sizeof(double2) + std::max(sums, tile.windows() * tile.power_pitch * stft_real_size(shape));
}

/* The least power of two that is at least n, as its exponent. */
int log2_up(int64_t n)
{
    return n > 1 ? 64 - __builtin_clzll(n - 1) : 0;
}

/*
 * In the later passes, adjacent threads take adjacent windows, and have no bank conflicts if the pitch is an odd
 * multiple of `unit`. Of those multiples, the pitch is the nearest to `run`, modulo the banks: in the first pass, `run`
 * threads take adjacent points of one window.
 */
int pitch_for(const stft_tile &tile)
{
    const int unit = std::max(BANKS >> tile.windows_log2, 1);
    const int run = tile.abreast_log2 ? BANKS >> tile.abreast_log2 : tile.fft.columns.value;
    return tile.fft.span() + (((run / unit | 1) * unit - tile.fft.span()) & (BANKS - 1));
}

/* An H200 is fastest with about six blocks on a multiprocessor. Interleaved channels are worth a larger block, which
 * uses more of each sector that it loads. */
int best_windows_log2(int columns, int adjacent, int signals_log2, int most_threads)
{
    const int usual = log2_up(blocks_for(most_threads * 5 / 32, columns));
    int wide = std::min(log2_up(adjacent), SECTOR_LOG2);
    while (wide > (adjacent > 2) && columns << (wide + signals_log2) > most_threads / 2)
        wide--;
    return std::max(usual, wide + signals_log2);
}

/* Threads for a staged tile: at most `most`, in a number that leaves few idle in the last turn of the largest radix. */
int staged_threads(const stft_tile &tile, int most)
{
    const int butterflies = tile.fft.pass[1].butterflies << tile.windows_log2;
    return int(blocks_for(butterflies, blocks_for(butterflies, most)));
}

/* The sizes of a tile, for input that has `adjacent` channels side by side. If no tile fits, its plan has no passes. */
stft_tile tile_of_kind(const stft_shape *shape, bool staged, int adjacent, const kernel_queue *queue)
{
    const bool real = !dtype_is_complex(shape->dtype), folded = real && shape->nfft % 2 == 0;
    stft_tile tile = { mixed_plan_for(folded ? shape->nfft / 2 : shape->nfft, staged), folded, staged };
    if (!tile.fft.passes)
        return {};
    tile.entries = divider(real ? tile.fft.points / 2 + 1 : tile.fft.points);
    if (shape->values == STFT_BANDS) /* an odd number of quads, so that the windows start in different banks */
        tile.power_pitch = (int(blocks_for(shape->bins, MEL_QUAD)) | 1) * MEL_QUAD;

    const int most_threads = max_threads(point_size(shape)), signals_log2 = shape->values == STFT_CROSS;
    tile.windows_log2 =
        staged ? signals_log2 : best_windows_log2(tile.fft.columns.value, adjacent, signals_log2, most_threads);
    for (; tile.windows_log2 >= signals_log2; tile.windows_log2--) {
        tile.own_log2 = tile.windows_log2 - signals_log2;
        tile.abreast_log2 = std::min(log2_up(std::min(adjacent, BANKS)), tile.own_log2);
        tile.pitch = pitch_for(tile);
        tile.spare = int(blocks_for(tile.windows() * tile.pitch * point_size(shape), sizeof(double2)));
        const bool room_for_two = 2 * shared_size(shape, tile) <= queue->shared;
        const int threads =
            staged ? staged_threads(tile, most_threads >> room_for_two) : tile.fft.columns.value << tile.windows_log2;
        tile.threads = int(blocks_for(threads, WARP)) * WARP;
        if (tile.threads <= most_threads && shared_size(shape, tile) <= queue->shared)
            return tile;
    }
    return {};
}

/* Staging two signals is worthwhile only at small radices. At larger ones, each signal fills a block well by itself,
 * and writing their spectra to memory is up to 30% faster on an H200. */
stft_tile tile_for(const stft_shape *shape, int adjacent, const kernel_queue *queue)
{
    constexpr int MAX_PAIRED_RADIX = 9;
    const stft_tile direct = tile_of_kind(shape, false, adjacent, queue);
    if (direct.fft.passes)
        return direct;
    const stft_tile staged = tile_of_kind(shape, true, adjacent, queue);
    return shape->values == STFT_CROSS && staged.fft.pass[1].radix > MAX_PAIRED_RADIX ? stft_tile{} : staged;
}

/* Divides the tile between items and each item's windows. An item gets as many windows as leave few slots empty. */
void share_out(const stft_job *job, stft_tile *tile)
{
    const int64_t run = job->pool ? std::clamp<int64_t>(job->grid.items, 1, blocks_for(job->grid.step, GRID_ONE)) : 1;
    int depth_log2 = tile->own_log2 - tile->abreast_log2;
    while (blocks_for(run, 1 << depth_log2) << depth_log2 > run + run / 8)
        depth_log2--;
    tile->items_log2 = tile->own_log2 - depth_log2;
    tile->rounds = int(blocks_for(run, 1 << depth_log2));
}

void locate_samples(const stft_job *job, stft_tile *tile)
{
    const int parts = dtype_parts(job->shape.dtype), n = int(job->shape.nperseg);
    const int64_t stride = job->in.frame_stride * parts;
    tile->window_step = job->shape.hop * stride;
    tile->channel_step = job->in.channels > 1 ? job->in.channel_stride * parts : 0;
    tile->point_step = tile->folded ? 2 * stride : stride;
    tile->second_part = tile->folded ? stride : 1;
    tile->middle = n / 2 * stride;
    const intptr_t to_second = job->second ? intptr_t(job->second) - intptr_t(job->in.data) : 0;
    tile->second_signal = to_second / intptr_t(gsig_dtype_size(job->shape.dtype) / parts);
    tile->firsts = tile->folded ? (n + 1) / 2 : n;
    tile->seconds = tile->folded ? n / 2 : n * (parts - 1);
    tile->adjacent = !dtype_is_integer(job->shape.dtype) && tile->point_step == 2 &&
                     tile->seconds == tile->fft.points && (tile->window_step | tile->channel_step) % 2 == 0 &&
                     (reinterpret_cast<uintptr_t>(job->in.data) | to_second) % point_size(&job->shape) == 0;
}

void locate_tables(const stft_job *job, stft_tile *tile)
{
    char *unfolding = static_cast<char *>(job->scratch) + tile->fft.twiddles * point_size(&job->shape);
    tile->twiddles = job->scratch;
    tile->unfolding = unfolding;
    tile->places = reinterpret_cast<ushort2 *>(unfolding + tile->entries.value * point_size(&job->shape));
}

} // namespace

bool stft_mixed_takes(const stft_shape *shape, const kernel_queue *queue)
{
    return tile_for(shape, 1, queue).fft.passes;
}

stft_needs stft_mixed_needs(const stft_shape *shape, const kernel_queue *queue)
{
    const stft_tile tile = tile_for(shape, 1, queue);
    const size_t point = point_size(shape), entries = tile.entries.value;
    const int blocks = std::min(max_threads(point) / tile.threads, int(queue->shared / shared_size(shape, tile)));
    return { 0,
             (tile.fft.twiddles + entries) * point + entries * sizeof(ushort2),
             tile.folded ? 0.5 : 1,
             shape->values == STFT_POWER || shape->values == STFT_CROSS,
             int64_t(queue->processors) * blocks * tile.own_windows(),
             tile_for(shape, BANKS, queue).abreast() };
}

int stft_mixed_prepare(const stft_job *job, kernel_queue *queue)
{
    stft_tile tile = tile_for(&job->shape, 1, queue);
    locate_tables(job, &tile);
    return launch(dtype_is_double(job->shape.dtype) ? tables_kernel<double2> : tables_kernel<float2>,
                  blocks_for(tile.fft.points, EACH_THREADS), EACH_THREADS, 0, queue, tile);
}

int stft_mixed(const stft_job *job, kernel_queue *queue)
{
    stft_tile tile = tile_for(&job->shape, job->in.channel_stride == 1 ? job->in.channels : 1, queue);
    share_out(job, &tile);
    locate_samples(job, &tile);
    locate_tables(job, &tile);
    tile.edge_gain = dtype_is_complex(job->shape.dtype) ? 1 : float(job->edge_gain);
    tile.curve = mel_curve<float>(job->law);

    /* Pooled rows are few, so only jobs with no pooling can take several launches. */
    stft_job part = *job;
    const int64_t most = MAX_ITEMS / job->in.channels;
    const int64_t step = job->shape.hop * job->in.frame_stride * int64_t(gsig_dtype_size(job->shape.dtype));
    int error = 0;
    for (int64_t first = 0; first < job->rows && !error; first += most) {
        part.in.data = static_cast<char *>(job->in.data) + first * step;
        part.out = static_cast<char *>(job->out) + first * stft_row_size(job);
        tile.all_items = unsigned(std::min(most, job->rows - first) * job->in.channels);
        error = launch(kernel_for(&job->shape, tile), blocks_for(tile.all_items, tile.items()), tile.threads,
                       shared_size(&job->shape, tile), queue, part, tile);
    }
    return error;
}
