/* Colour conversion. A thread has one sample of the output's chroma, and the pixels that it covers. */
#include "kernels/cuda/planes.cuh"
#include "kernels/pixels.h"

namespace
{

template <class Sample>
__device__ __forceinline__ float read(const colour_job &job, const component &c, int x, int y)
{
    if (!c.plane.data)
        return 0;
    const plane_view<Sample> in(c.plane, job.from);
    const component &finest = job.out[1];
    const int near = in.column(x >> c.shift_x, 0), row = y >> c.shift_y;
    if (c.shift_x <= finest.shift_x && c.shift_y <= finest.shift_y)
        return float(in.inside(near, row));
    const int far = in.column(chroma_neighbour(x, c.shift_x, finest.shift_x), 0);
    const int other = chroma_neighbour(y, c.shift_y, finest.shift_y);
    return float(9 * in(near, row) + 3 * (in(far, row) + in(near, other)) + in(far, other)) / 16;
}

template <class Sample>
__device__ __forceinline__ void write(const colour_job &job, const component &c, int x, int y, float value)
{
    if (c.plane.data)
        plane_view<Sample>(c.plane, job.to).put(x * c.plane.channels, y, value);
}

template <class In, class Out>
__global__ void __launch_bounds__(TILE_COLUMNS) colour_kernel(const __grid_constant__ colour_job job, int across)
{
    const int shift_x = job.out[1].shift_x, shift_y = job.out[1].shift_y;
    const int column = blockIdx.x % across * TILE_COLUMNS + threadIdx.x,
              row = (job.begin >> shift_y) + blockIdx.x / across;
    const kernel_plane &whole = job.in[0].plane;
    if (column << shift_x >= whole.width)
        return;

    float chroma[2] = {};
    for (int j = 0; j <= shift_y; j++) {
        for (int i = 0; i <= shift_x; i++) {
            const int x = min((column << shift_x) + i, whole.width - 1),
                      y = min((row << shift_y) + j, whole.height - 1);
            const float a = read<In>(job, job.in[0], x, y), b = read<In>(job, job.in[1], x, y);
            const float c = read<In>(job, job.in[2], x, y);
            const auto mix = [&](const float *m) { return fma(m[0], a, fma(m[1], b, fma(m[2], c, m[3]))); };
            write<Out>(job, job.out[0], x, y, mix(job.matrix[0]));
            chroma[0] += mix(job.matrix[1]);
            chroma[1] += mix(job.matrix[2]);
        }
    }
    const float share = shift_y ? 0.25F : shift_x ? 0.5F : 1;
    write<Out>(job, job.out[1], column, row, share * chroma[0]);
    write<Out>(job, job.out[2], column, row, share * chroma[1]);
    const component &alpha = job.in[IMAGE_ALPHA];
    if (job.out[IMAGE_ALPHA].plane.data)
        write<Out>(job, job.out[IMAGE_ALPHA], column, row,
                   alpha.plane.data ? read<In>(job, alpha, column, row) : float(job.to.peak));
}

} // namespace

int colour_cuda(const colour_job *job, kernel_queue *queue)
{
    const auto kernel = job->from.bytes == 1
                            ? job->to.bytes == 1 ? colour_kernel<uint8_t, uint8_t> : colour_kernel<uint8_t, uint16_t>
                        : job->to.bytes == 1 ? colour_kernel<uint16_t, uint8_t>
                                             : colour_kernel<uint16_t, uint16_t>;
    const int across = int(blocks_for(job->in[0].plane.width, TILE_COLUMNS << job->out[1].shift_x));
    return launch(kernel, across * blocks_for(job->end - job->begin, 1 << job->out[1].shift_y), TILE_COLUMNS, 0, queue,
                  *job, across);
}
