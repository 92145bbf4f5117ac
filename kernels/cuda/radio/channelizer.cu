/* The channelizer. One kernel does it all for up to 256 bands, a power of two that the hop divides, with real taps in
 * single precision. Any other bank is folded, transformed by cuFFT and stored a slice at a time, within L2.
 *
 * Fused, a block makes a tile of 4096 outputs. Each thread folds one column of the taps for RUN frames whose windows
 * are M inputs apart, so that it loads RUN + 7 samples for 8 RUN products. The sums meet in shared memory, as a row for
 * each r, and are transformed there in at most two passes, with a warp's lanes along time. Per output at a hop of M: 8
 * bytes read, 8 written, and 48 through shared memory. */
#include "kernels/cuda/pairs.cuh"
#include "kernels/cuda/spectral/fft.cuh"
#include "kernels/filter/samples.h"
#include "kernels/radio/channelizer.h"

namespace
{

constexpr int RUN_BITS = 4, RUN = 1 << RUN_BITS;
constexpr int TILE_BITS = EACH_SHIFT + RUN_BITS, TILE = 1 << TILE_BITS;
constexpr int ROWS = CHANNELIZER_ROW_UNIT;
constexpr int MAX_FUSED_ROWS = 4 * CHANNELIZER_RUN; /* the fused kernel adds all rows in one sum */
constexpr int FOLDED = 4;                           /* frames to a thread when not fused, whose windows overlap in L1 */
constexpr int64_t SLICE_BYTES = 16 << 20;

/*
 * Sizes are given as log2. With a hop of M / P, the frames fall into P phases, each of which advances by M. A tile
 * holds the same stretch of as many phases as it has room for.
 */
struct tiling {
    int band_bits, phase_bits, held_bits;

    __host__ __device__ int slot_bits() const { return TILE_BITS - band_bits; }
    __host__ __device__ int span_bits() const { return slot_bits() - held_bits + phase_bits; }
    __device__ int pitch() const { return (1 << slot_bits()) + 1; }

