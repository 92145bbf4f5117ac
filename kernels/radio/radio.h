/* Mixing and demodulation. `out` is floating point, in the precision of the input. */
#ifndef KERNELS_RADIO_RADIO_H
#define KERNELS_RADIO_RADIO_H

#include "kernels/signal.h"

/* out[n] = in[n] * exp(2 pi i (phase + n step) / 2^64) */
typedef struct shift_job {
    kernel_signal in, out;
    int64_t count;
    uint64_t phase, step;
} shift_job;

/* Demodulates complex input. With x = in[first + n], fm gives out[n] = gain * the angle to x from the sample before it,
 * or from itself if there is none; a zero has the angle 0. am gives out[n] = |x|, and has no gain. */
typedef struct demod_job {
    kernel_stream in;
    kernel_signal out;
    int64_t first, count;
    double gain;
} demod_job;

typedef struct radio_kernels {
    int (*shift)(const shift_job *job, kernel_queue *queue);
    int (*fm)(const demod_job *job, kernel_queue *queue);
    int (*am)(const demod_job *job, kernel_queue *queue);
} radio_kernels;

GSIG_BEGIN_DECLS
extern const radio_kernels radio_kernels_cpu;
extern const radio_kernels radio_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

#endif
