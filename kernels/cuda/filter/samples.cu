/* Sample conversion: changes type and layout, applies gain, and pads the ends of a signal. */
#include "kernels/cuda/lanes.cuh"
#include "kernels/filter/samples.h"

namespace
{

constexpr int EACH = 8;            /* frames of one lane, to a thread */
constexpr int TRANSPOSED_BITS = 4; /* 16 lanes by 16 frames at once fill whole sectors on both sides */

template <class T>
__device__ T read_padded(const convert_job &job, int lane, int64_t frame)
{
    int64_t pivot;
    const int64_t from = pad_source(&job.in, job.pad, frame, &pivot);
    const T value = stream_read<T>(job.in, lane, from);
    return job.pad == GSIG_PAD_ODD && from != frame ? 2 * stream_read<T>(job.in, lane, pivot) - value : value;
}

/* Reads the input for frame first + i * step of an output lane into to[i * step]. */
template <class T>
__device__ void read_lane(T *to, const convert_job &job, int lane, int64_t first, int step)
{
    const int source = convert_source_lane(&job, lane);
    const T gain = T(convert_lane_gain(&job, lane));
    const int64_t frame = job.first + first;
    if (source >= 0 && frame >= 0 && frame + (EACH - 1) * step < job.in.end) {
        T values[EACH];
        with_lane<T>(job.in, source, [&](auto reader) {
#pragma unroll
            for (int i = 0; i < EACH; i++)
                values[i] = sample_value<T>(*reader.at(frame + i * step));
        });
#pragma unroll
        for (int i = 0; i < EACH; i++)
            to[i * step] = values[i] * gain;
        return;
    }
#pragma unroll 1
    for (int i = 0; i < EACH * step && first + i < job.count; i += step)
        to[i] = source < 0 ? 0 : read_padded<T>(job, source, frame + i) * gain;
}

/* Returns whether the value had to be saturated. */
template <class Out, class T>
__device__ bool write_sample(Out *to, T value)
{
    if constexpr (std::is_integral_v<Out>) {
        constexpr T limit = T(1LL << (8 * sizeof(Out) - 1));
        const T rounded = value == value ? rint(value * limit) : 0;
        *to = Out(rounded < -limit ? -limit : rounded > limit - 1 ? limit - 1 : rounded);
        return rounded < -limit || rounded > limit - 1 || value != value;
    } else {
        *to = Out(value);
        return false;
    }
}

/* The reverse of read_lane(). Returns how many samples were saturated. */
template <class T>
__device__ int write_lane(const T *from, const convert_job &job, int lane, int64_t first, int step)
{
    const int left = int(min(job.count - first, int64_t(EACH * step)));
    int clipped = 0;
    with_part_type(job.out.dtype, [&](auto *type) {
        auto *to = lane_at<pointee<decltype(type)>>(job.out, lane, first);
        const int64_t stride = step * lane_stride(&job.out);
#pragma unroll
        for (int i = 0; i < EACH; i++, to += stride)
            if (i * step < left)
                clipped += write_sample(to, from[i * step]);
    });
    return clipped;
}

/* A tile has 2^lane_bits lanes. Each side walks it in the order of its own memory: 2^order_bits lanes at a time. */
struct tile_walk {
    int lane_bits, order_bits;

    __device__ int rows() const { return EACH_THREADS >> lane_bits; }
    __device__ int row() const { return (threadIdx.x >> order_bits) & (rows() - 1); }
    __device__ int lane() const
    {
        const int in_order = threadIdx.x & ((1 << order_bits) - 1);
        return in_order + ((threadIdx.x << lane_bits) / EACH_THREADS >> order_bits << order_bits);
    }
    __device__ int slot() const { return lane() * (EACH * rows() + (WARP >> lane_bits)) + row(); }
};

template <class T>
__global__ void __launch_bounds__(EACH_THREADS)
    convert_kernel(const __grid_constant__ convert_job job, tile_walk reading, tile_walk writing, int groups)
{
    __shared__ T tile[EACH * EACH_THREADS + WARP];
    const int lanes = signal_lanes(&job.out), first_lane = int(blockIdx.x % groups) << reading.lane_bits;
    const int rows = reading.rows();
    const int64_t first = int64_t(blockIdx.x / groups) * EACH * rows;

    if (first_lane + reading.lane() < lanes)
        read_lane(tile + reading.slot(), job, first_lane + reading.lane(), first + reading.row(), rows);
    __syncthreads();
    int clipped = 0;
    if (first_lane + writing.lane() < lanes)
        clipped = write_lane(tile + writing.slot(), job, first_lane + writing.lane(), first + writing.row(), rows);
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
    const int lane_bits = std::max(std::min(std::max(in_bits, out_bits), TRANSPOSED_BITS),
                                   bits_for(std::min<int64_t>(lanes, EACH * EACH_THREADS / job.count)));
    const int groups = int(blocks_for(lanes, 1 << lane_bits));
    return launch(convert_is_wide(&job) ? convert_kernel<double> : convert_kernel<float>,
                  groups * blocks_for(job.count, EACH * EACH_THREADS >> lane_bits), EACH_THREADS, 0, queue, job,
                  tile_walk{ lane_bits, std::min(in_bits, lane_bits) },
                  tile_walk{ lane_bits, std::min(out_bits, lane_bits) }, groups);
}

} // namespace

const samples_kernels samples_kernels_cuda = { convert };
