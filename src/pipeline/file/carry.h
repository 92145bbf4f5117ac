/* Joins a carrier to a pipeline's source and sink, where not every channel goes through the chain. */
#ifndef PIPELINE_FILE_CARRY_H
#define PIPELINE_FILE_CARRY_H

#include "pipeline/stream/carrier.h"

#include <gpusig/sink.h>

/* Zero-initialise, and call carry_close() even after a failure. */
typedef struct carry {
    const routing *route; /* NULL if whole frames go from source to operator to sink */
    gsig_sink *sink;
    carrier *carrier;
    gsig_block all, merged; /* a few frames of the source's channels, and of the sink's */
} carry;

gsig_status carry_open(carry *c, const routing *route, gsig_sink *sink);
void carry_close(carry *c);

/* gsig_source_read(), in the format of the chain's input. */
gsig_status carry_read(carry *c, gsig_block *block);

/* gsig_sink_write(), in the format of the chain's output. It may hold frames back until carry_finish(). */
gsig_status carry_write(carry *c, const gsig_block *block);
gsig_status carry_finish(carry *c);

#endif
