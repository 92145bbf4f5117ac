/* The breaks in time between a SigMF recording's captures, which are read as frames of NaN. */
#ifndef IO_SIGMF_GAPS_H
#define IO_SIGMF_GAPS_H

#include "io/sigmf/meta.h"

typedef struct sigmf_gap {
    int64_t stored;     /* the stored frame that follows the gap */
    int64_t begin, end; /* in the frames that are read */
} sigmf_gap;

typedef struct sigmf_gaps {
    sigmf_gap *list; /* in order; freed by the reader */
    size_t count;
} sigmf_gaps;

/* Call once the reader's length is that of the stored frames. Adds the gaps to that length and to the indices in
 * `meta`, and makes the reader's type floating point. Finds none if the params' output is SigMF, whose captures hold
 * breaks. */
gsig_status sigmf_gaps_find(reader *r, json_t *meta, sigmf_gaps *gaps);

/* Gives the stored frame that is read as `frame`, or -1 in a gap. Cuts `frames` to end at the next edge of a gap. */
int64_t sigmf_gaps_locate(const sigmf_gaps *gaps, int64_t frame, int64_t *frames);

#endif
