/* A source with several parts, each of which goes through a chain and a pipeline of its own into the one output. */
#ifndef PIPELINE_RATES_H
#define PIPELINE_RATES_H

#include "core/common.h"

#include <gpusig/chain.h>
#include <gpusig/pipeline.h>

/* Start from zeros. The first source and the first chain are the pipeline's, and the others belong to this. */
typedef struct rates {
    int count;                 /* 0 if there is only one part to run */
    struct writer_part *parts; /* each one's source, and its chain's output */
    gsig_op **chains;
    gsig_gaps_info gaps; /* of all parts */
} rates;

/* Opens the source's other parts, if it has any to run. Fails if the output `name` cannot hold them. */
struct container;
gsig_status rates_open(rates *r, const gsig_pipeline_params *params, const struct container *c, const char *name);

/* Plans the chain for every part, and hands over the first. A failure names the signals that it does not suit. */
gsig_status rates_plan(rates *r, const gsig_chain_params *params, gsig_op **first);

/* In place of executor_run(). */
gsig_status rates_run(gsig_pipeline *p);

void rates_free(rates *r);

#endif
