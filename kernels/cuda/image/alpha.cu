/*
 * Refilters pixels where alpha varies. A thread has a column of whole pixels. A tile is skipped if the alpha under all
 * of its windows is the same.
 */
#include "kernels/cuda/image/planes.cuh"
#include "kernels/image/alpha_filters.h"

namespace
{

constexpr int ROWS = 16;

__global__ void __launch_bounds__(TILE_COLUMNS)
    refilter_kernel(const __grid_constant__ alpha_job job, const __grid_constant__ tile_grid grid)
{
    const tile_place at = grid.place(job.pass);
    const int left = at.column / 4, end = min(at.row + ROWS, job.pass.planes[0].end);
    const int alpha = alpha_pixel(&job, left, at.row)[IMAGE_ALPHA];
    bool varies = false;
    for (int x = left - job.reach_x + int(threadIdx.x); x < left + TILE_COLUMNS + job.reach_x; x += TILE_COLUMNS)
#pragma unroll 6
        for (int y = at.row - job.reach_y; y < end + job.reach_y; y++)
            varies |= alpha_differs(&job, x, y, alpha);

    const int x = left + threadIdx.x;
    if (__syncthreads_or(varies) && x < job.pass.planes[0].out.width)
        for (int y = at.row; y < end; y++)
            alpha_refilter_pixel(&job, x, y);
}

int refilter(const alpha_job *job, kernel_queue *queue)
{
    const tile_grid grid(job->pass, ROWS, [](int) { return 4 * TILE_COLUMNS; });
    return launch(refilter_kernel, grid.blocks, TILE_COLUMNS, 0, queue, *job, grid);
}

} // namespace

const alpha_kernels alpha_kernels_cuda = { refilter };
