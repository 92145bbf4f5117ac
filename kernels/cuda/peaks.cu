/* A thread for each item. */
#include "kernels/cuda/launch.cuh"
#include "kernels/peaks.h"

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

} // namespace

const peaks_kernels peaks_kernels_cuda = {
    items<level_job, level_item>,           items<extremum_job, extremum_item>,
    items<maximum_job, maximum_item>,       items<plateau_job, plateau_item>,
    items<prominence_job, prominence_item>, items<width_job, width_item>,
    items<marks_job, tally_item>,           items<marks_job, list_item>,
};
