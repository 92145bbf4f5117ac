/* A polyphase filter bank of M bands. Each output frame is a window of the input times the taps, folded into M sums,
 * rotated and transformed:
 *
 *     sums[(rotation + i hop + m) mod M] = sum over t of taps[t M + m] * in[first + i hop + t M + m]
 *     frame i of channel c M + k = sum over r of sums[r] * exp(-2 pi i k r / M), for input channel c */
#ifndef KERNELS_RADIO_CHANNELIZER_H
#define KERNELS_RADIO_CHANNELIZER_H

#include "kernels/signal.h"

#define CHANNELIZER_ROW_UNIT 8   /* rows of taps that a fused kernel takes at a time */
#define CHANNELIZER_RUN      256 /* rows that are summed apart, so that rounding grows slowly with their number */

typedef struct channelizer_bank {
    int bands, hop;
    int64_t rows; /* of `bands` taps */
    bool complex_taps;
} channelizer_bank;

/* What a backend needs to run a bank. */
typedef struct channelizer_needs {
    int64_t rows;   /* the bank's, or more; zero taps make up the difference */
    int64_t batch;  /* of the transform, or 0 for none */
    size_t scratch; /* bytes */
} channelizer_needs;

typedef struct channelizer_job {
    channelizer_bank bank;
    const void *taps; /* in the precision of `out`: all real parts, and then any imaginary parts */
    const kernel_fft *fft;
    void *scratch;
    kernel_stream in;
    kernel_signal out;
    int64_t first, count;
    int rotation;
} channelizer_job;

typedef struct channelizer_kernels {
    /* `frames` of output are expected in all, and more may come. */
    channelizer_needs (*needs)(const channelizer_bank *bank, const gsig_format *in, int64_t frames,
                               const kernel_queue *queue);
    int (*run)(const channelizer_job *job, kernel_queue *queue);
} channelizer_kernels;

GSIG_BEGIN_DECLS
extern const channelizer_kernels channelizer_kernels_cpu;
extern const channelizer_kernels channelizer_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

/* Bytes, rounded up so that what follows is aligned for a transform. */
KERNEL_INLINE size_t channelizer_aligned(size_t size)
{
    return (size + 63) / 64 * 64;
}

#endif
