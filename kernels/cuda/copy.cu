#include "kernels/copy.h"
#include "kernels/cuda/launch.cuh"

namespace
{

template <class T>
__global__ void copy_kernel(const __grid_constant__ copy_job job, int64_t count)
{
    FOR_EACH (i, count) {
        int64_t to, from;
        copy_locate(&job, i, &to, &from);
        static_cast<T *>(job.to)[to] = static_cast<const T *>(job.from)[from];
    }
}

int strided(const copy_job *job, int64_t count, kernel_queue *queue)
{
    const auto kernel = job->unit == 2   ? copy_kernel<uint16_t>
                        : job->unit == 4 ? copy_kernel<uint32_t>
                                         : copy_kernel<uint64_t>;
    return launch_each(kernel, count, queue, *job, count);
}

} // namespace

const copy_kernels copy_kernels_cuda = { strided };
