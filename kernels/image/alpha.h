/* The window filters of stencil.h for pixels of four bytes, with colours weighted by alpha. Where a window's alpha is
 * uniform the weights cancel. So the plain kernel runs first, and refilter() recomputes the colours of the other pixels
 * only. */
#ifndef KERNELS_IMAGE_ALPHA_H
#define KERNELS_IMAGE_ALPHA_H

#include "kernels/image/image.h"

#include <math.h>

typedef enum alpha_filter { ALPHA_MEDIAN, ALPHA_BILATERAL, ALPHA_SOBEL, ALPHA_CONVOLVE, ALPHA_DENOISE } alpha_filter;

/* Only the filter's own settings are set. They mean what they do in stencil.h. */
typedef struct alpha_job {
    image_pass pass;
    alpha_filter filter;
    int reach_x, reach_y; /* of the window, each way from its centre */
    float gain;
    struct {
        float distance, range;
    } bilateral;
    struct {
        const float *weights;
        int rows, columns;
        float offset;
    } convolve;
    struct {
        const float *before;
        float *after;
        float strength, scale;
    } denoise;
} alpha_job;

typedef struct alpha_kernels {
    int (*refilter)(const alpha_job *job, kernel_queue *queue);
} alpha_kernels;

GSIG_BEGIN_DECLS
extern const alpha_kernels alpha_kernels_cpu;
extern const alpha_kernels alpha_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

KERNEL_INLINE const uint8_t *alpha_pixel(const alpha_job *job, int x, int y)
{
    const kernel_plane *in = &job->pass.planes[0].in;
    return (const uint8_t *)plane_row(in, y) + (int64_t)4 * clamp_index(x, in->width);
}

/* The index of a pixel in the means that denoise keeps. */
KERNEL_INLINE int64_t alpha_mean_index(const alpha_job *job, int x, int y)
{
    const kernel_plane *in = &job->pass.planes[0].in;
    return 4 * ((int64_t)clamp_index(y, in->height) * in->width + clamp_index(x, in->width));
}

/* Whether a pixel's alpha differs from `alpha`, now or in the mean of earlier frames. */
KERNEL_INLINE bool alpha_differs(const alpha_job *job, int x, int y, int alpha)
{
    const float *before = job->denoise.before;
    return alpha_pixel(job, x, y)[IMAGE_ALPHA] != alpha ||
           (before && fabsf(before[alpha_mean_index(job, x, y) + IMAGE_ALPHA] - (float)alpha) > 1.0F / 1024);
}

#endif
