/* Polyphase resampling by up / down.
 *
 * Output n lies at (phase + n down) / up frames past input frame `base`. The whole part of that names the newest frame
 * that it reads, and the remainder chooses its row of weights, which are for the `taps` frames up to that one. */
#ifndef KERNELS_FILTER_POLYPHASE_H
#define KERNELS_FILTER_POLYPHASE_H

#include "kernels/filter/samples.h"

#define POLYPHASE_TAP_UNIT   8  /* `taps` is a multiple of this; the oldest weights are zeros to make it so */
#define POLYPHASE_CUBIC      4  /* rows to a cell */
#define POLYPHASE_SHORT_TAPS 24 /* rows of this length have faster kernels on a GPU */

/* The same weights as a banded matrix, for a period of `outputs` outputs that takes `inputs` frames; every period has
 * the same matrix. */
typedef struct polyphase_band {
    void *weights; /* in a form of the backend's own; NULL if the job has no banded matrix */
    int64_t phase; /* of a period's first output */
    int outputs, inputs;
    int pitch;  /* for the backend's layout */
    float unit; /* what the stored weights, if they are not doubles, are to be multiplied by */
} polyphase_band;

typedef struct polyphase_job {
    kernel_stream in;
    gsig_pad pad;      /* what lies past the ends of `in`; only zeros, unless a GPU's job has a band or cells */
    kernel_signal out; /* its precision is that of the weights and the arithmetic */
    int64_t count;     /* under 2^31, as are up and down */
    int64_t up, down, base, phase;
    int64_t taps, reach; /* weights in a row; how many of the newest can carry a NaN to the output */

    /* If `cells` is 0, a row for each remainder. Otherwise the remainders are split into that many cells, each with
     * the coefficients of a cubic in the place within the cell, lowest power first. A job with cells has
     * at most 32, a reach of POLYPHASE_SHORT_TAPS, and input of the output's type. */
    const void *weights;
    int cells;

    polyphase_band band;
    int band_skip;     /* outputs of the first period that come before output 0 */
    int64_t band_base; /* the `base` of that period's start */

    /* NULL, or if `up` is 1, the row's newest `plane_taps`, split into planes as in kernels/filter/fir.h. */
    const void *planes;
    int plane_taps;

    void *scratch; /* on the CPU, polyphase_scratch() values for each worker */
} polyphase_job;

typedef struct polyphase_kernels {
    int (*run)(const polyphase_job *job, kernel_queue *queue);

    /* NULL on the CPU, which needs scratch and uses neither bands nor planes. band_plan() sets a band's shape, from
     * the job's ratio, taps and output type and the largest of its weights, and returns the bytes that the band needs,
     * or 0 if none suits. band_fill() makes the band from the rows. */
    size_t (*band_plan)(polyphase_job *job, double largest);
    int (*band_fill)(const polyphase_job *job, kernel_queue *queue);
} polyphase_kernels;

GSIG_BEGIN_DECLS
extern const polyphase_kernels polyphase_kernels_cpu;
extern const polyphase_kernels polyphase_kernels_cuda KERNEL_OPTIONAL;
GSIG_END_DECLS

/* The zeros at the start of each row. */
KERNEL_INLINE int64_t polyphase_padding(const polyphase_job *job)
{
    return job->taps - job->reach;
}

/* Room for the taps, and for enough frames beside them to make loading them worthwhile. */
KERNEL_INLINE int64_t polyphase_scratch(int64_t taps)
{
    return 2 * taps + 32768;
}

#endif
