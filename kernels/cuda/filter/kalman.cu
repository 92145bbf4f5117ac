/*
 * Kalman filters, one to a thread. Position and speed in one, two or three dimensions fit a thread's registers. Other
 * sizes work in device memory.
 */
#include "kernels/cuda/launch.cuh"
#include "kernels/filter/kalman.h"

namespace
{

constexpr int THREADS = 64;

template <class T, int N>
__global__ void __launch_bounds__(THREADS) small_kernel(const kalman_job job)
{
    T work[KALMAN_WORK(N, N / 2)];
    FOR_EACH (filter, job.filters)
        kalman_run(&job, { N, N / 2, sizeof(T) == 8 }, filter, work);
}

template <class T>
__global__ void any_kernel(const kalman_job job)
{
    FOR_EACH (worker, job.workers)
        for (int64_t filter = worker; filter < job.filters; filter += job.workers)
            kalman_run(&job, { job.n, job.m, sizeof(T) == 8 }, filter,
                       static_cast<T *>(job.work) + worker * KALMAN_WORK(job.n, job.m));
}

template <class T>
int run_as(const kalman_job &job, kernel_queue *queue)
{
    const int n = !job.z.data || job.n == 2 * job.m ? job.n : 0;
    const auto small = n == 2   ? small_kernel<T, 2>
                       : n == 4 ? small_kernel<T, 4>
                       : n == 6 ? small_kernel<T, 6>
                                : nullptr;
    return launch(small ? small : any_kernel<T>, blocks_for(small ? job.filters : job.workers, THREADS), THREADS, 0,
                  queue, job);
}

int run(const kalman_job *job, kernel_queue *queue)
{
    return job->is_double ? run_as<double>(*job, queue) : run_as<float>(*job, queue);
}

} // namespace

const kalman_kernels kalman_kernels_cuda = { run };
