/* Mixing and demodulation: one pass, in the order of the output's memory. */
#include "kernels/cuda/pairs.cuh"
#include "kernels/radio/radio.h"

namespace
{

constexpr int EACH = 4; /* samples to a thread, all loaded before the first is used */

struct place {
    int channel;
    int64_t frame;
};

__device__ inline place place_of(const kernel_signal &out, int64_t count, int64_t i)
{
    if (out.channels == 1)
        return { 0, i };
    const bool interleaved = out.channel_stride == 1;
    const int64_t inner = interleaved ? out.channels : count, slow = i / inner, fast = i - slow * inner;
    return interleaved ? place{ int(fast), slow } : place{ int(slow), fast };
}

/* Calls finish(place, load(place)) for this thread's samples. */
template <class Load, class Finish>
__device__ __forceinline__ void each_sample(const kernel_signal &out, int64_t count, Load load, Finish finish)
{
    const int64_t first = int64_t(blockIdx.x) * EACH * EACH_THREADS + threadIdx.x, total = count * out.channels;
    place places[EACH];
    decltype(load(place{})) values[EACH];
#pragma unroll
    for (int i = 0; i < EACH; i++) {
        places[i] = place_of(out, count, min(first + i * EACH_THREADS, total - 1));
        values[i] = load(places[i]);
    }
#pragma unroll
    for (int i = 0; i < EACH; i++)
        if (first + i * EACH_THREADS < total)
            finish(places[i], values[i]);
}

template <class Job>
int launch_samples(void (*narrow)(Job), void (*wide)(Job), const Job *job, kernel_queue *queue)
{
    return launch(dtype_is_double(job->out.dtype) ? wide : narrow,
                  blocks_for(job->count * job->out.channels, EACH * EACH_THREADS), EACH_THREADS, 0, queue, *job);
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
__global__ void __launch_bounds__(EACH_THREADS) shift_kernel(const __grid_constant__ shift_job job)
{
    each_sample(
        job.out, job.count, [&](place at) { return pair_load<T>(job.in, sample_index(job.in, at.channel, at.frame)); },
        [&](place at, pair_of<T> x) {
            const pair_of<T> w = phasor(job.phase + uint64_t(at.frame) * job.step, T());
            pair_store<T>(job.out, sample_index(job.out, at.channel, at.frame),
                          { x.x * w.x - x.y * w.y, x.x * w.y + x.y * w.x });
        });
}

/* Scales `x` exactly, keeping its angle, to a length whose products neither overflow nor underflow. */
template <class T>
__device__ inline pair_of<T> direction(pair_of<T> x)
{
    constexpr T small = sizeof(T) == 4 ? 0x1p-40 : 0x1p-300, step = sizeof(T) == 4 ? 0x1p96 : 0x1p750;
    const T size = fabs(x.x) + fabs(x.y), scale = size < small ? step : size > 1 / small ? 1 / step : 1;
    return { size == 0 ? 1 : x.x * scale, x.y * scale };
}

/*
 * The angle is small where the two cross products nearly cancel, so the rounding error of one product is compensated.
 */
template <class T>
__device__ inline T angle_between(pair_of<T> from, pair_of<T> to)
{
    const T product = to.x * from.y, lost = fma(to.x, from.y, -product);
    return atan2(fma(to.y, from.x, -product) - lost, to.x * from.x + to.y * from.y);
}

template <class T>
__global__ void __launch_bounds__(EACH_THREADS) fm_kernel(const __grid_constant__ demod_job job)
{
    struct step {
        pair_of<T> from, to;
    };
    __builtin_assume(dtype_is_complex(job.in.now.dtype) && dtype_is_complex(job.in.past.dtype));
    const T gain = T(job.gain);
    each_sample(
        job.out, job.count,
        [&](place at) {
            const kernel_signal &now = job.in.now;
            const int64_t frame = job.first + at.frame, index = sample_index(now, at.channel, frame);
            return step{ frame ? pair_load<T>(now, index - now.frame_stride)
                               : pair_read<T>(job.in, at.channel, job.in.begin ? -1 : 0),
                         pair_load<T>(now, index) };
        },
        [&](place at, step s) {
            static_cast<T *>(job.out.data)[sample_index(job.out, at.channel, at.frame)] =
                gain * angle_between<T>(direction<T>(s.from), direction<T>(s.to));
        });
}

template <class T>
__global__ void __launch_bounds__(EACH_THREADS) am_kernel(const __grid_constant__ demod_job job)
{
    __builtin_assume(dtype_is_complex(job.in.now.dtype));
    each_sample(
        job.out, job.count,
        [&](place at) { return pair_load<T>(job.in.now, sample_index(job.in.now, at.channel, job.first + at.frame)); },
        [&](place at, pair_of<T> x) {
            static_cast<T *>(job.out.data)[sample_index(job.out, at.channel, at.frame)] = hypot(x.x, x.y);
        });
}

int shift(const shift_job *job, kernel_queue *queue)
{
    return launch_samples(shift_kernel<float>, shift_kernel<double>, job, queue);
}

int fm(const demod_job *job, kernel_queue *queue)
{
    return launch_samples(fm_kernel<float>, fm_kernel<double>, job, queue);
}

int am(const demod_job *job, kernel_queue *queue)
{
    return launch_samples(am_kernel<float>, am_kernel<double>, job, queue);
}

} // namespace

const radio_kernels radio_kernels_cuda = { shift, fm, am };
