/* Turns the marks of a kernel or a comparison into a list of positions. Call these in a scope. */
#ifndef SIGNAL_PEAKS_MARKS_H
#define SIGNAL_PEAKS_MARKS_H

#include "kernels/peaks/peaks.h"
#include "signal/op/compose.h"

/* Queues one of peaks_kernels, unless there are no items. */
#define RUN_ITEMS(ctx, kernel, job, count)                                                                             \
    context_check(ctx, (count) ? CONTEXT_KERNELS(ctx, peaks)->kernel(job, count, (ctx)->queue) : 0)

/* The samples of a dense float32 or float64 array. */
static inline real_samples samples_of(const gsig_array *x)
{
    return (real_samples){ x->view.data, dtype_is_double(x->view.dtype) };
}

/* numpy.flatnonzero of a dense bool array. Waits for the context. */
gsig_status marked_positions(const gsig_array *marks, gsig_array **positions);

/* An array of uint32 with a bit for each of `length` positions. */
gsig_status cleared_bits(gsig_context *ctx, int64_t length, gsig_array **bits);

/* marked_positions() for such an array. */
gsig_status bit_positions(const gsig_array *bits, gsig_array **positions);

/* Element `index` of an int64 array with one axis, on the host. */
gsig_status position_at(const gsig_array *positions, int64_t index, int64_t *position);

#endif
