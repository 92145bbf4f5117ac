#include "kernels/canvas.h"
#include "kernels/cpu/vector.h"

/* An item is one channel of one column. */
KERNEL_INLINE void add_items(const canvas_add_job *job, int64_t begin, int64_t end)
{
    for (int64_t item = begin; item < end; item++) {
        const int64_t column = item / job->to.channels, channel = item % job->to.channels;
        float *restrict values = canvas_column(&job->to, job->first + column, channel);
        if (column || !job->resumes)
            memset(values, 0, (size_t)job->to.bands * sizeof(float));
        for (int64_t s = grid_edge(&job->grid, column); s < grid_edge(&job->grid, column + 1); s++) {
            for (int64_t band = 0; band < job->to.bands; band++) {
                const float power = canvas_band(job, s, channel, band);
                values[band] = POOL_JOIN(job->to.pool, values[band], power);
            }
        }
    }
}

static void add_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const canvas_add_job job = *(const canvas_add_job *)arguments;
    /* The usual case, compiled apart so that its loops test neither field. */
    if (job.to.pool == POOLING_MAX && !job.doubles) /* NOLINT(bugprone-branch-clone) */
        add_items(&job, begin, end);
    else
        add_items(&job, begin, end);
}

static int add(const canvas_add_job *job, kernel_queue *queue)
{
    const int64_t spectra = 1 + job->grid.items / job->columns;
    CPU_ENQUEUE(queue, add_task, job, job->columns * job->to.channels, cpu_grain(spectra * job->bins));
    return 0;
}

static void halve_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const canvas_halve_job job = *(const canvas_halve_job *)arguments;
    for (int64_t column = 0; 2 * column < job.columns; column++)
        for (int64_t at = begin; at < end; at++)
            canvas_halve(&job, column, at);
}

static int halve(const canvas_halve_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, halve_task, job, job->on.channels * job->on.bands, 256);
    return 0;
}

/* An item is one channel of one column of pixels. */
CPU_DISPATCH static void draw_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const canvas_draw_job job = *(const canvas_draw_job *)arguments;
    for (int64_t item = begin; item < end; item++) {
        const canvas_tap x = job.x[item / job.from.channels];
        const int64_t channel = item % job.from.channels;
        float *restrict pixels = job.pixels + item * job.height;
        for (int64_t y = 0; y < job.height; y++)
            pixels[y] = canvas_pixel(&job, x, channel, job.y[y]);
        if (job.decibels)
            for (int64_t y = 0; y < job.height; y++)
                pixels[y] = decibels_float(pixels[y]);
    }
}

static int draw(const canvas_draw_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, draw_task, job, job->width * job->from.channels, cpu_grain(job->height));
    return 0;
}

const canvas_kernels canvas_kernels_cpu = { .add = add, .halve = halve, .draw = draw };
