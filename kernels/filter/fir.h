/* FIR filters in one kernel: direct, and by overlap-save. kernels/filter/spectra.h has the steps for every other case.
 */
#ifndef KERNELS_FILTER_FIR_H
#define KERNELS_FILTER_FIR_H

#include "kernels/signal.h"

#define FIR_TAP_UNIT 16 /* a channel's direct taps are followed by room up to a multiple of this */

/* out[n] = sum over k of taps[k] * in[first + n - k], in the precision of `out`. One NaN or infinity spoils a whole
 * transform, so fused() makes the outputs of such a transform again, directly. */
typedef struct fir_job {
    kernel_stream in;
    kernel_signal out;
    int64_t first, count;
    int64_t n_taps;
    void *taps;          /* real, for direct(); a spectrum, for the other two */
    int64_t tap_pitch;   /* elements from one channel's to the next; 0 if they share */
    int size;            /* of the fused transform */
    const void *roots;   /* exp(-2 pi i k / size) for k < size, in the precision of `out` */
    kernel_signal plain; /* for fused(): the taps themselves, as fir_weight() reads them */
} fir_job;

typedef struct fir_kernels {
    int (*direct)(const fir_job *job, kernel_queue *queue);
    int64_t direct_taps[2]; /* the most taps for which direct() is fastest, in single and in double precision */

    /* All three are NULL if the backend has no such kernel.
     * fused_size() is 0 for too many taps, and sets `*planar` if input of this breadth is better transposed.
     * fused_prepare() turns the taps, given as `in` in the precision of the output, into their spectrum. */
    int (*fused_size)(int64_t n_taps, bool doubles, int breadth, kernel_queue *queue, bool *planar);
    int (*fused_prepare)(const fir_job *job, kernel_queue *queue);
    int (*fused)(const fir_job *job, kernel_queue *queue);
} fir_kernels;

GSIG_BEGIN_DECLS
extern const fir_kernels fir_kernels_cpu;
extern const fir_kernels fir_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

/* Whether part `from` of the input goes into part `to` of the output; 0 is the real part, and 1 the imaginary. */
KERNEL_INLINE bool fir_joins(const kernel_signal *taps, int from, int to)
{
    return from == to || dtype_is_complex(taps->dtype);
}

/* The weight from part `from` of the input to part `to` of the output through tap k. `taps` are floating point, with
 * one channel or one for each input channel. */
KERNEL_INLINE double fir_weight(const kernel_signal *taps, int channel, int64_t k, int from, int to)
{
    const int64_t at = lane_index(taps, (taps->channels > 1 ? channel : 0) * dtype_parts(taps->dtype) + (from ^ to), k);
    const double tap =
        dtype_is_double(taps->dtype) ? ((const double *)taps->data)[at] : ((const float *)taps->data)[at];
    return from > to ? -tap : tap;
}

/* When taps are split into `down` planes, tap k is at (k % down) * this pitch + k / down. */
KERNEL_INLINE int64_t fir_plane_pitch(int64_t n_taps, int64_t down)
{
    return (n_taps + down * FIR_TAP_UNIT - 1) / (down * FIR_TAP_UNIT) * FIR_TAP_UNIT;
}

#endif
