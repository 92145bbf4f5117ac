/* Frames of 400 samples to mel bands or MFCC in one kernel: nothing but the samples and the result touches memory.
 *
 * A block does a tile of 32 frames. Half a warp transforms each, as 400 = 25 x 16:
 *   1. Lane n loads samples n, n + 16, ... and transforms those 25. They are real, so 13 bins say it all.
 *   2. The lanes exchange through shared memory.
 *   3. Lane k < 13 does a twiddled transform of 16, which gives bins k, k + 25, ... Those past 200 mirror the ones
 *      that the missing lanes would have made.
 * Then a lane takes a frame and a warp some bands, so that bands of unequal width leave no lane idle. */
#include "kernels/cuda/spectral/fft.cuh"
#include "kernels/cuda/spectral/mel.cuh"

namespace
{

constexpr int N = MEL_FUSED_SIZE, LANES = 16, POINTS = N / LANES, ROWS = POINTS / 2 + 1, STAGES = 4;
constexpr int TILE = WARP, WARPS = 4, GROUPS = WARPS * WARP / LANES, BLOCKS = 5; /* that fit Hopper's shared memory */

/* Each pitch is an odd number of float4, so lanes that read one float4 from each row have no bank conflicts. */
constexpr int ROW_PITCH = LANES + 2;                    /* float2 */
constexpr int POWER_PITCH = N / 2 + MEL_QUAD;           /* float */
constexpr int LEVEL_PITCH = MEL_FUSED_BANDS + MEL_QUAD; /* float */

struct alignas(16) tile {
    float power[TILE][POWER_PITCH]; /* and later the coefficients */
    union {
        float2 rows[GROUPS][ROWS][ROW_PITCH];
        float levels[TILE][LEVEL_PITCH];
    };
};

struct twiddles {
    float2 squares[STAGES][LANES]; /* W(N)^(lane * 2^s) */

