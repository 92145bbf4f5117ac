/* What a gsig_stream needs of gsig_gaps beyond the public calls: above all, to leave blocks with no gap where they are.
 */
#ifndef PIPELINE_STREAM_GAPS_GAPS_H
#define PIPELINE_STREAM_GAPS_GAPS_H

#include <gpusig/gaps.h>

/* For floating-point samples in host memory. */
bool samples_are_finite(gsig_dtype dtype, const void *samples, int64_t count);

/* Frames that were held, and that gsig_gaps_fill() would now give. */
int64_t gaps_ready(const gsig_gaps *g);

/* Whether no gap is open and no frame is held. */
bool gaps_hold_nothing(const gsig_gaps *g);

/* Replaces gsig_gaps_fill() on a finite block, when gaps_hold_nothing(). Only the block's length and time are read. */
void gaps_skip_input(gsig_gaps *g, const gsig_block *block, const void *last_frame);

/* Replaces gsig_gaps_restore() if no gap lies in the next `frames` of output. Returns false if a gap may lie there. */
bool gaps_skip_output(gsig_gaps *g, int64_t frames);

/* Forgets the input so far. */
void gaps_reset(gsig_gaps *g);

#endif
