/* Addressing pictures. A row of a plane is width x channels samples; past an edge, the edge's pixel repeats.
 * No output depends on which rows its job was given. */
#ifndef KERNELS_IMAGE_IMAGE_H
#define KERNELS_IMAGE_IMAGE_H

#include "kernels/queue.h"

#define IMAGE_PLANES 3
#define IMAGE_ALPHA  3 /* the channel, in a plane that has it */

typedef struct kernel_plane {
    uint8_t *data;
    int stride; /* bytes */
    int width, height, channels;
} kernel_plane;

/* A sample of `bytes` holds a level from 0 to `peak`, shifted left. */
typedef struct kernel_depth {
    int bytes, shift, peak;
} kernel_depth;

typedef struct plane_pass {
    kernel_plane in, out;
    int begin, end; /* the rows of `out` to make */
} plane_pass;

typedef struct image_pass {
    plane_pass planes[IMAGE_PLANES];
    int count;
    kernel_depth depth;
} image_pass;

/* How much a pixel's colour counts in a mix. It is never 0, so that a mix of invisible pixels has a colour too. */
KERNEL_INLINE float alpha_weight(float alpha)
{
    return alpha + 1.0F / 65536;
}

KERNEL_INLINE int clamp_index(int index, int size)
{
    return index < 0 ? 0 : index < size ? index : size - 1;
}

KERNEL_INLINE int plane_samples(const kernel_plane *plane)
{
    return plane->width * plane->channels;
}

KERNEL_INLINE void *plane_row(const kernel_plane *plane, int y)
{
    return plane->data + (int64_t)clamp_index(y, plane->height) * plane->stride;
}

KERNEL_INLINE int depth_middle(kernel_depth depth)
{
    return (depth.peak + 1) / 2;
}

#endif
