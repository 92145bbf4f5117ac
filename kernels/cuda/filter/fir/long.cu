/* Overlap-save with transforms too long for a block, in three passes over scratch memory: column transforms, a circular
 * convolution of each row, and inverse column transforms. A second level of columns splits rows that are still too
 * long, in two more passes. */
#include "kernels/cuda/filter/fir/block_fft.cuh"

namespace
{

constexpr int MEND_THREADS = 128;

struct row_job {
    void *rows, *spectra; /* of the first channel */
    const void *roots;
    int64_t size, spectrum_pitch;
    int transforms, channels;
    bool prepare;
};

/* Neighbouring blocks take the same row of different transforms, so that the taps' spectrum is read from the cache. */
template <class Real, int N, int RADIX, int ABREAST, int THREADS = N / RADIX *ABREAST>
__global__ void __launch_bounds__(THREADS, RESIDENT / THREADS) row_kernel(const __grid_constant__ row_job job)
{
    using V = pair_of<Real>;
    extern __shared__ __align__(16) char memory[];
    const int t = threadIdx.x / ABREAST, member = threadIdx.x % ABREAST;
    const unsigned transform = blockIdx.x % job.transforms,
                   first = (blockIdx.x / job.transforms * ABREAST + member) * N + t;
    V *row = static_cast<V *>(job.rows) + transform * job.size + first;
    V *spectrum = static_cast<V *>(job.spectra) + transform % job.channels * job.spectrum_pitch + first;
    V x[RADIX];
#pragma unroll
    for (int i = 0; i < RADIX; i++)
        x[i] = row[i * (N / RADIX)];
    if (!convolve_in_block<N, ABREAST>(x, reinterpret_cast<V *>(memory) + member, static_cast<const V *>(job.roots),
                                       spectrum, t, job.prepare, job.size))
        return;
#pragma unroll
    for (int i = 0; i < RADIX; i++)
        row[i * (N / RADIX)] = x[i];
}

/* Rows of 256 points take radix 16, and two of them fill a warp. */
template <class Real, int N, int RADIX = (N > 256 ? RADIX_OF<Real> : 16), int ABREAST = (N > 256 ? 1 : 2)>
int launch_rows(const row_job &job, kernel_queue *queue)
{
    return launch(row_kernel<Real, N, RADIX, ABREAST>, job.transforms * (job.size / (N * ABREAST)), N / RADIX * ABREAST,
                  block_fft_shared(N, sizeof(Real) == 8, ABREAST), queue, job);
}

constexpr block_kernel ROWS[] = {
    { false, 256, 2, 5.7 }, { false, 1024, 1, 5.6 }, { false, 8192, 1, 7.8 },
    { true, 256, 2, 5.7 },  { true, 1024, 1, 5.6 },  { true, 4096, 1, 6.4 },
};

int convolve_rows(const fir_call &call, const column_job &columns, kernel_queue *queue)
{
    const fir_plan &plan = call.job.plan;
    const bool doubles = dtype_is_double(call.job.out.dtype);
    const int64_t pitch = call.job.plain.channels > 1 ? plan.size : 0;
    const row_job job = { columns.rows,
                          static_cast<char *>(call.spectra) + columns.first_channel * pitch * point_bytes(doubles),
                          call.roots,
                          plan.size,
                          pitch,
                          int(columns.n_segments * columns.channels),
                          columns.channels,
                          call.prepare };
    if (plan.row == 256)
        return (doubles ? launch_rows<double, 256> : launch_rows<float, 256>)(job, queue);
    if (plan.row == 1024)
        return (doubles ? launch_rows<double, 1024> : launch_rows<float, 1024>)(job, queue);
    return (doubles ? launch_rows<double, 4096> : launch_rows<float, 8192>)(job, queue);
}

/* The second level, which takes each row of the first as a channel and transforms it in place. */
column_job columns_of_rows(const column_job &outer, const fir_plan &plan)
{
    const bool doubles = dtype_is_double(outer.out.dtype);
    column_job job = {};
    job.height = plan.heights[1];
    job.size = plan.row * job.height * (THREAD_BYTES / point_bytes(doubles));
    job.channels = int(outer.n_segments * outer.channels * (plan.size / job.size));
    job.rows = outer.rows;
    job.out = { job.rows, dtype_floating(doubles, true), job.channels, 1, job.size };
    job.in = { job.out, job.out, 0, job.size };
    job.count = job.size;
    job.cut = { 0, job.size, 1 };
    job.n_segments = 1;
    return job;
}

int run_batch(const fir_call &call, const column_job &outer, kernel_queue *queue)
{
    const bool nested = call.job.plan.heights[1];
    const column_job inner = nested ? columns_of_rows(outer, call.job.plan) : column_job{};
    int error = fir_columns(outer, false, queue);
    error = error || !nested ? error : fir_columns(inner, false, queue);
    error = error ? error : convolve_rows(call, outer, queue);
    if (error || call.prepare)
        return error;
    error = nested ? fir_columns(inner, true, queue) : 0;
    return error ? error : fir_columns(outer, true, queue);
}

/* Each warp mends pieces of `share` outputs. */
template <class Real>
__global__ void __launch_bounds__(MEND_THREADS) mend_kernel(const __grid_constant__ fir_call call, int64_t share)
{
    const int64_t pieces = (call.job.count + share - 1) / share;
    FOR_EACH (i, pieces * call.job.out.channels * WARP) {
        const int channel = int(i / WARP / pieces);
        const int64_t begin = i / WARP % pieces * share;
        if (call.dropped[channel])
            mend<Real>(call.job, call.job.plain, channel, begin, min(begin + share, call.job.count));
    }
}

int mend_all(const fir_call &call, kernel_queue *queue)
{
    const fir_job &job = call.job;
    const int64_t share = std::max<int64_t>(job.n_taps / 16, 4096); /* each piece first looks back over the taps */
    const int64_t blocks = blocks_for(blocks_for(job.count, share) * job.out.channels, MEND_THREADS / WARP);
    return launch(dtype_is_double(job.out.dtype) ? mend_kernel<double> : mend_kernel<float>,
                  std::min<int64_t>(blocks, 8 * queue->processors), MEND_THREADS, 0, queue, call, share);
}

int clear_dropped(const fir_call &call, kernel_queue *queue)
{
    const on_device current(queue);
    return cudaMemsetAsync(call.dropped, 0, call.job.out.channels * sizeof(int),
                           static_cast<cudaStream_t>(queue->stream));
}

/* Even batches of channels, each starting on a sector of an interleaved frame if there are slots enough. */
int channels_together(int channels, int64_t slots)
{
    if (slots >= channels)
        return channels;
    const int unit = slots >= WARP ? WARP : 1 << log2_of(int(std::min<int64_t>(slots, 8)));
    return int(blocks_for(blocks_for(channels, blocks_for(channels, slots / unit * unit)), unit) * unit);
}

} // namespace

