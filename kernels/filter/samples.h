/* Per-sample work: conversion, gain, and padding past the ends. */
#ifndef KERNELS_FILTER_SAMPLES_H
#define KERNELS_FILTER_SAMPLES_H

#include "kernels/signal.h"

#include <gpusig/pad.h>

/* out[n] = gain * in[first + n]. Real input gives complex output no imaginary part. Integer output is rounded to
 * nearest and saturated, and NaN becomes 0. */
typedef struct convert_job {
    kernel_stream in;
    kernel_signal out;
    int64_t first, count;
    double gain;
    gsig_pad pad; /* what lies past the ends of `in`; GSIG_PAD_ODD reaches less far than `in` is long */
    bool conjugate;
    uint64_t *clipped; /* the count of saturated and NaN samples is added to it; may be NULL */
} convert_job;

typedef struct samples_kernels {
    int (*convert)(const convert_job *job, kernel_queue *queue);
} samples_kernels;

GSIG_BEGIN_DECLS
extern const samples_kernels samples_kernels_cpu;
extern const samples_kernels samples_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

/* The frame that stands for `frame` when the stream is padded. For GSIG_PAD_ODD, its value is subtracted from twice
 * that of frame `*pivot`. */
KERNEL_INLINE int64_t pad_source(const kernel_stream *s, gsig_pad pad, int64_t frame, int64_t *pivot)
{
    *pivot = frame < s->begin ? s->begin : frame >= s->end ? s->end - 1 : frame;
    if (pad == GSIG_PAD_ZERO || *pivot == frame)
        return frame;
    const int64_t period = 2 * (s->end - s->begin - 1);
    if (pad == GSIG_PAD_EDGE || period <= 0)
        return *pivot;
    const int64_t at = (frame < s->begin ? s->begin - frame : frame - s->begin) % period;
    return s->begin + (2 * at > period ? period - at : at);
}

/* The lane of `in` that feeds a lane of `out`, or -1 for an imaginary part that `in` lacks. */
KERNEL_INLINE int convert_source_lane(const convert_job *job, int lane)
{
    if (dtype_is_complex(job->in.now.dtype) == dtype_is_complex(job->out.dtype))
        return lane;
    return lane & 1 ? -1 : lane >> 1;
}

KERNEL_INLINE double convert_lane_gain(const convert_job *job, int lane)
{
    return job->conjugate && dtype_is_complex(job->out.dtype) && (lane & 1) ? -job->gain : job->gain;
}

/* Whether float32 arithmetic would lose something. */
KERNEL_INLINE bool convert_is_wide(const convert_job *job)
{
    const gsig_dtype in = job->in.now.dtype, out = job->out.dtype;
    return dtype_is_double(in) || dtype_is_double(out) || out == GSIG_INT32;
}

/* The same job as one long lane, if both sides are interleaved alike and it stays inside the block. */
KERNEL_INLINE convert_job convert_flattened(convert_job job)
{
    kernel_signal *in = &job.in.now, *out = &job.out;
    const int channels = out->channels, lanes = signal_lanes(out);
    if (job.first < 0 || job.first + job.count > job.in.end || job.conjugate || signal_lanes(in) != lanes ||
        in->frame_stride != channels || out->frame_stride != channels || signal_breadth(in) != lanes ||
        signal_breadth(out) != lanes)
        return job;
    in->dtype = job.in.past.dtype = dtype_real(in->dtype);
    out->dtype = dtype_real(out->dtype);
    in->channels = out->channels = 1;
    in->frame_stride = out->frame_stride = 1;
    job.first *= lanes;
    job.count *= lanes;
    job.in.end *= lanes;
    return job;
}

#endif
