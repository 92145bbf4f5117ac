/* A canvas of pooled powers, (columns, channels, bands) floats, and the pixels drawn from it.
 * A band is a range of bins. Interpolation is left to the last step, so how the input was cut changes nothing. */
#ifndef KERNELS_SPECTRAL_CANVAS_H
#define KERNELS_SPECTRAL_CANVAS_H

#include "kernels/spectral/pooling.h"

typedef struct canvas {
    float *values;
    pooling pool; /* POOLING_SUM holds sums over time of means over frequency */
    int channels;
    int64_t bands;
} canvas;

/* Joins spectra into columns [first, first + columns). */
typedef struct canvas_add_job {
    canvas to;
    int64_t first, columns;
    bool resumes;        /* the first column already holds something */
    const void *spectra; /* (grid.items, channels, bins) */
    bool doubles;
    int64_t bins;
    run_grid grid;        /* the spectra of each column */
    const int32_t *edges; /* band b is bins [edges[b], edges[b + 1]), each modulo `bins` */
} canvas_add_job;

/* Joins the first `columns` in pairs, in place. */
typedef struct canvas_halve_job {
    canvas on;
    int64_t columns;
} canvas_halve_job;

/* Where a pixel finds its value along one axis: `count` cells joined, or with a count of 0, a point `fraction` of
 * the way from cell `first` to the next. */
typedef struct canvas_tap {
    int32_t first, count;
    float fraction;
} canvas_tap;

typedef struct canvas_draw_job {
    canvas from;
    const canvas_tap *x, *y; /* a row's count is at most 1 */
    const float *weights;    /* for POOLING_SUM, the windows in each column */
    int64_t width, height;
    bool decibels;
    float correction; /* added to decibels */
    float *pixels;    /* (width, channels, height) */
} canvas_draw_job;

typedef struct canvas_kernels {
    int (*add)(const canvas_add_job *job, kernel_queue *queue);
    int (*halve)(const canvas_halve_job *job, kernel_queue *queue);
    int (*draw)(const canvas_draw_job *job, kernel_queue *queue);
} canvas_kernels;

GSIG_BEGIN_DECLS
extern const canvas_kernels canvas_kernels_cpu;
extern const canvas_kernels canvas_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

KERNEL_INLINE float *canvas_column(const canvas *c, int64_t column, int64_t channel)
{
    return c->values + (column * c->channels + channel) * c->bands;
}

/* One band of one of the job's spectra. */
KERNEL_INLINE float canvas_band(const canvas_add_job *job, int64_t spectrum, int64_t channel, int64_t band)
{
    const int64_t row = (spectrum * job->to.channels + channel) * job->bins;
    const int32_t begin = job->edges[band], end = job->edges[band + 1];
    float value = 0;
    for (int32_t bin = begin; bin < end; bin++) {
        const int64_t at = row + (bin < 0 ? bin + job->bins : bin);
        const float power =
            job->doubles ? (float)((const double *)job->spectra)[at] : ((const float *)job->spectra)[at];
        value = pool_join(job->to.pool, value, power);
    }
    return job->to.pool == POOLING_SUM ? value / (float)(end - begin) : value;
}

/* Element `at` of column `column` after halving. */
KERNEL_INLINE void canvas_halve(const canvas_halve_job *job, int64_t column, int64_t at)
{
    const float a = canvas_column(&job->on, 2 * column, 0)[at];
    const float b = 2 * column + 1 < job->columns ? canvas_column(&job->on, 2 * column + 1, 0)[at] : 0;
    canvas_column(&job->on, column, 0)[at] = pool_join(job->on.pool, a, b);
}

/* Interpolates between two powers. Linear interpolation in amplitude follows a window's main lobe more closely than in
 * power or decibels. */
KERNEL_INLINE float canvas_blend(float a, float b, float fraction)
{
    const float amplitude = sqrtf(a) * (1 - fraction) + sqrtf(b) * fraction;
    return amplitude * amplitude;
}

KERNEL_INLINE float canvas_span(const canvas_draw_job *job, int32_t first, int32_t count, int64_t channel, int64_t band)
{
    float value = 0, weight = 0;
    for (int32_t column = first; column < first + count; column++) {
        const float power = canvas_column(&job->from, column, channel)[band];
        value = pool_join(job->from.pool, value, power);
        weight += job->weights[column];
    }
    return job->from.pool == POOLING_SUM ? value / weight : value;
}

KERNEL_INLINE float canvas_along_time(const canvas_draw_job *job, canvas_tap x, int64_t channel, int64_t band)
{
    if (x.count)
        return canvas_span(job, x.first, x.count, channel, band);
    return canvas_blend(canvas_span(job, x.first, 1, channel, band), canvas_span(job, x.first + 1, 1, channel, band),
                        x.fraction);
}

/* A pixel's power. */
KERNEL_INLINE float canvas_pixel(const canvas_draw_job *job, canvas_tap x, int64_t channel, canvas_tap y)
{
    const float value = canvas_along_time(job, x, channel, y.first);
    return y.count ? value : canvas_blend(value, canvas_along_time(job, x, channel, y.first + 1), y.fraction);
}

#endif
