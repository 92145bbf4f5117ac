/* Medians. A thread works on the two halves of its strip at once, as the halves of a word. For 3 x 3, it sorts the
 * three pixels of each row once, for the three outputs that they serve. */
#include "kernels/cuda/image/planes.cuh"
#include "kernels/filter/median.h"
#include "kernels/image/stencil.h"

namespace
{

constexpr int RUN_3 = 16, RUN_5 = 4; /* rows to a thread */

template <int RUN, class Sample>
__device__ __forceinline__ median_value read_pair(const strip<Sample> &s, int column, int row)
{
    const int y = s.begin + row, last = s.in.plane.height - 1;
    return s.in.at(column, row < 0 ? max(y, 0) : min(y, last)) | s.in.at(column, min(y + RUN / 2, last)) << 16;
}

template <int RUN, class Sample>
__device__ __forceinline__ void write_pairs(const strip<Sample> &s, const median_value (&pairs)[RUN / 2])
{
    s.template for_rows<RUN>([&](int i) {
        s.out.put(s.column, s.begin + i, int(i < RUN / 2 ? pairs[i] & 0xffff : pairs[i - RUN / 2] >> 16) >> s.in.shift);
    });
}

template <class Sample>
__global__ void median_3_kernel(const __grid_constant__ median_job job, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(job.pass, grid);
    const int left = s.beside(-1), own = s.beside(0), right = s.beside(1);
    triple rows[RUN_3 / 2 + 2];
    median_value medians[RUN_3 / 2];
#pragma unroll
    for (int i = 0; i < RUN_3 / 2 + 2; i++)
        rows[i] = sorted(read_pair<RUN_3>(s, left, i - 1), read_pair<RUN_3>(s, own, i - 1),
                         read_pair<RUN_3>(s, right, i - 1));
#pragma unroll
    for (int i = 0; i < RUN_3 / 2; i++)
        medians[i] = median_of_9(rows[i], rows[i + 1], rows[i + 2]);
    write_pairs<RUN_3>(s, medians);
}

template <class Sample>
__global__ void median_5_kernel(const __grid_constant__ median_job job, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(job.pass, grid);
    median_value medians[RUN_5 / 2];
#pragma unroll
    for (int i = 0; i < RUN_5 / 2; i++) {
        median_value values[25];
#pragma unroll
        for (int k = 0; k < 25; k++)
            values[k] = read_pair<RUN_5>(s, s.beside(k % 5 - 2), i + k / 5 - 2);
        medians[i] = median_of_25(values);
    }
    write_pairs<RUN_5>(s, medians);
}

} // namespace

int median_cuda(const median_job *job, kernel_queue *queue)
{
    return job->size == 3 ? launch_tiles(median_3_kernel<uint8_t>, median_3_kernel<uint16_t>, *job, queue, RUN_3)
                          : launch_tiles(median_5_kernel<uint8_t>, median_5_kernel<uint16_t>, *job, queue, RUN_5);
}
