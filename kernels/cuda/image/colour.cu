/* Colour conversion. A thread has one sample of the output's chroma, and the pixels that it weighs. */
#include "kernels/cuda/image/planes.cuh"
#include "kernels/image/pixels.h"

namespace
{

template <class Sample>
__device__ __forceinline__ float read(const colour_job &job, const component &c, int x, int y)
{
    if (!c.plane.data)
        return 0;
    const plane_view<Sample> in(c.plane, job.from);
    const int near = in.column(x >> c.shift_x, 0), row = min(y >> c.shift_y, c.plane.height - 1);
    if (!c.shift_x)
        return float(in.inside(near, row));
    const int across = abs(job.across.eighths[x & 1]), down = abs(job.down.eighths[y & 1]);
    if (!(job.across.eighths[0] | job.across.eighths[1] | job.down.eighths[0] | job.down.eighths[1]))
        return float(in.inside(near, row));
    const int far = in.column(chroma_neighbour(&job.across, x, 1), 0);
    const auto mixed = [&](int at) { return (8 - across) * in(near, at) + across * in(far, at); };
    return float((8 - down) * mixed(row) + down * mixed(chroma_neighbour(&job.down, y, c.shift_y))) / 64;
}

template <class Sample>
__device__ __forceinline__ void write(const colour_job &job, const component &c, int x, int y, float value)
{
    if (y < c.plane.height) /* the height is 0 if the image has no such component */
        plane_view<Sample>(c.plane, job.to).put(x * c.plane.channels, y, value);
}

/* Unless the output is SUBSAMPLED, a thread has one pixel, and the loops vanish. */
template <class In, class Out, bool SUBSAMPLED>
__global__ void __launch_bounds__(TILE_COLUMNS) colour_kernel(const __grid_constant__ colour_job job, int across)
{
    const int shift_x = SUBSAMPLED, shift_y = SUBSAMPLED ? job.out[1].shift_y : 0;
    const int top = SUBSAMPLED ? job.down.first : 0, bottom = SUBSAMPLED ? job.down.last : 0;
    const int left = SUBSAMPLED ? job.across.first : 0, right = SUBSAMPLED ? job.across.last : 0;
    const int column = blockIdx.x % across * TILE_COLUMNS + threadIdx.x,
              row = (job.begin >> shift_y) + blockIdx.x / across;
    const kernel_plane &whole = job.in[0].plane;
    if (column << shift_x >= whole.width)
        return;

    float chroma[2] = {};
    for (int j = top; j <= bottom; j++) {
        for (int i = left; i <= right; i++) {
            const int x = clamp_index((column << shift_x) + i, whole.width);
            const int y = clamp_index((row << shift_y) + j, whole.height);
            const float a = read<In>(job, job.in[0], x, y), b = read<In>(job, job.in[1], x, y);
            const float c = read<In>(job, job.in[2], x, y);
            const auto mix = [&](const float *m) { return fma(m[0], a, fma(m[1], b, fma(m[2], c, m[3]))); };
            if (unsigned(i) <= unsigned(shift_x) && unsigned(j) <= unsigned(shift_y))
                write<Out>(job, job.out[0], x, y, mix(job.matrix[0]));
            const float weight = job.down.weights[j - top] * job.across.weights[i - left];
            chroma[0] = fma(weight, mix(job.matrix[1]), chroma[0]);
            chroma[1] = fma(weight, mix(job.matrix[2]), chroma[1]);
        }
    }
    write<Out>(job, job.out[1], column, row, chroma[0]);
    write<Out>(job, job.out[2], column, row, chroma[1]);
    const component &alpha = job.in[IMAGE_ALPHA];
    if (job.out[IMAGE_ALPHA].plane.data)
        write<Out>(job, job.out[IMAGE_ALPHA], column, row,
                   alpha.plane.data ? read<In>(job, alpha, column, row) : float(job.to.peak));
}

template <class In, class Out>
auto kernel_for(const colour_job *job)
{
    return job->out[1].shift_x ? colour_kernel<In, Out, true> : colour_kernel<In, Out, false>;
}

} // namespace

int colour_cuda(const colour_job *job, kernel_queue *queue)
{
    const auto kernel = job->from.bytes == 1 ? job->to.bytes == 1 ? kernel_for<uint8_t, uint8_t>(job)
                                                                  : kernel_for<uint8_t, uint16_t>(job)
                        : job->to.bytes == 1 ? kernel_for<uint16_t, uint8_t>(job)
                                             : kernel_for<uint16_t, uint16_t>(job);
    const int across = int(blocks_for(job->in[0].plane.width, TILE_COLUMNS << job->out[1].shift_x));
    return launch(kernel, across * blocks_for(job->end - job->begin, 1 << job->out[1].shift_y), TILE_COLUMNS, 0, queue,
                  *job, across);
}
