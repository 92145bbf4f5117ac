/* Power spectra of real input in one kernel, for N from 256 to 4096: each sample is read from memory once, and each
 * bin written once.
 *
 * A window's N samples are taken as M = N / 2 complex points z, and belong to a group of LANES lanes of one warp, so
 * no barrier is wider than a warp. With M = POINTS x LANES:
 *   1. Lane n loads z[n], z[n + LANES], ... and transforms those POINTS in its registers.
 *   2. The lanes exchange through shared memory, the only time that they do.
 *   3. Lane t takes rows t and POINTS - t. A twiddled transform of the first gives Z[k] for k = t + POINTS i, and the
 *      same transform of the second, conjugated, gives conj Z[M - k]: just the pairs that make bins k and M - k.
 *   4. Powers go through shared memory once more, since rows of M + 1 floats are never aligned and whole lines are.
 * Rows 0 and POINTS / 2 are their own mirrors, so lane 0 pairs within them. */
#include "kernels/cuda/spectral/fft.cuh"
#include "kernels/cuda/spectral/stft.cuh"

/* Hopper is short of loads in flight here, not of bandwidth: asking L2 for the samples this far ahead saves 8%. */
constexpr int PREFETCH_SAMPLES = 1 << 20;

namespace
{

template <int N>
struct geometry {
    static constexpr int M = N / 2;
    static constexpr int POINTS = N <= 256 ? 16 : N <= 1024 ? 32 : 64;
    static constexpr int LANES = M / POINTS;
    static constexpr int STAGES = LANES == 8 ? 3 : LANES == 16 ? 4 : 5;
    static constexpr int ROWS = POINTS / 2;     /* in each half of the exchange */
    static constexpr int PAIRS = ROWS / LANES;  /* of rows, for a lane */
    static constexpr int GROUPS = WARP / LANES; /* in a warp */

    /* Shared memory, padded so that no access has a bank conflict. */
    static constexpr int ROW_PITCH = LANES + 2;                                 /* float2 */
    static constexpr int GROUP_PITCH = ROWS * ROW_PITCH + (LANES == 8 ? 8 : 0); /* float2 */
    static constexpr int POWER_PITCH = M + LANES;                               /* float */

    /* On Hopper, 1 or 2 warps a block lose up to 7%, and a quarter more registers 3 to 10%. */
    static constexpr int WARPS = 4;
    static constexpr int REGISTERS = POINTS == 16 ? 64 : POINTS == 32 ? 102 : 168;
    static constexpr int SUMMING_BLOCKS = POINTS == 16 ? 5 : POINTS == 32 ? 4 : 2; /* the most that spill nothing */
};

enum variant {
    PLAIN,   /* whole windows of adjacent floats, aligned in pairs, with no detrending */
    GENERAL, /* any other input */
    POOLED,
    SUMMED, /* Welch's usual case: POOLING_SUM of input as for PLAIN, which may have its mean removed */
};

/* The twiddles that differ by lane, each kind adjacent so that a group loads it at once. */
template <int N>
struct twiddles {
    using G = geometry<N>;
    float2 squares[G::STAGES + 1][G::ROWS]; /* W(N)^(row * 2^s) */
    float2 upper[G::ROWS];                  /* as squares[0], but row 0 stands for row POINTS / 2 */
    float2 middle[G::LANES];                /* brings row POINTS / 2 to the twiddles of row 0 */

