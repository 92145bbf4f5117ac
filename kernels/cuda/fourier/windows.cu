/* Short-time spectra by tiled transforms. The scratch holds the tables, and a batch's trends and rows. */
#include "kernels/cuda/fourier/rows.cuh"
#include "kernels/cuda/fourier/windows.cuh"
#include "kernels/signal.h"

namespace
{

constexpr int64_t BATCH_BYTES = 256 << 20, STREAM_BATCH_BYTES = 16 << 20;
constexpr int GROUP = 8, CHUNK = 64 * GROUP; /* a group of threads sums a chunk of a window */

struct trend_job {
    tiled::row_view in;
    gsig_dtype dtype;
    int length, chunks, detrend;
    tiled::row_range rows;
    unsigned count;
    double2 *sums;       /* (count, parts, chunks): of the samples, and of each times its position */
    tiled_trend *trends; /* (count, parts) */
    double slope_weight;
};

/* A sum of floats with the rounding errors that it has made, by Knuth's two-sum. */
struct compensated {
    float sum = 0, error = 0;

    __device__ void operator+=(float value)
    {
        const float next = sum + value, taken = next - sum;
        error += (sum - (next - taken)) + (value - taken);
        sum = next;
    }
    __device__ operator double() const { return double(sum) + error; }
};

__device__ tiled_trend trend_of(const trend_job &job, double2 sums)
{
    const double mean = sums.x / job.length;
    return { mean, sums.y * job.slope_weight, float(mean), float(mean - float(mean)) };
}

template <class Real>
__global__ void sums_kernel(const __grid_constant__ trend_job job)
{
    const unsigned parts = dtype_parts(job.dtype), series = job.count * parts;
    const unsigned group = blockIdx.x * (EACH_THREADS / GROUP) + threadIdx.x / GROUP, chunk = group / series;
    const unsigned index = group - chunk * series;
    const int begin = chunk * CHUNK + threadIdx.x % GROUP, end = min((chunk + 1) * CHUNK, unsigned(job.length));
    double2 sums = {};
    tiled::with_part<Real>(job.dtype, [&](auto part) {
        const auto *x = job.in.start<const decltype(part)>(job.rows, index / parts) + index % parts;
        if (sizeof(Real) == sizeof(double) || tiled::trend_is_wide(job.dtype, job.detrend)) {
#pragma unroll 8
            for (int n = begin; n < end; n += GROUP) {
                const double sample = __ldg(tiled::element(x, n, job.in.stride));
                sums = { sums.x + sample, sums.y + sample * (n - 0.5 * (job.length - 1)) };
            }
        } else {
            compensated sum;
#pragma unroll 8
            for (int n = begin; n < end; n += GROUP)
                sum += float(__ldg(tiled::element(x, n, job.in.stride)));
            sums.x = sum;
        }
    });
    sums = { warp_sum<GROUP>(sums.x), job.detrend > 1 ? warp_sum<GROUP>(sums.y) : 0 };
    if (begin >= end || threadIdx.x % GROUP)
        return;
    if (job.chunks > 1)
        job.sums[index * job.chunks + chunk] = sums;
    else
        job.trends[index] = trend_of(job, sums);
}

/* A warp joins the chunks of one part of a window. */
__global__ void trends_kernel(const trend_job job)
{
    const unsigned index = blockIdx.x * (EACH_THREADS / WARP) + threadIdx.x / WARP;
    if (index >= job.count * dtype_parts(job.dtype))
        return;
    double2 sums = {};
#pragma unroll 4
    for (int chunk = threadIdx.x % WARP; chunk < job.chunks; chunk += WARP)
        sums = sums + job.sums[index * job.chunks + chunk];
    sums = { warp_sum(sums.x), warp_sum(sums.y) };
    if (threadIdx.x % WARP == 0)
        job.trends[index] = trend_of(job, sums);
}

int chunks_of(int64_t length)
{
    return int(blocks_for(length, CHUNK));
}

int find_trends(const tiled_job &job, tiled_trend *trends, double2 *sums, kernel_queue *queue)
{
    const int parts = dtype_parts(job.dtype);
    const int64_t series = job.count * parts;
    const trend_job t = { tiled::row_view(job.in, job.dtype),
                          job.dtype,
                          int(job.length),
                          chunks_of(job.length),
                          job.detrend,
                          tiled::row_range(job.first, job.breadth),
                          unsigned(job.count),
                          sums,
                          trends,
                          stft_slope_weight(job.length) };
    const int error = launch(dtype_is_double(job.dtype) ? sums_kernel<double> : sums_kernel<float>,
                             blocks_for(series * t.chunks * GROUP, EACH_THREADS), EACH_THREADS, 0, queue, t);
    return error || t.chunks == 1
               ? error
               : launch(trends_kernel, blocks_for(series * WARP, EACH_THREADS), EACH_THREADS, 0, queue, t);
}

struct layout {
    tiled_shape shape;
    tiled_needs needs;
    int64_t batch;
    size_t sums, trends, size; /* bytes into the scratch */

