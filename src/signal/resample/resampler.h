/* The operator behind every polyphase resampler. */
#ifndef SIGNAL_RESAMPLE_RESAMPLER_H
#define SIGNAL_RESAMPLE_RESAMPLER_H

#include "signal/op/op.h"
#include "signal/resample/polyphase_bank.h"

#include <gpusig/pad.h>

typedef struct resampler_setup {
    size_t struct_size;
    phase_filter filter;
    gsig_pad pad;
    bool full;    /* goes on to the filter's end, as upfirdn does, not just to ceil(frames x ratio) */
    bool centred; /* ignore filter.offset, and remove the delay as resample_poly does */

    /* Set for a later one of several stages: the first stage, and the ratio by which the earlier stages change the
     * rate. Each stage rounds its length up, so the outputs are counted from the first stage's input. */
    const gsig_op *first_stage;
    int64_t earlier_up, earlier_down;

    int64_t run_on; /* more outputs past the end, which the next stage reads in place of padding of its own */
} resampler_setup;

gsig_status resampler_create(gsig_context *ctx, resampler_setup setup, const gsig_format *input, gsig_op **op);

#endif
