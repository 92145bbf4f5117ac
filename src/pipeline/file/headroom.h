/* Keeps a result from being clipped or coarsely quantised by an integer type that nobody asked for. */
#ifndef PIPELINE_FILE_HEADROOM_H
#define PIPELINE_FILE_HEADROOM_H

#include "io/writer.h"

#include <gpusig/pipeline.h>

/* What to do if samples clip. */
typedef enum clip_remedy {
    CLIP_COUNT,   /* only count them, since the caller chose the type */
    CLIP_REWRITE, /* the job runs again, into floating point */
    CLIP_REFUSE,  /* the container has no floating point, so the job fails and gives the gain that fits */
} clip_remedy;

/* Zero-initialise before use. */
typedef struct headroom {
    clip_remedy remedy;
    const container *container;
    int64_t start; /* the source's frame at which the job began */
    char *output;  /* a copy of the path, for the second run */
} headroom;

/* Chooses the output's sample type, which is AUTO if its writer does. `copies` says that the chain changes nothing, and
 * `name` is the output's. */
gsig_status headroom_plan(headroom *h, const gsig_pipeline_params *params, const container *c, const char *name,
                          bool copies, gsig_sample_type *type);

/* For a pipeline whose run has clipped samples, and whose sink is not finished. With CLIP_REWRITE, this replaces the
 * sink, and finishes the new one. */
gsig_status headroom_remedy(gsig_pipeline *p);

void headroom_free(headroom *h);

#endif
