/*
 * Rotates and mirrors images. A thread makes a run of one column. In a quarter turn that is a run of one of the input's
 * rows, which L1 holds.
 */
#include "kernels/cuda/image/planes.cuh"
#include "kernels/image/turn.h"

namespace
{

constexpr int RUN = 16;

template <class Sample>
__global__ void turn_kernel(const __grid_constant__ turn_job job, const __grid_constant__ tile_grid grid)
{
    const strip<Sample> s(job.pass, grid);
    const kernel_plane &in = s.in.plane;
    const int64_t first = turn_source(&job, &in, s.x, s.begin), step = turn_source(&job, &in, s.x, s.begin + 1) - first;
    Sample samples[RUN];
    s.template for_rows<RUN>(
        [&](int i) { samples[i] = reinterpret_cast<const Sample *>(in.data + first + i * step)[s.channel]; });
    s.template for_rows<RUN>([&](int i) { s.out.at(s.column, s.begin + i) = samples[i]; });
}

int run(const turn_job *job, kernel_queue *queue)
{
    return launch_tiles(turn_kernel<uint8_t>, turn_kernel<uint16_t>, *job, queue, RUN);
}

} // namespace

const turn_kernels turn_kernels_cuda = { run };