    __device__ int64_t first_frame(int64_t tile) const
    {
        const int side_bits = phase_bits - held_bits;
        return (tile >> side_bits << span_bits()) + ((tile & ((1 << side_bits) - 1)) << held_bits);
    }
    __device__ int frame_of(int slot) const
    {
        return (slot >> held_bits << phase_bits) + (slot & ((1 << held_bits) - 1));
    }
};

/* sums[q] += sum over t of taps[t M] * sample(q + t) */
template <class Sample>
__device__ __forceinline__ void add_rows(float2 *sums, const float *taps, int bands, Sample sample)
{
    float weights[ROWS];
    float2 x[RUN + ROWS - 1];
#pragma unroll
    for (int i = 0; i < RUN + ROWS - 1; i++)
        x[i] = sample(i);
#pragma unroll
    for (int t = 0; t < ROWS; t++)
        weights[t] = __ldg(taps + t * bands);
#pragma unroll
    for (int q = 0; q < RUN; q++) {
#pragma unroll
        for (int t = 0; t < ROWS; t++) {
            sums[q].x = fmaf(weights[t], x[q + t].x, sums[q].x);
            sums[q].y = fmaf(weights[t], x[q + t].y, sums[q].y);
        }
    }
}

/* add_rows(), from frame `first` of a channel on. */
__device__ __forceinline__ void add_stretch(float2 *sums, const float *taps, int bands, const kernel_stream &in,
                                            int channel, int64_t first)
{
    const bool is_complex = in.now.dtype == GSIG_COMPLEX64;
    const bool inside = first >= 0 && first + (RUN + ROWS - 2) * bands < in.end;
    const int64_t index = sample_index(in.now, channel, first);
    const int step = int(in.now.frame_stride) * bands;
    if (inside && is_complex && pairs_aligned<float>(in.now)) {
        const float2 *x = static_cast<const float2 *>(in.now.data) + index;
        add_rows(sums, taps, bands, [&](int i) { return __ldg(x + i * step); });
    } else if (inside && !is_complex) {
        const float *x = static_cast<const float *>(in.now.data) + index;
        add_rows(sums, taps, bands, [&](int i) { return float2{ __ldg(x + i * step), 0 }; });
    } else {
        const lane_reader<float, float> re(in, channel << is_complex), im(in, (channel << is_complex) + is_complex);
#pragma unroll 1
        for (int t = 0; t < ROWS; t++) {
            const float weight = taps[t * bands];
#pragma unroll
            for (int q = 0; q < RUN; q++) {
                const int64_t frame = first + (q + t) * bands;
                sums[q].x = fmaf(weight, re[frame], sums[q].x);
                sums[q].y = fmaf(weight, is_complex ? im[frame] : 0, sums[q].y);
            }
        }
    }
}

__device__ __forceinline__ void fold_tile(float2 *tile, const channelizer_job &job, tiling shape, int channel,
                                          int64_t first_frame)
{
    const int bands = job.bank.bands, column = threadIdx.x & (bands - 1), group = threadIdx.x >> shape.band_bits;
    const int slot =
        (group >> shape.held_bits << (shape.held_bits + RUN_BITS)) + (group & ((1 << shape.held_bits) - 1));
    const int64_t frame = first_frame + shape.frame_of(slot), offset = frame * job.bank.hop + column;
    const int length = frame < job.count ? int(job.bank.rows) * bands : 0;
    float2 sums[RUN] = {};
#pragma unroll 1
    for (int done = 0; done < length; done += ROWS * bands)
        add_stretch(sums, static_cast<const float *>(job.taps) + done + column, bands, job.in, channel,
                    job.first + offset + done);

    float2 *to = tile + int((job.rotation + offset) & (bands - 1)) * shape.pitch() + slot;
#pragma unroll
    for (int q = 0; q < RUN; q++)
        to[q << shape.held_bits] = sums[q];
}

/* The FFT's first pass, in place, over each set of RADIX rows that are M / RADIX apart. */
template <int RADIX>
__device__ __forceinline__ void first_pass(float2 *tile, tiling shape)
{
    const int step = (1 << shape.band_bits) / RADIX * shape.pitch();
#pragma unroll
    for (int i = 0; i < RUN / RADIX; i++) {
        const int item = threadIdx.x + i * EACH_THREADS;
        float2 *at = tile + item + (item >> shape.slot_bits()), in[RADIX], out[RADIX];
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            in[r] = at[r * step];
        fft<RADIX>(in, out);
#pragma unroll
        for (int k = 0; k < RADIX; k++)
            at[k * step] = out[k];
    }
}

/* The FFT's second pass, over each set of RUN neighbouring rows; it leaves band k in row k. */
__device__ __forceinline__ void second_pass(float2 *tile, tiling shape)
{
    const int low = threadIdx.x >> shape.slot_bits(), slot = threadIdx.x & ((1 << shape.slot_bits()) - 1);
    const int pitch = shape.pitch(), step = pitch << (shape.band_bits - RUN_BITS);
    float2 squares[RUN_BITS], in[RUN], out[RUN];
#pragma unroll
    for (int s = 0; s < RUN_BITS; s += 2) {
        sincospif(float(low << s << (EACH_SHIFT - shape.band_bits)) * (-2.F / EACH_THREADS), &squares[s].y,
                  &squares[s].x);
        squares[s + 1] = squares[s] * squares[s];
    }
#pragma unroll
    for (int r = 0; r < RUN; r++)
        in[r] = tile[(low * RUN + r) * pitch + slot];
    fft_twiddled<RUN>(in, out, squares);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < RUN; k++)
        tile[low * pitch + k * step + slot] = out[k];
}

__device__ __forceinline__ void transform_tile(float2 *tile, tiling shape)
{
    const bool twice = shape.band_bits >= RUN_BITS;
    const int bits = shape.band_bits - (twice ? RUN_BITS : 0);
    if (bits == 1)
        first_pass<2>(tile, shape);
    else if (bits == 2)
        first_pass<4>(tile, shape);
    else if (bits == 3)
        first_pass<8>(tile, shape);
    else if (bits == 4)
        first_pass<16>(tile, shape);
    if (twice) {
        __syncthreads();
        second_pass(tile, shape);
    }
}

