/* Filters channels that start or end apart, such as seismic traces, each over its own span, and puts the results side
 * by side in the output's frames. Filtered together, a channel would have its edges filled in as a gap is. */
#ifndef PIPELINE_FILE_STITCH_H
#define PIPELINE_FILE_STITCH_H

#include "pipeline/file/multirate.h"

typedef struct stitch stitch;

/*
 * Call once `p` has its sink. `created` is left NULL if the source has no channels that start or end apart, or the
 * output has no place for them.
 */
gsig_status stitch_create(const gsig_pipeline_params *p, const gsig_chain_params *chain, stitch **created);
void stitch_destroy(stitch *s);
const rates *stitch_parts(const stitch *s);

/* Replaces executor_run() for a pipeline with a stitch. */
gsig_status stitch_run(stitch *s, gsig_pipeline *p);

#endif
