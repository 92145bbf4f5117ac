/* Peak finding: kernels that give each item of a job to one thread. */
#include "kernels/cuda/launch.cuh"
#include "kernels/peaks/peaks.h"

namespace
{

template <class Job, void item(const Job *, int64_t)>
__global__ void items_kernel(const __grid_constant__ Job job, int64_t count)
{
    FOR_EACH (i, count)
        item(&job, i);
}

template <class Job, void item(const Job *, int64_t)>
int items(const Job *job, int64_t count, kernel_queue *queue)
{
    return launch_each(items_kernel<Job, item>, count, queue, *job, count);
}

/* The comparison is most of the work, so each relation has a kernel in which it is one instruction. */
template <bool IS_DOUBLE, relation HOW>
__global__ void extrema_kernel(extremum_job job, int64_t count)
{
    job.x.is_double = IS_DOUBLE;
    job.how = HOW;
    FOR_EACH (i, count)
        extremum_item(&job, i);
}

template <bool IS_DOUBLE>
constexpr void (*extrema_kernels[])(extremum_job, int64_t) = {
    extrema_kernel<IS_DOUBLE, IS_GREATER>, extrema_kernel<IS_DOUBLE, IS_GREATER_EQUAL>,
    extrema_kernel<IS_DOUBLE, IS_LESS>,    extrema_kernel<IS_DOUBLE, IS_LESS_EQUAL>,
    extrema_kernel<IS_DOUBLE, IS_EQUAL>,   extrema_kernel<IS_DOUBLE, IS_NOT_EQUAL>,
};

int extrema(const extremum_job *job, int64_t count, kernel_queue *queue)
{
    const auto kernel = job->x.is_double ? extrema_kernels<true>[job->how] : extrema_kernels<false>[job->how];
    return launch_each(kernel, count, queue, *job, count);
}

} // namespace

const peaks_kernels peaks_kernels_cuda = {
    items<level_job, level_item>,
    extrema,
    items<maximum_job, maximum_item>,
    items<plateau_job, plateau_item>,
    items<prominence_job, prominence_item>,
    items<width_job, width_item>,
    items<marks_job, tally_item>,
    items<marks_job, list_item>,
    items<listed_job, listed_item>,
    items<summit_job, summit_item>,
    items<thin_job, thin_item>,
};
