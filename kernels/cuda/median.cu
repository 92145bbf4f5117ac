/* Medians. For 3 x 3, a thread sorts the three pixels of each row once, for the three outputs that they serve. */
#include "kernels/cuda/planes.cuh"
#include "kernels/median.h"
#include "kernels/stencil.h"

namespace
{

constexpr int RUN = 8; /* rows to a thread */

template <class Sample>
__global__ void median_3_kernel(const __grid_constant__ median_job job, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(job.pass, grid);
    const int left = s.beside(-1), own = s.beside(0), right = s.beside(1);
    triple rows[RUN + 2];
#pragma unroll
    for (int i = 0; i < RUN + 2; i++) {
        const Sample *row = s.in.row(s.begin - 1 + i);
        rows[i] = sorted(row[left], row[own], row[right]);
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (s.begin + i < s.end)
            s.out.put(s.column, s.begin + i, median_of_9(rows[i], rows[i + 1], rows[i + 2]) >> s.in.shift);
}

template <class Sample>
__global__ void median_5_kernel(const __grid_constant__ median_job job, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(job.pass, grid);
    for (int y = s.begin; y < s.end; y++) {
        median_value values[25];
#pragma unroll
        for (int k = 0; k < 25; k++)
            values[k] = s.in(s.beside(k % 5 - 2), y + k / 5 - 2);
        s.out.put(s.column, y, median_of_25(values));
    }
}

} // namespace

int median_cuda(const median_job *job, kernel_queue *queue)
{
    return job->size == 3 ? launch_tiles(median_3_kernel<uint8_t>, median_3_kernel<uint16_t>, *job, queue, RUN)
                          : launch_tiles(median_5_kernel<uint8_t>, median_5_kernel<uint16_t>, *job, queue);
}
