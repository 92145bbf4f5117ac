/* FIR filters: direct, and by overlap-save with the backend's own transforms. kernels/filter/spectra.h has the steps
 * of overlap-save through a library's FFT. */
#ifndef KERNELS_FILTER_FIR_H
#define KERNELS_FILTER_FIR_H

#include "kernels/signal.h"

#define FIR_TAP_UNIT 16 /* a channel's direct taps are followed by room up to a multiple of this */

/* The calls that a plan is made for. A plan gives the right result for any other call too, unless `once` is set. */
typedef struct fir_usage {
    gsig_dtype out;
    int channels, tap_channels;
    bool interleaved;
    bool once; /* there is one call, with no past frames */
    int64_t n_taps;
    int64_t first, count, frames; /* as in the job; `frames` is the end of its input */
} fir_usage;

#define FIR_MAX_LEVELS 2

/* How overlap-save makes its transforms. */
typedef struct fir_plan {
    int64_t size;                /* complex points in a transform */
    int row;                     /* points that one block transforms; less than `size` if there are levels */
    int abreast;                 /* with no levels: channels to a block */
    int heights[FIR_MAX_LEVELS]; /* threads to a column in each level of column transforms; 0 for no such level */
    int64_t slots;               /* transforms that the scratch memory holds */
    int64_t hop;                 /* the frames of output that one transform gives */
    size_t memory;               /* bytes for tables, spectra and scratch */
} fir_plan;

/* out[n] = sum over k of taps[k] * in[first + n - k], in the precision of `out`. */
typedef struct fir_job {
    kernel_stream in;
    kernel_signal out;
    int64_t first, count;
    int64_t n_taps;
    void *taps;        /* for direct(): real taps */
    int64_t tap_pitch; /* elements from one channel's `taps` to the next; 0 if they share */

    /* For overlap-save. */
    kernel_signal plain; /* the taps, as fir_weight() reads them */
    fir_plan plan;
    void *memory; /* plan.memory bytes */
} fir_job;

typedef struct fir_kernels {
    int (*direct)(const fir_job *job, kernel_queue *queue);
    int64_t direct_taps[2]; /* the most taps for which direct() is fastest, in single and in double precision */

    /* Overlap-save; all three are NULL if the backend has no transforms of its own. plan() returns false if there are
     * too many taps. prepare() fills the job's memory, and needs only the type and channels of its `out`. */
    bool (*plan)(const fir_usage *usage, const kernel_queue *queue, fir_plan *plan);
    int (*prepare)(const fir_job *job, kernel_queue *queue);
    int (*overlap_save)(const fir_job *job, kernel_queue *queue);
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
