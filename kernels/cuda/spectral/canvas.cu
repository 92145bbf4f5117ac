/*
 * The canvas on the GPU: one thread for each element. Spectra arrive mostly pooled, so there is little left to do here.
 */
#include "kernels/cuda/launch.cuh"
#include "kernels/spectral/canvas.h"

namespace
{

__global__ void add_kernel(const canvas_add_job job, int64_t count)
{
    FOR_EACH (i, count) {
        const int64_t band = i % job.to.bands, item = i / job.to.bands;
        const int64_t channel = item % job.to.channels, column = item / job.to.channels;
        float *out = canvas_column(&job.to, job.first + column, channel) + band;
        float value = !column && job.resumes ? *out : 0;
        for (int64_t s = grid_edge(&job.grid, column); s < grid_edge(&job.grid, column + 1); s++) {
            const float power = canvas_band(&job, s, channel, band);
            value = pool_join(job.to.pool, value, power);
        }
        *out = value;
    }
}

__global__ void halve_kernel(const canvas_halve_job job, int64_t count)
{
    FOR_EACH (at, count)
        for (int64_t column = 0; 2 * column < job.columns; column++)
            canvas_halve(&job, column, at);
}

__global__ void draw_kernel(const canvas_draw_job job, int64_t count)
{
    FOR_EACH (i, count) {
        const int64_t item = i / job.height;
        const float power =
            canvas_pixel(&job, job.x[item / job.from.channels], item % job.from.channels, job.y[i % job.height]);
        job.pixels[i] = job.decibels ? decibels(power) + job.correction : power;
    }
}

int add(const canvas_add_job *job, kernel_queue *queue)
{
    const int64_t count = job->columns * job->to.channels * job->to.bands;
    return launch_each(add_kernel, count, queue, *job, count);
}

int halve(const canvas_halve_job *job, kernel_queue *queue)
{
    const int64_t count = job->on.channels * job->on.bands;
    return launch_each(halve_kernel, count, queue, *job, count);
}

int draw(const canvas_draw_job *job, kernel_queue *queue)
{
    const int64_t count = job->width * job->from.channels * job->height;
    return launch_each(draw_kernel, count, queue, *job, count);
}

} // namespace

const canvas_kernels canvas_kernels_cuda = { add, halve, draw };
