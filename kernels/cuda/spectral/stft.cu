/* Chooses the kernel for a spectrum. The sizes that no single kernel takes are gathered, transformed by cuFFT and
 * squared, a batch at a time. */
#include "kernels/cuda/spectral/stft.cuh"

namespace
{

/*
 * Bytes of windows in a batch; the spectra take about as many. cuFFT does a whole batch however few windows it holds,
 * so a stream of unknown length gets the smaller batch. On an H200 the larger batch is 1.7 times as fast.
 */
constexpr int64_t BATCH_BYTES = 32 << 20, STREAM_BATCH_BYTES = 8 << 20;
constexpr int FFT_ALIGNMENT = 64;                          /* bytes, as kernel_fft needs */
constexpr int MAX_THREADS = 256, CHUNK = 16 * MAX_THREADS; /* samples of a window that one block gathers */

/* The sum over the block, with the same bits in every thread. */
__device__ double block_sum(double value)
{
    __shared__ double sums[MAX_THREADS / WARP];
    value = warp_sum(value);
    __syncthreads();
    if (threadIdx.x % WARP == 0)
        sums[threadIdx.x / WARP] = value;
    __syncthreads();
    return warp_sum(threadIdx.x % WARP < blockDim.x / WARP ? sums[threadIdx.x % WARP] : 0);
}

int chunks_of(const stft_shape *shape)
{
    return int(blocks_for(shape->nperseg, CHUNK));
}

/* A batch of windows, of which block b takes chunk b % chunks of window b / chunks. */
struct gathering {
    int64_t first_item;
    int chunks;
    double2 *moments; /* (windows, chunks, parts): the sum of a chunk's samples, and of each times its position */
    bool measuring;   /* this launch only fills `moments`, which a detrended window of several chunks needs first */
};

/* Detrends and weighs windows into the scratch. A line is fitted in double, so that a small signal on a large offset
 * survives. */
template <class Part, class Real, int PARTS>
__global__ void __launch_bounds__(MAX_THREADS) gather_kernel(const __grid_constant__ stft_job job, gathering batch)
{
    const int64_t index = blockIdx.x / batch.chunks, item = batch.first_item + index;
    const int64_t stride = job.in.frame_stride * PARTS;
    const int n = int(job.shape.nperseg), start = blockIdx.x % batch.chunks * CHUNK;
    const int begin = start + threadIdx.x, end = min(start + CHUNK, n);
    const Part *x = static_cast<const Part *>(job.in.data) + item / job.in.channels * job.shape.hop * stride +
                    item % job.in.channels * job.in.channel_stride * PARTS;
    const Real *window = static_cast<const Real *>(job.window);
    Real *y = static_cast<Real *>(job.scratch) + index * job.shape.nfft * PARTS;
    const auto each_sample = [&](auto body) {
#pragma unroll 4
        for (int i = begin; i < end; i += blockDim.x)
#pragma unroll
            for (int p = 0; p < PARTS; p++)
                body(i, p, __ldg(x + i * stride + p));
    };
    if (!job.detrend)
        return each_sample([&](int i, int p, Part sample) { y[i * PARTS + p] = Real(sample) * __ldg(window + i); });

    const double centre = (n - 1) / 2.0, pivots[] = { double(x[0]), double(x[PARTS - 1]) };
    double sums[PARTS] = {}, moments[PARTS] = {};
    if (batch.measuring || batch.chunks == 1) {
        each_sample([&](int i, int p, Part sample) {
            sums[p] += sample - pivots[p];
            if (job.detrend > 1)
                moments[p] += (sample - pivots[p]) * (i - centre);
        });
    } else {
        for (int chunk = threadIdx.x; chunk < batch.chunks; chunk += blockDim.x) {
            for (int p = 0; p < PARTS; p++) {
                const double2 measured = batch.moments[(index * batch.chunks + chunk) * PARTS + p];
                sums[p] += measured.x;
                moments[p] += measured.y;
            }
        }
    }
    for (int p = 0; p < PARTS; p++) {
        sums[p] = block_sum(sums[p]);
        moments[p] = job.detrend > 1 ? block_sum(moments[p]) : 0;
        if (batch.measuring && !threadIdx.x)
            batch.moments[blockIdx.x * PARTS + p] = { sums[p], moments[p] };
        sums[p] /= n;
        moments[p] *= stft_slope_weight(n);
    }
    if (batch.measuring)
        return;
    each_sample([&](int i, int p, Part sample) {
        const double slope = job.detrend > 1 ? moments[p] * (i - centre) : 0;
        y[i * PARTS + p] = Real(sample - pivots[p] - sums[p] - slope) * __ldg(window + i);
    });
}

template <class Real, class Complex>
__global__ void square_kernel(const stft_job job, const void *spectra, int64_t first_item, int64_t count)
{
    const bool one_sided = !dtype_is_complex(job.shape.dtype);
    Real *out = static_cast<Real *>(job.out) + first_item * job.shape.bins * (job.shape.values == STFT_COMPLEX ? 2 : 1);
    FOR_EACH (i, count) {
        const Complex z = static_cast<const Complex *>(spectra)[i];
        const unsigned bin = unsigned(i) % unsigned(job.shape.bins);
        if (job.shape.values == STFT_COMPLEX) {
            out[2 * i] = z.x; /* a block need only be aligned for a part */
            out[2 * i + 1] = z.y;
            continue;
        }
        if (job.shape.values == STFT_MAGNITUDE) {
            out[i] = hypot(z.x, z.y);
            continue;
        }
        Real power = z.x * z.x + z.y * z.y;
        if (one_sided && (!bin || 2 * bin == job.shape.nfft))
            power *= Real(job.edge_gain);
        out[i] = job.decibels ? decibels(power) : power;
    }
}

auto gather_kernel_for(gsig_dtype dtype)
{
    return dtype == GSIG_INT16       ? gather_kernel<int16_t, float, 1>
           : dtype == GSIG_INT32     ? gather_kernel<int32_t, float, 1>
           : dtype == GSIG_FLOAT32   ? gather_kernel<float, float, 1>
           : dtype == GSIG_FLOAT64   ? gather_kernel<double, double, 1>
           : dtype == GSIG_COMPLEX64 ? gather_kernel<float, float, 2>
                                     : gather_kernel<double, double, 2>;
}

/* A short input gets a power of two, so that inputs of like lengths share a plan. */
int64_t batch_for(const stft_shape *shape)
{
    constexpr int64_t UNIT = FFT_ALIGNMENT / sizeof(float2); /* windows, which keep each batch of the output aligned */
    const int64_t most = (shape->items ? BATCH_BYTES : STREAM_BATCH_BYTES) / stft_windows_size(shape, 1);
    int64_t batch = 1;
    while (batch < most && (!shape->items || batch < shape->items))
        batch *= 2;
    return std::min(batch, most < UNIT ? std::max<int64_t>(most, 1) : most / UNIT * UNIT);
}

stft_needs needs(const stft_shape *shape, const kernel_queue *queue)
{
    if (stft_fused_takes(shape))
        return { 0, 0, 0.5, true, stft_fused_breadth(shape) * queue->processors };
    if (stft_mixed_takes(shape, queue))
        return stft_mixed_needs(shape, queue);
    const int64_t batch = batch_for(shape);
    return { batch, stft_windows_size(shape, batch) + stft_spectra_size(shape, batch), 1, false, 0, 1 };
}

/* `spectra` is free until the transform, and holds the chunks' moments meanwhile. */
int gather(const stft_job *job, int64_t first, int64_t count, void *spectra, kernel_queue *queue)
{
    const auto kernel = gather_kernel_for(job->shape.dtype);
    const int threads = WARP * int(std::min<int64_t>(blocks_for(job->shape.nperseg, 4 * WARP), MAX_THREADS / WARP));
    gathering batch = { first, chunks_of(&job->shape), static_cast<double2 *>(spectra), true };
    const int error =
        job->detrend && batch.chunks > 1 ? launch(kernel, count * batch.chunks, threads, 0, queue, *job, batch) : 0;
    batch.measuring = false;
    return error ? error : launch(kernel, count * batch.chunks, threads, 0, queue, *job, batch);
}

int run_batch(const stft_job *job, int64_t first, int64_t count, kernel_queue *queue)
{
    const stft_shape *shape = &job->shape;
    void *spectra = static_cast<char *>(job->scratch) + stft_windows_size(shape, job->fft->batch);
    if (const int error = gather(job, first, count, spectra, queue))
        return error;
    if (shape->values == STFT_COMPLEX && count == job->fft->batch) {
        void *out = static_cast<char *>(job->out) + first * shape->bins * 2 * stft_real_size(shape);
        if (reinterpret_cast<uintptr_t>(out) % FFT_ALIGNMENT == 0)
            return job->fft->run(job->fft, job->scratch, out);
    }
    if (const int error = job->fft->run(job->fft, job->scratch, spectra))
        return error;
    return launch_each(dtype_is_double(shape->dtype) ? square_kernel<double, double2> : square_kernel<float, float2>,
                       count * shape->bins, queue, *job, spectra, first, count * shape->bins);
}

int run(const stft_job *job, kernel_queue *queue)
{
    if (stft_fused_takes(&job->shape))
        return stft_fused(job, queue);
    if (!job->fft)
        return stft_mixed(job, queue);

    const int64_t items = job->rows * job->in.channels, batch = job->fft->batch;
    int error = 0;
    for (int64_t first = 0; first < items && !error; first += batch)
        error = run_batch(job, first, std::min(batch, items - first), queue);
    return error;
}

__global__ void accumulate_kernel(const stft_mean_job job)
{
    FOR_EACH (at, job.depth * job.width)
        stft_accumulate_one(&job, at);
}

int accumulate(const stft_mean_job *job, kernel_queue *queue)
{
    return launch_each(accumulate_kernel, job->depth * job->width, queue, *job);
}

__global__ void average_kernel(const stft_mean_job job)
{
    FOR_EACH (at, job.width)
        stft_average_one(&job, at);
}

int average(const stft_mean_job *job, kernel_queue *queue)
{
    return launch_each(average_kernel, job->width, queue, *job);
}

template <bool DOUBLES>
__global__ void cross_kernel(const __grid_constant__ stft_cross_job job)
{
    FOR_EACH (at, job.depth * job.width)
        stft_cross_one(&job, at, DOUBLES);
}

int cross(const stft_cross_job *job, kernel_queue *queue)
{
    return launch_each(job->doubles ? cross_kernel<true> : cross_kernel<false>, job->depth * job->width, queue, *job);
}

/* Threads run along the hops of a signal, `lanes` to a hop; a longer hop is shared among `shares` groups of lanes. */
template <bool DOUBLES, int PARTS>
__global__ void overlap_kernel(const __grid_constant__ stft_overlap_job job, int64_t hops, int lanes_log2, int shares)
{
    const int64_t group = (int64_t(blockIdx.x) * blockDim.x + threadIdx.x) >> lanes_log2, item = group / shares;
    const int64_t signal = item / hops, piece = item - signal * hops;
    const int first = int(group - item * shares) << lanes_log2 | (threadIdx.x & ((1 << lanes_log2) - 1));
    if (signal >= job.signals)
        return;
    for (int offset = first; offset < job.hop; offset += shares << lanes_log2) {
        if constexpr (DOUBLES)
            stft_overlap_wide(&job, signal, piece, offset, PARTS);
        else
            stft_overlap_narrow(&job, signal, piece, offset, PARTS);
    }
}

int overlap_add(const stft_overlap_job *job, kernel_queue *queue)
{
    constexpr int EACH = 8; /* samples to a thread, at most */
    int lanes_log2 = 0;
    while (lanes_log2 < WARP_SHIFT && 2 << lanes_log2 <= job->hop)
        lanes_log2++;
    const int shares = int(blocks_for(job->hop, EACH << lanes_log2));
    const int64_t hops = stft_overlap_hops(job);
    const auto kernel = job->dtype == GSIG_FLOAT32     ? overlap_kernel<false, 1>
                        : job->dtype == GSIG_FLOAT64   ? overlap_kernel<true, 1>
                        : job->dtype == GSIG_COMPLEX64 ? overlap_kernel<false, 2>
                                                       : overlap_kernel<true, 2>;
    return launch(kernel, blocks_for(job->signals * hops * shares << lanes_log2, EACH_THREADS), EACH_THREADS, 0, queue,
                  *job, hops, lanes_log2, shares);
}

bool takes(const stft_shape *shape, stft_values values, const kernel_queue *queue)
{
    stft_shape wanted = *shape;
    wanted.values = values;
    return stft_mixed_takes(&wanted, queue);
}

} // namespace

const stft_kernels stft_kernels_cuda = { needs, run,         accumulate,         average, stft_fit_range,
                                         cross, overlap_add, stft_mixed_prepare, takes };