block_kernels fir_row_kernels()
{
    return { ROWS, std::end(ROWS) };
}

int fir_long(const fir_call &call, kernel_queue *queue)
{
    const fir_job &job = call.job;
    const int channels = job.out.channels;
    column_job batch = { job.in,   job.out,      job.first,          job.count,           call.cut, 0, 1, 0,
                         channels, call.spectra, int(job.plan.size), job.plan.heights[0], nullptr };
    if (call.prepare)
        return run_batch(call, batch, queue);

    /* Batches of even size: some segments of every channel, or one segment of some channels. */
    const int64_t slots = job.plan.slots;
    const int together = channels_together(channels, slots);
    const int64_t each = blocks_for(call.cut.count, blocks_for(call.cut.count, slots / together));
    batch.rows = call.scratch;
    batch.dropped = call.dropped;
    int error = clear_dropped(call, queue);
    for (; !error && batch.first_segment < call.cut.count; batch.first_segment += each) {
        batch.n_segments = std::min(each, call.cut.count - batch.first_segment);
        for (batch.first_channel = 0; !error && batch.first_channel < channels; batch.first_channel += together) {
            batch.channels = std::min(together, channels - batch.first_channel);
            error = run_batch(call, batch, queue);
        }
    }
    return error ? error : mend_all(call, queue);
}
