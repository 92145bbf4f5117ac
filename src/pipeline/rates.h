/* The parts of a source on their way into one output. If there are several, each has a chain and a pipeline of its own.
 */
#ifndef PIPELINE_RATES_H
#define PIPELINE_RATES_H

#include "pipeline/routing.h"

#include <gpusig/chain.h>
#include <gpusig/pipeline.h>

/* Start from zeros. The first source and the first chain are the pipeline's, and the others belong to this. */
typedef struct rates {
    int count;
    routing *routes;    /* each part's source and channels */
    writer_part *parts; /* what the output gets of each */
    gsig_op **chains;
    gsig_gaps_info gaps; /* of all parts */
} rates;

/* Opens the source's other parts, if it has any to run, and finds the signals of each. Fails if the output `name`
 * cannot hold them. */
gsig_status rates_open(rates *r, const gsig_pipeline_params *params, const container *c, const char *name);

/* Plans the chain for every part, and hands over the first. A failure names the signals that it does not suit. */
gsig_status rates_plan(rates *r, const gsig_chain_params *params, gsig_op **first);

/* Lays out the output's channels, once the chains are complete. */
gsig_status rates_route(rates *r, const chain_survey *survey, const container *c, const char *name);

/* In place of executor_run(), if there are several parts. */
gsig_status rates_run(gsig_pipeline *p);

void rates_free(rates *r);

#endif
