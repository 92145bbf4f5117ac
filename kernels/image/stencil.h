/* Filters over a window of pixels, each channel by itself. All quantities are in levels. */
#ifndef KERNELS_IMAGE_STENCIL_H
#define KERNELS_IMAGE_STENCIL_H

#include "kernels/image/image.h"

#define STENCIL_MAX_SIDE 65 /* of a window */

typedef struct median_job {
    image_pass pass;
    int size; /* 3 or 5 */
} median_job;

/* A neighbour at (dx, dy) that differs by d has the weight 2^-(across dx^2 + down dy^2 + range d^2). */
typedef struct bilateral_job {
    image_pass pass;
    struct {
        int radius_x, radius_y;
        float across, down;
    } planes[IMAGE_PLANES];
    float range;
} bilateral_job;

/* The gradient's size, in plane 0. Alpha is kept, and other planes become the middle level. */
typedef struct sobel_job {
    image_pass pass;
    float gain;
} sobel_job;

/* out = offset + the sum of weights[j][i] (in[y + rows / 2 - j][x + columns / 2 - i] - middle). Alpha is kept. */
typedef struct convolve_job {
    image_pass pass;
    const float *weights;
    int rows, columns;
    float offsets[IMAGE_PLANES];
} convolve_job;

/* out = after = in + strength 2^-(scale motion)^2 (before - in), where motion sums (before - in)^2 over 3 x 3 pixels.
 * Both hold a float for each sample of a plane. With no `before`, out = after = in. */
typedef struct denoise_job {
    image_pass pass;
    const float *before[IMAGE_PLANES];
    float *after[IMAGE_PLANES];
    float strength, scale;
} denoise_job;

typedef struct stencil_kernels {
    int (*median)(const median_job *job, kernel_queue *queue);
    int (*bilateral)(const bilateral_job *job, kernel_queue *queue);
    int (*sobel)(const sobel_job *job, kernel_queue *queue);
    int (*convolve)(const convolve_job *job, kernel_queue *queue);
    int (*denoise)(const denoise_job *job, kernel_queue *queue);
} stencil_kernels;

GSIG_BEGIN_DECLS
extern const stencil_kernels stencil_kernels_cpu;
extern const stencil_kernels stencil_kernels_cuda KERNEL_OPTIONAL;

/* Each backend's medians have a file of their own. */
int median_cpu(const median_job *job, kernel_queue *queue);
int median_cuda(const median_job *job, kernel_queue *queue);
GSIG_END_DECLS

#endif
