/* The kernels around cuFFT for block convolution (gather, multiply and scatter), and for resizing spectra. */
#include "kernels/cuda/filter/fir/mend.cuh"
#include "kernels/filter/spectra.h"

namespace
{

/* Elements of a row to a block. Finding a row's place in a signal takes divisions, which a longer piece spreads out. */
constexpr int PIECE = 4 * EACH_THREADS, SIGNAL_PIECE = 16 * EACH_THREADS;

/* The block's row, and the thread's first element in it. */
struct row_place {
    int64_t row, first, end;

    __device__ explicit row_place(int64_t length, int piece = PIECE)
    {
        const unsigned pieces = unsigned((length + piece - 1) / piece);
        row = blockIdx.x / pieces;
        first = int64_t(blockIdx.x % pieces) * piece;
        end = min(first + piece, length);
        first += threadIdx.x;
    }
};

template <class Job>
int launch_rows(void (*kernel)(Job), const Job *job, int64_t length, kernel_queue *queue, int piece = PIECE)
{
    return launch(kernel, job->rows * blocks_for(length, piece), EACH_THREADS, 0, queue, *job);
}

int transform(const transform_job *job, kernel_queue *)
{
    int error = 0;
    for (int64_t row = 0; row < job->rows && !error; row += job->fft->batch)
        error = job->fft->run(job->fft, job->in + row * job->in_pitch, job->out + row * job->out_pitch);
    return error;
}

template <class T>
__global__ void gather_kernel(const __grid_constant__ overlap_job job)
{
    const row_place place(job.shape.size, SIGNAL_PIECE);
    const int channels = job.in.now.channels, channel = int((job.first_row + place.row) % channels);
    const int parts = dtype_parts(job.shape.dtype), in_parts = dtype_parts(job.in.now.dtype);
    const int64_t frame = job.origin + (job.first_row + place.row) / channels * job.hop;
    T *row = static_cast<T *>(job.samples) + place.row * job.shape.sample_pitch * parts;
    bool dropped = false;
    const auto gather = [&](int part, auto sample) {
        constexpr int BATCH = 8; /* loads that are under way at once */
        for (int64_t first = place.first; first < place.end; first += BATCH * EACH_THREADS) {
            T x[BATCH];
#pragma unroll
            for (int i = 0; i < BATCH; i++)
                x[i] = first + i * EACH_THREADS < place.end ? sample(frame + first + i * EACH_THREADS) : 0;
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                dropped |= is_dropped(x[i]);
                if (first + i * EACH_THREADS < place.end)
                    row[(first + i * EACH_THREADS) * parts + part] = is_dropped(x[i]) ? 0 : x[i];
            }
        }
    };
    for (int part = 0; part < parts; part++) {
        with_lane<T>(job.in, channel * in_parts + part % in_parts, [&](auto reader) {
            if (part < in_parts && reader.in_block(frame + place.first, frame + place.end - 1))
                gather(part, [&](int64_t n) { return sample_value<T>(*reader.at(n)); });
            else
                gather(part, [&](int64_t n) { return part < in_parts ? reader[n] : 0; });
        });
    }
    if (dropped)
        job.clean_from[channel] = overlap_save_horizon(&job);
}

template <class T>
__global__ void scatter_kernel(const __grid_constant__ overlap_job job)
{
    const row_place place(job.hop, SIGNAL_PIECE);
    const int channels = job.out.channels, channel = int((job.first_row + place.row) % channels);
    const int parts = dtype_parts(job.shape.dtype);
    const int64_t overlap = job.shape.size - job.hop;
    const int64_t frame = job.origin + (job.first_row + place.row) / channels * job.hop + overlap - job.first;
    const T *row = static_cast<const T *>(job.samples) + (place.row * job.shape.sample_pitch + overlap) * parts;
    const int64_t end = min(place.end, job.count - frame), stride = lane_stride(&job.out);
    for (int part = 0; part < parts; part++) {
        T *out = lane_at<T>(job.out, channel * parts + part, frame);
#pragma unroll 4
        for (int64_t i = place.first; i < end; i += EACH_THREADS) {
            const T y = __ldg(row + i * parts + part);
            if (frame + i >= 0)
                out[i * stride] = y;
        }
    }

    const int64_t begin = max(frame + place.first - threadIdx.x, int64_t(0));
    if (job.position + job.first + begin < job.clean_from[channel]) {
        __syncthreads();
        mend_in_block<T>(job, job.taps, channel, begin, frame + end);
    }
}

