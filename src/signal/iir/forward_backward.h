/* A cascade run forward and then backward, as sosfiltfilt does it. The caller makes the two runs over the signal; these
 * functions set the initial state of each run, from the padding. */
#ifndef SIGNAL_IIR_FORWARD_BACKWARD_H
#define SIGNAL_IIR_FORWARD_BACKWARD_H

#include "signal/iir/cascade.h"

typedef struct forward_backward {
    cascade cascade;
    gsig_pad padtype;
    int64_t padlen;
    kernel_signal padding, filtered;
} forward_backward;

/* Set `padtype` and `padlen` first; `padlen` may be GSIG_AUTO. */
gsig_status forward_backward_plan(forward_backward *t, const double *sos, int64_t n_sections,
                                  const gsig_format *format);
gsig_status forward_backward_start(forward_backward *t, gsig_context *ctx, const gsig_format *format);
void forward_backward_destroy(forward_backward *t);

/* Checks that a signal of this length can be padded by `padlen`. */
gsig_status forward_backward_check_length(int64_t padlen, int64_t frames);

/* Call before the forward run. `head` has the first frames, more than `padlen` of them. */
gsig_status forward_backward_begin(forward_backward *t, const kernel_stream *head);

/* Call between the runs. `tail` ends with the last frames, more than `padlen` of them, and `last` is the forward run's
 * last output. */
gsig_status forward_backward_turn(forward_backward *t, const kernel_stream *tail, kernel_signal last);

#endif
