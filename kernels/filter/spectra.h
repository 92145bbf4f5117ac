/* The steps around a library's FFT, for convolution and resampling. They work on rows of scratch memory. */
#ifndef KERNELS_FILTER_SPECTRA_H
#define KERNELS_FILTER_SPECTRA_H

#include "kernels/filter/fir.h"

typedef struct spectra_shape {
    gsig_dtype dtype;                /* of a row of samples, floating point */
    int64_t size, bins;              /* samples in a row, and complex values in its spectrum */
    int64_t sample_pitch, bin_pitch; /* elements from one row to the next */
} spectra_shape;

typedef struct transform_job {
    const kernel_fft *fft;
    char *in, *out;
    int64_t in_pitch, out_pitch; /* bytes */
    int64_t rows;
} transform_job;

/* Overlap-save. Row r is segment r / channels of channel r % channels. A segment is `size` frames from
 * origin + segment * hop on, and gives the output for its last `hop`.
 *
 * One NaN or infinity would spoil a whole transform. gather() reads such a sample as zero, and scatter() adds its terms
 * to just the outputs whose taps cover it. For that, `in` reaches n_taps - 1 frames back. */
typedef struct overlap_job {
    spectra_shape shape;
    int64_t origin, hop;
    int64_t first_row, rows; /* of this round */
    void *samples;           /* this round's rows */
    kernel_stream in;
    kernel_signal out; /* takes the output for frames [first, first + count) of `in` */
    int64_t first, count;

    kernel_signal taps; /* as fir_weight() reads them */
    int64_t n_taps;
    int64_t position; /* of frame 0 of `in`, in the whole stream */
    int64_t
        *clean_from; /* for each channel, a position from which no output reads a sample that gather() has dropped */
} overlap_job;

/* products[r] = sum over p of taps[p] * spectrum of row (r - p * channels), for the rows that exist. */
typedef struct multiply_job {
    spectra_shape shape;
    int64_t first_row, rows;
    int channels, tap_channels, partitions;
    const void *taps;    /* a row for each partition of each channel, in the order of the segments' */
    const void *spectra; /* of this round */
    void *products;
    void *ring; /* earlier rounds' spectra, row r at r % ring_rows; this round's are added. NULL for one partition */
    int64_t ring_rows;
} multiply_job;

/* scipy.signal.resample between its two transforms: crops or pads each spectrum, and scales it by `gain`. */
typedef struct resize_job {
    spectra_shape from, to;
    int64_t rows;
    const void *in;
    void *out;
    const double *window; /* a weight for each bin of `in`; may be NULL */
    double gain;
} resize_job;

typedef struct spectra_kernels {
    int (*transform)(const transform_job *job, kernel_queue *queue);
    int (*gather)(const overlap_job *job, kernel_queue *queue);
    int (*multiply)(const multiply_job *job, kernel_queue *queue);
    int (*scatter)(const overlap_job *job, kernel_queue *queue);
    int (*resize)(const resize_job *job, kernel_queue *queue);
} spectra_kernels;

GSIG_BEGIN_DECLS
extern const spectra_kernels spectra_kernels_cpu;
extern const spectra_kernels spectra_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

/* What `clean_from` becomes if this block, or one before it, holds a sample that is not finite. */
KERNEL_INLINE int64_t overlap_save_horizon(const overlap_job *job)
{
    return job->position + job->in.end + job->n_taps;
}

/* Part `part` of bin `bin` of a row of a resize's input. */
KERNEL_INLINE double resize_read(const resize_job *job, int64_t row, int64_t bin, int part)
{
    const int64_t at = 2 * (row * job->from.bin_pitch + bin) + part;
    const double value =
        dtype_is_double(job->from.dtype) ? ((const double *)job->in)[at] : ((const float *)job->in)[at];
    return job->window ? value * job->window[bin] : value;
}

/* Computes one bin of a resize's output. If the shorter length is even, its Nyquist bin stands for two bins of the
 * longer. */
KERNEL_INLINE void resize_bin(const resize_job *job, int64_t row, int64_t bin)
{
    const int64_t from = job->from.size, to = job->to.size, shorter = from < to ? from : to;
    const int64_t away = 2 * bin <= to ? bin : to - bin; /* from 0 Hz */
    const bool shared = 2 * away == shorter;
    for (int part = 0; part < 2; part++) {
        double value = 2 * away <= shorter ? resize_read(job, row, away == bin ? bin : from - away, part) : 0;
        if (shared && to > from)
            value /= 2;
        else if (shared && to < from && dtype_is_complex(job->to.dtype))
            value += resize_read(job, row, from - away, part);
        else if (shared && to < from)
            value = part ? 0 : 2 * value;

        const int64_t at = 2 * (row * job->to.bin_pitch + bin) + part;
        if (dtype_is_double(job->to.dtype))
            ((double *)job->out)[at] = value * job->gain;
        else
            ((float *)job->out)[at] = (float)(value * job->gain);
    }
}

#endif
