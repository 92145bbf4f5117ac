/* A sonogram's canvas on the CPU: adding spectra, halving and drawing. */
#include "kernels/spectral/canvas.h"
#include "kernels/cpu/vector.h"

#define STRETCH 16 /* bands; where that many in a row are one bin each, they are joined as a vector */

KERNEL_INLINE void add_spectrum(const canvas_add_job *job, int64_t spectrum, int64_t channel, float *restrict values)
{
    const float *powers = (const float *)job->spectra + (spectrum * job->to.channels + channel) * job->bins;
    for (int64_t first = 0; first < job->to.bands; first += STRETCH) {
        const int64_t count = job->to.bands - first < STRETCH ? job->to.bands - first : STRETCH;
        const int32_t bin = job->edges[first];
        if (count == STRETCH && job->edges[first + STRETCH] - bin == STRETCH && bin >= 0 && !job->doubles) {
            for (int i = 0; i < STRETCH; i++)
                values[first + i] = pool_join(job->to.pool, values[first + i], powers[bin + i]);
        } else {
            for (int64_t band = first; band < first + count; band++)
                values[band] = pool_join(job->to.pool, values[band], canvas_band(job, spectrum, channel, band));
        }
    }
}

/* An item is one channel of one column. */
CPU_DISPATCH static void add_task(const void *arguments, int64_t begin, int64_t end, int worker)
{
    (void)worker;
    const canvas_add_job job = *(const canvas_add_job *)arguments;
    for (int64_t item = begin; item < end; item++) {
        const int64_t column = item / job.to.channels, channel = item % job.to.channels;
        float *values = canvas_column(&job.to, job.first + column, channel);
        if (column || !job.resumes)
            memset(values, 0, (size_t)job.to.bands * sizeof(float));
        for (int64_t s = grid_edge(&job.grid, column); s < grid_edge(&job.grid, column + 1); s++)
            add_spectrum(&job, s, channel, values);
    }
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
        const float *as_is =
            x.count == 1 && job.from.pool == POOLING_MAX ? canvas_column(&job.from, x.first, channel) : NULL;
        for (int64_t y = 0; y < job.height; y++)
            pixels[y] = as_is && job.y[y].count ? as_is[job.y[y].first] : canvas_pixel(&job, x, channel, job.y[y]);
        if (job.decibels)
            for (int64_t y = 0; y < job.height; y++)
                pixels[y] = decibels_float(pixels[y]) + job.correction;
    }
}

static int draw(const canvas_draw_job *job, kernel_queue *queue)
{
    CPU_ENQUEUE(queue, draw_task, job, job->width * job->from.channels, cpu_grain(job->height));
    return 0;
}

const canvas_kernels canvas_kernels_cpu = { .add = add, .halve = halve, .draw = draw };
