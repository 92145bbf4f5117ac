/* Quarter turns and mirror images. */
#ifndef KERNELS_IMAGE_TURN_H
#define KERNELS_IMAGE_TURN_H

#include "kernels/image/image.h"

/* The input's columns and rows are reversed or not, and then exchanged or not. */
typedef struct turn_job {
    image_pass pass;
    bool flips_x, flips_y, transposes;
} turn_job;

typedef struct turn_kernels {
    int (*run)(const turn_job *job, kernel_queue *queue);
} turn_kernels;

GSIG_BEGIN_DECLS
extern const turn_kernels turn_kernels_cpu;
extern const turn_kernels turn_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

/* The bytes from the start of `in` to the pixel that goes to (x, y). */
KERNEL_INLINE int64_t turn_source(const turn_job *job, const kernel_plane *in, int x, int y)
{
    const int column = job->transposes ? y : x, row = job->transposes ? x : y;
    return (int64_t)(job->flips_y ? in->height - 1 - row : row) * in->stride +
           (int64_t)(job->flips_x ? in->width - 1 - column : column) * in->channels * job->pass.depth.bytes;
}

#endif