__device__ __forceinline__ void store_tile(const float2 *tile, const channelizer_job &job, tiling shape, int channel,
                                           int64_t first_frame)
{
    const bool interleaved = job.out.channel_stride == 1;
    const int fast_bits = interleaved ? shape.band_bits : shape.slot_bits();
    const int left = int(min(job.count - first_frame, int64_t(INT32_MAX)));
    const int64_t origin = sample_index(job.out, channel << shape.band_bits, first_frame);
    const auto locate = [&](int item, int &frame, int &at) {
        const int fast = item & ((1 << fast_bits) - 1), slow = item >> fast_bits;
        const int band = interleaved ? fast : slow, slot = interleaved ? slow : fast;
        frame = shape.frame_of(slot);
        at = band * shape.pitch() + slot;
        return origin + sample_index(job.out, band, frame);
    };

    /* Mostly a thread's outputs are evenly spaced, and all wanted. */
    int frame, at;
    if (fast_bits <= EACH_SHIFT && shape.held_bits == shape.phase_bits && left >= 1 << shape.slot_bits() &&
        pairs_aligned<float>(job.out)) {
        float2 *to = static_cast<float2 *>(job.out.data) + locate(threadIdx.x, frame, at);
        const int lines = EACH_THREADS >> fast_bits, step = interleaved ? lines : lines * shape.pitch();
        const int64_t stride = lines * (interleaved ? job.out.frame_stride : job.out.channel_stride);
#pragma unroll
        for (int i = 0; i < RUN; i++, to += stride)
            *to = tile[at + i * step];
        return;
    }
#pragma unroll 4
    for (int item = threadIdx.x; item < TILE; item += EACH_THREADS) {
        const int64_t index = locate(item, frame, at);
        if (frame < left)
            pair_store<float>(job.out, index, tile[at]);
    }
}

/* Three blocks to a processor, with fewer registers each, are 9% slower on an H100. */
__global__ void __launch_bounds__(EACH_THREADS, 2)
    fused_kernel(const __grid_constant__ channelizer_job job, tiling shape)
{
    __shared__ float2 tile[TILE + EACH_THREADS];
    const unsigned channels = job.in.now.channels;
    const int channel = int(blockIdx.x % channels);
    const int64_t first_frame = shape.first_frame(blockIdx.x / channels);
    fold_tile(tile, job, shape, channel, first_frame);
    __syncthreads();
    transform_tile(tile, shape);
    __syncthreads();
    store_tile(tile, job, shape, channel, first_frame);
}

bool fuses(const channelizer_bank &bank, gsig_dtype dtype)
{
    return dtype_real(dtype) == GSIG_FLOAT32 && !bank.complex_taps && bank.rows <= MAX_FUSED_ROWS &&
           EACH_THREADS % bank.bands == 0 && bank.bands % bank.hop == 0;
}

int run_fused(const channelizer_job &job, kernel_queue *queue)
{
    const int band_bits = __builtin_ctz(job.bank.bands), phase_bits = band_bits - __builtin_ctz(job.bank.hop);
    const tiling shape = { band_bits, phase_bits, std::min(phase_bits, EACH_SHIFT - band_bits) };
    const int64_t tiles = blocks_for(job.count, 1 << shape.span_bits()) << (phase_bits - shape.held_bits);
    return launch(fused_kernel, tiles * job.in.now.channels, EACH_THREADS, 0, queue, job, shape);
}

/* totals[q] = sum over t of taps[t M] * sample(t M + q hop), for q < count. */
template <class T, class Sample>
__device__ __forceinline__ void fold_column(pair_of<T> *totals, int count, const T *taps, const channelizer_bank &bank,
                                            Sample sample)
{
    const int length = int(bank.rows) * bank.bands, run = CHANNELIZER_RUN * bank.bands;
    for (int done = 0; done < length; done += run) {
        pair_of<T> sums[FOLDED] = {};
#pragma unroll 2
        for (int j = done; j < min(done + run, length); j += bank.bands) {
            const T re = taps[j], im = bank.complex_taps ? taps[length + j] : 0;
#pragma unroll
            for (int q = 0; q < FOLDED; q++) {
                const pair_of<T> x = sample(j + min(q, count - 1) * bank.hop);
                sums[q] = { sums[q].x + re * x.x, sums[q].y + re * x.y };
                if (bank.complex_taps)
                    sums[q] = { sums[q].x - im * x.y, sums[q].y + im * x.x };
            }
        }
#pragma unroll
        for (int q = 0; q < FOLDED; q++)
            totals[q] = { totals[q].x + sums[q].x, totals[q].y + sums[q].y };
    }
}

