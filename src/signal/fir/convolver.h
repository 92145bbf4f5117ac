/* A causal FIR filter with its history, by whichever method suits the taps and the device. */
#ifndef SIGNAL_FIR_CONVOLVER_H
#define SIGNAL_FIR_CONVOLVER_H

#include "kernels/filter/fir.h"
#include "signal/fir/overlap_save.h"
#include "signal/op/history.h"

#include <gpusig/fir.h>

typedef int (*fir_kernel)(const fir_job *job, kernel_queue *queue);

typedef struct convolver {
    /* Set before convolver_start(). */
    int64_t n_taps, partition;
    gsig_method method;
    bool once;     /* keep no history: the one call will be convolver_run_once(), on the formats' whole lengths */
    int64_t first; /* the frame at which the output of that call starts */

    gsig_context *ctx;
    history history;
    int64_t position;
    fir_kernel kernel; /* NULL if `overlap` does the work */
    fir_job job;       /* its `plain` taps serve every method */
    overlap overlap;
} convolver;

/* `taps` are on the device, of any type, and are not kept. Complex taps need complex output. */
gsig_status convolver_start(convolver *c, gsig_context *ctx, kernel_signal taps, bool conjugate, const gsig_format *in,
                            const gsig_format *out);

/* As convolver_start(), from (n_taps, tap_channels) values of `dtype` on the host. */
gsig_status convolver_start_from_host(convolver *c, gsig_context *ctx, const double *taps, gsig_dtype dtype,
                                      int tap_channels, const gsig_format *in, const gsig_format *out);
void convolver_destroy(convolver *c);
void convolver_reset(convolver *c);

/* Seconds of one CPU core per frame. */
double convolver_work(const convolver *c, const gsig_format *out);

/* The value for an operator's `efficient_block`, once the convolver has started. */
int64_t convolver_efficient_block(const convolver *c);

/* Takes `frames` of `in`, or of silence if `in` is NULL, and gives the output for all but the first `skip`. */
gsig_status convolver_run(convolver *c, const kernel_signal *in, int64_t frames, int64_t skip, kernel_signal out);

/* Gives `count` frames of the output for `frames` of `in`, with silence before and after. */
gsig_status convolver_run_once(convolver *c, kernel_signal in, int64_t frames, kernel_signal out, int64_t count);

#endif
