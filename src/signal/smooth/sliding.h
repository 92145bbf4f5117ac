/* An operator that makes each real sample from a centred window, with zeros past the ends: medfilt and wiener. */
#ifndef SIGNAL_SMOOTH_SLIDING_H
#define SIGNAL_SMOOTH_SLIDING_H

#include "signal/op/history.h"
#include "signal/smooth/neighbourhood.h"
#include "signal/smooth/operators.h"

typedef struct sliding {
    gsig_op op;
    int64_t size;
    bool is_median;
    double noise; /* for Wiener's filter */

    history history;
    int64_t position;     /* frames taken, with the silence after the end */
    kernel_signal staged; /* a slice and the frames before it, planar; no data if the kernel reads the stream */
    int64_t slice;
    void *operand;
} sliding;

/* The class's plan() sets the first fields, and then calls this. The other functions serve as the class's methods. */
gsig_status sliding_plan(sliding *s);
gsig_status sliding_start(gsig_op *op);
gsig_status sliding_reset(gsig_op *op);
gsig_status sliding_process(gsig_op *op, const gsig_block *in, gsig_block *out);
gsig_status sliding_drain(gsig_op *op, gsig_block *out);
gsig_status sliding_whole(gsig_op *op, const gsig_block *in, const gsig_block *out);
void sliding_destroy(gsig_op *op);

#endif
