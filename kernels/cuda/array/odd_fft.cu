/* Real FFTs of odd size through a complex FFT: widens the input to whole complex rows, and narrows the result. */
#include "kernels/array/odd_fft.h"
#include "kernels/cuda/lanes.cuh"

namespace
{

template <class T>
__global__ void widen_kernel(const __grid_constant__ odd_fft_job job)
{
    const int64_t bins = job.size / 2 + 1;
    FOR_EACH (i, job.rows * job.size) {
        pair_of<T> value = {};
        if (job.inverse) {
            const int64_t row = i / job.size, bin = i % job.size;
            value = static_cast<const pair_of<T> *>(job.in)[row * bins + min(bin, job.size - bin)];
            value.y = !bin ? 0 : bin < bins ? value.y : -value.y;
        } else {
            value.x = static_cast<const T *>(job.in)[i];
        }
        static_cast<pair_of<T> *>(job.whole)[i] = value;
    }
}

template <class T>
__global__ void narrow_kernel(const __grid_constant__ odd_fft_job job)
{
    const auto *whole = static_cast<const pair_of<T> *>(job.whole);
    const int64_t length = job.inverse ? job.size : job.size / 2 + 1;
    FOR_EACH (i, job.rows * length) {
        if (job.inverse) {
            static_cast<T *>(job.out)[i] = whole[i].x;
        } else {
            const int64_t bin = i % length;
            const pair_of<T> value = whole[i / length * job.size + bin];
            static_cast<pair_of<T> *>(job.out)[i] = { value.x, bin ? value.y : 0 };
        }
    }
}

int widen(const odd_fft_job *job, kernel_queue *queue)
{
    return launch_each(job->is_double ? widen_kernel<double> : widen_kernel<float>, job->rows * job->size, queue, *job);
}

int narrow(const odd_fft_job *job, kernel_queue *queue)
{
    const auto kernel = job->is_double ? narrow_kernel<double> : narrow_kernel<float>;
    return launch_each(kernel, job->rows * job->size, queue, *job);
}

} // namespace

const odd_fft_kernels odd_fft_kernels_cuda = { widen, narrow };