/* Writes the sums of `frames` from `first_frame` on, as (frames, channels, bands). */
template <class T>
__global__ void __launch_bounds__(EACH_THREADS)
    fold_kernel(const __grid_constant__ channelizer_job job, int64_t first_frame, int frames)
{
    const kernel_signal &now = job.in.now;
    const int bands = job.bank.bands, item = blockIdx.x * EACH_THREADS + threadIdx.x, column = item % bands;
    const int channel = item / bands % now.channels, frame = item / job.out.channels * FOLDED;
    const int count = min(frames - frame, FOLDED);
    if (count <= 0)
        return;
    const int64_t offset = (first_frame + frame) * job.bank.hop + column, first = job.first + offset;
    const int64_t index = sample_index(now, channel, first);

    pair_of<T> totals[FOLDED] = {};
    const auto fold = [&](auto sample) {
        fold_column(totals, count, static_cast<const T *>(job.taps) + column, job.bank, sample);
    };
    if (first >= 0 && dtype_is_complex(now.dtype) && pairs_aligned<T>(now))
        fold([&](int j) { return static_cast<const pair_of<T> *>(now.data)[index + j * now.frame_stride]; });
    else if (first >= 0 && now.dtype == dtype_real(job.out.dtype))
        fold([&](int j) { return pair_of<T>{ static_cast<const T *>(now.data)[index + j * now.frame_stride], 0 }; });
    else
        fold([&](int j) { return pair_read<T>(job.in, channel, first + j); });

    pair_of<T> *to = static_cast<pair_of<T> *>(job.scratch) + frame * job.out.channels + channel * bands;
    int r = int((job.rotation + offset) % bands);
#pragma unroll
    for (int q = 0; q < FOLDED; q++, r += job.bank.hop) {
        r -= r >= bands ? bands : 0;
        if (q < count)
            to[q * job.out.channels + r] = totals[q];
    }
}

size_t sample_size(gsig_dtype dtype)
{
    return dtype_is_double(dtype) ? sizeof(double2) : sizeof(float2);
}

int run_in_slices(const channelizer_job &job, kernel_queue *queue)
{
    const int channels = job.out.channels;
    const int64_t slice = job.fft->batch / job.in.now.channels;
    void *spectra =
        static_cast<char *>(job.scratch) + channelizer_aligned(slice * channels * sample_size(job.out.dtype));
    convert_job store = {};
    store.in.past = store.in.now = { spectra, job.out.dtype, channels, channels, 1 };
    store.out = job.out;
    store.gain = 1;

    int error = 0;
    for (int64_t done = 0; !error && done < job.count; done += slice) {
        store.count = store.in.end = std::min(slice, job.count - done);
        store.out.data = static_cast<char *>(job.out.data) + done * job.out.frame_stride * sample_size(job.out.dtype);
        error = launch(dtype_is_double(job.out.dtype) ? fold_kernel<double> : fold_kernel<float>,
                       blocks_for(blocks_for(store.count, FOLDED) * channels, EACH_THREADS), EACH_THREADS, 0, queue,
                       job, done, int(store.count));
        error = error ? error : job.fft->run(job.fft, job.scratch, spectra);
        error = error ? error : samples_kernels_cuda.convert(&store, queue);
    }
    return error;
}

channelizer_needs needs(const channelizer_bank *bank, const gsig_format *in, int64_t frames, const kernel_queue *)
{
    if (fuses(*bank, in->dtype))
        return { blocks_for(bank->rows, ROWS) * ROWS, 0, 0 };
    const int64_t frame_size = int64_t(sample_size(in->dtype)) * in->channels * bank->bands;
    const int64_t slice = std::min(blocks_for(SLICE_BYTES, frame_size), frames);
    return { bank->rows, slice * in->channels, 2 * channelizer_aligned(slice * frame_size) };
}

int run(const channelizer_job *job, kernel_queue *queue)
{
    return job->fft ? run_in_slices(*job, queue) : run_fused(*job, queue);
}

} // namespace

const channelizer_kernels channelizer_kernels_cuda = { needs, run };
