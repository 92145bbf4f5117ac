/* Chooses a way to the spectra. The sizes that no single kernel takes are gathered, transformed by cuFFT and squared,
 * over batches small enough to stay in L2. */
#include "kernels/cuda/spectral/stft.cuh"

namespace
{

constexpr int64_t BATCH_BYTES = 8 << 20; /* of windows, and about as much of spectra */
constexpr int MAX_THREADS = 1024;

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

/* A block weighs one window. A line is fitted in double, so that a small signal on a large offset survives. */
template <class Part, class Real, int PARTS>
__global__ void __launch_bounds__(MAX_THREADS) gather_kernel(const stft_job job, int64_t first_item)
{
    const int64_t item = first_item + blockIdx.x, stride = job.in.frame_stride * PARTS;
    const int n = int(job.shape.nperseg);
    const Part *x = static_cast<const Part *>(job.in.data) + item / job.in.channels * job.shape.hop * stride +
                    item % job.in.channels * job.in.channel_stride * PARTS;
    const Real *window = static_cast<const Real *>(job.window);
    Real *y = static_cast<Real *>(job.scratch) + blockIdx.x * job.shape.nfft * PARTS;

    for (int p = 0; p < PARTS; p++, x++, y++) {
        if (!job.detrend) {
            for (int i = threadIdx.x; i < n; i += blockDim.x)
                y[i * PARTS] = Real(x[i * stride]) * window[i];
            continue;
        }
        const double centre = (n - 1) / 2.0, pivot = x[0];
        double sum = 0, moment = 0;
        for (int i = threadIdx.x; i < n; i += blockDim.x) {
            sum += x[i * stride] - pivot;
            moment += (x[i * stride] - pivot) * (i - centre);
        }
        const double mean = block_sum(sum) / n;
        const double slope = job.detrend > 1 ? block_sum(moment) * stft_slope_weight(n) : 0;
        for (int i = threadIdx.x; i < n; i += blockDim.x)
            y[i * PARTS] = Real(x[i * stride] - pivot - mean - slope * (i - centre)) * window[i];
    }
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

stft_needs needs(const stft_shape *shape, const kernel_queue *queue)
{
    if (stft_fused_takes(shape))
        return { 0, 0, 0.5, true, stft_fused_breadth(shape) * queue->processors };
    if (stft_mixed_takes(shape, queue))
        return stft_mixed_needs(shape, queue);
    const int64_t batch = std::max<int64_t>(1, BATCH_BYTES / stft_windows_size(shape, 1));
    return { batch, stft_windows_size(shape, batch) + stft_spectra_size(shape, batch), 1, false, 0 };
}

int run(const stft_job *job, kernel_queue *queue)
{
    if (stft_fused_takes(&job->shape))
        return stft_fused(job, queue);
    if (!job->fft)
        return stft_mixed(job, queue);

    const int64_t items = job->rows * job->in.channels, batch = job->fft->batch;
    const int threads = WARP * int(std::min<int64_t>(blocks_for(job->shape.nperseg, 4 * WARP), MAX_THREADS / WARP));
    const auto square =
        dtype_is_double(job->shape.dtype) ? square_kernel<double, double2> : square_kernel<float, float2>;
    void *spectra = static_cast<char *>(job->scratch) + stft_windows_size(&job->shape, batch);

    int error = 0;
    for (int64_t first = 0; first < items && !error; first += batch) {
        const int64_t count = std::min(batch, items - first), values = count * job->shape.bins;
        error = launch(gather_kernel_for(job->shape.dtype), count, threads, 0, queue, *job, first);
        error = error ? error : job->fft->run(job->fft, job->scratch, spectra);
        error = error ? error : launch_each(square, values, queue, *job, spectra, first, values);
    }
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

bool takes_bands(const stft_shape *shape, const kernel_queue *queue)
{
    stft_shape banded = *shape;
    banded.values = STFT_BANDS;
    return !dtype_is_double(shape->dtype) && stft_mixed_takes(&banded, queue);
}

} // namespace

const stft_kernels stft_kernels_cuda = { needs,          run,   accumulate,         average,
                                         stft_fit_range, cross, stft_mixed_prepare, takes_bands };
