/* Cascades of second-order sections, parallel in time.
 *
 * A section with input x, output y and state (s1, s2) is
 *
 *     y = s1 + gain x        s1' = alpha s1 + s2 + b1 x        s2' = cross s1 + beta s2 + b2 x
 *
 * For a pair of complex poles, alpha = beta is their real part and -cross the square of their imaginary part. For real
 * poles, cross is 0 and beta is the slower. Unlike the direct form, the matrix A = [alpha 1; cross beta] keeps its
 * precision as the poles near 1 or each other, and so do its powers, which carry a state across many frames.
 *
 * Each lane is cut into segments, which run side by side. A segment either starts early and from rest, by as many
 * frames as the filter takes to forget, or gets its true state from a first pass that writes nothing. */
#ifndef KERNELS_FILTER_IIR_H
#define KERNELS_FILTER_IIR_H

#include "kernels/signal.h"

#define IIR_MAX_SECTIONS 16 /* in one job */
#define IIR_MAX_STATES   (2 * IIR_MAX_SECTIONS)
#define IIR_MAX_ENDS     16384 /* lanes x segments, when there is more than one segment */
#define IIR_STEP         8     /* frames that the weights cover */
#define IIR_RUN          32    /* the fewest frames that are filtered in sequence */

/* A section's table. A matrix is 4 values, row by row. */
enum {
    IIR_ALPHA,
    IIR_BETA,
    IIR_CROSS,
    IIR_GAIN,
    IIR_B1,
    IIR_B2,
    IIR_WEIGHTS = 8,                             /* what each frame of a step adds to the state at its end */
    IIR_STEP_POWER = IIR_WEIGHTS + 2 * IIR_STEP, /* A^IIR_STEP */
    IIR_RUN_POWERS = IIR_STEP_POWER + 4,         /* A^(i IIR_RUN), for i from 0 to 32 */
    IIR_TABLE = IIR_RUN_POWERS + 4 * 33,
};

/* `in` and `out` do not overlap. */
typedef struct iir_job {
    kernel_signal in, out;
    int64_t frames;
    int sections;
    bool wide;            /* float32 arithmetic is not enough */
    int64_t memory;       /* frames after which a state no longer matters; INT32_MAX if it always does */
    const double *tables; /* one for each section */
    const float *narrow;  /* `tables`, rounded to float */
    const double *leap;   /* the matrix that takes the whole cascade's state over IIR_RUN frames of silence */
    double *state;        /* 2 values a section for each lane, in and out */
    int64_t state_pitch;
    double *ends; /* scratch: the states of IIR_MAX_ENDS segments */
} iir_job;

/* state[lane][i] = unit[i] * in[lane][0] */
typedef struct iir_steady_job {
    kernel_signal in;
    const double *unit;
    double *state;
    int64_t states;
} iir_steady_job;

typedef struct iir_kernels {
    int (*run)(const iir_job *job, kernel_queue *queue);
    int (*steady)(const iir_steady_job *job, kernel_queue *queue);
} iir_kernels;

GSIG_BEGIN_DECLS
extern const iir_kernels iir_kernels_cpu;
extern const iir_kernels iir_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

/* Segment s reads `span` frames from s * hop on, and writes the frames that segment s - 1 does not. */
typedef struct iir_split {
    int64_t span, hop;
    int segments;
    bool two_passes;
} iir_split;

KERNEL_INLINE int64_t iir_round_up(int64_t frames, int64_t unit)
{
    return (frames + unit - 1) / unit * unit;
}

/* The cheaper way to cut a lane into at most `most` segments. A span is a multiple of `tile` and a hop of `unit`.
 * Joining two passes costs as much as `join` frames of each segment. */
KERNEL_INLINE iir_split iir_choose_split(const iir_job *job, int64_t most, int64_t tile, int64_t unit, int64_t join)
{
    const int64_t room = IIR_MAX_ENDS / signal_lanes(&job->in), frames = job->frames;
    const int64_t n = most < 1 || room < 1 ? 1 : most < room ? most : room;
    const int64_t share = iir_round_up((frames + n - 1) / n, tile), early = iir_round_up(job->memory, unit);
    const int64_t span = iir_round_up((frames + (n - 1) * early + n - 1) / n, tile);

    iir_split split = { frames, frames, 1, false };
    if (job->memory < INT32_MAX && span < frames && span <= 2 * share + join) {
        split.span = span;
        split.hop = span - early;
    } else if (2 * share + join < frames) {
        split.span = split.hop = share;
        split.two_passes = true;
    }
    split.segments = (int)(1 + (frames - split.span + split.hop - 1) / split.hop);
    return split;
}

/* Where a segment's last state is kept. */
KERNEL_INLINE double *iir_end(const iir_job *job, const iir_split *split, int lane, int segment)
{
    return job->ends + ((int64_t)lane * split->segments + segment) * 2 * job->sections;
}

/* The state that a segment starts from, or NULL for a zero state. The `probe` is the first of two passes. */
KERNEL_INLINE const double *iir_source(const iir_job *job, const iir_split *split, int lane, int segment, bool probe)
{
    if (!segment)
        return job->state + lane * job->state_pitch;
    return split->two_passes && !probe ? iir_end(job, split, lane, segment - 1) : NULL;
}

/* Where a segment stores its final state, or NULL if that state is known already. */
KERNEL_INLINE double *iir_target(const iir_job *job, const iir_split *split, int lane, int segment, bool probe)
{
    if (split->segments == 1)
        return job->state + lane * job->state_pitch;
    return split->two_passes && !probe && segment < split->segments - 1 ? NULL : iir_end(job, split, lane, segment);
}

#endif