    constexpr twiddles() : squares()
    {
        for (int s = 0; s < STAGES; s++)
            for (int lane = 0; lane < LANES; lane++)
                squares[s][lane] = unit_root(N, lane << s);
    }
};

__device__ const twiddles lane_twiddles;

/* Bins 0 to 2 of five real points. */
__device__ __forceinline__ void real_dft5(float a, float b, float c, float d, float e, float2 *out)
{
    constexpr float2 w1 = unit_root(5, 1), w2 = unit_root(5, 2);
    const float sum1 = b + e, sum2 = c + d, difference1 = b - e, difference2 = c - d;
    out[0] = { a + sum1 + sum2, 0 };
    out[1] = { a + w1.x * sum1 + w2.x * sum2, w1.y * difference1 + w2.y * difference2 };
    out[2] = { a + w2.x * sum1 + w1.x * sum2, w2.y * difference1 - w1.y * difference2 };
}

/* Bins 0 to 12 of 25 real points, as 5 x 5. Bin c + 5 d comes from bin c of the first pass, and conjugated, so does
 * bin 5 d - c. */
__device__ __forceinline__ void real_dft25(const float *x, float2 *out)
{
    constexpr unit_roots<POINTS> roots;
    float2 first[5][3], re[3], im[3];
#pragma unroll
    for (int b = 0; b < 5; b++)
        real_dft5(x[b], x[b + 5], x[b + 10], x[b + 15], x[b + 20], first[b]);
#pragma unroll
    for (int c = 0; c < 3; c++) {
        float2 z[5];
#pragma unroll
        for (int b = 0; b < 5; b++)
            z[b] = b && c ? first[b][c] * roots.w[b * c] : first[b][c];
        real_dft5(z[0].x, z[1].x, z[2].x, z[3].x, z[4].x, re);
        real_dft5(z[0].y, z[1].y, z[2].y, z[3].y, z[4].y, im);
        out[c] = { re[0].x, c ? im[0].x : 0 };
#pragma unroll
        for (int d = 1; d < 3; d++) {
            out[5 * d + c] = c ? re[d] - times_minus_i(im[d]) : re[d];
            if (c)
                out[5 * d - c] = re[d] + times_minus_i(im[d]);
        }
    }
}

template <class T>
__device__ __forceinline__ void load(const void *data, int64_t at, int64_t stride, float *x)
{
#pragma unroll
    for (int i = 0; i < POINTS; i++)
        x[i] = float(__ldg(static_cast<const T *>(data) + at + i * LANES * stride));
}

/* The lane's samples of the frame that starts at element `at`. PLAIN is adjacent floats. */
template <bool PLAIN>
__device__ __forceinline__ void load_frame(const kernel_signal &in, int64_t at, int lane, float *x)
{
    const int64_t stride = PLAIN ? 1 : in.frame_stride;
    if (PLAIN || in.dtype == GSIG_FLOAT32)
        load<float>(in.data, at + lane * stride, stride, x);
    else if (in.dtype == GSIG_INT16)
        load<int16_t>(in.data, at + lane * stride, stride, x);
    else
        load<int32_t>(in.data, at + lane * stride, stride, x);
}

/* Step 3. Lane 0 makes each of its bins twice, and keeps one. */
__device__ __forceinline__ void finish_row(const float2 *row, const float2 *squares, int lane, float *power)
{
    float2 in[LANES], out[LANES];
#pragma unroll
    for (int i = 0; i < LANES; i += 2) {
        const float4 two = *reinterpret_cast<const float4 *>(row + i);
        in[i] = { two.x, two.y };
        in[i + 1] = { two.z, two.w };
    }
    fft_twiddled<LANES>(in, out, squares);
#pragma unroll
    for (int i = 0; i < LANES; i++)
        if (lane || i <= LANES / 2)
            power[i < LANES / 2 ? lane + POINTS * i : N - lane - POINTS * i] = power_of(out[i]);
}

/* Fills in the power of the tile's frames. `at` is where frame i starts, in lane i of a warp. */
template <bool PLAIN>
__device__ __forceinline__ void transform(const mel_fused_job &job, int64_t at, tile &shared)
{
    const int group = threadIdx.x / LANES, lane = threadIdx.x % LANES;
    float window[POINTS];
    float2 squares[STAGES];
    load<float>(job.window, lane, 1, window);
#pragma unroll
    for (int s = 0; s < STAGES; s++)
        squares[s] = lane_twiddles.squares[s][lane];

#pragma unroll 1
    for (int turn = 0; turn < TILE / GROUPS; turn++) {
        const int frame = group * (TILE / GROUPS) + turn;
        float x[POINTS];
        float2 column[ROWS];
        load_frame<PLAIN>(job.in, warp_read(at, frame), lane, x);
#pragma unroll
        for (int i = 0; i < POINTS; i++)
            x[i] *= window[i];
        real_dft25(x, column);
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            shared.rows[group][row][lane] = column[row];
        warp_sync();
        if (lane < ROWS)
            finish_row(shared.rows[group][lane], squares, lane, shared.power[frame]);
        else
            shared.power[frame][N / 2 + LANES - lane] = 0; /* the rest of the last quad */
        warp_sync();
    }
}

/* A strip times `in`. */
__device__ __forceinline__ void strip_sums(const mel_strips &matrix, int index, const float *in, float *sums)
{
    const int4 loaded = __ldg(reinterpret_cast<const int4 *>(matrix.strips) + index);
    mel_strip strip;
    memcpy(&strip, &loaded, sizeof(strip));
    const float4 *weights = static_cast<const float4 *>(matrix.weights) + strip.start * MEL_QUAD;
#pragma unroll 1
    for (int step = 0; step < strip.steps; step++, weights += MEL_QUAD, in += MEL_QUAD) {
#pragma unroll
        for (int i = 0; i < MEL_QUAD; i++) {
            const float4 w = __ldg(weights + i), v = *reinterpret_cast<const float4 *>(in + strip.first[i]);
            sums[i] = add_products(sums[i], w, v);
        }
    }
}

/* The block multiplies each lane's `in` by the matrix, a strip a warp. */
template <class Finish>
__device__ __forceinline__ void multiply(const mel_strips &matrix, const float *in, float *out, Finish finish)
{
    for (int index = threadIdx.x / WARP; index * MEL_QUAD < matrix.rows; index += WARPS) {
        float sums[MEL_QUAD] = {};
        strip_sums(matrix, index, in, sums);
        reinterpret_cast<float4 *>(out)[index] = { finish(sums[0]), finish(sums[1]), finish(sums[2]), finish(sums[3]) };
    }
    __syncthreads();
}

/* Copies `width` values of each of the tile's frames. `row` is where frame i goes, in lane i of a warp. */
template <class Unit>
__device__ __forceinline__ void store(const float *from, int pitch, int frames, int width, int64_t row, float *out)
{
    constexpr int FLOATS = sizeof(Unit) / sizeof(float);
    const int warp = threadIdx.x / WARP, column = threadIdx.x % WARP * FLOATS;
    const int64_t own = row * width;
#pragma unroll
    for (int turn = 0; turn < TILE / WARPS; turn++) {
        const int frame = turn * WARPS + warp;
        float *to = out + warp_read(own, frame) + column;
#pragma unroll
        for (int i = 0; i < MEL_FUSED_BANDS; i += WARP * FLOATS)
            if (frame < frames && i + column < width)
                *reinterpret_cast<Unit *>(to + i) = *reinterpret_cast<const Unit *>(from + frame * pitch + column + i);
    }
}

/* An item is one channel of one frame. They are counted in the order of the input's memory. */
struct place {
    int64_t at;  /* the element of the input where it starts */
    int64_t row; /* of the output */
};

__device__ __forceinline__ place place_of(const mel_fused_job &job, int64_t item)
{
    const bool planar = job.in.frame_stride == 1;
    const int64_t inner = planar ? job.frames : job.in.channels, outer = item / inner, rest = item - outer * inner;
    const int64_t frame = planar ? rest : outer, channel = planar ? outer : rest;
    return { frame * job.hop * job.in.frame_stride + channel * job.in.channel_stride,
             frame * job.in.channels + channel };
}

/* Prefetches all of the tile's samples at once; otherwise each turn would wait for its own loads. */
__device__ __forceinline__ void prefetch_hop(const mel_fused_job &job, int64_t at)
{
    for (int i = threadIdx.x / WARP * LINE_FLOATS; i < min(job.hop, int64_t(N)); i += WARPS * LINE_FLOATS)
        prefetch(static_cast<const float *>(job.in.data) + at + i);
}

/* Frames past the end repeat the last frame, and are not stored. */
template <bool PLAIN>
__global__ void __launch_bounds__(WARPS *WARP, BLOCKS)
    mel_kernel(const __grid_constant__ mel_fused_job job, const mel_curve<float> curve, int64_t items)
{
    __shared__ tile shared;
    const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
    const int64_t first = int64_t(blockIdx.x) * TILE;
    const place own = place_of(job, min(first + lane, items - 1));

    if (PLAIN)
        prefetch_hop(job, own.at);
    transform<PLAIN>(job, own.at, shared);
    __syncthreads();
    if (curve.exponent != 1) {
        for (int k = warp; k <= N / 2; k += WARPS)
            shared.power[lane][k] = curve.raised(shared.power[lane][k]);
        __syncthreads();
    }
    const auto as_it_is = [](float sum) { return sum; };
    if (curve.gain == 0)
        multiply(job.filters, shared.power[lane], shared.levels[lane], as_it_is);
    else
        multiply(job.filters, shared.power[lane], shared.levels[lane], [&](float sum) { return curve.level(sum); });
    if (job.dct.rows)
        multiply(job.dct, shared.levels[lane], shared.power[lane], as_it_is);

    const float *from = job.dct.rows ? shared.power[0] : shared.levels[0];
    const int pitch = job.dct.rows ? POWER_PITCH : LEVEL_PITCH, width = job.dct.rows ? job.dct.rows : job.filters.rows;
    const int frames = int(min(items - first, int64_t(TILE)));
    if (width % MEL_QUAD || uintptr_t(job.out) % sizeof(float4))
        store<float>(from, pitch, frames, width, own.row, job.out);
    else
        store<float4>(from, pitch, frames, width, own.row, job.out);
}

} // namespace

int mel_fused(const mel_fused_job *job, kernel_queue *queue)
{
    const bool plain = job->in.dtype == GSIG_FLOAT32 && job->in.frame_stride == 1;
    const int64_t items = job->frames * job->in.channels;
    return launch(plain ? mel_kernel<true> : mel_kernel<false>, blocks_for(items, TILE), WARPS * WARP, 0, queue, *job,
                  mel_curve<float>(job->law), items);
}
