/* Filters that go down the columns and then along the rows, with nothing rounded between: blur, sharpen and scale. */
#ifndef KERNELS_IMAGE_SEPARABLE_H
#define KERNELS_IMAGE_SEPARABLE_H

#include "kernels/image/image.h"

/* Output i weighs `taps` inputs from first[i] on, all inside the plane, by row i of `weights`.
 * With no `first`, there is one symmetric row, centred on input i. */
typedef struct axis_filter {
    const float *weights;
    const int *first;
    int taps;
} axis_filter;

typedef struct separable_plane {
    axis_filter across, down;
    float *between; /* room() floats */
} separable_plane;

typedef struct separable_job {
    image_pass pass;
    separable_plane planes[IMAGE_PLANES];
    bool sharpens; /* the result is in + amount (in - filtered) */
    bool weighted; /* the one plane has four bytes to a pixel, and its colours are weighted by alpha_weight() */
    float amount;
} separable_job;

typedef struct separable_kernels {
    int64_t (*room)(const separable_job *job, int plane, const kernel_queue *queue);
    int (*run)(const separable_job *job, kernel_queue *queue);
} separable_kernels;

GSIG_BEGIN_DECLS
extern const separable_kernels separable_kernels_cpu;
extern const separable_kernels separable_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

KERNEL_INLINE int axis_first(const axis_filter *f, int output)
{
    return f->first ? f->first[output] : output - f->taps / 2;
}

KERNEL_INLINE const float *axis_weights(const axis_filter *f, int output)
{
    return f->first ? f->weights + (int64_t)output * f->taps : f->weights;
}

#endif
