/* Moving and mapping pixels: copies, colour conversion and equalisation. */
#ifndef KERNELS_PIXELS_H
#define KERNELS_PIXELS_H

#include "kernels/image.h"

/* Y, Cb, Cr or R, G, B, and then alpha: `plane.data` is its first sample, or NULL if the image has no such thing. */
typedef struct component {
    kernel_plane plane;
    int shift_x, shift_y; /* of a pixel's place, to its sample's */
} component;

/* Each pixel's three levels and a 1 go through `matrix`. Chroma that gets finer is interpolated linearly between the
 * centres of its samples, and chroma that gets coarser is the mean of the pixels that it covers. */
typedef struct colour_job {
    component in[4], out[4];
    kernel_depth from, to;
    float matrix[3][4];
    int begin, end; /* rows; `begin` starts a row of the output's chroma */
} colour_job;

/* Of plane 0, which is given whole: out = low + (high - low) x the share of a channel's samples that are at most in.
 * Alpha is kept. */
typedef struct equalize_job {
    image_pass pass;
    uint32_t *counts; /* scratch, [channels][peak + 1] */
    int low, high;
} equalize_job;

/* Between one plane, as the pass's only one, and floats that are [channels][rows][pitch]. */
typedef struct unfold_job {
    image_pass pass;
    float *values;
    int pitch, rows;
    int left, top; /* unfold() starts this far before the plane */
    float offset;  /* is added */
} unfold_job;

typedef struct pixels_kernels {
    int (*copy)(const image_pass *pass, kernel_queue *queue);
    int (*colour)(const colour_job *job, kernel_queue *queue);
    int (*equalize)(const equalize_job *job, kernel_queue *queue);
    int (*unfold)(const unfold_job *job, kernel_queue *queue); /* from `in` */
    int (*fold)(const unfold_job *job, kernel_queue *queue);   /* to `out`, with the alpha of `in` */
} pixels_kernels;

GSIG_BEGIN_DECLS
extern const pixels_kernels pixels_kernels_cpu;
extern const pixels_kernels pixels_kernels_cuda KERNEL_OPTIONAL;

int colour_cpu(const colour_job *job, kernel_queue *queue);
int colour_cuda(const colour_job *job, kernel_queue *queue);
GSIG_END_DECLS

/* A pixel's chroma is 3/4 of sample `at >> shift` and 1/4 of this one, which is the same unless it gets finer. */
KERNEL_INLINE int chroma_neighbour(int at, int shift, int out_shift)
{
    return (at >> shift) + (shift > out_shift ? (at & 1) * 2 - 1 : 0);
}

KERNEL_INLINE uint32_t equalized(const equalize_job *job, uint32_t at_most)
{
    const uint64_t all = (uint64_t)job->pass.planes[0].in.width * (uint64_t)job->pass.planes[0].in.height;
    return (uint32_t)job->low + (uint32_t)(((uint64_t)at_most * (uint64_t)(job->high - job->low) + all / 2) / all);
}

#endif
