/* Draws straight lines over runs of samples, as a stream's blocks go by. A line from NaN to NaN is a gap. */
#ifndef PIPELINE_PAINTER_H
#define PIPELINE_PAINTER_H

#include "pipeline/backlog.h"

#include <gpusig/format.h>

typedef struct stroke {
    int64_t channel;
    int64_t begin, end;         /* frames */
    double before[2], after[2]; /* the real and imaginary parts at begin - 1 and at end */
} stroke;

typedef struct painter {
    gsig_format format; /* floating point, interleaved */
    backlog waiting;    /* strokes, in the order of their beginnings; in a channel, their ends are in order too */
    stroke *current;    /* the latest begun in each channel */
    int64_t position;   /* the next block's first frame */
    int64_t busy_until; /* the latest end among `current` */
} painter;

/* Call painter_free() even if this fails. */
gsig_status painter_init(painter *p, const gsig_format *format, const char *name);
void painter_free(painter *p);

/* Paints the next block, and tells `begun`, if there is one, of each stroke that begins in it. */
typedef gsig_status (*painter_fn)(void *user, const stroke *s);
gsig_status painter_paint(painter *p, gsig_block *block, painter_fn begun, void *user);

#endif
