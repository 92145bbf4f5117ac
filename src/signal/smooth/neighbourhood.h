/* Prepares arrays for the kernels that make each element from a window of its neighbours. */
#ifndef SIGNAL_SMOOTH_NEIGHBOURHOOD_H
#define SIGNAL_SMOOTH_NEIGHBOURHOOD_H

#include "kernels/filter/neighbours.h"
#include "signal/op/compose.h"

#include <gpusig/pad.h>

/* A window's size and padding on each axis of an array. */
typedef struct window_box {
    int64_t size[GSIG_MAX_DIMS];
    int64_t before[GSIG_MAX_DIMS], after[GSIG_MAX_DIMS]; /* elements of padding */
    gsig_pad pad;
    gsig_operand fill; /* for GSIG_PAD_ZERO */
} window_box;

/* A window about each element, with zeros past the edges. A NULL `size` is 3 on every axis. `name` is what error
 * messages call `size`. */
gsig_status windows_centred(const char *name, int ndim, const int64_t *size, window_box *box);

/* Pads floating-point `x`, makes `result`, and sets all of `job` but its operand. Call it in a scope. */
gsig_status windows_prepare(const gsig_array *x, const window_box *box, neighbours_job *job, gsig_array **result);

static inline gsig_status windows_run(gsig_context *ctx, neighbours_kernel kernel, const neighbours_job *job)
{
    return job->images ? context_check(ctx, kernel(job, ctx->queue)) : GSIG_OK;
}

#endif