template <class T>
__global__ void multiply_kernel(const __grid_constant__ multiply_job job)
{
    using pair = pair_of<T>;
    constexpr int EACH = PIECE / EACH_THREADS;
    const row_place place(job.shape.bins);
    const int64_t row = job.first_row + place.row, pitch = job.shape.bin_pitch;
    const pair *taps = static_cast<const pair *>(job.taps) + row % job.tap_channels * pitch;
    const pair *spectra = static_cast<const pair *>(job.spectra);
    pair *ring = static_cast<pair *>(job.ring);

    pair sums[EACH] = {};
    int64_t source = row, slot = ring ? row % job.ring_rows : 0;
    for (int p = 0; p < job.partitions && source >= 0; p++, taps += job.tap_channels * pitch) {
        const pair *from = source >= job.first_row ? spectra + (source - job.first_row) * pitch : ring + slot * pitch;
#pragma unroll
        for (int j = 0; j < EACH; j++) {
            const int64_t i = min(place.first + j * EACH_THREADS, place.end - 1);
            const pair a = from[i], b = taps[i];
            sums[j] = { sums[j].x + a.x * b.x - a.y * b.y, sums[j].y + a.x * b.y + a.y * b.x };
            if (ring && !p && i == place.first + j * EACH_THREADS)
                ring[slot * pitch + i] = a;
        }
        source -= job.channels;
        slot += slot < job.channels ? job.ring_rows - job.channels : -job.channels;
    }
#pragma unroll
    for (int j = 0; j < EACH; j++)
        if (place.first + j * EACH_THREADS < place.end)
            static_cast<pair *>(job.products)[place.row * pitch + place.first + j * EACH_THREADS] = sums[j];
}

/* With no window, nearly all bins are only moved and scaled, which needs no double precision. */
template <class T>
__global__ void resize_kernel(const __grid_constant__ resize_job job)
{
    constexpr int EACH = PIECE / EACH_THREADS;
    const row_place place(job.to.bins);
    const int64_t shorter = min(job.from.size, job.to.size);
    const auto *in = static_cast<const pair_of<T> *>(job.in) + place.row * job.from.bin_pitch;
    auto *out = static_cast<pair_of<T> *>(job.out) + place.row * job.to.bin_pitch;
    const auto away = [&](int64_t bin) { return min(bin, job.to.size - bin); };
    pair_of<T> values[EACH] = {};
#pragma unroll
    for (int i = 0; i < EACH; i++)
        if (const int64_t bin = place.first + i * EACH_THREADS; bin < place.end && 2 * away(bin) < shorter)
            values[i] = in[away(bin) == bin ? bin : job.from.size - away(bin)];
    const T gain = T(job.gain);
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        const int64_t bin = place.first + i * EACH_THREADS;
        if (bin >= place.end)
            break;
        if (job.window || 2 * away(bin) == shorter)
            resize_bin(&job, place.row, bin);
        else
            out[bin] = { values[i].x * gain, values[i].y * gain };
    }
}

int gather(const overlap_job *job, kernel_queue *queue)
{
    const auto kernel = dtype_is_double(job->shape.dtype) ? gather_kernel<double> : gather_kernel<float>;
    return launch_rows(kernel, job, job->shape.size, queue, SIGNAL_PIECE);
}

int multiply(const multiply_job *job, kernel_queue *queue)
{
    const auto kernel = dtype_is_double(job->shape.dtype) ? multiply_kernel<double> : multiply_kernel<float>;
    return launch_rows(kernel, job, job->shape.bins, queue);
}

int scatter(const overlap_job *job, kernel_queue *queue)
{
    const auto kernel = dtype_is_double(job->shape.dtype) ? scatter_kernel<double> : scatter_kernel<float>;
    return launch_rows(kernel, job, job->hop, queue, SIGNAL_PIECE);
}

int resize(const resize_job *job, kernel_queue *queue)
{
    const auto kernel = dtype_is_double(job->to.dtype) ? resize_kernel<double> : resize_kernel<float>;
    return launch_rows(kernel, job, job->to.bins, queue);
}

} // namespace

const spectra_kernels spectra_kernels_cuda = { transform, gather, multiply, scatter, resize };
