/* Filters the parts of a source into one output. If there are several parts, each has its own chain and pipeline. */
#ifndef PIPELINE_FILE_MULTIRATE_H
#define PIPELINE_FILE_MULTIRATE_H

#include "io/reader.h"
#include "pipeline/stream/routing.h"

#include <gpusig/chain.h>
#include <gpusig/pipeline.h>

/* Zero-initialise. The first chain is the caller's, and so is the first source if the layout is the grid. */
typedef struct rates {
    int count, running;
    frame_layout layout;
    routing *routes;    /* each part's source and channels */
    writer_part *parts; /* each part's format and channels in the output */
    gsig_op **chains;
    gsig_gaps_info gaps; /* of all parts */
} rates;

/* Opens the source's other parts, if it has any to run, and finds the signals of each. Fails if the output `name`
 * cannot hold them. */
gsig_status multirate_open(rates *r, const gsig_pipeline_params *params, const container *c, const char *name);

/* Whether the pipeline reads all of its source, and so may read it in another layout than the grid. */
bool rates_may_lay_out(const gsig_pipeline_params *params);

/* Opens every part that the source has in `layout`. `longest_gap` is as in the reader. */
gsig_status rates_open_anew(rates *r, gsig_source *source, frame_layout layout, int64_t longest_gap);

/*
 * Plans the chain for every part, and hands over the first chain. A failure names the signals that the chain does not
 * suit.
 */
gsig_status multirate_plan(rates *r, const gsig_chain_params *params, gsig_op **first);

/* multirate_plan() for parts whose results go to no output: no channel is carried, and the first chain stays in `r`. */
gsig_status multirate_plan_bare(rates *r, const gsig_chain_params *params);

/* Lays out the output's channels, once the chains are complete. */
gsig_status multirate_route(rates *r, const processing *done, const container *c, const char *name);

/* Replaces executor_run() if there are several parts or they are not on the grid. */
gsig_status multirate_run(rates *r, gsig_pipeline *p, gsig_sink *sink);

void multirate_free(rates *r);

#endif
