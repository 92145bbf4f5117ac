/* Copies between strided arrays. */
#ifndef KERNELS_ARRAY_COPY_H
#define KERNELS_ARRAY_COPY_H

#include "kernels/queue.h"

#define COPY_MAX_DIMS 9 /* an array's dimensions, and one more for the parts of a complex element */

typedef struct copy_job {
    void *to;
    const void *from;
    int unit; /* bytes in an element: 1, 2, 4, 8 or 16 */
    int ndim; /* at least 1 */
    int64_t shape[COPY_MAX_DIMS];
    int64_t to_strides[COPY_MAX_DIMS], from_strides[COPY_MAX_DIMS]; /* in elements */
    const int64_t *indices; /* if not NULL, position i along `axis` comes from position indices[i] */
    int axis;
} copy_job;

typedef struct copy_kernels {
    int (*strided)(const copy_job *job, int64_t count, kernel_queue *queue); /* count is the product of the shape */
} copy_kernels;

GSIG_BEGIN_DECLS
extern const copy_kernels copy_kernels_cpu;
extern const copy_kernels copy_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

/* Gives the offset in each array of the element with this C-order index. */
KERNEL_INLINE void copy_locate(const copy_job *job, int64_t index, int64_t *to, int64_t *from)
{
    *to = *from = 0;
    for (int d = job->ndim - 1; d >= 0; d--) {
        const int64_t outer = d ? index / job->shape[d] : 0, i = index - outer * job->shape[d];
        *to += i * job->to_strides[d];
        *from += (job->indices && d == job->axis ? job->indices[i] : i) * job->from_strides[d];
        index = outer;
    }
}

#endif
