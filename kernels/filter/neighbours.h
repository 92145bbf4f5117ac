/* Filters that make each output from a window of its neighbours: medians, Wiener's filter and 2-D convolution. */
#ifndef KERNELS_FILTER_NEIGHBOURS_H
#define KERNELS_FILTER_NEIGHBOURS_H

#include "kernels/signal.h"

/* Output (y, x) of an image comes from the window whose first element is (y, x) of its input. That is padded already:
 * it has size[0] - 1 more rows, and at least size[1] - 1 more columns. Images follow each other with no gap. */
typedef struct neighbours_job {
    gsig_dtype dtype; /* of everything; floating point, and real except for correlate() */
    const void *in;
    void *out;
    int64_t images, height, width; /* of the output */
    int64_t size[2];
    int64_t own_row;                       /* for wiener(): the window's row that holds the output's own sample */
    int64_t in_pitch, out_pitch, out_step; /* elements between rows, and between outputs in a row */

    /* For correlate(), a weight for each element of the window. For wiener(), the noise, or NULL to have the variance
     * of each window in place of the filter's output. */
    const void *operand;
} neighbours_job;

/* out[n] is the median of the `size` real frames that end with in[first + n]. */
typedef struct running_median_job {
    kernel_stream in;
    kernel_signal out;
    int64_t first, count;
    int size;
} running_median_job;

/* out[n] = sum over k < terms of weights[n * weight_step + k] * in[n * in_step + k], for each lane, all in double.
 * It is meant for the few outputs at the ends of a signal. */
typedef struct weigh_job {
    kernel_signal in, out;
    const double *weights;
    int64_t count, terms, weight_step, in_step;
} weigh_job;

typedef int (*neighbours_kernel)(const neighbours_job *job, kernel_queue *queue);

typedef struct neighbours_kernels {
    neighbours_kernel correlate, median, wiener;
    int (*weigh)(const weigh_job *job, kernel_queue *queue);
    int (*running_median)(const running_median_job *job, kernel_queue *queue); /* may be NULL */
} neighbours_kernels;

#define RUNNING_MEDIAN_MOST 1023 /* running_median() takes the odd sizes from 3 to this */

GSIG_BEGIN_DECLS
extern const neighbours_kernels neighbours_kernels_cpu;
extern const neighbours_kernels neighbours_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

/* The element of the input at which the windows of a row of output begin. Rows are counted through all images. */
KERNEL_INLINE int64_t neighbours_row(const neighbours_job *job, int64_t row)
{
    return (row + (job->images > 1 ? row / job->height * (job->size[0] - 1) : 0)) * job->in_pitch;
}

/* Makes output n of a lane. */
KERNEL_INLINE void weigh_one(const weigh_job *job, int lane, int64_t n)
{
    const double *weights = job->weights + n * job->weight_step;
    const double *in = (const double *)job->in.data + lane_index(&job->in, lane, n * job->in_step);
    double sum = 0;
    for (int64_t k = 0; k < job->terms; k++)
        sum += weights[k] * in[k * lane_stride(&job->in)];
    ((double *)job->out.data)[lane_index(&job->out, lane, n)] = sum;
}

#endif
