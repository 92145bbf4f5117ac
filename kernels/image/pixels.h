/* Moving and mapping pixels: copies, colour conversion and equalisation. */
#ifndef KERNELS_IMAGE_PIXELS_H
#define KERNELS_IMAGE_PIXELS_H

#include "kernels/image/image.h"

/* Y, Cb, Cr or R, G, B, and then alpha: `plane.data` is its first sample, or NULL if the image lacks that component. */
typedef struct component {
    kernel_plane plane;
    int shift_x, shift_y; /* right shifts from a pixel's position to its sample's */
} component;

/* How chroma is resampled along one axis. */
typedef struct chroma_axis {
    /* By a pixel's parity: its chroma lies this many eighths of the way from its own input sample to the next, or if
     * negative to the one before. */
    int eighths[2];

    /* An output sample weighs the pixels from `first` (-1 or 0) to `last` (0 to 2), counted from the first it covers.
     */
    int first, last;
    float weights[3];
} chroma_axis;

/* Each pixel's three levels and a 1 go through `matrix`. A field's chroma may lack a row for its last row of pixels. */
typedef struct colour_job {
    component in[4], out[4];
    kernel_depth from, to;
    chroma_axis across, down;
    float matrix[3][4];
    int begin, end; /* rows; `begin` starts a row of the output's chroma */
} colour_job;

/* Equalises plane 0, which is given whole: out = low + (high - low) x the share of a channel's samples that are at most
 * in. Alpha is kept. */
typedef struct equalize_job {
    image_pass pass;
    uint32_t *counts; /* scratch, [channels][peak + 1] */
    int low, high;
    bool skips_invisible; /* pixels whose alpha is 0 are not counted */
} equalize_job;

/* Converts between the pass's only plane and floats that are [channels][rows][pitch]. */
typedef struct unfold_job {
    image_pass pass;
    float *values;
    int pitch, rows;
    int left, top; /* unfold() starts this far before the plane */
    float offset;  /* added to each value */

    /* To weight colours by alpha as alpha_filters.h does, or else NULL: the unfolded alpha, filtered by the kernel's
     * magnitudes over their sum. unfold() does not read it. */
    const float *coverage;
    float sum; /* of the kernel */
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

/* The input sample towards which the chroma of pixel `at` is interpolated. */
KERNEL_INLINE int chroma_neighbour(const chroma_axis *axis, int at, int shift)
{
    const int eighths = axis->eighths[at & 1];
    return (at >> shift) + (eighths > 0) - (eighths < 0);
}

/* The level that takes the place of `level`, when `at_most` of `all` the samples counted are no greater. */
KERNEL_INLINE uint32_t equalized(const equalize_job *job, int channel, int level, uint64_t at_most, uint64_t all)
{
    if (channel == IMAGE_ALPHA || !all)
        return (uint32_t)level;
    return (uint32_t)job->low + (uint32_t)((at_most * (uint64_t)(job->high - job->low) + all / 2) / all);
}

/* These two apply to a job with `coverage`. */
KERNEL_INLINE float unfolded_weighted(const unfold_job *job, const uint8_t *pixel, int channel)
{
    return (float)pixel[IMAGE_ALPHA] / UINT8_MAX * (channel == IMAGE_ALPHA ? 1 : (float)pixel[channel] + job->offset);
}

KERNEL_INLINE float folded_weighted(const unfold_job *job, int level, int channel, int x, int y)
{
    const float least = 1.0F / 4096; /* below this coverage, the transforms' rounding would show */
    const int64_t at = (int64_t)y * job->pitch + x, size = (int64_t)job->rows * job->pitch;
    const float own = (float)(level - depth_middle(job->pass.depth)), coverage = job->coverage[at];
    const float pull = job->values[channel * size + at] - own * job->values[IMAGE_ALPHA * size + at];
    return job->offset + job->sum * own + pull / (coverage > least ? coverage : least);
}

#endif
