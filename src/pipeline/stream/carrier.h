/*
 * Carries the unfiltered channels past the chain: they are split off from the input, brought to the output's rate, and
 * merged with the chain's output. One thread may split while another merges. All blocks are interleaved, and on the
 * host.
 */
#ifndef PIPELINE_STREAM_CARRIER_H
#define PIPELINE_STREAM_CARRIER_H

#include "pipeline/stream/routing.h"

typedef struct carrier carrier;

/* The routing and the name are borrowed for the carrier's life. */
typedef struct carrier_params {
    const routing *routing;
    const char *name; /* of the input, for messages */
    int64_t length;   /* frames of output, if that is known exactly; else GSIG_UNKNOWN */
    bool live;        /* hold back as few frames as possible */
} carrier_params;

/* Destroy the carrier even if this fails. */
gsig_status carrier_create(const carrier_params *params, carrier **created);
void carrier_destroy(carrier *c);

/* Whether no channel is carried, so that the chain's output needs no merging. */
bool carrier_is_empty(const carrier *c);

/* Copies the signals of `all`, which has every input channel, to `signals`, and keeps the carried channels. */
gsig_status carrier_split(carrier *c, const gsig_block *all, void *signals);

/* Takes the chain's next output. carrier_end() follows the last block. */
gsig_status carrier_add(carrier *c, const gsig_block *filtered);
gsig_status carrier_end(carrier *c);

/* Frames that carrier_merge() can give now. Some are held back until carrier_end(). */
int64_t carrier_ready(carrier *c);

/* Fills a block with as many merged frames as are ready and fit. The block's time counts from the first frame. */
gsig_status carrier_merge(carrier *c, gsig_block *out);

#endif
