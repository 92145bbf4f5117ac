/* The source, chain and sink that a pipeline makes for itself, from names and text. */
#ifndef PIPELINE_PARTS_H
#define PIPELINE_PARTS_H

#include "pipeline/headroom.h"
#include "pipeline/stitch.h"

#include <gpusig/pipeline.h>

/* Start from zeros. What the caller supplied stays NULL. */
typedef struct own_parts {
    gsig_source *source;
    gsig_op *chain;
    gsig_output *output;
    gsig_sink *sink;
    headroom headroom;
    rates rates;    /* empty unless there is both a chain and an output */
    stitch *stitch; /* NULL, or what runs in place of `rates` */
} own_parts;

/* Completes the source, op, sink and nan of `params`. The output is opened last. Call parts_free() even on failure. */
gsig_status parts_make(gsig_pipeline_params *params, own_parts *own);
void parts_free(own_parts *own);

#endif
