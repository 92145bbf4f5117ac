/* The source, chain and sink that a pipeline makes for itself, from names and text. */
#ifndef PIPELINE_FILE_PIPELINE_OPEN_H
#define PIPELINE_FILE_PIPELINE_OPEN_H

#include "pipeline/file/headroom.h"
#include "pipeline/file/stitch.h"

#include <gpusig/pipeline.h>

/* Zero-initialise. Parts that the caller supplied stay NULL. */
typedef struct own_parts {
    gsig_source *source;
    gsig_parsed_chain *parsed_chain;
    gsig_op *chain;
    gsig_output *output;
    gsig_sink *sink;
    headroom headroom;
    rates rates;    /* empty unless there is both a chain and an output */
    stitch *stitch; /* NULL, or what runs in place of `rates` */
    rates tap_grid; /* empty, or the parts that run again for the tap */
} own_parts;

/* Completes the source, op, sink and nan of `params`, and replaces its chain's text by parsed_chain. The output is
 * opened last. Call pipeline_close() even on failure. */
gsig_status pipeline_open(gsig_pipeline_params *params, own_parts *own);
void pipeline_close(own_parts *own);

#endif
