/* Overwrites runs of samples with straight lines, as a stream's blocks go by. A line from NaN to NaN restores a gap. */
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
    spill_queue waiting; /* spans, in the order of their beginnings; within a channel, their ends are in order too */
    gap_span *current;   /* the span that began last in each channel */
    int64_t position;    /* the next block's first frame */
    int64_t busy_until;  /* the latest end among `current` */
} interpolator;

/* Call interpolator_free() even if this fails. */
gsig_status interpolator_init(interpolator *p, const gsig_format *format, const char *name);
void interpolator_free(interpolator *p);
void interpolator_reset(interpolator *p);

/* Overwrites the spans in the next block. `begun`, which may be NULL, is called for each span that begins there. */
typedef gsig_status (*gap_span_fn)(void *user, const gap_span *span);
gsig_status interpolator_apply(interpolator *p, gsig_block *block, gap_span_fn begun, void *user);

/* Moves past the next block and returns true, if no span is under way or waiting. */
bool interpolator_skip(interpolator *p, int64_t frames);

#endif
