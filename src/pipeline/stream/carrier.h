/* Takes the channels that are not filtered round the chain: they are split off as the source is read, brought to the
 * output's rate, and merged back as the sink is written. One thread reads while another writes. */
#ifndef PIPELINE_STREAM_CARRIER_H
#define PIPELINE_STREAM_CARRIER_H

#include "pipeline/stream/routing.h"

typedef struct carrier carrier;

/* Both are borrowed. */
gsig_status carrier_create(const routing *r, gsig_sink *sink, carrier **created);
void carrier_destroy(carrier *c);

/* gsig_source_read(), in the format of the chain's input. */
gsig_status carrier_read(carrier *c, gsig_block *block);

/* gsig_sink_write(), in the format of the chain's output. It may hold frames back until carrier_finish(). */
gsig_status carrier_write(carrier *c, const gsig_block *block);
gsig_status carrier_finish(carrier *c);

#endif
