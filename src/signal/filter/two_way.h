/* A cascade run forward and then backward, as sosfiltfilt does it. The caller makes the two runs over the signal; this
 * brings the state to where each begins, by way of the padding. */
#ifndef SIGNAL_FILTER_TWO_WAY_H
#define SIGNAL_FILTER_TWO_WAY_H

#include "signal/filter/cascade.h"

typedef struct two_way {
    cascade cascade;
    gsig_pad padtype;
    int64_t padlen;
    kernel_signal padding, filtered;
} two_way;

/* `padtype` and `padlen` are already set; the latter may be GSIG_AUTO. */
gsig_status two_way_plan(two_way *t, const double *sos, int64_t n_sections, const gsig_format *format);
gsig_status two_way_start(two_way *t, gsig_context *ctx, const gsig_format *format);
void two_way_destroy(two_way *t);

/* Whether a signal of this length can be padded by `padlen`. */
gsig_status two_way_check_length(int64_t padlen, int64_t frames);

/* Before the forward run. `head` has the first frames, more than `padlen` of them. */
gsig_status two_way_begin(two_way *t, const kernel_stream *head);

/* Between the runs. `tail` ends with as many of the last frames, and `last` is the forward run's last output. */
gsig_status two_way_turn(two_way *t, const kernel_stream *tail, kernel_signal last);

#endif
