#include "kernels/cuda/lanes.cuh"
#include "kernels/samples.h"

namespace
{

constexpr int TILE = 1024; /* samples to a block */

template <class T>
__device__ T convert_read(const convert_job &job, int lane, int64_t frame)
{
    const int source = convert_source_lane(&job, lane);
    if (source < 0)
        return 0;
    int64_t pivot;
    const int64_t from = pad_source(&job.in, job.pad, frame, &pivot);
    T value = stream_read<T>(job.in, source, from);
    if (job.pad == GSIG_PAD_ODD && from != frame)
        value = 2 * stream_read<T>(job.in, source, pivot) - value;
    return value * T(convert_lane_gain(&job, lane));
}

/* Returns whether the value had to be saturated. */
template <class Out, class T>
__device__ bool write_integer(Out *to, T value)
{
    constexpr T limit = T(1LL << (8 * sizeof(Out) - 1));
    const T rounded = value == value ? rint(value * limit) : 0;
    *to = Out(rounded < -limit ? -limit : rounded > limit - 1 ? limit - 1 : rounded);
    return rounded < -limit || rounded > limit - 1;
}

template <class T>
__device__ bool convert_write(const kernel_signal &out, int lane, int64_t frame, T value)
{
    if (out.dtype == GSIG_INT16)
        return write_integer(lane_at<int16_t>(out, lane, frame), value);
    if (out.dtype == GSIG_INT32)
        return write_integer(lane_at<int32_t>(out, lane, frame), value);
    if (dtype_is_double(out.dtype))
        *lane_at<double>(out, lane, frame) = value;
    else
        *lane_at<float>(out, lane, frame) = float(value);
    return false;
}

/* A tile has 2^lane_bits lanes. Each side walks it in the order of its own memory: 2^order_bits lanes at a time. */
struct tile_walk {
    int lane_bits, order_bits;

    __device__ int frames() const { return TILE >> lane_bits; }
    __device__ int frame(int i) const { return (i >> order_bits) & (frames() - 1); }
    __device__ int lane(int i) const
    {
        return (i & ((1 << order_bits) - 1)) + ((i << lane_bits) / TILE >> order_bits << order_bits);
    }
    __device__ int slot(int i) const { return lane(i) * (frames() + 1) + frame(i); }
};

template <class T>
__global__ void __launch_bounds__(EACH_THREADS)
    convert_kernel(const __grid_constant__ convert_job job, tile_walk reading, tile_walk writing, int groups)
{
    __shared__ T tile[TILE + WARP];
    const int lanes = signal_lanes(&job.out), first_lane = int(blockIdx.x % groups) << reading.lane_bits;
    const int64_t first = int64_t(blockIdx.x / groups) * reading.frames();

    T values[TILE / EACH_THREADS];
#pragma unroll
    for (int j = 0; j < TILE / EACH_THREADS; j++) {
        const int i = threadIdx.x + j * EACH_THREADS, lane = first_lane + reading.lane(i);
        const int64_t frame = first + reading.frame(i);
        values[j] = lane < lanes && frame < job.count ? convert_read<T>(job, lane, job.first + frame) : 0;
    }
#pragma unroll
    for (int j = 0; j < TILE / EACH_THREADS; j++)
        tile[reading.slot(threadIdx.x + j * EACH_THREADS)] = values[j];
    __syncthreads();

    int clipped = 0;
#pragma unroll
    for (int j = 0; j < TILE / EACH_THREADS; j++) {
        const int i = threadIdx.x + j * EACH_THREADS, lane = first_lane + writing.lane(i);
        const int64_t frame = first + writing.frame(i);
        if (lane < lanes && frame < job.count)
            clipped += convert_write(job.out, lane, frame, tile[writing.slot(i)]);
    }
    if (job.clipped && (clipped = warp_sum(clipped)) && threadIdx.x % WARP == 0)
        atomicAdd(reinterpret_cast<unsigned long long *>(job.clipped), static_cast<unsigned long long>(clipped));
}

int bits_for(int64_t lanes)
{
    int bits = 0;
    while (1 << bits < std::min<int64_t>(lanes, WARP))
        bits++;
    return bits;
}

int convert(const convert_job *given, kernel_queue *queue)
{
    const convert_job job = convert_flattened(*given);
    const int lanes = signal_lanes(&job.out);
    const int in_bits = bits_for(signal_breadth(&job.in.now)), out_bits = bits_for(signal_breadth(&job.out));
    const int lane_bits = std::max({ in_bits, out_bits, bits_for(std::min<int64_t>(lanes, TILE / job.count)) });
    const int groups = int(blocks_for(lanes, 1 << lane_bits));
    return launch(convert_is_wide(&job) ? convert_kernel<double> : convert_kernel<float>,
                  groups * blocks_for(job.count, TILE >> lane_bits), EACH_THREADS, 0, queue, job,
                  tile_walk{ lane_bits, in_bits }, tile_walk{ lane_bits, out_bits }, groups);
}

__device__ float2 phasor(uint64_t phase, float)
{
    float2 w;
    sincospif(float(int32_t(phase >> 32)) * 0x1p-31F, &w.y, &w.x);
    return w;
}

__device__ double2 phasor(uint64_t phase, double)
{
    double2 w;
    sincospi(double(int64_t(phase)) * 0x1p-63, &w.y, &w.x);
    return w;
}

template <class T>
__global__ void shift_kernel(const __grid_constant__ shift_job job)
{
    const kernel_stream in = { job.in, job.in, 0, job.count };
    const int channels = job.out.channels, parts = dtype_parts(job.in.dtype);
    const bool interleaved = job.out.channel_stride == 1;
    FOR_EACH (i, job.count * channels) {
        const int64_t frame = interleaved ? i / channels : i % job.count;
        const int channel = int(interleaved ? i % channels : i / job.count);
        const T re = stream_read<T>(in, channel * parts, frame);
        const T im = parts == 2 ? stream_read<T>(in, channel * parts + 1, frame) : 0;
        const pair_of<T> w = phasor(job.phase + uint64_t(frame) * job.step, T());
        T *to = lane_at<T>(job.out, 2 * channel, frame);
        to[0] = re * w.x - im * w.y;
        to[1] = re * w.y + im * w.x;
    }
}

int shift(const shift_job *job, kernel_queue *queue)
{
    return launch_each(dtype_is_double(job->out.dtype) ? shift_kernel<double> : shift_kernel<float>,
                       job->count * job->out.channels, queue, *job);
}

} // namespace

const samples_kernels samples_kernels_cuda = { convert, shift };