    layout(const stft_shape &s, const kernel_queue *queue)
        : shape{ s.nfft, s.bins, dtype_of_results(s.dtype), TILED_FORWARD },
          needs(tiled_kernels_cuda.needs(&shape, queue))
    {
        const size_t parts = dtype_parts(s.dtype), own_sums = parts * chunks_of(s.nperseg) * sizeof(double2),
                     own_trends = parts * sizeof(tiled_trend);
        const int64_t bytes = s.items ? BATCH_BYTES : STREAM_BATCH_BYTES;
        batch = std::clamp<int64_t>(bytes / int64_t(needs.scratch + 4 * (own_sums + own_trends)), 1,
                                    s.items ? s.items : INT32_MAX);
        sums = blocks_for(needs.tables + batch * needs.scratch, sizeof(double2)) * sizeof(double2);
        trends = sums + batch * own_sums;
        size = trends + batch * own_trends;
    }
};

} // namespace

stft_needs stft_tiled_needs(const stft_shape *shape, const kernel_queue *queue)
{
    const layout l(*shape, queue);
    return { 0, l.size, 1, false, 0, l.needs.abreast };
}

int stft_tiled_prepare(const stft_job *job, kernel_queue *queue)
{
    const layout l(job->shape, queue);
    return tiled_kernels_cuda.prepare(&l.shape, job->scratch, queue);
}

int stft_tiled(const stft_job *job, kernel_queue *queue)
{
    const layout l(job->shape, queue);
    const kernel_signal &in = job->in;
    const int64_t bins = job->shape.bins, items = job->rows * in.channels;
    char *scratch = static_cast<char *>(job->scratch);
    tiled_trend *trends = reinterpret_cast<tiled_trend *>(scratch + l.trends);
    tiled_job part = { l.shape,
                       in.dtype,
                       { in.data, job->shape.hop * in.frame_stride, in.channel_stride, int(in.frame_stride) },
                       { job->out, in.channels * bins, bins, 1 },
                       0,
                       0,
                       in.channels,
                       job->shape.nperseg,
                       1,
                       scratch,
                       scratch + l.needs.tables,
                       l.batch,
                       job->window,
                       trends,
                       job->detrend,
                       job->shape.values,
                       job->edge_gain,
                       job->decibels };
    const int64_t batch = job->detrend && items ? blocks_for(items, blocks_for(items, l.batch)) : items;
    int error = 0;
    for (; part.first < items && !error; part.first += batch) {
        part.count = std::min(batch, items - part.first);
        error = job->detrend ? find_trends(part, trends, reinterpret_cast<double2 *>(scratch + l.sums), queue) : 0;
        error = error ? error : tiled_kernels_cuda.run(&part, queue);
    }
    return error;
}
