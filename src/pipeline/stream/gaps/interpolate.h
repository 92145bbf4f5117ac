/* Draws straight lines over runs of samples, as a stream's blocks go by. A line from NaN to NaN is a gap. */
#ifndef PIPELINE_STREAM_GAPS_INTERPOLATE_H
#define PIPELINE_STREAM_GAPS_INTERPOLATE_H

#include "core/spill/queue.h"

#include <gpusig/format.h>

typedef struct gap_span {
    int64_t channel;
    int64_t begin, end;         /* frames */
    double before[2], after[2]; /* the real and imaginary parts at begin - 1 and at end */
} gap_span;

typedef struct interpolator {
    gsig_format format;  /* floating point, interleaved */
    spill_queue waiting; /* spans, in the order of their beginnings; in a channel, their ends are in order too */
    gap_span *current;   /* the latest begun in each channel */
    int64_t position;    /* the next block's first frame */
    int64_t busy_until;  /* the latest end among `current` */
} interpolator;

/* Call interpolator_free() even if this fails. */
gsig_status interpolator_init(interpolator *p, const gsig_format *format, const char *name);
void interpolator_free(interpolator *p);

/* Paints the next block, and tells `begun`, if there is one, of each span that begins in it. */
typedef gsig_status (*gap_span_fn)(void *user, const gap_span *s);
gsig_status interpolator_apply(interpolator *p, gsig_block *block, gap_span_fn begun, void *user);

#endif