    constexpr twiddles() : squares(), upper(), middle()
    {
        for (int row = 0; row < G::ROWS; row++) {
            for (int s = 0; s <= G::STAGES; s++)
                squares[s][row] = unit_root(N, row << s);
            upper[row] = unit_root(N, row ? row : G::ROWS);
        }
        for (int lane = 0; lane < G::LANES; lane++)
            middle[lane] = unit_root(2 * G::LANES, 2 * G::LANES - lane);
    }
};

template <int N>
__device__ const twiddles<N> lane_twiddles;

/* A lane's bins: for each pair of rows and each i, k and M - k. Lane 0 also has M / 2. */
template <int N>
struct lane_bins {
    float2 pairs[geometry<N>::PAIRS][geometry<N>::LANES];
    float middle;
};

template <int N, class T>
__device__ __forceinline__ void load_strided(const stft_job &job, int64_t at, int lane, float2 *z)
{
    using G = geometry<N>;
    const int64_t stride = job.in.frame_stride;
    const T *x = static_cast<const T *>(job.in.data) + at + 2 * lane * stride;
    const int left = int(job.shape.nperseg) - 2 * lane;
#pragma unroll
    for (int i = 0; i < G::POINTS; i++, x += 2 * G::LANES * stride)
        z[i] = { 2 * G::LANES * i < left ? float(x[0]) : 0, 2 * G::LANES * i + 1 < left ? float(x[stride]) : 0 };
}

/* Removes the least-squares line. The first sample goes first, so that a large offset costs the sums no digits. */
template <int N>
__device__ __forceinline__ void detrend(const stft_job &job, int lane, float2 *z)
{
    using G = geometry<N>;
    const int n = int(job.shape.nperseg), left = n - 2 * lane;
    const float pivot = warp_read<G::LANES>(z[0].x, 0), position = 2 * lane - (n - 1) / 2.F;
    float sum = 0, moment = 0;
#pragma unroll
    for (int i = 0; i < G::POINTS; i++) {
        const int step = 2 * G::LANES * i;
        z[i] = { step < left ? z[i].x - pivot : 0, step + 1 < left ? z[i].y - pivot : 0 };
        sum += z[i].x + z[i].y;
        moment += (z[i].x + z[i].y) * float(step) + z[i].y;
    }
    const float weight = job.detrend > 1 && n > 1 ? __fdividef(12, float(n) * float(n * n - 1)) : 0;
    const float slope = warp_sum<G::LANES>(moment + sum * position) * weight;
    const float level = __fdividef(warp_sum<G::LANES>(sum), float(n)) + slope * position;
#pragma unroll
    for (int i = 0; i < G::POINTS; i++)
        z[i] = { z[i].x - level - slope * float(2 * G::LANES * i),
                 z[i].y - level - slope * float(2 * G::LANES * i + 1) };
}

/* Removes the mean of a whole window, in a third of the operations of detrend(). */
template <int N>
__device__ __forceinline__ void remove_mean(float2 *z)
{
    using G = geometry<N>;
    const float pivot = warp_read<G::LANES>(z[0].x, 0);
    float2 sum = {};
#pragma unroll
    for (int i = 0; i < G::POINTS; i++) {
        z[i] = z[i] - float2{ pivot, pivot };
        sum = sum + z[i];
    }
    const float mean = warp_sum<G::LANES>(sum.x + sum.y) / N;
#pragma unroll
    for (int i = 0; i < G::POINTS; i++)
        z[i] = z[i] - float2{ mean, mean };
}

/* The lane's points of the window that starts at element `at`, weighed. */
template <int N, variant VARIANT>
__device__ __forceinline__ void load(const stft_job &job, int64_t at, int lane, float2 *z)
{
    using G = geometry<N>;
    if constexpr (VARIANT == PLAIN || VARIANT == SUMMED) {
        const float2 *x = reinterpret_cast<const float2 *>(static_cast<const float *>(job.in.data) + at) + lane;
#pragma unroll
        for (int i = 0; i < G::POINTS; i++)
            z[i] = __ldg(x + i * G::LANES);
        if (VARIANT == SUMMED && job.detrend)
            remove_mean<N>(z);
    } else {
        if (job.in.dtype == GSIG_INT16)
            load_strided<N, int16_t>(job, at, lane, z);
        else if (job.in.dtype == GSIG_INT32)
            load_strided<N, int32_t>(job, at, lane, z);
        else
            load_strided<N, float>(job, at, lane, z);
        if (job.detrend)
            detrend<N>(job, lane, z);
    }
    const float2 *window = static_cast<const float2 *>(job.window) + lane;
#pragma unroll
    for (int i = 0; i < G::POINTS; i++) {
        const float2 w = window[i * G::LANES];
        z[i] = { z[i].x * w.x, z[i].y * w.y };
    }
}

/* Transposes through shared memory: a lane writes a column of ROWS values, and reads PAIRS rows of LANES. */
template <int N>
__device__ __forceinline__ void exchange(float2 *shared, int lane, const float2 *column, float2 *rows)
{
    using G = geometry<N>;
#pragma unroll
    for (int row = 0; row < G::ROWS; row++)
        shared[row * G::ROW_PITCH + lane] = column[row];
    warp_sync();
#pragma unroll
    for (int i = 0; i < G::ROWS; i += 2) {
        const int row = i / G::LANES * G::LANES + lane;
        const float4 two = *reinterpret_cast<const float4 *>(shared + row * G::ROW_PITCH + i % G::LANES);
        rows[i] = { two.x, two.y };
        rows[i + 1] = { two.z, two.w };
    }
    warp_sync();
}

/* Step 3, for one pair of rows. */
template <int N>
__device__ __forceinline__ void finish_pair(int pair, int lane, const float2 *lower, const float2 *mirror,
                                            lane_bins<N> &bins)
{
    using G = geometry<N>;
    constexpr int L = G::LANES;
    const int row = pair * L + lane;
    float2 squares[G::STAGES + 1], conjugate[L], a[L], b[L];
#pragma unroll
    for (int s = 0; s <= G::STAGES; s++)
        squares[s] = lane_twiddles<N>.squares[s][row];
#pragma unroll
    for (int i = 0; i < L; i++)
        conjugate[i] = conj(mirror[i]);
    fft_twiddled<L>(lower, a, squares + 1);
    fft_twiddled<L>(conjugate, b, squares + 1);

    const bool own_mirror = !pair && !lane;
    const float2 upper = pair ? squares[0] : lane_twiddles<N>.upper[row];
    if (!pair)
        bins.middle = power_of(a[L / 2] + a[L / 2]); /* doubled first, in case the square is denormal */
#pragma unroll
    for (int i = 0; i < L; i++) {
        const float2 z = own_mirror && i >= L / 2 ? conj(b[L - 1 - i]) : a[i];
        const float2 mirrored = own_mirror && i < L / 2 ? conj(a[(L - i) % L]) : b[i];
        float2 even = z + mirrored, odd = times_minus_i(z - mirrored);
        butterfly(even, odd, turned<2 * L>(i < L / 2 ? squares[0] : upper, i));
        bins.pairs[pair][i] = { power_of(even), power_of(odd) };
    }
}

template <int N, variant VARIANT>
__device__ __forceinline__ lane_bins<N> power_spectrum(const stft_job &job, int64_t at, int lane, float2 *shared)
{
    using G = geometry<N>;
    float2 z[G::POINTS], column[G::POINTS], upper[G::ROWS], lower_rows[G::ROWS], mirror_rows[G::ROWS];
    load<N, VARIANT>(job, at, lane, z);
    fft<G::POINTS>(z, column);

    upper[0] = column[G::ROWS] * lane_twiddles<N>.middle[lane];
#pragma unroll
    for (int row = 1; row < G::ROWS; row++)
        upper[row] = column[G::POINTS - row];
    exchange<N>(shared, lane, column, lower_rows);
    exchange<N>(shared, lane, upper, mirror_rows);

    lane_bins<N> bins;
#pragma unroll
    for (int pair = 0; pair < G::PAIRS; pair++)
        finish_pair<N>(pair, lane, lower_rows + pair * G::LANES, mirror_rows + pair * G::LANES, bins);
    return bins;
}

/* Pools the spectra of the windows of row `row`. The warp stays together until its longest row is done. */
template <int N, variant VARIANT>
__device__ __forceinline__ lane_bins<N> pooled_spectrum(const stft_job &job, int64_t row, int64_t at, int lane,
                                                        float2 *shared)
{
    using G = geometry<N>;
    const int64_t first = grid_edge(&job.grid, row), step = job.shape.hop * job.in.frame_stride;
    const auto join = [&](float &into, float power) {
        into = pool_join(VARIANT == SUMMED ? POOLING_SUM : job.pool, into, power);
    };
    lane_bins<N> pooled = {};
    at += first * step;
    for (int left = int(grid_edge(&job.grid, row + 1) - first); warp_any(left > 0); at += --left > 0 ? step : 0) {
        if (VARIANT == SUMMED && left > 1) {
#pragma unroll
            for (int ahead = 0; ahead < N; ahead += G::LANES * LINE_FLOATS)
                prefetch(static_cast<const float *>(job.in.data) + at + step + ahead + lane * LINE_FLOATS);
        }
        const lane_bins<N> bins = power_spectrum<N, VARIANT>(job, at, lane, shared);
        if (left <= 0)
            continue;
        join(pooled.middle, bins.middle);
#pragma unroll
        for (int i = 0; i < G::ROWS; i++) {
            join(pooled.pairs[i / G::LANES][i % G::LANES].x, bins.pairs[i / G::LANES][i % G::LANES].x);
            join(pooled.pairs[i / G::LANES][i % G::LANES].y, bins.pairs[i / G::LANES][i % G::LANES].y);
        }
    }
    return pooled;
}

/* Puts a lane's bins in their places in `power`. */
template <int N>
__device__ __forceinline__ void scatter(lane_bins<N> &bins, float edge_gain, int lane, float *power)
{
    using G = geometry<N>;
    if (!lane) {
        bins.pairs[0][0].x *= edge_gain;
        bins.pairs[0][0].y *= edge_gain;
        power[G::M / 2] = bins.middle;
    }
#pragma unroll
    for (int pair = 0; pair < G::PAIRS; pair++) {
        const int row = pair * G::LANES + lane;
#pragma unroll
        for (int i = 0; i < G::LANES; i++) {
            const int k = (row || i < G::LANES / 2 ? row : G::ROWS) + G::POINTS * i;
            power[k] = bins.pairs[pair][i].x;
            power[G::M - k] = bins.pairs[pair][i].y;
        }
    }
}

/* The warp writes one row, each store within one 128-byte line. */
template <int N, bool DECIBELS>
__device__ __forceinline__ void store_row(const float *power, float *out)
{
    constexpr int M = N / 2;
    const int first = int(threadIdx.x % WARP) - floats_past(out, WARP);
#pragma unroll
    for (int line = 0; line <= M / WARP; line++) {
        const int k = first + line * WARP;
        if ((line > 0 || k >= 0) && (line < M / WARP || k <= M))
            out[k] = DECIBELS ? decibels(power[k]) : power[k];
    }
}

template <int N>
constexpr int resident_blocks(variant kind)
{
    using G = geometry<N>;
    return kind == PLAIN ? 65536 / (G::REGISTERS * G::WARPS * WARP) : kind == SUMMED ? G::SUMMING_BLOCKS : 1;
}

/*
 * An item is one channel of one row, and a group of lanes does one item. Groups past the end repeat the last item, and
 * store nothing.
 */
template <int N, variant VARIANT>
__global__ void __launch_bounds__(geometry<N>::WARPS *WARP, resident_blocks<N>(VARIANT))
    stft_kernel(const __grid_constant__ stft_job job, unsigned items)
{
    using G = geometry<N>;
    static_assert(G::POWER_PITCH <= 2 * G::GROUP_PITCH);
    alignas(16) __shared__ float2 shared[G::WARPS][G::GROUPS * G::GROUP_PITCH];

    const int warp = threadIdx.x / WARP, group = threadIdx.x % WARP / G::LANES, lane = threadIdx.x % G::LANES;
    const unsigned first_item = (blockIdx.x * G::WARPS + warp) * G::GROUPS;
    if (first_item >= items)
        return;
    const unsigned item = min(first_item + group, items - 1), channels = job.in.channels;
    const unsigned row = channels == 1 ? item : item / channels;
    const int64_t at = (item - row * channels) * job.in.channel_stride;
    float2 *rows = shared[warp] + group * G::GROUP_PITCH;

    if constexpr (VARIANT == PLAIN) {
        const int64_t ahead = row * job.shape.hop + PREFETCH_SAMPLES / channels + lane * LINE_FLOATS;
        if (lane * LINE_FLOATS < job.shape.hop && ahead < (job.rows - 1) * job.shape.hop)
            prefetch(static_cast<const float *>(job.in.data) + at + ahead);
    }
    lane_bins<N> bins;
    if constexpr (VARIANT == POOLED || VARIANT == SUMMED)
        bins = pooled_spectrum<N, VARIANT>(job, row, at, lane, rows);
    else
        bins = power_spectrum<N, VARIANT>(job, at + row * job.shape.hop * job.in.frame_stride, lane, rows);

    float *out = static_cast<float *>(job.out) + int64_t(first_item) * (G::M + 1);
    float *power = reinterpret_cast<float *>(shared[warp]);
    scatter<N>(bins, float(job.edge_gain), lane, power + group * G::POWER_PITCH);
    warp_sync();
#pragma unroll
    for (int g = 0; g < G::GROUPS; g++) {
        if (first_item + g >= items)
            break;
        if (job.decibels)
            store_row<N, true>(power + g * G::POWER_PITCH, out + g * (G::M + 1));
        else
            store_row<N, false>(power + g * G::POWER_PITCH, out + g * (G::M + 1));
    }
}

bool is_adjacent(const stft_job *job)
{
    const kernel_signal &in = job->in;
    return in.dtype == GSIG_FLOAT32 && in.frame_stride == 1 && job->shape.nperseg == job->shape.nfft &&
           reinterpret_cast<uintptr_t>(in.data) % sizeof(float2) == 0 && job->shape.hop % 2 == 0 &&
           (in.channels == 1 || in.channel_stride % 2 == 0);
}

/* Items fit in 32 bits, since 2^32 rows of at least 129 floats fit on no device. */
template <int N>
int run(const stft_job *job, kernel_queue *queue)
{
    using G = geometry<N>;
    const bool summed = job->pool == POOLING_SUM && job->detrend < 2 && is_adjacent(job);
    const auto kernel = summed                              ? stft_kernel<N, SUMMED>
                        : job->pool                         ? stft_kernel<N, POOLED>
                        : !job->detrend && is_adjacent(job) ? stft_kernel<N, PLAIN>
                                                            : stft_kernel<N, GENERAL>;
    const int64_t items = job->rows * job->in.channels;
    return launch(kernel, blocks_for(items, G::WARPS * G::GROUPS), G::WARPS * WARP, 0, queue, *job, unsigned(items));
}

template <int N>
constexpr int BREADTH = geometry<N>::SUMMING_BLOCKS *geometry<N>::WARPS *geometry<N>::GROUPS;

} // namespace

bool stft_fused_takes(const stft_shape *shape)
{
    const int64_t n = shape->nfft;
    return shape->values == STFT_POWER && !dtype_is_complex(shape->dtype) && !dtype_is_double(shape->dtype) &&
           n >= 256 && n <= 4096 && !(n & (n - 1));
}

int stft_fused_breadth(const stft_shape *shape)
{
    const int64_t n = shape->nfft;
    return n == 256    ? BREADTH<256>
           : n == 512  ? BREADTH<512>
           : n == 1024 ? BREADTH<1024>
           : n == 2048 ? BREADTH<2048>
                       : BREADTH<4096>;
}

int stft_fused(const stft_job *job, kernel_queue *queue)
{
    const int64_t n = job->shape.nfft;
    return (n == 256    ? run<256>
            : n == 512  ? run<512>
            : n == 1024 ? run<1024>
            : n == 2048 ? run<2048>
                        : run<4096>)(job, queue);
}
